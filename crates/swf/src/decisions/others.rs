//! Decisions about other executions: children, signals and requests to cancel.

use serde_json::{Value, json};

use super::{Carried, Sequel, Turn};
use crate::execution::Parent;
use crate::pending::{Class, Pending, What};
use crate::request::merged;
use crate::starting::{Launch, Payload, Signal, Target, Workflow};
use crate::types::Kind;

impl Turn<'_> {
    pub(super) fn start_child(&mut self, child: Workflow, payload: Payload, asked: &Value) -> Carried {
        let Workflow { workflow_id, workflow_type: kind } = child;
        let named = json!({ "workflowType": kind, "workflowId": workflow_id, "control": asked["control"] });
        let failed = |cause, initiated| merged(json!({ "cause": cause, "initiatedEventId": initiated }), &named);
        let execution = &self.swf.executions[&self.serial];
        let (domain, own_run, tree) = (execution.domain.clone(), execution.run.clone(), Some(execution.tree));
        let settings = (self.swf.settings(&domain, (Kind::Workflow, &kind), asked))
            .map_err(|unusable| failed(unusable.cause(Kind::Workflow), 0))?;
        if self.is_at_limit(Class::Child) {
            return Err(failed("OPEN_CHILDREN_LIMIT_EXCEEDED", 0));
        }
        if self.swf.is_full(&domain) {
            return Err(failed("OPEN_WORKFLOWS_LIMIT_EXCEEDED", 0));
        }

        let is_taken = self.swf.domains[&domain].running.contains_key(&workflow_id);
        let run = self.swf.new_run(workflow_id.clone());
        let mut launch = Launch { domain, run, kind, settings, payload, parent: None, tree, continues: None };
        let handle = self.record("StartChildWorkflowExecutionInitiated", launch.attributes(named.clone()));
        if is_taken {
            let attributes = self.attributed(failed("WORKFLOW_ALREADY_RUNNING", handle.event));
            self.sequels.push(Sequel::Announce("StartChildWorkflowExecutionFailed", attributes));
            return Ok(());
        }
        let started = json!({
            "workflowExecution": launch.run,
            "workflowType": launch.kind,
            "initiatedEventId": handle.event,
        });
        self.sequels.push(Sequel::ChildStarted(handle.event, started));
        launch.parent = Some(Parent { serial: self.serial, run: own_run, initiated: handle.event });
        let child = self.swf.launch(launch);
        self.swf.put(handle, Pending::new(workflow_id, What::Child(child)));
        Ok(())
    }

    /// Sends `signal` to another execution or, without one, asks it to cancel.
    pub(super) fn reach(&mut self, target: &Target, signal: Option<&Signal>, asked: &Value) {
        let [initiated, failed, succeeded] = match signal {
            Some(_) => [
                "SignalExternalWorkflowExecutionInitiated",
                "SignalExternalWorkflowExecutionFailed",
                "ExternalWorkflowExecutionSignaled",
            ],
            None => [
                "RequestCancelExternalWorkflowExecutionInitiated",
                "RequestCancelExternalWorkflowExecutionFailed",
                "ExternalWorkflowExecutionCancelRequested",
            ],
        };
        let named = json!({ "workflowId": target.workflow_id, "runId": target.run_id, "control": asked["control"] });
        let event = self.record(initiated, merged(named.clone(), signal)).event;
        let sender = &self.swf.executions[&self.serial];
        let Some(receiver) = self.swf.find_open(&sender.domain, target) else {
            let why = json!({ "cause": "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION", "initiatedEventId": event });
            return self.sequels.push(Sequel::Announce(failed, self.attributed(merged(named, why))));
        };
        let origin = json!({ "externalWorkflowExecution": sender.run, "externalInitiatedEventId": event });
        match signal {
            Some(signal) => {
                _ = self.swf.announce(receiver, "WorkflowExecutionSignaled", merged(origin, signal));
            }
            None => self.swf.request_cancel(receiver, origin),
        }
        let reached = json!({ "workflowExecution": self.swf.executions[&receiver].run, "initiatedEventId": event });
        self.sequels.push(Sequel::Announce(succeeded, reached));
    }
}
