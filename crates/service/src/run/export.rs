//! The result of a Map Run: gathered into the state's result, or written to S3 by its `ResultWriter`.
//!
//! Results are read back from the children's summaries, a page at a time, so a Map Run never holds them all.

use std::sync::Arc;

use stepwell_asl::limits::MAX_PAYLOAD_BYTES;
use stepwell_asl::{Language, Object, State, Transformation, Value, object};
use stepwell_engine::{Ending, Failure, Outcome};

use super::Run;
use super::local_calls::to_result;
use super::map_runs::{MapRunRecord, Pumped, distributed_map};
use crate::{ObjectWrite, Order, Output, Service, Summary, TaskCall};

const PAGE: usize = 256;

/// A result file is closed once it is this large. AWS's are up to 5 GB; these are held in memory.
const MAX_FILE_BYTES: usize = 32 * 1024 * 1024;

const KINDS: [&str; 3] = ["FAILED", "PENDING", "SUCCEEDED"];
const FAILED: usize = 0;
const PENDING: usize = 1;
const SUCCEEDED: usize = 2;

/// An export in progress. It is not stored: after a restart it starts over and writes the same objects.
#[derive(Debug, Default)]
pub(super) struct Export {
    /// The key of the last child written.
    cursor: u64,
    stage: Stage,
    /// For each of [`KINDS`], the file being filled and the manifest's entries for those already written.
    files: [(String, Vec<Value>); 3],
}

#[derive(Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Children,
    Pending,
    Flushing,
    Written,
}

impl Service {
    pub(super) fn collect_results(&mut self, run: &mut Run, call: &TaskCall, map_run: &mut MapRunRecord) -> Pumped {
        let writer = distributed_map(call).and_then(|(_, distributed)| distributed.writer.as_ref());
        let (shape, lines) = writer.map_or((Transformation::Compact, false), |w| (w.transformation, w.json_lines));
        match (map_run.engine.settings.writer.clone(), map_run.failure.clone()) {
            (Some(_), _) if map_run.storage_busy => Pumped::Waiting,
            (Some(destination), _) => {
                let mut export = map_run.export.take().unwrap_or_default();
                let target = Target::new(&destination, map_run, shape, lines);
                let pumped = self.export(run, call, map_run, &mut export, &target);
                map_run.export = Some(export);
                pumped
            }
            (None, Some(failure)) => Pumped::Ended(Outcome::Failed(failure)),
            (None, None) => {
                let outcome = self.gather(call.state(), map_run.key, shape, lines);
                map_run.results_written = matches!(outcome, Outcome::Succeeded(_));
                Pumped::Ended(outcome)
            }
        }
    }

    fn gather(&mut self, state: &State, map_run: u64, shape: Transformation, lines: bool) -> Outcome {
        if discards_result(state) {
            return Outcome::Succeeded(Value::Null);
        }
        let (mut results, mut bytes, mut cursor) = (Vec::new(), 0, 0);
        while let page @ [.., last] = &self.store.executions(map_run, None, Order::After(cursor), PAGE)[..] {
            cursor = last.identity.key;
            for result in page.iter().flat_map(|child| self.results_of(child, shape)) {
                bytes += result.json_len() + 1;
                results.push(result);
            }
            if bytes > MAX_PAYLOAD_BYTES {
                return Outcome::Failed(Failure::too_large(&state.name));
            }
        }
        Outcome::Succeeded(if lines {
            results.iter().map(Value::to_json).collect::<Vec<_>>().join("\n").into()
        } else {
            results.into()
        })
    }

    fn results_of(&self, child: &Summary, shape: Transformation) -> Vec<Value> {
        match (&child.ending, shape) {
            (Some(Ending::Succeeded(Value::Array(items))), Transformation::Flatten) => items.to_vec(),
            (Some(Ending::Succeeded(output)), Transformation::Compact | Transformation::Flatten) => {
                vec![output.clone()]
            }
            _ => {
                let described = to_result(&self.describe(child, true), true);
                vec![described.as_object().map(|members| members.without("MapRunArn")).into()]
            }
        }
    }

