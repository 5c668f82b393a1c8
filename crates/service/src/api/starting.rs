//! Starting, stopping and redriving executions.

use std::sync::Arc;

use stepwell_asl::document::json_fault;
use stepwell_asl::{StateKind, Text, Timestamp, Value, object, suggestion};
use stepwell_engine::{Ending, Failure, Identity, MAX_HISTORY_EVENTS, epoch_seconds};

use super::Request;
use crate::arn::{self, Qualifier};
use crate::catalog::Revision;
use crate::error::{Answer, ApiError};
use crate::run::{DAY_MILLIS, Launch, Run, Ties, Waiter};
use crate::service::Caller;
use crate::{Service, Summary};

const REDRIVE_WINDOW_MILLIS: i64 = 14 * DAY_MILLIS;

/// AWS remembers this many client tokens of `RedriveExecution`, for this long.
const REDRIVE_TOKENS: usize = 10;
const REDRIVE_TOKEN_MILLIS: i64 = 15 * 60 * 1000;

/// What a machine, version or alias ARN resolves to for one execution.
struct Target {
    owner: u64,
    revision: Arc<Revision>,
    version_arn: Option<Text>,
    alias_arn: Option<Text>,
    test_case: Option<Text>,
}

enum Started {
    New(Box<Run>),
    /// The request repeats the one that started this execution, which is still open.
    Again(Arc<Summary>),
}

/// Reads an input or an output; the error is AWS's wording of the fault.
pub(super) fn parse_payload(text: &str) -> Result<Value, String> {
    Value::parse(text).map_err(|error| {
        let reworded = json_fault(text).map(|diagnostic| diagnostic.message);
        reworded.and_then(|message| message.lines().next().map(str::to_owned)).unwrap_or_else(|| error.to_string())
    })
}

pub(super) fn execution_input(request: &Request<'_>) -> Answer<(Text, Value)> {
    let text = request.text("input").unwrap_or_else(|| "{}".into());
    let parsed = if text.trim().is_empty() { Err("Invalid execution input.".to_owned()) } else { parse_payload(&text) };
    let refuse =
        |problem| ApiError::new("InvalidExecutionInput", format!("Invalid State Machine Execution Input: '{problem}'"));
    Ok((text, parsed.map_err(refuse)?))
}

impl Service {
    pub(super) fn start_execution(&mut self, request: &Request<'_>) -> Answer {
        let target = self.target(request)?;
        let identity = match self.begin(request, target)? {
            Started::Again(summary) => Arc::clone(&summary.identity),
            Started::New(run) => {
                let identity = Arc::clone(&run.summary.identity);
                self.admit(run);
                identity
            }
        };
        Ok(object! { "executionArn" => identity.arn.clone(), "startDate" => epoch_seconds(identity.start_time) })
    }

    pub(super) fn start_sync_execution(&mut self, request: &Request<'_>) -> Answer<()> {
        let target = self.target(request)?;
        if !target.revision.configuration.express {
            return Err(ApiError::unsupported_type());
        }
        if let Started::New(mut run) = self.begin(request, target)? {
            run.waiters.push(Waiter::SyncExecution { caller: request.caller, include_data: request.includes_data() });
            self.admit(run);
        }
        Ok(())
    }

    fn target(&mut self, request: &Request<'_>) -> Answer<Target> {
        let given = request.required("stateMachineArn");
        let (arn, test_case) = given.split_once('#').map_or((given, None), |(arn, case)| (arn, Some(case)));
        let (base, qualifier) = arn::machine(arn)?;
        let missing = || ApiError::about("StateMachineDoesNotExist", arn);
        let draw = matches!(qualifier, Qualifier::Alias(_)).then(|| (self.random.next_u64() % 100).cast_signed());
        self.machines.get(base).ok_or_else(missing)?;
        let machine = self.live_machine(base)?;
        let version = match qualifier {
            Qualifier::None => None,
            Qualifier::Version(number) => Some(number),
            Qualifier::Alias(name) => match machine.alias(name).ok_or_else(missing)?.routes[..] {
                [(_, weight), (second, _)] if draw >= Some(weight) => Some(second),
                [(first, _), ..] => Some(first),
                [] => None,
            },
            Qualifier::Label(_) => {
                return Err(ApiError::validation("A Distributed Map's state machine cannot be started directly"));
            }
        };
        let revision = version
            .map_or(Ok(machine.revision), |n| machine.versions.get(&n).map(|v| v.revision).ok_or_else(missing))?;
        if let Some(case) = test_case {
            self.settings.mocks.test_case(&machine.name, case).map_err(ApiError::validation)?;
        }
        Ok(Target {
            owner: machine.key,
            revision: self.revision(revision)?,
            version_arn: version.map(|number| machine.version_arn(number)),
            alias_arn: draw.map(|_| arn.into()),
            test_case: test_case.map(Text::from),
        })
    }

