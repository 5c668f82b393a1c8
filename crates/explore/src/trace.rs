//! What a run did, flow by flow, in the terms of a plan.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use stepwell_analysis::history::{self, History, Status};
use stepwell_analysis::scenario::DEFAULT_START;
use stepwell_asl::{Object, Program, StateId, StateKind, Timestamp, Value, object};
use stepwell_engine::{Decision, Ending, Event, EventType, Failure, Outcome};
use stepwell_shapes::{Seen, Way};

use crate::graph;
use crate::runner::Log;

/// How many iterations of one Map a trace keeps, beside one that failed.
const MAX_ITERATIONS: usize = 16;

pub(crate) const PATH_CONFLICT: &str = "States.ReferencePathConflict";

/// The visits of one flow, in order.
pub(crate) type Trace = Vec<Visit>;

/// Where a visit is: its position in the top level, and for each level below that of its flow and its own.
pub(crate) type Position = Vec<usize>;

/// One stay in one state. Only its last try is kept.
#[derive(Debug)]
pub(crate) struct Visit {
    pub(crate) state: StateId,
    /// How it ended. `None` if it was aborted, or if a stumble ended it.
    pub(crate) way: Option<Way>,
    pub(crate) input: Value,
    /// The variables that it assigned. Keeping all that it could read would take the square of their number.
    assigned: Option<Object>,
    pub(crate) entered: Timestamp,
    /// The raw result of its work, if that succeeded.
    pub(crate) result: Option<Value>,
    /// The error of one of its own paths or expressions.
    pub(crate) stumble: Option<Failure>,
    /// Its branches or iterations.
    pub(crate) inner: Vec<Trace>,
}

impl Visit {
    /// Whether it failed because none of its rules matched. The error's name is that of every fault in a path.
    pub(crate) fn matches_no_rule(&self) -> bool {
        let cause = self.stumble.as_ref().and_then(|failure| failure.cause.as_ref());
        cause.is_some_and(|cause| cause.ends_with("The state does not point to a next state."))
    }
}

/// What the visit at a position could read, given the execution's input.
pub(crate) fn seen_at(program: &Program, trace: &[Visit], position: &[usize], execution_input: &Value) -> Seen {
    let visit = visit_at(trace, position);
    let execution = object! { "Input" => execution_input.clone(), "StartTime" => DEFAULT_START.to_string() };
    let state = object! { "EnteredTime" => visit.entered.to_string() };
    Seen {
        input: visit.input.clone(),
        variables: variables_at(program, trace, position, Object::default()),
        context: object! { "Execution" => execution, "State" => state },
    }
}

/// The variables in scope at a position of a flow that started with `outer`.
fn variables_at(program: &Program, trace: &[Visit], position: &[usize], outer: Object) -> Object {
    let assignments = trace[..position[0]].iter().filter_map(|visit| visit.assigned.as_ref());
    let variables = assignments.fold(outer, |variables, assigned| variables.merged(assigned));
    let [index, flow, rest @ ..] = position else { return variables };
    let visit = &trace[*index];
    // A Distributed Map's children see none of their parent's variables.
    let is_distributed = matches!(&program[visit.state].kind, StateKind::Map(map) if map.distributed.is_some());
    variables_at(program, &visit.inner[*flow], rest, if is_distributed { Object::default() } else { variables })
}

/// The visit at a position.
pub(crate) fn visit_at<'t>(trace: &'t [Visit], position: &[usize]) -> &'t Visit {
    let outermost = &trace[position[0]];
    position[1..].chunks(2).fold(outermost, |outer, pair| &outer.inner[pair[0]][pair[1]])
}

/// Whether a flow has come to its end without an error.
pub(crate) fn succeeds(program: &Program, trace: &[Visit]) -> bool {
    trace.last().is_some_and(|last| {
        let state = &program[last.state];
        last.way == Some(Way::Onward) && state.next.is_none() && !matches!(state.kind, StateKind::Fail(_))
    })
}

