//! Opening a database: the lock on its folder, its health, and its format version.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use rusqlite::Connection;
use stepwell_service::StoreError;

use super::database::{Database, keep_as_it_is};
use super::faults::{damaged, explain};
use super::migration;
use super::schema::{EVENTS, EXECUTIONS, FORMAT_VERSION, RECENT_SALT, RECORDS};

/// "stpw", so that another program's database is never taken for an empty one of ours.
const APPLICATION_ID: i64 = 0x7374_7077;

/// Being the only user saves SQLite a lock and a shared-memory file on every transaction.
const EXCLUSIVE: &str = "PRAGMA locking_mode = EXCLUSIVE;";

/// A commit reaches the operating system before it returns, which is what surviving `kill -9` takes. Only a
/// checkpoint waits for the disk, so a power cut can lose the last commits but cannot damage the file.
const DURABLE: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 2000;";

/// Each page takes two system calls to write, and what reaches the database is mostly large. Only a new file heeds it.
const LARGE_PAGES: &str = "PRAGMA page_size = 8192;";

/// A file up to this size is checked whole at a start, which takes up to a tenth of a second. In a larger one, each
/// row is checked when it is read.
const MAX_CHECKED_BYTES: u64 = 16 * 1024 * 1024;

const TEMPORARY: &str = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;";

/// Opens a database in the current format, creating or migrating it if need be.
pub(super) fn open_database(path: &Path) -> Result<Database, StoreError> {
    let place = path.display().to_string();
    let sqlite = |error| explain(&place, &error);
    let connection = Connection::open(path).map_err(sqlite)?;
    connection.execute_batch(EXCLUSIVE).map_err(sqlite)?;
    keep_as_it_is(&connection, true).map_err(sqlite)?;
    let version = stored_version(&connection, &place)?;
    if let Some(version) = version {
        let is_small = fs::metadata(path).is_ok_and(|file| file.len() <= MAX_CHECKED_BYTES);
        // A migration drops the old tables, and so would make the loss of a row permanent.
        if is_small || version < FORMAT_VERSION {
            check_integrity(&connection, &place)?;
        }
    }
    keep_as_it_is(&connection, false).map_err(sqlite)?;
    connection.execute_batch(&format!("{LARGE_PAGES} {DURABLE}")).map_err(sqlite)?;
    let mut database = Database::new(connection, place);
    match version {
        None => {
            let marks = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};");
            database.write_all(&format!("BEGIN; {RECORDS} {EXECUTIONS} {EVENTS} {RECENT_SALT} {marks}"));
            database.commit()?;
        }
        Some(FORMAT_VERSION) => {}
        Some(earlier) => migration::migrate(&mut database, earlier),
    }
    Ok(database)
}

/// Creates a database with these tables, in a nameless file that goes when the process does.
pub(super) fn open_temporary(schema: &str) -> Result<Database, StoreError> {
    let place = "the temporary database";
    let connection = Connection::open("").map_err(|error| explain(place, &error))?;
    let mut database = Database::new(connection, place.to_owned());
    database.write_all(&format!("{EXCLUSIVE} {TEMPORARY} {schema}"));
    Ok(database)
}

fn check_integrity(connection: &Connection, place: &str) -> Result<(), StoreError> {
    let check = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0));
    let verdict = check.map_err(|error| explain(place, &error))?;
    if verdict == "ok" { Ok(()) } else { Err(damaged(place, verdict.replace('\n', " "))) }
}

/// The format version of a database that this stepwell can use, or `None` if the database is empty.
fn stored_version(connection: &Connection, place: &str) -> Result<Option<i64>, StoreError> {
    let sqlite = |error| explain(place, &error);
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0)).map_err(sqlite);
    if number("SELECT count(*) FROM sqlite_schema")? == 0 {
        return Ok(None);
    }
    if number("PRAGMA application_id")? != APPLICATION_ID {
        return Err(StoreError(format!("{place} is not stepwell's. Choose another folder with --data")));
    }
    let version = number("PRAGMA user_version")?;
    if version > FORMAT_VERSION {
        return Err(StoreError(format!(
            "{place} has storage format {version}, which is newer than this stepwell's {FORMAT_VERSION}. It has been \
             left as it is. Upgrade stepwell, or choose another folder with --data"
        )));
    }
    Ok(Some(version))
}

/// Creates a data folder if need be, and keeps other servers out of it for as long as the file is held.
pub(super) fn lock(folder: &Path) -> Result<File, StoreError> {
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
