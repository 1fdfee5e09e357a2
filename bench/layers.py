"""Six layers of the liger-kernel package, each beside the same in plain PyTorch."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

EPSILON = 1e-6


@dataclass
class Layer:
    liger: Callable[..., Any]
    reference: Callable[..., Any]
    inputs: list[Tensor]
    fixed: tuple[Tensor, ...] = ()  # further arguments, which get no gradient

    def __post_init__(self) -> None:
        with torch.no_grad():
            self._seeds = [
                torch.randn_like(out) for out in self._forward(self.reference, self.inputs)
            ]

    def _forward(self, function: Callable[..., Any], inputs: list[Tensor]) -> tuple[Tensor, ...]:
        outputs = function(*inputs, *self.fixed)
        return outputs if isinstance(outputs, tuple) else (outputs,)

    def step(
        self, function: Callable[..., Any], inputs: list[Tensor], seeds: list[Tensor]
    ) -> list[Tensor]:
        """The outputs, then the gradients. Liger may overwrite `inputs` and `seeds`."""
        leaves = [tensor.detach().requires_grad_() for tensor in inputs]
        outputs = self._forward(function, leaves)
        return [*outputs, *torch.autograd.grad(outputs, leaves, seeds)]

    def train(self) -> None:
        self.step(self.liger, self.inputs, self._seeds)

    def worst_error(self) -> float:
        """The largest relative error of an output or a gradient, against PyTorch in f32."""
        expected = self.step(
            self.reference, [x.float() for x in self.inputs], [x.float() for x in self._seeds]
        )
        found = self.step(
            self.liger, [x.clone() for x in self.inputs], [x.clone() for x in self._seeds]
        )
        pairs = zip(found, expected, strict=True)
        errors = [(ours.float() - theirs).norm() / theirs.norm() for ours, theirs in pairs]
        return float(torch.stack(errors).detach().max())


def _liger(module: str, name: str, *constants: object) -> Callable[..., Any]:
    function = getattr(importlib.import_module(f"liger_kernel.ops.{module}"), name)
    return lambda *args: function.apply(*args, *constants)


def _rotate(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, ...]:
    def turn(x: Tensor) -> Tensor:
        first, second = x.chunk(2, -1)
        return x * cos + torch.cat((-second, first), -1) * sin

    return turn(q), turn(k)


def make_layers(
    tokens: int, width: int, inner: int, head: int, words: int, dtype: torch.dtype, device: str
) -> dict[str, Callable[[], Layer]]:
    """By name, for a transformer of these sizes. Each allocates only when it is called."""

    def random(*shape: int) -> Tensor:
        return torch.randn(shape, dtype=dtype, device=device)

    def rope() -> Layer:
        angles = random(1, tokens, head // 2).repeat(1, 1, 2)
        q, k = (
            random(1, tokens, n, head).transpose(1, 2) for n in (width // head, width // head // 4)
        )
        return Layer(
            _liger("rope", "LigerRopeFunction"), _rotate, [q, k], (angles.cos(), angles.sin())
        )

    return {
        "RMSNorm": lambda: Layer(
            _liger("rms_norm", "LigerRMSNormFunction", EPSILON),
            lambda x, weight: F.rms_norm(x, [width], weight, EPSILON),
            [random(tokens, width), random(width)],
        ),
        "LayerNorm": lambda: Layer(
            _liger("layer_norm", "LigerLayerNormFunction", EPSILON),
            lambda x, weight, bias: F.layer_norm(x, [width], weight, bias, EPSILON),
            [random(tokens, width), random(width), random(width)],
        ),
        "SwiGLU": lambda: Layer(
            _liger("swiglu", "LigerSiLUMulFunction"),
            lambda gate, up: F.silu(gate) * up,
            [random(tokens, inner), random(tokens, inner)],
        ),
        "GeGLU": lambda: Layer(
            _liger("geglu", "LigerGELUMulFunction"),
            lambda gate, up: F.gelu(gate, approximate="tanh") * up,
            [random(tokens, inner), random(tokens, inner)],
        ),
        "RoPE": rope,
        "cross-entropy": lambda: Layer(
            lambda *args: _liger("cross_entropy", "LigerCrossEntropyFunction", None)(*args)[0],
            F.cross_entropy,
            [random(tokens, words)],
            (torch.randint(words, (tokens,), device=device),),
        ),
    }
