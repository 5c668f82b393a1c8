//! The file that holds small commits until they are filed in the tables. Its layout is part of the storage format.
//!
//! Each commit is one entry: a length in four bytes, and then a blob with the *salt*, the writes and a checksum. The
//! salt is a random number that the database keeps. The transaction that files the writes also changes the salt, so in
//! one step all entries stop counting, and the file can be written over from its beginning.
//!
//! As in SQLite's own log, the entries count up to the first that is not whole. So whatever a crash or a power cut
//! leaves of this file and of the database, together they hold the state after some commit.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use stepwell_asl::Packer;

use super::changes::Changes;
use super::database::Database;
use super::rows;

#[derive(Debug)]
pub(super) struct RecentWrites {
    file: File,
    salt: i64,
    /// Whether the file may have entries with this salt.
    is_salt_used: bool,
}

impl RecentWrites {
    /// Opens the file, creating it if need be, and gives the writes that still count.
    ///
    /// They must be filed, and the salt renewed, before anything is appended.
    pub(super) fn open(path: &Path, database: &mut Database) -> io::Result<(Self, Changes)> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let salt = stored_salt(database);

        let mut changes = Changes::default();
        let mut rest = bytes.as_slice();
        while let Some(blob) = next_blob(&mut rest)
            && let Some(mut unpacker) = rows::unseal(blob)
            && unpacker.integer() == Some(salt)
        {
            if changes.append_packed(&mut unpacker).is_none() {
                database.report_damage("a recent write cannot be read");
            }
        }
        Ok((Self { file, salt, is_salt_used: !bytes.is_empty() }, changes))
    }

    /// Adds one commit, which has reached the operating system when this returns.
    pub(super) fn append(&mut self, changes: &Changes) -> io::Result<()> {
        if !self.is_salt_used {
            self.file.rewind()?;
            self.is_salt_used = true;
        }
        let mut packer = Packer::with_room_for(changes.bytes() / 16);
        packer.integer(self.salt);
        changes.pack(&mut packer);
        let blob = rows::seal(packer);
        let length = u32::try_from(blob.len()).map_err(io::Error::other)?;
        self.file.write_all(&[&length.to_le_bytes(), blob.as_slice()].concat())
    }

    /// Makes the entries stop counting, as part of a transaction that must be committed before the next `append`.
    pub(super) fn renew_salt(&mut self, database: &mut Database) {
        if self.is_salt_used {
            database.begin();
            database.write("UPDATE recent_salt SET salt = random()", []);
            self.salt = stored_salt(database);
            self.is_salt_used = false;
        }
    }

    /// Empties the file. All its writes must have been filed and committed.
    pub(super) fn empty(&mut self) -> io::Result<()> {
        self.file.set_len(0)
    }
}

fn stored_salt(database: &mut Database) -> i64 {
    let salt = database.read_all("SELECT salt FROM recent_salt", []).pop();
    if salt.is_none() {
        database.report_damage("the salt of the recent writes is missing");
    }
    salt.unwrap_or_default()
}

fn next_blob<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after_length) = rest.split_first_chunk()?;
    *rest = after_length;
    rest.split_off(..usize::try_from(u32::from_le_bytes(*length)).ok()?)
}
