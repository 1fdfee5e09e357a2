"""Buffers and pointers, in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .dtypes import BOOL, I64, Array, DType, require, same
from .tiles import Operand, Tile, typed

_NOISE = np.random.default_rng(0).integers(0, 2**62, 2**19)
_NOBODY, _SEVERAL = -1, -2


@dataclass(frozen=True)
class Contents:
    """What a buffer holds at first: integers from `low` to `high`, times `unit`."""

    dtype: DType
    low: int
    high: int
    seed: int
    unit: int | float = 1
    has_specials: bool = False
    """Whether some are NaN or infinite instead."""

    def between(self, start: int, stop: int) -> Array:
        noise = _NOISE[self.seed + start : self.seed + stop]
        values = (noise % (self.high - self.low + 1) + self.low) * self.unit
        if self.has_specials:
            values = np.choose(
                np.minimum(noise >> 58, 4), [np.inf, -np.inf, np.nan, np.nan, values]
            )
        return self.dtype.convert(values)


class Buffer:
    """Grows to hold what the program touches, so that an access past that is a fault."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.values = contents.between(0, 1)
        self.is_written = False
        self.replaced: set[int] = set()
        """What was stored through a second parameter, and so may not be loaded again."""
        self._user = np.full(1, _NOBODY)

    def touch(self, offsets: Array, program: int | None, writes: bool) -> None:
        """Notes an access. An atomic one belongs to no program."""
        if not offsets.size:
            return
        size, needed = len(self.values), int(offsets.max()) + 1
        require(offsets.min() >= 0 and needed <= len(_NOISE) // 2, "an access out of bounds")
        if needed > size:
            self.values = np.concatenate([self.values, self.contents.between(size, needed)])
            self._user = np.concatenate([self._user, np.full(needed - size, _NOBODY)])
        self.is_written |= writes
        if program is not None:
            is_mine = (self._user[offsets] == _NOBODY) | (self._user[offsets] == program)
            require(not self.is_written or is_mine.all(), "a race")
            self._user[offsets] = np.where(is_mine, program, _SEVERAL)


@dataclass(frozen=True)
class Pointer:
    buffer: Buffer
    program: int
    offsets: Array
    is_alias: bool = False

    def __add__(self, step: Operand) -> "Pointer":
        tile = typed(step)
        require(tile.dtype.is_integer, "an offset that is no integer")
        offsets = np.asarray(self.offsets + tile.values.astype(np.int64))
        return replace(self, offsets=offsets)

    def __sub__(self, step: Operand) -> "Pointer":
        return self + -step

    def spread(self, mask: Tile | None, value: Operand) -> tuple[Array, Array, Array]:
        """Offsets, mask and value in the pointers' shape."""
        require(mask is None or mask.dtype is BOOL, "a mask that is no bool")
        shape = self.offsets.shape
        live = np.broadcast_to(True if mask is None else mask.values, shape)
        values = np.broadcast_to(typed(value).to(self.buffer.contents.dtype).values, shape)
        return self.offsets[live], live, values


@dataclass(frozen=True)
class Choice:
    """`where` of pointers into two buffers."""

    condition: Tile
    first: Pointer
    second: Pointer


@dataclass(frozen=True)
class BlockPointer:
    base: Pointer
    shape: Sequence[Operand]
    strides: Sequence[Operand]
    offsets: Sequence[Operand]
    block_shape: Sequence[int]
    order: Sequence[int] = ()

    def advance(self, steps: Sequence[Operand]) -> "BlockPointer":
        return replace(self, offsets=list(_integers(self.offsets) + _integers(steps)))

    def locate(self, boundary_check: Sequence[int] = (), **_: str) -> tuple[Pointer, Tile]:
        places = np.moveaxis(np.indices(self.block_shape), 0, -1) + _integers(self.offsets)
        is_inside = (places >= 0) & (places < _integers(self.shape))
        mask = Tile(is_inside[..., list(boundary_check)].all(-1), BOOL)
        return self.base + Tile(places @ _integers(self.strides), I64), mask


def _integers(scalars: Sequence[Operand]) -> Array:
    return np.array([int(scalar) for scalar in scalars])


def load(
    pointer: Pointer | Choice | BlockPointer,
    mask: Tile | None = None,
    other: Operand = 0,
    **options: Any,
) -> Tile:
    if isinstance(pointer, BlockPointer):
        padding = np.nan if options.get("padding_option") == "nan" else 0
        return load(*pointer.locate(**options), Tile(padding, pointer.base.buffer.contents.dtype))
    if isinstance(pointer, Choice):
        live, chosen = True if mask is None else mask.values, pointer.condition.values
        second = load(pointer.second, Tile(live & ~chosen, BOOL), other)
        return load(pointer.first, Tile(live & chosen, BOOL), second)
    offsets, live, values = pointer.spread(mask, other)
    pointer.buffer.touch(offsets, pointer.program, writes=False)
    replaced = pointer.buffer.replaced
    require(not replaced or replaced.isdisjoint(offsets.tolist()), "no update in place")
    values = values.copy()
    values[live] = pointer.buffer.values[offsets]
    return Tile(values, pointer.buffer.contents.dtype)


def store(
    pointer: Pointer | BlockPointer, value: Operand, mask: Tile | None = None, **options: Any
) -> None:
    if isinstance(pointer, BlockPointer):
        pointer, mask = pointer.locate(**options)
    offsets, live, values = pointer.spread(mask, value)
    pointer.buffer.touch(offsets, pointer.program, writes=True)
    pointer.buffer.values[offsets] = values[live]
    if pointer.is_alias:
        pointer.buffer.replaced.update(offsets.tolist())
    require(same(pointer.buffer.values[offsets], values[live]), "two values for one place")


@dataclass
class Descriptor:
    base: Pointer
    shape: list[Operand]
    strides: list[Operand]
    block_shape: list[int]

    def _at(self, corner: list[Operand]) -> BlockPointer:
        return BlockPointer(self.base, self.shape, self.strides, corner, self.block_shape)

    def load(self, corner: list[Operand]) -> Tile:
        return load(self._at(corner), boundary_check=range(len(corner)))

    def store(self, corner: list[Operand], value: Tile) -> None:
        store(self._at(corner), value, boundary_check=range(len(corner)))


def _swap(pointer: Pointer, expected: Tile | None, value: Tile, **_: str) -> Tile:
    require(len(np.unique(pointer.offsets)) == pointer.offsets.size, "two swaps of one place")
    old = load(pointer)
    store(pointer, value, None if expected is None else Tile(old.values == expected.values, BOOL))
    return old


def _atomic(combine: Any) -> Callable[..., Tile | None]:
    def update(pointer: Pointer, value: Operand, mask: Tile | None = None, **_: str) -> Tile | None:
        buffer, dtype = pointer.buffer, pointer.buffer.contents.dtype
        offsets, live, values = pointer.spread(mask, value)
        buffer.touch(offsets, None, writes=True)
        old = np.zeros_like(values)
        old[live] = buffer.values[offsets]
        if dtype.is_float and combine is np.add:
            # No order of additions may round: each moves a small integer up.
            require((values >= 0) & (values % 1 == 0), "an inexact sum")
        combine.at(buffer.values, offsets, values[live])
        if dtype.is_float:
            require(np.abs(buffer.values) < 2**dtype.digits, "an inexact sum")
        is_ordered = live.all() and len(np.unique(offsets)) == offsets.size
        return Tile(old, dtype) if is_ordered else None

    return update


ACCESSES: dict[str, Any] = {
    "load": load,
    "store": store,
    "make_tensor_descriptor": Descriptor,
    "make_block_ptr": BlockPointer,
    "advance": BlockPointer.advance,
    "atomic_cas": _swap,
    "atomic_xchg": lambda pointer, value, **_: _swap(pointer, None, value),
    "atomic_add": _atomic(np.add),
    "atomic_min": _atomic(np.minimum),
    "atomic_max": _atomic(np.maximum),
    "atomic_and": _atomic(np.bitwise_and),
    "atomic_or": _atomic(np.bitwise_or),
    "atomic_xor": _atomic(np.bitwise_xor),
}
