use super::{machine, stepwell, yaml};

fn price(states: &str) -> String {
    let said = stepwell(
        &["cost", "m.json", "--runs", "1000000", "--input", "[1, 2, 3]"],
        &[("m.json", &machine(&yaml(states)))],
    );
    assert_eq!(said.code, 0, "{}", said.err);
    said.out.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn standard_pays_for_transitions_and_express_for_time() {
    let report = price("Pause: {Type: Wait, Seconds: 16, Next: Done}\nDone: {Type: Succeed}");
    for part in ["4 transitions", "Standard $100.00", "Express $17.67 Rates", "16 s at 64 MB"] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn the_children_of_a_distributed_map_are_priced() {
    let report = price(
        "Each:
  Type: Map
  ItemProcessor: {ProcessorConfig: {Mode: DISTRIBUTED, ExecutionType: STANDARD}, StartAt: A, States: {A: {Type: Succeed}}}
  End: true",
    );
    for part in ["3 child executions", "Standard $375.00", "not possible: 'Each' uses a Distributed Map"] {
        assert!(report.contains(part), "{report}");
    }
}
