//! A history, from AWS or from here, as the visits that it made to states.

mod attribution;

use stepwell_asl::{Object, Program, State, StateId, StateKind, Text, Timestamp, Value};
use stepwell_engine::{Event, EventType, Failure, Outcome, UnreadableEvent};

use crate::difference::differences;

/// An execution's events, and the visits that they describe.
#[derive(Debug, Clone)]
pub struct History {
    /// The events, by id.
    pub events: Vec<Event>,
    /// The visits, in the order in which they began.
    pub visits: Vec<Visit>,
    /// For each event, the position in `visits` of the visit that it belongs to.
    pub owners: Vec<Option<usize>>,
}

/// One stay in one state.
#[derive(Debug, Clone)]
pub struct Visit {
    /// The state's name.
    pub state: Text,
    /// The event that entered it, which holds its type, its time and its input.
    pub entered: Event,
    /// The event that left it, which holds its output and the variables that it assigned.
    pub exited: Option<Event>,
    /// How it went.
    pub status: Status,
    /// The error that it last met, unless a later try succeeded.
    pub failure: Option<Failure>,
    /// The time of its latest event.
    pub until: Timestamp,
    /// The visit to the Map or Parallel state that it is in.
    pub parent: Option<usize>,
    /// The indices of the Map iterations that it is in, outermost first.
    pub iterations: Vec<u64>,
    /// The visits before and after it in its own flow.
    pub previous: Option<usize>,
    /// See `previous`.
    pub next: Option<usize>,
    /// A Task's tries, or each time that a Map or Parallel state started over.
    pub attempts: Vec<Attempt>,
}

/// How a visit went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It has not ended.
    Running,
    /// It left the state as planned.
    Succeeded,
    /// It left the state through a catcher.
    Caught,
    /// It ended with an error.
    Failed,
    /// Something else ended it.
    Aborted,
}

/// One try at a state's work.
#[derive(Debug, Clone)]
pub struct Attempt {
    /// The event that scheduled a task, with its parameters; or that started a Map or Parallel state.
    pub opened: Event,
    /// How it ended, and when. A Map Run's result is not in the history, and is given as null.
    pub outcome: Option<(Outcome, Timestamp)>,
    /// The first visit of each branch or iteration.
    pub flows: Vec<usize>,
    /// The ARN of a Distributed Map's Map Run.
    pub map_run: Option<Text>,
}

/// JSON that is not a history.
#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    /// It has no list of events.
    #[error("expected the output of `aws stepfunctions get-execution-history`: {{\"events\": [...]}} or an array")]
    NoEvents,
    /// One of its events cannot be read.
    #[error("entry {0} of the history cannot be read: {1}")]
    Event(usize, UnreadableEvent),
}

impl History {
    /// Reads `{"events": [...]}` or a bare array, in either order.
    pub fn from_json(json: &Value) -> Result<Self, HistoryError> {
        let events = json.get("events").unwrap_or(json).as_array().ok_or(HistoryError::NoEvents)?;
        let read = |(event, number)| Event::from_wire(event).map_err(|error| HistoryError::Event(number, error));
        let mut events = events.iter().zip(1..).map(read).collect::<Result<Vec<_>, _>>()?;
        events.sort_by_key(|event| event.id);
        Ok(Self::new(events))
    }

    /// Finds the visits in events that are in order. They need not reach the end of the execution.
    pub fn new(events: Vec<Event>) -> Self {
        let (visits, owners) = attribution::attribute(&events);
        Self { events, visits, owners }
    }

    /// The execution's input, if the history has its start and its data.
    pub fn input(&self) -> Option<&Value> {
        self.events.first().filter(|event| event.kind == EventType::ExecutionStarted)?.payload.as_ref()
    }

    /// The event that closed the execution.
    pub fn closing(&self) -> Option<&Event> {
        self.events.last().filter(|event| event.kind.ends_execution())
    }

    /// The innermost visit whose error ended the execution.
    pub fn culprit(&self) -> Option<&Visit> {
        self.closing().filter(|event| event.kind == EventType::ExecutionFailed)?;
        let mut visit = &self.visits[(*self.owners.last()?)?];
        while let Some(inner) = self.failed_child(visit) {
            visit = inner;
        }
        Some(visit)
    }

    fn failed_child(&self, visit: &Visit) -> Option<&Visit> {
        let ends = visit.attempts.last()?.flows.iter().map(|first| self.last_of_flow(*first));
        ends.map(|last| &self.visits[last]).find(|last| last.status == Status::Failed)
    }

    /// The last visit of the flow that starts with `first`.
    pub fn last_of_flow(&self, first: usize) -> usize {
        attribution::last_of_flow(&self.visits, first)
    }

    /// A history has a Parallel state's branches in the order in which they happened to start.
    pub(crate) fn in_branch_order(
        &self,
        program: &Program,
        state: StateId,
        attempt: &Attempt,
        results: &Value,
    ) -> Value {
        let (StateKind::Parallel(branches), Some(outputs)) = (&program[state].kind, results.as_array()) else {
            return results.clone();
        };
        let position = |start| attempt.flows.iter().position(|first| self.visits[*first].state == program[start].name);
        branches.iter().filter_map(|branch| outputs.get(position(branch.start)?).cloned()).collect::<Vec<_>>().into()
    }

    /// For each visit, the variables that it could read.
    pub fn variables(&self) -> Vec<Object> {
        let mut all: Vec<Object> = Vec::with_capacity(self.visits.len());
        for visit in &self.visits {
            all.push(match (visit.previous, visit.parent) {
                (Some(previous), _) => self.visits[previous].variables_after(&all[previous]),
                (None, Some(parent)) => all[parent].clone(),
                (None, None) => Object::default(),
            });
        }
        all
    }
}

impl Visit {
    /// Its input, if the history has data.
    pub fn input(&self) -> Option<&Value> {
        self.entered.payload.as_ref()
    }

    /// Its output, if it has one and the history has data.
    pub fn output(&self) -> Option<&Value> {
        self.exited.as_ref()?.payload.as_ref()
    }

    /// The result of its Map Run. A history has that only within the state's output, so this is `None` if `state`
    /// reshapes it.
    pub fn map_run_result(&self, state: &State) -> Option<Value> {
        let reshaping = [&state.result_selector, &state.output_path, &state.output, &state.assign];
        if reshaping.iter().any(|field| field.is_some()) {
            return None;
        }
        // Two results give outputs that differ just where `ResultPath` puts them.
        let [one, other] = [true, false].map(|result| state.result_path.apply(self.input()?, result.into()).ok());
        let found = differences(&one?, &other?).pop().and_then(|at| at.place.within(self.output()?).cloned());
        Some(found.unwrap_or_default())
    }

    /// The variables in scope once it has left, given those that it could read.
    pub fn variables_after(&self, before: &Object) -> Object {
        match self.exited.as_ref().and_then(Event::assigned) {
            Some(assigned) => before.iter().chain(assigned.iter()).map(|(name, value)| (name, value.clone())).collect(),
            None => before.clone(),
        }
    }
}
