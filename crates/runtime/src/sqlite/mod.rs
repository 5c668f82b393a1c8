//! The store in SQLite.

mod chunk;
mod folder;
mod spilling;

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use rusqlite::{Connection, ErrorCode, Params, Row, params};
use stepwell_asl::Timestamp;
use stepwell_engine::Event;
use stepwell_service::{Order, Status, Store, StoreError, Summary, decode, encode};

pub use self::spilling::SpillingStore;

/// Events in one row. A page of history reads only the rows that it overlaps.
const EVENTS_PER_CHUNK: usize = 256;

/// A [`Store`] that survives the death of its process.
#[derive(Debug)]
pub struct SqliteStore {
    connection: Connection,
    /// Names the database in messages.
    place: String,
    /// Summaries not yet written. An execution that starts and closes within one commit is written once.
    unwritten: BTreeMap<u64, Arc<Summary>>,
    fault: Option<StoreError>,
    arns_indexed: bool,
    /// Keeps other servers out of the folder.
    _lock: Option<File>,
}

/// SQLite's integers are signed. Keys are far below the sign bit, except for `u64::MAX` as "no bound".
fn signed(key: impl TryInto<i64>) -> i64 {
    key.try_into().unwrap_or(i64::MAX)
}

/// A key above all that start with `prefix`.
fn end_of(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

fn explain(place: &str, error: &rusqlite::Error) -> StoreError {
    StoreError(match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => format!(
            "cannot write to {place} ({error}); the disk may be full. Everything acknowledged so far is stored. Free \
             some space and start the server again"
        ),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(place, error).0,
        _ => format!("cannot use {place}: {error}"),
    })
}

fn damaged(place: &str, detail: impl std::fmt::Display) -> StoreError {
    StoreError(format!(
        "{place} is damaged ({detail}). It has been left as it is. Restore it from a copy, or move its folder away to \
         start afresh"
    ))
}

impl SqliteStore {
    fn check<T: Default>(&mut self, result: rusqlite::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.fault.get_or_insert_with(|| explain(&self.place, &error));
            T::default()
        })
    }

    fn write(&mut self, sql: &str, parameters: impl Params) {
        if self.fault.is_some() {
            return;
        }
        let execute = |connection: &Connection| {
            if connection.is_autocommit() {
                connection.prepare_cached("BEGIN")?.execute([])?;
            }
            connection.prepare_cached(sql)?.execute(parameters)
        };
        let result = execute(&self.connection);
        self.check(result);
    }

    fn read<T>(
        &mut self,
        sql: &str,
        parameters: impl Params,
        row: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Vec<T> {
        let rows =
            self.connection.prepare_cached(sql).and_then(|mut query| query.query_map(parameters, row)?.collect());
        self.check(rows)
    }

    fn decoded<T>(&mut self, blobs: &[Vec<u8>], read: impl Fn(&[u8]) -> Option<T>) -> Vec<T> {
        let all: Option<Vec<T>> = blobs.iter().map(|blob| read(blob)).collect();
        all.unwrap_or_else(|| {
            self.fault.get_or_insert_with(|| damaged(&self.place, "a row cannot be read"));
            Vec::new()
        })
    }

    fn summaries(&mut self, condition: &str, parameters: impl Params) -> Vec<Arc<Summary>> {
        self.write_summaries();
        let blobs =
            self.read(&format!("SELECT summary FROM executions WHERE {condition}"), parameters, |row| row.get(0));
        self.decoded(&blobs, |blob| decode(blob).ok())
    }

    fn write_summaries(&mut self) {
        for (key, summary) in std::mem::take(&mut self.unwritten) {
            let (arn, expires) = (summary.identity.arn.as_str(), summary.expires.map(Timestamp::millis));
            self.write(
                "INSERT INTO executions VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                 ON CONFLICT (key) DO UPDATE SET status = ?4, expires = ?5, summary = ?6",
                params![signed(key), arn, signed(summary.owner), summary.status().name(), expires, encode(&summary)],
            );
        }
    }
}

