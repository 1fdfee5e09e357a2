"""Tells the front end what the names in a live function mean."""

import inspect
import textwrap
from collections.abc import Callable
from functools import partial
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from ._native import DType, Symbol
from .arguments import is_a, is_dtype, plain
from .errors import CompileError
from .language import Builtin

Watch = tuple[object, str, object]  # a dict or an object, a name in it, and the value it had

_MISSING = object()
_LIBRARIES = ("triton", "tilec", "math", "builtins")


class Source:
    """A function's text, read when it is defined: its file may be edited later."""

    def __init__(self, function: FunctionType) -> None:
        name = function.__qualname__
        if function.__code__.co_name == "<lambda>":
            raise CompileError(f"{name} cannot be compiled: write it with 'def'")
        try:
            lines, self.first_line = inspect.getsourcelines(function)
        except OSError:
            raise CompileError(f"cannot read the source of {name}: define it in a file") from None
        self.text = "".join(lines)
        self.file = function.__code__.co_filename

    @staticmethod
    def of(function: FunctionType) -> "Source":
        if not hasattr(function, "_tilec_source"):
            vars(function)["_tilec_source"] = Source(function)
        source: Source = vars(function)["_tilec_source"]
        return source


def innermost_function(value: Any) -> FunctionType | None:
    """The `def` under any `jit`, `autotune`, `heuristics` and `functools.wraps`."""
    while not inspect.isfunction(value):
        inner = getattr(value, "fn", None) if not inspect.ismodule(value) else None
        if inner is None or inner is value:
            return None
        value = inner
    unwrapped = inspect.unwrap(value)
    return value if unwrapped is value else innermost_function(unwrapped)


class Resolver:
    """Answers one compilation's questions, and notes what the answers depended on."""

    def __init__(self) -> None:
        self._watches: dict[tuple[int, str], Watch] = {}

    @property
    def watches(self) -> list[Watch]:
        return list(self._watches.values())

    def __call__(self, value: Any) -> Symbol:
        value = plain(value)
        if value is None or isinstance(value, int | float | str | DType):
            return Symbol.constant(value)
        if isinstance(value, tuple | list):
            members = [self(member) for member in value]
            return Symbol.sequence(members, _fields(type(value)))
        if isinstance(value, type) and _fields(value):
            return self._named_tuple_class(value)
        if path := _library_path(value):
            return Symbol.library(path)
        if function := innermost_function(value):
            is_constexpr = is_a(value, "triton.runtime.jit", "ConstexprFunction")
            is_constexpr |= hasattr(value, "_tilec_constexpr")
            return self.function(function, value, is_constexpr)
        if is_dtype(value):
            return Symbol.unusable(f"tilec has no type {value}")
        if isinstance(value, dict | set | bytes | complex) or hasattr(value, "__dlpack__"):
            return Symbol.unusable(f"it is a {type(value).__name__}")
        return Symbol.namespace(partial(self._attribute, value))

    def function(self, function: FunctionType, wrapper: Any, is_constexpr: bool = False) -> Symbol:
        source = Source.of(function)
        scope: Callable[[str], Symbol | None] = partial(self._variable, function)
        # Triton lets a program replace the text that its wrapper holds.
        if text := getattr(wrapper, "__dict__", {}).get("_src"):
            self._watches[id(wrapper), "_src"] = vars(wrapper), "_src", text
            if not textwrap.dedent(source.text).endswith(text):
                return Symbol.function(text, f"<{function.__name__}>", 1, scope, is_constexpr)
        return Symbol.function(source.text, source.file, source.first_line, scope, is_constexpr)

    def _named_tuple_class(self, cls: Any) -> Symbol:
        defaults = SimpleNamespace(**cls._field_defaults)
        fields = [f"{name}={name}" if hasattr(defaults, name) else name for name in cls._fields]
        text = f"def {cls.__name__}({', '.join(fields)}): pass"
        scope: Callable[[str], Symbol | None] = partial(self._attribute, defaults)
        constructor = Symbol.function(text, f"<{cls.__name__}>", 1, scope, False)
        return Symbol.named_tuple_class(partial(self._attribute, cls), constructor)

    def _variable(self, function: FunctionType, name: str) -> Symbol | None:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name in cells:
            return self._attribute(cells[name], "cell_contents")
        return self._watch(function.__globals__, name, function.__globals__.get(name, _MISSING))

    def _attribute(self, holder: object, name: str) -> Symbol | None:
        return self._watch(holder, name, getattr(holder, name, _MISSING))

    def _watch(self, holder: object, name: str, value: object) -> Symbol | None:
        if value is _MISSING:
            return None
        snapshot = value.copy() if type(value) is list else value
        self._watches[id(holder), name] = holder, name, snapshot
        return self(value)


def _fields(cls: type) -> tuple[str, ...]:
    """A subclass of a named tuple could override its fields or its constructor, so it has none."""
    return vars(cls)["_fields"] if "_field_defaults" in vars(cls) else ()


def _library_path(value: Any) -> str | None:
    """The dotted name of something that the language provides itself."""
    if isinstance(value, Builtin):
        return value.path
    if isinstance(value, ModuleType):
        path = value.__name__
    else:
        named = innermost_function(value) or value
        if not hasattr(named, "__qualname__"):
            return None
        path = f"{getattr(named, '__module__', None)}.{named.__qualname__}"
    if path.partition(".")[0] not in _LIBRARIES or path.startswith("triton.tools."):
        return None
    return path.replace("tilec.language.", "tilec.")
