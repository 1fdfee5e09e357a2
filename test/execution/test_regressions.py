"""Programs that the fuzzer has caught the compiler getting wrong."""

import numpy as np
import pytest


@pytest.mark.parametrize("source", ["i32", "u8"])
@pytest.mark.parametrize(
    ("target", "wanted"), [("f8e4m3", [0, 3, 16, 208]), ("f8e5m2", [0, 3, 16, 224])]
)
def test_integers_cast_to_8_bit_floats(run, source, target, wanted):
    x, out = np.array([0, 3, 17, 210], np.int32), np.zeros(4, np.float32)
    kernel = f"""
        @kernel(grid=1)
        def k(x, out):
            at = arange(0, 4)
            store(out + at, load(x + at).to({source}).to({target}))
    """
    run(kernel, x=x, out=out)
    np.testing.assert_array_equal(out, wanted)


@pytest.mark.parametrize("columns", [21, 24])
def test_a_product_leaves_the_padding_of_its_rows_alone(run, columns):
    """Hopper's copy engine stores 16 bytes at a time, even across the edge of its view."""
    a, b = np.ones((64, 32), np.float16), np.ones((32, 32), np.float16)
    c = np.full((64, 32), -1, np.float32)
    kernel = """
        @kernel(grid=1)
        def k(a, b, c, N, K):
            m, n = arange(0, 64)[:, None], arange(0, 32)[None, :]
            total = zeros((64, 32), f32)
            for start in range(0, K, 16):
                k = start + arange(0, 16)
                total += dot(load(a + m * K + k[None, :]), load(b + k[:, None] * 32 + n))
            store(c + m * 32 + n, total, n < N)
    """
    run(kernel, a=a, b=b, c=c, N=columns, K=32)
    assert (c[:, :columns] == 32).all()
    assert (c[:, columns:] == -1).all()


def test_a_loop_that_shuffles_its_indices(run):
    x, out = np.arange(100, 132, dtype=np.int32), np.zeros(32, np.int32)
    kernel = """
        @kernel(grid=1)
        def k(x, out, n):
            at = arange(0, 32)
            for _ in range(n):
                at = ravel(trans(reshape(at, (4, 8))))
            store(out + arange(0, 32), load(x + at))
    """
    run(kernel, x=x, out=out, n=2)
    np.testing.assert_array_equal(out, x.reshape(4, 8).T.reshape(4, 8).T.ravel())


def test_an_aligned_f32_product_compiles_for_a_gpu_with_no_copy_engine(run, examples):
    a = np.arange(64 * 32, dtype=np.float32).reshape(64, 32) % 7
    b, c = a.T.copy(), np.zeros((64, 64), np.float32)
    run(examples / "matmul.tile", a=a, b=b, c=c, M=64, N=64, K=32, a_m=32, a_k=1, b_k=64, b_n=1)
    np.testing.assert_array_equal(c, a @ b)


def test_the_weights_between_two_products_have_another_use(run):
    """So the second product cannot run on while the next weights are made."""
    x = np.arange(64 * 16, dtype=np.float16).reshape(64, 16) % 3
    out, sums = np.zeros((64, 16), np.float32), np.zeros((16, 16), np.float32)
    kernel = """
        @kernel(grid=1)
        def k(x, v, out, sums, n):
            rows, columns = arange(0, 64)[:, None], arange(0, 16)[None, :]
            q = load(x + rows * 16 + columns)
            total, gradient = zeros((64, 16), f32), zeros((16, 16), f32)
            for start in range(0, n, 16):
                block = (start + arange(0, 16)[:, None]) * 16 + columns
                p = dot(q, trans(load(x + block))).to(f16)
                total = dot(p, load(v + block), total)
                gradient = dot(trans(p), q, gradient)
            store(out + rows * 16 + columns, total)
            store(sums + arange(0, 16)[:, None] * 16 + columns, gradient)
    """
    run(kernel, x=x, v=x, out=out, sums=sums, n=64)
    scores = x.astype(np.float32) @ x.T
    np.testing.assert_array_equal(out, scores @ x)
    np.testing.assert_array_equal(sums, scores.reshape(64, 4, 16).sum(1).T @ x)


