"""Kernels, and how a launch finds or compiles the code for its arguments."""

import abc
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from . import caller, devices
from ._native import HOST, Binder, Call, Declaration, Entries, Program, Slot, is_unchanged
from .arguments import adapt, is_dtype, stand_in
from .compiled import CompiledKernel, Lowered
from .options import read_options
from .symbols import Resolver

Extents = int | Sequence[int]
Grid = Extents | Callable[[dict[str, Any]], Extents]


class Launchable(abc.ABC):
    """A kernel, or `autotune` or `heuristics` around one."""

    __name__: str
    arg_names: list[str]

    def __getitem__(self, grid: Grid) -> Callable[..., CompiledKernel]:
        """`kernel[grid](*args)` launches on a grid, or on what `grid(arguments)` gives."""
        return partial(self.launch, grid)

    def __call__(self, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        """Launches on the grid that the kernel declares."""
        return self.launch(None, *args, **kwargs)

    def run(self, /, *args: Any, grid: Grid | None, warmup: bool = False, **kwargs: Any) -> Any:
        return self.warmup(*args, **kwargs) if warmup else self.launch(grid, *args, **kwargs)

    @abc.abstractmethod
    def launch(self, grid: Grid | None, /, *args: Any, **kwargs: Any) -> CompiledKernel: ...

    @abc.abstractmethod
    def warmup(self, /, *args: Any, grid: Grid | None = None, **kwargs: Any) -> Any:
        """Compiles for these arguments without a launch. A dtype may stand for an array."""

    @property
    @abc.abstractmethod
    def kernel(self) -> "Kernel":
        """The kernel under all decorators."""

    @property
    def ptx(self) -> str:
        return self.kernel.compiled.ptx

    @property
    def ir(self) -> str:
        return self.kernel.compiled.ir

    @property
    def remarks(self) -> list[str]:
        return self.kernel.compiled.remarks

    def name_arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        return {**self.kernel.defaults, **dict(zip(self.arg_names, args, strict=False)), **kwargs}


class Kernel(Launchable):
    """Compiled on demand, once for each combination of types, constants and alignments."""

    def __init__(
        self,
        name: str,
        arg_names: list[str],
        defaults: dict[str, Any],
        *,
        constants: Collection[str] = (),
        do_not_specialize: Collection[int | str] = (),
        do_not_specialize_on_alignment: Collection[int | str] = (),
        debug: bool = False,
    ) -> None:
        self.__name__ = name
        self.arg_names = arg_names
        self.defaults = defaults
        self._constants = constants
        self._unspecialized = do_not_specialize
        self._unaligned = do_not_specialize_on_alignment
        self._debug = debug
        self._variants: dict[Hashable, CompiledKernel] = {}
        self._latest: CompiledKernel | None = None

    @abc.abstractmethod
    def parse(self, resolver: Resolver) -> Program:
        """A fresh program for each compilation, so that threads share nothing."""

    def launch(self, grid: Grid | None, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        call = self._binder.bind(args, kwargs, self.defaults)
        compiled = self._find(call, kwargs)
        extents = grid(self.name_arguments(args, kwargs)) if callable(grid) else grid
        if not compiled.try_launch(call, extents):
            compiled = self._latest = compiled.plain
            compiled.try_launch(call, extents)
        return compiled

    def warmup(self, /, *args: Any, grid: Grid | None = None, **kwargs: Any) -> CompiledKernel:
        def replace(name: str, value: Any) -> Any:
            is_array = name in self.arg_names and name not in self._constant_names
            return stand_in(value) if is_array and is_dtype(value) else value

        args = (*map(replace, self.arg_names, args), *args[len(self.arg_names) :])
        kwargs = {name: replace(name, value) for name, value in kwargs.items()}
        return self._find(self._binder.bind(args, kwargs, self.defaults), kwargs)

    def place(self, named: Mapping[str, Any]) -> Call:
        """A call whose device and stream are those of a launch with these arguments."""
        return self._binder.bind(tuple(map(named.get, self.arg_names)), {}, {})

    @property
    def kernel(self) -> "Kernel":
        return self

    @property
    def compiled(self) -> CompiledKernel:
        """The code of the latest launch; before any, the code for the declared types."""
        if self._latest is None:
            self._latest = self._compile(None, {})
        return self._latest

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}({', '.join(self.arg_names)})>"

    def _find(self, call: Call, kwargs: dict[str, Any]) -> CompiledKernel:
        compiled = self._variants.get(call.key)
        if compiled is None or not is_unchanged(compiled.watches):
            # Threads that race here compile the same code, and either copy will do.
            compiled = self._variants[call.key] = self._compile(call, kwargs)
        self._latest = compiled
        return compiled

    def _compile(self, call: Call | None, kwargs: dict[str, Any]) -> CompiledKernel:
        device = call.device if call else devices.locate()[0]
        options = read_options(self.__name__, self.arg_names, kwargs)
        options.arch = devices.architecture(device)
        options.checked |= self._debug or (call is not None and device == HOST)

        resolver = Resolver()
        result = self.parse(resolver).lower(self._declaration.name, call, resolver, options)
        for line in result.printed:
            print(line)
        for warning in result.remarks:
            caller.warn(warning)
        launch = partial(
            self.launch, **{k: v for k, v in kwargs.items() if k not in self.arg_names}
        )
        lowered = Lowered(self.__name__, result.text, device, resolver.watches, launch)
        return CompiledKernel(lowered, Entries.FASTEST if call else Entries.ALL)

    @cached_property
    def _declaration(self) -> Declaration:
        kernels = self.parse(Resolver()).kernels
        return next((kernel for kernel in kernels if kernel.name == self.__name__), kernels[0])

    @cached_property
    def _constant_names(self) -> set[str]:
        return {p.name for p in self._declaration.parameters if p.is_constant} | {*self._constants}

    @cached_property
    def _binder(self) -> Binder:
        slots = [
            Slot(
                parameter.name,
                parameter.name in self._constant_names,
                parameter.is_pointer,
                parameter.dtype,
                specializes={index, parameter.name}.isdisjoint(self._unspecialized),
                specializes_on_alignment={index, parameter.name}.isdisjoint(self._unaligned),
            )
            for index, parameter in enumerate(self._declaration.parameters)
        ]
        return Binder(self.__name__, slots, adapt, devices.locate)
