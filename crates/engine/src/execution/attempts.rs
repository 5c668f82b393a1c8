//! The life of an attempt: scheduled, started, perhaps submitted, then answered or timed out.

use std::sync::Arc;

use stepwell_asl::limits::{MAX_PAYLOAD_BYTES, MAX_SECONDS};
use stepwell_asl::{Integration, Pattern, Resource, State, StateKind, Task, Text, Timestamp, Value, object};

use super::context::Inputs;
use super::states::check_payload;
use super::{Execution, Fallible, FrameStatus};
use crate::failure::{Fault, Origin};
use crate::frame::{Attempt, Frame, Phase, Progress, after};
use crate::{AttemptId, Call, Effect, Event, EventType, Failure, Outcome, TokenTarget, Work};

/// The steps of a task that leave an event.
#[derive(Clone, Copy)]
enum Milestone {
    Scheduled,
    Started,
    Submitted,
    Succeeded,
    Failed,
    TimedOut,
}

impl Milestone {
    fn event_type(self, resource: &Resource) -> EventType {
        use EventType as E;
        let [integration, activity, function] = match self {
            Self::Scheduled => [E::TaskScheduled, E::ActivityScheduled, E::LambdaFunctionScheduled],
            Self::Started => [E::TaskStarted, E::ActivityStarted, E::LambdaFunctionStarted],
            Self::Submitted => return E::TaskSubmitted,
            Self::Succeeded => [E::TaskSucceeded, E::ActivitySucceeded, E::LambdaFunctionSucceeded],
            Self::Failed => [E::TaskFailed, E::ActivityFailed, E::LambdaFunctionFailed],
            Self::TimedOut => [E::TaskTimedOut, E::ActivityTimedOut, E::LambdaFunctionTimedOut],
        };
        match resource {
            Resource::Integration(_) => integration,
            Resource::Activity => activity,
            Resource::Function | Resource::Unfilled => function,
        }
    }
}

/// Reports on attempts. Each does nothing if the attempt has closed.
impl Execution {
    /// The work of an attempt that is still open.
    pub fn call(&self, id: AttemptId) -> Option<Call> {
        let frame = self.frames.get(&id.frame)?;
        let Phase::Attempt(attempt) = &frame.phase else { return None };
        (attempt.id == id).then(|| Call { attempt: id, state: frame.state, work: attempt.work.clone() })
    }

    /// The indices of the inline Map iterations that an attempt is in, outermost first.
    pub fn iterations(&self, id: AttemptId) -> Vec<u64> {
        let parent = |frame| self.frames.get(&frame)?.parent;
        let in_map = |frame| {
            self.frames.get(&frame).is_some_and(|frame| matches!(self.program[frame.state].kind, StateKind::Map(_)))
        };
        let ancestors = std::iter::successors(parent(id.frame), |(frame, _)| parent(*frame));
        let mut indices: Vec<u64> =
            ancestors.filter(|(frame, _)| in_map(*frame)).map(|(_, index)| index as u64).collect();
        indices.reverse();
        indices
    }

    /// Work has begun, so the task's timeouts start. `worker` names an activity's worker.
    pub fn begin(&mut self, now: Timestamp, id: AttemptId, worker: Option<Text>) {
        self.report(now, id, |execution, frame, task, attempt| {
            let (Some(task), Progress::Scheduled) = (task, attempt.progress) else {
                return;
            };
            let now = now.max(execution.globals.now);
            attempt.progress = Progress::Started;
            attempt.timeout_at = attempt.timeout_seconds.map(|seconds| after(now, seconds));
            let event = execution.record_task(frame, task, Milestone::Started, []);
            if task.resource == Resource::Activity {
                event.set_details([("workerName", worker.into())]);
                attempt.heartbeat_at = attempt.heartbeat_seconds.map(|seconds| after(now, seconds));
            }
        });
    }

