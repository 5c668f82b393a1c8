//! A small domain, and a way to run one workflow function in it.

use std::time::Duration;

use stepwell_decider::{
    ActivityOptions, ActivityType, Domain, Error, Execution, Flow, Signal, TaskError, WorkflowOptions, WorkflowType,
    Workflows,
};
use stepwell_task::{Context, Handler};
use stepwell_test::swf::{RunningSimulation, Simulation};

pub(crate) type Outcome = Result<String, TaskError>;

pub(crate) const MAIN: WorkflowType<u64, String> = WorkflowType::new("main", "1");
/// Sleeps for its input's seconds in all, continuing as new after each 100.
pub(crate) const CHILD: WorkflowType<u64, String> = WorkflowType::new("child", "1");
/// Takes its input's seconds and gives it back, but fails on 13.
pub(crate) const WORK: ActivityType<u64, u64> = ActivityType::new("work", "1");
pub(crate) const ECHO: ActivityType<String, String> = ActivityType::text("echo", "1");
pub(crate) const NUMBER: Signal<u64> = Signal::new("number");

pub(crate) fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

async fn work(length: u64) -> Result<u64, TaskError> {
    match length {
        0 => {}
        13 => return Err(TaskError::new("Unlucky", "thirteen")),
        _ => tokio::time::sleep(seconds(length)).await,
    }
    Ok(length)
}

async fn child(flow: Flow, length: u64) -> Outcome {
    flow.sleep(seconds(length.min(100))).await?;
    if length > 100 {
        return flow.continue_as_new(CHILD, &(length - 100), WorkflowOptions::new()).await;
    }
    Ok(format!("slept {length}"))
}

pub(crate) fn domain() -> Domain {
    let role = WorkflowOptions::new().lambda_role("arn:aws:iam::123456789012:role/swf");
    Domain::new("test", "main")
        .workflow(MAIN, role)
        .workflow(CHILD, WorkflowOptions::new())
        .activity(WORK, ActivityOptions::new())
        .activity(ECHO, ActivityOptions::new().task_list("other"))
}

pub(crate) fn code(main: impl AsyncFn(Flow, u64) -> Outcome + Copy + Send + Sync + 'static) -> Workflows {
    Workflows::new().define(CHILD, child).define(MAIN, move |flow, n| async move { main(flow, n).await })
}

pub(crate) struct Test {
    pub(crate) swf: RunningSimulation,
    pub(crate) run: Execution<String>,
    code: Workflows,
}

pub(crate) async fn start(main: impl AsyncFn(Flow, u64) -> Outcome + Copy + Send + Sync + 'static) -> Test {
    let code = code(main);
    let echo = Handler::text(|text, _: Context| async { Ok(text) });
    let simulation = Simulation::new(code.clone()).activity(WORK, work).activity(ECHO, echo);
    let swf = simulation.function("work", work).start(domain()).await.unwrap();
    Test { run: swf.start(MAIN, "main", &0).await.unwrap(), swf, code }
}

impl Test {
    /// The result, or the failure as text. Also checks that the finished history replays.
    pub(crate) async fn finish(&self) -> String {
        let result = self.run.result().await;
        self.code.replay(&self.run.history().await.unwrap()).unwrap();
        match result {
            Err(Error::Workflow(error)) => error.to_string(),
            other => other.unwrap(),
        }
    }

    pub(crate) async fn count(&self, kind: &str) -> usize {
        self.run.history().await.unwrap().event_types().filter(|&other| other == kind).count()
    }
}
