//! A definition after compilation: immutable, with every expression parsed and every state indexed.

mod fields;
mod map;
mod state;
mod task;

use std::collections::HashMap;
use std::ops::Index;

pub use self::map::{
    CsvHeader, Distributed, ItemBatcher, ItemFormat, ItemReader, ItemSource, Map, ResultWriter, Transformation,
};
pub use self::state::{Catcher, Choice, ChoiceRule, Fail, Language, Retrier, State, StateKind, Wait};
pub use self::task::{Integration, Pattern, Resource, Task};
use crate::Text;

/// The position of a state in its [`Program`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub(crate) usize);

impl StateId {
    /// A number below [`Program::state_count`], for tables with a row per state.
    pub fn index(self) -> usize {
        self.0
    }
}

/// States that may transition to one another: the whole machine, a Parallel branch or a Map's processor.
#[derive(Debug, Clone)]
pub struct Flow {
    /// The state that `StartAt` names.
    pub start: StateId,
    /// Its own states in the order written, without those nested in them.
    pub states: Vec<StateId>,
}

/// A valid definition, ready to run.
#[derive(Debug)]
pub struct Program {
    /// The definition as JSON text. Compiling it gives this program again.
    pub definition: Text,
    /// The top level.
    pub top: Flow,
    /// The machine's `TimeoutSeconds`.
    pub timeout_seconds: Option<u32>,
    states: Vec<State>,
    by_name: HashMap<Text, StateId>,
    uses_jsonata: bool,
}

impl Program {
    pub(crate) fn new(definition: Text, states: Vec<State>, top: Flow, timeout_seconds: Option<u32>) -> Self {
        let by_name = states.iter().enumerate().map(|(index, state)| (state.name.clone(), StateId(index))).collect();
        let uses_jsonata = states.iter().any(|state| state.language == Language::Jsonata);
        Self { definition, top, timeout_seconds, states, by_name, uses_jsonata }
    }

    /// Whether any state's query language is JSONata.
    pub fn uses_jsonata(&self) -> bool {
        self.uses_jsonata
    }

    /// The state of this name, at any depth.
    pub fn find(&self, name: &str) -> Option<StateId> {
        self.by_name.get(name).copied()
    }

    /// Every state, at any depth.
    pub fn states(&self) -> impl Iterator<Item = (StateId, &State)> {
        self.states.iter().enumerate().map(|(index, state)| (StateId(index), state))
    }

    /// The number of states, at any depth.
    pub fn state_count(&self) -> usize {
        self.states.len()
    }
}

impl Index<StateId> for Program {
    type Output = State;

    fn index(&self, id: StateId) -> &State {
        &self.states[id.0]
    }
}
