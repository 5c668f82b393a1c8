//! The four decisions that close an execution.

use serde_json::{Value, json};

use super::{Carried, Turn};
use crate::execution::CloseStatus;
use crate::pending::{Handle, What};
use crate::starting::{Launch, Payload};
use crate::types::Kind;

impl Turn<'_> {
    fn check_handled(&self) -> Carried {
        if self.unhandled { Err(json!({ "cause": "UNHANDLED_DECISION" })) } else { Ok(()) }
    }

    pub(super) fn close(&mut self, status: CloseStatus, asked: &Value) -> Carried {
        self.check_handled()?;
        let attributes = status.members().iter().map(|&member| (member, asked[member].clone()));
        self.swf.close(self.serial, status, self.attributed(attributes.collect()));
        Ok(())
    }

    pub(super) fn continue_as_new(&mut self, payload: Payload, asked: &Value) -> Carried {
        self.check_handled()?;
        let old = &self.swf.executions[&self.serial];
        let mut kind = old.kind.clone();
        if let Some(version) = asked["workflowTypeVersion"].as_str() {
            version.clone_into(&mut kind.version);
        }
        let settings = (self.swf.settings(&old.domain, (Kind::Workflow, &kind), asked))
            .map_err(|unusable| json!({ "cause": unusable.cause(Kind::Workflow) }))?;
        let (domain, parent, tree) = (old.domain.clone(), old.parent.clone(), Some(old.tree));
        let link = parent.as_ref().map(|parent| Handle { serial: parent.serial, event: parent.initiated });
        let continues = Some(old.run.run_id.clone());
        let run = self.swf.new_run(old.run.workflow_id.clone());

        let launch = Launch { domain, run, kind, settings, payload, parent, tree, continues };
        let attributes = launch.attributes(json!({ "newExecutionRunId": launch.run.run_id }));
        self.swf.close(self.serial, CloseStatus::ContinuedAsNew, self.attributed(attributes));
        let next = self.swf.launch(launch);
        // The parent goes on waiting, now for the new run.
        if let Some(link) = link
            && let Some(mut child) = self.swf.take(link)
        {
            child.what = What::Child(next);
            self.swf.put(link, child);
        }
        Ok(())
    }
}
