//! The tables of the current storage format.

/// The version of the storage format: of the schema, and of every record and blob in it.
pub(super) const FORMAT_VERSION: i64 = 4;

/// Each value is JSON, followed by a checksum.
pub(super) const RECORDS: &str = "CREATE TABLE records (key TEXT PRIMARY KEY, value BLOB NOT NULL);";

/// The details hold the input and the output. They come last, so that SQLite reads the other columns without them.
pub(super) const EXECUTIONS: &str = "
    CREATE TABLE executions (
        key INTEGER PRIMARY KEY,
        arn_checksum INTEGER NOT NULL,
        owner INTEGER NOT NULL,
        status TEXT NOT NULL,
        expires INTEGER,
        listing BLOB NOT NULL,
        details BLOB NOT NULL
    );
    CREATE INDEX executions_by_arn ON executions (arn_checksum);
    CREATE INDEX executions_by_owner ON executions (owner);
    CREATE INDEX executions_by_status ON executions (owner, status);
    CREATE INDEX executions_by_expiry ON executions (expires) WHERE expires IS NOT NULL;
";

/// Each row is a chunk of one history, at the [`position`] of its last event.
pub(super) const EVENTS: &str = "CREATE TABLE events (position INTEGER PRIMARY KEY, chunk BLOB NOT NULL);";

/// Its one row says which entries in the file of recent writes count.
pub(super) const RECENT_SALT: &str = "CREATE TABLE recent_salt AS SELECT random() AS salt;";

/// Orders the events of all executions. It is one number, so that the table needs no index.
///
/// The only event whose id does not fit is the last of a long Express history, and that keeps its place at the end.
pub(super) fn position(execution: u64, event_id: u64) -> i64 {
    (execution << u16::BITS | event_id.min(u16::MAX.into())).cast_signed()
}
