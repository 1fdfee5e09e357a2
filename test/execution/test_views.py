"""Where TMA finds a tile. Each test checks that the launch took the entry with the views."""

import numpy as np
import pytest

rng = np.random.default_rng(0)


def small(*shape, dtype=np.float16):
    return rng.integers(-3, 4, shape).astype(dtype)


def run_by_tma(run, source, loads, *flags, stores=None, **values):
    """Runs a kernel, of which so many loads and stores must go by TMA."""
    remarks = run(source, "--remarks", *flags, **values).stderr
    if run.target == "sm_90a":
        assert remarks.count("load: by TMA") == loads, remarks
        assert stores is None or remarks.count("store: by TMA") == stores, remarks
        assert "takes the plain entry" not in remarks, remarks
    return remarks


STEPS = """
@kernel
def k(a: ptr[f16], b: ptr[f16], c: ptr[f32], n: i32, pitch: i32, s: i32, t: i32, u: i32, v: i32):
    row, col, p = arange(0, 64)[:, None], arange(0, 64)[None, :], program_id(0)
    total = zeros((64, 64), f32)
    for i in range(n):
        x = load(a + row * pitch + col + ({offset}))
        total = dot(x, load(b + (i * 64 + row) * 64 + col), total)
    store(c + (p * 64 + row) * 64 + col, total)
"""


def check_steps(run, offset):
    sizes = dict(n=3, pitch=80, s=1600, t=48, u=160, v=0)
    a, b, c = small(40000), small(3, 64, 64), small(3, 64, 64, dtype=np.float32)
    run_by_tma(run, STEPS.format(offset=offset), 2, a=a, b=b, c=c, grid=3, **sizes)
    tile = np.arange(64)[:, None] * 80 + np.arange(64)
    for p in range(3):
        starts = [eval(offset, sizes | dict(i=i, p=p)) for i in range(3)]
        want = sum(np.float32(a[start + tile]) @ b[i] for i, start in enumerate(starts))
        np.testing.assert_array_equal(c[p], want)


@pytest.mark.parametrize(
    "offset",
    [
        pytest.param("(n - 1 - i) * 64 * pitch", id="rows"),
        pytest.param("(n - 1 - i) * 8", id="columns"),
        pytest.param("(2 - p) * s + i * t", id="an axis of its own"),
        pytest.param("(p * 40 - p * 40 // 32 * 32 + i * 64) * pitch", id="a remainder"),
        pytest.param("(p * 40 + 8 - (p * 40 + 8) // 32 * 32 + i) * pitch", id="a shifted one"),
        pytest.param("(p - p // 2) * s", id="a loose bound"),
    ],
)
def test_an_address_with_a_term_that_is_subtracted(run, offset):
    check_steps(run, offset)


EXPERTS = """
@kernel
def k(a: ptr[f16], w: ptr[f16], c: ptr[f32], index, M: i32, R: i32, K: i32, BM: const):
    p, n = program_id(0), arange(0, 64)
    tokens = make_tensor_descriptor(a, (M, K), (K, 1), (BM, 32))
    weights = make_tensor_descriptor(w, (R, K), (K, 1), (64, 32))
    stack = make_tensor_descriptor(w, (R // 64, 64, K), (64 * K, K, 1), (1, 64, 32))
    e, total = load(index + p), zeros((BM, 64), f32)
    for k in range(0, K, 32):
        total = dot(tokens.load((p * BM, k)), ({tile}).T, total)
    store(c + (p * BM + arange(0, BM))[:, None] * 64 + n[None, :], total)
    {after}
"""
BY_POINTERS = (
    "load(w + (e + n)[:, None] * K + k + arange(0, 32)[None, :], "
    "((e + n >= 0) & (e + n < R))[:, None])"
)
# Neighbours are the blocks of a pair: some agree and some do not, and the last has no partner.
ROWS = [1, 1, 0, 2, -1, -63, -64, 3, 150, 191, 192, 2**30, 2**31 - 1, 2**31 - 9, -(2**31)]
WIDE_ROWS = [2, 2**32 + 1, -(2**32), 2**63 - 1, -(2**63), -5, 2**31]


def window(array, row, column=0, shape=None):
    """The tile of a matrix at any place, with zeros beyond the matrix."""
    tile = np.zeros(shape or (64, array.shape[1]), np.float32)
    for i, j in np.ndindex(*tile.shape):
        if 0 <= row + i < array.shape[0] and 0 <= column + j < array.shape[1]:
            tile[i, j] = array[row + i, column + j]
    return tile


