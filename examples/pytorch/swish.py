"""A PyTorch layer whose forward and backward passes are tile kernels.

    python examples/pytorch/swish.py

It runs on the GPU if there is one, and otherwise in the simulator.
"""

from typing import Any

import torch

import tilec
from tilec import const, f32, i32, ptr

tuned = tilec.autotune([tilec.Config({"BLOCK": block}) for block in (512, 2048)], key=["n"])


@tuned
@tilec.jit
def forward(x: ptr, y: ptr, n: i32, BLOCK: const):
    at = program_id(0) * BLOCK + arange(0, BLOCK)
    value = load(x + at, at < n).to(f32)
    store(y + at, value * sigmoid(value), at < n)


@tuned
@tilec.jit
def backward(x: ptr, dy: ptr, dx: ptr, n: i32, BLOCK: const):
    at = program_id(0) * BLOCK + arange(0, BLOCK)
    value = load(x + at, at < n).to(f32)
    gate = sigmoid(value)
    store(dx + at, load(dy + at, at < n) * gate * (1 + value * (1 - gate)), at < n)


def grid(arguments: dict[str, Any]) -> tuple[int]:
    return (tilec.cdiv(arguments["n"], arguments["BLOCK"]),)


class Swish(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        x = x.contiguous()
        ctx.save_for_backward(x)
        y = torch.empty_like(x)
        forward[grid](x, y, x.numel())
        return y

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        (x,) = ctx.saved_tensors
        dx = torch.empty_like(x)
        backward[grid](x, dy.contiguous(), dx, x.numel())
        return dx


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randn(30, 100, device=device, requires_grad=True)
    ours, theirs = Swish.apply(x), torch.nn.functional.silu(x)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x) for y in (ours, theirs)))
    print(f"Forward and backward match PyTorch on {device}, with {forward.best_config.kwargs}.")


if __name__ == "__main__":
    main()
