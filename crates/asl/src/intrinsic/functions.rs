//! What each intrinsic function computes.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use base64::Engine;

use crate::digest::BASE64;
use crate::document::json_fault;
use crate::limits::{MAX_ENCODED_CHARS, MAX_RANGE_ITEMS};
use crate::random::JavaRandom;
use crate::{Array, Environment, JsonError, Number, Object, Value, digest, line_and_column};

/// The characters that a backslash may precede in a string argument.
pub(super) const ESCAPABLE: [char; 4] = ['\'', '{', '}', '\\'];

type Applied<T = Value> = Result<T, Fault>;

/// Why a function has no result.
pub(super) enum Fault {
    /// An argument is missing, or is of the wrong type or out of range. AWS does not say which.
    Arguments,
    /// `States.Format` has another number of values than of `{}`.
    FormatCount,
    DeepMerge,
    /// With an account of the fault and its place.
    NotJson(String),
    /// The arguments pass stepwell's limit on computed values.
    TooLarge,
}

impl Fault {
    /// AWS's words for it.
    pub(super) fn describe(&self, function: &str) -> String {
        match self {
            Self::Arguments => format!("Invalid arguments in {function}"),
            Self::FormatCount => {
                format!("Invalid arguments in {function}: number of arguments do not match the occurrences of {{}}.")
            }
            Self::DeepMerge => format!("Deep merge not supported in {function}"),
            Self::NotJson(error) => format!("Cannot convert String to Json in {function}, caused by: {error}"),
            Self::TooLarge => format!("Invalid arguments in {function}, caused by: the arguments are too large"),
        }
    }
}

#[derive(Debug)]
pub(super) struct Function {
    pub(super) name: &'static str,
    pub(super) arity: RangeInclusive<usize>,
    /// It may index its arguments, whose number has been checked.
    apply: fn(&[Value], &mut dyn Environment) -> Applied,
}

/// What any call costs, in the steps of [`Environment::charge`].
const STEPS_PER_CALL: usize = 8;

/// How many bytes of JSON a function reads or writes in one step.
const BYTES_PER_STEP: usize = 4;

impl Function {
    pub(super) fn call(&self, arguments: &[Value], env: &mut dyn Environment) -> Applied {
        if !self.arity.contains(&arguments.len()) {
            return Err(Fault::Arguments);
        }
        (self.apply)(arguments, env)
    }

    /// The work of a call with these arguments and this result.
    pub(super) fn steps(&self, arguments: &[Value], result: Option<&Value>) -> u64 {
        // These functions pass values on without reading them, so a loop over a large array stays cheap.
        let is_shallow = matches!(self.name, "States.Array" | "States.ArrayGetItem" | "States.ArrayLength");
        let bytes: usize = if is_shallow { 0 } else { arguments.iter().chain(result).map(Value::json_len).sum() };
        (STEPS_PER_CALL + arguments.len() + bytes / BYTES_PER_STEP) as u64
    }
}

const fn function(
    name: &'static str,
    arity: RangeInclusive<usize>,
    apply: fn(&[Value], &mut dyn Environment) -> Applied,
) -> Function {
    Function { name, arity, apply }
}

