//! Tasks that call Step Functions itself: child executions, and the `aws-sdk:sfn` integration.

use stepwell_asl::{Integration, Object, Pattern, Resource, Timestamp, Value};
use stepwell_engine::{Ending, Failure, Outcome};

use super::{Link, Run};
use crate::api::Request;
use crate::error::{Answer, ApiError};
use crate::service::Caller;
use crate::{Report, Service, Summary, TaskCall, TaskId, with_sdk_metadata};

/// Members that the API takes as JSON text, and that a Task may give as JSON.
const JSON_MEMBERS: [&str; 5] = ["input", "output", "definition", "cause", "variables"];

/// The longest cause that the API describes.
const MAX_CAUSE_BYTES: usize = 32_768;

fn integration(call: &TaskCall) -> Option<&Integration> {
    match &call.task()?.resource {
        Resource::Integration(integration) => Some(integration),
        _ => None,
    }
}

impl Service {
    pub(crate) fn call_locally(&mut self, call: &TaskCall) {
        let still_open = self.runs.get(&call.id.execution).and_then(|run| run.ties.link(call.id.attempt));
        let Some(integration) = integration(call).filter(|_| still_open == Some(Link::Local)) else {
            return;
        };
        let operation = recase(&integration.action, char::to_ascii_uppercase);
        if operation.starts_with("Start") && !self.admit_descendant(call) {
            return;
        }
        let request =
            Request { caller: Caller::Task(call.id), region: call.execution.region(), body: &to_request(&call.input) };
        self.dispatch(&operation, &request);
    }

    pub(crate) fn local_call_answered(&mut self, id: TaskId, answer: Answer) {
        self.touch(id.execution, |service, run, now| {
            let Some(call) = run.open_call(id.attempt) else { return };
            let Some(integration) = integration(&call) else { return };
            let request_id = run.engine.random().uuid();
            let report = match answer {
                Ok(response) => {
                    return service.local_call_succeeded(run, &call, &response, &request_id, now);
                }
                Err(error) if service.settings.closed_world && error.code == "StateMachineDoesNotExist" => {
                    Report::SetUpError(format!(
                        "{}. Mock the state, or use a template that has both machines",
                        error.message
                    ))
                }
                Err(error) => Report::Ended(Outcome::Failed(to_failure(&error, integration.sdk, &request_id))),
            };
            run.take_report(&call, report, now);
        });
    }

    fn local_call_succeeded(
        &mut self,
        run: &mut Run,
        call: &TaskCall,
        response: &Value,
        request_id: &str,
        now: Timestamp,
    ) {
        let Some(integration) = integration(call) else { return };
        let mut result = to_result(response, integration.sdk);
        if let (false, Some(members)) = (integration.sdk, result.as_object()) {
            let headers = [("x-amzn-RequestId", request_id), ("Content-Type", "application/x-amz-json-1.0")];
            result = with_sdk_metadata(members, 200, headers, request_id);
        }
        let child = response.get("executionArn").and_then(Value::as_str).and_then(|arn| self.store.find_execution(arn));
        match child
            .filter(|_| integration.pattern != Pattern::RequestResponse && integration.action == "startExecution")
        {
            Some(child) => {
                run.engine.submit(now, call.id.attempt, result);
                let sync = integration.pattern != Pattern::Callback;
                run.ties.set_link(call.id.attempt, Link::Child { key: child.identity.key, sync });
                match self.runs.get_mut(&child.identity.key) {
                    Some(open) => open.ties.parent = Some(call.id),
                    None => self.take_child_result(run, call.id, &child, now),
                }
            }
            None => run.take_report(call, Report::Response(result), now),
        }
    }

    /// Tells the Task or Map Run that waits for an execution that it has closed.
    pub(super) fn child_closed(&mut self, parent: TaskId, child: &Summary) {
        if child.membership.is_some() {
            self.count_closed_child(child);
        }
        self.touch(parent.execution, |service, run, now| match &child.ending {
            // No tolerance or Catch of the parent's may swallow it either.
            Some(Ending::Failed(failure))
                if failure.is(Failure::SET_UP) && run.engine.call(parent.attempt).is_some() =>
            {
                run.engine.fail(now, failure.clone());
            }
            _ => service.take_child_result(run, parent, child, now),
        });
    }

