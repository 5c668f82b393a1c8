//! An execution that only waits for a time or for clients is not loaded at a start, and nobody can tell.

use serde_json::json;
use stepwell_asl::Timestamp;
use stepwell_service::Clock;

use crate::desk::{DAY, Desk, arn, only, work};

/// A service that has been restarted while the execution `naps` was in the first of two Waits of a day.
fn restarted(clock: Clock) -> Desk {
    let states = json!({
        "First": {"Type": "Wait", "Seconds": 86_400, "Next": "Second"},
        "Second": {"Type": "Wait", "Seconds": 86_400, "End": true},
    });
    let mut desk = Desk::stored(Clock::Real);
    desk.start("naps", &json!({"StartAt": "First", "States": states}), &json!(7)).unwrap();
    desk.restart(clock)
}

#[test]
fn it_is_loaded_when_its_time_comes() {
    let mut desk = restarted(Clock::Real);
    for day in 1..=2 {
        assert_eq!(desk.status("naps"), "RUNNING");
        assert!(desk.service.open_executions().is_empty());
        assert_eq!(desk.service.deadline(), Some(Timestamp::from_millis(day * DAY)));
        desk.wall = day * DAY;
        desk.status("naps");
        desk = desk.restart(Clock::Real);
    }
    assert_eq!(desk.output("naps"), 7);
    assert_eq!(desk.service.deadline(), None);
}

#[test]
fn it_can_be_stopped_and_redriven() {
    let mut desk = restarted(Clock::Real);
    desk.on_execution("StopExecution", "naps").unwrap();
    let mut desk = desk.restart(Clock::Real);
    assert_eq!((desk.status("naps"), desk.service.deadline()), (json!("ABORTED"), None));
    desk.on_execution("RedriveExecution", "naps").unwrap();
    assert_eq!(desk.restart(Clock::Virtual).output("naps"), 7);
}

#[test]
fn a_virtual_clock_does_not_wait_for_it() {
    assert_eq!(restarted(Clock::Virtual).output("naps"), 7);
}

#[test]
fn its_machine_is_not_gone_before_it_has_ended() {
    let machine = json!({"stateMachineArn": arn("stateMachine:naps")});
    let mut desk = restarted(Clock::Real);
    desk.call("DeleteStateMachine", &machine);
    let mut desk = desk.restart(Clock::Real);
    assert_eq!(desk.call("DescribeStateMachine", &machine)["status"], "DELETING");
    desk.wall = DAY;
    assert!(desk.try_call("DescribeStateMachine", &machine).is_err());
    assert_eq!(desk.restart(Clock::Real).service.deadline(), None);
}

#[test]
fn a_task_that_repeats_its_start_waits_for_it() {
    let parameters = json!({"StateMachineArn": arn("stateMachine:naps"), "Name": "run", "Input": "7"});
    let task = json!({
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "Parameters": parameters,
        "OutputPath": "$.Output",
    });
    let mut desk = restarted(Clock::Real);
    desk.start("joins", &only("Join", task), &json!({})).unwrap();
    let mut desk = desk.restart(Clock::Real);
    for day in 1..=2 {
        assert_eq!(desk.status("joins"), "RUNNING");
        desk.wall = day * DAY;
        desk.status("naps");
    }
    assert_eq!(desk.output("joins"), 7);
}

/// A stored service in which each of these machines has an execution that waits for the activity `work`.
fn with_queued_tasks(machines: &[&str]) -> Desk {
    let mut task = work();
    task["TimeoutSeconds"] = json!(86_400);
    let mut desk = Desk::stored(Clock::Real);
    for machine in machines {
        desk.start(machine, &only("Work", task.clone()), &json!({})).unwrap();
    }
    desk
}

#[test]
fn tasks_keep_their_places_in_line_without_being_loaded() {
    // There are enough of them for the order of their keys as text to differ from that of the numbers.
    let machines = ["a", "b", "c", "d", "e", "f"];
    let mut desk = with_queued_tasks(&machines);
    for (number, machine) in machines.into_iter().enumerate() {
        desk = desk.restart(Clock::Real);
        assert!(desk.service.open_executions().is_empty());
        assert_eq!(desk.service.activity_loads()[0].waiting, machines.len() - number);
        let token = desk.take_task();

        desk = desk.restart(Clock::Real);
        assert!(desk.service.open_executions().is_empty());
        desk.succeed(&token, &json!(number));
        assert_eq!(desk.output(machine), number);
    }
    assert_eq!(desk.restart(Clock::Real).service.deadline(), None);
}

