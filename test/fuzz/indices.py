"""Indices and masks with some structure left in them, which the index analysis must not overrate.

They pass through arithmetic, shape operations and control flow on their way into a load.
"""

import math

from .accesses import along, any_dtype, small_scalar, store
from .dtypes import require
from .writer import Writer

_MIDDLE = 2048
"""Added to a buffer's pointer, so that an index may be negative."""


def _amount(w: Writer) -> str:
    value = w.pick(1, 2, 3, 4, 4, 8, 8, 12, 16, 16, 32, 64)
    varying = f"{w.pick('pid', small_scalar(w, 3), *w.counters)} * {value}"
    return w.pick(str(value), w.parameter(value), w.parameter(-value), f"({varying})")


def _condition(w: Writer, index: str) -> str:
    relation = w.pick("<", "<", "<", "<=", ">", ">=", "!=")
    sides = [w.pick(index, index, f"{index} + {_amount(w)}", f"-{index}"), _amount(w)]
    return f"({f' {relation} '.join(sides[:: w.pick(1, 1, -1)])})"


def _changed(w: Writer, index: str) -> str:
    """An expression of the same shape and type."""
    shape, amount = w[index].shape, _amount(w)
    axis = w.dice.randrange(len(shape))
    divisor = w.number(w.pick(2, 3, 4, 4, 8, 8, 16, 16, 24, 64, -4))
    narrow = w.pick("i8", "u8", "i16", "u16", "u32", "i64")
    return w.pick(
        *[f"{index} + {amount}"] * 4,
        f"{index} - {amount}",
        f"{amount} - {index}",
        f"{index} * {w.number(w.pick(1, 1, 2, 4, -1, 0))}",
        f"{index} + {along(axis, shape)} * {amount}",
        f"{index} + {index}",
        f"{index} // {divisor}",
        f"{index} % {divisor}",
        f"({index} + {amount}) % {divisor}",
        f"{index} // {divisor} * {amount} + {index} % {divisor}",
        f"{index} - {index} % {divisor}",
        f"{index} {w.pick('<<', '>>')} {w.number(w.between(0, 3))}",
        f"{index} & {w.number(w.pick(3, 7, 15, 63, 12, -4, -16))}",
        f"{index} {w.pick('|', '^')} {amount}",
        f"{w.pick('minimum', 'maximum')}({index}, {amount})",
        f"abs({index})",
        f"where({_condition(w, index)}, {index}, {w.pick(amount, f'{index} + {amount}')})",
        f"where({small_scalar(w, 2)} == 0, {index}, {index} + {amount})",
        f"{index} + {_condition(w, index)}.to(i32) * {amount}",
        f"{index}.to({narrow}).to(i32)",
        f"({index}.to({narrow}) {w.pick(*'+-%')} {w.pick(4, 16, 112)}).to(i32)",
        f"({index}.to(u32) {w.pick('//', '%', '>>')} {w.pick(2, 4, 8)}).to(i32) % 1024",
        f"flip({index}, {axis})",
        f"reshape(permute({index}, {tuple(w.order(len(shape)))}), {shape})",
    )


def _reshaped(w: Writer, index: str) -> str:
    shape = w[index].shape
    size = math.prod(shape)
    rows = w.pick(*(d for d in range(1, size + 1) if size % d == 0))
    half = -(-shape[-1] // 2)
    start = w.pick(0, shape[-1] - half)
    return w.pick(
        f"reshape({index}, {w.pick((size,), (rows, size // rows))})",
        f"permute({index}, {tuple(w.order(len(shape)))})",
        f"{index}[{':, ' * (len(shape) - 1)}{w.pick(f'{start}:{start + half}', '::2')}]",
        f"join({index}, {index} + {w.pick(1, 1, 2)})",
    )


def _load(w: Writer, index: str, mask: str | None) -> str:
    mask = w.pick(mask, mask, None, _condition(w, index))
    return w.let(f"load({w.buffer(any_dtype(w))} + {_MIDDLE} + {index}, {mask})")


def _flow(w: Writer, index: str) -> None:
    """Carries the index, and a mask made of it, through a loop or a branch."""
    mask, k = w.let(_condition(w, index), "m"), w.counter()
    trips = w.number(w.between(0, 3))
    header = w.pick(f"for {k} in range({trips}):", f"if {small_scalar(w, 2)} == 0:", "while")
    if header == "while":
        k = w.let("pid % 2", "k")
        header = f"while {k} < {trips}:"
    with w.block(header, None if header.startswith("if") else k):
        if header.startswith("while"):
            w.write(f"{k} += 1")
        if w.chance(0.6):
            store(w, _load(w, index, mask))
        if w.chance(0.5):
            w.write(f"{mask} {w.pick('=', '&=')} {_condition(w, index)}")
        w.write(f"{index} = {_changed(w, index)}")
    _load(w, index, mask)


def indexed_load(w: Writer) -> None:
    shape = w.shape(w.pick(1, 1, 2))
    terms = [f"{along(0, shape)} * {_amount(w)}"] * (len(shape) - 1)
    index = w.let(" + ".join([*terms, along(len(shape) - 1, shape, w.pick(0, 0, 0, 4))]), "j")
    for _ in range(w.between(1, 4)):
        index = w.let(w.pick(_changed, _changed, _changed, _reshaped)(w, index), "j")
        require(w[index].values.size <= w.room and len(w[index].shape) <= 3, "a large tile")
    if w.chance(0.4):
        _flow(w, index)
    else:
        _load(w, index, None)
