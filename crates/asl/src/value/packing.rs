//! Values as compact bytes, in which a part that several values share is written once.
//!
//! This is part of the storage format. A number takes seven bits to a byte, lowest first. A value starts with a number
//! whose lowest three bits give its kind, and whose other bits are its `count`:
//!
//! | Kind | Meaning of `count` | What follows |
//! | --- | --- | --- |
//! | `CONSTANT` | 0, 1 or 2 for `null`, `false` or `true` | |
//! | `NATURAL` | The integer itself | |
//! | `NUMBER` | A length in bytes | The number's JSON |
//! | `STRING` | A length in bytes | UTF-8 |
//! | `ARRAY` | How many items there are | The items |
//! | `OBJECT` | How many members there are | A key and a value for each |
//! | `SHARED` | | A value, which gets the next free index |
//! | `AGAIN` | The index of a shared value | |

use std::collections::hash_map::Entry;
use std::marker::PhantomData;

use rustc_hash::FxHashMap;

use super::allocation::Allocation;
use super::{Array, Number, Object, Text, Value};
use crate::limits::MAX_DEPTH;

const CONSTANT: u64 = 0;
const NATURAL: u64 = 1;
const NUMBER: u64 = 2;
const STRING: u64 = 3;
const ARRAY: u64 = 4;
const OBJECT: u64 = 5;
const SHARED: u64 = 6;
const AGAIN: u64 = 7;

const KIND_BITS: u32 = 3;

/// What is stored wraps payloads in a few more levels than a payload may have.
const MAX_PACKED_DEPTH: usize = MAX_DEPTH + 64;

/// Writes values and numbers, for an [`Unpacker`] to read in the same order.
#[derive(Debug, Default)]
pub struct Packer<'a> {
    bytes: Vec<u8>,
    /// The indexes of the shared values, by address.
    indexes: FxHashMap<usize, u64>,
    /// The values outlive the packer, so no address is used for two of them.
    values: PhantomData<&'a Value>,
}

impl<'a> Packer<'a> {
    /// A packer with room for about this many values that are not nested in one another.
    pub fn with_room_for(values: usize) -> Self {
        let mut packer = Self::default();
        packer.bytes.reserve(32 * values);
        packer.indexes.reserve(2 * values);
        packer
    }

