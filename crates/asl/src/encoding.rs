//! Turns the bytes of a file into text.

/// The bytes are not text in the encoding that they declare.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not valid {encoding} text; save it as UTF-8")]
pub struct DecodeError {
    encoding: &'static str,
}

/// Reads UTF-8, or UTF-16 that starts with a byte order mark. The mark is dropped.
pub fn decode_text(bytes: &[u8]) -> Result<String, DecodeError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(DecodeError { encoding: encoding.name() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        assert_eq!(decode_text(b"\xEF\xBB\xBF\xC3\xA9").unwrap(), "é");
        assert_eq!(decode_text(b"\xFF\xFE{\0}\0").unwrap(), "{}");
        assert_eq!(decode_text(b"\xFE\xFF\0{\0}").unwrap(), "{}");
    }

    #[test]
    fn malformed_bytes_are_refused() {
        assert!(decode_text(b"caf\xE9").unwrap_err().to_string().contains("UTF-8"));
    }
}
