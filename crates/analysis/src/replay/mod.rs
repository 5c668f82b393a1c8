//! Whether a definition repeats a recorded execution.
//!
//! Each recorded visit is run again by itself, with the input, variables and task results that the recording has
//! for it. So times, random values and tokens that one state made reach the next from the recording. Where a visit
//! makes such a value itself, running it in other circumstances shows that, and the value is not counted.

mod rerun;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use stepwell_asl::{Flow, Program, StateKind, Text, Value, document};
use stepwell_engine::EventType;

use self::rerun::{Account, Rerun};
use crate::difference::{Difference, differences, show};
use crate::history::{History, Visit};

/// How many other circumstances a difference must show in. A fair coin gives the same side that often one time in
/// 65,536.
const OTHER_CIRCUMSTANCES: u64 = 16;

/// Why a history cannot be replayed.
#[derive(Debug, thiserror::Error)]
pub enum Unreplayable {
    /// Events are missing.
    #[error("the history is partial: {0}. Fetch all its pages, after the execution has ended")]
    Partial(String),
    /// Inputs and outputs are missing.
    #[error("the history has no execution data. Fetch it without --no-include-execution-data")]
    NoData,
    /// The execution was redriven.
    #[error("the execution was redriven at event {0}. Replay the events before that one")]
    Redriven(u32),
}

/// The first thing that the definition does differently.
#[derive(Debug, Clone)]
pub struct Divergence {
    /// The state, as the recording names it.
    pub state: Text,
    /// The id of the event that entered it.
    pub event: u32,
    /// What differs: `next state`, `parameters`, `output` and so on.
    pub aspect: String,
    /// The recording's side is `expected`, and the definition's is `actual`.
    pub difference: Difference,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Difference { place, expected, actual } = &self.difference;
        let place = if place.is_root() { String::new() } else { format!(" at {place}") };
        writeln!(f, "{}{place}", self.aspect)?;
        write!(f, "  recorded: {}\n  replayed: {}", show(expected.as_ref()), show(actual.as_ref()))
    }
}

/// What a replay found.
#[derive(Debug, Default)]
pub struct Replay {
    /// The first difference, or `None` if the definition does all that the recording shows.
    pub divergence: Option<Divergence>,
    /// ARNs that the definition has, by the recorded ones with other names that they stand in place of. They are
    /// not counted, since every deployment has its own.
    pub renamed: BTreeMap<Text, Text>,
}

/// Runs each recorded visit again.
pub fn replay(program: &Arc<Program>, history: &History) -> Result<Replay, Unreplayable> {
    check_whole(history)?;
    let variables = history.variables();
    let first = history
        .visits
        .first()
        .and_then(|visit| diverges(visit, "first state", &visit.state, &program[program.top.start].name));
    let mut renamed = BTreeMap::new();
    let divergence = first.or_else(|| {
        history.visits.iter().enumerate().find_map(|(index, visit)| {
            let Some(state) = program.find(&visit.state) else {
                return Some(divergence(visit, "state", root_difference(Some(visit.state.clone().into()), None)));
            };
            let kind = &program[state].kind;
            diverges(visit, "type", visit.entered.kind.name().trim_end_matches("StateEntered"), kind.type_name())
                .or_else(|| first_states(program, history, visit, kind))
                .or_else(|| {
                    compare(&Rerun { program, history, visit, state, scopes: (&variables, index) }, &mut renamed)
                })
        })
    });
    Ok(Replay { divergence: divergence.or_else(|| machine_timeout(program, history)), renamed })
}

/// Whether the machine's `TimeoutSeconds` would have ended the execution otherwise than it did end.
fn machine_timeout(program: &Program, history: &History) -> Option<Divergence> {
    let (closing, last) = (history.closing()?, history.visits.last()?);
    let seconds = (closing.time.millis() - history.events.first()?.time.millis()) / 1000;
    let limit = program.timeout_seconds.filter(|limit| *limit > 0).map(i64::from);
    let (recorded, replayed) = match (closing.kind == EventType::ExecutionTimedOut, limit) {
        (false, Some(limit)) if seconds > limit => ("ends", format!("times out after {limit} s")),
        (true, Some(limit)) if seconds < limit => ("times out", format!("goes on for up to {limit} s")),
        _ => return None,
    };
    diverges(last, "the machine's timeout", &format!("{recorded} after {seconds} s"), &replayed)
}

fn check_whole(history: &History) -> Result<(), Unreplayable> {
    if let Some((_, id)) = history.events.iter().zip(1..).find(|(event, id)| event.id != *id) {
        return Err(Unreplayable::Partial(format!("event {id} is missing")));
    }
    if let Some(event) = history.events.iter().find(|event| event.kind == EventType::ExecutionRedriven) {
        return Err(Unreplayable::Redriven(event.id));
    }
    if history.closing().is_none() {
        return Err(Unreplayable::Partial("it does not reach the end of the execution".to_owned()));
    }
    if history.input().is_none() || history.visits.iter().any(|visit| visit.input().is_none()) {
        return Err(Unreplayable::NoData);
    }
    Ok(())
}

