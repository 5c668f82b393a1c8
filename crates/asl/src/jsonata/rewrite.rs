//! Redirects parts of a syntax tree to our own functions.
//!
//! The library lets few of its functions be overridden and has no limit on memory, so the calls
//! themselves are renamed.

use jsonata_core::ast::{AstNode, BinaryOp, PathStep};

use super::guard::{BOUNDED, CONCATENATE, RANGE, REPEATED};
use super::regex;
use super::session::Host;
use super::tree::{Survey, for_each_child, is_plain};

/// Without a function to repeat them, fewer constructors than this cannot double a value to a
/// dangerous size. Leaving them unchecked keeps them on the library's fast path.
const HARMLESS_CONSTRUCTORS: usize = 16;

/// The library's functions that make a new array as long as their arguments.
const COPYING: [&str; 7] = ["append", "reverse", "shuffle", "sort", "zip", "split", "range"];

/// Rewrites `tree`, and lists the functions that it now needs.
pub(super) fn install_hosts(tree: &mut AstNode, survey: &Survey) -> Vec<Host> {
    let mut rewriter = Rewriter { survey, hosts: Vec::new(), repeating: false };
    rewriter.visit(tree);
    // Where the expression binds a function's name itself, ours is what the name means outside
    // that binding.
    let mut prelude: Vec<_> = survey.locals.iter().filter_map(|name| rewriter.outer_binding(name)).collect();
    if !prelude.is_empty() {
        prelude.push(take(tree));
        *tree = AstNode::Block(prelude);
    }
    rewriter.hosts
}

struct Rewriter<'a> {
    survey: &'a Survey,
    hosts: Vec<Host>,
    /// Whether the node in hand is evaluated once for each item or call.
    repeating: bool,
}

