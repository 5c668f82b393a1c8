//! Redirects parts of a syntax tree to our own functions.
//!
//! The library lets few of its functions be overridden, so the calls themselves are renamed.

use jsonata_core::ast::{AstNode, BinaryOp, PathStep, Stage};

use super::guard::{CONCATENATE, NARROW, NARROWED};
use super::session::Host;
use super::tree::{Survey, for_each_child, is_plain, is_tuple_step, take};
use super::{growth, inputs, regex};

/// Rewrites `tree`, and lists the functions that it now needs.
pub(super) fn install_hosts(tree: &mut AstNode, survey: &Survey) -> Vec<Host> {
    let mut rewriter = Rewriter { survey, hosts: Hosts::default() };
    drop_chained_filters(tree);
    growth::insert_checks(tree, survey, &mut rewriter.hosts);
    rewriter.visit(tree, true);
    // Where the expression binds a function's name itself, ours is what the name means outside
    // that binding.
    let mut prelude: Vec<_> = survey.locals.iter().filter_map(|name| rewriter.outer_binding(name)).collect();
    if !prelude.is_empty() {
        prelude.push(take(tree));
        *tree = AstNode::Block(prelude);
    }
    rewriter.hosts.0
}

/// JSONata 2.0.6 ignores the filter in `x ~> $f()[0]`, where the library applies it.
fn drop_chained_filters(node: &mut AstNode) {
    for_each_child(node, &mut |child, _| drop_chained_filters(child));
    if let AstNode::Binary { op: BinaryOp::ChainPipe, rhs, .. } = node
        && let AstNode::Path { steps } = &mut **rhs
        && let [step @ PathStep { node: AstNode::Function { .. }, .. }] = &mut steps[..]
    {
        step.stages.retain(|stage| !matches!(stage, Stage::Filter(_)));
        if is_plain(step) {
            **rhs = take(&mut step.node);
        }
    }
}

/// The functions of ours that a tree calls.
#[derive(Default)]
pub(super) struct Hosts(Vec<Host>);

impl Hosts {
    /// A call of our function `name`.
    pub(super) fn call(&mut self, name: &str, args: Vec<AstNode>) -> AstNode {
        AstNode::Function { name: self.install(name, false).unwrap_or_default(), args, is_builtin: true }
    }

    /// The alias of our function `name`, if there is such a function.
    fn install(&mut self, name: &str, direct: bool) -> Option<String> {
        let host = Host::find(name, direct)?;
        if !self.0.iter().any(|known| known.function.name == name && known.direct == direct) {
            self.0.push(host);
        }
        Some(host.alias())
    }
}

struct Rewriter<'a> {
    survey: &'a Survey,
    hosts: Hosts,
}

impl Rewriter<'_> {
    /// At the `top` there is no context value.
    fn visit(&mut self, node: &mut AstNode, top: bool) {
        for_each_child(node, &mut |child, same_context| self.visit(child, top && same_context));
        match node {
            AstNode::Function { name, args, is_builtin: true } if !self.survey.locals.contains(name) => {
                if let Some(alias) = self.hosts.install(name, true) {
                    *name = alias;
                    args.push(AstNode::Variable(String::new()));
                }
            }
            AstNode::Variable(name) if !self.survey.locals.contains(name) => {
                if let Some(alias) = self.hosts.install(name, false) {
                    *name = alias;
                }
            }
            AstNode::Binary { op: BinaryOp::Concatenate, lhs, rhs } => {
                *node = self.hosts.call(CONCATENATE, vec![take(lhs), take(rhs)]);
            }
            AstNode::Regex { pattern, .. } => *pattern = regex::translate(pattern),
            // Among bindings, which a sort passes on, an index counts in the whole stream.
            AstNode::Path { steps }
                if !steps.iter().any(|it| is_tuple_step(it) || matches!(it.node, AstNode::Sort { .. })) =>
            {
                for (position, step) in steps.iter_mut().enumerate() {
                    // A call that starts a path is made for each item of the context, as a variable is not.
                    match &step.node {
                        AstNode::Variable(name) if position == 0 && top && !name.is_empty() => self.narrow(step),
                        AstNode::Name(_) if position > 0 => self.narrow(step),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// The library asks every item of `$rows[$n]` whether it is the one. This leaves it only that one to ask.
    fn narrow(&mut self, step: &mut PathStep) {
        let Some(Stage::Filter(index)) = step.stages.first_mut() else { return };
        if inputs::plain_path(index).is_some_and(|names| !names[0].is_empty()) {
            step.node = self.hosts.call(NARROW, vec![take(&mut step.node), (**index).clone()]);
            **index = self.hosts.call(NARROWED, vec![take(index)]);
        }
    }

    fn outer_binding(&mut self, name: &str) -> Option<AstNode> {
        let rhs = Box::new(AstNode::Variable(self.hosts.install(name, false)?));
        Some(AstNode::Binary { op: BinaryOp::ColonEqual, lhs: Box::new(AstNode::variable(name)), rhs })
    }
}
