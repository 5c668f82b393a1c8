//! The Step Functions operations through `aws-sdk-sfn`. Redrive, stopping and Map Runs have files of their own.

use aws_sdk_sfn::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_sfn::types::{
    ExecutionStatus, InspectionLevel, MockInput, RoutingConfigurationListItem, StateMachineStatus, StateMachineType,
    SyncExecutionStatus, Tag, TestExecutionStatus,
};
use serde_json::{Value, json};

use crate::harness::{ROLE, Server, client, one_state};

pub(crate) fn code<T: std::fmt::Debug, E: ProvideErrorMetadata>(result: Result<T, SdkError<E>>) -> String {
    result.err().and_then(|error| error.code().map(str::to_owned)).unwrap_or_else(|| "no error".to_owned())
}

fn gives(result: impl Into<Value>) -> Value {
    one_state(json!({"Type": "Pass", "Result": result.into()}))
}

#[tokio::test]
async fn a_machine_is_created_once_updated_listed_by_region_and_deleted() {
    let server = Server::virtual_time();
    let arn = server.machine("first", &gives(1)).await;
    assert_eq!(server.machine("first", &gives(1)).await, arn);
    let clash = server.sfn.create_state_machine().name("first").role_arn(ROLE).definition(gives(2).to_string());
    assert_eq!(code(clash.send().await), "StateMachineAlreadyExists");

    let before = server.execute(&arn, &json!({})).await;
    server.sfn.update_state_machine().state_machine_arn(&arn).definition(gives(2).to_string()).send().await.unwrap();
    assert_eq!(server.output(&server.execute(&arn, &json!({})).await).await, 2);
    let as_run = server.sfn.describe_state_machine_for_execution().execution_arn(&before).send().await.unwrap();
    assert_eq!(as_run.definition, gives(1).to_string());

    for name in ["second", "third"] {
        server.machine(name, &gives(1)).await;
    }
    let pages = server.sfn.list_state_machines().max_results(2).into_paginator().send().try_collect().await.unwrap();
    assert_eq!(pages.iter().map(|page| page.state_machines.len()).collect::<Vec<_>>(), [2, 1]);
    assert!(client(&server.url, "eu-west-1").list_state_machines().send().await.unwrap().state_machines.is_empty());

    server.sfn.delete_state_machine().state_machine_arn(&arn).send().await.unwrap();
    assert_eq!(
        code(server.sfn.describe_state_machine().state_machine_arn(&arn).send().await),
        "StateMachineDoesNotExist"
    );
    assert_eq!(code(server.sfn.describe_execution().execution_arn(before).send().await), "ExecutionDoesNotExist");
}

#[tokio::test]
async fn a_machine_with_an_open_execution_is_deleting_until_that_closes() {
    let server = Server::start(["--in-memory"]);
    let arn = server.machine("naps", &one_state(json!({"Type": "Wait", "Seconds": 3600}))).await;
    let execution = server.execute(&arn, &json!({})).await;
    server.sfn.delete_state_machine().state_machine_arn(&arn).send().await.unwrap();
    let describe = || server.sfn.describe_state_machine().state_machine_arn(&arn).send();
    assert_eq!(describe().await.unwrap().status, Some(StateMachineStatus::Deleting));
    assert_eq!(code(server.sfn.start_execution().state_machine_arn(&arn).send().await), "StateMachineDeleting");
    server.sfn.stop_execution().execution_arn(execution).send().await.unwrap();
    assert_eq!(code(describe().await), "StateMachineDoesNotExist");
}

