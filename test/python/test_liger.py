"""The unchanged liger-kernel package under `python -m tilec`, on a GPU or in the simulator.

Optional, since it downloads that package and needs PyTorch: run `pytest -m liger`.
"""

import importlib.util
import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.liger

CHECK = """
    import json, sys, torch
    from bench.layers import make_layers

    torch.manual_seed(0)
    if torch.cuda.is_available():
        sizes, device = (300, 1536, 4100, 96, 50257), "cuda"
    else:
        sizes, device = (5, 96, 200, 24, 1001), "cpu"
    layers = make_layers(*sizes, getattr(torch, sys.argv[1]), device)
    print(json.dumps({name: make().worst_error() for name, make in layers.items()}))
"""


@pytest.fixture(scope="module")
def liger(tmp_path_factory):
    """The folders to import it from."""
    pytest.importorskip("torch")
    if importlib.util.find_spec("liger_kernel"):
        return []
    folder = tmp_path_factory.mktemp("liger")
    install = ["install", "--quiet", "--no-deps", "--target", folder, "liger-kernel==0.8.7"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return [folder]


@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-5), ("bfloat16", 2e-2)])
def test_forward_and_backward_match_pytorch(
    liger, python, write, root, cache_dir, dtype, tolerance
):
    done = python("-m", "tilec", write("check.py", CHECK), dtype, path=[root, *liger])
    errors = json.loads(done.stdout.splitlines()[-1])
    assert list(errors) == ["RMSNorm", "LayerNorm", "SwiGLU", "GeGLU", "RoPE", "cross-entropy"]
    assert all(error <= tolerance for error in errors.values()), errors
    assert len(list(cache_dir.glob("kernels/*"))) >= 2 * len(errors)
