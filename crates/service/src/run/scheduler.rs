//! The open executions: whose turn it is, what time it is for each, and which have changed.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use stepwell_asl::{Text, Timestamp};

use super::open::{Run, Waiter};
use super::timelines::{Demand, TimelineId, Timelines};
use crate::settings::Clock;
use crate::work::TaskId;

/// Holds the open executions.
///
/// To change one, [check it out](Self::check_out), and then either [check it in](Self::check_in) or
/// [retire](Self::retire) it. That is when its timeline learns of its deadline, and when it is marked for saving.
#[derive(Debug)]
pub(crate) struct Scheduler {
    slots: FxHashMap<u64, Slot>,
    /// The executions that can run, in the order of their turns.
    ready: VecDeque<u64>,
    changed: Vec<u64>,
    timelines: Timelines,
    /// The key of the execution that was started or redriven last.
    newest: Option<u64>,
}

#[derive(Debug)]
struct Slot {
    /// It is empty while the execution is checked out.
    run: Option<Box<Run>>,
    timeline: TimelineId,
    /// What the timeline has been told.
    demand: Demand,
    /// It is listed in `changed`.
    is_changed: bool,
}

impl Scheduler {
    pub(crate) fn new(clock: Clock) -> Self {
        Self {
            slots: FxHashMap::default(),
            ready: VecDeque::new(),
            changed: Vec::new(),
            timelines: Timelines::new(clock),
            newest: None,
        }
    }

    /// An open execution that is not checked out.
    pub(crate) fn get(&self, key: u64) -> Option<&Run> {
        self.slots.get(&key)?.run.as_deref()
    }

    /// The open executions that are not checked out and pass a test, oldest first.
    pub(crate) fn all_where(&self, wanted: impl Fn(&Run) -> bool) -> Vec<&Run> {
        let runs = self.slots.values().filter_map(|slot| slot.run.as_deref());
        let mut runs: Vec<&Run> = runs.filter(|run| wanted(run)).collect();
        runs.sort_unstable_by_key(|run| run.key());
        runs
    }

    /// Takes in an execution that is new or redriven, and makes it ready to run.
    pub(crate) fn admit(&mut self, run: Box<Run>, wall: Timestamp) {
        self.newest = Some(run.key());
        self.add_slot(&run, 0, wall);
        self.check_in(run, true, wall);
    }

    /// Takes in an execution as the store has it. It gets a turn, and is written again, only if it has work to do.
    pub(crate) fn admit_loaded(&mut self, run: Box<Run>, wall: Timestamp) {
        self.add_slot(&run, run.relations().clock_lead_millis(), wall);
        let is_ready = run.engine().has_ready_frames() || !run.map_runs().is_empty();
        self.place(run, is_ready, wall);
    }

    fn add_slot(&mut self, run: &Run, lead_millis: i64, wall: Timestamp) {
        let timeline = self.timelines.join(run.relations().clock(), run.engine().now(), lead_millis, wall);
        self.slots.insert(run.key(), Slot { run: None, timeline, demand: Demand::default(), is_changed: false });
    }

    /// Takes an open execution out to change it. Gives the time on its clock as well.
    pub(crate) fn check_out(&mut self, key: u64, wall: Timestamp) -> Option<(Box<Run>, Timestamp)> {
        let slot = self.slots.get_mut(&key)?;
        debug_assert!(slot.run.is_some(), "execution {key} is checked out; it should have been sent a message");
        Some((slot.run.take()?, self.timelines.now(slot.timeline, wall)))
    }

    /// Checks out the execution whose turn it is, after all whose deadlines have come have joined the line.
    pub(crate) fn check_out_next(&mut self, wall: Timestamp) -> Option<(Box<Run>, Timestamp)> {
        while let Some(due) = self.timelines.take_due(wall) {
            for key in due {
                self.set_ready(key, true, wall);
            }
        }
        loop {
            let key = self.ready.pop_front()?;
            // An execution that was stopped while it stood in line has left its place behind.
            if self.slots.get(&key).is_some_and(|slot| slot.demand.is_ready) {
                self.set_ready(key, false, wall);
                return self.check_out(key, wall);
            }
        }
    }

    /// Puts an execution back. If it has more to do at once, it goes to the end of the line.
    pub(crate) fn check_in(&mut self, run: Box<Run>, is_ready: bool, wall: Timestamp) {
        let key = run.key();
        self.place(run, is_ready, wall);
        self.mark_changed(key);
    }

    /// Removes an execution that was checked out and has closed.
    pub(crate) fn retire(&mut self, key: u64, wall: Timestamp) {
        if let Some(slot) = self.slots.remove(&key) {
            self.timelines.leave(slot.timeline, key, slot.demand, wall);
        }
    }

