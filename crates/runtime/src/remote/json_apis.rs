//! DynamoDB, SQS and EventBridge, whose JSON protocols take a Task's parameters almost as they are.

use http::Method;
use stepwell_asl::{Object, Text, Timestamp, Value};

use super::services::failure;
use super::{Reply, Step, Target};

/// Attribute types as DynamoDB spells them, and as the SDK integration does.
const ATTRIBUTE_TYPES: [(&str, &str); 5] =
    [("BOOL", "Bool"), ("NULL", "Nul"), ("SS", "Ss"), ("NS", "Ns"), ("BS", "Bs")];

pub(crate) async fn dynamodb(target: Target, action: String, parameters: Value) -> Step {
    let retype = |value: &Value, types: [(&str, &'static str); 5]| {
        // An attribute's value has one member, and that member is no object; an item's attribute always is.
        rename(value, &|name, member, siblings| {
            let is_type = siblings == 1 && member.as_object().is_none();
            types.iter().find(|(from, _)| is_type && name == from).map_or_else(|| name.clone(), |(_, to)| (*to).into())
        })
    };
    let parameters = retype(&parameters, ATTRIBUTE_TYPES.map(|(api, sdk)| (sdk, api)));
    let (result, reply) = call(&target, "1.0", "DynamoDB_20120810", &action, &parameters).await?;
    Ok(respond(&target, &if target.sdk { retype(&result, ATTRIBUTE_TYPES) } else { result }, &reply))
}

pub(crate) async fn sqs(target: Target, action: String, parameters: Value) -> Step {
    let (result, reply) = call(&target, "1.0", "AmazonSQS", &action, &as_text(&parameters, "MessageBody")).await?;
    let recased = |name: &Text, _: &Value, _| match name.strip_prefix("MD5Of").filter(|_| target.sdk) {
        Some(rest) => format!("Md5Of{rest}").into(),
        None => name.clone(),
    };
    Ok(respond(&target, &rename(&result, &recased), &reply))
}

pub(crate) async fn events(target: Target, action: String, parameters: Value) -> Step {
    let (result, reply) = call(&target, "1.1", "AWSEvents", &action, &as_text(&parameters, "Detail")).await?;
    if target.sdk {
        return Ok(respond(&target, &result, &reply));
    }
    // The optimized integration gives the bare result, and fails if any entry did.
    match result.get("FailedEntryCount").and_then(Value::as_i64) {
        Some(1..) => Err(failure("EventBridge.FailedEntry", result.to_json())),
        _ => Ok(stepwell_service::Report::Response(result)),
    }
}

async fn call(target: &Target, version: &str, prefix: &str, action: &str, parameters: &Value) -> Step<(Value, Reply)> {
    let (first, rest) = action.split_at_checked(1).unwrap_or_default();
    let operation = format!("{prefix}.{}{rest}", first.to_uppercase());
    let content_type = format!("application/x-amz-json-{version}");
    let headers = [("content-type", content_type.as_str()), ("x-amz-target", operation.as_str())];
    let reply = target.call(Method::POST, "/", &headers, parameters.to_json().into()).await?;
    let result = if reply.body.is_empty() { Ok(Object::default().into()) } else { Value::parse(&reply.text()) };
    Ok((
        result.map_err(|error| target.api.broken(target.sdk, format_args!("the response is not JSON: {error}")))?,
        reply,
    ))
}

fn respond(target: &Target, result: &Value, reply: &Reply) -> stepwell_service::Report {
    let result = if target.sdk { times_as_text(result) } else { result.clone() };
    target.respond(&result.as_object().cloned().unwrap_or_default().without("ResponseMetadata"), reply)
}

/// These APIs write times as seconds, and the SDK integration gives them as text.
fn times_as_text(value: &Value) -> Value {
    let convert = |(name, member): (&Text, &Value)| {
        #[expect(clippy::cast_possible_truncation, reason = "the cast saturates")]
        let time = member
            .as_f64()
            .filter(|_| name.ends_with("Time") || name.ends_with("Date"))
            .map(|seconds| (seconds * 1000.0).round() as i64);
        (
            name.clone(),
            time.map_or_else(|| times_as_text(member), |millis| Timestamp::from_millis(millis).to_string().into()),
        )
    };
    match value {
        Value::Array(items) => items.iter().map(times_as_text).collect::<Vec<_>>().into(),
        Value::Object(members) => members.iter().map(convert).collect::<Object>().into(),
        other => other.clone(),
    }
}

/// A Task may give as JSON a member that the API takes as text, at the top or in each of `Entries`.
fn as_text(parameters: &Value, name: &str) -> Value {
    let Some(members) = parameters.as_object() else { return parameters.clone() };
    match (members.get(name), members.get("Entries").and_then(Value::as_array)) {
        (Some(Value::String(_) | Value::Null), _) | (None, None) => parameters.clone(),
        (Some(json), _) => members.with(name, json.to_json()).into(),
        (None, Some(entries)) => {
            members.with("Entries", entries.iter().map(|entry| as_text(entry, name)).collect::<Vec<_>>()).into()
        }
    }
}

/// Renames members at any depth. `new_name` is given a member and the size of its object.
fn rename(value: &Value, new_name: &dyn Fn(&Text, &Value, usize) -> Text) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| rename(item, new_name)).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            let renamed =
                members.iter().map(|(name, member)| (new_name(name, member, members.len()), rename(member, new_name)));
            renamed.collect::<Object>().into()
        }
        other => other.clone(),
    }
}
