//! Stands in front of the library's functions that could take unbounded time or memory.

use std::collections::HashSet;

use jsonata_core::evaluator::{EvaluatorError, HostFnResult};
use jsonata_core::functions::string::string;
use jsonata_core::value::{JValue, with_stack};

use super::bridge::{self, check_size, measure};
use super::regex;
use super::session::{Function, Invocation};
use crate::Number;

/// The operator `&`.
pub(super) const CONCATENATE: &str = "&";

/// Passes its argument on if it is within the limits of size and depth.
pub(super) const BOUNDED: &str = "[]";

/// Passes on what a step gives for one item, unless the steps of its path have together given too much.
pub(super) const GATHER: &str = "+";

/// The same for a step that is a whole variable, of which only what the next steps reach is counted. Its further
/// arguments are whether anything but field names follows, and those names.
pub(super) const REACH: &str = ">";

/// Passes on a path's result if it is within the limits, and starts its count afresh.
pub(super) const GATHERED: &str = "=";

/// Cuts an array down to the item that an index picks.
pub(super) const NARROW: &str = "#";

/// What the index is after that.
pub(super) const NARROWED: &str = "0";

/// For a function whose result is at most a few times the size of its argument, the session's
/// check of every result is enough.
const fn measured(name: &'static str, arity: usize) -> Function {
    Function { name, arity, apply: |call| call.delegate() }
}

pub(super) static FUNCTIONS: [Function; 23] = [
    Function { name: REACH, arity: usize::MAX, apply: reach },
    Function { name: GATHER, arity: 2, apply: |call| add_to_tally(call, measure(call.arg(0))?) },
    Function { name: GATHERED, arity: 2, apply: gathered },
    Function { name: NARROW, arity: 2, apply: |call| Ok(narrow(call.arg(0), call.arg(1))) },
    Function {
        name: NARROWED,
        arity: 1,
        apply: |call| Ok(whole(call.arg(0)).map_or(call.arg(0).clone(), |_| 0.into())),
    },
    Function { name: CONCATENATE, arity: 2, apply: concatenate },
    Function { name: BOUNDED, arity: 1, apply: |call| measure(call.arg(0)).map(|_| call.arg(0).clone()) },
    Function { name: "string", arity: 1, apply: stringify },
    Function { name: "pad", arity: 3, apply: pad },
    Function { name: "join", arity: 2, apply: join },
    Function { name: "distinct", arity: 1, apply: distinct },
    Function { name: "formatInteger", arity: 2, apply: format_integer },
    Function { name: "fromMillis", arity: 3, apply: |call| check_widths(call.args).and_then(|()| call.delegate()) },
    Function { name: "contains", arity: 2, apply: regex::contains },
    Function { name: "split", arity: 3, apply: regex::split },
    Function { name: "match", arity: 3, apply: regex::matches },
    Function { name: "replace", arity: 4, apply: regex::replace },
    measured("base64encode", 1),
    measured("encodeUrl", 1),
    measured("encodeUrlComponent", 1),
    measured("uppercase", 1),
    measured("lowercase", 1),
    measured("substring", 3),
];

fn add_to_tally(call: &Invocation<'_>, more: usize) -> HostFnResult {
    let mut gathered = call.session.gathered.borrow_mut();
    let bytes = gathered.entry(whole(call.arg(1))).or_default();
    *bytes += more;
    check_size(*bytes).map(|()| call.arg(0).clone())
}

fn reach(call: &Invocation<'_>) -> HostFnResult {
    /// What an item takes in JSON at the least, with its comma.
    const ITEM_BYTES: usize = 2;
    fn weigh(value: &JValue, names: &[JValue], goes_further: bool) -> Result<usize, EvaluatorError> {
        match (value, names) {
            (_, []) if goes_further => measure(value),
            (JValue::Array(items), _) => with_stack(|| items.iter().map(|item| weigh(item, names, goes_further)).sum()),
            (JValue::Object(members), [name, rest @ ..]) => {
                let member = name.as_str().and_then(|name| members.get(name));
                member.map_or(Ok(ITEM_BYTES), |member| weigh(member, rest, goes_further))
            }
            _ => Ok(ITEM_BYTES),
        }
    }
    add_to_tally(call, weigh(call.arg(0), call.args.get(3..).unwrap_or_default(), *call.arg(2) == JValue::Bool(true))?)
}

