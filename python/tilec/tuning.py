"""`autotune`: choosing a kernel's constants by timing."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from . import _native, cache, caller
from .arguments import is_descriptor, is_dtype, plain
from .compiled import CompiledKernel
from .decorators import Arguments, Decorator
from .errors import CompileError, Error
from .kernel import Grid, Launchable
from .progress import Progress
from .records import Record
from .timing import Stopwatch


@dataclass(eq=True)
class Config:
    """Values for some of a kernel's parameters, and the launch options to go with them."""

    kwargs: dict[str, Any]
    num_warps: int | None = 4
    num_stages: int | None = 3
    num_ctas: int | None = 1
    maxnreg: int | None = None
    pre_hook: Callable[[Arguments], object] | None = None
    ir_override: str | None = None

    def all_kwargs(self) -> Arguments:
        names = "num_warps", "num_stages", "num_ctas", "maxnreg", "ir_override"
        return self.kwargs | {n: getattr(self, n) for n in names if getattr(self, n) is not None}

    def __hash__(self) -> int:
        return hash((frozenset(self.all_kwargs().items()), self.pre_hook))

    def __str__(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.all_kwargs().items())


class Autotuner(Decorator):
    """Times each configuration by running it many times, and remembers the fastest on disk.

    A kernel that updates an array in place must name it in `reset_to_zero` or `restore_value`,
    or undo its work in `pre_hook(arguments, reset_only=False)` and `post_hook(arguments,
    exception)`. `prune_configs_by` may hold `early_config_prune`, `perf_model` and `top_k`.
    `do_bench(run, quantiles)` replaces the timer, and `rep` is its milliseconds a configuration.
    `warmup`, `use_cuda_graph` and `cache_results` are Triton's, and change nothing here.
    """

    def __init__(
        self,
        fn: Launchable,
        configs: Iterable[Config],
        key: Iterable[str],
        prune_configs_by: Mapping[str, Any] | None = None,
        reset_to_zero: Iterable[str] | None = None,
        restore_value: Iterable[str] | None = None,
        pre_hook: Callable[..., object] | None = None,
        post_hook: Callable[..., object] | None = None,
        warmup: object = None,
        rep: float | None = None,
        use_cuda_graph: object = None,
        do_bench: Callable[..., Any] | None = None,
        cache_results: object = None,
    ) -> None:
        super().__init__(fn)
        self.configs = list(configs) or [Config({})]
        self.keys = list(key)
        self.best_config: Config | None = None
        self.configs_timings: dict[Config, float] = {}
        """Milliseconds, from the latest tuning in this process."""
        self._pruning = prune_configs_by or {}
        self._stopwatch = Stopwatch(
            zeroed=list(reset_to_zero or ()),
            restored=list(restore_value or ()),
            pre_hook=pre_hook,
            post_hook=post_hook,
            do_bench=do_bench,
            seconds=(rep or 50) / 1e3,
        )
        self._chosen: dict[tuple[Any, ...], Config] = {}
        self._lock = threading.RLock()

    @classmethod
    def from_triton(cls, tuner: Any, fn: Launchable) -> "Autotuner":
        pruning = {
            "early_config_prune": tuner.early_config_prune,
            "perf_model": tuner.perf_model,
            "top_k": tuner.configs_top_k,
        }
        return cls(
            fn,
            tuner.configs,
            tuner.keys,
            pruning,
            tuner.reset_to_zero,
            tuner.restore_value,
            tuner.pre_hook if tuner.user_defined_pre_hook else None,
            tuner.post_hook if tuner.user_defined_post_hook else None,
            rep=tuner.num_reps,
            do_bench=tuner._do_bench,
        )

    def launch(self, grid: Grid | None, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        config = self.configs[0]
        if len(self.configs) > 1:
            key = self._key(self.name_arguments(args, kwargs))
            config = self._chosen.get(key) or self._choose(key, grid, args, kwargs)
        self.best_config = config
        return self._launch_with(config, grid, args, kwargs)

    def warmup(self, /, *args: Any, grid: Grid | None = None, **kwargs: Any) -> list[Any]:
        return [compiled for _, compiled in self._compile_all(args, kwargs)]

    def _key(self, named: Arguments) -> tuple[Any, ...]:
        arrays = [value for value in named.values() if hasattr(value, "dtype")]
        device = str(getattr(arrays[0], "device", "")) if arrays else ""
        chosen = [_summarize(named.get(name)) for name in self.keys]
        return (device, *chosen, *(array.dtype for array in arrays))

    def _with(self, config: Config, kwargs: Arguments) -> Arguments:
        if twice := kwargs.keys() & config.kwargs.keys():
            raise ValueError(f"{self.__name__}(): '{min(twice)}' is tuned, so it cannot be given")
        return kwargs | config.all_kwargs()

    def _launch_with(
        self, config: Config, grid: Grid | None, args: tuple[Any, ...], kwargs: Arguments
    ) -> CompiledKernel:
        kwargs = self._with(config, kwargs)
        if config.pre_hook:
            config.pre_hook(self.name_arguments(args, kwargs))
        return self.fn.launch(grid, *args, **kwargs)

    def _prune(self, args: tuple[Any, ...], kwargs: Arguments) -> list[Config]:
        configs, positional = self.configs, dict(zip(self.arg_names, args, strict=False))
        if prune := self._pruning.get("early_config_prune"):
            configs = list(prune(configs, positional, **kwargs))
        if model := self._pruning.get("perf_model"):
            top = self._pruning.get("top_k", 1.0)
            top = top if isinstance(top, int) else int(top * len(self.configs))
            configs = sorted(configs, key=lambda c: model(**positional, **self._with(c, kwargs)))
            configs = configs[: max(top, 1)]
        if not configs:
            raise Error(f"{self.__name__}(): early_config_prune left no configuration")
        return configs

    def _compile_all(
        self, args: tuple[Any, ...], kwargs: Arguments, run_hooks: bool = False
    ) -> list[tuple[Config, Any]]:
        """The configurations that compile. It is an error only if none does."""

        def attempt(config: Config) -> Any:
            tuned = self._with(config, kwargs)
            if run_hooks and config.pre_hook:
                config.pre_hook(self.name_arguments(args, tuned))
            try:
                return self.fn.warmup(*args, **tuned)
            except CompileError as error:
                return error

        configs = self._prune(args, kwargs)
        results: list[Any] = []
        cores = len(os.sched_getaffinity(0))
        with Progress(f"compiling {self.__name__}") as progress, caller.thread_pool(cores) as pool:
            in_turn = run_hooks and any(config.pre_hook for config in configs)
            for result in map(attempt, configs) if in_turn else pool.map(attempt, configs):
                results.append(result)
                progress(len(results), len(configs))
        pairs = zip(configs, results, strict=True)
        if usable := [pair for pair in pairs if not isinstance(pair[1], CompileError)]:
            return usable
        raise results[0]

    def _choose(
        self, key: tuple[Any, ...], grid: Grid | None, args: tuple[Any, ...], kwargs: Arguments
    ) -> Config:
        with self._lock:
            if key in self._chosen:
                return self._chosen[key]
            # A configuration's hook may reshape a descriptor, which all of them share.
            run_hooks = any(map(is_descriptor, (*args, *kwargs.values())))
            usable = self._compile_all(args, kwargs, run_hooks)
            configs = [config for config, _ in usable]
            named = self.name_arguments(args, kwargs)
            call = self.kernel.place(named)
            on_gpu = call.device != _native.HOST
            if len(configs) == 1 or not (on_gpu or self._stopwatch.do_bench):
                return self._chosen.setdefault(key, configs[0])

            device = _native.get_device(call.device).name if on_gpu else "simulator"
            # A record is for a model of GPU, so the key's place of the arrays is left out.
            record = Record(self.__name__, device, key[1:])
            names = [str(config) for config in configs]
            code = cache.key_of(*(_digests(compiled) for _, compiled in usable))
            times = record.find(code, names)
            if times is None and on_gpu and _native.is_capturing(call):
                guess = configs[record.guess(names)]
                caller.warn(
                    f"{self.__name__} cannot be tuned while a graph is captured, so it uses "
                    f"{guess}; launch it once before the capture"
                )
                return guess
            if times is None:
                launch = partial(self._launch_with, grid=grid, args=args, kwargs=kwargs)
                trials = [(named | c.all_kwargs(), partial(launch, c)) for c in configs]
                times = self._stopwatch.time_all(self.__name__, named, trials, call)
                record.add(code, names, times)
            self.configs_timings = dict(zip(configs, times, strict=True))
            best: Config = configs[times.index(min(times))]
            self._chosen[key] = best
            # The arrays start as they would have after timing, whether or not there was any.
            self._stopwatch.reset(named | best.all_kwargs(), reset_only=True)
            return best


def _summarize(value: Any) -> Any:
    """What an argument in the key contributes: an array only its shape."""
    if type(value) is int:
        return value
    if isinstance(value, tuple | list):
        return tuple(map(_summarize, value))
    value = plain(value)
    return tuple(value.shape) if hasattr(value, "shape") and not is_dtype(value) else value


def _digests(compiled: Any) -> Any:
    return list(map(_digests, compiled)) if isinstance(compiled, list) else compiled.digest
