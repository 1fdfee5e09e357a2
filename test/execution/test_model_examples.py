"""Attention's backward pass and the fp8, expert and 4-bit products, against NumPy in f64."""

import numpy as np
import pytest

# Every finite e4m3 number that is not negative, in the order of its bits.
E4M3 = np.array([(i % 8 + 8 * (i >= 8)) * 2.0 ** (max(i // 8, 1) - 10) for i in range(127)])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def bf16(x):
    return (np.float32(x).view(np.uint32) >> 16).astype(np.uint16), "bf16"


def wide(bits):
    return (bits[0].astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def unwritten(*shape):
    return np.full(shape, np.nan, np.float32)


def assert_close(found, want, tolerance):
    """Rounding to bf16 is allowed for; `tolerance` is relative to the typical element."""
    typical = np.sqrt(np.mean(want**2)) if want.size else 0
    np.testing.assert_allclose(wide(found), want, rtol=2**-8, atol=tolerance * typical + 1e-6)


def check_attention_backward(run, examples, q, k, v, dout, causal, tolerance, **tiles):
    heads, length, d = shape = q[0].shape
    scale, file = d**-0.5, examples / "attention_backward.tile"
    out, dq, dk, dv = (bf16(unwritten(*shape)) for _ in range(4))
    lse, delta, dq_sum = unwritten(heads, length), unwritten(heads, length), unwritten(*shape)
    shared = dict(q=q, k=k, v=v, lse=lse, heads=heads, length=length, scale=scale, CAUSAL=causal)
    sums = dict(dout=dout, delta=delta, dq_sum=dq_sum, D=d)
    run(examples / "attention.tile", out=out, D=d, **shared)
    run(file, kernel="prepare", out=out, rows=heads * length, **sums)
    run(file, dk=dk, dv=dv, **shared, **sums, **tiles)
    run(file, kernel="finish", dq_sum=dq_sum, dq=dq, count=dq_sum.size, scale=scale)

    q, k, v, dout = map(wide, (q, k, v, dout))
    seen = np.tri(length, dtype=bool) | (not causal)
    powers = np.exp(q @ k.swapaxes(1, 2) * scale) * seen
    totals = powers.sum(2, keepdims=True)
    weights, dweights = powers / totals, dout @ v.swapaxes(1, 2)
    dscores = weights * (dweights - (weights * dweights).sum(2, keepdims=True)) * scale
    np.testing.assert_allclose(lse, np.log2(totals[..., 0]), rtol=1e-5, atol=1e-5)
    assert_close(dq, dscores @ k, tolerance)
    assert_close(dk, dscores.swapaxes(1, 2) @ q, tolerance)
    assert_close(dv, weights.swapaxes(1, 2) @ dout, tolerance)


@pytest.mark.parametrize(
    ("shape", "causal"),
    [((2, 136, 64), False), ((1, 200, 128), True), ((2, 3, 24), True), ((2, 0, 16), False)],
    ids=str,
)
def test_attention_backward(run, examples, rng, shape, causal):
    arrays = (bf16(rng.standard_normal(shape)) for _ in range(4))
    check_attention_backward(run, examples, *arrays, causal, 0.06)


def test_keys_past_the_end_have_no_weight_however_low_the_scores(run, examples, rng):
    # Unmasked, their score of 0 would give a weight beyond f32.
    q, k, v, dout = rng.standard_normal((4, 1, 5, 16))
    q[..., 0], k[..., 0] = 256, -2
    check_attention_backward(run, examples, *map(bf16, (q, k, v, dout)), False, 0.1, BN=64)


@pytest.fixture
def check_fp8(examples, rng):
    def check(run, m, n, k, **options):
        bits = [rng.integers(0, 72, (rows, k), np.uint8) for rows in (m, n)]
        signs = [rng.integers(0, 2, x.shape, np.uint8) for x in bits]
        a, b = ((x | sign << 7, "f8e4m3") for x, sign in zip(bits, signs, strict=True))
        x, y = (E4M3[x] * (-1.0) ** sign for x, sign in zip(bits, signs, strict=True))
        steps, c = -(-k // 128), bf16(unwritten(m, n))
        a_scales = rng.random((steps, m), np.float32)
        b_scales = rng.random((-(-n // 128), steps), np.float32)
        scales = dict(a_scales=a_scales, b_scales=b_scales)
        run(examples / "matmul_fp8.tile", a=a, b=b, c=c, M=m, N=n, K=k, **scales, **options)
        row, step = np.arange(n) // 128, np.arange(k) // 128
        # Within a block the tensor cores keep only 13 bits.
        assert_close(c, (x * a_scales[step].T) @ (y * b_scales[row][:, step]).T, 1e-2)

    return check


@pytest.mark.parametrize("sizes", [(132, 136, 656), (1, 3, 131), (2, 3, 0), (0, 8, 16)], ids=str)
def test_matmul_fp8(run, check_fp8, sizes):
    check_fp8(run, *sizes)


def test_matmul_fp8_with_the_tiles_for_few_rows(run, check_fp8):
    check_fp8(run, 32, 168, 256, BM=64, BN=32, num_warps=4)


@pytest.mark.parametrize("run", ["sm_89"], indirect=True)
def test_matmul_fp8_on_the_first_tensor_cores_to_have_it(run, check_fp8):
    check_fp8(run, 20, 136, 272)


@pytest.mark.parametrize(
    ("groups", "top_k", "n", "k"),
    [((0, 130, 1, 0, 37, 0), 2, 264, 72), ((128, 1), 3, 5, 3), ((2,), 1, 8, 0), ((0, 0), 2, 8, 8)],
    ids=str,
)
def test_moe(run, examples, rng, groups, top_k, n, k):
    file, e, count = examples / "moe.tile", len(groups), sum(groups)
    choices = rng.permutation(np.repeat(np.arange(e, dtype=np.int32), groups))
    x, w = bf16(rng.standard_normal((count // top_k, k))), bf16(rng.standard_normal((e, n, k)))
    blocks, out = count // 128 + e, bf16(unwritten(count, n))
    order, experts = np.full(blocks * 128, -9, np.int32), np.full(blocks, -9, np.int32)
    plan = dict(order=order, experts=experts, count=count, blocks=blocks)
    run(file, kernel="sort_choices", choices=choices, E=e, STEP=128, **plan)
    used = [expert for expert, size in enumerate(groups) for _ in range(0, size, 128)]
    assert experts.tolist() == used + [-1] * (blocks - len(used))

    run(file, x=x, w=w, out=out, N=n, K=k, TOP_K=top_k, **plan)
    assert_close(out, np.einsum("ik,ink->in", wide(x).repeat(top_k, 0), wide(w)[choices]), 1e-4)


@pytest.mark.parametrize(
    ("m", "n", "k", "group"),
    [(19, 72, 1160, 128), (1, 3, 77, 32), (2, 3, 0, 64), (0, 8, 128, 128)],
)
def test_matmul_w4(run, examples, rng, m, n, k, group):
    groups = -(-k // group)
    bits = rng.integers(0, 16, (n, groups * group))
    quarters = bits.reshape(n, groups, 4, group // 4)
    packed = np.einsum("ngqw,q->gnw", quarters, [1, 16, 256, 4096]).astype(np.uint16, order="C")
    a, scales = bf16(rng.standard_normal((m, k))), bf16(rng.random((groups, n)))
    c = bf16(unwritten(m, n))
    arrays = dict(a=a, packed=packed, scales=scales, c=c)
    run(examples / "matmul_w4.tile", M=m, N=n, K=k, GROUP=group, **arrays)
    w = (bits - 8) * wide(scales).T.repeat(group, 1)
    assert_close(c, wide(a) @ w[:, :k].T, 1e-4)
