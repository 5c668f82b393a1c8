//! Closing executions, applying child policies, and forgetting after the retention period.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::Swf;
use crate::execution::{ChildPolicy, CloseStatus, Closed, Serial};
use crate::pending::{Handle, What};
use crate::request::merged;
use crate::storage::Record;

impl CloseStatus {
    /// The event that ends a history, and the members that the parent's event repeats.
    fn event(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Completed => ("WorkflowExecutionCompleted", &["result"]),
            Self::Failed => ("WorkflowExecutionFailed", &["reason", "details"]),
            Self::Canceled => ("WorkflowExecutionCanceled", &["details"]),
            Self::Terminated => ("WorkflowExecutionTerminated", &[]),
            Self::ContinuedAsNew => ("WorkflowExecutionContinuedAsNew", &[]),
            Self::TimedOut => ("WorkflowExecutionTimedOut", &["timeoutType"]),
        }
    }

    /// The members of the closing event that say how the execution ended.
    pub(crate) fn members(self) -> &'static [&'static str] {
        self.event().1
    }
}

impl Swf {
    /// Ends the history, drops whatever was pending and tells the parent. Returns the children
    /// that are still open.
    pub(crate) fn close(&mut self, serial: Serial, status: CloseStatus, attributes: Value) -> Vec<Serial> {
        if status != CloseStatus::ContinuedAsNew {
            self.tell_parent(serial, status, &attributes);
        }
        self.record(serial, status.event().0, attributes);
        let execution = &self.executions[&serial];
        let expires = self.now.plus_millis(self.domains[&execution.domain].retention_millis());
        let (tree, closed) = (execution.tree, Closed { status, at: self.time(serial), expires });
        let events: Vec<_> = execution.pending.by_event.keys().copied().collect();
        self.index(serial, false);
        self.execution_mut(serial).closed = Some(closed);
        self.index(serial, true);

        let dropped = events.into_iter().filter_map(|event| self.take(Handle { serial, event }));
        let children = dropped
            .filter_map(|pending| if let What::Child(child) = pending.what { Some(child) } else { None })
            .collect();
        // The next run still needs the clock.
        if status != CloseStatus::ContinuedAsNew {
            self.clocks.release(tree);
            self.mark(Record::Clock(tree));
        }
        children
    }

    fn tell_parent(&mut self, serial: Serial, status: CloseStatus, closing: &Value) {
        let Some(parent) = &self.executions[&serial].parent else { return };
        let handle = Handle { serial: parent.serial, event: parent.initiated };
        let Some(entry) = self.take(handle) else { return };
        let (child, (event, members)) = (&self.executions[&serial], status.event());
        let mut attributes = json!({
            "workflowExecution": child.run,
            "workflowType": child.kind,
            "initiatedEventId": handle.event,
            "startedEventId": entry.started,
        });
        for &member in members {
            attributes[member] = closing[member].clone();
        }
        self.announce(handle.serial, &format!("Child{event}"), attributes);
    }

    pub(crate) fn terminate(&mut self, serial: Serial, policy: Option<ChildPolicy>, attributes: Value) {
        self.close_by_force(serial, CloseStatus::Terminated, policy, attributes);
    }

    /// Closes on a termination or a timeout, the only two cases in which a child policy applies.
    pub(crate) fn close_by_force(
        &mut self,
        serial: Serial,
        status: CloseStatus,
        policy: Option<ChildPolicy>,
        attributes: Value,
    ) {
        // A queue, because a chain of children can be deeper than the stack.
        let mut doomed = VecDeque::from([(serial, status, policy, attributes)]);
        while let Some((serial, status, policy, attributes)) = doomed.pop_front() {
            let policy = policy.unwrap_or(self.executions[&serial].settings.child_policy);
            for child in self.close(serial, status, merged(attributes, json!({ "childPolicy": policy }))) {
                let attributes = json!({ "cause": "CHILD_POLICY_APPLIED" });
                match policy {
                    ChildPolicy::Terminate => {
                        doomed.push_back((child, CloseStatus::Terminated, None, attributes));
                    }
                    ChildPolicy::RequestCancel => self.request_cancel(child, attributes),
                    ChildPolicy::Abandon => {}
                }
            }
        }
    }

    pub(crate) fn forget_expired(&mut self) {
        while let Some(&(_, serial)) = self.expiries.first().filter(|(time, _)| *time <= self.now) {
            self.index(serial, false);
            let events = self.executions.remove(&serial).map_or(0, |execution| execution.events.len());
            self.mark(Record::Execution(serial));
            (1..=events).for_each(|id| self.mark(Record::Event(serial, id)));
        }
    }
}
