//! Reading requests and writing answers. A member's name implies its constraints throughout
//! SWF's API, so one walk checks every request.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use stepwell_asl::Timestamp;

use crate::Fault;

const MAX_REQUEST_BYTES: usize = 1024 * 1024;
pub(crate) const MAX_DATA: usize = 32_768;
const YEAR_SECONDS: u32 = 366 * 86_400;

/// A request whose members have passed their constraints.
pub(crate) struct Request<'a> {
    pub(crate) region: &'a str,
    pub(crate) body: Value,
}

impl<'a> Request<'a> {
    pub(crate) fn parse(operation: &str, region: &'a str, body: &[u8]) -> Result<Self, Fault> {
        if body.len() > MAX_REQUEST_BYTES {
            return Err(Fault::invalid("The request is larger than 1 MB"));
        }
        let body = serde_json::from_slice(body).map(Value::Object);
        let body = body.map_err(|error| Fault::new("SerializationException", error))?;
        check(operation, "", &body).map_err(|(path, rule)| {
            let path = path.trim_start_matches('.');
            Fault::invalid(format_args!(
                "1 validation error detected: Value at '{path}' failed to satisfy constraint: Member must {rule}"
            ))
        })?;
        Ok(Self { region, body })
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        read(&self.body)
    }
}

pub(crate) fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value).map_err(Fault::invalid)
}

/// On failure, gives the path below `value` and the rule that it breaks.
fn check(parent: &str, name: &str, value: &Value) -> Result<(), (String, String)> {
    let below = |step: &dyn std::fmt::Display, (path, rule)| (format!(".{step}{path}"), rule);
    let here = |rule| (String::new(), rule);
    match (value, rule(parent, name)) {
        (Value::Null, _) => Ok(()),
        (Value::Array(items), _) if name == "tagList" && items.len() > 5 => {
            Err(here("have length less than or equal to 5".into()))
        }
        (Value::Array(items), rule) if rule.is_none() || name == "tagList" => {
            (items.iter().zip(1..)).try_for_each(|(item, n)| check(parent, name, item).map_err(|e| below(&n, e)))
        }
        (Value::String(text), Some(rule)) => rule.check(text).map_err(here),
        (_, Some(_)) => Err(here("be a string".into())),
        (Value::Object(members), None) => members.iter().try_for_each(|(key, member)| {
            let owner = if name.is_empty() { parent } else { name };
            check(owner, key, member).map_err(|e| below(key, e))
        }),
        (_, None) if name == "maximumPageSize" && value.as_u64().is_none_or(|n| n > 1000) => {
            Err(here("have value between 0 and 1000".into()))
        }
        _ => Ok(()),
    }
}

enum Rule {
    Length(usize, usize),
    Name(usize),
    Number { min: u32, max: u32, or_none: bool },
    Priority,
    OneOf(&'static [&'static str]),
}

