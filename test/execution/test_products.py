"""Dots on each unit and by each way of feeding it. Small integers keep every sum exact."""

from pathlib import Path

import numpy as np
import pytest

MATMUL = Path(__file__).resolve().parents[2] / "examples" / "matmul.tile"
rng = np.random.default_rng(0)


def small(*shape, dtype=np.float16):
    return rng.integers(-3, 4, shape).astype(dtype)


ONE_DOT = """
def matrix(p, rows, columns, transposed):
    i, j = arange(0, rows)[:, None], arange(0, columns)[None, :]
    return load(p + i + j * rows if transposed else p + i * columns + j)

@kernel
def k(a, b, c, M: const, N: const, K: const, T: const, TA: const = False, TB: const = False):
    x, y = matrix(a, M, K, TA).to(T), matrix(b, K, N, TB).to(T)
    total = dot(x, y, matrix(c, M, N, False), "tf32" if K % 2 else "ieee")
    store(c + arange(0, M)[:, None] * N + arange(0, N)[None, :], total)
"""

TYPES = {
    "f16": (np.float16, np.float32),
    "bf16": (np.float16, np.float32),
    "f8e4m3": (np.float16, np.float32),
    "f8e5m2": (np.float16, np.float32),
    "f32": (np.float32, np.float32),
    "f64": (np.float64, np.float64),
    "i8": (np.int8, np.int32),
}


def check_one_dot(run, name, m, n, k, ta=False, tb=False, num_warps=4):
    stored, summed = TYPES[name]
    a, b, c = small(m, k, dtype=stored), small(k, n, dtype=stored), small(m, n, dtype=summed)
    want = c + a.astype(summed) @ b.astype(summed)
    a, b = np.array(a.T if ta else a, order="C"), np.array(b.T if tb else b, order="C")
    run(ONE_DOT, a=a, b=b, c=c, M=m, N=n, K=k, T=name, TA=ta, TB=tb, grid=1, num_warps=num_warps)
    np.testing.assert_array_equal(c, want)


# An odd depth asks for tf32.
@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("shape", [(64, 32, 32), (70, 21, 13)], ids=str)
def test_types(run, name, shape):
    check_one_dot(run, name, *shape)


@pytest.mark.parametrize("name", ["f16", "f32", "i8"])
@pytest.mark.parametrize(("ta", "tb"), [(True, False), (False, True), (True, True)])
def test_operand_orders(run, name, ta, tb):
    check_one_dot(run, name, 64, 48, 32, ta, tb)


@pytest.mark.parametrize(
    ("m", "n", "k", "num_warps"),
    [
        (1, 1, 1, 4),
        (3, 5, 7, 1),
        (24, 96, 40, 2),
        (64, 64, 16, 16),
        (200, 8, 72, 8),
        (40, 264, 16, 4),
    ],
)
def test_shapes_and_warps(run, m, n, k, num_warps):
    check_one_dot(run, "f16", m, n, k, num_warps=num_warps)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_batch(run, dtype):
    source = """
    def cells(*shape):
        return arange(0, shape[0] * shape[1] * shape[2]).reshape(shape)

    @kernel
    def k(a, b, c):
        store(c + cells(3, 20, 8), dot(load(a + cells(3, 20, 16)), load(b + cells(3, 16, 8))))
    """
    a, b, c = small(3, 20, 16, dtype=dtype), small(3, 16, 8, dtype=dtype), small(3, 20, 8)
    run(source, a=a, b=b, c=c, grid=1)
    np.testing.assert_array_equal(c, a @ b)


def test_a_product_feeds_the_next(run):
    source = """
    @kernel
    def k(a: ptr[f16], out: ptr[f32]):
        at = arange(0, 72)[:, None] * 72 + arange(0, 72)[None, :]
        x = load(a + at)
        store(out + at, dot(dot(x, x.T).to(f16), x))
    """
    a, out = small(72, 72), np.zeros((72, 72), np.float32)
    run(source, a=a, out=out, grid=1)
    np.testing.assert_array_equal(out, np.float32(a) @ a.T @ a)


def check_matmul(run, m, n, k, *flags, order="nn", **options):
    a, b, c = small(m, k), small(k, n), small(m, n)
    want = np.float32(a) @ b
    strides = dict(a_m=k, a_k=1, b_k=n, b_n=1)
    if order[0] == "t":
        a, strides["a_m"], strides["a_k"] = a.T.copy(), 1, m
    if order[1] == "t":
        b, strides["b_k"], strides["b_n"] = b.T.copy(), 1, k
    values = dict(a=a, b=b, c=c, M=m, N=n, K=k, **strides, **options)
    done = run(MATMUL, "--remarks", *flags, kernel="matmul_f16", **values)
    np.testing.assert_array_equal(c, want)
    return done.stderr


