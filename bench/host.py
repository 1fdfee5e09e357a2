"""What needs no GPU: compile time beside Triton's, how it grows, and the simulator's speed."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

import tilec

from . import EXAMPLES, triton_kernels
from .growing import GROWING

ROUNDS = 21

Cost = dict[str, float]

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
        "examples": rows("example", examples, lambda name: _example(tile_opt, name)),
        "growth": rows("growth", GROWING, lambda name: _growth(tile_opt, name)),
        "simulator": rows("simulate", ["f32", "f16"], _simulate_dot),
    }


def _typical(*contestants: Callable[[], Cost]) -> list[Cost]:
    """They take turns, since a shared machine's speed drifts, and each keeps its median round.

    The best round would favour short runs, which fit between the machine's busy moments.
    """
    rounds = [[contestant() for contestant in contestants] for _ in range(ROUNDS)]
    return [
        sorted(costs, key=lambda cost: cost["milliseconds"])[ROUNDS // 2]
        for costs in zip(*rounds, strict=True)
    ]


def _run(tile_opt: str, *words: object, output: object = os.devnull) -> Cost:
    """The time and peak memory of a whole tile-opt process."""
    command = [tile_opt, *map(str, words), "--arch", "sm_90a", "--emit=ptx", "-o", str(output)]
    printed = subprocess.check_output([sys.executable, "-S", "-c", STOPWATCH, *command])
    milliseconds, megabytes = map(float, printed.split())
    return {"milliseconds": round(milliseconds, 1), "megabytes": round(megabytes, 1)}


def _time(work: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    work()
    return {"milliseconds": round(1e3 * (time.perf_counter() - start), 1)}


def _example(tile_opt: str, name: str) -> Cost:
    return _typical(partial(_run, tile_opt, EXAMPLES / name))[0]


def _compile_times(tile_opt: str, name: str) -> dict[str, float]:
    """Both compilers get the same source and the same facts, and the same ptxas gets their PTX."""
    types, constants, warps = COMPILED[name]
    flags = ["--kernel", name, "--signature", ",".join(types), "--num-warps", warps]
    flags += [f"-D{key}={value!r}" for key, value in constants.items()]
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "tilec.ptx"), Path(folder, "triton.ptx")

        def assemble(ptx: Path) -> Cost:
            return _time(partial(tilec._native.assemble, ptx.read_text(), 90))

        contestants: dict[str, Callable[[], Cost]] = {
            "tilec": partial(_run, tile_opt, triton_kernels.__file__, *flags, output=ours),
            "triton": partial(_triton_compile, name, theirs),
            "tilec ptxas": partial(assemble, ours),
            "triton ptxas": partial(assemble, theirs),
        }
        costs = _typical(*contestants.values())
    return {who: cost["milliseconds"] for who, cost in zip(contestants, costs, strict=True)}


def _triton_compile(name: str, output: Path) -> Cost:
    """From source to PTX in this warm process, with an empty cache."""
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
    output.write_text(ptx)
    return {"milliseconds": round((reports[0].ir_initialization + lowering) / 1e3, 1)}


def _growth(tile_opt: str, what: str) -> dict[str, Cost]:
    count, write = GROWING[what]
    with tempfile.TemporaryDirectory() as folder:
        sources = {str(size): Path(folder, f"{size}.tile") for size in (count, 10 * count)}
        for size, source in sources.items():
            source.write_text(write(int(size)))
        costs = _typical(*(partial(_run, tile_opt, source) for source in sources.values()))
    return dict(zip(sources, costs, strict=True))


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
    return _typical(partial(_time, run))[0]["milliseconds"]
