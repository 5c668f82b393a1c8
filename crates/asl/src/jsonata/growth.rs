//! Keeps an expression from repeating one value until the whole is too large to walk.
//!
//! Repeating a value costs a pointer, but the library then flattens or searches the repeats in a single go, which
//! neither its timeout nor the watchdog can interrupt. So what can hold repeats is measured before it is used.

use jsonata_core::ast::{AstNode, BinaryOp, PathStep, Stage};

use super::guard::{BOUNDED, GATHER, GATHERED};
use super::rewrite::Hosts;
use super::tree::{Survey, for_each_child, is_tuple_step, passes_on_a_variable, take};

/// Without a function to repeat them, fewer constructors than this cannot double a value to a
/// dangerous size. Leaving them unchecked keeps them on the library's fast path.
const HARMLESS_CONSTRUCTORS: usize = 16;

/// The library's functions that collect what a function returns.
const COLLECTING: [&str; 2] = ["map", "each"];

pub(super) fn insert_checks(tree: &mut AstNode, survey: &Survey, hosts: &mut Hosts) {
    Checker { survey, hosts, paths: 0 }.visit(tree, Place::Free);
}

/// Whether a node can become the argument of a check and keep its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Free,
    /// The end of a function, where a call is a tail call.
    Tail,
    /// Its parent needs more of it than its value.
    Fixed,
}

struct Checker<'a> {
    survey: &'a Survey,
    hosts: &'a mut Hosts,
    /// Numbers the paths, each of which adds up what its steps give.
    paths: u32,
}

