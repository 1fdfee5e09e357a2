"""Tuning results on disk. This is a stored format, which docs/python.md specifies."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from . import _native, cache

_VERSION = 1
_FOLDER = f"tuning/v{_VERSION}"  # So that no release overwrites another version's records.


class Record:
    """All that any build has measured of one kernel, on one model of GPU, for one key."""

    def __init__(self, kernel: str, device: str, key: Iterable[object]) -> None:
        parts = [str(part) for part in key]
        self._head = {"version": _VERSION, "kernel": kernel, "device": device, "key": parts}
        self._name = cache.key_of(kernel, device, parts)

    def results(self) -> list[dict[str, Any]]:
        """Oldest first."""
        stored = cache.read(_FOLDER, self._name)
        return stored["results"] if stored and stored.get("version") == _VERSION else []

    def find(self, code: str, configs: Sequence[str]) -> list[float] | None:
        """The times of these configurations, if a build that made the same code measured them."""
        for result in self.results():
            if (result["code"], result["configs"]) == (code, configs):
                return _times(result)
        return None

    def guess(self, configs: Sequence[str]) -> int:
        """The place of the fastest configuration in the latest result that has any of them."""
        for result in reversed(self.results()):
            times = dict(zip(result["configs"], _times(result), strict=True))
            if known := [config for config in configs if config in times]:
                return configs.index(min(known, key=times.__getitem__))
        return 0

    def add(self, code: str, configs: Sequence[str], times: Sequence[float]) -> None:
        """Of two processes that add at the same instant, one may have to tune again."""
        result = {
            "build": _native.build_id(),
            "code": code,
            "configs": configs,
            "milliseconds": [time if math.isfinite(time) else None for time in times],
        }
        cache.write(_FOLDER, self._name, self._head | {"results": [*self.results(), result]})


def _times(result: dict[str, Any]) -> list[float]:
    return [math.inf if time is None else time for time in result["milliseconds"]]