/// Whether the branches or iterations of a Map or Parallel state start where the definition starts them.
fn first_states(program: &Program, history: &History, visit: &Visit, kind: &StateKind) -> Option<Divergence> {
    let starts: Vec<&str> = kind.flows().iter().map(|flow: &Flow| program[flow.start].name.as_str()).collect();
    visit.attempts.iter().find_map(|round| {
        let recorded: Vec<&str> = round.flows.iter().map(|first| history.visits[*first].state.as_str()).collect();
        let complete = matches!(
            (kind, &round.outcome),
            (StateKind::Parallel(_), Some((stepwell_engine::Outcome::Succeeded(_), _)))
        );
        let stray = recorded.iter().find(|name| !starts.contains(name));
        let missing = starts.iter().find(|name| complete && !recorded.contains(name));
        let side = |name: Option<&&str>| name.map(|name| Value::from(*name));
        let other = starts.iter().find(|name| !recorded.contains(name));
        stray
            .or(missing)
            .map(|_| divergence(visit, "first state of a branch", root_difference(side(stray), side(other))))
    })
}

fn compare(rerun: &Rerun<'_>, renamed: &mut BTreeMap<Text, Text>) -> Option<Divergence> {
    let (recorded, replayed) = (rerun.recorded(), rerun.replayed(0));
    let mut others: Vec<Account> = Vec::new();
    for (aspect, expected) in &recorded.aspects {
        let found = match replayed.get(aspect) {
            Some(actual) => differences(expected, actual),
            None => vec![root_difference(Some(expected.clone()), None)],
        };
        for difference in found {
            let [expected, actual] =
                [&difference.expected, &difference.actual].map(|side| side.as_ref().and_then(Value::as_str));
            match expected.zip(actual) {
                Some((expected, actual)) if fits(expected, actual) || same_json(expected, actual) => {
                    continue;
                }
                Some((expected, actual)) if expected.starts_with("arn:") && actual.starts_with("arn:") => {
                    let is_renamed = !expected.split(':').skip(5).eq(actual.split(':').skip(5));
                    if is_renamed && rerun.program.definition.contains(actual) {
                        renamed.insert(expected.into(), actual.into());
                    }
                    continue;
                }
                _ => {}
            }
            if others.is_empty() {
                others = (1..=OTHER_CIRCUMSTANCES).map(|circumstances| rerun.replayed(circumstances)).collect();
            }
            let sides = others.iter().map(|other| difference.place.within(other.get(aspect)?));
            if !varies_by_nature(&difference, sides.collect()) {
                return Some(divergence(rerun.visit, aspect, difference));
            }
        }
    }
    None
}

/// Whether filling the placeholders of `pattern` can give `text`.
fn fits(text: &str, pattern: &str) -> bool {
    let marked = document::substitute(pattern, |_| Some("\0"));
    let Some((start, rest)) = marked.split_once('\0') else { return false };
    let (middle, end) = rest.rsplit_once('\0').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    inner.and_then(|inner| middle.split('\0').try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))).is_some()
}

/// AWS writes JSON within text in no fixed order.
fn same_json(one: &str, other: &str) -> bool {
    one.starts_with(['{', '['])
        && Value::parse(one).is_ok_and(|one| Value::parse(other).is_ok_and(|other| one == other))
}

/// Whether the replayed side changes with the circumstances. Of a text, the ends that do not change still count.
fn varies_by_nature(difference: &Difference, others: Vec<Option<&Value>>) -> bool {
    let actual = difference.actual.as_ref();
    if others.iter().all(|other| *other == actual) {
        return false;
    }
    let texts: Option<Vec<&str>> = others.into_iter().chain([actual]).map(|side| side?.as_str()).collect();
    let (Some(texts), Some(recorded)) = (texts, difference.expected.as_ref().and_then(Value::as_str)) else {
        return true;
    };
    let agrees = |letter_at: &dyn Fn(&str, usize) -> Option<u8>| {
        let shared = |at: &usize| {
            letter_at(texts[0], *at).is_some()
                && texts.iter().all(|text| letter_at(text, *at) == letter_at(texts[0], *at))
        };
        (0..recorded.len()).take_while(shared).all(|at| letter_at(recorded, at) == letter_at(texts[0], at))
    };
    let is_json = recorded.starts_with(['{', '[']);
    // JSON within text is in no fixed order, and a cause may quote it.
    is_json
        || recorded.contains("{\"")
        || (agrees(&|text, at| text.as_bytes().get(at).copied()) && agrees(&|text, at| text.bytes().nth_back(at)))
}

fn diverges(visit: &Visit, aspect: &str, recorded: &str, replayed: &str) -> Option<Divergence> {
    (recorded != replayed)
        .then(|| divergence(visit, aspect, root_difference(Some(recorded.into()), Some(replayed.into()))))
}

fn root_difference(expected: Option<Value>, actual: Option<Value>) -> Difference {
    Difference { place: crate::difference::Place::default(), expected, actual }
}

fn divergence(visit: &Visit, aspect: &str, difference: Difference) -> Divergence {
    Divergence { state: visit.state.clone(), event: visit.entered.id, aspect: aspect.to_owned(), difference }
}
