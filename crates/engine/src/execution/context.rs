//! What expressions see (variables, the context object, time, randomness), and how their errors are reported.

use stepwell_asl::{
    Arn, Environment, EvalError, EvalErrorKind, Evaluated, Expression, LONE_STATE_NAME, Object, Random, ResultPath,
    Scope, StateKind, Text, Timestamp, Value, object,
};

use super::{Execution, Fallible, Purpose};
use crate::failure::{Fault, Origin};
use crate::frame::Frame;
use crate::{EventType, FailedField, Failure};

/// The most characters that the `location` of an `EvaluationFailed` event may have.
const MAX_LOCATION_CHARACTERS: usize = 256;

/// The path of a field as an event gives it. AWS cuts one that is too long to its first name.
fn location_of(field: &str) -> &str {
    match field.split_once('/') {
        Some((first, _)) if field.chars().count() > MAX_LOCATION_CHARACTERS => first,
        _ => field,
    }
}

/// The data that one expression is evaluated against.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) data: &'a Value,
    pub(super) result: Option<&'a Value>,
    pub(super) error_output: Option<&'a Value>,
    /// The context object's `Task.Token`.
    pub(super) token: Option<&'a Text>,
    /// Builds the context object's `Map.Item`.
    pub(super) item: Option<&'a dyn Fn() -> Value>,
}

impl<'a> Inputs<'a> {
    pub(super) fn of(data: &'a Value) -> Self {
        Self { data, result: None, error_output: None, token: None, item: None }
    }
}

struct FrameEnvironment<'a> {
    execution: &'a mut Execution,
    frame: &'a Frame,
    inputs: Inputs<'a>,
}

impl FrameEnvironment<'_> {
    /// The context object that a probe was given in place of its own.
    fn given_context(&self) -> Option<&Object> {
        self.execution.probe.as_ref()?.0.context.as_ref()?.as_object()
    }
}

/// An object of the members that have a value.
fn present<const N: usize>(members: [(&str, Option<Value>); N]) -> Value {
    members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect::<Object>().into()
}

impl Environment for FrameEnvironment<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        self.execution.scopes(self.frame).find_map(|variables| variables.get(name)).cloned()
    }

    fn context(&self) -> Value {
        let mut context = self.given_context().cloned().unwrap_or_default();
        for name in ["Execution", "StateMachine", "State", "Task", "Map"] {
            if let Some(member) = self.context_member(name) {
                context = context.with(name, member);
            }
        }
        context.into()
    }

    fn context_member(&self, name: &str) -> Option<Value> {
        let given = self.given_context().and_then(|context| context.get(name)).cloned();
        match name {
            "Task" => given.or_else(|| self.inputs.token.map(|token| object! { "Token" => token })),
            "Map" => self.inputs.item.map(|item| object! { "Item" => item() }).or(given),
            _ if self.given_context().is_some() => given,
            "Execution" => Some(self.execution.describe_execution()),
            "StateMachine" => Some(self.execution.describe_machine()),
            "State" => Some(self.execution.describe_state(self.frame)),
            _ => None,
        }
    }

    fn now(&self) -> Timestamp {
        self.execution.globals.now
    }

    fn seed_salt(&self) -> i64 {
        let replaying =
            self.execution.probe.as_ref().is_some_and(|probe| matches!(probe.0.purpose, Purpose::Replay { .. }));
        if replaying { self.execution.identity.key.cast_signed() } else { 0 }
    }

    fn random(&mut self) -> &mut Random {
        self.execution.inspect(|inspection| _ = inspection.random_stages.insert(inspection.stages.len()));
        &mut self.execution.globals.random
    }

    fn charge(&mut self, steps: u64) {
        self.execution.usage.steps += steps;
    }
}

