//! Local programs as Lambda functions.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Server, binary, command, eventually};

const MACHINE: &str = "arn:aws:states:us-east-1:123456789012:stateMachine:Each";

/// A template whose machine gives each item of its input to the probe, and collects what it returns
/// or the name and cause of its error.
struct Stack(TempDir);

impl Stack {
    fn new(concurrency: u32, variables: &Value) -> Self {
        let stack = Self(tempfile::tempdir().unwrap());
        let definition = json!({"StartAt": "Each", "States": {"Each": {
            "Type": "Map", "MaxConcurrency": concurrency, "End": true,
            "ItemProcessor": {"StartAt": "Call", "States": {
                "Call": {
                    "Type": "Task", "Resource": "${Probe}", "End": true,
                    "Catch": [{"ErrorEquals": ["States.ALL"], "Next": "Caught"}],
                },
                "Caught": {"Type": "Succeed"},
            }},
        }}});
        let template = json!({"Resources": {
            "Each": {"Type": "AWS::Serverless::StateMachine", "Properties": {
                "DefinitionUri": "each.json",
                "DefinitionSubstitutions": {"Probe": {"Fn::GetAtt": ["Probe", "Arn"]}},
            }},
            "Pack": {"Type": "AWS::StepFunctions::Activity"},
            "Probe": {"Type": "AWS::Serverless::Function", "Properties": {
                "FunctionName": "probe", "CodeUri": "my code", "Runtime": "provided.al2023",
                "Timeout": 4, "Environment": {"Variables": variables},
            }},
        }});
        fs::write(stack.path("each.json"), definition.to_string()).unwrap();
        fs::write(stack.path("template.json"), template.to_string()).unwrap();
        fs::create_dir_all(stack.path("my code/src")).unwrap();
        std::os::unix::fs::symlink(binary("lambda-probe"), stack.path("my code/bootstrap")).unwrap();
        stack
    }

    fn serial() -> Self {
        Self::new(1, &json!({"TABLE": {"Fn::Sub": "orders-${AWS::Region}"}}))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, orders: &[&str]) -> Command {
        let mut run = command("stepwell");
        run.current_dir(&self.0).args(["run", "template.json", "--input", &json!(orders).to_string()]);
        run
    }

    fn run(&self, orders: &[&str]) -> Value {
        result(&self.command(orders).output().unwrap())
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        fs::write(self.path(name), text.replace(old, new)).unwrap();
    }

    fn serve(&self) -> Server {
        let options = ["serve", "--in-memory", "--template", "template.json"];
        Server::spawn(command("stepwell").current_dir(&self.0).env_remove("CARGO_TARGET_DIR").args(options))
    }
}

fn result(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_process_is_reused_until_it_ends() {
    let results = Stack::serial().run(&["a", "raise Declined", "retire", "b"]);
    assert_eq!(results[1], json!({"Error": "Declined", "Cause": r#"{"errorType":"Declined"}"#}));
    assert_eq!(results[0], results[2]);
    assert!(results[3].is_number() && results[3] != results[0]);
}

#[test]
fn concurrent_tasks_get_processes_of_their_own() {
    let results = Stack::new(0, &json!({})).run(&["a", "b"]);
    assert!(results[0].is_number() && results[1].is_number() && results[0] != results[1]);
}

#[test]
fn faults_have_lambdas_names_and_the_function_recovers() {
    let output = Stack::serial().command(&["crash", "hang", "flood", "a"]).output().unwrap();
    let results = result(&output);
    for (index, name, cause) in [
        (0, "Runtime.ExitError", "Runtime exited with error: exit status 1"),
        (1, "Sandbox.Timedout", "Task timed out after 4.00 seconds"),
        (2, "Function.ResponseSizeTooLarge", "6291556 bytes"),
    ] {
        assert_eq!(results[index]["Error"], name);
        assert!(results[index]["Cause"].as_str().unwrap().contains(cause), "{results}");
    }
    assert!(results[3].is_number());
    let logs = String::from_utf8_lossy(&output.stderr);
    assert!(logs.lines().any(|line| line.starts_with("[probe] ") && line.contains("crashed")));
}

#[test]
fn an_init_error_reaches_catch() {
    let results = Stack::new(1, &json!({"FAIL_TO_START": 1})).run(&["a"]);
    assert_eq!(results[0]["Error"], "NoConfiguration");
}

#[test]
fn a_function_gets_the_templates_variables_but_not_the_users_credentials() {
    let stack = Stack::serial();
    let orders = ["read TABLE", "read AWS_LAMBDA_FUNCTION_NAME", "read AWS_SESSION_TOKEN"];
    for (options, token) in [(&[][..], ""), (&["--allow-remote"], "made-up")] {
        let output = stack.command(&orders).env("AWS_SESSION_TOKEN", "made-up").args(options).output();
        assert_eq!(result(&output.unwrap()), json!(["orders-us-east-1", "probe", token]));
    }
}

#[test]
fn a_command_replaces_the_templates_code() {
    let stack = Stack::serial();
    let run = |binding| stack.command(&["read TABLE"]).args(["--function", binding]).output().unwrap();
    assert_eq!(result(&run("Probe=TABLE=mine 'my code/bootstrap'")), json!(["mine"]));
    let missing = run("probe=./absent");
    assert_eq!(missing.status.code(), Some(2), "no Catch may hide a missing program");
    assert!(String::from_utf8_lossy(&missing.stderr).contains("program for probe was not found"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn functions_die_with_a_killed_server() {
    let stack = Stack::serial();
    let server = stack.serve();
    let pid = server.output(&server.execute(MACHINE, &json!(["a"])).await).await[0].to_string();
    server.execute(MACHINE, &json!(["hang"])).await;
    eventually("the hang", async || server.stderr().contains("told to hang").then_some(())).await;
    let program = Path::new("/proc").join(pid).join("exe");
    assert!(program.exists());
    drop(server);
    eventually("the function's end", async || (!program.exists()).then_some(())).await;
}

#[tokio::test]
async fn a_served_template_is_built_and_follows_edits() {
    let stack = Stack::serial();
    let manifest = "[package]\nname = 'probe'\nedition = '2024'\n[workspace]\n";
    fs::write(stack.path("my code/Cargo.toml"), manifest).unwrap();
    fs::write(stack.path("my code/src/main.rs"), include_str!("../probe/main.rs")).unwrap();
    let server = stack.serve();
    assert_eq!(server.sfn.list_activities().send().await.unwrap().activities[0].name, "Pack");
    let greets = async |expected: Value| {
        eventually(&expected.to_string(), async || {
            let output = server.output(&server.execute(MACHINE, &json!(["greet"])).await).await;
            (output == expected).then_some(())
        })
        .await;
    };
    greets(json!(["first edition"])).await;

    stack.edit("my code/src/main.rs", "first edition", "second edition");
    greets(json!(["second edition"])).await;

    stack.edit("each.json", r#""Type":"Map""#, r#""Type":"Mop""#);
    eventually("the fault", async || server.stderr().contains("each.json:1:").then_some(())).await;
    greets(json!(["second edition"])).await;

    stack.edit("each.json", r#""Type":"Mop""#, r#""Type":"Map","OutputPath":"$[0]""#);
    greets(json!("second edition")).await;
}
