#!/usr/bin/env python3
"""Measure stepwell beside its peers, on Linux and on loopback only. See docs/performance.md.

usage: compare.py PEERS [PART...]

PEERS is a folder whose bin and node_modules hold the peers. The parts are endpoint, mocked, waiting, latency, library,
commands, projects, worker, function, growth and builds; by default all are run.
"""

import contextlib
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workloads
from builds import builds
from growth import growth
from real_projects import projects
from servers import OFFLINE, RELEASE, ROOT, STEPWELL, Json, Process, Server, invoke, peer, stepwell
from timing import median_ms, row

PEERS = ("ministack", "rustack", "fakecloud")


def cost(server: Server, name: str, definition: Json, data: Json, expected: Json, case: str = "") -> float | str:
    """The server's CPU milliseconds for one execution, or why there is no such figure."""
    text = json.dumps(data)
    try:
        machine = server.create(name, definition) + case
        for _warming in range(2):
            server.durations.clear()
            if expected is None or server.execute(machine, text) != expected:
                return "wrong"
        before, end, runs = server.cpu_ms(), time.monotonic() + 2, 0
        while runs < 3 or (runs < 1000 and time.monotonic() < end):
            if server.execute(machine, text) != expected:
                return "wrong"
            runs += 1
    except (RuntimeError, KeyError):
        return "refused"
    return (server.cpu_ms() - before) / runs


def floor_cost(operations: list[str]) -> float:
    """The CPU milliseconds that the least possible server takes for these requests."""
    with tempfile.NamedTemporaryFile() as file:
        command = [str(RELEASE / "bare-server"), "{port}", file.name]
        with contextlib.closing(Server(command, {})) as server:
            before = server.cpu_ms()
            for _run in range(1000):
                for operation in operations:
                    server.call(operation, activityArn=workloads.ACTIVITY)
            return (server.cpu_ms() - before) / 1000


def endpoint(peers: Path) -> None:
    installed = [name for name in PEERS if name == "ministack" or (peers / "bin" / name).exists()]
    row("Workload", "In memory", "Stored", *installed, "Stored, times cheaper than ministack", "Than the fastest peer")
    with contextlib.ExitStack() as stack:
        ours = [stack.enter_context(stepwell(stored)) for stored in (False, True)]
        theirs = [stack.enter_context(peer(name, peers)) for name in installed]
        for name, (definition, data) in workloads.workloads().items():
            expected = ours[0].execute(ours[0].create(name, definition), json.dumps(data))
            costs = [cost(server, name, definition, data, expected) for server in ours + theirs]
            ratios = [its / float(costs[1]) if isinstance(its, float) else "" for its in costs[2:]]
            row(name, *costs, ratios[0], min((ratio for ratio in ratios if isinstance(ratio, float)), default=""))
    row("The floor of hello", "", floor_cost(["StartExecution", "DescribeExecution"]))
    with_task = ["StartExecution", "GetActivityTask", "SendTaskSuccess", "DescribeExecution"]
    row("The floor of activity", "", floor_cost(with_task))


def mocked(peers: Path) -> None:
    row("Workload", "In memory", "Stored", "ministack", "Stored, times cheaper")
    definition, mocks = workloads.flaky_tasks()
    with contextlib.ExitStack() as stack, tempfile.NamedTemporaryFile("w") as file:
        json.dump(mocks, file)
        file.flush()
        # None of them sleeps through the retries.
        servers = [stepwell(stored, "--clock", "virtual", "--mock-config", file.name) for stored in (False, True)]
        servers.append(peer("ministack", peers, SFN_MOCK_CONFIG=file.name, SFN_WAIT_SCALE="0"))
        costs = [cost(stack.enter_context(server), "retries", definition, {}, "Busy", "#Flaky") for server in servers]
        row("retries", *costs, costs[2] / float(costs[1]) if isinstance(costs[2], float) else "")


def latency(_: Path) -> None:
    row("What", "ms")
    with stepwell(True) as server:
        machine, delays = server.create("activity", workloads.workloads()["activity"][0]), []
        poller = http.client.HTTPConnection(server.connection.host, server.connection.port)
        for _poll in range(1000):
            target = {"X-Amz-Target": "AWSStepFunctions.GetActivityTask"}
            poller.request("POST", "/", json.dumps({"activityArn": workloads.ACTIVITY}), target)
            time.sleep(0.003)
            start = time.perf_counter()
            server.call("StartExecution", stateMachineArn=machine)
            poller.getresponse().read()
            delays.append((time.perf_counter() - start) * 1000)
        row("From StartExecution to a waiting poll's task, median", statistics.median(delays))
        row("The same, 99th percentile", statistics.quantiles(delays, n=100)[-1])
        for turns in (100, 6000):
            loop = workloads.counted_loop(turns, workloads.passing({"n.$": "States.MathAdd($.n, 1)"}))
            started = server.call("StartExecution", stateMachineArn=server.create(f"l{turns}", loop), input='{"n": 0}')
            time.sleep(0.5)
            before = server.cpu_ms()
            for _page in range(200):
                server.call("GetExecutionHistory", executionArn=started["executionArn"], reverseOrder=True)
            row(f"CPU for a page of 100 events out of {4 * turns:,}", (server.cpu_ms() - before) / 200)


