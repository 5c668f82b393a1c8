//! Handing a slow JSONata expression to the driver, so that the engine never keeps it waiting for long.
//!
//! A state cannot be suspended halfway. So what met the expression is taken back whole, and is done again once the
//! result is at hand. None of this is stored: a restored execution just meets the expression again.

use rustc_hash::FxHashMap;
use stepwell_asl::{FinishedQuery, SlowQuery};

use super::{Execution, Vitals};
use crate::Inspection;
use crate::frame::{Frame, FrameId};

#[derive(Debug, Default)]
pub(super) struct SlowQueries {
    /// While a change is under way, the frames that it has touched as they were before; `None` for a new one.
    originals: Option<FxHashMap<FrameId, Option<Frame>>>,
    /// What the change under way met, and later what the driver has yet to take.
    met: Option<SlowQuery>,
    blocked: bool,
    pub(super) just_unblocked: bool,
    pub(super) finished: Vec<FinishedQuery>,
    /// The positions of those that the change under way has used.
    pub(super) used: Vec<usize>,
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
        // If the field's data changed while it was being evaluated, it might do so for ever.
        let mut results = self.finished.iter().enumerate();
        let outdated = results.find(|(at, result)| result.has_the_field_of(&query) && !self.used.contains(at));
        if let Some((position, _)) = outdated {
            self.used.push(position);
        } else if self.originals.is_some() {
            self.met.get_or_insert(query);
            return None;
        }
        Some(query)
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
        self.slow.as_ref().is_some_and(|slow| slow.blocked)
    }

    /// The query that has blocked it since the last call.
    pub fn take_slow_query(&mut self) -> Option<SlowQuery> {
        self.slow.as_mut()?.met.take()
    }

    /// Takes the result of the query that it is blocked by.
    pub fn unblock(&mut self, result: FinishedQuery) {
        if let Some(slow) = &mut self.slow {
            slow.finished.push(result);
            (slow.blocked, slow.just_unblocked) = (false, true);
        }
    }

    /// Makes a change. If that meets a slow query, it is taken back and the execution blocks.
    pub(super) fn or_block<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let query = match self.tentatively(change) {
            Ok(result) => return Some(result),
            Err(query) => query,
        };
        let slow = self.slow.as_mut()?;
        (slow.met, slow.blocked) = (Some(*query), true);
        None
    }

    /// Makes a change, unless it meets a slow query.
    pub(super) fn tentatively<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> Result<T, Box<SlowQuery>> {
        let Some(slow) = &mut self.slow else { return Ok(change(self)) };
        let untaken = slow.met.take();
        slow.originals = Some(FxHashMap::default());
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
        let (originals, used) = (slow.originals.take(), std::mem::take(&mut slow.used));
        if let Some(query) = std::mem::replace(&mut slow.met, untaken) {
            self.rewind(checkpoint, originals.unwrap_or_default());
            return Err(Box::new(query));
        }
        let mut positions = 0..;
        slow.finished.retain(|_| positions.next().is_some_and(|position| !used.contains(&position)));
        Ok(result)
    }

    /// To be called before a frame is changed, made or dropped.
    pub(super) fn remember(&mut self, id: FrameId) {
        let Some(originals) = self.slow.as_mut().and_then(|slow| slow.originals.as_mut()) else { return };
        originals.entry(id).or_insert_with(|| self.frames.get(&id).map(|frame| frame.with_state(frame.state)));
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
        self.rebuild(frames);
    }
}