def test_a_combiner_may_ask_for_the_type_of_a_tile(run):
    x = np.array([3, 9, 4], np.float32)
    kernel = """
        def larger(a, b):
            return max(a, b) if (a + zeros((1,), bool)).dtype.is_floating() else a

        @kernel(grid=1)
        def k(x):
            store(x, reduce(load(x + arange(0, 3)), 0, larger))
    """
    run(kernel, x=x)
    assert x[0] == 9


def test_atomically_adding_a_constant_zero_to_bf16(run):
    one = 0x3F80
    x = np.full(8, one, np.uint16)
    kernel = """
        @kernel(grid=1)
        def k(x, n):
            atomic_add(x + arange(0, 8), 0.0, arange(0, 8) >= n)
    """
    run(kernel, x=(x, "bf16"), n=2)
    assert (x == one).all()


def test_a_product_loop_may_start_from_another_kind_of_product(run):
    """The sums keep the loop's layout while they are in flight."""
    a = (np.arange(64 * 64, dtype=np.float32) % 5).reshape(64, 64)
    c = np.zeros((64, 64), np.float32)
    kernel = """
        @kernel(grid=1)
        def k(a, c, K):
            i = arange(0, 64)
            square = load(a + i[:, None] * 64 + i[None, :])
            total = dot(square, square)
            for done in range(0, K, 16):
                k = done + arange(0, 16)
                left = load(a + i[:, None] * 64 + k[None, :])
                right = load(a + k[:, None] + i[None, :] * 64)
                total = dot(left, right, total, input_precision="tf32")
            store(c + i[:, None] * 64 + i[None, :], total)
    """
    run(kernel, a=a, c=c, K=64)
    np.testing.assert_array_equal(c, a @ a + a @ a.T)


