"""The simulator would catch the compiler leaving out a barrier or a wait."""

import json

import numpy as np
import pytest

from .simulate import faults, run, without


@pytest.mark.parametrize(
    ("arch", "removed"),
    [
        ("sm_80", r"bar(rier)?\.sync"),
        ("sm_80", r"cp\.async\.wait"),
        ("sm_90a", r"bar(rier)?\.sync"),
        ("sm_90a", r"cp\.async\.wait"),
        ("sm_90a", r"wgmma\.wait_group"),
    ],
)
def test_matmul_needs(tile_opt, examples, arch, removed):
    flags = examples / "matmul.tile", "--kernel=matmul_f16", f"--arch={arch}"
    ptx = tile_opt(*flags, "--emit=ptx").stdout
    (kernel,) = json.loads(tile_opt(*flags, "--emit=json").stdout)["kernels"]
    (plain,) = (entry for entry in kernel["entries"] if entry["name"] == "matmul_f16")
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 256, 256)).astype(np.float16)
    c = np.zeros_like(a)
    sizes = np.int32([256, 256, 256, 256, 1, 256, 1])
    arguments = {"a": a, "b": b, "c": c} | {f"size{n}": size for n, size in enumerate(sizes)}
    launch = arguments, 4, plain["threads"], plain["name"]

    run(ptx, *launch, shared=plain["shared_bytes"])
    np.testing.assert_array_equal(c, a.astype(float) @ b)
    with faults("race on|uninitialised"):
        run(without(ptx, removed), *launch, shared=plain["shared_bytes"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("store(x + at, at + 1)", "store(y + at, load(x + 127 - at))"),
        ("store(y + at, load(x + 127 - at))", "store(x + at, at + 1)"),
        ("store(x + at, at + 1)", "store(x + 127 - at, at + 1)"),
    ],
    ids=["read after write", "write after read", "write after write"],
)
def test_source_order_in_global_memory_needs_a_barrier(tile_opt, first, second, seed):
    lines = ["@kernel\ndef k(x: ptr[i32], y: ptr[i32]):", "at = arange(0, 128)", first, second]
    (tile_opt.folder / "k.tile").write_text("\n    ".join(lines))
    ptx = tile_opt("k.tile", "--emit=ptx").stdout
    arguments = {"x": np.zeros(128, np.int32), "y": np.zeros(128, np.int32)}
    run(ptx, arguments, block=128, seed=seed)
    with faults(r"k.tile:[45]:.*race on x\[\d+\]: warp .* with no barrier"):
        run(without(ptx, r"bar(rier)?\.sync"), arguments, block=128, seed=seed)
