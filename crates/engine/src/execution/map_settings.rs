//! Evaluating a Map state's fields, and handing a Distributed Map to the driver as a Map Run.

use std::sync::Arc;

use stepwell_asl::limits::{MAX_PAYLOAD_BYTES, MAX_READER_ITEMS};
use stepwell_asl::{Distributed, Expression, Language, Map, State, StateKind, Text, Value};

use super::context::Inputs;
use super::{Execution, Fallible, FrameStatus};
use crate::failure::{Fault, Origin};
use crate::frame::{Frame, Phase};
use crate::{AttemptId, EventType, Failure, Item, MapSettings, Outcome, Work};

const MAX_INTEGER: i64 = i32::MAX as i64;

impl Execution {
    /// Applies the `ItemSelector` of an open Map Run to one of its items. If that fails, so does the state.
    pub fn select_item(&mut self, id: AttemptId, index: u64, item: Item) -> Option<Value> {
        let call = self.call(id)?;
        let program = Arc::clone(&self.program);
        let state = &program[call.state];
        let (StateKind::Map(map), Work::Map(settings)) = (&state.kind, call.work) else {
            return None;
        };
        let mut frame = self.frames.remove(&id.frame)?;
        let selected = self.apply_selector(&mut frame, state, map, &settings.input, index, item);
        self.frames.insert(id.frame, frame);
        let fail = |fault: Box<Fault>| {
            self.run_frame(id.frame, |execution, frame| {
                execution.halt(frame);
                execution.record(frame, EventType::MapRunFailed).set_details(fault.failure.members());
                Err(fault)
            });
        };
        selected.map_err(fail).ok()
    }

    pub(super) fn start_map(
        &mut self,
        frame: &mut Frame,
        state: &State,
        map: &Map,
        input: Value,
        redriven: Option<Text>,
    ) -> Fallible {
        let reads_items = map.distributed.as_ref().is_some_and(|distributed| distributed.reader.is_some());
        let items = if reads_items { Value::Null } else { self.items(frame, state, map, &input)? };
        let concurrency = self.integer(frame, map.max_concurrency.as_ref(), &input, 0..=i64::MAX)?;
        let max_concurrency = concurrency.and_then(|limit| u32::try_from(limit.min(MAX_INTEGER)).ok()).unwrap_or(0);
        let length =
            items.as_array().map_or_else(|| items.as_object().map_or(0, stepwell_asl::Object::len), |a| a.len());
        if redriven.is_none() {
            self.record(frame, EventType::MapStateStarted).set_details([("length", length.into())]);
        }
        let mut settings = MapSettings { input, items, max_concurrency, ..MapSettings::default() };
        self.tolerances(frame, map, &mut settings)?;
        match &map.distributed {
            Some(distributed) => {
                self.distribution(frame, distributed, &mut settings)?;
                settings.arn = Some(self.announce_map_run(frame, distributed, redriven));
            }
            None if self.probe.is_none() => return self.start_iterations(frame, state, settings),
            None => {}
        }
        let id = self.new_attempt_id(frame);
        self.open_attempt(frame, id, Work::Map(Box::new(settings)), [None; 2]);
        Ok(FrameStatus::Continues)
    }

    fn items(&mut self, frame: &mut Frame, state: &State, map: &Map, input: &Value) -> Fallible<Value> {
        let objects_allowed = map.distributed.is_some();
        let whole_input = Expression::default_items(state.language);
        let field = map.items.as_ref().unwrap_or(&whole_input);
        let items = self.within(frame, Inputs::of(input), |scope| field.evaluate_items(scope, objects_allowed))?;
        self.count_new_value(&items);
        match state.language {
            Language::JsonPath => self.stage("afterItemsPath", &items),
            Language::Jsonata => self.extra_stage("afterItems", &items),
        }
        Ok(items)
    }

