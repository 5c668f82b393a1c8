//! Answering every Task from the passing run, except the one that is made to fail.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use stepwell_analysis::history::History;
use stepwell_asl::{Program, Text, Value};
use stepwell_engine::{Event, Outcome};
use stepwell_service::{Binder, Binding, MockConfig, Progress, TaskCall};

/// How the set-up error ends that stops a trial at a Task with no recorded result.
pub(super) const NOT_PERFORMED: &str = "it was not part of the passing run";

/// The events of every execution so far, Distributed Map children included, by execution.
#[derive(Default)]
pub(super) struct Recording(BTreeMap<u64, (Arc<Program>, Vec<Event>)>);

/// What stands in for the Tasks during a trial.
pub(super) struct Answers {
    /// Each state's inputs and outcomes, in the order of its invocations.
    recorded: HashMap<Text, Vec<(Value, Outcome)>>,
    /// The mock file, the machine and the test case of the passing run.
    test_case: Option<(MockConfig, String, String)>,
    live: bool,
}

pub(super) struct Trial {
    pub(super) state: Text,
    pub(super) binding: Binding,
    pub(super) answers: Arc<Answers>,
}

/// Lets Tasks through until it is armed.
#[derive(Clone, Default)]
pub(super) struct Injector(Arc<Mutex<Option<Trial>>>);

impl Recording {
    pub(super) fn observer(shared: &Arc<Mutex<Self>>) -> Box<dyn FnMut(Progress) + Send> {
        let shared = Arc::clone(shared);
        Box::new(move |Progress { execution, program, events, .. }| {
            let mut recording = shared.lock().unwrap_or_else(PoisonError::into_inner);
            recording.0.entry(execution.key).or_insert_with(|| (program, Vec::new())).1.extend(events);
        })
    }

    /// The histories of this program's executions since the last call: the first one's, then its Map Runs' children's.
    pub(super) fn take(shared: &Mutex<Self>, program: &Arc<Program>) -> Vec<History> {
        let all = std::mem::take(&mut shared.lock().unwrap_or_else(PoisonError::into_inner).0);
        all.into_values().filter(|(ran, _)| Arc::ptr_eq(ran, program)).map(|(_, events)| History::new(events)).collect()
    }
}

impl Answers {
    pub(super) fn new(passing: &[History], test_case: Option<(MockConfig, String, String)>, live: bool) -> Self {
        let mut recorded: HashMap<Text, Vec<_>> = HashMap::new();
        for history in passing {
            let mut tries: Vec<_> = history
                .visits
                .iter()
                .flat_map(|visit| visit.attempts.iter().map(move |attempt| (visit, attempt)))
                .collect();
            tries.sort_by_key(|(_, attempt)| attempt.opened.id);
            for (visit, attempt) in tries {
                if let (Some(input), Some((outcome, _))) = (&attempt.opened.payload, &attempt.outcome) {
                    recorded.entry(visit.state.clone()).or_default().push((input.clone(), outcome.clone()));
                }
            }
        }
        Self { recorded, test_case, live }
    }

    /// What a state last gave in the passing run.
    pub(super) fn result(&self, state: &str) -> Option<&Value> {
        if let (_, Outcome::Succeeded(result)) = self.recorded.get(state)?.last()? { Some(result) } else { None }
    }

    pub(super) fn reached(&self, state: &str) -> bool {
        self.recorded.contains_key(state)
    }

    fn outcome(&self, call: &TaskCall) -> Option<&Outcome> {
        let state = &call.state().name;
        let Some(tries) = self.recorded.get(state) else {
            let (mocks, machine, case) = self.test_case.as_ref()?;
            return mocks
                .outcome(machine, case, state, call.invocation)
                .or_else(|| mocks.outcome(machine, case, state, 0));
        };
        // A retry around the state shifts the count, and then its input tells better which result is meant.
        let by_count = tries.get(usize::try_from(call.invocation).ok()?);
        let by_input = || tries.iter().rfind(|(input, _)| *input == call.input);
        let found = by_count.filter(|(input, _)| *input == call.input).or_else(by_input).or(by_count).or(tries.last());
        found.map(|(_, outcome)| outcome)
    }
}

impl Injector {
    pub(super) fn arm(&self, trial: Trial) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(trial);
    }
}

impl Binder for Injector {
    fn bind(&mut self, call: &TaskCall) -> Binding {
        let trial = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(Trial { state, binding, answers }) = trial.as_ref() else {
            return Binding::Default;
        };
        match answers.outcome(call) {
            _ if call.state().name == *state => binding.clone(),
            Some(outcome) => Binding::Mock(outcome.clone(), 0),
            // A Map Run that exports would write its results again.
            None if answers.live || (call.task().is_none() && !exports(call)) => Binding::Default,
            None => Binding::Refused(NOT_PERFORMED.to_owned()),
        }
    }
}

fn exports(call: &TaskCall) -> bool {
    let stepwell_asl::StateKind::Map(map) = &call.state().kind else { return false };
    map.distributed.as_ref().is_some_and(stepwell_asl::Distributed::exports)
}
