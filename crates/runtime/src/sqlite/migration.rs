//! The way from each earlier storage format to the current one.

use std::sync::Arc;

use rusqlite::types::FromSql;
use stepwell_asl::{Object, Text, Timestamp, Value};
use stepwell_engine::{Event, EventType};
use stepwell_service::decode;

use super::changes::Changes;
use super::database::{Database, Reading, bytes_in};
use super::schema::{EVENTS, EXECUTIONS, FORMAT_VERSION, RECENT_SALT};
use super::{rows, tables};

/// How much is held in memory between reading it and writing it again.
const BYTES_PER_ROUND: usize = 1024 * 1024;

/// Brings a database from an earlier format to the current one.
///
/// All of it is one transaction, and that is left open. It is committed when the service has loaded its state, so a
/// crash, a full disk or any damage that is found on the way leaves the file in its old format.
pub(super) fn migrate(database: &mut Database, version: i64) {
    database.begin();
    if version < 2 {
        file_revisions_by_machine(database);
    }
    if version < 3 {
        pack_executions(database);
        seal_records(database);
    }
    if version == 3 {
        file_recent_writes(database);
    }
    if version < 4 {
        database.write_all(RECENT_SALT);
    }
    database.write_all(&format!("PRAGMA user_version = {FORMAT_VERSION}"));
}

/// Format 1 had `revision/KEY`, which is now called `revision/MACHINE_ARN/KEY`.
fn file_revisions_by_machine(database: &mut Database) {
    database.write_all(
        "UPDATE records
         SET key = 'revision/' || (CAST(value AS TEXT) ->> 'machine_arn') || substr(key, length('revision/'))
         WHERE key GLOB 'revision/[0-9]*' AND json_valid(CAST(value AS TEXT))",
    );
}

/// Formats 1 and 2 had summaries and events as JSON, in tables with other columns.
fn pack_executions(database: &mut Database) {
    let set_aside = "
        DROP INDEX IF EXISTS executions_by_owner;
        DROP INDEX IF EXISTS executions_by_status;
        DROP INDEX IF EXISTS executions_by_arn;
        ALTER TABLE executions RENAME TO old_executions;
        ALTER TABLE events RENAME TO old_events;
    ";
    database.write_all(&format!("{set_aside} {EXECUTIONS} {EVENTS}"));

    let summaries = "SELECT rowid, key, summary FROM old_executions WHERE rowid > ? ORDER BY rowid";
    convert(database, "an execution", summaries, |changes, _: i64, json| {
        changes.put_execution(Arc::new(decode(json).ok()?));
        Some(())
    });
    let chunks = "SELECT rowid, execution, chunk FROM old_events WHERE rowid > ? ORDER BY rowid";
    convert(database, "a history", chunks, |changes, key: i64, json| {
        for chunk in rows::pack_chunks(&read_json_chunk(json)?) {
            changes.add_chunk(key.unsigned_abs(), chunk);
        }
        Some(())
    });
    database.write_all("DROP TABLE old_executions; DROP TABLE old_events;");
}

/// Formats 1 and 2 had no checksums. A record keeps its rowid when it is written again.
fn seal_records(database: &mut Database) {
    let records = "SELECT rowid, key, value FROM records WHERE rowid > ? ORDER BY rowid";
    convert(database, "a record", records, |changes, key: String, json| {
        changes.set(key, Some(json.to_vec()));
        Some(())
    });
}

/// Format 3 had its recent writes in a table, with a row for each commit.
fn file_recent_writes(database: &mut Database) {
    let mut changes = Changes::default();
    database.read_each("a recent write", "SELECT changes FROM recent_writes ORDER BY id", [], |row| {
        let appended = rows::unseal(bytes_in(row, 0)).and_then(|mut unpacker| changes.append_packed(&mut unpacker));
        if appended.is_some() { Reading::Continues } else { Reading::Damaged }
    });
    tables::write(database, &changes);
    database.write_all("DROP TABLE recent_writes");
}

/// Has `rewrite` turn each row into changes, and writes those. A row has its rowid, a key and some JSON.
fn convert<K: FromSql>(
    database: &mut Database,
    subject: &str,
    sql: &str,
    rewrite: impl Fn(&mut Changes, K, &[u8]) -> Option<()>,
) {
    let mut last_row = 0_i64;
    loop {
        let mut changes = Changes::default();
        database.read_each(subject, sql, [last_row], |row| {
            let (Ok(rowid), Ok(key)) = (row.get(0), row.get(1)) else { return Reading::Damaged };
            if rewrite(&mut changes, key, bytes_in(row, 2)).is_none() {
                return Reading::Damaged;
            }
            last_row = rowid;
            if changes.bytes() < BYTES_PER_ROUND { Reading::Continues } else { Reading::Done }
        });
        if changes.is_empty() {
            return;
        }
        tables::write(database, &changes);
    }
}

/// Reads a chunk of events in formats 1 and 2. The result is `None` if any part of it is damaged.
///
/// ```text
/// chunk = [[node, ...], [event, ...]]
/// node  = [value, ...] | {"name": value, ...} | "text"     a large array, object or string
/// value = N | [json]                                       node number N, or a small value in full
/// event = [id, previous, millis, "Type", state | null, value | null, value | null]     ..., payload, details
/// ```
fn read_json_chunk(bytes: &[u8]) -> Option<Vec<Event>> {
    let chunk = Value::parse(std::str::from_utf8(bytes).ok()?).ok()?;
    let [packed_nodes, rows] = &chunk.as_array()?[..] else { return None };
    let mut nodes: Vec<Value> = Vec::new();
    for node in packed_nodes.as_array()?.iter() {
        nodes.push(match node {
            Value::Array(items) => items.iter().map(|item| resolve(item, &nodes)).collect::<Option<Vec<_>>>()?.into(),
            Value::Object(members) => members
                .iter()
                .map(|(name, member)| Some((name, resolve(member, &nodes)?)))
                .collect::<Option<Object>>()?
                .into(),
            text => text.clone(),
        });
    }
    let event = |row: &Value| {
        let [id, previous, time, kind, state, payload, details] = &row.as_array()?[..] else {
            return None;
        };
        Some(Event {
            id: id.as_i64()?.try_into().ok()?,
            previous: previous.as_i64()?.try_into().ok()?,
            time: Timestamp::from_millis(time.as_i64()?),
            kind: EventType::named(kind.as_str()?)?,
            state: state.as_str().map(Text::from),
            payload: if payload.is_null() { None } else { Some(resolve(payload, &nodes)?) },
            details: if details.is_null() { None } else { Some(resolve(details, &nodes)?.as_object()?.clone()) },
            notes: None,
        })
    };
    rows.as_array()?.iter().map(event).collect()
}

fn resolve(value: &Value, nodes: &[Value]) -> Option<Value> {
    match value {
        Value::Array(small) => small.first().cloned(),
        _ => nodes.get(usize::try_from(value.as_i64()?).ok()?).cloned(),
    }
}
