//! Keeps an expression from repeating one value until the whole is too large to walk.
//!
//! Repeating a value costs a pointer, but the library then flattens or searches the repeats in a single go, which
//! neither its timeout nor the watchdog can interrupt. So what can hold repeats is measured before it is used.

use jsonata_core::ast::{AstNode, BinaryOp, PathStep, Stage};

use super::guard::{BOUNDED, GATHER, GATHERED, REACH};
use super::rewrite::Hosts;
use super::tree::{Survey, ends_in_call, for_each_child, is_tuple_step, passes_on_a_variable, take};

/// Without a function to repeat them, fewer constructors than this cannot double a value to a
/// dangerous size. Leaving them unchecked keeps them on the library's fast path.
const HARMLESS_CONSTRUCTORS: usize = 16;

/// The library's functions that collect what a function returns.
const COLLECTING: [&str; 2] = ["map", "each"];

pub(super) fn insert_checks(tree: &mut AstNode, survey: &Survey, hosts: &mut Hosts) {
    Checker { survey, hosts, tallies: 0, unsettled: None }.visit(tree, Place::Free);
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
    /// Numbers the paths and the calls that add up what they gather.
    tallies: u32,
    /// The tally of a path that could not be wrapped, which its parent is to start afresh.
    unsettled: Option<AstNode>,
}