/// Whether some flow has come to a state twice.
pub(crate) fn has_loop(trace: &[Visit]) -> bool {
    let mut seen = FxHashSet::default();
    trace.iter().any(|visit| !seen.insert(visit.state) || visit.inner.iter().any(|inner| has_loop(inner)))
}

/// Shows each visit to `look`, before those within it.
pub(crate) fn walk<'t>(trace: &'t [Visit], look: &mut impl FnMut(&'t Visit, &[usize])) {
    walk_from(trace, &mut Vec::new(), look);
}

fn walk_from<'t>(trace: &'t [Visit], position: &mut Position, look: &mut impl FnMut(&'t Visit, &[usize])) {
    for (index, visit) in trace.iter().enumerate() {
        position.push(index);
        look(visit, position);
        for (branch, inner) in visit.inner.iter().enumerate() {
            position.push(branch);
            walk_from(inner, position, look);
            position.pop();
        }
        position.pop();
    }
}

/// The history of one execution, with what its decisions add to it.
pub(crate) struct Execution {
    pub(crate) history: History,
    /// The key of its machine, or of its Map Run.
    owner: u64,
    /// By visit.
    states: Vec<StateId>,
    /// The rule, default or catcher that a visit took.
    ways: FxHashMap<usize, Way>,
    stumbles: FxHashMap<usize, Failure>,
}

impl Execution {
    pub(crate) fn new(program: &Program, log: Log) -> Self {
        let history = History::new(log.events);
        let mut states = Vec::new();
        let mut ways = FxHashMap::default();
        let mut catches: FxHashMap<StateId, VecDeque<usize>> = FxHashMap::default();
        for (state, decision) in log.decisions {
            match decision {
                Decision::Entered => states.push(state),
                Decision::Catcher(index) => catches.entry(state).or_default().push_back(index),
                Decision::Retrier(_) => {}
                // A Choice state decides in the step that enters it.
                Decision::Rule(_) | Decision::Default => {
                    ways.extend(graph::way_of(decision).map(|way| (states.len() - 1, way)));
                }
            }
        }
        let mut stumbles = FxHashMap::default();
        for (event, owner) in history.events.iter().zip(&history.owners) {
            let Some(owner) = *owner else { continue };
            if event.kind == EventType::EvaluationFailed {
                stumbles.insert(owner, event.failure());
            } else if event.kind.exits_state() && history.visits[owner].status == Status::Caught {
                let taken = states.get(owner).and_then(|state| catches.get_mut(state)?.pop_front());
                ways.extend(taken.map(|index| (owner, Way::Caught(index))));
            }
        }
        if let (Some(Ending::Failed(failure)), Some(culprit)) = (&log.summary.ending, history.culprit())
            && (failure.is(Failure::RUNTIME) || failure.is(PATH_CONFLICT))
            && !log.summary.passed_limit
            && !raises_on_purpose(program, culprit, failure)
        {
            let position = history.visits.partition_point(|visit| visit.entered.id < culprit.entered.id);
            stumbles.insert(position, failure.clone());
        }
        Self { history, owner: log.summary.owner, states, ways, stumbles }
    }
}

/// Whether an error is the one that a Fail state names, or that a Task's mock gave.
fn raises_on_purpose(program: &Program, visit: &history::Visit, failure: &Failure) -> bool {
    match program.find(&visit.state).map(|id| &program[id].kind) {
        Some(StateKind::Fail(fail)) => {
            fail.error.as_ref().and_then(|error| error.as_literal()?.as_str()).is_some_and(|name| failure.is(name))
        }
        Some(StateKind::Task(_)) => {
            matches!(last_outcome(visit), Some(Outcome::Failed(raised)) if raised == failure)
        }
        _ => false,
    }
}

