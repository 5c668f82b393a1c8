//! Checking the context object that a `TestState` request supplies.

use stepwell_asl::{Pattern, State, StateKind, Value};

use crate::error::{Answer, ApiError};

pub(super) fn read(text: &str, state: &State) -> Answer {
    let context = Value::parse(text).unwrap_or_default();
    check(&context, state)
        .map_err(|problem| ApiError::validation(format!("Invalid Context object provided: {problem}")))?;
    Ok(context)
}

fn check(context: &Value, state: &State) -> Result<(), String> {
    let has_token = matches!(&state.kind, StateKind::Task(task) if task.pattern() != Pattern::RequestResponse);
    for (section, members) in context.as_object().ok_or("Context object must be a JSON object")?.iter() {
        let allowed: &[&str] = match section.as_str() {
            "Execution" => &["Id", "Input", "Name", "RoleArn", "StartTime", "RedriveCount", "RedriveTime"],
            "State" => &["EnteredTime", "Name", "RetryCount"],
            "StateMachine" => &["Id", "Name"],
            "Task" if has_token => &["Token"],
            "Task" => {
                return Err("Context object contains 'Task' when state is not a Task state with a '.sync' or \
                            '.waitForTaskToken' service integration pattern"
                    .to_owned());
            }
            "Map" => {
                return Err("'Map' field is not supported when mocking a Context object".to_owned());
            }
            _ => return Err(format!("Field '{section}' is not allowed")),
        };
        for (name, value) in members.as_object().ok_or_else(|| format!("{section} must be an object"))?.iter() {
            match name.as_str() {
                name if !allowed.contains(&name) => {
                    return Err(format!("Field '{name}' is not allowed"));
                }
                "RedriveCount" | "RetryCount" if value.as_i64().is_none() => {
                    return Err(format!("{section}.{name} must be an integer"));
                }
                "Input" | "RedriveCount" | "RetryCount" => {}
                _ if value.as_str().is_none() => {
                    return Err(format!("{section}.{name} must be a string"));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