impl Store for SqliteStore {
    fn is_durable(&self) -> bool {
        true
    }

    fn set(&mut self, key: &str, value: Option<Vec<u8>>) {
        match value {
            Some(value) => self
                .write("INSERT INTO records VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", params![key, value]),
            None => self.write("DELETE FROM records WHERE key = ?", [key]),
        }
    }

    fn scan(&mut self, prefix: &str) -> Vec<(String, Vec<u8>)> {
        let sql = "SELECT key, value FROM records WHERE key >= ? AND key < ? ORDER BY key";
        self.read(sql, [prefix, &end_of(prefix)], |row| row.try_into())
    }

    fn clear(&mut self, prefix: &str) {
        self.write("DELETE FROM records WHERE key >= ? AND key < ?", [prefix, &end_of(prefix)]);
    }

    fn put_execution(&mut self, summary: Arc<Summary>) {
        self.unwritten.insert(summary.identity.key, summary);
    }

    fn execution(&mut self, key: u64) -> Option<Arc<Summary>> {
        self.summaries("key = ?", [signed(key)]).pop()
    }

    fn find_execution(&mut self, arn: &str) -> Option<Arc<Summary>> {
        if !std::mem::replace(&mut self.arns_indexed, true) {
            self.write(folder::ARN_INDEX, []);
        }
        self.summaries("arn = ?", [arn]).pop()
    }

    fn executions(&mut self, owner: u64, status: Option<Status>, order: Order, limit: usize) -> Vec<Arc<Summary>> {
        let (range, from) = match order {
            Order::Before(key) => ("key < ?3 ORDER BY key DESC", key),
            Order::After(key) => ("key > ?3 ORDER BY key", key),
        };
        let filter = if status.is_some() { "status = ?2" } else { "?2 IS NULL" };
        let parameters = params![signed(owner), status.map(Status::name), signed(from), signed(limit)];
        self.summaries(&format!("owner = ?1 AND {filter} AND {range} LIMIT ?4"), parameters)
    }

    fn expired(&mut self, now: Timestamp) -> Vec<u64> {
        self.write_summaries();
        self.read("SELECT key FROM executions WHERE expires < ?", [now.millis()], |row| {
            row.get(0).map(i64::unsigned_abs)
        })
    }

    fn remove_execution(&mut self, key: u64) {
        self.unwritten.remove(&key);
        self.write("DELETE FROM executions WHERE key = ?", [signed(key)]);
        self.write("DELETE FROM events WHERE execution = ?", [signed(key)]);
    }

    fn append_events(&mut self, key: u64, events: Vec<Event>) {
        for events in events.chunks(EVENTS_PER_CHUNK) {
            let last = events.last().map(|event| event.id);
            self.write(
                "INSERT INTO events VALUES (?, ?, ?)",
                params![signed(key), last, chunk::pack(events).into_bytes()],
            );
        }
    }

    fn events(&mut self, key: u64, ids: Range<u32>) -> Vec<Event> {
        // The chunks that end within the range, and the first one that ends beyond it.
        let sql = "SELECT chunk FROM events WHERE execution = ?1 AND last >= ?2
                   AND last <= coalesce((SELECT min(last) FROM events WHERE execution = ?1 AND last >= ?3), ?3) ORDER BY last";
        let blobs = self.read(sql, params![signed(key), ids.start, ids.end.saturating_sub(1)], |row| row.get(0));
        self.decoded(&blobs, chunk::unpack).into_iter().flatten().filter(|event| ids.contains(&event.id)).collect()
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        self.write_summaries();
        if self.fault.is_none() && !self.connection.is_autocommit() {
            let committed = self.connection.prepare_cached("COMMIT").and_then(|mut commit| commit.execute([]));
            self.check(committed);
        }
        self.fault.clone().map_or(Ok(()), Err)
    }
}
