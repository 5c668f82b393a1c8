//! Starts the workspace's binaries, cut off from AWS, and talks to them through the SDK.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use aws_sdk_sfn::Client;
use aws_sdk_sfn::config::interceptors::BeforeTransmitInterceptorContextMut;
use aws_sdk_sfn::config::retry::RetryConfig;
use aws_sdk_sfn::config::{BehaviorVersion, ConfigBag, Credentials, Intercept, Region, RuntimeComponents};
use aws_sdk_sfn::error::BoxError;
use aws_sdk_sfn::operation::describe_execution::DescribeExecutionOutput;
use aws_sdk_sfn::types::{ExecutionStatus, HistoryEvent};
use aws_smithy_runtime_api::client::endpoint::EndpointPrefix;
use serde_json::Value;

pub(crate) const ROLE: &str = "arn:aws:iam::123456789012:role/test";

/// Far longer than anything takes, so that only a hang runs into it.
const PATIENCE: Duration = Duration::from_mins(2);

/// A path from the root of the repository.
pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The path of one of the workspace's binaries.
pub(crate) fn binary(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name);
    assert!(path.exists(), "{name} has not been built: run `cargo test --workspace`");
    path
}

/// One of the workspace's binaries, with dummy keys and no way to reach AWS.
pub(crate) fn command(name: &str) -> Command {
    let mut command = Command::new(binary(name));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("AWS_") || name.ends_with("_ENDPOINT")) {
        command.env_remove(name);
    }
    command.envs([
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("AWS_REGION", "us-east-1"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ]);
    command
}

/// `base` with the members of `more`.
pub(crate) fn merged(mut base: Value, mut more: Value) -> Value {
    base.as_object_mut().unwrap().append(more.as_object_mut().unwrap());
    base
}

/// A machine that has only this state.
pub(crate) fn one_state(state: Value) -> Value {
    serde_json::json!({"StartAt": "Only", "States": {"Only": merged(state, serde_json::json!({"End": true}))}})
}

/// Asks until there is an answer.
pub(crate) async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep((start.elapsed() / 4).min(Duration::from_millis(100))).await;
    }
}

/// A running `stepwell serve`. It is killed, as by `kill -9`, when dropped.
pub(crate) struct Server {
    pub(crate) process: Child,
    pub(crate) url: String,
    pub(crate) sfn: Client,
    stderr: Arc<Mutex<String>>,
}

impl Server {
    /// In memory, under the virtual clock.
    pub(crate) fn virtual_time() -> Self {
        Self::start(["--in-memory", "--clock", "virtual"])
    }

    /// With these options, on a free port unless they name one.
    pub(crate) fn start(options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self::spawn(command("stepwell").arg("serve").args(options))
    }

    pub(crate) fn spawn(serve: &mut Command) -> Self {
        if !serve.get_args().any(|argument| argument == "--port") {
            serve.args(["--port", "0"]);
        }
        let mut process = serve.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let mut said = String::new();
        let url = lines.find_map(|line| {
            said.extend([&line, "\n"]);
            Some(line.split_once("listening on ")?.1.split(' ').next()?.to_owned())
        });
        let url = url.unwrap_or_else(|| panic!("the server did not start: {said}"));
        let stderr = Arc::new(Mutex::new(said));
        let sink = Arc::clone(&stderr);
        std::thread::spawn(move || {
            lines.for_each(|line| sink.lock().unwrap().extend([&line, "\n"]));
        });
        Self { process, sfn: client(&url, "us-east-1"), url, stderr }
    }

    pub(crate) fn port(&self) -> String {
        self.url.rsplit(':').next().unwrap().to_owned()
    }

    /// What it has written to stderr so far.
    pub(crate) fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Creates a Standard machine and returns its ARN.
    pub(crate) async fn machine(&self, name: &str, definition: &Value) -> String {
        let create = self.sfn.create_state_machine().name(name).role_arn(ROLE).definition(definition.to_string());
        create.send().await.unwrap().state_machine_arn
    }

    /// Creates an activity and returns its ARN.
    pub(crate) async fn activity(&self, name: &str) -> String {
        self.sfn.create_activity().name(name).send().await.unwrap().activity_arn
    }

    /// Starts an execution and returns its ARN.
    pub(crate) async fn execute(&self, machine: &str, input: &Value) -> String {
        self.sfn
            .start_execution()
            .state_machine_arn(machine)
            .input(input.to_string())
            .send()
            .await
            .unwrap()
            .execution_arn
    }

    pub(crate) async fn finished(&self, execution: &str) -> DescribeExecutionOutput {
        eventually(execution, async || {
            let described = self.sfn.describe_execution().execution_arn(execution).send().await.unwrap();
            (described.status != ExecutionStatus::Running).then_some(described)
        })
        .await
    }

    /// The output of an execution, which must succeed.
    pub(crate) async fn output(&self, execution: &str) -> Value {
        let described = self.finished(execution).await;
        assert_eq!(described.status, ExecutionStatus::Succeeded, "{:?}: {:?}", described.error, described.cause);
        serde_json::from_str(&described.output.unwrap()).unwrap()
    }

    pub(crate) async fn history(&self, execution: &str) -> Vec<HistoryEvent> {
        let pages = self.sfn.get_execution_history().execution_arn(execution).into_paginator();
        pages.items().send().try_collect().await.unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A client that does not retry, so that each call is one request.
pub(crate) fn client(url: &str, region: &'static str) -> Client {
    let config = aws_sdk_sfn::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region))
        .credentials_provider(Credentials::new("test", "test", None, None, "test"))
        .endpoint_url(url)
        .retry_config(RetryConfig::disabled())
        .interceptor(NoHostPrefix);
    Client::from_conf(config.build())
}

/// Keeps `StartSyncExecution` and `TestState` from going to `sync-127.0.0.1`.
#[derive(Debug)]
struct NoHostPrefix;

impl Intercept for NoHostPrefix {
    fn name(&self) -> &'static str {
        "NoHostPrefix"
    }

    fn modify_before_retry_loop(
        &self,
        _: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        config.interceptor_state().unset::<EndpointPrefix>();
        Ok(())
    }
}