# Each simulated block runs several programs. Eight warps pair their blocks, and an odd number
# of programs leaves the last without a partner.
@pytest.mark.parametrize(("rows", "num_warps"), [(64, 4), (128, 8)])
@pytest.mark.parametrize("order", ["nn", "nt", "tn", "tt"])
def test_views_with_roles_and_persistence(run, order, rows, num_warps):
    blocks = dict(BM=rows, BN=64, BK=32, num_warps=num_warps)
    remarks = check_matmul(run, 2 * rows + 8, 136, 104, order=order, **blocks)
    assert "load: by TMA" in remarks or run.target != "sm_90a"


@pytest.mark.parametrize("stages", [1, 2, 5])
@pytest.mark.parametrize("depth", [8, 200, 201])
def test_a_loop_shorter_or_longer_than_its_ring(run, stages, depth):
    """An odd depth, and with it an odd width, sends both operands through registers."""
    check_matmul(run, 136, 72 + depth % 2, depth, f"--num-stages={stages}", BN=64)


@pytest.mark.parametrize(
    "flags",
    [["--aot"], ["--aot", "--offset=a=1"], ["--offset=b=2", "--offset=c=1"], ["--entries=plain"]],
    ids=" ".join,
)
@pytest.mark.parametrize("shape", [(136, 72, 40), (67, 33, 35)], ids=str)
def test_every_entry_and_alignment(run, shape, flags):
    check_matmul(run, *shape, *flags, BN=64)


LOOP = """
@kernel(num_warps=4)
def k(a: ptr[f16], b: ptr[f16], c: ptr[f32], M: i32, steps: i32, bias: ptr[f32]):
    m, k, n = program_id(0) * 64 + arange(0, 64)[:, None], arange(0, 32), arange(0, 32)[None, :]
    batch, total = program_id(1), zeros((64, 32), f32)
    x = a + batch * M * 128 + {row} * 128 + k[None, :]
    y = b + k[:, None] * 32 + n
    for step in range({steps}):
        total += dot(load(x{mask}), load(y))
        x, y = x + 32, y + 32 * 32
    store(c + (batch * M + m) * 32 + n, maximum(total + load(bias + n), 0), m < M)
"""


@pytest.mark.parametrize(
    ("row", "mask", "steps", "rows", "depths"),
    [
        pytest.param("m", ", m < M", "steps", 100, [128, 128], id="masked"),
        pytest.param("m", ", m < M, 1.0", "steps", 100, [128, 128], id="filled"),
        pytest.param("m % M", "", "steps", 128, [128, 128], id="never wraps"),
        pytest.param("m % M", "", "steps", 100, [128, 128], id="wraps"),
        pytest.param("where(m < M, m, 0)", "", "steps", 128, [128, 128], id="never replaced"),
        pytest.param("where(m >= M, 0, m)", "", "steps", 100, [128, 128], id="replaced"),
        pytest.param("minimum(m, M - 1)", "", "steps", 128, [128, 128], id="never clamped"),
        pytest.param("minimum(M - 1, m)", "", "steps", 127, [128, 128], id="clamped"),
        pytest.param("m", ", m < M", "steps - 4", 100, [0, 0], id="no steps"),
        pytest.param("m", ", m < M", "batch * 3", 100, [0, 96], id="uneven programs"),
    ],
)
def test_advancing_pointers_a_batch_and_an_epilogue(run, row, mask, steps, rows, depths):
    a, b, bias = small(2, rows, 128), small(128, 32), small(32, dtype=np.float32)
    c = np.ones((2, rows, 32), np.float32)
    source = LOOP.format(row=row, mask=mask, steps=steps)
    run(source, a=a, b=b, c=c, M=rows, steps=4, bias=bias, grid=(2, 2))
    for batch, depth in enumerate(depths):
        want = np.float32(a[batch, :, :depth]) @ b[:depth] + bias
        np.testing.assert_array_equal(c[batch], np.maximum(want, 0))


@pytest.mark.parametrize(("stop", "rows"), [("steps", 384), ("steps - 2 * program_id(0)", 192)])
def test_the_padding_of_a_tile_is_not_fetched(run, stop, rows):
    """The tensor cores take 256 rows, but `a` ends with the last that a program loads."""
    source = f"""
    @kernel(num_warps=8)
    def k(a: ptr[f16], b: ptr[f16], c: ptr[f16], steps: i32):
        m, n = program_id(0) * 192 + arange(0, 192)[:, None], arange(0, 128)[None, :]
        total = zeros((192, 128), f32)
        for step in range({stop}):
            k = step * 16 + arange(0, 16)
            total = dot(load(a + m + k[None, :] * 512), load(b + k[:, None] * 128 + n), total)
        store(c + m * 128 + n, total)
    """
    a, b, c = small(32, 512), small(32, 128), small(384, 128)
    a[:, rows:] = 0
    done = run(source, "--remarks", a=a.ravel()[: rows - 512], b=b, c=c, steps=2, grid=2)
    np.testing.assert_array_equal(c, np.float32(a[:, :384].T) @ b)
    assert done.stderr.count("load: by TMA") == 2 or run.target == "sm_80"


