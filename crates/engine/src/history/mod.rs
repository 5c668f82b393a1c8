//! History events. Payloads stay shared values, and become text only when someone reads them.

mod event_type;
mod notes;
mod wire;

use stepwell_asl::{Object, Text, Timestamp, Value};

pub use self::event_type::EventType;
pub use self::notes::{Handling, NotedError, Notes, StandIn};
pub use self::wire::{UnreadableEvent, epoch_seconds, read_time};
use crate::Failure;

/// One event of an execution's history.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// Its position, from 1.
    pub id: u32,
    /// `previousEventId`.
    pub previous: u32,
    /// When it happened.
    pub time: Timestamp,
    /// What happened.
    pub kind: EventType,
    /// The state that it names, if AWS's event names one.
    pub state: Option<Text>,
    /// Its `input`, `output` or `parameters`.
    pub payload: Option<Value>,
    /// The other members of its details, under AWS's names.
    pub details: Option<Object>,
    /// What the engine knew beyond that. A history that came through the API has none.
    pub notes: Option<Box<Notes>>,
}

impl Event {
    /// One of the [`details`](Self::details).
    pub fn detail(&self, name: &str) -> Option<&Value> {
        self.details.as_ref()?.get(name)
    }

    /// The error and cause that it reports.
    pub fn failure(&self) -> Failure {
        let text = |name| self.detail(name).and_then(Value::as_str).map(Text::from);
        Failure { error: text("error"), cause: text("cause") }
    }

    /// The index of the Map iteration whose start or end it reports.
    pub fn iteration(&self) -> Option<u64> {
        self.detail("index")?.as_i64().map(i64::unsigned_abs)
    }

    /// The variables that an exiting state assigned.
    pub fn assigned(&self) -> Option<&Object> {
        self.detail("assignedVariables")?.as_object()
    }

    /// Gives it its details. Null ones are left out, as AWS leaves them out.
    pub(crate) fn set_details(&mut self, members: impl IntoIterator<Item = (&'static str, Value)>) {
        debug_assert!(self.details.is_none(), "an event gets all its details at once");
        let members = members.into_iter();
        let mut present = Vec::with_capacity(members.size_hint().0);
        present.extend(members.filter(|(_, value)| !value.is_null()));
        // A list of known length becomes an object without being copied again.
        self.details = Some(present.into_iter().collect());
    }
}
