"""The examples, as their comments and the README present them."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("examples/**/*.tile"))


def commands_of(example):
    text = re.sub(r"\\\n#", "", (ROOT / example).read_text())
    return [shlex.split(line) for line in re.findall(r"^# +tile-run (.*)", text, re.MULTILINE)]


COMMANDS = [pytest.param(words, id=name) for name in EXAMPLES for words in commands_of(name)]


pytestmark = pytest.mark.usefixtures("link_to_examples")


def assemble_cleanly(tile_opt, *words, spare=0):
    """Gives the remarks."""
    said = tile_opt(*words, "--emit=cubin", "--remarks", "-o", "k.cubin").stderr
    remarks, log = said.split("ptxas ", 1)
    spills = re.findall(r"(\d+) bytes spill (?:stores|loads)", log)
    assert max(map(int, spills)) <= spare, log
    assert not re.search("serialized|Performance Loss|ignored", log), log
    return remarks


def aligned(tile_opt, example):
    """The flags that compile the first kernel for arguments that are multiples of 16."""
    name, declared = re.match(r"(\w+)\((.*)\)", tile_opt(example, "--list").stdout).groups()
    types = re.findall(r": (ptr\[\w+\]|i32|f32)", declared)
    signature = ",".join(kind if kind == "f32" else f"{kind}:16" for kind in types)
    return f"--kernel={name}", f"--signature={signature}"


@pytest.mark.parametrize("arch", ["sm_80", "sm_86", "sm_89", "sm_90a", "sm_100", "sm_120"])
@pytest.mark.parametrize("example", EXAMPLES)
def test_ptxas_neither_spills_nor_serialises(tile_opt, example, arch):
    # To fit a second block, ptxas stores six words once, and reloads them in the edge loop.
    trades = (example, arch) == ("examples/attention.tile", "sm_80")
    remarks = assemble_cleanly(tile_opt, example, f"--arch={arch}", spare=24 if trades else 0)
    assert "registers spill" not in remarks or "2 blocks per multiprocessor" in remarks


@pytest.mark.parametrize(
    ("example", "flags", "produced"),
    [
        ("attention_backward", "", 4),
        ("attention_backward", "-DCAUSAL=True", 4),
        ("attention_backward", "-DD=128", 4),
        ("attention_backward", "-DD=128 -DCAUSAL=True", 4),
        ("matmul_fp8", "-DBN=128", 3),
        ("matmul_fp8", "-DBM=64 -DBN=32 --num-warps=4 --num-stages=8", 3),
        ("moe", "-DBN=256", 1),
        ("matmul_w4", "-DBN=64 --num-warps=4", 6),
    ],
)
def test_nor_with_wgmma_and_tma_on_aligned_arrays(tile_opt, example, flags, produced):
    file = f"examples/{example}.tile"
    words = "--arch=sm_90a", "--entries=fastest", *aligned(tile_opt, file), *flags.split()
    remarks = assemble_cleanly(tile_opt, file, *words)
    assert set(re.findall(r"dot: (\w+)", remarks)) == {"wgmma"}
    loops = re.findall(r"loop: (?:(\d+) loads? by a producer warp)?", remarks)
    assert loops and all(int(loads or 0) >= produced for loads in loops), remarks


FUSED = """
@kernel(num_warps=8)
def fused(a, b, c, d, steps):
    m, n = program_id(0) * 128 + arange(0, 128)[:, None], arange(0, 256)[None, :]
    total, at = zeros((128, 256), f32), m * 256 + n
    for step in range(steps):
        k = step * 32 + arange(0, 32)
        total = dot(load(a + m * 320 + k[None, :]), load(b + k[:, None] * 256 + n), total)
    store(c + at, {stored})
    {after}
"""


@pytest.mark.parametrize(
    ("stored", "after"),
    [
        pytest.param("total", "store(d + program_id(0), 1)", id="a flag"),
        pytest.param("total + load(d + at)", "", id="a residual"),
        pytest.param("where(rand(steps, at) > 0.5, total, 0)", "", id="dropout"),
    ],
)
def test_nor_with_the_largest_tile_and_an_epilogue(tile_opt, stored, after):
    Path("fused.tile").write_text(FUSED.format(stored=stored, after=after))
    words = "--arch=sm_90a", "--entries=fastest", "--signature=" + "*f16:16," * 4 + "i32"
    assert "during the next program" in assemble_cleanly(tile_opt, "fused.tile", *words)


@pytest.mark.parametrize("words", COMMANDS)
def test_the_command_in_the_comment_runs(tile_run, words):
    lines = tile_run(*words).stdout.splitlines()
    assert lines[0].endswith(":") and re.search("[1-9]", "".join(lines[1:]))


@pytest.mark.parametrize("words", COMMANDS)
def test_cupy_alone_launches_the_plain_entry(needs_gpu, tile_opt, tile_run, words):
    """Compares CuPy's launch of the PTX with tile-run's."""
    cupy = pytest.importorskip("cupy")
    values = dict(word.split("=", 1) for word in words if re.match(r"\w+=", word))
    arrays = [name for name, value in values.items() if ":" in value]
    values_only = [words[0], *(f"{name}={value}" for name, value in values.items())]
    tile_run(*values_only, "--grid=0", *(f"--save={name}=before_{name}.npy" for name in arrays))
    done = tile_run(*values_only, "--remarks", *(f"--save={name}={name}.npy" for name in arrays))
    grid = tuple(map(int, re.search(r"grid (\d+),(\d+),(\d+)", done.stderr).groups()))

    name, declared = re.match(r"(\w+)\((.*)\)", tile_opt(words[0], "--list").stdout).groups()
    arguments, defines = {}, []
    for parameter, kind, default in re.findall(r"(\w+): ([^ ,]+)(?: = ([^,]+))?", declared):
        value = values.get(parameter, default)
        if kind == "const":
            defines.append(f"-D{parameter}={value}")
        elif kind.startswith("ptr"):
            arguments[parameter] = cupy.asarray(np.load(f"before_{parameter}.npy"))
        else:
            arguments[parameter] = {"i32": np.int32, "f32": np.float32}[kind](value)
    tile_opt(words[0], "--emit=ptx", f"--kernel={name}", *defines, "-o", "k.ptx")
    comment = Path("k.ptx").read_text().partition(".version")[0]
    threads, shared = (
        int(re.search(rf"(\d+) {unit}", comment)[1]) for unit in ("threads", "bytes")
    )
    # CuPy remembers modules by their paths.
    function = cupy.RawModule(path=str(Path("k.ptx").resolve())).get_function(name)
    function.max_dynamic_shared_size_bytes = shared
    function(grid, (threads,), tuple(arguments.values()), shared_mem=shared)

    # The two entries may sum in different orders, and then round to bf16 differently.
    has_bf16 = any(":bf16:" in value for value in values.values())
    tolerances = dict(rtol=2**-7, atol=2e-2) if has_bf16 else dict(rtol=0, atol=1e-4)
    for array in arrays:
        ours, theirs = np.load(f"{array}.npy"), arguments[array].get()
        if ":bf16:" in values[array]:
            ours, theirs = ((x.astype(np.uint32) << 16).view(np.float32) for x in (ours, theirs))
        np.testing.assert_allclose(theirs, ours, **tolerances)
