//! Describing and listing executions, and reading their histories.

use std::sync::Arc;

use stepwell_asl::{Value, object};
use stepwell_engine::{Ending, Event, EventType, Failure, epoch_seconds};

use super::Request;
use super::paging::Page;
use crate::arn::{self, Qualifier};
use crate::error::{Answer, ApiError};
use crate::run::Run;
use crate::{Order, Service, Status, Summary};

type Members = Vec<(&'static str, Value)>;

/// Express runs are billed in steps of 100 ms and 64 MB.
const BILLED_MILLIS: u64 = 100;
const BILLED_MEGABYTES: u64 = 64;

impl Service {
    /// The execution that a request names, which must not be an Express one.
    pub(super) fn standard_execution(&mut self, request: &Request<'_>) -> Answer<Arc<Summary>> {
        self.execution_of_kind(request, &["execution"])
    }

    fn execution_of_kind(&mut self, request: &Request<'_>, kinds: &[&str]) -> Answer<Arc<Summary>> {
        let arn = request.required("executionArn");
        arn::resource(arn, kinds)?;
        self.store.find_execution(arn).ok_or_else(|| ApiError::about("ExecutionDoesNotExist", arn))
    }

    pub(super) fn describe_execution(&mut self, request: &Request<'_>) -> Answer {
        // Of Express executions, only a Map Run's children can be described, and only their ARNs have a label.
        let labelled = request.required("executionArn").contains('/');
        let summary =
            self.execution_of_kind(request, if labelled { &["execution", "express"] } else { &["execution"] })?;
        Ok(self.describe(&summary, request.includes_data()))
    }

    pub(crate) fn describe(&self, summary: &Summary, include_data: bool) -> Value {
        let obstacle = self.obstacle_to_redrive(summary);
        let redrive_status = match (obstacle, &summary.membership) {
            (Some(_), _) => "NOT_REDRIVABLE",
            (None, Some(_)) => "REDRIVABLE_BY_MAP_RUN",
            (None, None) => "REDRIVABLE",
        };
        let redrive = [("redriveStatus", redrive_status.into()), ("redriveStatusReason", obstacle.into())];
        let members = heading(summary).into_iter().chain(data(summary, include_data, false));
        // An Express execution can be redriven only as part of a Map Run.
        let redrivable = !summary.identity.express || summary.membership.is_some();
        crate::without_nulls(members.chain(redrives(summary).into_iter().chain(redrive).filter(|_| redrivable)))
    }

    pub(crate) fn describe_sync(run: &Run, include_data: bool) -> Value {
        let summary = &run.summary;
        let millis = run.engine.now().millis().abs_diff(summary.identity.start_time.millis());
        let billing = object! {
            "billedMemoryUsedInMB" => BILLED_MEGABYTES,
            "billedDurationInMilliseconds" => millis.max(1).next_multiple_of(BILLED_MILLIS),
        };
        let members = heading(summary)
            .into_iter()
            .filter(|(name, _)| !["stateMachineVersionArn", "stateMachineAliasArn"].contains(name));
        crate::without_nulls(members.chain(data(summary, include_data, true)).chain([("billingDetails", billing)]))
    }

    pub(super) fn list_executions(&mut self, request: &Request<'_>) -> Answer {
        let page = Page::of(request, "executions")?;
        let (owner, qualified) = self.listing_owner(request)?;
        let pending_redrive = request.str("statusFilter") == Some("PENDING_REDRIVE");
        if pending_redrive && request.get("mapRunArn").is_none() {
            return Err(ApiError::validation("The PENDING_REDRIVE status filter needs a mapRunArn"));
        }
        let status = request.str("statusFilter").and_then(Status::named);
        let redriven = request.str("redriveFilter").map(|filter| filter == "REDRIVEN");
        let awaiting_redrive = self.map_runs.get(&owner).and_then(|map_run| map_run.redrive_cursor);
        let is_pending = |summary: &Summary| {
            let unsuccessful = !matches!(summary.status(), Status::Running | Status::Succeeded);
            unsuccessful && awaiting_redrive.is_some_and(|cursor| summary.identity.key > cursor)
        };
        let wanted = |summary: &Arc<Summary>| {
            let identity = &summary.identity;
            qualified.is_none_or(|arn| {
                [&identity.version_arn, &identity.alias_arn].iter().any(|via| via.as_deref() == Some(arn))
            }) && redriven.is_none_or(|redriven| redriven == (summary.redrives.count > 0))
                && (request.get("statusFilter").is_none() || is_pending(summary) == pending_redrive)
        };
        let mut before = page.after.unwrap_or(u64::MAX);
        let batches = std::iter::from_fn(|| {
            let batch = self.store.executions(owner, status, Order::Before(before), page.size + 1);
            before = batch.last()?.identity.key;
            Some(batch)
        });
        Ok(page.respond(batches.flatten().filter(wanted).map(|summary| {
            let items = ("itemCount", summary.membership.as_ref().map(|membership| membership.items).into());
            let pending = is_pending(&summary).then(|| ("status", "PENDING_REDRIVE".into()));
            let members = heading(&summary).into_iter().chain(redrives(&summary)).chain([items]).chain(pending);
            (summary.identity.key, crate::without_nulls(members))
        })))
    }

    /// The key of the machine or Map Run to list, and the version or alias to narrow it to.
    fn listing_owner<'a>(&mut self, request: &Request<'a>) -> Answer<(u64, Option<&'a str>)> {
        let arn = match (request.str("stateMachineArn"), request.str("mapRunArn")) {
            (Some(arn), None) => arn,
            (None, Some(arn)) => return Ok((self.with_map_run(arn, |map_run| map_run.key)?, None)),
            _ => {
                return Err(ApiError::validation("Must provide either a stateMachineArn or a mapRunArn, but not both"));
            }
        };
        let (base, qualifier) = arn::machine(arn)?;
        let machine = self.machine(base)?;
        if self.revision(machine.revision)?.configuration.express {
            return Err(ApiError::unsupported_type());
        }
        Ok((machine.key, (qualifier != Qualifier::None).then_some(arn)))
    }

    pub(super) fn get_execution_history(&mut self, request: &Request<'_>) -> Answer {
        let page: Page<u32> = Page::of(request, "events")?;
        let summary = self.standard_execution(request)?;
        let key = summary.identity.key;
        self.save();
        // One more than fits shows whether there is another page.
        let span = u32::try_from(page.size + 1).unwrap_or(u32::MAX);
        let mut events = if request.flag("reverseOrder") == Some(true) {
            let count = self.runs.get(&key).map_or(summary.event_count, |run| run.engine.event_count());
            let end = page.after.unwrap_or(count + 1);
            self.store.events(key, end.saturating_sub(span)..end)
        } else {
            let start = page.after.unwrap_or(0).saturating_add(1);
            self.store.events(key, start..start.saturating_add(span))
        };
        if request.flag("reverseOrder") == Some(true) {
            events.reverse();
        }
        let include_data = request.flag("includeExecutionData").unwrap_or(true);
        Ok(page.respond(events.iter().map(|event| (event.id, wire_event(event, &summary, include_data)))))
    }
}

