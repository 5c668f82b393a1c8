//! The data at each stage of one state, which no history records. It is found by running that state again.

use std::sync::Arc;

use stepwell_asl::{Object, Program, Random, StateId, Text, Timestamp, Value};
use stepwell_engine::{Effect, Ending, Execution, Failure, Identity, Outcome, Probe, Purpose, Start, Step};

use crate::history::History;

/// Ends a state whose own expressions fail and are retried without limit.
const MOST_TURNS: usize = 200;

/// One run of one state, in the circumstances of an execution. Nothing is performed.
#[derive(Debug, Clone)]
pub struct Trial {
    /// The definition.
    pub program: Arc<Program>,
    /// The execution that the context object describes.
    pub identity: Arc<Identity>,
    /// That execution's input.
    pub execution_input: Value,
    /// The state to run.
    pub state: StateId,
    /// When it is entered, and the id of that event.
    pub entered: (Timestamp, u32),
    /// Its input.
    pub input: Value,
    /// The variables that it can read.
    pub variables: Object,
    /// What its task, branches or iterations give. Without it, the trial stops once they are asked for.
    pub result: Option<Value>,
}

/// What a state did.
#[derive(Debug, Default)]
pub struct Stages {
    /// The data after each stage, from `input` to `output`, under `TestState`'s names.
    pub data: Vec<(Text, Value)>,
    /// The error that it met, caught or not.
    pub failure: Option<Failure>,
    /// The state that follows.
    pub next: Option<Text>,
    /// The variables in scope afterwards.
    pub variables: Object,
}

impl Trial {
    /// The trial that repeats the visit at this position.
    pub fn repeating(
        program: Arc<Program>,
        identity: Arc<Identity>,
        history: &History,
        position: usize,
    ) -> Option<Self> {
        let visit = history.visits.get(position)?;
        let state = program.find(&visit.state)?;
        let result = visit.attempts.last().and_then(|attempt| match &attempt.outcome {
            Some((Outcome::Succeeded(result), _)) if attempt.map_run.is_none() => {
                Some(history.in_branch_order(&program, state, attempt, result))
            }
            _ => None,
        });
        Some(Self {
            identity,
            execution_input: history.input().cloned().unwrap_or_default(),
            state,
            entered: (visit.entered.time, visit.entered.id),
            input: visit.input().cloned().unwrap_or_default(),
            variables: history.variables().swap_remove(position),
            result,
            program,
        })
    }

    /// Runs the state.
    pub fn run(&self) -> Stages {
        let start = Start {
            identity: Arc::clone(&self.identity),
            state: self.state,
            input: self.execution_input.clone(),
            random: Random::from_seed(self.identity.key),
            max_transitions: None,
            wait_scale: 0.0,
        };
        let (mut execution, (mut now, event)) = (Execution::start(Arc::clone(&self.program), start), self.entered);
        let purpose = Purpose::Replay { input: self.input.clone(), event };
        execution.probe(Probe { context: None, variables: self.variables.clone(), purpose });
        'turns: for _ in 0..MOST_TURNS {
            let Some(deadline) = execution.deadline() else { break };
            if execution.step(now, &|_| true) == Step::Idle {
                now = deadline;
            }
            while let Some(effect) = execution.poll_effect() {
                let Effect::Open(call) = effect else { continue };
                let Some(result) = &self.result else { break 'turns };
                execution.answer(now, call.attempt, Outcome::Succeeded(result.clone()));
            }
        }
        let mut stages = Stages { variables: self.variables.clone(), ..Stages::default() };
        stages.set("input", self.input.clone());
        if let Some(inspection) = execution.inspection() {
            inspection.stages.iter().for_each(|(name, data)| stages.set(name, data.clone()));
            stages.failure = inspection.caught.clone().map(|(_, failure)| failure);
            stages.next = inspection.next.map(|next| self.program[next].name.clone());
            match execution.ending() {
                Some(Ending::Succeeded(output)) => {
                    stages.set("output", output.clone());
                    stages.variables = inspection.variables.clone();
                }
                Some(Ending::Failed(failure)) => stages.failure = Some(failure.clone()),
                _ => {}
            }
        }
        stages
    }

    /// Runs the state, and then prefers whatever the history recorded of that visit: tokens and random values differ.
    pub fn recorded(&self, history: &History, position: usize) -> Stages {
        let (mut stages, visit) = (self.run(), &history.visits[position]);
        let scheduled =
            visit.attempts.last().map(|attempt| &attempt.opened).filter(|event| event.kind.schedules_task());
        for (name, data) in &mut stages.data {
            if let ("afterParameters" | "afterArguments", Some(sent)) = (name.as_str(), scheduled) {
                *data = sent.payload.clone().unwrap_or_default();
            }
        }
        stages.data.retain(|(name, _)| *name != "output");
        stages.data.extend(visit.output().map(|output| ("output".into(), output.clone())));
        Stages {
            failure: visit.failure.clone().filter(|failure| *failure != Failure::default()).or(stages.failure),
            next: visit.next.map(|next| history.visits[next].state.clone()),
            variables: visit.variables_after(&self.variables),
            data: stages.data,
        }
    }
}

impl Stages {
    fn set(&mut self, name: &str, data: Value) {
        self.data.retain(|(known, _)| *known != name);
        self.data.push((name.into(), data));
    }
}
