"""Division, remainder and shifts have a result for every pair of operands."""

import itertools

import numpy as np
import pytest

TYPES = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]

OPERATORS = """
def apply(out, a, b):
    results = a // b, a % b, a << b, a >> b
    for i in static_range(4):
        store(out + i, results[i])

@kernel(grid=1)
def loaded(x, y, out, N: const):
    i = arange(0, N)
    apply(out + 4 * i, load(x + i), load(y + i))

@kernel(grid=1)
def constant_right(x, out, YS: const, N: const):
    i = arange(0, N)
    for j in static_range(len(YS)):
        apply(out + 4 * (i * len(YS) + j), load(x + i), YS[j])

@kernel(grid=1)
def constants(out, XS: const, YS: const, SHAPE: const):
    type = out.dtype.element_ty
    for x in XS:
        for y in YS:
            apply(out + zeros(SHAPE, i32), full(SHAPE, x, type), full(SHAPE, y, type))
            out += 4
"""


def truncated(a, b):
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def wrapped(numbers, dtype):
    return np.array([n % 2**64 for n in numbers], np.uint64).astype(dtype)


def operands(dtype):
    info = np.iinfo(dtype)
    ends = {info.min, info.max, -1 if info.min else info.max - 1}
    return sorted(ends | {0, 77}), sorted(ends | {0, 1, 3, info.bits - 1, info.bits})


def expected(pairs, dtype):
    bits, results = np.iinfo(dtype).bits, []
    for a, b in pairs:
        count = b if 0 <= b < bits else bits
        results += [truncated(a, b), a - truncated(a, b) * b, a << count, a >> count]
    return wrapped(results, dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_loaded_operands(run, dtype):
    pairs = list(itertools.product(*operands(dtype)))
    pairs += np.random.default_rng(0).integers(-128, 128, (64, 2)).astype(dtype).tolist()
    x, y = np.array(pairs, dtype).T.copy()
    out = np.zeros(4 * x.size, dtype)
    run(OPERATORS, kernel="loaded", x=x, y=y, out=out, N=x.size)
    np.testing.assert_array_equal(out, expected(pairs, dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.uint32, np.int64])
def test_constant_operands(run, dtype):
    xs, ys = map(tuple, operands(dtype))
    want = expected(itertools.product(xs, ys), dtype)
    out = np.zeros_like(want)
    run(OPERATORS, kernel="constant_right", x=np.array(xs, dtype), out=out, YS=ys, N=len(xs))
    np.testing.assert_array_equal(out, want)
    for shape in (), (2,):
        out = np.zeros_like(want)
        run(OPERATORS, kernel="constants", out=out, XS=xs, YS=ys, SHAPE=shape)
        np.testing.assert_array_equal(out, want)


@pytest.mark.parametrize("op", ["ceildivsi", "floordivsi"])
def test_rounded_division(run, op):
    source = f"""
    func.func @k(%x: !tile.ptr<i32> {{tile.name = "x"}}, %y: !tile.ptr<i32> {{tile.name = "y"}}) {{
      %i = tile.program_id 0
      %p = tile.offset %x, %i : !tile.ptr<i32>, i32
      %q = tile.offset %y, %i : !tile.ptr<i32>, i32
      %a = tile.load %p : !tile.ptr<i32>
      %b = tile.load %q : !tile.ptr<i32>
      %c = arith.{op} %a, %b : i32
      tile.store %p, %c : !tile.ptr<i32>
      return
    }}
    """
    pairs = list(itertools.product(*operands(np.int32)))
    x, y = np.int32(pairs).T.copy()
    run(source, x=x, y=y, grid=x.size)
    sign = -1 if op == "ceildivsi" else 1
    want = [sign * (sign * a // b) if b else 0 for a, b in pairs]
    np.testing.assert_array_equal(x, wrapped(want, np.int32))


@pytest.mark.parametrize("operator", ["//", "%"])
def test_a_mask_on_the_divisor_is_kept(run, operator):
    source = f"""
    @kernel(grid=1)
    def k(x, y, out):
        i = arange(0, 128)
        b = load(y + i)
        store(out + i, load(x + i) {operator} b, b != 0)
    """
    x, y = np.arange(128, dtype=np.int32) + 5, np.arange(128, dtype=np.int32) % 5
    out = np.full(128, -1, np.int32)
    run(source, x=x, y=y, out=out)
    want = np.divmod(x, np.maximum(y, 1))[operator == "%"]
    np.testing.assert_array_equal(out, np.where(y != 0, want, -1))


@pytest.mark.parametrize("count", [200, 256])
def test_each_element_has_its_own_divisor_in_a_loop(run, count):
    source = """
    def divide(a, d, n):
        total = 0
        for i in range(n):
            if i != 1:
                total += (a + i) // d
        return total

    @kernel(grid=1)
    def k(x, y, out, n, COUNT: const):
        at = arange(0, COUNT)
        store(out + at, map_elementwise(divide, load(x + at), load(y + at), n))
    """
    x, y = np.random.default_rng(0).integers(1, [[9999], [99]], (2, count), np.int32)
    out = np.zeros_like(x)
    run(source, x=x, y=y, out=out, n=3, COUNT=count)
    np.testing.assert_array_equal(out, x // y + (x + 2) // y)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32])
def test_a_division_in_a_branch_of_a_loop(run, dtype):
    """The reciprocal is found once, before the loop."""
    source = """
    @kernel
    def k(x, y, quotients, rests, n):
        p = program_id(0)
        divisor = load(y + p)
        for i in range(n):
            if i != 1:
                store(quotients + p * n + i, load(x + i) // divisor)
                store(rests + p * n + i, load(x + i) % divisor)
    """
    edges = [0, 0, 1, -1, 2, 3, -7, 65535, 65537, 2**31 - 1, -(2**31), 1 - 2**31, 2**30]
    drawn = np.random.default_rng(0).integers(-(2**31), 2**31, 20) >> np.arange(20)
    x = np.array([*edges, *drawn]).astype(dtype)
    quotients, rests = np.zeros((2, len(x), len(x)), dtype)
    run(source, x=x, y=x.copy(), quotients=quotients, rests=rests, n=len(x), grid=len(x))
    a, b = np.int64(x)[None, :], np.int64(x)[:, None]
    want = np.abs(a) // np.maximum(np.abs(b), 1) * np.sign(a) * np.sign(b)
    np.testing.assert_array_equal(quotients, want.astype(dtype))
    np.testing.assert_array_equal(rests, (a - want * b).astype(dtype))
