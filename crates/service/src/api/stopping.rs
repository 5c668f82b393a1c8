//! Stopping executions, and redriving them.

use stepwell_asl::{Interner, Text, Timestamp, object};
use stepwell_engine::{Failure, epoch_seconds};

use super::request::Request;
use crate::description::obstacle_to_redrive;
use crate::drive::{launch, turns};
use crate::error::{Answer, ApiError};
use crate::run::Relations;
use crate::state::ServiceState;
use crate::store::Redrives;

/// AWS remembers this many client tokens of `RedriveExecution`, for this long.
const REDRIVE_TOKENS: usize = 10;
const REDRIVE_TOKEN_MILLIS: i64 = 15 * 60 * 1000;

pub(super) fn stop(service: &mut ServiceState, request: &Request<'_>) -> Answer {
    let key = request.standard_execution(&mut service.storage)?.identity.key;
    turns::catch_up(service, key);
    let reason = Failure { error: request.text("error"), cause: request.text("cause") };
    let stopped = turns::change(service, key, |turn| {
        turn.run.engine_mut().abort(turn.now, reason);
        turn.run.engine().now()
    });
    if let Some(time) = stopped {
        return Ok(object! { "stopDate" => epoch_seconds(time) });
    }
    // It had closed before, perhaps only while catching up.
    let summary = request.standard_execution(&mut service.storage)?;
    if summary.ending.is_none() {
        service.storage.store().report_damage(&format!("{} is running, but not marked as open", summary.identity.arn));
    }
    Ok(response! { "stopDate" => summary.stop_time.map(epoch_seconds) })
}

pub(super) fn redrive(service: &mut ServiceState, request: &Request<'_>) -> Answer {
    let summary = request.standard_execution(&mut service.storage)?;
    let token = request.text("clientToken");
    if let Some(date) = token.as_ref().and_then(|token| earlier_answer(&summary.redrives, token, service.wall)) {
        return Ok(object! { "redriveDate" => epoch_seconds(date) });
    }
    let arn = request.required("executionArn");
    let refuse = |reason: &str| {
        ApiError::new("ExecutionNotRedrivable", format!("Execution {arn} invalid for redrive as: {reason}"))
    };
    if let Some(obstacle) = obstacle_to_redrive(&summary, &service.machines, service.wall) {
        return Err(refuse(obstacle));
    }
    if summary.membership.is_some() {
        return Err(refuse("Execution can only be redriven by its Map Run"));
    }
    let loaded = launch::load(service, summary, &mut Interner::default());
    let mut newcomer = loaded.ok_or_else(|| refuse("Execution cannot be read"))?;
    let run = &mut newcomer.run;
    let key = run.key();
    run.redrive(service.wall);
    run.relations_mut().rejoin(&Relations::eldest(key, None), None);
    let date = run.engine().now();
    if let Some(token) = token {
        let tokens = &mut run.redrives_mut().tokens;
        tokens.push((token, service.wall, date));
        tokens.drain(..tokens.len().saturating_sub(REDRIVE_TOKENS));
    }
    launch::admit(service, newcomer);
    Ok(object! { "redriveDate" => epoch_seconds(date) })
}

/// The date that a request with this client token was answered with, if that is still remembered.
fn earlier_answer(redrives: &Redrives, token: &Text, wall: Timestamp) -> Option<Timestamp> {
    let mut remembered = redrives.tokens.iter().filter(|(_, used, _)| used.plus_millis(REDRIVE_TOKEN_MILLIS) > wall);
    remembered.find(|(known, ..)| known == token).map(|(.., date)| *date)
}