impl Checker<'_> {
    fn visit(&mut self, node: &mut AstNode, place: Place) {
        let is_call = matches!(node, AstNode::Function { .. } | AstNode::Binary { .. });
        let can_wrap = place == Place::Free || (place == Place::Tail && !is_call);
        let repeats = self.repeats(node);
        match node {
            // What follows `~>` is given one more argument.
            AstNode::Binary { op: BinaryOp::ChainPipe, lhs, rhs } => {
                self.visit(lhs, Place::Free);
                self.visit(rhs, Place::Fixed);
            }
            AstNode::Path { steps } => match self.visit_steps(steps, place) {
                Some(tally) if place != Place::Fixed => *node = self.hosts.call(GATHERED, vec![take(node), tally]),
                tally => self.unsettled = tally,
            },
            AstNode::Block(items) => {
                for (from_end, item) in items.iter_mut().rev().enumerate() {
                    self.visit(item, if from_end == 0 { place } else { Place::Free });
                }
            }
            AstNode::Lambda { body, .. } => self.visit(body, Place::Tail),
            AstNode::Conditional { .. } | AstNode::FunctionApplication(_) => {
                for_each_child(node, &mut |child, _| self.visit(child, place));
            }
            AstNode::Sort { .. } | AstNode::ObjectTransform { .. } => {
                for_each_child(node, &mut |child, is_input| {
                    let tally = self.unsettled.take();
                    self.visit(child, if is_input { Place::Fixed } else { Place::Free });
                    // A term or a key is evaluated once the input is whole.
                    if let Some(tally) = tally.filter(|_| !is_input) {
                        *child = self.after_reset(take(child), tally);
                    }
                });
            }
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
        match node {
            _ if repeats && can_wrap => *node = self.hosts.call(BOUNDED, vec![take(node)]),
            AstNode::Function { name, args, .. } if repeats && !self.survey.locals.contains(name) => {
                self.check_callback(name, args);
            }
            _ => {}
        }
    }

    fn new_tally(&mut self) -> AstNode {
        self.tallies += 1;
        AstNode::Number(self.tallies.into())
    }

    fn after_reset(&mut self, node: AstNode, tally: AstNode) -> AstNode {
        AstNode::Block(vec![self.hosts.call(GATHERED, vec![AstNode::Null, tally]), node])
    }

    /// Where the result of `$map` or its kin cannot be measured, has its callback's results measured.
    fn check_callback(&mut self, function: &str, args: &mut [AstNode]) {
        let Some(callback) = args.iter_mut().rfind(|arg| match arg {
            AstNode::Variable(name) => self.survey.parameters.contains_key(name),
            other => matches!(other, AstNode::Lambda { body, .. } if !ends_in_call(body)),
        }) else {
            return;
        };
        if let AstNode::Variable(name) = callback {
            // The spaces keep these from hiding the callback's own name.
            let params: Vec<_> = self.survey.parameters[name].iter().map(|name| format!(" {name}")).collect();
            let args = params.iter().map(AstNode::variable).collect();
            let body = Box::new(AstNode::Function { name: name.clone(), args, is_builtin: true });
            *callback = AstNode::Lambda { params, body, signature: None, thunk: false };
        }
        let AstNode::Lambda { body, thunk, .. } = callback else { return };
        *thunk = false;
        if COLLECTING.contains(&function) {
            let tally = self.new_tally();
            **body = self.hosts.call(GATHER, vec![take(body), tally.clone()]);
            *callback = self.after_reset(take(callback), tally);
        } else {
            **body = self.hosts.call(BOUNDED, vec![take(body)]);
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

    /// Has what a path's steps take from variables added up. Returns the tally, if there is any such step.
    fn visit_steps(&mut self, steps: &mut [PathStep], place: Place) -> Option<AstNode> {
        let (tally, mut in_tuples, mut gathers) = (self.new_tally(), false, false);
        // The step that works on what a variable has put in the path, and so may pass that on.
        let mut heir = None;
        for position in 0..steps.len() {
            let [step, later @ ..] = &mut steps[position..] else { break };
            in_tuples |= is_tuple_step(step);
            self.visit_step(step, position == 0 && place == Place::Fixed);
            match &step.node {
                _ if position == 0 => {}
                AstNode::Variable(name) if name.is_empty() => {}
                // A join copies its items one by one. It can be interrupted at a block, though not at a bare name.
                AstNode::Name(_) | AstNode::Variable(_) if in_tuples => {
                    step.node = AstNode::Block(vec![take(&mut step.node)]);
                }
                AstNode::Variable(_) => {
                    let names = later.iter().map_while(|step| match &step.node {
                        AstNode::Name(name) if !is_tuple_step(step) => Some(AstNode::String(name.clone())),
                        _ => None,
                    });
                    let names: Vec<_> = names.collect();
                    let next = later.get(names.len());
                    heir = next.filter(|step| computes(step)).map(|_| position + names.len() + 1);
                    let goes_further = AstNode::Boolean(next.map_or(place == Place::Fixed, |_| heir.is_none()));
                    let args = [take(&mut step.node), tally.clone(), goes_further].into_iter().chain(names);
                    (step.node, gathers) = (self.hosts.call(REACH, args.collect()), true);
                }
                _ => gathers |= !in_tuples && self.gather(&mut step.node, &tally, heir == Some(position)),
            }
        }
        gathers.then_some(tally)
    }

    fn visit_step(&mut self, step: &mut PathStep, fixed: bool) {
        for stage in &mut step.stages {
            if let Stage::Filter(filter) = stage {
                self.visit(filter, Place::Free);
            }
        }
        // A filter sees a call's result before a sequence of one is unwrapped.
        let filtered_call = !step.stages.is_empty() && matches!(step.node, AstNode::Function { .. });
        let fixed = fixed || filtered_call || step.inner_tuple || matches!(step.node, AstNode::ObjectTransform { .. });
        self.visit(&mut step.node, if fixed { Place::Fixed } else { Place::Free });
    }

    /// Returns whether it found anything to add up. Brackets stay where they are, since they decide what is flattened.
    fn gather(&mut self, result: &mut AstNode, tally: &AstNode, is_heir: bool) -> bool {
        if !is_heir && !passes_on_a_variable(result, &[]) {
            return false;
        }
        match result {
            AstNode::FunctionApplication(inner) => self.gather(inner, tally, is_heir),
            AstNode::Block(items) => items.last_mut().is_some_and(|last| self.gather(last, tally, is_heir)),
            AstNode::Array(items) | AstNode::ArrayGroup(items) => {
                items.iter_mut().fold(false, |found, item| self.gather(item, tally, is_heir) | found)
            }
            AstNode::Path { steps } if is_filtered_array(steps) => self.gather(&mut steps[0].node, tally, is_heir),
            _ => {
                *result = self.hosts.call(GATHER, vec![take(result), tally.clone()]);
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

/// Whether the step's result for each item can be measured.
fn computes(step: &PathStep) -> bool {
    !is_tuple_step(step)
        && matches!(step.node, AstNode::FunctionApplication(_) | AstNode::Block(_) | AstNode::Object(_))
}