def waiting(_: Path) -> None:
    row("100,000 executions", "KiB each", "CPU ms each, first tenth", "Last tenth", "CPU ms for a restart")
    states = {
        "closed": {"Type": "Pass"},
        "in a Wait": {"Type": "Wait", "Seconds": 3600},
        "waiting for a worker": {"Type": "Task", "Resource": workloads.ACTIVITY},
    }
    for kind, state in states.items():
        with tempfile.TemporaryDirectory() as folder:
            command = [STEPWELL, "serve", "--port", "{port}", "--data", folder]
            with contextlib.closing(Server(command, {})) as server:
                machine = server.create("many", workloads.in_a_row([state]))
                before = server.resident_kib()
                costs = []
                for _tenth in range(10):
                    start = server.cpu_ms()
                    for _run in range(10_000):
                        server.call("StartExecution", stateMachineArn=machine)
                    costs.append((server.cpu_ms() - start) / 10_000)
                memory = (server.resident_kib() - before) / 100_000
            with contextlib.closing(Server(command, {})) as server:
                server.call("ListExecutions", stateMachineArn=machine, maxResults=1)
                row(kind, memory, costs[0], costs[-1], server.cpu_ms())


def library(peers: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        workloads.write(Path(folder))
        ours = subprocess.check_output(
            ["cargo", "bench", "-q", "-p", "stepwell-test", "--bench", "workloads", "--", folder], cwd=ROOT
        )
        theirs = subprocess.check_output(
            ["node", ROOT / "bench/peers.cjs", "library", folder], env=OFFLINE | {"NODE_PATH": f"{peers}/node_modules"}
        )
    row("Workload", "stepwell-test, ms", "aws-local-stepfunctions, ms", "Times faster")
    node = json.loads(theirs)
    for name, millis in json.loads(ours).items():
        row(name, millis, *((node[name], round(node[name] / millis)) if name in node else ("", "")))


def commands(peers: Path) -> None:
    row("Command", "stepwell, ms", "Peer, ms", "Times faster")
    with tempfile.TemporaryDirectory() as folder:
        workloads.write(Path(folder))
        for name in ("hello", "chain"):
            file, data = f"{folder}/{name}.asl.json", Path(folder, f"{name}.input.json").read_bytes()
            pairs = {
                "run": ([STEPWELL, "run", file, "--input", "-"], [f"{peers}/node_modules/.bin/local-sfn", "-f", file]),
                "validate": (
                    [STEPWELL, "validate", file],
                    [f"{peers}/node_modules/.bin/asl-validator", "--json-path", file],
                ),
            }
            for verb, pair in pairs.items():
                ours, theirs = (median_ms(command, data) for command in pair)
                row(f"{verb} {name}", ours, theirs, round(theirs / ours))
        scenarios = [{"name": str(number), "input": {"s0": {"step": number}}} for number in range(1000)]
        Path(folder, "many.scenarios.yaml").write_text(
            json.dumps({"definition": "chain.asl.json", "scenarios": scenarios})
        )
        row("test, 1,000 scenarios on chain", median_ms([STEPWELL, "test", folder]), "", "")


def worker(peers: Path) -> None:
    row("Worker", "CPU µs per task", "Resident MiB")
    workers = {
        "stepwell-worker": [str(RELEASE / "examples/hello-worker"), workloads.ACTIVITY],
        "bare SDK loop": [str(RELEASE / "bare-worker"), workloads.ACTIVITY],
        "step-function-worker": ["node", str(ROOT / "bench/peers.cjs"), "worker", workloads.ACTIVITY],
    }
    rounds = [[drain(command, peers) for command in workers.values()] for _round in range(5)]
    for name, figures in zip(workers, zip(*rounds, strict=True), strict=True):
        row(name, *map(statistics.median, zip(*figures, strict=True)))


def drain(command: list[str], peers: Path) -> tuple[float, float]:
    """Has a worker do 10,000 tasks. Gives its CPU microseconds for each, and its memory in MiB."""
    with stepwell(False) as server:
        machine = server.create("tasks", workloads.workloads()["activity"][0])
        for _ in range(10_000):
            server.call("StartExecution", stateMachineArn=machine, input='{"who": "you"}')
        settings = {"AWS_ENDPOINT_URL": server.url, "NODE_PATH": f"{peers}/node_modules"}
        running = {"stateMachineArn": machine, "statusFilter": "RUNNING", "maxResults": 1}
        with contextlib.closing(Process(command, settings)) as process:
            while server.call("ListExecutions", **running)["executions"]:
                if process.child.poll() is not None:
                    sys.exit(f"{command[0]} has stopped")
                time.sleep(0.2)
            return process.cpu_ms() / 10, process.resident_kib() / 1024


def function(_: Path) -> None:
    row("Function", "Size, MB", "Start-up, ms", "CPU µs per call")
    # One package at a time, or each would get the other's features; and optimised as `cargo lambda build` does it.
    folder, runs = RELEASE.parent / "functions", dict[Path, list[tuple[float, float]]]()
    profile = {"CARGO_PROFILE_RELEASE_LTO": "thin", "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "1"}
    for package, features, name in (("stepwell-functions", "lambda", "hello"), ("stepwell-floors", "", "bare-hello")):
        choice = ["-p", package, "--no-default-features", "--features", features, "--bin", name]
        build = ["cargo", "build", "-q", "--release", "--target-dir", str(folder), *choice]
        subprocess.run(build, cwd=ROOT, env=OFFLINE | profile, check=True)
        runs[folder / "release" / name] = []
    for _round in range(21):
        for binary, figures in runs.items():
            figures.append(invoke(binary, 1000))
    for binary, figures in runs.items():
        row(binary.name, binary.stat().st_size / 1e6, *map(statistics.median, zip(*figures, strict=True)))


if __name__ == "__main__":
    PARTS = {
        part.__name__: part
        for part in (endpoint, mocked, waiting, latency, library, commands, projects, worker, function, growth, builds)
    }
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or PARTS:
        PARTS[chosen](Path(sys.argv[1]).resolve())
        print()
