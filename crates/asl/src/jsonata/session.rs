//! One evaluation: its clock, generator and limits, and the functions of ours that it can call.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jsonata_core::ast::AstNode;
use jsonata_core::evaluator::{CancelToken, Context, Evaluator, EvaluatorError, EvaluatorOptions, HostFnResult};
use jsonata_core::value::JValue;

use super::{bridge, functions, guard};
use crate::limits::{MAX_JSONATA_DEPTH, MAX_SEQUENCE_ITEMS};
use crate::{Random, Timestamp};

/// How often a function of ours may call back into an expression that calls it again.
const MAX_REENTRY: usize = 8;

/// JSONata's code for a timeout.
pub(super) const TIMED_OUT: &str = "D1012";

/// A function of ours.
#[derive(Debug)]
pub(super) struct Function {
    pub(super) name: &'static str,
    /// How many arguments it takes, where `$map` and its kin offer more.
    pub(super) arity: usize,
    pub(super) apply: fn(&Invocation<'_>) -> HostFnResult,
}

/// One call of a [`Function`].
pub(super) struct Invocation<'a> {
    pub(super) session: &'a Rc<Session>,
    pub(super) name: &'static str,
    pub(super) args: &'a [JValue],
    /// `$` where the call is made, which many functions take in place of a first argument.
    pub(super) context: &'a JValue,
}

/// A function as one expression uses it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Host {
    pub(super) function: &'static Function,
    /// Whether it is called by name, with `$` added as a last argument, or passed as a value.
    pub(super) direct: bool,
}

impl Host {
    pub(super) fn find(name: &str, direct: bool) -> Option<Self> {
        let mut all = functions::FUNCTIONS.iter().chain(&guard::FUNCTIONS);
        all.find(|function| function.name == name).map(|function| Self { function, direct })
    }

    /// The name that it has in the rewritten tree. The space keeps users from writing it.
    pub(super) fn alias(self) -> String {
        [self.function.name, if self.direct { " called" } else { " passed" }].concat()
    }
}

/// Whether `name` is a function of JSONata's, of AWS's or of ours.
pub(super) fn is_function(name: &str) -> bool {
    let stub = |_: &[JValue]| Ok(JValue::Undefined);
    Host::find(name, false).is_some() || Evaluator::new().register_fn(name, stub).is_err()
}

pub(super) fn failure(message: impl Into<String>) -> EvaluatorError {
    EvaluatorError::EvaluationError(message.into())
}

/// What may end an evaluation early.
pub(super) struct Allowance {
    pub(super) millis: u64,
    pub(super) cancel: Option<CancelToken>,
}

pub(super) struct Session {
    hosts: Arc<[Host]>,
    pub(super) now: Timestamp,
    pub(super) random: RefCell<Random>,
    /// By each path's number, the size of what its steps have given so far.
    pub(super) gathered: RefCell<HashMap<Option<i64>, usize>>,
    allowance: Allowance,
    /// When the time runs out, for the evaluation and for all those that our functions start.
    deadline: Instant,
    reentry: Cell<usize>,
}

impl Session {
    pub(super) fn new(hosts: Arc<[Host]>, now: Timestamp, random: Random, allowance: Allowance) -> Rc<Self> {
        let (reentry, gathered) = Default::default();
        let deadline = Instant::now() + Duration::from_millis(allowance.millis);
        Rc::new(Self { hosts, now, random: random.into(), gathered, allowance, deadline, reentry })
    }

    pub(super) fn evaluate(self: &Rc<Self>, tree: &AstNode, context: Context, data: &JValue) -> HostFnResult {
        let Allowance { millis, cancel } = &self.allowance;
        if self.reentry.get() > MAX_REENTRY {
            return Err(failure("U1001: Stack overflow error: Check for non-terminating recursive function"));
        }
        if self.reentry.get() > 0 && Instant::now() > self.deadline {
            return Err(failure(format!("{TIMED_OUT}: Evaluation timeout after {millis} milliseconds")));
        }
        let options = EvaluatorOptions {
            timeout_ms: Some(*millis),
            max_stack_depth: Some(MAX_JSONATA_DEPTH),
            max_sequence_length: Some(MAX_SEQUENCE_ITEMS),
            cancel: cancel.clone(),
        };
        let mut evaluator = Evaluator::with_options(context, options);
        for &host in &*self.hosts {
            let session = Rc::clone(self);
            evaluator.register_fn(host.alias(), move |args: &[JValue]| session.invoke(host, args))?;
        }
        self.reentry.update(|depth| depth + 1);
        let outcome = evaluator.evaluate(tree, data);
        self.reentry.update(|depth| depth - 1);
        outcome
    }

    fn invoke(self: &Rc<Self>, Host { function, direct }: Host, args: &[JValue]) -> HostFnResult {
        let (context, args) = match args.split_last() {
            Some(split) if direct => split,
            _ => (&JValue::Undefined, &args[..args.len().min(function.arity)]),
        };
        let result = (function.apply)(&Invocation { session: self, name: function.name, args, context })?;
        bridge::check_size(result.as_str().map_or(0, str::len))?;
        Ok(result)
    }
}

impl Invocation<'_> {
    /// The argument at `position`, which is undefined if it was left out.
    pub(super) fn arg(&self, position: usize) -> &JValue {
        self.args.get(position).unwrap_or(&JValue::Undefined)
    }

    pub(super) fn mismatch(&self, position: usize) -> EvaluatorError {
        failure(format!(
            "T0410: Argument {} of function \"{}\" does not match function signature",
            position + 1,
            self.name
        ))
    }

    pub(super) fn number(&self, position: usize) -> Result<f64, EvaluatorError> {
        self.arg(position).as_f64().ok_or_else(|| self.mismatch(position))
    }

    pub(super) fn text(&self, position: usize) -> Result<&str, EvaluatorError> {
        self.arg(position).as_str().ok_or_else(|| self.mismatch(position))
    }

    /// Hands the call to the library's function of the same name.
    pub(super) fn delegate(&self) -> HostFnResult {
        self.call(&JValue::builtin(self.name), self.args)
    }

    /// Calls a function value.
    pub(super) fn call(&self, function: &JValue, args: &[JValue]) -> HostFnResult {
        let mut context = Context::new();
        let name = if let JValue::Builtin { name } = function {
            name.to_string()
        } else {
            context.bind("callee".to_owned(), function.clone());
            "callee".to_owned()
        };
        let bind = |(position, arg): (usize, &JValue)| {
            context.bind(position.to_string(), arg.clone());
            AstNode::Variable(position.to_string())
        };
        let args = args.iter().enumerate().map(bind).collect();
        self.session.evaluate(&AstNode::Function { name, args, is_builtin: true }, context, self.context)
    }
}
