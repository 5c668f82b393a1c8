//! Starting executions, and reaching open ones from outside.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::domains::DomainKey;
use crate::execution::{ChildPolicy, Deciding, Execution, Parent, Run, Serial, Settings, unknown_run};
use crate::pending::{Handle, Pending, PendingSet, Timeout, What};
use crate::request::{Request, TaskList, merged};
use crate::service::{Answer, done};
use crate::types::{Kind, TypeId};
use crate::{Fault, Swf};

const MAX_OPEN_EXECUTIONS: usize = 100_000;

/// What a start, a child's start and a continuation all carry, besides settings.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Payload {
    input: Option<String>,
    tag_list: Option<Vec<String>>,
    #[serde(rename = "taskList")]
    _task_list: Option<TaskList>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Workflow {
    pub(crate) workflow_id: String,
    pub(crate) workflow_type: TypeId,
}

/// A run about to be started.
pub(crate) struct Launch {
    pub(crate) domain: DomainKey,
    pub(crate) run: Run,
    pub(crate) kind: TypeId,
    pub(crate) settings: Settings,
    pub(crate) payload: Payload,
    pub(crate) parent: Option<Parent>,
    /// The clock to share, if not a new one.
    pub(crate) tree: Option<Serial>,
    pub(crate) continues: Option<String>,
}

impl Launch {
    /// The attributes common to every event that describes a start.
    pub(crate) fn attributes(&self, more: Value) -> Value {
        let Payload { input, tag_list, .. } = &self.payload;
        let common = json!({ "workflowType": self.kind, "input": input, "tagList": tag_list });
        merged(merged(common, &self.settings), more)
    }
}

/// An open execution: the current run of a workflow id, or one run in particular.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Target {
    pub(crate) workflow_id: String,
    pub(crate) run_id: Option<String>,
}

impl Target {
    fn run_id(&self) -> Option<&str> {
        self.run_id.as_deref().filter(|id| !id.is_empty())
    }
}

#[derive(Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Signal {
    signal_name: String,
    input: Option<String>,
}

impl Swf {
    pub(crate) fn start_execution(&mut self, request: &Request<'_>) -> Answer {
        let (Workflow { workflow_id, workflow_type: kind }, payload) = (request.read()?, request.read()?);
        let domain = self.domain_in(request)?;
        let settings = (self.settings(&domain, (Kind::Workflow, &kind), &request.body))
            .map_err(|unusable| unusable.fault(Kind::Workflow, &kind))?;
        if self.domains[&domain].running.contains_key(&workflow_id) {
            let message = format_args!("An execution of {workflow_id} is already open");
            return Err(Fault::new("WorkflowExecutionAlreadyStartedFault", message));
        }
        if self.is_full(&domain) {
            return Err(Fault::limit(format_args!("A domain can have at most {MAX_OPEN_EXECUTIONS} open executions")));
        }
        let run = self.new_run(workflow_id);
        let answer = json!({ "runId": run.run_id });
        self.launch(Launch { domain, run, kind, settings, payload, parent: None, tree: None, continues: None });
        Ok(answer)
    }

    pub(crate) fn is_full(&self, domain: &DomainKey) -> bool {
        self.domains[domain].running.len() >= MAX_OPEN_EXECUTIONS
    }

    pub(crate) fn new_run(&mut self, workflow_id: String) -> Run {
        Run { workflow_id, run_id: self.counters.random.uuid() }
    }

    pub(crate) fn launch(&mut self, launch: Launch) -> Serial {
        let parent = launch.parent.as_ref();
        let attributes = launch.attributes(json!({
            "continuedExecutionRunId": launch.continues,
            "parentWorkflowExecution": parent.map(|parent| &parent.run),
            "parentInitiatedEventId": parent.map_or(0, |parent| parent.initiated),
        }));
        let serial = self.counters.next();
        let tree = launch.tree.unwrap_or(serial);
        let started = self.clocks.time(tree, self.now);
        let mut lifetime = Pending::new("", What::Lifetime);
        lifetime.limit(Timeout::StartToClose, &launch.settings.execution_start_to_close_timeout, started);
        let execution = Execution {
            domain: launch.domain,
            run: launch.run,
            kind: launch.kind,
            settings: launch.settings,
            tags: launch.payload.tag_list,
            parent: launch.parent,
            tree,
            started,
            closed: None,
            cancel_requested: false,
            latest_activity: None,
            deciding: Deciding::default(),
            events: Vec::new(),
            pending: PendingSet::default(),
        };
        self.executions.insert(serial, execution);
        self.index(serial, true);
        let event = self.announce(serial, "WorkflowExecutionStarted", attributes);
        self.put(Handle { serial, event }, lifetime);
        serial
    }

    pub(crate) fn find_open(&self, domain: &DomainKey, target: &Target) -> Option<Serial> {
        let serial = *self.domains[domain].running.get(&target.workflow_id)?;
        target.run_id().is_none_or(|id| id == self.executions[&serial].run.run_id).then_some(serial)
    }

    fn target_in(&self, request: &Request<'_>) -> Result<Serial, Fault> {
        let target: Target = request.read()?;
        self.find_open(&self.domain_in(request)?, &target).ok_or_else(|| match target.run_id() {
            Some(run_id) => unknown_run(&target.workflow_id, run_id),
            None => Fault::unknown(format_args!("execution, workflowId = {}", target.workflow_id)),
        })
    }

    pub(crate) fn signal_execution(&mut self, request: &Request<'_>) -> Answer {
        let (signal, serial) = (request.read::<Signal>()?, self.target_in(request)?);
        self.announce(serial, "WorkflowExecutionSignaled", merged(json!({ "externalInitiatedEventId": 0 }), signal));
        done()
    }

    pub(crate) fn request_cancel_execution(&mut self, request: &Request<'_>) -> Answer {
        self.request_cancel(self.target_in(request)?, json!({ "externalInitiatedEventId": 0 }));
        done()
    }

    pub(crate) fn request_cancel(&mut self, serial: Serial, attributes: Value) {
        self.execution_mut(serial).cancel_requested = true;
        self.announce(serial, "WorkflowExecutionCancelRequested", attributes);
    }

    pub(crate) fn terminate_execution(&mut self, request: &Request<'_>) -> Answer {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Input {
            reason: Option<String>,
            details: Option<String>,
            child_policy: Option<ChildPolicy>,
        }
        let (input, serial) = (request.read::<Input>()?, self.target_in(request)?);
        let attributes = json!({ "reason": input.reason, "details": input.details, "cause": "OPERATOR_INITIATED" });
        self.terminate(serial, input.child_policy, attributes);
        done()
    }
}
