"""Kernels from a `.tile` or Triton file, which is read and never run."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from ._native import Declaration, Program
from .kernel import Kernel
from .symbols import Resolver

StrPath = str | os.PathLike[str]


class FileKernel(Kernel):
    def __init__(self, declaration: Declaration, parse: Callable[[], Program]) -> None:
        names = [parameter.name for parameter in declaration.parameters]
        super().__init__(declaration.name, names, declaration.defaults)
        self._parse = parse

    def parse(self, resolver: Resolver) -> Program:
        return self._parse()


class Module:
    """A file's kernels, as attributes. Iterating gives them in source order."""

    def __init__(self, path: str, kernels: Iterable[Kernel]) -> None:
        self.__path = path
        vars(self).update({kernel.__name__: kernel for kernel in kernels})

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        known = ", ".join(kernel.__name__ for kernel in self) or "none"
        raise AttributeError(f"{self.__path} has no kernel '{name}'; it has {known}")

    def __iter__(self) -> Iterator[Kernel]:
        return (value for value in vars(self).values() if isinstance(value, Kernel))

    def __repr__(self) -> str:
        return f"<kernels of {self.__path}>"


def load(
    path: StrPath, *, include: Iterable[StrPath] = (), defines: Mapping[str, object] | None = None
) -> Module:
    """Reads a file's kernels.

    `include` lists folders to search for its imports, and `defines` fixes module-level names.
    """
    file = os.path.abspath(path)
    folders = [os.path.abspath(folder) for folder in include]
    constants = {name: Resolver()(value) for name, value in (defines or {}).items()}
    parse = partial(Program.from_source, Path(file).read_bytes(), file, folders, constants)
    return Module(file, (FileKernel(declaration, parse) for declaration in parse().kernels))
