//! The `${NAME}` placeholders that deployment tools fill.

use std::ops::Range;

/// One `${NAME}` in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placeholder<'a> {
    /// What stands between the braces.
    pub name: &'a str,
    /// Its bytes, from `$` to `}`.
    pub span: Range<usize>,
}

/// The placeholders in `text`, in order.
pub fn placeholders(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    text.match_indices("${").filter_map(|(start, _)| {
        let rest = &text[start + 2..];
        let name = &rest[..rest.find(['{', '}', '\n'])?];
        let closed = !name.is_empty() && rest[name.len()..].starts_with('}');
        closed.then_some(Placeholder { name, span: start..start + name.len() + 3 })
    })
}

/// Replaces each placeholder for whose name `lookup` has a value, and leaves the others.
pub fn substitute<V: AsRef<str>>(text: &str, mut lookup: impl FnMut(&str) -> Option<V>) -> String {
    let (mut out, mut from) = (String::with_capacity(text.len()), 0);
    for Placeholder { name, span } in placeholders(text) {
        if let Some(value) = lookup(name) {
            out.extend([&text[from..span.start], value.as_ref()]);
            from = span.end;
        }
    }
    out + &text[from..]
}
