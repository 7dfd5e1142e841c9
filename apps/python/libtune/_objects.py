"""What keeps compiled state between calls. Each pickles as the request that makes it again."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from . import _core
from ._records import Compiler, Config, Path, Record, Spec, Value
from ._requests import Request, portable, takes_keywords_of


def _trial(
    config: Mapping[str, Value], time_ms: float | None, failure: str = "failed"
) -> dict[str, Any]:
    outcome = {"failure": failure} if time_ms is None else {"time_ms": time_ms}
    return {"config": config, **outcome}


@takes_keywords_of("space")
class Space:
    """The valid configurations of a spec. Their product is never stored."""

    def __init__(
        self,
        spec: Spec,
        device: Path | None = None,
        set: Mapping[str, Any] | None = None,
        threads: int = 0,
        **options: Any,
    ):
        request = {"spec": spec, "device": device, "set": set, "threads": threads, **options}
        if device is None:
            described = {name: request.pop(name, None) for name, _ in _core.keywords["spec"]}
            self.__setstate__({**request, "spec": _core.spec(described)})
        else:
            self.__setstate__(portable(request))

    def __getstate__(self) -> Request:
        return self._request

    def __setstate__(self, request: Request) -> None:
        self._request = request
        self._space = _core.Space(request)
        self.parameters = dict(self._space.axes())

    def count(self) -> int:
        return int(self._space.count())

    def __iter__(self) -> Iterator[Config]:
        count, step = self.count(), 16384
        # Finding a part walks the whole space again, so a space that fits is listed once instead.
        most_listed_cells = 2**26
        if step < count and count * len(self.parameters) <= most_listed_cells:
            lists = list(zip(self.parameters.values(), self._space.indices(), strict=True))
            for first in range(0, count, step):
                columns = (
                    map(values.__getitem__, indices[first : first + step].tolist())
                    for values, indices in lists
                )
                for row in zip(*columns, strict=True):
                    yield dict(zip(self.parameters, row, strict=True))
            return
        for first in range(0, count, step):
            yield from self._configs(self._space.between(first, min(count, first + step)))

    def sample(self, size: int, seed: int = 0) -> list[Config]:
        """Distinct configurations, each equally likely."""
        return self._configs(self._space.sample(size, seed))

    def columns(self) -> dict[str, Any]:
        """All of them, as a NumPy array for each parameter."""
        import numpy

        columns = {}
        for (name, values), indices in zip(
            self.parameters.items(), self._space.indices(), strict=True
        ):
            mixed = len({isinstance(value, str) for value in values}) > 1
            columns[name] = numpy.array(values, object if mixed else None).take(indices)
        return columns

    def _configs(self, rows: list[list[Value]]) -> list[Config]:
        return [dict(zip(self.parameters, row, strict=True)) for row in rows]


@takes_keywords_of("rank")
class Ranker:
    """Ranks one kernel for problem after problem, in microseconds each."""

    def __init__(
        self,
        spec: Spec,
        device: Path,
        threads: int = 0,
        *,
        compiler: Compiler | None = None,
        **options: Any,
    ):
        request = portable({"spec": spec, "device": device, "threads": threads, **options})
        self.__setstate__((request, compiler))

    def __getstate__(self) -> tuple[Request, Compiler | None]:
        return self._state

    def __setstate__(self, state: tuple[Request, Compiler | None]) -> None:
        self._state = state
        self._ranker = _core.Ranker(*state)
        self._names = tuple(self._ranker.names())

    def rank(self, /, **problem: Value) -> Record:
        return self._ranker.rank(problem)

    def engine(self, /, **problem: Value) -> Record:
        """Whether that problem is ranked from `prepared` columns or `from_scratch`, and why."""
        return self._ranker.engine(problem)

    def picks(self, /, **problem: Value) -> list[Config]:
        """Only the configurations of `rank`, which is quicker."""
        return self._ranker.picks(problem, self._names)


@takes_keywords_of("search")
class Search:
    """Ask and tell. `warm_start` has recorded files, or the `trials` of other searches."""

    def __init__(
        self,
        spec: Spec,
        device: Path,
        seed: int = 0,
        warm_start: Iterable[Path | list[Record]] = (),
        *,
        compiler: Compiler | None = None,
        **options: Any,
    ):
        sources = [warm_start] if isinstance(warm_start, str | os.PathLike) else warm_start
        runs = [run if isinstance(run, list) else os.path.abspath(run) for run in sources]
        request = {"spec": spec, "device": device, "seed": seed, "warm_start": runs, **options}
        self.__setstate__((portable(request), compiler, Record(trials=[], repeats=[])))

    def __getstate__(self) -> tuple[Request, Compiler | None, Record]:
        return (*self._arguments, self.report())

    def __setstate__(self, state: tuple[Request, Compiler | None, Record]) -> None:
        request, compiler, report = state
        self._arguments = (request, compiler)
        self._search = _core.Search(request, compiler)
        self._lock = threading.Lock()
        for trial in report.trials:
            repeated = (each.runs_ms for each in report.repeats if each.config == trial.config)
            first_ms, *later_ms = next(repeated, [trial.time_ms])
            self.tell(trial.config, first_ms, trial.failure)
            for time_ms in later_ms:
                self._search.tell_repeat(_trial(trial.config, time_ms))

    def ask(self, count: int = 1) -> list[Config]:
        """Up to `count` new candidates; none when the space is used up."""
        with self._lock:
            return list(self._search.ask(count).candidates)

    def tell(
        self, config: Mapping[str, Value], time_ms: float | None, failure: str = "failed"
    ) -> bool:
        """A time of None is a failure. False if this configuration has been told before."""
        with self._lock:
            return self._search.tell(_trial(config, time_ms, failure))

    def confirm(self, measure: Callable[[Config], float | None]) -> Record | None:
        """Measures the leaders again, as often as their noise asks for, and gives the best."""
        while True:
            with self._lock:
                config = self._search.next_to_confirm().config
            if config is None:
                return self.best
            repeat = _trial(config, measure(config))
            with self._lock:
                self._search.tell_repeat(repeat)

    def report(self) -> Record:
        with self._lock:
            return self._search.report()

    @property
    def trials(self) -> list[Record]:
        return list(self.report().trials)

    @property
    def best(self) -> Record | None:
        best: Record | None = self.report().best
        return best
