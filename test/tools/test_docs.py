"""The commands and the program that the manual shows."""

import os
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "script", blocks("tools.md", "sh") + blocks("c.md", "sh"), ids=lambda s: s[:20]
)
def test_commands(shell, build_dir, link_to_examples, monkeypatch, script):
    monkeypatch.setenv("PATH", str(build_dir / "bin"), prepend=os.pathsep)
    shell("bash", "-ec", script)


def test_the_program_that_uses_the_c_api(shell, build_dir, link_to_examples, unsanitized):
    Path("main.c").write_text(blocks("c.md", "c")[-1])
    include, lib = DOCS.parent / "include/tile/CAPI", build_dir / "lib"
    shell("cc", "main.c", f"-I{include}", f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltile")
    assert shell("./a.out") == "program 4 wrote the last element\n"