fn gathered(call: &Invocation<'_>) -> HostFnResult {
    call.session.gathered.borrow_mut().remove(&whole(call.arg(1)));
    measure(call.arg(0)).map(|_| call.arg(0).clone())
}

fn whole(value: &JValue) -> Option<i64> {
    Number::from_f64(value.as_f64()?)?.as_i64()
}

fn narrow(value: &JValue, index: &JValue) -> JValue {
    let Some(index) = whole(index) else { return value.clone() };
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    match crate::path::position(index, items.len()).and_then(|position| items.get(position)) {
        Some(_) if items.len() == 1 => value.clone(),
        _ if value.is_undefined() => JValue::Undefined,
        item => JValue::array(item.cloned().into_iter().collect()),
    }
}

fn to_text(value: &JValue) -> HostFnResult {
    if value.is_string() {
        return Ok(value.clone());
    }
    measure(value)?;
    Ok(string(value, None)?)
}

fn concatenate(call: &Invocation<'_>) -> HostFnResult {
    let (left, right) = (to_text(call.arg(0))?, to_text(call.arg(1))?);
    Ok(JValue::string([left.as_str().unwrap_or_default(), right.as_str().unwrap_or_default()].concat()))
}

fn stringify(call: &Invocation<'_>) -> HostFnResult {
    if let [value] = call.args {
        return to_text(value);
    }
    measure(call.args.first().unwrap_or(call.context))?;
    call.delegate()
}

fn check_length(length: f64) -> Result<(), EvaluatorError> {
    let length = Number::from_f64(length.abs().floor()).and_then(Number::as_i64);
    check_size(length.and_then(|length| length.try_into().ok()).unwrap_or(usize::MAX))
}

fn pad(call: &Invocation<'_>) -> HostFnResult {
    call.args.iter().filter_map(JValue::as_f64).try_for_each(check_length)?;
    call.delegate()
}

/// A Roman numeral has a letter for every thousand.
fn format_integer(call: &Invocation<'_>) -> HostFnResult {
    if call.args.iter().filter_map(JValue::as_str).any(|picture| picture.starts_with(['I', 'i'])) {
        check_length(call.arg(0).as_f64().or(call.context.as_f64()).unwrap_or_default() / 1000.0)?;
    }
    call.delegate()
}

/// A marker in a date's picture, such as `[Y,4]`, is padded to the width after its comma.
pub(super) fn check_widths(args: &[JValue]) -> Result<(), EvaluatorError> {
    let markers = args.iter().filter_map(JValue::as_str).flat_map(|picture| picture.split('['));
    let widths = markers.filter_map(|marker| {
        marker.split_once(']')?.0.rsplit_once(',')?.1.split('-').next()?.trim().parse::<f64>().ok()
    });
    check_length(widths.map(f64::abs).sum())
}

fn join(call: &Invocation<'_>) -> HostFnResult {
    let separators =
        call.arg(0).as_array().map_or(0, Vec::len).saturating_mul(call.arg(1).as_str().map_or(0, str::len));
    check_size(measure(call.arg(0))?.saturating_add(separators))?;
    call.delegate()
}

/// The library compares every pair of items.
fn distinct(call: &Invocation<'_>) -> HostFnResult {
    let [all @ JValue::Array(items)] = call.args else {
        return call.delegate();
    };
    measure(all)?;
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for item in items {
        if bridge::export(item)?.is_none_or(|value| seen.insert(value)) {
            kept.push(item.clone());
        }
    }
    Ok(if items.sequence && items.len() > 1 { JValue::sequence(kept) } else { JValue::array(kept) })
}
