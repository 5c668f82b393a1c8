//! `TestState`: one state, run by the same engine as a short-lived execution that is never recorded.

mod context;
mod mock;
mod result_shapes;

use std::sync::Arc;

use stepwell_asl::{Object, Pattern, Program, Resource, StateId, StateKind, Value, compile, compile_state};
use stepwell_engine::{Call, Ending, Execution, Failure, Identity, Item, MapSettings, Outcome, Probe, Purpose, Work};

use super::Request;
use super::starting::{execution_input, parse_payload};
use crate::catalog::{Configuration, Revision, accept, wire_options};
use crate::error::{Answer, ApiError};
use crate::run::{Launch, Ties};
use crate::service::Caller;
use crate::{Binding, Service, arn};

#[derive(Debug)]
pub(crate) struct StateTest {
    pub(crate) caller: Caller,
    inspect: bool,
    input: Value,
    mock: Option<Outcome>,
    /// `mapIterationFailureCount`.
    failed_iterations: u64,
    /// `mapItemReaderData`.
    reader_data: Option<Value>,
    map_stages: Vec<(&'static str, Value)>,
}

impl Service {
    pub(super) fn test_state(&mut self, request: &Request<'_>) -> Answer<()> {
        let (program, state_id) = state_to_test(request)?;
        let state = &program[state_id];
        let mock = mock::read(request, &program, state_id)?;
        if mock.is_none() {
            check_unmocked(request, &state.kind)?;
        }
        let configured = |name| request.get("stateConfiguration")?.get(name).filter(|value| !value.is_null());
        let count = |name| configured(name).and_then(Value::as_i64).map_or(0, i64::unsigned_abs);
        let probe = Probe {
            context: request.str("context").map(|text| context::read(text, state)).transpose()?,
            variables: request.str("variables").map(read_variables).transpose()?.unwrap_or_default(),
            purpose: Purpose::Test { retries: u32::try_from(count("retrierRetryCount")).unwrap_or(u32::MAX) },
        };
        let input = execution_input(request)?;
        let test = StateTest {
            caller: request.caller,
            inspect: request.str("inspectionLevel").is_some_and(|level| level != "INFO"),
            input: input.1.clone(),
            mock,
            failed_iterations: count("mapIterationFailureCount"),
            reader_data: configured("mapItemReaderData")
                .and_then(Value::as_str)
                .and_then(|text| Value::parse(text).ok()),
            map_stages: Vec::new(),
        };
        request.str("roleArn").map(arn::check_role).transpose()?;
        let role_arn: stepwell_asl::Text = request.required("roleArn").into();
        let (key, name, machine) = (self.next_key(), self.random.uuid(), self.random.uuid());
        let machine_arn = self.arn(request.region, "stateMachine", &machine);
        let configuration = Configuration::new(program.definition.clone(), true, role_arn.clone());
        let revision =
            Revision { key, machine_arn: machine_arn.clone(), id: None, time: self.wall, configuration, program };
        let launch = Launch {
            identity: Identity {
                key,
                arn: self.execution_arn(&machine_arn, &name, true),
                name: name.into(),
                machine_arn,
                role_arn,
                version_arn: None,
                alias_arn: None,
                express: true,
                start_time: self.wall,
            },
            revision: Arc::new(revision),
            owner: key,
            state: state_id,
            input,
            seed: self.random.next_u64(),
            trace_header: None,
            membership: None,
            ties: Ties { tree: key, ..Ties::default() },
        };
        let mut run = self.prepare(launch);
        run.engine.probe(probe);
        run.test = Some(Box::new(test));
        self.admit(run);
        Ok(())
    }
}

fn state_to_test(request: &Request<'_>) -> Answer<(Arc<Program>, StateId)> {
    let (definition, options) = (request.required("definition"), wire_options(false));
    let Some(name) = request.str("stateName") else {
        let program = accept(compile_state(definition, &options))?;
        let start = program.top.start;
        return Ok((program, start));
    };
    let program = accept(compile(definition, &options))?;
    let state = program.find(name).ok_or_else(|| ApiError::validation("State not found in definition"))?;
    Ok((program, state))
}

fn check_unmocked(request: &Request<'_>, kind: &StateKind) -> Answer<()> {
    let unsupported = |message: &str| Err(ApiError::new("InvalidDefinition", message));
    match kind {
        StateKind::Map(_) | StateKind::Parallel(_) => unsupported(
            "TestState API does not support Map or Parallel states. Supported state types include: [Task, Wait, Pass, \
             Succeed, Fail, Choice]",
        ),
        StateKind::Task(task) if task.resource == Resource::Activity => {
            unsupported("TestState API does not support Activity tasks unless a mock is specified")
        }
        StateKind::Task(task) if task.pattern() != Pattern::RequestResponse => unsupported(&format!(
            "TestState API does not support the '{}' service integration pattern unless a mock is specified",
            task.pattern().suffix()
        )),
        StateKind::Task(_) if request.get("roleArn").is_none() => {
            Err(ApiError::validation("RoleArn must be specified when testing a Task state"))
        }
        _ if request.get("context").is_some() => {
            Err(ApiError::validation("A mock must be specified to provide a Context object"))
        }
        _ => Ok(()),
    }
}

fn read_variables(text: &str) -> Answer<Object> {
    let parsed = parse_payload(text).ok().and_then(|value| value.as_object().cloned());
    parsed.ok_or_else(|| ApiError::validation("Variables must be a JSON object"))
}

impl StateTest {
    pub(crate) fn binding(&mut self, call: &Call) -> Binding {
        let Some(mock) = self.mock.clone() else { return Binding::Default };
        let exceeded = if let Work::Map(settings) = &call.work { self.judge_map(settings) } else { None };
        Binding::Mock(exceeded.filter(|_| matches!(mock, Outcome::Succeeded(_))).map_or(mock, Outcome::Failed), 0)
    }