fn last_outcome(visit: &history::Visit) -> Option<&Outcome> {
    visit.attempts.last()?.outcome.as_ref().map(|(outcome, _)| outcome)
}

/// The trace of the first of these executions. The others are the children of its Map Runs, in the order of their starts.
pub(crate) fn of(program: &Program, executions: &[Execution]) -> Trace {
    let Some((own, children)) = executions.split_first() else { return Vec::new() };
    let mut by_map_run: BTreeMap<u64, Vec<&Execution>> = BTreeMap::new();
    for child in children {
        by_map_run.entry(child.owner).or_default().push(child);
    }
    let mut builder = Builder { program, map_runs: FxHashMap::default() };
    for children in by_map_run.into_values() {
        if let Some(map) = children[0].states.first().and_then(|first| program[*first].parent) {
            builder.map_runs.entry(map).or_default().push_back(children);
        }
    }
    builder.flow(own, 0)
}

struct Builder<'a> {
    program: &'a Program,
    /// For each Distributed Map, the children of those of its Map Runs that the trace has not come to.
    map_runs: FxHashMap<StateId, VecDeque<Vec<&'a Execution>>>,
}

impl Builder<'_> {
    fn flow(&mut self, execution: &Execution, first: usize) -> Trace {
        let mut trace = Vec::new();
        let mut next = Some(first);
        while let Some(index) = next {
            let (Some(visit), Some(&state)) = (execution.history.visits.get(index), execution.states.get(index)) else {
                break;
            };
            let stumble = execution.stumbles.get(&index).cloned();
            let outcome = last_outcome(visit);
            let way = match execution.ways.get(&index) {
                Some(way) => Some(*way),
                None if visit.exited.is_some() => Some(Way::Onward),
                None if stumble.is_some() => None,
                None if matches!(self.program[state].kind, StateKind::Fail(_)) => Some(Way::Onward),
                None => outcome.and_then(Outcome::failure).map(|_| Way::Escapes),
            };
            trace.push(Visit {
                state,
                way,
                input: visit.input().cloned().unwrap_or_default(),
                assigned: visit.exited.as_ref().and_then(Event::assigned).cloned(),
                entered: visit.entered.time,
                result: if let Some(Outcome::Succeeded(result)) = outcome { Some(result.clone()) } else { None },
                stumble,
                inner: self.inner(execution, visit, state),
            });
            next = visit.next;
        }
        trace
    }

    fn inner(&mut self, execution: &Execution, visit: &history::Visit, id: StateId) -> Vec<Trace> {
        let Some(attempt) = visit.attempts.last() else { return Vec::new() };
        let state = &self.program[id];
        if let StateKind::Parallel(branches) = &state.kind {
            let firsts: FxHashMap<StateId, usize> =
                attempt.flows.iter().filter_map(|first| Some((*execution.states.get(*first)?, *first))).collect();
            let trace = |first: Option<&usize>| first.map(|first| self.flow(execution, *first));
            return branches
                .iter()
                .map(|branch| firsts.get(&branch.start))
                .map(trace)
                .map(Option::unwrap_or_default)
                .collect();
        }
        let mut iterations: Vec<(&Execution, usize)> = attempt.flows.iter().map(|first| (execution, *first)).collect();
        if let Some(map_runs) = self.map_runs.get_mut(&id) {
            let children = visit.attempts.iter().filter_map(|_| map_runs.pop_front()).last();
            iterations = children.into_iter().flatten().map(|child| (child, 0)).collect();
        }
        let has_failed = |(execution, first): &&(&Execution, usize)| {
            let history = &execution.history;
            *first < history.visits.len() && history.visits[history.last_of_flow(*first)].status == Status::Failed
        };
        let failed = iterations.iter().skip(MAX_ITERATIONS).find(has_failed);
        let kept = iterations.iter().take(MAX_ITERATIONS).chain(failed);
        kept.map(|(execution, first)| self.flow(execution, *first)).collect()
    }
}
