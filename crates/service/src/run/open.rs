//! One open execution: its engine, and all that the service keeps beside that.

use std::sync::Arc;

use stepwell_asl::{Interner, Object, Pattern, StateId, Timestamp, Value};
use stepwell_engine::{AttemptId, Call, Execution, Failure, MAX_HISTORY_EVENTS, Outcome, Probe, Restored, Work};

use super::map_run::MapRun;
use super::relations::{Link, Relations};
use super::state_test::StateTest;
use crate::catalog::Revision;
use crate::logging;
use crate::outbox::{Caller, Outbox, Output, Progress};
use crate::sleep::{AwaitedTask, MAX_AWAITED_TASKS, Sleep};
use crate::storage::{Record, Records, Storage};
use crate::store::{Input, Redrives, Summary};
use crate::work::{Report, TaskCall, TaskId};

/// An execution that is open, or is being closed or redriven.
#[derive(Debug)]
pub(crate) struct Run {
    engine: Execution,
    summary: Arc<Summary>,
    revision: Arc<Revision>,
    relations: Relations,
    /// Its open Map Runs.
    map_runs: Vec<MapRun>,
    waiters: Vec<Waiter>,
    /// Present if this is not an execution but a `TestState` call.
    test: Option<Box<StateTest>>,
    /// What its states have computed since it was started or loaded.
    steps: u64,
    stored: Stored,
    /// The stubs that its observer has not been told of.
    stubbed: Vec<(u32, StateId)>,
}

/// Who is told when an execution closes, and in what form.
#[derive(Debug)]
pub(crate) enum Waiter {
    Description(Caller),
    SyncExecution { caller: Caller, include_data: bool },
}

/// What the store has of an execution's engine.
#[derive(Debug, PartialEq, Eq)]
enum Stored {
    Nothing,
    /// It has the engine, and loads it at a restart.
    AsOpen,
    /// It has the engine, and after a restart loads it when this sleep ends.
    AsAsleep(Sleep),
    /// It has the engine, for a redrive.
    AsClosed,
}

impl Stored {
    /// The record by which a restart finds the execution.
    fn mark(&self, execution: u64) -> Option<Record<'_>> {
        match self {
            Self::AsOpen => Some(Record::Open { execution }),
            Self::AsAsleep(sleep) => Some(Record::Asleep { execution, sleep }),
            Self::Nothing | Self::AsClosed => None,
        }
    }
}

impl Run {
    pub(crate) fn new(engine: Execution, summary: Arc<Summary>, revision: Arc<Revision>, relations: Relations) -> Self {
        Self {
            engine,
            summary,
            revision,
            relations,
            map_runs: Vec::new(),
            waiters: Vec::new(),
            test: None,
            steps: 0,
            stored: Stored::Nothing,
            stubbed: Vec::new(),
        }
    }

    /// Turns a new execution into a `TestState` call.
    pub(crate) fn make_test(&mut self, probe: Probe, test: StateTest) {
        self.engine.probe(probe);
        self.test = Some(Box::new(test));
    }

    pub(crate) fn key(&self) -> u64 {
        self.summary.identity.key
    }

    pub(crate) fn engine(&self) -> &Execution {
        &self.engine
    }

    pub(crate) fn engine_mut(&mut self) -> &mut Execution {
        &mut self.engine
    }

    pub(crate) fn summary(&self) -> &Arc<Summary> {
        &self.summary
    }

    pub(crate) fn revision(&self) -> &Arc<Revision> {
        &self.revision
    }

    pub(crate) fn relations(&self) -> &Relations {
        &self.relations
    }

    pub(crate) fn relations_mut(&mut self) -> &mut Relations {
        &mut self.relations
    }

    pub(crate) fn redrives_mut(&mut self) -> &mut Redrives {
        &mut Arc::make_mut(&mut self.summary).redrives
    }

    pub(crate) fn test_mut(&mut self) -> Option<&mut StateTest> {
        self.test.as_deref_mut()
    }

