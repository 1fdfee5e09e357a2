"""The `tile-opt` and `tile-run` commands. They are outside the package, whose import takes time."""

import os
import sys


def _become(tool: str) -> None:
    path = os.path.join(os.path.dirname(__file__), "tilec", "bin", tool)
    os.execv(path, [path, *sys.argv[1:]])


def tile_opt() -> None:
    _become("tile-opt")


def tile_run() -> None:
    _become("tile-run")
