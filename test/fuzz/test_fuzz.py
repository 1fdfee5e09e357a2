"""A quick run of the fuzzer, and a check that it can fail."""

from dataclasses import replace

import pytest

from .check import Checker
from .generate import generate
from .shrink import shrink
from .tool import TileRun


@pytest.fixture(scope="module")
def runner(build_dir):
    tile_run = TileRun(build_dir)
    yield tile_run
    tile_run.close()


@pytest.mark.parametrize("first", range(0, 200, 50))
@pytest.mark.parametrize("device", ["sim", "cuda"])
def test_generated_programs(request, runner, tmp_path, device, first):
    if device == "cuda":
        request.getfixturevalue("needs_gpu")
    checker = Checker(runner, device, tmp_path)
    for seed in range(first, first + 50):
        failure = checker.check(*generate(seed))
        assert failure is None, f"seed {seed}: {failure.message}"


def test_a_wrong_compiler_is_caught_and_the_case_shrinks(runner, tmp_path):
    """The stand-in for a compiler's bug takes every `minimum` for a `maximum`."""
    checker = Checker(runner, "sim", tmp_path)

    def fails(case, expectation):
        miscompiled = replace(case, body=case.body.replace("minimum(", "maximum("))
        failure = checker.check(miscompiled, expectation)
        return failure is not None and failure.kind == "wrong values"

    cases = (generate(seed, "general") for seed in range(200))
    case = next(case for case, right in cases if "minimum(" in case.body and fails(case, right))
    small = shrink(case, fails)
    assert "minimum(" in small.body
    assert len(small.body) < len(case.body) / 2
