//! What survives a crash, and what a data folder refuses.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use aws_sdk_sfn::Client;
use aws_sdk_sfn::error::ProvideErrorMetadata;
use aws_sdk_sfn::types::{ExecutionStatus, HistoryEvent};
use serde_json::{Value, json};

use crate::harness::{Server, binary, command, one_state, repository};

fn serve(folder: &Path, clock: &str) -> Server {
    Server::start(["--data", folder.to_str().unwrap(), "--clock", clock, "--poll-seconds", "0.05"])
}

/// The message with which a server refuses to start.
fn refusal(folder: &Path) -> String {
    let output = command("stepwell").args(["serve", "--port", "0", "--data"]).arg(folder).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

/// Two tasks side by side, a wait, and two child executions. It gives its input four times.
fn busy_machine(activity: &str) -> Value {
    let work = |name: &str| {
        // A task whose hand-out was never acknowledged comes back through its timeout.
        let task = json!({"Type": "Task", "Resource": activity, "TimeoutSeconds": 2, "Retry": [{"ErrorEquals": ["States.Timeout"], "MaxAttempts": 99}], "End": true});
        json!({"StartAt": name, "States": {name: task}})
    };
    let children = json!({
        "ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"},
        "StartAt": "Twice", "States": {"Twice": {"Type": "Pass", "Parameters": {"both.$": "States.Array($, $)"}, "OutputPath": "$.both", "End": true}},
    });
    json!({"StartAt": "Both", "States": {
        "Both": {"Type": "Parallel", "Branches": [work("Left"), work("Right")], "Next": "Nap"},
        "Nap": {"Type": "Wait", "Seconds": 60, "Next": "Each"},
        "Each": {"Type": "Map", "ItemProcessor": children, "End": true},
    }})
}

/// What the server has acknowledged.
#[derive(Default)]
struct Ledger {
    /// Inputs by execution ARN.
    started: BTreeMap<String, u64>,
    /// The longest beginning of each history that has been read.
    read: HashMap<String, Vec<HistoryEvent>>,
    /// Tasks that were handed out and not yet answered.
    held: Vec<(String, String)>,
    answered: usize,
}

impl Ledger {
    /// One round of load. `None` once the server has died.
    async fn load(&mut self, sfn: &Client, machine: &str, activity: &str, number: u64) -> Option<()> {
        let started = sfn.start_execution().state_machine_arn(machine).input(number.to_string()).send().await.ok()?;
        self.started.insert(started.execution_arn.clone(), number);
        for _ in 0..3 {
            self.work(sfn, activity).await?;
        }
        let history = sfn.get_execution_history().execution_arn(&started.execution_arn).send().await.ok()?;
        self.read.insert(started.execution_arn, history.events);
        Some(())
    }

