//! Whatever a crash or a power cut leaves of a data folder holds the state after some commit.

use std::fs;

use stepwell_runtime::SqliteStore;
use stepwell_service::Store;
use tempfile::TempDir;

use crate::desk::{after_a_crash, database};

const RECENT: &str = "stepwell.recent";

/// Sets the record `last` to each number in a commit of its own.
fn count(store: &mut SqliteStore, numbers: std::ops::RangeInclusive<u8>) {
    for number in numbers {
        store.set("last", Some(vec![number]));
        store.commit().unwrap();
    }
}

/// A listing of keys makes the store file its recent writes.
fn file(store: &mut SqliteStore) {
    store.keys("");
    store.commit().unwrap();
}

fn last(folder: &TempDir) -> u8 {
    let mut store = SqliteStore::open(folder.path()).unwrap();
    let last = store.get("last").map_or(0, |value| value[0]);
    store.commit().unwrap();
    last
}

fn new_store() -> (TempDir, SqliteStore) {
    let folder = tempfile::tempdir().unwrap();
    let store = SqliteStore::open(folder.path()).unwrap();
    (folder, store)
}

#[test]
fn a_commit_that_was_cut_short_is_lost_alone() {
    let (folder, mut store) = new_store();
    count(&mut store, 1..=3);
    let whole = fs::read(folder.path().join(RECENT)).unwrap();
    let entry_length = whole.len() / 3;
    for length in (0..=whole.len()).rev().step_by(5) {
        let crashed = after_a_crash(&folder);
        fs::write(crashed.path().join(RECENT), &whole[..length]).unwrap();
        assert_eq!(usize::from(last(&crashed)), length / entry_length, "{length} bytes");
    }
}

#[test]
fn commits_that_have_been_filed_are_not_read_again() {
    let (folder, mut store) = new_store();
    count(&mut store, 1..=3);
    file(&mut store);
    // This is written over the first entry, and the other two still follow it.
    count(&mut store, 4..=4);
    assert_eq!(last(&after_a_crash(&folder)), 4);
}

#[test]
fn commits_do_not_count_without_those_that_were_filed_before_them() {
    let (folder, mut store) = new_store();
    count(&mut store, 1..=1);
    file(&mut store);
    let power_cut = after_a_crash(&folder);
    count(&mut store, 2..=2);
    file(&mut store);
    count(&mut store, 3..=3);
    fs::copy(folder.path().join(RECENT), power_cut.path().join(RECENT)).unwrap();
    assert_eq!(last(&power_cut), 1);
}

#[test]
fn commits_do_not_count_without_a_large_one_that_came_before_them() {
    let (folder, mut store) = new_store();
    let power_cut = after_a_crash(&folder);
    store.set("large", Some(vec![0; 100_000]));
    store.commit().unwrap();
    count(&mut store, 1..=1);
    fs::copy(folder.path().join(RECENT), power_cut.path().join(RECENT)).unwrap();
    assert_eq!(last(&power_cut), 0);
}

#[test]
fn commits_of_an_earlier_start_are_on_the_disk_before_they_are_written_over() {
    let (folder, mut store) = new_store();
    count(&mut store, 1..=3);
    let restarted = after_a_crash(&folder);
    let mut store = SqliteStore::open(restarted.path()).unwrap();
    store.commit().unwrap();
    count(&mut store, 4..=4);

    // SQLite waits for the disk when it writes this file, but not when it writes its log.
    let power_cut = tempfile::tempdir().unwrap();
    fs::copy(database(&restarted), database(&power_cut)).unwrap();
    assert_eq!(last(&power_cut), 3);
}

#[test]
fn a_gap_before_later_commits_is_reported_with_a_remedy_that_works() {
    let (folder, mut store) = new_store();
    count(&mut store, 1..=3);
    let whole = fs::read(folder.path().join(RECENT)).unwrap();
    let entry_length = whole.len() / 3;
    for place in (0..2 * entry_length).step_by(3) {
        let damaged = after_a_crash(&folder);
        let path = damaged.path().join(RECENT);
        let mut bytes = whole.clone();
        bytes[place] ^= 0x55;
        fs::write(&path, &bytes).unwrap();

        let whole_entries = place / entry_length;
        let sound_length = whole_entries * entry_length;
        let fault = SqliteStore::open(damaged.path()).unwrap().commit().unwrap_err().to_string();
        assert!(fault.contains(&format!("cut the file to {sound_length} bytes")), "{fault}");
        assert_eq!(fs::read(&path).unwrap(), bytes);

        fs::write(&path, &bytes[..sound_length]).unwrap();
        assert_eq!(usize::from(last(&damaged)), whole_entries);
    }
}

#[test]
fn after_an_orderly_stop_the_database_alone_has_every_commit() {
    let (folder, mut store) = new_store();
    count(&mut store, 1..=3);
    store.set("last", Some(vec![4]));
    drop(store);
    let copy = tempfile::tempdir().unwrap();
    fs::copy(database(&folder), database(&copy)).unwrap();
    assert_eq!(last(&copy), 3);
}
