"""From a seed to a valid case."""

import contextlib
import random
from collections.abc import Callable
from functools import partial

from . import accesses, atomics, integers, loops, overlaps, products
from .arguments import evaluate_overlapping, promise_disjoint
from .case import Case, Expectation
from .control import partial_helper, statements, store_unused
from .dtypes import FLOATS, Undefined, require
from .indices import indexed_load
from .statements import (
    COMBINERS,
    arithmetic,
    bitcast,
    combine,
    constant_cast,
    float_cast,
    rearrange,
    slices,
)
from .writer import Writer

_EXTENTS = [1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 12, 16, 16, 16, 17, 24, 31, 32, 32, 33, 48, 64, 64, 96]
_LARGE_EXTENTS = [100, 127, 128, 130, 256, 326, 512, 1000, 1024, 4099]


def _choose_flags(w: Writer, warps: int, expectation: Expectation) -> list[str]:
    flags = [
        f"--num-warps={warps}",
        f"--arch={w.either(['sm_90a'], ['sm_80', 'sm_86', 'sm_89', 'sm_100', 'sm_120'])}",
        f"--seed={w.between(0, 999)}",
        w.pick("--checked", "--unchecked"),
        w.either(["", "", "", "", "--aot"], ["--entries=plain"]),
        w.pick("", f"--num-stages={w.either([2, 3, 4, 5], [1])}"),
        w.either(["--sim-blocks=1", "--sim-blocks=2", "--sim-blocks=2"], ["", "--sim-blocks=4"]),
    ]
    if w.chance(0.25) and not w.is_regular:
        used = [name for name, buffer in expectation.buffers.items() if not buffer.is_retyped]
        flags += [f"--offset={name}={w.pick(1, 2, 3, 4, 8)}" for name in used if w.chance(0.5)]
    return [flag for flag in flags if flag]


def _general(w: Writer) -> int:
    """Like the other families, writes a kernel's body and gives a number of warps that suits it."""
    warps = w.pick(1, 1, 2, 2, 4, 4, 4, 4, 8, 8, 16, 32)
    w.extents = w.dice.choices([*_EXTENTS, *w.dice.sample(range(1, 140), 5)], k=3)
    w.room = min(32 * warps * w.pick(4, 8, 16), 4200)
    if w.chance(0.25):
        w.extents[0] = w.pick(*_LARGE_EXTENTS)
    elif w.chance(0.1):
        w.extents, w.room, w.is_regular = [64, w.pick(16, 32), w.pick(8, 24, 64, 100)], 4096, True
        warps = w.pick(4, 4, 8)
    statements(w, w.between(2, 6))
    return warps


def _lanes(w: Writer) -> int:
    """Many operations across the elements of a few tiles, whose extents are near powers of two."""
    warps = w.pick(1, 2, 4, 4, 8)
    w.extents = [max(2 ** w.between(0, 8) + w.pick(-1, 0, 1, 1, 2, 5), 1) for _ in range(3)]
    w.room = 32 * warps * 8
    for _ in range(6):
        w.attempt(w.pick(combine, combine, combine, slices, rearrange))
    return warps


def _floats(w: Writer) -> int:
    """Mostly with NaNs and infinities."""
    w.extents, w.room, w.specials = w.dice.choices(_EXTENTS, k=2), 512, 0.8
    shape = w.shape()
    for _ in range(2):
        accesses.load(w, shape, w.pick(*FLOATS))
    for _ in range(6):
        w.attempt(
            w.pick(arithmetic, arithmetic, arithmetic, float_cast, constant_cast, bitcast, combine)
        )
    return w.pick(1, 2, 4)


def _indices(w: Writer) -> int:
    w.extents, w.room = [4, 8, 16, 24, 32, 64, 128, 256], 512
    for _ in range(3):
        w.attempt(indexed_load)
    return 1  # Vectors are only as wide as there are elements for each thread.


def _integers(w: Writer) -> int:
    w.extents, w.room = [w.pick(*_EXTENTS), w.pick(32, 64, 128), w.pick(128, 256, 1024)], 2048
    for _ in range(3):
        w.attempt(partial_helper if w.chance(0.1) else integers.any_edge)
    return w.pick(1, 1, 2, 4)


def _memory(w: Writer) -> int:
    """A few accesses that meet, among warps that have different parts of them."""
    w.extents, w.room = [w.pick(*_EXTENTS), w.pick(4, 16, 32), w.pick(64, 128, 256)], 2048
    if w.chance(0.5):
        return overlaps.update(w)
    for _ in range(2):
        tile = accesses.load(w, w.shape(), accesses.any_dtype(w), 8)
        w.attempt(w.pick(overlaps.pass_through_memory, atomics.update), tile)
    return w.pick(1, 2, 4, 4, 8)


def _products(write: Callable[[Writer], int], w: Writer) -> int:
    w.extents, w.room, w.is_regular = w.dice.choices(_EXTENTS, k=3), 2**15, w.chance(0.65)
    rows = write(w)
    if rows >= 128:
        return w.either([4, 8, 8, 8, 8, 8, 16], [2, 4])
    return w.either([4, 4, 4, 4, 8], [1 if rows < 64 else 4, 2, 16])


def _loops(w: Writer) -> int:
    w.is_regular = w.chance(0.6)
    return w.pick(loops.plain, loops.with_products, loops.with_gradients)(w)


FAMILIES: dict[str, Callable[[Writer], int]] = {
    "general": _general,
    "lanes": _lanes,
    "floats": _floats,
    "indices": _indices,
    "integers": _integers,
    "memory": _memory,
    "matmul": partial(_products, products.matmul),
    "attention": partial(_products, products.attention),
    "loops": _loops,
}
_SHARES = [24, 4, 4, 7, 12, 14, 15, 5, 15]


def _attempt(dice: random.Random, family: str) -> tuple[Case, Expectation]:
    case = Case([*COMBINERS], grid=(dice.choice([1, 1, 2, 2, 3]), dice.choice([1, 1, 1, 2])))
    w = Writer(dice, case)
    w.write("pid = program_id(0) + program_id(1) * num_programs(0)")
    warps = FAMILIES[family](w)
    store_unused(w, w.variables)
    case.body = "\n".join(w.lines)
    case, expectation = evaluate_overlapping(w)
    require(any(buffer.is_written for buffer in expectation.buffers.values()), "no result")
    promise_disjoint(w, case)
    case.flags = _choose_flags(w, warps, expectation)
    return case, expectation


def generate(seed: int, family: str | None = None) -> tuple[Case, Expectation]:
    dice = random.Random(seed)
    family = family or dice.choices(list(FAMILIES), _SHARES)[0]
    while True:
        with contextlib.suppress(Undefined):
            return _attempt(dice, family)
