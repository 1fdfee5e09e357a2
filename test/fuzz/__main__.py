"""python -m fuzz: checks a range of seeds, and keeps each failure in a folder of its own."""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from .case import Case, Expectation, evaluate
from .check import Checker
from .generate import FAMILIES, generate
from .shrink import shrink
from .tool import TileRun

start_tile_run = cache(TileRun)


def try_seed(options: argparse.Namespace, seed: int) -> str | None:
    """Says what went wrong, if anything."""
    case, expectation = generate(seed, options.family)
    with tempfile.TemporaryDirectory() as scratch:
        tile_run = start_tile_run(options.build, options.timeout)
        checker = Checker(tile_run, options.device, Path(scratch))
        failure = checker.check(case, expectation)
        if not failure:
            return None
        kind = failure.kind

        def fails_alike(case: Case, expectation: Expectation) -> bool:
            other = checker.check(case, expectation)
            return other is not None and other.kind == kind

        if options.shrink:
            case = shrink(case, fails_alike)
            failure = checker.check(case, evaluate(case)) or failure
    checker.folder = options.keep / str(seed)
    checker.prepare(case, evaluate(case))
    (checker.folder / "failure.txt").write_text(failure.message)
    return f"{checker.folder}: {failure.message.splitlines()[0]}"


def main() -> int:
    build = Path(os.environ.get("TILE_BUILD_DIR", Path(__file__).parents[2] / "build"))
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("seeds", nargs="+", help="numbers, or ranges such as 0:1000")
    parser.add_argument("--device", choices=["sim", "cuda"], default="sim")
    parser.add_argument("--family", choices=FAMILIES, help="by default, a mixture")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one program")
    parser.add_argument("--no-shrink", dest="shrink", action="store_false")
    parser.add_argument("--keep", type=Path, default=build / "fuzz", help="where failures go")
    parser.set_defaults(build=build.resolve())
    options = parser.parse_args()
    seeds: list[int] = []
    for first, _, stop in (word.partition(":") for word in options.seeds):
        seeds += range(int(first), int(stop or int(first) + 1))

    failed = 0
    with ProcessPoolExecutor(options.workers) as pool:
        for done, report in enumerate(pool.map(partial(try_seed, options), seeds), 1):
            if report:
                failed += 1
                print(report, flush=True)
            if done % 100 == 0 or done == len(seeds):
                print(f"{done - failed} passed, {failed} failed", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