    fn begin(&mut self, request: &Request<'_>, target: Target) -> Answer<Started> {
        let Target { owner, revision, version_arn, alias_arn, test_case } = target;
        request.str("name").map(arn::check_name).transpose()?;
        let input = execution_input(request)?;
        let name = request.text("name").unwrap_or_else(|| self.random.uuid().into());
        let express = revision.configuration.express;
        let arn = self.execution_arn(&revision.machine_arn, &name, express);
        // Express names may repeat, and a name that the service made up is new.
        if let Some(existing) =
            (!express && request.get("name").is_some()).then(|| self.store.find_execution(&arn)).flatten()
        {
            let repeated = existing.ending.is_none() && existing.input == input.0;
            return if repeated {
                Ok(Started::Again(existing))
            } else {
                Err(ApiError::about("ExecutionAlreadyExists", arn))
            };
        }
        let key = self.next_key();
        let (tree, start_time) = self.timeline_for(request.caller).unwrap_or((key, self.wall));
        let (machine_arn, role_arn) = (revision.machine_arn.clone(), revision.configuration.role_arn.clone());
        let launch = Launch {
            identity: Identity { key, arn, name, machine_arn, role_arn, version_arn, alias_arn, express, start_time },
            state: revision.program.top.start,
            revision,
            owner,
            input,
            seed: self.random.next_u64(),
            trace_header: request.text("traceHeader"),
            membership: None,
            ties: Ties { tree, test_case, ..Ties::default() },
        };
        let mut run = self.prepare(launch);
        if let Caller::Task(task) = request.caller
            && let Some(parent) = self.runs.get(&task.execution)
        {
            run.usage = parent.usage.for_child();
        }
        if let Some(problem) = self.misplaced_mock(&run) {
            run.engine.fail(start_time, Failure::new(Failure::SET_UP, problem));
        }
        Ok(Started::New(run))
    }

    pub(crate) fn execution_arn(&mut self, machine_arn: &str, name: &str, express: bool) -> Text {
        let (start, machine) = machine_arn.split_once(":stateMachine:").unwrap_or_default();
        if express {
            format!("{start}:express:{machine}:{name}:{}", self.random.uuid()).into()
        } else {
            format!("{start}:execution:{machine}:{name}").into()
        }
    }

    /// An execution that a Task starts shares that Task's clock.
    fn timeline_for(&self, caller: Caller) -> Option<(u64, Timestamp)> {
        let Caller::Task(task) = caller else { return None };
        let tree = self.runs.get(&task.execution)?.ties.tree;
        Some((tree, self.timelines.now(tree, self.wall)))
    }

    /// Describes a mock in the execution's test case that names no Task of its definition.
    fn misplaced_mock(&self, run: &Run) -> Option<String> {
        let (case, program) = (run.ties.test_case.as_ref()?, &run.revision.program);
        let mockable = |kind: &StateKind| match kind {
            StateKind::Map(map) => map.distributed.is_some(),
            _ => matches!(kind, StateKind::Task(_)),
        };
        let mocks = self.settings.mocks.test_case(run.revision.machine_name(), case).ok()?;
        let name = mocks.keys().find(|name| program.find(name).is_none_or(|id| !mockable(&program[id].kind)))?;
        let tasks = program.states().filter(|(_, state)| mockable(&state.kind)).map(|(_, state)| state.name.as_str());
        let hint = suggestion(name, tasks);
        Some(format!(
            "The test case '{case}' mocks the state '{name}', but the definition has no Task of that name{hint}"
        ))
    }

    pub(super) fn stop_execution(&mut self, request: &Request<'_>) -> Answer {
        let summary = self.standard_execution(request)?;
        let reason = Failure { error: request.text("error"), cause: request.text("cause") };
        let stopped = self.touch(summary.identity.key, |_, run, now| {
            run.engine.abort(now, reason);
            run.engine.now()
        });
        Ok(response! { "stopDate" => stopped.or(summary.stop_time).map(epoch_seconds) })
    }

    pub(super) fn redrive_execution(&mut self, request: &Request<'_>) -> Answer {
        let summary = self.standard_execution(request)?;
        let (token, wall) = (request.text("clientToken"), self.wall);
        let remembered =
            summary.redrives.tokens.iter().filter(|(_, used, _)| used.plus_millis(REDRIVE_TOKEN_MILLIS) > wall);
        if let Some((.., date)) = remembered.clone().find(|(known, ..)| Some(known) == token.as_ref()) {
            return Ok(object! { "redriveDate" => epoch_seconds(*date) });
        }
        let only_by_map_run = || summary.membership.as_ref().map(|_| "Execution can only be redriven by its Map Run");
        if let Some(reason) = self.obstacle_to_redrive(&summary).or_else(only_by_map_run) {
            return Err(ApiError::about("ExecutionNotRedrivable", reason));
        }
        let date = self.reopen(Arc::clone(&summary), wall, |run| {
            // Whoever waited for it has had their answer.
            (run.ties.parent, run.ties.tree) = (None, run.key());
            let (date, tokens) = (run.engine.now(), &mut Arc::make_mut(&mut run.summary).redrives.tokens);
            tokens.extend(token.map(|token| (token, wall, date)));
            tokens.drain(..tokens.len().saturating_sub(REDRIVE_TOKENS));
        })?;
        Ok(object! { "redriveDate" => epoch_seconds(date) })
    }

    /// Why an execution cannot be redriven, in AWS's words.
    pub(super) fn obstacle_to_redrive(&self, summary: &Summary) -> Option<&'static str> {
        let machine =
            self.revisions.get(&summary.revision).and_then(|revision| self.machines.get(&revision.machine_arn));
        match &summary.ending {
            None => Some("Execution is RUNNING and cannot be redriven"),
            Some(Ending::Succeeded(_)) => Some("Execution is SUCCEEDED and cannot be redriven"),
            _ if machine.is_none_or(|machine| machine.deleting) => Some("State machine is in DELETING status"),
            _ if !Self::can_grow(summary) => Some("Execution history event limit exceeded"),
            _ if summary.stop_time.is_some_and(|stop| stop.plus_millis(REDRIVE_WINDOW_MILLIS) < self.wall) => {
                Some("Execution redrivable period exceeded")
            }
            _ => None,
        }
    }

    /// Whether its history has room for `ExecutionRedriven` and one more event.
    pub(crate) fn can_grow(summary: &Summary) -> bool {
        summary.event_count < MAX_HISTORY_EVENTS - 1
    }
}