pub(super) static FUNCTIONS: [Function; 18] = [
    function("States.Array", 0..=usize::MAX, |args, _| Ok(args.to_vec().into())),
    function("States.ArrayContains", 2..=2, |args, _| Ok(array(&args[0])?.contains(&args[1]).into())),
    function("States.ArrayGetItem", 2..=2, |args, _| Ok(array(&args[0])?.get(count(&args[1])?).cloned().into())),
    function("States.ArrayLength", 1..=1, |args, _| Ok(array(&args[0])?.len().into())),
    function("States.ArrayPartition", 2..=2, |args, _| partition(array(&args[0])?, count(&args[1])?)),
    function("States.ArrayRange", 3..=3, |args, _| range(integer(&args[0])?, integer(&args[1])?, integer(&args[2])?)),
    function("States.ArrayUnique", 1..=1, |args, _| Ok(unique(array(&args[0])?))),
    function("States.Base64Decode", 1..=1, |args, _| base64_decode(short_text(&args[0])?)),
    function("States.Base64Encode", 1..=1, |args, _| Ok(BASE64.encode(short_text(&args[0])?).into())),
    function("States.Format", 1..=usize::MAX, |args, _| format(text(&args[0])?, &args[1..])),
    function("States.Hash", 2..=2, |args, _| hash(&args[0], text(&args[1])?)),
    function("States.JsonMerge", 3..=3, |args, _| merge(object(&args[0])?, object(&args[1])?, &args[2])),
    function("States.JsonToString", 1..=1, |args, _| Ok(args[0].to_json().into())),
    function("States.MathAdd", 2..=2, |args, _| add(int32(&args[0])?, int32(&args[1])?)),
    function("States.MathRandom", 2..=3, random),
    function("States.StringSplit", 2..=2, |args, _| Ok(split(text(&args[0])?, text(&args[1])?))),
    function("States.StringToJson", 1..=1, |args, _| parse(text(&args[0])?)),
    function("States.UUID", 0..=0, |_, env| Ok(env.random().uuid().into())),
];

fn array(value: &Value) -> Applied<&Array> {
    value.as_array().ok_or(Fault::Arguments)
}

fn object(value: &Value) -> Applied<&Object> {
    value.as_object().ok_or(Fault::Arguments)
}

fn text(value: &Value) -> Applied<&str> {
    value.as_str().ok_or(Fault::Arguments)
}

fn short_text(value: &Value) -> Applied<&str> {
    Some(text(value)?).filter(|text| text.chars().count() <= MAX_ENCODED_CHARS).ok_or(Fault::Arguments)
}

/// Rounds as Java does: halves go up, also below zero.
fn integer(value: &Value) -> Applied<i64> {
    let number = value.as_number().ok_or(Fault::Arguments)?;
    let rounded = || Number::from_f64((number.as_f64() + 0.5).floor())?.as_i64();
    number.as_i64().or_else(rounded).ok_or(Fault::Arguments)
}

fn int32(value: &Value) -> Applied<i32> {
    i32::try_from(integer(value)?).map_err(|_| Fault::Arguments)
}

fn add(left: i32, right: i32) -> Applied {
    left.checked_add(right).map(Value::from).ok_or(Fault::Arguments)
}

fn count(value: &Value) -> Applied<usize> {
    usize::try_from(integer(value)?).map_err(|_| Fault::Arguments)
}

fn partition(items: &[Value], size: usize) -> Applied {
    if size == 0 {
        return Err(Fault::Arguments);
    }
    Ok(Value::Array(items.chunks(size).map(|chunk| chunk.to_vec().into()).collect()))
}

fn range(first: i64, last: i64, step: i64) -> Applied {
    if step == 0 {
        return Err(Fault::Arguments);
    }
    let items: Array = std::iter::successors(Some(first), |item| item.checked_add(step))
        .take_while(|item| if step > 0 { *item <= last } else { *item >= last })
        .take(MAX_RANGE_ITEMS + 1)
        .map(Value::from)
        .collect();
    if items.len() > MAX_RANGE_ITEMS { Err(Fault::Arguments) } else { Ok(items.into()) }
}

/// Unlike `States.ArrayContains`, it tells `1` from `1.0`.
fn unique(items: &[Value]) -> Value {
    let mut seen = HashSet::new();
    Value::Array(items.iter().filter(|item| seen.insert(with_floats_marked(item))).cloned().collect())
}

/// A value in which no float equals an integer. Each number becomes a pair, and each array gets a tag to stay apart.
fn with_floats_marked(value: &Value) -> Value {
    match value {
        Value::Number(number) => vec![number.is_integer().into(), value.clone()].into(),
        Value::Array(items) => {
            Value::Array([Value::Null].into_iter().chain(items.iter().map(with_floats_marked)).collect())
        }
        Value::Object(object) => {
            Value::Object(object.iter().map(|(key, member)| (key, with_floats_marked(member))).collect())
        }
        _ => value.clone(),
    }
}