impl Rewriter<'_> {
    fn visit(&mut self, node: &mut AstNode) {
        let (outer, is_lambda) = (self.repeating, matches!(node, AstNode::Lambda { .. }));
        // A call after `~>`, even at the start of a path, is given one more argument, so it must stay as it is.
        let may_be_piped = matches!(node, AstNode::Binary { op: BinaryOp::ChainPipe, .. } | AstNode::Path { .. });
        for_each_child(node, &mut |child, same_context| {
            let repeating = outer || is_lambda || !same_context;
            let counted = repeating && copies(child) && !(may_be_piped && same_context);
            self.repeating = repeating;
            self.visit(child);
            if counted {
                *child = self.call(REPEATED, vec![take(child)]);
            }
        });
        self.repeating = outer;
        match node {
            AstNode::Function { name, args, is_builtin: true } if !self.survey.locals.contains(name) => {
                if let Some(alias) = self.install(name, true) {
                    *name = alias;
                    args.push(AstNode::Variable(String::new()));
                }
            }
            AstNode::Binary { op: BinaryOp::Concatenate, lhs, rhs } => {
                *node = self.call(CONCATENATE, vec![take(lhs), take(rhs)]);
            }
            AstNode::Binary { op: BinaryOp::Range, .. } => {
                *node = self.call(RANGE, vec![take(node)]);
            }
            AstNode::Lambda { params, body, .. } if self.survey.lambdas > 1 => {
                self.bound_captured(body, params);
            }
            AstNode::Regex { pattern, .. } => *pattern = regex::translate(pattern),
            AstNode::Array(items) | AstNode::ArrayGroup(items) => {
                for item in items {
                    self.bound(item);
                }
            }
            AstNode::Object(pairs) | AstNode::ObjectTransform { pattern: pairs, .. } => {
                for (_, value) in pairs {
                    self.bound(value);
                }
            }
            AstNode::Variable(name) if !self.survey.locals.contains(name) => {
                if let Some(alias) = self.install(name, false) {
                    *name = alias;
                }
            }
            AstNode::Path { steps } if !self.survey.looks_back => {
                for position in 1..steps.len() {
                    let mut counts = self.count_fields(&steps[position..]);
                    let step = &mut steps[position];
                    if step.stages.is_empty() {
                        self.count_flattened(&mut step.node);
                    }
                    if !counts.is_empty() {
                        counts.push(take(&mut step.node));
                        step.node = AstNode::Block(counts);
                    }
                }
            }
            _ => {}
        }
    }

    /// In `$a.$b.c`, the items of `$b.c` are copied for each item of `$a`, where no call can stand between. So
    /// they are looked up and counted beforehand.
    fn count_fields(&mut self, steps: &[PathStep]) -> Vec<AstNode> {
        let mut plain = steps.iter().take_while(|step| is_plain(step)).map(|step| &step.node);
        if !matches!(plain.next(), Some(AstNode::Variable(name)) if !name.is_empty()) {
            return Vec::new();
        }
        let fields = plain.take_while(|node| matches!(node, AstNode::Name(_) | AstNode::Wildcard)).count();
        (1..=fields).map(|last| self.call(RANGE, vec![AstNode::Path { steps: steps[..=last].to_vec() }])).collect()
    }

    /// An array that is a step's result is copied into the path's.
    fn count_flattened(&mut self, result: &mut AstNode) {
        match result {
            AstNode::FunctionApplication(inner) => self.count_flattened(inner),
            AstNode::Block(items) => {
                if let Some(last) = items.last_mut() {
                    self.count_flattened(last);
                }
            }
            _ => self.count_variable(result, RANGE),
        }
    }

    fn count_variable(&mut self, node: &mut AstNode, counter: &str) {
        let first = match &*node {
            AstNode::Path { steps } if steps.iter().all(|step| step.stages.is_empty()) => {
                steps.first().map(|step| &step.node)
            }
            other => Some(other),
        };
        if matches!(first, Some(AstNode::Variable(name)) if !name.is_empty()) {
            *node = self.call(counter, vec![take(node)]);
        }
    }

    /// Has the size of a constructor's part checked, if it might have grown.
    fn bound(&mut self, part: &mut AstNode) {
        if self.repeating {
            self.count_variable(part, REPEATED);
        }
        let can_repeat = self.survey.lambdas > 0 || self.survey.constructors > HARMLESS_CONSTRUCTORS;
        let can_be_large = matches!(
            part,
            AstNode::Variable(_)
                | AstNode::Path { .. }
                | AstNode::Function { .. }
                | AstNode::Call { .. }
                | AstNode::Block(_)
                | AstNode::Conditional { .. }
                | AstNode::Binary { op: BinaryOp::ChainPipe, .. }
        );
        if can_repeat && can_be_large {
            *part = self.call(BOUNDED, vec![take(part)]);
        }
    }

    /// A function that returns what it captured lets `$map` repeat one value, as a constructor can.
    fn bound_captured(&mut self, result: &mut AstNode, params: &[String]) {
        let is_captured = |node: &AstNode| matches!(node, AstNode::Variable(name) if !params.contains(name));
        match result {
            AstNode::Block(items) => {
                if let Some(last) = items.last_mut() {
                    self.bound_captured(last, params);
                }
            }
            AstNode::Conditional { then_branch, else_branch, .. } => {
                for branch in [then_branch].into_iter().chain(else_branch) {
                    self.bound_captured(branch, params);
                }
            }
            AstNode::Path { steps } if steps.first().is_some_and(|step| is_captured(&step.node)) => {
                self.bound(result);
            }
            _ if is_captured(result) => self.bound(result),
            _ => {}
        }
    }

    fn outer_binding(&mut self, name: &str) -> Option<AstNode> {
        let rhs = Box::new(AstNode::Variable(self.install(name, false)?));
        Some(AstNode::Binary { op: BinaryOp::ColonEqual, lhs: Box::new(AstNode::variable(name)), rhs })
    }

    fn call(&mut self, name: &str, args: Vec<AstNode>) -> AstNode {
        AstNode::Function { name: self.install(name, false).unwrap_or_default(), args, is_builtin: true }
    }

    /// The alias of our function `name`, if there is such a function.
    fn install(&mut self, name: &str, direct: bool) -> Option<String> {
        let host = Host::find(name, direct)?;
        if !self.hosts.iter().any(|known| known.function.name == name && known.direct == direct) {
            self.hosts.push(host);
        }
        Some(host.alias())
    }
}

fn copies(node: &AstNode) -> bool {
    match node {
        AstNode::Function { name, .. } => COPYING.contains(&name.as_str()),
        AstNode::Binary { op: BinaryOp::ChainPipe, rhs, .. } => copies(rhs),
        _ => false,
    }
}

fn take(node: &mut AstNode) -> AstNode {
    std::mem::replace(node, AstNode::Null)
}
