"""Kernels that nearly fill shared memory. Small integers keep every sum exact."""

import random

import numpy as np
import pytest

rng = np.random.default_rng(0)

CELLS = """
def cells(rows, columns):
    return arange(0, rows)[:, None] * columns + arange(0, columns)[None, :]
"""


def test_a_transpose_that_is_larger_than_shared_memory(run):
    source = """
@kernel(grid=1, num_warps=16)
def k(x, out):
    store(out + cells(256, 128), load(x + cells(128, 256)).T)
"""
    x, out = rng.standard_normal((128, 256)), np.zeros((256, 128))
    run(CELLS + source, x=x, out=out)
    np.testing.assert_array_equal(out, x.T)


@pytest.mark.parametrize(
    ("expression", "reference"),
    [
        ("t.T", lambda t: t.T),
        (
            "sum(i64(t), 0)[None, :] + sum(i64(t), 1)[:, None]",
            lambda t: t.sum(0) + t.sum(1)[:, None],
        ),
        ("cumsum(t, 0)", lambda t: t.cumsum(0)),
    ],
    ids=["transpose", "sum", "scan"],
)
def test_an_exchange_beside_a_table_that_leaves_little(simulate, expression, reference):
    source = f"""
@kernel(grid=1, num_warps=8)
def k(table, x, out, ROWS: const):
    words = load(table + arange(0, ROWS * 256))
    t = gather(words, load(x + arange(0, 8192)), 0).reshape(64, 128)
    result = {expression}
    store(out + cells(*result.shape), result)
    store(x, words[load(table)])
"""
    rows = 160 if simulate.target == "sm_80" else 224
    table = rng.integers(0, 999, rows * 256, np.int32)
    x = rng.integers(0, table.size, (64, 128), np.int32)
    want = reference(table[x])
    out = np.zeros(want.shape, np.int32)
    simulate(CELLS + source, table=table, x=x, out=out, ROWS=rows)
    np.testing.assert_array_equal(out, want)
    assert x[0, 0] == table[table[0]]


PRODUCTS = """
@kernel(grid=1, num_warps=8)
def k(a, b, c, steps, M: const, N: const, DEPTHS: const, HELD: const):
    total = zeros((M, N), f32)
    for K in DEPTHS:
        left = load(a + cells(M, K))
        for step in range(steps):
            right = load(b + step * K * N + cells(K, N))
            total = dot(left if HELD else load(a + step * 8 + cells(M, K)), right, total)
    store(c + cells(N, M), total.T)
"""


