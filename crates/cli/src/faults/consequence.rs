//! What a workflow did about a fault, read off its history.

use std::fmt;

use stepwell_analysis::history::{History, Status, Visit};
use stepwell_analysis::text::{duration, printable};
use stepwell_asl::{Program, StateKind, Text};
use stepwell_engine::{Ending, Failure};

use super::injector::NOT_PERFORMED;

/// Errors that come from the definition's own paths and expressions.
const DATA_ERRORS: [&str; 3] = [Failure::RUNTIME, "States.QueryEvaluationError", "States.ReferencePathConflict"];

#[derive(Debug)]
pub(super) struct Consequence {
    steps: Vec<String>,
    /// The state at which the error path itself fails, and why.
    pub(super) breakage: Option<(Text, Text)>,
}

/// Causes quote the fault, so they are left out.
impl PartialEq for Consequence {
    fn eq(&self, other: &Self) -> bool {
        self.steps == other.steps
    }
}

impl Consequence {
    /// Each run is the history of the execution, then those of its Map Runs' children.
    pub(super) fn of(
        program: &Program,
        state: &str,
        [passing, trial]: [&[History]; 2],
        ending: Option<&Ending>,
    ) -> Self {
        let mut steps = trial.iter().find_map(|history| handling(history, state)).unwrap_or_default();
        // What fails on its data in the passing run too is handled on purpose.
        let is_new = |visit: &&Visit| !data_errors(passing).any(|known| known.state == visit.state);
        let innermost = |visit: &&Visit| visit.attempts.last().is_none_or(|round| round.flows.is_empty());
        let broken = data_errors(trial).filter(is_new).find(innermost).or_else(|| data_errors(trial).find(is_new));
        let breakage = broken.and_then(|visit| Some((visit.state.clone(), visit.failure.clone()?)));
        steps.push(match &breakage {
            Some((state, failure)) => {
                format!("BROKEN: '{}' fails with {}", printable(state), failure.error.as_deref().unwrap_or_default())
            }
            None => trial.first().map(|history| conclusion(program, history, ending)).unwrap_or_default(),
        });
        Self { steps, breakage: breakage.map(|(state, failure)| (state, failure.cause.unwrap_or_default())) }
    }

    /// The fault's cause was a guess, so a definition that reads into causes may be right where it fails here.
    pub(super) fn doubt(&mut self, program: &Program) {
        let parses = ["States.StringToJson", "$parse"].iter().any(|function| program.definition.contains(function));
        if let Some(((state, _), last)) = self.breakage.take_if(|_| parses).zip(self.steps.last_mut()) {
            *last = format!("cannot tell: '{}' fails, perhaps only because the cause is made up", printable(&state));
        }
    }
}

/// The retries and the catch that met a state's first failure, if it failed in this history.
fn handling(history: &History, state: &str) -> Option<Vec<String>> {
    let visits = &history.visits;
    let failed = visits
        .iter()
        .position(|visit| visit.state == state && matches!(visit.status, Status::Failed | Status::Caught))?;
    let mut steps = Vec::new();
    for visit in std::iter::successors(Some(failed), |index| visits[*index].parent).map(|index| &visits[index]) {
        let by = if visit.state == state { String::new() } else { format!(" by '{}'", printable(&visit.state)) };
        if visit.attempts.len() > 1 {
            steps.push(format!("retried {}×{by}", visit.attempts.len() - 1));
        }
        if let (Status::Caught, Some(next)) = (visit.status, visit.next) {
            steps.push(format!("caught{by} → '{}'", printable(&visits[next].state)));
            break;
        }
    }
    Some(steps)
}

/// The visits that failed on their own paths or expressions, whether or not something then caught that.
fn data_errors(run: &[History]) -> impl Iterator<Item = &Visit> {
    let is_data_error = |failure: &Failure| DATA_ERRORS.iter().any(|error| failure.is(error)) && !is_limit(failure);
    run.iter()
        .flat_map(|history| &history.visits)
        .filter(move |visit| visit.failure.as_ref().is_some_and(is_data_error))
}

fn is_limit(failure: &Failure) -> bool {
    failure.is(Failure::RUNTIME) && failure.cause.as_ref().is_some_and(|cause| cause.starts_with("The execution "))
}

fn conclusion(program: &Program, history: &History, ending: Option<&Ending>) -> String {
    let culprit = history.culprit().and_then(|visit| program.find(&visit.state)).map(|id| &program[id]);
    let name = culprit.map(|state| printable(&state.name)).unwrap_or_default();
    match ending {
        Some(Ending::Succeeded(_)) => "execution succeeds".to_owned(),
        Some(Ending::Failed(failure)) if failure.cause.as_ref().is_some_and(|cause| cause.contains(NOT_PERFORMED)) => {
            format!("reaches '{name}', which is not performed")
        }
        Some(Ending::Failed(failure)) if is_limit(failure) => "loops for as long as the fault lasts".to_owned(),
        Some(Ending::Failed(_)) if culprit.is_some_and(|state| matches!(state.kind, StateKind::Fail(_))) => {
            format!("execution fails at '{name}'")
        }
        Some(Ending::Failed(_)) => "execution fails".to_owned(),
        _ => {
            let [first, last] = [history.events.first(), history.events.last()]
                .map(|event| event.map_or(0, |event| event.time.millis()));
            format!("execution hangs, and times out after {}", duration(last - first))
        }
    }
}

impl fmt::Display for Consequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps.join(", "))
    }
}
