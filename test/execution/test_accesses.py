"""Loads and stores: vectors and their edges, raised loops, and the order of accesses."""

from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
rng = np.random.default_rng(0)


def integers(*shape, dtype=np.int32):
    return rng.integers(1, 99, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.int64])
@pytest.mark.parametrize("mask", ["i < 301", "i >= 13", "i % 3 != 0"])
def test_a_mask_may_end_anywhere_in_a_vector(run, dtype, mask):
    source = f"""
    @kernel(num_warps=1)
    def k(x, loaded, stored):
        i = arange(0, 509)
        store(loaded + i, load(x + i, {mask}, -1))
        store(stored + i, i % 100, {mask})
    """
    x, loaded, stored = (integers(509, dtype=dtype) for _ in range(3))
    i, before = np.arange(509), stored.copy()
    run(source, x=x, loaded=loaded, stored=stored, grid=1)
    np.testing.assert_array_equal(loaded, np.where(eval(mask), x, -1))
    np.testing.assert_array_equal(stored, np.where(eval(mask), i % 100, before))


# The plain entry chooses between its two bodies itself.
@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize("width", [16, 19])
def test_the_plain_entries_of_the_examples(run, width, shift):
    def launch(name, *pointers, **values):
        offsets = (f"--offset={pointer}={shift}" for pointer in pointers)
        run(EXAMPLES / f"{name}.tile", "--aot", *offsets, **values)

    out = np.zeros((16, width), np.float32)
    launch("fill", "out", out=out, width=width, count=out.size)
    row, column = np.indices(out.shape)
    np.testing.assert_array_equal(out, row // 4 * -(-width // 4) + column // 4 + 1)

    src, index = integers(10, width, dtype=np.float32), integers(1024) % 10
    out = np.zeros((1024, width), np.float32)
    launch("gather", "src", src=src, index=index, out=out, count=1024, width=width, ROWS=326)
    np.testing.assert_array_equal(out, src[index])

    x, out = integers(4, width + 8), np.zeros(width + 8, np.float32)
    launch("popcount", "x", x=x, out=out, R=4, B=width + 8)
    assert out.tolist() == [n.bit_count() for n in np.bitwise_or.reduce(x).tolist()]


@pytest.mark.parametrize("start", [-7, 0, 250, 2**31 - 100])
def test_a_remainder_of_any_sign_and_a_mask_that_wraps(run, start):
    source = """
    @kernel(num_warps=1)
    def k(x, out, start: i32):
        i = start + arange(0, 256)
        store(out + arange(0, 256), load(x + 64 + (start % 1000 + arange(0, 256)) % 64, i < 260))
    """
    x, out = integers(128), integers(256)
    run(source, "--aot", x=x, out=out, start=start, grid=1)
    picked = x[64 + np.fmod(np.fmod(start, 1000) + np.arange(256), 64)]
    wrapped = (start + np.arange(256)).astype(np.int32)
    np.testing.assert_array_equal(out, np.where(wrapped < 260, picked, 0))


def test_carried_indices_and_masks_are_not_the_counter(run):
    source = """
    @kernel(num_warps=1)
    def k(x, out, n):
        i = arange(0, 128)
        start, live, total = 1, i % 3 == 0, zeros((128,), i32)
        for _ in range(0, n, 16):
            total += load(x + start + i, live)
            start, live = start * 3, not live
        store(out + i, total)
    """
    x, out, i = integers(140), integers(128), np.arange(128)
    run(source, x=x, out=out, n=48, grid=1)
    np.testing.assert_array_equal(out, np.where(i % 3 == 0, x[1 + i] + x[9 + i], x[3 + i]))


ROWS = """
@kernel
def k(src, index, out, start, stop):
    column, picks = arange(0, 20), load(index + arange(0, 11))
    at = out + arange(0, 11)[:, None] * 20 + column[None, :]
    tile = load(at)
    for r in range({bounds}):
        tile[r, :] = load(src + picks[r] * 20 + column) + r
    store(at, tile)
"""


@pytest.mark.parametrize(
    ("bounds", "start", "stop"),
    [("11", 0, 0), ("7", 0, 0), ("stop", 0, 0), ("stop", 0, 5), ("start, stop, 3", 2, 11)],
)
def test_a_raised_loop_leaves_the_rows_that_it_does_not_reach(run, bounds, start, stop):
    reached = list(eval(f"range({bounds})"))
    src, out, index = integers(6, 20), integers(11, 20), np.full(11, 10**6, np.int32)
    index[reached] = integers(len(reached)) % 6
    want = out.copy()
    for r in reached:
        want[r] = src[index[r]] + r
    values = dict(src=src, index=index, out=out, start=start, stop=stop)
    done = run(ROWS.format(bounds=bounds), "--remarks", **values, grid=1)
    assert "rows are made all at once" in done.stderr
    np.testing.assert_array_equal(out, want)


def test_a_raised_loop_keeps_its_checks(simulate):
    values = dict(src=integers(6, 20), index=integers(11) % 6, out=integers(11, 20), start=0)
    assert "out of range" in simulate.error(ROWS.format(bounds="stop"), **values, stop=12, grid=1)


def test_the_last_of_two_row_stores_wins(run):
    source = """
    @kernel
    def k(src, index, out):
        column, picks = arange(0, 200), load(index + arange(0, 9))
        tile = load(src + arange(0, 9)[:, None] * 200 + column[None, :])
        for r in range(9):
            store(out + picks[r] + column, tile[r, :])
    """
    src, index, out = integers(9, 200), integers(9) % 4 * 33, integers(300)
    want = out.copy()
    for start, row in zip(index, src, strict=True):
        want[start : start + 200] = row
    run(source, src=src, index=index, out=out, grid=1)
    np.testing.assert_array_equal(out, want)


# Each is a statement for the kernel, where `i` is a range, and the same for NumPy.
ORDERED = {
    "shift": ("store(x + i, load(x + i + 1))", "x[i] = x[i + 1]"),
    "reverse": ("store(x + 299 - i, load(x + i) + 1)", "x[299 - i] = x[i] + 1"),
    "overwrite": ("store(x + i, 0); store(x + i + 37, i)", "x[i] = 0; x[i + 37] = i"),
    "read back": ("store(x + i, i); store(x + i, load(x + 299 - i))", "x[i] = i; x[i] = 299 - i"),
    "scalar": ("store(x + i, load(x + 200) + i)", "x[i] = x[200] + i"),
    "selected": ("store(where(n > 0, x, y) + i, load(x + i + 1))", "x[i] = x[i + 1]"),
    "atomic": ("atomic_add(x + i, load(x + i + 1))", "x[i] += x[i + 1]"),
    "branch": ("if step % 2: store(x + i + step, load(x + i))", "if step % 2: x[i + step] = x[i]"),
}


@pytest.mark.parametrize("name", ORDERED)
def test_accesses_through_one_pointer_keep_their_order(run, name):
    statement, in_numpy = ORDERED[name]
    source = f"""
    @kernel
    def k(x, y, n):
        i = arange(0, 300)
        for step in range(n):
            {statement}
    """
    x = integers(340)
    want = x.copy()
    for step in range(4):
        exec(in_numpy, {"x": want, "i": np.arange(300), "step": step})
    run(source, x=x, y=integers(1), n=4, grid=1)
    np.testing.assert_array_equal(x, want)


def test_two_parameters_may_be_one_array(run):
    source = """
    @kernel
    def k(x, y):
        i = arange(0, 300)
        store(y + i, load(x + i) * 2)
        debug_barrier()
        shifted = load(x + i + 1)
        debug_barrier()
        store(y + i, shifted)
    """
    x = integers(301)
    want = np.append(x[1:300] * 2, [x[300], x[300]])
    run(source, x=x, y="@x", grid=1)
    np.testing.assert_array_equal(x, want)