def wrap(value):
    return (value + 2**31) % 2**32 - 2**31


def check_experts(run, tile, index, find, *flags, warps=4, after="", loads=2):
    """`find(w, e)` is the matrix that `tile` walks along."""
    rows, indices = 16 * warps, index.tolist()
    a, w = small(len(index), rows, 96), small(192, 96)
    c = small(len(index), rows, 64, dtype=np.float32)
    values = dict(a=a, w=w, c=c, index=index, M=len(index) * rows, R=192, K=96, BM=rows)
    source = EXPERTS.format(tile=tile, after=after)
    remarks = run_by_tma(run, source, loads, *flags, grid=len(index), num_warps=warps, **values)
    for p, e in enumerate(indices):
        np.testing.assert_array_equal(c[p], a[p] @ find(w, e).T, err_msg=f"index {e}")
    return remarks


@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize(
    ("tile", "find"),
    [
        pytest.param("weights.load((e, k))", window, id="any row"),
        pytest.param("weights.load((e * 64, k))", lambda w, e: window(w, wrap(e * 64)), id="wraps"),
        pytest.param(BY_POINTERS, window, id="pointers"),
        pytest.param(
            "stack.load((e, 0, k)).reshape(64, 32)", lambda w, e: window(w, e * 64), id="a stack"
        ),
        pytest.param(
            "load(make_block_ptr(w, (R, K), (K, 1), (e, k), (64, 32)), boundary_check=(0,))",
            window,
            id="a block pointer",
        ),
        pytest.param(
            "weights.load((0, e * 8 + k))",
            lambda w, e: window(w, 0, wrap(e * 8)),
            id="columns",
        ),
    ],
)
def test_a_coordinate_from_memory(run, tile, find, warps):
    check_experts(run, tile, np.array(ROWS, np.int32), find, warps=warps)


@pytest.mark.parametrize(
    ("tile", "scale"), [(BY_POINTERS, 1), ("stack.load((e, 0, k)).reshape(64, 32)", 64)]
)
def test_a_coordinate_of_64_bits(run, tile, scale):
    check_experts(run, tile, np.array(WIDE_ROWS, np.int64), lambda w, e: window(w, e * scale))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_a_narrow_coordinate(run, dtype):
    index = np.array([1, -2, 127, -128]).astype(dtype)
    check_experts(run, "weights.load((e.to(i32), k))", index, window)


def test_a_column_that_may_be_unaligned_is_not_for_tma(run):
    index = np.array([1, 8, -3], np.int32)
    tile = "weights.load((0, e + k))"
    check_experts(run, tile, index, lambda w, e: window(w, 0, e), warps=8, loads=0)


@pytest.mark.parametrize(("test", "loads"), [("p < R // 64", 2), ("p > 0", 0)])
def test_a_mask_on_a_scalar(run, test, loads):
    tile = f"load(w + (p * 64 + n)[:, None] * K + k + arange(0, 32)[None, :], {test})"
    index = np.arange(4 if loads == 2 else 3, dtype=np.int32)

    def find(w, p):
        return window(w, p * 64) * eval(test, dict(p=p, R=192))

    check_experts(run, tile, index, find, warps=8, loads=loads)


def test_a_program_id_before_the_array(run):
    index = np.arange(5, dtype=np.int32)
    tile = "weights.load((p * 70 - 75, k))"
    check_experts(run, tile, index, lambda w, p: window(w, p * 70 - 75))


@pytest.mark.parametrize("warps", [4, 8])
def test_an_index_that_the_program_overwrites(run, warps):
    index = np.array([1, 70, -9, 128, 5], np.int32)
    after = "store(index + p, 33)"
    check_experts(run, "weights.load((e, k))", index, window, warps=warps, after=after)
    assert (index == 33).all()


def test_an_index_whose_array_may_be_the_result(run):
    check_experts(run, "weights.load((e, k))", np.array([1, -9, 128], np.int32), window, "--aot")


PAGES = """
@kernel
def k(q: ptr[f16], cache: ptr[f16], out: ptr[f32], table: ptr[i32], R: i32, n: i32, BM: const):
    p, d = program_id(0), arange(0, 64)
    at = (p * BM + arange(0, BM))[:, None] * 64 + d[None, :]
    pages = make_tensor_descriptor(cache, (R, 64), (64, 1), (64, 64))
    x, total = load(q + at), zeros((BM, 64), f32)
    for i in range({steps}):
        page = load(table + p * 8 + i)
        {body}
    store(out + at, total)
"""
ONE = "total = dot(x, pages.load((page, 0)), total)"
TWO = "total = dot(dot(x, pages.load((page, 0)).T).to(f16), pages.load((page + 1, 0)), total)"


