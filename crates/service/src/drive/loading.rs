//! Taking in the executions that were open when the service last stopped. Any damage is reported to the store.

use stepwell_asl::{Interner, Timestamp};

use super::launch::{self, Newcomer};
use super::tasks;
use crate::catalog::Machine;
use crate::settings::Clock;
use crate::state::ServiceState;
use crate::storage::Records;
use crate::store::{Order, Status};

/// Loads all but those that can sleep on.
pub(crate) fn load_at_start(service: &mut ServiceState) {
    let mut keys: Vec<u64> = service.storage.read_each(Records::Open).collect();
    keys.sort_unstable();
    let mut interner = Interner::default();
    for key in keys {
        let Some(mut newcomer) = load(service, key, &mut interner) else { return };
        tasks::resume(&mut newcomer.run, &mut service.queues, &mut service.outbox);
        launch::admit_loaded(service, newcomer);
    }
    // A virtual clock jumps to the end of a sleep at once.
    if service.settings.clock != Clock::Real {
        while wake_next(service, Timestamp::from_millis(i64::MAX)) {}
    }
    let deleting = service.machines.after("").filter(|machine| machine.is_deleting());
    for machine_key in deleting.map(Machine::key).collect::<Vec<_>>() {
        wake_all_of(service, machine_key);
    }
}

/// Loads an execution, if it is a sleeper.
pub(crate) fn wake(service: &mut ServiceState, key: u64) {
    let Some(until) = service.sleepers.take(key) else { return };
    let Some(mut newcomer) = load(service, key, &mut Interner::default()) else { return };
    newcomer.run.note_slept_until(until);
    launch::admit_loaded(service, newcomer);
}

/// Loads one sleeper whose time has come. Returns whether there was any.
pub(crate) fn wake_next(service: &mut ServiceState, wall: Timestamp) -> bool {
    let Some(key) = service.sleepers.first_due(wall) else { return false };
    wake(service, key);
    true
}

/// Loads the sleepers that wait for a task.
pub(crate) fn wake_all_with_tasks(service: &mut ServiceState) {
    for key in service.sleepers.take_all_with_tasks() {
        wake(service, key);
    }
}

/// Loads a machine's sleepers. One that is being deleted waits for its executions, and counts only the loaded ones.
pub(crate) fn wake_all_of(service: &mut ServiceState, machine_key: u64) {
    if service.sleepers.next_alarm().is_none() {
        return;
    }
    for open in service.storage.store().listings(machine_key, Some(Status::Running), Order::After(0), usize::MAX) {
        wake(service, open.identity.key);
    }
}

fn load(service: &mut ServiceState, key: u64, interner: &mut Interner) -> Option<Newcomer> {
    let Some(summary) = service.storage.store().execution(key) else {
        service.storage.store().report_damage(&format!("the open execution {key} is missing"));
        return None;
    };
    launch::load(service, summary, interner)
}
