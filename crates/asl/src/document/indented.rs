//! YAML text with the indentation that the standard asks for and AWS's tools do not.
//!
//! CloudFormation and SAM ignore indentation inside brackets and quotes, so real templates close pasted JSON at any
//! column, and they take a comment right after one. Further spaces mean nothing there, and adding them changes no value.

use saphyr_parser::ScanError;

/// How much text may be parsed again, in all. Each repair costs one more pass.
const MAX_REREAD_BYTES: usize = 32 * 1024 * 1024;

pub(super) struct Indented {
    text: String,
    /// For each character, and for the end, its byte in the source. The parser counts characters.
    offsets: Vec<usize>,
    reread_bytes: usize,
    /// The byte in the source at which the last repair was made.
    repaired: Option<usize>,
}

impl Indented {
    pub(super) fn new(source: &str) -> Self {
        let body = source.trim_start_matches('\u{feff}');
        let offsets = body.char_indices().map(|(at, _)| at + source.len() - body.len());
        let offsets = offsets.chain([source.len()]).collect();
        Self { text: body.to_owned(), offsets, reread_bytes: 0, repaired: None }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    /// The byte in the source of the character at `index`.
    pub(super) fn offset(&self, index: usize) -> usize {
        self.offsets[index.min(self.offsets.len() - 1)]
    }

    /// Indents the lines that `error` complains of, if it is such a complaint.
    pub(super) fn repair(&mut self, error: &ScanError) -> bool {
        self.reread_bytes += self.text.len();
        let letters: Vec<char> = self.text.chars().collect();
        let at = error.marker().index().min(letters.len());
        let starts = match error.info() {
            "invalid indentation"
            | "invalid indentation in flow construct"
            | "comments must be separated from other tokens by whitespace" => vec![at],
            "invalid indentation in quoted scalar" => quoted_lines(&letters, at),
            _ => return false,
        };
        let depth = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
        let before: String = letters[..at].iter().collect();
        let width = before.split(['\n', '\r']).map(depth).max().unwrap_or(0) + 1;
        self.reread_bytes += width.saturating_mul(starts.len());
        let is_futile = self.repaired.replace(self.offsets[at]) == Some(self.offsets[at]);
        if is_futile || starts.is_empty() || at == letters.len() || self.reread_bytes > MAX_REREAD_BYTES {
            return false;
        }
        let mut starts = starts.into_iter().peekable();
        self.text.clear();
        for (index, offset) in std::mem::take(&mut self.offsets).into_iter().enumerate() {
            let spaces = if starts.next_if_eq(&index).is_some() { width } else { 0 };
            self.text.extend(std::iter::repeat_n(&' ', spaces).chain(letters.get(index)));
            self.offsets.extend(std::iter::repeat_n(offset, spaces + 1));
        }
        true
    }
}

/// Where each further line of the quoted scalar at `start` begins. None, if it never ends.
fn quoted_lines(letters: &[char], start: usize) -> Vec<usize> {
    let (mut lines, mut at) = (Vec::new(), start + 1);
    while let Some(&letter) = letters.get(at) {
        match (letters[start], letter, letters.get(at + 1)) {
            ('"', '\\', Some('"' | '\\')) | ('\'', '\'', Some('\'')) => at += 1,
            (quote, ..) if letter == quote => return lines,
            (_, '\r', Some('\n')) => {}
            (_, '\n' | '\r', _) => lines.push(at + 1),
            _ => {}
        }
        at += 1;
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use crate::document::read;

    #[test]
    fn brackets_and_quotes_may_continue_at_any_column() {
        let source = "a:\n  b: {\n\"é\": [\nx,\n1]\n  }#c\n  c: 'it''s\nhere'\n  d: last\n";
        let root = read(source).unwrap();
        let expected = r#"{"a":{"b":{"é":["x",1]},"c":"it's here","d":"last"}}"#;
        assert_eq!(root.to_value().to_json(), expected);
        assert_eq!(&source[root.get("a").unwrap().get("d").unwrap().span.clone()], "last");
    }

    #[test]
    fn a_carriage_return_alone_ends_a_line_too() {
        let root = read("a:\r  b: \"one\ntwo\rthree\"\r").unwrap();
        assert_eq!(root.to_value().to_json(), r#"{"a":{"b":"one two three"}}"#);
    }

    #[test]
    fn an_unclosed_bracket_or_quote_is_still_refused() {
        for source in ["a:\n  b: [1,\nc: 2\nd: 3\n", "a:\n  b: \"x\nc: 2\n"] {
            assert!(read(source).unwrap_err().position(source).0 <= 3, "{source}");
        }
    }
}