#[tokio::test]
async fn an_alias_splits_executions_between_versions_by_weight() {
    let server = Server::start(["--in-memory", "--seed", "1"]);
    let (sfn, arn) = (&server.sfn, server.machine("routed", &gives("old")).await);
    let old =
        sfn.publish_state_machine_version().state_machine_arn(&arn).send().await.unwrap().state_machine_version_arn;
    let update = sfn.update_state_machine().state_machine_arn(&arn).definition(gives("new").to_string()).publish(true);
    let new = update.send().await.unwrap().state_machine_version_arn.unwrap();
    let route = |version: &str, weight| {
        RoutingConfigurationListItem::builder().state_machine_version_arn(version).weight(weight).build().unwrap()
    };
    let create = sfn
        .create_state_machine_alias()
        .name("live")
        .routing_configuration(route(&old, 80))
        .routing_configuration(route(&new, 20));
    let alias = create.send().await.unwrap().state_machine_alias_arn;

    for _ in 0..100 {
        server.execute(&alias, &json!({})).await;
    }
    let on_new = sfn
        .list_executions()
        .state_machine_arn(&new)
        .max_results(7)
        .into_paginator()
        .items()
        .send()
        .try_collect()
        .await
        .unwrap();
    assert!((8..=35).contains(&on_new.len()), "{}", on_new.len());
    assert_eq!(server.output(&on_new[0].execution_arn).await, "new");

    let delete_old = || sfn.delete_state_machine_version().state_machine_version_arn(&old).send();
    assert_eq!(code(delete_old().await), "ConflictException");
    sfn.update_state_machine_alias()
        .state_machine_alias_arn(&alias)
        .routing_configuration(route(&new, 100))
        .send()
        .await
        .unwrap();
    delete_old().await.unwrap();
    let described = sfn.describe_state_machine_alias().state_machine_alias_arn(&alias).send().await.unwrap();
    assert_eq!(described.routing_configuration(), [route(&new, 100)]);
    assert_eq!(
        sfn.list_state_machine_versions().state_machine_arn(&arn).send().await.unwrap().state_machine_versions.len(),
        1
    );
    sfn.delete_state_machine_alias().state_machine_alias_arn(&alias).send().await.unwrap();
    assert!(
        sfn.list_state_machine_aliases().state_machine_arn(&arn).send().await.unwrap().state_machine_aliases.is_empty()
    );
}

#[tokio::test]
async fn tags_are_replaced_by_key_and_limited() {
    let server = Server::virtual_time();
    let (sfn, arn) = (&server.sfn, server.activity("tagged").await);
    let tag = |key: &str, value: &str| Tag::builder().key(key).value(value).build();
    sfn.tag_resource()
        .resource_arn(&arn)
        .tags(tag("a", "1"))
        .tags(tag("b", "2"))
        .tags(tag("a", "3"))
        .send()
        .await
        .unwrap();
    sfn.untag_resource().resource_arn(&arn).tag_keys("b").send().await.unwrap();
    let fifty = (0..50).map(|number| tag(&number.to_string(), "")).collect();
    assert_eq!(code(sfn.tag_resource().resource_arn(&arn).set_tags(Some(fifty)).send().await), "TooManyTags");
    assert_eq!(sfn.list_tags_for_resource().resource_arn(&arn).send().await.unwrap().tags(), [tag("a", "3")]);
}

#[tokio::test]
async fn an_activity_task_is_handed_out_once_and_answered_once() {
    let server = Server::start(["--in-memory", "--clock", "virtual", "--poll-seconds", "0.05"]);
    let (sfn, activity) = (&server.sfn, server.activity("work").await);
    assert_eq!(sfn.describe_activity().activity_arn(&activity).send().await.unwrap().name, "work");
    let state =
        json!({"Type": "Task", "Resource": activity, "Retry": [{"ErrorEquals": ["Busy"], "IntervalSeconds": 9999}]});
    let execution = server.execute(&server.machine("works", &one_state(state)).await, &json!(7)).await;
    let poll = async || sfn.get_activity_task().activity_arn(&activity).send().await.unwrap();

    let first = poll().await.task_token.unwrap();
    assert_eq!(poll().await.task_token, None);
    sfn.send_task_heartbeat().task_token(&first).send().await.unwrap();
    sfn.send_task_failure().task_token(&first).error("Busy").send().await.unwrap();
    let second = poll().await;
    assert_eq!(second.input(), Some("7"));
    let succeed = |token: &str, output: &str| sfn.send_task_success().task_token(token).output(output).send();
    assert_eq!(code(succeed(&first, "1").await), "TaskTimedOut");
    assert_eq!(code(succeed("made up", "1").await), "InvalidToken");
    assert_eq!(code(succeed(second.task_token().unwrap(), "not JSON").await), "InvalidOutput");
    succeed(second.task_token().unwrap(), "8").await.unwrap();
    assert_eq!(server.output(&execution).await, 8);

    sfn.delete_activity().activity_arn(&activity).send().await.unwrap();
    assert!(sfn.list_activities().send().await.unwrap().activities.is_empty());
}

