"""The workloads: their data, the library's call, and each compiler's launch and configurations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from triton.tools.tensor_descriptor import TensorDescriptor

import tilec
from tilec import cdiv, next_power_of_2

from . import EXAMPLES
from . import triton_kernels as peers
from .timing import Call

Config = tuple[int, ...]


class Launch:
    """A launch that can be repeated, or only compiled. With no grid, the kernel declares one."""

    def __init__(self, kernel: Any, grid: tuple[int, ...] | None, /, *args: Any, **kwargs: Any):
        self.kernel, self.grid, self.args, self.kwargs = kernel, grid, args, kwargs

    def __call__(self) -> None:
        (self.kernel[self.grid] if self.grid else self.kernel)(*self.args, **self.kwargs)


Launches = dict[str, Callable[..., Launch]]


class Between(Launch):
    """A launch that is timed together with the small ones that it needs before and after."""

    def __init__(self, before: Launch, main: Launch, after: Launch):
        super().__init__(main.kernel, main.grid, *main.args, **main.kwargs)
        self.before, self.after = before, after

    def __call__(self) -> None:
        self.before()
        super().__call__()
        self.after()


@dataclass
class Workload:
    work: float
    unit: str  # "GB/s" where `work` counts bytes, "TFLOP/s" where it counts operations
    out: Tensor
    expected: Callable[[], Tensor]
    tolerance: float
    library: Call
    configs: list[Config]
    launches: Launches  # by compiler, from a configuration's numbers
    library_out: Callable[[], Tensor] | None = None  # laid out as `out`, to compare their errors


@cache
def example(file: str, kernel: str | None = None) -> tilec.Kernel:
    return getattr(tilec.load(EXAMPLES / f"{file}.tile"), kernel or file)  # type: ignore[no-any-return]


def both(launch: Callable[..., Launch], ours: Any, theirs: Any) -> Launches:
    return {"triton": partial(launch, theirs), "tilec": partial(launch, ours)}


def fill(device: str, side: int) -> Workload:
    out = torch.empty(side, side, device=device)

    def launch(kernel: Any, bx: int, by: int, warps: int) -> Launch:
        grid = (side // bx * side // by,)
        return Launch(kernel, grid, out, side, side * side, BX=bx, BY=by, num_warps=warps)

    def expected() -> Tensor:
        line = torch.arange(side, device=device)
        return (line[:, None] // 16 * (side // 256) + line // 256 + 1).float()

    configs: list[Config] = [(256, 16, warps) for warps in (4, 8, 16)]
    launches = both(launch, example("fill"), peers.fill)
    return Workload(out.nbytes, "GB/s", out, expected, 0, partial(out.fill_, 1), configs, launches)


def gather(device: str, length: int, width: int, configs: list[Config]) -> Workload:
    table, out = torch.randn(2, length, width, device=device)
    indices = torch.randperm(length, dtype=torch.int32, device=device)

    def launch(kernel: Any, rows: int, cols: int, warps: int) -> Launch:
        grid = cdiv(length, rows), cdiv(width, cols)
        return Launch(kernel, grid, table, indices, out, length, width, rows, cols, num_warps=warps)

    library = partial(torch.index_select, table, 0, indices, out=out)
    launches = both(launch, example("gather"), peers.gather)
    moved = 2 * out.nbytes + indices.nbytes
    return Workload(moved, "GB/s", out, lambda: table[indices], 0, library, configs, launches)


def popcount(device: str, height: int, width: int) -> Workload:
    words = torch.randint(-(2**31), 2**31, (height, width), dtype=torch.int32, device=device)
    out = torch.empty(width, device=device)

    def launch(kernel: Any, block: int, warps: int) -> Launch:
        grid = (cdiv(width, block),)
        return Launch(kernel, grid, words, out, height, width, block, num_warps=warps)

    def expected() -> Tensor:
        counts = torch.zeros_like(out)
        for bit in range(32):
            counts += (words >> bit & 1).any(0)
        return counts

    library = partial(torch.sum, words.view(torch.float32), 0, out=out)
    configs: list[Config] = [(512, 4), (1024, 4), (2048, 8), (4096, 8)]
    launches = both(launch, example("popcount"), peers.popcount)
    return Workload(words.nbytes + out.nbytes, "GB/s", out, expected, 0, library, configs, launches)


def softmax(device: str, height: int, width: int) -> Workload:
    logits, out = torch.randn(2, height, width, dtype=torch.bfloat16, device=device)

    def launch(kernel: Any, warps: int) -> Launch:
        sizes = (
            (width, next_power_of_2(width)) if kernel is peers.softmax else (height, width, width)
        )
        return Launch(kernel, (height,), logits, out, *sizes, num_warps=warps)

    library = partial(torch.softmax, logits, 1)
    configs: list[Config] = [(2,), (4,), (8,), (16,)]
    launches = both(launch, example("softmax", "softmax_bf16"), peers.softmax)
    return Workload(2 * out.nbytes, "GB/s", out, library, 1e-2, library, configs, launches)


def transpose(device: str, side: int) -> Workload:
    source, out = torch.randn(2, side, side, device=device)

    def launch(kernel: Any, block: int, warps: int) -> Launch:
        grid = side // block, side // block
        return Launch(kernel, grid, source, out, side, side, block, num_warps=warps)

    library = partial(out.copy_, source.T)
    configs: list[Config] = [(32, 4), (64, 4), (64, 8), (128, 8)]
    launches = both(launch, example("transpose"), peers.transpose)
    return Workload(2 * out.nbytes, "GB/s", out, source.t, 0, library, configs, launches)


# BM, BN, BK, warps, stages
TINY: list[Config] = [(16, 16, 64, 2, 3), (16, 32, 32, 4, 4), (32, 32, 32, 4, 4)]
SMALL: list[Config] = [
    (64, 128, 64, 4, 4),
    (128, 64, 64, 4, 4),
    (64, 64, 128, 4, 4),
    (128, 128, 64, 4, 4),
]
LARGE: list[Config] = [
    (128, 256, 64, 8, 3),
    (128, 256, 64, 8, 4),
    (256, 128, 64, 8, 3),
    (128, 128, 64, 4, 4),
    (128, 128, 64, 8, 3),
]
IEEE: list[Config] = [
    (128, 128, 16, 8, 3),
    (128, 64, 32, 4, 3),
    (64, 128, 32, 4, 3),
    (128, 256, 16, 8, 3),
    (64, 64, 32, 4, 3),
]
TF32: list[Config] = [(128, 256, 32, 8, 3), (128, 128, 32, 4, 4), (128, 128, 32, 8, 3)]
# BM, BN, warps, stages
FP8_LARGE: list[Config] = [(128, 128, 8, 4), (128, 128, 8, 5), (64, 128, 4, 4)]
FP8_SMALL: list[Config] = [(64, 32, 4, 8), (64, 32, 4, 16), (64, 16, 4, 8), (32, 32, 4, 8)]


def product_launch(
    kernel: Any, args: tuple[Any, ...], out: Tensor, *config: int, **fixed: Any
) -> Launch:
    bm, bn, bk, warps, stages = config
    *batch, m, n = out.shape
    grid = cdiv(m, bm) * cdiv(n, bn), *batch
    return Launch(
        kernel, grid, *args, BM=bm, BN=bn, BK=bk, num_warps=warps, num_stages=stages, **fixed
    )


def matmul(
    device: str, kind: str, m: int, n: int, k: int, configs: list[Config], transposed: str = ""
) -> Workload:
    dtype = torch.bfloat16 if kind == "bf16" else torch.float32
    random = partial(torch.randn, dtype=dtype, device=device)
    a = random(k, m).T if "A" in transposed else random(m, k)
    b = random(n, k).T if "B" in transposed else random(k, n)
    out = random(m, n)

    def launch(kernel: Any, *config: int) -> Launch:
        args = a, b, out, m, n, k, *a.stride(), *b.stride()
        precision = {} if kind == "bf16" else {"PRECISION": "ieee" if kind == "f32" else "tf32"}
        return product_launch(kernel, args, out, *config, **precision)

    def launch_descriptors(bm: int, bn: int, bk: int, warps: int, stages: int) -> Launch:
        views = map(TensorDescriptor.from_tensor, (a, b, out), ([bm, bk], [bk, bn], [bm, bn]))
        resident = torch.cuda.get_device_properties().multi_processor_count if a.is_cuda else 1
        grid = (min(resident, cdiv(m, bm) * cdiv(n, bn)),)
        options = {"num_warps": warps, "num_stages": stages}
        return Launch(peers.matmul_descriptors, grid, *views, m, n, k, bm, bn, bk, **options)

    launches = both(
        launch, example("matmul", "matmul_bf16" if kind == "bf16" else "matmul"), peers.matmul
    )
    if kind == "bf16" and not transposed and n % 8 == k % 8 == 0:
        launches["triton descriptors"] = launch_descriptors
    torch.backends.cuda.matmul.allow_tf32 = kind == "tf32"
    tolerance = {"bf16": 1e-2, "tf32": 2e-3, "f32": 1e-5}[kind]
    library, expected = partial(torch.mm, a, b, out=out), lambda: a.double() @ b.double()
    return Workload(2 * m * n * k, "TFLOP/s", out, expected, tolerance, library, configs, launches)


def linear_relu(device: str, side: int) -> Workload:
    a, b, out = torch.randn(3, side, side, dtype=torch.bfloat16, device=device)
    bias = torch.randint(-64, 64, (side,), dtype=a.dtype, device=device)

    def launch(kernel: Any, *config: int) -> Launch:
        return product_launch(kernel, (a, b, bias, out, side, side, side), out, *config)

    def expected() -> Tensor:
        return (a.double() @ b.double() + bias).relu()

    library = partial(torch._addmm_activation, bias, a, b, out=out)  # cuBLASLt's fused epilogue
    launches = both(launch, tilec.jit(peers.linear_relu), peers.linear_relu)
    return Workload(2 * side**3, "TFLOP/s", out, expected, 1e-2, library, LARGE, launches)


def batched(device: str, batch: int, side: int) -> Workload:
    a, b, out = torch.randn(3, batch, side, side, dtype=torch.bfloat16, device=device)

    def launch(kernel: Any, *config: int) -> Launch:
        return product_launch(kernel, (a, b, out, side, side, side), out, *config)

    library, expected = partial(torch.bmm, a, b, out=out), lambda: a.double() @ b.double()
    launches = both(launch, tilec.jit(peers.batched), peers.batched)
    return Workload(2 * batch * side**3, "TFLOP/s", out, expected, 1e-2, library, LARGE, launches)


def attention(device: str, depth: int, causal: bool, shape: Config = (4, 16, 4096)) -> Workload:
    batch, heads, length = shape
    q, k, v, out = torch.randn(4, *shape, depth, dtype=torch.bfloat16, device=device)

    def launch(kernel: Any, bm: int, bn: int, warps: int, stages: int) -> Launch:
        if kernel is peers.attention:
            rest: tuple[float, ...] = (
                length,
                depth**-0.5,
                bm,
                bn,
                depth,
                next_power_of_2(depth),
                causal,
            )
        else:
            rest = batch * heads, length, depth**-0.5, depth, causal, bm, bn
        args = q, k, v, out, *rest
        return Launch(
            kernel, (length // bm, batch * heads), *args, num_warps=warps, num_stages=stages
        )

    def library() -> Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION if q.is_cuda else SDPBackend.MATH):
            return F.scaled_dot_product_attention(q, k, v, is_causal=causal)

    work = (2 if causal else 4) * q.numel() * length
    configs: list[Config] = [(128, 64, 8, 3), (128, 128, 8, 3), (128, 128, 8, 2), (64, 64, 4, 3)]
    launches = both(launch, example("attention"), peers.attention)
    return Workload(work, "TFLOP/s", out, library, 2e-2, library, configs, launches)


def attention_backward(
    device: str, depth: int, causal: bool, shape: Config = (4, 16, 4096)
) -> Workload:
    heads, length, scale = shape[0] * shape[1], shape[2], depth**-0.5
    random = partial(torch.randn, dtype=torch.bfloat16, device=device)
    q, k, v, out, dout = (random(*shape, depth) for _ in range(5))
    gradients = random(3, *shape, depth)
    dq, dk, dv = gradients
    lse, delta = torch.empty(2, *shape, device=device)
    dq_sum = torch.empty_like(q, dtype=torch.float32)
    if device != "meta":
        example("attention")(q, k, v, out, heads, length, scale, depth, causal, lse=lse)

    def launch(bm: int, bn: int, warps: int, stages: int) -> Launch:
        step = partial(example, "attention_backward")
        args = q, k, v, dout, lse, delta, dq_sum, dk, dv, heads, length, scale, depth, causal
        return Between(
            Launch(step("prepare"), None, out, dout, delta, dq_sum, heads * length, depth),
            Launch(step(), None, *args, bm, bn, num_warps=warps, num_stages=stages),
            Launch(step("finish"), None, dq_sum, dq, dq.numel(), scale),
        )

    def backward_of(backend: SDPBackend, dout: Tensor, *inputs: Tensor) -> Callable[[], Any]:
        leaves = [x.detach().requires_grad_() for x in inputs]
        with sdpa_kernel(backend):
            result = F.scaled_dot_product_attention(*leaves, is_causal=causal)
        return partial(torch.autograd.grad, result, leaves, dout, retain_graph=True)

    def expected() -> Tensor:
        # Head by head, since the scores of all would not fit.
        parts = zip(*(x.double().flatten(0, 1).split(1) for x in (dout, q, k, v)), strict=True)
        each = [torch.stack(backward_of(SDPBackend.MATH, *part)()) for part in parts]
        return torch.cat(each, 1).view_as(gradients)

    backend = SDPBackend.CUDNN_ATTENTION if q.is_cuda else SDPBackend.MATH
    library = backward_of(backend, dout, q, k, v)
    work = (5 if causal else 10) * q.numel() * length
    configs: list[Config] = [(64, 128, 8, 3), (64, 128, 8, 2)]
    configs += [(96, 128, 8, 3)] if depth <= 64 else []
    launches: Launches = {"tilec": launch}
    return Workload(
        work, "TFLOP/s", gradients, expected, 1e-2, library, configs, launches,
        library_out=lambda: torch.stack(library()),
    )  # fmt: skip


def matmul_fp8(device: str, m: int, n: int, k: int, configs: list[Config]) -> Workload:
    a, b = (torch.randn(rows, k, device=device).to(torch.float8_e4m3fn) for rows in (m, n))
    a_scales = torch.rand(cdiv(k, 128), m, device=device)
    b_scales = torch.rand(cdiv(n, 128), cdiv(k, 128), device=device)
    out = torch.empty(m, n, dtype=torch.bfloat16, device=device)

    def launch(bm: int, bn: int, warps: int, stages: int) -> Launch:
        args = a, b, a_scales, b_scales, out, m, n, k, bm, bn
        return Launch(example("matmul_fp8"), None, *args, num_warps=warps, num_stages=stages)

    def expected() -> Tensor:
        row, step = (torch.arange(size, device=device) // 128 for size in (n, k))
        return (a.double() * a_scales[step].T) @ (b.double() * b_scales[row][:, step]).T

    library = partial(torch._scaled_mm, a, b.T, a_scales.T, b_scales.T, out_dtype=out.dtype)
    launches: Launches = {"tilec": launch}
    work = 2 * m * n * k
    return Workload(work, "TFLOP/s", out, expected, 5e-3, library, configs, launches, library)


def moe(device: str, groups: int, rows: int, n: int, k: int, is_even: bool) -> Workload:
    """The library gets its rows already gathered. Neither side's time includes the sorting."""
    count, top_k = groups * rows, 2
    random = partial(torch.randn, dtype=torch.bfloat16, device=device)
    x, w, out = random(count // top_k, k), random(groups, n, k), random(count, n)
    integers = partial(torch.empty, dtype=torch.int32, device=device)
    ranks = torch.randperm(count, device=device)
    choices = (ranks // rows if is_even else ranks**2 * groups // count**2).int()
    by_expert = choices.argsort(stable=True)
    gathered = x[by_expert // top_k]
    ends = (choices <= torch.arange(groups, device=device)[:, None]).sum(1, dtype=torch.int32)

    def launch(bm: int, bn: int, bk: int, warps: int, stages: int) -> Launch:
        blocks = count // bm + groups
        order, experts = integers(blocks * bm), integers(blocks)
        if device != "meta":
            example("moe", "sort_choices")(choices, order, experts, count, blocks, groups, bm)
        args = x, w, order, experts, out, count, blocks, n, k, top_k, bm, bn, bk
        return Launch(example("moe"), None, *args, num_warps=warps, num_stages=stages)

    def expected() -> Tensor:
        parts = zip(gathered.tensor_split(ends[:-1].tolist()), w, strict=True)
        return torch.cat([a.double() @ b.double().T for a, b in parts])[by_expert.argsort()]

    library = partial(torch._grouped_mm, gathered, w.mT, ends)
    configs = [*LARGE, (128, 192, 64, 8, 4)]
    launches: Launches = {"tilec": launch}
    return Workload(
        2 * count * n * k, "TFLOP/s", out, expected, 5e-3, library, configs, launches,
        library_out=lambda: library()[by_expert.argsort()],
    )  # fmt: skip


def matmul_w4(device: str, m: int, n: int, k: int) -> Workload:
    """The library gets the weights widened to bf16, so it reads four times the bytes."""
    group = 128
    a = torch.randn(m, k, dtype=torch.bfloat16, device=device)
    words = torch.randint(-(2**15), 2**15, (k // group, n, group // 4), device=device).short()
    scales = torch.rand(k // group, n, dtype=a.dtype, device=device)
    out = torch.empty(m, n, dtype=a.dtype, device=device)
    bits = torch.cat([words >> shift & 15 for shift in (0, 4, 8, 12)], 2)
    w = ((bits - 8) * scales[:, :, None].float()).transpose(0, 1).reshape(n, k)

    def launch(bn: int, warps: int, stages: int) -> Launch:
        args = a, words.view(torch.uint16), scales, out, m, n, k, group, 16, bn
        return Launch(example("matmul_w4"), None, *args, num_warps=warps, num_stages=stages)

    library, expected = partial(F.linear, a, w.to(a.dtype)), lambda: a.double() @ w.double().T
    configs: list[Config] = [(64, 4, 8), (32, 2, 8), (32, 4, 8)]
    launches: Launches = {"tilec": launch}
    work = 2 * m * n * k
    return Workload(work, "TFLOP/s", out, expected, 5e-3, library, configs, launches, library)


def small_launches() -> dict[str, Call]:
    words = torch.ones(4, 24, dtype=torch.int32, device="cuda")
    out, ours = torch.empty(24, device="cuda"), example("popcount")
    return {
        "Tensor.fill_": lambda: out.fill_(1),
        "Triton": lambda: peers.popcount[(1,)](words, out, 4, 24, 32, num_warps=1),
        "tilec": lambda: ours[(1,)](words, out, 4, 24, 32, num_warps=1),
    }


def naive_products(device: str = "cuda") -> tuple[dict[str, Call], Tensor, Tensor]:
    """The calls, the matrix that they write, and the product in f64."""
    m, n, k = 100, 300, 200
    a, b, out = (torch.randn(shape, device=device) for shape in ((m, k), (k, n), (m, n)))
    calls: dict[str, Call] = {
        f"a lane per {unit}": Launch(example("matmul", f"by_{unit}"), None, a, b, out, m, n, k)
        for unit in ("element", "row", "column")
    }
    args = a, b, out, m, n, k, k, 1, n, 1
    calls["tiled `dot`"] = product_launch(example("matmul"), args, out, *TINY[-1])
    return calls, out, a.double() @ b.double()


def _with(make: Callable[..., Workload], *args: Any) -> Callable[[str], Workload]:
    return lambda device: make(device, *args)


# Each takes a device. On "meta" it allocates nothing, which is enough to compile.
WORKLOADS = {
    "fill f32 16384x16384": _with(fill, 16384),
    "gather f32 262144x1024": _with(
        gather, 262144, 1024, [(1, 1024, 4), (2, 1024, 4), (4, 1024, 8), (8, 256, 4)]
    ),
    "gather f32 16777216x16": _with(
        gather, 16777216, 16, [(32, 16, 4), (64, 16, 4), (128, 16, 4), (256, 16, 8)]
    ),
    "popcount i32 4x67108864": _with(popcount, 4, 67108864),
    "softmax bf16 65536x4096": _with(softmax, 65536, 4096),
    "softmax bf16 65536x4099": _with(softmax, 65536, 4099),
    "transpose f32 16384x16384": _with(transpose, 16384),
    "matmul f32 100x300x200": _with(matmul, "f32", 100, 300, 200, TINY),
    "matmul f32 4096x4096x4096": _with(matmul, "f32", 4096, 4096, 4096, IEEE),
    "matmul tf32 4096x4096x4096": _with(matmul, "tf32", 4096, 4096, 4096, TF32, "B"),
    "matmul bf16 1024x1024x1024": _with(matmul, "bf16", 1024, 1024, 1024, SMALL),
    **{
        f"matmul bf16 {m}x{n}x{k}": _with(matmul, "bf16", m, n, k, LARGE)
        for m, n, k in [3 * (2048,), 3 * (4096,), 3 * (8192,), (4000, 5000, 3000), 3 * (4095,)]
    },
    **{
        f"matmul bf16 4096x4096x4096 {order}": _with(matmul, "bf16", 4096, 4096, 4096, LARGE, order)
        for order in ("A^T", "B^T", "A^T B^T")
    },
    "fused bias and ReLU bf16 4096x4096x4096": _with(linear_relu, 4096),
    "batched bf16 64x1024x1024x1024": _with(batched, 64, 1024),
    "attention bf16 4x16x4096x128": _with(attention, 128, False),
    "attention bf16 4x16x4096x128 causal": _with(attention, 128, True),
    "attention bf16 4x16x4096x96": _with(attention, 96, False),
    "attention bf16 4x16x4096x72": _with(attention, 72, False),
    **{
        f"attention backward bf16 4x16x4096x{depth}{' causal' * causal}": _with(
            attention_backward, depth, causal
        )
        for depth in (64, 128)
        for causal in (False, True)
    },
    "block-scaled fp8 4096x4096x7168": _with(matmul_fp8, 4096, 4096, 7168, FP8_LARGE),
    "block-scaled fp8 32x4096x7168": _with(matmul_fp8, 32, 4096, 7168, FP8_SMALL),
    "MoE bf16 64x512x1536x2048": _with(moe, 64, 512, 1536, 2048, True),
    "MoE bf16 64x512x1536x2048 uneven": _with(moe, 64, 512, 1536, 2048, False),
    "4-bit weights 16x8192x8192": _with(matmul_w4, 16, 8192, 8192),
}
