//! The file that holds small commits until they are filed in the tables. Its layout is part of the storage format.
//!
//! Each commit is one entry: a length in four bytes, and then a blob with the *salt*, the writes and a checksum. The
//! salt is a random number that the database keeps. The transaction that files the writes also changes the salt, so in
//! one step all entries stop counting, and the file can be written over from its beginning.
//!
//! The entries count up to the first that is not whole. So whatever a crash leaves of this file and of the database,
//! together they hold the state after some commit. A gap with entries behind it is reported as damage.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use stepwell_asl::Packer;
use stepwell_service::StoreError;

use super::changes::Changes;
use super::database::Database;
use super::faults::{explain_io, gap};
use super::rows;

/// The bytes that give an entry's length.
const LENGTH_BYTES: usize = size_of::<u32>();

/// Linux writes a change to the disk within about this time. Users count on an older commit to survive a power cut.
const SETTLING_TIME: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(super) struct RecentWrites {
    path: PathBuf,
    file: File,
    salt: i64,
    /// Whether the file may have entries with this salt.
    is_salt_used: bool,
    /// When the oldest commit in the file must be taken to be on the disk, if the database may not be.
    settles: Option<Instant>,
}

impl RecentWrites {
    /// Opens the file, creating it if need be, and gives the writes that still count.
    ///
    /// They must be filed, and the salt renewed, before anything is appended.
    pub(super) fn open(path: &Path, database: &mut Database) -> Result<(Self, Changes), StoreError> {
        let unusable = |error| explain_io(path, &error);
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = opened.map_err(unusable)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unusable)?;
        let salt = stored_salt(database);

        let mut changes = Changes::default();
        let mut rest = bytes.as_slice();
        while let Some((blob, after)) = split_entry(rest)
            && let Some(mut unpacker) = rows::unseal(blob)
            && unpacker.integer() == Some(salt)
        {
            if changes.append_packed(&mut unpacker).is_none() {
                database.report_damage("a recent write cannot be read");
            }
            rest = after;
        }
        if has_later_entry(rest, salt) {
            database.report(gap(path, bytes.len() - rest.len()));
        }

        let is_salt_used = !bytes.is_empty();
        let settles = is_salt_used.then(Instant::now);
        Ok((Self { path: path.to_owned(), file, salt, is_salt_used, settles }, changes))
    }

    /// Whether the next filing must renew the salt even if it has nothing to write.
    pub(super) fn is_salt_used(&self) -> bool {
        self.is_salt_used
    }

    /// Adds one commit, which has reached the operating system when this returns.
    pub(super) fn append(&mut self, changes: &Changes, database: &mut Database) -> Result<(), StoreError> {
        if !self.is_salt_used {
            self.start_again(database)?;
        }
        let written = self.write_entry(changes);
        self.check(written, database)
    }

    /// Makes the entries stop counting, as part of a transaction that must be committed before the next `append`.
    ///
    /// It also ties later entries to that transaction: if a power cut loses it, they do not count either.
    pub(super) fn renew_salt(&mut self, database: &mut Database) {
        database.begin();
        database.write("UPDATE recent_salt SET salt = random()", []);
        self.salt = stored_salt(database);
        self.is_salt_used = false;
    }

    /// Empties the file. All its writes must have been filed and committed.
    pub(super) fn empty(&mut self, database: &mut Database) -> Result<(), StoreError> {
        database.sync()?;
        self.check(self.file.set_len(0), database)
    }

    /// Goes back to the beginning of the file, whose entries have all been filed.
    fn start_again(&mut self, database: &mut Database) -> Result<(), StoreError> {
        // What is on the disk here must not be written over while its filed copy is only in the system's cache.
        if self.settles.is_some_and(|time| time <= Instant::now()) {
            database.sync()?;
        }
        self.settles = Some(Instant::now() + SETTLING_TIME);
        self.is_salt_used = true;
        let rewound = self.file.rewind();
        self.check(rewound, database)
    }

    fn write_entry(&mut self, changes: &Changes) -> io::Result<()> {
        let mut packer = Packer::with_room_for(changes.bytes() / 16);
        packer.integer(self.salt);
        changes.pack(&mut packer);
        let blob = rows::seal(packer);
        let length = u32::try_from(blob.len()).map_err(io::Error::other)?;
        self.file.write_all(&[&length.to_le_bytes(), blob.as_slice()].concat())
    }

    fn check(&self, result: io::Result<()>, database: &mut Database) -> Result<(), StoreError> {
        result.map_err(|error| database.report(explain_io(&self.path, &error)))
    }
}

fn stored_salt(database: &mut Database) -> i64 {
    let salt = database.read_all("SELECT salt FROM recent_salt", []).pop();
    if salt.is_none() {
        database.report_damage("the salt of the recent writes is missing");
    }
    salt.unwrap_or_default()
}

/// The blob of the first entry, and what follows it.
fn split_entry(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk::<LENGTH_BYTES>()?;
    rest.split_at_checked(usize::try_from(u32::from_le_bytes(*length)).ok()?)
}

/// Whether an entry with this salt lies behind the one that `bytes` begin with, whose length cannot be trusted.
fn has_later_entry(bytes: &[u8], salt: i64) -> bool {
    let mut packer = Packer::default();
    packer.integer(salt);
    let salt = packer.finish();
    bytes.windows(salt.len()).skip(LENGTH_BYTES + 1).any(|window| window == salt)
}
