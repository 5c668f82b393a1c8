//! Checking a mocked result against its service's API model.
//!
//! `result_shapes.jsonl` is written by `crates/service/generate_result_shapes.py`. Its first line maps
//! `service:action` to a line number, and each later line is one shape, which refers to others by line number.
//! Only the lines that a check needs are ever parsed.

use std::sync::LazyLock;

use stepwell_asl::{Integration, Object, Pattern, Value};

static LINES: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("result_shapes.jsonl").lines().collect());
static RESULTS: LazyLock<Value> = LazyLock::new(|| line(&0_i64.into()));

fn line(number: &Value) -> Value {
    let text = number.as_i64().and_then(|number| LINES.get(usize::try_from(number).ok()?));
    text.and_then(|text| Value::parse(text).ok()).unwrap_or_default()
}

/// A service that the table lacks is not checked; nor is a callback, whose result can be anything.
pub(super) fn check(integration: &Integration, result: &Value, strict: bool) -> Result<(), String> {
    let Integration { service, action, pattern, .. } = integration;
    let key = match pattern {
        Pattern::RequestResponse => format!("{service}:{action}"),
        Pattern::Sync | Pattern::SyncJson => format!("{service}:{action}.sync"),
        Pattern::Callback => return Ok(()),
    };
    // `.sync:2` gives as JSON what the API gives as text.
    let result = match result.as_object().filter(|_| *pattern == Pattern::SyncJson) {
        Some(members) => members.without("Input").without("Output").into(),
        None => result.clone(),
    };
    RESULTS.get(&key).map_or(Ok(()), |shape| check_value(&line(shape), &result, "result", strict))
}

fn check_value(shape: &Value, value: &Value, field: &str, strict: bool) -> Result<(), String> {
    let fault = |problem: &str| Err(format!("Field '{field}' {problem}"));
    let each = |values: &mut dyn Iterator<Item = &Value>| {
        let element = shape.get("of").map(line).unwrap_or_default();
        Iterator::try_for_each(&mut &mut *values, |value| check_value(&element, value, field, strict))
    };
    let (size, measure) = match (shape.get("type").and_then(Value::as_str).unwrap_or("any"), value) {
        ("any", _) | (_, Value::Null) | ("boolean", Value::Bool(_)) => return Ok(()),
        ("structure", Value::Object(members)) => return check_members(shape, members, strict),
        ("map", Value::Object(members)) => {
            return each(&mut members.iter().map(|(_, value)| value));
        }
        ("list", Value::Array(items)) => return each(&mut items.iter()),
        ("string", _) if shape.get("enum").and_then(Value::as_array).is_some_and(|names| !names.contains(value)) => {
            return fault(if value.as_str().is_some() { "is not an expected value" } else { "must be a string" });
        }
        ("string", Value::String(text)) => {
            (text.chars().count().into(), ["is smaller than the minimum length", "exceeds the maximum length"])
        }
        ("number", Value::Number(number)) => (*number, ["is less than the minimum value", "exceeds the maximum value"]),
        ("structure" | "map", _) => return fault("must be an object"),
        ("list", _) => return fault("must be an array"),
        (kind, _) => return fault(&format!("must be a {kind}")),
    };
    let bound = |name| shape.get(name).and_then(Value::as_number);
    match (bound("min"), bound("max")) {
        (Some(least), _) if strict && size < least => fault(measure[0]),
        (_, Some(most)) if size > most => fault(measure[1]),
        _ => Ok(()),
    }
}

fn check_members(shape: &Value, members: &Object, strict: bool) -> Result<(), String> {
    let mut required = shape
        .get("required")
        .and_then(Value::as_array)
        .into_iter()
        .flat_map(|names| names.iter().filter_map(Value::as_str));
    if let Some(name) = required.find(|name| strict && members.get(name).is_none()) {
        return Err(format!("Required field '{name}' is missing"));
    }
    members.iter().try_for_each(|(name, value)| {
        let member = shape.get("members").and_then(|known| known.get(name));
        member.map_or(Ok(()), |member| check_value(&line(member), value, name, strict))
    })
}
