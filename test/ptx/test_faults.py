"""Each kind of fault, beside the nearest program that has none."""

import numpy as np
import pytest

from .simulate import Fault, faults, kernel, run, without


def launch(body, x=None, y=None, directives="", **options):
    """Runs `body` on x and y, and returns y."""
    x = np.arange(64, dtype=np.int32) if x is None else x
    y = np.zeros(64, np.int32) if y is None else y
    run(kernel(body, directives=directives), {"x": x, "y": y}, **{"shared": 1024, **options})
    return y


COPY = "ld.global.b32 %r0, [x_at+{}];\nst.global.b32 [y_at+{}], %r0;"


def test_bounds():
    assert launch(COPY.format(128, 0))[31] == 63
    with faults(r"load out of bounds: x\[64\], but x has 64 elements \(program 0\)", line=1):
        launch(COPY.format(132, 0))
    with faults(r"store out of bounds: y\[-1, 7\], but y has 8x8 elements", line=2):
        launch(COPY.format(0, -4), y=np.zeros((8, 8), np.int32))


def test_a_pointer_may_not_stray_into_another_buffer():
    with faults(r"x\[64\], but x has", line=1):
        launch(COPY.format(256, 0))


def test_a_selected_pointer_keeps_its_buffer():
    body = "setp.eq.u32 %p0, %pid, 0; selp.b64 %rd0, y, x, %p0; ld.global.b32 %r0, [%rd0+{}];"
    launch(body.format(252), grid=2)
    with faults(r"y\[-1\], but y has"):
        launch(body.format(-4))


def test_a_pointer_made_of_two_may_reach_either():
    body = "sub.s64 %rd0, y, x; add.s64 %rd0, x_at, %rd0; st.global.b32 [%rd0], %tid;"
    assert launch(body)[5] == 5


@pytest.mark.parametrize(
    ("stride", "ending"), [(2**20, ""), (2**30, "; a 32-bit offset overflowed.*")]
)
def test_overflow_is_named_only_if_it_happened(stride, ending):
    body = f"""mad.lo.s32 %r0, 3, {stride}, %tid; mul.wide.s32 %rd0, %r0, 4; add.s64 %rd0, x, %rd0;
               ld.global.b32 %r0, [%rd0];"""
    with faults(rf"x has 64 elements{ending} \(program 0\)", line=2):
        launch(body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("ld.global.v2.b32 {%r0, %r1}, [x+4];", r"misaligned access at x\[1\].* multiple of 8"),
        ("ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [x+256];", r"x\[64\]"),
        ("st.shared.b32 [%smem+1024], 0;", "shared memory access out of bounds: byte 1024 of 1024"),
        ("{ .local .b32 a[2]; ld.local.b32 %r0, [a+8]; }", "local memory access out of bounds"),
        ("ld.global.b32 %r0, [0];", "in no buffer"),
        ("atom.global.add.u32 %r0, [y+256], 1;", r"atomic out of bounds: y\[64\]"),
        ("bar.sync 16;", "there is no barrier 16"),
        ("trap;", "trap"),
    ],
)
def test_bad_instruction(body, message):
    with faults(message, line=1):
        launch(body)


def test_read_only_buffer():
    y = np.zeros(64, np.int32)
    y.flags.writeable = False
    with faults(r"store to y\[0\], but y is read-only", line=2):
        launch(COPY.format(0, 0), y=y)


def test_a_fault_leaves_the_buffers_as_they_were():
    y = np.full(64, 7, np.int32)
    with faults("trap"):
        launch("st.global.b32 [y_at], 1; trap;", y=y)
    assert (y == 7).all()


def test_programs_may_write_equal_values_only():
    assert launch("st.global.b32 [y_at], %tid;", grid=3)[9] == 9
    with faults(
        r"race on y\[0\].* program 0 writes another value.*\(program 1\)\nk.tile:1:1: note"
    ):
        launch("st.global.b32 [y_at], %pid;", grid=3)


