//! Describing, listing and counting executions.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};
use stepwell_asl::Timestamp;

use crate::execution::{CloseStatus, Execution, Serial};
use crate::paging::{Paging, directed};
use crate::pending::Class;
use crate::request::Request;
use crate::service::Answer;
use crate::{Fault, Swf};

type Position = (Timestamp, Serial);

/// A domain's executions in each order that can be asked for.
#[derive(Debug, Default)]
pub(crate) struct Indexes {
    open_by_start: BTreeSet<Position>,
    closed_by_start: BTreeSet<Position>,
    closed_by_close: BTreeSet<Position>,
}

#[derive(Clone, Copy)]
pub(crate) enum Listing {
    Open,
    Closed,
}

#[derive(Deserialize)]
struct Query {
    #[serde(rename = "startTimeFilter")]
    started: Option<Period>,
    #[serde(rename = "closeTimeFilter")]
    closed: Option<Period>,
    #[serde(rename = "executionFilter")]
    id: Option<IdFilter>,
    #[serde(rename = "typeFilter")]
    kind: Option<TypeFilter>,
    #[serde(rename = "tagFilter")]
    tag: Option<TagFilter>,
    #[serde(rename = "closeStatusFilter")]
    status: Option<StatusFilter>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Period {
    oldest_date: f64,
    latest_date: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IdFilter {
    workflow_id: String,
}

#[derive(Deserialize)]
struct TypeFilter {
    name: String,
    version: Option<String>,
}

#[derive(Deserialize)]
struct TagFilter {
    tag: String,
}

#[derive(Deserialize)]
struct StatusFilter {
    status: CloseStatus,
}

impl Query {
    fn admits(&self, execution: &Execution) -> bool {
        let Execution { run, kind, tags, closed, .. } = execution;
        self.id.as_ref().is_none_or(|f| f.workflow_id == run.workflow_id)
            && self.tag.as_ref().is_none_or(|f| tags.iter().flatten().any(|tag| *tag == f.tag))
            && self.status.as_ref().is_none_or(|f| closed.is_some_and(|c| c.status == f.status))
            && self.kind.as_ref().is_none_or(|f| {
                f.name == kind.name && f.version.as_ref().is_none_or(|v| v.is_empty() || *v == kind.version)
            })
    }
}

#[expect(clippy::cast_possible_truncation, reason = "it saturates, which suits a bound")]
fn instant(epoch_seconds: f64) -> Timestamp {
    Timestamp::from_millis((epoch_seconds * 1000.0).round() as i64)
}

impl Execution {
    pub(crate) fn info(&self) -> Value {
        json!({
            "execution": self.run,
            "workflowType": self.kind,
            "startTimestamp": self.started.epoch_seconds(),
            "closeTimestamp": self.closed.map(|closed| closed.at.epoch_seconds()),
            "executionStatus": if self.closed.is_some() { "CLOSED" } else { "OPEN" },
            "closeStatus": self.closed.map(|closed| closed.status),
            "parent": self.parent.as_ref().map(|parent| &parent.run),
            "tagList": self.tags,
            "cancelRequested": self.cancel_requested,
        })
    }
}

impl Swf {
    /// Adds an execution to every index that its state calls for, or removes it from them.
    pub(crate) fn index(&mut self, serial: Serial, present: bool) {
        let execution = &self.executions[&serial];
        let Some(domain) = self.domains.get_mut(&execution.domain) else { return };
        let list = |index: &mut BTreeSet<Position>, time| {
            if present { index.insert((time, serial)) } else { index.remove(&(time, serial)) }
        };
        let name = |names: &mut std::collections::HashMap<String, Serial>, name: &String| {
            if present { names.insert(name.clone(), serial) } else { names.remove(name) }
        };
        name(&mut self.run_ids, &execution.run.run_id);
        if let Some(closed) = execution.closed {
            list(&mut domain.indexes.closed_by_start, execution.started);
            list(&mut domain.indexes.closed_by_close, closed.at);
            list(&mut self.expiries, closed.expires);
        } else {
            list(&mut domain.indexes.open_by_start, execution.started);
            name(&mut domain.running, &execution.run.workflow_id);
        }
    }

    pub(crate) fn describe_execution(&self, request: &Request<'_>) -> Answer {
        let execution = &self.executions[&self.execution_in(request)?];
        let open = |class| execution.pending.count(class);
        Ok(json!({
            "executionInfo": execution.info(),
            "executionConfiguration": execution.settings,
            "openCounts": {
                "openActivityTasks": open(Class::Activity),
                "openDecisionTasks": open(Class::Decision),
                "openTimers": open(Class::Timer),
                "openChildWorkflowExecutions": open(Class::Child),
                "openLambdaFunctions": open(Class::Lambda),
            },
            "latestActivityTaskTimestamp": execution.latest_activity.map(Timestamp::epoch_seconds),
            "latestExecutionContext": execution.deciding.context,
        }))
    }

    /// The executions that a request asks for, newest first unless reversed, from its page on.
    fn search(
        &self,
        listing: Listing,
        request: &Request<'_>,
        paging: &Paging,
    ) -> Result<impl Iterator<Item = (Position, &Execution)> + use<'_>, Fault> {
        let query: Query = request.read()?;
        let filters = [query.id.is_some(), query.kind.is_some(), query.tag.is_some(), query.status.is_some()];
        if filters.into_iter().filter(|&given| given).count() > 1 {
            return Err(Fault::invalid(
                "Give at most one of executionFilter, typeFilter, tagFilter and closeStatusFilter",
            ));
        }
        let indexes = &self.domains[&self.domain_in(request)?].indexes;
        let (index, period) = match (listing, &query.started, &query.closed) {
            (Listing::Open, Some(period), _) => (&indexes.open_by_start, period),
            (Listing::Closed, Some(period), None) => (&indexes.closed_by_start, period),
            (Listing::Closed, None, Some(period)) => (&indexes.closed_by_close, period),
            (Listing::Open, ..) => return Err(Fault::invalid("missing field `startTimeFilter`")),
            (Listing::Closed, ..) => {
                return Err(Fault::invalid("Give exactly one of startTimeFilter and closeTimeFilter"));
            }
        };
        let mut oldest = (instant(period.oldest_date), Serial::MIN);
        let mut latest = (instant(period.latest_date.unwrap_or(f64::MAX)), Serial::MAX);
        match paging.position()? {
            Some(next) if paging.reversed() => oldest = oldest.max(next),
            Some(next) => latest = latest.min(next),
            None => {}
        }
        let within = (oldest <= latest).then(|| index.range(oldest..=latest)).into_iter().flatten();
        Ok(directed(within, !paging.reversed())
            .map(|&position| (position, &self.executions[&position.1]))
            .filter(move |(_, execution)| query.admits(execution)))
    }

    pub(crate) fn list_executions(&self, listing: Listing, request: &Request<'_>) -> Answer {
        let paging: Paging = request.read()?;
        let (page, token) = paging.take(self.search(listing, request, &paging)?);
        let infos: Value = page.into_iter().map(Execution::info).collect();
        Ok(json!({ "executionInfos": infos, "nextPageToken": token }))
    }

    pub(crate) fn count_executions(&self, listing: Listing, request: &Request<'_>) -> Answer {
        let count = self.search(listing, request, &request.read()?)?.count();
        Ok(json!({ "count": count, "truncated": false }))
    }
}