#[tokio::test]
async fn a_name_repeats_only_the_same_start_of_an_open_execution() {
    let server = Server::start(["--in-memory"]);
    let arn = server.machine("naps", &one_state(json!({"Type": "Wait", "Seconds": 3600}))).await;
    let start = |input: &str| server.sfn.start_execution().state_machine_arn(&arn).name("once").input(input).send();
    let first = start("{ }").await.unwrap();
    assert_eq!(start("{ }").await.unwrap().start_date, first.start_date);
    assert_eq!(code(start("[]").await), "ExecutionAlreadyExists");
    assert_eq!(
        server.sfn.describe_execution().execution_arn(&first.execution_arn).send().await.unwrap().input(),
        Some("{ }")
    );
    server.sfn.stop_execution().execution_arn(first.execution_arn).send().await.unwrap();
    assert_eq!(code(start("{ }").await), "ExecutionAlreadyExists");
}

#[tokio::test]
async fn histories_page_in_both_directions_from_memory_and_from_disk() {
    let folder = tempfile::tempdir().unwrap();
    let each = one_state(
        json!({"Type": "Map", "ItemProcessor": {"StartAt": "Item", "States": {"Item": {"Type": "Succeed"}}}}),
    );
    for server in [Server::virtual_time(), Server::start(["--data", folder.path().to_str().unwrap()])] {
        let execution = server.execute(&server.machine("long", &each).await, &json!(vec!["x".repeat(200); 200])).await;
        server.finished(&execution).await;
        let forwards = server.history(&execution).await;
        let request = server.sfn.get_execution_history().execution_arn(&execution).reverse_order(true).max_results(77);
        let backwards = request.into_paginator().items().send().try_collect().await.unwrap();
        assert!(forwards.iter().map(|event| event.id).eq(1..=806));
        assert!(forwards.iter().eq(backwards.iter().rev()));
    }
}

#[tokio::test]
async fn express_runs_last_five_minutes_and_leave_only_logs() {
    let server = Server::virtual_time();
    let logging = aws_sdk_sfn::types::LoggingConfiguration::builder().level("FATAL".into());
    let create = server.sfn.create_state_machine().name("quick").role_arn(ROLE).r#type(StateMachineType::Express);
    let create = create
        .logging_configuration(logging.destinations(aws_sdk_sfn::types::LogDestination::builder().build()).build());
    let arn = create
        .definition(one_state(json!({"Type": "Wait", "SecondsPath": "$"})).to_string())
        .send()
        .await
        .unwrap()
        .state_machine_arn;
    let run = async |seconds: &str| {
        server.sfn.start_sync_execution().state_machine_arn(&arn).name("again").input(seconds).send().await.unwrap()
    };
    let (quick, slow) = (run("299").await, run("301").await);
    assert_eq!((quick.status, slow.status), (SyncExecutionStatus::Succeeded, SyncExecutionStatus::TimedOut));
    assert_eq!(code(server.sfn.get_execution_history().execution_arn(quick.execution_arn).send().await), "InvalidArn");
    let logged = crate::harness::eventually("a log record", async || {
        server.stderr().lines().find_map(|line| line.parse::<Value>().ok())
    })
    .await;
    assert_eq!(
        (&logged["type"], &logged["id"], &logged["execution_arn"]),
        (&json!("ExecutionTimedOut"), &json!("3"), &json!(slow.execution_arn))
    );
}

