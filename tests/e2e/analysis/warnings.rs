use serde_json::{Value, json};

use super::{Said, machine, stepwell, yaml};
use crate::harness::repository;

fn validate(definition: &str, options: &[&str]) -> Said {
    stepwell(&[&["validate", "m.json", "--deny-warnings"], options].concat(), &[("m.json", definition)])
}

fn faults(definition: &str) -> Said {
    let mocks = json!({
        "StateMachines": {"m": {"TestCases": {"Fine": {"Work": "Total"}}}},
        "MockedResponses": {"Total": {"0": {"Return": {"total": 3}}}},
    });
    let arguments = ["faults", "m.json", "--mock-config", "mocks.json", "--input", r#"{"order": 7}"#];
    stepwell(&arguments, &[("m.json", definition), ("mocks.json", &mocks.to_string())])
}

#[test]
fn each_planted_bug_is_found_until_it_is_fixed() {
    for case in yaml(include_str!("planted.yaml")).as_array().unwrap() {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let (broken, code) = (machine(&case["states"]), text(&case["found"]));
        let fixed = broken.replace(&text(&case["fix"][0]), &text(&case["fix"][1]));
        let check = |definition| {
            if code == "BROKEN_ERROR_PATH" { faults(definition) } else { validate(definition, &[]) }
        };
        let (before, after) = (check(&broken), check(&fixed));
        assert!(before.code == 1 && before.err.contains(&code), "{}: {before:?}", case["bug"]);
        assert_eq!(after.code, 0, "{}: {after:?}", case["bug"]);
        if code != "BROKEN_ERROR_PATH" {
            assert!(before.err.contains("help: "));
            assert_eq!(validate(&broken, &["--allow", &code]).code, 0);
        }
    }
}

#[test]
fn a_read_that_can_succeed_gets_no_warning() {
    for states in [
        // Only a later round of the loop has the field.
        "A: {Type: Pass, Result: {}, Next: B}
B: {Type: Choice, Choices: [{Variable: $.x, IsPresent: true, Next: D}], Default: C}
C: {Type: Pass, Result: 1, ResultPath: $.x, Next: B}
D: {Type: Succeed, InputPath: $.x}",
        // The data grows without end.
        "A: {Type: Pass, Result: {}, Next: B}
B: {Type: Pass, Parameters: {a.$: $, b.$: $}, Next: C}
C: {Type: Choice, Choices: [{Variable: $.a.a.a, IsPresent: true, Next: D}], Default: B}
D: {Type: Succeed, InputPath: $.a.b.a.b}",
        "A: {Type: Pass, Result: [{a: 1}], Next: B}\nB: {Type: Succeed, QueryLanguage: JSONata, Output: '{% $states.input.a %}'}",
        "A: {Type: Pass, Result: {}, Next: B}\nB: {Type: Succeed, InputPath: '$..a'}",
        "A: {Type: Pass, Result: '${Settings}', Next: B}\nB: {Type: Succeed, InputPath: $.a}",
    ] {
        let said = validate(&machine(&yaml(states)), &["--allow", "unfilled_placeholder"]);
        assert_eq!(said.code, 0, "{states}\n{}", said.err);
    }
}

#[test]
fn a_misspelt_code_is_refused() {
    assert_eq!(validate("{}", &["--allow", "LAMBDA_WITHOUT_RETYR"]).code, 2);
}

#[test]
fn the_example_has_no_warnings() {
    let said = stepwell(&["validate", "--deny-warnings", repository("infra/template.yaml").to_str().unwrap()], &[]);
    assert_eq!(said.code, 0, "{}", said.err);
}