@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize("other", ["ld.global.b8 %h0, [y+6]", "red.global.add.u32 [y+4], 1"])
def test_a_write_races_with_any_other_access(writer, other):
    body = f"setp.eq.u32 %p0, %pid, {writer}; @%p0 st.global.b64 [y], 5; @!%p0 {other};"
    with faults(r"race on y\[1\]", line=1):
        launch(body, grid=2)


@pytest.mark.parametrize(
    "before", ["st.global.b32 [y], 1", "ld.global.b32 %r0, [y]"], ids=["write", "read"]
)
def test_an_equal_write_still_races_with_what_came_before_the_other(before):
    with faults(r"race on y\[0\]", line=2):
        launch(f"setp.eq.u32 %p0, %pid, 0; @%p0 {before};\nst.global.b32 [y], 2;", grid=2, block=1)


def test_overlapping_buffers_race_too():
    x = np.arange(64, dtype=np.int32)
    assert launch(COPY.format(0, 0), x, x)[3] == 3
    with faults("race on"):
        launch(COPY.format(0, 0), x, x, grid=2)


CHAIN = """mov.u32 %r1, %nctaid.x; sub.u32 %r1, %r1, %pid; sub.u32 %r1, %r1, 1;
wait: ld.{}.gpu.global.b32 %r0, [x]; setp.ne.u32 %p0, %r0, %r1; @%p0 bra wait;
ld.global.b32 %r2, [y]; mad.lo.u32 %r2, %r2, 10, %pid; st.global.b32 [y], %r2;
red.{}.gpu.global.add.u32 [x], 1;"""


def test_programs_wait_for_later_ones():
    assert launch(CHAIN.format("acquire", "release"), grid=7, block=1)[0] == 6543210


@pytest.mark.parametrize("orders", [("relaxed", "release"), ("acquire", "relaxed")])
def test_order_needs_both_acquire_and_release(orders):
    with faults(r"race on y\[0\]", line=3):
        launch(CHAIN.format(*orders), grid=2, block=1)


def test_lanes_of_a_warp_share_a_lock():
    body = """again: atom.acquire.gpu.global.cas.b32 %r0, [x], 0, 1; setp.ne.u32 %p0, %r0, 0;
              @%p0 bra again; ld.global.b32 %r1, [y]; add.u32 %r1, %r1, 1; st.global.b32 [y], %r1;
              atom.release.gpu.global.exch.b32 _, [x], 0;"""
    assert launch(body, grid=3, block=64)[0] == 192


def test_deadlocks():
    with faults("deadlock: warp 0 waits here for a flag", line=2):
        launch(CHAIN.format("acquire", "release"), np.full(1, 9, np.int32), grid=3, block=1)
    with faults("deadlock.* a GPU holds 264 of these programs at once", line=2):
        launch(CHAIN.format("acquire", "release"), grid=265, block=1, shared=100_000)
    with faults("deadlock.*never arrive.*\nk.tile:2:1: note: warp 1", line=1):
        launch("setp.lt.u32 %p0, %tid, 32; @%p0 bar.sync 1, 64;\n@!%p0 bar.sync 2, 64;", block=64)


def test_a_bounded_poll_is_no_deadlock():
    body = """mov.u32 %r1, 0; again: ld.volatile.global.b32 %r0, [x]; add.u32 %r1, %r1, 1;
              setp.lt.u32 %p0, %r1, 5000; @%p0 bra again; st.global.b32 [y], %r1;"""
    assert launch(body)[0] == 5000


def test_registers_must_be_given_up_before_they_are_taken():
    body = """setp.lt.u32 %p0, %tid, 128; @%p0 setmaxnreg.dec.sync.aligned.u32 40;
              @!%p0 setmaxnreg.inc.sync.aligned.u32 {}; bar.sync 0;"""
    launch(body.format(232), directives=".maxnreg 168", block=384)
    with faults("deadlock"):
        launch(body.format(240), directives=".maxnreg 168", block=384)


def test_an_endless_loop_ends():
    with faults("limit of 9999 steps", line=2):
        launch("\nagain: bra again;", step_limit=9999)
    with faults("cancelled"):
        launch("again: bra again;", step_limit=2**60, cancel=True, grid=4)


