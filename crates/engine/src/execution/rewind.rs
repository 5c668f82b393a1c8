//! Handing a slow JSONata expression to the driver, so that the engine never keeps it waiting for long.
//!
//! A state cannot be suspended halfway. So what met the expression is taken back whole, and is done again once the
//! result is at hand. None of this is stored: a restored execution just meets the expression again.
//!
//! Meanwhile the execution is *frozen*: its clock, its generator and its serial numbers stand still, so that the second
//! try asks exactly what the first did. Answers to its tasks are stored with their times, and taken in order afterwards.

use rustc_hash::FxHashMap;
use stepwell_asl::{FinishedQuery, SlowQuery, Timestamp};

use super::{Execution, Vitals};
use crate::Inspection;
use crate::frame::{Frame, FrameId};

#[derive(Debug, Default)]
pub(super) struct SlowQueries {
    change: Option<Change>,
    pause: Pause,
    /// By the frame whose change asked for them. They are dropped once that change is made.
    finished: FxHashMap<FrameId, Vec<FinishedQuery>>,
    /// When the latest answer that was put off is to be taken.
    latest_answer: Timestamp,
}

/// A change to one frame, and whatever follows from it, that may yet be taken back.
#[derive(Debug, Default)]
struct Change {
    /// The frames that it has touched, as they were before; `None` for a new one.
    originals: FxHashMap<FrameId, Option<Frame>>,
    /// The results that earlier tries asked for, and the positions of those that this try has passed.
    finished: Vec<FinishedQuery>,
    passed: Vec<usize>,
    met: Option<SlowQuery>,
}

#[derive(Debug, Default)]
enum Pause {
    #[default]
    None,
    /// For this frame's query, which is here until the driver takes it.
    Blocked(FrameId, Option<SlowQuery>),
    /// The result has come, and the next step will use it.
    Unblocked,
}

/// All else that a change may alter.
struct Checkpoint {
    vitals: Vitals,
    events: usize,
    effects: usize,
    decisions: usize,
    computed_bytes: usize,
    inspection: Option<Inspection>,
}

impl SlowQueries {
    /// Takes over a query, or gives it back to be finished on the spot.
    pub(super) fn postpone(&mut self, query: SlowQuery) -> Option<SlowQuery> {
        let Some(change) = &mut self.change else { return Some(query) };
        // If the field's data changed while it was being evaluated, it might do so for ever.
        let mut results = change.finished.iter().enumerate();
        let outdated = results.find(|(at, result)| result.has_the_field_of(&query) && !change.passed.contains(at));
        if let Some((position, _)) = outdated {
            change.passed.push(position);
            return Some(query);
        }
        change.met.get_or_insert(query);
        None
    }

    pub(super) fn finished(&self) -> &[FinishedQuery] {
        self.change.as_ref().map_or(&[], |change| &change.finished)
    }

    pub(super) fn use_finished(&mut self, position: usize) -> Option<FinishedQuery> {
        let change = self.change.as_mut()?;
        change.passed.push(position);
        change.finished.get(position).cloned()
    }
}

impl Execution {
    /// From now on the execution does not evaluate slow JSONata itself. It blocks, and the driver is to
    /// [take the query](Self::take_slow_query), finish it, and [pass the result in](Self::unblock).
    pub fn hand_out_slow_queries(&mut self) {
        if self.program.uses_jsonata() {
            self.slow.get_or_insert_default();
        }
    }

    /// Whether no state can run before [`unblock`](Self::unblock) is called. Reports are still taken.
    pub fn is_blocked(&self) -> bool {
        self.slow.as_ref().is_some_and(|slow| matches!(slow.pause, Pause::Blocked(..)))
    }

    /// The query that has blocked it since the last call.
    pub fn take_slow_query(&mut self) -> Option<SlowQuery> {
        let Pause::Blocked(_, query) = &mut self.slow.as_mut()?.pause else { return None };
        query.take()
    }

