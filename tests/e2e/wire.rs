//! Requests that no SDK would send, and the options that Step Functions Local's users rely on.

use std::io::{Read, Write};
use std::net::TcpStream;

use aws_sdk_sfn::types::ExecutionStatus;
use serde_json::json;

use crate::api::code;
use crate::harness::{Server, command, one_state};

fn post(server: &Server, headers: &str, body: &[u8]) -> String {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    write!(stream, "POST / HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())
        .unwrap();
    // The server may refuse, and close, before it has read everything.
    let mut response = Vec::new();
    let _ = stream.write_all(body).and(stream.read_to_end(&mut response));
    String::from_utf8(response).unwrap()
}

#[test]
fn malformed_requests_get_aws_errors() {
    let server = Server::virtual_time();
    let deep = "[".repeat(200_000);
    let cases: [(&str, &[u8], &str); 9] = [
        ("ListActivities", b"", "200 OK"),
        ("ListActivities", b"{", "SerializationException"),
        ("ListActivities", b"[]", "SerializationException"),
        ("ListActivities", b"\xff", "SerializationException"),
        ("ListActivities", deep.as_bytes(), "SerializationException"),
        ("ListActivities", br#"{"maxResults": "3"}"#, "SerializationException"),
        ("ListActivities", br#"{"nextToken": "??"}"#, "InvalidToken"),
        ("SendTaskSuccess", b"{}", "2 validation errors detected"),
        ("Frobnicate", b"{}", "UnknownOperationException"),
    ];
    for (operation, body, expected) in cases {
        let response =
            post(&server, &format!("Host: sync-localhost\r\nX-Amz-Target: AWSStepFunctions.{operation}"), body);
        assert!(response.contains(expected), "{response}");
    }
    assert!(post(&server, "Host: localhost", &vec![b' '; (8 << 20) + 1]).contains("RequestEntityTooLargeException"));
}

#[tokio::test]
async fn a_page_of_another_origin_cannot_create_anything() {
    let server = Server::virtual_time();
    for (host, origin) in [("localhost", "http://example.com"), ("example.com", "http://example.com")] {
        let headers = format!("Host: {host}\r\nOrigin: {origin}\r\nX-Amz-Target: AWSStepFunctions.CreateActivity");
        assert!(post(&server, &headers, br#"{"name": "planted"}"#).contains("403 Forbidden"));
    }
    assert!(server.sfn.list_activities().send().await.unwrap().activities.is_empty());
}

#[tokio::test]
async fn step_functions_locals_options_mock_file_and_suffix_work() {
    let folder = tempfile::tempdir().unwrap();
    let mocks = json!({"StateMachines": {"m": {"TestCases": {"Happy": {"Call": "ok"}}}}, "MockedResponses": {"ok": {"0": {"Return": 1}}}});
    std::fs::write(folder.path().join("MockConfigFile.json"), mocks.to_string()).unwrap();
    let options = ["serve", "--in-memory", "-account", "111122223333", "-ecsEndpoint", "http://127.0.0.1:9"];
    let server = Server::spawn(command("stepwell").current_dir(&folder).env("WAIT_TIME_SCALE", "0").args(options));
    let machine = server.machine("m", &json!({"StartAt": "Nap", "States": {
        "Nap": {"Type": "Wait", "Seconds": 9999, "Next": "Call"},
        "Call": {"Type": "Task", "Resource": "arn:aws:states:::glue:startJobRun.sync", "Parameters": {"JobName": "j"}, "End": true},
    }})).await;
    assert!(machine.contains(":111122223333:"));
    assert_eq!(server.output(&server.execute(&format!("{machine}#Happy"), &json!({})).await).await, 1);
    assert_eq!(
        code(server.sfn.start_execution().state_machine_arn(format!("{machine}#Sad")).send().await),
        "ValidationException"
    );
    assert_eq!(server.finished(&server.execute(&machine, &json!({})).await).await.error(), Some("Stepwell.SetUpError"));
}

#[tokio::test]
async fn an_endless_execution_does_not_hold_up_others() {
    let server = Server::start(["--in-memory"]);
    let endless = json!({"StartAt": "Again", "States": {
        "Again": {"Type": "Choice", "Choices": [{"Variable": "$.never", "IsPresent": true, "Next": "Done"}], "Default": "Again"},
        "Done": {"Type": "Succeed"},
    }});
    let create =
        server.sfn.create_state_machine().name("endless").role_arn(crate::harness::ROLE).r#type("EXPRESS".into());
    server.execute(&create.definition(endless.to_string()).send().await.unwrap().state_machine_arn, &json!({})).await;
    let quick = server.execute(&server.machine("quick", &one_state(json!({"Type": "Pass"}))).await, &json!({})).await;
    assert_eq!(server.finished(&quick).await.status, ExecutionStatus::Succeeded);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_answers_open_polls_and_exits_cleanly() {
    let mut server = Server::start(["--in-memory"]);
    let poll = tokio::spawn(server.sfn.get_activity_task().activity_arn(server.activity("idle").await).send());
    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    rustix::process::kill_process(rustix::process::Pid::from_child(&server.process), rustix::process::Signal::INT)
        .unwrap();
    assert_eq!(poll.await.unwrap().unwrap().task_token, None);
    assert!(server.process.wait().unwrap().success());
}
