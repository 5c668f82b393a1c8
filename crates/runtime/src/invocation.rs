//! The three ways in which a Task calls Lambda, and the result or error that each gives.

use stepwell_asl::{Object, Resource, Value, object};
use stepwell_engine::{Failure, Outcome};
use stepwell_service::{Report, TaskCall, with_sdk_metadata};

/// A call of a Lambda function, however the Task spells it.
#[derive(Debug, Clone)]
pub struct Invocation {
    /// The function's bare name.
    pub function: String,
    /// Its version or alias, if the Task names one.
    pub qualifier: Option<String>,
    /// The event, as JSON text.
    pub payload: String,
    /// Whether the `InvocationType` is `Event`, so that the Task does not wait for the function.
    pub asynchronous: bool,
    route: Route,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Route {
    /// The `Resource` is the function's ARN.
    Direct,
    Optimized,
    Sdk,
}

impl Invocation {
    /// The invocation that a Task asks for, if it asks for one.
    pub fn of(call: &TaskCall) -> Option<Self> {
        let task = call.task()?;
        let text = |name| call.input.get(name).and_then(Value::as_str);
        let route = match &task.resource {
            Resource::Function => Route::Direct,
            Resource::Integration(to) if to.service != "lambda" || to.action != "invoke" => {
                return None;
            }
            Resource::Integration(to) if to.sdk => Route::Sdk,
            Resource::Integration(_) => Route::Optimized,
            Resource::Activity | Resource::Unfilled => return None,
        };
        let (target, payload) = match (route, call.input.get("Payload")) {
            (Route::Direct, _) => (task.arn.as_str(), call.input.to_json()),
            (_, None | Some(Value::Null)) => (text("FunctionName")?, "{}".to_owned()),
            // Text that is JSON goes as it is.
            (_, Some(Value::String(json))) if Value::parse(json).is_ok() => (text("FunctionName")?, json.to_string()),
            (_, Some(payload)) => (text("FunctionName")?, payload.to_json()),
        };
        let option = |name| text(name).filter(|_| route != Route::Direct);
        let mut invocation = Self { route, ..Self::direct(target, payload) };
        let qualifier = option("Qualifier").filter(|qualifier| *qualifier != "$LATEST");
        invocation.qualifier = invocation.qualifier.or(qualifier.map(str::to_owned));
        invocation.asynchronous = option("InvocationType") == Some("Event");
        Some(invocation)
    }

    /// A plain call of a function, given by name or ARN.
    pub fn direct(target: &str, payload: String) -> Self {
        let name = target.split_once(":function:").map_or(target, |(_, name)| name);
        let mut parts = name.splitn(2, ':').map(str::to_owned);
        let function = parts.next().unwrap_or_default();
        let qualifier = parts.next().filter(|qualifier| qualifier != "$LATEST");
        Self { function, qualifier, payload, asynchronous: false, route: Route::Direct }
    }

    /// Whether the `Resource` is the function's ARN, so that the Task's whole input is the event.
    pub fn is_direct(&self) -> bool {
        self.route == Route::Direct
    }

    /// The function returned this text. An asynchronous invocation, which is only accepted, ignores it.
    pub fn returned(&self, output: &str, request_id: &str) -> Report {
        let status: i64 = if self.asynchronous { 202 } else { 200 };
        let output = if self.asynchronous { "" } else { output };
        let json = || Value::parse(output).unwrap_or_else(|_| output.into());
        let payload = match self.route {
            Route::Direct => {
                return Report::Response(if output.is_empty() { Value::Null } else { json() });
            }
            Route::Optimized => json(),
            Route::Sdk => output.into(),
        };
        let version = (!self.asynchronous).then(|| ("ExecutedVersion", "$LATEST".into()));
        let result: Object = version.into_iter().chain([("Payload", payload), ("StatusCode", status.into())]).collect();
        if self.route == Route::Sdk {
            return Report::Response(result.into());
        }
        let length = output.len().to_string();
        let headers = [
            ("Content-Length", length.as_str()),
            ("Content-Type", "application/json"),
            ("x-amzn-RequestId", request_id),
        ];
        Report::Response(with_sdk_metadata(&result, status, headers, request_id))
    }

    /// The function failed with this body, which is normally `{"errorType", "errorMessage"}`.
    pub fn raised(&self, body: &str) -> Report {
        if self.route == Route::Sdk {
            let result = object! {
                "ExecutedVersion" => "$LATEST", "FunctionError" => "Unhandled", "Payload" => body, "StatusCode" => 200_i64,
            };
            return Report::Response(result);
        }
        let parsed = Value::parse(body).unwrap_or_default();
        let name = parsed.get("errorType").and_then(Value::as_str).unwrap_or("Lambda.Unknown");
        Report::Ended(Outcome::Failed(Failure::new(name, body)))
    }
}
