//! Open executions that were asleep when the service last stopped, and have not been loaded since.
//!
//! An execution that only waits for a time, or for clients to answer its tasks, is stored under a key that says so. A
//! start reads nothing but those keys, so it is quick however many there are. Each execution is loaded when its time
//! comes, when a worker takes its task, or when someone asks for it.

use stepwell_asl::Timestamp;
use stepwell_parts::Alarms;

use crate::sleep::AwaitedTask;
use crate::storage::Storage;
use crate::task_queues::TaskQueues;
use crate::work::TaskId;

#[derive(Debug, Default)]
pub(crate) struct Sleepers {
    /// By execution.
    alarms: Alarms<u64>,
    /// Those that wait for a task. Some may have been loaded since.
    with_tasks: Vec<u64>,
}

impl Sleepers {
    /// Finds the sleepers, and puts their activity tasks back in line.
    pub(crate) fn load(storage: &mut Storage, queues: &mut TaskQueues) -> Self {
        let mut alarms = Vec::new();
        let mut with_tasks = Vec::new();
        for (execution, sleep) in storage.sleepers() {
            alarms.push((execution, sleep.until));
            if !sleep.tasks.is_empty() {
                with_tasks.push(execution);
            }
            for task in sleep.tasks {
                if let AwaitedTask::Queued(activity, place, attempt) = task {
                    queues.add_task(&activity, place, TaskId { execution, attempt });
                }
            }
        }
        Self { alarms: alarms.into_iter().collect(), with_tasks }
    }

    /// When, by the wall, the first one wakes.
    pub(crate) fn next_alarm(&self) -> Option<Timestamp> {
        self.alarms.earliest()
    }

    /// The one that should have woken first, if the time of any has come.
    pub(crate) fn first_due(&self, wall: Timestamp) -> Option<u64> {
        self.alarms.due(wall).next()
    }

    /// Gives those that wait for a task. The caller must load them all.
    pub(crate) fn take_all_with_tasks(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.with_tasks)
    }

    /// Takes one out to be loaded. Gives the time under which it is stored, or `None` if it is no sleeper.
    pub(crate) fn take(&mut self, execution: u64) -> Option<Timestamp> {
        let until = self.alarms.get(execution)?;
        self.alarms.set(execution, None);
        Some(until)
    }
}
