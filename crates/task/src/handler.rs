use std::any::Any;
use std::fmt;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Context, TaskError, json, names};

pub(crate) const NO_MESSAGE: &str = "the panic had no message";

/// One call of a [`Handler`]. It never panics and needs no particular async runtime.
pub type HandlerFuture = Pin<Box<dyn Future<Output = Result<String, TaskError>> + Send>>;

/// A task's code with its types erased: text in, text or a named failure out. Cheap to clone.
#[derive(Clone)]
pub struct Handler(Arc<dyn Fn(String, Context) -> HandlerFuture + Send + Sync>);

impl Handler {
    /// Wraps `async fn(Input) -> Result<Output, TaskError>`, or the same with a [`Context`] as
    /// second argument. Input and output travel as JSON.
    pub fn new<Signature>(function: impl IntoHandler<Signature>) -> Self {
        function.into_handler()
    }

    /// Wraps a function that takes and gives text unchanged, such as an SWF activity whose
    /// payloads are not JSON.
    pub fn text<F, Fut>(function: F) -> Self
    where
        F: Fn(String, Context) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<String, TaskError>> + Send + 'static,
    {
        Self(Arc::new(move |input, context| Box::pin(function(input, context))))
    }

    /// Runs the handler. None of its code runs until the future is polled, and a panic becomes a
    /// failure called [`names::PANICKED`].
    pub fn call(&self, input: impl Into<String>, context: Context) -> HandlerFuture {
        let (function, input) = (Arc::clone(&self.0), input.into());
        Box::pin(async move {
            let mut work = catch_panic(|| function(input, context))?;
            poll_fn(|cx| catch_panic(|| work.as_mut().poll(cx)).unwrap_or_else(|e| Poll::Ready(Err(e)))).await
        })
    }
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handler").finish_non_exhaustive()
    }
}

/// For hosts: runs `code`, turning a panic into a failure called [`names::PANICKED`].
pub fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, TaskError> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|payload| TaskError::new(names::PANICKED, panic_message(&*payload)))
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref().copied()).unwrap_or(NO_MESSAGE)
}

/// What can serve as a handler. `Signature` is inferred; it only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a task handler",
    note = "a handler is `async fn(Input) -> Result<Output, TaskError>`, optionally with a second argument `Context`",
    note = "`Input` must be `Deserialize`, `Output` must be `Serialize`, and the future must be `Send`"
)]
pub trait IntoHandler<Signature> {
    /// Erases the function's types.
    fn into_handler(self) -> Handler;
}

impl IntoHandler<Handler> for Handler {
    fn into_handler(self) -> Handler {
        self
    }
}

impl<F, Fut, I, O> IntoHandler<fn(I) -> O> for F
where
    F: Fn(I) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<O, TaskError>> + Send + 'static,
    I: DeserializeOwned,
    O: Serialize,
{
    fn into_handler(self) -> Handler {
        Handler::new(move |input: I, _: Context| self(input))
    }
}

impl<F, Fut, I, O> IntoHandler<fn(I, Context) -> O> for F
where
    F: Fn(I, Context) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<O, TaskError>> + Send + 'static,
    I: DeserializeOwned,
    O: Serialize,
{
    fn into_handler(self) -> Handler {
        Handler::text(move |text, context| {
            let work = json::decode(&text).map(|input| self(input, context));
            async move { json::encode(&work?.await?) }
        })
    }
}
