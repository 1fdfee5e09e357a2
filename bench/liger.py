"""Times liger-kernel's layers, forward and backward, at the sizes of Llama 3 8B."""

from collections.abc import Callable
from typing import Any

import torch

from tilec import dropin

from . import timing
from .layers import make_layers

TOLERANCE = 2e-2


def measure(selected: Callable[[str], bool]) -> dict[str, Any]:
    layers = make_layers(8192, 4096, 14336, 128, 128256, torch.bfloat16, "cuda")
    rows: dict[str, dict[str, float]] = {name: {} for name in layers if selected(name)}
    for compiler in "triton", "tilec":
        if compiler == "tilec":
            dropin.install()  # This is all that `python -m tilec` does, and it cannot be undone.
        for name, times in rows.items():
            torch.manual_seed(0)
            layer = layers[name]()
            if not (error := layer.worst_error()) <= TOLERANCE:
                raise SystemExit(f"bench: error: {name} under {compiler} is wrong by {error:.3g}")
            times |= timing.race({compiler: layer.train})
            times[f"{compiler} on the GPU"] = timing.gpu_microseconds(layer.train)
            print(f"{name}: {times}, error {error:.2g}", flush=True)
    return {"machine": timing.describe_machine(), "layers": rows}