    /// The work waits for something that only this machine is short of, so the task's timeout stops counting.
    pub fn suspend_timeout(&mut self, now: Timestamp, id: AttemptId) {
        self.report(now, id, |_, _, _, attempt| attempt.timeout_at = None);
    }

    /// The work of a task whose timeout was suspended has really begun, and gets its whole time.
    pub fn restart_timeout(&mut self, now: Timestamp, id: AttemptId) {
        self.report(now, id, |execution, _, _, attempt| {
            if attempt.timeout_at.is_none() && !attempt.answered {
                attempt.timeout_at = attempt.timeout_seconds.map(|seconds| after(execution.globals.now, seconds));
            }
        });
    }

    /// The call that starts a job or sends out a token gave `response`; the result is still to come.
    pub fn submit(&mut self, now: Timestamp, id: AttemptId, response: Value) {
        self.report(now, id, |execution, frame, task, attempt| {
            let (Some(task), Progress::Started) = (task, attempt.progress) else { return };
            let now = now.max(execution.globals.now);
            attempt.progress = Progress::Submitted;
            attempt.heartbeat_at = attempt.heartbeat_seconds.map(|seconds| after(now, seconds));
            if let Some((at, _)) = &mut attempt.held {
                *at = now;
                attempt.answered = true;
            }
            execution.record_task(frame, task, Milestone::Submitted, []).payload = Some(response);
        });
    }

    /// The task is still alive. Returns false if it has already been answered, or has timed out.
    pub fn heartbeat(&mut self, now: Timestamp, id: AttemptId) -> bool {
        let is_awaited = self.awaits_answer(id);
        if is_awaited {
            self.report(now, id, |execution, _, _, attempt| {
                let renewed = attempt.heartbeat_seconds.map(|seconds| after(now.max(execution.globals.now), seconds));
                attempt.heartbeat_at = attempt.heartbeat_at.and(renewed);
            });
        }
        is_awaited
    }

    /// The attempt ends at `at` with this outcome, unless it times out first.
    pub fn answer_at(&mut self, at: Timestamp, id: AttemptId, outcome: Outcome) {
        self.report(self.globals.now, id, |_, _, _, attempt| {
            // Work that is known to end is taken to send its heartbeats.
            attempt.held = Some((at, outcome));
            attempt.heartbeat_at = None;
        });
    }

    /// The attempt ended.
    pub fn answer(&mut self, now: Timestamp, id: AttemptId, outcome: Outcome) {
        if !self.awaits_answer(id) {
            return;
        }
        self.set_time(now);
        let program = Arc::clone(&self.program);
        self.run_frame(id.frame, |execution, frame| {
            execution.end_attempt(frame, &program[frame.state], outcome, Origin::Work)
        });
    }

    fn awaits_answer(&self, id: AttemptId) -> bool {
        match self.frames.get(&id.frame).map(|frame| &frame.phase) {
            Some(Phase::Attempt(attempt)) => attempt.id == id && !attempt.answered,
            _ => false,
        }
    }

    /// Someone reports an outcome by task token. If that overtakes the call which sent the token out, it takes
    /// effect once that call has returned. Returns false if the token's task has already been answered.
    pub fn answer_token(&mut self, now: Timestamp, id: AttemptId, outcome: Outcome) -> bool {
        if !self.awaits_answer(id) {
            return false;
        }
        let (mut accepted, mut ready) = (false, None);
        self.report(now, id, |_, _, task, attempt| {
            let sending = attempt.progress != Progress::Submitted
                && task.is_some_and(|task| task.pattern() != Pattern::RequestResponse);
            accepted = !sending || attempt.held.is_none();
            if !sending {
                ready = Some(outcome);
            } else if accepted {
                attempt.held = Some((Timestamp::from_millis(i64::MAX), outcome));
            }
        });
        if let Some(outcome) = ready {
            self.answer(now, id, outcome);
        }
        accepted
    }

