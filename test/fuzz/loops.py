"""Loops whose loads can run ahead: through carried and loaded addresses, with or without dots."""

import math

from . import atomics
from .accesses import along, store
from .dtypes import BF16, F16, F32, I8, I32, I64, DType
from .tiles import Shape
from .writer import Writer

_BLOCKS = 8


def _offsets(w: Writer, shape: Shape) -> str:
    order = w.order(len(shape)) if w.oddly(0.3) else list(range(len(shape)))
    strides = {axis: math.prod(shape[a] for a in order[at + 1 :]) for at, axis in enumerate(order)}
    return " + ".join(f"{along(axis, shape)} * {stride}" for axis, stride in strides.items())


class _Loop:
    def __init__(self, w: Writer) -> None:
        self.w, self.counter = w, w.counter()
        self.trips = w.pick(0, 1, 2, 3, 4, 5, 7, 12)
        self.carried = w.let("pid % 2", "t")
        self.turn = ""

    def header(self) -> str:
        w, k = self.w, self.counter
        first, step = w.pick(0, 0, 0, 3, -4, 2**31 - 64), w.pick(1, 1, 1, 4)
        stages = w.pick("", "", "", f", num_stages={w.between(1, 5)}")
        self.turn = f"(({k} - {first}) // {step})"
        bounds = f"{w.number(first)}, {w.number(first + self.trips * step)}, {step}"
        self.w.scope[k] = self.w[self.w.let(f"pid * 0 + {first}", "t")]
        return f"for {k} in range({bounds}{stages}):"

    def index(self, dtype: DType, place: str) -> str:
        return f"abs(load({self.w.buffer(dtype, _BLOCKS - 1)} + {place})).to(i32)"

    def block(self) -> str:
        """Which block of an array this iteration reads."""
        w = self.w
        loaded = self.index(w.pick(I32, I32, I64, I8), w.pick(self.turn, self.carried))
        return w.pick(self.turn, self.turn, self.carried, loaded, self.index(I32, loaded))

    def load(self, shape: Shape, dtype: DType, buffer: str | None = None) -> str:
        w, size = self.w, math.prod(shape)
        place = f"{self.block()} * {size} + {_offsets(w, shape)}"
        if len(shape) == 2 and w.chance(0.15):
            rows = self.index(I32, f"{self.turn} * {shape[0]} + {along(0, shape)}")
            place = f"{rows} * {shape[1]} + {along(1, shape)}"
        bound = w.number(w.pick(shape[-1], shape[-1] // 8 * 8, w.between(0, shape[-1])))
        inside = f"{along(len(shape) - 1, shape)} < {bound}"
        mask = w.pick("", "", f", {inside}", f", {inside}, 1", f", {self.turn} != 1")
        return w.let(f"load({buffer or w.buffer(dtype, 2)} + ({place}){mask})", "t")

    def rows_kept(self, shape: Shape) -> str:
        """A mask whose bound only the kernel knows, or none."""
        w, row = self.w, along(0, shape)
        start, count = self.block(), f"{self.index(I32, self.turn)} * {w.pick(1, 11, 20)}"
        masks = [f"{row} < {count}", f"{start} + {row} <= {count}", f"{count} - {row} > 3"]
        return w.pick("None", "None", *masks, f"({masks[0]}) & ({row} < {w.number(40)})")

    def load_rows(self, shape: Shape, dtype: DType) -> str:
        """A tile that TMA can fetch, at a place that may lie before its pointer."""
        w, (rows, columns) = self.w, shape
        first = f"({self.block()} * {rows} - {w.pick(0, 0, 5)})"
        at = f"{w.buffer(dtype, 1)} + {5 * columns} + ({first} + {along(0, shape)}) * {columns}"
        return w.let(f"load({at} + {along(1, shape)}, {self.rows_kept(shape)})", "t")

    def write_sums(self, value: str) -> None:
        w, shape = self.w, self.w[value].shape
        is_atomic = w.chance(0.6)
        block = self.block() if is_atomic else f"(pid * 16 + {self.turn})"
        at = f"{w.buffer(F32, 3)} + {block} * {math.prod(shape)} + {_offsets(w, shape)}"
        arguments = f"{at}, abs({value}), {self.rows_kept(shape)}"
        order = w.pick(", sem='relaxed'", atomics.ordering(w))
        w.write(f"atomic_add({arguments}{order})" if is_atomic else f"store({arguments})")

    def write(self, value: str, buffer: str) -> None:
        w, shape = self.w, self.w[value].shape
        block = f"(pid * 16 + {self.turn} + {w.pick(0, 0, 1, 2)})"
        at = f"{buffer} + ({block} * {math.prod(shape)} + {_offsets(w, shape)})"
        if w.chance(0.25) and w.scope[buffer].buffer.contents.dtype is not I8:
            w.write(f"atomic_add({at}, {value}.to(i32) % 3{atomics.ordering(w)})")
        else:
            w.write(f"store({at}, {value}.to(i32) % 3)")

    def advance(self) -> None:
        w, at = self.w, self.carried
        hop = w.pick("1", self.index(I32, self.turn), self.index(I32, at), f"{at} * 2 + 1")
        if w.chance(0.2):
            with w.block(f"if {self.turn} % 2 == 0:"):
                w.write(f"{at} = ({at} + 1) % {_BLOCKS}")
        w.write(f"{at} = ({at} + {hop}) % {_BLOCKS}")


def plain(w: Writer) -> int:
    shape = w.pick((32,), (128,), (200,), (1024,), (8, 64), (32, 32), (5, 24), (64, 16))
    w.extents, w.room = list(shape), 2**13
    total, loop = w.let(f"zeros({shape}, f32)"), _Loop(w)
    dtype = w.pick(F32, F32, F16, BF16, I32, I8)
    source = w.buffer(dtype, 2)
    with w.block(loop.header()):
        tile = loop.load(shape, dtype, source)
        for _ in range(w.between(0, 2)):
            other = loop.load(w.pick(shape, shape[-1:]), w.pick(F32, F16, I8))
            tile = w.let(f"{tile}.to(f32) * {other}.to(f32)", "t")
        scale = w.pick("1", f"load({w.buffer(F32, 2)} + {loop.block()})", f"max({tile}, axis=0)")
        w.write(f"{total} = {w.pick('', '-')}{total} + {tile}.to(f32) * {scale}")
        if w.chance(0.6):
            loop.write(total, w.pick(w.buffer(F32), w.buffer(F32), source, w.view(source)))
        loop.advance()
    for name in [total, loop.carried][: w.pick(1, 2)]:
        store(w, name)
    return w.pick(1, 2, 4, 4, 8)


def with_products(w: Writer) -> int:
    rows, columns = w.either([64, 64, 128], [16, 32, 24]), w.either([32, 64], [16, 40])
    depth, dtype = w.pick(columns, columns, 16, 32), w.pick(F16, F16, BF16)
    w.extents, w.room = [rows, columns], 2**14
    sums = [w.let(f"zeros(({rows}, {columns}), f32)") for _ in range(w.pick(1, 1, 2))]
    loop = _Loop(w)
    with w.block(loop.header()):
        left = loop.load((rows, depth), dtype)
        for total in [*sums, *sums[: w.pick(0, 0, 1)]]:
            right = loop.load((depth, columns), dtype)
            product = f"dot({left}, {right})"
            if depth == columns and w.chance(0.3):
                first = w.let(f"(dot({left}, {right}).to(i32) % 3).to({dtype})", "t")
                product = f"dot({first}, {right})"
            scale = f"load({w.buffer(F32, 2)} + {loop.block()})"
            tails = ["", "", "", f" * {scale}", f" + sum({right}.to(f32), axis=0)"]
            w.write(f"{total} += {product}{w.pick(*tails, f' + {left}' * (depth == columns))}")
        if w.chance(0.25):
            loop.write(w.pick(left, sums[0]), w.buffer(F32))
        loop.advance()
    for total in sums:
        store(w, total)
    return w.either([4, 4, 8], [1, 2])


def with_gradients(w: Writer) -> int:
    """As in attention's backward pass: products of every dependence, in any order."""
    rows, width, steps = w.pick(64, 128, 128), w.pick(32, 64, 64), w.pick(32, 64, 64, 48)
    w.extents, w.room, dtype = [rows, width], 2**14, w.pick(F16, BF16)
    places = f"{along(0, (rows, width))} * {width} + {along(1, (rows, width))}"
    kept = [w.let(f"load({w.buffer(dtype, 1)} + {places})", "t") for _ in range(2)]
    sums = [w.let(f"zeros(({rows}, {width}), f32)") for _ in range(2)]
    loop = _Loop(w)
    with w.block(loop.header()):
        tiles = [loop.load_rows((steps, width), dtype) for _ in range(w.pick(1, 2, 2))]
        weights: list[str] = []
        for _ in range(w.between(2, 5)):
            if not weights or w.chance(0.35):
                scores = w.let(f"dot({w.pick(*kept)}, trans({w.pick(*tiles)}))", "t")
                bias = f"load({w.buffer(F32, 2)} + {loop.block()} * {steps} + arange(0, {steps}))"
                shifted = f"{scores} + {w.pick('1', bias, *weights)}"
                weights.append(w.let(f"(({shifted}).to(i32) % 2).to({dtype})", "t"))
            elif w.chance(0.65):
                total = w.pick(*sums)
                w.write(f"{total} = dot({w.pick(*weights)}, {w.pick(*tiles)}, {total})")
            else:
                loop.write_sums(w.let(f"dot(trans({w.pick(*weights)}), {w.pick(*kept)})", "t"))
        if w.chance(0.3):
            loop.write_sums(sums[0])
        loop.advance()
    for total in sums:
        store(w, total)
    return w.pick(4, 8, 8)
