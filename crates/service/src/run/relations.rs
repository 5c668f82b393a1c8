//! How an execution relates to everything outside its engine.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stepwell_asl::Text;
use stepwell_engine::AttemptId;

use crate::work::TaskId;

/// Who has an open attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Link {
    /// Its activity's queue, at this place in line.
    Queued(u64),
    /// Whoever holds its token.
    Token,
    /// The driver.
    Driver,
    /// This service, through one of its operations.
    Local,
    /// This service, through `StartSyncExecution`, whose execution runs on the caller's clock.
    LocalSync,
    /// This child execution. Only with `.sync` does it end when the attempt does.
    Child { key: u64, sync: bool },
    /// This Map Run.
    MapRun(u64),
}

/// An execution's family, the attempts that it has given out, and its mocks.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Relations {
    /// Names its family: the executions that started one another. It is the key of the eldest.
    #[serde(rename = "tree")]
    family: u64,
    /// The clock that its family runs on, if that is another family's. A delivery of that family started this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shared_clock: Option<u64>,
    /// How many executions lie between it and the eldest of its family.
    #[serde(default)]
    generation: u32,
    /// How far its family's clock was ahead of the wall when it was last saved.
    #[serde(default)]
    clock_lead_millis: i64,
    /// The Task or Map state that started it and waits for it.
    parent: Option<TaskId>,
    /// Tasks that repeated that start while it was open, and wait for it too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    later_parents: Vec<TaskId>,
    /// Who has each open attempt. A mocked one has no entry.
    links: Vec<(AttemptId, Link)>,
    test_case: Option<Text>,
    /// How often each state has been invoked, which picks a mock's response.
    invocations: BTreeMap<Text, u32>,
    /// A Map Run's children count their invocations together, in the execution with this key.
    counted_in: Option<u64>,
}

impl Relations {
    /// For the eldest of a new family, which has this key.
    pub(crate) fn eldest(key: u64, test_case: Option<Text>) -> Self {
        Self { family: key, test_case, ..Self::default() }
    }

    /// For the eldest of a new family that runs on another family's clock.
    pub(crate) fn eldest_on_clock(key: u64, clock: u64, test_case: Option<Text>) -> Self {
        Self { shared_clock: Some(clock), ..Self::eldest(key, test_case) }
    }

    /// For an execution that one of this execution's Tasks starts.
    pub(crate) fn for_task_child(&self, test_case: Option<Text>) -> Self {
        let generation = self.generation.saturating_add(1);
        Self { family: self.family, shared_clock: self.shared_clock, generation, test_case, ..Self::default() }
    }

    /// For a child of the Map Run that serves `map`, which is an attempt of this execution.
    pub(crate) fn for_map_child(&self, map: TaskId) -> Self {
        let counted_in = Some(self.counted_in.unwrap_or(map.execution));
        Self { parent: Some(map), counted_in, ..self.for_task_child(self.test_case.clone()) }
    }

    /// Moves a redriven execution to the family of `relative`, and to this parent. Whoever waited for it before has
    /// had their answer.
    pub(crate) fn rejoin(&mut self, relative: &Self, parent: Option<TaskId>) {
        self.family = relative.family;
        self.shared_clock = relative.shared_clock;
        self.generation = 0;
        self.parent = parent;
        self.later_parents.clear();
    }

    pub(crate) fn family(&self) -> u64 {
        self.family
    }

    /// Names the clock that it runs on, by the key of the family that had that clock first.
    pub(crate) fn clock(&self) -> u64 {
        self.shared_clock.unwrap_or(self.family)
    }

    pub(crate) fn generation(&self) -> u32 {
        self.generation
    }

    pub(super) fn clock_lead_millis(&self) -> i64 {
        self.clock_lead_millis
    }

    pub(super) fn set_clock_lead_millis(&mut self, millis: i64) {
        self.clock_lead_millis = millis;
    }

    /// The attempts that are told when it closes.
    pub(crate) fn parents(&self) -> impl Iterator<Item = TaskId> {
        self.parent.iter().chain(&self.later_parents).copied()
    }

    pub(super) fn add_parent(&mut self, task: TaskId) {
        if self.parent.is_none() {
            self.parent = Some(task);
        } else {
            self.later_parents.push(task);
        }
    }

    /// Whether the execution with this key was started by no other, and is on the wall's time.
    pub(super) fn is_alone(&self, key: u64) -> bool {
        self.parent.is_none() && self.clock() == key && self.clock_lead_millis == 0
    }

    pub(crate) fn links(&self) -> &[(AttemptId, Link)] {
        &self.links
    }

    pub(crate) fn link(&self, attempt: AttemptId) -> Option<Link> {
        self.links.iter().find(|(id, _)| *id == attempt).map(|(_, link)| *link)
    }

    pub(crate) fn set_link(&mut self, attempt: AttemptId, link: Link) {
        self.unlink(attempt);
        self.links.push((attempt, link));
    }

    pub(crate) fn unlink(&mut self, attempt: AttemptId) -> Option<Link> {
        let position = self.links.iter().position(|(id, _)| *id == attempt)?;
        Some(self.links.remove(position).1)
    }

    pub(crate) fn test_case(&self) -> Option<&Text> {
        self.test_case.as_ref()
    }

    pub(crate) fn counted_in(&self) -> Option<u64> {
        self.counted_in
    }

    /// Counts an invocation of a state. Returns how many there were before it.
    pub(crate) fn count_invocation(&mut self, state: &Text) -> u32 {
        let count = self.invocations.entry(state.clone()).or_default();
        let before = *count;
        *count = before.saturating_add(1);
        before
    }
}
