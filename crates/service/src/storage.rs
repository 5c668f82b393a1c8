//! The service's records in its [`Store`]: what each is called, and reading them without mistaking damage for absence.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sleep::Sleep;
use crate::store::{Store, decode, encode};

/// Names one stored record. Its text is the record's key, which is part of the storage format.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Record<'a> {
    /// The last key that was given out.
    Sequence,
    Machine {
        arn: &'a str,
    },
    Revision {
        machine_arn: &'a str,
        key: u64,
    },
    Activity {
        arn: &'a str,
    },
    /// Marks an execution as open, and to be loaded at a start.
    Open {
        execution: u64,
    },
    /// Marks an execution as open, and as having nothing to do until its sleep ends.
    Asleep {
        execution: u64,
        sleep: &'a Sleep,
    },
    /// How an execution that is open, or can be redriven, relates to everything outside its engine.
    Relations {
        execution: u64,
    },
    /// One part of such an execution's engine.
    Part {
        execution: u64,
        number: u32,
    },
    MapRun {
        execution: u64,
        key: u64,
    },
    /// The items of a Map Run over its state's input. They never change, so they are kept apart from its progress.
    MapRunItems {
        execution: u64,
        key: u64,
    },
    /// Holds the key of a Map Run's record.
    MapRunIndex {
        arn: &'a str,
    },
}

/// Names some stored records. Its text is what their keys start with.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Records<'a> {
    Machines,
    Revisions {
        machine_arn: &'a str,
    },
    Activities,
    Open,
    Asleep,
    /// All that belongs to one execution.
    OfExecution {
        execution: u64,
    },
    Parts {
        execution: u64,
    },
    MapRuns {
        execution: u64,
    },
}

impl fmt::Display for Records<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Machines => write!(f, "machine/"),
            Self::Revisions { machine_arn } => write!(f, "revision/{machine_arn}/"),
            Self::Activities => write!(f, "activity/"),
            Self::Open => write!(f, "open/"),
            Self::Asleep => write!(f, "asleep/"),
            Self::OfExecution { execution } => write!(f, "run/{execution}/"),
            Self::Parts { execution } => write!(f, "run/{execution}/part/"),
            Self::MapRuns { execution } => write!(f, "run/{execution}/map/"),
        }
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sequence => write!(f, "sequence"),
            Self::Machine { arn } => write!(f, "{}{arn}", Records::Machines),
            Self::Revision { machine_arn, key } => write!(f, "{}{key}", Records::Revisions { machine_arn }),
            Self::Activity { arn } => write!(f, "{}{arn}", Records::Activities),
            Self::Open { execution } => write!(f, "{}{execution}", Records::Open),
            Self::Asleep { execution, sleep } => write!(f, "{}{execution}/{sleep}", Records::Asleep),
            Self::Relations { execution } => write!(f, "{}ties", Records::OfExecution { execution }),
            Self::Part { execution, number } => write!(f, "{}{number}", Records::Parts { execution }),
            // The zeros make the order of the keys that of the numbers.
            Self::MapRun { execution, key } => write!(f, "{}{key:020}", Records::MapRuns { execution }),
            Self::MapRunItems { execution, key } => write!(f, "{}items/{key}", Records::OfExecution { execution }),
            Self::MapRunIndex { arn } => write!(f, "map-run/{arn}"),
        }
    }
}

/// The key of the execution that a record, or every record with this prefix, is part of.
pub fn execution_of_record(key: &str) -> Option<u64> {
    key.strip_prefix("run/")?.split_once('/')?.0.parse().ok()
}

/// Typed access to a store's records.
///
/// A record that cannot be read is reported to the store as damage. The next commit then fails, so nothing that was
/// decided without that record is stored or sent.
pub(crate) struct Storage {
    store: Box<dyn Store>,
}

impl Storage {
    pub(crate) fn new(store: Box<dyn Store>) -> Self {
        Self { store }
    }

    /// The store itself, for summaries and histories.
    pub(crate) fn store(&mut self) -> &mut dyn Store {
        &mut *self.store
    }

    pub(crate) fn is_durable(&self) -> bool {
        self.store.is_durable()
    }

    pub(crate) fn write(&mut self, record: Record<'_>, value: &impl Serialize) {
        self.store.set(&record.to_string(), Some(encode(value)));
    }

    pub(crate) fn delete(&mut self, record: Record<'_>) {
        self.store.set(&record.to_string(), None);
    }

    pub(crate) fn delete_all(&mut self, records: Records<'_>) {
        self.store.clear(&records.to_string());
    }

    /// Reads a record that may be absent.
    pub(crate) fn read<T: DeserializeOwned>(&mut self, record: Record<'_>) -> Option<T> {
        let key = record.to_string();
        let bytes = self.store.get(&key)?;
        self.decode(&key, &bytes)
    }

    /// Reads the record with this key, to which another record refers. Its absence is damage too.
    pub(crate) fn require<T: DeserializeOwned>(&mut self, key: impl fmt::Display) -> Option<T> {
        let key = key.to_string();
        let Some(bytes) = self.store.get(&key) else {
            self.store.report_damage(&format!("the record {key} is missing"));
            return None;
        };
        self.decode(&key, &bytes)
    }

    /// Reads some records in the order of their keys. It reads one at a time, since together they may be large.
    pub(crate) fn read_each<T: DeserializeOwned>(&mut self, records: Records<'_>) -> impl Iterator<Item = T> {
        let keys = self.store.keys(&records.to_string());
        keys.into_iter().filter_map(|key| self.require(key))
    }

    /// The executions that are marked as asleep, each with what it waits for.
    pub(crate) fn sleepers(&mut self) -> impl Iterator<Item = (u64, Sleep)> {
        let prefix = Records::Asleep.to_string();
        let keys = self.store.keys(&prefix);
        let parse = move |key: &str| {
            let (execution, sleep) = key.strip_prefix(&prefix)?.split_once('/')?;
            Some((execution.parse().ok()?, Sleep::parse(sleep)?))
        };
        keys.into_iter().filter_map(move |key| {
            let sleeper = parse(&key);
            if sleeper.is_none() {
                self.store.report_damage(&format!("the record {key} is misnamed"));
            }
            sleeper
        })
    }

    fn decode<T: DeserializeOwned>(&mut self, key: &str, bytes: &[u8]) -> Option<T> {
        match decode(bytes) {
            Ok(value) => Some(value),
            Err(error) => {
                self.store.report_damage(&format!("the record {key} cannot be read: {error}"));
                None
            }
        }
    }
}
