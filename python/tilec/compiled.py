"""A kernel compiled for one kind of call."""

import base64
import json
import os
from collections.abc import Callable
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from . import _native, cache, devices
from ._native import HOST, Call, Entries, Executable, Stage
from .progress import Progress
from .symbols import Watch


class Lowered(NamedTuple):
    """A kernel after the front end."""

    name: str
    ir: str
    device: int
    watches: list[Watch]
    launch: Callable[..., "CompiledKernel"]  # the kernel's own, with this call's launch options


class CompiledKernel:
    """What a launch returns. Its properties show what the compiler made of the kernel."""

    def __init__(self, lowered: Lowered, entries: Entries) -> None:
        self.name, self.ir, self.device, self.watches, _ = self._lowered = lowered
        self._entries = entries

        # The IR holds all that source, helpers, globals, facts, options and architecture decide.
        ptxas = _native.find_ptxas() if self.device != HOST else ""
        tools = [_identify(path) for path in (ptxas, _native.find_libdevice())]
        self._key = cache.key_of(_native.build_id(), self.ir, entries.name, tools)
        code = cache.read("kernels", self._key)
        if code is None:
            code = self._compile(assemble=bool(ptxas))
            cache.write("kernels", self._key, code)

        self.ptx: str = code["ptx"]
        self.cubin = base64.b64decode(code["cubin"])
        self._description: str = code["description"]
        self._executable = Executable(self._description, self.ptx, self.cubin)
        self.try_launch: Callable[[Call, object], bool] = (
            self._simulate if self.device == HOST else self._executable.launch
        )
        """Launches, unless the call does not meet the conditions that this code assumes."""

    @property
    def description(self) -> dict[str, Any]:
        """Parameters, block size and shared memory, as `tile-opt --emit=json` gives them."""
        description: dict[str, Any] = json.loads(self._description)
        return description

    @property
    def digest(self) -> str:
        """Equal for kernels that run the same code, whichever build compiled them."""
        return cache.key_of(self.ptx, self.cubin, self._description)

    @property
    def nvvm(self) -> str:
        return self._text(Stage.NVVM)

    @property
    def llvm(self) -> str:
        return self._text(Stage.LLVM)

    @property
    def remarks(self) -> list[str]:
        """Which path each load, store and dot took, and why not a faster one."""
        return _native.compile_ir(self.ir, self._entries, Stage.NVVM, True).remarks

    @property
    def asm(self) -> dict[str, str | bytes]:
        """The stages under Triton's names for them."""
        return {"ttir": self.ir, "llir": self.llvm, "ptx": self.ptx, "cubin": self.cubin}

    @property
    def n_regs(self) -> int | None:
        """Registers of a thread; None in the simulator."""
        return None if self.device == HOST else self._executable.load(self.device)[0]

    @property
    def n_spills(self) -> int | None:
        """32-bit words of a thread's local memory; None in the simulator."""
        return None if self.device == HOST else self._executable.load(self.device)[1] // 4

    @cached_property
    def plain(self) -> "CompiledKernel":
        """The same kernel, with no conditions."""
        return CompiledKernel(self._lowered, Entries.PLAIN)

    @property
    def metadata(self) -> SimpleNamespace:
        """The block's `num_warps` and bytes of `shared` memory, as Triton names them."""
        entry = self.description["kernels"][0]["entries"][0]
        warps, shared = entry["threads"] // 32, entry["shared_bytes"]
        return SimpleNamespace(name=self.name, num_warps=warps, shared=shared)

    def __getitem__(self, grid: object) -> Callable[..., "CompiledKernel"]:
        """Launches the kernel with the same options. It takes every argument, constants too."""
        return partial(self._lowered.launch, grid)

    def _init_handles(self) -> None:
        """Triton programs call this before they read `n_regs`, which here loads the code itself."""

    def __repr__(self) -> str:
        return f"<compiled kernel {self.name} {self._key[:12]}>"

    def _text(self, stage: Stage) -> str:
        return _native.compile_ir(self.ir, self._entries, stage, False).text

    def _compile(self, assemble: bool) -> dict[str, Any]:
        result = _native.compile_ir(self.ir, self._entries, Stage.PTX, False)
        ptx = result.text
        cubin = _native.assemble(ptx, devices.architecture(self.device)) if assemble else b""
        return {
            "ptx": ptx,
            "cubin": base64.b64encode(cubin).decode(),
            "description": result.description,
        }

    def _simulate(self, call: Call, grid: object) -> bool:
        with Progress(f"simulating {self.name}") as progress:
            return self._executable.simulate(call, grid, devices.step_limit(), progress)


def _identify(tool: str) -> object:
    if not os.path.exists(tool):
        return None
    status = os.stat(tool)
    return tool, status.st_size, status.st_mtime_ns
