//! Walks a syntax tree, and finds what AWS refuses in one.

use std::collections::{HashMap, HashSet};

use jsonata_core::ast::{AstNode, BinaryOp, PathStep, Stage};
use jsonata_core::value::with_stack;

use super::Refusal;

/// Visits each child, and says whether it is evaluated against the same context value as `node`.
pub(super) fn for_each_child(node: &mut AstNode, visit: &mut dyn FnMut(&mut AstNode, bool)) {
    with_stack(|| match node {
        AstNode::Path { steps } => {
            for (position, step) in steps.iter_mut().enumerate() {
                visit(&mut step.node, position == 0);
                for stage in &mut step.stages {
                    if let Stage::Filter(filter) = stage {
                        visit(filter, false);
                    }
                }
            }
        }
        AstNode::Binary { lhs, rhs, .. } => {
            visit(lhs, true);
            visit(rhs, true);
        }
        AstNode::Unary { operand: child, .. }
        | AstNode::Lambda { body: child, .. }
        | AstNode::FunctionApplication(child) => {
            visit(child, true);
        }
        AstNode::Function { args: items, .. }
        | AstNode::Array(items)
        | AstNode::ArrayGroup(items)
        | AstNode::Block(items) => {
            for item in items {
                visit(item, true);
            }
        }
        AstNode::Call { procedure, args } => {
            [&mut **procedure].into_iter().chain(args).for_each(|child| visit(child, true));
        }
        AstNode::Object(pairs) => {
            pairs.iter_mut().flat_map(|(key, value)| [key, value]).for_each(|child| visit(child, true));
        }
        AstNode::ObjectTransform { input, pattern } => {
            visit(input, true);
            pattern.iter_mut().flat_map(|(key, value)| [key, value]).for_each(|child| visit(child, false));
        }
        AstNode::Conditional { condition, then_branch, else_branch } => {
            [condition, then_branch].into_iter().chain(else_branch).for_each(|child| visit(child, true));
        }
        AstNode::Sort { input, terms } => {
            visit(input, true);
            for (term, _) in terms {
                visit(term, false);
            }
        }
        AstNode::Transform { location, update, delete } => {
            [location, update].into_iter().chain(delete).for_each(|child| visit(child, false));
        }
        _ => {}
    });
}

/// Whether a step neither filters nor binds.
pub(super) fn is_plain(step: &PathStep) -> bool {
    step.stages.is_empty() && !is_tuple_step(step)
}

/// Whether a step works on a stream of items that carry bindings.
pub(super) fn is_tuple_step(step: &PathStep) -> bool {
    step.is_tuple || step.focus.is_some() || step.index_var.is_some() || step.ancestor_label.is_some()
}

/// Whether the node's result may hold part of a variable other than its `own`.
pub(super) fn passes_on_a_variable(node: &mut AstNode, own: &[String]) -> bool {
    match node {
        AstNode::Variable(name) => !name.is_empty() && !own.contains(name),
        // A callback's later parameters include the whole array.
        AstNode::Lambda { params, body, .. } => {
            passes_on_a_variable(body, &[own, &params[..params.len().min(2)]].concat())
        }
        AstNode::Binary { op, .. } if !matches!(op, BinaryOp::ChainPipe | BinaryOp::ColonEqual) => false,
        _ => {
            let mut found = false;
            for_each_child(node, &mut |child, _| found = found || passes_on_a_variable(child, own));
            found
        }
    }
}

/// The result of a tail call keeps a sequence of one wrapped, which any check around it would undo.
pub(super) fn ends_in_call(node: &AstNode) -> bool {
    match node {
        AstNode::Block(items) => items.last().is_some_and(ends_in_call),
        AstNode::Conditional { then_branch, else_branch, .. } => {
            ends_in_call(then_branch) || else_branch.as_deref().is_some_and(ends_in_call)
        }
        _ => matches!(node, AstNode::Function { .. } | AstNode::Call { .. }),
    }
}

pub(super) fn take(node: &mut AstNode) -> AstNode {
    std::mem::replace(node, AstNode::Null)
}

/// Facts about a whole expression.
#[derive(Default)]
pub(super) struct Survey {
    /// The names that it binds anywhere.
    pub(super) locals: HashSet<String>,
    /// Whether `%` or `@` lets a path look back at what it has stepped through.
    pub(super) looks_back: bool,
    pub(super) lambdas: usize,
    /// The parameters of each function that it binds to a name, unless that ends in a call or the name is bound again.
    pub(super) parameters: HashMap<String, Vec<String>>,
    /// Whether a function may return a value that it was not given.
    pub(super) captures: bool,
    /// How many arrays and objects it spells out.
    pub(super) constructors: usize,
    refusal: Option<Refusal>,
}

impl Survey {
    pub(super) fn of(tree: &mut AstNode) -> Result<Self, Refusal> {
        let mut survey = Self::default();
        survey.visit(tree, true);
        survey.refusal.take().map_or(Ok(survey), Err)
    }

    /// At the `top` there is no context value, since AWS passes data only in variables.
    fn visit(&mut self, node: &mut AstNode, top: bool) {
        match &*node {
            AstNode::Name(name) if top => self.refuse_at_top(name),
            AstNode::Variable(name) if top && name.is_empty() => self.refuse_at_top("$"),
            AstNode::Wildcard if top => self.refuse_at_top("*"),
            AstNode::Descendant if top => self.refuse_at_top("**"),
            AstNode::ParentVariable(_) => {
                self.refuse(Refusal::Unsupported("Reference to '$$' is not supported.".to_owned()));
            }
            AstNode::Binary { op: BinaryOp::Coalesce | BinaryOp::Default, .. } => {
                self.refuse(Refusal::Syntax("The operators ?? and ?: are not in JSONata 2.0.6".to_owned()));
            }
            AstNode::Binary { op: BinaryOp::ColonEqual, lhs, rhs } => {
                if let AstNode::Variable(name) = &**lhs
                    && self.bind(name)
                    && let AstNode::Lambda { params, body, .. } = &**rhs
                    && !ends_in_call(body)
                {
                    self.parameters.insert(name.clone(), params.clone());
                }
            }
            AstNode::Lambda { params, .. } => {
                self.lambdas += 1;
                for name in params {
                    self.bind(name);
                }
            }
            AstNode::Path { steps } => {
                for step in steps {
                    self.looks_back |= step.focus.is_some();
                    step.focus.iter().chain(&step.index_var).for_each(|name| _ = self.bind(name));
                }
            }
            AstNode::Parent(_) => self.looks_back = true,
            AstNode::Array(_) | AstNode::ArrayGroup(_) | AstNode::Object(_) => {
                self.constructors += 1;
            }
            _ => {}
        }
        let is_lambda = matches!(node, AstNode::Lambda { .. });
        self.captures = self.captures || (is_lambda && passes_on_a_variable(node, &[]));
        // A function that is never called at the top may mention fields.
        let top = top && !is_lambda;
        for_each_child(node, &mut |child, same_context| self.visit(child, top && same_context));
    }

    /// Returns whether the name is new.
    fn bind(&mut self, name: &str) -> bool {
        self.parameters.remove(name);
        self.locals.insert(name.to_owned())
    }

    fn refuse_at_top(&mut self, reference: &str) {
        self.refuse(Refusal::Unsupported(format!("Reference to '{reference}' at the top level is not supported.")));
    }

    fn refuse(&mut self, refusal: Refusal) {
        self.refusal.get_or_insert(refusal);
    }
}
