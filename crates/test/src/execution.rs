//! An execution in progress, whose clock and callbacks are the test's to control.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use stepwell_analysis::history::History;
use stepwell_asl::{Program, Text, Timestamp, object};
use stepwell_engine::{Ending, Event, Failure};
use stepwell_runtime::Runtime;
use stepwell_service::{Clock, OpenTask, Summary};

use crate::{Error, Outcome, Value, Workflow, from_payload, to_payload};

/// While handlers work, the clock follows the wall in steps of this size. So quick handlers take no virtual time
/// at all, and one that hangs still runs into its Task's timeout.
const TICK: Duration = Duration::from_secs(1);

/// A running execution. Its time stands still between calls.
#[derive(Debug)]
pub struct Execution {
    runtime: Runtime,
    program: Arc<Program>,
    arn: Text,
    /// The events of its Map Runs' children, by child.
    children: Arc<Mutex<BTreeMap<u64, Vec<Event>>>>,
}

/// An activity task or a callback that waits for the test's answer.
#[derive(Debug)]
pub struct Callback<'a> {
    execution: &'a Execution,
    task: OpenTask,
}

impl Execution {
    pub(crate) async fn start(workflow: &Workflow, input: &stepwell_asl::Value) -> Result<Self, Error> {
        let children = Arc::<Mutex<BTreeMap<u64, Vec<Event>>>>::default();
        let (sink, labelled) = (Arc::clone(&children), format!("{}/", workflow.arn()));
        let runtime = workflow.serve(Clock::Manual, move |progress| {
            if progress.execution.machine_arn.starts_with(&labelled) {
                let mut children = sink.lock().unwrap_or_else(PoisonError::into_inner);
                children.entry(progress.execution.key).or_default().extend(progress.events);
            }
        })?;
        runtime.set_time(workflow.start_time.clone()?);
        let request = object! { "stateMachineArn" => workflow.arn(), "name" => "test", "input" => input.to_json() };
        let started = runtime.call("StartExecution", None, &request).await.map_err(Error::new)?;
        let arn = started.get("executionArn").map_or_else(|| "".into(), stepwell_asl::Value::to_text);
        let execution = Self { runtime, program: Arc::clone(&workflow.program), arn, children };
        execution.settle().await?;
        Ok(execution)
    }

    /// Lets this much virtual time pass, with all that it brings.
    pub async fn advance(&self, time: Duration) -> Result<(), Error> {
        let target = self.now()?.millis().saturating_add(i64::try_from(time.as_millis()).unwrap_or(i64::MAX));
        while self.settle().await?.ending.is_none() && self.now()?.millis() < target {
            self.jump(target)?;
        }
        Ok(())
    }

    /// Runs on until this state waits for its task token. It must have no mock or, if it is an activity, no handler.
    pub async fn callback(&self, state: &str) -> Result<Callback<'_>, Error> {
        let never = || Error::new(format!("the execution ended before '{state}' waited for a token"));
        let task = self.run_until(|open| open.iter().find(|task| task.state == state).cloned()).await?;
        task.map(|task| Callback { execution: self, task }).ok_or_else(never)
    }

    /// Runs to the end, skipping through waits and retries.
    pub async fn finish(self) -> Result<Outcome, Error> {
        self.run_until(|_| None::<()>).await?;
        self.so_far()
    }

    /// What has happened up to now.
    pub fn so_far(&self) -> Result<Outcome, Error> {
        let summary = self.summary()?;
        let (events, now) =
            self.runtime.with(|service, wall| (service.history(&summary, 0), service.time_of(&summary, wall)));
        let elapsed = Duration::from_millis(now.millis().abs_diff(summary.identity.start_time.millis()));
        let children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Outcome {
            program: Arc::clone(&self.program),
            ending: summary.ending.clone(),
            history: History::new(events),
            children: children.values().cloned().map(History::new).collect(),
            elapsed,
        })
    }

    /// `None` if the execution ends first. Time never jumps while a token is out: nobody else will return it.
    async fn run_until<T>(&self, found: impl Fn(&[OpenTask]) -> Option<T>) -> Result<Option<T>, Error> {
        while self.settle().await?.ending.is_none() {
            let open = self.runtime.with(|service, _| service.open_tasks(None));
            if let Some(found) = found(&open) {
                return Ok(Some(found));
            }
            if let Some(task) = open.first() {
                return Err(Error::new(format!(
                    "the execution can make no progress: '{}' waits for its task token. Mock that state, answer it \
                     with Execution::callback, or let it time out with Execution::advance",
                    task.state
                )));
            }
            self.jump(i64::MAX)?;
        }
        Ok(None)
    }

    /// Waits until nothing runs.
    async fn settle(&self) -> Result<Arc<Summary>, Error> {
        while tokio::time::timeout(TICK, self.runtime.settled()).await.is_err() {
            let summary = self.summary()?;
            if summary.ending.is_some() {
                break;
            }
            self.runtime.with(|service, wall| {
                service.advance_clock(&summary, 1000 * TICK.as_secs().cast_signed(), wall);
            });
        }
        self.summary()
    }

    /// Moves the clock to its next deadline, or to `limit` if that is sooner.
    fn jump(&self, limit: i64) -> Result<(), Error> {
        let summary = self.summary()?;
        self.runtime.with(|service, wall| {
            let next = service.deadline_of(&summary).map_or(limit, |deadline| deadline.millis().min(limit));
            service.advance_clock(&summary, next.saturating_sub(service.time_of(&summary, wall).millis()), wall);
        });
        Ok(())
    }

    fn now(&self) -> Result<Timestamp, Error> {
        let summary = self.summary()?;
        Ok(self.runtime.with(|service, wall| service.time_of(&summary, wall)))
    }

    fn summary(&self) -> Result<Arc<Summary>, Error> {
        let summary = self.runtime.with(|service, _| service.summary(&self.arn));
        let summary = summary.ok_or_else(|| Error::new("the execution has been deleted"))?;
        match &summary.ending {
            Some(Ending::Failed(failure)) if failure.is(Failure::SET_UP) => {
                Err(Error::new(failure.cause.as_deref().unwrap_or_default()))
            }
            _ => Ok(summary),
        }
    }
}

impl Callback<'_> {
    /// The Task's input, after `Parameters` or `Arguments`.
    pub fn input(&self) -> Value {
        from_payload(&self.task.input)
    }

    /// Answers as `SendTaskSuccess` does.
    pub async fn succeed(self, output: impl Serialize) -> Result<(), Error> {
        self.send("SendTaskSuccess", object! { "output" => to_payload(&output)?.to_json() }).await
    }

    /// Answers as `SendTaskFailure` does.
    pub async fn fail(self, error: &str, cause: &str) -> Result<(), Error> {
        self.send("SendTaskFailure", object! { "error" => error, "cause" => cause }).await
    }

    /// Sends a heartbeat.
    pub async fn heartbeat(&self) -> Result<(), Error> {
        self.send("SendTaskHeartbeat", object! {}).await
    }

    async fn send(&self, operation: &str, members: stepwell_asl::Value) -> Result<(), Error> {
        let request = members.as_object().cloned().unwrap_or_default().with("taskToken", self.task.token.clone());
        self.execution.runtime.call(operation, None, &request.into()).await.map_err(Error::new)?;
        self.execution.settle().await.map(drop)
    }
}
