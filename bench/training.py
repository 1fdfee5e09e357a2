"""Runs `steps` for each model under both compilers, each in a process with empty caches.

They compile at the same time, each on one core. Then they take turns on the GPU to be timed.
"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tilec

from . import ROOT

NAMES = "GPT", "Llama block", "ResNet"
COMMANDS = {"triton": ["-m", "bench.steps"], "tilec": ["-m", "tilec", "-m", "bench.steps"]}
ROUNDS = 9
LOSS_TOLERANCE = 2e-3
Report = dict[str, Any]
Comparison = Callable[[Path, Path], float]


class Trainer(contextlib.AbstractContextManager["Trainer"]):
    def __init__(self, name: str, compiler: str, folder: Path) -> None:
        folder.mkdir()
        self.gradients = folder / "gradients.pt"
        paths = [str(Path(tilec.__file__).parents[1]), os.environ.get("PYTHONPATH")]
        env = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            **{f"{c}_CACHE_DIR": str(folder / c) for c in ("TORCHINDUCTOR", "TRITON", "TILE")},
        }
        command = [sys.executable, *COMMANDS[compiler], name, str(self.gradients)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, cwd=ROOT, env=env)

    def read(self) -> Report:
        """Its next report; an empty one if it has died."""
        lines = (line for line in self._process.stdout or () if line.startswith(b"{"))
        return dict(json.loads(next(lines, "{}")))

    def time(self) -> Report:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(b"\n")
        return self.read()

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.communicate()


def measure(selected: Callable[[str], bool]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        pairs = {
            name: {
                who: running.enter_context(Trainer(name, who, Path(folder, f"{index}-{who}")))
                for who in COMMANDS
            }
            for index, name in enumerate(filter(selected, NAMES))
        }
        if not pairs:
            return {}
        differ = _load_comparison()
        reports = {name: {who: t.read() for who, t in pair.items()} for name, pair in pairs.items()}
        rows = {name: _race(name, pair, reports[name], differ) for name, pair in pairs.items()}
    machines = (report.get("machine") for pair in reports.values() for report in pair.values())
    return {"machine": next(filter(None, machines), ""), "models": rows}


def _race(
    name: str, pair: dict[str, Trainer], reports: dict[str, Report], differ: Comparison
) -> Report:
    rounds = [{who: trainer.time() for who, trainer in pair.items()} for _ in range(ROUNDS)]
    row: Report = {"failures": [f"{who} did not finish" for who in pair if not rounds[-1][who]]}
    if not row["failures"]:
        row = {"failures": [*find_failures(reports["triton"], reports["tilec"])]}
        row["gradient_difference"] = differ(*(t.gradients for t in pair.values()))
        for who, report in reports.items():
            row[who] = {key: report[key] for key in ("losses", "compilations", "by_triton")}
            row[who]["gradient_error"] = max(report["errors"].values())
            row[who]["compile_s"] = round(report["compile_s"], 2)
            for key in "step_ms", "gpu_ms":
                row[who][key] = round(statistics.median(times[who][key] for times in rounds), 3)
    print(f"{name}: {row}", flush=True)
    return row


def find_failures(theirs: Report, ours: Report) -> Iterator[str]:
    """Rounding to bf16 moves gradients by percents, so both are held against eager f32."""
    if ours["by_triton"] or not ours["compilations"]:
        yield f"under tilec, Triton compiled {ours['by_triton']} of {ours['compilations']} kernels"
    if not theirs["by_triton"]:
        yield "Triton's kernels were not found in its cache"
    for step, (expected, found) in enumerate(zip(theirs["losses"], ours["losses"], strict=True)):
        if not abs(found - expected) <= LOSS_TOLERANCE * abs(expected):
            yield f"the loss of step {step + 1} is {found:.5g}, and Triton's {expected:.5g}"
    for name, allowed in theirs["errors"].items():
        if not (error := ours["errors"][name]) <= 2 * allowed + 1e-3:
            yield f"the gradient of {name} is off by {error:.2g}, and Triton's by {allowed:.2g}"


def _load_comparison() -> Comparison:
    """Imports PyTorch late, while the trainers compile."""
    import torch

    from . import timing

    def load(path: Path) -> torch.Tensor:
        return torch.cat([gradient.flatten() for gradient in torch.load(path).values()])

    return lambda theirs, ours: timing.relative_error(load(ours), load(theirs))