    /// How many bytes have been written.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes that have been written.
    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// Writes a number. Small ones take the least room.
    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "each byte takes the lowest seven bits")]
    pub fn natural(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    /// Writes a number that may be negative.
    #[inline]
    pub fn integer(&mut self, number: i64) {
        // The sign goes to the lowest bit, so that a small negative number stays short.
        self.natural(((number << 1) ^ (number >> 63)).cast_unsigned());
    }

    /// Writes a flag.
    #[inline]
    pub fn flag(&mut self, flag: bool) {
        self.natural(flag.into());
    }

    /// Writes bytes as they are.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.natural(bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    /// Writes text that is no value, and that nothing shares.
    pub fn str(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Writes whether there is something, and has `write` write it if so.
    #[inline]
    pub fn optional<T>(&mut self, option: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(option.is_some());
        if let Some(content) = option {
            write(self, content);
        }
    }

    /// Writes any value.
    pub fn value(&mut self, value: &'a Value) {
        match value {
            Value::Null => self.head(CONSTANT, 0),
            Value::Bool(flag) => self.head(CONSTANT, 1 + u64::from(*flag)),
            Value::Number(number) => self.number(number),
            Value::String(text) => self.text(text),
            Value::Array(items) => self.array(items),
            Value::Object(members) => self.object(members),
        }
    }

    /// Writes a string.
    #[inline]
    pub fn text(&mut self, text: &'a Text) {
        if !text.allocation().is_some_and(|allocation| self.refer_to(allocation)) {
            self.head(STRING, text.len() as u64);
            self.bytes.extend_from_slice(text.as_bytes());
        }
    }

    /// Writes an object.
    pub fn object(&mut self, members: &'a Object) {
        if members.is_empty() || !self.refer_to(members.allocation()) {
            self.head(OBJECT, members.len() as u64);
            for (key, member) in members.members() {
                self.text(key);
                self.value(member);
            }
        }
    }

    fn array(&mut self, items: &'a Array) {
        if items.is_empty() || !self.refer_to(items.allocation()) {
            self.head(ARRAY, items.len() as u64);
            for item in items.iter() {
                self.value(item);
            }
        }
    }

    #[inline]
    fn number(&mut self, number: &Number) {
        let integer = if number.is_integer() { number.as_i64() } else { None };
        match integer.map(u64::try_from) {
            Some(Ok(natural)) if natural.leading_zeros() >= KIND_BITS => self.head(NATURAL, natural),
            _ => number.with_text(|text| {
                self.head(NUMBER, text.len() as u64);
                self.bytes.extend_from_slice(text.as_bytes());
            }),
        }
    }

    #[inline]
    fn head(&mut self, kind: u64, count: u64) {
        self.natural(count << KIND_BITS | kind);
    }

    /// Refers to a value that has been written before, and says whether it has. If not, the value must follow.
    ///
    /// It must not be empty, since empty arrays and objects may all have one address.
    #[inline]
    fn refer_to(&mut self, allocation: Allocation) -> bool {
        if allocation.holders == 1 {
            return false;
        }
        let next_index = self.indexes.len() as u64;
        match self.indexes.entry(allocation.address) {
            Entry::Occupied(known) => {
                let index = *known.get();
                self.head(AGAIN, index);
                true
            }
            Entry::Vacant(unknown) => {
                unknown.insert(next_index);
                self.head(SHARED, 0);
                false
            }
        }
    }
}

/// Reads what a [`Packer`] wrote. Each method gives `None` if the bytes do not hold what it is asked for.
#[derive(Debug)]
pub struct Unpacker<'a> {
    rest: &'a [u8],
    shared: Vec<Value>,
}

