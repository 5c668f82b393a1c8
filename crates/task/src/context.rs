use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::SystemTime;

use event_listener::Event;

type ProgressSink = dyn Fn(Option<&str>) + Send + Sync;

/// A handler's link to whatever runs it. Clones share one task's state.
///
/// Handlers call [`heartbeat`](Self::heartbeat) and [`cancelled`](Self::cancelled). Hosts (a
/// worker, a test) build the context and call [`cancel`](Self::cancel).
#[derive(Clone, Default)]
pub struct Context {
    cancellation: Arc<Cancellation>,
    progress: Option<Arc<ProgressSink>>,
    deadline: Option<SystemTime>,
}

#[derive(Default)]
struct Cancellation {
    requested: AtomicBool,
    watched: AtomicBool,
    event: Event,
}

impl Context {
    /// A context with no deadline, whose heartbeats go nowhere.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says that the task is making progress. Cheap enough for an inner loop: a worker sends at
    /// most one heartbeat per interval. Does nothing on Lambda.
    pub fn heartbeat(&self) {
        self.report_progress(None);
    }

    /// Like [`heartbeat`](Self::heartbeat), with a note that SWF records if the task times out.
    /// Step Functions has no place for the note.
    pub fn heartbeat_with(&self, details: &str) {
        self.report_progress(Some(details));
    }

    /// Whether the task's result is no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.watched.store(true, SeqCst);
        self.cancellation.requested.load(SeqCst)
    }

    /// Waits until the task's result is no longer wanted. A worker gives a handler that watches
    /// for this a moment to clean up; any other handler is dropped at its next `await`.
    pub async fn cancelled(&self) {
        // Listen before looking, or a cancellation between the two would be missed.
        let listener = self.cancellation.event.listen();
        if !self.is_cancelled() {
            listener.await;
        }
    }

    /// When the host will stop the handler, if it knows. Lambda does; activity workers do not.
    pub fn deadline(&self) -> Option<SystemTime> {
        self.deadline
    }

    /// For hosts: calls `sink` on each heartbeat, with its note. `sink` must not block.
    pub fn on_heartbeat(mut self, sink: impl Fn(Option<&str>) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(sink));
        self
    }

    /// For hosts: sets the [`deadline`](Self::deadline).
    pub fn with_deadline(mut self, deadline: SystemTime) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// For hosts: tells the handler that its result is no longer wanted.
    pub fn cancel(&self) {
        self.cancellation.requested.store(true, SeqCst);
        self.cancellation.event.notify(usize::MAX);
    }

    /// For hosts: whether the handler has looked for cancellation, and so may act on it.
    pub fn is_watched(&self) -> bool {
        self.cancellation.watched.load(SeqCst)
    }

    fn report_progress(&self, details: Option<&str>) {
        if let Some(sink) = &self.progress {
            sink(details);
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("cancelled", &self.cancellation.requested)
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}
