//! What the service holds in memory, and what it leaves in its store.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use stepwell_analysis::endings::Endings;
use stepwell_analysis::history::Recorder;
use stepwell_asl::{CompileOptions, Program, compile};
use stepwell_faults::Run;
use stepwell_service::{Clock, Deployment};

use crate::desk::{Desk, arn, distributed, only, work};

/// Gives the machine `changing` a definition whose result is this number.
fn deploy(desk: &mut Desk, number: u32) -> Arc<Program> {
    let definition = only("Say", json!({"Type": "Pass", "Result": number})).to_string();
    let program = Arc::new(compile(&definition, &CompileOptions::default()).program.unwrap());
    let deployment =
        Deployment { name: "changing".into(), program: Arc::clone(&program), express: false, logging: None };
    desk.service.deploy(deployment, desk.now()).unwrap();
    program
}

#[test]
fn an_old_revision_leaves_memory_and_is_still_described() {
    for mut desk in [Desk::in_memory(Clock::Real), Desk::stored(Clock::Real)] {
        let mut programs = Vec::new();
        for number in 0..40 {
            programs.push(deploy(&mut desk, number));
            let name = if number == 0 { "run".to_owned() } else { number.to_string() };
            desk.call("StartExecution", &json!({"stateMachineArn": arn("stateMachine:changing"), "name": name}));
        }
        assert_eq!(Arc::strong_count(&programs[0]), 1);
        let described = desk.on_execution("DescribeStateMachineForExecution", "changing").unwrap();
        assert_eq!(described["definition"], programs[0].definition.as_str());
    }
}

#[test]
fn a_revision_is_stored_only_while_something_may_refer_to_it() {
    let mut desk = Desk::stored(Clock::Real);
    let machine = json!({"stateMachineArn": arn("stateMachine:changing")});
    deploy(&mut desk, 0);
    let version = desk.call("PublishStateMachineVersion", &machine)["stateMachineVersionArn"].take();
    for number in 1..10 {
        deploy(&mut desk, number);
    }
    desk.service.commit().unwrap();
    let mut desk = desk.restart(Clock::Real);
    assert_eq!(desk.service.store().keys("revision/").len(), 2);
    desk.call("StartExecution", &json!({"stateMachineArn": version, "name": "run"}));
    assert_eq!(desk.output("changing"), 0);
    desk.call("DeleteStateMachine", &machine);
    assert_eq!(desk.service.store().keys("revision/").len(), 0);
}

/// How many copies of the catalogue the open tasks hold.
fn copies_of_the_catalogue(desk: &mut Desk) -> usize {
    let tasks = desk.service.open_tasks(None);
    assert_eq!(tasks.len(), 30);
    let address =
        |task: &stepwell_service::OpenTask| task.input.get("catalogue").unwrap().as_array().unwrap().address();
    tasks.iter().map(address).collect::<std::collections::BTreeSet<_>>().len()
}

#[test]
fn what_iterations_and_children_shared_is_shared_after_a_restart_and_a_redrive() {
    for processor in [only("Work", work()), distributed(work())] {
        let selector = json!({"id.$": "$$.Map.Item.Value", "catalogue.$": "$.catalogue"});
        let map = json!({"Type": "Map", "ItemsPath": "$.ids", "ItemSelector": selector, "ItemProcessor": processor});
        let input = json!({"ids": (0..30).collect::<Vec<_>>(), "catalogue": [{"sku": "a"}, {"sku": "b"}]});
        let mut desk = Desk::stored(Clock::Real);
        desk.start("maps", &only("Each", map), &input).unwrap();
        let mut desk = desk.restart(Clock::Real);
        assert_eq!(copies_of_the_catalogue(&mut desk), 1);
        desk.on_execution("StopExecution", "maps").unwrap();
        desk.on_execution("RedriveExecution", "maps").unwrap();
        assert_eq!(copies_of_the_catalogue(&mut desk), 1);
    }
}

