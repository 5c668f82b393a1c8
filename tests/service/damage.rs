//! A stored record that cannot be read is reported as damage, and is never taken to be absent.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value as Json, json};
use stepwell_service::Clock;
use tempfile::TempDir;

use crate::desk::{Desk, arn, database, distributed, fixture, only, open, work};

/// A data folder with the execution `maps`, whose Map Run has two open children, or has been stopped. The statement
/// damages it.
fn damaged(is_stopped: bool, statement: &str) -> TempDir {
    let mut desk = Desk::stored(Clock::Real);
    let map = json!({"Type": "Map", "ItemProcessor": distributed(work())});
    desk.start("maps", &only("Each", map), &json!(["x".repeat(200), 2])).unwrap();
    if is_stopped {
        desk.on_execution("StopExecution", "maps").unwrap();
    }
    let folder = desk.stop();
    let changed_rows = Connection::open(database(&folder)).unwrap().execute(statement, []).unwrap();
    assert!(changed_rows > 0, "{statement}");
    folder
}

fn garble(keys: &str) -> String {
    format!("UPDATE records SET value = substr(value, 1, length(value) - 1) WHERE key GLOB '{keys}'")
}

/// The record is still JSON afterwards.
fn change(keys: &str, from: &str, to: &str) -> String {
    format!("UPDATE records SET value = unhex(replace(hex(value), hex('{from}'), hex('{to}'))) WHERE key GLOB '{keys}'")
}

fn delete(keys: &str) -> String {
    format!("DELETE FROM records WHERE key GLOB '{keys}'")
}

#[test]
fn damage_to_what_is_open_stops_the_start_and_leaves_the_file_alone() {
    let needed = ["revision/*", "run/*/ties", "run/*/part/*", "run/*/map/*", "run/*/items/*"];
    let garbled = ["machine/*", "activity/*"].into_iter().chain(needed).map(garble);
    for statement in garbled.chain(needed.map(delete)).chain(["DELETE FROM recent_salt".to_owned()]) {
        let folder = damaged(false, &statement);
        let before = fs::read(database(&folder)).unwrap();
        let error = open(&folder, Clock::Real, 0).unwrap_err();
        assert!(error.0.contains("stepwell.db is damaged"), "{statement}: {error}");
        assert!(fs::read(database(&folder)).unwrap() == before, "{statement}");
    }
}

#[test]
fn damage_to_what_has_closed_fails_the_request_that_reads_it() {
    let cases = [
        (garble("run/*/map/*"), "ListMapRuns"),
        (change("run/*/items/*", "xx", "yy"), "RedriveExecution"),
        ("DELETE FROM events".to_owned(), "GetExecutionHistory"),
        ("DELETE FROM events WHERE position = (SELECT min(position) FROM events)".to_owned(), "GetExecutionHistory"),
        (garble("run/*/ties"), "RedriveExecution"),
        (garble("map-run/*"), "RedriveExecution"),
        (delete("run/*/map/*"), "RedriveExecution"),
        ("UPDATE executions SET details = x'7b'".to_owned(), "DescribeExecution"),
        // It could still be read, as the history of another input.
        ("UPDATE events SET chunk = unhex(replace(hex(chunk), '7878', '7979'))".to_owned(), "GetExecutionHistory"),
    ];
    for (statement, operation) in cases {
        let mut desk = Desk::on(damaged(true, &statement), Clock::Real, 0);
        let error = desk.send(operation, &json!({"executionArn": arn("execution:maps:run")})).unwrap_err();
        assert!(error.0.contains("stepwell.db is damaged"), "{statement}: {error}");
    }
}

#[test]
fn an_open_execution_that_has_lost_its_mark_is_not_taken_for_a_stopped_one() {
    let mut desk = Desk::on(damaged(false, &delete("open/*")), Clock::Real, 0);
    let error = desk.send("StopExecution", &json!({"executionArn": arn("execution:maps:run")})).unwrap_err();
    assert!(error.0.contains("not marked as open"), "{error}");
}

#[test]
fn a_page_that_has_lost_a_row_stops_the_start_in_any_format() {
    for (name, table) in [("format-1.db", "events"), ("format-3.db", "recent_writes")] {
        let folder = fixture(name);
        let sql = "SELECT pgoffset FROM dbstat WHERE name = ? AND pagetype = 'leaf' AND ncell > 1";
        let page: u32 = Connection::open(database(&folder)).unwrap().query_row(sql, [table], |row| row.get(0)).unwrap();
        let mut bytes = fs::read(database(&folder)).unwrap();
        // A page has the number of its rows in its fourth and fifth bytes.
        bytes[page as usize + 4] -= 1;
        fs::write(database(&folder), &bytes).unwrap();
        assert!(open(&folder, Clock::Real, 0).unwrap_err().0.contains("stepwell.db is damaged"), "{name}");
        assert!(fs::read(database(&folder)).unwrap() == bytes, "{name}");
    }
}

/// Were the summaries read, their damage would show.
#[test]
fn a_listing_reads_no_input_or_output() {
    let mut desk = Desk::on(damaged(true, "UPDATE executions SET details = x'7b'"), Clock::Real, 0);
    let listed: Json = desk.call("ListExecutions", &json!({"stateMachineArn": arn("stateMachine:maps")}));
    assert_eq!(listed["executions"][0]["status"], "ABORTED");
    assert_eq!(desk.service.listings(&arn("stateMachine:maps"), None, u64::MAX, 10).len(), 1);
    desk.service.commit().unwrap();
}
