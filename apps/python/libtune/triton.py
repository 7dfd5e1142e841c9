"""Pruning for Triton's autotuner."""

import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._jobs import occupancy, rank, read_spec
from ._objects import Space
from ._records import Config, Error, Path, Spec, Value
from ._rows import plain, with_rows

_SPELLINGS = {
    "n": ("nelements", "numel"),
    "batch": ("z", "bs"),
    "heads": ("h", "nheads", "numheads"),
    "queries": ("nctx", "seqlenq", "seqlen"),
    "keys": ("nctx", "seqlenk", "seqlen"),
    "headdim": ("blockdmodel", "d"),
    "causal": ("iscausal",),
}
# Unless told otherwise, tl.dot multiplies float32 as tf32.
_TYPES = {"float16": "fp16", "bfloat16": "bf16", "float32": "tf32", "fp32": "tf32", "int8": "fp8"}
# A problem value with at least this default is a size, and no ranking can do without it.
_LEAST_SIZE = 64


def _canonical(name: str) -> str:
    bare = name.lower().replace("_", "").replace("size", "").replace("tile", "block")
    return re.sub("^b([mnk])$", r"block\1", bare)


def _match(wanted: str, given: Sequence[str], names: Mapping[str, str]) -> str | None:
    if wanted in names:
        return names[wanted]
    spellings = (_canonical(wanted), *_SPELLINGS.get(_canonical(wanted), ()))
    found = [name for spelling in spellings for name in given if _canonical(name) == spelling]
    return wanted if wanted in given else found[0] if found else None


class _Plan:
    """All that depends on the list of configurations, but not on a call's shapes."""

    def __init__(self, pruner: "_Pruner", configs: Sequence[Any], arguments: Mapping[str, Any]):
        spec = read_spec(pruner.spec, pruner.set)
        if "num_warps" not in spec.parameters:
            raise Error("the spec has no parameter num_warps, so it is not of a Triton kernel")
        settings = [config.all_kwargs() for config in configs]
        keys = list(dict.fromkeys(key for setting in settings for key in setting))
        taken = {*spec.problem, *spec.derived}
        renamed = {key: "triton_" + key if key in taken else key for key in keys}
        for name, values in Space({**spec, "constraints": []}, pruner.device).parameters.items():
            if key := _match(name, keys, pruner.names):
                renamed[key] = name
            elif len(values) > 1:
                raise Error(
                    f"no key of the configs stands for {name}; give names={{{name!r}: ...}}"
                )
        self.columns = {
            name: [plain(setting.get(key)) for setting in settings] for key, name in renamed.items()
        }
        self.spec = with_rows(spec, self.columns)
        self.configs = list(configs)
        self.tensors = [name for name, value in arguments.items() if hasattr(value, "data_ptr")]
        numbers = [name for name, value in arguments.items() if isinstance(value, Value)]
        self.from_tensors = spec.problem.keys() - pruner.set.keys()
        self.sources: dict[str, str] = {}
        for name in (name for name in spec.problem if name not in pruner.set):
            if source := _match(name, numbers, pruner.names):
                self.sources[name] = source
            elif isinstance(spec.problem[name], int) and spec.problem[name] >= _LEAST_SIZE:
                raise Error(f"no argument stands for {name}; give names={{{name!r}: ...}} or set=")
        request = {"spec": self.spec, "device": pruner.device, "top": pruner.k, "spread": True}
        self.ranker = _core.Ranker({**request, "threads": 1})
        self.places = [self.ranker.names().index(name) for name in self.columns]
        self.row_of = {row: i for i, row in enumerate(zip(*self.columns.values(), strict=True))}

    def problem(self, arguments: Mapping[str, Any]) -> dict[str, Value]:
        found: dict[str, Value] = {"constant_sizes": False}
        tensors = [arguments[name] for name in self.tensors[:2]]
        if tensors:
            dtype = str(tensors[0].dtype).rpartition(".")[2]
            found["dtype"] = (
                "fp8" if dtype.startswith(("float8", "fp8")) else _TYPES.get(dtype, dtype)
            )
        for operand, tensor in zip("ab", tensors, strict=False):
            if hasattr(tensor, "stride"):
                found[operand + "_transposed"] = int(tensor.stride(-1) != 1)
        problem = {name: value for name, value in found.items() if name in self.from_tensors}
        return problem | {name: arguments[source] for name, source in self.sources.items()}

    def row(self, config: Mapping[str, Value]) -> int:
        return self.row_of[tuple(config[name] for name in self.columns)]


