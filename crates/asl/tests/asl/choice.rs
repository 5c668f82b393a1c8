//! Choice rules.

use stepwell_asl::{StateKind, Value, object};

use crate::support::{assert_errors, assert_values, json, with_state};

fn decide(rule: &str, input: &Value) -> Result<Value, String> {
    let language = if rule.contains("Condition") { "JSONata" } else { "JSONPath" };
    let rule = json(&format!(r#"{{{rule}, "Next": "Then"}}"#));
    let state = object! { "Type" => "Choice", "QueryLanguage" => language, "Choices" => vec![rule] };
    with_state(&state, input, |state, scope| match &state.kind {
        StateKind::Choice(choice) => choice.rules[0].condition.evaluate(scope).map(Value::from),
        other => panic!("not a Choice: {other:?}"),
    })
}

fn test(value: impl Into<Value>, operator: &str, operand: impl Into<Value>) -> bool {
    decide(&format!(r#""Variable": "$", "{operator}": {}"#, operand.into()), &value.into()) == Ok(true.into())
}

#[test]
fn string_matches_knows_only_the_star() {
    for (text, pattern, expected) in [
        ("log-1.txt", "log-*.txt", true),
        ("log-.txt", "log-*.txt", true),
        ("", "*", true),
        ("abcabd", "*ab*d", true),
        ("a", "a*a", false),
        ("ab", "a?", false),
        ("a\nb", "a*b", true),
        ("ab", "a", false),
        ("A", "a", false),
        ("a*b", r"a\*b", true),
        ("axb", r"a\*b", false),
        (r"a\xb", r"a\\*b", true),
        ("a.c", "a.c", true),
        ("abc", "a.c", false),
    ] {
        assert_eq!(test(text, "StringMatches", pattern), expected, "{text} {pattern}");
    }
    assert!(!test(1, "StringMatches", "*"));
}

#[test]
fn is_timestamp_follows_rfc_3339() {
    assert!(test("2030-01-31T09:00:00.5-08:00", "IsTimestamp", true));
    for other in
        [json(r#""2030-01-31""#), json(r#""2030-01-31t09:00:00Z""#), json(r#""2030-02-31T09:00:00Z""#), json("0")]
    {
        assert!(test(other, "IsTimestamp", false));
    }
}

#[test]
fn timestamps_compare_as_instants_to_the_nanosecond() {
    assert!(test("2030-01-01T01:00:00+01:00", "TimestampEquals", "2030-01-01T00:00:00Z"));
    assert!(test("2030-01-01T00:00:00.000000001Z", "TimestampGreaterThan", "2030-01-01T00:00:00Z"));
}

#[test]
fn strings_order_by_utf16_and_types_never_mix() {
    assert!(test("😀", "StringLessThan", "\u{ff5e}"));
    assert!(test(1, "NumericEquals", 1.0));
    assert!(!test("1", "NumericEquals", 1) && !test(1, "StringEquals", "1"));
}

#[test]
fn and_and_or_stop_before_an_absent_variable() {
    assert_values(
        decide,
        r#"{"n": 2}"#,
        &[
            (r#""And": [{"Variable": "$.x", "IsPresent": true}, {"Variable": "$.x", "IsNull": true}]"#, "false"),
            (
                r#""Or": [{"Variable": "$.n", "NumericEqualsPath": "$limit"}, {"Variable": "$.x", "IsNull": true}]"#,
                "true",
            ),
            (r#""Not": {"Variable": "$.n", "IsString": true}"#, "true"),
            (r#""Condition": "{% $states.input.n = $limit %}""#, "true"),
        ],
    );
}

#[test]
fn an_undecidable_rule_fails() {
    assert_errors(
        decide,
        "{}",
        &[
            (
                r#""Variable": "$.x", "IsNull": true"#,
                "States.Runtime: Invalid path '$.x': The choice state's condition path",
            ),
            (
                r#""Condition": "{% 1 %}""#,
                "'Choices[0]/Condition' returned an unexpected result type. Expected 'boolean'",
            ),
        ],
    );
}
