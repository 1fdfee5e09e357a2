"""Runs clang-tidy on the library's sources, except those that have passed as they are now.

python .ci/tidy.py BUILD_DIR [FILE...]
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tilec-tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def find_inputs(build: Path) -> dict[Path, list[Path]]:
    """For each source, the project's files that its last compilation read."""
    inputs = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        files = [Path(os.path.normpath(build / line.strip())) for line in record.splitlines()[1:]]
        ours = [file for file in files if file.is_relative_to(ROOT) and file.suffix != ".pch"]
        inputs |= {file: ours for file in ours if file.suffix == ".cpp"}
    return inputs


def check(source: Path, inputs: list[Path], build: Path, version: str) -> bool:
    contents = [digest(file) for file in [ROOT / ".clang-tidy", *inputs]]
    stamp = PASSED / hashlib.sha256(b"".join([version.encode(), *contents])).hexdigest()
    if stamp.exists():
        return True
    command = ["clang-tidy", "--quiet", f"-p={build}", str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    commands = json.loads((build / "compile_commands.json").read_text())
    sources = {Path(name).resolve() for name in sys.argv[2:]} or {
        source for entry in commands if (source := Path(entry["file"])).is_relative_to(ROOT / "lib")
    }
    inputs, version = find_inputs(build), output_of("clang-tidy", "--version")
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda s: check(s, inputs[s], build, version), sorted(sources)))
    print(f"clang-tidy: {results.count(False)} of {len(results)} files have findings")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
