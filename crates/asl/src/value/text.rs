//! Strings that are cheap to clone.

use std::{
    borrow::Borrow,
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    ops::Deref,
    sync::Arc,
};

use arrayvec::ArrayString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::allocation::Allocation;

/// The most bytes that fit in the room which a shared string takes anyway.
pub(super) const MAX_INLINE_BYTES: usize = 16;

/// An immutable string that is cheap to clone and knows its length as JSON.
#[derive(Clone)]
pub struct Text(Form);

#[derive(Clone)]
enum Form {
    /// It is short and needs no escapes, as most keys and names do. Making, cloning and dropping it cost next to nothing.
    Inline(ArrayString<MAX_INLINE_BYTES>),
    Shared {
        text: Arc<str>,
        /// The bytes that escaping adds.
        escapes: u32,
    },
}

/// What each byte adds to a JSON string's length by being escaped.
const ESCAPE_COST: [u8; 256] = {
    let mut costs = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        costs[byte] = match byte {
            0x08..=0x0A | 0x0C | 0x0D | 0x22 | 0x5C => 1,
            0..0x20 => 5,
            _ => 0,
        };
        byte += 1;
    }
    costs
};

/// The bytes that escaping adds to a string.
fn count_escapes(text: &str) -> usize {
    if text.len() <= MAX_INLINE_BYTES || has_control_character(text) {
        return text.bytes().map(|byte| usize::from(ESCAPE_COST[usize::from(byte)])).sum();
    }
    // A count that fits in a byte, with no table to look in, lets the compiler test many bytes at once.
    let count_in = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte == b'"' || byte == b'\\')).sum::<u8>();
    text.as_bytes().chunks(128).map(|chunk| usize::from(count_in(chunk))).sum()
}

fn has_control_character(text: &str) -> bool {
    text.bytes().fold(u8::MAX, u8::min) < b' '
}

impl Text {
    /// The caller vouches that nothing in the string needs an escape.
    #[inline]
    pub(super) fn without_escapes(text: &str) -> Self {
        match ArrayString::from(text) {
            Ok(short) => Self(Form::Inline(short)),
            Err(_) => Self(Form::Shared { text: text.into(), escapes: 0 }),
        }
    }

    /// The result is `None` if the string is held inline.
    #[inline]
    pub(super) fn allocation(&self) -> Option<Allocation> {
        match &self.0 {
            Form::Inline(_) => None,
            Form::Shared { text, .. } => Some(Allocation::of(text)),
        }
    }

    /// The string.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Form::Inline(text) => text,
            Form::Shared { text, .. } => text,
        }
    }

    /// The length of the JSON string, with its quotes and escapes.
    #[inline]
    pub fn json_len(&self) -> usize {
        match &self.0 {
            Form::Inline(text) => text.len() + 2,
            Form::Shared { text, escapes } => text.len() + *escapes as usize + 2,
        }
    }

    /// Appends the JSON string, with its quotes and escapes.
    pub fn write_json(&self, out: &mut String) {
        if matches!(self.0, Form::Inline(_) | Form::Shared { escapes: 0, .. }) {
            out.push('"');
            out.push_str(self);
            out.push('"');
        } else if let Some(escaped) = self.with_quotes_escaped().or_else(|| serde_json::to_string(self).ok()) {
            out.push_str(&escaped);
        }
    }

    /// The JSON string, unless the text has a control character.
    ///
    /// Most text that needs escapes is JSON itself, with a quote every few bytes. This loop does not branch on the
    /// bytes, which makes it about three times as fast on such text as one that searches for the next quote.
    fn with_quotes_escaped(&self) -> Option<String> {
        if has_control_character(self) {
            return None;
        }
        let mut escaped = vec![b'\\'; self.json_len()];
        escaped[0] = b'"';
        let mut end = 1;
        for byte in self.bytes() {
            end += usize::from(ESCAPE_COST[usize::from(byte)]);
            *escaped.get_mut(end)? = byte;
            end += 1;
        }
        *escaped.get_mut(end)? = b'"';
        String::from_utf8(escaped).ok()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        match count_escapes(text) {
            0 => Self::without_escapes(text),
            escapes => Self(Form::Shared { text: text.into(), escapes: super::saturate(escapes) }),
        }
    }
}

impl Default for Text {
    fn default() -> Self {
        Self(Form::Inline(ArrayString::new()))
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for Text {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Text> for Text {
    fn from(text: &Text) -> Self {
        text.clone()
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.as_str(), f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_json_is_right_on_both_sides_of_each_limit() {
        for unit in ["a", "é", "\"", "\\", "\n", "\u{1}", "a\"", "\u{7f}"] {
            for count in [0, 1, 8, 9, 16, 17, 127, 128, 129, 256, 1000] {
                let string = unit.repeat(count);
                let text = Text::from(&string);
                let mut json = String::new();
                text.write_json(&mut json);
                assert_eq!(json, serde_json::to_string(&string).unwrap());
                assert_eq!((text.as_str(), text.json_len()), (string.as_str(), json.len()));

                let document = format!("[{{{json}:{json}}},{json}]");
                let read = crate::Value::parse(&document).unwrap();
                assert_eq!((read.json_len(), read.to_json()), (document.len(), document));
            }
        }
    }

    #[test]
    fn holding_a_string_inline_takes_no_more_room() {
        assert_eq!(size_of::<Text>(), size_of::<(Arc<str>, u64)>());
    }
}
