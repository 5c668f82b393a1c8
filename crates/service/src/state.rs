//! The owners of the service's data, side by side, so that a rule can borrow several of them at once.

use std::sync::Arc;

use stepwell_asl::Timestamp;

use crate::catalog::{Activities, Machines, Revision};
use crate::error::Answer;
use crate::outbox::Outbox;
use crate::run::{Archive, Families, MapRun, Scheduler, Sleepers};
use crate::sequence::Sequence;
use crate::settings::Settings;
use crate::storage::Storage;
use crate::store::{Store, Summary};
use crate::stubs::Stubber;
use crate::task_queues::TaskQueues;
use crate::work::Binder;

/// Everything that the service knows. Each owner guards its own data, and the rules that involve several owners are
/// functions in `drive` and `api`.
pub(crate) struct ServiceState {
    pub(crate) settings: Settings,
    /// The wall time that the driver last gave.
    pub(crate) wall: Timestamp,
    pub(crate) binder: Option<Box<dyn Binder>>,
    pub(crate) stubs: Stubber,
    pub(crate) storage: Storage,
    pub(crate) sequence: Sequence,
    pub(crate) machines: Machines,
    pub(crate) activities: Activities,
    pub(crate) queues: TaskQueues,
    pub(crate) scheduler: Scheduler,
    pub(crate) sleepers: Sleepers,
    pub(crate) families: Families,
    pub(crate) archive: Archive,
    pub(crate) outbox: Outbox,
}

impl ServiceState {
    /// Loads all but the open executions.
    pub(crate) fn load(settings: Settings, store: Box<dyn Store>, wall: Timestamp) -> Self {
        let mut storage = Storage::new(store);
        let mut queues = TaskQueues::new(&settings);
        Self {
            wall,
            binder: None,
            stubs: Stubber::default(),
            sequence: Sequence::load(&mut storage, settings.seed),
            machines: Machines::load(&mut storage, settings.allow_newer_apis),
            activities: Activities::load(&mut storage),
            scheduler: Scheduler::new(settings.clock),
            sleepers: Sleepers::load(&mut storage, &mut queues),
            queues,
            families: Families::default(),
            archive: Archive::new(wall),
            outbox: Outbox::default(),
            storage,
            settings,
        }
    }

    /// The revision that an execution runs.
    pub(crate) fn revision_of(&mut self, summary: &Summary) -> Answer<Arc<Revision>> {
        self.machines.revision(summary.identity.unlabelled_machine_arn(), summary.revision, &mut self.storage)
    }

    /// Shows `read` the Map Run with this ARN, whether it is open or closed.
    pub(crate) fn read_map_run<T>(&mut self, arn: &str, read: impl FnOnce(&MapRun) -> T) -> Option<T> {
        let saved = MapRun::find(arn, &mut self.storage)?;
        let parent = self.scheduler.get(saved.task().execution);
        let open = parent.and_then(|run| run.map_runs().iter().find(|open| open.key() == saved.key()));
        Some(read(open.unwrap_or(&saved)))
    }

    /// Completes the deletion of a machine, if it is being deleted and has no open execution left.
    pub(crate) fn finish_deleting(&mut self, machine_arn: &str) {
        if let Some(key) = self.machines.remove_if_deleted(machine_arn, &mut self.storage) {
            Archive::forget_all_of(key, &mut self.storage);
        }
    }

    /// Writes what has changed since the last call. A store that ends with the process gets only the new events.
    pub(crate) fn save(&mut self) {
        let is_durable = self.storage.is_durable();
        self.scheduler.for_each_changed(self.wall, |run| {
            run.publish_events(&mut self.storage, &mut self.outbox, self.settings.observe);
            if is_durable {
                run.save(&mut self.storage);
            }
        });
        if is_durable {
            self.sequence.save(&mut self.storage);
        }
        self.machines.save(&mut self.storage);
        self.activities.save(&mut self.storage);
    }
}
