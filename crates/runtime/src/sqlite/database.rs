//! A connection that remembers its first fault, as a [`Store`](stepwell_service::Store) must.

use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Row};
use stepwell_service::StoreError;

use super::faults::{damaged, explain};

/// It is above the number of different statements that are used.
const CACHED_STATEMENTS: usize = 32;

/// After a fault nothing more is written, and every commit fails.
#[derive(Debug)]
pub(super) struct Database {
    connection: Connection,
    /// Names the database in messages.
    place: String,
    fault: Option<StoreError>,
}

/// What a read does after a row.
pub(super) enum Reading {
    Continues,
    Done,
    /// The row makes no sense.
    Damaged,
}

/// SQLite's integers are signed. Keys are far below the sign bit, except for `u64::MAX` as "no bound".
pub(super) fn signed(key: impl TryInto<i64>) -> i64 {
    key.try_into().unwrap_or(i64::MAX)
}

/// The bytes in a column. Anything else in it is damage, and so are no bytes.
pub(super) fn bytes_in<'a>(row: &'a Row<'_>, column: usize) -> &'a [u8] {
    row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default()
}

/// Says whether closing the connection is to leave the file as it is. Otherwise that moves the write-ahead log into it.
pub(super) fn keep_as_it_is(connection: &Connection, is_kept: bool) -> rusqlite::Result<()> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_kept).map(drop)
}

impl Drop for Database {
    fn drop(&mut self) {
        // The fault has been reported, and nothing more can be done about a second one.
        let _ = keep_as_it_is(&self.connection, self.fault.is_some());
    }
}

impl Database {
    pub(super) fn new(connection: Connection, place: String) -> Self {
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Self { connection, place, fault: None }
    }

    pub(super) fn is_in_transaction(&self) -> bool {
        !self.connection.is_autocommit()
    }

    /// Opens a transaction, unless one is open.
    pub(super) fn begin(&mut self) {
        if !self.is_in_transaction() {
            self.write("BEGIN", []);
        }
    }

    /// Runs a statement. Outside a transaction, it is committed at once.
    pub(super) fn write(&mut self, sql: &str, parameters: impl Params) {
        if self.fault.is_none() {
            let result = self.connection.prepare_cached(sql).and_then(|mut statement| statement.execute(parameters));
            self.check(result);
        }
    }

    /// Runs statements that are used only once.
    pub(super) fn write_all(&mut self, sql: &str) {
        if self.fault.is_none() {
            let result = self.connection.execute_batch(sql);
            self.check(result);
        }
    }

    /// The first column of every row.
    pub(super) fn read_all<T: FromSql>(&mut self, sql: &str, parameters: impl Params) -> Vec<T> {
        let read = |connection: &Connection| {
            connection.prepare_cached(sql)?.query_map(parameters, |row| row.get(0))?.collect()
        };
        let result = read(&self.connection);
        self.check(result)
    }

    /// Shows `take` each row, until it has had enough. `subject` names what the rows hold, in case one is damaged.
    pub(super) fn read_each(
        &mut self,
        subject: &str,
        sql: &str,
        parameters: impl Params,
        mut take: impl FnMut(&Row<'_>) -> Reading,
    ) {
        let read = |connection: &Connection| {
            let mut statement = connection.prepare_cached(sql)?;
            let mut rows = statement.query(parameters)?;
            while let Some(row) = rows.next()? {
                match take(row) {
                    Reading::Continues => {}
                    Reading::Done => break,
                    Reading::Damaged => return Ok(true),
                }
            }
            Ok(false)
        };
        let result = read(&self.connection);
        let is_damaged = self.check(result);
        if is_damaged {
            self.report_damage(&format!("{subject} cannot be read"));
        }
    }

    pub(super) fn report_damage(&mut self, detail: &str) {
        self.fault.get_or_insert_with(|| damaged(&self.place, detail));
    }

    /// Notes a fault that was met outside the database. Gives the first fault.
    pub(super) fn report(&mut self, fault: StoreError) -> StoreError {
        self.fault.get_or_insert(fault).clone()
    }

    /// Commits the open transaction, if there is one, and reports the first fault, if there has been one.
    pub(super) fn commit(&mut self) -> Result<(), StoreError> {
        if self.is_in_transaction() {
            self.write("COMMIT", []);
        }
        self.first_fault()
    }

    /// Waits until all that has been committed is on the disk.
    pub(super) fn sync(&mut self) -> Result<(), StoreError> {
        self.write_all("PRAGMA wal_checkpoint;");
        self.first_fault()
    }

    fn first_fault(&self) -> Result<(), StoreError> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    fn check<T: Default>(&mut self, result: rusqlite::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.fault.get_or_insert_with(|| explain(&self.place, &error));
            T::default()
        })
    }
}
