//! The transitions of a flow, and their labels.

use std::collections::HashMap;

use stepwell_asl::{Flow, Object, Program, StateId, StateKind, Value};

use crate::text::printable;
use crate::written::{Written, list};

const MOST_LINES: usize = 3;
const MOST_LETTERS: usize = 40;

/// A transition. `None` is the flow's start as a source, and its end as a target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub(super) from: Option<StateId>,
    pub(super) to: Option<StateId>,
    pub(super) is_catch: bool,
}

/// A step, and each rule or catcher that takes it.
#[derive(Debug)]
pub(super) struct Edge {
    pub(super) step: Step,
    pub(super) reasons: Vec<String>,
}

impl Edge {
    /// The reasons, cut to fit a picture.
    pub(super) fn label(&self) -> Vec<String> {
        let shown = if self.reasons.len() > MOST_LINES { MOST_LINES - 1 } else { self.reasons.len() };
        let rest = (shown < self.reasons.len()).then(|| format!("and {} more", self.reasons.len() - shown));
        self.reasons.iter().take(shown).map(|reason| shorten(reason)).chain(rest).collect()
    }
}

/// Keeps the last part of each dotted name, and then as much as fits.
fn shorten(reason: &str) -> String {
    if reason.chars().count() <= MOST_LETTERS {
        return reason.to_owned();
    }
    let last_part = |word: &str| {
        let name = word.trim_start_matches('(');
        let is_dotted_name =
            name.starts_with(|first: char| first == '$' || first.is_alphabetic()) && !name.contains(['(', '"', '\'']);
        let last = name.rsplit_once('.').filter(|(before, _)| is_dotted_name && *before != "$");
        last.map_or(word.to_owned(), |(_, last)| format!("{}…{last}", &word[..word.len() - name.len()]))
    };
    let short = reason.split(' ').map(last_part).collect::<Vec<_>>().join(" ");
    short.chars().take(MOST_LETTERS).chain(short.chars().nth(MOST_LETTERS).map(|_| '…')).collect()
}

/// A Fail state leads nowhere, and only the top level has an End to lead to.
pub(super) fn edges(program: &Program, written: &Written, flow: &Flow) -> Vec<Edge> {
    let (mut edges, mut positions) = (Vec::new(), HashMap::new());
    let mut add = |from, to, is_catch, reason: Option<&str>| {
        let step = Step { from, to, is_catch };
        let position = *positions.entry(step).or_insert_with(|| {
            edges.push(Edge { step, reasons: Vec::new() });
            edges.len() - 1
        });
        edges[position].reasons.extend(reason.map(printable));
    };
    add(None, Some(flow.start), false, None);
    for &id in &flow.states {
        let state = &program[id];
        match &state.kind {
            StateKind::Choice(choice) => {
                for (rule, json) in choice.rules.iter().zip(list(written.json(id), "Choices")) {
                    add(Some(id), Some(rule.next), false, Some(&condition(json)));
                }
                choice.default.iter().for_each(|(next, _)| add(Some(id), Some(*next), false, Some("Default")));
            }
            StateKind::Fail(_) => {}
            _ if state.next.is_none() && state.parent.is_some() => {}
            _ => add(Some(id), state.next, false, None),
        }
        for catcher in &state.catchers {
            catcher.errors.iter().for_each(|error| add(Some(id), Some(catcher.next), true, Some(error)));
        }
    }
    edges
}

/// A Choice rule as a programmer would write it.
fn condition(rule: &Value) -> String {
    if let Some(expression) = rule.get("Condition").map(Value::to_text) {
        let inner = expression.trim_start_matches("{%").trim_end_matches("%}").replace("$states.input.", "");
        return inner.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    if let Some(negated) = rule.get("Not") {
        return format!("not ({})", condition(negated));
    }
    for (key, word) in [("And", " and "), ("Or", " or ")] {
        let part = |part: &Value| {
            if part.get("And").or(part.get("Or")).is_some() {
                format!("({})", condition(part))
            } else {
                condition(part)
            }
        };
        if rule.get(key).is_some() {
            return list(rule, key).iter().map(part).collect::<Vec<_>>().join(word);
        }
    }
    let test =
        rule.as_object().into_iter().flat_map(Object::iter).find_map(|(operator, operand)| test(operator, operand));
    format!("{} {}", rule.get("Variable").and_then(Value::as_str).unwrap_or_default(), test.unwrap_or_default())
}

fn test(operator: &str, operand: &Value) -> Option<String> {
    if let Some(kind) = operator.strip_prefix("Is") {
        let not = if operand.as_bool() == Some(false) { "not " } else { "" };
        return Some(format!("is {not}{}", kind.to_lowercase()));
    }
    let signs = [
        ("LessThanEquals", "≤"),
        ("GreaterThanEquals", "≥"),
        ("LessThan", "<"),
        ("GreaterThan", ">"),
        ("Equals", "="),
        ("Matches", "matches"),
    ];
    let (_, sign) = signs.iter().find(|(name, _)| operator.contains(name))?;
    Some(if operator.ends_with("Path") { format!("{sign} {}", operand.to_text()) } else { format!("{sign} {operand}") })
}