@pytest.mark.parametrize("seed", range(3))
class TestUpdateInPlaceThroughTwoParameters:
    """A warp must not read an element after another has stored its new value."""

    def test_as_an_index(self, run, seed):
        x, table = np.arange(16, dtype=np.int32), np.arange(16, dtype=np.int32) + 10**6
        kernel = """
            @kernel(grid=1)
            def k(x, out, table):
                store(out + arange(0, 16), load(table + load(x + arange(0, 16))))
        """
        run(kernel, f"--seed={seed}", x=x, out="@x", table=table)
        np.testing.assert_array_equal(x, table)

    def test_a_scalar_that_all_warps_use(self, run, seed):
        x, spread = np.array([5], np.int32), np.zeros(128, np.int32)
        kernel = """
            @kernel(grid=1)
            def k(x, out, spread):
                old = load(x)
                store(out, old + 1)
                store(spread + arange(0, 128), old)
        """
        run(kernel, f"--seed={seed}", x=x, out="@x", spread=spread)
        assert x[0] == 6 and (spread == 5).all()

    def test_in_two_layouts(self, run, seed):
        x, old = np.arange(512, dtype=np.int32), np.zeros(512, np.int32)
        kernel = """
            @kernel(grid=1)
            def k(x, out, old):
                values = load(x + arange(0, 512))
                store(out + arange(0, 256)[:, None] + 256 * arange(0, 2)[None, :], -1)
                store(old + arange(0, 512), values)
        """
        run(kernel, f"--seed={seed}", x=x, out="@x", old=old)
        assert (x == -1).all() and (old == np.arange(512)).all()

    def test_read_in_small_blocks_and_written_in_large_ones(self, run, seed):
        x = np.full(512, 2, np.float32)
        kernel = """
            @kernel(grid=1)
            def k(x, out, n):
                total = 0.0
                for start in range(0, n, 32):
                    total += sum(load(x + start + arange(0, 32)))
                for start in range(0, n, 256):
                    at = start + arange(0, 256)
                    store(out + at, load(x + at) / total)
        """
        run(kernel, f"--seed={seed}", x=x, out="@x", n=512)
        assert (x == 1 / 512).all()

    def test_lanes_that_have_parted(self, run, seed):
        x, old = np.zeros(12, np.int32), np.zeros(128, np.int32)
        kernel = """
            @kernel(grid=1, num_warps=2)
            def k(x, out, old):
                for start in range(0, 12, 4):
                    at = start + arange(0, 4)
                    values = load(x + at)
                    store(out + at, values + 1)
                    ragged = arange(0, 32)[None, :] < 31
                    store(old + reshape(arange(0, 128), (4, 32)), values[:, None], ragged)
        """
        run(kernel, f"--seed={seed}", x=x, out="@x", old=old)
        assert (x == 1).all() and (old == 0).all()

    @pytest.mark.parametrize(
        "index",
        [
            "minimum(arange(0, 128), n - 1)",
            "arange(0, 50)[None, :] + zeros((8, 1), i32)",
            "arange(0, 43)[None, :] + arange(0, 8)[:, None]",
        ],
    )
    def test_with_an_index_that_repeats(self, run, seed, index):
        x = np.arange(50, dtype=np.int32)
        kernel = f"""
            @kernel(grid=1)
            def k(x, out, n):
                at = {index}
                store(out + at, load(x + at) * 2)
        """
        run(kernel, f"--seed={seed}", x=x, out="@x", n=50)
        np.testing.assert_array_equal(x, 2 * np.arange(50))

    @pytest.mark.parametrize("in_loop", [True, False])
    def test_cleared_before_the_product_that_uses_it(self, run, seed, in_loop):
        x, w = np.ones((64, 256), np.float16), np.ones((256, 64), np.float16)
        product = np.zeros((64, 64), np.float32)
        kernel = """
            def take(x, out, at):
                block = load(x + at)
                store(out + at, 0)
                return block

            @kernel(grid=1)
            def k(x, out, w, product, K, IN_LOOP: const):
                i, j = arange(0, 64)[:, None], arange(0, 64)[None, :]
                total = zeros((64, 64), f32)
                first = None if IN_LOOP else take(x, out, i * K + j)
                for s in range(0, K, 64):
                    block = take(x, out, i * K + s + j) if IN_LOOP else first
                    total = dot(block, load(w + (s + i) * 64 + j), total)
                store(product + i * 64 + j, total)
        """
        flags = f"--seed={seed}", "--remarks"
        done = run(kernel, *flags, x=x, out="@x", w=w, product=product, K=256, IN_LOOP=in_loop)
        assert (product == 256).all() and (x[:, :64] == 0).all()
        assert not in_loop or "('x' and 'out' overlap)" in done.stderr


def test_a_padded_operand_shares_no_register_with_sums_that_start_at_zero(run):
    source = """
    @kernel(grid=1)
    def k(a: ptr[f16], b: ptr[f16], out: ptr[f32]):
        i, j, n = arange(0, 128)[:, None], arange(0, 24), arange(0, 16)[None, :]
        first = dot(load(a + i * 24 + j[None, :]), load(b + j[:, None] * 24 + j[None, :]))
        zero = zeros((128, 16), f32) * (zeros((128,), f32) > 1)[:, None]
        store(out + i * 16 + n, dot(first.to(f16), load(b + j[:, None] * 24 + n), zero))
    """
    a, b = (np.random.default_rng(0).integers(-3, 4, (n, 24)).astype("e") for n in (128, 24))
    out = np.zeros((128, 16), np.float32)
    run(source, a=a, b=b, out=out)
    np.testing.assert_array_equal(out, np.float32(a) @ b @ b[:, :16])


@pytest.mark.parametrize("columns", [8, 24, 40])
def test_a_product_of_bytes_narrower_than_its_instruction(run, columns):
    source = """
    @kernel(grid=1)
    def k(a: ptr[i8], b: ptr[i8], c: ptr[i32], K: i32, N: const):
        m, n, total = arange(0, 64)[:, None], arange(0, N)[None, :], zeros((64, N), i32)
        for start in range(0, K, 32):
            i = start + arange(0, 32)
            total = dot(load(a + m * K + i[None, :]), load(b + n * K + i[:, None]), total)
        store(c + m * N + n, total)
    """
    a, b = (np.random.default_rng(n).integers(-99, 99, (n, 128), np.int8) for n in (64, columns))
    c = np.zeros((64, columns), np.int32)
    run(source, a=a, b=b, c=c, K=128, N=columns)
    np.testing.assert_array_equal(c, np.int32(a) @ b.T)


