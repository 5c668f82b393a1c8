use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::{machine, stepwell, yaml};
use crate::harness::repository;

/// Each action and resource that the statements allow.
fn grants(statements: &Value, resolve: impl Fn(&str) -> String) -> BTreeSet<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let mut grants = BTreeSet::new();
    for statement in statements.as_array().into_iter().flatten() {
        for action in list(&statement["Action"]) {
            let grant =
                |resource: &Value| format!("{} {}", action.as_str().unwrap(), resolve(resource.as_str().unwrap()));
            grants.extend(list(&statement["Resource"]).iter().map(grant));
        }
    }
    grants
}

fn derived(document: &str, resolve: impl Fn(&str) -> String) -> BTreeSet<String> {
    grants(&serde_json::from_str::<Value>(document).unwrap()["Statement"], resolve)
}

#[test]
fn the_roles_of_the_example_grant_exactly_what_is_derived() {
    let path = repository("infra/template.yaml");
    let resources = &yaml(&fs::read_to_string(&path).unwrap())["Resources"];
    let machines =
        resources.as_object().unwrap().iter().filter(|(_, it)| it["Type"] == "AWS::Serverless::StateMachine");
    assert_eq!(machines.clone().count(), 4);
    for (id, machine) in machines {
        let said = stepwell(&["policy", path.to_str().unwrap(), "--machine", id, "--set", "AWS::StackName=s"], &[]);
        assert!(said.code == 0 && !said.err.contains("warning"), "{said:?}");
        let granted = grants(&machine["Properties"]["Policies"][0]["Statement"], |resource| {
            resource.strip_suffix(".Arn").map_or(resource.to_owned(), |function| {
                let name = resources[function]["Properties"]["FunctionName"].as_str().unwrap();
                format!("arn:aws:lambda:us-east-1:123456789012:function:{}", name.replace("${AWS::StackName}", "s"))
            })
        });
        assert_eq!(derived(&said.out, str::to_owned), granted, "{id}");
    }
}

#[test]
fn jobs_and_map_runs_get_their_extra_rights_and_gaps_are_named() {
    let states = yaml(
        "Child:
  Type: Task
  Resource: arn:aws:states:::states:startExecution.sync:2
  Parameters: {StateMachineArn: 'arn:aws:states:eu-west-1:1:stateMachine:child'}
  Next: Each
Each:
  Type: Map
  ItemReader: {Resource: 'arn:aws:states:::s3:listObjectsV2', Parameters: {Bucket: in}}
  ItemProcessor:
    ProcessorConfig: {Mode: DISTRIBUTED, ExecutionType: EXPRESS}
    StartAt: Put
    States:
      Put: {Type: Task, Resource: 'arn:aws:states:::dynamodb:putItem', Parameters: {TableName.$: $.t, Item: {}}, End: true}
  End: true",
    );
    let said =
        stepwell(&["policy", "m.json", "--region", "eu-west-1", "--account", "1"], &[("m.json", &machine(&states))]);
    let rule = "events:rule/StepFunctionsGetEventsForStepFunctionsExecutionRule";
    let expected = [
        "dynamodb:PutItem dynamodb:table/*",
        &format!("events:DescribeRule {rule}"),
        &format!("events:PutRule {rule}"),
        &format!("events:PutTargets {rule}"),
        "s3:ListBucket s3:::in",
        "states:DescribeExecution states:execution:child:*",
        "states:DescribeExecution states:execution:m/*",
        "states:RedriveExecution states:execution:m/*",
        "states:StartExecution states:stateMachine:child",
        "states:StartExecution states:stateMachine:m",
        "states:StopExecution states:execution:child:*",
        "states:StopExecution states:execution:m/*",
    ];
    let short = |arn: &str| arn.replace("arn:aws:", "").replace("eu-west-1:1:", "");
    assert_eq!(Vec::from_iter(derived(&said.out, short)), expected);
    assert!(said.err.contains("'Put': the definition does not fix TableName"), "{}", said.err);
}