    fn tolerances(&mut self, frame: &mut Frame, map: &Map, settings: &mut MapSettings) -> Fallible<()> {
        let input = &settings.input;
        settings.tolerated_count = self.count(frame, map.tolerated_failure_count.as_ref(), input, 0..=i64::MAX)?;
        if let Some(percentage) = &map.tolerated_failure_percentage {
            let percentage =
                self.within(frame, Inputs::of(input), |scope| percentage.evaluate_number(scope, 0.0..=100.0));
            settings.tolerated_percentage = Some(percentage?);
        }
        Ok(())
    }

    fn distribution(
        &mut self,
        frame: &mut Frame,
        distributed: &Distributed,
        settings: &mut MapSettings,
    ) -> Fallible<()> {
        let input = &settings.input;
        let inputs = Inputs::of(input);
        if let Some(reader) = &distributed.reader {
            let arguments = self.filter(frame, reader.arguments.as_ref(), inputs)?;
            self.extra_stage("itemReader", &arguments);
            settings.reader = Some(arguments);
            settings.max_items = self
                .integer(frame, reader.max_items.as_ref(), input, i64::MIN..=i64::MAX)?
                .map_or(0, |most| most.min(MAX_READER_ITEMS.into()));
        }
        if let Some(batcher) = &distributed.batcher {
            let most_bytes = i64::try_from(MAX_PAYLOAD_BYTES).unwrap_or(MAX_INTEGER);
            settings.batch_items = self.count(frame, batcher.max_items.as_ref(), input, 1..=i64::MAX)?;
            let bytes = self.count(frame, batcher.max_bytes.as_ref(), input, 1..=most_bytes)?;
            settings.batch_bytes = Some(bytes.unwrap_or(most_bytes.unsigned_abs()));
            settings.batch_input = self.field(frame, batcher.batch_input.as_ref(), inputs)?;
        }
        if let Some(writer) = &distributed.writer {
            settings.writer = self.field(frame, writer.arguments.as_ref(), inputs)?;
        }
        Ok(())
    }

    fn count(
        &mut self,
        frame: &mut Frame,
        field: Option<&Expression>,
        input: &Value,
        range: std::ops::RangeInclusive<i64>,
    ) -> Fallible<Option<u64>> {
        Ok(self.integer(frame, field, input, range)?.map(i64::unsigned_abs))
    }

    fn announce_map_run(&mut self, frame: &mut Frame, distributed: &Distributed, redriven: Option<Text>) -> Text {
        if let Some(arn) = redriven {
            let details = [("mapRunArn", arn.clone().into()), ("redriveCount", self.globals.redrive_count.into())];
            self.record(frame, EventType::MapRunRedriven).set_details(details);
            return arn;
        }
        let label = distributed.label.clone().unwrap_or_else(|| self.globals.random.uuid().into());
        let id = self.globals.random.uuid();
        let arn = self.identity.related_arn(&format!("mapRun:{}/{label}:{id}", self.identity.machine_name()));
        self.record(frame, EventType::MapRunStarted).set_details([("mapRunArn", arn.clone().into())]);
        arn
    }

    /// The driver has run a Map or Parallel state's inner states, or stood in for them.
    pub(super) fn end_delegation(&mut self, frame: &mut Frame, state: &State, outcome: Outcome) -> Fallible {
        let is_map_run = matches!(frame.phase, Phase::Halted { map_run: Some(_), .. });
        if let Outcome::Succeeded(result) = &outcome {
            self.extra_stage("result", result);
        }
        match outcome {
            Outcome::Succeeded(result) if is_map_run => {
                // AWS links the state's exit to MapRunStarted.
                let succeeded = self.record_after(frame.last_event, EventType::MapRunSucceeded).id;
                self.record_after(succeeded, EventType::MapStateSucceeded);
                frame.phase = Phase::Halted { entered: true, map_run: None };
                self.conclude(frame, state, result)
            }
            Outcome::Succeeded(result) => self.complete_fanout(frame, state, result),
            Outcome::Failed(failure) => {
                if is_map_run {
                    self.record(frame, EventType::MapRunFailed).set_details(failure.members());
                }
                Err(Fault::new(failure, Origin::Work))
            }
            Outcome::TimedOut => self.end_delegation(frame, state, Outcome::Failed(Failure::timeout())),
        }
    }
}
