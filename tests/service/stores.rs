//! The stores that use SQLite answer as the one in memory does, whatever is written and read in between.

use std::fmt::Debug;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::json;
use stepwell_asl::{Timestamp, Value};
use stepwell_engine::{Event, EventType};
use stepwell_runtime::{SpillingStore, SqliteStore};
use stepwell_service::{MemoryStore, Order, Status, Store, Summary, decode};

use crate::desk::after_a_crash;

const STATUSES: [Option<Status>; 4] = [None, Some(Status::Running), Some(Status::Succeeded), Some(Status::Failed)];

/// Runs of executions have the same owner, as the children of a Map Run do.
fn owner_of(key: u64) -> u64 {
    key / 400 % 2
}

fn arn_of(key: u64) -> String {
    format!("arn:aws:states:us-east-1:123456789012:execution:machine/Map:{key}")
}

/// A late child of a Map Run.
fn summary(key: u64, ending: &serde_json::Value, input: &str) -> Arc<Summary> {
    let identity = json!({
        "key": key, "arn": arn_of(key), "name": key.to_string(), "machine_arn": "machine", "role_arn": "",
        "version_arn": "version", "express": key.is_multiple_of(2), "start_time": -5,
    });
    let summary = json!({
        "identity": identity, "owner": owner_of(key), "input": input, "ending": ending, "stop_time": key,
        "passed_limit": true, "revision": 7, "event_count": 9, "trace_header": "trace", "test_case": "case",
        "started_by": 4, "membership": {"map_run_arn": "run", "index": 5000 + key, "items": 2},
        "redrives": {"count": 1, "time": 3, "tokens": [["token", 1, 2]]},
    });
    Arc::new(decode(summary.to_string().as_bytes()).unwrap())
}

fn events(ids: std::ops::Range<u32>, payload: &Value) -> Vec<Event> {
    let event = |id: u32| Event {
        id,
        previous: id / 2,
        time: Timestamp::from_millis(1000 - i64::from(id % 7)),
        kind: if id.is_multiple_of(3) { EventType::PassStateEntered } else { EventType::TaskFailed },
        state: id.is_multiple_of(3).then(|| "State".into()),
        payload: Some(payload.clone()),
        details: payload.as_object().cloned(),
        notes: id.is_multiple_of(5).then(Box::default),
    };
    ids.map(event).collect()
}

/// A store under test, beside the one that it must agree with.
struct Pair {
    model: MemoryStore,
    subject: Box<dyn Store>,
    random: Rng,
    last_key: u64,
}

impl Pair {
    fn write(&mut self, write: impl Fn(&mut dyn Store)) {
        write(&mut self.model);
        write(&mut *self.subject);
    }

    #[track_caller]
    fn compare<T: Debug>(&mut self, read: impl Fn(&mut dyn Store) -> T) {
        assert_eq!(format!("{:?}", read(&mut *self.subject)), format!("{:?}", read(&mut self.model)));
    }

    /// Half of the time it is one of the newest, which a store is the least likely to have put in its place.
    fn any_key(&mut self) -> u64 {
        let first = if self.random.bool() { self.last_key.saturating_sub(5) } else { 0 };
        self.random.u64(first..=self.last_key)
    }

    fn add_children(&mut self) {
        let most = if self.random.u8(..20) == 0 { 300 } else { 3 };
        for _ in 0..self.random.u16(1..=most) {
            self.last_key += 1;
            let key = self.last_key;
            self.write(|store| store.put_execution(summary(key, &json!(null), "{ }")));
            self.add_events(key, 2);
            if self.random.u8(..30) > 0 {
                self.write(|store| store.put_execution(summary(key, &json!({"Succeeded": [key, 0.5]}), "{ }")));
            }
        }
    }

    fn add_events(&mut self, key: u64, count: u32) {
        let last = self.model.events(key, Order::Before(u64::MAX), 1).first().map_or(0, |event| event.id);
        let payload = Value::parse(&json!({"key": key, "list": ["é", null, -1]}).to_string()).unwrap();
        self.write(|store| store.append_events(key, events(last + 1..last + 1 + count, &payload)));
    }

