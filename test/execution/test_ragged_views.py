"""TMA for tiles whose place, or whose end, only the kernel knows."""

import numpy as np
import pytest

rng = np.random.default_rng(0)


def small(*shape, dtype=np.float16):
    return rng.integers(-3, 4, shape).astype(dtype)


def check_paths(run, done, **counts):
    if run.target == "sm_90a":
        assert "takes the plain entry" not in done.stderr, done.stderr
        for kind, count in counts.items():
            assert done.stderr.count(f"{kind}: by TMA") == count, done.stderr


@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("is_chained", [False, True])
def test_an_unmasked_tile_that_hops_both_ways(run, warps, dtype, is_chained):
    source = f"""
    @kernel
    def k(q, x, hops, out, n, middle, BM: const):
        p, d = program_id(0), arange(0, 64)
        at, tile = (p * BM + arange(0, BM))[:, None] * 64 + d, d[:, None] * 64 + d
        first, total, row = load(q + at), zeros((BM, 64), f32), load(hops + p * 8)
        for i in range(n):
            left = dot(first, load(x + middle + row * 64 + tile)).to(f16) if {is_chained} else first
            total = dot(left, load(x + middle + (row + 1) * 64 + tile), total)
            row += load(hops + p * 8 + i + 1)
        store(out + at, total)
    """
    rows, hops = 16 * warps, rng.integers(-30, 31, (3, 8)).astype(dtype)
    q, x, out = small(3, rows, 64), small(400, 64), small(3, rows, 64, dtype=np.float32)
    values = dict(q=q, x=x, hops=hops, out=out, n=5, middle=160 * 64, BM=rows)
    check_paths(
        run, run(source, "--remarks", grid=3, num_warps=warps, **values), load=2 + is_chained
    )
    for p in range(3):
        want = np.zeros((rows, 64), np.float32)
        for row in 160 + np.cumsum(hops[p, :5]):
            left = np.float32(q[p]) @ x[row : row + 64] if is_chained else np.float32(q[p])
            want += left @ x[row + 1 : row + 65]
        np.testing.assert_array_equal(out[p], want)


SEQUENCES = """
@kernel
def k(x, w, out, starts, ends, K, BM: const):
    p, m, n = program_id(0), arange(0, BM)[:, None], arange(0, 64)[None, :]
    start, end = load(starts + p), load(ends + p)
    kept, total = {kept}, zeros((BM, 64), f32)
    for first in range(0, K, 32):
        k = first + arange(0, 32)
        a = load(x + (start + m) * K + k[None, :], kept)
        total = dot(a, load(w + k[:, None] * 64 + n), total)
    store(out + (start + m) * 64 + n, total + 1, kept)
"""


@pytest.mark.parametrize("rows", [64, 128, 48])
@pytest.mark.parametrize(
    "kept",
    [
        "start + m < end",
        "m < end - start",
        "end - 1 >= start + m",
        "end - start - m > 0",
        "(start + m < end) & (m < 20 + p)",
        "(start + m <= end - 1) & (start + m < 250)",
    ],
)
def test_sequences_of_different_lengths(run, kept, rows):
    # The last one ends where the arrays do, and those that lie outside are empty.
    spans = [(0, 1), (1, 1), (5, 3), (10, 200), (150, 197), (-999, -1000), (2**20, 9), (263, 300)]
    starts, ends = np.array(spans, np.int32).T.copy()
    x, w, out = small(300, 96), small(96, 64), small(300, 64, dtype=np.float32)
    want = out.copy()
    for p, (start, end) in enumerate(spans):
        places = start + np.flatnonzero(
            eval(kept, dict(start=start, end=end, p=p, m=np.arange(rows)))
        )
        want[places] = np.float32(x[places]) @ w + 1
    values = dict(x=x, w=w, out=out, starts=starts, ends=ends, K=96, BM=rows)
    warps = 8 if rows > 64 else 4
    done = run(SEQUENCES.format(kept=kept), "--remarks", grid=len(spans), num_warps=warps, **values)
    np.testing.assert_array_equal(out, want)
    check_paths(run, done, load=2, store=1)


@pytest.mark.parametrize(("scale", "loads"), [(8, 2), (1, 0)])
def test_a_depth_from_memory(run, scale, loads):
    source = f"""
    @kernel
    def k(a, b, out, depths):
        p, m = program_id(0), arange(0, 64)
        depth, total = load(depths + p) * {scale}, zeros((64, 64), f32)
        for first in range(0, depth, 32):
            k = first + arange(0, 32)
            x = load(a + m[:, None] * 128 + k[None, :], k[None, :] < depth)
            total = dot(x, load(b + k[:, None] * 64 + m[None, :], k[:, None] < depth), total)
        store(out + p * 4096 + m[:, None] * 64 + m[None, :], total)
    """
    a, b, out = small(64, 128), small(128, 64), small(5, 64, 64, dtype=np.float32)
    depths = np.array([0, 1, 4, 9, 16], np.int32)
    check_paths(run, run(source, "--remarks", a=a, b=b, out=out, depths=depths, grid=5), load=loads)
    for p, depth in enumerate(depths * scale):
        np.testing.assert_array_equal(out[p], np.float32(a[:, :depth]) @ b[:depth])


