"""The processes that the benchmarks measure: stepwell's server, its peers, and a stand-in for Lambda."""

import contextlib
import http.client
import json
import os
import resource
import select
import socket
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
ACCOUNT = "123456789012"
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
        settings = {name: value.format(port=port) for name, value in environment.items()}
        super().__init__([part.format(port=port) for part in command], settings)
        self.url, self.connection = f"http://127.0.0.1:{port}", http.client.HTTPConnection("127.0.0.1", int(port))
        self.durations: dict[str, float] = {}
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
        role = f"arn:aws:iam::{ACCOUNT}:role/bench"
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
        # Polls cost CPU too, so the first comes only after as long as this machine has needed before.
        time.sleep(self.durations.setdefault(machine, 0))
        if self.durations[machine] > 1:
            self.connection.close()
        while (described := self.call("DescribeExecution", executionArn=execution))["status"] == "RUNNING":
            pause = max(0.001, self.durations[machine] / 4)
            time.sleep(pause)
            self.durations[machine] += pause
        return json.loads(described["output"]) if described["status"] == "SUCCEEDED" else None


@contextlib.contextmanager
def stepwell(stored: bool, *more: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--data", folder] if stored else ["--in-memory"]
        with contextlib.closing(Server([STEPWELL, "serve", "--port", "{port}", *options, *more], {})) as server:
            yield server


@contextlib.contextmanager
def peer(name: str, folder: Path, **more: str) -> Iterator[Server]:
    """Each is told to listen on loopback only."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as budgets:
        # With its default budgets, rustack starts failing executions during a run.
        limits = {"OpenExecutions": 4096, "RegistryRecords": 100_000, "MaxDurationSeconds": 86_400}
        limits |= {"HistoryBytes": 1 << 28, "TotalHistoryBytes": 1 << 32}
        json.dump({"budgets": {f"workflow{what}": most for what, most in limits.items()}}, budgets)
        budgets.flush()
        options = ["--addr", "127.0.0.1:{port}", "--log-level", "warn"] if name == "fakecloud" else []
        settings = {
            "fakecloud": {},
            "rustack": {"GATEWAY_LISTEN": "127.0.0.1:{port}", "SERVICES": "stepfunctions", "LOG_LEVEL": "warn"}
            | {"DEFAULT_ACCOUNT_ID": ACCOUNT, "RUSTACK_CONFIG": budgets.name},
            "ministack": {"BIND_HOST": "127.0.0.1", "GATEWAY_PORT": "{port}", "LOG_LEVEL": "WARNING"}
            | {"MINISTACK_ACCOUNT_ID": ACCOUNT, "SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0"},
        }[name] | {"DOCKER_HOST": f"unix://{folder}/none.sock"}
        with contextlib.closing(Server([f"{folder}/bin/{name}", *options], settings | more)) as server:
            time.sleep(8)  # A peer may go on loading after it has begun to listen.
            yield server


def invoke(function: Path, calls: int) -> tuple[float, float]:
    """Acts as Lambda's Runtime API. Gives the milliseconds until the first poll, and the CPU microseconds of a call."""
    event = b'{"who": "you"}'
    headers = f"Lambda-Runtime-Aws-Request-Id: 1\r\nLambda-Runtime-Deadline-Ms: {2**42}\r\nContent-Length: {len(event)}"
    replies = {
        b"GET": f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + event,
        b"POST": b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings = {f"AWS_LAMBDA_FUNCTION_{name}": "128" for name in ("NAME", "MEMORY_SIZE", "VERSION")}
        settings["AWS_LAMBDA_RUNTIME_API"] = f"127.0.0.1:{listener.getsockname()[1]}"
        start = time.perf_counter()
        with contextlib.closing(Process([str(function)], settings)) as process:
            waiting, answered = [listener], 0
            select.select(waiting, [], [], 10)
            started_ms, before = (time.perf_counter() - start) * 1000, process.cpu_ms()
            while answered < calls:
                for ready in select.select(waiting, [], [], 10)[0] or sys.exit(f"{function} has stopped"):
                    if ready is listener:
                        waiting.append(listener.accept()[0])
                        continue
                    request = ready.recv(65536)
                    ready.sendall(replies.get(request.split(b" ")[0], b""))
                    answered += b"Hello, you!" in request
            return started_ms, (process.cpu_ms() - before) * 1000 / calls
