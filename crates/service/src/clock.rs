//! Real and virtual time.
//!
//! Executions that started one another share a timeline. Under the real clock all share one, which follows the
//! wall. A virtual timeline runs at wall speed only while real work is out. Otherwise it stands still while states
//! run, so that a run is repeatable, and then jumps to its next deadline.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use stepwell_asl::Timestamp;

/// How time passes for executions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Clock {
    /// As on the wall.
    #[default]
    Real,
    /// Waits and retries take no real time.
    Virtual,
    /// Time stands still until it is advanced by hand.
    Manual,
}

/// What one execution contributes to its timeline.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Standing {
    pub(crate) deadline: Option<Timestamp>,
    /// It is ready to run.
    pub(crate) busy: bool,
    /// It waits for real work.
    pub(crate) outside: bool,
}

#[derive(Debug)]
struct Timeline {
    /// The time at `ticking_since`, or simply the time while it stands still.
    base: Timestamp,
    ticking_since: Option<Timestamp>,
    /// Under the manual clock, how far it may jump.
    horizon: Timestamp,
    members: usize,
    busy: usize,
    outside: usize,
    deadlines: BTreeSet<(Timestamp, u64)>,
    /// The wall time under which it is filed in `alarms`.
    alarm: Option<Timestamp>,
}

const EPOCH: Timestamp = Timestamp::from_millis(0);

fn shift(time: Timestamp, from: Timestamp, to: Timestamp) -> Timestamp {
    time.plus_millis(to.millis().saturating_sub(from.millis()))
}

impl Timeline {
    fn now(&self, wall: Timestamp) -> Timestamp {
        self.ticking_since.map_or(self.base, |since| shift(self.base, since, wall.max(since)))
    }
}

#[derive(Debug)]
pub(crate) struct Timelines {
    clock: Clock,
    by_tree: FxHashMap<u64, Timeline>,
    /// When, by the wall, each timeline next has something due.
    alarms: BTreeSet<(Timestamp, u64)>,
}

impl Timelines {
    pub(crate) fn new(clock: Clock) -> Self {
        Self { clock, by_tree: FxHashMap::default(), alarms: BTreeSet::new() }
    }

    fn key(&self, tree: u64) -> u64 {
        if self.clock == Clock::Real { 0 } else { tree }
    }

    /// Adds an execution to a tree's timeline, which from then on shows at least `time`.
    pub(crate) fn join(&mut self, tree: u64, time: Timestamp) {
        let real = self.clock == Clock::Real;
        let timeline = self.by_tree.entry(self.key(tree)).or_insert_with(|| Timeline {
            base: EPOCH,
            ticking_since: real.then_some(EPOCH),
            horizon: time,
            members: 0,
            busy: 0,
            outside: 0,
            deadlines: BTreeSet::new(),
            alarm: None,
        });
        timeline.members += 1;
        if timeline.ticking_since.is_none() {
            timeline.base = timeline.base.max(time);
        }
    }

    /// Removes an execution, whose standing must be the default again.
    pub(crate) fn leave(&mut self, tree: u64) {
        let key = self.key(tree);
        let Some(timeline) = self.by_tree.get_mut(&key) else { return };
        timeline.members -= 1;
        if timeline.members == 0 {
            self.by_tree.remove(&key);
        }
    }

    pub(crate) fn now(&self, tree: u64, wall: Timestamp) -> Timestamp {
        self.by_tree.get(&self.key(tree)).map_or(wall, |timeline| timeline.now(wall))
    }

    pub(crate) fn next_deadline(&self, tree: u64) -> Option<Timestamp> {
        self.by_tree.get(&self.key(tree))?.deadlines.first().map(|(at, _)| *at)
    }

    /// Lets a tree's time move on by this much, through each deadline on the way, even while work is out.
    pub(crate) fn advance(&mut self, tree: u64, millis: i64, wall: Timestamp) {
        let key = self.key(tree);
        if let Some(timeline) = self.by_tree.get_mut(&key) {
            timeline.horizon = shift(timeline.now(wall), EPOCH, Timestamp::from_millis(millis));
            self.set_alarm(key, wall);
        }
    }

    /// Records that an execution's standing has changed.
    pub(crate) fn update(&mut self, tree: u64, execution: u64, old: Standing, new: Standing, wall: Timestamp) {
        let key = self.key(tree);
        let Some(timeline) = self.by_tree.get_mut(&key).filter(|_| old != new) else { return };
        if old.deadline != new.deadline {
            old.deadline.map(|at| timeline.deadlines.remove(&(at, execution)));
            timeline.deadlines.extend(new.deadline.map(|at| (at, execution)));
        }
        timeline.busy = timeline.busy + usize::from(new.busy) - usize::from(old.busy);
        timeline.outside = timeline.outside + usize::from(new.outside) - usize::from(old.outside);
        if self.clock == Clock::Virtual && timeline.ticking_since.is_some() != (timeline.outside > 0) {
            timeline.base = timeline.now(wall);
            timeline.ticking_since = (timeline.outside > 0).then_some(wall);
        }
        self.set_alarm(key, wall);
    }

    fn set_alarm(&mut self, key: u64, wall: Timestamp) {
        let Some(timeline) = self.by_tree.get_mut(&key) else { return };
        let next = timeline.deadlines.first().map(|(at, _)| *at);
        let idle = timeline.busy == 0;
        let may_jump =
            idle && (timeline.horizon > timeline.now(wall) || (self.clock == Clock::Virtual && timeline.outside == 0));
        let alarm = next.and_then(|next| match timeline.ticking_since {
            _ if may_jump && self.clock != Clock::Real => Some(EPOCH),
            Some(since) => Some(shift(since, timeline.base, next)),
            None => (next <= timeline.base).then_some(EPOCH),
        });
        if alarm != timeline.alarm {
            timeline.alarm.map(|at| self.alarms.remove(&(at, key)));
            self.alarms.extend(alarm.map(|at| (at, key)));
            timeline.alarm = alarm;
        }
    }

    /// The wall time at which [`due`](Self::due) next has something to say.
    pub(crate) fn next_alarm(&self) -> Option<Timestamp> {
        self.alarms.first().map(|(at, _)| *at)
    }

    /// The executions of one timeline whose deadlines have come, after any jump that it may make.
    /// `None` if no timeline has anything due.
    pub(crate) fn due(&mut self, wall: Timestamp) -> Option<Vec<u64>> {
        let &(alarm, key) = self.alarms.first().filter(|(at, _)| *at <= wall)?;
        let timeline = self.by_tree.get_mut(&key)?;
        let (next, now) = (timeline.deadlines.first()?.0, timeline.now(wall));
        if alarm == EPOCH && next > now {
            let free = self.clock == Clock::Virtual && timeline.outside == 0;
            timeline.base = if free { next } else { next.min(timeline.horizon).max(now) };
            timeline.ticking_since = timeline.ticking_since.and(Some(wall));
        }
        let due =
            timeline.deadlines.range(..=(timeline.now(wall), u64::MAX)).map(|(_, execution)| *execution).collect();
        self.set_alarm(key, wall);
        Some(due)
    }
}
