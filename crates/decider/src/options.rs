//! Settings, which serve both as a type's defaults and as one call's overrides.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

/// Settings by their names on the wire.
pub(crate) type Settings = BTreeMap<&'static str, Value>;

/// SWF counts whole seconds, in up to eight digits. Rounding up never makes a wait too short.
pub(crate) fn seconds(duration: Duration) -> String {
    duration.as_nanos().div_ceil(1_000_000_000).min(99_999_999).to_string()
}

fn limit(duration: impl Into<Option<Duration>>) -> Value {
    duration.into().map_or_else(|| "NONE".to_owned(), seconds).into()
}

/// The members of `base`, with `settings` added.
pub(crate) fn with(mut base: Value, settings: &Settings) -> Value {
    for (&name, value) in settings {
        base[name] = value.clone();
    }
    base
}

/// How an activity is scheduled. Each timeout takes a `Duration`, or `None` for no limit.
#[derive(Debug, Clone, Default)]
pub struct ActivityOptions(pub(crate) Settings);

impl ActivityOptions {
    /// Sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The task list that its workers poll.
    pub fn task_list(self, name: &str) -> Self {
        self.set("taskList", json!({ "name": name }))
    }

    /// Higher goes first; the default is 0.
    pub fn priority(self, priority: i32) -> Self {
        self.set("taskPriority", priority.to_string().into())
    }

    /// How long it may wait for a worker.
    pub fn schedule_to_start(self, timeout: impl Into<Option<Duration>>) -> Self {
        self.set("scheduleToStartTimeout", limit(timeout))
    }

    /// How long a worker may take.
    pub fn start_to_close(self, timeout: impl Into<Option<Duration>>) -> Self {
        self.set("startToCloseTimeout", limit(timeout))
    }

    /// How long waiting and working may take together.
    pub fn schedule_to_close(self, timeout: impl Into<Option<Duration>>) -> Self {
        self.set("scheduleToCloseTimeout", limit(timeout))
    }

    /// How long a worker may go without a heartbeat.
    pub fn heartbeat(self, timeout: impl Into<Option<Duration>>) -> Self {
        self.set("heartbeatTimeout", limit(timeout))
    }

    fn set(mut self, name: &'static str, value: Value) -> Self {
        self.0.insert(name, value);
        self
    }
}

/// What becomes of a workflow's children when it is terminated or times out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ChildPolicy {
    /// They are terminated.
    Terminate,
    /// They are asked to cancel.
    RequestCancel,
    /// They go on.
    Abandon,
}

/// How a workflow is started.
#[derive(Debug, Clone, Default)]
pub struct WorkflowOptions(pub(crate) Settings);

impl WorkflowOptions {
    /// Sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The task list that its deciders poll.
    pub fn task_list(self, name: &str) -> Self {
        self.set("taskList", json!({ "name": name }))
    }

    /// The priority of its decision tasks. Higher goes first; the default is 0.
    pub fn priority(self, priority: i32) -> Self {
        self.set("taskPriority", priority.to_string().into())
    }

    /// How long one run may last: at most a year.
    pub fn execution_timeout(self, timeout: Duration) -> Self {
        self.set("executionStartToCloseTimeout", limit(timeout))
    }

    /// How long a decider may hold a decision task, and so how long a crashed one delays the run.
    pub fn decision_timeout(self, timeout: Duration) -> Self {
        self.set("taskStartToCloseTimeout", limit(timeout))
    }

    /// What becomes of its children when it is terminated or times out.
    pub fn child_policy(self, policy: ChildPolicy) -> Self {
        self.set("childPolicy", json!(policy))
    }

    /// The IAM role with which SWF invokes its Lambda tasks.
    pub fn lambda_role(self, arn: &str) -> Self {
        self.set("lambdaRole", arn.into())
    }

    /// Up to five tags to find the execution by. A type cannot have default tags.
    pub fn tags(self, tags: &[&str]) -> Self {
        self.set("tagList", tags.into())
    }

    fn set(mut self, name: &'static str, value: Value) -> Self {
        self.0.insert(name, value);
        self
    }
}
