import json
import socket
import subprocess
import time
from pathlib import Path

from conftest import BLUR, KERNEL, TUNE, tune_json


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
        return server.metric("process_cpu_seconds_total")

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


def raw_request(method, route, body="", *headers):
    head = [f"{method} {route} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}"]
    return "\r\n".join([*head, *headers, "", body]).encode()


def whole_answer(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read().partition(b"\r\n\r\n")[::2]


def test_a_client_that_has_only_stopped_sending_gets_its_answer(server):
    for request in (KERNEL, slow_ranking(70)):
        connection = server.connect()
        connection.sendall(raw_request("POST", "/v1/rank", json.dumps(request)))
        connection.shutdown(socket.SHUT_WR)
        head, body = whole_answer(connection)
        assert b" 200 " in head
        assert json.loads(body) == server.call("/v1/rank", request)[1]


def test_head_has_a_length_and_no_body(server):
    for route, status in (("/v1/devices", b" 200 "), ("/nowhere", b" 404 ")):
        connection = server.connect()
        connection.sendall(raw_request("HEAD", route, "", "Connection: close"))
        head, body = whole_answer(connection)
        length = server.send(route).getresponse().length
        assert status in head and f"Content-Length: {length}".encode() in head
        assert body == b""


def test_words_of_the_protocol_have_any_case(server):
    token = server.token_file.read_text().strip()
    assert server.call("/v1/studies", Authorization="bEARER " + token)[0] == 200
    body = json.dumps(KERNEL)
    with server.connect() as connection:
        request = raw_request("POST", "/v1/rank", body, "Expect: 100-Continue")
        connection.sendall(request[: -len(body)])
        assert connection.recv(1000).startswith(b"HTTP/1.1 100")
        connection.sendall(body.encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 200")


def test_a_route_is_a_whole_path_without_its_query(server):
    server.call("/v1/studies?x=1", {**KERNEL, "budget": 3})
    for route in ("/", "/healthz", "/v1/studies", "/v1/studies/1", "/v1/studies/1/best"):
        assert server.call(route + "?a=b/c") == server.call(route)
        assert server.call(route)[0] == 200
    trial = {"config": {"bx": 32, "by": 4, "tile": 1}, "time_ms": 2.5}
    assert server.call("/v1/studies/1/tell?a", trial)[0] == 200
    assert "32,4,1,2.5" in server.call("/v1/studies/1/export?a=b&format=csv")[1]
    for route in ("/v1/studiesfoo", "/v1/studies/1x", "/v1/devicesfoo"):
        assert server.call(route)[0] == 404


def test_set_narrows_the_rows_of_only(server):
    rows = [{"bx": bx, "by": 2, "tile": 1} for bx in (32, 64, 128)]
    answer = server.call("/v1/rank", {**KERNEL, "only": rows, "set": {"bx": 64}})[1]
    assert [result["config"] for result in answer["results"]] == [rows[1]]
