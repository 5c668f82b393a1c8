//! Entering a state, its data flow, and leaving it; and the states that need nobody else.

use std::sync::Arc;

use stepwell_asl::limits::{MAX_DEPTH, MAX_PAYLOAD_BYTES, MAX_SECONDS};
use stepwell_asl::{Choice, Expression, Fail, Language, State, StateId, StateKind, Text, Value, Wait};

use super::context::Inputs;
use super::{Execution, Fallible, FrameStatus};
use crate::failure::{Fault, Origin};
use crate::frame::{Entry, Frame, Phase, after};
use crate::{Decision, EventType, Failure};

/// What a state leaves behind.
pub(super) struct Exit {
    pub(super) output: Value,
    pub(super) assigned: Option<Value>,
    pub(super) next: Option<StateId>,
}

impl Execution {
    /// Does what a frame that is ready or due has to do.
    pub(super) fn advance(&mut self, frame: &mut Frame, activity_exists: &dyn Fn(&str) -> bool) -> Fallible {
        let program = Arc::clone(&self.program);
        let state = &program[frame.state];
        match &frame.phase {
            Phase::Entering => {
                self.enter(frame, state)?;
                self.perform(frame, state, None, activity_exists)
            }
            Phase::Resuming { map_run, .. } => {
                let map_run = map_run.clone();
                self.perform(frame, state, map_run, activity_exists)
            }
            Phase::Sleeping { .. } => {
                let input = self.filter_input(frame, state)?;
                self.pass_through(frame, state, &input)
            }
            Phase::Attempt(_) => self.attempt_is_due(frame, state),
            Phase::Branching(_) | Phase::Done | Phase::Halted { .. } | Phase::Shelved(_) => Ok(FrameStatus::Continues),
        }
    }

    fn enter(&mut self, frame: &mut Frame, state: &State) -> Fallible<()> {
        if let Some(left) = &mut self.globals.transitions_left {
            if *left == 0 {
                self.passed_limit = true;
                let cause = "The execution made too many state transitions without ending; it is probably in an \
                             endless loop. On AWS it would time out after five minutes.";
                return Err(Fault::new(Failure::new(Failure::RUNTIME, cause), Origin::Fatal));
            }
            *left -= 1;
        }
        let (previous, input) = (frame.last_event, frame.data.clone());
        let event = self.record(frame, EventType::entering(&state.kind));
        event.state = Some(state.name.clone());
        event.payload = Some(input);
        frame.entry = Entry { event: event.id, previous, time: event.time };
        frame.retries.clear();
        self.decide(frame.state, Decision::Entered);
        Ok(())
    }

    fn perform(
        &mut self,
        frame: &mut Frame,
        state: &State,
        map_run: Option<Text>,
        activity_exists: &dyn Fn(&str) -> bool,
    ) -> Fallible {
        frame.phase = Phase::Halted { entered: true, map_run: map_run.clone() };
        // A fixed Result makes AWS skip InputPath and Parameters, even where they would fail.
        if let StateKind::Pass(Some(result)) = &state.kind {
            let result = self.within(frame, Inputs::of(&Value::Null), |scope| result.evaluate(scope))?;
            self.stage("result", &result);
            return self.conclude(frame, state, result);
        }
        let input = self.filter_input(frame, state)?;
        match (state.language, &state.kind) {
            (Language::JsonPath, StateKind::Parallel(_)) => self.extra_stage("afterInputPath", &input),
            (Language::JsonPath, _) => self.stage("afterInputPath", &input),
            (Language::Jsonata, _) => {}
        }
        match &state.kind {
            StateKind::Pass(_) => {
                let result = self.arguments(frame, state, Inputs::of(&input))?;
                self.conclude(frame, state, result)
            }
            StateKind::Task(task) => self.schedule_task(frame, state, task, &input, activity_exists),
            StateKind::Choice(choice) => self.choose(frame, state, choice, &input),
            StateKind::Wait(wait) => self.sleep(frame, wait, &input),
            StateKind::Parallel(branches) => self.start_branches(frame, state, branches, &input),
            StateKind::Map(map) => self.start_map(frame, state, map, input, map_run),
            StateKind::Succeed => self.pass_through(frame, state, &input),
            StateKind::Fail(fail) => Err(Fault::new(self.failure_of(frame, fail, &input)?, Origin::Work)),
        }
    }

