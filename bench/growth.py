"""What the commands cost at one size of input, and at ten times that size."""

import contextlib
import http.server
import json
import resource
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import workloads
from servers import OFFLINE, STEPWELL, Json
from timing import row


def cpu_ms(*arguments: str, endpoint: str = OFFLINE["AWS_ENDPOINT_URL"]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = OFFLINE | {"AWS_ENDPOINT_URL": endpoint}
    subprocess.run([STEPWELL, *arguments], env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def write(name: str, value: Json) -> str:
    Path(name).write_text(json.dumps(value))
    return name


def long_machine(scale: int) -> dict[str, float]:
    long = write("long.json", workloads.in_a_row([workloads.passing({"n.$": "$.n"})] * 300 * scale))
    cpu_ms("run", long, "--input", '{"n": 1}', "--history", "history.json")
    write("long.scenarios.yaml", {"definition": long, "scenarios": [{"name": "runs", "input": {"n": 1}}]})
    return {
        "graph, 300 states": cpu_ms("graph", long),
        "replay, 300 states": cpu_ms("replay", long, "--history", "history.json"),
        "test --coverage, 300 states": cpu_ms("test", "--coverage"),
    }


def steps_of_a_saga(steps: int, gives_up: bool) -> Json:
    """Each step reads an item into a variable of its own. If that fails, the saga either gives up or goes on."""
    states: dict[str, Json] = {}
    for step in range(steps):
        after_failure = "Refused" if gives_up else f"Get{step + 1}"
        states[f"Get{step}"] = {
            "Type": "Task",
            "Resource": "arn:aws:states:::dynamodb:getItem",
            "Parameters": {"TableName": "stock", "Key": {"id": {"S.$": "$.id"}}},
            "Assign": {f"item{step}.$": "$"},
            "ResultPath": "$.found",
            "Catch": [{"ErrorEquals": ["States.ALL"], "ResultPath": "$.error", "Next": after_failure}],
            "Next": f"Check{step}",
        }
        present = {"Variable": "$.found.Item", "IsPresent": True, "Next": f"Get{step + 1}"}
        states[f"Check{step}"] = {"Type": "Choice", "Choices": [present], "Default": after_failure}
    states[f"Get{steps}"] = {"Type": "Succeed"}
    if gives_up:
        states["Refused"] = {"Type": "Fail"}
    return workloads.machine(states)


def saga(scale: int) -> dict[str, float]:
    goes_on = write("goes-on.json", steps_of_a_saga(20 * scale, gives_up=False))
    gives_up = write("gives-up.json", steps_of_a_saga(20 * scale, gives_up=True))
    return {
        "validate, 40 states": cpu_ms("validate", gives_up),
        "explore, 40 states that go on after a failure": cpu_ms("explore", goes_on),
        "explore, 40 states that each give up": cpu_ms("explore", gives_up),
    }


def many_machines(scale: int) -> dict[str, float]:
    definition = workloads.workloads()["hello"][0]
    hello = {"Type": "AWS::Serverless::StateMachine", "Properties": {"Definition": definition}}
    template = write("template.json", {"Resources": {f"Machine{index}": hello for index in range(100 * scale)}})
    resources = [
        f"""resource "aws_sfn_state_machine" "machine{index}" {{
              name       = "${{local.prefix}}-{index}"
              role_arn   = "arn:aws:iam::123456789012:role/bench"
              definition = jsonencode({json.dumps(definition)})
            }}\n"""
        for index in range(100 * scale)
    ]
    Path("terraform").mkdir(exist_ok=True)
    Path("terraform/main.tf").write_text('locals { prefix = "bench" }\n' + "".join(resources))
    return {
        "validate, a template of 100 machines": cpu_ms("validate", template),
        "validate, 100 machines in Terraform": cpu_ms("validate", "terraform"),
    }


class AcceptsAll(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")


@contextlib.contextmanager
def endpoint() -> Iterator[str]:
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), AcceptsAll) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def wide_map(scale: int) -> dict[str, float]:
    put = {
        "Type": "Task",
        "Resource": "arn:aws:states:::dynamodb:putItem",
        "Parameters": {"TableName": "stock", "Item": {"id": {"S": "one"}}},
        "End": True,
    }
    each = {"Type": "Map", "ItemProcessor": workloads.machine({"Call": put}), "MaxConcurrency": 4, "ResultPath": None}
    job = [write("each.json", workloads.in_a_row([each])), "--input", json.dumps([0] * 100 * scale)]
    mocks = {
        "StateMachines": {"any": {"TestCases": {"Ok": {"Call": "ok"}}}},
        "MockedResponses": {"ok": {"0-9999": {"Return": {}}}},
    }
    with endpoint() as url:
        return {
            "faults, a Map of 100 Tasks": cpu_ms("faults", *job, "--mock-config", write("mocks.json", mocks)),
            "run, 100 Tasks that go to an endpoint": cpu_ms("run", *job, endpoint=url),
        }


def distributed_map(scale: int) -> dict[str, float]:
    Path("data").mkdir(exist_ok=True)
    Path("data/rows.csv").write_text("id,name\n" + "1,a name\n" * 100_000 * scale)
    reader = {
        "Resource": "arn:aws:states:::s3:getObject",
        "Parameters": {"Bucket": "data", "Key": "rows.csv"},
        "ReaderConfig": {"InputType": "CSV", "CSVHeaderLocation": "FIRST_ROW"},
    }
    settings = {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}
    children = workloads.machine({"Row": {"Type": "Succeed"}}, ProcessorConfig=settings)
    rows = {"Type": "Map", "ItemReader": reader, "ItemProcessor": children, "ResultPath": None}
    file = write("rows.json", workloads.in_a_row([rows]))
    return {"Distributed Map, 100,000 CSV rows": cpu_ms("run", file, "--s3-folder", ".")}


def growth(_: Path) -> None:
    row("Job", "CPU ms", "At ten times the size")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for jobs in (long_machine, saga, many_machines, wide_map, distributed_map):
            usual, large = jobs(1), jobs(10)
            for job, millis in usual.items():
                row(job, round(millis), round(large[job]))
