"""Times another tool on T1 files, and prints the seconds that it took in all."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Parameters = dict[str, list[Any]]


def read_space(path: str) -> tuple[Parameters, list[str]]:
    space = json.loads(Path(path).read_text(encoding="utf-8"))["ConfigurationSpace"]
    parameters = {p["Name"]: list(eval(p["Values"])) for p in space["TuningParameters"]}
    return parameters, [condition["Expression"] for condition in space["Conditions"]]


def kernel_tuner(parameters: Parameters, conditions: list[str]) -> Callable[[], int]:
    from kernel_tuner.searchspace import Searchspace

    return lambda: int(Searchspace(parameters, conditions, max_threads=1024).size)


def main() -> None:
    prepare = {"kernel_tuner": kernel_tuner}[sys.argv[1]]
    seconds = 0.0
    for path in sys.argv[2:]:
        build = prepare(*read_space(path))
        started = time.perf_counter()
        build()
        seconds += time.perf_counter() - started
    print(seconds)


if __name__ == "__main__":
    main()
