//! Writes that have not reached the tables. Their packed form is part of the storage format.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use stepwell_asl::{Packer, Unpacker};
use stepwell_service::{Listing, Summary};

use super::rows::Chunk;

/// Roughly what a write takes beside its payloads.
const BYTES_PER_WRITE: usize = 128;

/// The net effect of some writes. What is cleared or removed comes first, and the rest was written after that.
#[derive(Debug, Default)]
pub(super) struct Changes {
    /// The records whose keys start with one of these are deleted.
    pub(super) cleared: Vec<String>,
    /// The executions whose summaries and histories are deleted.
    pub(super) removed: Vec<u64>,
    /// `None` deletes a record.
    pub(super) records: BTreeMap<String, Option<Vec<u8>>>,
    pub(super) summaries: BTreeMap<u64, Arc<Summary>>,
    /// By execution and by the id of their last event.
    pub(super) chunks: BTreeMap<(u64, u32), Vec<u8>>,
    /// Roughly the size of all the writes, those that later ones have undone included.
    bytes: usize,
}

impl Changes {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// Whether they write or delete any record whose key starts with `prefix`.
    pub(super) fn touch_records(&self, prefix: &str) -> bool {
        let overlaps = |cleared: &String| cleared.starts_with(prefix) || prefix.starts_with(cleared);
        self.keys_with(prefix).next().is_some() || self.cleared.iter().any(overlaps)
    }

    fn keys_with(&self, prefix: &str) -> impl Iterator<Item = &String> {
        let from = self.records.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map(|(key, _)| key).take_while(move |key| key.starts_with(prefix))
    }

    pub(super) fn touch_summaries(&self) -> bool {
        !self.summaries.is_empty() || !self.removed.is_empty()
    }

    pub(super) fn touch_history(&self, key: u64) -> bool {
        self.chunks.range((key, 0)..=(key, u32::MAX)).next().is_some() || self.removed.contains(&key)
    }

    pub(super) fn set(&mut self, key: String, value: Option<Vec<u8>>) {
        self.bytes += BYTES_PER_WRITE + value.as_ref().map_or(0, Vec::len);
        self.records.insert(key, value);
    }

    pub(super) fn clear(&mut self, prefix: String) {
        self.bytes += BYTES_PER_WRITE;
        let keys: Vec<String> = self.keys_with(&prefix).cloned().collect();
        for key in keys {
            self.records.remove(&key);
        }
        self.cleared.push(prefix);
    }

    pub(super) fn put_execution(&mut self, summary: Arc<Summary>) {
        self.bytes += BYTES_PER_WRITE + summary.payload_bytes();
        self.summaries.insert(summary.identity.key, summary);
    }

    pub(super) fn add_chunk(&mut self, key: u64, chunk: Chunk) {
        self.bytes += BYTES_PER_WRITE + chunk.blob.len();
        self.chunks.insert((key, chunk.last_id), chunk.blob);
    }

    pub(super) fn remove_execution(&mut self, key: u64) {
        self.bytes += BYTES_PER_WRITE;
        self.summaries.remove(&key);
        self.chunks.extract_if((key, 0)..=(key, u32::MAX), |_, _| true).for_each(drop);
        self.removed.push(key);
    }

    /// Adds writes that were made after these.
    pub(super) fn append(&mut self, later: Self) {
        if self.is_empty() {
            *self = later;
            return;
        }
        for prefix in later.cleared {
            self.clear(prefix);
        }
        for key in later.removed {
            self.remove_execution(key);
        }
        for (key, value) in later.records {
            self.set(key, value);
        }
        for summary in later.summaries.into_values() {
            self.put_execution(summary);
        }
        for ((key, last_id), blob) in later.chunks {
            self.add_chunk(key, Chunk { last_id, blob });
        }
    }

    pub(super) fn pack<'a>(&'a self, packer: &mut Packer<'a>) {
        pack_each(&self.cleared, packer, |packer, prefix| packer.str(prefix));
        pack_each(&self.removed, packer, |packer, key| packer.natural(*key));
        pack_each(&self.records, packer, |packer, (key, value)| {
            packer.str(key);
            packer.optional(value.as_deref(), Packer::bytes);
        });
        pack_each(self.summaries.values(), packer, |packer, summary| {
            summary.pack_listing(packer);
            summary.pack_details(packer);
        });
        pack_each(&self.chunks, packer, |packer, (&(key, last_id), blob)| {
            packer.natural(key);
            packer.natural(last_id.into());
            packer.bytes(blob);
        });
    }

    /// Adds the writes that [`pack`](Self::pack) wrote. The result is `None` if they make no sense.
    pub(super) fn append_packed(&mut self, unpacker: &mut Unpacker<'_>) -> Option<()> {
        for _ in 0..unpacker.natural::<usize>()? {
            self.clear(unpacker.str()?.to_owned());
        }
        for _ in 0..unpacker.natural::<usize>()? {
            self.remove_execution(unpacker.natural()?);
        }
        for _ in 0..unpacker.natural::<usize>()? {
            let key = unpacker.str()?.to_owned();
            self.set(key, unpacker.optional(Unpacker::bytes)?.map(<[u8]>::to_vec));
        }
        for _ in 0..unpacker.natural::<usize>()? {
            let listing = Listing::unpack(unpacker)?;
            self.put_execution(Arc::new(Summary::unpack(listing, unpacker)?));
        }
        for _ in 0..unpacker.natural::<usize>()? {
            let key = unpacker.natural()?;
            self.add_chunk(key, Chunk { last_id: unpacker.natural()?, blob: unpacker.bytes()?.to_vec() });
        }
        Some(())
    }
}

/// Writes how many items there are, and then has `pack` write each.
fn pack_each<'a, T>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    packer: &mut Packer<'a>,
    pack: impl Fn(&mut Packer<'a>, T),
) {
    let items = items.into_iter();
    packer.natural(items.len() as u64);
    for item in items {
        pack(packer, item);
    }
}