    /// The `TestState` call that it serves. Such a run has no history and no place in the store.
    pub(crate) fn test(&self) -> Option<&StateTest> {
        self.test.as_deref()
    }

    pub(crate) fn add_waiter(&mut self, waiter: Waiter) {
        self.waiters.push(waiter);
    }

    pub(crate) fn waiters(&self) -> &[Waiter] {
        &self.waiters
    }

    /// Counts what its states have computed. Returns the total.
    pub(crate) fn add_steps(&mut self, steps: u64) -> u64 {
        self.steps += steps;
        self.steps
    }

    pub(crate) fn map_runs(&self) -> &[MapRun] {
        &self.map_runs
    }

    pub(crate) fn map_run_mut(&mut self, key: u64) -> Option<&mut MapRun> {
        self.map_runs.iter_mut().find(|map_run| map_run.key() == key)
    }

    pub(crate) fn add_map_run(&mut self, map_run: MapRun) {
        self.map_runs.push(map_run);
    }

    /// Takes out a Map Run, to work on it and on the execution at once.
    pub(crate) fn take_map_run(&mut self, key: u64) -> Option<MapRun> {
        let position = self.map_runs.iter().position(|map_run| map_run.key() == key)?;
        Some(self.map_runs.remove(position))
    }

    /// Whether it waits for something that takes real time, during which a virtual clock must not jump.
    pub(super) fn waits_for_real_work(&self) -> bool {
        let is_real = |link: &Link| matches!(link, Link::Queued(_) | Link::Token | Link::Driver | Link::Local);
        self.relations.links().iter().any(|(_, link)| is_real(link)) || self.map_runs.iter().any(MapRun::waits_for_s3)
    }

    /// Records in the summary how the engine has ended.
    pub(crate) fn record_ending(&mut self, expires: Option<Timestamp>) {
        let summary = Arc::make_mut(&mut self.summary);
        summary.ending = self.engine.ending().cloned();
        summary.passed_limit = self.engine.passed_limit();
        summary.stop_time = Some(self.engine.now());
        summary.event_count = self.engine.event_count();
        summary.expires = expires;
    }

    /// Reopens a closed execution so that what failed runs again.
    pub(crate) fn redrive(&mut self, now: Timestamp) {
        self.engine.redrive(now);
        let summary = Arc::make_mut(&mut self.summary);
        summary.ending = None;
        summary.passed_limit = false;
        summary.stop_time = None;
        summary.expires = None;
        summary.redrives.count += 1;
        summary.redrives.time = Some(self.engine.now());
    }
}

/// Its attempts.
impl Run {
    pub(crate) fn task_id(&self, attempt: AttemptId) -> TaskId {
        TaskId { execution: self.key(), attempt }
    }

    /// Describes work for whoever is to perform it.
    pub(crate) fn task_call(&self, call: &Call, invocation: u32) -> TaskCall {
        let (input, token) = match &call.work {
            Work::Task { input, token } => (input.clone(), token.clone()),
            Work::Map(settings) => (settings.input.clone(), None),
            Work::Branches(input) => (input.clone(), None),
        };
        TaskCall {
            id: self.task_id(call.attempt),
            execution: Arc::clone(&self.summary.identity),
            program: Arc::clone(&self.revision.program),
            state_id: call.state,
            input,
            token,
            invocation,
            iterations: self.summary.item_index().into_iter().chain(self.engine.iterations(call.attempt)).collect(),
            trace: self.test().and_then(|test| test.trace),
        }
    }

    /// The attempt with this id, if it is still open.
    pub(crate) fn open_call(&self, attempt: AttemptId) -> Option<TaskCall> {
        self.engine.call(attempt).map(|call| self.task_call(&call, 0))
    }

    /// Fails the execution past every Catch, naming the state that cannot run.
    pub(crate) fn refuse(&mut self, call: &TaskCall, problem: &str, now: Timestamp) {
        let cause = format!("The state '{}' cannot run: {problem}.", call.state().name);
        self.engine.fail_in(now, call.id.attempt, Failure::new(Failure::SET_UP, cause));
    }

