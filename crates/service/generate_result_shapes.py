#!/usr/bin/env python3
"""Write the table that TestState checks mocked results against, from botocore's service models.

usage: generate_result_shapes.py > src/api/test_state/result_shapes.jsonl

Run it with botocore 1.41.0. Step Functions checks mocks against the models of that time rather than the latest:
it still refuses a Lambda MemorySize above 10240.

The models are part of botocore, copyright Amazon.com, Inc. or its affiliates, Apache-2.0.
"""

import json
from typing import Any

import botocore.session

# The names that a Resource uses for each model.
SERVICES = {
    "athena": ["athena"],
    "batch": ["batch"],
    "bedrock": ["bedrock"],
    "codebuild": ["codebuild"],
    "databrew": ["databrew"],
    "dynamodb": ["dynamodb"],
    "ecs": ["ecs"],
    "eks": ["eks"],
    "emr": ["elasticmapreduce", "emr"],
    "emr-containers": ["emr-containers", "emrcontainers"],
    "emr-serverless": ["emr-serverless", "emrserverless"],
    "events": ["events", "eventbridge"],
    "glue": ["glue"],
    "kms": ["kms"],
    "lambda": ["lambda"],
    "mediaconvert": ["mediaconvert"],
    "s3": ["s3"],
    "sagemaker": ["sagemaker"],
    "sns": ["sns"],
    "sqs": ["sqs"],
    "stepfunctions": ["states", "sfn"],
}

# A `.sync` Task's result is that of the call which polls its job, or the one job in that result.
POLLS = {
    "athena:StartQueryExecution": ("GetQueryExecution", None),
    "batch:SubmitJob": ("DescribeJobs", "jobs"),
    "bedrock:CreateModelCustomizationJob": ("GetModelCustomizationJob", None),
    "databrew:StartJobRun": ("DescribeJobRun", None),
    "ecs:RunTask": ("DescribeTasks", "tasks"),
    "eks:CreateCluster": ("DescribeCluster", None),
    "eks:CreateFargateProfile": ("DescribeFargateProfile", None),
    "eks:CreateNodegroup": ("DescribeNodegroup", None),
    "glue:StartJobRun": ("GetJobRun", "JobRun"),
    "mediaconvert:CreateJob": ("GetJob", None),
    "sagemaker:CreateHyperParameterTuningJob": ("DescribeHyperParameterTuningJob", None),
    "sagemaker:CreateLabelingJob": ("DescribeLabelingJob", None),
    "sagemaker:CreateProcessingJob": ("DescribeProcessingJob", None),
    "sagemaker:CreateTrainingJob": ("DescribeTrainingJob", None),
    "sagemaker:CreateTransformJob": ("DescribeTransformJob", None),
    "stepfunctions:StartExecution": ("DescribeExecution", None),
}

TYPES = {"blob": "string", "timestamp": "string"} | dict.fromkeys(["integer", "long", "float", "double"], "number")


def pascal(name: str) -> str:
    return name[0].upper() + name[1:]


class Table:
    """Shapes by line number. Equal shapes share a line."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}

    def add(self, shape: Any, enclosing: tuple[str, ...] = ()) -> int:
        line = json.dumps(self.describe(shape, enclosing), separators=(",", ":"))
        return self.lines.setdefault(line, len(self.lines) + 1)

    def describe(self, shape: Any, enclosing: tuple[str, ...]) -> dict[str, Any]:
        # A Task may give a body as JSON, and a recursive shape is checked one level deep.
        if shape.name in enclosing or shape.metadata.get("document") or shape.name in ("Blob", "StreamingBlob"):
            return {"type": "any"}
        inside = (*enclosing, shape.name)
        described: dict[str, Any] = {"type": TYPES.get(shape.type_name, shape.type_name)}
        if shape.type_name == "structure":
            described["members"] = {pascal(name): self.add(member, inside) for name, member in shape.members.items()}
            if shape.required_members:
                described["required"] = [pascal(name) for name in shape.required_members]
        elif shape.type_name in ("list", "map"):
            described["of"] = self.add(shape.member if shape.type_name == "list" else shape.value, inside)
        else:
            described |= {key: shape.metadata[key] for key in ("enum", "min", "max") if key in shape.metadata}
        return described


def main() -> None:
    session, table = botocore.session.get_session(), Table()
    results: dict[str, int] = {}
    for service, names in SERVICES.items():
        model = session.get_service_model(service)
        for operation in model.operation_names:
            shapes = {"": model.operation_model(operation).output_shape}
            if poll := POLLS.get(f"{service}:{operation}"):
                polled = model.operation_model(poll[0]).output_shape
                job = polled.members[poll[1]] if poll[1] else polled
                shapes[".sync"] = job.member if job.type_name == "list" else job
            for suffix, shape in shapes.items():
                if shape is not None and shape.members:
                    action = operation[0].lower() + operation[1:] + suffix
                    results |= dict.fromkeys((f"{name}:{action}" for name in names), table.add(shape))
    print(json.dumps(results, separators=(",", ":")), *table.lines, sep="\n")


if __name__ == "__main__":
    main()