LAGGED = """
@kernel(num_warps=8)
def k(a: ptr[f16], b: ptr[f16], c, first: i32, stop: i32, BM: const, BN: const, ADDS: const):
    m, n = program_id(0) * BM + arange(0, BM)[:, None], arange(0, BN)[None, :]
    total = zeros((BM, BN), f32)
    for step in range(first, stop):
        k = step * 16 + arange(0, 16)
        total = dot(load(a + m * 160 + k[None, :]), load(b + k[:, None] * BN + n), total)
    if ADDS:
        total += load(c + m * BN + (BN - 1 - n))
    store(c + m * BN + n, total)
"""


@pytest.mark.parametrize(
    ("rows", "columns", "dtype", "first", "stop", "adds"),
    [
        pytest.param(128, 256, np.float16, 0, 9, False, id="a box in each part"),
        pytest.param(128, 192, np.float16, 1, 5, False, id="fewer boxes than parts"),
        pytest.param(256, 96, np.float16, 0, 3, False, id="more boxes than parts"),
        pytest.param(128, 128, np.float32, 2, 3, False, id="one step"),
        pytest.param(128, 64, np.float16, 2, 2, False, id="no step"),
        pytest.param(128, 128, np.float16, 0, 5, True, id="in place"),
    ],
)
def test_a_store_during_the_next_program(run, rows, columns, dtype, first, stop, adds):
    # Each block needs several programs, and the last pair has only one.
    programs = 301 if run.target == "gpu" else 5
    a, b = small(programs * rows, 160), small(160, columns)
    c, depth = small(programs * rows, columns, dtype=dtype), slice(16 * first, 16 * stop)
    want = np.float32(a[:, depth]) @ b[depth] + adds * c[:, ::-1]
    sizes = dict(first=first, stop=stop, BM=rows, BN=columns)
    done = run(LAGGED, "--remarks", a=a, b=b, c=c, ADDS=adds, grid=programs, **sizes)
    np.testing.assert_array_equal(c, want)
    is_lagged = run.target != "sm_80" and first < stop
    assert ("during the next program" in done.stderr) == is_lagged


def test_a_load_does_not_run_ahead_of_the_store_that_feeds_it(run):
    source = """
    @kernel
    def k(x: ptr[f16], turn: ptr[f16], steps: i32):
        at = arange(0, 64)[:, None] * 64 + arange(0, 64)[None, :]
        for i in range(steps):
            store(x + (i + 1) * 4096 + at, dot(load(turn + at), load(x + i * 4096 + at)))
    """
    x, turn = small(5, 64, 64), np.roll(np.eye(64, dtype=np.float16), 5, 0)
    run(source, x=x, turn=turn, steps=4, grid=1)
    np.testing.assert_array_equal(x, [np.roll(x[0], 5 * i, 0) for i in range(5)])


@pytest.mark.parametrize("steps", [0, 1, 2, 5])
def test_two_products_in_a_loop(run, steps):
    source = """
    @kernel
    def k(q: ptr[f16], key: ptr[f16], value: ptr[f16], out: ptr[f32], steps: i32):
        at = arange(0, 64)[:, None] * 64 + arange(0, 64)[None, :]
        query, total = load(q + at), zeros((64, 64), f32)
        for i in range(steps):
            scores = dot(query, load(key + i * 4096 + at).T)
            weights = (scores - max(scores, axis=1)[:, None]).to(f16)
            total = dot(weights, load(value + i * 4096 + at), -total)
        store(out + at, total)
    """
    q, key, value = small(64, 64), small(5, 64, 64), small(5, 64, 64)
    out, want = np.ones((64, 64), np.float32), np.zeros((64, 64), np.float32)
    run(source, q=q, key=key, value=value, out=out, steps=steps, grid=1)
    for i in range(steps):
        scores = np.float32(q) @ key[i].T
        want = (scores - scores.max(1, keepdims=True)) @ value[i] - want
    np.testing.assert_array_equal(out, want)


