//! SWF's JSON, carried by the AWS SDK.
//!
//! The SDK's types cannot be serialised, and replay must read the wire's JSON anyway, for recorded
//! histories and in-process tests. So rather than convert some fifty event types, an interceptor
//! swaps our JSON in and out of an SDK call, which still does the credentials, signing, endpoints,
//! TLS and errors.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aws_sdk_swf::config::interceptors::{
    AfterDeserializationInterceptorContextRef, BeforeTransmitInterceptorContextMut,
};
use aws_sdk_swf::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_smithy_runtime_api::box_error::BoxError;
use serde_json::Value;
use stepwell_worker::SdkConfig;
use stepwell_worker::source::{Fault, retry};

use crate::Error;
use crate::host::{BoxFuture, Transport};

/// How long a call rides out throttling or an outage.
const PATIENCE: Duration = Duration::from_mins(2);

#[derive(Debug, Clone)]
pub(super) struct Sdk(aws_sdk_swf::Client);

impl Sdk {
    pub(super) fn new(aws: &SdkConfig) -> Self {
        Self(stepwell_worker::swf::client(aws))
    }

    /// One attempt.
    pub(super) async fn send(&self, operation: &'static str, request: &Value) -> Result<String, Fault> {
        let answer = Arc::new(OnceLock::new());
        let swap = Swap { operation, request: request.to_string(), answer: Arc::clone(&answer) };
        // Any operation with no output will do as the carrier: the SDK then parses only errors.
        Box::pin(self.0.respond_decision_task_completed().customize().interceptor(swap).send()).await?;
        Ok(answer.get().cloned().unwrap_or_default())
    }
}

impl Transport for Sdk {
    fn call<'a>(&'a self, operation: &'static str, request: &'a Value) -> BoxFuture<'a, Result<String, Error>> {
        Box::pin(async move {
            let answer = retry(PATIENCE, || self.send(operation, request)).await;
            answer.map_err(|Fault { code, message, .. }| Error::Service {
                code,
                message: format!("{operation}: {message}"),
            })
        })
    }

    fn pause(&self, looks: u32) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async move {
            tokio::time::sleep(Duration::from_millis(25 << looks.min(8)).min(Duration::from_secs(5))).await;
            Ok(())
        })
    }
}

#[derive(Debug)]
struct Swap {
    operation: &'static str,
    request: String,
    answer: Arc<OnceLock<String>>,
}

impl Intercept for Swap {
    fn name(&self) -> &'static str {
        "SwapJson"
    }

    fn modify_before_retry_loop(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let request = context.request_mut();
        *request.body_mut() = self.request.as_str().into();
        let headers = request.headers_mut();
        headers.try_insert("content-length", self.request.len().to_string())?;
        headers.try_insert("x-amz-target", format!("SimpleWorkflowService.{}", self.operation))?;
        Ok(())
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let body = context.response().body().bytes().unwrap_or_default();
        self.answer.get_or_init(|| String::from_utf8_lossy(body).into_owned());
        Ok(())
    }
}