    fn filter_input(&mut self, frame: &mut Frame, state: &State) -> Fallible<Value> {
        let raw = frame.data.clone();
        if state.input_path.is_none() {
            Ok(raw)
        } else {
            self.filter(frame, state.input_path.as_ref(), Inputs::of(&raw))
        }
    }

    /// Applies `Parameters` or `Arguments`.
    pub(super) fn arguments(&mut self, frame: &mut Frame, state: &State, inputs: Inputs<'_>) -> Fallible<Value> {
        let arguments = self.filter(frame, state.arguments.as_ref(), inputs)?;
        match (state.language, &state.kind) {
            (Language::JsonPath, StateKind::Pass(_) | StateKind::Task(_)) => {
                self.stage("afterParameters", &arguments);
            }
            (Language::Jsonata, StateKind::Task(_)) => self.stage("afterArguments", &arguments),
            (Language::JsonPath, StateKind::Parallel(_)) => self.extra_stage("afterParameters", &arguments),
            (Language::Jsonata, StateKind::Parallel(_)) => self.extra_stage("afterArguments", &arguments),
            _ => {}
        }
        Ok(arguments)
    }

    fn choose(&mut self, frame: &mut Frame, state: &State, choice: &Choice, input: &Value) -> Fallible {
        for (index, rule) in choice.rules.iter().enumerate() {
            if self.within(frame, Inputs::of(input), |scope| rule.condition.evaluate(scope))? {
                self.decide(frame.state, Decision::Rule(index));
                let output = rule.output.as_ref().or(state.output_path.as_ref());
                return self.leave_with(frame, state, Inputs::of(input), rule.assign.as_ref(), output, Some(rule.next));
            }
        }
        let Some((default, _)) = choice.default else {
            let cause = "Failed to transition out of the state. The state does not point to a next state.";
            return Err(self.runtime_fault(frame, cause));
        };
        self.decide(frame.state, Decision::Default);
        let output = state.output.as_ref().or(state.output_path.as_ref());
        self.leave_with(frame, state, Inputs::of(input), state.assign.as_ref(), output, Some(default))
    }

    fn sleep(&mut self, frame: &mut Frame, wait: &Wait, input: &Value) -> Fallible {
        let now = self.globals.now;
        // A number that a path finds is not held to the limit on one in the definition.
        let most_seconds = match self.program[frame.state].language {
            Language::JsonPath => i32::MAX.into(),
            Language::Jsonata => MAX_SECONDS.into(),
        };
        let until = self.within(frame, Inputs::of(input), |scope| match wait {
            Wait::Seconds(seconds) => seconds.evaluate_integer(scope, 0..=most_seconds).map(|n| after(now, n)),
            Wait::Until(timestamp) => timestamp.evaluate_timestamp(scope),
        })?;
        #[expect(clippy::cast_possible_truncation, clippy::cast_precision_loss, reason = "waits are far below 2^53 ms")]
        let millis = ((until.millis() - now.millis()).max(0) as f64 * self.globals.wait_scale) as i64;
        frame.phase = Phase::Sleeping { until: now.plus_millis(millis) };
        Ok(FrameStatus::Continues)
    }

    fn failure_of(&mut self, frame: &mut Frame, fail: &Fail, input: &Value) -> Fallible<Failure> {
        let mut text = |field: Option<&Expression>| {
            field.map(|field| self.within(frame, Inputs::of(input), |scope| field.evaluate_string(scope))).transpose()
        };
        Ok(Failure { error: text(fail.error.as_ref())?, cause: text(fail.cause.as_ref())? })
    }

    /// Leaves a state that has no result.
    fn pass_through(&mut self, frame: &mut Frame, state: &State, input: &Value) -> Fallible {
        let output = state.output.as_ref().or(state.output_path.as_ref());
        self.leave_with(frame, state, Inputs::of(input), state.assign.as_ref(), output, state.next)
    }

