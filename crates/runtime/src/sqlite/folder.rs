//! Opening a data folder: its lock, its format version, and its schema.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use rusqlite::Connection;
use stepwell_service::StoreError;

use super::{SqliteStore, damaged, explain};

/// The version of the storage format: of the schema, and of every record in it.
const FORMAT_VERSION: i64 = 1;

/// "stpw", so that another program's database is never taken for an empty one of ours.
const APPLICATION_ID: i64 = 0x7374_7077;

const SCHEMA: &str = "
    CREATE TABLE records (key TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE executions (
        key INTEGER PRIMARY KEY,
        arn TEXT NOT NULL,
        owner INTEGER NOT NULL,
        status TEXT NOT NULL,
        expires INTEGER,
        summary BLOB NOT NULL
    );
    CREATE INDEX executions_by_owner ON executions (owner);
    CREATE INDEX executions_by_status ON executions (owner, status);
    CREATE TABLE events (
        execution INTEGER NOT NULL,
        last INTEGER NOT NULL,
        chunk BLOB NOT NULL,
        PRIMARY KEY (execution, last)
    );
";

/// Names are random, so this index is written all over. The temporary database does without until it is searched.
pub(super) const ARN_INDEX: &str = "CREATE UNIQUE INDEX executions_by_arn ON executions (arn);";

/// A commit reaches the operating system before it returns, which is what surviving `kill -9` takes. Only a
/// checkpoint waits for the disk, so a power cut can lose the last commits but cannot damage the file.
const DURABLE: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000;";

impl SqliteStore {
    /// Opens the data in `folder`, creating both if need be.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let path = folder.join("stepwell.db");
        let place = path.display().to_string();
        let lock = lock(folder)?;
        let connection = Connection::open(&path).map_err(|error| explain(&place, &error))?;
        Self::on(connection, place, DURABLE, Some(lock))
    }

    /// A store in a nameless file that goes when the process does.
    pub(super) fn temporary() -> Result<Self, StoreError> {
        let place = "the temporary database".to_owned();
        let connection = Connection::open("").map_err(|error| explain(&place, &error))?;
        Self::on(connection, place, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;", None)
    }

    fn on(connection: Connection, place: String, pragmas: &str, lock: Option<File>) -> Result<Self, StoreError> {
        let sqlite = |error| explain(&place, &error);
        let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0)).map_err(sqlite);
        // Being the only user saves SQLite a lock and a shared-memory file on every transaction.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE").map_err(sqlite)?;
        let fresh = number("SELECT count(*) FROM sqlite_schema")? == 0;
        if !fresh {
            if number("PRAGMA application_id")? != APPLICATION_ID {
                return Err(StoreError(format!("{place} is not stepwell's. Choose another folder with --data")));
            }
            let version = number("PRAGMA user_version")?;
            if version != FORMAT_VERSION {
                return Err(StoreError(format!(
                    "{place} has storage format {version}, which is newer than this stepwell's {FORMAT_VERSION}. It has \
                     been left as it is. Upgrade stepwell, or choose another folder with --data"
                )));
            }
            let health: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0)).map_err(sqlite)?;
            if health != "ok" {
                return Err(damaged(&place, health.replace('\n', " ")));
            }
        }
        connection.execute_batch(pragmas).map_err(sqlite)?;
        if fresh {
            let marks = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};");
            let index = if lock.is_some() { ARN_INDEX } else { "" };
            connection.execute_batch(&format!("BEGIN; {SCHEMA} {index} {marks} COMMIT;")).map_err(sqlite)?;
        }
        connection.set_prepared_statement_cache_capacity(32);
        Ok(Self {
            connection,
            place,
            unwritten: BTreeMap::new(),
            fault: None,
            arns_indexed: lock.is_some(),
            _lock: lock,
        })
    }
}

fn lock(folder: &Path) -> Result<File, StoreError> {
    let unusable = |error: io::Error| {
        StoreError(format!(
            "cannot use the folder {}: {error}. Choose another with --data, or use --in-memory",
            folder.display()
        ))
    };
    // A folder that was there may hold the user's own files, which must not become ignored.
    let is_ours = fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    fs::create_dir_all(folder).map_err(unusable)?;
    if is_ours {
        fs::write(folder.join(".gitignore"), "*\n").map_err(unusable)?;
    }
    let file = File::options().create(true).append(true).open(folder.join("stepwell.lock")).map_err(unusable)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(unusable(error)),
        Err(TryLockError::WouldBlock) => Err(StoreError(format!(
            "another stepwell server is using {}. Stop it, or give this one its own folder with --data",
            folder.display()
        ))),
    }
}