@pytest.mark.parametrize("flags", [[], ["--aot"]], ids=str)
def test_a_kernel_that_fits_only_without_a_producer(run, flags):
    source = """
    def add_products(total, a, b, K, BK):
        m, n = arange(0, 128)[:, None], arange(0, 256)[None, :]
        for start in range(0, K, BK):
            i = start + arange(0, BK)
            total = dot(load(a + m * K + i[None, :]), load(b + n * K + i[:, None]), total)
        return total

    @kernel(grid=1, num_warps=8)
    def k(a: ptr[f16], b: ptr[f16], c: ptr[f32], K: i32):
        total = add_products(add_products(zeros((128, 256), f32), a, b, K, 128), a, b, K, 64)
        store(c + arange(0, 128)[:, None] * 256 + arange(0, 256)[None, :], total)
    """
    a, b = (np.random.default_rng(n).integers(-3, 4, (n, 256)).astype("e") for n in (128, 256))
    c = np.zeros((128, 256), np.float32)
    run(source, *flags, a=a, b=b, c=c, K=256)
    np.testing.assert_array_equal(c, 2 * np.float32(a) @ b.T)


def test_a_kernel_that_fits_only_with_one_stage(run):
    source = """
    @kernel(grid=1, num_warps=8)
    def k(a: ptr[f16], b: ptr[f16], c: ptr[f32], steps: i32):
        m, i, n = arange(0, 128)[:, None], arange(0, 256), arange(0, 128)[None, :]
        left, total = load(a + m * 256 + i[None, :]), zeros((128, 128), f32)
        for step in range(steps):
            total = dot(left, load(b + (step * 256 + i[:, None]) * 128 + n), total)
        store(c + m * 128 + n, total)
    """
    rng = np.random.default_rng(0)
    a, b = (
        rng.integers(-3, 4, (128, 256)).astype("e"),
        rng.integers(-3, 4, (3, 256, 128)).astype("e"),
    )
    c = np.zeros((128, 128), np.float32)
    run(source, a=a, b=b, c=c, steps=3)
    np.testing.assert_array_equal(c, np.float32(a) @ b.sum(0))


def test_a_product_reads_no_neighbour_of_an_operand_with_ragged_rows(run):
    source = """
    @kernel(grid=1)
    def k(a: ptr[f16], b: ptr[f16], c: ptr[f32], steps: i32):
        m, i = arange(0, 68)[:, None], arange(0, 64)
        left, total = load(a + m * 64 + i[None, :]), zeros((68, 64), f32)
        for step in range(steps):
            total = dot(left, load(b + (step * 64 + i[:, None]) * 65 + i[None, :]), total)
        store(c + m * 64 + i[None, :], total)
    """
    rng = np.random.default_rng(0)
    a, b = rng.integers(-3, 4, (68, 64)).astype("e"), rng.integers(-3, 4, (5, 64, 65)).astype("e")
    c = np.zeros((68, 64), np.float32)
    run(source, a=a, b=b, c=c, steps=5)
    np.testing.assert_array_equal(c, np.float32(a) @ b.sum(0)[:, :64])


@pytest.mark.parametrize("flags", [[], ["--aot"]], ids=str)
def test_a_loop_whose_end_is_chosen_by_a_loaded_divisor(run, flags):
    source = """
    @kernel(grid=2)
    def k(x: ptr[f32], out: ptr[f32], sizes: ptr[i32], n: i32, m: i32):
        at = program_id(0) * 3072 + arange(0, 1024)
        for row in range(where(program_id(0) % (load(sizes) // 8) == 0, n, m)):
            store(out + row * 1024 + at, load(x + row * 1024 + at))
    """
    x, out = np.ones((2, 3, 1024), np.float32), np.zeros((2, 3, 1024), np.float32)
    run(source, *flags, x=x, out=out, sizes=np.int32([16]), n=3, m=1)
    np.testing.assert_array_equal(out.mean(2), [[1, 1, 1], [1, 0, 0]])


