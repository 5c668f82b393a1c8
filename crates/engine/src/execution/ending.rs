//! The ways in which an execution closes.

use serde::{Deserialize, Serialize};
use stepwell_asl::{Timestamp, Value};

use super::Execution;
use crate::{AttemptId, EventType, Failure, Handling, NotedError};

/// AWS's quota on the history of a Standard execution.
pub const MAX_HISTORY_EVENTS: u32 = 25_000;

/// How an execution closed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// With this output.
    Succeeded(Value),
    /// With an error that nothing caught.
    Failed(Failure),
    /// It outlived the machine's `TimeoutSeconds` or AWS's limit.
    TimedOut,
    /// It was stopped.
    Aborted(Failure),
}

impl Execution {
    /// Stops the execution, as `StopExecution` does.
    pub fn abort(&mut self, now: Timestamp, reason: Failure) {
        self.set_time(now);
        self.close(Ending::Aborted(reason), self.globals.event_count);
    }

    /// Fails the execution with an error that nothing catches.
    pub fn fail(&mut self, now: Timestamp, failure: Failure) {
        self.set_time(now);
        self.close(Ending::Failed(failure), self.globals.event_count);
    }

    /// Like [`fail`](Self::fail), for an error that is the fault of this attempt's state.
    pub fn fail_in(&mut self, now: Timestamp, id: AttemptId, failure: Failure) {
        let events_before = self.globals.event_count;
        if let Some(frame) = self.frames.get(&id.frame) {
            let error =
                NotedError { entered: frame.entry.event, failure: failure.clone(), handling: Handling::Unhandled };
            self.errors_of_step.push(error);
        }
        self.fail(now, failure);
        self.attach_errors(events_before);
    }

    /// Fails an execution that has used more than the driver allows.
    pub fn fail_at_limit(&mut self, now: Timestamp, cause: &str) {
        self.passed_limit |= self.globals.ending.is_none();
        self.fail(now, Failure::new(Failure::RUNTIME, cause));
    }

    /// Whether it was ended by a limit on its events, its transitions or what it may use.
    pub fn passed_limit(&self) -> bool {
        self.passed_limit
    }

    /// Unless its last event is `ExecutionSucceeded`, AWS fails an execution that fills its history.
    pub(super) fn enforce_history_limit(&mut self, events_before: u32) {
        let succeeded = matches!(self.globals.ending, Some(Ending::Succeeded(_)));
        let room = if succeeded { MAX_HISTORY_EVENTS } else { MAX_HISTORY_EVENTS - 1 };
        if self.identity.express || self.probe.is_some() || self.globals.event_count <= room.max(events_before) {
            return;
        }
        self.events.retain(|event| event.id < MAX_HISTORY_EVENTS);
        self.globals.event_count = MAX_HISTORY_EVENTS - 1;
        self.globals.ending = None;
        let cause = format!("The execution reached the maximum number of history events ({MAX_HISTORY_EVENTS}).");
        self.fail_at_limit(self.globals.now, &cause);
    }

    pub(super) fn close(&mut self, mut ending: Ending, previous: u32) {
        if self.globals.ending.is_some() {
            return;
        }
        self.halt_all();
        if let Ending::Failed(failure) = &mut ending
            && !self.identity.express
        {
            failure.shorten_error();
        }
        match &ending {
            Ending::Succeeded(output) => {
                self.record_after(previous, EventType::ExecutionSucceeded).payload = Some(output.clone());
            }
            Ending::Failed(failure) => {
                self.record_after(previous, EventType::ExecutionFailed).set_details(failure.members());
            }
            Ending::Aborted(reason) => {
                self.record_after(0, EventType::ExecutionAborted).set_details(reason.members());
            }
            Ending::TimedOut => {
                self.record_after(0, EventType::ExecutionTimedOut).set_details(Failure::timeout().members());
            }
        }
        self.globals.ending = Some(ending);
    }
}
