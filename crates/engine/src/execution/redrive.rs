//! Halting frames so that they can be resumed, and resuming them.

use std::sync::Arc;

use stepwell_asl::{StateKind, Timestamp};

use super::{Ending, Execution, FrameStatus};
use crate::frame::{Frame, Phase, after};
use crate::ids::FrameId;
use crate::{Effect, EventType, Failure, Outcome, Work};

impl Execution {
    /// Reopens an execution that did not succeed. Only the states that failed or were cut short run again.
    pub fn redrive(&mut self, now: Timestamp) {
        let from_scratch = match self.globals.ending.take_if(|ending| !matches!(ending, Ending::Succeeded(_))) {
            // AWS reruns all branches and iterations after this error.
            Some(Ending::Failed(failure)) => failure.is(Failure::DATA_LIMIT),
            Some(_) => false,
            None => return,
        };
        self.set_time(now);
        let globals = &mut self.globals;
        globals.redrive_count += 1;
        globals.redrive_time = Some(globals.now);
        globals.expires = after(globals.now, globals.lifetime_seconds.into());
        let (count, last_event) = (globals.redrive_count, globals.event_count);
        let event = self.record_after(last_event, EventType::ExecutionRedriven);
        event.set_details([("redriveCount", count.into())]);
        let redriven = event.id;
        self.resume(FrameId::ROOT, redriven, from_scratch);
    }

    /// Has the context object of a probe say that the execution was redriven `count` times, last at `time`.
    pub fn assume_redrives(&mut self, count: u32, time: Timestamp) {
        self.globals.redrive_count = count;
        self.globals.redrive_time = Some(time);
    }

    fn resume(&mut self, id: FrameId, last_event: u32, from_scratch: bool) {
        let program = Arc::clone(&self.program);
        self.run_frame(id, |execution, frame| {
            let state = &program[frame.state];
            frame.last_event = last_event;
            frame.retries.clear();
            if from_scratch {
                execution.discard_children(frame);
            }
            let instant = matches!(
                state.kind,
                StateKind::Pass(_) | StateKind::Choice(_) | StateKind::Succeed | StateKind::Fail(_)
            );
            match &mut frame.phase {
                Phase::Halted { entered: true, map_run } if !instant => {
                    frame.phase = Phase::Resuming { at: execution.globals.now, map_run: map_run.take() };
                }
                Phase::Shelved(attempt) => {
                    attempt.held = attempt.held.take().map(|(_, outcome)| (execution.globals.now, outcome));
                    frame.phase = Phase::Attempt(attempt.clone());
                }
                Phase::Branching(fanout) => {
                    for (index, &child) in fanout.children.iter().enumerate() {
                        if execution.frames.get(&child).is_some_and(|child| !matches!(child.phase, Phase::Done)) {
                            let link = match state.kind {
                                StateKind::Map(_) => {
                                    execution.record_iteration(last_event, EventType::MapIterationStarted, state, index)
                                }
                                _ => last_event,
                            };
                            execution.resume(child, link, false);
                        }
                    }
                    // With no child to resume, it was the next item's selector that failed.
                    if fanout.done == fanout.children.len() {
                        return execution.continue_fanout(frame, state, last_event);
                    }
                }
                _ => frame.phase = Phase::Entering,
            }
            Ok(FrameStatus::Continues)
        });
    }

    /// Stops a frame that has been taken out. One that waits for children keeps them.
    pub(super) fn halt(&mut self, frame: &mut Frame) {
        let (entered, map_run) = match &mut frame.phase {
            Phase::Branching(_) | Phase::Done | Phase::Halted { .. } | Phase::Shelved(_) => return,
            Phase::Entering => (false, None),
            Phase::Sleeping { .. } => (true, None),
            Phase::Resuming { map_run, .. } => (true, map_run.take()),
            Phase::Attempt(attempt) => {
                self.effects.push_back(Effect::Close(attempt.id));
                if attempt.answered && matches!(attempt.held, Some((_, Outcome::Succeeded(_)))) {
                    frame.phase = Phase::Shelved(attempt.clone());
                    return;
                }
                (true, if let Work::Map(settings) = &mut attempt.work { settings.arn.take() } else { None })
            }
        };
        frame.phase = Phase::Halted { entered, map_run };
    }

    pub(super) fn halt_all(&mut self) {
        let active = |frame: &&Frame| {
            !matches!(frame.phase, Phase::Branching(_) | Phase::Done | Phase::Halted { .. } | Phase::Shelved(_))
        };
        let mut active: Vec<FrameId> =
            self.frames.values().map(|frame| &**frame).filter(active).map(|f| f.id).collect();
        active.sort_unstable();
        for id in active {
            if let Some(mut frame) = self.take(id) {
                self.halt(&mut frame);
                self.put(frame);
            }
        }
        self.ready.clear();
    }
}