    /// Records a Task's start, and its submission if it has one, where these have not been recorded.
    pub(crate) fn record_start(&mut self, call: &TaskCall, now: Timestamp) {
        self.engine.begin(now, call.id.attempt, None);
        if call.pattern() != Pattern::RequestResponse {
            self.engine.submit(now, call.id.attempt, Object::default().into());
        }
    }

    /// Notes for the observer that a state has just had a stub.
    pub(crate) fn mark_stubbed(&mut self, state: StateId) {
        self.stubbed.push((self.engine.event_count(), state));
    }

    /// Takes news of an open attempt from whoever performs it.
    pub(crate) fn take_report(&mut self, call: &TaskCall, report: Report, now: Timestamp) {
        let attempt = call.id.attempt;
        // A performer that has finished has nothing left to cancel.
        if !matches!(
            report,
            Report::Queued | Report::Started | Report::Submitted(_) | Report::Heartbeat | Report::Traced(..)
        ) {
            self.relations.unlink(attempt);
        }
        match report {
            Report::Response(response) if call.pattern() == Pattern::Callback => {
                self.relations.set_link(attempt, Link::Token);
                self.engine.submit(now, attempt, response);
            }
            Report::Response(result) | Report::Ended(Outcome::Succeeded(result)) => {
                self.record_start(call, now);
                self.engine.answer(now, attempt, Outcome::Succeeded(result));
            }
            Report::Ended(failed) => self.engine.answer(now, attempt, failed),
            Report::Submitted(response) => self.engine.submit(now, attempt, response),
            Report::Queued => self.engine.suspend_timeout(now, attempt),
            Report::Started => self.engine.restart_timeout(now, attempt),
            Report::Heartbeat => _ = self.engine.heartbeat(now, attempt),
            Report::Traced(name, data) => {
                if let Some(test) = self.test_mut() {
                    test.work_stages.push((name, data));
                }
            }
            Report::SetUpError(problem) | Report::Unserved(problem) => self.refuse(call, &problem, now),
        }
    }
}

/// Its place in the store.
impl Run {
    /// Passes its new events to the log, the observer and the store.
    pub(crate) fn publish_events(&mut self, storage: &mut Storage, outbox: &mut Outbox, observe: bool) {
        let mut events = self.engine.take_events();
        if events.is_empty() || self.test.is_some() {
            return;
        }
        for record in logging::records(&self.revision.configuration.logging, &self.summary, &events) {
            outbox.emit(Output::Log(record));
        }
        if observe {
            outbox.emit(Output::Progress(Progress {
                execution: Arc::clone(&self.summary.identity),
                program: Arc::clone(&self.revision.program),
                events: events.clone(),
                decisions: self.engine.take_decisions(),
                stubbed: std::mem::take(&mut self.stubbed),
            }));
        }
        // An Express history has no quota, and only its beginning and its end are kept.
        events.retain(|event| event.id <= MAX_HISTORY_EVENTS || event.kind.ends_execution());
        storage.store().append_events(self.key(), events);
    }

    /// Writes what has changed of its engine, so that a restart or a redrive can carry on from here.
    pub(crate) fn save(&mut self, storage: &mut Storage) {
        if self.test.is_some() {
            return;
        }
        let execution = self.key();
        let stored = match self.engine.deadline() {
            None => Stored::AsClosed,
            Some(until) => self.sleep(until).map_or(Stored::AsOpen, Stored::AsAsleep),
        };
        if stored != self.stored {
            self.delete_mark(storage);
            self.stored = stored;
            if let Some(mark) = self.stored.mark(execution) {
                storage.write(mark, &execution);
            }
        }
        storage.write(Record::Relations { execution }, &self.relations);
        for (number, part) in self.engine.snapshot() {
            match part {
                Some(part) => storage.write(Record::Part { execution, number }, &part),
                None => storage.delete(Record::Part { execution, number }),
            }
        }
        for map_run in &self.map_runs {
            map_run.save(storage);
        }
    }

