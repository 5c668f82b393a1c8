//! One clock for each execution tree: wall time plus whatever the tree has skipped.
//!
//! In virtual time a clock jumps to its next deadline when a timer is running and no task is out.
//! It does not jump for an execution's timeout alone, since that execution awaits a signal.

use std::collections::{BTreeSet, HashMap};

use stepwell_asl::Timestamp;

use crate::execution::Serial;
use crate::pending::{Class, Handle, Pending};

#[derive(Debug)]
pub(crate) struct Clocks {
    virtual_time: bool,
    trees: HashMap<Serial, Clock>,
    /// When each tree next needs attention, in wall time.
    wakes: BTreeSet<(Timestamp, Serial)>,
}

#[derive(Debug, Default)]
struct Clock {
    skipped_millis: i64,
    deadlines: BTreeSet<(Timestamp, Handle)>,
    tasks: isize,
    timers: isize,
}

impl Clock {
    fn wake(&self, virtual_time: bool) -> Option<Timestamp> {
        let &(deadline, _) = self.deadlines.first()?;
        let jumps = virtual_time && self.tasks == 0 && self.timers > 0;
        Some(if jumps { Timestamp::default() } else { deadline.plus_millis(-self.skipped_millis) })
    }
}

impl Clocks {
    pub(crate) fn new(virtual_time: bool) -> Self {
        Self { virtual_time, trees: HashMap::new(), wakes: BTreeSet::new() }
    }

    pub(crate) fn time(&self, tree: Serial, now: Timestamp) -> Timestamp {
        now.plus_millis(self.skipped(tree).unwrap_or_default())
    }

    /// The milliseconds that a tree has skipped, if any.
    pub(crate) fn skipped(&self, tree: Serial) -> Option<i64> {
        self.trees.get(&tree).map(|clock| clock.skipped_millis).filter(|&millis| millis > 0)
    }

    pub(crate) fn skip(&mut self, tree: Serial, millis: i64) {
        self.change(tree, |clock| clock.skipped_millis += millis);
    }

    pub(crate) fn track(&mut self, tree: Serial, handle: Handle, pending: &Pending, present: bool) {
        self.change(tree, |clock| {
            let step = if present { 1 } else { -1 };
            match pending.class() {
                Class::Decision | Class::Activity | Class::Lambda => clock.tasks += step,
                Class::Timer => clock.timers += step,
                Class::Lifetime | Class::Child => {}
            }
            match pending.deadline() {
                Some((time, _)) if present => clock.deadlines.insert((time, handle)),
                Some((time, _)) => clock.deadlines.remove(&(time, handle)),
                None => false,
            };
        });
    }

    /// Drops a tree's clock if none of its executions is open. Each open one has a deadline.
    pub(crate) fn release(&mut self, tree: Serial) {
        if self.trees.get(&tree).is_some_and(|clock| clock.deadlines.is_empty()) {
            self.trees.remove(&tree);
        }
    }

    pub(crate) fn next_wake(&self) -> Option<Timestamp> {
        self.wakes.first().map(|&(time, _)| time)
    }

    /// Something whose deadline has come, with its tree, jumping that tree's clock if need be.
    pub(crate) fn next_due(&mut self, now: Timestamp) -> Option<(Serial, Handle)> {
        let &(_, tree) = self.wakes.first().filter(|(wake, _)| *wake <= now)?;
        let &(deadline, handle) = self.trees.get(&tree)?.deadlines.first()?;
        self.skip(tree, (deadline.millis() - self.time(tree, now).millis()).max(0));
        Some((tree, handle))
    }

    fn change(&mut self, tree: Serial, change: impl FnOnce(&mut Clock)) {
        let clock = self.trees.entry(tree).or_default();
        if let Some(wake) = clock.wake(self.virtual_time) {
            self.wakes.remove(&(wake, tree));
        }
        change(clock);
        self.wakes.extend(clock.wake(self.virtual_time).map(|wake| (wake, tree)));
    }
}