/// As in MIME, characters outside the alphabet are passed over.
fn base64_decode(encoded: &str) -> Applied {
    let significant = encoded.replace(|next: char| !next.is_ascii_alphanumeric() && !"+/=".contains(next), "");
    let bytes = BASE64.decode(significant).map_err(|_| Fault::Arguments)?;
    Ok(String::from_utf8_lossy(&bytes).as_ref().into())
}

fn format(template: &str, values: &[Value]) -> Applied {
    let mut values = values.iter();
    let mut out = String::with_capacity(template.len() + 32);
    let mut chars = template.chars().peekable();
    while let Some(next) = chars.next() {
        match next {
            '\\' => out.push(chars.next_if(|escaped| ESCAPABLE.contains(escaped)).unwrap_or(next)),
            '{' if chars.next_if_eq(&'}').is_some() => {
                write_as_java(values.next().ok_or(Fault::FormatCount)?, &mut out);
            }
            _ => out.push(next),
        }
    }
    if values.next().is_some() { Err(Fault::FormatCount) } else { Ok(out.into()) }
}

/// Java's `toString` of maps and lists: `{a=1, b=[x, y]}`.
fn write_as_java(value: &Value, out: &mut String) {
    let separator = |position| if position == 0 { "" } else { ", " };
    match value {
        Value::String(text) => out.push_str(text),
        Value::Array(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.push_str(separator(position));
                write_as_java(item, out);
            }
            out.push(']');
        }
        Value::Object(object) => {
            out.push('{');
            for (position, (key, member)) in object.iter().enumerate() {
                out.extend([separator(position), key, "="]);
                write_as_java(member, out);
            }
            out.push('}');
        }
        _ => value.write_json(out),
    }
}

fn hash(data: &Value, algorithm: &str) -> Applied {
    let data = data.to_text().into();
    digest::hex_digest(algorithm, short_text(&data)?).map(Value::from).ok_or(Fault::Arguments)
}

fn merge(base: &Object, overrides: &Object, deep: &Value) -> Applied {
    if deep.as_bool().ok_or(Fault::Arguments)? {
        return Err(Fault::DeepMerge);
    }
    Ok(base.merged(overrides).into())
}

/// The start can be drawn, and the end cannot.
fn random(args: &[Value], env: &mut dyn Environment) -> Applied {
    let start = integer(&args[0])?;
    let end = integer(&args[1])?;
    if start >= end {
        return Err(Fault::Arguments);
    }
    let width = end.abs_diff(start);
    let offset = match args.get(2) {
        Some(seed) => {
            let mut generator = JavaRandom::from_seed(integer(seed)? ^ env.seed_salt());
            if i32::try_from(width).is_ok() { generator.next_below(width) } else { scale(generator.next_f64(), width) }
        }
        None => scale(env.random().next_f64(), width),
    };
    Ok(start.saturating_add_unsigned(offset).into())
}

/// The integer below `width` that a fraction below 1 stands for.
fn scale(fraction: f64, width: u64) -> u64 {
    let scaled = Number::from_f64((fraction * Number::from(width).as_f64()).floor());
    scaled.and_then(|number| number.as_u64()).unwrap_or(0).min(width - 1)
}

fn split(text: &str, delimiters: &str) -> Value {
    let mut delimiters: Vec<char> = delimiters.chars().collect();
    delimiters.sort_unstable();
    let pieces = text.split(|next| delimiters.binary_search(&next).is_ok());
    Value::Array(pieces.filter(|piece| !piece.is_empty()).map(Value::from).collect())
}

fn parse(json: &str) -> Applied {
    if json.trim().is_empty() {
        return Ok(Value::Null);
    }
    Value::parse(json).map_err(|error| Fault::NotJson(explain(json, &error)))
}

/// AWS passes on the words of its JSON library, which is set not to quote the text.
fn explain(json: &str, error: &JsonError) -> String {
    const SOURCE: &str = "REDACTED (`StreamReadFeature.INCLUDE_SOURCE_IN_LOCATION` disabled)";

    let Some(fault) = json_fault(json) else { return error.to_string() };
    let problem = fault.message.lines().next().unwrap_or_default();
    let (line, column) = line_and_column(json, fault.span.start);
    format!("{problem}\n at [Source: {SOURCE}; line: {line}, column: {column}]")
}
