//! The scanner under the parsers of paths and intrinsic functions.

use crate::Value;

/// Text that is not a path, an intrinsic function call or a JSONata expression.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(pub(crate) String);

pub(crate) type Parsed<T> = Result<T, SyntaxError>;

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub(crate) rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub(crate) fn peek(self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(crate) fn bump(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    pub(crate) fn skip_space(&mut self) {
        self.rest = self.rest.trim_start();
    }

    /// Consumes `token` if it comes next.
    pub(crate) fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Consumes any space, then `token` if it comes next.
    pub(crate) fn eat_spaced(&mut self, token: &str) -> bool {
        self.skip_space();
        self.eat(token)
    }

    pub(crate) fn require(&mut self, token: &str) -> Parsed<()> {
        if self.eat_spaced(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(crate) fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// The text consumed since the cursor was `start`.
    pub(crate) fn since(self, start: Self) -> &'a str {
        &start.rest[..start.rest.len() - self.rest.len()]
    }

    /// Reads a number, `true`, `false` or `null`. Any other word is the error.
    pub(crate) fn scalar(&mut self) -> Result<Value, &'a str> {
        let word = self.take_while(|c| c.is_alphanumeric() || "+-._".contains(c));
        Value::parse(word).or_else(|_| word.parse::<i64>().map(Value::from)).map_err(|_| word)
    }

    /// Reads up to an unescaped `delimiter` and consumes it. Escapes are left in the text.
    pub(crate) fn delimited(&mut self, delimiter: char) -> Parsed<&'a str> {
        let mut escaped = false;
        let raw = self.take_while(|c| {
            let inside = escaped || c != delimiter;
            escaped = !escaped && c == '\\';
            inside
        });
        self.bump().map(|_| raw).ok_or_else(|| self.expected(&format!("a closing `{delimiter}`")))
    }

    pub(crate) fn finish(mut self) -> Parsed<()> {
        self.skip_space();
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    pub(crate) fn expected(self, what: &str) -> SyntaxError {
        let found: String = self.rest.chars().take(16).collect();
        SyntaxError(if found.is_empty() {
            format!("expected {what} at the end")
        } else {
            format!("expected {what} at `{found}`")
        })
    }
}
