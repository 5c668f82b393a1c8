//! Runs a handler on AWS Lambda.

mod last_words;

use std::time::{Duration, UNIX_EPOCH};

use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde_json::value::RawValue;

use crate::{Context, Handler, IntoHandler, OrFail, TaskError, names};

/// A fault in talking to Lambda's Runtime API.
pub type Error = lambda_runtime::Error;

/// Serves invocations until Lambda stops the process.
///
/// A failure's name becomes Lambda's `errorType`, which is what `Retry` and `Catch` match. That
/// holds for panics and for payloads of the wrong shape too, which `lambda_runtime` alone reports
/// under Rust type names.
///
/// ```no_run
/// use stepwell_task::{TaskError, lambda};
///
/// async fn double(number: i64) -> Result<i64, TaskError> {
///     Ok(number * 2)
/// }
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() -> Result<(), lambda::Error> {
///     lambda::run(double).await
/// }
/// ```
pub async fn run<Signature>(handler: impl IntoHandler<Signature>) -> Result<(), Error> {
    let handler = handler.into_handler();
    if cfg!(panic = "abort") {
        last_words::install();
    }
    lambda_runtime::run(service_fn(|event| invoke(&handler, event))).await
}

async fn invoke(handler: &Handler, event: LambdaEvent<Box<RawValue>>) -> Result<Box<RawValue>, TaskError> {
    let deadline = UNIX_EPOCH + Duration::from_millis(event.context.deadline);
    let input: Box<str> = event.payload.into();
    last_words::set_request(Some(event.context.request_id));
    let output = handler.call(input, Context::new().with_deadline(deadline)).await;
    last_words::set_request(None);
    RawValue::from_string(output?).or_fail(names::INVALID_OUTPUT)
}

impl From<TaskError> for Diagnostic {
    fn from(error: TaskError) -> Self {
        let (error_type, error_message) = error.into_parts();
        Self { error_type, error_message }
    }
}
