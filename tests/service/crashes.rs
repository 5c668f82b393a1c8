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
fn commits_behind_a_lost_one_never_come_back() {
    let (folder, mut store) = new_store();
    count(&mut store, 1..=3);
    let power_cut = after_a_crash(&folder);
    let mut bytes = fs::read(power_cut.path().join(RECENT)).unwrap();
    bytes[..8].fill(0);
    fs::write(power_cut.path().join(RECENT), bytes).unwrap();

    let mut store = SqliteStore::open(power_cut.path()).unwrap();
    assert_eq!(store.get("last"), None);
    store.commit().unwrap();
    count(&mut store, 9..=9);
    assert_eq!(last(&after_a_crash(&power_cut)), 9);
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
