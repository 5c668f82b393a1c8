//! An execution that hands out its slow JSONata has the history that it would have had anyway.

use serde_json::{Value, json};
use stepwell_asl::object;
use stepwell_engine::{AttemptId, Effect, Ending, EventType, Failure, Outcome, Step};

use crate::bench::{Bench, flow, program, task, with};

/// Takes several times as long as a quick attempt may, and then gives `result`.
fn slow(result: &str) -> String {
    let items = if cfg!(debug_assertions) { 2_500 } else { 50_000 };
    format!("{{% ($map([1..{items}], function($n) {{ $pad('', 9) }}); {result}) %}}")
}

fn start(mut definition: Value, handing_out: bool) -> Bench {
    definition["QueryLanguage"] = json!("JSONata");
    let mut bench = Bench::start(program(&definition).unwrap(), object! {}, 7);
    if handing_out {
        bench.execution.hand_out_slow_queries();
    }
    bench
}

fn activity(arguments: &Value, more: &Value) -> Value {
    with(json!({"Type": "Task", "Resource": task("", 0)["Resource"], "Arguments": arguments}), more)
}

#[test]
fn wherever_the_query_is_the_history_is_the_same() {
    let caught =
        json!({"Catch": [{"ErrorEquals": ["Boom"], "Output": slow("$uuid()"), "Next": "Caught"}], "End": true});
    let failing = json!({"StartAt": "Fails", "States": {
        "Fails": activity(&json!({"do": slow("'Boom'"), "seconds": 1, "id": slow("$uuid()")}), &caught),
        "Caught": {"Type": "Succeed"},
    }});
    let each = activity(&json!({"do": "ok", "seconds": 1}), &json!({"Output": "{% $random() %}"}));
    let map = json!({
        "Type": "Map", "Items": [1, 2, 3], "MaxConcurrency": 2, "ItemProcessor": flow("Each", each),
        "ItemSelector": {"n": slow("[$states.context.Map.Item.Value, $random()]")}, "Output": slow("$states.result"),
    });
    let wait = json!({"Type": "Wait", "Seconds": 1, "Output": "{% $uuid() %}"});
    let branches = [failing, flow("Map", map), flow("Wait", wait)];
    let definition = flow("All", json!({"Type": "Parallel", "Branches": branches, "Output": slow("$states.result")}));
    let (mut alone, mut helped) = (start(definition.clone(), false), start(definition, true));
    alone.finish();
    let mut handed_out = 0;
    while helped.step() {
        helped.save();
        if let Some(query) = helped.execution.take_slow_query() {
            helped.execution.unblock(query.finish());
            handed_out += 1;
        }
    }
    assert!(matches!(alone.execution.ending(), Some(Ending::Succeeded(_))), "{:?}", alone.execution.ending());
    assert_eq!(helped.events, alone.events);
    assert!(handed_out > 0);
}

#[test]
fn an_answer_that_meets_a_slow_query_is_kept_even_over_a_restart() {
    let more = json!({"TimeoutSeconds": 5, "Output": slow("$states.result + 1")});
    let mut bench = start(flow("Work", activity(&json!({}), &more)), true);
    let (execution, now) = (&mut bench.execution, bench.now);
    execution.step(now, &|_| true);
    let Some(Effect::Open(call)) = execution.poll_effect() else { panic!("the task was not scheduled") };
    execution.begin(now, call.attempt, None);
    assert!(execution.answer_token(now, call.attempt, Outcome::Succeeded(1_i64.into())));
    assert!(!execution.answer_token(now, call.attempt, Outcome::Succeeded(5_i64.into())));
    assert_eq!(execution.ending(), None);
    bench.save();
    bench.reload();
    bench.now = now.plus_millis(60_000);
    bench.finish();
    assert_eq!(bench.execution.ending(), Some(&Ending::Succeeded(2_i64.into())));
}

/// Runs the branches at once, until they are idle. Gives the attempts that they opened, which have begun.
fn parallel<const N: usize>(branches: &[Value]) -> (Bench, [AttemptId; N]) {
    let mut bench = start(flow("All", json!({"Type": "Parallel", "Branches": branches})), true);
    let attempts = open_attempts(&mut bench);
    for id in &attempts {
        bench.execution.begin(bench.now, *id, None);
    }
    (bench, attempts.try_into().unwrap())
}

