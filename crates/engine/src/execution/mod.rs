//! An execution and its scheduler. The sibling modules add what each kind of state does.

mod attempts;
mod context;
mod ending;
mod fanout;
mod frames;
mod map_settings;
mod noting;
mod recovery;
mod redrive;
mod result_use;
mod snapshot;
mod start;
mod states;
mod usage;
mod variables;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use stepwell_asl::{Program, Random, StateId, Timestamp, Value};

pub use self::ending::{Ending, MAX_HISTORY_EVENTS};
pub use self::result_use::ResultUse;
pub use self::snapshot::{Part, Restored, Snapshot};
pub use self::start::{Circumstances, Identity, Probe, Purpose, Start};
pub use self::usage::Usage;
use self::usage::{BYTES_PER_RECORD, STEPS_PER_STATE};
use crate::failure::Fault;
use crate::frame::{Frame, Phase, after};
use crate::ids::FrameId;
use crate::{Decision, Effect, Event, EventType, Inspection, NotedError};

/// How long a Standard execution may run: one year.
pub const STANDARD_LIFETIME_SECONDS: u32 = 365 * 24 * 60 * 60;
const EXPRESS_LIFETIME_SECONDS: u32 = 5 * 60;

/// What a call of [`Execution::step`] did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Something ran, and more may be ready.
    Advanced,
    /// Nothing can run before an attempt is answered or [`Execution::deadline`] comes.
    Idle,
}

/// One execution of a state machine.
///
/// The driver calls [`step`](Self::step) until it is idle, and again after each report on an attempt and when
/// [`deadline`](Self::deadline) comes. After any of these it drains [`poll_effect`](Self::poll_effect).
/// A needless step is harmless, and a time earlier than one already given counts as that one.
#[derive(Debug)]
pub struct Execution {
    program: Arc<Program>,
    identity: Arc<Identity>,
    input: Value,
    globals: Globals,
    /// A frame is taken out while it runs, so that it and the execution can be borrowed apart.
    frames: FxHashMap<FrameId, Box<Frame>>,
    ready: VecDeque<FrameId>,
    timers: BTreeSet<(Timestamp, u32, FrameId)>,
    events: Vec<Event>,
    /// It is empty between steps.
    errors_of_step: Vec<NotedError>,
    effects: VecDeque<Effect>,
    /// Frames written or dropped since the last snapshot; `None` until there has been one.
    changed: Option<FxHashSet<FrameId>>,
    decisions: Option<Vec<(StateId, Decision)>>,
    usage: Usage,
    probe: Option<Box<(Probe, Inspection)>>,
    /// Whether a limit, and not the workflow, has ended it.
    passed_limit: bool,
}

/// The state that belongs to no one frame. It is small, because it changes and is stored on every turn.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Globals {
    now: Timestamp,
    random: Random,
    event_count: u32,
    /// Numbers frames, attempts and turns.
    serial: u32,
    transitions_left: Option<u32>,
    wait_scale: f64,
    lifetime_seconds: u32,
    expires: Timestamp,
    redrive_count: u32,
    redrive_time: Option<Timestamp>,
    ending: Option<Ending>,
}

/// What became of a frame when it ran.
enum FrameStatus {
    /// It goes on, as its phase says.
    Continues,
    /// It reached the end of its flow.
    Finished,
}

/// The result of work in a frame, which a fault of the workflow may cut short.
type Fallible<T = FrameStatus> = Result<T, Box<Fault>>;

impl Execution {
    /// Starts an execution. Nothing runs before the first [`step`](Self::step).
    pub fn start(program: Arc<Program>, start: Start) -> Self {
        let Start { identity, state, input, random, max_transitions, wait_scale } = start;
        let now = identity.start_time;
        let limit = if identity.express { EXPRESS_LIFETIME_SECONDS } else { STANDARD_LIFETIME_SECONDS };
        let own_timeout = program.timeout_seconds.filter(|seconds| *seconds > 0 && state == program.top.start);
        let lifetime_seconds = own_timeout.map_or(limit, |seconds| seconds.min(limit));
        let globals = Globals {
            now,
            random,
            event_count: 0,
            serial: 0,
            transitions_left: if identity.express { max_transitions } else { None },
            wait_scale,
            lifetime_seconds,
            expires: after(now, lifetime_seconds.into()),
            redrive_count: 0,
            redrive_time: None,
            ending: None,
        };
        let details = [
            ("roleArn", identity.role_arn.clone().into()),
            ("stateMachineAliasArn", identity.alias_arn.clone().into()),
            ("stateMachineVersionArn", identity.version_arn.clone().into()),
        ];
        let mut execution = Self::empty(program, identity, input.clone(), globals);
        let started = execution.record_after(0, EventType::ExecutionStarted);
        started.payload = Some(input.clone());
        started.set_details(details);
        // AWS links the first state to 0, not to ExecutionStarted.
        execution.spawn(None, state, input, 0);
        execution
    }