    /// Takes the result of the query that it is blocked by.
    pub fn unblock(&mut self, result: FinishedQuery) {
        if let Some(slow) = &mut self.slow
            && let Pause::Blocked(frame, _) = slow.pause
        {
            slow.finished.entry(frame).or_default().push(result);
            slow.pause = Pause::Unblocked;
        }
    }

    pub(super) fn is_frozen(&self) -> bool {
        self.slow.as_ref().is_some_and(|slow| !matches!(slow.pause, Pause::None))
    }

    pub(super) fn thaw(&mut self) {
        if let Some(slow) = &mut self.slow {
            slow.pause = Pause::None;
        }
    }

    /// Whether a slow query may have kept it from something that was due by `now`.
    pub(super) fn is_behind(&self, now: Timestamp) -> bool {
        let due = self.slow.as_ref().zip(self.timers.first());
        self.is_frozen() || due.is_some_and(|(slow, (at, ..))| *at <= now.max(slow.latest_answer))
    }

    /// When to take an answer that has come at `now`: after the step that is blocked, and after earlier answers.
    pub(super) fn place_in_line(&mut self, now: Timestamp) -> Timestamp {
        let earliest = if self.is_frozen() { self.vitals.now.plus_millis(1) } else { self.vitals.now };
        let Some(slow) = &mut self.slow else { return now };
        slow.latest_answer = now.max(earliest).max(slow.latest_answer.plus_millis(1));
        slow.latest_answer
    }

    /// Makes a change to a frame. If that meets a slow query, it is taken back and the execution blocks.
    pub(super) fn or_block<T>(&mut self, id: FrameId, change: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let query = match self.tentatively(id, change) {
            Ok(result) => return Some(result),
            Err(query) => query,
        };
        self.slow.as_mut()?.pause = Pause::Blocked(id, Some(*query));
        None
    }

    /// Makes a change to a frame, unless it meets a slow query.
    pub(super) fn tentatively<T>(
        &mut self,
        id: FrameId,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Box<SlowQuery>> {
        let Some(slow) = &mut self.slow else { return Ok(change(self)) };
        slow.change = Some(Change { finished: slow.finished.remove(&id).unwrap_or_default(), ..Change::default() });
        let checkpoint = Checkpoint {
            vitals: self.vitals.clone(),
            events: self.events.len(),
            effects: self.effects.len(),
            decisions: self.decisions.as_ref().map_or(0, Vec::len),
            computed_bytes: self.computed_bytes,
            inspection: self.inspection().cloned(),
        };
        let result = change(self);
        let Some(slow) = &mut self.slow else { return Ok(result) };
        let Some(Change { originals, finished, met: Some(query), .. }) = slow.change.take() else { return Ok(result) };
        slow.finished.insert(id, finished);
        self.rewind(checkpoint, originals);
        Err(Box::new(query))
    }

    /// To be called before a frame is changed, made or dropped.
    pub(super) fn remember(&mut self, id: FrameId) {
        let Some(change) = self.slow.as_mut().and_then(|slow| slow.change.as_mut()) else { return };
        change.originals.entry(id).or_insert_with(|| self.frames.get(&id).map(|frame| frame.with_state(frame.state)));
    }

    fn rewind(&mut self, checkpoint: Checkpoint, originals: FxHashMap<FrameId, Option<Frame>>) {
        self.vitals = checkpoint.vitals;
        self.events.truncate(checkpoint.events);
        self.effects.truncate(checkpoint.effects);
        self.decisions.iter_mut().for_each(|decisions| decisions.truncate(checkpoint.decisions));
        self.computed_bytes = checkpoint.computed_bytes;
        self.inspect(|inspection| *inspection = checkpoint.inspection.unwrap_or_default());
        let untouched = std::mem::take(&mut self.frames).into_values().filter(|it| !originals.contains_key(&it.id));
        let mut frames: Vec<Frame> = untouched.map(|frame| frame.with_state(frame.state)).collect();
        frames.extend(originals.into_values().flatten());
        let rebuilt = self.rebuild(frames);
        debug_assert!(rebuilt.is_some(), "these frames made a tree before the change");
    }
}
