//! The little that is certain of JSONata from its text.

use stepwell_asl::Value;

const OPERATORS: [char; 6] = ['+', '-', '*', '/', '%', '('];

/// The expression between `{%` and `%}`.
pub(super) fn source(json: &Value) -> Option<&str> {
    Some(json.as_str()?.strip_prefix("{%")?.strip_suffix("%}")?.trim())
}

/// The names in `$variable.a.b`, if the text is no more than that.
pub(super) fn path(text: &str) -> Option<Vec<&str>> {
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let names: Vec<_> = text.strip_prefix('$')?.split('.').collect();
    names.iter().all(is_name).then_some(names)
}

/// The variables without which an expression in this field of a state has no value.
pub(super) fn needed_variables<'a>(state: &'a Value, field: &str) -> Vec<&'a str> {
    let mut steps = field.split(['/', '[']);
    let written = steps.try_fold(state, |json, step| match json.as_array() {
        Some(items) => items.get(step.strip_suffix(']')?.parse::<usize>().ok()?),
        None => json.get(step),
    });
    let (mut pending, mut needed) = (Vec::from_iter(written), Vec::new());
    while let Some(json) = pending.pop() {
        match json {
            Value::Array(items) => pending.extend(items.iter()),
            Value::Object(members) => pending.extend(members.iter().map(|(_, member)| member)),
            _ => needed.extend(source(json).and_then(operands).into_iter().flatten()),
        }
    }
    needed
}

/// The variables of an expression that is only arithmetic on paths and numbers.
/// Anything else, such as a call or a condition, may do without one that is not set.
fn operands(source: &str) -> Option<Vec<&str>> {
    let is_call = |(at, _): (usize, &str)| source[..at].trim_end().ends_with(|last: char| !OPERATORS.contains(&last));
    if source.contains("/*") || source.match_indices('(').any(is_call) {
        return None;
    }
    let terms = source.split(|letter| letter == ')' || OPERATORS.contains(&letter)).map(str::trim);
    let paths = terms.filter(|term| !term.is_empty() && term.parse::<f64>().is_err());
    paths.map(|term| path(term)?.first().copied()).collect()
}
