//! One stay in one state, and its tries.

use stepwell_asl::{Object, State, Text, Timestamp, Value};
use stepwell_engine::{Event, EventType, Failure, Outcome, StandIn};

use crate::difference::differences;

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
    /// The position of the catcher that took that error, where the engine has noted it.
    pub catcher: Option<usize>,
    /// What gave its result in place of the real work, where the engine has noted that.
    pub stand_in: Option<StandIn>,
    /// When it ended, or else the time of its latest event.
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
    /// The retries that came before it, counted from the latest redrive.
    pub retry_count: u32,
    /// How it ended, and when. A Map Run's result is not in the history, and is given as null.
    pub outcome: Option<(Outcome, Timestamp)>,
    /// The error that it met: in its work, or afterwards in handling its result.
    pub failure: Option<Failure>,
    /// The first visit of each branch or iteration.
    pub flows: Vec<usize>,
    /// The ARN of a Distributed Map's Map Run.
    pub map_run: Option<Text>,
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
        let has_room = state.result_path.apply(self.input()?, Value::Null).is_ok();
        has_room.then(|| self.result_in_output(state).unwrap_or_default())
    }

    /// The part of its output where the `ResultPath` of `state` puts a result.
    pub(crate) fn result_in_output(&self, state: &State) -> Option<Value> {
        // Two results give outputs that differ just where `ResultPath` puts them.
        let [one, other] = [true, false].map(|result| state.result_path.apply(self.input()?, result.into()).ok());
        differences(&one?, &other?).pop()?.place.within(self.output()?).cloned()
    }

    /// Whether it is a visit to a Map or Parallel state.
    pub fn is_fanout(&self) -> bool {
        matches!(self.entered.kind, EventType::MapStateEntered | EventType::ParallelStateEntered)
    }

    pub(super) fn is_open_fanout(&self) -> bool {
        self.is_fanout() && self.exited.is_none()
    }

    /// The variables in scope once it has left, given those that it could read.
    pub fn variables_after(&self, before: &Object) -> Object {
        match self.exited.as_ref().and_then(Event::assigned) {
            Some(assigned) => before.merged(assigned),
            None => before.clone(),
        }
    }
}
