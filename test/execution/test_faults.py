"""Bugs in a kernel's source, as the simulator reports them."""

import numpy as np
import pytest


def source(*lines):
    return "@kernel\ndef k(x: ptr[i32], n: i32):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("line", "n", "message"),
    [
        (
            "store(x + arange(0, 24), load(x + n + arange(0, 24)))",
            41,
            "load out of bounds: x[64], but x has 64 elements (program 0)",
        ),
        ("store(x + (program_id(0) * 3) * n + arange(0, 8), 1)", 2**30, "32-bit offset overflowed"),
        ("store(x + program_id(0) * n + arange(0, 24), program_id(0))", 23, "race on x[23]"),
        ("store(x + program_id(0), load(x + n - program_id(0)))", 1, "race on x["),
        ("store(x, get_element(load(x + 8 + arange(0, 24)), (n,)))", 24, "out of range"),
        ('device_assert(program_id(0) < n, "too far")', 1, "too far (program 1)"),
        ("while atomic_add(x, 0) != n: pass", 1, "deadlock"),
    ],
)
def test_fault(simulate, line, n, message):
    said = simulate.error(source(line), grid=2, x=np.zeros(64, np.int32), n=n)
    assert said.startswith(f"{simulate.tool.folder}/kernel.tile:3:")
    assert message in said.splitlines()[0]


def test_programs_take_turns_from_the_last_to_the_first(simulate):
    x = np.zeros(201, np.int32)
    lines = [
        "while atomic_add(x, 0) != n - 1 - program_id(0): pass",
        "at = x + 1 + arange(0, 200)",
        "store(at, load(at) * 10 + program_id(0))",
        "atomic_add(x, 1)",
    ]
    simulate(source(*lines), grid=5, x=x, n=5)
    np.testing.assert_array_equal(x, [5] + [43210] * 200)


def test_junk_lanes_may_pass_through_library_functions(simulate):
    x = np.random.default_rng(0).uniform(-1e6, 1e6, (5, 19)).astype(np.float32)
    out = np.zeros((19, 5), np.float32)
    text = """
        import triton
        import triton.language as tl
        from triton.language.extra import libdevice

        @triton.jit
        def k(x, out):
            tile = tl.load(x + tl.arange(0, 95)).reshape(5, 19).T.reshape(95)
            tl.store(out + tl.arange(0, 95), libdevice.sin(tile))
    """
    simulate(text, grid=1, x=x, out=out)
    np.testing.assert_allclose(out, np.sin(x.T.astype(float)), atol=1e-6)
