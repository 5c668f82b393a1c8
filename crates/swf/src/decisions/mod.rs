//! Decision tasks: scheduling them, and carrying out a decider's answer.
//!
//! A malformed answer is refused whole and leaves the task open. A well-formed decision that
//! cannot be carried out becomes a `...Failed` event instead.

mod close;
mod others;
mod tasks;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::execution::{CloseStatus, Detour, EventId, Serial};
use crate::pending::{Class, Handle, Pending, Timeout, What};
use crate::request::{Request, Seconds, TaskList, attributes_key, merged, read};
use crate::service::{Answer, done};
use crate::starting::{Payload, Signal, Target, Workflow};
use crate::{Fault, Swf};

const MAX_EVENTS: usize = 25_000;
/// Of each of activities, timers, children and Lambda tasks, in one execution.
const MAX_OPEN: usize = 1000;

enum Decision {
    ScheduleActivity(tasks::ScheduleActivity),
    CancelActivity(tasks::ActivityId),
    ScheduleLambda(tasks::ScheduleLambda),
    StartTimer(tasks::StartTimer),
    CancelTimer(tasks::TimerId),
    RecordMarker(tasks::Marker),
    StartChild(Workflow, Payload),
    Signal(Target, Signal),
    RequestCancel(Target),
    Close(CloseStatus),
    ContinueAsNew(Payload),
}

/// A decision with its type's name and its attributes as sent.
struct Parsed<'a> {
    decision: Decision,
    kind: &'a str,
    attributes: &'a Value,
}

impl<'a> Parsed<'a> {
    fn new(decision: &'a Value, no_attributes: &'a Value) -> Result<Self, Fault> {
        let kind = decision["decisionType"].as_str().unwrap_or_default();
        let given = decision.get(attributes_key(kind, "DecisionAttributes"));
        let a = given.filter(|given| !given.is_null()).unwrap_or(no_attributes);
        let decision = match kind {
            _ if !a.is_object() => return Err(Fault::invalid("the attributes must be an object")),
            "ScheduleActivityTask" => Decision::ScheduleActivity(read(a)?),
            "RequestCancelActivityTask" => Decision::CancelActivity(read(a)?),
            "ScheduleLambdaFunction" => Decision::ScheduleLambda(read(a)?),
            "StartTimer" => Decision::StartTimer(read(a)?),
            "CancelTimer" => Decision::CancelTimer(read(a)?),
            "RecordMarker" => Decision::RecordMarker(read(a)?),
            "StartChildWorkflowExecution" => Decision::StartChild(read(a)?, read(a)?),
            "SignalExternalWorkflowExecution" => Decision::Signal(read(a)?, read(a)?),
            "RequestCancelExternalWorkflowExecution" => Decision::RequestCancel(read(a)?),
            "CompleteWorkflowExecution" => Decision::Close(CloseStatus::Completed),
            "FailWorkflowExecution" => Decision::Close(CloseStatus::Failed),
            "CancelWorkflowExecution" => Decision::Close(CloseStatus::Canceled),
            "ContinueAsNewWorkflowExecution" => Decision::ContinueAsNew(read(a)?),
            _ => return Err(Fault::invalid(format_args!("'{kind}' is not a decisionType"))),
        };
        Ok(Self { decision, kind, attributes: a })
    }

    fn closes(&self) -> bool {
        matches!(self.decision, Decision::Close(_) | Decision::ContinueAsNew(_))
    }
}

/// What SWF does a moment after a decision, and so records after all the decisions' own events.
enum Sequel {
    Announce(&'static str, Value),
    ChildStarted(EventId, Value),
    StartLambda(EventId, Seconds),
}

/// The carrying out of one answer.
struct Turn<'a> {
    swf: &'a mut Swf,
    serial: Serial,
    completed: EventId,
    /// Something happened while the decider was thinking, so it may not close the execution.
    unhandled: bool,
    sequels: Vec<Sequel>,
}

impl Swf {
    /// Gives each execution with news a decision task, unless it has one out.
    pub(crate) fn schedule_decisions(&mut self) {
        while let Some(serial) = self.stirred.pop_first() {
            let Some(execution) = self.executions.get(&serial).filter(|e| e.closed.is_none()) else {
                continue;
            };
            let task = execution.pending.find(Class::Decision, "");
            let is_started = task.map(|event| execution.pending.by_event[&event].started > 0);
            if execution.events.len() >= MAX_EVENTS {
                self.terminate(serial, None, json!({ "cause": "EVENT_LIMIT_EXCEEDED" }));
            } else if execution.deciding.has_news && is_started != Some(true) {
                // A task that is still queued will show the news when it is claimed.
                self.execution_mut(serial).deciding.has_news = false;
                if task.is_none() {
                    self.schedule_decision(serial);
                }
            }
        }
    }

    fn schedule_decision(&mut self, serial: Serial) {
        let execution = &self.executions[&serial];
        let (settings, detour) = (&execution.settings, execution.deciding.detour.as_ref());
        let task_list = detour.map_or(&settings.task_list, |detour| &detour.task_list).clone();
        let (priority, wait) = (settings.task_priority.clone(), detour.and_then(|d| d.timeout.as_ref()));
        let attributes = json!({
            "taskList": task_list,
            "taskPriority": priority,
            "startToCloseTimeout": settings.task_start_to_close_timeout,
            "scheduleToStartTimeout": wait,
        });
        let mut task = Pending::new("", What::Decision);
        if let Some(wait) = wait {
            task.limit(Timeout::ScheduleToStart, wait, self.time(serial));
        }
        task.queued = Some(self.queue_on(&task_list, priority.as_deref()));
        let event = self.record(serial, "DecisionTaskScheduled", attributes);
        self.put(Handle { serial, event }, task);
    }

