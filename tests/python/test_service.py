import json
import re
import sqlite3
import subprocess
import time
from pathlib import Path

from conftest import BLUR, TUNE, tune_json

KERNEL = {"spec": BLUR.read_text(), "device": "h100-sxm"}


def slow_ranking(size):
    launch = {"block": "32 + (a * b + c * d) % 900", "grid": "a * b * c + d"}
    spec = {"parameters": dict.fromkeys("abcd", f"range(1, {size})"), "launch": launch}
    return {"spec": spec, "device": "h100-sxm"}


def test_answers_are_those_of_the_command(server):
    request = {"spec": "matmul", "device": "h100-sxm", "top": 3}
    expected = tune_json("rank", "matmul", "--device", "h100-sxm", "--top", 3, "--set", "m=64")
    assert server.call("/v1/rank", {**request, "set": {"m": 64}}) == (200, expected)
    answers = server.call("/v1/batch", {**request, "problems": [{"m": 64}, {"q": 1}]})[1]["answers"]
    assert answers[0] == expected and "'q'" in answers[1]["error"]
    launch = {"device": "sm_86", "block": 256, "registers": 72, "shared": 20000}
    expected = tune_json("occupancy", *(f"--{key}={value}" for key, value in launch.items()))
    assert server.call("/v1/occupancy", {**launch, "advice": True})[1] == expected
    assert server.call("/v1/occupancy", launch)[1].items() <= expected.items()


def test_every_documented_route_is_there(server):
    server.call("/v1/studies", {**KERNEL, "budget": 3})
    for path, methods in server.call("/openapi.json")[1]["paths"].items():
        for method in methods:
            status, _ = server.call(path.replace("{study}", "1"), {} if method == "post" else None)
            assert status in (200, 400), path


def test_guards(server):
    assert server.token_file.stat().st_mode & 0o077 == 0
    assert server.call("/v1/devices", Authorization="")[0] == 200
    for route in ("/", "/v1/studies", "//v1/studies/1"):
        assert server.call(route, Authorization="Bearer wrong")[0] in (401, 404)
    assert server.call("/v1/studies", Authorization="")[0] == 401
    assert server.call("/v1/devices", Origin="http://elsewhere.example")[0] == 403
    assert server.call("/v1/devices", Host="elsewhere.example")[0] == 403
    assert server.call("/v1/rank", " " * (5 << 20))[0] == 413
    Path("gpu.toml").write_bytes(subprocess.check_output([TUNE, "devices", "h100-sxm"]))
    for change in (
        {"spec": str(BLUR)},
        {"spec": {"import": str(BLUR)}},
        {"device": "gpu.toml"},
        {"top": 10**6},
    ):
        assert server.call("/v1/rank", {**KERNEL, **change})[0] == 400


def test_a_client_that_leaves_cancels_its_work(server):
    def cpu_s():
        return float(re.search(r"\nprocess_cpu\S* (\S+)", server.call("/metrics")[1])[1])

    connection = server.send("/v1/rank", slow_ranking(200))
    time.sleep(0.3)
    connection.close()
    time.sleep(0.5)
    before = cpu_s()
    time.sleep(0.5)
    assert cpu_s() - before < 0.1


def test_sigterm_drains(server):
    connection = server.send("/v1/rank", slow_ranking(100))
    time.sleep(0.1)
    server.process.terminate()
    assert connection.getresponse().status == 200
    assert server.process.wait(10) == 0


def test_a_lease_returns_and_a_tell_counts_once(server):
    spec = KERNEL["spec"].replace('"blur"', '"<b>"')
    study = "/v1/studies/{study}".format(
        **server.call("/v1/studies", {**KERNEL, "spec": spec, "budget": 1})[1]
    )
    first = server.call(study + "/ask", {"lease_s": 0.5})[1]
    assert server.call(study + "/ask", {})[1] == {"candidates": [], "finished": False}
    time.sleep(0.6)
    assert server.call(study + "/ask", {})[1] == first
    for time_ms, recorded in ((2, True), (1, False)):
        trial = {"config": first["candidates"][0], "time_ms": time_ms}
        assert server.call(study + "/tell", trial)[1] == {"recorded": recorded}
    assert server.call(study + "/best")[1]["best"]["time_ms"] == 2
    assert server.call(study + "/ask", {})[1]["finished"]
    assert "&lt;b&gt;" in server.call("/")[1]


def test_killed_workers_and_servers_lose_nothing(server):
    log = Path("log")

    def worker():
        # Each measurement is a number of its own: the benchmark's process id.
        options = ["--budget=60", f"--server=http://127.0.0.1:{server.port}", "--resume"]
        command = [TUNE, "search", BLUR, "--device=h100-sxm", "--run", "sh -c 'sleep .05; echo $$'"]
        with log.open("a") as file:
            return subprocess.Popen(command + options, stderr=file, stdout=subprocess.DEVNULL)

    def acknowledged(at_least=0):
        deadline = time.monotonic() + 60
        while len(found := re.findall(r": (\d+) ms \(", log.read_text())) < at_least:
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.01)
        return [float(number) for number in found]

    workers = [worker() for _ in range(4)]
    for turn in range(3):
        acknowledged(12 * (turn + 1))
        workers[turn].kill()
        workers[turn].wait()
        server.kill()
        server.start()
        workers[turn] = worker()
    assert [each.wait(120) for each in workers] == [0] * 4
    rows = (
        sqlite3.connect("store.db").execute("SELECT study, config, time_ms FROM trials").fetchall()
    )
    times = [time_ms for _, _, time_ms in rows]
    assert {study for study, _, _ in rows} == {1}
    assert len({str(json.loads(config)) for _, config, _ in rows}) == len(rows) >= 60
    assert [times.count(time_ms) for time_ms in acknowledged()] == [1] * len(acknowledged())
