"""A Triton program for `libraries`: it calls other projects' kernels, unchanged.

It runs the jobs that its arguments name, once standard input has ended.
"""

import contextlib
import importlib
import json
import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
import triton

from . import timing
from .layers import make_layers
from .serving import VLLM

BATCH, TOKENS, HEADS, DEPTH = 2, 4096, 16, 128
LIGER = make_layers(BATCH * TOKENS, 4096, 14336, DEPTH, 128256, torch.bfloat16, "cuda")


def random(*features: int) -> torch.Tensor:
    return torch.randn(BATCH, TOKENS, *features, dtype=torch.bfloat16, device="cuda")


def decay(*features: int) -> torch.Tensor:
    return F.logsigmoid(random(*features).float() + 3)


def queries_keys_values() -> list[torch.Tensor]:
    return [random(HEADS, DEPTH) for _ in range(3)]


def step(
    module: str, name: str, inputs: list[torch.Tensor], trains: bool = True, **options: Any
) -> None:
    function = getattr(importlib.import_module(f"fla.ops.{module}"), name)
    outputs = function(*(tensor.requires_grad_(trains) for tensor in inputs), **options)
    if trains:
        out = outputs[0] if isinstance(outputs, tuple) else outputs
        out.backward(torch.randn_like(out))


delta_step = partial(step, use_qk_l2norm_in_kernel=True)

FLA: dict[str, Callable[[], None]] = {
    "attention": lambda: step("attn", "parallel_attn", queries_keys_values()),
    "linear attention": lambda: step("simple_gla", "chunk_simple_gla", queries_keys_values()),
    "GLA": lambda: step("gla", "chunk_gla", [*queries_keys_values(), decay(HEADS, DEPTH)]),
    "delta rule": lambda: delta_step(
        "delta_rule", "chunk_delta_rule", [*queries_keys_values(), random(HEADS).sigmoid()]
    ),
    # The package refuses this one's backward pass under Triton 3.6 on Hopper.
    "gated delta rule": lambda: delta_step(
        "gated_delta_rule",
        "chunk_gated_delta_rule",
        [*queries_keys_values(), decay(HEADS), random(HEADS).sigmoid()],
        trains=False,
    ),
    "HGRN": lambda: step("hgrn", "fused_recurrent_hgrn", [random(2048), decay(2048)]),
}


def train_layer(name: str) -> None:
    LIGER[name]().train()


def attend(attention: Callable[..., torch.Tensor], depth: int, dtype: torch.dtype) -> None:
    shape = 4, HEADS, TOKENS, depth
    out = attention(
        *(torch.randn(shape, dtype=dtype, device="cuda").requires_grad_() for _ in "qkv")
    )
    out.backward(torch.randn_like(out))


def flex(window: int, depth: int) -> None:
    module = importlib.import_module("torch.nn.attention.flex_attention")

    def sees(batch: Any, head: Any, query: Any, key: Any) -> Any:
        return (key <= query) & (query - key < window)

    blocks = module.create_block_mask(sees, None, None, TOKENS, TOKENS)
    compiled = torch.compile(module.flex_attention, dynamic=False)
    attend(partial(compiled, block_mask=blocks), depth, torch.bfloat16)


def tutorial() -> None:
    attention = importlib.import_module("fused_attention").attention
    attend(lambda q, k, v: attention(q, k, v, True, DEPTH**-0.5, False), DEPTH, torch.float16)


JOBS: dict[str, Callable[[], None]] = {
    **FLA,
    **VLLM,
    **{name: partial(train_layer, name) for name in LIGER},
    "FlexAttention, causal": partial(flex, TOKENS, 128),
    "FlexAttention, window": partial(flex, 1024, 64),
    "tutorial": tutorial,
}


def take_one_configuration() -> None:
    """Tuning takes minutes. Each tuner gets the first that fits, from the middle of its list."""
    prune = triton.runtime.Autotuner.prune_configs

    def choose(tuner: Any, kwargs: dict[str, Any]) -> Any:
        configs = list(prune(tuner, kwargs))
        middle = len(configs) // 2
        for config in configs[middle:] + configs[:middle]:
            with contextlib.suppress(triton.TritonError):
                arguments = tuner.nargs | kwargs | config.all_kwargs() | {"warmup": True}
                tuner.fn.run(**arguments)._init_handles()
                return [config]
        return configs[:1]

    triton.runtime.Autotuner.prune_configs = choose
    triton.runtime.Autotuner._bench = lambda *args, **kwargs: [0.0] * 3


def main(jobs: list[str]) -> None:
    take_one_configuration()
    for package, own in ("fla.ops", FLA), ("liger_kernel.ops", LIGER):
        if own.keys() & jobs:
            importlib.import_module(package)
    sys.stdin.read()
    failed = []
    for job in jobs:
        torch.manual_seed(0)
        try:
            JOBS[job]()
        except Exception:
            traceback.print_exc()
            failed.append(job)
    print(json.dumps({"machine": timing.describe_machine(), "failed": failed}))


if __name__ == "__main__":
    main(sys.argv[1:])
