//! Readies a tree for compiling: fills placeholders, and reports what has no JSON form.

use super::field::Report;
use crate::diagnostic::code;
use crate::document::{Content, Member, Node, placeholders, substitute, take_overridden};
use crate::{Diagnostic, Severity, Text, Value};

/// Fields that hold the user's own data, in which no key has a meaning.
const PAYLOADS: [&str; 9] =
    ["Arguments", "Assign", "BatchInput", "ItemSelector", "Items", "Output", "Parameters", "Result", "ResultSelector"];

/// What a node is, as far as filling needs to know.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Structure,
    States,
    /// A field that takes a number or a boolean, so a placeholder's value sheds its quotes.
    Setting,
    Payload,
}

impl Role {
    fn of_member(self, key: &str) -> Self {
        let is_setting = key.ends_with("Seconds")
            || ["Max", "Numeric", "Boolean", "Is", "Tolerated", "Backoff", "End"]
                .iter()
                .any(|start| key.starts_with(start));
        match self {
            Self::Payload => Self::Payload,
            Self::States => Self::Structure,
            _ if key == "States" => Self::States,
            _ if PAYLOADS.contains(&key) => Self::Payload,
            _ if is_setting => Self::Setting,
            _ => Self::Structure,
        }
    }
}

/// Returns whether a placeholder was filled.
pub(super) fn fill(node: &mut Node, report: &Report<'_>) -> bool {
    let mut filler = Filler { report, changed: false };
    filler.visit(node, Role::Structure);
    filler.changed
}

struct Filler<'a> {
    report: &'a Report<'a>,
    changed: bool,
}

impl Filler<'_> {
    fn visit(&mut self, node: &mut Node, role: Role) {
        if let Some(tag) = &node.tag {
            let hint = "only a CloudFormation template can resolve a tag; in a file of its own, write a ${placeholder}";
            let fault =
                Diagnostic::error(code::INVALID_YAML, format!("The tag !{tag} has no meaning here"), node.span.clone());
            self.report.add(fault.with_hint(hint.to_owned()));
        }
        let sheds_quotes = role == Role::Setting || matches!(node.content, Content::Unquoted(_));
        match &mut node.content {
            Content::Scalar(Value::String(text)) | Content::Unquoted(text) => {
                if self.replace(text) {
                    let value = Value::parse(text)
                        .ok()
                        .filter(|value| sheds_quotes && value.depth() <= crate::limits::MAX_DOCUMENT_DEPTH);
                    *node = Node::from_value(&value.unwrap_or_else(|| text.clone().into()), &node.span);
                }
            }
            Content::Scalar(_) => {}
            Content::Array(items) => items.iter_mut().for_each(|item| self.visit(item, role)),
            Content::Object(members) => {
                for member in members.iter_mut() {
                    self.replace(&mut member.key);
                    self.visit(&mut member.value, role.of_member(&member.key));
                }
                // A repeated state is an error, which the compiler reports.
                if role != Role::States {
                    self.drop_repeats(members);
                }
            }
        }
    }

    fn replace(&mut self, text: &mut Text) -> bool {
        let values = &self.report.options.substitutions;
        let known = !values.is_empty() && placeholders(text).any(|placeholder| values.contains_key(placeholder.name));
        if known {
            *text = substitute(text, |name| values.get(name)).into();
            self.changed = true;
        }
        known
    }

    fn drop_repeats(&self, members: &mut Vec<Member>) {
        for member in take_overridden(members, |member| member.key.clone()) {
            let message = format!("The key '{}' is given again further on, so this value is ignored", member.key);
            let fault = Diagnostic::error(code::DUPLICATE_KEY, message, member.key_span);
            self.report
                .advise(Diagnostic { severity: Severity::Warning, ..fault }.with_hint("remove one of them".to_owned()));
        }
    }
}
