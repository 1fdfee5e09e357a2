"""The PyTorch example runs as it is written."""

import pytest


def test_pytorch_example(root, python):
    pytest.importorskip("torch")
    assert "match PyTorch" in python(root / "examples" / "pytorch" / "swish.py").stdout
