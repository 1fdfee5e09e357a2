"""Jobs for `programs`: two of vLLM's kernels, at the sizes of a served model."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import triton.language as tl

random = partial(torch.randn, device="cuda")


def layer(name: str) -> Any:
    return importlib.import_module(f"vllm.model_executor.layers.{name}")


def awq(depth: int = 4096, columns: int = 14336, group: int = 128) -> None:
    packed, zeros = (
        torch.randint(2**31 - 1, (rows, columns // 8), dtype=torch.int32, device="cuda")
        for rows in (depth, depth // group)
    )
    scales = random(depth // group, columns).half()
    for tokens, splits in (16, 8), (512, 1):
        inputs = random(tokens, depth).half()
        layer("quantization.awq_triton").awq_gemm_triton(inputs, packed, scales, zeros, splits)


def fp8_moe(tokens: int = 4096, experts: int = 64, columns: int = 1536, depth: int = 2048) -> None:
    top_k, rows, block = 8, 64, 128
    count = tokens * top_k
    tiles = {"BLOCK_SIZE_M": rows, "BLOCK_SIZE_N": block, "BLOCK_SIZE_K": block}
    layer("fused_moe.fused_moe").invoke_fused_moe_triton_kernel(
        A=random(tokens, depth).to(torch.float8_e4m3fn),
        B=random(experts, columns, depth).to(torch.float8_e4m3fn),
        C=random(tokens, top_k, columns).bfloat16(),
        A_scale=random(tokens, depth // block),
        B_scale=random(experts, columns // block, depth // block),
        topk_weights=random(tokens, top_k),
        sorted_token_ids=torch.randperm(count, device="cuda").int(),
        expert_ids=(torch.arange(0, count, rows, device="cuda") * experts // count).int(),
        num_tokens_post_padded=torch.tensor([count], dtype=torch.int32, device="cuda"),
        mul_routed_weight=True,
        top_k=top_k,
        config=tiles | {"GROUP_SIZE_M": 16, "num_warps": 4, "num_stages": 3},
        compute_type=tl.bfloat16,
        use_fp8_w8a8=True,
        use_int8_w8a8=False,
        use_int8_w8a16=False,
        use_int4_w4a16=False,
        per_channel_quant=False,
        block_shape=[block, block],
    )


VLLM: dict[str, Callable[[], None]] = {"AWQ": awq, "fp8 MoE": fp8_moe}
