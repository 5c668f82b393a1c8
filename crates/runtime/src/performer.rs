//! What the runtime can be given to do a Task's work, or a Distributed Map's reading and writing.

use std::pin::Pin;

use stepwell_asl::Resource;
use stepwell_service::{ItemChunk, ItemRequest, ObjectWrite, Report, TaskCall, TaskId};

use crate::Runtime;

/// Work in progress. It is dropped if its attempt closes first.
pub type Work<T = Report> = Pin<Box<dyn Future<Output = T> + Send>>;

/// Performs some kinds of Task.
pub trait Performer: Send + Sync {
    /// The work, or `None` if the call is not for this performer.
    ///
    /// The service is locked during this call, so use `runtime` only from within the returned future.
    fn perform(&self, call: &TaskCall, runtime: &Runtime) -> Option<Work>;

    /// The same for a Lambda call that no Task state makes, as SWF's Lambda tasks are.
    fn invoke(&self, _invocation: &crate::invocation::Invocation) -> Option<Work> {
        None
    }
}

/// Stands for S3 in a Distributed Map.
pub trait ObjectStore: Send + Sync {
    /// Reads the next items for an `ItemReader`.
    fn read_items(&self, request: ItemRequest) -> Work<Result<ItemChunk, Report>>;

    /// Writes an object for a `ResultWriter`.
    fn write_object(&self, object: ObjectWrite) -> Work<Result<(), Report>>;

    /// No more items will be asked for under this id.
    fn close(&self, id: TaskId);
}

/// The set-up error for a Task that no performer takes.
pub(crate) fn unserved(call: &TaskCall) -> Report {
    let Some(task) = call.task() else { return no_object_store() };
    let ways = match &task.resource {
        _ if crate::invocation::Invocation::of(call).is_some() => {
            "mock it, bind a handler to it in a test, run a local program with --function NAME=COMMAND, or name a \
             Lambda endpoint with --lambda-endpoint"
        }
        Resource::Unfilled => "mock it, or fill the placeholder with --set NAME=VALUE",
        _ => {
            "mock it with --mock-config, or bind a handler to it in a test. Calls to DynamoDB, SQS, SNS, EventBridge and \
             S3 objects can also go to an endpoint named with AWS_ENDPOINT_URL"
        }
    };
    Report::SetUpError(format!("nothing serves {}. To serve it, {ways}", task.arn))
}

pub(crate) fn no_object_store() -> Report {
    Report::SetUpError(
        "it needs S3. Mock the state, or name a folder with --s3-folder or an endpoint with AWS_ENDPOINT_URL_S3".into(),
    )
}