@pytest.mark.parametrize(
    ("test", "p"), [("i < p + 10", 2**31 - 1), ("i.to(i8) < (p % 100).to(i8) + 100", 99)]
)
def test_a_guard_on_an_index_whose_bound_wraps(run, test, p):
    source = f"""
    @kernel(grid=1)
    def k(a: ptr[f16], c: ptr[f32], p: i32, steps: i32):
        i, j = 64 + arange(0, 64)[:, None], arange(0, 64)[None, :]
        total = zeros((64, 64), f32)
        for step in range(steps):
            left = load(a + where({test}, i, 0) * 128 + step * 64 + j)
            total = dot(left, full((64, 64), 1, f16), total)
        store(c + (i - 64) * 64 + j, total)
    """
    a = np.random.default_rng(0).integers(0, 4, (128, 128)).astype(np.float16)
    c = np.zeros((64, 64), np.float32)
    run(source, a=a, c=c, p=p, steps=2)
    np.testing.assert_array_equal(c, np.full((64, 64), a[0].sum()))


@pytest.mark.parametrize("size", [1, 1e12])
@pytest.mark.parametrize("scale", [0.125, 0.3])
def test_a_softmax_with_two_constant_factors(run, scale, size):
    """However large the scores are, the largest must cancel exactly."""
    source = f"""
    @kernel(grid=1)
    def k(x, out, n):
        at = arange(0, 8)[:, None] * 32 + arange(0, 32)[None, :]
        scores = where(at % 32 < n, load(x + at) * {scale}, float("-inf")) * 1.442695
        weights = exp2(scores - scores.max(1)[:, None])
        store(out + at, weights / sum(weights, 1)[:, None])
    """
    x = np.float32(np.random.default_rng(0).standard_normal((8, 32)) * size)
    out = np.ones_like(x)
    run(source, x=x, out=out, n=20)
    scores = scale * np.float64(x[:, :20])
    weights = np.pad(np.exp(scores - scores.max(1, keepdims=True)), ((0, 0), (0, 12)))
    np.testing.assert_allclose(out, weights / weights.sum(1, keepdims=True), rtol=1e-5)


def test_scores_that_are_computed_again_equal_their_maximum(run):
    source = """
    def score(x, i):
        return load(x + arange(0, 32)[:, None] * 64 + i * 32 + arange(0, 32)) * 0.3 * 1.442695

    @kernel(grid=1)
    def k(x, out, n):
        top, found = full((32,), float("-inf"), f32), zeros((32,), f32)
        for i in range(n):
            top = maximum(top, score(x, i).max(1))
        for i in range(n):
            s = score(x, i)
            found += where(s >= top[:, None], exp2(s - top[:, None]), 0).sum(1)
        store(out + arange(0, 32), found)
    """
    x, out = (
        np.random.default_rng(0).standard_normal((32, 64), np.float32),
        np.zeros(32, np.float32),
    )
    run(source, x=x, out=out, n=2)
    np.testing.assert_array_equal(out, 1)


def test_a_masked_load_starts_from_no_zero_that_a_product_is_reading(run):
    """A depth of 2 pads A with zeros."""
    source = """
    @kernel(grid=1)
    def k(x, scales, out, n, width):
        m, j, d = arange(0, 128)[:, None], arange(0, 40), arange(0, 2)
        total = zeros((128, 40), f32)
        for i in range(n, num_stages=1):
            left = load(x + m * width + d + i)
            product = dot(left * left, load(x + d[:, None] * width + j + i))
            total += product * load(scales + j, width > 0)
        store(out + m * 40 + j, total)
    """
    random = np.random.default_rng(0)
    x, scales = (
        np.float16(random.integers(-2, 3, (128, 43))),
        np.float32(random.integers(-2, 3, 40)),
    )
    out = np.ones((128, 40), np.float32)
    run(source, x=x, scales=scales, out=out, n=3, width=43)
    want = sum(np.float32(x[:, i : i + 2]) ** 2 @ x[:2, i : i + 40] for i in range(3))
    np.testing.assert_array_equal(out, want * scales)
