"""Each feature of the command, on a large input and on one of ten times the size."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

LAUNCH = '[launch]\nblock = "32 + (a * b) % 480"\ngrid = "cdiv(2**26, a + b)"\n'


def write(name: str, text: str) -> str:
    Path(name).write_text(text, encoding="utf-8")
    return name


def coupled(n: int) -> str:
    lists = f'a = "range(1, {n + 1})"\nb = "range(1, 41)"\nkind = ["x", "y"]\nf = [0.5, 1.5, 2.5]\n'
    rule = "(a * b + f * 2) % 7 < 3 or kind == 'x' and a % b == 0"
    return write("coupled.toml", f'constraints = ["{rule}"]\n[parameters]\n{lists}{LAUNCH}')


def chain(n: int) -> str:
    names = ["a", "b", *(f"p{i}" for i in range(n - 2))]
    rules = json.dumps([f"{x} + {y} != 5" for x, y in itertools.pairwise(names)])
    lists = "".join(f"{name} = [1, 2, 3, 4]\n" for name in names)
    return write("chain.toml", f"constraints = {rules}\n[parameters]\n{lists}{LAUNCH}")


def shapes(n: int) -> str:
    draw = random.Random(0).randrange
    return write(
        "shapes.csv", "m,n\n" + "".join(f"{draw(2, 9999)},{16 * draw(1, 999)}\n" for _ in range(n))
    )


def timings(n: int) -> str:
    rows = (f"{i // 40 + 1},{i % 40 + 1},x,0.5,{1 + i * 7919 % 1000}\n" for i in range(n))
    return write("times.csv", "a,b,kind,f,time_ms\n" + "".join(rows))


def log(n: int) -> str:
    entry = "ptxas info    : Compiling entry function 'k{}' for 'sm_80'\n"
    entry += "ptxas info    : Used 40 registers\n"
    return write("build.log", "".join(entry.format(i) for i in range(n)))


def locked(n: int) -> str:
    subprocess.run([sys.argv[1], "lock", log(n)], check=True, capture_output=True)
    return ""


ON = "--device h100-sxm --threads 1"
FEATURES: list[tuple[str, int, Callable[[int], str]]] = [
    ("count, long lists", 10_000, lambda n: f"space {coupled(n)} --count {ON}"),
    ("count, a chain of parameters", 5, lambda n: f"space {chain(n)} --count {ON}"),
    ("list", 10_000, lambda n: f"space {coupled(n)} --format csv {ON}"),
    ("rank, long lists", 10_000, lambda n: f"rank {coupled(n)} --no-spread {ON}"),
    ("rank, a chain of parameters", 5, lambda n: f"rank {chain(n)} --no-spread {ON}"),
    ("rank --top all", 1000, lambda n: f"rank {coupled(n)} --top all --format csv {ON}"),
    ("spread", 10_000, lambda n: f"rank {coupled(n)} --spread {ON}"),
    ("spread, a chain of parameters", 5, lambda n: f"rank {chain(n)} --spread {ON}"),
    ("batch", 5000, lambda n: f"batch matmul --problems {shapes(n)} --format jsonl {ON}"),
    ("cover", 2000, lambda n: f"batch matmul --problems {shapes(n)} --cover 8 {ON}"),
    ("validate", 20_000, lambda n: f"validate {coupled(9)} --measured {timings(n)} {ON}"),
    ("search", 20_000, lambda n: f"search {coupled(9)} --replay {timings(n)} --budget 50 {ON}"),
    ("inspect", 1000, lambda n: f"inspect {log(n)}"),
    ("check", 1000, lambda n: f"check {locked(n)}"),
    ("compare", 20_000, lambda n: f"compare {timings(n)} times.csv"),
]


def measure(arguments: str) -> tuple[float, float]:
    """Seconds and MiB. GNU time is small, so the child inherits no large peak from it."""
    command = ["time", "-f", "%M", "timeout", "20", sys.argv[1], *arguments.split()]
    started = time.perf_counter()
    run = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - started
    if run.returncode != 0:
        print(f"tune {arguments}: {run.stderr}")
    return seconds, int(run.stderr.split()[-1]) / 1024


def main() -> None:
    sys.argv[1] = os.path.abspath(sys.argv[1])
    print("\n| Feature | Size | ms | MiB | At ten times: time | memory |")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for title, size, arguments in FEATURES:
            (seconds, mib), (more_seconds, more_mib) = (
                measure(arguments(n)) for n in (size, 10 * size)
            )
            print(
                f"| {title} | {size:,} | {1000 * seconds:.0f} | {mib:.0f} | "
                f"{more_seconds / seconds:.1f}x | {more_mib / mib:.1f}x |",
                flush=True,
            )
    print("Target: at most 12 times the time, and no more memory where the output is bounded")


if __name__ == "__main__":
    main()
