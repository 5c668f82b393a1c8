//! How an execution relates to everything outside its engine.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stepwell_asl::Text;
use stepwell_engine::AttemptId;

use crate::TaskId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ties {
    /// The key of the execution whose clock it shares.
    pub(crate) tree: u64,
    /// The Task or Map state that waits for it.
    pub(crate) parent: Option<TaskId>,
    /// Who has each open attempt. A mocked one has no entry.
    pub(crate) links: Vec<(AttemptId, Link)>,
    pub(crate) test_case: Option<Text>,
    /// Invocations by state. A Map Run's children count in the execution that `counted_in` names.
    pub(crate) invocations: BTreeMap<Text, u32>,
    pub(crate) counted_in: Option<u64>,
}

/// Who has an open attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Link {
    /// Its activity's queue, at this place in line.
    Queued(u64),
    /// Whoever holds its token.
    Token,
    /// The driver.
    Driver,
    /// This service, through one of its operations.
    Local,
    /// This child execution. Only with `.sync` does it end when the attempt does.
    Child { key: u64, sync: bool },
    /// This Map Run.
    MapRun(u64),
}

impl Ties {
    pub(crate) fn link(&self, attempt: AttemptId) -> Option<Link> {
        self.links.iter().find(|(id, _)| *id == attempt).map(|(_, link)| *link)
    }

    pub(crate) fn set_link(&mut self, attempt: AttemptId, link: Link) {
        self.unlink(attempt);
        self.links.push((attempt, link));
    }

    pub(super) fn unlink(&mut self, attempt: AttemptId) -> Option<Link> {
        let position = self.links.iter().position(|(id, _)| *id == attempt)?;
        Some(self.links.remove(position).1)
    }

    pub(crate) fn map_runs(&self) -> impl Iterator<Item = u64> {
        self.links.iter().filter_map(|(_, link)| if let Link::MapRun(key) = link { Some(*key) } else { None })
    }
}
