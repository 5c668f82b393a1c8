//! Storage faults, in words that say what to do.

use std::fmt::Display;
use std::io;
use std::path::Path;

use rusqlite::ErrorCode;
use stepwell_service::StoreError;

/// `place` names the database.
pub(super) fn explain(place: &str, error: &rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => unwritable(place, error),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(place, error),
        _ => unusable(place, error),
    }
}

pub(super) fn explain_io(path: &Path, error: &io::Error) -> StoreError {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => unwritable(path.display(), error),
        _ => unusable(path.display(), error),
    }
}

fn unwritable(place: impl Display, error: impl Display) -> StoreError {
    StoreError(format!(
        "cannot write to {place} ({error}); the disk may be full. Everything acknowledged so far is stored. Free some \
         space and start the server again"
    ))
}

fn unusable(place: impl Display, error: impl Display) -> StoreError {
    StoreError(format!("cannot use {place}: {error}"))
}

/// The file of recent writes cannot be read from `offset` on, though later commits follow.
pub(super) fn gap(path: &Path, offset: usize) -> StoreError {
    StoreError(format!(
        "{} is damaged at byte {offset}, perhaps by a power cut. It has been left as it is. Restore its folder from a \
         copy, or cut the file to {offset} bytes to go on without the last changes",
        path.display()
    ))
}

pub(super) fn damaged(place: &str, detail: impl Display) -> StoreError {
    StoreError(format!(
        "{place} is damaged ({detail}). It has been left as it is. Restore it from a copy, or move its folder away to \
         start afresh"
    ))
}