    /// Its sleep, if it waits for nothing but the wall's time and clients' answers, and nothing waits for it.
    fn sleep(&self, until: Timestamp) -> Option<Sleep> {
        let links = self.relations.links();
        if self.engine.has_ready_frames() || !self.relations.is_alone(self.key()) || links.len() > MAX_AWAITED_TASKS {
            return None;
        }
        let tasks = self.awaited_tasks();
        (tasks.len() == links.len()).then_some(Sleep { until, tasks })
    }

    /// Those of its open attempts that clients are to answer.
    fn awaited_tasks(&self) -> Vec<AwaitedTask> {
        let awaited = |&(attempt, link): &(AttemptId, Link)| match link {
            Link::Token => Some(AwaitedTask::Taken),
            Link::Queued(place) => {
                let activity = self.open_call(attempt)?.task()?.arn.clone();
                Some(AwaitedTask::Queued(activity, place, attempt))
            }
            Link::Driver | Link::Local | Link::LocalSync | Link::Child { .. } | Link::MapRun(_) => None,
        };
        self.relations.links().iter().filter_map(awaited).collect()
    }

    fn delete_mark(&self, storage: &mut Storage) {
        if let Some(mark) = self.stored.mark(self.key()) {
            storage.delete(mark);
        }
    }

    /// Notes that it was found under the mark of a sleeper.
    pub(crate) fn note_slept_until(&mut self, until: Timestamp) {
        self.stored = Stored::AsAsleep(Sleep { until, tasks: self.awaited_tasks() });
    }

    /// Deletes what was saved of an execution that has closed and cannot be redriven.
    pub(crate) fn delete_saved(&self, storage: &mut Storage) {
        if self.stored != Stored::Nothing {
            let execution = self.key();
            self.delete_mark(storage);
            storage.delete(Record::Relations { execution });
            storage.delete_all(Records::Parts { execution });
        }
    }

    /// Reads an execution that was saved. If the result is `None`, the damage has been reported.
    pub(crate) fn load(
        mut summary: Arc<Summary>,
        revision: Arc<Revision>,
        storage: &mut Storage,
        interner: &mut Interner,
    ) -> Option<Self> {
        let execution = summary.identity.key;
        let relations: Relations = storage.require(Record::Relations { execution })?;
        let parts = storage.read_each::<Restored>(Records::Parts { execution }).map(|mut part| {
            part.intern(interner);
            part
        });
        let parts: Vec<Restored> = parts.collect();
        let engine = intern_input(&mut summary, interner).and_then(|input| {
            Execution::restore(Arc::clone(&revision.program), Arc::clone(&summary.identity), input, parts)
        });
        let Some(engine) = engine else {
            storage.store().report_damage(&format!("{} is incomplete", summary.identity.arn));
            return None;
        };
        let stored = if engine.ending().is_none() { Stored::AsOpen } else { Stored::AsClosed };
        let mut map_runs = Vec::new();
        for (_, link) in relations.links() {
            if let Link::MapRun(key) = *link {
                map_runs.push(MapRun::load_open(execution, key, storage)?);
            }
        }
        Some(Self { map_runs, stored, ..Self::new(engine, summary, revision, relations) })
    }
}

/// A stored execution's input as a shared value. The summary gives up its own copy, unless that is spelt otherwise.
fn intern_input(summary: &mut Arc<Summary>, interner: &mut Interner) -> Option<Value> {
    let input = interner.intern(&summary.input.value().ok()?);
    let is_same = match &summary.input {
        Input::Given(text) => *text == input.to_json().as_str(),
        Input::Made(_) => true,
    };
    if is_same {
        Arc::make_mut(summary).input = Input::Made(input.clone());
    }
    Some(input)
}
