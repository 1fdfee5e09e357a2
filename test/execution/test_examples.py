"""The examples give what they say, and the commands in their comments run."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
rng = np.random.default_rng(0)


def normal(*shape):
    return rng.standard_normal(shape, np.float32)


def to_bf16(x):
    return (x.view(np.uint32) >> 16).astype(np.uint16), "bf16"


def from_bf16(bits):
    return (bits[0].astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.tile")), ids=lambda path: path.stem)
def test_the_command_in_the_comment(tile_run, path):
    command = re.search(r"tile-run (.*)", path.read_text().replace("\\\n#", ""))
    file, *words = shlex.split(command[1])
    assert re.search(r"\d", tile_run(EXAMPLES.parent / file, *words).stdout)


@pytest.mark.parametrize("kernel", ["fill", "fill_2d"])
@pytest.mark.parametrize(("height", "width", "bx", "by"), [(16, 16, 4, 4), (13, 19, 5, 3)])
def test_fill(run, kernel, height, width, bx, by):
    out = np.zeros((height, width), np.float32)
    run(EXAMPLES / "fill.tile", kernel=kernel, out=out, width=width, count=out.size, BX=bx, BY=by)
    row, col = np.indices(out.shape)
    np.testing.assert_array_equal(out, row // by * -(-width // bx) + col // bx + 1)


@pytest.mark.parametrize(("r", "b"), [(4, 24), (3, 1500)])
def test_popcount(run, r, b):
    x, out = rng.integers(-(2**31), 2**31, (r, b), np.int32), np.zeros(b, np.float32)
    x[:, :2] = -1, -(2**31)
    run(EXAMPLES / "popcount.tile", x=x, out=out, R=r, B=b)
    assert out[:2].tolist() == [32, 1]
    assert out.tolist() == [n.bit_count() for n in np.bitwise_or.reduce(x.view(np.uint32)).tolist()]


@pytest.mark.parametrize("kernel", ["gather", "gather_2d"])
@pytest.mark.parametrize(("width", "rows", "grid"), [(16, 326, 40), (37, 64, None)])
def test_gather(run, kernel, width, rows, grid):
    src, index = normal(10, width), rng.integers(0, 10, 1024, np.int32)
    out = np.zeros((1024, width), np.float32)
    values = dict(src=src, index=index, out=out, count=1024, width=width, ROWS=rows)
    run(EXAMPLES / "gather.tile", kernel=kernel, grid=grid, **values)
    np.testing.assert_array_equal(out, src[index])


@pytest.mark.parametrize(
    ("kernel", "narrow", "widen", "tolerance"),
    [
        ("matmul", np.copy, np.float64, 1e-4),
        ("matmul_f16", np.float16, np.float64, 1e-3),
        ("matmul_bf16", to_bf16, from_bf16, 1e-2),
    ],
    ids=["f32", "f16", "bf16"],
)
def test_matmul(run, kernel, narrow, widen, tolerance):
    a, b, c = narrow(normal(100, 200)), narrow(normal(300, 200)), narrow(normal(100, 300))
    sizes = dict(M=100, N=300, K=200, a_m=200, a_k=1, b_k=1, b_n=200)
    run(EXAMPLES / "matmul.tile", kernel=kernel, a=a, b=b, c=c, **sizes)
    np.testing.assert_allclose(widen(c), widen(a) @ widen(b).T, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("kernel", ["by_element", "by_row", "by_column"])
def test_the_naive_products_agree_bit_for_bit(run, kernel):
    a, b, c = normal(100, 200), normal(200, 300), normal(100, 300)
    run(EXAMPLES / "matmul.tile", kernel=kernel, a=a, b=b, c=c, M=100, N=300, K=200)
    in_order = (a[:, :, None] * b).cumsum(1, np.float64)[:, -1]
    np.testing.assert_array_equal(c, in_order.astype(np.float32))


def test_softmax(run):
    x, out = normal(3, 326) * 4 + 100, normal(3, 326)
    run(EXAMPLES / "softmax.tile", x=x, out=out, rows=3, width=326)
    np.testing.assert_allclose(out, softmax(x.astype(np.float64)), rtol=1e-5)
    x, out = to_bf16(normal(2, 4099)), to_bf16(normal(2, 4099))
    run(
        EXAMPLES / "softmax.tile",
        kernel="softmax_bf16",
        x=x,
        out=out,
        rows=2,
        width=4099,
        BLOCK=4099,
    )
    np.testing.assert_allclose(from_bf16(out), softmax(from_bf16(x)), rtol=1e-2)


def test_layer_norm(run):
    x, gain, bias, out = normal(3, 200), normal(200), normal(200), normal(3, 200)
    run(EXAMPLES / "layer_norm.tile", x=x, gain=gain, bias=bias, out=out, rows=3, width=200)
    want = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + bias
    np.testing.assert_allclose(out, want, atol=1e-5)


def test_transpose(run):
    x, out = normal(70, 131), normal(131, 70)
    run(EXAMPLES / "transpose.tile", x=x, out=out, rows=70, cols=131)
    np.testing.assert_array_equal(out, x.T)


@pytest.mark.parametrize(("length", "d", "causal"), [(200, 64, False), (150, 72, True)])
def test_attention(run, length, d, causal):
    q, k, v, out = (to_bf16(normal(2, length, d)) for _ in range(4))
    values = dict(q=q, k=k, v=v, out=out, heads=2, length=length, scale=0.125, D=d, CAUSAL=causal)
    run(EXAMPLES / "attention.tile", **values)
    scores = from_bf16(q) @ from_bf16(k).transpose(0, 2, 1) * 0.125
    seen = np.tri(length, dtype=bool) | (not causal)
    want = softmax(np.where(seen, scores, -np.inf)) @ from_bf16(v)
    np.testing.assert_allclose(from_bf16(out), want, atol=2e-2)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int64])
def test_popc_counts_within_the_width_of_its_type(run, dtype):
    x, out = np.array([-1, np.iinfo(dtype).min, 5], dtype), np.zeros(3, np.int32)
    kernel = """
        @kernel(grid=1)
        def k(x, out):
            store(out + arange(0, 3), popc(load(x + arange(0, 3))))
    """
    run(kernel, x=x, out=out)
    np.testing.assert_array_equal(out, [8 * x.itemsize, 1, 2])
