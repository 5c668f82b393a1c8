//! What an earlier release stored carries on. `fixtures/README.md` says what each fixture holds.

use std::fs;

use rusqlite::Connection;
use serde_json::json;
use stepwell_service::Clock;

use crate::desk::{Desk, arn, database, fixture, open};

/// A minute after the fixtures were written, on the first day of the year 2200.
const SOON_AFTER: i64 = 7_258_118_400_000 + 60_000;

fn in_flight() -> Desk {
    Desk::on(fixture("format-1-in-flight.db"), Clock::Real, SOON_AFTER)
}

#[test]
fn an_answer_that_was_held_for_a_slow_expression_is_taken() {
    assert_eq!(in_flight().output("frozen"), 42);
}

#[test]
fn an_answer_that_was_held_when_its_execution_was_stopped_is_taken_by_the_redrive() {
    let mut desk = in_flight();
    assert_eq!(desk.status("shelved"), "ABORTED");
    desk.on_execution("RedriveExecution", "shelved").unwrap();
    assert_eq!(desk.output("shelved"), 42);
}

#[test]
fn a_map_run_carries_on_with_its_items_and_its_old_revision() {
    let mut desk = in_flight();
    for result in [20, 30] {
        let token = desk.take_task();
        desk.succeed(&token, &json!(result));
        desk = desk.restart(Clock::Real);
    }
    assert_eq!(desk.output("maps"), json!([10, 20, 30]));
    let listed = desk.call("ListExecutions", &json!({"stateMachineArn": arn("stateMachine:maps")}));
    assert_eq!(listed["executions"][0]["status"], "SUCCEEDED");
}

#[test]
fn damage_that_is_found_during_a_migration_leaves_the_old_format() {
    let cases = [
        ("format-1-in-flight.db", "UPDATE executions SET summary = x'7b'"),
        ("format-1-in-flight.db", "UPDATE records SET value = x'7b' WHERE key GLOB 'rev*'"),
        ("format-3.db", "UPDATE recent_writes SET changes = substr(changes, 2)"),
    ];
    for (name, statement) in cases {
        let folder = fixture(name);
        Connection::open(database(&folder)).unwrap().execute(statement, []).unwrap();
        let before = fs::read(database(&folder)).unwrap();
        assert!(open(&folder, Clock::Real, SOON_AFTER).unwrap_err().0.contains("is damaged"));
        assert!(fs::read(database(&folder)).unwrap() == before, "{statement}");
    }
}
