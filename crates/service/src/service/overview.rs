//! What the API does not tell, and controls that it does not have: for the console, the command line and tests.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use stepwell_asl::{Program, Text, Timestamp, Value};
use stepwell_engine::Event;

use super::driving::Service;
use crate::catalog::Machine;
use crate::description::describe;
use crate::drive::loading;
use crate::error::ApiError;
use crate::outbox::{Caller, RequestId};
use crate::run::{Archive, Link, MapRun, Run, Waiter};
use crate::store::{Listing, Order, Status, Summary};
use crate::work::TaskId;

/// A task that waits for a worker, or for someone to return its token.
#[derive(Debug, Clone)]
pub struct OpenTask {
    /// The ARN of its execution.
    pub execution: Text,
    /// The name of its state.
    pub state: Text,
    /// The indices of the Map items that it is for, outermost first.
    pub iterations: Vec<u64>,
    /// Its input.
    pub input: Value,
    /// The token that answers it.
    pub token: Text,
    /// Whether it is an activity task that no worker has taken.
    pub queued: bool,
}

/// How busy an activity is.
#[derive(Debug, Clone)]
pub struct ActivityLoad {
    /// The activity's ARN.
    pub arn: Text,
    /// Tasks that no worker has taken.
    pub waiting: usize,
    /// Open polls.
    pub pollers: usize,
}

impl Service {
    /// Any execution, Express ones included.
    pub fn summary(&mut self, arn: &str) -> Option<Arc<Summary>> {
        let summary = self.store().find_execution(arn)?;
        // Whoever has a summary may ask what only a loaded execution knows.
        loading::wake(&mut self.state, summary.identity.key);
        Some(summary)
    }

    /// The open executions that are in memory, oldest first, without the children of Map Runs.
    pub fn open_executions(&self) -> Vec<Arc<Summary>> {
        let runs = self.state.scheduler.all_where(|run| run.test().is_none() && run.summary().membership.is_none());
        runs.into_iter().map(|run| Arc::clone(run.summary())).collect()
    }

    /// The executions that have closed since the last call and whose ending no Task, Map Run or caller received.
    /// They are collected only under [`Settings::closed_world`](crate::Settings::closed_world).
    pub fn take_unawaited(&mut self) -> Vec<Arc<Summary>> {
        self.state.archive.take_unawaited()
    }

    /// Deletes all trace of a closed execution, and of its Map Runs' children.
    pub fn forget(&mut self, key: u64) {
        Archive::forget(key, &mut self.state.storage);
    }

    /// An execution as `DescribeExecution` gives it, even an Express one.
    pub fn description(&self, summary: &Summary) -> Value {
        describe(summary, true, &self.state.machines, self.state.wall)
    }

    /// A machine's executions from below this key, newest first, Express ones included.
    pub fn listings(&mut self, machine_arn: &str, status: Option<&str>, before: u64, limit: usize) -> Vec<Listing> {
        let Some(machine) = self.state.machines.find(machine_arn) else { return Vec::new() };
        let status = status.and_then(Status::named);
        self.state.storage.store().listings(machine.key(), status, Order::Before(before), limit)
    }

    /// The events of any execution that follow the one with id `after`.
    pub fn history(&mut self, summary: &Summary, mut after: u32) -> Vec<Event> {
        self.state.save();
        let mut history = Vec::new();
        loop {
            let mut events = self.store().events(summary.identity.key, Order::After(after.into()), usize::MAX);
            let Some(last) = events.last() else { return history };
            after = last.id;
            history.append(&mut events);
        }
    }

    /// The definition that an execution runs.
    pub fn program_of(&mut self, summary: &Summary) -> Option<Arc<Program>> {
        self.state.revision_of(summary).ok().map(|revision| Arc::clone(&revision.program))
    }

    /// The ARN and the current definition of every machine, in all regions.
    pub fn programs(&self) -> Vec<(Text, Arc<Program>)> {
        let machines = self.state.machines.after("");
        machines.map(|machine| (machine.arn().clone(), Arc::clone(&machine.current().program))).collect()
    }

    /// Whether there is a machine of this ARN, and it is Express.
    pub fn is_express(&self, machine_arn: &str) -> bool {
        self.state.machines.find(machine_arn).is_some_and(|machine| machine.current().configuration.express)
    }

    /// Whether there is a machine of this ARN, and it goes once its open executions have closed.
    pub fn is_deleting(&self, machine_arn: &str) -> bool {
        self.state.machines.find(machine_arn).is_some_and(Machine::is_deleting)
    }