    fn empty(program: Arc<Program>, identity: Arc<Identity>, input: Value, globals: Globals) -> Self {
        Self {
            program,
            identity,
            input,
            globals,
            frames: FxHashMap::default(),
            ready: VecDeque::new(),
            timers: BTreeSet::new(),
            events: Vec::new(),
            errors_of_step: Vec::new(),
            effects: VecDeque::new(),
            changed: None,
            decisions: None,
            usage: Usage::default(),
            probe: None,
            passed_limit: false,
        }
    }

    /// Makes a new execution close when its first state exits, and keep an [`Inspection`].
    /// A probed Map or Parallel state asks the driver for its result instead of running its inner states.
    pub fn probe(&mut self, probe: Probe) {
        if let Some(root) = self.frames.get_mut(&FrameId::ROOT) {
            // The machine's own timeout is no part of one state.
            self.globals.expires =
                after(self.globals.now, if self.identity.express { EXPRESS_LIFETIME_SECONDS } else { u32::MAX }.into());
            root.variables = probe.variables.clone();
            if let Purpose::Replay { input, event } | Purpose::Inspect { input, event, .. } = &probe.purpose {
                root.data = input.clone();
                self.globals.event_count = event.saturating_sub(1);
            }
            if let Purpose::Inspect { circumstances, .. } = &probe.purpose {
                self.globals.redrive_count = circumstances.redrive_count;
                self.globals.redrive_time = circumstances.redrive_time;
            }
        }
        self.probe = Some(Box::new((probe, Inspection::default())));
    }

    /// What the probed state did.
    pub fn inspection(&self) -> Option<&Inspection> {
        self.probe.as_ref().map(|probe| &probe.1)
    }

    /// Starts noting each [`Decision`], for [`take_decisions`](Self::take_decisions).
    pub fn note_decisions(&mut self) {
        self.decisions.get_or_insert_default();
    }

