//! The functions that AWS adds to JSONata, and those that must use the execution's time and chance.

use jsonata_core::evaluator::HostFnResult;
use jsonata_core::value::JValue;

use super::bridge;
use super::session::{Function, Invocation, failure};
use crate::limits::MAX_SEQUENCE_ITEMS;
use crate::random::java_first_double;
use crate::{Number, Value, digest};

pub(super) static FUNCTIONS: [Function; 11] = [
    Function { name: "partition", arity: 2, apply: partition },
    Function { name: "range", arity: 3, apply: range },
    Function { name: "hash", arity: 2, apply: hash },
    Function { name: "parse", arity: 1, apply: parse },
    Function { name: "uuid", arity: 0, apply: |call| Ok(JValue::string(call.session.random.borrow_mut().uuid())) },
    Function { name: "random", arity: 1, apply: random },
    Function { name: "shuffle", arity: 1, apply: shuffle },
    Function { name: "millis", arity: 0, apply: |call| Ok(millis(call)) },
    Function { name: "now", arity: 2, apply: |call| format_now(call, call.args) },
    Function { name: "toMillis", arity: 2, apply: to_millis },
    Function { name: "eval", arity: 0, apply: |_| Err(failure("T1006: Attempted to invoke a non-function")) },
];

/// AWS rounds a fraction down where it needs an integer.
fn integer(call: &Invocation<'_>, position: usize) -> Result<i64, jsonata_core::evaluator::EvaluatorError> {
    Number::from_f64(call.number(position)?.floor()).and_then(Number::as_i64).ok_or_else(|| call.mismatch(position))
}

fn partition(call: &Invocation<'_>) -> HostFnResult {
    let items = match call.arg(0) {
        JValue::Undefined => return Ok(JValue::Undefined),
        JValue::Array(items) => &items[..],
        single => std::slice::from_ref(single),
    };
    let size = if call.arg(1).is_undefined() {
        items.len()
    } else {
        usize::try_from(integer(call, 1)?).map_err(|_| call.mismatch(1))?
    };
    if items.is_empty() || size == 0 {
        return Ok(JValue::Undefined);
    }
    Ok(JValue::array(items.chunks(size).map(|chunk| JValue::array(chunk.to_vec())).collect()))
}

/// The result is a sequence: a bare number if there is one item, and undefined if there is none.
fn range(call: &Invocation<'_>) -> HostFnResult {
    if call.arg(0).is_undefined() || call.arg(1).is_undefined() {
        return Ok(JValue::Undefined);
    }
    let (first, last) = (integer(call, 0)?, integer(call, 1)?);
    let step = if call.arg(2).is_undefined() { 1 } else { integer(call, 2)? };
    let items: Vec<_> = std::iter::successors(Some(first), |item| item.checked_add(step))
        .take_while(|item| (step > 0 && *item <= last) || (step < 0 && *item >= last))
        .take(MAX_SEQUENCE_ITEMS + 1)
        .map(JValue::from_i64)
        .collect();
    if items.len() > MAX_SEQUENCE_ITEMS {
        return Err(bridge::out_of_memory());
    }
    Ok(JValue::sequence(items).unwrap_sequence())
}

fn hash(call: &Invocation<'_>) -> HostFnResult {
    let (subject, algorithm) =
        if call.args.len() == 1 { (call.context, call.text(0)?) } else { (call.arg(0), call.text(1)?) };
    if subject.is_undefined() {
        return Ok(JValue::Undefined);
    }
    let hex = digest::hex_digest(algorithm, subject.as_str().ok_or_else(|| call.mismatch(0))?);
    hex.map(JValue::string)
        .ok_or_else(|| failure(format!("D3137: Hash algorithm '{algorithm}' must be one of {}", digest::ALGORITHMS)))
}

fn parse(call: &Invocation<'_>) -> HostFnResult {
    match call.args.first().unwrap_or(call.context) {
        JValue::Undefined => Ok(JValue::Undefined),
        JValue::String(json) => {
            let value = Value::parse(json).map_err(|error| failure(format!("D3137: Invalid JSON: {error}")))?;
            Ok(bridge::import_once(&value))
        }
        _ => Err(call.mismatch(0)),
    }
}

fn random(call: &Invocation<'_>) -> HostFnResult {
    Ok(JValue::Number(if call.arg(0).is_undefined() {
        call.session.random.borrow_mut().next_f64()
    } else {
        java_first_double(integer(call, 0)?)
    }))
}

fn shuffle(call: &Invocation<'_>) -> HostFnResult {
    let Some(items) = call.arg(0).as_array() else {
        return call.delegate();
    };
    let mut items = items.clone();
    items.sort_by_cached_key(|_| call.session.random.borrow_mut().next_u64());
    Ok(JValue::array(items))
}

fn millis(call: &Invocation<'_>) -> JValue {
    JValue::from_i64(call.session.now.millis())
}

fn format_now(call: &Invocation<'_>, picture_and_zone: &[JValue]) -> HostFnResult {
    super::guard::check_widths(picture_and_zone)?;
    call.call(&JValue::builtin("fromMillis"), &[&[millis(call)], picture_and_zone].concat())
}

/// JSONata takes the components that come before a picture's first from the present time. The
/// library would read the wall clock for them, so they are put in front of the text here.
fn to_millis(call: &Invocation<'_>) -> HostFnResult {
    const COMPONENTS: [(&str, &str); 7] = [
        ("YX", "[Y0001]|"),
        ("Md", "[M01]|"),
        ("D", "[D01]|"),
        ("HhP", "[H01]|"),
        ("m", "[m01]|"),
        ("s", "[s01]|"),
        ("f", ""),
    ];
    let [JValue::String(text), JValue::String(picture)] = call.args else {
        return call.delegate();
    };
    let markers = picture.replace("[[", "");
    let present: String = markers.split('[').skip(1).filter_map(|marker| marker.trim_start().chars().next()).collect();
    let first = COMPONENTS.iter().position(|(letters, _)| present.contains(|letter| letters.contains(letter)));
    let missing: String = COMPONENTS[..first.unwrap_or(0)].iter().map(|(_, marker)| *marker).collect();
    if missing.is_empty() {
        return call.delegate();
    }
    let supplied = format_now(call, &[JValue::string(missing.as_str())])?;
    let text = format!("{}{text}", supplied.as_str().unwrap_or_default());
    call.call(&JValue::builtin("toMillis"), &[JValue::string(text), JValue::string(missing + picture)])
}
