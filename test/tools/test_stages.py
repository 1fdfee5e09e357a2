"""The IR between any two passes prints, parses back, and holds all that later passes need."""

import re

import pytest

KERNELS = [
    ("fill", "fill", "sm_80"),
    ("gather", "gather", "sm_80"),
    ("popcount", "popcount", "sm_80"),
    ("softmax", "softmax", "sm_80"),
    ("matmul", "matmul", "sm_80"),
    ("matmul", "matmul_bf16", "sm_90a"),
    ("attention", "attention", "sm_90a"),
]


@pytest.mark.parametrize(("file", "kernel", "arch"), KERNELS)
def test_one_pass_at_a_time_gives_the_same_code(tile_opt, examples, file, kernel, arch):
    source = [examples / f"{file}.tile", f"--kernel={kernel}", f"--arch={arch}"]
    whole = tile_opt(*source, "--tile-to-nvvm", "--dump-pass-pipeline")
    passes = re.findall(r"tile-[\w-]+|canonicalize|cse|loop-invariant-code-motion", whole.stderr)
    assert passes[-1] == "tile-lower-to-nvvm"
    ir = tile_opt(*source, "--mlir-print-debuginfo").stdout
    for name in passes:
        ir = tile_opt("-", f"--{name}", "--mlir-print-debuginfo", input=ir).stdout
    assert tile_opt("-", input=ir).stdout == whole.stdout
