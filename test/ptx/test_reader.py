"""Reading PTX, checking launches, and instructions that only inline assembly brings."""

from pathlib import Path

import numpy as np
import pytest

from .simulate import TensorMap, faults, kernel, run


def evaluate(body, before=""):
    """What `body` leaves in %r0."""
    y = np.zeros(1, np.uint32)
    run(kernel(body + "\nst.global.b32 [y], %r0;", "y", before=before), {"y": y}, block=1)
    return y[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x96;", 0x96),
        ("bfe.s32 %r0, 0x0F00, 8, 4;", 0xFFFFFFFF),
        ("bfe.u32 %r0, 0x80000000, 28, 8;", 8),
        ("bfi.b32 %r0, 0xAB, 0x11111111, 12, 4;", 0x1111B111),
        ("bfind.s32 %r0, -9;", 3),
        ("bfind.shiftamt.u32 %r0, 0;", 0xFFFFFFFF),
        ("bmsk.clamp.b32 %r0, 28, 9;", 0xF0000000),
        ("szext.wrap.s32 %r0, 0x1C, 37;", 0xFFFFFFFC),
        ("prmt.b32 %r0, 0x00008001, 0, 0x9081;", 0xFF010080),
        ("prmt.b32.b4e %r0, 0x33221100, 0x77665544, 1;", 0x66770011),
        ("shl.b32 %r0, 1, 32;", 0),
        ("shr.s32 %r0, -8, 99;", 0xFFFFFFFF),
        ("div.s32 %r0, 0x80000000, -1;", 0x80000000),
        ("add.sat.s32 %r0, 0x7FFFFFF0, 99;", 0x7FFFFFFF),
        ("sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 5, 2;", 2),
        ("mad.lo.cc.u32 %r1, -1, 2, 2; madc.hi.u32 %r0, -1, 2, 0;", 2),
        ("mul24.lo.s32 %r0, 0x01FFFFFF, 3;", 0xFFFFFFFD),
        ("max.s16x2.relu %r0, 0xFFFF0001, 0xFFFE0002;", 2),
        ("cvt.sat.u8.s32 %r0, 300;", 255),
        ("cvt.pack.sat.s8.s32.b32 %r0, -300, 5, 0xABCD;", 0xABCD8005),
        ("cvt.rzi.s32.f32 %r0, 1e20;", 0x7FFFFFFF),
        ("cvt.rzi.u32.f32 %r0, -2.5;", 0),
        ("cvt.rni.s32.f32 %r0, 0f7FC00000;", 0),
        ("cvt.rna.tf32.f32 %r0, 0f3F801000;", 0x3F802000),
        ("cvt.rn.relu.bf16x2.f32 %r0, 1.0, -1.0;", 0x3F800000),
        ("cvt.rn.satfinite.f16.f32 %h0, 1e9; cvt.u32.u16 %r0, %h0;", 0x7BFF),
        ("mov.b16 %h0, 0x7F38; cvt.rn.f16x2.e4m3x2 %r0, %h0;", 0x7FFF3C00),
        ("add.ftz.f32 %r0, 0f00000001, 0f80000000;", 0),
        ("add.sat.f32 %r0, 0.75, 0.5;", 0x3F800000),
        ("min.f32 %r0, 0f00000000, 0f80000000;", 0x80000000),
        ("max.f32 %r0, 0f7FC00000, 1.0;", 0x3F800000),
        ("max.NaN.f32 %r0, 0f7FC00000, 1.0;", 0x7FFFFFFF),
        ("copysign.f32 %r0, -1.0, 2.0;", 0xC0000000),
        ("neg.bf16x2 %r0, 0x3F80BF80;", 0xBF803F80),
        # 1.5 * 1.0078125 is a tie, which the tiny addend breaks.
        ("fma.rn.bf16x2 %r0, 0x3FC03FC0, 0x3F813F81, 0x80800080;", 0x3FC13FC2),
        ("set.gtu.f16x2.f16x2 %r0, 0x7E000000, 0x00003C00;", 0x3C000000),
        ("setp.lt.xor.s32 %p0|%p1, 1, 2, 1; selp.b32 %r0, 7, 9, %p1;", 7),
        ("testp.subnormal.f32 %p0, 0f00000001; selp.b32 %r0, 7, 9, %p0;", 7),
        ("slct.b32.s32 %r0, 7, 9, -1;", 9),
        (
            "{ .reg .b8 a, b; mov.b32 {a, _, _, b}, 0x44332211; mov.b32 %r0, {b, a, a, b}; }",
            0x44111144,
        ),
        ("mov.b32 %r0, 1; { .reg.b32 %r0; on: mov.b32 %r0, 2; } { bra on; trap; on: }", 1),
        ("to: .branchtargets a, b; brx.idx 1, to; a: trap; b: mov.b32 %r0, 010;", 8),
        ("mov.b32 /* } */ %r0, 0b101U; // trap;", 5),
        ("match.any.sync.b32 %r0, 5, 1;", 1),
        (
            "createpolicy.fractional.L2::evict_last.b64 %rd0, 1.0;"
            "ld.global.L1::evict_first.L2::cache_hint.b32 %r0, [y], %rd0;",
            0,
        ),
    ],
)
def test_instruction(body, expected):
    assert evaluate(body) == expected


