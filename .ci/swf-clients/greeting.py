"""A hand-rolled SWF decider and worker in boto3, run against AWS_ENDPOINT_URL."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import boto3

DOMAIN = "python"
TASK_LIST = {"name": "main"}
STEPS = ["hello", "world"]

swf = boto3.client("swf")


def register() -> None:
    swf.register_domain(name=DOMAIN, workflowExecutionRetentionPeriodInDays="1")
    common = {"domain": DOMAIN, "version": "1", "defaultTaskList": TASK_LIST}
    swf.register_workflow_type(
        name="greeting",
        defaultChildPolicy="TERMINATE",
        defaultExecutionStartToCloseTimeout="60",
        defaultTaskStartToCloseTimeout="10",
        **common,
    )
    for step in STEPS:
        swf.register_activity_type(
            name=step,
            defaultTaskHeartbeatTimeout="NONE",
            defaultTaskScheduleToCloseTimeout="NONE",
            defaultTaskScheduleToStartTimeout="NONE",
            defaultTaskStartToCloseTimeout="10",
            **common,
        )


def next_decision(events: list[dict[str, Any]]) -> dict[str, Any]:
    results = [
        event["activityTaskCompletedEventAttributes"]["result"]
        for event in events
        if event["eventType"] == "ActivityTaskCompleted"
    ]
    text = [events[0]["workflowExecutionStartedEventAttributes"]["input"], *results][-1]
    if len(results) == len(STEPS):
        return {
            "decisionType": "CompleteWorkflowExecution",
            "completeWorkflowExecutionDecisionAttributes": {"result": text},
        }
    step = STEPS[len(results)]
    return {
        "decisionType": "ScheduleActivityTask",
        "scheduleActivityTaskDecisionAttributes": {
            "activityType": {"name": step, "version": "1"},
            "activityId": step,
            "input": text,
        },
    }


def decide() -> None:
    for _ in range(len(STEPS) + 1):
        # Small pages, so that boto3's own paginator is exercised.
        pages = list(
            swf.get_paginator("poll_for_decision_task").paginate(
                domain=DOMAIN, taskList=TASK_LIST, PaginationConfig={"PageSize": 4}
            )
        )
        events = [event for page in pages for event in page["events"]]
        swf.respond_decision_task_completed(taskToken=pages[0]["taskToken"], decisions=[next_decision(events)])


def work() -> None:
    for _ in STEPS:
        task = swf.poll_for_activity_task(domain=DOMAIN, taskList=TASK_LIST)
        swf.record_activity_task_heartbeat(taskToken=task["taskToken"])
        result = f"{task['input']} {task['activityType']['name']}"
        swf.respond_activity_task_completed(taskToken=task["taskToken"], result=result)


def main() -> None:
    register()
    with ThreadPoolExecutor() as threads:
        pollers = [threads.submit(decide), threads.submit(work)]
        run = swf.start_workflow_execution(
            domain=DOMAIN,
            workflowId="first",
            workflowType={"name": "greeting", "version": "1"},
            input="boto3:",
        )
        for poller in pollers:
            poller.result()

    execution = {"workflowId": "first", "runId": run["runId"]}
    history = swf.get_workflow_execution_history(domain=DOMAIN, execution=execution)
    result = history["events"][-1]["workflowExecutionCompletedEventAttributes"]["result"]
    assert result == "boto3: hello world", result
    try:
        swf.signal_workflow_execution(domain=DOMAIN, workflowId="first", signalName="late")
    except swf.exceptions.UnknownResourceFault:
        print(result)
    else:
        raise AssertionError("a closed execution accepted a signal")


if __name__ == "__main__":
    main()
