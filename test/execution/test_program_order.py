"""Blocks that take the longest programs first still run each program once."""

import numpy as np
import pytest

rng = np.random.default_rng(0)
SOURCE = """
@kernel
def k(x, out, visits):
    p = (program_id(2) * num_programs(1) + program_id(1)) * num_programs(0) + program_id(0)
    at, total = arange(0, 16)[:, None] * 16 + arange(0, 16)[None, :], zeros((16, 16), f32)
    for i in range({bounds}):
        total = dot(load(x + at), load(x + i * 256 + at), total)
    store(out + p, sum(total))
    atomic_add(visits + p, 1, sem="relaxed")
"""
EDGES = [(1, 1, 1), (1, 300, 1), (4, 64, 1), (128, 3, 1), (129, 2, 1), (257, 2, 1)]
RANDOM = [tuple(map(int, rng.integers(1, [40, 24, 3]))) for _ in range(6)]


@pytest.mark.parametrize("grid", EDGES + RANDOM, ids=str)
@pytest.mark.parametrize("end", ["high", "low"])
def test_each_program_runs_once(run, grid, end):
    bounds = "min(program_id(0), 2)" if end == "high" else "program_id(0), 2"
    x = np.random.default_rng(1).integers(-2, 3, (2, 16, 16)).astype(np.float16)
    out, visits = np.zeros(grid[::-1], np.float32), np.zeros(grid[::-1], np.int32)
    values = dict(x=x, out=out, visits=visits, grid=grid, num_warps=1)
    done = run(SOURCE.format(bounds=bounds), "--unchecked", "--remarks", **values)
    assert f"programs with a {end} program_id(0) start first" in done.stderr
    np.testing.assert_array_equal(visits, 1)
    steps = (np.float32(x[0]) @ x).sum((1, 2))
    want = [(steps[:p] if end == "high" else steps[p:]).sum() for p in range(grid[0])]
    np.testing.assert_array_equal(out, np.broadcast_to(want, out.shape))
