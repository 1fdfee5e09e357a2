"""Choosing a kernel's constants at launch: by rule, or by timing."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from . import _native, cache
from .arguments import is_dtype, plain
from .compiled import CompiledKernel
from .errors import CompileError, Error
from .kernel import Grid, Kernel, Launchable
from .progress import Progress

Arguments = dict[str, Any]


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


class Decorator(Launchable):
    def __init__(self, fn: Launchable) -> None:
        self.fn = fn
        self.__name__ = fn.__name__
        self.arg_names = fn.arg_names

    @property
    def kernel(self) -> Kernel:
        return self.fn.kernel


class Heuristics(Decorator):
    def __init__(self, fn: Launchable, values: Mapping[str, Callable[[Arguments], Any]]) -> None:
        super().__init__(fn)
        self.values = values

    def launch(self, grid: Grid | None, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        return self.fn.launch(grid, *args, **self._apply(args, kwargs))

    def warmup(self, /, *args: Any, grid: Grid | None = None, **kwargs: Any) -> Any:
        return self.fn.warmup(*args, **self._apply(args, kwargs))

    def _apply(self, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        named = self.name_arguments(args, kwargs)
        for name, rule in self.values.items():
            named[name] = kwargs[name] = rule(named)
        return kwargs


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
        self._zeroed, self._restored = list(reset_to_zero or ()), list(restore_value or ())
        self._pre_hook, self._post_hook = pre_hook, post_hook
        self._seconds, self._do_bench = (rep or 50) / 1e3, do_bench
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

    def _compile_all(self, args: tuple[Any, ...], kwargs: Arguments) -> list[tuple[Config, Any]]:
        """The configurations that compile. It is an error only if none does."""

        def attempt(config: Config) -> Any:
            try:
                return self.fn.warmup(*args, **self._with(config, kwargs))
            except CompileError as error:
                return error

        configs = self._prune(args, kwargs)
        results: list[Any] = []
        cores = len(os.sched_getaffinity(0))
        with Progress(f"compiling {self.__name__}") as progress, ThreadPoolExecutor(cores) as pool:
            for result in pool.map(attempt, configs):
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
            usable = self._compile_all(args, kwargs)
            configs = [config for config, _ in usable]
            named = self.name_arguments(args, kwargs)
            call = self.kernel.place(named)
            on_gpu = call.device != _native.HOST
            if len(configs) == 1 or not (on_gpu or self._do_bench):
                return self._chosen.setdefault(key, configs[0])

            device = _native.get_device(call.device).name if on_gpu else "simulator"
            values = [str(config) for config in configs]
            entry = cache.key_of(device, key, values, [_digests(code) for _, code in usable])
            if stored := cache.read("tuning", entry):
                times = stored["milliseconds"]
            elif on_gpu and _native.is_capturing(call):
                warnings.warn(
                    f"{self.__name__} cannot be tuned while a graph is captured, so it uses its "
                    "first configuration; launch it once before the capture",
                    stacklevel=3,
                )
                return configs[0]
            else:
                times = self._time_all(configs, call, grid, args, kwargs)
                cache.write("tuning", entry, {"configs": values, "milliseconds": times})
            self.configs_timings = dict(zip(configs, times, strict=True))
            best: Config = configs[times.index(min(times))]
            self._chosen[key] = best
            # The arrays start as they would have after timing, whether or not there was any.
            self._reset(named | best.all_kwargs(), reset_only=True)
            return best

    def _time_all(
        self,
        configs: list[Config],
        call: _native.Call,
        grid: Grid | None,
        args: tuple[Any, ...],
        kwargs: Arguments,
    ) -> list[float]:
        named = self.name_arguments(args, kwargs)
        restored = [named[name] for name in self._restored if named.get(name) is not None]
        saved = [_copy(array) for array in restored]

        def run(config: Config) -> None:
            arguments, failure = named | config.all_kwargs(), None
            self._reset(arguments)
            try:
                self._launch_with(config, grid, args, kwargs)
            except Exception as error:
                failure = error
                raise
            finally:
                for array, original in zip(restored, saved, strict=True):
                    _writable(array)[...] = original
                if self._post_hook:
                    self._post_hook(arguments, exception=failure)

        times: list[float] = []
        with Progress(f"tuning {self.__name__}") as progress:
            for config in configs:
                progress(len(times), len(configs))
                times.append(self._time(partial(run, config), call))
        return times

    def _time(self, run: Callable[[], None], call: _native.Call) -> float:
        try:
            if not self._do_bench:
                return 1e3 * _native.benchmark(run, call, self._seconds)
            result = self._do_bench(run, quantiles=(0.5, 0.2, 0.8))
        except CompileError:  # Only the driver knows whether the registers suffice.
            return float("inf")
        return float(result[0] if isinstance(result, list | tuple) else result)

    def _reset(self, named: Arguments, **flags: bool) -> None:
        for name in self._zeroed:
            if named.get(name) is not None:
                _writable(named[name])[...] = 0
        if self._pre_hook:
            self._pre_hook(named, **flags)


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


def _writable(array: Any) -> Any:
    return array.detach() if hasattr(array, "detach") else array


def _copy(array: Any) -> Any:
    return array.detach().clone() if hasattr(array, "clone") else array.copy()
