//! The 37 operations.

mod activities;
mod aliases;
mod constraints;
mod executions;
mod machines;
mod map_runs;
mod paging;
mod starting;
mod tags;
mod test_state;
mod versions;

use stepwell_asl::{Text, Value};

pub(crate) use self::activities::Poll;
pub(crate) use self::test_state::StateTest;
use crate::Service;
use crate::error::{Answer, ApiError};
use crate::service::Caller;

/// A request that has passed [`constraints::check`], so its members have the right types and the required ones
/// are there.
pub(crate) struct Request<'a> {
    pub(crate) caller: Caller,
    pub(crate) region: &'a str,
    pub(crate) body: &'a Value,
}

impl<'a> Request<'a> {
    fn get(&self, name: &str) -> Option<&'a Value> {
        self.body.get(name).filter(|value| !value.is_null())
    }

    fn text(&self, name: &str) -> Option<Text> {
        text_of(self.body, name)
    }

    fn str(&self, name: &str) -> Option<&'a str> {
        self.get(name)?.as_str()
    }

    fn required(&self, name: &str) -> &'a str {
        self.str(name).unwrap_or_default()
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    fn count(&self, name: &str) -> Option<u64> {
        self.get(name)?.as_i64().map(i64::unsigned_abs)
    }

    fn list(&self, name: &str) -> &'a [Value] {
        self.get(name).and_then(Value::as_array).map_or(&[], |items| items)
    }

    fn includes_data(&self) -> bool {
        self.str("includedData") != Some("METADATA_ONLY")
    }
}

fn text_of(object: &Value, name: &str) -> Option<Text> {
    match object.get(name)? {
        Value::String(text) => Some(text.clone()),
        _ => None,
    }
}

impl Service {
    pub(crate) fn dispatch(&mut self, operation: &str, request: &Request<'_>) {
        let answer = constraints::check(operation, request.body).and_then(|()| self.operate(operation, request));
        if let Some(answer) = answer.transpose() {
            self.reply(request.caller, answer);
        }
    }

    /// `None` if the answer comes later.
    fn operate(&mut self, operation: &str, request: &Request<'_>) -> Answer<Option<Value>> {
        let answer = match operation {
            "GetActivityTask" => return self.get_activity_task(request).map(|()| None),
            "StartSyncExecution" => return self.start_sync_execution(request).map(|()| None),
            "TestState" => return self.test_state(request).map(|()| None),
            "CreateStateMachine" => self.create_state_machine(request),
            "DescribeStateMachine" => self.describe_state_machine(request),
            "DescribeStateMachineForExecution" => self.describe_state_machine_for_execution(request),
            "UpdateStateMachine" => self.update_state_machine(request),
            "DeleteStateMachine" => self.delete_state_machine(request),
            "ListStateMachines" => self.list_state_machines(request),
            "ValidateStateMachineDefinition" => Ok(machines::validate_definition(request)),
            "PublishStateMachineVersion" => self.publish_version(request),
            "DeleteStateMachineVersion" => self.delete_version(request),
            "ListStateMachineVersions" => self.list_versions(request),
            "CreateStateMachineAlias" => self.create_alias(request),
            "DescribeStateMachineAlias" => self.describe_alias(request),
            "UpdateStateMachineAlias" => self.update_alias(request),
            "DeleteStateMachineAlias" => self.delete_alias(request),
            "ListStateMachineAliases" => self.list_aliases(request),
            "StartExecution" => self.start_execution(request),
            "StopExecution" => self.stop_execution(request),
            "RedriveExecution" => self.redrive_execution(request),
            "DescribeExecution" => self.describe_execution(request),
            "ListExecutions" => self.list_executions(request),
            "GetExecutionHistory" => self.get_execution_history(request),
            "DescribeMapRun" => self.describe_map_run(request),
            "UpdateMapRun" => self.update_map_run(request),
            "ListMapRuns" => self.list_map_runs(request),
            "CreateActivity" => self.create_activity(request),
            "DescribeActivity" => self.describe_activity(request),
            "DeleteActivity" => self.delete_activity(request),
            "ListActivities" => self.list_activities(request),
            "SendTaskSuccess" => self.send_task_success(request),
            "SendTaskFailure" => self.send_task_failure(request),
            "SendTaskHeartbeat" => self.send_task_heartbeat(request),
            "TagResource" => self.tag_resource(request),
            "UntagResource" => self.untag_resource(request),
            "ListTagsForResource" => self.list_tags(request),
            _ => {
                Err(ApiError::new("UnknownOperationException", format!("Step Functions has no operation {operation}")))
            }
        };
        answer.map(Some)
    }
}
