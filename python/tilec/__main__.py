"""`python -m tilec SCRIPT` or `-m MODULE`: runs a Triton program with tilec as its compiler."""

import os
import runpy
import sys

from . import dropin

USAGE = """usage: python -m tilec SCRIPT [ARGUMENT]...
       python -m tilec -m MODULE [ARGUMENT]...

Runs an unchanged Triton program, with every @triton.jit kernel compiled by tilec."""


def main(words: list[str]) -> None:
    match words:
        case ["-h" | "--help", *_]:
            print(USAGE)
        case ["-m", module, *arguments]:
            dropin.install(in_children=True)
            sys.argv[1:] = arguments
            _run_module(module)
        case [script, *_] if not script.startswith("-"):
            if not os.path.exists(script):
                sys.exit(f"tilec: error: there is no script '{script}'")
            dropin.install(in_children=True)
            sys.argv[:] = words
            if not sys.flags.safe_path:
                sys.path[0] = os.path.dirname(os.path.realpath(script))
            runpy.run_path(os.path.abspath(script), run_name="__main__")
        case _:
            sys.exit(USAGE)


def _run_module(name: str) -> None:
    try:
        runpy.run_module(name, run_name="__main__", alter_sys=True)
    except ImportError as error:
        if str(error) != f"No module named {name}":
            raise
        sys.exit(f"tilec: error: there is no module '{name}'")


if __name__ == "__main__":
    main(sys.argv[1:])