impl Execution {
    /// The variables that a frame sees, innermost first.
    pub(super) fn scopes<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = &'a Object> {
        let outer = |frame: &&'a Frame| self.frames.get(&frame.parent?.0).map(|parent| &**parent);
        std::iter::successors(Some(frame), outer).map(|frame| &frame.variables)
    }

    fn describe_execution(&self) -> Value {
        let identity = &self.identity;
        present([
            ("Id", Some(identity.arn.clone().into())),
            ("Input", Some(self.input.clone())),
            ("StartTime", Some(identity.start_time.to_string().into())),
            ("Name", Some(identity.name.clone().into())),
            ("RoleArn", Some(Some(identity.role_arn.clone()).filter(|arn| !arn.is_empty()).into())),
            ("RedriveCount", (!identity.express).then(|| self.globals.redrive_count.into())),
            ("RedriveTime", self.globals.redrive_time.map(|time| time.to_string().into())),
        ])
    }

    fn describe_machine(&self) -> Value {
        let arn = &self.identity.machine_arn;
        object! { "Id" => arn, "Name" => Arn::name_of(arn) }
    }

    fn describe_state(&self, frame: &Frame) -> Value {
        let state = &self.program[frame.state];
        let retriable = state.kind.does_work();
        let entered_time = self.circumstances().map_or(frame.entry.time, |given| given.entered_time);
        present([
            // `TestState` calls every state the same.
            (
                "Name",
                Some(if self.tested_retries().is_some() { LONE_STATE_NAME.into() } else { state.name.clone().into() }),
            ),
            ("EnteredTime", Some(entered_time.to_string().into())),
            ("RetryCount", retriable.then(|| self.retry_count(frame).into())),
        ])
    }

    fn retry_count(&self, frame: &Frame) -> u32 {
        let given = self.tested_retries().or(self.circumstances().map(|given| given.retry_count));
        given.unwrap_or_else(|| frame.retries.iter().sum())
    }

    /// Evaluates anything with the frame's variables and context.
    pub(super) fn within<T>(
        &mut self,
        frame: &mut Frame,
        inputs: Inputs<'_>,
        evaluate: impl FnOnce(&mut Scope<'_>) -> Evaluated<T>,
    ) -> Fallible<T> {
        let Inputs { data, result, error_output, .. } = inputs;
        let mut environment = FrameEnvironment { execution: self, frame, inputs };
        let evaluated = evaluate(&mut Scope { data, result, error_output, env: &mut environment });
        evaluated.map_err(|error| self.evaluation_fault(frame, inputs, &error))
    }

    /// Evaluates a field that may be absent.
    #[inline]
    pub(super) fn field(
        &mut self,
        frame: &mut Frame,
        field: Option<&Expression>,
        inputs: Inputs<'_>,
    ) -> Fallible<Option<Value>> {
        field.map(|field| self.evaluate(frame, field, inputs)).transpose()
    }

    fn evaluate(&mut self, frame: &mut Frame, field: &Expression, inputs: Inputs<'_>) -> Fallible<Value> {
        let value = self.within(frame, inputs, |scope| field.evaluate(scope))?;
        self.count_new_value(&value);
        Ok(value)
    }

    /// Evaluates a field whose absence leaves the data as it is.
    pub(super) fn filter(
        &mut self,
        frame: &mut Frame,
        field: Option<&Expression>,
        inputs: Inputs<'_>,
    ) -> Fallible<Value> {
        field.map_or_else(|| Ok(inputs.data.clone()), |field| self.evaluate(frame, field, inputs))
    }

    /// Evaluates a whole-number field that may be absent.
    pub(super) fn integer(
        &mut self,
        frame: &mut Frame,
        field: Option<&Expression>,
        data: &Value,
        range: std::ops::RangeInclusive<i64>,
    ) -> Fallible<Option<i64>> {
        field
            .map(|field| self.within(frame, Inputs::of(data), |scope| field.evaluate_integer(scope, range)))
            .transpose()
    }

    /// Puts a result into a state's raw input.
    pub(super) fn merge(&mut self, frame: &mut Frame, result_path: &ResultPath, result: Value) -> Fallible<Value> {
        // Holding the result keeps it out of the count, which is for the objects that are copied on the way to it.
        let held = result.clone();
        let merged = result_path.apply(&frame.data, result).map_err(|error| {
            let input = frame.data.clone();
            self.evaluation_fault(frame, Inputs::of(&input), &error)
        })?;
        self.count_new_value(&merged);
        drop(held);
        Ok(merged)
    }

    fn evaluation_fault(&mut self, frame: &mut Frame, inputs: Inputs<'_>, error: &EvalError) -> Box<Fault> {
        if self.probe.is_some() {
            let failed = FailedField {
                error: error.clone(),
                data: inputs.data.clone(),
                result: inputs.result.cloned(),
                error_output: inputs.error_output.cloned(),
                context: FrameEnvironment { execution: self, frame, inputs }.context(),
            };
            self.inspect(|inspection| inspection.failed_field = Some(failed));
        }
        match error.kind {
            EvalErrorKind::Query(_) | EvalErrorKind::UnusableValue => self.query_fault(frame, error),
            // AWS does not name the state whose items are not an array.
            EvalErrorKind::Runtime if error.field == "ItemsPath" => {
                Fault::new(Failure::new(Failure::RUNTIME, error.cause.as_str()), Origin::Fatal)
            }
            EvalErrorKind::Runtime => self.runtime_fault(frame, &error.cause),
            EvalErrorKind::ReferencePathConflict => {
                // For an absent `ItemsPath` AWS ends the execution at once, with no `MapStateFailed`.
                let origin = if error.field == "ItemsPath" { Origin::Fatal } else { Origin::Evaluation };
                Fault::new(Failure::new(error.error_name(), error.cause.as_str()), origin)
            }
        }
    }

    pub(super) fn runtime_fault(&self, frame: &Frame, cause: &str) -> Box<Fault> {
        Fault::new(Failure::new(Failure::RUNTIME, self.locate(frame, cause)), Origin::Fatal)
    }

    /// Records `EvaluationFailed` for an error in a JSONata state.
    fn query_fault(&mut self, frame: &mut Frame, error: &EvalError) -> Box<Fault> {
        let failure = Failure::new(error.error_name(), self.locate(frame, &error.cause));
        let is_wait = matches!(self.program[frame.state].kind, StateKind::Wait(_));
        // On entry AWS links the event to what came before the state, except for a Wait's unusable value.
        let unusable_wait = is_wait && error.kind == EvalErrorKind::UnusableValue;
        if frame.last_event == frame.entry.event && !unusable_wait {
            frame.last_event = frame.entry.previous;
        }
        self.record_failed_evaluation(frame, &failure, &error.field);
        Fault::new(failure, Origin::Evaluation)
    }

    pub(super) fn record_failed_evaluation(&mut self, frame: &mut Frame, failure: &Failure, field: &str) {
        let location = Some(location_of(field)).filter(|location| !location.is_empty());
        let name = self.program[frame.state].name.clone();
        let event = self.record(frame, EventType::EvaluationFailed);
        event.state = Some(name);
        event.set_details(failure.members().into_iter().chain([("location", location.into())]));
    }

    fn locate(&self, frame: &Frame, cause: &str) -> String {
        if self.tested_retries().is_some() {
            return cause.to_owned();
        }
        let (name, event) = (&self.program[frame.state].name, frame.entry.event);
        format!("An error occurred while executing the state '{name}' (entered at the event id #{event}). {cause}")
    }
}
