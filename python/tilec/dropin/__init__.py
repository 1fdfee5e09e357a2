"""Makes `import triton` give a Triton whose kernels tilec compiles and launches."""

import importlib.machinery
import os
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from . import redirect, substitute

# Triton for Ascend keeps the slice operations here.
_ASCEND = "triton.language.extra.cann"


def install(in_children: bool = False) -> None:
    """Takes effect now if Triton is imported, and otherwise when it is."""
    if in_children:
        folders = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH", "")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    # With this set, `triton.jit` would hand kernels to Triton's interpreter.
    os.environ.pop("TRITON_INTERPRET", None)
    sys.meta_path.insert(0, _Finder())
    if "triton" in sys.modules:
        redirect.apply(sys.modules["triton"])


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self._substitutes = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "triton":
            real = importlib.machinery.PathFinder.find_spec(name, path)
            if real and real.loader:
                real.loader = _RedirectingLoader(real.loader)
                return real
            self._substitutes = True
        if f"{name}.".startswith(f"{_ASCEND}.") or (self._substitutes and substitute.has(name)):
            return ModuleSpec(name, substitute.SubstituteLoader(), is_package=True)
        return None


class _RedirectingLoader(Loader):
    def __init__(self, real: Loader) -> None:
        self._real = real

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        redirect.apply(module)
