"""One function for each job. A spec is a path, a template's name, TOML text or a dict."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any, Unpack

from . import _core
from ._records import Error, KernelOptions, Path, RankOptions, Record, Spec, Value

_PROBLEMS_PER_TASK = 256


def devices() -> list[Record]:
    """The catalogue of products."""
    return list(_core.devices({}, 1).devices)


def read_spec(spec: Spec, set: Mapping[str, Any] | None = None) -> Record:
    """A spec as a plain dict, with what it imports, to edit or to send elsewhere."""
    return _core.spec({"spec": spec, "set": set}, 1)


def occupancy(
    device: Path,
    block: int | Iterable[int] | None = None,
    registers: int | None = None,
    **launch: Any,
) -> Record:
    """One launch or, without a block, the best block size. See `tune occupancy --help`."""
    return _core.occupancy({"device": device, "block": block, "registers": registers, **launch}, 1)


def rank(spec: Spec, device: Path, *, threads: int = 0, **options: Unpack[RankOptions]) -> Record:
    """The best launch configurations, as `.results`."""
    return _core.rank({"spec": spec, "device": device, **options}, threads)


def explain(
    spec: Spec, device: Path, config: Mapping[str, Value], **options: Unpack[KernelOptions]
) -> Record:
    """Why a configuration stands where it does."""
    return _core.explain({"spec": spec, "device": device, "config": config, **options}, 0)


def validate(
    spec: Spec, device: Path, measured: Path, set: Mapping[str, Any] | None = None
) -> Record:
    """How good the ranking is against a file of recorded timings."""
    return _core.validate({"spec": spec, "device": device, "measured": measured, "set": set}, 0)


def _answers(request: dict[str, Any], threads: int) -> list[Record]:
    return list(_core.batch(request, threads).answers)


def batch(
    spec: Spec,
    device: Path,
    problems: Iterable[Mapping[str, Value]],
    *,
    executor: Executor | None = None,
    threads: int = 0,
    **options: Unpack[RankOptions],
) -> list[Record]:
    """A ranking for each problem, in order. An executor's workers need none of your files."""
    request: dict[str, Any] = {"spec": spec, "device": device, **options}
    if executor is None:
        answers = _answers({**request, "problems": problems}, threads)
    else:
        rows = list(problems)
        shared = {key: request.get(key) for key in ("top", "spread", "expand")}
        shared |= _core.portable(request, 1)
        parts = [rows[i : i + _PROBLEMS_PER_TASK] for i in range(0, len(rows), _PROBLEMS_PER_TASK)]
        tasks = [executor.submit(_answers, {**shared, "problems": part}, threads) for part in parts]
        answers = [answer for task in tasks for answer in task.result()]
    for index, answer in enumerate(answers):
        if "error" in answer:
            raise Error(f"problems[{index}]: {answer.error}")
    return answers


def cover(
    spec: Spec,
    device: Path,
    problems: Iterable[Mapping[str, Value]],
    count: int,
    *,
    threads: int = 0,
    **options: Unpack[KernelOptions],
) -> Record:
    """At most `count` configurations that together serve the problems, by their `weight`."""
    request = {"spec": spec, "device": device, "problems": problems, "cover": count, **options}
    return _core.batch(request, threads)
