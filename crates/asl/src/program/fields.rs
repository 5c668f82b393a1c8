//! Listing the computed fields of a state.

use super::{Map, State, StateKind, Wait};
use crate::Expression;

impl State {
    /// Every computed field of the state, its rules and its catchers, but not of the states nested in it.
    pub fn expressions(&self) -> Vec<&Expression> {
        let own =
            [&self.input_path, &self.arguments, &self.result_selector, &self.assign, &self.output_path, &self.output];
        let of_catchers = self.catchers.iter().flat_map(|catcher| [&catcher.assign, &catcher.output]);
        let mut all: Vec<&Expression> = own.into_iter().chain(of_catchers).flatten().collect();
        match &self.kind {
            StateKind::Pass(result) => all.extend(result),
            StateKind::Task(task) => {
                all.extend([&task.timeout_seconds, &task.heartbeat_seconds, &task.credentials].into_iter().flatten());
            }
            StateKind::Choice(choice) => {
                for rule in &choice.rules {
                    all.extend(rule.condition.expressions().into_iter().chain(&rule.assign).chain(&rule.output));
                }
            }
            StateKind::Wait(Wait::Seconds(field) | Wait::Until(field)) => all.push(field),
            StateKind::Map(map) => all.extend(map_fields(map).into_iter().flatten()),
            StateKind::Fail(fail) => all.extend(fail.error.iter().chain(&fail.cause)),
            StateKind::Parallel(_) | StateKind::Succeed => {}
        }
        all
    }
}

fn map_fields(map: &Map) -> Vec<&Option<Expression>> {
    let mut fields = vec![
        &map.items,
        &map.item_selector,
        &map.max_concurrency,
        &map.tolerated_failure_count,
        &map.tolerated_failure_percentage,
    ];
    if let Some(distributed) = &map.distributed {
        fields.extend(distributed.reader.iter().flat_map(|reader| [&reader.arguments, &reader.max_items]));
        fields.extend(
            distributed
                .batcher
                .iter()
                .flat_map(|batcher| [&batcher.max_items, &batcher.max_bytes, &batcher.batch_input]),
        );
        fields.extend(distributed.writer.iter().map(|writer| &writer.arguments));
    }
    fields
}