EXCHANGE = """st.shared.b32 [%smem_at], %tid;
{};
xor.b32 %r0, %smem_at, {}; ld.shared.b32 %r1, [%r0]; st.global.b32 [y_at], %r1;
{};
st.shared.b32 [%smem_at], 99;"""


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("partner", "enough", "too_little"),
    [(1, "bar.warp.sync -1", "nanosleep.u32 9"), (32, "bar.sync 0", "bar.warp.sync -1")],
)
def test_shared_memory_needs_barriers(seed, partner, enough, too_little):
    def exchange(first, second):
        return launch(EXCHANGE.format(first, 4 * partner, second), block=64, seed=seed)

    np.testing.assert_array_equal(exchange(enough, enough), np.arange(64) ^ partner)
    for barriers in (too_little, enough), (enough, too_little):
        with faults("race on byte .* of shared memory.* a barrier is missing|uninitialised"):
            exchange(*barriers)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("late", [1, 2, 3])
def test_a_write_to_shared_memory_must_follow_every_reader(seed, late):
    body = """shr.u32 %r1, %tid, 5; setp.eq.u32 %p0, %r1, 0; setp.eq.u32 %p1, %r1, {};
              @%p1 bar.arrive 1, 160; ld.shared.b32 %r0, [%smem]; @!%p1 bar.sync 1, 160;
              @%p0 st.shared.b32 [%smem], 1;"""
    launch(body.format(9), block=160, seed=seed)
    with faults("race on byte 0"):
        launch(body.format(late), block=160, seed=seed)


def test_threads_may_write_equal_values_to_shared_memory():
    body = "st.shared.b32 [%smem], {}; bar.warp.sync -1; ld.shared.b32 %r0, [%smem];"
    assert launch(body.format(5) + "st.global.b32 [y_at], %r0;", block=64)[63] == 5
    with faults("race on byte 0", line=1):
        launch(body.format("%tid"))


def test_neighbours_share_a_word_of_shared_memory():
    body = """add.u32 %r0, %smem, %tid; st.shared.b8 [%r0], %tid; bar.sync 0;
              ld.shared.v2.b32 {%r1, %r2}, [%smem+8]; st.global.b32 [y], %r2;"""
    assert launch(body, block=64)[0] == 0x0F0E0D0C


def test_shared_atomics():
    body = """st.shared.b32 [%smem], 0; bar.sync 0; red.shared.add.u32 [%smem], %tid;
              bar.sync 1; ld.shared.b32 %r0, [%smem]; st.global.b32 [y_at], %r0;"""
    assert launch(body, block=64)[0] == 2016
    with faults("race on byte 0"):
        launch(without(body, "bar.sync 1"), block=64)


def test_copies_complete_by_group():
    body = """cp.async.ca.shared.global [%smem_at], [x_at], 4; cp.async.commit_group;
              cp.async.ca.shared.global [%smem_at+128], [x_at], 4, 0; cp.async.commit_group;
              cp.async.wait_group {}; ld.shared.b32 %r0, [%smem_at+{}];
              st.global.b32 [y_at], %r0;"""
    assert launch(body.format(1, 0))[7] == 7
    assert launch(body.format(0, 128), y=np.ones(32, np.int32))[7] == 0
    with faults("reads what a cp.async writes.*\nk.tile:2:1: note", line=3):
        launch(body.format(1, 128))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("st.global.b32 [x], 7", "ld.global.b32 %r0, [x]", "warp 1 reads it and warp 0 writes it"),
        ("ld.global.b32 %r0, [x]", "st.global.b32 [x], 7", "warp 0 reads it and warp 1 writes it"),
        ("ld.global.b8 %r0, [x+1]", "red.global.add.u32 [x], 1", "warp 1 atomically updates it"),
        ("st.global.b32 [x], 7", "st.global.b32 [x], 8", "warp . writes another value"),
        ("st.global.b32 [x], 7", "red.global.add.u32 [x], 1", "atomically updates it"),
    ],
)
def test_global_memory_needs_barriers(seed, first, second, message):
    body = f"""mov.b32 %r0, 0; setp.lt.u32 %p0, %tid, 32; @%p0 {first}; bar.sync 0;
               @!%p0 {second}; st.global.b32 [y_at], %r0;"""
    launch(body, block=64, seed=seed)
    with faults(rf"race on x\[0\]: .*{message}.*, with no barrier"):
        launch(without(body, "bar.sync"), block=64, seed=seed)


