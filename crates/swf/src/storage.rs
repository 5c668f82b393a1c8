//! The service's state as records in a key-value store.
//!
//! A change touches only the records that it concerns, so its cost does not grow with a history's
//! length or with the number of open tasks. An event is written once and never again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stepwell_asl::Random;

use crate::domains::DomainKey;
use crate::execution::{EventId, Execution, Serial};
use crate::pending::Handle;
use crate::types::{Kind, TypeId};
use crate::{Config, Swf};

const FORMAT: u32 = 1;

/// One write to the store.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The record's key.
    pub key: String,
    /// Its new content, or `None` to delete it. The key need not exist.
    pub value: Option<Vec<u8>>,
}

/// Stored records that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum RestoreError {
    /// A later release wrote them.
    #[error("the SWF data has format {0}, and this release reads only up to {FORMAT}; upgrade stepwell")]
    Newer(u32),
    /// A record is unreadable, or refers to one that is missing.
    #[error("the SWF record {key} is damaged: {reason}")]
    Damaged {
        /// The record's key.
        key: String,
        /// What is wrong with it.
        reason: String,
    },
}

/// A record's key. Each comes after those that it refers to.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Record {
    Format,
    Counters,
    Domain(DomainKey),
    Type(DomainKey, Kind, TypeId),
    Clock(Serial),
    Execution(Serial),
    Event(Serial, EventId),
    Pending(Serial, EventId),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Counters {
    pub(crate) random: Random,
    issued: u64,
}

impl Counters {
    pub(crate) fn new(random: Random) -> Self {
        Self { random, issued: 0 }
    }

    /// A number greater than any before it.
    pub(crate) fn next(&mut self) -> u64 {
        self.issued += 1;
        self.issued
    }
}

fn bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("records have only string keys")
}

impl Record {
    fn key(&self) -> String {
        serde_json::to_string(self).expect("keys hold no maps")
    }
}

impl Swf {
    pub(crate) fn mark(&mut self, record: Record) {
        if self.config.persistent {
            self.unsaved.insert(record);
        }
    }

    /// What has changed since the last call, to be committed in one transaction. Always empty
    /// unless [`Config::persistent`] is set.
    pub fn take_changes(&mut self) -> Vec<Change> {
        if !self.unsaved.is_empty() {
            self.unsaved.extend([Record::Format, Record::Counters]);
        }
        let unsaved = std::mem::take(&mut self.unsaved);
        unsaved.iter().map(|record| Change { key: record.key(), value: self.save(record) }).collect()
    }

    fn save(&self, record: &Record) -> Option<Vec<u8>> {
        Some(match record {
            Record::Format => bytes(&FORMAT),
            Record::Counters => bytes(&self.counters),
            Record::Domain(key) => bytes(self.domains.get(key)?),
            Record::Type(key, kind, id) => bytes(self.domains.get(key)?.types.get(&(*kind, id.clone()))?),
            Record::Clock(tree) => bytes(&self.clocks.skipped(*tree)?),
            Record::Execution(serial) => bytes(self.executions.get(serial)?),
            Record::Event(serial, id) => bytes(self.executions.get(serial)?.events.get(id - 1)?),
            Record::Pending(serial, id) => bytes(self.executions.get(serial)?.pending.by_event.get(id)?),
        })
    }

    /// Rebuilds the service from all its records, given in any order. Deadlines that passed
    /// meanwhile fire at the next [`advance`](Self::advance).
    pub fn restore(config: Config, records: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Self, RestoreError> {
        let damaged = |key: &str, reason: String| RestoreError::Damaged { key: key.to_owned(), reason };
        let (mut sorted, mut unreadable) = (BTreeMap::<Record, _>::new(), None);
        for (key, value) in records {
            match serde_json::from_str(&key) {
                Ok(record) => _ = sorted.insert(record, value),
                Err(error) => unreadable = Some(damaged(&key, error.to_string())),
            }
        }
        // The format comes first: a newer one may well have keys that this release cannot read.
        let format = sorted.get(&Record::Format).and_then(|value| serde_json::from_slice(value).ok());
        if let Some(error) = format.filter(|&format| format > FORMAT).map(RestoreError::Newer).or(unreadable) {
            return Err(error);
        }
        let mut swf = Self::new(config);
        for (record, value) in sorted {
            swf.load(&record, &value).map_err(|error| damaged(&record.key(), error.to_string()))?;
        }
        swf.unsaved.clear();
        Ok(swf)
    }

    fn load(&mut self, record: &Record, value: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
        use serde_json::from_slice;
        const ORPHAN: &str = "a record that it depends on is missing";
        match *record {
            Record::Format => _ = from_slice::<u32>(value)?,
            Record::Counters => self.counters = from_slice(value)?,
            Record::Domain(ref key) => _ = self.domains.insert(key.clone(), from_slice(value)?),
            Record::Type(ref key, kind, ref id) => {
                let domain = self.domains.get_mut(key).ok_or(ORPHAN)?;
                domain.types.insert((kind, id.clone()), from_slice(value)?);
            }
            Record::Clock(tree) => self.clocks.skip(tree, from_slice(value)?),
            Record::Execution(serial) => {
                let execution: Execution = from_slice(value)?;
                self.domains.get(&execution.domain).ok_or(ORPHAN)?;
                self.executions.insert(serial, execution);
                self.index(serial, true);
            }
            Record::Event(serial, id) => {
                let execution = self.executions.get_mut(&serial).filter(|e| e.events.len() + 1 == id);
                execution.ok_or(ORPHAN)?.events.push(from_slice(value)?);
            }
            Record::Pending(serial, event) => {
                self.executions.get(&serial).ok_or(ORPHAN)?;
                let (handle, pending) = (Handle { serial, event }, from_slice(value)?);
                self.invoke(handle, &pending);
                self.put(handle, pending);
            }
        }
        Ok(())
    }
}
