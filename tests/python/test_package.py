import gc
import itertools
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import BLUR, tune_json

import libtune

SPEC = {
    "parameters": {"x": range(16, 257, 16), "y": np.array([1, 2, 4]), "mode": ["a", "b"]},
    "constraints": ["x * y % 64 == 0 or mode == 'b'"],
    "launch": {"block": ["x", "y"], "grid": "cdiv(2**20, x * y)"},
}


def test_answers_are_those_of_the_command():
    ranking = libtune.rank(BLUR, "h100-sxm", set={"n": 999}, top="all")
    assert ranking == tune_json("rank", BLUR, "--device=h100-sxm", "--set=n=999", "--top=all")
    assert list(ranking.columns()["bx"]) == [result.config.bx for result in ranking.results]
    assert libtune.Ranker(BLUR, "h100-sxm", top="all").rank(n=999) == ranking
    config = {"bx": 48, "by": 1}
    assert libtune.explain(BLUR, "sm_80", config) == tune_json(
        "explain", BLUR, "--device=sm_80", "--config=bx=48,by=1"
    )
    with open("times.csv", "w") as file:
        file.write("bx,by,tile,time_ms\n32,1,1,2\n64,2,1,1\n")
    expected = tune_json("validate", BLUR, "--device=sm_80", "--measured=times.csv")
    assert libtune.validate(BLUR, "sm_80", "times.csv") == {**expected, "notices": []}


def test_a_space_equals_brute_force():
    product = itertools.product(*SPEC["parameters"].values())
    expected = sorted((x, y, mode) for x, y, mode in product if x * y % 64 == 0 or mode == "b")
    space = libtune.Space(SPEC)
    assert space.count() == len(expected)
    assert sorted(tuple(config.values()) for config in space) == expected
    assert sorted(zip(*space.columns().values(), strict=True)) == expected


def test_errors_are_ordinary():
    with pytest.raises(ValueError, match="h100-sxm"):
        libtune.rank("matmul", "h100-sxn")
    with pytest.raises(libtune.Error, match=r"problems\[1\]"):
        libtune.batch("matmul", "sm_80", [{"m": 1}, {"m": "x"}])
    with pytest.raises(TypeError):
        libtune.rank("matmul", "sm_80", set={"m": object()})


def test_everything_pickles():
    def copy(item):
        return pickle.loads(pickle.dumps(item))

    ranking = libtune.rank(SPEC, "sm_90")
    assert copy(ranking).results[0].config == ranking.results[0].config
    assert list(copy(libtune.Space(SPEC))) == list(libtune.Space(SPEC))
    assert copy(libtune.Ranker(SPEC, "sm_90")).rank() == ranking
    search = libtune.Search(SPEC, "sm_90")
    for _ in range(4):
        (config,) = search.ask()
        search.tell(config, None if config["mode"] == "a" else config["x"])
    assert copy(search).ask(2) == search.ask(2)


def test_set_narrows_the_rows_of_only():
    rows = [{"bx": bx, "by": 2, "tile": 1} for bx in (32, 64, 128)]
    ranking = libtune.rank(BLUR, "h100-sxm", only=rows, set={"bx": 64})
    assert [result.config for result in ranking.results] == [rows[1]]


def test_a_lucky_run_does_not_win_a_confirmed_search():
    search = libtune.Search(SPEC, "sm_90")
    lucky, best, *others = search.ask(6)
    for config in others:
        search.tell(config, 3)
    search.tell(best, 1)
    search.tell(lucky, 0.5)
    assert search.best.config == lucky
    winner = search.confirm(lambda config: 1 if config == best else 3)
    assert (winner.config, winner.time_ms) == (best, 1)
    assert pickle.loads(pickle.dumps(search)).report() == search.report()


def test_ctrl_c_from_another_thread_stops_a_long_ranking():
    launch = {"block": "32 + (a * b + c * d) % 900", "grid": "a * b * c + d"}
    spec = {"parameters": dict.fromkeys("abcd", "range(1, 400)"), "launch": launch}
    # A background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can fire only if the GIL is released.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        libtune.rank(spec, "h100-sxm")
    assert time.monotonic() - started < 10


def test_executors_give_the_same_answers():
    from dask.distributed import Client

    problems = [{"n": n} for n in range(100, 700)]
    expected = libtune.batch(BLUR, "h100-sxm", problems, top=2)
    with ThreadPoolExecutor(2) as pool:
        assert libtune.batch(BLUR, "h100-sxm", problems, top=2, executor=pool) == expected
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        executor = dask.get_executor()
        assert libtune.batch(BLUR, "h100-sxm", problems, top=2, executor=executor) == expected


def test_a_batch_says_what_is_wrong(tmp_path):
    with pytest.raises(libtune.Error, match=r"^problems\[1\]"):
        libtune.batch("matmul", ["h200", "t4"], ({"m": m} for m in (1, 0)))
    with pytest.raises(libtune.Error, match=r"libtune\.cover"):
        libtune.batch("matmul", "t4", [{"m": 1}], cover=2)
    with pytest.raises(libtune.Error, match="count"):
        libtune.cover("matmul", "t4", [{"m": 1}], 2, cover=1)
    file = tmp_path / "shapes.csv"
    file.write_text("m\n1\n0\n")
    with pytest.raises(libtune.Error, match=r"^\S*shapes.csv:3"):
        libtune.batch("matmul", "t4", file)
    with ThreadPoolExecutor(1) as pool, pytest.raises(libtune.Error, match="not a file"):
        libtune.batch("matmul", "t4", file, executor=pool)


def test_a_long_iteration_gives_every_configuration_once():
    lists = {"a": list(range(300)), "kind": ["x", 1.5], "one": [7], "b": list(range(70))}
    space = libtune.Space({"parameters": lists, "constraints": ["a != b"]})
    rows = [tuple(config.values()) for config in space]
    expected = {row for row in itertools.product(*lists.values()) if row[0] != row[3]}
    assert len(rows) == len(expected)
    assert set(rows) == expected


@pytest.mark.parametrize("is_on", [False, True])
def test_an_answer_leaves_the_garbage_collector_as_it_was(is_on):
    (gc.enable if is_on else gc.disable)()
    try:
        libtune.rank("matmul", "h100-sxm")
        assert gc.isenabled() == is_on
    finally:
        gc.enable()
