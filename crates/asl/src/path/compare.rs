//! The operators of a filter, which keep count of their work.

use std::cmp::Ordering;

use crate::Value;
use crate::limits::MAX_PATH_VISITS;

/// Comparing this many bytes costs about as much as visiting a value.
const BYTES_PER_VISIT: usize = 256;

/// What one comparison costs besides the bytes that it reads.
const COMPARISON_BYTES: usize = 16;

/// `None` is a path that matches nothing.
type Side<'a> = Option<&'a Value>;

pub(super) type Operator = fn(&mut Work, Side<'_>, Side<'_>) -> bool;

/// An operator that begins another comes after it.
pub(super) const OPERATORS: [(&str, Operator); 16] = [
    ("===", |work, left, right| work.allows(left, right) && left == right),
    ("!==", |work, left, right| work.allows(left, right) && left != right),
    ("==", Work::loosely_equal),
    ("!=", |work, left, right| !work.loosely_equal(left, right)),
    ("<=", |work, left, right| work.order(left, right).is_some_and(Ordering::is_le)),
    (">=", |work, left, right| work.order(left, right).is_some_and(Ordering::is_ge)),
    ("<", |work, left, right| work.order(left, right).is_some_and(Ordering::is_lt)),
    (">", |work, left, right| work.order(left, right).is_some_and(Ordering::is_gt)),
    ("in", Work::is_in),
    ("nin", |work, left, right| !work.is_in(left, right)),
    ("subsetof", |work, left, right| items(left).is_some_and(|all| all.iter().all(|it| work.is_in(Some(it), right)))),
    ("anyof", |work, left, right| items(left).is_some_and(|all| all.iter().any(|it| work.is_in(Some(it), right)))),
    ("noneof", |work, left, right| items(left).is_some_and(|all| !all.iter().any(|it| work.is_in(Some(it), right)))),
    ("size", |work, left, right| work.size(left).is_some_and(|size| right == Some(&size.into()))),
    ("empty", |work, left, right| work.size(left).is_some_and(|size| right == Some(&(size == 0).into()))),
    ("contains", |work, left, right| match (left, right) {
        (Some(Value::String(text)), Some(Value::String(part))) => work.spend(text.len()) && text.contains(&**part),
        _ => work.is_in(right, left),
    }),
];

/// The bytes that one test has read. Past the limit on visits its answer means nothing, and comes at once.
#[derive(Default)]
pub(super) struct Work(usize);

impl Work {
    pub(super) fn visits(&self) -> usize {
        self.0 / BYTES_PER_VISIT
    }

    /// Returns whether the work is still within the limit.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.0 = self.0.saturating_add(bytes + COMPARISON_BYTES);
        self.visits() <= MAX_PATH_VISITS
    }

    /// A comparison ends with the shorter side. A container takes far longer over a byte than a string does.
    fn allows(&mut self, left: Side<'_>, right: Side<'_>) -> bool {
        let cost = |side: &Value| side.json_len() * if side.depth() > 0 { COMPARISON_BYTES / 2 } else { 1 };
        self.spend(left.map_or(0, cost).min(right.map_or(0, cost)))
    }

    fn loosely_equal(&mut self, left: Side<'_>, right: Side<'_>) -> bool {
        match (left, right) {
            (Some(number @ Value::Number(_)), Some(Value::String(text)))
            | (Some(Value::String(text)), Some(number @ Value::Number(_))) => {
                let is_numeric = text.trim_start().starts_with(|first: char| first == '-' || first.is_ascii_digit());
                let parsing = if is_numeric { (text.len() + 8) * COMPARISON_BYTES } else { 0 };
                self.spend(parsing) && is_numeric && Value::parse(text).is_ok_and(|parsed| parsed == *number)
            }
            _ => self.allows(left, right) && left.is_some() && left == right,
        }
    }

    fn order(&mut self, left: Side<'_>, right: Side<'_>) -> Option<Ordering> {
        match (left?, right?) {
            (Value::Number(left), Value::Number(right)) => Some(left.cmp(right)),
            (Value::String(left), Value::String(right)) => {
                self.spend(left.len().min(right.len())).then(|| left.encode_utf16().cmp(right.encode_utf16()))
            }
            _ => None,
        }
    }

    fn is_in(&mut self, value: Side<'_>, list: Side<'_>) -> bool {
        self.spend(0) && items(list).is_some_and(|list| list.iter().any(|item| self.loosely_equal(value, Some(item))))
    }

    fn size(&mut self, value: Side<'_>) -> Option<usize> {
        let letters = || value?.as_str().filter(|text| self.spend(text.len())).map(|text| text.encode_utf16().count());
        items(value).map(<[_]>::len).or_else(letters)
    }
}

fn items(value: Side<'_>) -> Option<&[Value]> {
    Some(value?.as_array()?)
}
