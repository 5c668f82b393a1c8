//! Reading and writing the tables of records, executions and events.

use std::sync::Arc;

use rusqlite::{Params, params};
use stepwell_asl::Timestamp;
use stepwell_engine::Event;
use stepwell_service::{Listing, Order, Status, Summary};

use super::changes::Changes;
use super::database::{Database, Reading, bytes_in, signed};
use super::rows;
use super::schema::position;

/// A read of many summaries or events ends once it has come to this much, since values take about twenty times the
/// memory of their packed form.
const BYTES_PER_READ: usize = 512 * 1024;

/// A key above all that start with `prefix`.
fn end_of(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

/// Makes changes in the tables, as part of a transaction that is left open.
pub(super) fn write(database: &mut Database, changes: &Changes) {
    database.begin();
    for prefix in &changes.cleared {
        database.write("DELETE FROM records WHERE key >= ? AND key < ?", [prefix, &end_of(prefix)]);
    }
    for &key in &changes.removed {
        database.write("DELETE FROM executions WHERE key = ?", [signed(key)]);
        database
            .write("DELETE FROM events WHERE position BETWEEN ? AND ?", [position(key, 0), position(key, u64::MAX)]);
    }
    let upsert = "INSERT INTO records VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2";
    for (key, value) in &changes.records {
        match value {
            Some(value) => database.write(upsert, params![key, rows::seal_record(key, value)]),
            None => database.write("DELETE FROM records WHERE key = ?", [key]),
        }
    }
    for summary in changes.summaries.values() {
        write_summary(database, summary);
    }
    for (&(key, last_id), blob) in &changes.chunks {
        database.write("INSERT INTO events VALUES (?, ?)", params![position(key, last_id.into()), blob]);
    }
}

fn write_summary(database: &mut Database, summary: &Summary) {
    let (listing, details) = rows::pack_summary(summary);
    database.write(
        "INSERT INTO executions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT (key) DO UPDATE SET status = ?4, expires = ?5, listing = ?6, details = ?7",
        params![
            signed(summary.identity.key),
            rows::arn_checksum(&summary.identity.arn),
            signed(summary.owner),
            summary.status().name(),
            summary.expires.map(Timestamp::millis),
            listing,
            details,
        ],
    );
}

pub(super) fn record(database: &mut Database, key: &str) -> Option<Vec<u8>> {
    let blob: Vec<u8> = database.read_all("SELECT value FROM records WHERE key = ?", [key]).pop()?;
    let value = rows::unseal_record(key, &blob);
    if value.is_none() {
        database.report_damage(&format!("the record {key} cannot be read"));
    }
    value.map(<[u8]>::to_vec)
}

pub(super) fn record_keys(database: &mut Database, prefix: &str) -> Vec<String> {
    database.read_all("SELECT key FROM records WHERE key >= ? AND key < ? ORDER BY key", [prefix, &end_of(prefix)])
}

pub(super) fn execution(database: &mut Database, key: u64) -> Option<Arc<Summary>> {
    summaries(database, "SELECT listing, details FROM executions WHERE key = ?", [signed(key)]).pop()
}

/// The keys of the executions that may have this ARN.
pub(super) fn keys_for_arn(database: &mut Database, arn: &str) -> Vec<u64> {
    keys(database, "SELECT key FROM executions WHERE arn_checksum = ?", [rows::arn_checksum(arn)])
}

pub(super) fn expired(database: &mut Database, now: Timestamp) -> Vec<u64> {
    keys(database, "SELECT key FROM executions WHERE expires < ?", [now.millis()])
}

fn keys(database: &mut Database, sql: &str, parameters: impl Params) -> Vec<u64> {
    database.read_all(sql, parameters).into_iter().map(i64::unsigned_abs).collect()
}

pub(super) fn executions(database: &mut Database, owner: u64, after: u64) -> Vec<Arc<Summary>> {
    let sql = "SELECT listing, details FROM executions WHERE owner = ? AND key > ? ORDER BY key";
    summaries(database, sql, [signed(owner), signed(after)])
}

fn summaries(database: &mut Database, sql: &str, parameters: impl Params) -> Vec<Arc<Summary>> {
    let mut summaries = Vec::new();
    let mut bytes = 0;
    database.read_each("an execution", sql, parameters, |row| {
        let listing = bytes_in(row, 0);
        let details = bytes_in(row, 1);
        let Some(summary) = rows::unpack_summary(listing, details) else { return Reading::Damaged };
        summaries.push(Arc::new(summary));
        bytes += listing.len() + rows::full_size(details);
        if bytes < BYTES_PER_READ { Reading::Continues } else { Reading::Done }
    });
    summaries
}

pub(super) fn listings(
    database: &mut Database,
    owner: u64,
    status: Option<Status>,
    order: Order,
    limit: usize,
) -> Vec<Listing> {
    let (range, from) = match order {
        Order::Before(key) => ("key < ?3 ORDER BY key DESC", key),
        Order::After(key) => ("key > ?3 ORDER BY key", key),
    };
    let filter = if status.is_some() { "status = ?2" } else { "?2 IS NULL" };
    let sql = format!("SELECT listing FROM executions WHERE owner = ?1 AND {filter} AND {range} LIMIT ?4");
    let parameters = params![signed(owner), status.map(Status::name), signed(from), signed(limit)];
    let mut listings = Vec::new();
    database.read_each("an execution", &sql, parameters, |row| {
        let Some(listing) = rows::unpack_listing(bytes_in(row, 0)) else { return Reading::Damaged };
        listings.push(listing);
        Reading::Continues
    });
    listings
}

pub(super) fn events(database: &mut Database, key: u64, order: Order, limit: usize) -> Vec<Event> {
    let (sql, from_id) = match order {
        Order::After(id) => (
            "SELECT chunk FROM events WHERE position BETWEEN max(?1, ?2) AND ?3 ORDER BY position",
            id.saturating_add(1),
        ),
        // The first chunk to read is the one that holds the event before `id`, which may end beyond it.
        Order::Before(id) => (
            "SELECT chunk FROM events WHERE position BETWEEN ?1
             AND coalesce((SELECT min(position) FROM events WHERE position BETWEEN ?2 AND ?3), ?3)
             ORDER BY position DESC",
            id.saturating_sub(1),
        ),
    };
    let positions = [0, from_id, u64::MAX].map(|id| position(key, id));
    let mut events = Vec::new();
    let mut bytes = 0;
    database.read_each(&format!("the history of execution {key}"), sql, positions, |row| {
        let blob = bytes_in(row, 0);
        let Some(chunk) = rows::unpack_chunk(blob) else { return Reading::Damaged };
        let wanted = chunk.into_iter().filter(|event| order.includes(event.id.into()));
        match order {
            Order::After(_) => events.extend(wanted),
            Order::Before(_) => events.extend(wanted.rev()),
        }
        bytes += rows::full_size(blob);
        let has_enough = events.len() >= limit || (bytes >= BYTES_PER_READ && !events.is_empty());
        if has_enough { Reading::Done } else { Reading::Continues }
    });
    events.truncate(limit);
    events
}
