//! What must hold for any machine, checked on machines that are generated from fixed seeds.

use serde_json::{Value, json};
use stepwell_asl::{Random, object};
use stepwell_engine::Event;

use crate::bench::{Bench, program, task, with};

const MACHINES: u64 = 400;

struct Generator {
    random: Random,
    states: u32,
}

impl Generator {
    fn below(&mut self, bound: u32) -> u32 {
        u32::try_from(self.random.next_u64() % u64::from(bound)).unwrap()
    }

    fn flow(&mut self, depth: u32) -> Value {
        let first = self.states;
        self.states += 1 + self.below(3);
        let names: Vec<String> = (first..self.states).map(|number| format!("S{number}")).collect();
        let state =
            |index: usize| (names[index].clone(), self.state(depth, names.get(index + 1), names.last().unwrap()));
        json!({"StartAt": names[0], "States": (0..names.len()).map(state).collect::<serde_json::Map<_, _>>()})
    }

    fn state(&mut self, depth: u32, next: Option<&String>, last: &str) -> Value {
        let (seconds, variable) = (self.below(4), format!("v{depth}"));
        let state = match self.below(if depth < 3 { 11 } else { 8 }) {
            0 => {
                json!({"Type": "Pass", "Parameters": {"id.$": "States.UUID()", "at.$": "$$.State.EnteredTime"}})
            }
            1 => {
                json!({"Type": "Pass", "QueryLanguage": "JSONata", "Assign": {variable: "{% $random() %}"}, "Output": "{% $v0 %}"})
            }
            2 => json!({"Type": "Wait", "Seconds": seconds}),
            3 if next.is_some() => {
                return json!({"Type": "Choice", "Choices": [{"Variable": "$.id", "IsPresent": true, "Next": last}], "Default": next});
            }
            3 => return json!({"Type": "Fail", "Error": "Refused"}),
            4 | 5 => task("ok", seconds),
            6 => task("Boom", seconds),
            7 => with(task("hang", 0), &json!({"TimeoutSeconds": 3, "HeartbeatSeconds": 2})),
            8 | 9 => {
                json!({"Type": "Parallel", "Branches": (0..=seconds).map(|_| self.flow(depth + 1)).collect::<Vec<_>>()})
            }
            _ => json!({
                "Type": "Map", "ItemsPath": "$$.Execution.Input.items", "MaxConcurrency": seconds,
                "ItemSelector": {"index.$": "$$.Map.Item.Index"}, "ItemProcessor": self.flow(depth + 1),
            }),
        };
        let mut more = next.map_or_else(|| json!({"End": true}), |next| json!({"Next": next}));
        if ["Task", "Parallel", "Map"].iter().any(|kind| state["Type"] == *kind) {
            more["Retry"] = json!([{"ErrorEquals": ["States.ALL"], "MaxAttempts": self.below(2), "IntervalSeconds": 3, "JitterStrategy": "FULL"}]);
            if next.is_some() && self.below(3) > 0 {
                more["Catch"] = json!([{"ErrorEquals": ["States.ALL"], "Next": next}]);
            }
        }
        with(state, &more)
    }
}

/// Runs a generated machine, and redrives it once if it fails.
fn history(seed: u64, mut after_step: impl FnMut(&mut Bench)) -> Vec<Event> {
    let definition = Generator { random: Random::from_seed(seed), states: 0 }.flow(0);
    let program = program(&definition).unwrap_or_else(|| panic!("{definition} is not valid"));
    let mut bench = Bench::start(program, object! { "items" => vec![1_i64.into(), 2_i64.into(), 3_i64.into()] }, seed);
    for _ in 0..2 {
        while bench.step() {
            after_step(&mut bench);
        }
        after_step(&mut bench);
        bench.execution.redrive(bench.now);
    }
    bench.events
}

#[test]
fn the_same_seed_gives_the_same_history() {
    for seed in 0..MACHINES {
        assert_eq!(history(seed, |_| ()), history(seed, |_| ()), "seed {seed}");
    }
}

#[test]
fn storing_and_reloading_at_any_step_leaves_the_history_the_same() {
    for seed in 0..MACHINES {
        let expected = history(seed, |_| ());
        for one_in in [1, 7] {
            let mut random = Random::from_seed(seed);
            let reloaded = history(seed, |bench| {
                bench.save();
                if random.next_u64().is_multiple_of(one_in) {
                    bench.reload();
                }
            });
            assert_eq!(reloaded, expected, "seed {seed}");
        }
    }
}

#[test]
fn histories_are_well_formed() {
    for seed in 0..MACHINES {
        let events = history(seed, |_| ());
        assert!(events.iter().zip(1..).all(|(event, id)| event.id == id && event.previous < id), "seed {seed}");
        assert!(events.is_sorted_by_key(|event| event.time), "seed {seed}");
        let only_redrives_follow_an_end =
            |pair: &[Event]| pair[0].kind.ends_execution() == (pair[1].kind.name() == "ExecutionRedriven");
        assert!(events.windows(2).all(only_redrives_follow_an_end), "seed {seed}");
        assert!(events.last().unwrap().kind.ends_execution(), "seed {seed}");
        assert!(events.iter().all(|event| event.kind.name() != "ExecutionTimedOut"), "seed {seed} got stuck");
        let through_the_wire =
            |event: &Event| Event::from_wire(&event.to_wire(true)).unwrap().to_wire(true) == event.to_wire(true);
        assert!(events.iter().all(through_the_wire), "seed {seed}");
    }
}