    pub(crate) fn complete_decision(&mut self, request: &Request<'_>) -> Answer {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Input {
            decisions: Option<Vec<Value>>,
            execution_context: Option<String>,
            task_list: Option<TaskList>,
            task_list_schedule_to_start_timeout: Option<Seconds>,
        }
        let (input, no_attributes) = (request.read::<Input>()?, json!({}));
        let parse = |(decision, place)| {
            Parsed::new(decision, &no_attributes)
                .map_err(|fault| Fault::invalid(format_args!("decisions.{place}: {}", fault.message)))
        };
        let decisions = input.decisions.iter().flatten().zip(1..).map(parse).collect::<Result<Vec<_>, _>>()?;
        if decisions.iter().rev().skip(1).any(Parsed::closes) {
            return Err(Fault::invalid("Close must be last decision in list"));
        }
        let timeout = input.task_list_schedule_to_start_timeout;
        if timeout.is_some() && input.task_list.is_none() {
            return Err(Fault::invalid("taskListScheduleToStartTimeout needs a taskList"));
        }

        let (Handle { serial, event }, task) = self.redeem_in(request, Class::Decision)?;
        let attributes = json!({
            "executionContext": input.execution_context,
            "scheduledEventId": event,
            "startedEventId": task.started,
            "taskList": input.task_list,
            "taskListScheduleToStartTimeout": timeout,
        });
        let completed = self.record(serial, "DecisionTaskCompleted", attributes);
        let deciding = &mut self.execution_mut(serial).deciding;
        deciding.previous_started = task.started;
        deciding.context = input.execution_context.or(deciding.context.take());
        if let Some(task_list) = input.task_list {
            deciding.detour = Some(Detour { task_list, timeout });
        }
        let unhandled = deciding.has_news;
        let mut turn = Turn { swf: self, serial, completed, unhandled, sequels: Vec::new() };
        for decision in decisions {
            turn.carry_out(decision);
        }
        turn.finish();
        done()
    }
}

impl Turn<'_> {
    fn carry_out(&mut self, Parsed { decision, kind, attributes }: Parsed<'_>) {
        let result = match decision {
            Decision::ScheduleActivity(activity) => self.schedule_activity(activity, attributes),
            Decision::CancelActivity(activity) => self.cancel_activity(&activity),
            Decision::ScheduleLambda(lambda) => self.schedule_lambda(lambda),
            Decision::StartTimer(timer) => self.start_timer(timer),
            Decision::CancelTimer(timer) => self.cancel_timer(&timer),
            Decision::RecordMarker(marker) => {
                self.record("MarkerRecorded", json!(marker));
                Ok(())
            }
            Decision::StartChild(child, payload) => self.start_child(child, payload, attributes),
            Decision::Signal(target, signal) => {
                self.reach(&target, Some(&signal), attributes);
                Ok(())
            }
            Decision::RequestCancel(target) => {
                self.reach(&target, None, attributes);
                Ok(())
            }
            Decision::Close(status) => self.close(status, attributes),
            Decision::ContinueAsNew(payload) => self.continue_as_new(payload, attributes),
        };
        if let Err(failure) = result {
            self.swf.announce(self.serial, &format!("{kind}Failed"), self.attributed(failure));
        }
    }

    fn finish(self) {
        let Self { swf, serial, sequels, .. } = self;
        if !swf.is_open(serial) {
            return;
        }
        for sequel in sequels {
            match sequel {
                Sequel::Announce(kind, attributes) => _ = swf.announce(serial, kind, attributes),
                Sequel::ChildStarted(event, attributes) => {
                    let Some(mut child) = swf.take(Handle { serial, event }) else { continue };
                    child.started = swf.announce(serial, "ChildWorkflowExecutionStarted", attributes);
                    swf.put(Handle { serial, event }, child);
                }
                Sequel::StartLambda(event, timeout) => {
                    swf.start_lambda(Handle { serial, event }, &timeout);
                }
            }
        }
    }

    fn attributed(&self, attributes: Value) -> Value {
        merged(attributes, json!({ "decisionTaskCompletedEventId": self.completed }))
    }

    /// Appends the event of a decision that was carried out.
    fn record(&mut self, kind: &str, attributes: Value) -> Handle {
        let event = self.swf.record(self.serial, kind, self.attributed(attributes));
        Handle { serial: self.serial, event }
    }

    fn find(&self, class: Class, id: &str) -> Option<Handle> {
        let event = self.swf.executions[&self.serial].pending.find(class, id)?;
        Some(Handle { serial: self.serial, event })
    }

    fn is_at_limit(&self, class: Class) -> bool {
        self.swf.executions[&self.serial].pending.count(class) >= MAX_OPEN
    }
}

/// `Err` holds the attributes of the decision's `...Failed` event.
type Carried = Result<(), Value>;
