//! Where activity tasks wait for workers, and workers for tasks.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stepwell_asl::{Text, Timestamp, object};
use stepwell_parts::{DroppedPolls, LongPolls, MAX_POLLS_PER_QUEUE, TooManyPolls};

use crate::error::{Answer, ApiError};
use crate::outbox::{Caller, Outbox};
use crate::settings::Settings;
use crate::work::TaskId;

/// A `GetActivityTask` call that is to be given a task.
#[derive(Debug)]
pub(crate) struct Worker {
    /// Who gets the answer. It is `None` if the client has hung up.
    pub(crate) caller: Option<Caller>,
    pub(crate) name: Option<Text>,
}

/// Each activity's line of tasks and line of polls, of which at least one is always empty.
///
/// Neither is stored. A restart ends the polls, and each execution is stored with the places of its own tasks.
#[derive(Debug)]
pub(crate) struct TaskQueues {
    /// By activity, and then by place in line.
    tasks: FxHashMap<Text, BTreeMap<u64, TaskId>>,
    activity_by_place: FxHashMap<u64, Text>,
    /// Each poll keeps its worker's name.
    polls: LongPolls<Text, Caller, Option<Text>>,
}

impl TaskQueues {
    pub(crate) fn new(settings: &Settings) -> Self {
        let dropped_polls = if settings.deliver_to_dropped_polls { DroppedPolls::Keep } else { DroppedPolls::Remove };
        Self {
            tasks: FxHashMap::default(),
            activity_by_place: FxHashMap::default(),
            polls: LongPolls::new(settings.poll_time, dropped_polls),
        }
    }

    /// Puts a task in line. Places are unique over all activities, and a lower one is served first.
    pub(crate) fn add_task(&mut self, activity: &Text, place: u64, task: TaskId) {
        self.tasks.entry(activity.clone()).or_default().insert(place, task);
        self.activity_by_place.insert(place, activity.clone());
    }

    /// Takes the task at this place out of its line, if it is still there.
    pub(crate) fn remove_task(&mut self, place: u64) -> Option<TaskId> {
        let activity = self.activity_by_place.remove(&place)?;
        let line = self.tasks.get_mut(&activity)?;
        let task = line.remove(&place);
        if line.is_empty() {
            self.tasks.remove(&activity);
        }
        task
    }

    /// Takes the task that has waited longest.
    pub(crate) fn take_task(&mut self, activity: &str) -> Option<TaskId> {
        let (&place, _) = self.tasks.get(activity)?.first_key_value()?;
        self.remove_task(place)
    }

    pub(crate) fn task_count(&self, activity: &str) -> usize {
        self.tasks.get(activity).map_or(0, BTreeMap::len)
    }

    /// Holds a poll until a task comes or its time is up.
    pub(crate) fn add_poll(
        &mut self,
        activity: &Text,
        caller: Caller,
        name: Option<Text>,
        wall: Timestamp,
    ) -> Answer<()> {
        self.polls.add(activity.clone(), caller, name, wall).map_err(|TooManyPolls| {
            let message = format!("The activity {activity} already has {MAX_POLLS_PER_QUEUE} open polls");
            ApiError::new("ActivityWorkerLimitExceeded", message)
        })
    }

    /// Takes the worker that has waited longest.
    pub(crate) fn take_worker(&mut self, activity: &str) -> Option<Worker> {
        let poll = self.polls.take_next(activity)?;
        Some(Worker { caller: poll.caller, name: poll.details })
    }

    pub(crate) fn poll_count(&self, activity: &str) -> usize {
        self.polls.count(activity)
    }

    /// Notes that a caller no longer waits for its answer.
    pub(crate) fn abandon_poll(&mut self, caller: Caller) {
        self.polls.abandon(caller);
    }

    /// When, by the wall, the oldest poll's time is up.
    pub(crate) fn next_expiry(&self) -> Option<Timestamp> {
        self.polls.next_expiry()
    }

    /// Answers as empty the polls whose time is up at `wall`.
    pub(crate) fn expire_polls(&mut self, wall: Timestamp, outbox: &mut Outbox) {
        while let Some(poll) = self.polls.take_expired(wall) {
            if let Some(caller) = poll.caller {
                outbox.reply(caller, Ok(object! {}));
            }
        }
    }
}
