//! One compiled state. Fields that its type or language does not allow are empty.

use std::ops::Range;

use super::{Flow, Map, StateId, Task};
use crate::{Condition, Expression, ResultPath, Text};

/// A state's query language.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Paths, payload templates and intrinsic functions.
    JsonPath,
    /// `{% ... %}` expressions.
    Jsonata,
}

/// A state, with its data flow in the order in which it applies.
#[derive(Debug)]
pub struct State {
    /// Its name, unique in the whole machine.
    pub name: Text,
    /// The bytes of its name in the source.
    pub span: Range<usize>,
    /// The Map or Parallel state that holds it.
    pub parent: Option<StateId>,
    /// Its query language.
    pub language: Language,
    /// `InputPath`.
    pub input_path: Option<Expression>,
    /// `Parameters` or `Arguments`. A Map's `Parameters` is its [`Map::item_selector`] instead.
    pub arguments: Option<Expression>,
    /// What its type does.
    pub kind: StateKind,
    /// `ResultSelector`.
    pub result_selector: Option<Expression>,
    /// `Assign`, which evaluates to an object of variables.
    pub assign: Option<Expression>,
    /// `ResultPath`.
    pub result_path: ResultPath,
    /// `OutputPath`.
    pub output_path: Option<Expression>,
    /// `Output`.
    pub output: Option<Expression>,
    /// `Retry`.
    pub retriers: Vec<Retrier>,
    /// `Catch`.
    pub catchers: Vec<Catcher>,
    /// `Next`.
    pub next: Option<StateId>,
}

/// What a state does.
#[derive(Debug)]
pub enum StateKind {
    /// Passes data on. Holds `Result`, as a literal.
    Pass(Option<Expression>),
    /// Has work done elsewhere.
    Task(Box<Task>),
    /// Picks the next state.
    Choice(Choice),
    /// Lets time pass.
    Wait(Wait),
    /// Runs all its branches at once.
    Parallel(Vec<Flow>),
    /// Runs its processor for each item.
    Map(Box<Map>),
    /// Ends its flow in success.
    Succeed,
    /// Ends its flow with an error.
    Fail(Box<Fail>),
}

impl StateKind {
    /// Whether it is a Task, Map or Parallel state, which has a result of its own and may be retried.
    pub fn does_work(&self) -> bool {
        matches!(self, Self::Task(_) | Self::Map(_) | Self::Parallel(_))
    }

    /// The value of the state's `Type` field.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Pass(_) => "Pass",
            Self::Task(_) => "Task",
            Self::Choice(_) => "Choice",
            Self::Wait(_) => "Wait",
            Self::Parallel(_) => "Parallel",
            Self::Map(_) => "Map",
            Self::Succeed => "Succeed",
            Self::Fail(_) => "Fail",
        }
    }

    /// The flows nested directly in the state.
    pub fn flows(&self) -> &[Flow] {
        match self {
            Self::Parallel(branches) => branches,
            Self::Map(map) => std::slice::from_ref(&map.processor),
            _ => &[],
        }
    }
}

/// The rules of a Choice state.
#[derive(Debug)]
pub struct Choice {
    /// `Choices`.
    pub rules: Vec<ChoiceRule>,
    /// `Default`, and its bytes in the source.
    pub default: Option<(StateId, Range<usize>)>,
}

/// A top-level Choice rule.
#[derive(Debug)]
pub struct ChoiceRule {
    /// Its bytes in the source.
    pub span: Range<usize>,
    /// When it applies.
    pub condition: Condition,
    /// `Assign`, in place of the state's.
    pub assign: Option<Expression>,
    /// `Output`, in place of the state's.
    pub output: Option<Expression>,
    /// `Next`.
    pub next: StateId,
}

/// How long a Wait state waits.
#[derive(Debug)]
pub enum Wait {
    /// `Seconds` or `SecondsPath`.
    Seconds(Expression),
    /// `Timestamp` or `TimestampPath`.
    Until(Expression),
}

/// The error that a Fail state raises.
#[derive(Debug)]
pub struct Fail {
    /// `Error` or `ErrorPath`.
    pub error: Option<Expression>,
    /// `Cause` or `CausePath`.
    pub cause: Option<Expression>,
}

/// One entry of `Retry`, with defaults filled in.
#[derive(Debug)]
pub struct Retrier {
    /// Its bytes in the source.
    pub span: Range<usize>,
    /// `ErrorEquals`.
    pub errors: Vec<Text>,
    /// `IntervalSeconds`.
    pub interval_seconds: u32,
    /// `MaxAttempts`: retries, not counting the first try.
    pub max_attempts: u32,
    /// `BackoffRate`.
    pub backoff_rate: f64,
    /// `MaxDelaySeconds`.
    pub max_delay_seconds: Option<u32>,
    /// Whether `JitterStrategy` is `FULL`.
    pub full_jitter: bool,
}

/// One entry of `Catch`.
#[derive(Debug)]
pub struct Catcher {
    /// Its bytes in the source.
    pub span: Range<usize>,
    /// `ErrorEquals`.
    pub errors: Vec<Text>,
    /// `Assign`.
    pub assign: Option<Expression>,
    /// `ResultPath`.
    pub result_path: ResultPath,
    /// `Output`.
    pub output: Option<Expression>,
    /// `Next`.
    pub next: StateId,
}
