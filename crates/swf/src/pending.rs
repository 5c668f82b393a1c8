//! What an open execution is waiting for.
//!
//! Each such thing is keyed by the event that opened it, and changes only by [`Swf::take`] and
//! [`Swf::put`], which keep the task lists, the clocks and the store in step with it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use stepwell_asl::Timestamp;

use crate::execution::{EventId, Serial};
use crate::request::{Request, Seconds, TaskList};
use crate::storage::Record;
use crate::types::{Kind, TypeId};
use crate::{Fault, Swf};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle {
    pub(crate) serial: Serial,
    pub(crate) event: EventId,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pending {
    /// The id that the decider gave it.
    pub(crate) id: String,
    /// The event that started it, or 0.
    pub(crate) started: EventId,
    pub(crate) queued: Option<Queued>,
    pub(crate) deadlines: BTreeMap<Timeout, Timestamp>,
    pub(crate) what: What,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum What {
    /// The execution's own timeout.
    Lifetime,
    Decision,
    Activity(Box<Activity>),
    Timer,
    Child(Serial),
    Lambda {
        function: String,
        input: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Lifetime,
    Decision,
    Activity,
    Timer,
    Child,
    Lambda,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Activity {
    pub(crate) kind: TypeId,
    /// Held until a worker claims the task.
    pub(crate) input: Option<String>,
    pub(crate) start_to_close: Seconds,
    pub(crate) heartbeat: Seconds,
    pub(crate) details: Option<String>,
    pub(crate) cancel_requested: Option<EventId>,
}

/// A task's place on a task list.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Queued {
    pub(crate) task_list: String,
    pub(crate) priority: i32,
    pub(crate) ticket: u64,
}

/// Of two that run out at the same instant, the first listed is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Timeout {
    ScheduleToStart,
    StartToClose,
    ScheduleToClose,
    Heartbeat,
}

impl Pending {
    pub(crate) fn new(id: impl Into<String>, what: What) -> Self {
        Self { id: id.into(), started: 0, queued: None, deadlines: BTreeMap::new(), what }
    }

    pub(crate) fn limit(&mut self, timeout: Timeout, length: &Seconds, from: Timestamp) {
        self.deadlines.extend(length.after(from).map(|deadline| (timeout, deadline)));
    }

    pub(crate) fn deadline(&self) -> Option<(Timestamp, Timeout)> {
        self.deadlines.iter().map(|(&timeout, &time)| (time, timeout)).min()
    }

    pub(crate) fn class(&self) -> Class {
        match self.what {
            What::Lifetime => Class::Lifetime,
            What::Decision => Class::Decision,
            What::Activity(_) => Class::Activity,
            What::Timer => Class::Timer,
            What::Child(_) => Class::Child,
            What::Lambda { .. } => Class::Lambda,
        }
    }

    pub(crate) fn task_list(&self) -> Option<(Kind, &Queued)> {
        let kind = if self.class() == Class::Decision { Kind::Workflow } else { Kind::Activity };
        self.queued.as_ref().map(|queued| (kind, queued))
    }
}

#[derive(Debug, Default)]
pub(crate) struct PendingSet {
    pub(crate) by_event: BTreeMap<EventId, Pending>,
    by_id: [HashMap<String, EventId>; 6],
}

impl PendingSet {
    pub(crate) fn find(&self, class: Class, id: &str) -> Option<EventId> {
        self.by_id[class as usize].get(id).copied()
    }

    pub(crate) fn count(&self, class: Class) -> usize {
        self.by_id[class as usize].len()
    }
}

impl Swf {
    pub(crate) fn put(&mut self, handle: Handle, pending: Pending) {
        let Some(execution) = self.executions.get_mut(&handle.serial) else { return };
        self.clocks.track(execution.tree, handle, &pending, true);
        self.task_lists.track(&execution.domain, handle, &pending, true);
        execution.pending.by_id[pending.class() as usize].insert(pending.id.clone(), handle.event);
        execution.pending.by_event.insert(handle.event, pending);
        self.mark(Record::Pending(handle.serial, handle.event));
    }

    pub(crate) fn take(&mut self, handle: Handle) -> Option<Pending> {
        let execution = self.executions.get_mut(&handle.serial)?;
        let pending = execution.pending.by_event.remove(&handle.event)?;
        execution.pending.by_id[pending.class() as usize].remove(&pending.id);
        self.clocks.track(execution.tree, handle, &pending, false);
        self.task_lists.track(&execution.domain, handle, &pending, false);
        self.mark(Record::Pending(handle.serial, handle.event));
        Some(pending)
    }

    /// A place behind every task of the same priority.
    pub(crate) fn queue_on(&mut self, task_list: &TaskList, priority: Option<&str>) -> Queued {
        let priority = priority.and_then(|text| text.parse().ok()).unwrap_or(0);
        Queued { task_list: task_list.name.clone(), priority, ticket: self.counters.next() }
    }

    pub(crate) fn token(&self, handle: Handle) -> String {
        format!("{}.{}", self.executions[&handle.serial].run.run_id, handle.event)
    }

    /// Takes the task that `token` stands for.
    pub(crate) fn redeem(&mut self, token: &str, class: Class) -> Result<(Handle, Pending), Fault> {
        let handle = self.started_task(token, class)?;
        Ok((handle, self.take(handle).expect("the task was found just now")))
    }

    /// Finds the started task of the given class that `token` stands for.
    pub(crate) fn started_task(&self, token: &str, class: Class) -> Result<Handle, Fault> {
        let parts = token.split_once('.').and_then(|(run, event)| Some((run, event.parse().ok()?)));
        let (run_id, event) = parts.ok_or_else(|| Fault::invalid("Invalid token"))?;
        let serial = self.run_ids.get(run_id).copied();
        let serial = serial.ok_or_else(|| Fault::unknown(format_args!("execution, runId = {run_id}")))?;
        let execution = &self.executions[&serial];
        if execution.closed.is_some() {
            return Err(crate::execution::unknown_run(&execution.run.workflow_id, run_id));
        }
        let handle = Handle { serial, event };
        let found = execution.pending.by_event.get(&event);
        let is_live = found.is_some_and(|task| task.class() == class && task.started > 0);
        is_live.then_some(handle).ok_or_else(|| {
            let what = if class == Class::Decision { "decision task" } else { "activity" };
            Fault::unknown(format_args!("{what}, scheduledEventId = {event}"))
        })
    }

    /// [`redeem`](Self::redeem), for a request's `taskToken`.
    pub(crate) fn redeem_in(&mut self, request: &Request<'_>, class: Class) -> Result<(Handle, Pending), Fault> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Input {
            task_token: String,
        }
        self.redeem(&request.read::<Input>()?.task_token, class)
    }
}
