//! Parallel and inline Map: child frames, their results, and what one's failure does to the others.

use std::sync::Arc;

use stepwell_asl::limits::{MAX_COMPUTED_BYTES, MAX_PAYLOAD_BYTES};
use stepwell_asl::{Flow, Map, Object, State, StateKind, Value};

use super::context::Inputs;
use super::result_use::ResultUse;
use super::states::{check_payload, too_large};
use super::{Execution, Fallible, FrameStatus};
use crate::failure::Fault;
use crate::frame::{Fanout, Frame, Phase};
use crate::ids::FrameId;
use crate::{EventType, Item, MapSettings, Work};

/// AWS never runs more iterations of an inline Map at once.
const MAX_INLINE_CONCURRENCY: usize = 40;

impl Execution {
    pub(super) fn start_branches(
        &mut self,
        frame: &mut Frame,
        state: &State,
        branches: &[Flow],
        input: &Value,
    ) -> Fallible {
        let input = self.arguments(frame, state, Inputs::of(input))?;
        check_payload(state, &input)?;
        self.record(frame, EventType::ParallelStateStarted);
        if self.probe.is_some() {
            let id = self.new_attempt_id(frame);
            self.open_attempt(frame, id, Work::Branches(input), [None; 2]);
            return Ok(FrameStatus::Continues);
        }
        let spawn = |(index, branch): (usize, &Flow)| {
            self.spawn(Some((frame.id, index)), branch.start, input.clone(), frame.last_event)
        };
        let children = branches.iter().enumerate().map(spawn).collect();
        let mut fanout = Fanout::new(input, Value::Null, branches.len(), branches.len());
        fanout.children = children;
        frame.phase = Phase::Branching(Box::new(fanout));
        Ok(FrameStatus::Continues)
    }

    pub(super) fn start_iterations(&mut self, frame: &mut Frame, state: &State, settings: MapSettings) -> Fallible {
        let MapSettings { input, items, max_concurrency, .. } = settings;
        let width = items.as_array().map_or(0, |items| items.len());
        let concurrency = match usize::try_from(max_concurrency) {
            Ok(asked @ 1..MAX_INLINE_CONCURRENCY) => asked,
            _ => MAX_INLINE_CONCURRENCY,
        };
        frame.phase = Phase::Branching(Box::new(Fanout::new(input, items, width, concurrency)));
        self.continue_fanout(frame, state, frame.last_event)
    }

    /// Starts the iterations that there is room for, linked to `after`; or, if all are done, leaves the state.
    pub(super) fn continue_fanout(&mut self, frame: &mut Frame, state: &State, after: u32) -> Fallible {
        loop {
            let Phase::Branching(fanout) = &frame.phase else { return Ok(FrameStatus::Continues) };
            if fanout.done == fanout.width {
                let results = fanout.children.iter().filter_map(|id| self.frames.get(id));
                let results = results.map(|child| child.data.clone()).collect::<Vec<Value>>();
                self.discard_children(frame);
                return self.complete_fanout(frame, state, results.into());
            }
            let index = fanout.children.len();
            let item = fanout.items.as_array().and_then(|items| items.get(index));
            let (StateKind::Map(map), Some(item)) = (&state.kind, item) else {
                return Ok(FrameStatus::Continues);
            };
            if index - fanout.done >= fanout.concurrency {
                return Ok(FrameStatus::Continues);
            }
            let (input, item) = (fanout.input.clone(), Item::from_state(None, item.clone()));
            let selected = self.apply_selector(frame, state, map, &input, index as u64, item);
            let selected = selected.inspect_err(|_| self.abort_children(frame, state, None))?;
            let started = self.record_iteration(after, EventType::MapIterationStarted, state, index);
            let child = self.spawn(Some((frame.id, index)), map.processor.start, selected, started);
            if let Phase::Branching(fanout) = &mut frame.phase {
                fanout.children.push(child);
            }
        }
    }

    /// Applies `ItemSelector`.
    pub(super) fn apply_selector(
        &mut self,
        frame: &mut Frame,
        state: &State,
        map: &Map,
        input: &Value,
        index: u64,
        item: Item,
    ) -> Fallible<Value> {
        let describe = || match item.context(index) {
            // Only a Distributed Map says where its items come from.
            Value::Object(members) if map.distributed.is_none() => members.without("Source").into(),
            context => context,
        };
        let inputs = Inputs { item: Some(&describe), ..Inputs::of(input) };
        let selected = self.field(frame, map.item_selector.as_ref(), inputs)?.unwrap_or_else(|| item.into_input());
        check_payload(state, &selected)?;
        Ok(selected)
    }

    /// Records the state's success. AWS links its exit to the event before that one.
    pub(super) fn complete_fanout(&mut self, frame: &mut Frame, state: &State, result: Value) -> Fallible {
        let is_map = matches!(state.kind, StateKind::Map(_));
        let kind = if is_map { EventType::MapStateSucceeded } else { EventType::ParallelStateSucceeded };
        self.record_after(frame.last_event, kind);
        self.conclude(frame, state, result)
    }

