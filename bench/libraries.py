"""Runs `programs` under `python -m tilec --compare`, for each library that is installed.

Compiling takes most of the time. So each job first runs in a process of its own, only to fill both
compilers' disk caches. One more process then runs them all, with the GPU to itself.
"""

import contextlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tilec

from . import ROOT

JOBS = {
    "fla": ["GLA", "delta rule", "gated delta rule", "linear attention", "attention", "HGRN"],
    "liger_kernel": ["RMSNorm", "LayerNorm", "SwiGLU", "GeGLU", "RoPE", "cross-entropy"],
    "torch": ["FlexAttention, causal", "FlexAttention, window"],
    "vllm": ["AWQ", "fp8 MoE"],
    "fused_attention": ["tutorial"],
}


def measure(selected: Callable[[str], bool]) -> dict[str, Any]:
    installed = [package for package in JOBS if importlib.util.find_spec(package)]
    if not installed:
        raise SystemExit("bench: error: install PyTorch, and the libraries to compare")
    jobs = [job for package in installed for job in JOBS[package] if selected(f"{package} {job}")]
    if not jobs:
        return {}
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        rows = Path(folder, "rows.json")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        timed = running.enter_context(_start(["--json", str(rows)], jobs, pipes))
        silence = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        for process in [running.enter_context(_start([], [job], silence)) for job in jobs]:
            process.wait()
        said = timed.communicate()[0]
        if timed.returncode:
            raise SystemExit("bench: error: the comparison did not finish")
        results: dict[str, Any] = json.loads(said.splitlines()[-1])
        return results | {"launches": [*map(_shorten, json.loads(rows.read_text())["launches"])]}


def _start(options: list[str], jobs: list[str], streams: dict[str, Any]) -> subprocess.Popen[bytes]:
    folders = [str(Path(tilec.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
    command = [sys.executable, "-m", "tilec", "--compare", *options, "-m", "bench.programs", *jobs]
    return subprocess.Popen(command, cwd=ROOT, env=env, **streams)


def _shorten(row: dict[str, Any]) -> dict[str, Any]:
    kept = {name: row[name] for name in ("kernel", "result", "triton_us", "tilec_us")}
    return {"library": row["module"].partition(".")[0], **kept}
