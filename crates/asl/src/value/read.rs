//! Builds values from JSON text.

use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::long_number::{self, Found};
use super::text::MAX_INLINE_BYTES;
use super::{Array, Number, Object, Text, Value};
use crate::limits::MAX_DEPTH;

/// A longer string is unlikely to repeat within a document, so it is not looked for among the recent ones.
const MAX_SHARED_BYTES: usize = 32;

/// Text that is not JSON, or that nests past [`MAX_DEPTH`]. It prints the cause, line and column.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct JsonError(serde_json::Error);

impl JsonError {
    /// The line of the fault, from 1.
    pub fn line(&self) -> usize {
        self.0.line()
    }

    /// The column of the fault, in bytes from 1.
    pub fn column(&self) -> usize {
        self.0.column()
    }
}

impl Value {
    /// Reads one JSON value. A key that repeats within an object takes its last value.
    pub fn parse(json: &str) -> Result<Self, JsonError> {
        Self::parse_with(json, RepeatedKeys::LastWins)
    }

    /// Reads one JSON value, and refuses an object in which a key repeats.
    pub(crate) fn parse_with_distinct_keys(json: &str) -> Result<Self, JsonError> {
        Self::parse_with(json, RepeatedKeys::Refused)
    }

    fn parse_with(json: &str, repeated_keys: RepeatedKeys) -> Result<Self, JsonError> {
        let slots = (json.len() / 64).min(512);
        let mut builder = Builder::new(slots, repeated_keys);
        let rounded = builder.read(json);
        let may_have_long_numbers = match builder.floats {
            // The error may be for a number beyond the range of a double.
            _ if rounded.is_err() => true,
            Floats::None => false,
            Floats::Normal => long_number::may_have_many_digits(json),
            Floats::Tiny => true,
        };
        let mut long_numbers = if may_have_long_numbers { long_number::find(json) } else { Vec::new() };
        if long_numbers.is_empty() {
            return rounded;
        }
        drop(rounded);
        let masked = long_number::mask(json, &long_numbers);
        long_numbers.reverse();
        Builder { long_numbers, ..Builder::new(slots, repeated_keys) }.read(&masked)
    }
}

/// It needs the text of numbers, so it works only with `serde_json`, and not inside an untagged or flattened type.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::parse(raw.get()).map_err(de::Error::custom)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RepeatedKeys {
    LastWins,
    Refused,
}

/// Gathers the children of all open containers on two stacks, so each container is one allocation.
///
/// A value goes straight on its stack, since returning it through the parser would take longer than reading it.
struct Builder {
    values: Vec<Value>,
    keys: Vec<Text>,
    /// Strings seen lately, by hash: the keys of an array's records are then stored once.
    recent: Vec<Option<Text>>,
    depth: usize,
    repeated_keys: RepeatedKeys,
    numbers_read: usize,
    floats: Floats,
    /// The long numbers that have been masked in the text and are still to come, the next one last.
    long_numbers: Vec<Found>,
}

/// What kind of floats a document has, from the least to the most likely to have lost digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Floats {
    None,
    Normal,
    /// One is zero or close to it, which an exponent may have done to a short number.
    Tiny,
}

impl Builder {
    fn new(slots: usize, repeated_keys: RepeatedKeys) -> Self {
        let recent = vec![None; if slots < 4 { 0 } else { slots.next_power_of_two() }];
        Self {
            values: Vec::new(),
            keys: Vec::new(),
            recent,
            depth: 0,
            repeated_keys,
            numbers_read: 0,
            floats: Floats::None,
            long_numbers: Vec::new(),
        }
    }

    fn read(&mut self, json: &str) -> Result<Value, JsonError> {
        let mut deserializer = serde_json::Deserializer::from_str(json);
        deserializer.disable_recursion_limit();
        self.deserialize(&mut deserializer).map_err(JsonError)?;
        deserializer.end().map_err(JsonError)?;
        Ok(self.values.pop().unwrap_or_default())
    }

    #[expect(clippy::unnecessary_wraps, reason = "each of the visitor's methods ends with it")]
    fn push<E>(&mut self, value: impl Into<Value>) -> Result<(), E> {
        self.values.push(value.into());
        Ok(())
    }

    /// The next number of the document, which is `integer` unless that masks a long one.
    fn unmasked(&mut self, integer: u64) -> Number {
        let position = self.numbers_read;
        self.numbers_read += 1;
        match self.long_numbers.pop_if(|next| next.position == position) {
            Some(found) => Number::from_long(found.number),
            None => integer.into(),
        }
    }

    /// A string that stands in the document as it is. JSON allows that only if nothing in it needs an escape.
    #[inline]
    fn plain_text(&mut self, text: &str) -> Text {
        if text.len() <= MAX_INLINE_BYTES || text.len() > MAX_SHARED_BYTES || self.recent.is_empty() {
            return Text::without_escapes(text);
        }
        self.share(text)
    }

    fn share(&mut self, text: &str) -> Text {
        #[expect(clippy::cast_possible_truncation, reason = "only the lowest bits are used")]
        let hash = FxBuildHasher.hash_one(text) as usize;
        let mask = self.recent.len() - 1;
        match &mut self.recent[hash & mask] {
            Some(seen) if *seen == text => seen.clone(),
            slot => slot.insert(Text::without_escapes(text)).clone(),
        }
    }

    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(E::custom(format_args!("nested more than {MAX_DEPTH} levels deep")));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.push(flag)
    }

    fn visit_i64<E>(self, integer: i64) -> Result<(), E> {
        self.numbers_read += 1;
        self.push(integer)
    }

    fn visit_u64<E>(self, integer: u64) -> Result<(), E> {
        let number = self.unmasked(integer);
        self.push(number)
    }

    fn visit_f64<E>(self, float: f64) -> Result<(), E> {
        self.numbers_read += 1;
        self.floats = self.floats.max(if float.is_normal() { Floats::Normal } else { Floats::Tiny });
        self.push(float)
    }

    fn visit_borrowed_str<E>(self, text: &str) -> Result<(), E> {
        let text = self.plain_text(text);
        self.push(text)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.push(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<(), A::Error> {
        self.descend()?;
        let first_value = self.values.len();
        while sequence.next_element_seed(&mut *self)?.is_some() {}
        self.depth -= 1;
        let array: Array = self.values.drain(first_value..).collect();
        self.push(array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.descend()?;
        let first_key = self.keys.len();
        let first_value = self.values.len();
        while map.next_key_seed(KeyReader(self))?.is_some() {
            map.next_value_seed(&mut *self)?;
        }
        self.depth -= 1;
        let given = self.keys.len() - first_key;
        let object: Object = self.keys.drain(first_key..).zip(self.values.drain(first_value..)).collect();
        if object.len() < given && self.repeated_keys == RepeatedKeys::Refused {
            return Err(de::Error::custom("a key is repeated"));
        }
        self.push(object)
    }
}

/// Reads a key onto a builder's stack.
struct KeyReader<'a>(&'a mut Builder);

impl<'de> DeserializeSeed<'de> for KeyReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, text: &str) -> Result<(), E> {
        let key = self.0.plain_text(text);
        self.0.keys.push(key);
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.keys.push(text.into());
        Ok(())
    }
}
