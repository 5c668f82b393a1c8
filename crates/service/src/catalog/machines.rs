//! The state machines that exist, and their earlier revisions.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use stepwell_asl::Text;

use super::machine::Machine;
use super::revision::Revision;
use super::tags::Tags;
use crate::error::{Answer, ApiError};
use crate::storage::{Record, Records, Storage};

/// How many earlier revisions stay compiled although no open execution uses them. An alias that routes to an old
/// version would otherwise have it compiled again for each start.
const RECENT_REVISIONS: usize = 16;

/// The machines of all regions. Every change reaches storage by the next [`save`](Self::save).
///
/// Only current revisions are always in memory. An earlier one is read from storage when it is asked for. A store
/// that ends with the process is given a revision only when that stops being current.
#[derive(Debug, Default)]
pub(crate) struct Machines {
    by_arn: BTreeMap<Text, Machine>,
    changed: BTreeSet<Text>,
    /// The earlier revisions that something may still hold, so that all its holders share one program.
    earlier: FxHashMap<u64, Weak<Revision>>,
    recent: VecDeque<Arc<Revision>>,
    /// The setting of this name, which stored definitions are compiled with.
    allow_newer_apis: bool,
}

impl Machines {
    pub(crate) fn load(storage: &mut Storage, allow_newer_apis: bool) -> Self {
        let mut machines = Self { allow_newer_apis, ..Self::default() };
        let all_stored: Vec<_> = storage.read_each(Records::Machines).collect();
        for stored in all_stored {
            if let Some(machine) = Machine::load(stored, storage, allow_newer_apis) {
                machines.by_arn.insert(machine.arn().clone(), machine);
            }
        }
        machines
    }

    pub(crate) fn save(&mut self, storage: &mut Storage) {
        for arn in std::mem::take(&mut self.changed) {
            match self.by_arn.get(&arn) {
                Some(machine) => machine.save(storage),
                None => storage.delete(Record::Machine { arn: &arn }),
            }
        }
    }

    pub(crate) fn find(&self, arn: &str) -> Option<&Machine> {
        self.by_arn.get(arn)
    }

    pub(crate) fn get(&self, arn: &str) -> Answer<&Machine> {
        self.find(arn).ok_or_else(|| ApiError::no_such_machine(arn))
    }

    /// A machine that is not being deleted.
    pub(crate) fn get_active(&self, arn: &str) -> Answer<&Machine> {
        let machine = self.get(arn)?;
        if machine.is_deleting() { Err(ApiError::machine_is_deleting(arn)) } else { Ok(machine) }
    }

    /// A machine to change.
    pub(crate) fn get_mut(&mut self, arn: &str) -> Answer<&mut Machine> {
        let machine = self.by_arn.get_mut(arn).ok_or_else(|| ApiError::no_such_machine(arn))?;
        self.changed.insert(machine.arn().clone());
        Ok(machine)
    }

    /// The machines whose ARNs sort after this text, in that order.
    pub(crate) fn after(&self, text: &str) -> impl Iterator<Item = &Machine> {
        self.by_arn.range::<str, _>((Bound::Excluded(text), Bound::Unbounded)).map(|(_, machine)| machine)
    }

    /// Adds the machine that `first` is the first revision of.
    pub(crate) fn add(&mut self, key: u64, first: Revision, tags: Tags, storage: &mut Storage) {
        if storage.is_durable() {
            first.save(storage);
        }
        let machine = Machine::new(key, Arc::new(first), tags);
        self.changed.insert(machine.arn().clone());
        self.by_arn.insert(machine.arn().clone(), machine);
    }

    /// Makes `next` the current revision of its machine.
    pub(crate) fn revise(&mut self, next: Revision, storage: &mut Storage) -> Answer<()> {
        let machine = self.get_mut(&next.machine_arn)?;
        if storage.is_durable() {
            next.save(storage);
        }
        let was_used = machine.is_current_revision_used();
        let previous = machine.replace_revision(Arc::new(next));
        if !was_used {
            storage.delete(previous.record());
            return Ok(());
        }
        if !storage.is_durable() {
            previous.save(storage);
        }
        self.remember(previous);
        Ok(())
    }

    /// Any revision of a machine, to which a version or an execution refers.
    pub(crate) fn revision(&mut self, machine_arn: &str, key: u64, storage: &mut Storage) -> Answer<Arc<Revision>> {
        let current = self.get(machine_arn)?.current();
        if current.key == key {
            return Ok(Arc::clone(current));
        }
        if let Some(held) = self.earlier.get(&key).and_then(Weak::upgrade) {
            return Ok(held);
        }
        let loaded = Revision::load(storage, machine_arn, key, self.allow_newer_apis);
        let loaded = Arc::new(loaded.ok_or_else(ApiError::no_such_resource)?);
        self.remember(Arc::clone(&loaded));
        Ok(loaded)
    }

    fn remember(&mut self, revision: Arc<Revision>) {
        if self.recent.len() == RECENT_REVISIONS {
            self.recent.pop_front();
        }
        self.earlier.retain(|_, earlier| earlier.strong_count() > 0);
        self.earlier.insert(revision.key, Arc::downgrade(&revision));
        self.recent.push_back(revision);
    }

    /// Notes that an execution of this revision has been started, redriven or loaded.
    pub(crate) fn execution_opened(&mut self, revision: &Revision) {
        let Some(machine) = self.by_arn.get_mut(&revision.machine_arn) else { return };
        machine.count_opened_execution();
        if machine.current().key == revision.key && !machine.is_current_revision_used() {
            machine.use_current_revision();
            self.changed.insert(machine.arn().clone());
        }
    }

    pub(crate) fn execution_closed(&mut self, revision: &Revision) {
        if let Some(machine) = self.by_arn.get_mut(&revision.machine_arn) {
            machine.count_closed_execution();
        }
    }

    /// Removes a machine that is being deleted and has no open execution left. Returns its key if it did.
    pub(crate) fn remove_if_deleted(&mut self, arn: &str, storage: &mut Storage) -> Option<u64> {
        let machine = self.by_arn.get(arn)?;
        if !machine.is_deleting() || machine.has_open_executions() {
            return None;
        }
        let (arn, machine) = self.by_arn.remove_entry(arn)?;
        storage.delete_all(Records::Revisions { machine_arn: &arn });
        self.changed.insert(arn);
        Some(machine.key())
    }
}