    fn leave_with(
        &mut self,
        frame: &mut Frame,
        state: &State,
        inputs: Inputs<'_>,
        assign: Option<&Expression>,
        output: Option<&Expression>,
        next: Option<StateId>,
    ) -> Fallible {
        // Neither sees the other, but where both fail, AWS reports the fault of `Output`.
        let value = self.field(frame, output, inputs)?.unwrap_or_else(|| inputs.result.unwrap_or(inputs.data).clone());
        if let Some(output) = output
            && state.language == Language::Jsonata
            && value.json_len() > MAX_PAYLOAD_BYTES
        {
            self.record_failed_evaluation(frame, &Failure::too_large(&state.name), output.field());
            return Err(too_large(state));
        }
        let assigned = self.field(frame, assign, inputs)?;
        self.leave(frame, state, Exit { output: value, assigned, next })
    }

    /// Leaves a state whose work gave `result`.
    pub(super) fn conclude(&mut self, frame: &mut Frame, state: &State, result: Value) -> Fallible {
        if state.language == Language::Jsonata {
            let input = frame.data.clone();
            let result = if matches!(state.kind, StateKind::Pass(_)) { None } else { Some(&result) };
            let inputs = Inputs { result, ..Inputs::of(&input) };
            return self.leave_with(frame, state, inputs, state.assign.as_ref(), state.output.as_ref(), state.next);
        }
        let selected = self.field(frame, state.result_selector.as_ref(), Inputs::of(&result))?.unwrap_or(result);
        self.stage("afterResultSelector", &selected);
        let assigned = self.field(frame, state.assign.as_ref(), Inputs::of(&selected))?;
        let merged = self.merge(frame, &state.result_path, selected)?;
        self.stage("afterResultPath", &merged);
        let output = self.field(frame, state.output_path.as_ref(), Inputs::of(&merged))?.unwrap_or(merged);
        self.leave(frame, state, Exit { output, assigned, next: state.next })
    }

    pub(super) fn leave(&mut self, frame: &mut Frame, state: &State, exit: Exit) -> Fallible {
        let Exit { output, assigned, next } = exit;
        check_payload(state, &output)?;
        let assigned = assigned.filter(|assigned| assigned.as_object().is_some_and(|names| !names.is_empty()));
        if let Some(assigned) = &assigned {
            self.assign(frame, state, assigned)?;
        }
        let event = self.record(frame, EventType::exiting(&state.kind));
        event.state = Some(state.name.clone());
        event.payload = Some(output.clone());
        if let Some(assigned) = assigned {
            event.set_details([("assignedVariables", assigned)]);
        }
        frame.data = output;
        self.inspect(|inspection| {
            inspection.next = next;
            inspection.variables = frame.variables.clone();
        });
        match next {
            Some(next) if self.probe.is_none() => {
                frame.state = next;
                frame.phase = Phase::Entering;
                Ok(FrameStatus::Continues)
            }
            _ => Ok(FrameStatus::Finished),
        }
    }
}

/// Enforces the payload quota.
pub(super) fn check_payload(state: &State, payload: &Value) -> Fallible<()> {
    check_depth(state, payload)?;
    if payload.json_len() <= MAX_PAYLOAD_BYTES {
        return Ok(());
    }
    Err(too_large(state))
}

pub(super) fn check_depth(state: &State, payload: &Value) -> Fallible<()> {
    if payload.depth() > MAX_DEPTH {
        let cause = format!("The state '{}' built data nested more than {MAX_DEPTH} levels deep.", state.name);
        return Err(Fault::new(Failure::new(Failure::DATA_LIMIT, cause), Origin::Fatal));
    }
    Ok(())
}

/// The fault of a state whose input or output is over the quota.
pub(super) fn too_large(state: &State) -> Box<Fault> {
    data_limit_fault(state, Failure::too_large(&state.name))
}

/// Only a retrier or catcher of the state itself that names `States.DataLimitExceeded` may handle it.
pub(super) fn data_limit_fault(state: &State, failure: Failure) -> Box<Fault> {
    let by_name = |errors: &[Text]| errors.iter().any(|name| *name == Failure::DATA_LIMIT);
    let expected = state.catchers.iter().any(|catcher| by_name(&catcher.errors))
        || state.retriers.iter().any(|retrier| by_name(&retrier.errors));
    Fault::new(failure, if expected { Origin::Evaluation } else { Origin::Fatal })
}