    fn place(&mut self, run: Box<Run>, is_ready: bool, wall: Timestamp) {
        let key = run.key();
        let Some(slot) = self.slots.get_mut(&key) else {
            return debug_assert!(false, "execution {key} was never admitted");
        };
        if is_ready && !slot.demand.is_ready {
            self.ready.push_back(key);
        }
        let is_ready = is_ready || slot.demand.is_ready;
        let demand = Demand {
            // An execution that is about to run needs no alarm to wake it.
            deadline: if is_ready { None } else { run.engine().deadline() },
            is_ready,
            waits_for_real_work: run.waits_for_real_work(),
        };
        self.timelines.update(slot.timeline, key, slot.demand, demand, wall);
        slot.demand = demand;
        slot.run = Some(run);
    }

    fn set_ready(&mut self, key: u64, is_ready: bool, wall: Timestamp) {
        let Some(slot) = self.slots.get_mut(&key) else { return };
        if is_ready && !slot.demand.is_ready {
            self.ready.push_back(key);
        }
        let demand = Demand { deadline: None, is_ready, ..slot.demand };
        self.timelines.update(slot.timeline, key, slot.demand, demand, wall);
        slot.demand = demand;
    }

    fn mark_changed(&mut self, key: u64) -> Option<&mut Run> {
        let slot = self.slots.get_mut(&key)?;
        if !slot.is_changed {
            slot.is_changed = true;
            self.changed.push(key);
        }
        slot.run.as_deref_mut()
    }

    /// Shows `save` each open execution that has changed since the last call.
    pub(crate) fn for_each_changed(&mut self, wall: Timestamp, mut save: impl FnMut(&mut Run)) {
        for key in self.changed.drain(..) {
            let Some(slot) = self.slots.get_mut(&key) else { continue };
            let Some(run) = &mut slot.run else { continue };
            slot.is_changed = false;
            let lead_millis = self.timelines.now(slot.timeline, wall).millis().saturating_sub(wall.millis());
            run.relations_mut().set_clock_lead_millis(lead_millis.max(0));
            save(run);
        }
    }

    /// Has `parent` told when an execution closes. Returns false if that execution is not open.
    pub(crate) fn add_parent(&mut self, key: u64, parent: TaskId) -> bool {
        self.mark_changed(key).map(|run| run.relations_mut().add_parent(parent)).is_some()
    }

    /// Has a caller answered when an execution closes. Returns false if that execution is not open.
    pub(crate) fn add_waiter(&mut self, key: u64, waiter: Waiter) -> bool {
        let run = self.slots.get_mut(&key).and_then(|slot| slot.run.as_mut());
        run.map(|run| run.add_waiter(waiter)).is_some()
    }

    /// Counts an invocation of a state in an open execution. Returns how many there were before it.
    pub(crate) fn count_invocation(&mut self, key: u64, state: &Text) -> Option<u32> {
        Some(self.mark_changed(key)?.relations_mut().count_invocation(state))
    }

    /// The time on an open execution's clock.
    pub(crate) fn now(&self, key: u64, wall: Timestamp) -> Option<Timestamp> {
        Some(self.timelines.now(self.slots.get(&key)?.timeline, wall))
    }

    /// Whether an open execution has a deadline that its clock has left behind.
    pub(crate) fn is_overdue(&self, key: u64, wall: Timestamp) -> bool {
        let deadline = self.get(key).and_then(|run| run.engine().deadline());
        deadline.zip(self.now(key, wall)).is_some_and(|(deadline, now)| deadline < now)
    }

    /// When, on an open execution's clock, anything that shares that clock next moves unprompted.
    pub(crate) fn next_deadline(&self, key: u64) -> Option<Timestamp> {
        self.timelines.next_deadline(self.slots.get(&key)?.timeline)
    }

    /// Moves an open execution's virtual or manual clock on, through each deadline on the way.
    pub(crate) fn advance_clock(&mut self, key: u64, millis: i64, wall: Timestamp) {
        if let Some(slot) = self.slots.get(&key) {
            self.timelines.advance(slot.timeline, millis, wall);
        }
    }

    pub(crate) fn newest(&self) -> Option<u64> {
        self.newest
    }

    pub(crate) fn clocks(&self) -> Vec<u64> {
        self.timelines.clocks()
    }

    /// The time on a clock, unless it is the wall's or no open execution runs on it.
    pub(crate) fn time_on(&self, clock: u64, wall: Timestamp) -> Option<Timestamp> {
        self.timelines.time_on(clock, wall)
    }

    /// Keeps a virtual clock from jumping, until a matching [`release_clock`](Self::release_clock).
    pub(crate) fn hold_clock(&mut self, clock: u64, wall: Timestamp) {
        self.timelines.change_holds(clock, 1, wall);
    }

    pub(crate) fn release_clock(&mut self, clock: u64, wall: Timestamp) {
        self.timelines.change_holds(clock, -1, wall);
    }

    /// The wall time at which a deadline next comes.
    pub(crate) fn next_alarm(&self) -> Option<Timestamp> {
        self.timelines.next_alarm()
    }
}