@pytest.mark.parametrize("seed", range(4))
def test_a_load_that_races_is_a_fault_only_if_its_value_is_used(seed):
    body = """ld.global.b32 %r0, [x]; add.u32 %r0, %r0, 5; shr.u32 %r1, %tid, 5;
              setp.eq.u32 %p0, %r1, 0; @%p0 st.global.b32 [x], %r0;
              setp.eq.u32 %p0, %r1, {}; @%p0 st.global.b32 [y], %r0;"""
    x = np.int32([1])
    assert launch(body.format(0), x, block=128, seed=seed)[0] == x[0] == 6
    with faults(r"warp 2 reads it.*\nk.tile:2:.*\nk.tile:3:.* is stored to y\[0\]", line=1):
        launch(body.format(2), block=128, seed=seed)


UPDATES = """mov.u32 %r2, 0; setp.lt.u32 %p0, %tid, 32; and.b32 %r1, %tid, 31;
    mad.wide.u32 %rd0, %r1, 4, x; again: ld.global.b32 %r0, [%rd0]; add.u32 %r0, %r0, 1;
    @%p0 st.global.b32 [%rd0], %r0; setp.eq.and.u32 %p1, %r2, {used}, !%p0;
    @%p1 st.global.b32 [y_at], %r0; bar.sync 0; bar.sync 0;
    add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, {rounds}; @%p1 bra again;"""


def test_harmless_races_in_a_loop_take_bounded_memory():
    x = np.zeros(32, np.int32)
    launch(UPDATES.format(used=-1, rounds=20_000), x, block=64, heap_megabytes=16)
    assert (x == 20_000).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("used", [0, 19])
def test_a_race_counts_in_the_first_and_the_last_round_of_a_loop(seed, used):
    with faults(r"race on x\[\d+\]: warp 1 reads it", line=2):
        launch(UPDATES.format(used=used, rounds=20), block=64, seed=seed)


@pytest.mark.parametrize("seed", range(4))
def test_a_harmless_race_is_not_blamed_for_an_uninitialised_value(seed):
    body = """setp.lt.u32 %p0, %tid, 32; ld.global.b32 %r0, [x]; @%p0 st.global.b32 [x], 7;
              bar.sync 0; ld.shared.b32 %r1, [%smem_at]; st.global.b32 [y_at], {};"""
    x = np.int32([1])
    with faults(r"an uninitialised value is stored to y\[\d+\] \(program 0\)$", line=2):
        launch(body.format("%r1"), x, block=64, seed=seed)
    with faults(r"race on x\[0\].*\n.*\n.* what a racing load read is stored", line=1):
        launch(body.format("%r0"), x, block=64, seed=seed)
    assert x[0] == 1


@pytest.mark.parametrize("seed", range(4))
def test_warps_may_write_equal_values_round_after_round(seed):
    body = """st.global.b32 [x], 1; bar.sync 0; st.global.b32 [x], 2;
              ld.global.b32 %r0, [x]; st.global.b32 [y_at], %r0;"""
    assert launch(body, block=64, seed=seed)[63] == 2
    with faults("writes another value", line=1):
        launch(without(body, "bar.sync"), block=64, seed=seed)


JUNK = "ld.shared.b32 %r9, [%smem_at]; setp.eq.u32 %p7, %r9, 1234;\n"


