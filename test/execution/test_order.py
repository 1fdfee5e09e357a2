"""Accesses take effect in source order, whichever parameters they go through."""

import numpy as np
import pytest

# For the call's own facts, with the launcher's conditions, and with no conditions.
EVERY_ENTRY = pytest.mark.parametrize("how", ["--entries=fastest", "--aot", "--entries=plain"])

TILES = """
def block(x, i=0):
    return x + i * 4096 + arange(0, 64)[:, None] * 64 + arange(0, 64)[None, :]
"""


def small(*shape, dtype=np.float16, seed=0):
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


@EVERY_ENTRY
@pytest.mark.parametrize("shift", [0, 1, 4, 100, 511])
def test_a_copy_onto_itself_reads_the_old_values(run, how, shift):
    source = """
    @kernel(grid=1)
    def k(x, forward, backward):
        r = arange(0, 512)
        store(forward + r, load(x + r) + 1)
        store(backward + 511 - r, load(forward + r))
    """
    x = np.arange(1024, dtype=np.int32)
    expected = x.copy()
    expected[shift : shift + 512] = x[:512] + 1
    expected[:512] = x[:512][::-1] + 1
    run(source, how, x=x, forward=f"@x+{shift}", backward="@x")
    np.testing.assert_array_equal(x, expected)


RECURRENCE = f"""{TILES}
@kernel(grid=1)
def k(src, dst, w, n):
    weights = load(block(w))
    for i in range(n):
        store(block(dst, i), dot(load(block(src, i)), weights))
"""


@EVERY_ENTRY
@pytest.mark.parametrize("blocks_ahead", [0, 1, 2, 4])
def test_a_loop_of_products_sees_its_own_stores(run, how, blocks_ahead):
    h, w = small(8, 64, 64), np.roll(2 * np.eye(64, dtype=np.float16), 1, 0)
    expected = h.copy()
    for i in range(4):
        expected[i + blocks_ahead] = product(expected[i], w)
    run(RECURRENCE, how, src=h, dst=f"@src+{4096 * blocks_ahead}", w=w, n=4)
    np.testing.assert_array_equal(h, expected)


def test_a_remark_names_the_overlap_that_cost_a_fast_path(simulate):
    h, w = small(8, 64, 64), small(64, 64)
    apart = simulate(RECURRENCE, "--remarks", src=h, dst=h.copy(), w=w, n=2).stderr
    assert "must follow" not in apart
    assert "load: run ahead" in apart or "load: by TMA" in apart
    shared = simulate(RECURRENCE, "--remarks", src=h, dst="@src+4096", w=w, n=2).stderr
    assert "not run ahead, since it must follow the store on line 9" in shared
    assert "('dst' and 'src' overlap)" in shared


@EVERY_ENTRY
@pytest.mark.parametrize("through", ["a", "other"])
def test_a_store_does_not_overtake_a_load_that_waits_for_its_product(run, how, through):
    source = f"""{TILES}
@kernel(grid=1)
def k(a, other, b, c, n):
    left = load(block(a))
    store({through} + arange(0, 64), 0)
    total = zeros((64, 64), f32)
    for i in range(n):
        right = load(block(b, i))
        store(b + i * 4096 + 5, 9)
        total = dot(left, right, total) + dot(left, load(block(b, n + i)))
    store(block(c), total)
"""
    a, b, c = small(64, 64), small(6, 64, 64, seed=1), np.zeros((64, 64), np.float32)
    expected = product(a, b.sum(0))
    run(source, how, a=a, other="@a", b=b, c=c, n=3)
    np.testing.assert_array_equal(c, expected)


@EVERY_ENTRY
@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize(
    "before, after",
    [
        ("store(block(old), load(block(twin)))", "pass"),
        ("store(block(twin), 7)", "pass"),
        ("pass", "store(block(old), load(block(twin)))"),
        ("pass", "store(twin + arange(0, 64), 7)"),
        ("pass", "atomic_add(twin + arange(0, 64), 7, sem='relaxed')"),
    ],
)
def test_a_products_store_keeps_its_place(run, how, warps, before, after):
    source = f"""{TILES}
@kernel(grid=3)
def k(a, b, c, twin, old, n):
    c, twin, old = (x + program_id(0) * 4096 for x in (c, twin, old))
    total = zeros((64, 64), f32)
    for i in range(n):
        total = dot(load(block(a, i)), load(block(b, i)), total)
    {before}
    store(block(c), total)
    {after}
"""
    a, b, c = small(3, 64, 64), small(3, 64, 64, seed=1), small(3, 64, 64, dtype=np.float32)
    total, old = np.broadcast_to(product(a, b).sum(0), c.shape).copy(), np.zeros_like(c)
    expected_old = c.copy() if "old" in before else total.copy() if "old" in after else old.copy()
    if "7" in after:
        total[:, 0] = 7 + total[:, 0] * ("atomic" in after)
    run(source, how, a=a, b=b, c=c, twin="@c", old=old, n=3, num_warps=warps)
    np.testing.assert_array_equal(c, total)
    np.testing.assert_array_equal(old, expected_old)


