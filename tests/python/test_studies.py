import json
import re
import sqlite3
import subprocess
import time
from pathlib import Path

from conftest import BLUR, KERNEL, TUNE, wait_until


def start_worker(server, script, *options, spec=BLUR):
    url = f"http://127.0.0.1:{server.port}"
    command = [TUNE, "search", spec, "--device=h100-sxm", f"--server={url}", "--format=json"]
    command += ["--run", f"sh -c '{script}'", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def stored(query, store="store.db"):
    return sqlite3.connect(store).execute(query).fetchall()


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


def test_a_broken_worker_stops_and_gives_its_candidates_back(server):
    good = start_worker(server, "sleep .05; echo {bx}", "--budget=60")
    wait_until(lambda: len(stored("SELECT * FROM trials")) >= 3)
    broken = start_worker(server, "echo no driver >&2; exit 1", "--budget=60")
    message = broken.communicate(timeout=60)[1]
    assert broken.returncode == 2 and "no driver" in message
    report = json.loads(good.communicate(timeout=60)[0])
    assert good.returncode == 0
    assert [trial["status"] for trial in report["trials"]] == ["ok"] * 60


def test_workers_share_a_study_only_if_they_launch_the_same(server):
    Path("other.toml").write_text(BLUR.read_text().replace('["bx", "by"]', '["by", "bx"]'))
    studies = []
    for spec in (BLUR, "other.toml", BLUR):
        worker = start_worker(server, "echo 1", "--budget=2", "--resume", spec=spec)
        studies.append(json.loads(worker.communicate(timeout=60)[0])["study"])
    assert studies == [1, 2, 1]


def test_a_worker_never_writes_into_another_stores_study(server):
    server.restart(store="other.db")
    server.call("/v1/studies", {**KERNEL, "budget": 50, "label": "unrelated"})
    server.restart()
    script = "touch started; while [ ! -e go ]; do sleep .01; done; echo 1"
    worker = start_worker(server, script, "--budget=5")
    wait_until(Path("started").exists)
    server.restart(store="other.db")
    Path("go").touch()
    message = worker.communicate(timeout=60)[1]
    assert worker.returncode == 2 and "another store" in message
    assert stored("SELECT * FROM trials", "other.db") == []


def test_every_call_may_check_the_identity(server):
    identity = server.call("/v1/studies", {**KERNEL, "budget": 5})[1]["identity"]
    config = server.call("/v1/studies/1/ask", {"identity": identity})[1]["candidates"][0]
    for action, body in {
        "ask": {},
        "renew": {"config": config},
        "tell": {"config": config, "time_ms": 1},
        "give_back": {"configs": [config]},
    }.items():
        assert server.call(f"/v1/studies/1/{action}", {**body, "identity": "0" * 40})[0] == 409
        assert server.call(f"/v1/studies/1/{action}", {**body, "identity": identity})[0] == 200


def test_a_refused_study_is_not_stored(server):
    statuses = [server.call("/v1/studies", {**KERNEL, "budget": 5})[0] for _ in range(34)]
    assert statuses == [201] * 32 + [503] * 2
    assert stored("SELECT count(*) FROM studies") == [(32,)]
