"""Kernel Tuner's strategies, replayed on the sweeps that bench/quality/search.cpp uses."""

import contextlib
import csv
import os
import random
import statistics
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

BUDGETS = (10, 20, 40, 60)
STRATEGIES = ("adaptive_tabu_greywolf", "genetic_algorithm")
SEEDS = 20


class Spent(BaseException):
    """Ends a strategy, whatever errors it catches."""


def qualities(path: Path) -> dict[str, list[list[float]]]:
    """By strategy and seed, the quality at each budget. Only distinct configurations count."""
    import numpy as np
    from kernel_tuner import util
    from kernel_tuner.interface import Options, strategy_map
    from kernel_tuner.searchspace import Searchspace

    warnings.simplefilter("ignore")
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    names = header[: header.index("time_ms")]
    times = {
        tuple(map(int, row[: len(names)])): float(row[len(names)]) if row[-1] == "ok" else np.inf
        for row in rows
    }
    parameters = {name: sorted({key[i] for key in times}) for i, name in enumerate(names)}
    cache = {key: dict(zip(names, key, strict=True)) for key in times}
    space = Searchspace(None, None, None, from_cache={"tune_params": parameters, "cache": cache})
    seen: dict[tuple[int, ...], float] = {}

    def run(configs: list[Any], _options: Any) -> list[dict[str, Any]]:
        results = []
        for config in map(tuple, configs):
            seen[config] = times[config]
            if len(seen) == max(BUDGETS):
                raise Spent
            failure = {"__error__": util.RuntimeFailedConfig()} if times[config] == np.inf else {}
            results.append(
                {**dict(zip(names, config, strict=True)), "time": times[config], **failure}
            )
        return results

    found: dict[str, list[list[float]]] = {strategy: [] for strategy in STRATEGIES}
    best = min(times.values())
    for strategy in STRATEGIES:
        for seed in range(SEEDS):
            random.seed(seed)
            np.random.seed(seed)
            seen.clear()
            budget = MagicMock(get_fraction_consumed=lambda: len(seen) / max(BUDGETS))
            options = Options(
                tune_params=parameters,
                objective=["time"],
                objective_higher_is_better=[False],
                budget=budget,
                strategy_options=Options(max_fevals=max(BUDGETS)),
                verbose=False,
                restrictions=None,
                max_fevals=max(BUDGETS),
            )
            with contextlib.suppress(Spent):
                while True:  # a strategy that ends early starts again
                    strategy_map[strategy].tune(space, MagicMock(run=run), options)
            found[strategy].append([best / min(list(seen.values())[:n]) for n in BUDGETS])
    return found


def main() -> None:
    measured = Path(os.environ.get("TUNE_DATA", "")) / "measured"
    files = [
        p for k in ("convolution", "dedispersion", "sgemm") for p in measured.glob(f"{k}/*.csv")
    ]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(qualities, files))
    for strategy in STRATEGIES if files else ():
        runs = [run for result in results for run in result[strategy]]
        means = " ".join(f"{statistics.mean(column):.3f}" for column in zip(*runs, strict=True))
        print(f"| Kernel Tuner | {strategy} | {means} |")


if __name__ == "__main__":
    main()