@pytest.mark.parametrize("seed", range(12))
def test_what_fits_with_one_stage_fits_with_more(tile_opt, tmp_path, seed):
    dice = random.Random(seed)
    arch, room = dice.choice([("sm_80", 163), ("sm_86", 99), ("sm_90a", 227), ("sm_120", 99)])
    m, n = dice.choice([64, 128]), dice.choice([64, 128, 256])
    deepest = min(room * 1024 // (2 * (m + n)) // 64, 8)
    depths = tuple(64 * dice.randint(max(deepest // 3, 1), deepest) for _ in range(2))
    (tmp_path / "k.tile").write_text(CELLS + PRODUCTS)
    words = [
        "k.tile",
        f"--arch={arch}",
        "--emit=nvvm",
        f"-DM={m}",
        f"-DN={n}",
        f"-DDEPTHS={depths}",
    ]
    words += [f"-DHELD={dice.random() < 0.5}", "--signature=*f16:16,*f16:16,*f32:16,i32"]
    for stages in 1, 4:
        assert "llvm.func" in tile_opt(*words, f"--num-stages={stages}").stdout


def test_a_tile_with_two_uses_is_copied_early_only_where_there_is_room(run):
    source = """
@kernel(grid=1, num_warps=4)
def k(a, b, c, steps, K: const):
    total = zeros((64, 128), f32)
    for step in range(steps):
        right = load(b + step * K * 128 + cells(K, 128))
        total += abs(dot(load(a + step * 64 * K + cells(64, K)), -right))
        total = dot(load(a + (step + 1) * 64 * K + cells(64, K)), right, total)
    store(c + cells(64, 128), total)
"""
    depth = 320 if run.target == "sm_80" else 384
    a, b = rng.integers(-1, 2, (3, 64, depth)), rng.integers(-1, 2, (2, depth, 128))
    c = np.zeros((64, 128), np.float32)
    run(CELLS + source, a=np.float16(a), b=np.float16(b), c=c, steps=2, K=depth)
    np.testing.assert_array_equal(c, (abs(a[:2] @ b) + a[1:] @ b).sum(0))


SEQUENCE = """
def product(a, b, step, M, K, IS_COMPUTED):
    rows = program_id(0) * M + arange(0, M)[:, None]
    left = load(a + rows * 1024 + step * K + arange(0, K)[None, :])
    right = load(b + step * K * 128 + cells(K, 128))
    return dot(left, -right if IS_COMPUTED else right)

@kernel(grid=2, num_warps=4)
def k(a: restrict[f16], b: restrict[f16], c: restrict[f32], steps, BEFORE: const, INSIDE: const,
      AFTER: const):
    total = zeros((64, 128), f32)
    for index, factors in enumerate(BEFORE):
        total = total * 2 + product(a, b, index, 64, *factors)
    for step in range(steps):
        total += product(a, b, step, 64, *INSIDE)
    factor = 1.0
    for index, factors in enumerate(AFTER):
        factor *= product(a, b, index + 2, 64, *factors)
    store(c + program_id(0) * 64 * 128 + cells(64, 128), total + factor)
"""


def draw_sequence(seed):
    dice = random.Random(seed)
    before, (inside,), after = (
        tuple((dice.choice([64, 128, 256, 256]), dice.random() < 0.4) for _ in range(count))
        for count in (dice.randint(0, 2), 1, dice.randint(0, 2))
    )
    return before, inside, after


@pytest.mark.parametrize(
    ("before", "inside", "after"),
    [
        ((), (128, False), ((256, True), (128, True))),
        (((256, False), (256, False)), (64, True), ()),
        *map(draw_sequence, range(4)),
    ],
)
def test_products_overlap_only_where_there_is_room(run, before, inside, after):
    a, b = (
        np.float16(rng.integers(-1, 2, (128, 1024))),
        np.float16(rng.integers(-1, 2, (1024, 128))),
    )
    c = np.zeros((128, 128), np.float32)
    run(CELLS + SEQUENCE, a=a, b=b, c=c, steps=3, BEFORE=before, INSIDE=inside, AFTER=after)

    def product(step, depth, is_negated):
        part = slice(step * depth, (step + 1) * depth)
        return np.float32(a[:, part]) @ np.float32(b[part]) * (-1 if is_negated else 1)

    want = sum(product(step, *inside) for step in range(3))
    want += sum(product(i, *own) * 2 ** (len(before) - 1 - i) for i, own in enumerate(before))
    want += np.prod([product(i + 2, *own) for i, own in enumerate(after)], axis=0)
    np.testing.assert_array_equal(c, want)


def test_a_shared_ring_has_the_most_slots_and_the_most_tiles(run):
    source = """
@kernel(grid=1, num_warps=8)
def k(a: restrict[f16], b: restrict[f16], c: restrict[f32], steps):
    at = program_id(0) * 128 * 768 + arange(0, 128)[:, None] * 768 + arange(0, 192)[None, :]
    total, held = zeros((128, 128), f32), load(b + cells(192, 128))
    for step in range(steps):
        total = dot(load(a + at + step * 192), held, total)
    total = dot(load(a + at + 576), load(b + 192 * 128 + cells(192, 128)), total)
    store(c + program_id(0) * 128 * 128 + cells(128, 128), total)
"""
    a, b = rng.integers(-1, 2, (128, 768)), rng.integers(-1, 2, (384, 128))
    c = np.zeros((128, 128), np.float32)
    run(CELLS + source, a=np.float16(a), b=np.float16(b), c=c, steps=3)
    np.testing.assert_array_equal(c, a @ b[np.r_[:192, :192, :192, 192:384]])