    /// Every activity, in all regions.
    pub fn activity_loads(&self) -> Vec<ActivityLoad> {
        let queues = &self.state.queues;
        let loads = self.state.activities.after("").map(|activity| ActivityLoad {
            arn: activity.arn.clone(),
            waiting: queues.task_count(&activity.arn),
            pollers: queues.poll_count(&activity.arn),
        });
        loads.collect()
    }

    /// The tasks that wait for an answer by token: of one execution and its Map Runs' children, or of all.
    pub fn open_tasks(&mut self, execution: Option<&Summary>) -> Vec<OpenTask> {
        let runs = if let Some(summary) = execution {
            self.with_map_children(summary.identity.key)
        } else {
            loading::wake_all_with_tasks(&mut self.state);
            self.state.scheduler.all_where(|run| !run.relations().links().is_empty())
        };
        runs.into_iter().flat_map(open_tasks_of).collect()
    }

    /// An open execution, and the open children of its Map Runs at any depth.
    fn with_map_children(&self, key: u64) -> Vec<&Run> {
        let Some(run) = self.state.scheduler.get(key) else { return Vec::new() };
        if run.map_runs().is_empty() {
            return vec![run];
        }
        let family = run.relations().family();
        let mut map_runs = FxHashSet::default();
        let mut found = Vec::new();
        // A parent is older than its children, so it comes first.
        for relative in self.state.scheduler.all_where(|other| other.relations().family() == family) {
            if relative.key() == key || map_runs.contains(&relative.summary().owner) {
                map_runs.extend(relative.map_runs().iter().map(MapRun::key));
                found.push(relative);
            }
        }
        found
    }

    /// Answers this request, with the execution's description, once it has closed.
    pub fn await_close(&mut self, id: RequestId, arn: &str) {
        let caller = Caller::Driver(id);
        let answer = match self.summary(arn) {
            Some(summary) if self.state.scheduler.add_waiter(summary.identity.key, Waiter::Description(caller)) => {
                return;
            }
            Some(summary) => Ok(self.description(&summary)),
            None => Err(ApiError::about("ExecutionDoesNotExist", arn)),
        };
        self.state.outbox.reply(caller, answer);
    }

    /// The number of events that an execution has had.
    pub fn event_count(&self, summary: &Summary) -> u32 {
        self.state.scheduler.get(summary.identity.key).map_or(summary.event_count, |run| run.engine().event_count())
    }

    /// The id of the latest event of an open attempt.
    pub fn latest_event_of(&self, task: TaskId) -> Option<u32> {
        self.state.scheduler.get(task.execution)?.engine().latest_event_of(task.attempt)
    }

    /// An execution's Waits and retry back-offs: the id of the event that entered each one's state, and when it ends.
    pub fn waits(&self, summary: &Summary) -> Vec<(u32, Timestamp)> {
        self.state.scheduler.get(summary.identity.key).map(|run| run.engine().waits()).unwrap_or_default()
    }

    /// Ends those of them that had begun by the event with id `seen`. Returns whether there was any.
    pub fn skip_waits(&mut self, summary: &Summary, seen: u32, wall: Timestamp) -> bool {
        self.change(summary.identity.key, wall, |turn| turn.run.engine_mut().skip_waits(turn.now, seen))
            .unwrap_or(false)
    }

    /// Moves the virtual or manual clock of an execution's family on, through each deadline on the way.
    pub fn advance_clock(&mut self, summary: &Summary, millis: i64, wall: Timestamp) {
        self.state.scheduler.advance_clock(summary.identity.key, millis, wall);
    }

    /// The time on an execution's clock, or at which it closed.
    pub fn time_of(&self, summary: &Summary, wall: Timestamp) -> Timestamp {
        self.state.scheduler.now(summary.identity.key, wall).or(summary.stop_time).unwrap_or(wall)
    }

    /// When, on its own clock, anything in an open execution's family next moves without being told anything.
    pub fn deadline_of(&self, summary: &Summary) -> Option<Timestamp> {
        self.state.scheduler.next_deadline(summary.identity.key)
    }
}

fn open_tasks_of(run: &Run) -> impl Iterator<Item = OpenTask> {
    run.relations().links().iter().filter_map(|&(attempt, link)| {
        if !matches!(link, Link::Queued(_) | Link::Token) {
            return None;
        }
        let call = run.open_call(attempt)?;
        Some(OpenTask {
            execution: call.execution.arn.clone(),
            state: call.state().name.clone(),
            iterations: call.iterations,
            token: call.token?,
            input: call.input,
            queued: link != Link::Token,
        })
    })
}
