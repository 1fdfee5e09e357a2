"""Conversions between float types, most of which sm_80 has no instruction for."""

import numpy as np
import pytest

SOURCE = """
@kernel(grid=cdiv(n, 512))
def k(x, out, n, ROUNDING: const = None):
    i = program_id(0) * 512 + arange(0, 512)
    store(out + i, cast(load(x + i, i < n), out.dtype.element_ty, ROUNDING), i < n)
"""

# The bits of the exponent and of the fraction, and the code of the largest finite number.
FORMATS = {
    "f8e4m3": (4, 3, 0x7E),
    "f8e5m2": (5, 2, 0x7B),
    "f16": (5, 10, 0x7BFF),
    "bf16": (8, 7, 0x7F7F),
}


def numbers_of(name):
    """The codes of the finite numbers from zero up, their values, and the sign bit."""
    exponent_bits, fraction_bits, largest = FORMATS[name]
    codes = np.arange(largest + 1)
    exponent, fraction = np.divmod(codes, 2**fraction_bits)
    scale = np.maximum(exponent, 1) - (2 ** (exponent_bits - 1) - 1)
    values = np.ldexp((exponent > 0) + fraction / 2**fraction_bits, scale)
    dtype = np.uint8 if name.startswith("f8") else np.uint16
    return codes.astype(dtype), values, dtype(1 << (exponent_bits + fraction_bits))


@pytest.mark.parametrize("name", ["f8e4m3", "f8e5m2"])
def test_widening_is_exact(run, name):
    codes, values, sign = numbers_of(name)
    x = np.concatenate([codes, codes | sign, np.uint8([0x7F])])
    out = np.zeros(x.size, np.float32)
    run(SOURCE, x=(x, name), out=out, n=x.size)
    np.testing.assert_array_equal(out, np.concatenate([values, -values, [np.nan]]))
    assert np.signbit(out[codes.size])


@pytest.mark.parametrize("wide", [np.float32, np.float64])
@pytest.mark.parametrize("rounding", ["rtne", "rtz"])
@pytest.mark.parametrize("name", FORMATS)
def test_narrowing_rounds_once(run, name, rounding, wide):
    """Tries each tie between neighbours, and the nearest numbers on both sides of it."""
    codes, values, sign = numbers_of(name)
    ties, below = wide((values[:-1] + values[1:]) / 2), codes[:-1]
    x = np.concatenate([np.nextafter(ties, wide(0)), ties, np.nextafter(ties, wide(np.inf))])
    want = np.concatenate(
        [below, below + below % 2, below + 1] if rounding == "rtne" else [below] * 3
    )
    x, want = np.concatenate([x, -x]), np.concatenate([want, want | sign])
    out = np.zeros_like(want)
    run(SOURCE, x=x, out=(out, name), n=x.size, ROUNDING=repr(rounding))
    np.testing.assert_array_equal(out, want)


@pytest.mark.parametrize("name", ["f8e4m3", "f8e5m2"])
def test_eight_bits_saturate(run, name):
    x, out, largest = np.float32([1e9, -np.inf, np.nan]), np.zeros(3, np.uint8), FORMATS[name][2]
    run(SOURCE, x=x, out=(out, name), n=3)
    assert out.tolist() == [largest, largest | 0x80, 0x7F]


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_every_signed_byte_widens_exactly(run, name):
    x, out = np.random.default_rng(0).permutation(512).astype(np.int8), np.zeros(512, np.uint16)
    run(SOURCE, x=x, out=(out, name), n=x.size)
    want = np.float16(x).view(np.uint16) if name == "f16" else np.float32(x).view(np.uint32) >> 16
    np.testing.assert_array_equal(out, want)
