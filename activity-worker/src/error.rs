/// Why a worker ended other than by a clean drain.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, a name or a permission is wrong. The message says which.
    #[error("{0}")]
    Setup(String),
    /// The service stayed out of reach until the flush timeout ran out.
    #[error("gave up reporting {0} task(s); they stay open until one of their timeouts fires")]
    Unreported(u64),
    /// A second signal cut the drain short.
    #[error("stopped by a second signal; tasks in hand stay open until one of their timeouts fires")]
    Interrupted,
    /// The drain finished, but Auto Scaling could not be told.
    #[error("could not complete the lifecycle action: {0}")]
    Lifecycle(String),
}
