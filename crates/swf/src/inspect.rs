//! Read access for the console and for tests.

use serde::Serialize;
use serde_json::Value;
use stepwell_asl::Timestamp;

use crate::Swf;
use crate::execution::Execution;
use crate::pending::{Pending, What};
use crate::request::attributes_key;

/// One run, in any region and domain.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// The domain's region.
    pub region: String,
    /// The domain's name.
    pub domain: String,
    /// The workflow's id.
    pub workflow_id: String,
    /// The run's id, which is unique across domains.
    pub run_id: String,
    /// The workflow type's name.
    pub name: String,
    /// The workflow type's version.
    pub version: String,
    /// `OPEN`, or the close status, such as `COMPLETED`.
    pub status: String,
    /// When it started.
    pub started: Timestamp,
    /// When it closed.
    pub closed: Option<Timestamp>,
}

/// A history event, with what it is about already looked up.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JoinedEvent {
    /// The event's place in the history, from 1.
    pub id: u64,
    /// Seconds since the Unix epoch.
    pub timestamp: f64,
    /// The event's type, such as `ActivityTaskCompleted`.
    pub kind: String,
    /// The activity, Lambda task, timer, child, signal or marker, such as `charge 1.0 (id-7)`.
    pub subject: Option<String>,
    /// The event that scheduled or initiated the subject, if this is not it.
    pub origin: Option<u64>,
    /// The event's attributes, as on the wire.
    pub attributes: Value,
}

impl Swf {
    /// Every execution that is still retained, newest first.
    pub fn executions(&self) -> impl Iterator<Item = Summary> {
        self.executions.values().rev().map(summary)
    }

    /// One run.
    pub fn execution(&self, run_id: &str) -> Option<Summary> {
        self.by_run_id(run_id).map(summary)
    }

    /// A run's whole history, each event joined to the activity or other thing that it is about.
    pub fn joined_history(&self, run_id: &str) -> Option<Vec<JoinedEvent>> {
        let mut joined = Vec::<JoinedEvent>::new();
        for (text, id) in self.by_run_id(run_id)?.events.iter().zip(1..) {
            let mut event: Value = serde_json::from_str(text.get()).ok()?;
            let kind = event["eventType"].as_str()?.to_owned();
            let attributes = event[attributes_key(&kind, "EventAttributes")].take();
            let links = ["scheduledEventId", "initiatedEventId", "startedEventId"];
            let origin = links.iter().find_map(|link| attributes[link].as_u64().filter(|&id| id > 0));
            let opener = origin.and_then(|id| joined.get(usize::try_from(id - 1).ok()?));
            let subject = opener.and_then(|e| e.subject.clone()).or_else(|| subject(&attributes));
            let timestamp = event["eventTimestamp"].as_f64()?;
            joined.push(JoinedEvent { id, timestamp, kind, subject, origin, attributes });
        }
        Some(joined)
    }

    /// What an open run is waiting for, in words. Empty if only a signal can move it.
    pub fn waiting_for(&self, run_id: &str) -> Vec<String> {
        let pending = self.by_run_id(run_id).into_iter().flat_map(|e| e.pending.by_event.values());
        pending.filter_map(describe).collect()
    }

    /// Whether anything but an execution's own timeout is due to happen with time alone.
    pub fn has_timers(&self) -> bool {
        let mut pending = self.executions.values().flat_map(|e| e.pending.by_event.values());
        pending.any(|p| !matches!(p.what, What::Lifetime) && p.deadline().is_some())
    }

    fn by_run_id(&self, run_id: &str) -> Option<&Execution> {
        self.executions.get(self.run_ids.get(run_id)?)
    }
}

fn summary(execution: &Execution) -> Summary {
    let status = serde_json::json!(execution.closed.map(|closed| closed.status));
    Summary {
        region: execution.domain.region.clone(),
        domain: execution.domain.name.clone(),
        workflow_id: execution.run.workflow_id.clone(),
        run_id: execution.run.run_id.clone(),
        name: execution.kind.name.clone(),
        version: execution.kind.version.clone(),
        status: status.as_str().unwrap_or("OPEN").to_owned(),
        started: execution.started,
        closed: execution.closed.map(|closed| closed.at),
    }
}

fn subject(attributes: &Value) -> Option<String> {
    let first = |members: &[&str]| members.iter().find_map(|member| attributes[member].as_str());
    let kind = ["activityType", "workflowType"].iter().find_map(|member| {
        Some(format!("{} {}", attributes[member]["name"].as_str()?, attributes[member]["version"].as_str()?))
    });
    let name = kind.or_else(|| first(&["name", "signalName", "markerName"]).map(str::to_owned));
    match (name, first(&["activityId", "timerId", "workflowId", "id"])) {
        (Some(name), Some(id)) => Some(format!("{name} ({id})")),
        (name, id) => name.or(id.map(str::to_owned)),
    }
}

fn describe(pending: &Pending) -> Option<String> {
    let what = match &pending.what {
        What::Lifetime => return None,
        What::Decision => "a decision".to_owned(),
        What::Activity(task) => {
            format!("activity {} {} ({})", task.kind.name, task.kind.version, pending.id)
        }
        What::Timer => format!("timer {}", pending.id),
        What::Child(_) => format!("child workflow {}", pending.id),
        What::Lambda { function, .. } => format!("Lambda function {function} ({})", pending.id),
    };
    Some(match &pending.queued {
        Some(queued) => format!("{what}, unclaimed on task list {}", queued.task_list),
        None => what,
    })
}
