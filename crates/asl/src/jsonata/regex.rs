//! JavaScript's regular expressions, with the look-around and back-references that the library lacks.

use std::rc::Rc;

use fancy_regex::Regex;
use jsonata_core::evaluator::{EvaluatorError, HostFnResult};
use jsonata_core::value::JValue;

use super::bridge::{check_size, out_of_memory};
use super::session::{Invocation, failure};
use crate::Number;
use crate::limits::MAX_SEQUENCE_ITEMS;

/// Rewrites a JavaScript pattern where Rust's syntax differs: `\d` and `\w` are ASCII, and more
/// punctuation is literal.
pub(super) fn translate(pattern: &str) -> String {
    let mut out = String::with_capacity(pattern.len());
    let (mut in_class, mut after_set) = (false, false);
    let mut rest = pattern;
    while let Some(next) = rest.chars().next() {
        let escaped = rest.strip_prefix('\\').and_then(|after| after.chars().next());
        let (token, after) = rest.split_at(next.len_utf8() + escaped.map_or(0, char::len_utf8));
        rest = after;
        let before_set = rest.strip_prefix('\\').is_some_and(|rest| rest.starts_with(['d', 'D', 'w', 'W', 's', 'S']));
        match (token, in_class) {
            (r"\d", _) => out.push_str("[0-9]"),
            (r"\D", _) => out.push_str("[^0-9]"),
            (r"\w", _) => out.push_str("[0-9A-Za-z_]"),
            (r"\W", _) => out.push_str("[^0-9A-Za-z_]"),
            (r"\/" | r"\<" | r"\>", _) => out.push_str(&token[1..]),
            ("[", false) if rest.starts_with("^]") => {
                rest = &rest[2..];
                out.push_str(r"[\s\S]");
            }
            ("[", false) | ("]", true) => {
                in_class = !in_class;
                out.push(next);
            }
            ("[" | "&" | "~", true) => out.extend(['\\', next]),
            ("-", true) if after_set || before_set => out.push_str(r"\-"),
            ("{", false) if !rest.starts_with(|digit: char| digit.is_ascii_digit()) => {
                out.push_str(r"\{");
            }
            _ => out.push_str(token),
        }
        after_set = escaped.is_some_and(|escaped| "dDwWsS".contains(escaped));
    }
    out
}

fn compile(pattern: &str, flags: &str) -> Result<Rc<Regex>, EvaluatorError> {
    let source = format!("(?{}:{pattern})", flags.matches(['i', 'm']).collect::<String>());
    crate::regex_cache::compiled(&source).map_err(invalid)
}

fn invalid(error: impl std::fmt::Display) -> EvaluatorError {
    failure(format!("The regular expression failed: {error}"))
}

/// A call of a function that searches a string for a regular expression.
struct Search<'a> {
    text: &'a str,
    regex: Rc<Regex>,
    /// The arguments after the pattern.
    rest: &'a [JValue],
}

/// One match, and the text of its groups.
struct Found<'a> {
    start: usize,
    text: &'a str,
    groups: Vec<Option<&'a str>>,
}

impl<'a> Search<'a> {
    /// `None` leaves the call to the library: its pattern is a string, or its arguments are wrong.
    fn of(call: &'a Invocation<'_>) -> Result<Option<Self>, EvaluatorError> {
        let (subject, rest) = if call.arg(0).is_regex() {
            (call.context, call.args)
        } else {
            (call.arg(0), call.args.get(1..).unwrap_or_default())
        };
        Ok(match (subject, rest) {
            (JValue::String(text), [JValue::Regex { pattern, flags }, rest @ ..]) => {
                Some(Self { text, regex: compile(pattern, flags)?, rest })
            }
            _ => None,
        })
    }

    /// The limit at `position` among the remaining arguments, unless it is one that JSONata refuses.
    fn limit(&self, position: usize) -> Option<usize> {
        match self.rest.get(position..)? {
            [] | [JValue::Undefined] => Some(usize::MAX),
            [JValue::Number(limit)] => Number::from_f64(limit.floor())?.as_i64()?.try_into().ok(),
            _ => None,
        }
    }

    fn find(&self, limit: usize) -> Result<Vec<Found<'a>>, EvaluatorError> {
        let mut all: Vec<Found<'a>> = Vec::new();
        let mut from = 0;
        while all.len() < limit && (all.is_empty() || from < self.text.len()) {
            let captures = self.regex.captures_from_pos(self.text, from).map_err(invalid)?;
            let Some((whole, captures)) = captures.and_then(|captures| Some((captures.get(0)?, captures))) else {
                break;
            };
            if whole.as_str().is_empty() && !all.is_empty() {
                return Err(failure("D1004: Regular expression matches a zero length string"));
            }
            if all.len() >= MAX_SEQUENCE_ITEMS {
                return Err(out_of_memory());
            }
            let groups = captures.iter().skip(1).map(|group| group.map(|group| group.as_str())).collect();
            all.push(Found { start: whole.start(), text: whole.as_str(), groups });
            from = whole.end();
        }
        Ok(all)
    }
}

