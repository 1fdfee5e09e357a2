import os
import subprocess
from pathlib import Path

import pytest

SCALE = """\
@kernel(grid=cdiv(n, BLOCK))
def scale(x: ptr[f32], out: ptr[f32], n: i32, factor: f32, BLOCK: const = 128):
    at = program_id(0) * BLOCK + arange(0, BLOCK)
    live = mask(at, n)
    store(out + at, load(x + at, live) * factor, live)
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Each test works in a folder that holds scale.tile, with no architecture preset."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TILE_ARCH", raising=False)
    Path("scale.tile").write_text(SCALE)


@pytest.fixture
def link_to_examples(in_own_folder, examples):
    Path("examples").symlink_to(examples)


@pytest.fixture
def inputs():
    return Path(__file__).parent / "Inputs"


@pytest.fixture
def shell():
    """Runs a program that must succeed, and gives what it printed."""

    def run(*words):
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


class MockDriver:
    """test/Runtime/MockCuda.cpp."""

    def __init__(self, build_dir):
        self.library = build_dir / "mock" / "libcuda.so.1"
        self.include = build_dir / "mock-include"
        self.log = Path("driver.log").resolve()

    def take_log(self):
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return lines


@pytest.fixture
def driver(build_dir, monkeypatch):
    """Makes the programs that the test starts load the mock driver."""
    mock = MockDriver(build_dir)
    if not mock.library.exists():
        pytest.skip("the mock driver is not built, since that needs cuda.h")
    mock.log.touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(mock.library.parent), prepend=os.pathsep)
    monkeypatch.setenv("MOCK_CUDA_LOG", str(mock.log))
    return mock