fn open_attempts(bench: &mut Bench) -> Vec<AttemptId> {
    while bench.execution.step(bench.now, &|_| true) == Step::Advanced {}
    let effects = std::iter::from_fn(|| bench.execution.poll_effect());
    effects.filter_map(|effect| if let Effect::Open(call) = effect { Some(call.attempt) } else { None }).collect()
}

/// Finishes queries until none is left, and gives the kinds of the events so far.
fn evaluate(bench: &mut Bench) -> Vec<EventType> {
    open_attempts(bench);
    while let Some(query) = bench.execution.take_slow_query() {
        bench.execution.unblock(query.finish());
        open_attempts(bench);
    }
    bench.execution.take_events().iter().map(|event| event.kind).collect()
}

#[test]
fn an_answer_that_waits_for_its_query_is_not_lost_to_what_comes_after_it() {
    let first = flow("First", activity(&json!({}), &json!({"Output": slow("$states.result")})));
    for stops in [false, true] {
        let (mut bench, [one, other]) = parallel(&[first.clone(), flow("Second", activity(&json!({}), &json!({})))]);
        assert!(bench.execution.answer_token(bench.now, one, Outcome::Succeeded(1_i64.into())));
        open_attempts(&mut bench);
        if stops {
            bench.execution.abort(bench.now, Failure::default());
        } else {
            assert!(bench.execution.answer_token(bench.now, other, Outcome::Failed(Failure::new("Boom", ""))));
        }
        bench.now = bench.now.plus_millis(10);
        let mut events = evaluate(&mut bench);
        bench.save();
        bench.reload();
        bench.execution.redrive(bench.now);
        assert_eq!(open_attempts(&mut bench).len(), 1, "only the second task runs again");
        events.extend(evaluate(&mut bench));
        assert_eq!(events.iter().filter(|kind| **kind == EventType::ActivitySucceeded).count(), 1, "{events:?}");
    }
}

#[test]
fn a_task_times_out_while_another_branch_waits_for_its_query() {
    let timed = flow("Timed", activity(&json!({}), &json!({"TimeoutSeconds": 1})));
    let (mut bench, [late]) = parallel(&[timed, flow("Think", json!({"Type": "Pass", "Output": slow("1")}))]);
    bench.now = bench.now.plus_millis(3000);
    assert!(!bench.execution.heartbeat(bench.now, late));
    assert!(!bench.execution.answer_token(bench.now, late, Outcome::Succeeded(1_i64.into())));
    assert!(evaluate(&mut bench).contains(&EventType::ActivityTimedOut));
}

#[test]
fn an_answer_after_the_machines_timeout_is_refused_while_a_query_is_out() {
    let think = flow("Think", json!({"Type": "Pass", "Output": slow("1")}));
    let (mut bench, [late]) = parallel(&[flow("Work", activity(&json!({}), &json!({}))), think]);
    let next_year = bench.now.plus_millis(400 * 24 * 60 * 60 * 1000);
    assert!(!bench.execution.answer_token(next_year, late, Outcome::Succeeded(1_i64.into())));
}

#[test]
fn reports_that_come_meanwhile_leave_the_querys_result_valid() {
    let think = flow("Think", json!({"Type": "Pass", "Output": slow("[$millis(), $states.context.State.Name]")}));
    let (mut bench, [work]) = parallel(&[flow("Work", activity(&json!({}), &json!({"Output": 0}))), think]);
    let asked = bench.now;
    bench.now = asked.plus_millis(500);
    assert!(bench.execution.heartbeat(bench.now, work));
    assert!(bench.execution.answer_token(bench.now, work, Outcome::Succeeded(1_i64.into())));
    evaluate(&mut bench);
    let Some(Ending::Succeeded(output)) = bench.execution.ending() else { panic!("it did not succeed") };
    assert_eq!(output.to_json(), format!(r#"[0,[{},"Think"]]"#, asked.millis()));
}
