#!/usr/bin/env python3
"""Replay the histories that a conformance suite recorded on AWS, and run a corpus's mock test cases.

usage: recordings.py STEPWELL SHARED

Each history must replay on its own definition, and must not once the first state has been renamed or an extra
state put at the end.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Json = Any
WILDCARDS = {
    "id": "recorded",
    "uuid": "0a1b2c3d-0000-4000-8000-000000000000",
    "timestamp": "2025-01-01T00:00:00.000Z",
    "number": "1",
}
START = 1735689600


def fill(value: Json, names: dict[str, Json]) -> Json:
    """Give wildcards values, and turn `$json` into text."""
    if isinstance(value, list):
        return [fill(item, names) for item in value]
    if isinstance(value, dict):
        if "$json" in value:
            return json.dumps(fill(value["$json"], names))
        return {
            key: fill(item, names) for key, item in value.items() if item != "<<optional>>" or key == "RedriveCount"
        }
    if value == "<<optional>>":
        return 0
    if value == "<<number>>":
        return 1
    if isinstance(value, str):
        if value[2:-2] in names and value.startswith("<<"):
            return names[value[2:-2]]
        return re.sub(r"<<(\w+)(#\w+)?>>", lambda found: str(names.get(found[1], "{}")), value)
    return value


def link(events: list[Json]) -> list[Json]:
    for position, event in enumerate(events):
        if event["previousEventId"] == "<<number>>":
            event["previousEventId"] = position
    return events


def interleave(stepwell: str, case: Json, names: dict[str, Json]) -> list[Json]:
    """Concurrent events were recorded without ids. Give them those of one possible order, from a local run."""

    def label(event: Json) -> tuple[str, str | None]:
        return event["type"], next((part.get("name") for part in event.values() if isinstance(part, dict)), None)

    responses = fill(case.get("mocks", {}), names)
    mocks = {
        "StateMachines": {"m": {"TestCases": {"c": {state: state for state in responses}}}},
        "MockedResponses": responses,
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.json").write_text(json.dumps(fill(case["definition"], names)))
        Path(folder, "mocks.json").write_text(json.dumps(mocks))
        options = ["--mock-config", "mocks.json", "--input", json.dumps(case.get("input", {})), "--history", "h.json"]
        subprocess.run(
            [Path(stepwell).resolve(), "run", "m.json", *options], cwd=folder, capture_output=True, check=False
        )
        local = json.loads(Path(folder, "h.json").read_bytes())["events"]
    unplaced, events = list(case["expect"]["history"]), []
    for event in local:
        recorded = unplaced.pop([label(other) for other in unplaced].index(label(event)))
        events.append(recorded | {"id": event["id"], "previousEventId": event["previousEventId"]})
    return events


def runs(stepwell: str, cases: Path) -> Iterator[tuple[str, Json, Json]]:
    for path in sorted(cases.glob("*/*.json")):
        case = json.loads(path.read_bytes())
        if case["kind"] != "execution" or case.get("order") == "ends":
            continue
        for index, row in enumerate(case.get("rows", [case])):
            names, events = WILDCARDS | row.get("with", {}), row["expect"].get("history")
            if events:
                events = interleave(stepwell, case, names) if case.get("order") == "any" else link(events)
                timed = [event | {"timestamp": START} for event in fill(events, names)]
                yield f"{path.parent.name}/{path.stem}[{index}]", fill(case["definition"], names), timed


def changed(definition: Json, succeeded: bool) -> Json:
    """The definition with one more state: after its last one if the run got there, else before its first."""
    states = dict(definition["States"])
    if (
        succeeded
        and any(state.get("End") for state in states.values())
        and all(s["Type"] != "Succeed" for s in states.values())
    ):
        for name, state in list(states.items()):
            if state.get("End"):
                states[name] = {key: item for key, item in state.items() if key != "End"} | {"Next": "Added"}
        return definition | {"States": states | {"Added": {"Type": "Succeed"}}}
    return definition | {
        "StartAt": "Added",
        "States": states | {"Added": {"Type": "Pass", "Next": definition["StartAt"]}},
    }


def replay(stepwell: str, name: str, definition: Json, events: Json) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        history, file = Path(folder, "history.json"), Path(folder, "definition.json")
        history.write_text(json.dumps(events))
        for candidate, expected in (
            (definition, 0),
            (changed(definition, events[-1]["type"] == "ExecutionSucceeded"), 1),
        ):
            file.write_text(json.dumps(candidate))
            run = subprocess.run(
                [stepwell, "replay", file, "--history", history], capture_output=True, text=True, check=False
            )
            if run.returncode != expected:
                return f"{name}: exit {run.returncode}, expected {expected}: {(run.stdout or run.stderr)[:400]}"
    return None


def mock_cases(stepwell: str, mocks: Path) -> Iterator[str | None]:
    for folder in sorted(mocks.iterdir()):
        config = folder / "MockConfigFile.json"
        given = ["--input", f"@{folder / 'input.json'}"] if (folder / "input.json").exists() else []
        for machine in json.loads(config.read_bytes())["StateMachines"].values():
            for case in machine["TestCases"]:
                command = [
                    stepwell,
                    "run",
                    str(folder / "definition.asl.json"),
                    "--mock-config",
                    str(config),
                    "--test-case",
                    case,
                ]
                run = subprocess.run(command + given, capture_output=True, text=True, check=False)
                yield None if run.returncode in (0, 1) else f"{folder.name} {case}: {run.stderr[:400]}"


def main() -> int:
    stepwell, shared = sys.argv[1], Path(sys.argv[2])
    with ThreadPoolExecutor(2) as pool:
        replayed = list(pool.map(lambda run: replay(stepwell, *run), runs(stepwell, shared / "conformance/cases")))
    mocked = list(mock_cases(stepwell, shared / "corpus/mocks"))
    faults = [fault for fault in replayed + mocked if fault]
    print(
        *faults,
        f"replayed {replayed.count(None)}/{len(replayed)}, mock cases {mocked.count(None)}/{len(mocked)}",
        sep="\n",
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