    fn report(
        &mut self,
        now: Timestamp,
        id: AttemptId,
        change: impl FnOnce(&mut Self, &mut Frame, Option<&Task>, &mut Attempt),
    ) {
        if self.call(id).is_none() {
            return;
        }
        self.set_time(now);
        let program = Arc::clone(&self.program);
        self.run_frame(id.frame, |execution, frame| {
            if let Phase::Attempt(mut attempt) = std::mem::replace(&mut frame.phase, Phase::Done) {
                change(execution, frame, task_of(&program[frame.state]), &mut attempt);
                frame.phase = Phase::Attempt(attempt);
            }
            Ok(FrameStatus::Continues)
        });
    }
}

impl Execution {
    pub(super) fn schedule_task(
        &mut self,
        frame: &mut Frame,
        state: &State,
        task: &Task,
        input: &Value,
        activity_exists: &dyn Fn(&str) -> bool,
    ) -> Fallible {
        // AWS refuses every other way to wait when the machine is created. A probe is Express only in name.
        if task.pattern() == Pattern::SyncJson && self.identity.express && self.probe.is_none() {
            return Err(self.runtime_fault(frame, "Express state machine does not support '.sync' service integration"));
        }
        let is_activity = task.resource == Resource::Activity;
        let id = self.new_attempt_id(frame);
        let has_token =
            is_activity || task.resource == Resource::Unfilled || task.pattern() != Pattern::RequestResponse;
        let target = TokenTarget { execution: self.identity.key, attempt: id };
        let activity_arn = if is_activity { Some(task.arn.as_str()) } else { None };
        let token = has_token.then(|| target.issue(&mut self.globals.random, activity_arn));
        // An activity's token goes to the worker alone, and is not in the context object.
        let visible_token = if is_activity { None } else { token.as_ref() };
        let timeout = self.integer(frame, task.timeout_seconds.as_ref(), input, 1..=MAX_SECONDS.into())?;
        let heartbeat = self.integer(frame, task.heartbeat_seconds.as_ref(), input, 1..=MAX_SECONDS.into())?;
        let arguments = self.arguments(frame, state, Inputs { token: visible_token, ..Inputs::of(input) })?;
        check_payload(state, &arguments)?;
        if let Some(parameters) = &task.parameter_check {
            parameters.check(&arguments).map_err(|cause| self.runtime_fault(frame, &cause))?;
        }
        let credentials = self.field(frame, task.credentials.as_ref(), Inputs::of(input))?;
        if is_activity && !activity_exists(&task.arn) {
            return Err(self.runtime_fault(frame, &format!("The activity {} does not exist.", task.arn)));
        }
        let place = match task.resource {
            Resource::Integration(_) => ("region", self.identity.region().into()),
            _ => ("resource", task.arn.clone().into()),
        };
        let role =
            credentials.and_then(|credentials| Some(object! { "roleArn" => credentials.get("RoleArn")?.clone() }));
        let is_function = Milestone::Scheduled.event_type(&task.resource) == EventType::LambdaFunctionScheduled;
        let recorded_heartbeat = if is_function { None } else { heartbeat };
        let details = [
            place,
            ("timeoutInSeconds", timeout.into()),
            ("heartbeatInSeconds", recorded_heartbeat.into()),
            ("taskCredentials", role.into()),
        ];
        self.record_task(frame, task, Milestone::Scheduled, details).payload = Some(arguments.clone());
        self.open_attempt(frame, id, Work::Task { input: arguments, token }, [timeout, heartbeat]);
        Ok(FrameStatus::Continues)
    }

    pub(super) fn new_attempt_id(&mut self, frame: &Frame) -> AttemptId {
        AttemptId { frame: frame.id, serial: self.next_serial() }
    }

