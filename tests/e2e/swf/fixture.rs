//! A server with the domain `d` and the workflow and activity types `job`, all on task list `l`.

use aws_sdk_swf::Client;
use aws_sdk_swf::error::ProvideErrorMetadata;
use aws_sdk_swf::operation::poll_for_activity_task::PollForActivityTaskOutput;
use aws_sdk_swf::operation::poll_for_decision_task::builders::PollForDecisionTaskFluentBuilder;
use aws_sdk_swf::operation::start_workflow_execution::builders::StartWorkflowExecutionFluentBuilder;
use aws_sdk_swf::types::builders::{
    ScheduleActivityTaskDecisionAttributesBuilder, StartChildWorkflowExecutionDecisionAttributesBuilder,
};
use aws_sdk_swf::types::{
    ActivityType, ChildPolicy, Decision, DecisionType, EventType, HistoryEvent, ScheduleActivityTaskDecisionAttributes,
    StartChildWorkflowExecutionDecisionAttributes, StartTimerDecisionAttributes, TaskList, WorkflowExecution,
    WorkflowType,
};

use crate::harness::{Server, eventually};
use crate::programs::aws;

pub(super) struct Swf {
    pub(super) client: Client,
    _server: Option<Server>,
}

pub(super) fn list(name: &str) -> TaskList {
    TaskList::builder().name(name).build().unwrap()
}

pub(super) fn workflow_type(version: &str) -> WorkflowType {
    WorkflowType::builder().name("job").version(version).build().unwrap()
}

pub(super) fn activity_type(version: &str) -> ActivityType {
    ActivityType::builder().name("job").version(version).build().unwrap()
}

/// The code of the error that a call must end with.
pub(super) fn code<T: std::fmt::Debug>(result: Result<T, impl ProvideErrorMetadata>) -> String {
    result.unwrap_err().code().unwrap().to_owned()
}

/// `decision!(StartTimer, start_timer_decision_attributes, attributes)`
macro_rules! decision {
    ($kind:ident, $member:ident, $attributes:expr) => {
        Decision::builder().decision_type(DecisionType::$kind).$member($attributes).build().unwrap()
    };
}
pub(super) use decision;

type Activity = ScheduleActivityTaskDecisionAttributesBuilder;
type Child = StartChildWorkflowExecutionDecisionAttributesBuilder;

pub(super) fn activity(id: &str, adjust: impl FnOnce(Activity) -> Activity) -> Decision {
    let usual = ScheduleActivityTaskDecisionAttributes::builder().activity_type(activity_type("1"));
    decision!(
        ScheduleActivityTask,
        schedule_activity_task_decision_attributes,
        adjust(usual.activity_id(id)).build().unwrap()
    )
}

pub(super) fn child(id: &str, adjust: impl FnOnce(Child) -> Child) -> Decision {
    let usual = StartChildWorkflowExecutionDecisionAttributes::builder().workflow_type(workflow_type("1"));
    let attributes = adjust(usual.workflow_id(id).task_list(list(id))).build().unwrap();
    decision!(StartChildWorkflowExecution, start_child_workflow_execution_decision_attributes, attributes)
}

pub(super) fn timer(id: &str, seconds: &str) -> Decision {
    let attributes = StartTimerDecisionAttributes::builder().timer_id(id).start_to_fire_timeout(seconds);
    decision!(StartTimer, start_timer_decision_attributes, attributes.build().unwrap())
}

/// A decision that needs no attributes.
pub(super) fn bare(kind: DecisionType) -> Decision {
    Decision::builder().decision_type(kind).build().unwrap()
}

impl Swf {
    pub(super) async fn start() -> Self {
        Self::on(Server::start(["--in-memory", "--poll-seconds", "1"])).await
    }

    pub(super) async fn on(server: Server) -> Self {
        let client = Self::at(&server.url).await.client;
        Self { client, _server: Some(server) }
    }

    /// Version `1` of each type has every default, and version `bare` has none.
    pub(super) async fn at(url: &str) -> Self {
        let client = Client::new(&aws(url));
        let domain = client.register_domain().name("d").workflow_execution_retention_period_in_days("1");
        domain.send().await.unwrap();
        let workflow = client.register_workflow_type().domain("d").name("job");
        workflow.clone().version("bare").send().await.unwrap();
        let workflow = workflow
            .default_task_list(list("l"))
            .default_child_policy(ChildPolicy::Terminate)
            .default_execution_start_to_close_timeout("600")
            .default_task_start_to_close_timeout("300");
        workflow.version("1").send().await.unwrap();
        let activity = client.register_activity_type().domain("d").name("job");
        activity.clone().version("bare").send().await.unwrap();
        let activity = activity
            .default_task_list(list("l"))
            .default_task_heartbeat_timeout("NONE")
            .default_task_schedule_to_start_timeout("NONE")
            .default_task_schedule_to_close_timeout("NONE")
            .default_task_start_to_close_timeout("300");
        activity.version("1").send().await.unwrap();
        Self { client, _server: None }
    }

    /// A start whose decision tasks go to the task list named like the workflow.
    pub(super) fn starting(&self, id: &str) -> StartWorkflowExecutionFluentBuilder {
        let request = self.client.start_workflow_execution().domain("d").workflow_id(id);
        request.workflow_type(workflow_type("1")).task_list(list(id))
    }

    pub(super) async fn launch(&self, request: StartWorkflowExecutionFluentBuilder) -> WorkflowExecution {
        let run = WorkflowExecution::builder().set_workflow_id(request.get_workflow_id().clone());
        run.set_run_id(request.send().await.unwrap().run_id).build().unwrap()
    }

    pub(super) async fn run(&self, id: &str) -> WorkflowExecution {
        self.launch(self.starting(id)).await
    }

    pub(super) fn polling(&self, task_list: &str) -> PollForDecisionTaskFluentBuilder {
        self.client.poll_for_decision_task().domain("d").task_list(list(task_list))
    }

    pub(super) async fn answer(&self, token: &str, decisions: impl Into<Vec<Decision>>) {
        let request = self.client.respond_decision_task_completed().task_token(token);
        request.set_decisions(Some(decisions.into())).send().await.unwrap();
    }

    /// Answers the next decision task on `task_list`, and gives the run that it was for.
    pub(super) async fn decide(&self, task_list: &str, decisions: impl Into<Vec<Decision>>) -> WorkflowExecution {
        let task = self.polling(task_list).send().await.unwrap();
        self.answer(&task.task_token, decisions).await;
        task.workflow_execution.unwrap()
    }

    pub(super) async fn claim(&self) -> PollForActivityTaskOutput {
        self.client.poll_for_activity_task().domain("d").task_list(list("l")).send().await.unwrap()
    }

    pub(super) async fn history(&self, run: &WorkflowExecution) -> Vec<HistoryEvent> {
        let request = self.client.get_workflow_execution_history().domain("d").execution(run.clone());
        request.send().await.unwrap().events
    }

    /// The types of the run's events after the first `skip`, separated by spaces.
    pub(super) async fn story(&self, run: &WorkflowExecution, skip: usize) -> String {
        let history = self.history(run).await;
        history[skip..].iter().map(|event| event.event_type.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub(super) async fn events(&self, run: &WorkflowExecution, kind: &EventType) -> Vec<HistoryEvent> {
        self.history(run).await.into_iter().filter(|event| event.event_type == *kind).collect()
    }

    /// Waits for the run's first event of a type.
    pub(super) async fn event(&self, run: &WorkflowExecution, kind: EventType) -> HistoryEvent {
        eventually(kind.as_str(), async || self.events(run, &kind).await.into_iter().next()).await
    }
}