    pub(super) fn child_finished(&mut self, parent: FrameId, child: FrameId, index: usize, child_last_event: u32) {
        // Nothing that is stored of the parent changes before its last child ends, so it is not marked as changed.
        let Some(mut frame) = self.frames.remove(&parent) else { return };
        let program = Arc::clone(&self.program);
        let state = &program[frame.state];
        let last_event = match state.kind {
            StateKind::Map(_) => {
                self.record_iteration(child_last_event, EventType::MapIterationSucceeded, state, index)
            }
            _ => child_last_event,
        };
        let result_use = ResultUse::of(state);
        let result_bytes = self.keep_result(child, result_use);
        let mut all_done = false;
        let mut overflows = false;
        if let Phase::Branching(fanout) = &mut frame.phase {
            fanout.count_result(result_bytes);
            all_done = fanout.done == fanout.width;
            overflows = fanout.result_bytes > most_result_bytes(result_use);
        }
        if all_done {
            frame.last_event = last_event;
        } else if overflows && matches!(state.kind, StateKind::Map(_)) {
            // The state cannot succeed any more, and the remaining results would only fill memory.
            frame.last_event = last_event;
            self.abort_children(&frame, state, None);
            return self.settle(frame, Err(too_large(state)));
        }
        match self.continue_fanout(&mut frame, state, child_last_event) {
            Ok(FrameStatus::Continues) if !all_done => drop(self.frames.insert(parent, frame)),
            result => self.settle(frame, result),
        }
    }

    /// Leaves a finished child with no more than its parent will read. Returns the length of that as JSON.
    fn keep_result(&mut self, child: FrameId, result_use: ResultUse) -> usize {
        let Some(child) = self.frames.get_mut(&child) else { return 0 };
        child.variables = Object::default();
        if result_use == ResultUse::Discarded {
            child.data = Value::Null;
        }
        child.data.json_len()
    }

    pub(super) fn child_failed(&mut self, parent: FrameId, child: FrameId, fault: Box<Fault>) {
        let Some(mut frame) = self.take(parent) else { return };
        let program = Arc::clone(&self.program);
        let state = &program[frame.state];
        let (mut index, mut was_task) = (None, false);
        if let Some(failed) = self.frames.get(&child) {
            frame.last_event = failed.last_event;
            index = failed.parent.map(|(_, index)| index);
            was_task = matches!(program[failed.state].kind, StateKind::Task(_));
        }
        // AWS records an iteration's failure after the others have been aborted, and a branch's before.
        if let (StateKind::Map(_), Some(index)) = (&state.kind, index) {
            self.abort_children(&frame, state, Some(child));
            self.record_iteration(frame.last_event, EventType::MapIterationFailed, state, index);
        }
        // AWS counts the very Task that has failed as aborted too.
        if was_task {
            self.record_after(frame.last_event, EventType::TaskStateAborted);
        }
        if matches!(state.kind, StateKind::Parallel(_)) {
            self.abort_children(&frame, state, Some(child));
        }
        self.settle(frame, Err(fault));
    }

    /// Stops a frame's unfinished children, with the events that say so. They stay in the tree for a redrive.
    fn abort_children(&mut self, frame: &Frame, state: &State, except: Option<FrameId>) {
        self.abort_descendants(frame, state, except, frame.last_event);
        self.ready.retain(|id| self.frames.get(id).is_some_and(|frame| matches!(frame.phase, Phase::Entering)));
    }

    fn abort_descendants(&mut self, frame: &Frame, state: &State, except: Option<FrameId>, cause: u32) {
        let Phase::Branching(fanout) = &frame.phase else { return };
        let program = Arc::clone(&self.program);
        for (index, &id) in fanout.children.iter().enumerate() {
            if Some(id) == except || self.frames.get(&id).is_none_or(|child| matches!(child.phase, Phase::Done)) {
                continue;
            }
            let Some(mut child) = self.take(id) else { continue };
            let child_state = &program[child.state];
            // AWS records nothing for a branch or an iteration that is between two states.
            let is_in_state = !matches!(child.phase, Phase::Entering);
            if is_in_state && matches!(state.kind, StateKind::Map(_)) {
                self.record_iteration(cause, EventType::MapIterationAborted, state, index);
            }
            self.abort_descendants(&child, child_state, None, cause);
            if matches!(&child.phase, Phase::Attempt(attempt) if matches!(attempt.work, Work::Map(_))) {
                self.record_after(cause, EventType::MapRunAborted);
            }
            if is_in_state && let Some(kind) = EventType::aborting(&child_state.kind) {
                self.record_after(cause, kind);
            }
            self.halt(&mut child);
            self.put(child);
        }
    }

    /// Drops a frame's children, which have all stopped.
    pub(super) fn discard_children(&mut self, frame: &mut Frame) {
        let halted = Phase::Halted { entered: true, map_run: None };
        if let Phase::Branching(fanout) = std::mem::replace(&mut frame.phase, halted) {
            for id in fanout.children {
                if let Some(mut child) = self.take(id) {
                    self.discard_children(&mut child);
                }
            }
        }
    }

    pub(super) fn record_iteration(&mut self, previous: u32, kind: EventType, state: &State, index: usize) -> u32 {
        let event = self.record_after(previous, kind);
        event.state = Some(state.name.clone());
        event.details = Some([("index", index.into())].into_iter().collect());
        event.id
    }
}

/// The most JSON that the results of a Map's iterations may come to.
fn most_result_bytes(result_use: ResultUse) -> usize {
    match result_use {
        ResultUse::Discarded => usize::MAX,
        ResultUse::PassedOn => MAX_PAYLOAD_BYTES,
        ResultUse::Read => MAX_COMPUTED_BYTES,
    }
}
