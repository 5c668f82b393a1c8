//! The three calls that answer a task token.

use stepwell_asl::{Timestamp, Value, object};
use stepwell_engine::{AttemptId, Execution, Failure, Outcome, TokenTarget, Work};

use super::request::Request;
use crate::drive::{Turn, turns};
use crate::error::{Answer, ApiError};
use crate::run::Link;
use crate::state::ServiceState;

pub(super) fn send_success(service: &mut ServiceState, request: &Request<'_>) -> Answer {
    let text = request.required("output");
    let not_json = |_| ApiError::new("InvalidOutput", format!("Invalid Output: '{text}' is not valid JSON."));
    let output = Value::parse(text).map_err(not_json)?;
    use_token(service, request, |engine, now, attempt| engine.answer_token(now, attempt, Outcome::Succeeded(output)))
}

pub(super) fn send_failure(service: &mut ServiceState, request: &Request<'_>) -> Answer {
    let failure = Failure { error: request.text("error"), cause: request.text("cause") };
    use_token(service, request, |engine, now, attempt| engine.answer_token(now, attempt, Outcome::Failed(failure)))
}

pub(super) fn send_heartbeat(service: &mut ServiceState, request: &Request<'_>) -> Answer {
    use_token(service, request, Execution::heartbeat)
}

/// Lets `tell` give the engine the news, if the request's token is that of an open attempt.
/// `tell` returns whether the attempt still wanted it.
fn use_token(
    service: &mut ServiceState,
    request: &Request<'_>,
    tell: impl FnOnce(&mut Execution, Timestamp, AttemptId) -> bool,
) -> Answer {
    let token = request.required("taskToken");
    let TokenTarget { execution, attempt } = TokenTarget::of(token).ok_or_else(invalid_token)?;
    let activity = TokenTarget::activity_of(token);
    let task_is_gone =
        || ApiError::about("TaskTimedOut", activity.as_deref().unwrap_or("Provided task does not exist anymore"));
    turns::catch_up(service, execution);
    let result = turns::change(service, execution, |turn| {
        let call = turn.run.engine().call(attempt).ok_or_else(task_is_gone)?;
        if !matches!(call.work, Work::Task { token: Some(issued), .. } if issued == token) {
            return Err(invalid_token());
        }
        if let Some(arn) = &activity {
            check_activity(turn, arn)?;
        }
        // The console can answer a task that no worker has taken.
        if let Some(Link::Queued(place)) = turn.run.relations().link(attempt) {
            turn.service.queues.remove_task(place);
            turn.run.relations_mut().set_link(attempt, Link::Token);
            turn.run.engine_mut().begin(turn.now, attempt, None);
        }
        if tell(turn.run.engine_mut(), turn.now, attempt) { Ok(object! {}) } else { Err(task_is_gone()) }
    });
    result.unwrap_or_else(|| Err(task_is_gone()))
}

/// Refuses the token of an activity that has been deleted. Its task stays open until it times out.
fn check_activity(turn: &Turn<'_>, arn: &str) -> Answer<()> {
    if turn.activities_may_be_mocked() || turn.service.activities.contains(arn) {
        return Ok(());
    }
    Err(ApiError::new("TaskDoesNotExist", format!("Activity Does Not Exist: '{arn}'")))
}

fn invalid_token() -> ApiError {
    ApiError::about("InvalidToken", "Invalid token")
}