    fn export(
        &mut self,
        run: &mut Run,
        call: &TaskCall,
        map_run: &mut MapRunRecord,
        export: &mut Export,
        target: &Target,
    ) -> Pumped {
        let most = if export.stage == Stage::Flushing { 0 } else { MAX_FILE_BYTES };
        if let Some(kind) = export.files.iter().position(|(text, _)| text.len() > most) {
            let (text, written) = &mut export.files[kind];
            let key = format!(
                "{}{}_{}.{}",
                target.folder,
                KINDS[kind],
                written.len(),
                if target.lines { "jsonl" } else { "json" }
            );
            let body = if target.lines { std::mem::take(text) } else { format!("[{}]", std::mem::take(text)) };
            written.push(object! { "Key" => key.as_str(), "Size" => body.len() });
            return self.write(call, map_run, target, key, body);
        }
        match export.stage {
            Stage::Children => {
                let page = self.store.executions(map_run.key, None, Order::After(export.cursor), PAGE);
                for child in &page {
                    let kind = if matches!(child.ending, Some(Ending::Succeeded(_))) { SUCCEEDED } else { FAILED };
                    self.results_of(child, target.shape).iter().for_each(|result| export.add(kind, result, target));
                    export.cursor = child.identity.key;
                }
                if page.len() < PAGE {
                    export.stage = Stage::Pending;
                }
            }
            Stage::Pending => {
                for _ in 0..PAGE {
                    self.feed(run, call, map_run);
                    if let Some(batch) = map_run.engine.skip_child() {
                        export.add(
                            PENDING,
                            &object! { "Input" => batch.input.to_json(), "Status" => "PENDING" },
                            target,
                        );
                    } else if map_run.engine.wants_items() {
                        return Pumped::Waiting;
                    } else {
                        export.stage = Stage::Flushing;
                        break;
                    }
                }
            }
            Stage::Flushing => {
                let files: Object =
                    KINDS.into_iter().zip(export.files.iter().map(|(_, written)| written.clone().into())).collect();
                let manifest = object! {
                    "DestinationBucket" => target.bucket.as_str(),
                    "MapRunArn" => map_run.arn.clone(),
                    "ResultFiles" => files,
                };
                export.stage = Stage::Written;
                return self.write(call, map_run, target, target.manifest_key(), manifest.to_json());
            }
            Stage::Written => {
                map_run.results_written = true;
                let details = object! { "Bucket" => target.bucket.as_str(), "Key" => target.manifest_key() };
                let result = object! { "MapRunArn" => map_run.arn.clone(), "ResultWriterDetails" => details };
                return Pumped::Ended(map_run.failure.clone().map_or(Outcome::Succeeded(result), Outcome::Failed));
            }
        }
        Pumped::Advanced
    }

    fn write(
        &mut self,
        call: &TaskCall,
        map_run: &mut MapRunRecord,
        target: &Target,
        key: String,
        body: String,
    ) -> Pumped {
        let (execution, bucket) = (Arc::clone(&call.execution), target.bucket.clone());
        self.outputs.push(Output::WriteObject(ObjectWrite { id: call.id, execution, bucket, key, body }));
        map_run.storage_busy = true;
        Pumped::Waiting
    }
}

/// Where and how results are written.
struct Target {
    bucket: String,
    /// Ends in a slash.
    folder: String,
    shape: Transformation,
    lines: bool,
}

impl Target {
    fn new(destination: &Value, map_run: &MapRunRecord, shape: Transformation, lines: bool) -> Self {
        let text = |name| destination.get(name).and_then(Value::as_str).unwrap_or_default();
        let run_id = map_run.arn.rsplit(':').next().unwrap_or_default();
        let redrive =
            if map_run.redrive_count == 0 { String::new() } else { format!("Redrive-{}", map_run.redrive_count) };
        let levels = [text("Prefix").trim_end_matches('/'), run_id, &redrive];
        let folder = levels.into_iter().filter(|level| !level.is_empty()).flat_map(|level| [level, "/"]).collect();
        Self { bucket: text("Bucket").to_owned(), folder, shape, lines }
    }

    fn manifest_key(&self) -> String {
        format!("{}manifest.json", self.folder)
    }
}

impl Export {
    fn add(&mut self, kind: usize, result: &Value, target: &Target) {
        let text = &mut self.files[kind].0;
        if !target.lines && !text.is_empty() {
            text.push(',');
        }
        result.write_json(text);
        if target.lines {
            text.push('\n');
        }
    }
}

/// Whether nothing in the state reads its result, in which case there may be any amount of it.
fn discards_result(state: &State) -> bool {
    match state.language {
        Language::JsonPath => {
            state.result_path.segments().is_none() && state.result_selector.is_none() && state.assign.is_none()
        }
        Language::Jsonata => {
            let constant = |field: &stepwell_asl::Expression| field.as_literal().is_some();
            state.output.as_ref().is_some_and(constant) && state.assign.as_ref().is_none_or(constant)
        }
    }
}