    /// The decisions made since the last call.
    pub fn take_decisions(&mut self) -> Vec<(StateId, Decision)> {
        self.decisions.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Runs at most one state, so that the driver decides how long a turn is.
    ///
    /// `activity_exists` is asked before an activity is scheduled.
    pub fn step(&mut self, now: Timestamp, activity_exists: &dyn Fn(&str) -> bool) -> Step {
        if self.globals.ending.is_some() {
            return Step::Idle;
        }
        self.set_time(now);
        let overdue = self.timers.first().filter(|(at, ..)| *at <= self.globals.now && *at < self.globals.expires);
        // Of a due timer and a ready frame, the one that has waited longer goes first, so neither starves.
        let waiting = self.ready.front().and_then(|id| self.frames.get(id)).map(|frame| (frame.turn, frame.id));
        let next = match (overdue.map(|(_, turn, id)| (*turn, *id)), waiting) {
            (None, _) if self.globals.now >= self.globals.expires => None,
            (Some(timer), Some(ready)) => Some(timer.min(ready)),
            (timer, ready) => timer.or(ready),
        };
        match next {
            Some((_, id)) => {
                self.usage.steps += STEPS_PER_STATE;
                self.ready.pop_front_if(|front| *front == id);
                self.run_frame(id, |execution, frame| execution.advance(frame, activity_exists));
            }
            None if self.globals.now >= self.globals.expires => {
                self.close(Ending::TimedOut, self.globals.event_count);
            }
            None => return Step::Idle,
        }
        Step::Advanced
    }

    /// Each Wait and retry back-off, soonest first: the id of the event that entered its state, and when it ends.
    pub fn waits(&self) -> Vec<(u32, Timestamp)> {
        self.waiting_frames().map(|(until, frame)| (frame.entry.event, until)).collect()
    }

    fn waiting_frames(&self) -> impl Iterator<Item = (Timestamp, &Frame)> {
        let timed = self.timers.iter().filter_map(|(until, _, id)| Some((*until, &**self.frames.get(id)?)));
        timed.filter(|(_, frame)| !matches!(frame.phase, Phase::Attempt(_)))
    }

    /// Ends each Wait and retry back-off that had begun by the event with id `seen`. Returns whether there was any.
    pub fn skip_waits(&mut self, now: Timestamp, seen: u32) -> bool {
        self.set_time(now);
        let begun = self.waiting_frames().filter(|(_, frame)| frame.last_event <= seen);
        let paused: Vec<FrameId> = begun.map(|(_, frame)| frame.id).collect();
        for &id in &paused {
            self.run_frame(id, |execution, frame| {
                if let Phase::Sleeping { until: at } | Phase::Resuming { at, .. } = &mut frame.phase {
                    *at = execution.globals.now;
                }
                Ok(FrameStatus::Continues)
            });
        }
        !paused.is_empty()
    }

    /// When [`step`](Self::step) next has something to do unprompted. `None` once the execution has closed.
    pub fn deadline(&self) -> Option<Timestamp> {
        let timer = self.timers.first().map_or(self.globals.expires, |(at, ..)| *at);
        self.globals.ending.is_none().then(|| timer.min(self.globals.expires))
    }

    /// The next thing that the driver must act on.
    pub fn poll_effect(&mut self) -> Option<Effect> {
        self.effects.pop_front()
    }

    /// The events since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// How the execution closed, if it has.
    pub fn ending(&self) -> Option<&Ending> {
        self.globals.ending.as_ref()
    }

    /// The program that it runs.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The number of events in its history.
    pub fn event_count(&self) -> u32 {
        self.globals.event_count
    }

    /// How many branches and iterations it holds.
    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    /// Whether a state is ready to be entered.
    pub fn has_ready_frames(&self) -> bool {
        !self.ready.is_empty()
    }

    /// The latest time that it was given.
    pub fn now(&self) -> Timestamp {
        self.globals.now
    }

    /// Its generator, for whatever must vary with its seed and nothing else.
    pub fn random(&mut self) -> &mut Random {
        &mut self.globals.random
    }

    /// The retries that a `TestState` call says have been used; `None` for any other execution.
    fn tested_retries(&self) -> Option<u32> {
        match self.probe.as_ref()?.0.purpose {
            Purpose::Test { retries } => Some(retries),
            Purpose::Replay { .. } | Purpose::Inspect { .. } => None,
        }
    }

    /// The circumstances of a state that is being inspected; `None` for any other execution.
    fn circumstances(&self) -> Option<&Circumstances> {
        match &self.probe.as_ref()?.0.purpose {
            Purpose::Inspect { circumstances, .. } => Some(circumstances),
            Purpose::Test { .. } | Purpose::Replay { .. } => None,
        }
    }

    fn set_time(&mut self, now: Timestamp) {
        self.globals.now = self.globals.now.max(now);
    }

    fn record_after(&mut self, previous: u32, kind: EventType) -> &mut Event {
        self.globals.event_count += 1;
        self.usage.bytes += BYTES_PER_RECORD;
        let (id, time, index) = (self.globals.event_count, self.globals.now, self.events.len());
        self.events.push(Event { id, previous, time, kind, state: None, payload: None, details: None, notes: None });
        &mut self.events[index]
    }

    /// Records an event as the next link of a frame's chain.
    fn record(&mut self, frame: &mut Frame, kind: EventType) -> &mut Event {
        let resumed = self.resumed_visit(frame);
        let event = self.record_after(frame.last_event, kind);
        if resumed.is_some() {
            event.notes.get_or_insert_default().resumes = resumed;
        }
        frame.last_event = event.id;
        event
    }

    fn decide(&mut self, state: StateId, decision: Decision) {
        if let Some(decisions) = &mut self.decisions {
            decisions.push((state, decision));
        }
    }

    fn inspect(&mut self, note: impl FnOnce(&mut Inspection)) {
        if let Some(probe) = &mut self.probe {
            note(&mut probe.1);
        }
    }

    fn stage(&mut self, name: &'static str, data: &Value) {
        self.inspect(|inspection| inspection.stages.push((name, data.clone())));
    }

    /// Keeps a stage that AWS's `TestState` does not report.
    fn extra_stage(&mut self, name: &'static str, data: &Value) {
        if self.circumstances().is_some() {
            self.stage(name, data);
        }
    }
}