    fn change(&mut self) {
        let key = self.any_key();
        if !self.model.has_execution(key) {
            return self.add_children();
        }
        let record = format!("run/{key}/part/{}", self.random.u8(..2));
        let text = "x".repeat(if self.random.u8(..10) == 0 { 70_000 } else { 3 });
        match self.random.u8(..9) {
            0 => self.add_children(),
            1 => self.write(|store| store.put_execution(summary(key, &json!({"Failed": {"cause": text}}), "1"))),
            2 => self.write(|store| store.put_execution(summary(key, &json!(null), &text))),
            3 => self.add_events(key, if text.len() > 3 { 700 } else { 1 }),
            4 | 5 => self.write(|store| store.set(&record, Some(text.clone().into_bytes()))),
            6 => self.write(|store| store.set(&record, None)),
            7 => self.write(|store| store.clear(&format!("run/{key}/"))),
            _ => self.write(|store| {
                store.clear(&format!("run/{key}/"));
                store.remove_execution(key);
            }),
        }
    }

    fn compare_any(&mut self) {
        let key = self.any_key();
        let status = STATUSES[self.random.usize(..STATUSES.len())];
        let limit = self.random.usize(1..300);
        let order = if self.random.bool() { Order::After } else { Order::Before };
        let event_id = if self.random.bool() { self.random.u64(..4) } else { self.random.u64(..900) };
        match self.random.u8(..12) {
            0..3 => self.compare(|store| store.execution(key)),
            3..6 => self.compare(|store| store.find_execution(&arn_of(key))),
            6 | 7 => self.compare(|store| store.get(&format!("run/{key}/part/0"))),
            8 => self.compare(|store| store.keys(&format!("run/{key}/"))),
            9 | 10 => self.compare(|store| store.events(key, order(event_id), limit)),
            _ => self.compare(|store| store.listings(owner_of(key), status, order(key), limit)),
        }
    }

    /// `reopen` is given the subject after some commits.
    fn exercise(mut self, mut reopen: impl FnMut(Box<dyn Store>) -> Box<dyn Store>) {
        for _ in 0..1500 {
            self.change();
            if self.random.bool() {
                self.subject.commit().unwrap();
                if self.random.u8(..25) == 0 {
                    self.subject = reopen(self.subject);
                }
            }
            self.compare_any();
        }
        assert!(self.last_key > 1000);
        for owner in 0..2 {
            self.compare(|store| all_executions(store, owner));
        }
        self.subject.commit().unwrap();
    }
}

fn all_executions(store: &mut dyn Store, owner: u64) -> Vec<Arc<Summary>> {
    let mut all: Vec<Arc<Summary>> = Vec::new();
    loop {
        let more = store.executions(owner, all.last().map_or(0, |last| last.identity.key));
        if more.is_empty() {
            return all;
        }
        all.extend(more);
    }
}

fn pair(subject: impl Store + 'static) -> Pair {
    Pair { model: MemoryStore::default(), subject: Box::new(subject), random: Rng::with_seed(11), last_key: 0 }
}

#[test]
fn the_durable_store_agrees_with_memory_across_restarts() {
    let folder = tempfile::tempdir().unwrap();
    pair(SqliteStore::open(folder.path()).unwrap()).exercise(|store| {
        drop(store);
        Box::new(SqliteStore::open(folder.path()).unwrap())
    });
}

#[test]
fn the_durable_store_agrees_with_memory_across_crashes() {
    let mut folders = vec![tempfile::tempdir().unwrap()];
    pair(SqliteStore::open(folders[0].path()).unwrap()).exercise(|_| {
        folders.insert(0, after_a_crash(&folders[0]));
        folders.truncate(2);
        Box::new(SqliteStore::open(folders[0].path()).unwrap())
    });
}

#[test]
fn the_spilling_store_agrees_with_memory() {
    pair(SpillingStore::default()).exercise(|store| store);
}

#[test]
fn what_was_not_committed_is_gone_even_if_a_read_had_filed_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = SqliteStore::open(folder.path()).unwrap();
    store.set("committed", Some(vec![1]));
    store.commit().unwrap();
    store.set("not committed", Some(vec![2]));
    assert_eq!(store.keys("").len(), 2);
    drop(store);
    assert_eq!(SqliteStore::open(folder.path()).unwrap().keys(""), ["committed"]);
}

#[test]
fn the_last_event_of_a_long_express_history_keeps_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let mut pair = pair(SqliteStore::open(folder.path()).unwrap());
    for key in [1, 2] {
        pair.write(|store| store.put_execution(summary(key, &json!(null), "1")));
        pair.write(|store| store.append_events(key, events(1..3, &Value::Null)));
        pair.write(|store| store.append_events(key, events(500_000..500_001, &Value::Null)));
    }
    for id in [0, 2, 70_000, 500_000, u64::MAX] {
        pair.compare(|store| store.events(1, Order::After(id), 10));
        pair.compare(|store| store.events(1, Order::Before(id), 10));
    }
}