    fn take_child_result(&self, run: &mut Run, id: TaskId, child: &Summary, now: Timestamp) {
        let awaited = matches!(run.ties.link(id.attempt), Some(Link::Child { key, .. }) if key == child.identity.key);
        let call = run.open_call(id.attempt).filter(|_| awaited);
        let Some(pattern) = call.as_ref().and_then(integration).map(|integration| integration.pattern) else {
            return;
        };
        if pattern == Pattern::Callback {
            // The child may have passed the token on to anyone.
            return run.ties.set_link(id.attempt, Link::Token);
        }
        let described = to_result(&self.describe(child, true), false);
        let outcome = match (&child.ending, described.as_object()) {
            (Some(Ending::Succeeded(output)), Some(members)) if pattern == Pattern::SyncJson => {
                let input = Value::parse(&child.input).unwrap_or_default();
                Outcome::Succeeded(members.with("Input", input).with("Output", output.clone()).into())
            }
            (Some(Ending::Succeeded(_)), _) => Outcome::Succeeded(described),
            (ending, members) => {
                let timed_out = members.filter(|_| ending == &Some(Ending::TimedOut));
                let described =
                    timed_out.map_or_else(|| described.clone(), |m| m.with("Error", Failure::TIMEOUT).into());
                Outcome::Failed(Failure::new(Failure::TASK_FAILED, with_short_cause(described).to_json()))
            }
        };
        run.ties.unlink(id.attempt);
        run.engine.answer(now, id.attempt, outcome);
    }

    /// Stops a child whose parent no longer waits for it.
    pub(super) fn abort_child(&mut self, key: u64, reason: Failure) {
        self.touch(key, |_, child, now| child.engine.abort(now, reason));
    }
}

/// Each parent quotes its child's cause, so without a bound the escapes would double at every level.
fn with_short_cause(described: Value) -> Value {
    match (described.as_object(), described.get("Cause").and_then(Value::as_str)) {
        (Some(members), Some(cause)) if cause.len() > MAX_CAUSE_BYTES => {
            members.with("Cause", &cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)]).into()
        }
        _ => described,
    }
}

fn recase(name: &str, first: fn(&char) -> char) -> String {
    name.chars().enumerate().map(|(index, letter)| if index == 0 { first(&letter) } else { letter }).collect()
}

/// A Task's parameters as an API request.
fn to_request(parameters: &Value) -> Value {
    match parameters {
        Value::Array(items) => items.iter().map(to_request).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            let convert = |(name, value): (&stepwell_asl::Text, &Value)| {
                let name = recase(name, char::to_ascii_lowercase);
                let as_text = JSON_MEMBERS.contains(&name.as_str()) && !matches!(value, Value::String(_) | Value::Null);
                (name, if as_text { value.to_json().into() } else { to_request(value) })
            };
            members.iter().map(convert).collect::<Object>().into()
        }
        other => other.clone(),
    }
}

/// An API response as a Task's result. The SDK integration writes times as text, the optimized one as milliseconds.
pub(super) fn to_result(response: &Value, sdk: bool) -> Value {
    match response {
        Value::Array(items) => items.iter().map(|item| to_result(item, sdk)).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            let convert = |(name, value): (&stepwell_asl::Text, &Value)| {
                let seconds = value.as_f64().filter(|_| name.ends_with("Date") || *name == "timestamp");
                #[expect(clippy::cast_possible_truncation, reason = "these are times that the service wrote")]
                let value = match seconds.map(|seconds| (seconds * 1000.0).round() as i64) {
                    Some(millis) if sdk => Timestamp::from_millis(millis).to_string().into(),
                    Some(millis) => millis.into(),
                    None => to_result(value, sdk),
                };
                (recase(name, char::to_ascii_uppercase), value)
            };
            members.iter().map(convert).collect::<Object>().into()
        }
        other => other.clone(),
    }
}

fn to_failure(error: &ApiError, sdk: bool, request_id: &str) -> Failure {
    let ApiError { code, message } = error;
    let name = code.trim_end_matches("Exception");
    if sdk {
        let cause =
            format!("{message} (Service: Sfn, Status Code: 400, Request ID: {request_id}) (SDK Attempt Count: 1)");
        Failure::new(format!("Sfn.{name}Exception"), cause)
    } else {
        let cause = format!(
            "{message} (Service: AWSStepFunctions; Status Code: 400; Error Code: {code}; Request ID: {request_id}; \
             Proxy: null)"
        );
        Failure::new(format!("StepFunctions.{name}Exception"), cause)
    }
}
