//! Why a test could not be run.

use std::fmt;

/// A fault in a test's set-up, as opposed to a workflow that fails: a file that does not load, a Task that
/// nothing serves, an execution that can make no progress.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}

/// The same as `Display`, since `unwrap` and a test that returns `Err` show this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