@EVERY_ENTRY
@pytest.mark.parametrize("rounds", ["(0,)", "range(n)"], ids=["top level", "in a loop"])
def test_a_flag_steers_by_the_value_that_was_loaded(run, how, rounds):
    source = f"""{TILES}
@kernel(grid=1)
def k(a, b, c, flags, cleared, n):
    for j in {rounds}:
        due = load(flags + j)
        store(cleared + j, 0)
        if due != 0:
            total = zeros((64, 64), f32)
            for i in range(n):
                total = dot(load(block(a, i)), load(block(b, i)), total)
            store(block(c, j), total)
"""
    a, b, c = small(2, 64, 64), small(2, 64, 64, seed=1), np.zeros((2, 64, 64), np.float32)
    flags = np.array([1, 0], np.int32)
    run(source, how, a=a, b=b, c=c, flags=flags, cleared="@flags", n=2)
    np.testing.assert_array_equal(c, [product(a, b).sum(0), 0 * c[1]])
    assert not flags.any()


@pytest.mark.parametrize("is_pure", [True, False])
def test_assembly_that_reads_the_blocks_number_sees_its_own_program(run, is_pure):
    source = f"""{TILES}
@kernel(grid=300)
def k(a, out, n):
    total = zeros((64, 64), f32)
    for i in range(n):
        total = dot(load(block(a, i)), full((64, 64), 0, f16), total)
    number = inline_asm_elementwise("mov.u32 $0, %ctaid.x;", "=r,r", [n], i32, {is_pure}, 1)
    store(out + program_id(0), number + max(total).to(i32))
"""
    out = np.zeros(300, np.int32)
    run(source, a=small(2, 64, 64), out=out, n=2)
    np.testing.assert_array_equal(out, np.arange(300))


@EVERY_ENTRY
def test_rows_that_are_loaded_at_once_are_not_the_ones_written_since(run, how):
    source = """
    @kernel(grid=1)
    def k(x, y, out, n):
        c = arange(0, 32)
        rows = zeros((8, 32), i32)
        for i in range(n):
            rows[i] = load(x + i * 32 + c)
            store(y + i * 32 + c, -1)
        store(out + arange(0, 8)[:, None] * 32 + c, rows)
    """
    x, out = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
    run(source, how, x=x, y="@x", out=out, n=8)
    np.testing.assert_array_equal(out, np.arange(256))


@pytest.mark.parametrize(
    "first, last, step",
    [
        (2**31 - 1, -(2**31), 1),
        (2**31 - 2, 2**31 - 1, 64),
        (2**31 - 130, 2**31 - 1, 64),
        (-(2**31), 2**31 - 1, 2**30),
        (-(2**31), -(2**31) + 1, 2**31 - 1),
    ],
)
@pytest.mark.parametrize("chained", [False, True])
def test_loads_run_ahead_only_for_iterations_that_exist(run, first, last, step, chained):
    source = f"""{TILES}
@kernel(grid=1)
def k(a, b, c, first, last):
    total, at = zeros((64, 64), f32), 0
    weights = load(block(b))
    for _ in range(first, last, {step}):
        if {chained}:
            total = dot(dot(weights, load(block(a, at))).to(f16), load(block(a, at)), total)
        else:
            total = dot(weights, load(block(a, at)), total)
        at += 1
    store(block(c), total)
"""
    trips = len(range(first, last, step))
    a, b, c = small(max(trips, 1), 64, 64), small(64, 64, seed=1), np.ones((64, 64), np.float32)
    parts = product(b, a[:trips])
    run(source, a=a, b=b, c=c, first=first, last=last)
    np.testing.assert_array_equal(c, (product(parts, a[:trips]) if chained else parts).sum(0))


