"""The functions that flush f32 subnormals under Triton do so here, unless told to keep them."""

import numpy as np
import pytest

TINY = 2.0**-140

# An expression of x, which is TINY, then its value when subnormals are flushed and when kept.
CASES = [
    ("tl.sqrt(x)", 0, 2.0**-70),
    ("tl.rsqrt(x)", np.inf, 2.0**70),
    ("tl.exp2(x - 140)", 0, TINY),
    ("tl.ceil(x)", 0, 1),
    ("tl.math.floor(-x)", 0, -1),
    ("libdevice.sqrt(x)", 0, 2.0**-70),
    ("libdevice.ceil(x)", 0, 1),
    ("libdevice.div_rn(x, 2.0)", 0, TINY / 2),
    ("libdevice.abs(x)", 0, TINY),
    ("ceil(x)", 1, 1),
    ("floor(-x)", -1, -1),
    ("tl.abs(-x)", TINY, TINY),
    ("tl.sqrt_rn(x)", 2.0**-70, 2.0**-70),
    ("tl.div_rn(x, 2.0)", TINY / 2, TINY / 2),
    ("(x * 2.0**70 + 2.0**-82) * 2.0**-70 * 2.0**70", 2.0**-70, 2.0**-70),
    ("x / 2", TINY / 2, TINY / 2),
    ("x * 5 % (x * 3)", 2 * TINY, 2 * TINY),
]

SOURCE = f"""
import triton
import triton.language as tl
from triton.language.extra import libdevice

@triton.jit
def k(p, out):
    x = tl.load(p)
    results = {", ".join(case[0] for case in CASES)}
    for i in tl.static_range(len(results)):
        tl.store(out + i, results[i])
"""


@pytest.mark.parametrize("keeps", [False, True])
def test_subnormals(run, keeps):
    out = np.full(len(CASES), np.nan, np.float32)
    run(SOURCE, *["--keep-subnormals"] * keeps, p=np.float32([TINY]), out=out, grid=1)
    np.testing.assert_allclose(out, [case[1 + keeps] for case in CASES], rtol=1e-6)