    async fn work(&mut self, sfn: &Client, activity: &str) -> Option<()> {
        if let Some((token, input)) = self.held.last() {
            match sfn.send_task_success().task_token(token).output(input).send().await {
                Ok(_) => self.answered += 1,
                Err(error) => assert_eq!(error.as_service_error()?.code(), Some("TaskTimedOut")),
            }
            self.held.pop();
        }
        let task = sfn.get_activity_task().activity_arn(activity).send().await.ok()?;
        self.held.extend(task.task_token.zip(task.input));
        Some(())
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_kills_under_load_lose_repeat_and_change_nothing() {
    let (folder, mut random, mut ledger) =
        (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(3), Ledger::default());
    let server = serve(folder.path(), "virtual");
    let activity = server.activity("work").await;
    let machine = server.machine("busy", &busy_machine(&activity)).await;
    drop(server);
    for _ in 0..50 {
        let server = serve(folder.path(), "virtual");
        let (sfn, life) = (server.sfn.clone(), Duration::from_micros(random.u64(..150_000)));
        let killer = std::thread::spawn(move || {
            std::thread::sleep(life);
            drop(server);
        });
        while ledger.load(&sfn, &machine, &activity, random.u64(..1_000_000)).await.is_some() {}
        killer.join().unwrap();
    }

    let server = serve(folder.path(), "virtual");
    let list = || server.sfn.list_executions().state_machine_arn(&machine);
    while !list().status_filter(ExecutionStatus::Running).max_results(1).send().await.unwrap().executions.is_empty() {
        ledger.work(&server.sfn, &activity).await.unwrap();
    }
    let all = list().into_paginator().items().send().try_collect().await.unwrap();
    // Each kill can have cut off the answer to one start, and to one task.
    assert!(ledger.started.len() > 10 && (ledger.started.len()..=ledger.started.len() + 50).contains(&all.len()));
    assert!((2 * all.len()).checked_sub(ledger.answered).is_some_and(|unacknowledged| unacknowledged <= 50));
    for (arn, number) in &ledger.started {
        assert_eq!(server.output(arn).await, json!([[number, number], [number, number]]));
        let history = server.history(arn).await;
        assert!(history.iter().zip(1..).all(|(event, id)| event.id == id));
        assert!(ledger.read.get(arn).is_none_or(|read| history.starts_with(read)), "{arn} has changed");
        assert_eq!(history.iter().filter(|event| event.r#type.as_str() == "ActivitySucceeded").count(), 2);
    }
}

#[tokio::test]
async fn timers_fire_and_tokens_work_after_a_kill() {
    let folder = tempfile::tempdir().unwrap();
    let server = serve(folder.path(), "real");
    let activity = server.activity("work").await;
    let napping = server
        .execute(&server.machine("naps", &one_state(json!({"Type": "Wait", "Seconds": 1}))).await, &json!(1))
        .await;
    let working = server
        .execute(&server.machine("works", &one_state(json!({"Type": "Task", "Resource": activity}))).await, &json!(2))
        .await;
    let (token, _) = server.take_task(&activity).await;
    drop(server);

    let server = serve(folder.path(), "real");
    server.sfn.send_task_success().task_token(token).output("3").send().await.unwrap();
    assert_eq!([server.output(&napping).await, server.output(&working).await], [1, 3]);
    assert_eq!(fs::read_to_string(folder.path().join(".gitignore")).unwrap(), "*\n");
}

#[tokio::test]
async fn a_second_server_and_a_newer_or_damaged_file_are_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let first = serve(folder.path(), "real");
    assert!(refusal(folder.path()).contains("another stepwell server is using"));
    drop(first);

    let folder = tempfile::tempdir().unwrap();
    let (file, whole) =
        (folder.path().join("stepwell.db"), fs::read(repository("tests/fixtures/format-1.db")).unwrap());
    let (mut newer, mut scribbled) = (whole.clone(), whole.clone());
    // SQLite's header has the user version in bytes 60 to 63.
    newer[63] = 99;
    scribbled[4096..].fill(0xAB);
    let cases = [
        (newer, "storage format 99"),
        (scribbled, "is damaged"),
        (whole[..10_000].to_vec(), "is damaged"),
        (vec![b'x'; 5000], "is damaged"),
    ];
    for (contents, message) in cases {
        fs::write(&file, &contents).unwrap();
        assert!(refusal(folder.path()).contains(message), "{}", refusal(folder.path()));
        assert_eq!(fs::read(&file).unwrap(), contents);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_stops_the_server_and_keeps_all_that_was_acknowledged() {
    let folder = tempfile::tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited.env_clear().args(["-c", r#"trap '' XFSZ; ulimit -f 2000; exec "$@""#, "sh"]).arg(binary("stepwell"));
    let mut server = Server::spawn(limited.arg("serve").arg("--data").arg(folder.path()));
    let machine = server.machine("echo", &one_state(json!({"Type": "Pass"}))).await;
    let (input, mut acknowledged) = (json!("x".repeat(50_000)), Vec::new());
    let error = loop {
        match server.sfn.start_execution().state_machine_arn(&machine).input(input.to_string()).send().await {
            Ok(started) => acknowledged.push(started.execution_arn),
            Err(error) => break error,
        }
    };
    assert!(error.message().unwrap().contains("the disk may be full"));
    assert_eq!(server.process.wait().unwrap().code(), Some(2));

    let server = serve(folder.path(), "real");
    assert!(!acknowledged.is_empty());
    for execution in &acknowledged {
        assert_eq!(server.output(execution).await, input);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn data_in_format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repository("tests/fixtures/format-1.db"), folder.path().join("stepwell.db")).unwrap();
    finish_what_the_fixtures_share(&serve(folder.path(), "virtual")).await;
}

#[cfg(unix)]
#[tokio::test]
async fn data_in_format_2_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repository("tests/fixtures/format-2.db"), folder.path().join("stepwell.db")).unwrap();
    finish_what_format_2_has(&serve(folder.path(), "virtual")).await;
}

#[cfg(unix)]
#[tokio::test]
async fn data_in_format_3_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repository("tests/fixtures/format-3.db"), folder.path().join("stepwell.db")).unwrap();
    finish_what_format_3_has(&serve(folder.path(), "virtual")).await;
}

#[cfg(unix)]
#[tokio::test]
async fn data_in_format_4_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repository("tests/fixtures/format-4.db"), folder.path().join("stepwell.db")).unwrap();
    fs::copy(repository("tests/fixtures/format-4.recent"), folder.path().join("stepwell.recent")).unwrap();
    let server = serve(folder.path(), "virtual");
    finish_what_format_3_has(&server).await;

    let arn = |rest: &str| format!("arn:aws:states:us-east-1:123456789012:{rest}");
    let task = server.sfn.get_activity_task().activity_arn(arn("activity:sort")).send().await.unwrap();
    let (token, input) = (task.task_token.unwrap(), task.input.unwrap());
    server.sfn.send_task_success().task_token(token).output(input).send().await.unwrap();
    assert_eq!(server.output(&arn("execution:sorts:run")).await, json!("long ".repeat(2000)));
    assert_eq!(server.history(&arn("execution:sorts:run")).await.len(), 7);
}

#[cfg(unix)]
async fn finish_what_format_3_has(server: &Server) {
    finish_what_format_2_has(server).await;
    let naps = "arn:aws:states:us-east-1:123456789012:execution:naps:run";
    let caught = json!({"Error": "Oops", "Cause": null});
    assert_eq!(server.output(naps).await, json!({"kinds": [null, true, -1, 0.5, "é"], "caught": caught}));
    assert_eq!(server.history(naps).await.len(), 9);
}

#[cfg(unix)]
async fn finish_what_format_2_has(server: &Server) {
    finish_what_the_fixtures_share(server).await;
    assert_eq!(server.output("arn:aws:states:us-east-1:123456789012:execution:kept:later").await, json!([[6], [6]]));

    let swf = aws_sdk_swf::Client::new(&crate::programs::aws(&server.url));
    let list = || aws_sdk_swf::types::TaskList::builder().name("later").build().unwrap();
    let task = swf.poll_for_activity_task().domain("kept").task_list(list()).send().await.unwrap();
    assert_eq!(task.input(), Some("scheduled"));
    swf.respond_activity_task_completed().task_token(task.task_token).send().await.unwrap();
    let decision = swf.poll_for_decision_task().domain("kept").task_list(list()).send().await.unwrap();
    assert_eq!(decision.events[0].workflow_execution_started_event_attributes().unwrap().input(), Some("later"));
    assert!(decision.events.iter().any(|event| event.event_type.as_str() == "ActivityTaskCompleted"));
}

/// The fixtures have an execution in each state that storage knows. Their closed executions never expire.
#[cfg(unix)]
async fn finish_what_the_fixtures_share(server: &Server) {
    let arn = |rest: &str| format!("arn:aws:states:us-east-1:123456789012:{rest}");
    let (activity, execution) = (arn("activity:work"), |name: &str| arn(&format!("execution:kept:{name}")));
    let tags = server.sfn.list_tags_for_resource().resource_arn(arn("stateMachine:kept")).send().await.unwrap();
    assert_eq!(tags.tags()[0].value(), Some("1"));
    assert_eq!(server.output(&execution("succeeded")).await, json!([[1], [1]]));
    assert_eq!(
        server.history(&execution("succeeded")).await[0].execution_started_event_details().unwrap().input(),
        Some("[1]")
    );

    let swf = aws_sdk_swf::Client::new(&crate::programs::aws(&server.url));
    let list = aws_sdk_swf::types::TaskList::builder().name("main").build().unwrap();
    let decision = swf.poll_for_decision_task().domain("kept").task_list(list).send().await.unwrap();
    assert_eq!(decision.events[0].workflow_execution_started_event_attributes().unwrap().input(), Some("kept"));

    server.redrive(&execution("failed")).await;
    let through_alias = server.execute(&arn("stateMachine:kept:live"), &json!([5])).await;
    let token = fs::read_to_string(repository("tests/fixtures/format-1.token")).unwrap();
    server.sfn.send_task_success().task_token(token.trim()).output("3").send().await.unwrap();
    let expected = [(execution("failed"), 2), (execution("held"), 3), (execution("queued"), 4), (through_alias, 5)];
    let running = || {
        server.sfn.list_executions().state_machine_arn(arn("stateMachine:kept")).status_filter(ExecutionStatus::Running)
    };
    let mut ledger = Ledger::default();
    while !running().send().await.unwrap().executions.is_empty() {
        ledger.work(&server.sfn, &activity).await.unwrap();
    }
    for (execution, number) in expected {
        assert_eq!(server.output(&execution).await, json!([[number], [number]]));
    }
}
