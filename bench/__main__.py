"""Measures tilec, and renders the results into the documentation."""

import argparse
import importlib
import json
import shutil
import sys
from pathlib import Path

from . import ROOT, report

RESULTS = ROOT / "bench" / "results"
SUITES = {
    "gpu": "the examples beside Triton and the vendor's library, and the cost of a launch",
    "libraries": "other projects' kernels, unchanged, under both compilers",
    "training": "a training step of three models under torch.compile, with both compilers",
    "host": "compile time, its growth, and the simulator; needs no GPU",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    commands = parser.add_subparsers(dest="suite", required=True)
    for name, summary in SUITES.items():
        suite = commands.add_parser(name, help=summary, description=summary)
        suite.add_argument("rows", nargs="*", help="run only rows whose names contain one of these")
        suite.add_argument(
            "--json",
            type=Path,
            help=f"where to write; a whole run writes bench/results/{name}.json",
        )
    commands.choices["host"].add_argument(
        "--bin", type=Path, help="where tile-opt is (default: build/bin, else on PATH)"
    )
    commands.add_parser("report", help="rewrite the figures in docs/performance.md and the README")
    options = parser.parse_args()

    if options.suite == "report":
        report.update(RESULTS, ROOT / "docs")
        report.update_readme(RESULTS, ROOT / "README.md")
        return

    def selected(row: str) -> bool:
        return not options.rows or any(part in row for part in options.rows)

    extra = []
    if options.suite == "host":
        folder = options.bin or ROOT / "build" / "bin"
        tool = shutil.which("tile-opt", path=folder) or (
            not options.bin and shutil.which("tile-opt")
        )
        extra = [tool or sys.exit(f"bench: error: there is no tile-opt in {folder}")]
    results = importlib.import_module(f"bench.{options.suite}").measure(selected, *extra)
    if not any(results[part] for part in results.keys() - {"machine"}):
        sys.exit("bench: error: no row has such a name")
    if path := options.json or (not options.rows and RESULTS / f"{options.suite}.json"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": report.VERSION, **results}, indent=1) + "\n")


if __name__ == "__main__":
    main()
