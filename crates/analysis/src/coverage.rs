//! Which states, Choice rules, defaults, retriers and catchers have been exercised.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use stepwell_asl::{Object, Program, State, StateId, StateKind, Text, Value};
use stepwell_engine::Decision;

/// The coverage of one definition.
#[derive(Debug, Clone)]
pub struct Coverage {
    program: Arc<Program>,
    hits: BTreeMap<(StateId, Decision), u64>,
}

/// One thing that a run can exercise.
#[derive(Debug, Clone)]
pub struct Point {
    /// The state that it is part of.
    pub state: StateId,
    /// Which part.
    pub decision: Decision,
    /// What it is called: `Charge`, `Charge: Catch 2 (States.ALL)`.
    pub label: String,
    /// Its bytes in the definition's source.
    pub span: Range<usize>,
    /// How often it was exercised.
    pub hits: u64,
}

impl Coverage {
    /// Nothing exercised yet.
    pub fn new(program: Arc<Program>) -> Self {
        Self { program, hits: BTreeMap::new() }
    }

    /// The definition.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Counts what an execution of this definition decided.
    pub fn record(&mut self, decisions: &[(StateId, Decision)]) {
        for decision in decisions {
            *self.hits.entry(*decision).or_default() += 1;
        }
    }

    /// Everything that can be exercised, in the order of the source.
    pub fn points(&self) -> Vec<Point> {
        let point = |id, (decision, label, span)| Point {
            state: id,
            decision,
            label,
            span,
            hits: self.hits.get(&(id, decision)).copied().unwrap_or(0),
        };
        let all = self
            .program
            .states()
            .flat_map(|(id, state)| parts(&self.program, state).into_iter().map(move |part| point(id, part)));
        let mut points: Vec<Point> = all.collect();
        points.sort_by_key(|point| point.span.start);
        points
    }

    /// The hits by label, for another process to [`merge`](Self::merge).
    pub fn to_json(&self) -> Value {
        self.points()
            .into_iter()
            .filter(|point| point.hits > 0)
            .map(|point| (point.label, point.hits.into()))
            .collect::<Object>()
            .into()
    }

    /// Adds the hits that [`to_json`](Self::to_json) gave for the same definition.
    pub fn merge(&mut self, hits: &Value) {
        for point in self.points() {
            let more = hits.get(&point.label).and_then(Value::as_i64).map_or(0, i64::unsigned_abs);
            self.hits.insert((point.state, point.decision), point.hits.saturating_add(more));
        }
    }

    /// One LCOV record. States are lines, and the other points are branches as well.
    pub fn lcov(&self, path: &str, source: &str) -> String {
        let line_starts: Vec<usize> = source.match_indices('\n').map(|(at, _)| at + 1).collect();
        let (mut lines, mut branches) = (BTreeMap::new(), Vec::new());
        for point in self.points() {
            let line = line_starts.partition_point(|start| *start <= point.span.start) + 1;
            // A line is only as covered as the least covered thing on it.
            lines.entry(line).and_modify(|hits: &mut u64| *hits = point.hits.min(*hits)).or_insert(point.hits);
            if point.decision != Decision::Entered {
                branches.push((line, point.state.index(), point.hits));
            }
        }
        let mut record = format!("SF:{path}\n");
        for (number, (line, block, hits)) in branches.iter().enumerate() {
            let _ = writeln!(record, "BRDA:{line},{block},{number},{hits}");
        }
        let _ =
            writeln!(record, "BRF:{}\nBRH:{}", branches.len(), branches.iter().filter(|branch| branch.2 > 0).count());
        for (line, hits) in &lines {
            let _ = writeln!(record, "DA:{line},{hits}");
        }
        let _ = writeln!(
            record,
            "LF:{}\nLH:{}\nend_of_record",
            lines.len(),
            lines.values().filter(|hits| **hits > 0).count()
        );
        record
    }
}

fn parts(program: &Program, state: &State) -> Vec<(Decision, String, Range<usize>)> {
    let (name, errors) = (&state.name, |errors: &[Text]| errors.join(", "));
    let mut parts = vec![(Decision::Entered, name.to_string(), state.span.clone())];
    if let StateKind::Choice(choice) = &state.kind {
        parts.extend(choice.rules.iter().enumerate().map(|(index, rule)| {
            (
                Decision::Rule(index),
                format!("{name}: rule {} (to {})", index + 1, program[rule.next].name),
                rule.span.clone(),
            )
        }));
        parts.extend(choice.default.iter().map(|(next, span)| {
            (Decision::Default, format!("{name}: Default (to {})", program[*next].name), span.clone())
        }));
    }
    // A retrier that allows no retries can never ask for one.
    let retriers = state.retriers.iter().enumerate().filter(|(_, retrier)| retrier.max_attempts > 0);
    parts.extend(retriers.map(|(index, retrier)| {
        (
            Decision::Retrier(index),
            format!("{name}: Retry {} ({})", index + 1, errors(&retrier.errors)),
            retrier.span.clone(),
        )
    }));
    parts.extend(state.catchers.iter().enumerate().map(|(index, catcher)| {
        (
            Decision::Catcher(index),
            format!("{name}: Catch {} ({})", index + 1, errors(&catcher.errors)),
            catcher.span.clone(),
        )
    }));
    parts
}
