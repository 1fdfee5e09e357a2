"""Times launches, and undoes what each of the many runs did to the arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from . import _native
from .decorators import Arguments
from .errors import CompileError
from .progress import Progress

Launch = Callable[[], object]


@dataclass
class Stopwatch:
    """The options of `autotune` that say how to time; `Autotuner` describes them."""

    zeroed: list[str]
    restored: list[str]
    pre_hook: Callable[..., object] | None
    post_hook: Callable[..., object] | None
    do_bench: Callable[..., Any] | None
    seconds: float

    def time_all(
        self,
        kernel: str,
        named: Arguments,
        trials: Sequence[tuple[Arguments, Launch]],
        call: _native.Call,
    ) -> list[float]:
        """Milliseconds for each launch, whose hooks get the arguments beside it."""
        restored = [named[name] for name in self.restored if named.get(name) is not None]
        saved = [_copy(array) for array in restored]

        def run(arguments: Arguments, launch: Launch) -> None:
            arguments, failure = dict(arguments), None
            self.reset(arguments)
            try:
                launch()
            except Exception as error:
                failure = error
                raise
            finally:
                for array, original in zip(restored, saved, strict=True):
                    _writable(array)[...] = original
                if self.post_hook:
                    self.post_hook(arguments, exception=failure)

        times: list[float] = []
        with Progress(f"tuning {kernel}") as progress:
            for trial in trials:
                progress(len(times), len(trials))
                times.append(self._time(partial(run, *trial), call))
        return times

    def reset(self, named: Arguments, **flags: bool) -> None:
        for name in self.zeroed:
            if named.get(name) is not None:
                _writable(named[name])[...] = 0
        if self.pre_hook:
            self.pre_hook(named, **flags)

    def _time(self, run: Launch, call: _native.Call) -> float:
        try:
            if not self.do_bench:
                return 1e3 * _native.benchmark(run, call, self.seconds)
            result = self.do_bench(run, quantiles=(0.5, 0.2, 0.8))
        except CompileError:  # Only the driver knows whether the registers suffice.
            return float("inf")
        return float(result[0] if isinstance(result, list | tuple) else result)


def _writable(array: Any) -> Any:
    return array.detach() if hasattr(array, "detach") else array


def _copy(array: Any) -> Any:
    return array.detach().clone() if hasattr(array, "clone") else array.copy()
