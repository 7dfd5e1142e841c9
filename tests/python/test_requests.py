"""The command, Python and HTTP give the same answers and the same errors."""

import json
import random
import re
import subprocess
from pathlib import Path

from conftest import BLUR, TUNE

import libtune

# For each field: values that are fine, and values that are not.
DEVICE = {
    "device": (["h100-sxm", "sm_86", "NVIDIA GeForce RTX 4090", "mi300x"], ["h100", "sm_99"]),
    "sm_count": ([1, 60], [0, -3, 1.5, "many"]),
    "gpc_layout": ([], [[0, 4], [7, 7], [1.5]]),
}
KERNEL = {
    **DEVICE,
    "set": ([{"n": 999}, {"bx": [32, 64]}, {"n": 4e3, "by": 2}], [{"m": 1}, {"n": "big"}]),
    "where": ([["bx >= 64"], ["by < 4", "tile != 2"], ["bx < 0"]], [["bx +"], ["size > 1"]]),
    "define": ([{"extra": [1, 2]}, {"tile": [8, 16]}], [{"not a name": [1]}]),
    "block": ([["bx", "by"], 64], [["bx", "nothing"]]),
    "shared": (["bx * 64", 40_000], ["bx / 7"]),
}
RESULTS = {
    "top": ([1, 3, 25], [0, -1, 2.5, "some", True]),
    "spread": ([True, False], []),
    "expand": ([True], []),
}
FIELDS = {
    "rank": {**KERNEL, **RESULTS},
    "batch": {**KERNEL, **RESULTS},
    "explain": {**KERNEL, "config": ([{"bx": 48}, {"bx": 256, "by": 16}], [{"size": 1}])},
    "occupancy": {
        **DEVICE,
        "block": ([96, [32, 4], 2048], [0, [1, 2, 3, 4], -5, 1.5]),
        "registers": ([0, 72, 300], [-1, 2**40]),
        "shared": ([20_000, "48KiB", "8 * threads"], [-1, "threads / 7 +"]),
        "static_shared": ([1024, "4 * threads"], [0.5]),
        "grid": ([1000, [30, 30]], [[0, 1]]),
        "cluster": ([2, 16], [0]),
        "carveout": ([-1, 50], [101]),
        "opt_in": ([False], []),
        "keep_blocks": ([2], [0]),
    },
}
PROBLEMS = [{"n": 100}, {"n": 5000}]


def random_request(rng, command):
    request = {"device": "h100-sxm"}
    for name, (fine, bad) in FIELDS[command].items():
        if bad and rng.random() < 0.04:
            request[name] = rng.choice(bad)
        elif fine and rng.random() < 0.35:
            request[name] = rng.choice(fine)
    return request


def typed(value):
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def words_for(command, name, value):
    option = "--" + name.replace("_", "-")
    if name in ("spread", "expand", "opt_in"):
        return [option if value else "--no-" + option[2:]]
    if isinstance(value, dict):
        return [f"{option}={key}={typed(entry)}" for key, entry in value.items()]
    if name == "where":
        return [f"{option}={text}" for text in value]
    is_sizes = command == "occupancy" and name != "gpc_layout"
    return [f"{option}={typed(value).replace(',', 'x' if is_sizes else ',')}"]


def cause(message):
    """Without the place in the spec, and in Python's spelling."""
    message = re.sub(
        r"^(tune: )?(problems(\[0]|.jsonl:1): )?(\S*(spec|blur.toml)(:\d+)?: )?", "", message
    )
    return re.sub(r"--([a-z-]+)(?= must|: in)", lambda name: name[1].replace("-", "_"), message)


def by_command(command, request):
    words = [word for name, value in request.items() for word in words_for(command, name, value)]
    if command != "occupancy":
        words.insert(0, BLUR)
    if command == "batch":
        words.append("--problems=problems.jsonl")
    done = subprocess.run([TUNE, command, *words, "--format=json"], capture_output=True, text=True)
    return cause(done.stderr.splitlines()[0]) if done.returncode == 2 else json.loads(done.stdout)


def by_python(command, request):
    more = {
        "occupancy": {"advice": True},
        "batch": {"spec": BLUR, "problems": PROBLEMS},
        "explain": {"spec": BLUR, "config": {}},
        "rank": {"spec": BLUR},
    }
    try:
        return getattr(libtune, command)(**{**more[command], **request})
    except libtune.Error as error:
        return cause(str(error))


def by_http(server, command, request):
    more = {"advice": True} if command == "occupancy" else {"spec": BLUR.read_text()}
    if command == "batch":
        more["problems"] = PROBLEMS
    status, answer = server.call(f"/v1/{command}", {**request, **more})
    if status == 200 and command == "batch":
        return (
            cause(answer["answers"][0]["error"])
            if "error" in answer["answers"][0]
            else answer["answers"]
        )
    return answer if status == 200 else cause(answer["error"])


def without_places(answer):
    return json.loads(re.sub(r'"[^" ]*(spec|blur.toml):\d+: ', '"', json.dumps(answer)))


def test_random_requests_get_the_same_answers_and_errors(server):
    Path("problems.jsonl").write_text("\n".join(map(json.dumps, PROBLEMS)))
    rng = random.Random(1)
    errors = 0
    for _ in range(600):
        command = rng.choice(list(FIELDS))
        request = random_request(rng, command)
        expected = without_places(by_python(command, request))
        assert without_places(by_command(command, request)) == expected, (command, request)
        assert without_places(by_http(server, command, request)) == expected, (command, request)
        errors += isinstance(expected, str)
    assert 100 < errors < 400


def test_every_interface_lists_the_same_options(server):
    paths = server.call("/openapi.json")[1]["paths"]
    for command in FIELDS:
        body = paths[f"/v1/{command}"]["post"]["requestBody"]["content"]["application/json"]
        in_http = set(body["schema"]["properties"])
        in_python = set(re.findall(r"^    (\w+): ", getattr(libtune, command).__doc__, re.M))
        # In Python, that is a function of its own.
        in_python |= {"cover"} if command == "batch" else set()
        text = subprocess.check_output([TUNE, command, "--help"], text=True)
        names = re.findall(r"^  (?:-\w, )?--(?:no-)?([a-z-]+)", text, re.M)
        in_command = {name.replace("-", "_") for name in names}
        assert set(FIELDS[command]) <= in_http <= in_python
        assert in_command - {"help", "format", "output"} == in_python - {"spec", "advice"}


def test_the_service_compiles_nothing_and_reads_no_file(server):
    Path("rows.csv").write_text("bx\n32\n")
    request = {"spec": BLUR.read_text(), "device": "t4"}
    for change in ({"compile": 3}, {"include": ["."]}, {"only": "rows.csv"}, {"threads": 1}):
        assert server.call("/v1/rank", {**request, **change})[0] == 400
    assert server.call("/v1/batch", {**request, "problems": "rows.csv"})[0] == 400
    assert server.call("/v1/studies", {**request, "budget": 1, "warm_start": "rows.csv"})[0] == 400
