//! The store that survives a restart.
//!
//! SQLite writes a whole page for each table and index that a commit touches, which is most of what a small commit
//! would cost. So a small commit is appended to the file of [`RecentWrites`], and its writes are *filed* in the tables
//! later, together with those of many commits. Until then they are kept in memory too, where reads find them. A record
//! that is written and deleted again in that time is never filed at all.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stepwell_asl::{Text, Timestamp};
use stepwell_engine::Event;
use stepwell_service::{Listing, Order, Status, Store, StoreError, Summary};

use super::changes::Changes;
use super::database::Database;
use super::recent::RecentWrites;
use super::{folder, rows, tables};

const DATABASE_FILE: &str = "stepwell.db";
const RECENT_FILE: &str = "stepwell.recent";

/// A larger commit is filed at once, since writing it twice would cost more than its pages do.
const MAX_SMALL_COMMIT_BYTES: usize = 64 * 1024;

/// Recent writes are filed when they come to this much. It takes a few milliseconds.
const MAX_UNFILED_BYTES: usize = 256 * 1024;

/// A [`Store`] that survives the death of its process.
#[derive(Debug)]
pub struct SqliteStore {
    database: Database,
    recent: RecentWrites,
    /// The writes since the last commit, unless they have been filed.
    uncommitted: Changes,
    /// What `recent` holds.
    unfiled: Changes,
    /// The summaries that were filed last. An execution is mostly described right after it has changed.
    last_filed: BTreeMap<u64, Arc<Summary>>,
    /// The keys of the summaries that have been written and not filed.
    unfiled_arns: FxHashMap<Text, u64>,
    /// Keeps other servers out of the folder.
    _lock: File,
}

impl SqliteStore {
    /// The names of the files in a data folder that hold machines and executions.
    pub const FILES: [&str; 4] = [DATABASE_FILE, "stepwell.db-wal", "stepwell.db-shm", RECENT_FILE];

    /// Opens the data in `folder`, creating both if need be.
    ///
    /// Nothing that was stored is changed before the first commit, so damage that is found until then leaves the file
    /// as it was.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let lock = folder::lock(folder)?;
        let mut database = folder::open_database(&folder.join(DATABASE_FILE))?;
        let (recent, unfiled) = RecentWrites::open(&folder.join(RECENT_FILE), &mut database)?;
        let mut store = Self {
            database,
            recent,
            uncommitted: Changes::default(),
            unfiled,
            last_filed: BTreeMap::new(),
            unfiled_arns: FxHashMap::default(),
            _lock: lock,
        };
        store.file();
        Ok(store)
    }

    /// Moves all writes to their tables, in a transaction that the next commit ends.
    fn file(&mut self) {
        let mut changes = std::mem::take(&mut self.unfiled);
        changes.append(std::mem::take(&mut self.uncommitted));
        if !changes.is_empty() || self.recent.is_salt_used() {
            self.recent.renew_salt(&mut self.database);
            tables::write(&mut self.database, &changes);
            self.last_filed = changes.summaries;
            self.unfiled_arns.clear();
        }
    }

    /// The database, once it has all the writes that matter to a read.
    fn up_to_date(&mut self, matter: impl Fn(&Changes) -> bool) -> &mut Database {
        if matter(&self.uncommitted) || matter(&self.unfiled) {
            self.file();
        }
        &mut self.database
    }
}

impl Store for SqliteStore {
    fn is_durable(&self) -> bool {
        true
    }

    fn set(&mut self, key: &str, value: Option<Vec<u8>>) {
        self.uncommitted.set(key.to_owned(), value);
    }

    fn get(&mut self, key: &str) -> Option<Vec<u8>> {
        for changes in [&self.uncommitted, &self.unfiled] {
            if let Some(value) = changes.records.get(key) {
                return value.clone();
            }
            if changes.cleared.iter().any(|prefix| key.starts_with(prefix)) {
                return None;
            }
        }
        tables::record(&mut self.database, key)
    }

    fn keys(&mut self, prefix: &str) -> Vec<String> {
        tables::record_keys(self.up_to_date(|changes| changes.touch_records(prefix)), prefix)
    }

    fn clear(&mut self, prefix: &str) {
        self.uncommitted.clear(prefix.to_owned());
    }

    fn put_execution(&mut self, summary: Arc<Summary>) {
        self.unfiled_arns.insert(summary.identity.arn.clone(), summary.identity.key);
        self.uncommitted.put_execution(summary);
    }

    fn execution(&mut self, key: u64) -> Option<Arc<Summary>> {
        for changes in [&self.uncommitted, &self.unfiled] {
            if let Some(summary) = changes.summaries.get(&key) {
                return Some(Arc::clone(summary));
            }
            if changes.removed.contains(&key) {
                return None;
            }
        }
        self.last_filed.get(&key).cloned().or_else(|| tables::execution(&mut self.database, key))
    }

    fn find_execution(&mut self, arn: &str) -> Option<Arc<Summary>> {
        if let Some(&key) = self.unfiled_arns.get(arn) {
            return self.execution(key);
        }
        let keys = tables::keys_for_arn(&mut self.database, arn);
        keys.into_iter().filter_map(|key| self.execution(key)).find(|summary| summary.identity.arn == arn)
    }

    fn executions(&mut self, owner: u64, after: u64) -> Vec<Arc<Summary>> {
        tables::executions(self.up_to_date(Changes::touch_summaries), owner, after)
    }

    fn listings(&mut self, owner: u64, status: Option<Status>, order: Order, limit: usize) -> Vec<Listing> {
        tables::listings(self.up_to_date(Changes::touch_summaries), owner, status, order, limit)
    }

    fn expired(&mut self, now: Timestamp) -> Vec<u64> {
        tables::expired(self.up_to_date(Changes::touch_summaries), now)
    }

    fn remove_execution(&mut self, key: u64) {
        self.uncommitted.remove_execution(key);
    }

    fn append_events(&mut self, key: u64, events: Vec<Event>) {
        for chunk in rows::pack_chunks(&events) {
            self.uncommitted.add_chunk(key, chunk);
        }
    }

    fn events(&mut self, key: u64, order: Order, limit: usize) -> Vec<Event> {
        tables::events(self.up_to_date(|changes| changes.touch_history(key)), key, order, limit)
    }

    fn report_damage(&mut self, detail: &str) {
        self.database.report_damage(detail);
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        let is_much = self.uncommitted.bytes() > MAX_SMALL_COMMIT_BYTES || self.unfiled.bytes() > MAX_UNFILED_BYTES;
        if is_much || self.database.is_in_transaction() {
            self.file();
        }
        self.database.commit()?;
        if !self.uncommitted.is_empty() {
            self.recent.append(&self.uncommitted, &mut self.database)?;
            self.unfiled.append(std::mem::take(&mut self.uncommitted));
        }
        Ok(())
    }
}

impl Drop for SqliteStore {
    /// Files the recent writes, so that after an orderly stop the database alone holds everything.
    fn drop(&mut self) {
        // An open transaction has writes that were never committed, and is rolled back.
        if self.database.is_in_transaction() {
            return;
        }
        self.uncommitted = Changes::default();
        self.file();
        // If either step fails, the next start finds the writes where they are.
        if self.database.commit().is_ok() {
            let _ = self.recent.empty(&mut self.database);
        }
    }
}
