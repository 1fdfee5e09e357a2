"""tilec's benchmarks: `python -m bench --help`, from the top of the checkout."""

import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"

if importlib.util.find_spec("tilec") is None:
    sys.path.append(str(ROOT / "build" / "python"))
