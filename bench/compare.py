#!/usr/bin/env python3
"""Measure stepwell beside its peers, on Linux and on loopback only. See docs/performance.md.

usage: compare.py PEERS [endpoint] [waiting] [library] [commands] [worker] [growth]

PEERS is a folder with a Python environment and node_modules that hold the peers.
"""

import contextlib
import http.client
import json
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import workloads

Json = Any
ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
STEPWELL = str(RELEASE / "stepwell")
SIGNATURE = "AWS4-HMAC-SHA256 Credential=test/20300101/us-east-1/states/aws4_request, SignedHeaders=host, Signature=0"
OFFLINE = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}


class Process:
    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.child = subprocess.Popen(
            command, env=OFFLINE | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def cpu_ms(self) -> float:
        """From the process's own CPU clock, which counts threads that have ended too."""
        return time.clock_gettime((~self.child.pid << 3) | 2) * 1000

    def resident_kib(self) -> int:
        return int(Path(f"/proc/{self.child.pid}/statm").read_text().split()[1]) * resource.getpagesize() // 1024

    def close(self) -> None:
        self.child.kill()
        self.child.wait()


class Server(Process):
    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = str(probe.getsockname()[1])
        super().__init__([part.format(port=port) for part in command], environment | {"GATEWAY_PORT": port})
        self.url, self.connection = f"http://127.0.0.1:{port}", http.client.HTTPConnection("127.0.0.1", int(port))
        while self.child.poll() is None:
            with contextlib.suppress(OSError):
                self.connection.connect()
                return
            time.sleep(0.1)
        sys.exit(f"{command[0]} did not start")

    def call(self, operation: str, **request: Json) -> Json:
        headers = {"X-Amz-Target": f"AWSStepFunctions.{operation}", "Authorization": SIGNATURE}
        self.connection.request(
            "POST", "/", json.dumps(request), headers | {"Content-Type": "application/x-amz-json-1.0"}
        )
        response = self.connection.getresponse()
        body = json.load(response)
        if response.status != 200:
            raise RuntimeError(body)
        return body

    def create(self, name: str, definition: Json) -> str:
        self.connection.close()  # A peer drops idle connections.
        if workloads.ACTIVITY in json.dumps(definition):
            self.call("CreateActivity", name="bench")
        role = "arn:aws:iam::123456789012:role/bench"
        return str(
            self.call("CreateStateMachine", name=name, roleArn=role, definition=json.dumps(definition))[
                "stateMachineArn"
            ]
        )

    def execute(self, machine: str, data: str) -> Json:
        execution = self.call("StartExecution", stateMachineArn=machine, input=data)["executionArn"]
        if machine.endswith(":activity"):
            task = self.call("GetActivityTask", activityArn=workloads.ACTIVITY)
            self.call("SendTaskSuccess", taskToken=task["taskToken"], output=task["input"])
        pause = 0.001
        while (described := self.call("DescribeExecution", executionArn=execution))["status"] == "RUNNING":
            time.sleep(pause := pause * 2)
        return json.loads(described.get("output") or "null")


@contextlib.contextmanager
def stepwell(stored: bool) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--data", folder] if stored else ["--in-memory"]
        with contextlib.closing(Server([STEPWELL, "serve", "--port", "{port}", *options], {})) as server:
            yield server


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def endpoint(peers: Path) -> None:
    settings = {"BIND_HOST": "127.0.0.1", "SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0", "LOG_LEVEL": "WARNING"}
    settings |= {"MINISTACK_ACCOUNT_ID": "123456789012", "DOCKER_HOST": f"unix://{peers}/none.sock"}
    row("Workload", "In memory, ms", "Stored, ms", "ministack, ms", "Times cheaper in memory")
    with (
        stepwell(False) as memory,
        stepwell(True) as stored,
        contextlib.closing(Server([f"{peers}/bin/ministack"], settings)) as peer,
    ):
        time.sleep(8)  # The peer goes on loading after it has begun to listen.
        for name, (definition, data) in workloads.workloads().items():
            costs, outputs, text = [], [], json.dumps(data)
            for server in (memory, stored, peer):
                machine = server.create(name, definition)
                outputs.append(server.execute(machine, text))
                before, end, runs = server.cpu_ms(), time.monotonic() + 2, 0
                while runs < 5 or (runs < 500 and time.monotonic() < end):
                    server.execute(machine, text)
                    runs += 1
                costs.append((server.cpu_ms() - before) / runs)
            row(
                name, *costs, round(costs[2] / costs[0]) if outputs[0] == outputs[1] == outputs[2] else "outputs differ"
            )


def waiting(_: Path) -> None:
    row("100,000 executions", "Store", "KiB each", "CPU ms each, first tenth", "Last tenth")
    for kind, stored, state in (
        ("waiting", False, {"Type": "Wait", "Seconds": 3600}),
        ("closed", True, {"Type": "Pass"}),
    ):
        with stepwell(stored) as server:
            machine, costs, before = server.create(kind, workloads.in_a_row([state])), [], server.resident_kib()
            for _tenth in range(10):
                start = server.cpu_ms()
                for _run in range(10_000):
                    server.call("StartExecution", stateMachineArn=machine)
                costs.append((server.cpu_ms() - start) / 10_000)
            row(kind, "SQLite" if stored else "memory", (server.resident_kib() - before) / 100_000, costs[0], costs[-1])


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
    peer = json.loads(theirs)
    for name, millis in json.loads(ours).items():
        row(name, millis, *((peer[name], round(peer[name] / millis)) if name in peer else ("", "")))


def median_ms(command: list[str], stdin: bytes = b"") -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, input=stdin, env=OFFLINE, capture_output=True, check=True)
        return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(11))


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
        "step-function-worker": ["node", str(ROOT / "bench/peers.cjs"), "worker", workloads.ACTIVITY],
    }
    for name, command in workers.items():
        with stepwell(False) as server:
            machine = server.create("tasks", workloads.workloads()["activity"][0])
            for _ in range(10_000):
                server.call("StartExecution", stateMachineArn=machine, input='{"who": "you"}')
            with contextlib.closing(
                Process(command, {"AWS_ENDPOINT_URL": server.url, "NODE_PATH": f"{peers}/node_modules"})
            ) as process:
                while server.call("ListExecutions", stateMachineArn=machine, statusFilter="RUNNING", maxResults=1)[
                    "executions"
                ]:
                    if process.child.poll() is not None:
                        sys.exit(f"{name} has stopped")
                    time.sleep(0.2)
                row(name, round(process.cpu_ms() / 10), process.resident_kib() / 1024)