    fn judge_map(&mut self, settings: &MapSettings) -> Option<Failure> {
        self.map_stages = vec![
            ("maxConcurrency", settings.max_concurrency.into()),
            ("toleratedFailureCount", settings.tolerated_count.into()),
            ("toleratedFailurePercentage", settings.tolerated_percentage.into()),
        ];
        let items = self.reader_data.as_ref().filter(|_| settings.reader.is_some()).unwrap_or(&settings.items);
        // Unlike a real Map Run, `TestState` tolerates everything when no tolerance is set.
        let limited = settings.tolerated_count.is_some() || settings.tolerated_percentage.is_some();
        settings.judge(self.failed_iterations, Some(Item::all_of(items).len() as u64)).filter(|_| limited)
    }

    /// The response, once the execution has closed.
    pub(crate) fn verdict(&self, execution: &Execution) -> Value {
        let (Some(inspection), Some(ending)) = (execution.inspection(), execution.ending()) else {
            return Value::Null;
        };
        let (status, output, failure) = match (ending, &inspection.caught) {
            (Ending::Succeeded(output), None) => ("SUCCEEDED", Some(output), Failure::default()),
            (Ending::Succeeded(output), Some((_, failure))) => ("CAUGHT_ERROR", Some(output), failure.clone()),
            (Ending::Failed(failure), _) if inspection.retry_after.is_some() => ("RETRIABLE", None, failure.clone()),
            (Ending::Failed(failure) | Ending::Aborted(failure), _) => ("FAILED", None, failure.clone()),
            (Ending::TimedOut, _) => ("FAILED", None, Failure::timeout()),
        };
        let data = self.inspect.then(|| {
            let catcher = inspection.caught.as_ref().map(|(index, _)| *index);
            let details = response! {
                "retryIndex" => inspection.retrier,
                "retryBackoffIntervalSeconds" => inspection.retry_after,
                "catchIndex" => catcher,
            };
            let variables =
                (!inspection.variables.is_empty()).then(|| ("variables", inspection.variables.clone().into()));
            let stages =
                [("input", self.input.clone())].into_iter().chain(inspection.stages.iter().cloned()).chain(variables);
            let texts = stages.map(|(name, data)| (name, data.to_json().into()));
            let details = inspection.retrier.or(catcher).map(|_| ("errorDetails", details));
            crate::without_nulls(texts.chain(self.map_stages.iter().cloned()).chain(details))
        });
        response! {
            "status" => status,
            "output" => output.map(Value::to_json),
            "error" => failure.error,
            "cause" => failure.cause,
            "nextState" => inspection.next.map(|next| execution.program()[next].name.clone()),
            "inspectionData" => data,
        }
    }
}