impl Checker<'_> {
    fn visit(&mut self, node: &mut AstNode, place: Place) {
        let is_call = matches!(node, AstNode::Function { .. } | AstNode::Binary { .. });
        let to_bound = (place == Place::Free || (place == Place::Tail && !is_call)) && self.repeats(node);
        match node {
            // What follows `~>` is given one more argument.
            AstNode::Binary { op: BinaryOp::ChainPipe, lhs, rhs } => {
                self.visit(lhs, Place::Free);
                self.visit(rhs, Place::Fixed);
            }
            AstNode::Path { steps } => {
                if let Some(path) = self.visit_steps(steps, place).filter(|_| place != Place::Fixed) {
                    *node = self.hosts.call(GATHERED, vec![take(node), path]);
                }
            }
            AstNode::Block(items) => {
                for (from_end, item) in items.iter_mut().rev().enumerate() {
                    self.visit(item, if from_end == 0 { place } else { Place::Free });
                }
            }
            AstNode::Lambda { body, .. } => self.visit(body, Place::Tail),
            AstNode::Conditional { .. } | AstNode::FunctionApplication(_) => {
                for_each_child(node, &mut |child, _| self.visit(child, place));
            }
            AstNode::Sort { .. } | AstNode::ObjectTransform { .. } => for_each_child(node, &mut |child, is_input| {
                self.visit(child, if is_input { Place::Fixed } else { Place::Free });
            }),
            _ => for_each_child(node, &mut |child, _| self.visit(child, Place::Free)),
        }
        match node {
            AstNode::Array(items) | AstNode::ArrayGroup(items) => items.iter_mut().for_each(|item| self.bound(item)),
            AstNode::Object(pairs) | AstNode::ObjectTransform { pattern: pairs, .. } => {
                for (_, value) in pairs {
                    self.bound(value);
                }
            }
            _ => {}
        }
        if to_bound {
            *node = self.hosts.call(BOUNDED, vec![take(node)]);
        }
    }

    /// Whether the node's result may hold one value many times, though none of its parts does.
    fn repeats(&self, node: &mut AstNode) -> bool {
        match node {
            AstNode::Function { name, .. } => {
                let collects = COLLECTING.contains(&name.as_str()) || self.survey.locals.contains(name);
                name == "reduce" || (collects && self.survey.captures)
            }
            AstNode::Binary { op: BinaryOp::ChainPipe, rhs, .. } => self.repeats(rhs),
            AstNode::Transform { update, .. } => passes_on_a_variable(update, &[]),
            AstNode::ObjectTransform { pattern, .. } => {
                pattern.iter_mut().any(|(_, value)| passes_on_a_variable(value, &[]))
            }
            AstNode::Path { steps } if steps.iter().any(is_tuple_step) => {
                self.survey.looks_back || steps.iter_mut().skip(1).any(|step| passes_on_a_variable(&mut step.node, &[]))
            }
            _ => false,
        }
    }

    /// Has what a path's steps take from variables added up. Returns the path's number, if there is any such step.
    fn visit_steps(&mut self, steps: &mut [PathStep], place: Place) -> Option<AstNode> {
        self.paths += 1;
        let path = AstNode::Number(self.paths.into());
        let (mut in_tuples, mut gathers) = (false, false);
        for (position, step) in steps.iter_mut().enumerate() {
            in_tuples |= is_tuple_step(step);
            gathers |= self.visit_step(step, position == 0 && place == Place::Fixed, &path);
            match &step.node {
                _ if position == 0 => {}
                AstNode::Variable(name) if name.is_empty() => {}
                // A join copies its items one by one. It can be interrupted at a block, though not at a bare name.
                AstNode::Name(_) | AstNode::Variable(_) if in_tuples => {
                    step.node = AstNode::Block(vec![take(&mut step.node)]);
                }
                _ => gathers |= !in_tuples && self.gather(&mut step.node, &path),
            }
        }
        gathers.then_some(path)
    }

    /// A filter sees a call's result before a sequence of one is unwrapped, so there the check is one more filter.
    /// Returns whether it added one.
    fn visit_step(&mut self, step: &mut PathStep, fixed: bool, path: &AstNode) -> bool {
        for stage in &mut step.stages {
            if let Stage::Filter(filter) = stage {
                self.visit(filter, Place::Free);
            }
        }
        let filtered_call = !step.stages.is_empty() && matches!(step.node, AstNode::Function { .. });
        let keeps_many =
            matches!(step.stages.first(), Some(Stage::Filter(test)) if matches!(**test, AstNode::Binary { .. }));
        let gathers = filtered_call && keeps_many && self.repeats(&mut step.node);
        if gathers {
            let check = self.hosts.call(GATHER, vec![AstNode::Variable(String::new()), path.clone()]);
            step.stages.insert(0, Stage::Filter(Box::new(AstNode::Block(vec![check, AstNode::Boolean(true)]))));
        }
        let fixed = fixed || filtered_call || step.inner_tuple || matches!(step.node, AstNode::ObjectTransform { .. });
        self.visit(&mut step.node, if fixed { Place::Fixed } else { Place::Free });
        gathers
    }

    /// Returns whether it found anything to add up. Brackets stay where they are, since they decide what is flattened.
    fn gather(&mut self, result: &mut AstNode, path: &AstNode) -> bool {
        if !passes_on_a_variable(result, &[]) {
            return false;
        }
        match result {
            AstNode::FunctionApplication(inner) => self.gather(inner, path),
            AstNode::Block(items) => items.last_mut().is_some_and(|last| self.gather(last, path)),
            AstNode::Array(items) | AstNode::ArrayGroup(items) => {
                items.iter_mut().fold(false, |found, item| self.gather(item, path) | found)
            }
            AstNode::Path { steps } if is_filtered_array(steps) => self.gather(&mut steps[0].node, path),
            _ => {
                *result = self.hosts.call(GATHER, vec![take(result), path.clone()]);
                true
            }
        }
    }

    /// Has the size of a constructor's part checked, if it might have grown.
    fn bound(&mut self, part: &mut AstNode) {
        let can_repeat = self.survey.lambdas > 0 || self.survey.constructors > HARMLESS_CONSTRUCTORS;
        let can_be_large = match &*part {
            AstNode::Path { steps } => !is_filtered_array(steps),
            AstNode::Binary { op, .. } => *op == BinaryOp::ChainPipe,
            AstNode::Variable(_)
            | AstNode::Function { .. }
            | AstNode::Call { .. }
            | AstNode::Block(_)
            | AstNode::Conditional { .. } => true,
            _ => false,
        };
        if can_repeat && can_be_large {
            *part = self.hosts.call(BOUNDED, vec![take(part)]);
        }
    }
}

/// `[1, 2][0]` counts as a constructor, which is not flattened into the array around it.
fn is_filtered_array(steps: &[PathStep]) -> bool {
    matches!(steps, [PathStep { node: AstNode::Array(_), .. }])
}
