"""Runs kernels on NumPy arrays through tile-run.

    def test_copy(run):
        x, out = np.arange(24, dtype=np.float32), np.zeros(24, np.float32)
        run(SOURCE, x=x, out=out, n=24, grid=1)
        np.testing.assert_array_equal(out, x)

A test that takes `run` runs three times: in the simulator for sm_80 and for sm_90a, and on
the GPU where there is one.
"""

import textwrap
from pathlib import Path

import numpy as np
import pytest


class Runner:
    def __init__(self, tool, target):
        self.tool, self.target = tool, target

    def __call__(self, source, /, *flags, grid=None, kernel=None, num_warps=None, **values):
        """Runs source text or a Path, updates the arrays in place, and gives the process.

        A value is an array, `(bits, "bf16")` for a type that NumPy lacks, a string as the
        command line has it ("f16", "'relu'"), or a Python literal.
        """
        words, arrays = self._spell(source, flags, grid, kernel, num_warps, values)
        done = self.tool(*words, *(f"--save={name}={name}.npy" for name in arrays))
        for name, array in arrays.items():
            array[...] = np.load(self.tool.folder / f"{name}.npy")
        return done

    def error(self, source, /, *flags, grid=None, kernel=None, num_warps=None, **values):
        """Expects the same call to fail, and gives the message."""
        return self.tool.error(*self._spell(source, flags, grid, kernel, num_warps, values)[0])

    def _spell(self, source, flags, grid, kernel, num_warps, values):
        if not isinstance(source, Path):
            text = textwrap.dedent(source)
            is_triton, is_ir = "import triton" in text, "func.func" in text
            name = "kernel.py" if is_triton else "kernel.mlir" if is_ir else "kernel.tile"
            source = self.tool.folder / name
            source.write_text(text)
        words = [source, *flags]
        if self.target == "gpu":
            words += ["--device=cuda"]
        else:
            # Few blocks, so that a persistent entry goes round its loop.
            words += ["--device=sim", f"--arch={self.target}", "--sim-blocks=2"]
        if grid is not None:
            words += ["--grid", ",".join(map(str, np.atleast_1d(grid)))]
        if kernel is not None:
            words += ["--kernel", kernel]
        if num_warps is not None:
            words += ["--num-warps", num_warps]
        arrays = {}
        for name, value in values.items():
            is_bits = isinstance(value, tuple) and value and isinstance(value[0], np.ndarray)
            array, suffix = (value[0], f":{value[1]}") if is_bits else (value, "")
            if isinstance(array, np.ndarray):
                arrays[name] = array
                np.save(self.tool.folder / f"{name}.npy", array)
                value = f"{name}.npy{suffix}"
            words.append(f"{name}={value}")
        return words, arrays


@pytest.fixture(params=["sm_80", "sm_90a", "gpu"])
def run(request, tile_run):
    if request.param == "gpu":
        request.getfixturevalue("needs_gpu")
    return Runner(tile_run, request.param)


@pytest.fixture(params=["sm_80", "sm_90a"])
def simulate(request, tile_run):
    """Like `run`, for what only the simulator shows."""
    return Runner(tile_run, request.param)