/// AWS gives the execution's input back exactly as it came, spaces and all.
fn wire_event(event: &Event, summary: &Summary, include_data: bool) -> Value {
    let wire = event.to_wire(include_data);
    let member = match event.kind {
        EventType::ExecutionStarted => "executionStartedEventDetails",
        kind if event.id == 2 && kind.enters_state() => "stateEnteredEventDetails",
        _ => return wire,
    };
    match (wire.as_object(), wire.get(member).and_then(Value::as_object)) {
        (Some(event), Some(details)) if include_data => {
            event.with(member, details.with("input", summary.input.clone())).into()
        }
        _ => wire,
    }
}

fn heading(summary: &Summary) -> Members {
    let identity = &summary.identity;
    vec![
        ("executionArn", identity.arn.clone().into()),
        ("stateMachineArn", identity.machine_arn.clone().into()),
        ("name", identity.name.clone().into()),
        ("status", summary.status().name().into()),
        ("startDate", epoch_seconds(identity.start_time)),
        ("stopDate", summary.stop_time.map(epoch_seconds).into()),
        ("mapRunArn", summary.membership.as_ref().map(|membership| membership.map_run_arn.clone()).into()),
        ("stateMachineVersionArn", identity.version_arn.clone().into()),
        ("stateMachineAliasArn", identity.alias_arn.clone().into()),
    ]
}

fn redrives(summary: &Summary) -> [(&'static str, Value); 2] {
    [("redriveCount", summary.redrives.count.into()), ("redriveDate", summary.redrives.time.map(epoch_seconds).into())]
}

fn data(summary: &Summary, include: bool, sync: bool) -> Members {
    let (output, failure) = match &summary.ending {
        Some(Ending::Succeeded(output)) => (Some(output), Failure::default()),
        Some(Ending::Failed(failure) | Ending::Aborted(failure)) => (None, failure.clone()),
        Some(Ending::TimedOut) if sync => (None, Failure::timeout()),
        Some(Ending::TimedOut) | None => (None, Failure::default()),
    };
    let included = object! { "included" => include };
    let mut members = vec![
        ("inputDetails", included.clone()),
        ("outputDetails", (sync || output.is_some()).then_some(included).into()),
        ("traceHeader", summary.trace_header.clone().into()),
    ];
    if include {
        members.extend([("input", summary.input.clone().into()), ("output", output.map(Value::to_json).into())]);
        members.extend(failure.members());
    }
    members
}
