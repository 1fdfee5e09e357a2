"""Kernels built round a loop of dots, in the forms that the compiler pipelines."""

import contextlib
from dataclasses import dataclass

from .control import statements
from .dtypes import BF16, F8E4M3, F16, F32, I8, I32, DType
from .statements import FACTOR_TYPES, precision, sum_type, tamed
from .writer import Writer


@dataclass
class Axis:
    """One axis of a matrix, and the block of it that a program holds."""

    length: int
    block: int
    bound: str
    start: str = "0"

    @property
    def blocks(self) -> int:
        return -(-self.length // self.block)

    @property
    def indices(self) -> str:
        return f"({self.start} + arange(0, {self.block}))"


def _axis(w: Writer, block: int, most_blocks: int, grain: int) -> Axis:
    blocks = w.between(1, most_blocks)
    length = blocks * block - w.pick(0, w.between(0, block - 1))
    if w.chance(0.6):
        length = -(-length // grain) * grain
    return Axis(length, block, w.parameter(length) if w.chance(0.85) else str(length))


class Matrix:
    """A new buffer, of which each program takes blocks."""

    def __init__(
        self,
        w: Writer,
        dtype: DType,
        rows: Axis,
        columns: Axis,
        grain: int,
        transposed: bool = False,
    ) -> None:
        self.w, self.axes = w, (rows, columns)
        # A wgmma transposes only 16-bit operands.
        has_order = w.is_regular and dtype.bits != 16 and w.chance(0.7)
        is_row_major = not transposed if has_order else w.chance(0.65)
        inner, outer = (columns, rows) if is_row_major else (rows, columns)
        pitch = -(-inner.length // grain) * grain + w.pick(0, 0, grain)
        self.strides = [w.number(pitch), w.pick("1", w.parameter(1))][:: 1 if is_row_major else -1]
        self.is_described = is_row_major and w.chance(0.15)
        self.is_block = not self.is_described and w.chance(0.12)
        self.base = w.buffer(dtype, 2)
        if w.case.grid[1] > 1:
            self.base += f" + program_id(1) * {w.number(pitch * outer.length)}"

    def pointers(self, wrapped: Axis | None = None) -> str:
        terms = [self.base]
        for axis, stride, turn in zip(self.axes, self.strides, _TURNS, strict=True):
            indices = axis.indices
            if axis is wrapped:
                inside = f"({indices} % {axis.bound})"
                gathered = f"abs(load({self.w.buffer(I32, 60)} + {indices}))"
                indices = self.w.pick(inside, inside, f"minimum({indices}, {axis.bound})", gathered)
            terms.append(f"{indices}{turn} * {stride}")
        return " + ".join(terms)

    def mask(self, wrapped: Axis | None = None) -> str:
        terms = [
            self.w.pick(
                f"({axis.indices}{turn} < {axis.bound})",
                f"(arange(0, {axis.block}){turn} < {axis.bound} - {axis.start})",
            )
            for axis, turn in zip(self.axes, _TURNS, strict=True)
            if axis is not wrapped and (axis.length % axis.block or self.w.chance(0.7))
        ]
        return " & ".join(terms) or "None"

    def _call(self, method: str, *arguments: str) -> str:
        """Through a descriptor, which wants its last stride to be one."""
        rows, columns = self.axes
        array = f"[{rows.bound}, {columns.bound}], [{self.strides[0]}, 1]"
        made = f"make_tensor_descriptor({self.base}, {array}, {[rows.block, columns.block]})"
        return f"{made}.{method}({', '.join([f'[{rows.start}, {columns.start}]', *arguments])})"

    def _block_pointer(self) -> str:
        rows, columns = self.axes
        array = f"{self.base}, ({rows.bound}, {columns.bound}), ({', '.join(self.strides)})"
        block = f"({rows.start}, {columns.start}), {(rows.block, columns.block)}"
        return f"make_block_ptr({array}, {block}, (1, 0))"

    def load(self) -> str:
        if self.is_block:
            return f"load({self._block_pointer()}, boundary_check=(0, 1))"
        if self.is_described:
            return self._call("load")
        return f"load({self.pointers()}, {self.mask()})"

    def store(self, value: str) -> None:
        plain = f"store({self.pointers()}, {value}, {self.mask()})"
        if self.is_block:
            plain = f"store({self._block_pointer()}, {value}, boundary_check=(0, 1))"
        self.w.write(self._call("store", value) if self.is_described else plain)


_TURNS = ("[:, None]", "[None, :]")


def _choose_sizes(w: Writer) -> tuple[int, int]:
    """The rows of a block, and what the matrices' lengths are multiples of."""
    rows = w.either([64, 64, 128, 128, w.pick(128, 192, 256)], [16, 32, 48, w.between(1, 70)])
    return rows, w.either([16], [8, 1])


def _epilogue(w: Writer, total: str, m: Axis, n: Axis, grain: int) -> None:
    dtype = w[total].dtype
    for _ in range(w.pick(0, 0, 1, 2)):
        axis, turn = w.pick((m, _TURNS[0]), (n, _TURNS[1]))
        bias = f"load({w.buffer(dtype, 3)} + {axis.indices}, {axis.indices} < {axis.bound})"
        residual = Matrix(w, w.pick(dtype, F16), m, n, grain).load()
        peak = f"max({total}, axis={w.pick(0, 1)}, keep_dims=True)"
        forms = [f"{total} + {bias}{turn}", f"maximum({total}, 0)", f"{total} - {peak}"]
        total = w.let(w.pick(*forms, f"{total} + {residual}.to({dtype})"))
    match w.pick(*["store"] * 8, "update", "atomic", "transposed"):
        case "store":
            Matrix(w, w.pick(dtype, dtype, F16, BF16), m, n, grain).store(total)
        case "update":
            c = Matrix(w, w.pick(dtype, F16), m, n, grain)
            c.store(f"{total} + {c.load()}")
        case "atomic":
            c = Matrix(w, I32, m, n, grain)
            w.write(f"atomic_add({c.pointers()}, {total}.to(i32), {c.mask()})")
        case "transposed":
            Matrix(w, dtype, n, m, grain).store(f"trans({total})")
    if w.chance(0.15):
        w.variables = [total]
        statements(w, w.between(1, 2))


class Factor:
    """An operand of the dots in a loop over `depth`."""

    def __init__(self, matrix: Matrix, depth: Axis, wraps: bool, advances: bool) -> None:
        self.matrix, self.depth = matrix, depth
        self.wrapped = next(axis for axis in matrix.axes if axis is not depth) if wraps else None
        self.moving = matrix.w.let(matrix.pointers(self.wrapped), "p") if advances else None

    def load(self) -> str:
        w, mask = self.matrix.w, self.matrix.mask(self.wrapped)
        other = w.pick(*[""] * 8, ", 0", ", 0", ", 1") if mask != "None" else ""
        pointers = self.moving or self.matrix.pointers(self.wrapped)
        is_described = self.matrix.is_described or self.matrix.is_block
        name = w.let(
            self.matrix.load() if is_described else f"load({pointers}, {mask}{other})", "t"
        )
        if self.moving:
            stride = self.matrix.strides[self.matrix.axes[1] is self.depth]
            w.write(f"{self.moving} += {self.depth.block} * {stride}")
        return f"(-{name})" if w.chance(0.05) else name


def _blocks(w: Writer, axis: Axis, step: str, rows: Axis) -> str:
    """A range over some of the axis's blocks. Makes the axis start at the one that `step` names."""
    stop = w.pick(
        *[axis.bound] * 12,
        f"minimum({axis.bound}, {rows.start} + {w.pick(0, rows.block)})",
        f"{axis.bound} - abs(load({w.buffer(I32, 3)} + pid)) * {axis.block}",
        f"pid.to(i64) * 0 + {axis.bound}",
        w.parameter(0),
    )
    first = w.pick(*["0"] * 8, "1", "program_id(1)", "(pid % 3)", "maximum(pid - 1, 0)")
    stride = w.pick(*["1"] * 8, "2", "num_programs(1)")
    stages = w.pick("", "", "", f", num_stages={w.between(1, 4)}")
    if w.chance(0.5):
        axis.start = step
        return f"range({first} * {axis.block}, {stop}, {stride} * {axis.block}{stages})"
    axis.start, count = f"{step} * {axis.block}", f"cdiv({stop}, {axis.block})"
    if w.chance(0.12):
        return f"range({count} - 1, -1, -1{stages})"
    return f"range({first}, {count}, {stride}{stages})"


def _beside(w: Writer, dtype: DType, rows: Axis, columns: Axis, grain: int) -> str:
    """A scale or a bias for a block: a vector along either axis, or a matrix."""
    stored = w.pick(dtype, dtype, F32, F16, I8)
    if w.chance(0.3):
        return f"{Matrix(w, stored, rows, columns, grain).load()}.to({dtype})"
    axis, turn = w.pick((rows, _TURNS[0]), (columns, _TURNS[1]))
    at = w.pick(*[axis.indices] * 4, f"{axis.indices} * 3", f"{axis.indices} // 8")
    mask = w.pick(*[f"{axis.indices} < {axis.bound}"] * 2, "None")
    row = w.pick("0", f"{columns.start} * 16", f"{rows.start} * {w.parameter(grain)}")
    return f"load({w.buffer(stored, 2)} + {row} + {at}, {mask}).to({dtype}){turn}"


def _prepared(w: Writer, factor: Factor, stored: DType, dtype: DType, grain: int) -> str:
    """A factor as quantised products have it: converted, and maybe scaled."""
    value = factor.load() + f".to({dtype})" * (stored is not dtype)
    if dtype.bits > 8 and w.chance(0.1):
        return w.let(f"{value} * {_beside(w, dtype, *factor.matrix.axes, grain)}", "t")
    return value


def _accumulate(w: Writer, totals: list[str], dtype: DType, m: Axis, n: Axis, grain: int) -> None:
    """One loop that adds a product to each total. The products share their left operand."""
    block = w.either(
        [size * 8 // dtype.bits for size in (32, 64, 64, 128)], [8, 24, w.between(1, 20)]
    )
    k = _axis(w, block, 5, grain)
    wraps, advances = w.chance(0.12), w.chance(0.4)
    stored_left, stored = (w.pick(I8, I8, F8E4M3, F32) if w.chance(0.15) else dtype for _ in "ab")
    left = Factor(Matrix(w, stored_left, m, k, grain), k, wraps, advances)
    rights = [Factor(Matrix(w, stored, k, n, grain, True), k, wraps, advances) for _ in totals]
    row_sums = w.let(f"zeros({(m.block,)}, f32)") if w.chance(0.07) and not w.depth else None

    step = w.counter()
    with w.block(f"for {step} in {_blocks(w, k, step, m)}:", step):
        if w.chance(0.05):
            with w.block(f"if {step} == {w.pick(1, k.block, 'pid')}:"):
                w.write(w.pick("break", "continue"), run=False)
        x, options = _prepared(w, left, stored_left, dtype, grain), precision(w, dtype)
        if row_sums:
            w.write(f"{row_sums} += sum({x}.to(f32), axis=1)")
        for total, right in zip(totals, rights, strict=True):
            y = _prepared(w, right, stored, dtype, grain)
            fused, apart = f"= dot({x}, {y}, {total}{options})", f"+= dot({x}, {y}{options})"
            if w.chance(0.15):
                apart += f" {w.pick('*', '+')} {_beside(w, sum_type(dtype), m, n, grain)}"
                fused = apart
            for _ in range(w.pick(*[1] * 9, 2)):
                w.write(f"{total} {w.pick(fused, fused, apart)}")


def matmul(w: Writer) -> int:
    """Like `attention`, gives the rows of a block."""
    dtype = w.either([F16, BF16, F16, BF16, F32, I8, F8E4M3], FACTOR_TYPES)
    rows, grain = _choose_sizes(w)
    is_wide = dtype.bits >= 32
    m = _axis(w, min(rows, 64) if is_wide else rows, 3, grain)
    n = _axis(w, w.either([16, 32, 32, 64, 48, 32 if is_wide else 128], [8, 24, 40]), 2, grain)
    blocks, loops = m.blocks * n.blocks, w.chance(0.15)
    programs = w.between(1, blocks) if loops else blocks
    w.case.grid = (programs, w.pick(1, 1, 1, 2))
    down, across = (f"cdiv({axis.bound}, {axis.block})" for axis in (m, n))
    place = w.counter() if loops else "program_id(0)"
    if w.chance(0.05):
        with w.block("if pid == 1:"):
            w.write("return", run=False)
    header = f"for {place} in range(program_id(0), {down} * {across}, num_programs(0)):"
    with w.block(header, place) if loops else contextlib.nullcontext():
        by_rows = f"{place} // {across}", f"{place} % {across}"
        row, column = w.pick(by_rows, (f"{place} % {down}", f"{place} // {down}"))
        m.start, n.start = w.let(f"{row} * {m.block}", "j"), w.let(f"{column} * {n.block}", "j")
        zeros = f"zeros({(m.block, n.block)}, {sum_type(dtype)})"
        totals = [w.let(zeros) for _ in range(w.pick(*[1] * 7, 2))]
        if w.chance(0.1):
            w.write(f"{totals[0]} += {Matrix(w, sum_type(dtype), m, n, grain).load()}")
        for _ in range(w.pick(*[1] * 7, 2)):
            _accumulate(w, totals, dtype, m, n, grain)
        _epilogue(w, w.let(" - ".join(totals)), m, n, grain)
    return m.block


def attention(w: Writer) -> int:
    """One dot feeds another, with a running statistic of each row between them."""
    dtype = w.either([F16, BF16], [w.pick(*FACTOR_TYPES)])
    rows, grain = _choose_sizes(w)
    is_wide = dtype.bits >= 32
    m = _axis(w, min(rows, 32 if is_wide else 128), 3, 1)
    n = _axis(w, w.either([16, 32, 16 if is_wide else 64], [24]), 5, w.pick(1, grain))
    d, e = (_axis(w, w.pick(16, 32, 24, 8 if is_wide else 64), 1, grain) for _ in range(2))
    w.case.grid = (m.blocks, w.pick(1, 1, 2))
    m.start = w.let(f"program_id(0) * {m.block}", "j")
    wide, options = sum_type(dtype), precision(w, dtype)
    q = w.let(Matrix(w, dtype, m, d, grain).load(), "t")
    if w.chance(0.2):
        q = w.let(f"-{q}", "t")
    total = w.let(f"zeros({(m.block, e.block)}, {wide})")
    peak = w.let(f"zeros({(m.block,)}, {wide})")
    key_matrices = [Matrix(w, dtype, n, d, grain), Matrix(w, dtype, d, n, grain)]
    key_matrix, value_matrix = w.pick(*key_matrices), Matrix(w, dtype, n, e, grain)
    # As a backward pass has: the transposed scores times the queries.
    gradient = w.let(f"zeros({(n.block, d.block)}, {wide})") if w.chance(0.12) else None
    for _ in range(w.pick(1, 1, 1, 2)):
        step = w.counter()
        with w.block(f"for {step} in {_blocks(w, n, step, m)}:", step):
            keys = w.let(key_matrix.load(), "t")
            keys = f"trans({keys})" if key_matrix.axes[0] is n else keys
            values = w.let(value_matrix.load(), "t") if w.chance(0.5) else value_matrix.load()
            scores = w.let(f"dot({q}, {keys}{options})", "s")
            if w.chance(0.3):
                w.write(f"{scores} += {_beside(w, wide, m, n, grain)}")
            if w.chance(0.4):
                is_past = f"{m.indices}[:, None] >= {n.indices}[None, :]"
                w.write(f"{scores} = where({is_past}, {scores}, 0)")
            if w.chance(0.7):
                w.write(f"{peak} = maximum({peak}, max({scores}, axis=1))")
                w.write(f"{scores} -= {peak}[:, None]")
            if w.chance(0.6):
                w.write(f"{total} *= where({peak} > 12, -1, 1)[:, None].to({wide})")
            weights = w.let(tamed(scores, dtype), "t")
            w.write(f"{total} = dot({weights}, {values}, {total}{options})")
            if gradient:
                w.write(f"{gradient} += dot(trans({weights}), {q}{options})")
            if w.chance(0.08):
                w.write(f"{peak} += max({w.pick(total, weights)}, axis=1).to({wide})")
    if w.chance(0.5):
        total = w.let(f"{total} + {peak}[:, None]")
    _epilogue(w, total, m, e, grain)
    return m.block