def test_module_variables():
    before = ".global .u32 table[3] = {4, 5, 6}; .global .u64 last = generic(table)+8;"
    assert evaluate("ld.global.u64 %rd0, [last]; ld.u32 %r0, [%rd0];", before) == 6


def test_vector_atomics():
    y = np.ones(4, np.float16)
    body = "red.global.add.noftz.v2.f16x2 [y], {0x40003C00, 0xBC000000};"
    run(kernel(body, "y"), {"y": y})
    np.testing.assert_array_equal(y, [33, 65, 1, -31])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("tex.1d.v4.s32.s32 %r0, [%r1];", "does not know the instruction 'tex.1d.v4.s32.s32'"),
        ("add.fancy.s32 %r0, 1, 2;", "does not know the instruction 'add.fancy.s32'"),
        ("add.s32 %r0, 1;", "too few operands"),
        ("add.s32 %r0, 1, 2, 3;", "too many operands"),
        ("add.s32 1, 1, 2;", "should be a register"),
        ("mov.b32 %r64, 1;", "'%r64' is not declared"),
        ("bra %r0;", "should be a label"),
        ("ld.global.v2.b32 {%r0}, [y];", "a list of 1 where it needs 2"),
        ("mov.b32 %r0 1;", "expected ',' or ';', but found '1'"),
        ("mov.b64 %rd0, 99999999999999999999;", "at most 64 bits"),
        (".local .b32 huge[4000000000][4000000000];", "larger than 64 MB"),
        ("call nowhere;", "'nowhere', which has no body"),
        ("{" * 10_000, "nested too deeply"),
        ("mov.b32 " + "{" * 10_000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_refusal(body, message):
    with faults(message, line=1):
        evaluate(body)


def test_calls_cannot_grow_without_bound():
    with faults("recursive function 'f'"):
        evaluate("call f;", ".func f { call f; }")
    doubling = "".join(f".func f{n} {{ call f{n + 1}; call f{n + 1}; }}" for n in range(30))
    with faults("more than a million"):
        evaluate("call f0;", doubling + ".func f30 { }")


def test_places():
    with faults("^<ptx>:2:3: error: expected a PTX directive, but found 'what'"):
        run("\n  what", {})
    ptx = """.entry k() { .loc 1 9 2
        .loc 2 4 5, function_name $name, inlined_at 1 9 2
        trap; }
        .file 1 "a \\303\\251.tile" .file 2 "folder" "b.tile" """
    with faults(r"^folder/b.tile:4:5: error: .*\na é.tile:9:2: note: called from here$"):
        run(ptx, {})


def test_instructions_need_their_architecture():
    with faults("needs sm_90, but the target is sm_80"):
        run(kernel("fence.proxy.async;", "").replace("sm_90a", "sm_80"), {})


@pytest.mark.parametrize(
    ("directives", "options", "message"),
    [
        ("", {"entry": "other"}, "no entry 'other'"),
        ("", {"block": 1025}, "1 to 1024 threads"),
        (".maxntid 64", {"block": 65}, "1 to 64 threads"),
        (".reqntid 64, 1, 1", {}, "needs blocks of 64x1x1 threads, not 32x1x1"),
        ("", {"grid": (1, 65536)}, "more than 65535"),
        (".reqnctapercluster 2", {"grid": 3}, "not made of clusters of 2x1x1"),
        ("", {"shared": 232449}, "sm_90 has 232448"),
    ],
)
def test_refused_launch(directives, options, message):
    with faults(message):
        run(kernel("", "", directives), {}, **options)


def test_parameters_must_fit():
    with faults("1 parameters, but got 0"):
        run(kernel("", "x"), {})
    with faults("parameter 0 has 8 bytes, but got 4"):
        run(kernel("", "x"), {"x": np.int32(1)})


def test_an_empty_grid_does_nothing():
    assert run(kernel("trap;", ""), {}, grid=0).steps == 0


@pytest.mark.parametrize(
    ("shape", "box", "swizzle", "message"),
    [
        ((4, 6), (4, 4), 0, "stride must be a multiple of 16"),
        ((4, 8), (257, 4), 0, "from 1 to 256"),
        ((4, 8), (4, 2), 0, "row of the box must be a multiple of 16"),
        ((4, 64), (4, 64), 128, "must have the swizzle's 128 bytes"),
    ],
)
def test_refused_tensor_map(shape, box, swizzle, message):
    with faults(message):
        run("", {"x": TensorMap(np.zeros(shape, np.int32), box, swizzle)})


@pytest.mark.parametrize("name", ["scalar.ptx", "tensor.ptx"])
def test_the_fuzzer_starts_from_programs_that_run(name):
    ptx = (Path(__file__).parents[1] / "Simulator" / "Inputs" / name).read_text()
    x, y = np.zeros(1024, np.int32), np.ones(1024, np.int32)
    run(ptx, {"x": x, "y": y}, grid=2, block=128, shared=8192)
    assert y[0] != 1
