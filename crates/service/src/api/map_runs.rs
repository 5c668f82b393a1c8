//! Describing, listing and updating Map Runs.

use stepwell_asl::{Value, object};
use stepwell_engine::{Counts, Tally, epoch_seconds};

use super::Request;
use super::paging::Page;
use crate::error::{Answer, ApiError};
use crate::run::MapRunRecord;
use crate::{Service, arn};

impl Service {
    pub(super) fn with_map_run<T>(&mut self, arn: &str, read: impl FnOnce(&MapRunRecord) -> T) -> Answer<T> {
        arn::resource(arn, &["mapRun"])?;
        let saved = self.saved_map_run(arn).ok_or_else(ApiError::no_such_resource)?;
        Ok(read(self.map_runs.get(&saved.key).map_or(&saved, |open| open)))
    }

    pub(super) fn describe_map_run(&mut self, request: &Request<'_>) -> Answer {
        self.with_map_run(request.required("mapRunArn"), |map_run| {
            let (settings, Counts { items, executions, total_items }) =
                (&map_run.engine.settings, *map_run.engine.counts());
            let pending = total_items.map_or(0, |total| total.saturating_sub(items.started()));
            let pending_batches = pending.div_ceil(settings.batch_items.unwrap_or(if settings.batch_bytes.is_some() {
                u64::MAX
            } else {
                1
            }));
            response! {
                "mapRunArn" => map_run.arn.clone(),
                "executionArn" => map_run.execution_arn.clone(),
                "status" => map_run.closed.as_ref().map_or("RUNNING", |(status, _)| status),
                "startDate" => epoch_seconds(map_run.started),
                "stopDate" => stop_date(map_run),
                "maxConcurrency" => settings.max_concurrency,
                "toleratedFailurePercentage" => settings.tolerated_percentage.unwrap_or(0.0),
                "toleratedFailureCount" => settings.tolerated_count.unwrap_or(0),
                "itemCounts" => counts(&items, pending, map_run.results_written),
                "executionCounts" => counts(&executions, pending_batches, map_run.results_written),
                "redriveCount" => map_run.redrive_count,
                "redriveDate" => map_run.redrive_time.map(epoch_seconds),
            }
        })
    }

    pub(super) fn update_map_run(&mut self, request: &Request<'_>) -> Answer {
        let key = self.with_map_run(request.required("mapRunArn"), |map_run| map_run.key)?;
        let map_run =
            self.map_runs.get_mut(&key).ok_or_else(|| ApiError::validation("Only a running Map Run can be updated"))?;
        let (parent, settings) = (map_run.task.execution, &mut map_run.engine.settings);
        let concurrency = request.count("maxConcurrency").and_then(|limit| u32::try_from(limit).ok());
        settings.max_concurrency = concurrency.unwrap_or(settings.max_concurrency);
        settings.tolerated_count = request.count("toleratedFailureCount").or(settings.tolerated_count);
        let percentage = request.get("toleratedFailurePercentage").and_then(Value::as_f64);
        settings.tolerated_percentage = percentage.or(settings.tolerated_percentage);
        self.wake(parent);
        Ok(object! {})
    }

    pub(super) fn list_map_runs(&mut self, request: &Request<'_>) -> Answer {
        let page = Page::of(request, "mapRuns")?;
        let execution = self.standard_execution(request)?.identity.key;
        let map_runs = self.saved_map_runs(execution).into_iter().filter(|map_run| Some(map_run.key) > page.after);
        Ok(page.respond(map_runs.map(|map_run| {
            let item = response! {
                "executionArn" => map_run.execution_arn.clone(),
                "mapRunArn" => map_run.arn.clone(),
                "stateMachineArn" => map_run.machine_arn.clone(),
                "startDate" => epoch_seconds(map_run.started),
                "stopDate" => stop_date(&map_run),
            };
            (map_run.key, item)
        })))
    }
}

fn stop_date(map_run: &MapRunRecord) -> Option<Value> {
    map_run.closed.as_ref().map(|(_, time)| epoch_seconds(*time))
}

fn counts(tally: &Tally, pending: u64, written: bool) -> Value {
    let total = tally.started() + pending;
    object! {
        "pending" => pending,
        "running" => tally.running,
        "succeeded" => tally.succeeded,
        "failed" => tally.failed,
        "timedOut" => tally.timed_out,
        "aborted" => tally.aborted,
        "total" => total,
        "resultsWritten" => if written { total } else { 0 },
        "failuresNotRedrivable" => 0_u64,
        "pendingRedrive" => tally.pending_redrive,
    }
}