class _Pruner:
    def __init__(
        self,
        spec: Spec,
        k: int,
        device: Path,
        names: Mapping[str, str],
        set: Mapping[str, Any],
        compile: bool,
    ):
        self.spec, self.k, self.device, self.names, self.set = spec, k, device, names, set
        self._compile = compile
        self._plan: _Plan | None = None
        self._warned = False

    def __call__(
        self, configs: list[Any], named_args: Mapping[str, Any], **kwargs: Any
    ) -> list[Any]:
        arguments = {**named_args, **kwargs}
        try:
            plan = self._plan
            if plan is None or plan.configs != configs:
                plan = self._plan = _Plan(self, configs, arguments)
            problem = plan.problem(arguments)
            if self._compile:
                # The hook is not given the kernel, but its caller, the autotuner, holds it.
                rows = self._compiled(plan, problem, sys._getframe(1).f_locals["self"], arguments)
            else:
                picks = plan.ranker.picks(problem)
                rows = [plan.row_of[tuple([pick[i] for i in plan.places])] for pick in picks]
            if not rows:
                raise Error("none of the configs seems able to launch")
            return [configs[row] for row in rows]
        except Exception as error:  # whatever it is, the user's kernel must still run
            if not self._warned:
                warnings.warn(
                    f"libtune cannot rank, so all configs are kept: {error!r}", stacklevel=2
                )
            self._warned = True
            return configs

    def _compiled(
        self, plan: _Plan, problem: dict[str, Value], autotuner: Any, arguments: dict[str, Any]
    ) -> list[int]:
        from ._triton_compile import resources

        target = occupancy(self.device, block=32).architecture

        def compiler(wanted: list[Config]) -> list[dict[str, int] | None]:
            configs = (plan.configs[plan.row(macros)] for macros in wanted)
            return [resources(autotuner.fn, config, arguments, target) for config in configs]

        ranking = rank(
            plan.spec,
            self.device,
            set=problem,
            top=self.k,
            spread=True,
            compile=3 * self.k,
            compiler=compiler,
        )
        return [plan.row(result.config) for result in ranking.results if result.compiled]


def prune(
    spec: Spec = "matmul",
    k: int = 8,
    *,
    device: Path = "auto",
    names: Mapping[str, str] | None = None,
    set: Mapping[str, Any] | None = None,
    compile: bool = False,
) -> dict[str, Any]:
    """A value for `prune_configs_by` that keeps a spread of k configs for each call's shapes.

    `names` maps the spec's names to yours, and `set` fixes problem values. With `compile`, up to
    3k leaders are compiled, with no GPU, and ranked by their true registers and shared memory.
    """
    return {"early_config_prune": _Pruner(spec, k, device, names or {}, set or {}, compile)}


def configs(
    spec: Spec = "matmul",
    k: int = 32,
    *,
    device: Path = "auto",
    names: Mapping[str, str] | None = None,
    set: Mapping[str, Any] | None = None,
) -> list[Any]:
    """A spread of k `triton.Config`s. A parameter with one value is left out, unless in `names`."""
    import triton

    names = names or {}
    parameters = Space(spec, device, set).parameters
    kept = [
        name
        for name, values in parameters.items()
        if len(values) > 1 or name in names or name in (set or {})
    ]
    found = []
    for result in rank(spec, device, set=set, top=k, spread=True).results:
        options = {
            name: result.config.pop(name)
            for name in ("num_warps", "num_stages")
            if name in parameters
        }
        found.append(
            triton.Config(
                {
                    names.get(name, name): result.config[name]
                    for name in kept
                    if name not in options
                },
                **options,
            )
        )
    return found
