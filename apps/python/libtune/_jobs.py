"""One function for each job. A spec is a path, a template's name, TOML text or a dict."""

import itertools
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from . import _core
from ._records import Compiler, Error, Path, Record, Spec, Value
from ._requests import Request, portable, takes_keywords_of

_PROBLEMS_PER_TASK = 256


def devices() -> list[Record]:
    """The catalogue of products."""
    return list(_core.devices({}).devices)


@takes_keywords_of("spec")
def read_spec(spec: Spec, set: Mapping[str, Any] | None = None, **options: Any) -> Record:
    """A spec as a plain dict, with what it imports, to edit or to send elsewhere."""
    return _core.spec({"spec": spec, "set": set, **options})


@takes_keywords_of("occupancy")
def occupancy(
    device: Path,
    block: int | Iterable[int] | None = None,
    registers: int | None = None,
    **launch: Any,
) -> Record:
    """One launch or, without a block, the best block size."""
    return _core.occupancy({"device": device, "block": block, "registers": registers, **launch})


@takes_keywords_of("rank")
def rank(spec: Spec, device: Path, *, compiler: Compiler | None = None, **options: Any) -> Record:
    """The best launch configurations, as `.results`."""
    return _core.rank({"spec": spec, "device": device, **options}, compiler)


@takes_keywords_of("explain")
def explain(
    spec: Spec,
    device: Path,
    config: Mapping[str, Value],
    *,
    compiler: Compiler | None = None,
    **options: Any,
) -> Record:
    """Why a configuration stands where it does."""
    return _core.explain({"spec": spec, "device": device, "config": config, **options}, compiler)


@takes_keywords_of("profile")
def profile(
    spec: Spec, device: Path, config: Mapping[str, Value] | None = None, **options: Any
) -> Record:
    """Where a kernel's time goes, as `.lines`. The spec may also be a file of PTX, or a binary."""
    return _core.profile({"spec": spec, "device": device, "config": config, **options})


@takes_keywords_of("validate")
def validate(
    spec: Spec,
    device: Path,
    measured: Path,
    set: Mapping[str, Any] | None = None,
    *,
    compiler: Compiler | None = None,
    **options: Any,
) -> Record:
    """How good the ranking is against a file of recorded timings."""
    request = {"spec": spec, "device": device, "measured": measured, "set": set, **options}
    return _core.validate(request, compiler)


def _answers(request: Request, compiler: Compiler | None) -> list[Record]:
    return list(_core.batch(request, compiler).answers)


@takes_keywords_of("batch", but=("cover",))
def batch(
    spec: Spec,
    device: Path,
    problems: Iterable[Mapping[str, Value]] | Path,
    *,
    executor: Executor | None = None,
    compiler: Compiler | None = None,
    **options: Any,
) -> list[Record]:
    """A ranking for each problem, in order. An executor's workers need no file but CUDA source."""
    if "cover" in options:
        raise Error("batch takes no cover; call libtune.cover")
    request = {"spec": spec, "device": device, **options}
    if isinstance(problems, str | os.PathLike):
        if executor is not None:
            raise Error("an executor needs the problems themselves, and not a file of them")
        answers = _answers({**request, "problems": problems}, compiler)
        # A message has the file and the line.
        if faults := [answer.error for answer in answers if "error" in answer]:
            raise Error(faults[0])
        return answers
    # They are counted as they are read, so that the library can refuse an endless stream.
    counter = itertools.count()
    counted = (problem for problem, _ in zip(problems, counter, strict=False))
    if executor is None:
        answers = _answers({**request, "problems": counted}, compiler)
    else:
        rows = list(counted)
        shared = portable(request)
        parts = [rows[i : i + _PROBLEMS_PER_TASK] for i in range(0, len(rows), _PROBLEMS_PER_TASK)]
        tasks = [
            executor.submit(_answers, {**shared, "problems": part}, compiler) for part in parts
        ]
        answers = [answer for task in tasks for answer in task.result()]
    for index, answer in enumerate(answers):
        if "error" in answer:
            # Each problem has an answer for each spec and device.
            raise Error(f"problems[{index * next(counter) // len(answers)}]: {answer.error}")
    return answers


@takes_keywords_of("batch", but=("spec", "device", "cover"))
def cover(
    spec: Spec,
    device: Path,
    problems: Iterable[Mapping[str, Value]] | Path,
    count: int,
    *,
    compiler: Compiler | None = None,
    **options: Any,
) -> Record:
    """At most `count` configurations that together serve the problems, by their `weight`."""
    if "cover" in options:
        raise Error("the number of configurations is `count`, and not `cover`")
    request = {"spec": spec, "device": device, "problems": problems, "cover": count, **options}
    return _core.batch(request, compiler)
