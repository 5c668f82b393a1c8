//! What the tables' blobs hold. This is part of the storage format.
//!
//! Each blob ends in its CRC-32, so that damage is found when it is read and is never taken for other data. Those that
//! hold payloads are compressed if they are large.

use std::borrow::Cow;

use lz4_flex::block::{compress_prepend_size, decompress_size_prepended, uncompressed_size};
use stepwell_asl::{Packer, Unpacker};
use stepwell_engine::Event;
use stepwell_service::{Listing, Summary};

use super::events::EventSeries;

/// A chunk of history ends after so many events or bytes. A page of history reads only the chunks that it overlaps.
const MAX_CHUNK_EVENTS: usize = 512;
const MAX_CHUNK_BYTES: usize = 1024 * 1024;

/// How many values a summary has, roughly, beside its input and output.
const VALUES_IN_SUMMARY: usize = 14;

/// Compressing more than this takes less time than writing the pages that it saves.
const MAX_UNCOMPRESSED_BYTES: usize = 8 * 1024;

/// Starts a compressed blob, and is followed by the original length and an LZ4 block. It is the number zero with a
/// needless second byte, which no packer writes.
const COMPRESSED: [u8; 2] = [0x80, 0];

/// Some consecutive events of one history, packed.
#[derive(Debug)]
pub(super) struct Chunk {
    pub(super) last_id: u32,
    pub(super) blob: Vec<u8>,
}

pub(super) fn seal(packer: Packer<'_>) -> Vec<u8> {
    with_checksum(packer.finish())
}

/// The result is `None` if the blob is damaged.
pub(super) fn unseal(blob: &[u8]) -> Option<Unpacker<'_>> {
    without_checksum(blob).map(Unpacker::new)
}

/// Like [`seal`], for what may be large.
fn seal_payloads(packer: Packer<'_>) -> Vec<u8> {
    let bytes = packer.finish();
    if bytes.len() <= MAX_UNCOMPRESSED_BYTES {
        return with_checksum(bytes);
    }
    let compressed = compress_prepend_size(&bytes);
    with_checksum([&COMPRESSED, compressed.as_slice()].concat())
}

/// The bytes that [`seal_payloads`] was given. The result is `None` if the blob is damaged.
fn unseal_payloads(blob: &[u8]) -> Option<Cow<'_, [u8]>> {
    let bytes = without_checksum(blob)?;
    match bytes.strip_prefix(&COMPRESSED) {
        Some(compressed) => decompress_size_prepended(compressed).ok().map(Cow::Owned),
        None => Some(Cow::Borrowed(bytes)),
    }
}

/// How many bytes a blob holds once it is no longer compressed.
pub(super) fn full_size(blob: &[u8]) -> usize {
    let stated = blob.strip_prefix(&COMPRESSED).and_then(|rest| uncompressed_size(rest).ok());
    stated.map_or(blob.len(), |(size, _)| size)
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn without_checksum(blob: &[u8]) -> Option<&[u8]> {
    let (bytes, checksum) = blob.split_last_chunk()?;
    let is_whole = !bytes.is_empty() && crc32fast::hash(bytes) == u32::from_le_bytes(*checksum);
    is_whole.then_some(bytes)
}

/// The checksum covers the key too, so that one record is never taken for another.
pub(super) fn seal_record(key: &str, value: &[u8]) -> Vec<u8> {
    [value, &record_checksum(key, value)].concat()
}

pub(super) fn unseal_record<'a>(key: &str, blob: &'a [u8]) -> Option<&'a [u8]> {
    let (value, checksum) = blob.split_last_chunk()?;
    (record_checksum(key, value) == *checksum).then_some(value)
}

fn record_checksum(key: &str, value: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(value);
    hasher.finalize().to_le_bytes()
}

/// Stands for an ARN in an index, which is then a tenth as large. Different ARNs may have the same.
pub(super) fn arn_checksum(arn: &str) -> u32 {
    crc32fast::hash(arn.as_bytes())
}

pub(super) fn pack_chunks(events: &[Event]) -> Vec<Chunk> {
    let mut chunks = Vec::new();
    let mut rest = events.iter();
    while rest.len() > 0 {
        let mut packer = Packer::with_room_for(rest.len().min(MAX_CHUNK_EVENTS));
        let mut series = EventSeries::default();
        let mut last_id = 0;
        for event in rest.by_ref().take(MAX_CHUNK_EVENTS) {
            series.pack(event, &mut packer);
            last_id = event.id;
            if packer.size() > MAX_CHUNK_BYTES {
                break;
            }
        }
        chunks.push(Chunk { last_id, blob: seal_payloads(packer) });
    }
    chunks
}

pub(super) fn unpack_chunk(blob: &[u8]) -> Option<Vec<Event>> {
    let bytes = unseal_payloads(blob)?;
    let mut unpacker = Unpacker::new(&bytes);
    let mut series = EventSeries::default();
    let mut events = Vec::new();
    while !unpacker.is_finished() {
        events.push(series.unpack(&mut unpacker)?);
    }
    Some(events)
}

/// A summary's listing, and its details.
pub(super) fn pack_summary(summary: &Summary) -> (Vec<u8>, Vec<u8>) {
    let mut listing = Packer::with_room_for(VALUES_IN_SUMMARY);
    summary.pack_listing(&mut listing);
    let mut details = Packer::with_room_for(VALUES_IN_SUMMARY);
    summary.pack_details(&mut details);
    (seal(listing), seal_payloads(details))
}

pub(super) fn unpack_listing(blob: &[u8]) -> Option<Listing> {
    Listing::unpack(&mut unseal(blob)?)
}

pub(super) fn unpack_summary(listing: &[u8], details: &[u8]) -> Option<Summary> {
    Summary::unpack(unpack_listing(listing)?, &mut Unpacker::new(&unseal_payloads(details)?))
}