    pub(super) fn open_attempt(&mut self, frame: &mut Frame, id: AttemptId, work: Work, timeouts: [Option<i64>; 2]) {
        let [timeout_seconds, heartbeat_seconds] = timeouts;
        self.effects.push_back(Effect::Open(Call { attempt: id, state: frame.state, work: work.clone() }));
        frame.phase = Phase::Attempt(Box::new(Attempt {
            id,
            work,
            progress: Progress::Scheduled,
            timeout_seconds,
            heartbeat_seconds,
            timeout_at: None,
            heartbeat_at: None,
            held: None,
            answered: false,
            stand_in: None,
        }));
    }

    /// The earliest of an attempt's deadlines has come.
    pub(super) fn attempt_is_due(&mut self, frame: &mut Frame, state: &State) -> Fallible {
        let due = frame.deadline();
        let Phase::Attempt(attempt) = &mut frame.phase else { return Ok(FrameStatus::Continues) };
        let (outcome, origin) = match attempt.held.take() {
            Some((at, outcome)) if Some(at) == due => (outcome, Origin::Work),
            _ if attempt.timeout_at == due => (Outcome::TimedOut, Origin::Work),
            _ => (Outcome::TimedOut, Origin::Heartbeat),
        };
        self.end_attempt(frame, state, outcome, origin)
    }

    fn end_attempt(&mut self, frame: &mut Frame, state: &State, outcome: Outcome, origin: Origin) -> Fallible {
        let stand_in = if let Phase::Attempt(attempt) = &frame.phase { attempt.stand_in } else { None };
        let position = self.events.len();
        let status = self.take_outcome(frame, state, outcome, origin);
        if stand_in.is_some()
            && let Some(ending) = self.events.get_mut(position)
        {
            ending.notes.get_or_insert_default().stand_in = stand_in;
        }
        status
    }

    fn take_outcome(&mut self, frame: &mut Frame, state: &State, outcome: Outcome, origin: Origin) -> Fallible {
        self.halt(frame);
        let Some(task) = task_of(state) else { return self.end_delegation(frame, state, outcome) };
        let milestone = if outcome == Outcome::TimedOut { Milestone::TimedOut } else { Milestone::Failed };
        let failure = match outcome {
            Outcome::Succeeded(result) if result.json_len() <= MAX_PAYLOAD_BYTES => {
                self.record_task(frame, task, Milestone::Succeeded, []).payload = Some(result.clone());
                self.stage("result", &result);
                return self.conclude(frame, state, result);
            }
            Outcome::Succeeded(_) => match &task.resource {
                Resource::Integration(integration) => Failure::too_large(&integration.service),
                _ => Failure::too_large(&task.arn),
            },
            Outcome::Failed(failure) => failure,
            Outcome::TimedOut => Failure::timeout(),
        };
        self.record_task(frame, task, milestone, failure.members());
        Err(Fault::new(failure, origin))
    }

    /// Records a milestone with these details, which follow the names of an integration.
    fn record_task<const N: usize>(
        &mut self,
        frame: &mut Frame,
        task: &Task,
        milestone: Milestone,
        details: [(&'static str, Value); N],
    ) -> &mut Event {
        let event = self.record(frame, milestone.event_type(&task.resource));
        if let Resource::Integration(integration) = &task.resource {
            event.set_details(names_of(integration).into_iter().chain(details));
        } else if N > 0 {
            event.set_details(details);
        }
        event
    }
}

/// What every event of a Task says of its integration.
fn names_of(integration: &Integration) -> [(&'static str, Value); 2] {
    let Integration { sdk, service, action, pattern } = integration;
    let service = if *sdk { ["aws-sdk:", service].concat().into() } else { service.into() };
    let action = match pattern.suffix() {
        "" => action.into(),
        suffix => [action, suffix].concat().into(),
    };
    [("resourceType", service), ("resource", action)]
}

fn task_of(state: &State) -> Option<&Task> {
    match &state.kind {
        StateKind::Task(task) => Some(task),
        _ => None,
    }
}
