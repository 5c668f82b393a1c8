//! A store that lasts as long as the process. It keeps values as they are, so nothing is serialised.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::{Bound, Range};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stepwell_asl::{Text, Timestamp};
use stepwell_engine::Event;

use super::{Order, Status, Store, StoreError, Summary};

/// A [`Store`] in memory.
#[derive(Debug, Default)]
pub struct MemoryStore {
    records: BTreeMap<String, Vec<u8>>,
    executions: FxHashMap<u64, (Arc<Summary>, Vec<Event>)>,
    by_arn: HashMap<Text, u64>,
    /// Each execution is listed twice under its owner: with its status, and with none.
    listings: BTreeSet<(u64, Option<Status>, u64)>,
}

impl Store for MemoryStore {
    fn is_durable(&self) -> bool {
        false
    }

    fn set(&mut self, key: &str, value: Option<Vec<u8>>) {
        match value {
            Some(value) => self.records.insert(key.to_owned(), value),
            None => self.records.remove(key),
        };
    }

    fn scan(&mut self, prefix: &str) -> Vec<(String, Vec<u8>)> {
        let from = self.records.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.take_while(|(key, _)| key.starts_with(prefix)).map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    fn clear(&mut self, prefix: &str) {
        for (key, _) in self.scan(prefix) {
            self.records.remove(&key);
        }
    }

    fn put_execution(&mut self, summary: Arc<Summary>) {
        let (owner, status, key) = (summary.owner, summary.status(), summary.identity.key);
        if let Some((known, _)) = self.executions.get_mut(&key) {
            self.listings.remove(&(owner, Some(known.status()), key));
            *known = summary;
        } else {
            self.by_arn.insert(summary.identity.arn.clone(), key);
            self.listings.insert((owner, None, key));
            self.executions.insert(key, (summary, Vec::new()));
        }
        self.listings.insert((owner, Some(status), key));
    }

    fn execution(&mut self, key: u64) -> Option<Arc<Summary>> {
        self.executions.get(&key).map(|(summary, _)| Arc::clone(summary))
    }

    fn find_execution(&mut self, arn: &str) -> Option<Arc<Summary>> {
        self.execution(*self.by_arn.get(arn)?)
    }

    fn executions(&mut self, owner: u64, status: Option<Status>, order: Order, limit: usize) -> Vec<Arc<Summary>> {
        let at = |key| (owner, status, key);
        let listed: Box<dyn Iterator<Item = _>> = match order {
            Order::Before(key) => Box::new(self.listings.range(at(0)..at(key)).rev()),
            Order::After(key) => Box::new(self.listings.range(at(key.saturating_add(1))..=at(u64::MAX))),
        };
        let found = listed.filter_map(|(.., key)| self.executions.get(key));
        found.map(|(summary, _)| Arc::clone(summary)).take(limit).collect()
    }

    fn expired(&mut self, now: Timestamp) -> Vec<u64> {
        let expired = self.executions.iter().filter(|(_, (summary, _))| summary.expires.is_some_and(|at| at < now));
        expired.map(|(key, _)| *key).collect()
    }

    fn remove_execution(&mut self, key: u64) {
        if let Some((summary, _)) = self.executions.remove(&key) {
            self.by_arn.remove(&summary.identity.arn);
            for status in [None, Some(summary.status())] {
                self.listings.remove(&(summary.owner, status, key));
            }
        }
    }

    fn append_events(&mut self, key: u64, mut events: Vec<Event>) {
        match self.executions.get_mut(&key) {
            Some((_, history)) if history.is_empty() => {
                events.shrink_to_fit();
                *history = events;
            }
            Some((_, history)) => history.append(&mut events),
            None => {}
        }
    }

    fn events(&mut self, key: u64, ids: Range<u32>) -> Vec<Event> {
        let history = self.executions.get(&key).map_or(&[][..], |(_, history)| history);
        let from = &history[history.partition_point(|event| event.id < ids.start)..];
        from.iter().take_while(|event| event.id < ids.end).cloned().collect()
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        Ok(())
    }
}
