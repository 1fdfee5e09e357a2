"""Scheduled loops give the results of their source, at every length."""

import numpy as np
import pytest

LENGTHS = [0, 1, 2, 3, 9]


def small(*shape, dtype=np.float16):
    return np.random.default_rng(0).integers(-2, 3, shape).astype(dtype)


@pytest.mark.parametrize("n", LENGTHS)
def test_a_carried_address_that_hops_by_loaded_steps(run, n):
    source = """
    @kernel(grid=1)
    def k(x, hops, out, n):
        at = arange(0, 64)[:, None] * 64 + arange(0, 64)[None, :]
        first, total, place = load(x + at), zeros((64, 64), f32), 0
        for i in range(n):
            total = dot(first, load(x + place * 4096 + at), total)
            place += load(hops + i)
        store(out + at, total + place)
    """
    # The arrays end where the loop does, and the last hop leads outside.
    hops = np.array([*np.resize([2, -1, 0], max(n - 1, 0)), 1000], np.int32)
    places = np.cumsum([0, *hops])[: n + 1]
    x, out = small(max(places[:n], default=0) + 1, 64, 64), np.zeros((64, 64), np.float32)
    done = run(source, "--remarks", x=x, hops=hops, out=out, n=n)
    np.testing.assert_array_equal(out, np.float32(x[0]) @ x[places[:n]].sum(0) + places[n])
    way = "through a ring" if run.target == "sm_80" else "by a producer warp"
    assert n == 0 or f"1 load {way}" in done.stderr


@pytest.mark.parametrize("n", LENGTHS)
@pytest.mark.parametrize("in_place", [False, True])
def test_a_recurrence_with_no_product(run, n, in_place):
    source = f"""
    @kernel(grid=1)
    def k(x, gains, out, n, width):
        at, state = arange(0, 128), zeros((128,), f32)
        for i in range(n):
            state = state * load(gains + i) + load(x + i * 128 + at, at < width, 7)
            store({"x" if in_place else "out"} + i * 128 + at, state)
    """
    x, gains = small(n, 128, dtype=np.float32), small(n, dtype=np.float32)
    out, want, state = np.zeros_like(x), np.zeros_like(x), 0
    for i in range(n):
        state = want[i] = state * gains[i] + np.where(np.arange(128) < 100, x[i], 7)
    done = run(source, "--remarks", x=x, gains=gains, out=out, n=n, width=100)
    np.testing.assert_array_equal(x if in_place else out, want)
    assert n == 1 or "1 load one iteration ahead in registers" in done.stderr


@pytest.mark.parametrize("n", LENGTHS)
def test_products_around_an_inner_loop(run, n):
    source = """
    @kernel(grid=1)
    def k(x, out, n):
        at = arange(0, 64)[:, None] * 64 + arange(0, 64)[None, :]
        total = zeros((64, 64), f32)
        for i in range(2):
            tile, inner = load(x + i * 4096 + at), zeros((64, 64), f32)
            early = dot(tile, tile)
            for j in range(n):
                inner = dot(tile, load(x + j * 4096 + at), inner)
            late = dot(tile, tile.T)
            total += early * 2 + inner + tile + late
        store(out + at, total)
    """
    x, out = small(max(n, 2), 64, 64), np.zeros((64, 64), np.float32)
    run(source, x=x, out=out, n=n)
    want = sum(t @ (2 * t + x[:n].sum(0) + t.T) + t for t in np.float32(x[:2]))
    np.testing.assert_array_equal(out, want)


@pytest.mark.parametrize(("rows", "columns", "warps"), [(128, 256, 4), (64, 128, 2)])
def test_a_fast_entry_with_more_warps(run, rows, columns, warps):
    source = """
    @kernel(grid=1)
    def k(a, b, out, n, M: const, N: const):
        i, j, depth = arange(0, M)[:, None], arange(0, N)[None, :], arange(0, 32)
        total = zeros((M, N), f32)
        for step in range(n):
            left = load(a + (step * M + i) * 32 + depth[None, :])
            total = dot(left, load(b + (step * 32 + depth[:, None]) * N + j), total)
        store(out + i * N + j, total)
    """
    a, b, out = small(3, rows, 32), small(3, 32, columns), np.zeros((rows, columns), np.float32)
    done = run(source, "--remarks", a=a, b=b, out=out, n=3, M=rows, N=columns, num_warps=warps)
    np.testing.assert_array_equal(out, (np.float32(a) @ b).sum(0))
    assert (f"{2 * warps} warps, since" in done.stderr) == (warps == 4 or run.target != "sm_80")


