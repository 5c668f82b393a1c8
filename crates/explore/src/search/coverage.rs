//! Goes for each way that no trial has taken yet: first by the obvious means, and then by all that there are.

use rustc_hash::FxHashSet;
use stepwell_asl::{State, StateId, StateKind};
use stepwell_shapes::{Approach, Plan, Priorities, Prospect, Side, Way};

use super::bench::Bench;
use super::guide::Curiosity;
use super::record::Site;
use crate::graph::{self, Goal};
use crate::machine::Error;
use crate::planner::{Aim, Cut, Planner};
use crate::trace;
use crate::trial::{Quality, Variation};

/// After this much work, in moves and decisions, no more is started. It takes some seconds.
const MAX_WORK: usize = 3_000_000;

/// How much work the goals that resist may take together, beside what they get for each state of the definition.
const HARD_WORK: usize = 200_000;
const HARD_WORK_PER_STATE: usize = 500;

/// How often a plan is made anew from a run that has left it and stumbled.
const MAX_REPAIRS: usize = 3;

/// How many of each of these are tried for one goal.
const MAX_ALTERNATIVES: usize = 6;
const MAX_DETOURS: usize = 24;
const MAX_ORIGINS: usize = 4;
const MAX_SEEDS: u64 = 200;

/// What a definition has in it if its way can depend on chance.
const CHANCE: [&str; 5] = ["States.MathRandom", "States.UUID", "$random", "$shuffle", "$uuid"];

/// A state to enter, or a way to take at it.
type Target = (StateId, Option<Way>);

pub(crate) fn cover(bench: &mut Bench<'_>) -> Result<(), Error> {
    let hard_work_left = HARD_WORK + HARD_WORK_PER_STATE * bench.machine.program.state_count();
    let mut search = Search { bench, hard_work_left, exhausted: FxHashSet::default() };
    for curiosity in [Curiosity::None, Curiosity::Retriers] {
        let plan = search.bench.plan_afresh(None, curiosity);
        search.follow(plan, None, &Variation::default())?;
    }
    let mut tried_states = 0;
    loop {
        while let Some(&state) = search.bench.record.reached.get(tried_states) {
            tried_states += 1;
            for goal in search.goals_at(state) {
                search.try_obvious(goal)?;
            }
        }
        for state in search.bench.record.reached.clone() {
            for target in search.targets_at(state) {
                search.try_hard(target)?;
            }
        }
        if tried_states == search.bench.record.reached.len() {
            return Ok(());
        }
    }
}

struct Search<'a, 'm> {
    bench: &'a mut Bench<'m>,
    hard_work_left: usize,
    /// The targets for which all has been tried.
    exhausted: FxHashSet<Target>,
}

impl Search<'_, '_> {
    fn is_met(&self, (state, way): Target) -> bool {
        self.bench.record.quality(state, way) == Some(Quality::Sound)
    }

    /// The ways at a state that are worth a plan. One is the gap in a Choice state's rules, if it has no `Default`.
    fn goals_at(&mut self, id: StateId) -> Vec<Goal> {
        let state = &self.bench.machine.program[id];
        let mut goals: Vec<Goal> = graph::ways(state).into_iter().map(|way| (id, way)).collect();
        goals.retain(|goal| {
            goal.1 != Way::Onward && !self.is_met((id, Some(goal.1))) && self.bench.ways.is_possible(*goal)
        });
        if matches!(&state.kind, StateKind::Choice(choice) if choice.default.is_none())
            && matches!(self.bench.ways.prospect((id, Way::Default)), Prospect::Usual | Prospect::OddNumber)
        {
            goals.push((id, Way::Default));
        }
        goals
    }

    /// Those, and the states that simply follow it.
    fn targets_at(&mut self, id: StateId) -> Vec<Target> {
        let state = &self.bench.machine.program[id];
        let following = state.kind.flows().iter().map(|flow| flow.start).chain(state.next).map(|next| (next, None));
        let following: Vec<Target> = following.collect();
        self.goals_at(id).into_iter().map(|(state, way)| (state, Some(way))).chain(following).collect()
    }

    /// What a plan can be made for in order to meet a target.
    fn aims(&mut self, (state, way): Target) -> Vec<Aim> {
        let program = &self.bench.machine.program;
        let Some(way) = way.filter(|way| way.is_failure() && !graph::can_be_mocked(&program[state])) else {
            return vec![Aim { state, way, handler: None }];
        };
        let origins = self.bench.ways.origins((state, way));
        let reached = origins.iter().filter(|origin| self.bench.record.quality(**origin, None).is_some());
        let aim = |origin: &StateId| {
            let fails_anyway = matches!(program[*origin].kind, StateKind::Fail(_));
            Aim { state: *origin, way: (!fails_anyway).then_some(Way::Escapes), handler: Some((state, way)) }
        };
        reached.take(MAX_ORIGINS).map(aim).collect()
    }

    /// Goes for a goal from the first visit to its state, and takes other new ways on the way to the end.
    fn try_obvious(&mut self, (state, way): Goal) -> Result<(), Error> {
        let target = (state, Some(way));
        if self.is_met(target) || self.bench.work > MAX_WORK {
            return Ok(());
        }
        let Some(aim) = self.aims(target).into_iter().next() else { return Ok(()) };
        let Some(site) = self.bench.record.sites(aim.state).into_iter().next() else { return Ok(()) };
        let resume = |planner: Planner<'_>| planner.resume(&site.trial.trace, &site.position, Cut::Before);
        let plan = self.bench.plan(Some(aim), Curiosity::All, resume);
        self.follow(plan, Some((target, aim)), &site.trial.variation)
    }

