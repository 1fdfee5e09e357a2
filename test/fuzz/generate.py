"""From a seed to a valid case."""

import random

from . import products
from .case import Case, Expectation, evaluate
from .control import statements, store_unused
from .dtypes import Undefined, require
from .indices import indexed_load
from .statements import COMBINERS
from .writer import Writer

FAMILIES = {"general": 66, "indices": 18, "matmul": 12, "attention": 4}
"""The kinds of kernel, and each one's share."""

_EXTENTS = [1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 12, 16, 16, 16, 17, 24, 31, 32, 32, 33, 48, 64, 64, 96]
_LARGE_EXTENTS = [100, 127, 128, 130, 256, 326, 512, 1000, 1024, 4099]


def _choose_flags(w: Writer, warps: int) -> list[str]:
    flags = [
        f"--num-warps={warps}",
        f"--arch={w.either(['sm_90a'], ['sm_80', 'sm_89'])}",
        f"--seed={w.between(0, 999)}",
        w.pick("--checked", "--unchecked"),
        w.either(["", "", "", "", "", "", "--aot"], ["--entries=plain"]),
        w.pick("", f"--num-stages={w.either([2, 3, 4, 5], [1])}"),
        w.pick("", "--sim-blocks=1", "--sim-blocks=2", "--sim-blocks=2", "--sim-blocks=4"),
    ]
    if w.chance(0.25) and not w.is_regular:
        used = [name for name in w.case.parameters if name in w.case.buffers]
        flags += [f"--offset={name}={w.pick(1, 2, 3, 4, 8)}" for name in used if w.chance(0.5)]
    return [flag for flag in flags if flag]


def _draft(dice: random.Random, family: str) -> Case:
    case = Case(COMBINERS, grid=(dice.choice([1, 2, 2, 3]), dice.choice([1, 1, 1, 2])))
    warps = dice.choice([1, 1, 2, 2, 4, 4, 4, 4, 8, 8, 16, 32])
    extents = dice.choices(_EXTENTS, k=3)
    if dice.random() < 0.25:
        extents[0] = dice.choice(_LARGE_EXTENTS)
    w = Writer(dice, case, extents, room=min(32 * warps * dice.choice([4, 8, 16]), 4200))
    w.write("pid = program_id(0) + program_id(1) * num_programs(0)")
    if family == "general" and w.chance(0.08):
        w.extents, w.room, w.is_regular = [64, w.pick(16, 32), w.pick(8, 24, 64, 100)], 4096, True
        warps = w.pick(4, 4, 8)
    if family == "general":
        statements(w, w.between(2, 6))
    elif family == "indices":
        # Vectors are only as wide as there are elements for each thread.
        w.extents, w.room, warps = [4, 8, 16, 24, 32, 64, 128, 256], 512, 1
        for _ in range(3):
            w.attempt(indexed_load)
    else:
        w.room, w.is_regular = 2**15, w.chance(0.55)
        rows = products.matmul(w) if family == "matmul" else products.attention(w)
        warps = w.either(
            [4, 8 if rows >= 128 else 4, w.pick(8, 16) if rows >= 128 else 8],
            [1 if rows < 64 else 4, 2, 8, 16],
        )
    store_unused(w, w.variables)
    case.body = "\n".join(w.lines)
    case.flags = _choose_flags(w, warps)
    return case


def generate(seed: int, family: str | None = None) -> tuple[Case, Expectation]:
    dice = random.Random(seed)
    family = family or dice.choices(list(FAMILIES), list(FAMILIES.values()))[0]
    while True:
        try:
            case = _draft(dice, family)
            expectation = evaluate(case)
            require(any(buffer.is_written for buffer in expectation.buffers.values()), "no result")
        except Undefined:
            continue
        return case, expectation
