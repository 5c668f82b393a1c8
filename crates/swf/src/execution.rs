//! One run of a workflow, and its history.

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use stepwell_asl::Timestamp;

use crate::domains::DomainKey;
use crate::paging::{Paging, directed};
use crate::pending::PendingSet;
use crate::request::{Request, Seconds, TaskList, attributes_key, pruned};
use crate::storage::Record;
use crate::types::TypeId;
use crate::{Fault, Swf};

/// An execution's number in order of starting.
pub(crate) type Serial = u64;
/// An event's place in its history, from 1. SWF writes 0 for "none".
pub(crate) type EventId = usize;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Run {
    pub(crate) workflow_id: String,
    pub(crate) run_id: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ChildPolicy {
    Terminate,
    RequestCancel,
    Abandon,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum CloseStatus {
    Completed,
    Failed,
    Canceled,
    Terminated,
    ContinuedAsNew,
    TimedOut,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Settings {
    pub(crate) execution_start_to_close_timeout: Seconds,
    pub(crate) task_start_to_close_timeout: Seconds,
    pub(crate) task_list: TaskList,
    pub(crate) task_priority: Option<String>,
    pub(crate) child_policy: ChildPolicy,
    pub(crate) lambda_role: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Parent {
    pub(crate) serial: Serial,
    pub(crate) run: Run,
    pub(crate) initiated: EventId,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Closed {
    pub(crate) status: CloseStatus,
    pub(crate) at: Timestamp,
    /// When the retention period ends, in wall time.
    pub(crate) expires: Timestamp,
}

/// A decider's request to have later decision tasks sent elsewhere.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Detour {
    pub(crate) task_list: TaskList,
    /// With this, the detour ends at the first decision task that times out.
    pub(crate) timeout: Option<Seconds>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Deciding {
    /// Something has happened that no decision task has been scheduled to show.
    pub(crate) has_news: bool,
    pub(crate) previous_started: EventId,
    pub(crate) context: Option<String>,
    pub(crate) detour: Option<Detour>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Execution {
    pub(crate) domain: DomainKey,
    pub(crate) run: Run,
    pub(crate) kind: TypeId,
    pub(crate) settings: Settings,
    pub(crate) tags: Option<Vec<String>>,
    pub(crate) parent: Option<Parent>,
    /// The first execution of the tree whose clock this one shares.
    pub(crate) tree: Serial,
    pub(crate) started: Timestamp,
    pub(crate) closed: Option<Closed>,
    pub(crate) cancel_requested: bool,
    pub(crate) latest_activity: Option<Timestamp>,
    pub(crate) deciding: Deciding,
    /// Kept as they go on the wire: an event is written once and read at every later decision.
    #[serde(skip)]
    pub(crate) events: Vec<Box<RawValue>>,
    #[serde(skip)]
    pub(crate) pending: PendingSet,
}

/// The events from `first` to `last` of one run; also the position in a history's page token.
#[derive(Serialize, Deserialize)]
pub(crate) struct Span {
    pub(crate) serial: Serial,
    pub(crate) first: EventId,
    pub(crate) last: EventId,
}

impl Execution {
    /// An answer with the members of `head`, one page of the events in `span`, and a token that
    /// holds `context` and the rest of the span.
    pub(crate) fn page(
        &self,
        head: Value,
        span: &Span,
        context: impl Serialize + Copy,
        paging: &Paging,
    ) -> Result<String, Fault> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Page<'a> {
            #[serde(flatten)]
            head: Value,
            events: Vec<&'a RawValue>,
            #[serde(skip_serializing_if = "Option::is_none")]
            next_page_token: Option<String>,
        }
        let &Span { serial, first, last } = span;
        let events = first.checked_sub(1).and_then(|skip| self.events.get(skip..last));
        let numbered = events.ok_or_else(Paging::bad_token)?.iter().enumerate();
        let (events, next_page_token) = paging.take(directed(numbered, paging.reversed()).map(|(offset, event)| {
            let id = first + offset;
            let (first, last) = if paging.reversed() { (first, id) } else { (id, last) };
            ((context, Span { serial, first, last }), &**event)
        }));
        serde_json::to_string(&Page { head, events, next_page_token }).map_err(Fault::invalid)
    }
}

impl Swf {
    /// For changing an execution, which is then saved.
    pub(crate) fn execution_mut(&mut self, serial: Serial) -> &mut Execution {
        self.mark(Record::Execution(serial));
        self.executions.get_mut(&serial).expect("a serial is looked up before it is used")
    }

    pub(crate) fn is_open(&self, serial: Serial) -> bool {
        self.executions.get(&serial).is_some_and(|execution| execution.closed.is_none())
    }

    /// The time on the execution's clock.
    pub(crate) fn time(&self, serial: Serial) -> Timestamp {
        self.clocks.time(self.executions[&serial].tree, self.now)
    }

    /// Appends an event that needs no decision.
    pub(crate) fn record(&mut self, serial: Serial, kind: &str, attributes: Value) -> EventId {
        let time = self.time(serial).epoch_seconds();
        let events = &mut self.execution_mut(serial).events;
        let id = events.len() + 1;
        let mut event = json!({ "eventId": id, "eventTimestamp": time, "eventType": kind });
        event[attributes_key(kind, "EventAttributes")] = pruned(attributes);
        events.push(to_raw_value(&event).expect("a JSON value can always be written"));
        self.mark(Record::Event(serial, id));
        self.stirred.insert(serial);
        id
    }

    /// Appends an event that the decider must be shown.
    pub(crate) fn announce(&mut self, serial: Serial, kind: &str, attributes: Value) -> EventId {
        self.execution_mut(serial).deciding.has_news = true;
        self.record(serial, kind, attributes)
    }

    /// The run, open or closed, that a request names in its `execution` member.
    pub(crate) fn execution_in(&self, request: &Request<'_>) -> Result<Serial, Fault> {
        #[derive(Deserialize)]
        struct Input {
            execution: Run,
        }
        let (Input { execution: run }, domain) = (request.read()?, self.domain_in(request)?);
        let found = self.run_ids.get(&run.run_id).copied().filter(|serial| {
            let execution = &self.executions[serial];
            execution.domain == domain && execution.run.workflow_id == run.workflow_id
        });
        found.ok_or_else(|| unknown_run(&run.workflow_id, &run.run_id))
    }

    pub(crate) fn get_history(&self, request: &Request<'_>) -> Result<String, Fault> {
        let (serial, paging) = (self.execution_in(request)?, request.read::<Paging>()?);
        let execution = &self.executions[&serial];
        let mut span = Span { serial, first: 1, last: execution.events.len() };
        match paging.position::<((), Span)>()? {
            Some(((), rest)) if rest.serial != serial => return Err(Paging::bad_token()),
            Some(((), rest)) if paging.reversed() => span.last = rest.last,
            Some(((), rest)) => span.first = rest.first,
            None => {}
        }
        execution.page(json!({}), &span, (), &paging)
    }
}

pub(crate) fn unknown_run(workflow_id: &str, run_id: &str) -> Fault {
    Fault::unknown(format_args!("execution: WorkflowExecution=[workflowId={workflow_id}, runId={run_id}]"))
}