def test_a_fill_that_needs_a_barrier_between_two_products(run):
    source = """
    @kernel(grid=1, num_warps=8)
    def k(a, b, index, out, n):
        r, c, t = arange(0, 128)[:, None], arange(0, 64)[None, :], arange(0, 64)
        query, total = load(a + r * 64 + c), zeros((128, 64), f32)
        for i in range(n):
            rows = load(index + i * 64 + t)
            scores = dot(query, load(a + rows[:, None] * 64 + rows[None, :] % 2 + c).T)
            total = dot(scores.to(f16), load(b + (i * 64 + t[:, None]) * 64 + c), total)
        store(out + r * 64 + c, total)
    """
    a, b, out = small(128, 64), small(4, 64, 64), np.zeros((128, 64), np.float32)
    index = np.random.default_rng(1).integers(0, 127, (4, 64), np.int32)
    run(source, a=a, b=b, index=index, out=out, n=4)
    keys = a.ravel()[index[:, :, None] * 64 + index[:, None, :] % 2 + np.arange(64)]
    np.testing.assert_array_equal(out, (np.float32(a) @ keys.transpose(0, 2, 1) @ b).sum(0))


@pytest.mark.parametrize("n", LENGTHS)
def test_a_loaded_flag_skips_products(run, n):
    source = """
    @kernel(grid=1)
    def k(a, flags, out, n):
        at, total = arange(0, 64)[:, None] * 64 + arange(0, 64)[None, :], zeros((64, 64), f32)
        for i in range(n):
            if load(flags + i) > 0:
                total = dot(load(a + i * 4096 + at), load(a + (i + 1) * 4096 + at), total)
        store(out + at, total)
    """
    a, flags, out = small(n + 1, 64, 64), small(n, dtype=np.int32), np.ones((64, 64), np.float32)
    run(source, a=a, flags=flags, out=out, n=n)
    np.testing.assert_array_equal(out, (np.float32(a[:-1]) @ a[1:])[flags > 0].sum(0))


@pytest.mark.parametrize("n", LENGTHS)
@pytest.mark.parametrize("stages", [2, 3])
@pytest.mark.parametrize("last", ["first", "third"])
def test_the_last_product_stays_in_flight_into_the_next_trip(run, n, stages, last):
    """Its slot is awaited either before or after the trip's first wait. Two loops share rings."""
    source = f"""
    @kernel(grid=1, num_stages={stages})
    def k(q, x, out, n):
        d = arange(0, 64)
        at, tile = arange(0, 128)[:, None] * 64 + d, d[:, None] * 64 + d
        total = zeros((128, 64), f32)
        for part in static_range(2):
            kept = load(q + part * 8192 + at)
            for i in range(n):
                first, second = load(x + i * 4096 + tile), load(x + (i + 1) * 4096 + tile)
                third = load(x + (i + 2) * 4096 + tile)
                weights = clamp(dot(kept, first) * dot(kept, second), -1, 1)
                total = dot(weights.to(f16), {last}, total)
        store(out + at, total)
    """
    q, x, out = small(2, 128, 64), small(n + 2, 64, 64), np.ones((128, 64), np.float32)
    done = run(source, "--remarks", "--unchecked", q=q, x=x, out=out, n=n, num_warps=8)
    scores = np.float32(q[:, None]) @ x
    weights = np.clip(scores[:, :n] * scores[:, 1 : n + 1], -1, 1)
    np.testing.assert_array_equal(
        out, (weights @ (x[:n] if last == "first" else x[2:])).sum((0, 1))
    )
    if run.target == "sm_90a" and n > 1:
        assert "the last product in flight into the next iteration" in done.stderr
