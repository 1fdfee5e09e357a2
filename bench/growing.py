"""Programs of any size, to see how compile time grows."""

from collections.abc import Callable

# Each statement has its own place in memory, or feeds the next, so none can be dropped.
SUM = "value = value * value + load(x + {i} * n + at, at < n)"
COPY = "store(out + {i} * n + at, load(x + {i} * n + at, at < n) * 2, at < n)"
REDUCTION = "value -= sum(value, 0)"
BRANCH = """if n % ({i} + 2) == 0:
        value = value * value + load(x + {i} * 512 + at)"""
LOOP = """for _ in range(n):
        value += load(x + at)
        x += n"""


def _kernel(statement: str, count: int = 20, elements: int = 512, name: str = "grown") -> str:
    lines = [
        f"@kernel\ndef {name}(x: ptr[f32], out: ptr[f32], n: i32):",
        f"at = program_id(0) * {elements} + arange(0, {elements})",
        "value = load(x + at, at < n)",
        *(statement.format(i=i) for i in range(count)),
        "store(out + at, value, at < n)\n",
    ]
    return "\n    ".join(lines)


# The smaller count, and the source for a count.
GROWING: dict[str, tuple[int, Callable[[int], str]]] = {
    "sums of loads": (50, lambda count: _kernel(SUM, count)),
    "copies": (50, lambda count: _kernel(COPY, count)),
    "reductions": (30, lambda count: _kernel(REDUCTION, count)),
    "branches": (50, lambda count: _kernel(BRANCH, count)),
    "loops": (20, lambda count: _kernel(LOOP, count)),
    "kernels": (5, lambda count: "".join(_kernel(SUM, name=f"k{i}") for i in range(count))),
    "elements in a tile": (1024, lambda count: _kernel(SUM, elements=count)),
}