#[test]
fn a_task_that_was_taken_times_out_and_a_stopped_one_leaves_the_line() {
    let mut desk = with_queued_tasks(&["taken", "stopped"]);
    desk.take_task();
    let mut desk = desk.restart(Clock::Real);
    desk.on_execution("StopExecution", "stopped").unwrap();
    assert_eq!(desk.service.activity_loads()[0].waiting, 0);
    desk.wall = DAY;
    assert_eq!(desk.describe("taken")["error"], "States.Timeout");

    let desk = desk.restart(Clock::Real);
    assert_eq!((desk.service.activity_loads()[0].waiting, desk.service.deadline()), (0, None));
}

#[test]
fn the_list_of_all_open_tasks_has_theirs() {
    let mut desk = with_queued_tasks(&["taken", "queued"]);
    desk.take_task();
    for clock in [Clock::Real, Clock::Virtual] {
        desk = desk.restart(clock);
        let queued: Vec<bool> = desk.service.open_tasks(None).iter().map(|task| task.queued).collect();
        assert_eq!(queued, [false, true]);
        assert_eq!(desk.service.activity_loads()[0].waiting, 1);
    }
}

#[test]
fn each_branch_gets_its_task_once() {
    // The larger number of tasks is more than a sleeper may have.
    for count in [3, 100] {
        let branches: Vec<_> = (0..count).map(|number| only(&format!("Work{number}"), work())).collect();
        let mut desk = Desk::stored(Clock::Real);
        desk.start("wide", &only("All", json!({"Type": "Parallel", "Branches": branches})), &json!({})).unwrap();
        for number in 0..count {
            if number < 3 {
                desk = desk.restart(Clock::Real);
            }
            assert_eq!(desk.service.activity_loads()[0].waiting, count - number);
            let token = desk.take_task();
            desk.succeed(&token, &json!(number));
        }
        assert_eq!(desk.output("wide"), json!((0..count).collect::<Vec<_>>()));
    }
}

#[test]
fn a_late_answer_does_not_overtake_a_timeout_that_stands_in_line() {
    for operation in ["SendTaskSuccess", "SendTaskFailure", "SendTaskHeartbeat"] {
        let mut desk = with_queued_tasks(&["late"]);
        let answer = json!({"taskToken": desk.take_task(), "output": "1"});
        desk.wall = 2 * DAY;
        let mut desk = desk.restart(Clock::Real);
        let refusal = desk.send_at_once(operation, &answer).unwrap().unwrap().unwrap_err();
        assert_eq!(refusal.code, "TaskTimedOut", "{operation}");
        assert_eq!(desk.describe("late")["error"], "States.Timeout");
    }
}

#[test]
fn an_execution_whose_time_ran_out_is_neither_worked_on_nor_aborted() {
    let mut limited = only("Work", work());
    limited["TimeoutSeconds"] = json!(60);
    let mut desk = Desk::stored(Clock::Real);
    desk.start("queued", &limited, &json!("stale")).unwrap();
    desk.start("patient", &only("Work", work()), &json!("fresh")).unwrap();
    desk.wall = DAY;

    let mut desk = desk.restart(Clock::Real);
    let task = desk.send_at_once("GetActivityTask", &json!({"activityArn": arn("activity:work")}));
    assert_eq!(task.unwrap().unwrap().unwrap()["input"], r#""fresh""#);
    assert_eq!(desk.status("queued"), "TIMED_OUT");

    let mut desk = Desk::stored(Clock::Real);
    desk.start("stopped", &limited, &json!({})).unwrap();
    desk.wall = DAY;
    let mut desk = desk.restart(Clock::Real);
    let answer = desk.send_at_once("StopExecution", &json!({"executionArn": arn("execution:stopped:run")}));
    assert_eq!(answer.unwrap().unwrap().unwrap()["stopDate"], desk.describe("stopped")["stopDate"]);
    assert_eq!(desk.status("stopped"), "TIMED_OUT");
}
