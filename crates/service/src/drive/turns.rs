//! Giving an execution a turn: to run its states, or to take news.

use stepwell_asl::Timestamp;
use stepwell_engine::{Effect, Failure, Step};

use super::turn::Turn;
use super::{closing, loading, map_runs, tasks};
use crate::catalog::Machine;
use crate::outbox::Message;
use crate::run::Run;
use crate::settings::Clock;
use crate::state::ServiceState;

/// How many states an execution may run in one turn, however cheap they are.
const STATES_PER_TURN: usize = 512;

/// How many steps an execution's states may compute in all, where computing does not move its clock towards a
/// timeout. It is 5 to 10 seconds of work in a release build.
const MAX_STEPS: u64 = 500_000_000;

/// How many executions may lie between one and the eldest of its family, where no real time passes between them.
const MAX_GENERATIONS: u32 = 25_000;

/// How many branches and iterations one execution may have at once.
const MAX_FRAMES: usize = 500_000;

/// Lets `act` change an open execution, and makes that ready to run. The result is `None` if it is not open.
pub(crate) fn change<T>(service: &mut ServiceState, key: u64, act: impl FnOnce(&mut Turn<'_>) -> T) -> Option<T> {
    loading::wake(service, key);
    let (mut run, now) = service.scheduler.check_out(key, service.wall)?;
    let mut turn = Turn::new(service, &mut run, now);
    let result = act(&mut turn);
    apply_effects(&mut turn);
    turn.finish();
    put_back(service, run, true);
    Some(result)
}

/// Lets an execution pass the deadlines that are behind it, ahead of its turn.
///
/// After a restart, very many executions may be overdue. A client that comes too late must not overtake a timeout only
/// because that is still standing in line.
pub(crate) fn catch_up(service: &mut ServiceState, key: u64) {
    loading::wake(service, key);
    while service.scheduler.is_overdue(key, service.wall)
        && let Some((run, now)) = service.scheduler.check_out(key, service.wall)
    {
        run_turn(service, run, now);
    }
}

/// Runs the states of the execution whose turn it is. Returns false if none is ready.
pub(crate) fn run_next(service: &mut ServiceState) -> bool {
    let Some((run, now)) = service.scheduler.check_out_next(service.wall) else { return false };
    run_turn(service, run, now);
    true
}

fn run_turn(service: &mut ServiceState, mut run: Box<Run>, now: Timestamp) {
    let revision = run.revision();
    if service.machines.find(&revision.machine_arn).is_some_and(Machine::is_deleting) {
        let cause = format!("State machine {} has been deleted", revision.machine_name());
        run.engine_mut().fail(now, Failure::new(Failure::RUNTIME, cause));
    }
    let mut turn = Turn::new(service, &mut run, now);
    let states_have_more = run_states(&mut turn);
    let map_runs_have_more = map_runs::advance_all(&mut turn);
    let had_effects = apply_effects(&mut turn);
    turn.finish();
    put_back(service, run, states_have_more || map_runs_have_more || had_effects);
}

/// Runs states until none can run or the turn is spent. Returns whether more may be able to.
fn run_states(turn: &mut Turn<'_>) -> bool {
    // A mock or a binder may stand in for an activity, so only they can say whether one is missing.
    let may_be_mocked = turn.activities_may_be_mocked();
    for _ in 0..STATES_PER_TURN {
        let activities = &turn.service.activities;
        let step = turn.run.engine_mut().step(turn.now, &|arn| may_be_mocked || activities.contains(arn));
        enforce_limits(turn);
        let had_effects = apply_effects(turn);
        if step == Step::Idle && !had_effects {
            return false;
        }
        if turn.is_spent() {
            break;
        }
    }
    true
}

/// Ends an execution that would otherwise use up this machine before any quota of AWS's stopped it.
fn enforce_limits(turn: &mut Turn<'_>) {
    let steps = turn.count_usage();
    let excess = if turn.run.engine().frame_count() > MAX_FRAMES {
        format!("has more than {MAX_FRAMES} branches and iterations open")
    } else if steps > MAX_STEPS && turn.service.settings.clock != Clock::Real {
        format!("has computed more than {} million steps", MAX_STEPS / 1_000_000)
    } else {
        return;
    };
    let cause = format!("The execution {excess}, which is stepwell's limit; it probably never ends.");
    turn.run.engine_mut().fail_at_limit(turn.now, &cause);
}

/// Gives out the work that the engine asks for, and takes back what it no longer wants. Returns whether there was any.
fn apply_effects(turn: &mut Turn<'_>) -> bool {
    let mut had_effects = false;
    while let Some(effect) = turn.run.engine_mut().poll_effect() {
        had_effects = true;
        match effect {
            Effect::Open(call) => tasks::assign(turn, call),
            Effect::Close(attempt) => tasks::release(turn, attempt),
        }
    }
    had_effects
}

fn put_back(service: &mut ServiceState, run: Box<Run>, is_ready: bool) {
    let family = run.relations().family();
    let is_too_deep = run.relations().generation() >= MAX_GENERATIONS && service.settings.clock != Clock::Real;
    if run.engine().ending().is_some() {
        closing::close(service, run);
    } else {
        service.scheduler.check_in(run, is_ready, service.wall);
    }
    if service.families.is_condemned(family) {
        return;
    }
    if is_too_deep || service.families.headroom(family) == 0 {
        check_family(service, family, is_too_deep);
    }
}

/// Fails all open members of a family, eldest first, if it is too deep or holds too much memory.
fn check_family(service: &mut ServiceState, family: u64, is_too_deep: bool) {
    let members = service.scheduler.all_where(|run| run.relations().family() == family);
    let cause = if is_too_deep {
        format!(
            "The execution is one of a chain of {MAX_GENERATIONS} executions that started one another, which is \
             stepwell's limit; it probably never ends."
        )
    } else if let Err(cause) = service.families.check(family, &members) {
        cause
    } else {
        return;
    };
    service.families.condemn(family);
    for run in members {
        service.outbox.post(Message::PassedLimit { execution: run.key(), cause: cause.clone() });
    }
}
