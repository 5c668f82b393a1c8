//! An evaluation that has proved slow, as a value that can be finished on any thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::session::Allowance;
use super::{Outcome, Query, bridge, conclude, watchdog};
use crate::limits::{MAX_JSONATA_MEMORY_BYTES, MAX_JSONATA_MILLIS};
use crate::{Environment, Object, Random, Scope, Timestamp, Value};

/// A JSONata expression with all that it reads. Finishing it may take its whole second.
#[derive(Debug, Clone)]
pub struct SlowQuery {
    query: Arc<Query>,
    states: [Option<Value>; 3],
    surroundings: Frozen,
}

#[derive(Debug, Clone)]
struct Frozen {
    variables: Object,
    context: Value,
    now: Timestamp,
    random: Random,
}

/// A [`SlowQuery`] and what it came to.
#[derive(Debug, Clone)]
pub struct FinishedQuery {
    asked: SlowQuery,
    outcome: Outcome,
    random: Random,
    took: Duration,
}

impl SlowQuery {
    pub(super) fn new(query: &Arc<Query>, scope: &mut Scope<'_>) -> Self {
        let env = &mut *scope.env;
        let variables = query.inputs.names().filter_map(|name| Some((name, env.variable(name)?))).collect();
        let context = if query.inputs.reads_context() { env.context() } else { Value::Null };
        Self {
            query: Arc::clone(query),
            states: [Some(scope.data), scope.result, scope.error_output].map(Option::<&Value>::cloned),
            surroundings: Frozen { variables, context, now: env.now(), random: env.random().clone() },
        }
    }

    /// Evaluates it from the start, under the limits of time and memory.
    pub fn finish(self) -> FinishedQuery {
        let (started, mut surroundings) = (Instant::now(), self.surroundings.clone());
        let [data, result, error_output] = self.states.each_ref().map(Option::as_ref);
        let mut scope = Scope { data: data.unwrap_or(&Value::Null), result, error_output, env: &mut surroundings };
        let outcome = conclude(watchdog::watching(MAX_JSONATA_MEMORY_BYTES, |token| {
            let allowance = Allowance { millis: MAX_JSONATA_MILLIS, cancel: Some(token.clone()) };
            let result = self.query.attempt(&mut scope, allowance);
            result.map_err(|error| if token.is_cancelled() { bridge::out_of_memory() } else { error })
        }));
        FinishedQuery { asked: self, outcome, random: surroundings.random, took: started.elapsed() }
    }
}

impl FinishedQuery {
    /// How long the evaluation took.
    pub fn took(&self) -> Duration {
        self.took
    }

    /// Whether this is an evaluation of the same field as `other`, on whatever data.
    pub fn has_the_field_of(&self, other: &SlowQuery) -> bool {
        self.is_of(&other.query)
    }

    pub(super) fn is_of(&self, query: &Arc<Query>) -> bool {
        Arc::ptr_eq(&self.asked.query, query)
    }

    /// Whether it stands for `other`. The time may differ: `$now()` is when the evaluation began.
    pub(super) fn answers(&self, other: &SlowQuery) -> bool {
        let (ours, theirs) = (&self.asked.surroundings, &other.surroundings);
        self.is_of(&other.query)
            && self.asked.states == other.states
            && (&ours.variables, &ours.context, &ours.random) == (&theirs.variables, &theirs.context, &theirs.random)
    }

    /// Has the effect that evaluating it in `scope` would have had.
    pub(super) fn apply(self, scope: &mut Scope<'_>) -> Outcome {
        *scope.env.random() = self.random;
        self.outcome
    }
}

impl Environment for Frozen {
    fn variable(&self, name: &str) -> Option<Value> {
        self.variables.get(name).cloned()
    }

    fn context(&self) -> Value {
        self.context.clone()
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn random(&mut self) -> &mut Random {
        &mut self.random
    }
}
