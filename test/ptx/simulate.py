"""Runs PTX on NumPy arrays in the simulator, through test/Simulator/RunPtx.cpp."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

BUILD = Path(os.environ.get("TILE_BUILD_DIR", Path(__file__).resolve().parents[2] / "build"))


class Fault(Exception):
    pass


@dataclass
class TensorMap:
    """A tiled view of a whole array. The box has the array's order of axes."""

    array: np.ndarray
    box: tuple
    swizzle: int = 0


def run(ptx, arguments, grid=1, block=32, entry="k", heap_megabytes=None, **options):
    """Launches an entry and updates the arrays. `arguments` maps names to values, in order."""
    command = [BUILD / "bin" / "run-ptx"]
    if heap_megabytes:
        if b"__asan_init" in command[0].read_bytes():
            pytest.skip("a sanitized program cannot start under a memory limit")
        command = ["prlimit", f"--data={heap_megabytes << 20}", *command]
    memory, buffers, parameters, arrays = bytearray(), [], [], {}
    for name, value in arguments.items():
        array = value.array if isinstance(value, TensorMap) else value
        if not isinstance(array, np.ndarray):
            parameters.append({"bytes": value.tobytes().hex()})
            continue
        if id(array) not in arrays:
            memory += bytes(-len(memory) % 16)
            arrays[id(array)] = array, len(memory)
            memory += array.tobytes()
        place = {"offset": arrays[id(array)][1], "element": array.itemsize}
        about = {"name": name, "size": array.nbytes, "shape": array.shape}
        buffers.append({**place, **about, "read_only": not array.flags.writeable})
        if isinstance(value, TensorMap):
            place |= {"extents": array.shape[::-1], "strides": array.strides[-2::-1]}
            place |= {"box": value.box[::-1], "swizzle": value.swizzle}
        parameters.append(place)

    request = {"ptx": ptx, "entry": entry, "memory": memory.hex(), "buffers": buffers}
    request |= {"grid": np.ravel(grid).tolist(), "block": np.ravel(block).tolist()}
    request |= {"parameters": parameters, **options}
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    reply = json.loads(done.stdout)
    after = bytes.fromhex(reply.pop("memory"))
    for array, offset in arrays.values():
        if array.flags.writeable:
            array.flat = np.frombuffer(after, array.dtype, array.size, offset)
    if "fault" in reply:
        raise Fault(reply["fault"])
    return SimpleNamespace(**reply)


def kernel(body, parameters="x y", directives="", before=""):
    """Wraps statements in an entry. Line n of `body` is line n of the file k.tile.

    Each pointer parameter is in the register of its name. %tid, %pid and %smem hold the thread's
    number, the block's, and the address of dynamic shared memory; NAME_at points to the thread's
    own 32-bit word of a buffer, and %smem_at to its word of shared memory.
    """
    names = parameters.split()
    setup = "".join(
        f".reg .b64 {n}, {n}_at; ld.param.u64 {n}, [{n}_]; mad.wide.s32 {n}_at, %tid, 4, {n};\n"
        for n in names
    )
    lines = "".join(f".loc 1 {n} 1\n{line}\n" for n, line in enumerate(body.splitlines(), 1))
    return f""".version 8.7
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 smem[];
{before}
.visible .entry k({", ".join(f".param .u64 {n}_" for n in names)}) {directives} {{
.reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<64>, %tid, %pid, %smem, %smem_at; .reg .b64 %rd<8>;
mov.u32 %tid, %tid.x; mov.u32 %pid, %ctaid.x; mov.u32 %smem, smem;
mad.lo.s32 %smem_at, %tid, 4, %smem;
{setup}{lines}}}
.file 1 "k.tile"
"""


def faults(pattern, line=None):
    """Expects a fault that matches, at that line of a `kernel`."""
    place = "" if line is None else rf"^k\.tile:{line}:1: error: .*"
    return pytest.raises(Fault, match=place + pattern)


def without(ptx, pattern):
    """The PTX with every statement that matches taken out."""
    shorter, count = re.subn(rf"(@!?%\w+\s+)?{pattern}[^;]*;", "", ptx)
    assert count, f"the PTX has no {pattern}"
    return shorter


def to_bf16(values):
    """The bits of the nearest bfloat16 numbers."""
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def from_bf16(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)


def from_e4m3(bits):
    exponent, fraction = (bits >> 3 & 15).astype(int), (bits & 7) / 8
    size = np.where(exponent, (1 + fraction) * 2.0 ** (exponent - 7), fraction / 64)
    return np.where(bits & 127 == 127, np.nan, np.where(bits & 128, -size, size))


def from_e5m2(bits):
    return (bits.astype(np.uint16) << 8).view(np.float16)
