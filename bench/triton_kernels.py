"""The workloads in Triton, for Triton to compile. tilec gets those that no example covers."""

import triton
import triton.language as tl
from triton.language.extra import libdevice

BAND = tl.constexpr(8)
LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit
def span(block, SIZE: tl.constexpr):
    return block * SIZE + tl.arange(0, SIZE)


@triton.jit
def fill(matrix, width, size, BX: tl.constexpr, BY: tl.constexpr):
    block, blocks_across = tl.program_id(0), width // BX
    lane = tl.arange(0, BY * BX)
    y = block // blocks_across * BY + lane // BX
    x = block % blocks_across * BX + lane % BX
    tl.store(matrix + y * width + x, block + 1, y * width + x < size)


@triton.jit
def gather(table, indices, result, length, width, ROWS: tl.constexpr, COLS: tl.constexpr):
    y, x = span(tl.program_id(0), ROWS)[:, None], span(tl.program_id(1), COLS)[None, :]
    source = tl.load(indices + y, y < length, 0)
    inside = (y < length) & (x < width)
    tl.store(result + y * width + x, tl.load(table + source * width + x, inside), inside)


@triton.jit
def popcount(words, counts, height, width, BLOCK: tl.constexpr):
    x = span(tl.program_id(0), BLOCK)
    merged = tl.full([BLOCK], 0, tl.int32)
    for y in range(height):
        merged = merged | tl.load(words + y * width + x, x < width, 0)
    tl.store(counts + x, libdevice.popc(merged), x < width)


@triton.jit
def softmax(logits, result, width, BLOCK: tl.constexpr):
    start, x = tl.program_id(0) * width, tl.arange(0, BLOCK)
    values = tl.load(logits + start + x, x < width, -float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values))
    tl.store(result + start + x, powers * (1 / tl.sum(powers)), x < width)


@triton.jit
def transpose(source, target, height, width, BLOCK: tl.constexpr):
    x, y = span(tl.program_id(0), BLOCK)[None, :], span(tl.program_id(1), BLOCK)[:, None]
    inside = (y < height) & (x < width)
    tl.store(target + x * height + y, tl.load(source + y * width + x, inside), inside)


@triton.jit
def place_in_band(number, down, across):
    """Neighbouring numbers get blocks that share operands, which L2 then holds."""
    band, within = number // (BAND * across), number % (BAND * across)
    rows = tl.minimum(BAND, down - band * BAND)
    return band * BAND + within % rows, within // rows


@triton.jit
def block_product(
    a,
    b,
    M,
    N,
    K,
    strides,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    PRECISION: tl.constexpr,
):
    a_row, a_col, b_row, b_col = strides
    i, j = place_in_band(tl.program_id(0), tl.cdiv(M, BM), tl.cdiv(N, BN))
    y, x, depth = span(i, BM)[:, None], span(j, BN)[None, :], tl.arange(0, BK)
    a_tile = a + y * a_row + depth[None, :] * a_col
    b_tile = b + depth[:, None] * b_row + x * b_col
    product = tl.zeros([BM, BN], tl.float32)
    for step in range(tl.cdiv(K, BK)):
        remains = depth < K - step * BK
        lhs = tl.load(a_tile, (y < M) & remains[None, :], 0.0)
        rhs = tl.load(b_tile, remains[:, None] & (x < N), 0.0)
        product = tl.dot(lhs, rhs, product, PRECISION)
        a_tile += a_col * BK
        b_tile += b_row * BK
    return product, y, x


@triton.jit
def matmul(
    a, b, c, M, N, K, a_row, a_col, b_row, b_col,
    BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, PRECISION: tl.constexpr = "tf32",
):  # fmt: skip
    product, y, x = block_product(
        a, b, M, N, K, (a_row, a_col, b_row, b_col), BM, BN, BK, PRECISION
    )
    tl.store(c + y * N + x, product, (y < M) & (x < N))


@triton.jit
def linear_relu(a, b, bias, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    product, y, x = block_product(a, b, M, N, K, (K, 1, N, 1), BM, BN, BK, "tf32")
    tl.store(c + y * N + x, tl.maximum(product + tl.load(bias + x, x < N), 0), (y < M) & (x < N))


@triton.jit
def batched(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    item = tl.program_id(1)
    a, b, c = a + item * M * K, b + item * K * N, c + item * M * N
    product, y, x = block_product(a, b, M, N, K, (K, 1, N, 1), BM, BN, BK, "tf32")
    tl.store(c + y * N + x, product, (y < M) & (x < N))


@triton.jit
def matmul_descriptors(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """Triton's fastest form on Hopper: persistent, with descriptors from the host."""
    down, across = tl.cdiv(M, BM), tl.cdiv(N, BN)
    for number in tl.range(tl.program_id(0), down * across, tl.num_programs(0), flatten=True):
        i, j = place_in_band(number, down, across)
        product = tl.zeros([BM, BN], tl.float32)
        for step in range(tl.cdiv(K, BK)):
            product = tl.dot(a.load([i * BM, step * BK]), b.load([step * BK, j * BN]), product)
        c.store([i * BM, j * BN], product.to(c.dtype))


@triton.jit
def token_rows(base, tokens, DEPTH: tl.constexpr, PADDED: tl.constexpr):
    lane = tl.arange(0, PADDED)[None, :]
    if DEPTH < PADDED:
        return tl.load(base + tokens[:, None] * DEPTH + lane, lane < DEPTH, 0.0)
    else:
        return tl.load(base + tokens[:, None] * DEPTH + lane)


@triton.jit
def attention(
    q, k, v, result, length, scale,
    BM: tl.constexpr, BN: tl.constexpr,
    DEPTH: tl.constexpr, PADDED: tl.constexpr, CAUSAL: tl.constexpr,
):  # fmt: skip
    """Online softmax. BN divides BM, which divides the length; only the diagonal needs a mask."""
    origin, mine = tl.program_id(1) * length * DEPTH, span(tl.program_id(0), BM)
    diagonal = tl.program_id(0) * BM if CAUSAL else length
    queries = token_rows(q + origin, mine, DEPTH, PADDED)
    mixed = tl.zeros([BM, PADDED], tl.float32)
    peak, mass = tl.full([BM], -float("inf"), tl.float32), tl.zeros([BM], tl.float32)
    rate = scale * LOG2_E
    for MASKED in tl.static_range(2 if CAUSAL else 1):
        for start in range(diagonal * MASKED, diagonal + BM * MASKED, BN):
            theirs = start + tl.arange(0, BN)
            logits = tl.dot(queries, token_rows(k + origin, theirs, DEPTH, PADDED).T)
            if MASKED:
                logits = tl.where(theirs[None, :] <= mine[:, None], logits, -float("inf"))
            higher = tl.maximum(peak, tl.max(logits, 1) * rate)
            shrink, powers = tl.exp2(peak - higher), tl.exp2(logits * rate - higher[:, None])
            peak, mass = higher, mass * shrink + tl.sum(powers, 1)
            values = token_rows(v + origin, theirs, DEPTH, PADDED)
            mixed = tl.dot(powers.to(values.dtype), values, mixed * shrink[:, None])
    lane = tl.arange(0, PADDED)[None, :]
    tl.store(result + origin + mine[:, None] * DEPTH + lane, mixed / mass[:, None], lane < DEPTH)
