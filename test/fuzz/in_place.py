"""Updates in place: each element is loaded through one parameter, then stored through another."""

import contextlib
import math
from collections.abc import Iterator

from .accesses import along, store
from .dtypes import BF16, F16, F32, I8, I32, I64, DType
from .tiles import Shape
from .writer import Writer


def _two_names(w: Writer, dtype: DType, span: int, limit: int = 8) -> tuple[str, str]:
    """Two pointers to the same `span` elements, which belong to this program."""
    x = w.buffer(dtype, limit)
    start = f"pid * {w.number(span)}"
    return f"{x} + {start}", f"{w.alias(x)} + {start}"


def _any_dtype(w: Writer) -> DType:
    return w.pick(I32, I32, F32, F32, F16, I8, I64)


@contextlib.contextmanager
def _blocks(w: Writer, count: int, size: int) -> Iterator[str]:
    """Gives the start of a block, within a loop if there are several."""
    if count == 1:
        yield "0"
        return
    k = w.counter()
    with w.block(f"for {k} in range(0, {w.number(count * size)}, {size}):", k):
        yield k


def _offsets(shape: Shape, indices: list[str]) -> str:
    terms = [f"{index} * {math.prod(shape[axis + 1 :])}" for axis, index in enumerate(indices)]
    return " + ".join(terms) or "0"


def _use(w: Writer, tile: str) -> None:
    """Makes warps other than an element's owner need it."""
    rank = len(w[tile].shape)
    wide = f"arange(0, {w.pick(8, 32) if rank else w.pick(128, 256)})"
    spread = f"{tile}[{':, ' * rank}None]" if rank else tile
    match w.pick("index", "branch", "broadcast", "stack", "none"):
        case "index":
            store(w, w.let(f"load({w.buffer(F32)} + abs({spread}.to(i32)) * 32 + {wide})", "t"))
        case "branch":
            with w.block(f"if {f'max({tile}, axis=None)' if rank else tile} > {w.pick(0, 5)}:"):
                store(w, w.let(f"{wide} + pid", "t"))
        case "broadcast":
            store(w, w.let(f"{spread} + {wide}", "t"))
        case "stack":
            store(w, w.let(f"{tile} + {wide}[:{', None' * rank}]", "t"))


def _small_tiles(w: Writer) -> None:
    """Scalars, and tiles of which warps hold copies."""
    shape = w.pick((), (), (1,), (4,), (16,), (20,), (32,), (64,), (2, 8), (4, 4), (3, 5), (8, 16))
    size, count = math.prod(shape), w.pick(1, 1, 3)
    x, out = _two_names(w, _any_dtype(w), size * count)
    with _blocks(w, count, size) as start:
        at = f"{start} + {_offsets(shape, [along(axis, shape) for axis in range(len(shape))])}"
        mask = w.pick("None", "None", f"{at} < {w.parameter(w.between(1, size * count))}")
        tile = w.let(f"load({x} + {at}, {mask})", "t")
        if w.chance(0.3):
            _use(w, tile)
        w.write(f"store({out} + {at}, {w.pick(f'{tile} + 1', f'-{tile}', '9')}, {mask})")
        _use(w, tile)


def _two_passes(w: Writer) -> None:
    """Sums in blocks of one size, and subtracts the sum in blocks of another."""
    length = w.pick(32, 100, 256, 300, 512)
    x, out = _two_names(w, w.pick(I32, F32), length)
    bound, total = w.number(length), w.let("pid * 0", "t")
    for is_second, size in enumerate(w.dice.sample([16, 32, 32, 128, 256, 256], 2)):
        with _blocks(w, -(-length // size), size) as start:
            at = w.let(f"{start} + arange(0, {size})", "j")
            tile = f"load({x} + {at}, {at} < {bound})"
            if is_second:
                w.write(f"store({out} + {at}, {tile} * 2 - {total}, {at} < {bound})")
            else:
                w.write(f"{total} += sum({tile}.to(i32), axis=0)")


def _repeated_addresses(w: Writer) -> None:
    """An index is clamped or wrapped where a mask could have been."""
    shape = w.pick((32,), (128,), (200,), (512,), (8, 32), (16, 16), (32, 24))
    size, count = math.prod(shape), w.pick(1, 1, 2)
    x, out = _two_names(w, _any_dtype(w), size * count)
    indices = [along(axis, shape) for axis in range(len(shape))]
    for axis in w.order(len(shape))[: w.pick(1, 2)]:
        index, bound = indices[axis], w.number(w.between(1, shape[axis]))
        indices[axis] = w.pick(f"minimum({index}, {bound} - 1)", f"({index} % {bound})")
    with _blocks(w, count, size) as start:
        at = w.let(f"{start} + {_offsets(shape, indices)}", "j")
        w.write(f"store({out} + {at}, load({x} + {at}) * 2 + 1)")


def _cleared_factor(w: Writer) -> None:
    """A store clears a block of which a dot has yet to use the old values."""
    rows, depth, columns = w.pick(16, 64, 64, 128), w.pick(32, 64), w.pick(16, 32, 64)
    dtype, count = w.pick(F16, F16, BF16, F32), w.pick(1, 2, 4, 5)
    x, out = _two_names(w, dtype, rows * depth * count, 2)
    pitch, right = w.number(depth * count), w.buffer(dtype, 2)
    total = w.let(f"zeros({(rows, columns)}, f32)")
    is_early = w.chance(0.8)

    def load(start: str) -> tuple[str, str]:
        """Gives the block, and the store that is left to write."""
        at = f"arange(0, {rows})[:, None] * {pitch} + {start} + arange(0, {depth})[None, :]"
        block, clear = w.let(f"load({x} + {at})", "t"), f"store({out} + {at}, 0)"
        if is_early:
            w.write(clear)
        return block, clear

    before = load("0") if w.chance(0.35) else None
    with _blocks(w, count, depth) as start:
        block, clear = before or load(start)
        at = f"({start} + arange(0, {depth}))[:, None] * {columns} + arange(0, {columns})[None, :]"
        w.write(f"{total} = dot({block}, load({right} + {at}), {total})")
        if not is_early:
            w.write(clear)


def update(w: Writer) -> int:
    w.extents, w.room = [4, 16, 32], 2**13
    write = w.pick(_small_tiles, _small_tiles, _two_passes, _repeated_addresses, _cleared_factor)
    w.is_regular = write is _cleared_factor and w.chance(0.6)
    write(w)
    return w.either([4, 4, 8], [2, 16])
