//! Converts between our values and the library's.
//!
//! The library's values cannot leave their thread, so each thread remembers the containers that it
//! has lately converted. A large variable is then converted once however many expressions read it,
//! and whatever an expression passes through comes back shared, with its 64-bit integers intact.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use jsonata_core::evaluator::EvaluatorError;
use jsonata_core::value::{JValue, with_stack};

use super::session::failure;
use crate::limits::{MAX_COMPUTED_BYTES, MAX_DEPTH};
use crate::{Number, Object, Text, Value};

/// Roughly how much a thread may remember: room for a few payloads of the largest size.
const REMEMBERED_BYTES: usize = 8 * 1024 * 1024;

/// Roughly what one value costs in memory on both sides.
const VALUE_BYTES: usize = 128;

/// Doubles up to this size are written as integers if they are whole.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_992.0;

thread_local! {
    static TWINS: RefCell<Twins> = RefCell::default();
}

/// Containers by their twin's address. Holding both of a pair keeps either address from being reused.
#[derive(Default)]
struct Twins {
    theirs: HashMap<usize, JValue>,
    ours: HashMap<usize, Value>,
    bytes: usize,
}

/// Forgets everything once too much is remembered. Call it between evaluations.
pub(super) fn trim() {
    TWINS.with_borrow_mut(|twins| {
        if twins.bytes > REMEMBERED_BYTES {
            *twins = Twins::default();
        }
    });
}

pub(super) fn import(value: &Value) -> JValue {
    TWINS.with_borrow_mut(|twins| twins.import(value, true))
}

/// Converts a value that no later expression will see.
pub(super) fn import_once(value: &Value) -> JValue {
    Twins::default().import(value, false)
}

/// Undefined and functions have no JSON form.
pub(super) fn export(value: &JValue) -> Result<Option<Value>, EvaluatorError> {
    measure(value)?;
    Ok(TWINS.with_borrow(|twins| twins.export(value)))
}

/// Roughly the length of the value's JSON. It stops with an error at the limits of size and depth.
pub(super) fn measure(value: &JValue) -> Result<usize, EvaluatorError> {
    let mut size = 0;
    TWINS.with_borrow(|twins| twins.measure(value, 0, &mut size))?;
    Ok(size)
}

pub(super) fn check_size(bytes: usize) -> Result<(), EvaluatorError> {
    if bytes > MAX_COMPUTED_BYTES { Err(out_of_memory()) } else { Ok(()) }
}

pub(super) fn out_of_memory() -> EvaluatorError {
    failure("Expression evaluation memory limit exceeded")
}

fn address(value: &JValue) -> Option<usize> {
    match value {
        JValue::Array(items) if !items.is_empty() => Some(items.as_ptr().addr()),
        JValue::Object(members) => Some(Rc::as_ptr(members).addr()),
        _ => None,
    }
}

impl Twins {
    fn import(&mut self, value: &Value, remember: bool) -> JValue {
        self.bytes += VALUE_BYTES;
        let our_address = match value {
            Value::Null => return JValue::Null,
            Value::Bool(flag) => return JValue::Bool(*flag),
            Value::Number(number) => return JValue::Number(number.as_f64()),
            Value::String(text) => {
                self.bytes += 2 * text.len();
                return JValue::string(text.as_str());
            }
            Value::Array(items) => items.address(),
            Value::Object(object) => object.address(),
        };
        if let Some(twin) = self.theirs.get(&our_address) {
            self.bytes -= VALUE_BYTES;
            return twin.clone();
        }
        let twin = with_stack(|| match value {
            Value::Object(object) => JValue::object(
                object.iter().map(|(key, member)| (key.as_str().to_owned(), self.import(member, remember))).collect(),
            ),
            _ => JValue::array(
                value
                    .as_array()
                    .map_or(&[][..], |items| items)
                    .iter()
                    .map(|item| self.import(item, remember))
                    .collect(),
            ),
        });
        // Empty arrays and objects may all have one address.
        if let Some(their_address) = address(&twin).filter(|_| remember && value.json_len() > 2) {
            self.theirs.insert(our_address, twin.clone());
            self.ours.insert(their_address, value.clone());
        }
        twin
    }

    fn original(&self, value: &JValue) -> Option<&Value> {
        self.ours.get(&address(value)?)
    }

    fn export(&self, value: &JValue) -> Option<Value> {
        if let Some(original) = self.original(value) {
            return Some(original.clone());
        }
        Some(match value {
            JValue::Null => Value::Null,
            JValue::Bool(flag) => (*flag).into(),
            JValue::Number(float) => export_number(*float),
            JValue::String(text) => (&**text).into(),
            JValue::Array(items) => {
                with_stack(|| Value::Array(items.iter().map(|item| self.export(item).unwrap_or_default()).collect()))
            }
            JValue::Object(members) => with_stack(|| {
                let members = members.iter().filter_map(|(key, member)| Some((Text::from(key), self.export(member)?)));
                Object::from_distinct(members.collect()).into()
            }),
            _ => return None,
        })
    }

    fn measure(&self, value: &JValue, depth: usize, size: &mut usize) -> Result<(), EvaluatorError> {
        let original = self.original(value);
        if depth + original.map_or(0, Value::depth) > MAX_DEPTH {
            return Err(failure(format!("The value is nested more than {MAX_DEPTH} levels deep")));
        }
        *size += match (original, value) {
            (Some(original), _) => original.json_len(),
            (None, JValue::String(text)) => text.len() + 3,
            (None, JValue::Array(items)) => {
                with_stack(|| items.iter().try_for_each(|item| self.measure(item, depth + 1, size)))?;
                2
            }
            (None, JValue::Object(members)) => {
                with_stack(|| members.values().try_for_each(|member| self.measure(member, depth + 1, size)))?;
                members.keys().map(|key| key.len() + 3).sum::<usize>() + 2
            }
            _ => 4,
        };
        check_size(*size)
    }
}

fn export_number(float: f64) -> Value {
    let Some(number) = Number::from_f64(float) else {
        return if float.is_nan() {
            "NaN"
        } else if float > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        }
        .into();
    };
    // Above the safe range, JavaScript prints the shortest digits that identify the double.
    let integer = if float.abs() <= MAX_SAFE_INTEGER { number.as_i64() } else { float.to_string().parse().ok() };
    integer.map_or(number.into(), Value::from)
}