/// Describes matches in order as JSONata does, counting positions in UTF-16 units. `keys` name the
/// start and, if there is a second, the end.
fn describer<'a>(text: &'a str, keys: &'a [&str]) -> impl FnMut(&Found<'_>) -> JValue + 'a {
    let (mut bytes, mut units) = (0, 0);
    move |found| {
        units += text[bytes..found.start].encode_utf16().count();
        bytes = found.start;
        let positions =
            [units, units + found.text.encode_utf16().count()].map(|at| JValue::Number(Number::from(at).as_f64()));
        let groups = found.groups.iter().map(|group| group.map_or(JValue::Undefined, JValue::string));
        let members = [("match", JValue::string(found.text))]
            .into_iter()
            .chain(keys.iter().copied().zip(positions))
            .chain([("groups", JValue::array(groups.collect()))]);
        JValue::object(members.map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

pub(super) fn contains(call: &Invocation<'_>) -> HostFnResult {
    match Search::of(call)? {
        Some(search) if search.rest.is_empty() => search.regex.is_match(search.text).map(JValue::Bool).map_err(invalid),
        _ => call.delegate(),
    }
}

pub(super) fn matches(call: &Invocation<'_>) -> HostFnResult {
    let Some((limit, search)) = Search::of(call)?.and_then(|search| Some((search.limit(0)?, search))) else {
        return call.delegate();
    };
    Ok(JValue::sequence(search.find(limit)?.iter().map(describer(search.text, &["index"])).collect()))
}

pub(super) fn split(call: &Invocation<'_>) -> HostFnResult {
    let Some((limit, search)) = Search::of(call)?.and_then(|search| Some((search.limit(0)?, search))) else {
        return call.delegate();
    };
    let (mut pieces, mut from) = (Vec::new(), 0);
    for found in search.find(limit)? {
        pieces.push(JValue::string(&search.text[from..found.start]));
        from = found.start + found.text.len();
    }
    pieces.push(JValue::string(&search.text[from..]));
    pieces.truncate(limit);
    Ok(JValue::array(pieces))
}

pub(super) fn replace(call: &Invocation<'_>) -> HostFnResult {
    let usable = |search: &Search<'_>| search.rest.first().is_some_and(|with| with.is_string() || with.is_function());
    let Some((limit, search)) = Search::of(call)?.filter(usable).and_then(|search| Some((search.limit(1)?, search)))
    else {
        let texts: Vec<_> = [call.context].into_iter().chain(call.args).filter_map(JValue::as_str).collect();
        if let [.., text, pattern, replacement] = texts[..] {
            check_size(text.matches(pattern).count().saturating_mul(replacement.len()))?;
        }
        return call.delegate();
    };
    let (mut out, mut from) = (String::new(), 0);
    let mut describe = describer(search.text, &["start", "end"]);
    for found in search.find(limit)? {
        out.push_str(&search.text[from..found.start]);
        match &search.rest[0] {
            JValue::String(template) => expand(template, &found, &mut out)?,
            function => {
                let replacement = call.call(function, &[describe(&found)])?;
                let not_text = || failure("D3012: Attempted to replace a matched string with a non-string value");
                out.push_str(replacement.as_str().ok_or_else(not_text)?);
            }
        }
        check_size(out.len())?;
        from = found.start + found.text.len();
    }
    Ok(JValue::string(out + &search.text[from..]))
}

/// Appends `template` with `$0`, `$1`, ... and `$$` replaced.
fn expand(mut template: &str, found: &Found<'_>, out: &mut String) -> Result<(), EvaluatorError> {
    while let Some((before, after)) = template.split_once('$') {
        out.push_str(before);
        let number = |digits| {
            after
                .get(..digits)
                .filter(|text: &&str| text.bytes().all(|byte| byte.is_ascii_digit()))?
                .parse::<usize>()
                .ok()
        };
        let two_digits = number(2).filter(|group| (10..=found.groups.len()).contains(group));
        let (text, consumed) = match (two_digits, number(1)) {
            (Some(group), _) => (found.groups[group - 1], 2),
            (None, Some(0)) => (Some(found.text), 1),
            (None, Some(group)) => (found.groups.get(group - 1).copied().flatten(), 1),
            (None, None) => (Some("$"), usize::from(after.starts_with('$'))),
        };
        out.push_str(text.unwrap_or_default());
        check_size(out.len())?;
        template = &after[consumed..];
    }
    out.push_str(template);
    Ok(())
}
