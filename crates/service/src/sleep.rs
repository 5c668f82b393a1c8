//! What a start must know of an open execution that it does not load.
//!
//! It is kept in the key of the execution's mark, since keys can be read without touching any record. So its text is
//! part of the storage format.

use std::fmt;

use serde::{Deserialize, Serialize};
use stepwell_asl::{Text, Timestamp};
use stepwell_engine::AttemptId;

/// An execution that waits for more tasks than this is loaded at a start, so that keys stay short.
pub(crate) const MAX_AWAITED_TASKS: usize = 64;

/// All that an execution waits for, when it has nothing to do until then.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sleep {
    /// The time at which it moves if no task is answered first.
    pub(crate) until: Timestamp,
    pub(crate) tasks: Vec<AwaitedTask>,
}

/// A task that a client is to answer by its token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum AwaitedTask {
    /// It waits for a worker of this activity, at this place in line.
    Queued(Text, u64, AttemptId),
    /// A worker or a callback has its token.
    Taken,
}

impl Sleep {
    /// Reads what `to_string` gives: the time in milliseconds, and then any tasks as JSON.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (millis, tasks) = match text.split_once('/') {
            Some((millis, tasks)) => (millis, serde_json::from_str(tasks).ok()?),
            None => (text, Vec::new()),
        };
        Some(Self { until: Timestamp::from_millis(millis.parse().ok()?), tasks })
    }
}

impl fmt::Display for Sleep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.until.millis())?;
        if !self.tasks.is_empty() {
            let tasks = serde_json::to_string(&self.tasks).map_err(|_| fmt::Error)?;
            write!(f, "/{tasks}")?;
        }
        Ok(())
    }
}
