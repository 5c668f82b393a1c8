//! Lambda tasks, which the driver performs.

use serde_json::json;
use stepwell_asl::Timestamp;

use crate::Swf;
use crate::pending::{Class, Handle, Pending, What};
use crate::request::{MAX_DATA, cut};

/// A Lambda function to invoke for a `ScheduleLambdaFunction` decision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    /// Names the task to [`Swf::finish_invocation`].
    pub token: String,
    /// The execution's region.
    pub region: String,
    /// The function's name or ARN, as the decider wrote it.
    pub function: String,
    /// The payload, if the decider gave one.
    pub input: Option<String>,
}

/// How an [`Invocation`] ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum InvocationOutcome {
    /// The function returned this payload.
    Completed(String),
    /// The function failed.
    Failed {
        /// The error's name.
        reason: String,
        /// Its explanation.
        details: String,
    },
    /// Nothing serves the function. That is a set-up error which no decider should swallow, so the
    /// execution is terminated with this explanation.
    Unserved(String),
}

impl Swf {
    /// The next Lambda function to invoke. After a restore, those still open are asked for again.
    pub fn poll_invocation(&mut self) -> Option<Invocation> {
        self.invocations.pop_front()
    }

    /// Whether an invocation's outcome is still wanted.
    pub fn is_invoking(&self, token: &str) -> bool {
        self.started_task(token, Class::Lambda).is_ok()
    }

    /// Ends a Lambda task. Does nothing if it has timed out or its execution has closed.
    pub fn finish_invocation(&mut self, token: &str, outcome: InvocationOutcome, now: Timestamp) {
        self.advance(now);
        let Ok((handle, task)) = self.redeem(token, Class::Lambda) else { return };
        let mut attributes = json!({ "scheduledEventId": handle.event, "startedEventId": task.started });
        let failure = match outcome {
            InvocationOutcome::Completed(result) if result.chars().count() > MAX_DATA => {
                Some(("ResponseTooLarge".to_owned(), format!("the result is over {MAX_DATA} characters")))
            }
            InvocationOutcome::Completed(result) => {
                attributes["result"] = result.into();
                None
            }
            InvocationOutcome::Failed { reason, details } => Some((reason, details)),
            InvocationOutcome::Unserved(why) => {
                let attributes = json!({ "reason": "Unserved Lambda function", "details": cut(&why, MAX_DATA) });
                self.terminate(handle.serial, None, attributes);
                return self.advance(now);
            }
        };
        let event = if let Some((reason, details)) = failure {
            attributes["reason"] = cut(&reason, 256).into();
            attributes["details"] = cut(&details, MAX_DATA).into();
            "LambdaFunctionFailed"
        } else {
            "LambdaFunctionCompleted"
        };
        self.announce(handle.serial, event, attributes);
        self.advance(now);
    }

    /// Asks the driver to perform `task`, if it is a Lambda task.
    pub(crate) fn invoke(&mut self, handle: Handle, task: &Pending) {
        if let What::Lambda { function, input } = &task.what {
            self.invocations.push_back(Invocation {
                token: self.token(handle),
                region: self.executions[&handle.serial].domain.region.clone(),
                function: function.clone(),
                input: input.clone(),
            });
        }
    }
}
