"""Random loops and branches."""

from collections.abc import Callable

from . import accesses
from .accesses import along, any_dtype, below, small_scalar
from .dtypes import BOOL, I32, I64, require
from .indices import indexed_load
from .statements import STATEMENTS, operand, product, some
from .writer import Writer


def statements(w: Writer, count: int) -> None:
    weights = STATEMENTS | (_NESTING if w.depth < 2 else {})
    if w.is_regular:
        weights |= {product: 12}
    for statement in w.dice.choices(list(weights), list(weights.values()), k=count):
        w.attempt(statement)


def store_unused(w: Writer, names: list[str]) -> None:
    for name in w.unused(names):
        any(w.attempt(accesses.store, name) for _ in range(3))


def _condition(w: Writer) -> str:
    return f"{small_scalar(w, 3)} {w.pick('==', '!=', '<')} 1"


def _update(w: Writer, name: str) -> None:
    shape, dtype = w[name].shape, w[name].dtype
    operator = "^" if dtype is BOOL else w.pick("+", "+", "-") if dtype.is_float else w.pick(*"+^*")
    if w.chance(0.25):
        w.write(f"{name} = {operand(w, shape, dtype, exact=True)}")
    else:
        step = operand(w, shape, dtype) if w.chance(0.8) or dtype is BOOL else "3"
        w.write(f"{name} = {name} {operator} {step}")


def _body(w: Writer, carried: list[str], may_leave: bool = False) -> None:
    known = len(w.variables)
    statements(w, w.between(0, 2))
    for name in carried:
        w.attempt(_update, name)
        if may_leave and w.chance(0.25):
            with w.block(f"if {_condition(w)}:"):
                w.write(w.pick("break", "break", "continue", "continue", "return"), run=False)
    if len(carried) == 2 and w.chance(0.3):
        a, b = carried
        if (w[a].shape, w[a].dtype) == (w[b].shape, w[b].dtype):
            w.write(f"{a}, {b} = {b}, {a}")
    if w.chance(0.05):
        w.write("debug_barrier()")
    store_unused(w, w.variables[known:])


def _carry(w: Writer) -> list[str]:
    return [w.let(some(w, lambda t: True)) for _ in range(w.pick(1, 1, 2))]


def _range(w: Writer, counter: str) -> str:
    trips = w.pick(0, 1, 2, 3, 3, 4, 5)
    if w.chance(0.15):
        w.scope[counter] = w[counter].to(I64)
        return f"range({w.parameter(trips)}.to(i64))"
    start, step = w.pick(0, 0, 1, 4), w.pick(1, 1, 2, 4)
    return w.pick(
        f"range({w.number(trips)})",
        f"range({small_scalar(w, 5)})",
        f"range({w.number(start)}, {w.number(start + trips * step - step // 2)}, {w.number(step)})",
        f"range({w.number(trips * step)}, 0, {w.number(-step)})",
    )


def for_loop(w: Writer) -> None:
    carried, k = _carry(w), w.counter()
    with w.block(f"for {k} in {_range(w, k)}:", k):
        _body(w, carried, may_leave=True)


def while_loop(w: Writer) -> None:
    carried, k = _carry(w), w.let("pid % 2", "k")
    with w.block(f"while {k} < {w.number(w.between(0, 4))}:", k):
        w.write(f"{k} += 1")
        _body(w, carried, may_leave=True)


def branch(w: Writer) -> None:
    carried = _carry(w)
    with w.block(f"if {_condition(w)}:"):
        _body(w, carried)
    if w.chance(0.5):
        with w.block("else:"):
            _body(w, carried)


def advancing_pointer(w: Writer) -> None:
    total = w.let(some(w, lambda t: t.dtype is not BOOL))
    shape, dtype = w[total].shape, w[total].dtype
    place = accesses.window(w, shape, distinct=False)
    base = w.buffer(dtype, 3)
    carries_offsets = w.chance(0.3)
    moving = w.let(f"{'pid' if carries_offsets else base} + {place.offsets}", "p")
    fetch = f"load({f'{base} + ' * carries_offsets}{moving}, {place.mask})"
    k = w.counter()
    with w.block(f"for {k} in {_range(w, k)}:", k):
        steps = [w.number(w.pick(1, 2, 4, 16, 64)), k, f"{small_scalar(w, 3)} * 4"]
        advance = f"{moving} += {w.pick(*steps, steps[0], along(0, shape) if shape else k)}"
        for line in [f"{total} += {fetch}", advance][:: w.pick(1, 1, -1)]:
            w.write(line)
    if w.chance(0.3):
        w.let(fetch)


def row_loop(w: Writer) -> None:
    """Fills a tile one row at a time, from the rows that a tile of indices names."""
    rows, columns = w.shape(2)
    require(rows <= 130, "a long loop")
    dtype, axis = any_dtype(w), w.pick(0, 0, 0, 1)
    shape = (rows, columns)[:: -1 if axis else 1]
    indices = w.let(below(w, accesses.load(w, (rows,), w.pick(I32, I64), 60), 11), "j")
    result = w.let(w.pick(f"zeros({shape}, {dtype})", operand(w, shape, dtype, exact=True)))
    column = w.let(f"arange(0, {columns})", "j")
    mask = accesses.random_mask(w, [column], (columns,))
    start = w.pick(0, 0, 0, w.between(0, rows))
    stop = w.pick(str(rows), str(rows), w.number(w.between(0, rows)), small_scalar(w, rows + 1))
    k = w.counter()
    with w.block(f"for {k} in range({w.number(start)}, {stop}, {w.pick(1, 1, 1, 2)}):", k):
        index = w.let(w.pick(f"get_element({indices}, ({k},))", f"{indices}[{k}]", k), "j")
        stride = w.number(w.pick(columns, columns + 1, -(-columns // 16) * 16))
        mask = w.pick(mask, mask, f"{index} < 8")
        row = w.let(f"load({w.buffer(dtype)} + {index} * {stride} + {column}, {mask})", "r")
        if w.chance(0.3):
            row = w.let(f"({row} + {w.pick(index, k, column, f'max({row}, axis=0)')})", "r")
            row = f"{row}.to({dtype})"
        if w.chance(0.5):
            w.write(f"{result}[{':, ' * axis}{k}] = {row}")
        else:
            part, at = (f"{row}[:, None]", f"0, {k}") if axis else (f"{row}[None, :]", f"{k}, 0")
            sizes = (columns, 1) if axis else (1, columns)
            w.write(f"{result} = insert_slice({result}, {part}, ({at}), {sizes}, (1, 1))")


_NESTING: dict[Callable[[Writer], None], int] = {
    for_loop: 2,
    while_loop: 1,
    branch: 1,
    advancing_pointer: 1,
    row_loop: 1,
    indexed_load: 4,
}
