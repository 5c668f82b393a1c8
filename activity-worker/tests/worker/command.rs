//! Programs as handlers.

use std::path::Path;

use stepwell_worker::{Command, Context, Handler, TaskError, names};

use crate::mock::eventually;

fn shell(script: &str) -> Command {
    Command::new("sh", ["-c", script]).unwrap()
}

async fn run(script: &str, input: &str) -> Result<String, TaskError> {
    Handler::new(shell(script)).call(input, Context::new()).await
}

#[tokio::test]
async fn input_passes_through_unchanged_however_large() {
    let input = "$(exit 1) `é`\r\n".repeat(15_000);
    assert_eq!(run("cat", &input).await.unwrap(), input);
    assert_eq!(run("echo unread", &input).await.unwrap(), "unread\n");
}

#[tokio::test]
async fn a_failure_is_named_by_stdout_or_explained_by_stderr() {
    for (stdout, name, cause) in [
        (r#"{"Error":"Declined","Cause":"no funds"}"#, "Declined", "no funds"),
        (r#"{"Error":"Declined","Cause":{"code":7}}"#, "Declined", r#"{"code":7}"#),
        (r#"{"Error":"Declined"}"#, "Declined", "oops"),
        ("[1]", names::COMMAND_FAILED, "exit status: 3\noops"),
    ] {
        let result = run("cat; echo oops >&2; exit 3", stdout).await;
        assert_eq!(result, Err(TaskError::new(name, cause)));
    }
}

#[tokio::test]
async fn endless_or_unreadable_output_fails_the_task() {
    assert_eq!(run("yes", "").await.unwrap_err().name(), names::OUTPUT_TOO_LARGE);
    assert_eq!(run(r"printf '\377'", "").await.unwrap_err().name(), names::INVALID_OUTPUT);
    let error = run("yes é | head -n 500000 >&2; echo last >&2; exit 1", "").await.unwrap_err();
    assert!(error.cause().ends_with("é\nlast") && error.cause().len() < 10_000);
}

#[tokio::test]
async fn a_process_left_behind_does_not_hold_the_result() {
    assert_eq!(run("sleep 600 & echo done", "").await.unwrap(), "done\n");
}

/// A zombie counts as gone: in a container, nothing may be there to reap it.
fn is_gone(pid_file: &Path) -> bool {
    let pid = std::fs::read_to_string(pid_file).unwrap();
    let zombie = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    let pid = rustix::process::Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
    rustix::process::test_kill_process(pid).is_err() || zombie.is_ok_and(|s| s.contains(") Z "))
}

#[tokio::test]
async fn cancelling_ends_the_whole_process_group() {
    for (prelude, heeds_sigterm) in [("", true), ("trap '' TERM;", false)] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("pid");
        let command = shell(&format!("{prelude} sleep 600 & echo $! > \"$F\"; wait")).env("F", &file);
        let context = Context::new();
        // Input that nobody reads must not keep the signal from being sent.
        let task = tokio::spawn(Handler::new(command).call("x".repeat(200_000), context.clone()));
        eventually(|| std::fs::read_to_string(&file).is_ok_and(|pid| pid.ends_with('\n'))).await;
        context.cancel();
        if heeds_sigterm {
            assert!(task.await.unwrap().unwrap_err().cause().contains("SIGTERM"));
        } else {
            task.abort();
        }
        eventually(|| is_gone(&file)).await;
    }
}