def test_one_thread_may_make_several_accesses_in_a_branch_of_its_own(run):
    source = """
    @kernel(grid=1)
    def k(x, flags):
        r = arange(0, 256)
        store(x + r, r)
        if inline_asm_elementwise("mov.u32 $0, %tid.x;", "=r", (), i32, True, 1) == 0:
            store(flags + 1, load(x + 255))
            store(flags + 2, atomic_add(flags, 3) + 7)
            while load(flags, volatile=True) < 5:
                atomic_add(flags, 1)
        store(x + r, load(flags))
    """
    x, flags = np.zeros(256, np.int32), np.zeros(3, np.int32)
    run(source, x=x, flags=flags)
    assert flags.tolist() == [5, 255, 7] and (x == 5).all()


def test_collective_assembly_reads_what_was_stored_before_it(run):
    source = """
    @kernel(grid=1)
    def k(x, out):
        r = arange(0, 128)
        store(x + r, r)
        text = "ld.global.b32 $0, [$1]; shfl.sync.bfly.b32 $0, $0, 0, 31, -1;"
        store(out + r, inline_asm_elementwise(text, "=r,l", (x + 127 - r,), i32, False, 1))
    """
    x, out = np.zeros((2, 128), np.int32)
    run(source, x=x, out=out)
    np.testing.assert_array_equal(out, np.arange(128)[::-1])


@pytest.mark.parametrize("second", ["b", "out"])
def test_a_pointer_may_come_from_either_of_two_parameters(run, second):
    source = f"""
    @kernel(grid=1)
    def k(a, b, out, which):
        r = arange(0, 512)
        source = a if which == 0 else {second}
        store(out + 511 - r, load(source + r))
    """
    a, b, out = np.arange(3 * 512, dtype=np.int32).reshape(3, 512)
    expected = (b if second == "b" else out)[::-1].copy()
    done = run(source, "--remarks", a=a, b=b, out=out, which=1)
    np.testing.assert_array_equal(out, expected)
    assert "any parameter" not in done.stderr


def test_a_store_that_waits_for_the_next_program_still_follows_its_loads(run):
    source = """
    @kernel(grid=6, num_warps=8)
    def k(a, b, c, twin, n):
        m, k = arange(0, 128), arange(0, 64)
        total = zeros((128, 128), f32)
        for i in range(n):
            left = load(a + m[:, None] * 256 + i * 64 + k[None, :])
            total = dot(left, load(b + (i * 64 + k[:, None]) * 128 + m[None, :]), total)
        rows = program_id(0) * 128 + m[:, None]
        store(c + rows * 128 + m[None, :], total + load(twin + (rows ^ 64) * 128 + m[None, :]))
    """
    a, b, c = small(128, 256), small(256, 128, seed=1), small(6, 2, 64, 128)
    expected = c[:, ::-1].reshape(6, 128, 128) + product(a, b)
    done = run(source, "--remarks", a=a, b=b, c=c, twin="@c", n=4)
    np.testing.assert_array_equal(c.reshape(6, 128, 128), expected)
    assert "dot: wgmma" not in done.stderr or "during the next program" in done.stderr


@pytest.mark.parametrize("first", ["-2147483648", "first"])
def test_a_huge_constant_in_an_index_hides_no_dependence(run, first):
    source = f"""
    @kernel(grid=1)
    def k(x: ptr[f16], out: ptr[f32], first: i32):
        i, total = arange(0, 32), zeros((32, 32), f32)
        for step in range({first}, -2147483648 + 128, 32):
            at = step - -2147483648
            tile = load(x + at + i[:, None] * 256 + i[None, :])
            store(x + (at + 32), full((), 1, f16))
            total = dot(tile, full((32, 32), 1, f16), total)
        store(out + i, sum(total, 1))
    """
    x, out = np.zeros((32, 256), np.float16), np.zeros(32, np.float32)
    run(source, x=x, out=out, first=-(2**31))
    assert out.tolist() == [3 * 32] + [0] * 31


@pytest.mark.parametrize("width", [256, 320, 384])
def test_tiles_side_by_side_that_may_reach_into_the_next_row(run, width):
    source = """
    @kernel(grid=1)
    def k(x, WIDTH: const):
        for left in range(0, WIDTH, 64, num_stages=3):
            at = x + arange(0, 8)[:, None] * 256 + left + arange(0, 64)[None, :]
            store(at, load(at) * 2 + left)
    """
    x = np.arange(9 * 256, dtype=np.int32)
    want = x.copy()
    for left in range(0, width, 64):
        at = np.arange(8)[:, None] * 256 + left + np.arange(64)
        want[at] = want[at] * 2 + left
    run(source, x=x, WIDTH=width)
    np.testing.assert_array_equal(x, want)
