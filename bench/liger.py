"""Times liger-kernel's layers, forward and backward, at the sizes of Llama 3 8B.

The drop-in cannot be undone, so each compiler has a process of its own. They take turns.
"""

import multiprocessing
import statistics
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from typing import Any

import torch

from tilec import dropin

from . import timing
from .layers import Layer, make_layers

TOLERANCE = 2e-2
ROUNDS = 9
LAYERS = make_layers(8192, 4096, 14336, 128, 128256, torch.bfloat16, "cuda")


@lru_cache(maxsize=1)
def _layer(name: str) -> Layer:
    torch.manual_seed(0)
    return LAYERS[name]()


def _find_error(name: str) -> float:
    error = _layer(name).worst_error()
    torch.cuda.empty_cache()  # The other process needs the room.
    return error


def _time(name: str) -> tuple[float, float]:
    train = _layer(name).train
    return timing.microseconds(train, 30), timing.gpu_microseconds(train)


def _race(name: str, workers: dict[str, ProcessPoolExecutor]) -> dict[str, float]:
    for compiler, worker in workers.items():
        if not (error := worker.submit(_find_error, name).result()) <= TOLERANCE:
            raise SystemExit(f"bench: error: {name} under {compiler} is wrong by {error:.3g}")
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        for compiler, worker in workers.items():
            whole, on_gpu = worker.submit(_time, name).result()
            times[compiler].append(whole)
            times[f"{compiler} on the GPU"].append(on_gpu)
    medians = {what: round(statistics.median(seen), 2) for what, seen in times.items()}
    print(f"{name}: {medians}", flush=True)
    return medians


def measure(selected: Callable[[str], bool]) -> dict[str, Any]:
    spawn = multiprocessing.get_context("spawn")
    with (
        ProcessPoolExecutor(1, spawn) as triton,
        ProcessPoolExecutor(1, spawn, initializer=dropin.install) as tilec,
    ):
        workers = {"triton": triton, "tilec": tilec}
        rows = {name: _race(name, workers) for name in LAYERS if selected(name)}
    return {"machine": timing.describe_machine(), "layers": rows}
