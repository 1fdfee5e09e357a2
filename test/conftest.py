"""Fixtures for the tests that drive the tools.

TILE_BUILD_DIR names a folder with bin/ and lib/ in it, if that is not build/.
"""

import ctypes
import functools
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TILE_BUILD_DIR", ROOT / "build")).resolve()

# The other folders' Python files are kernels for lit.
collect_ignore_glob = ["[A-Z]*", "unit", "lit.cfg.py"]


class Tool:
    """Runs a program, and fails the test unless its exit status is the expected one."""

    def __init__(self, path, folder):
        self.path, self.folder = path, folder

    def __call__(self, *arguments, status=0, env=None, input=None):
        command = [str(self.path), *map(str, arguments)]
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            cwd=self.folder,
            env={**os.environ, "TILE_VERIFY": "1", **(env or {})},
            input=input,
            timeout=600,
        )
        assert done.returncode == status, f"{' '.join(command)}\n{done.stdout}{done.stderr}"
        return done

    def error(self, *arguments, **options):
        """What the program says when it fails as it should: with status 1 and no output."""
        done = self(*arguments, status=1, **options)
        assert done.stdout == ""
        assert done.stderr.count("error: ") == 1, done.stderr
        return done.stderr


@functools.cache
def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


@pytest.fixture
def needs_gpu():
    if not has_gpu():
        pytest.skip("there is no GPU")


@pytest.fixture
def tile_opt(tmp_path):
    """Runs tile-opt in the test's own folder."""
    return Tool(BUILD / "bin" / "tile-opt", tmp_path)


@pytest.fixture
def tile_run(tmp_path):
    """Runs tile-run in the test's own folder."""
    return Tool(BUILD / "bin" / "tile-run", tmp_path)


@pytest.fixture(scope="module")
def build_dir():
    return BUILD


@pytest.fixture(scope="module")
def examples():
    return ROOT / "examples"