#[tokio::test]
async fn definitions_and_single_states_are_checked_without_creating_anything() {
    let server = Server::virtual_time();
    let checked = server
        .sfn
        .validate_state_machine_definition()
        .definition(r#"{"StartAt": "Gone", "States": {"A": {"Type": "Succeed"}}}"#);
    assert_eq!(checked.send().await.unwrap().diagnostics[0].code, "MISSING_TRANSITION_TARGET");

    let state = json!({"Type": "Task", "Resource": "arn:aws:states:::aws-sdk:s3:headObject", "Parameters": {"Bucket": "b", "Key": "k"}, "ResultPath": "$.head", "Next": "Then"});
    let test = |result: &str| {
        let request = server.sfn.test_state().definition(state.to_string()).inspection_level(InspectionLevel::Debug);
        request.mock(MockInput::builder().result(result).build()).send()
    };
    let tested = test(r#"{"ContentLength":5}"#).await.unwrap();
    assert_eq!((tested.status(), tested.next_state()), (Some(&TestExecutionStatus::Succeeded), Some("Then")));
    assert_eq!(tested.inspection_data().unwrap().after_result_path(), Some(r#"{"head":{"ContentLength":5}}"#));
    assert_eq!(code(test(r#"{"ContentLength":"five"}"#).await), "ValidationException");
}

#[tokio::test]
async fn child_executions_share_the_clock_and_report_in_each_pattern() {
    let server = Server::virtual_time();
    let child = server
        .machine("child", &one_state(json!({"Type": "Wait", "SecondsPath": "$.seconds", "OutputPath": "$.result"})))
        .await;
    let run = async |name: &str, resource: &str, input: Value| {
        let state = json!({"Type": "Task", "Resource": format!("arn:aws:states:::{resource}"), "Parameters": {"StateMachineArn": child, "Input": input}});
        server.finished(&server.execute(&server.machine(name, &one_state(state)).await, &json!({})).await).await
    };
    let input = json!({"seconds": 86_400, "result": [1]});
    for (name, resource, output) in
        [("text", "states:startExecution.sync", json!("[1]")), ("json", "states:startExecution.sync:2", json!([1]))]
    {
        let parent = run(name, resource, input.clone()).await;
        assert_eq!(parent.output().unwrap().parse::<Value>().unwrap()["Output"], output);
        assert_eq!(parent.stop_date.unwrap().secs() - parent.start_date.secs(), 86_400);
    }
    let failed = run("fails", "states:startExecution.sync", json!({})).await;
    assert_eq!(failed.error(), Some("States.TaskFailed"));
    assert_eq!(failed.cause().unwrap().parse::<Value>().unwrap()["Error"], "States.Runtime");
    assert_eq!(run("leaves", "aws-sdk:sfn:startExecution", input).await.status, ExecutionStatus::Succeeded);
}

#[tokio::test]
async fn a_child_answers_its_parents_token() {
    let server = Server::virtual_time();
    let answer = json!({"Type": "Task", "Resource": "arn:aws:states:::aws-sdk:sfn:sendTaskSuccess", "Parameters": {"TaskToken.$": "$.token", "Output": {"ok": true}}});
    let child = server.machine("child", &one_state(answer)).await;
    let ask = json!({
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.waitForTaskToken",
        "Parameters": {"StateMachineArn": child, "Input": {"token.$": "$$.Task.Token"}},
    });
    let execution = server.execute(&server.machine("parent", &one_state(ask)).await, &json!({})).await;
    assert_eq!(server.output(&execution).await, json!({"ok": true}));
}
