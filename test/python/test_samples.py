"""The manual's code and the PyTorch example run as they are written."""

import re

import pytest


def test_manual(root, python, write, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs" / "python.md").read_text(), re.S)
    (tmp_path / "examples").symlink_to(root / "examples")
    assert "BLOCK=256" in python(write("manual.py", "\n".join(blocks))).stdout


def test_pytorch_example(root, python):
    pytest.importorskip("torch")
    assert "match PyTorch" in python(root / "examples" / "pytorch" / "swish.py").stdout