#[test]
fn the_summary_of_a_loaded_child_shares_its_input_too() {
    let selector = json!({"catalogue.$": "$.catalogue"});
    let map =
        json!({"Type": "Map", "ItemsPath": "$.ids", "ItemSelector": selector, "ItemProcessor": distributed(work())});
    let mut desk = Desk::stored(Clock::Real);
    desk.start("maps", &only("Each", map), &json!({"ids": [1, 2], "catalogue": ["a"]})).unwrap();
    let mut desk = desk.restart(Clock::Real);
    let child = desk.service.open_tasks(None).remove(0);
    // A summary is stored again, as the service holds it, when its execution closes.
    desk.succeed(&json!(child.token.as_str()), &json!({}));
    let input = desk.service.summary(&child.execution).unwrap().input.value().unwrap();
    assert_eq!(input.as_object().unwrap().address(), child.input.as_object().unwrap().address());
}

#[test]
fn what_a_map_run_writes_for_each_child_does_not_grow_with_its_items() {
    let map = json!({"Type": "Map", "MaxConcurrency": 1, "ItemProcessor": distributed(work())});
    let mut desk = Desk::stored(Clock::Real);
    desk.start("maps", &only("Each", map), &json!((0..10_000).collect::<Vec<_>>())).unwrap();
    let store = desk.service.store();
    let key = store.keys("run/").into_iter().find(|key| key.contains("/map/")).unwrap();
    assert!(store.get(&key).unwrap().len() < 2000);

    let token = desk.take_task();
    desk.succeed(&token, &json!({}));
    let mut desk = desk.restart(Clock::Real);
    let token = desk.take_task();
    desk.succeed(&token, &json!({}));
    assert_eq!(desk.service.open_tasks(None)[0].input.as_i64(), Some(2));
}

#[test]
fn a_page_of_history_is_bounded_by_size_in_both_directions() {
    let mut states = json!({"0": {"Type": "Succeed"}});
    for number in 1..=20 {
        let parameters = json!({"text.$": format!("States.Format('{{}}{number}', $$.Execution.Input)")});
        states[number.to_string()] =
            json!({"Type": "Pass", "Parameters": parameters, "Next": (number - 1).to_string()});
    }
    let mut desk = Desk::stored(Clock::Real);
    desk.start("large", &json!({"StartAt": "20", "States": states}), &json!("x".repeat(200_000))).unwrap();
    for is_reversed in [false, true] {
        let mut request = json!({"executionArn": arn("execution:large:run"), "reverseOrder": is_reversed});
        let mut pages: Vec<Vec<i64>> = Vec::new();
        while pages.is_empty() || !request["nextToken"].is_null() {
            let mut page = desk.call("GetExecutionHistory", &request);
            pages.push(page["events"].as_array().unwrap().iter().map(|event| event["id"].as_i64().unwrap()).collect());
            request["nextToken"] = page["nextToken"].take();
        }
        let mut expected: Vec<i64> = (1..=44).collect();
        if is_reversed {
            expected.reverse();
        }
        assert!(pages.len() > 1);
        assert_eq!(pages.concat(), expected);
    }
}

#[test]
fn a_wide_fan_out_of_large_children_is_not_taken_for_an_endless_one() {
    let mut desk = Desk::in_memory(Clock::Virtual);
    desk.create("child", "STANDARD", &only("Drop", json!({"Type": "Pass", "Result": 0})));
    let start = json!({
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution", "OutputPath": null,
        "Parameters": {"StateMachineArn": arn("stateMachine:child"), "Input.$": "$$.Execution.Input"},
    });
    let map = json!({"Type": "Map", "ItemsPath": "$.ids", "ItemProcessor": only("Start", start), "ResultPath": null});
    let input: Json = json!({"ids": vec![0; 2200], "text": "x".repeat(120_000)});
    desk.start("fans", &only("Each", map), &input).unwrap();
    assert_eq!(desk.status("fans"), "SUCCEEDED");
}

#[test]
fn a_trial_of_faults_leaves_nothing_in_the_service() {
    let mut desk = Desk::in_memory(Clock::Virtual);
    desk.start("trial", &only("Say", json!({"Type": "Pass"})), &json!({})).unwrap();
    let summary = desk.service.summary(&arn("execution:trial:run")).unwrap();
    let recorder = Recorder::default();
    recorder.add(Arc::clone(&summary.identity), desk.service.history(&summary, 0));
    Run::take(&mut desk.service, &summary, &recorder.take(), Endings::default());
    assert!(desk.service.summary(&summary.identity.arn).is_none());
    assert!(desk.service.history(&summary, 0).is_empty());
}