def cpu_ms(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([STEPWELL, *arguments], env=OFFLINE, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def jobs(scale: int) -> dict[str, float]:
    def write(name: str, value: Json) -> str:
        Path(name).write_text(json.dumps(value))
        return name

    long = write("long.json", workloads.in_a_row([workloads.passing({"n.$": "$.n"})] * 300 * scale))
    cpu_ms("run", long, "--input", '{"n": 1}', "--history", "history.json")
    write("long.scenarios.yaml", {"definition": long, "scenarios": [{"name": "runs", "input": {"n": 1}}]})
    hello = {"Type": "AWS::Serverless::StateMachine", "Properties": {"Definition": workloads.workloads()["hello"][0]}}
    template = write("template.json", {"Resources": {f"Machine{index}": hello for index in range(100 * scale)}})
    each = {
        "Type": "Map",
        "ItemProcessor": workloads.machine({"Call": {"Type": "Task", "Resource": "${Call}", "End": True}}),
    }
    mocks = {
        "StateMachines": {"any": {"TestCases": {"Ok": {"Call": "ok"}}}},
        "MockedResponses": {"ok": {"0-9999": {"Return": 1}}},
    }
    mocked = [
        write("each.json", workloads.in_a_row([each])),
        "--mock-config",
        write("mocks.json", mocks),
        "--input",
        json.dumps([0] * 100 * scale),
    ]
    Path("data").mkdir(exist_ok=True)
    Path("data/rows.csv").write_text("id,name\n" + "1,a name\n" * 10_000 * scale)
    reader = {"Resource": "arn:aws:states:::s3:getObject", "Parameters": {"Bucket": "data", "Key": "rows.csv"}}
    children = workloads.machine(
        {"Row": {"Type": "Succeed"}}, ProcessorConfig={"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}
    )
    rows = {"Type": "Map", "ItemProcessor": children, "ResultPath": None}
    reading = {"ItemReader": reader | {"ReaderConfig": {"InputType": "CSV", "CSVHeaderLocation": "FIRST_ROW"}}}
    return {
        "graph, 300 states": cpu_ms("graph", long),
        "replay, 300 states": cpu_ms("replay", long, "--history", "history.json"),
        "test --coverage, 300 states": cpu_ms("test", "--coverage"),
        "validate, a template of 100 machines": cpu_ms("validate", template),
        "faults, a Map of 100 Tasks": cpu_ms("faults", *mocked),
        "Distributed Map, 10,000 CSV rows": cpu_ms(
            "run", write("rows.json", workloads.in_a_row([rows | reading])), "--s3-folder", "."
        ),
    }


def growth(_: Path) -> None:
    row("Job", "CPU ms", "At ten times the size")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        usual, large = jobs(1), jobs(10)
    for job, millis in usual.items():
        row(job, round(millis), round(large[job]))


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (endpoint, waiting, library, commands, worker, growth)}
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or PARTS:
        PARTS[chosen](Path(sys.argv[1]).resolve())
        print()