@pytest.mark.parametrize(("rows", "width", "num_warps"), [(16, 16, 1), (40, 20, 2), (64, 64, 4)])
@pytest.mark.parametrize("flips", [False, True])
def test_a_chain_of_tf32_products(run, rows, width, num_warps, flips):
    source = """
    @kernel(grid=1)
    def k(a, b, out, M: const, N: const, FLIPS: const):
        m, n = arange(0, M)[:, None] * N, arange(0, N)
        right = load(b + n[:, None] * N + n[None, :])
        once = dot(load(a + m + n[None, :]), right, input_precision="tf32")
        twice = dot(once + 1, right.T if FLIPS else right, input_precision="tf32")
        store(out + m + n[None, :], twice)
    """
    a, b = small(rows, width, dtype=np.float32), small(width, width, dtype=np.float32)
    out = np.zeros_like(a)
    run(source, a=a, b=b, out=out, M=rows, N=width, FLIPS=flips, num_warps=num_warps)
    np.testing.assert_array_equal(out, (a @ b + 1) @ (b.T if flips else b))


@pytest.mark.parametrize("depth", [1, 37, 64, 91])
def test_copies_stop_at_a_ragged_depth_and_at_the_last_row(run, depth):
    source = """
    @kernel(grid=1, num_stages=3)
    def k(a, b, rows, out, count, depth):
        row, column = arange(0, 64)[:, None], arange(0, 64)[None, :]
        picked, total = load(rows + row), zeros((64, 64), f32)
        for start in range(0, depth, 32):
            at = start + arange(0, 32)[None, :]
            left = load(a + picked * 96 + at, (row < count) & (at < depth))
            total += dot(left, load(b + row * 96 + at, at < depth).T)
        store(out + row * 64 + column, total)
    """
    random = np.random.default_rng(depth)
    a, b = (random.integers(-3, 4, (64, 96)).astype(np.float16) for _ in range(2))
    rows, out = random.permutation(64).astype(np.int32), np.zeros((64, 64), np.float32)
    run(source, a=a, b=b, rows=rows, out=out, count=45, depth=depth)
    expected = a[rows, :depth].astype(np.float32) @ b[:, :depth].T
    expected[45:] = 0
    assert (out == expected).all()


@pytest.mark.parametrize("rows, depth", [(128, 192), (128, 131), (77, 192), (77, 131), (1, 1)])
def test_copies_whole_in_some_warps_and_cut_short_in_others(run, rows, depth):
    """The loaded stride rules out TMA, and the loaded depth may end within a vector."""
    source = """
    @kernel(grid=1)
    def k(a, b, out, sizes):
        rows, depth, stride = load(sizes), load(sizes + 1), multiple_of(load(sizes + 2), 8)
        m, d, total = arange(0, 128)[:, None], arange(0, 64), zeros((128, 64), f32)
        for first in range(0, depth, 64):
            left = load(a + m * stride + first + d, (m < rows) & (first + d < depth))
            total = dot(left, load(b + (first + d[:, None]) * 64 + d), total)
        store(out + m * 64 + d, total)
    """
    a, b, out = small(rows, 192), small(192, 64), np.ones((128, 64), np.float32)
    ending = a.ravel()[: (rows - 1) * 192 + depth].copy()
    run(source, a=ending, b=b, out=out, sizes=np.int32([rows, depth, 192]))
    want = np.float32(a[:, :depth]) @ b[:depth]
    np.testing.assert_array_equal(out, np.pad(want, ((0, 128 - rows), (0, 0))))


WIDE = """
@kernel(grid=1)
def k(a: ptr[f16], b: ptr[f16], out: restrict[f32], n: i32, M: const, N: const, TURNED: const):
    m, j, d = arange(0, M)[:, None], arange(0, N), arange(0, 64)
    total = zeros((M, N), f32)
    for i in range(n):
        if TURNED:
            right = load(b + (i * N + j[:, None]) * 64 + d).T
        else:
            right = load(b + (i * 64 + d[:, None]) * N + j)
        total = dot(load(a + (i * M + m) * 64 + d) * 2, right, total)
    store(out + m * N + j, total)
"""


@pytest.mark.parametrize("m, n, warps", [(64, 256, 4), (256, 192, 16), (512, 128, 32)])
@pytest.mark.parametrize("is_turned", [False, True])
def test_sums_wider_than_the_registers_that_a_thread_starts_with(
    run, tile_opt, m, n, warps, is_turned
):
    """ptxas refuses one instruction for all those columns."""
    a, b, out = small(2, m, 64), small(2, 64, n), np.ones((m, n), np.float32)
    stored = b.transpose(0, 2, 1).copy() if is_turned else b
    run(WIDE, a=a, b=stored, out=out, n=2, M=m, N=n, TURNED=is_turned, num_warps=warps)
    np.testing.assert_array_equal(out, (2 * np.float32(a) @ b).sum(0))
    if run.target == "sm_90a":
        flags = f"-DM={m}", f"-DN={n}", f"-DTURNED={is_turned}", f"--num-warps={warps}"
        tile_opt("kernel.tile", *flags, "--arch=sm_90a", "--emit=cubin", "-o", "k.cubin")
