"""A program with its arguments, and what NumPy says that it computes."""

import copy
import itertools
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .dtypes import I32
from .library import BUILTINS
from .memory import Buffer, Contents, Pointer
from .tiles import Tile

KERNEL = "generated"


@dataclass
class Case:
    helpers: list[str] = field(default_factory=list)
    body: str = ""
    scalars: dict[str, int] = field(default_factory=dict)
    buffers: dict[str, Contents] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """For each parameter that updates a buffer in place, that buffer."""
    grid: tuple[int, int] = (1, 1)
    flags: list[str] = field(default_factory=list)
    """For tile-run. None of them may change the result."""

    @property
    def parameters(self) -> list[str]:
        names = set(re.findall(r"\w+", self.body))
        return [name for name in (*self.buffers, *self.aliases, *self.scalars) if name in names]

    @property
    def definition(self) -> str:
        lines = self.body.splitlines()
        return "\n    ".join([f"def {KERNEL}({', '.join(self.parameters)}):", *lines]) + "\n"

    @property
    def source(self) -> str:
        used = [text for text in self.helpers if re.findall(r"\w+", text)[1] in self.body]
        return "\n\n".join([*used, "@kernel\n" + self.definition])


def execute(text: str, scope: dict[str, Any]) -> None:
    """Runs tile source as Python, where assigning to a subscript would change every alias."""
    python = re.sub(r"(?m)^( *)(\w+)(\[.*\] = )", r"\1\2 = copy(\2); \2\3", text)
    python = re.sub(r"(?m)^( *while )", r"\1next(patience) and ", python)
    with np.errstate(all="ignore"):
        exec(python, scope)


def make_scope(case: Case, x: int, y: int) -> dict[str, Any]:
    """The names that the program at one point of the grid sees, other than its parameters."""
    scope = BUILTINS | {
        "copy": copy.copy,
        "patience": itertools.repeat(True, 1000),  # Shrinking may leave a loop with no end.
        "program_id": lambda axis: Tile((x, y)[axis], I32),
        "num_programs": lambda axis: Tile(case.grid[axis], I32),
    }
    execute("\n".join(case.helpers), scope)
    return scope


@dataclass
class Expectation:
    buffers: dict[str, Buffer]
    may_fuse: bool


def evaluate(case: Case) -> Expectation:
    """Raises `Undefined` unless the case has exactly one right result."""
    parameters = case.parameters
    buffers = {name: Buffer(case.buffers[name]) for name in parameters if name in case.buffers}
    rounded_products = Tile.rounded_products
    for program, (x, y) in enumerate(itertools.product(*map(range, case.grid))):
        scope = make_scope(case, x, y)
        execute(case.definition, scope)
        arguments = [
            Tile(case.scalars[name], I32)
            if name in case.scalars
            else Pointer(
                buffers[case.aliases.get(name, name)], program, np.array(0), name in case.aliases
            )
            for name in parameters
        ]
        with np.errstate(all="ignore"):
            scope[KERNEL](*arguments)
    return Expectation(buffers, Tile.rounded_products == rounded_products)
