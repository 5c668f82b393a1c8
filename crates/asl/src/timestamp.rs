//! Instants, as the States Language reads and writes them.

use std::fmt;

use chrono::{DateTime, FixedOffset, SecondsFormat};
use serde::{Deserialize, Serialize};

/// An instant, to the millisecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The instant that many milliseconds after the Unix epoch.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// Milliseconds since the Unix epoch.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// Seconds since the Unix epoch, with a fraction, as AWS's APIs write a time.
    #[expect(clippy::cast_precision_loss, reason = "exact for 285,000 years")]
    pub const fn epoch_seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// The instant that many milliseconds later, or the first or last that there is.
    #[must_use]
    pub const fn plus_millis(self, millis: i64) -> Self {
        Self(self.0.saturating_add(millis))
    }

    /// Reads RFC 3339, with a `T` between the date and the time. Like AWS's Wait state, it takes `t` and `z` too.
    pub fn parse(text: &str) -> Option<Self> {
        // Most text is no timestamp, and is not worth a copy.
        if !text.as_bytes().get(10)?.eq_ignore_ascii_case(&b'T') {
            return None;
        }
        parse_exact(&text.to_ascii_uppercase()).map(|time| Self(time.timestamp_millis()))
    }
}

/// Reads a timestamp as a Choice rule does: with its nanoseconds, and with `T` and `Z` in upper case only.
pub(crate) fn parse_exact(text: &str) -> Option<DateTime<FixedOffset>> {
    if text.as_bytes().get(10) != Some(&b'T') || text.ends_with('z') || !text.is_ascii() {
        return None;
    }
    DateTime::parse_from_rfc3339(text).ok()
}

/// Writes the context object's form: UTC, with a fraction only when there is one.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = DateTime::from_timestamp_millis(self.0).unwrap_or(DateTime::<chrono::Utc>::MAX_UTC);
        f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_and_fractions_are_read() {
        let time = Timestamp::parse("2016-03-14T02:59:00.25+01:00").unwrap();
        assert_eq!(time.to_string(), "2016-03-14T01:59:00.250Z");
        assert_eq!(Timestamp::from_millis(0).to_string(), "1970-01-01T00:00:00Z");
    }

    #[test]
    fn letters_may_be_in_lower_case() {
        assert_eq!(Timestamp::parse("1970-01-01t00:00:01z"), Some(Timestamp::from_millis(1000)));
    }

    #[test]
    fn looser_forms_are_refused() {
        for text in ["2016-03-14 01:59:00Z", "2016-03-14T01:59:00", "2016-02-30T01:59:00Z", "2016-03-14"] {
            assert_eq!(Timestamp::parse(text), None, "{text}");
        }
    }
}
