import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conftest import KERNEL, wait_until

MIB = 1 << 20
UNDER_2_GB = ("prlimit", "--as=2000000000")


def request_for(parameters, **options):
    spec = {"parameters": parameters, "launch": {"block": 64, "grid": 1}}
    return {"spec": spec, "device": "h100-sxm", **options}


LONG_TEXTS = request_for({"a": f"['{'x' * 4000}'] * 1000000"})
LONG_LISTS = request_for(dict.fromkeys("abcdefghi", "range(1000000)"))
LONG_ANSWER = request_for(dict.fromkeys("abcde", "range(10)"), top=100_000, expand=True)


def peak_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def test_a_short_request_for_long_texts_is_refused_before_they_are_made(server):
    status, answer = server.call("/v1/rank", LONG_TEXTS)
    assert status == 400 and "parameters.a" in answer["error"]
    assert peak_bytes(server) < 100 * MIB


def test_eight_costly_requests_are_each_answered_or_refused(server):
    server.restart(launcher=UNDER_2_GB)
    for request in (LONG_LISTS, LONG_ANSWER):
        with ThreadPoolExecutor(8) as pool:
            costly = [pool.submit(server.call, "/v1/rank", request) for _ in range(8)]
            while not all(call.done() for call in costly):
                assert server.call("/v1/rank", KERNEL)[0] == 200
        for status, answer in (call.result() for call in costly):
            assert status == 200 or (status in (413, 503) and "memory" in answer["error"])
    assert peak_bytes(server) < 1200 * MIB


def test_a_request_that_can_never_fit_is_told_so(server):
    server.restart("--memory=64")
    status, answer = server.call("/v1/rank", LONG_LISTS)
    assert status == 413 and "64 MiB" in answer["error"]
    assert server.call("/v1/rank", KERNEL)[0] == 200


def test_unread_answers_count_against_the_budget(server):
    server.restart("--memory=400")
    clients = []
    for _ in range(16):
        clients.append(server.send("/v1/rank", LONG_ANSWER))
        clients[-1].sock.recv(1, socket.MSG_PEEK)
    assert server.metric("tune_memory_bytes") < 500 * MIB
    assert server.call("/v1/rank", KERNEL)[0] == 200
    assert len(json.load(clients[0].getresponse())["results"]) == 100_000
    assert clients[-1].getresponse().status == 503
    for client in clients:
        client.close()
    wait_until(lambda: server.metric("tune_memory_bytes") < 16 * MIB)


def test_idle_connections_make_way(server):
    idle = [server.connect() for _ in range(300)]
    assert server.call("/healthz")[0] == 200
    assert server.call("/v1/rank", KERNEL)[0] == 200
    for connection in idle:
        connection.close()