impl<'a> Unpacker<'a> {
    /// Starts at the first of these bytes.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, shared: Vec::new() }
    }

    /// Whether everything has been read.
    pub fn is_finished(&self) -> bool {
        self.rest.is_empty()
    }

    /// Reads what [`Packer::natural`] wrote.
    #[inline]
    pub fn natural<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let mut number = 0_u64;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.rest.split_off_first()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return number.try_into().ok();
            }
        }
        None
    }

    /// Reads what [`Packer::integer`] wrote.
    pub fn integer(&mut self) -> Option<i64> {
        let number: u64 = self.natural()?;
        Some((number >> 1).cast_signed() ^ -(number & 1).cast_signed())
    }

    /// Reads a flag.
    pub fn flag(&mut self) -> Option<bool> {
        Some(self.natural::<u8>()? != 0)
    }

    /// Reads what [`Packer::bytes`] wrote.
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length: usize = self.natural()?;
        self.rest.split_off(..length)
    }

    /// Reads what [`Packer::str`] wrote.
    pub fn str(&mut self) -> Option<&'a str> {
        let length = self.natural()?;
        self.utf8(length)
    }

    /// Reads what [`Packer::optional`] wrote.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.flag()? { read(self).map(Some) } else { Some(None) }
    }

    /// Reads any value.
    pub fn value(&mut self) -> Option<Value> {
        self.nested_value(0)
    }

    /// Reads a string.
    pub fn text(&mut self) -> Option<Text> {
        if let Value::String(text) = self.value()? { Some(text) } else { None }
    }

    /// Reads an object.
    pub fn object(&mut self) -> Option<Object> {
        if let Value::Object(members) = self.value()? { Some(members) } else { None }
    }

    fn nested_value(&mut self, depth: usize) -> Option<Value> {
        let (kind, count) = self.head()?;
        if kind != SHARED {
            return self.content(kind, count, depth);
        }
        // A value has its index before the values in it have theirs.
        let index = self.shared.len();
        self.shared.push(Value::Null);
        let (kind, count) = self.head()?;
        let value = self.content(kind, count, depth)?;
        self.shared[index] = value.clone();
        Some(value)
    }

    fn head(&mut self) -> Option<(u64, u64)> {
        let head: u64 = self.natural()?;
        Some((head & ((1 << KIND_BITS) - 1), head >> KIND_BITS))
    }

    fn content(&mut self, kind: u64, count: u64, depth: usize) -> Option<Value> {
        match kind {
            CONSTANT if count == 0 => Some(Value::Null),
            CONSTANT => Some(Value::Bool(count == 2)),
            NATURAL => Some(count.into()),
            NUMBER => Value::parse(self.utf8(count)?).ok(),
            STRING => Some(self.utf8(count)?.into()),
            ARRAY if depth < MAX_PACKED_DEPTH => self.items(count, depth + 1),
            OBJECT if depth < MAX_PACKED_DEPTH => self.members(count, depth + 1),
            AGAIN => self.shared.get(usize::try_from(count).ok()?).cloned(),
            _ => None,
        }
    }

    fn items(&mut self, count: u64, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(self.nested_value(depth)?);
        }
        Some(items.into())
    }

    fn members(&mut self, count: u64, depth: usize) -> Option<Value> {
        let mut members = Vec::new();
        for _ in 0..count {
            let Value::String(key) = self.nested_value(depth)? else { return None };
            members.push((key, self.nested_value(depth)?));
        }
        Some(Object::from_distinct(members.into()).into())
    }

    fn utf8(&mut self, length: u64) -> Option<&'a str> {
        let bytes = self.rest.split_off(..usize::try_from(length).ok()?)?;
        std::str::from_utf8(bytes).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(values: &[Value]) -> Vec<u8> {
        let mut packer = Packer::default();
        for value in values {
            packer.value(value);
        }
        packer.finish()
    }

    #[test]
    fn every_kind_of_value_keeps_its_text() {
        let json = r#"[null,true,false,0,-1,2305843009213693952,18446744073709551615,1.0,-0.0,1e300,
            123456789012345678901234567890,"","é\n\"",[],{},{"":{"b":[1],"a":2}}]"#;
        let value = Value::parse(json).unwrap();
        let empties = Value::from(vec![Text::default().into(), Array::default().into(), Object::default().into()]);
        let values = [value.clone(), empties, value];
        let bytes = packed(&values);
        let mut unpacker = Unpacker::new(&bytes);
        for value in values {
            assert_eq!(unpacker.value().unwrap().to_json(), value.to_json());
        }
        assert!(unpacker.is_finished());
    }

    #[test]
    fn a_shared_part_is_written_once_and_shared_again() {
        let part = Value::from(vec![Value::from("x".repeat(1000))]);
        let bytes = packed(&[Value::from(vec![part.clone(), part])]);
        assert!(bytes.len() < 1010);
        let read = Unpacker::new(&bytes).value().unwrap();
        let addresses: Vec<_> = read.as_array().unwrap().iter().map(|it| it.as_array().unwrap().address()).collect();
        assert_eq!(addresses[0], addresses[1]);
    }

    #[test]
    fn integers_keep_their_sign() {
        for number in [0, 1, -1, 64, -65, i64::MAX, i64::MIN] {
            let mut packer = Packer::default();
            packer.integer(number);
            assert_eq!(Unpacker::new(&packer.finish()).integer(), Some(number));
        }
    }

    #[test]
    fn bytes_that_are_cut_short_or_nest_without_end_are_refused() {
        let bytes = packed(&[Value::parse(r#"{"a":[1,2.5,"three"]}"#).unwrap()]);
        for length in 0..bytes.len() {
            assert_eq!(Unpacker::new(&bytes[..length]).value(), None);
        }
        let one_item = packed(&[Value::from(vec![Value::Null])])[0];
        assert_eq!(Unpacker::new(&vec![one_item; 100_000]).value(), None);
    }
}
