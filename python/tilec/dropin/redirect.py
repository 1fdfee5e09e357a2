"""Redirects an installed Triton's launches. Its objects stay, for code that inspects them."""

from functools import partial
from typing import Any, NoReturn

from .. import errors
from ..functions import adopt
from ..kernel import Launchable


def apply(triton: Any) -> None:
    class OutOfResources(errors.OutOfResources, triton.OutOfResources):  # type: ignore[misc]
        """Caught under either package's name."""

        def __init__(self, message: str) -> None:
            triton.OutOfResources.__init__(self, None, None, message)
            errors.OutOfResources.__init__(self, message)

        __str__ = Exception.__str__

    def launch(kernel: Any, grid: Any, /, *args: Any, **kwargs: Any) -> Any:
        for hook in kernel.pre_run_hooks:
            hook(*args, **kwargs)
        try:
            return _counterpart(kernel).launch(grid, *args, **kwargs)
        except errors.OutOfResources as error:
            raise OutOfResources(str(error)) from None

    def run(kernel: Any, /, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> Any:
        if warmup:
            return _counterpart(kernel).warmup(*args, **kwargs)
        return launch(kernel, grid, *args, **kwargs)

    def run_tuned(tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
        ours: Any = _counterpart(tuner)
        ours.configs = tuner.configs or ours.configs  # Programs may edit the list.
        compiled = ours.run(*args, **kwargs)
        tuner.best_config = ours.best_config
        return compiled

    triton.JITFunction.run = run
    triton.JITFunction.__getitem__ = lambda kernel, grid: partial(launch, kernel, grid)
    triton.runtime.Autotuner.run = run_tuned
    triton.compile = triton.compiler.compile = triton.compiler.compiler.compile = _refuse


def _counterpart(kernel: Any) -> Launchable:
    ours: Launchable | None = vars(kernel).get("_tilec")
    return ours or vars(kernel).setdefault("_tilec", adopt(kernel))


def _refuse(*args: object, **kwargs: object) -> NoReturn:
    raise errors.Error(
        "triton.compile, which torch.compile uses too, would compile with Triton and not with "
        "tilec: launch the kernel itself, or run without 'python -m tilec'"
    )
