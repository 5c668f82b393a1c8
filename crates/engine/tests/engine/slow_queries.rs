//! An execution that hands out its slow JSONata has the history that it would have had anyway.

use serde_json::{Value, json};
use stepwell_asl::object;
use stepwell_engine::{Effect, Ending, Outcome};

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
