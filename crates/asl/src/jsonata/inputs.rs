//! Which parts of the variables an expression can reach, so that only those are converted.

use std::collections::BTreeMap;

use jsonata_core::ast::{AstNode, PathStep};
use jsonata_core::evaluator::Context;
use jsonata_core::value::JValue;

use super::tree::{Survey, for_each_child, is_plain};
use super::{bridge, session};
use crate::{Scope, Text, Value};

const STATES: &str = "states";
const STATES_FIELDS: [&str; 4] = ["input", "result", "errorOutput", "context"];

/// The variables that an expression names.
#[derive(Debug, Clone)]
pub(super) struct Inputs {
    needs: BTreeMap<Text, Need>,
    /// Those that it does not bind itself and that are not functions.
    free: Vec<Text>,
}

/// How much of a value is reached.
#[derive(Debug, Clone, Default)]
struct Need {
    whole: bool,
    fields: BTreeMap<Text, Need>,
}

impl Inputs {
    pub(super) fn of(tree: &mut AstNode, survey: &Survey) -> Self {
        let mut root = Need::default();
        root.gather(tree);
        let mut needs = root.fields;
        needs.remove("");
        for need in needs.values_mut() {
            need.whole |= survey.looks_back;
        }
        let is_free =
            |name: &&Text| **name != STATES && !survey.locals.contains(name.as_str()) && !session::is_function(name);
        Self { free: needs.keys().filter(is_free).cloned().collect(), needs }
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.free.iter().map(Text::as_str)
    }

    /// Every name that a workflow variable could give a meaning to.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.needs.keys().map(Text::as_str)
    }

    pub(super) fn reads_context(&self) -> bool {
        self.needs.get(STATES).is_some_and(|need| need.whole || need.fields.contains_key("context"))
    }

    pub(super) fn states_fields(&self) -> impl Iterator<Item = &str> {
        self.needs.get(STATES).into_iter().flat_map(|need| need.fields.keys().map(Text::as_str))
    }

    pub(super) fn bind(&self, scope: &Scope<'_>, context: &mut Context) {
        for (name, need) in &self.needs {
            if *name == STATES {
                let fields = STATES_FIELDS.into_iter().filter_map(|field| {
                    let need = if need.whole { need } else { need.fields.get(field)? };
                    Some((field.to_owned(), need.import(&states_field(field, scope)?)))
                });
                context.bind(STATES.to_owned(), JValue::object(fields.collect()));
            } else if let Some(value) = scope.env.variable(name) {
                let value = need.import(&value);
                // A variable hides a function of its name, which the tree now knows by an alias.
                if let Some(host) = session::Host::find(name, false) {
                    context.bind(host.alias(), value.clone());
                }
                context.bind(name.as_str().to_owned(), value);
            }
        }
    }
}

impl Need {
    fn gather(&mut self, node: &mut AstNode) {
        let names = match &*node {
            AstNode::Variable(name) => vec![name.into()],
            AstNode::Path { steps } => leading_names(steps),
            _ => Vec::new(),
        };
        let starts_at_variable = !names.is_empty();
        if starts_at_variable {
            names.into_iter().fold(&mut *self, |need, name| need.fields.entry(name).or_default()).whole = true;
        }
        for_each_child(node, &mut |child, is_first_step| {
            if !(starts_at_variable && is_first_step) {
                self.gather(child);
            }
        });
    }

    fn import(&self, value: &Value) -> JValue {
        match value {
            Value::Object(object) if !self.whole => {
                let fields = self.fields.iter();
                JValue::object(
                    fields
                        .filter_map(|(name, need)| Some((name.as_str().to_owned(), need.import(object.get(name)?))))
                        .collect(),
                )
            }
            _ => bridge::import(value),
        }
    }
}

/// The variable that a path starts at and the fields that follow, up to the first filter or other step.
fn leading_names(steps: &[PathStep]) -> Vec<Text> {
    let mut names = Vec::new();
    for step in steps {
        match (&step.node, names.is_empty()) {
            (AstNode::Variable(name), true) | (AstNode::Name(name), false) => {
                names.push(name.into());
            }
            _ => break,
        }
        if !is_plain(step) {
            break;
        }
    }
    names
}

/// The names in `$variable.a.b`, if the whole tree is no more than that.
pub(super) fn plain_path(tree: &AstNode) -> Option<Vec<Text>> {
    match tree {
        AstNode::Variable(name) => Some(vec![name.into()]),
        AstNode::Path { steps } if steps.iter().all(is_plain) => {
            Some(leading_names(steps)).filter(|names| names.len() == steps.len())
        }
        _ => None,
    }
}

/// The value of a plain path that passes through objects only. The rest is for the evaluator.
pub(super) fn follow(names: &[Text], scope: &Scope<'_>) -> Option<Value> {
    let (start, fields) = match names {
        [variable, rest @ ..] if *variable != STATES => (scope.env.variable(variable)?, rest),
        [_, field, rest @ ..] => (states_field(field, scope)?, rest),
        _ => return None,
    };
    fields.iter().try_fold(&start, |value, field| value.get(field)).cloned()
}

fn states_field(field: &str, scope: &Scope<'_>) -> Option<Value> {
    match field {
        "input" => Some(scope.data.clone()),
        "result" => scope.result.cloned(),
        "errorOutput" => scope.error_output.cloned(),
        "context" => Some(scope.env.context()),
        _ => None,
    }
}
