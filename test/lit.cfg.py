"""Runs the files under test/ that hold RUN lines: `lit -v test/Dialect`.

TILE_BUILD_DIR names the build to test, if it is not build/.
"""

import os
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parents[1]
build = Path(os.environ.get("TILE_BUILD_DIR", root / "build")).resolve()

config.name = "tilec"
config.test_format = lit.formats.ShTest()
config.suffixes = {".mlir", ".tile", ".py", ".ptx", ".test"}
# The folders with lower-case names, but for the unit tests', are pytest's.
config.excludes = {"Inputs", *(path.name for path in root.glob("test/[a-z]*"))} - {"unit"}
config.test_source_root = str(root / "test")
config.test_exec_root = str(build / "test")
config.substitutions.append(("%examples", str(root / "examples")))

folders = [str(build / "bin"), "/usr/lib/llvm-22/bin", os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(folders)
config.environment["TILE_VERIFY"] = "1"
for name in ("CUDA_HOME", "CUDA_PATH", "TILE_LIBDEVICE", "TILE_PTXAS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