@pytest.mark.parametrize(
    ("body", "use"),
    [
        ("add.f32 %r0, %r9, 0f3F800000; st.global.b32 [y_at], %r0;", r"is stored to y\[0\]"),
        ("sub.u32 %r0, %r9, %r8; st.global.b32 [y_at], %r0;", "is stored"),
        ("selp.b32 %r0, 1, 2, %p7; st.global.b32 [y_at], %r0;", "is stored"),
        ("shfl.sync.bfly.b32 %r0, %r9, 1, 31, -1; st.global.b32 [y_at], %r0;", "is stored"),
        ("mov.b32 %r0, 1; @%p7 bra on; mov.b32 %r0, 2; on: st.global.b32 [y], %r0;", "is stored"),
        ("red.global.add.u32 [y], %r9;", "is stored"),
        ("mad.wide.u32 %rd0, %r9, 4, x; ld.global.b32 %r0, [%rd0];", "is used as an address"),
        ("@%p7 bra on; st.global.b32 [y], 1; on:", "decides a branch"),
        ("@%p7 st.global.b32 [y], 1;", "decides whether"),
    ],
)
def test_junk_that_matters(body, use):
    with faults("an uninitialised value " + use, line=2):
        launch(JUNK + body)


@pytest.mark.parametrize(
    "body",
    [
        "selp.b32 %r0, %r9, 5, 0;",
        "and.pred %p0, %p7, 0; selp.b32 %r0, 1, 5, %p0;",
        "mov.b32 %r0, 5; mov.pred %p0, 0; @%p0 mov.b32 %r0, %r9;",
        "prmt.b32 %r0, %r9, 5, 0x7654;",
        "mov.b32 %r1, {5, %h0}; add.f16x2 %r1, %r1, 0; and.b32 %r0, %r1, 0xffff;",
        "mov.b32 %r1, {5, %h0}; st.shared.b32 [%smem_at], %r1; ld.shared.u16 %r0, [%smem_at];",
        "again: add.u32 %r9, %r9, 1; @%p7 bra again; mov.b32 %r0, 5;",
    ],
)
def test_junk_that_is_dropped(body):
    assert launch(JUNK + body + "st.global.b32 [y_at], %r0;")[0] == 5


def test_junk_stays_in_its_row_and_column_of_a_product():
    body = """mov.b32 %r0, 0x3c003c00; setp.lt.u32 %p0, %tid, 8; selp.b32 %r1, %r0, %r9, %p0;
              mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r4, %r5, %r6, %r7}, \
                  {%r0, %r9}, {%r1}, {0, 0, 0, 0};
              and.b32 %r2, %tid, 3; setp.eq.u32 %p1, %r2, COLUMN; @%p1 st.global.b32 [y], RESULT;"""

    def store(column, result):
        return launch(body.replace("COLUMN", column).replace("RESULT", result), y=np.float32([0]))

    assert store("0", "%r5") == 8
    for junk in ("1", "%r4"), ("0", "%r6"):
        with faults("uninitialised"):
            store(*junk)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"grid": (2, 3)}, r"\(program \(1, 0\)\)"),
        ({"grid": 4, "programs": [2, 2]}, r"\(program \(1, 0\)\)"),
        ({"grid": 4, "programs": [12]}, r"\(one of the programs 1, 5, \.\.\.\)"),
    ],
)
def test_the_program_is_named(options, name):
    with faults(name):
        launch("setp.eq.u32 %p0, %pid, 1; @%p0 trap;", **options)


SLOW = """mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3000; @%p0 bra again;"""


def test_results_do_not_depend_on_threads():
    ticket = """atom.global.add.u32 %r1, [x], 1; mad.wide.u32 %rd0, %r1, 4, y;
                st.global.b32 [%rd0], %pid;"""
    for threads in 1, 2, 7:
        order = launch(SLOW + ticket, y=np.zeros(200, np.int32), grid=200, block=1, threads=threads)
        np.testing.assert_array_equal(order, np.arange(200))


def test_faults_do_not_depend_on_threads():
    body = SLOW + "setp.ge.u32 %p0, %pid, 150; @%p0 st.global.b32 [y], %pid;"
    for threads in 1, 2, 7:
        with pytest.raises(Fault, match=r"program 150 writes.*\(program 151\)"):
            launch(body, grid=200, threads=threads)


def test_the_seed_chooses_the_order_of_warps():
    body = "atom.global.add.u32 %r0, [x], 1; st.global.b32 [y_at], %r0;"
    first = [launch(body, block=64, seed=seed)[0] for seed in [*range(8), *range(8)]]
    assert set(first) == {0, 32}
    assert first[:8] == first[8:]
