"""What needs no GPU: compile time beside Triton's, how it grows, and the simulator's speed."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

import tilec

from . import EXAMPLES, triton_kernels
from .growing import GROWING

REPEATS = 5

# Types of the run-time parameters (`:16` promises a multiple of 16), constants, and warps.
COMPILED: dict[str, tuple[list[str], dict[str, Any], int]] = {
    "fill": (["*fp32:16", "i32:16", "i32:16"], dict(BX=256, BY=16), 8),
    "gather": (["*fp32:16", "*i32:16", "*fp32:16", "i32:16", "i32:16"], dict(ROWS=2, COLS=1024), 4),
    "popcount": (["*i32:16", "*fp32:16", "i32", "i32:16"], dict(BLOCK=1024), 4),
    "softmax": (2 * ["*bf16:16"] + ["i32:16"], dict(BLOCK=4096), 8),
    "matmul": (
        3 * ["*bf16:16"] + 5 * ["i32:16"],
        dict(a_col=1, b_col=1, BM=128, BN=256, BK=64, PRECISION="tf32"),
        8,
    ),
    "attention": (
        4 * ["*bf16:16"] + ["i32:16", "fp32"],
        dict(BM=128, BN=128, DEPTH=128, PADDED=128, CAUSAL=True),
        8,
    ),
}

# A child's peak memory starts at its parent's, so a bare interpreter does the measuring.
STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(1e3 * (time.perf_counter() - start), usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def measure(selected: Callable[[str], bool], tile_opt: str) -> dict[str, Any]:
    def rows(kind: str, names: Any, row: Callable[[str], object]) -> dict[str, object]:
        results = {}
        for name in (name for name in names if selected(f"{kind} {name}")):
            results[name] = row(name)
            print(f"{kind} {name}: {results[name]}", flush=True)
        return results

    examples = sorted(path.name for path in EXAMPLES.glob("*.tile"))
    cores = len(os.sched_getaffinity(0))
    return {
        "machine": f"{cores} {platform.machine()} cores, Triton {triton.__version__}",
        "compile": rows("compile", COMPILED, lambda name: _compile_times(tile_opt, name)),
        "examples": rows("example", examples, lambda name: _run(tile_opt, EXAMPLES / name)),
        "growth": rows("growth", GROWING, lambda name: _growth(tile_opt, name)),
        "simulator": rows("simulate", ["f32", "f16"], _simulate_dot),
    }


def _run(tile_opt: str, *words: object, output: object = os.devnull) -> dict[str, float]:
    """The time and peak memory of a whole tile-opt process."""
    command = [tile_opt, *map(str, words), "--arch", "sm_90a", "--emit=ptx", "-o", str(output)]
    command = [sys.executable, "-S", "-c", STOPWATCH, *command]
    runs = [map(float, subprocess.check_output(command).split()) for _ in range(REPEATS)]
    milliseconds, megabytes = map(statistics.median, zip(*runs, strict=True))
    return {"milliseconds": round(milliseconds, 1), "megabytes": round(megabytes, 1)}


def _ptxas_milliseconds(ptx: str) -> float:
    return _median_milliseconds(lambda: tilec._native.assemble(ptx, 90))


def _median_milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return round(statistics.median(times), 1)


def _compile_times(tile_opt: str, name: str) -> dict[str, float]:
    """Both compilers get the same source and the same facts, and the same ptxas gets their PTX."""
    types, constants, warps = COMPILED[name]
    flags = ["--kernel", name, "--signature", ",".join(types), "--num-warps", warps]
    flags += [f"-D{key}={value!r}" for key, value in constants.items()]
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "kernel.ptx")
        ours = _run(tile_opt, triton_kernels.__file__, *flags, output=ptx)
        our_ptx = ptx.read_text()
    runs = [_triton_compile(name) for _ in range(REPEATS)]
    return {
        "tilec": ours["milliseconds"],
        "triton": round(statistics.median(milliseconds for milliseconds, _ in runs), 1),
        "tilec ptxas": _ptxas_milliseconds(our_ptx),
        "triton ptxas": _ptxas_milliseconds(runs[0][1]),
    }


def _triton_compile(name: str) -> tuple[float, str]:
    """Milliseconds from source to PTX in this warm process with an empty cache, and the PTX."""
    types, constants, warps = COMPILED[name]
    kernel, remaining = getattr(triton_kernels, name), iter(types)
    signature, facts = {}, {}
    for position, parameter in enumerate(kernel.arg_names):
        given = "constexpr" if parameter in constants else next(remaining)
        signature[parameter], _, multiple = given.partition(":")
        if multiple:
            facts[position,] = [["tt.divisibility", int(multiple)]]

    reports: list[Any] = []
    knobs = triton.knobs
    with tempfile.TemporaryDirectory() as folder, knobs.cache.scope(), knobs.compilation.scope():
        knobs.cache.dir = folder
        knobs.compilation.listener = lambda **report: reports.append(report["times"])
        source = triton.compiler.ASTSource(kernel, signature, constants, facts)
        ptx = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": warps}).asm["ptx"]
    lowering = sum(spent for stage, spent in reports[0].lowering_stages if stage != "cubin")
    return (reports[0].ir_initialization + lowering) / 1e3, ptx


def _growth(tile_opt: str, what: str) -> dict[str, object]:
    results: dict[str, object] = {}
    count, write = GROWING[what]
    with tempfile.TemporaryDirectory() as folder:
        for size in count, 10 * count:
            source = Path(folder, "growing.tile")
            source.write_text(write(size))
            results[str(size)] = _run(tile_opt, source)
    return results


def _simulate_dot(dtype: str) -> float:
    """Milliseconds for the matmul example at 100x200 times 200x300, once it is compiled."""
    element = np.dtype({"f32": "float32", "f16": "float16"}[dtype])
    random = np.random.default_rng(0)
    a, b = (random.standard_normal(shape).astype(element) for shape in ((100, 200), (200, 300)))
    c = np.zeros((100, 300), element)
    kernels = tilec.load(EXAMPLES / "matmul.tile")
    matmul = kernels.matmul if dtype == "f32" else kernels.matmul_f16

    def run() -> None:
        matmul(a, b, c, 100, 300, 200, 200, 1, 300, 1)

    run()
    np.testing.assert_allclose(c, a.astype(float) @ b, atol=300 * np.finfo(element).eps)
    return _median_milliseconds(run)