/// `parent` is the enclosing member's name, or the operation's at the top.
fn rule(parent: &str, name: &str) -> Option<Rule> {
    const LAMBDA: &str = "scheduleLambdaFunctionDecisionAttributes";
    Some(match (parent, name) {
        ("RecordActivityTaskHeartbeat", "details") | (_, "nextPageToken") => Rule::Length(0, 2048),
        (LAMBDA, "name") | ("execution", "runId") => Rule::Length(1, 64),
        (LAMBDA, "startToCloseTimeout") => Rule::Number { min: 1, max: 900, or_none: false },
        ("typeFilter", "version") | (_, "runId") => Rule::Length(0, 64),
        (_, "name" | "workflowId" | "activityId" | "timerId" | "id") => Rule::Name(256),
        (_, "version" | "workflowTypeVersion") => Rule::Name(64),
        (_, "domain" | "signalName" | "markerName") => Rule::Length(1, 256),
        (_, "input" | "result" | "details" | "control" | "executionContext") => Rule::Length(0, MAX_DATA),
        (_, "reason" | "identity" | "tag" | "tagList" | "value") => Rule::Length(0, 256),
        (_, "description") => Rule::Length(0, 1024),
        (_, "taskToken") => Rule::Length(1, 1024),
        (_, "key") => Rule::Length(1, 128),
        (_, "resourceArn" | "lambdaRole" | "defaultLambdaRole") => Rule::Length(1, 1600),
        (_, "taskPriority" | "defaultTaskPriority") => Rule::Priority,
        (_, "childPolicy" | "defaultChildPolicy") => Rule::OneOf(&["TERMINATE", "REQUEST_CANCEL", "ABANDON"]),
        (_, "registrationStatus") => Rule::OneOf(&["REGISTERED", "DEPRECATED"]),
        (_, "status") => {
            Rule::OneOf(&["COMPLETED", "FAILED", "CANCELED", "TERMINATED", "CONTINUED_AS_NEW", "TIMED_OUT"])
        }
        (_, "workflowExecutionRetentionPeriodInDays") => Rule::Number { min: 0, max: 90, or_none: true },
        (_, "executionStartToCloseTimeout" | "defaultExecutionStartToCloseTimeout") => {
            Rule::Number { min: 0, max: YEAR_SECONDS, or_none: false }
        }
        _ if name.ends_with("Timeout") => {
            Rule::Number { min: 0, max: 99_999_999, or_none: name != "startToFireTimeout" }
        }
        _ => return None,
    })
}

impl Rule {
    fn check(&self, text: &str) -> Result<(), String> {
        let forbidden = |c: char| matches!(c, ':' | '/' | '|') || c.is_control();
        match *self {
            Self::Length(min, _) if text.len() < min => Err(format!("have length greater than or equal to {min}")),
            Self::Length(_, max) if text.len() > max && text.chars().count() > max => {
                Err(format!("have length less than or equal to {max}"))
            }
            Self::Name(_) if text == "arn" || text.contains(forbidden) || text.trim() != text => {
                Err("not be 'arn', contain ':', '/', '|' or a control character, or start or end with whitespace"
                    .into())
            }
            Self::Name(max) => Self::Length(1, max).check(text),
            Self::Number { or_none: true, .. } if text == "NONE" => Ok(()),
            Self::Number { min, max, or_none } if !text.parse().is_ok_and(|n: u32| (min..=max).contains(&n)) => {
                Err(format!("be a whole number from {min} to {max}{}", if or_none { ", or NONE" } else { "" }))
            }
            Self::Priority if text.parse::<i32>().is_err() => Err("be a 32-bit integer".into()),
            Self::OneOf(values) if !values.contains(&text) => {
                Err(format!("satisfy enum value set: [{}]", values.join(", ")))
            }
            _ => Ok(()),
        }
    }
}

/// A number of seconds, or `NONE`, kept as written because events repeat it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Seconds(pub(crate) String);

impl Seconds {
    /// When it runs out, counting from `start`.
    pub(crate) fn after(&self, start: Timestamp) -> Option<Timestamp> {
        self.0.parse().ok().map(|seconds: u32| start.plus_millis(i64::from(seconds) * 1000))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TaskList {
    pub(crate) name: String,
}

/// Drops the members that are `null`: SWF leaves absent values out.
pub(crate) fn pruned(mut value: Value) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(prune),
            Value::Object(members) => members.retain(|_, member| {
                prune(member);
                !member.is_null()
            }),
            _ => {}
        }
    }
    prune(&mut value);
    value
}

/// The members of both objects.
pub(crate) fn merged(mut base: Value, more: impl Serialize) -> Value {
    if let (Some(base), Ok(Value::Object(more))) = (base.as_object_mut(), serde_json::to_value(more)) {
        base.extend(more);
    }
    base
}

/// The member that holds an event's or a decision's attributes.
pub(crate) fn attributes_key(kind: &str, suffix: &str) -> String {
    let (initial, rest) = kind.split_at_checked(1).unwrap_or(("", kind));
    format!("{}{rest}{suffix}", initial.to_ascii_lowercase())
}

/// The first `limit` characters.
pub(crate) fn cut(text: &str, limit: usize) -> String {
    text.chars().take(limit).collect()
}
