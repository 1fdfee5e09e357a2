"""A line of progress, shown only on a terminal."""

import sys


class Progress:
    def __init__(self, activity: str) -> None:
        self._activity = activity
        self._shown = False

    def __call__(self, done: int, total: int) -> None:
        if sys.stderr and sys.stderr.isatty():
            self._shown = True
            self._show(f"{self._activity}: {done} of {total}")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._shown:
            self._show("")

    @staticmethod
    def _show(line: str) -> None:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