@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize("steps", ["n", "p * 2"])
@pytest.mark.parametrize("body", ["one", "two", "skips", "overwrites"])
def test_a_coordinate_for_each_iteration(run, body, steps, warps):
    text, loads = {
        "one": (ONE, 2),
        "two": (TWO, 3),
        "skips": (f"if page > 0: {ONE}", 2),
        "overwrites": (f"{ONE}; store(table + p * 8 + i, 0)", 0),
    }[body]
    rows, starts = 16 * warps, [[0, 64, -7, 2**31 - 2, 5], [100, 64, 3, 9, -99], [7, 0, 150, 1, 2]]
    q, cache, out = small(3, rows, 64), small(160, 64), small(3, rows, 64, dtype=np.float32)
    table = np.pad(np.array(starts, np.int32), ((0, 0), (0, 3)))
    values = dict(q=q, cache=cache, out=out, table=table, R=160, n=5, BM=rows)
    run_by_tma(run, PAGES.format(steps=steps, body=text), loads, grid=3, num_warps=warps, **values)
    for p in range(3):
        want = np.zeros((rows, 64), np.float32)
        for page in starts[p][: eval(steps, dict(n=5, p=p))]:
            if body == "two":
                want += q[p] @ window(cache, page).T @ window(cache, page + 1)
            elif body != "skips" or page > 0:
                want += q[p] @ window(cache, page)
        np.testing.assert_array_equal(out[p], want)


def test_a_loop_between_loaded_bounds(run):
    source = """
    @kernel
    def k(a: ptr[f16], c: ptr[f32], ends: ptr[i32], R: i32):
        rows, p = make_tensor_descriptor(a, (R, 64), (64, 1), (32, 64)), program_id(0)
        total = zeros((64, 64), f32)
        for r in range(load(ends + p), load(ends + p + 1), 32):
            total = dot(rows.load((r, 0)).T, rows.load((r + 1, 0)), total)
        store(c + p * 4096 + arange(0, 4096).reshape(64, 64), total)
    """
    ends = [-40, 30, 30, 250]
    a, c = small(200, 64), small(3, 64, 64, dtype=np.float32)
    run_by_tma(run, source, 2, a=a, c=c, ends=np.array(ends, np.int32), R=200, grid=3)
    for p in range(3):
        want = np.zeros((64, 64), np.float32)
        for r in range(ends[p], ends[p + 1], 32):
            want += window(a, r)[:32].T @ window(a, r + 1)[:32]
        np.testing.assert_array_equal(c[p], want)


@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize(
    ("store", "stores"),
    [
        pytest.param("rows.store((e * BM, 0), total)", 1, id="whole tiles"),
        pytest.param("stack.store((e, 0, 0), total[None])", 1, id="a stack"),
        pytest.param("rows.store((e * BM + 8, 0), total)", 0, id="cut below"),
    ],
)
def test_a_store_to_a_place_from_memory(run, store, stores, warps):
    source = f"""
    @kernel
    def k(a: ptr[f16], b: ptr[f16], c: ptr[f32], index: ptr[i32], E: i32, K: i32, BM: const):
        rows = make_tensor_descriptor(c, (E * BM, 64), (64, 1), (BM, 64))
        stack = make_tensor_descriptor(c, (E, BM, 64), (BM * 64, 64, 1), (1, BM, 64))
        m, n = program_id(0) * BM + arange(0, BM)[:, None], arange(0, 64)[None, :]
        e, total = load(index + program_id(0)), zeros((BM, 64), f32)
        for start in range(0, K, 32):
            k = start + arange(0, 32)
            total = dot(load(a + m * K + k[None, :]), load(b + k[:, None] * 64 + n), total)
        {store}
    """
    index, size = [2, -1, 0, 4, -1000], 16 * warps
    a, b, c = small(5, size, 64), small(64, 64), small(4 * size, 64, dtype=np.float32)
    want = c.copy()
    for p, e in enumerate(index):
        places = e * size + (0 if stores else 8) + np.arange(size)
        inside = (places >= 0) & (places < len(c))
        want[places[inside]] = (np.float32(a[p]) @ b)[inside]
    values = dict(a=a, b=b, c=c, index=np.array(index, np.int32), E=4, K=64, BM=size)
    run_by_tma(run, source, 2, stores=stores, grid=5, num_warps=warps, **values)
    np.testing.assert_array_equal(c, want)