    fn try_hard(&mut self, target: Target) -> Result<(), Error> {
        if self.is_met(target) || !self.exhausted.insert(target) {
            return Ok(());
        }
        for aim in self.aims(target) {
            for (number, site) in self.bench.record.sites(aim.state).iter().enumerate() {
                self.try_from(site, Cut::Before, target, aim, number == 0)?;
            }
            if self.is_settled(target) {
                break;
            }
            // What decides may have been set by a state that only another route passes.
            let directions = self.bench.ways.directions(aim.state);
            let program = &self.bench.machine.program;
            let forks = directions
                .approaches
                .iter()
                .filter(|(state, _)| *state == aim.state || aim.way.is_none() || has_forks(&program[*state]));
            let detours: Vec<Site> =
                forks.filter_map(|goal| self.bench.record.departure(*goal)).take(MAX_DETOURS).cloned().collect();
            for site in &detours {
                self.try_from(site, Cut::After, target, aim, false)?;
            }
            self.try_seeds(target, aim)?;
        }
        Ok(())
    }

    /// Whether a target has been met, or no more can be spent on it.
    fn is_settled(&self, target: Target) -> bool {
        self.is_met(target) || self.hard_work_left == 0 || self.bench.work > MAX_WORK
    }

    /// Tries the approaches to an aim from one site. If it is not `thorough`, only the most likely ones.
    fn try_from(&mut self, site: &Site, cut: Cut, target: Target, aim: Aim, thorough: bool) -> Result<(), Error> {
        let usual = &site.trial.variation;
        let Some(way @ (Way::Rule(_) | Way::Default)) = aim.way else {
            return self.attempt(site, cut, target, aim, usual);
        };
        let mut approaches = vec![Approach::default()];
        if cut == Cut::Before {
            let program = &self.bench.machine.program;
            let seen = trace::seen_at(program, &site.trial.trace, &site.position, &site.trial.script.input);
            approaches.extend(
                [Side::Right, Side::Left].map(|side| Approach { alternative: 0, pinned: Some((side, seen.clone())) }),
            );
        }
        let mut priorities = vec![usual.priorities];
        if thorough {
            approaches.extend((1..MAX_ALTERNATIVES).map(|alternative| Approach { alternative, pinned: None }));
            priorities.extend([false, true].map(|absence| Priorities { absence, choice: Some(aim.state) }));
        }
        for priorities in priorities {
            for approach in &approaches {
                if self.is_settled(target) || !self.bench.ways.solver.set_approach(aim.state, way, approach.clone()) {
                    continue;
                }
                let before = self.bench.record.quality(target.0, target.1);
                self.attempt(site, cut, target, aim, &Variation { priorities, ..usual.clone() })?;
                // Later plans that take this way need the approach that works.
                if self.bench.record.quality(target.0, target.1) <= before.max(Some(Quality::Unfinished)) {
                    self.bench.ways.solver.set_approach(aim.state, way, Approach::default());
                }
            }
        }
        Ok(())
    }

    fn try_seeds(&mut self, target: Target, aim: Aim) -> Result<(), Error> {
        let definition = &self.bench.machine.program.definition;
        let is_choice = matches!(aim.way, Some(Way::Rule(_) | Way::Default));
        let Some(site) = self.bench.record.sites(aim.state).into_iter().next() else { return Ok(()) };
        if is_choice && CHANCE.iter().any(|name| definition.contains(name)) {
            for seed in 1..MAX_SEEDS {
                self.attempt(&site, Cut::Before, target, aim, &Variation { seed, ..site.trial.variation.clone() })?;
            }
        }
        Ok(())
    }

    fn attempt(&mut self, site: &Site, cut: Cut, target: Target, aim: Aim, variation: &Variation) -> Result<(), Error> {
        if self.is_settled(target) {
            return Ok(());
        }
        let before = self.bench.work;
        let plan = self
            .bench
            .plan(Some(aim), Curiosity::None, |planner| planner.resume(&site.trial.trace, &site.position, cut));
        self.follow(plan, Some((target, aim)), variation)?;
        self.hard_work_left = self.hard_work_left.saturating_sub(self.bench.work - before);
        Ok(())
    }

    /// Runs a plan. A run that leaves it meets states for which nothing was prepared, so where one stumbles, the way
    /// that it really went becomes the plan.
    fn follow(&mut self, mut plan: Plan, purpose: Option<(Target, Aim)>, variation: &Variation) -> Result<(), Error> {
        for _ in 0..=MAX_REPAIRS {
            let Some(trial) = self.bench.run(&plan, variation)? else { break };
            let Some(position) = &trial.stumble else { break };
            if purpose.is_some_and(|(target, _)| self.is_met(target)) {
                break;
            }
            let has_met = |(state, way): Target| {
                trial.items.iter().any(|(met, decision)| *met == state && graph::way_of(*decision) == way)
            };
            let aim = purpose.filter(|(target, _)| !has_met(*target)).map(|(_, aim)| aim);
            plan = self.bench.plan(aim, Curiosity::None, |planner| planner.resume(&trial.trace, position, Cut::Before));
        }
        Ok(())
    }
}

fn has_forks(state: &State) -> bool {
    matches!(state.kind, StateKind::Choice(_)) || !state.catchers.is_empty()
}
