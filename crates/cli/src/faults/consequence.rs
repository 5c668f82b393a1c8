//! What a workflow did about a fault, read off its history.

use std::fmt;

use stepwell_analysis::history::{History, Status};
use stepwell_analysis::text::{duration, printable};
use stepwell_asl::{Program, StateKind, Text};
use stepwell_engine::{Ending, Failure};

use super::injector::NOT_PERFORMED;

/// Errors that come from the definition's own paths and expressions.
const DATA_ERRORS: [&str; 3] =
    [Failure::RUNTIME, "States.QueryEvaluationError", "States.ReferencePathConflict"];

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
    pub(super) fn of(
        program: &Program,
        state: &str,
        history: &History,
        ending: Option<&Ending>,
    ) -> Self {
        let visits = &history.visits;
        let has_failed = |index: &usize| {
            visits[*index].state == state
                && matches!(visits[*index].status, Status::Failed | Status::Caught)
        };
        let mut steps = Vec::new();
        for visit in
            std::iter::successors((0..visits.len()).find(has_failed), |index| visits[*index].parent)
                .map(|index| &visits[index])
        {
            let by = if visit.state == state {
                String::new()
            } else {
                format!(" by '{}'", printable(&visit.state))
            };
            if visit.attempts.len() > 1 {
                steps.push(format!("retried {}×{by}", visit.attempts.len() - 1));
            }
            if let (Status::Caught, Some(next)) = (visit.status, visit.next) {
                steps.push(format!("caught{by} → '{}'", printable(&visits[next].state)));
                break;
            }
        }
        let culprit = history.culprit();
        let name = culprit.map(|visit| printable(&visit.state)).unwrap_or_default();
        let in_fail_state = culprit
            .and_then(|visit| program.find(&visit.state))
            .is_some_and(|id| matches!(program[id].kind, StateKind::Fail(_)));
        let mut breakage = None;
        steps.push(match ending {
            Some(Ending::Succeeded(_)) => "execution succeeds".to_owned(),
            Some(Ending::Failed(failure)) => {
                let cause = failure.cause.clone().unwrap_or_else(|| "".into());
                if cause.contains(NOT_PERFORMED) {
                    format!("reaches '{name}', which is not performed")
                } else if failure.is(Failure::RUNTIME) && cause.starts_with("The execution ") {
                    "loops for as long as the fault lasts".to_owned()
                } else if DATA_ERRORS.iter().any(|error| failure.is(error)) {
                    breakage = Some((
                        culprit.map_or_else(|| "".into(), |visit| visit.state.clone()),
                        cause,
                    ));
                    format!(
                        "BROKEN: '{name}' fails with {}",
                        failure.error.as_deref().unwrap_or_default()
                    )
                } else if in_fail_state {
                    format!("execution fails at '{name}'")
                } else {
                    "execution fails".to_owned()
                }
            }
            _ => {
                let time = |event: Option<&stepwell_engine::Event>| {
                    event.map_or(0, |event| event.time.millis())
                };
                format!(
                    "execution hangs, and times out after {}",
                    duration(time(history.events.last()) - time(history.events.first()))
                )
            }
        });
        Self { steps, breakage }
    }
}

impl fmt::Display for Consequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps.join(", "))
    }
}