def test_a_bound_that_moves_with_the_program(run):
    source = """
    @kernel
    def k(a, b, out, length, K):
        p, m = program_id(0), arange(0, 64)[:, None]
        kept, total = m < min(50, length - p * 50), zeros((64, 64), f32)
        for first in range(0, K, 32):
            k = first + arange(0, 32)
            x = load(a + (p * 50 + m) * K + k[None, :], kept)
            total = dot(x, load(b + k[:, None] * 64 + m.T), total)
        store(out + (p * 50 + m) * 64 + m.T, total, kept)
    """
    a, b, out = small(113, 64), small(64, 64), small(113, 64, dtype=np.float32)
    done = run(source, "--remarks", a=a, b=b, out=out, length=113, K=64, grid=4)
    np.testing.assert_array_equal(out, np.float32(a) @ b)
    check_paths(run, done, load=2, store=1)


SUMS = """
@kernel
def k(a, b, out, seen, M, n, BM: const):
    p, m, d = program_id(0), arange(0, BM)[:, None], arange(0, 64)[None, :]
    right = load(b + p * 4096 + d.T * 64 + d)
    for i in range(n):
        rows = i * {step} + m
        product = dot(load(a + rows * 64 + d, rows < M), right)
        {old}atomic_add(out + rows * 64 + d, product, rows < M, sem={sem!r})
        {after}
"""


@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize(
    ("step", "sem", "old", "after", "atomics"),
    [
        pytest.param("BM", "relaxed", "", "", 1, id="apart"),
        pytest.param("24", "relaxed", "", "", 1, id="overlapping"),
        pytest.param("BM", "acq_rel", "", "", 0, id="releases"),
        pytest.param("BM", "relaxed", "old = ", "store(seen + p, max(old) * 0)", 0, id="is used"),
        pytest.param(
            "BM", "relaxed", "", "atomic_max(out + 64 * M, 0.0, sem='relaxed')", 0, id="other"
        ),
    ],
)
def test_products_added_to_memory(run, warps, step, sem, old, after, atomics):
    size, length = 16 * warps, 150
    a, b, out = small(length, 64), small(3, 64, 64), small(length + 1, 64, dtype=np.float32)
    want = out.copy()
    for i in range(3):
        rows = np.arange(length)[i * eval(step, dict(BM=size)) :][:size]
        want[rows] += np.float32(a[rows]) @ b.sum(0)
    source = SUMS.format(step=step, sem=sem, old=old, after=after)
    values = dict(a=a, b=b, out=out, seen=np.zeros(3, np.float32), M=length, n=3, BM=size)
    done = run(source, "--remarks", grid=3, num_warps=warps, **values)
    np.testing.assert_array_equal(out[:-1], want[:-1])
    check_paths(run, done, atomic=atomics)


@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize(("scale", "atomics"), [("1", 1), ("load(one)", 0)])
def test_a_split_sum_has_nothing_to_release_but_its_loads(run, warps, scale, atomics):
    source = f"""
    @kernel
    def k(a, b, out, one, n, BM: const):
        m, d, total = arange(0, BM)[:, None], arange(0, 64)[None, :], zeros((BM, 64), f32)
        for i in range(n):
            step = program_id(0) * n + i
            left = load(a + (step * BM + m) * 64 + d)
            total = dot(left, load(b + (step * 64 + d.T) * 64 + d), total)
        atomic_add(out + m * 64 + d, total * {scale})
    """
    rows = 16 * warps
    a, b, out = small(10, rows, 64), small(10, 64, 64), small(rows, 64, dtype=np.float32)
    want = out + (np.float32(a) @ b).sum(0)
    values = dict(a=a, b=b, out=out, one=np.ones(1, np.float32), n=2, BM=rows)
    check_paths(run, run(source, "--remarks", grid=5, num_warps=warps, **values), atomic=atomics)
    np.testing.assert_array_equal(out, want)


def test_an_addition_by_tma_keeps_subnormals(run):
    if run.target == "sm_80":
        pytest.skip("there is no TMA")
    source = SUMS.format(step="BM", sem="relaxed", old="", after="")
    source = source.replace("product, rows", "product * 2.0**-140, rows")
    a, b, out = small(64, 64), small(1, 64, 64), np.full((64, 64), 1e-40, np.float32)
    want = out + np.float32(a) @ b[0] * np.float32(2.0**-140)
    values = dict(a=a, b=b, out=out, seen=np.zeros(1, np.float32), M=64, n=2, BM=64)
    check_paths(run, run(source, "--remarks", grid=1, **values), atomic=1)
    np.testing.assert_array_equal(out, want)
