//! What holds for any input.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use stepwell_asl::{CompileOptions, Diagnostic, Value, compile};

use crate::support::{json, jsonata, jsonpath};

const DATA: &str = r#"{"a": [1, {"a": "é", "b": null}], "b": {"a": 2.5}}"#;

const DEFINITION: &str = r#"{"StartAt": "A", "States": {
  "A": {"Type": "Task", "Resource": "arn:aws:states:::lambda:invoke", "Parameters": {"FunctionName.$": "$.a"}, "TimeoutSeconds": ${t},
    "Retry": [{"ErrorEquals": ["X"]}], "Catch": [{"ErrorEquals": ["States.ALL"], "Assign": {"v": 1}, "Next": "C"}], "Next": "B"},
  "B": {"Type": "Choice", "Choices": [{"Not": {"Variable": "$.a", "IsNull": true}, "Next": "A"}], "Default": "C"},
  "C": {"Type": "Map", "QueryLanguage": "JSONata", "Items": "{% $v %}", "End": true, "ItemBatcher": {"MaxItemsPerBatch": 2},
    "ItemProcessor": {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}, "StartAt": "é", "States": {"é": {"Type": "Fail"}}}}}}"#;

/// Text made of the space-separated `tokens`, in which `_` stands for a space.
fn soup(tokens: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(select(tokens.split(' ').collect::<Vec<_>>()), 0..10)
        .prop_map(|tokens| tokens.concat().replace('_', " "))
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "(?s).{0,6}".prop_map(Value::from),
        select(&["A", "${x}", "$.a", "{% 1 %}", "Pass"][..]).prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("[a\"é]{0,2}", inner), 0..4)
                .prop_map(|members| Value::Object(members.into_iter().collect())),
        ]
    })
}

/// Replaces the part of `value` that `countdown` reaches in a walk.
fn replace_part(value: &Value, countdown: &mut i32, replacement: &Value) -> Value {
    *countdown -= 1;
    match value {
        _ if *countdown == 0 => replacement.clone(),
        Value::Array(items) => {
            Value::Array(items.iter().map(|item| replace_part(item, countdown, replacement)).collect())
        }
        Value::Object(object) => Value::Object(
            object.iter().map(|(key, member)| (key, replace_part(member, countdown, replacement))).collect(),
        ),
        scalar => scalar.clone(),
    }
}

/// There is a program exactly when there is no error, it compiles again, and every fault can be shown.
fn check_compiles_or_explains(source: &str) {
    for wire in [false, true] {
        let options = CompileOptions { wire, ..CompileOptions::default() };
        let compiled = compile(source, &options);
        assert_eq!(compiled.program.is_none(), compiled.diagnostics.iter().any(Diagnostic::is_error), "{source}");
        assert!(compiled.diagnostics.iter().all(|fault| fault.render(source, "file", false).contains(fault.code)));
        assert!(
            compiled.program.is_none_or(|program| compile(&program.definition, &options).program.is_some()),
            "{source}"
        );
    }
}

fn is_named(outcome: Result<Value, String>) -> bool {
    outcome.err().is_none_or(|error| error.starts_with("States.") || error.contains(" at /States/"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn values_survive_text_and_know_its_length(value in values()) {
        let text = value.to_json();
        prop_assert_eq!(text.len(), value.json_len());
        prop_assert_eq!(json(&text), value);
    }

    #[test]
    fn a_path_gives_a_value_or_a_named_error(path in soup(r".a .b . .. [ ] [0] [-1] [1:] * [?( )] @ $ ' 'a' , == < ! && _ \ \u é 1 ( ) =~ /")) {
        let path = format!("${path}");
        prop_assert!(is_named(jsonpath(&path, &json(DATA))));
    }

    #[test]
    fn a_call_gives_a_value_or_a_named_error(
        name in select(&["Format", "ArrayRange", "ArrayGetItem", "ArrayPartition", "MathAdd", "MathRandom", "StringSplit", "Hash"][..]),
        arguments in prop::collection::vec(select(&["0", "-1", "1e300", "9223372036854775807", "-9223372036854775808", "''", r"'{}é\\'", "'", "$.a", "$.b"][..]), 1..4),
    ) {
        let call = format!("States.{name}({})", arguments.join(","));
        prop_assert!(is_named(jsonpath(&call, &json(DATA))));
    }

    #[test]
    fn a_query_gives_a_value_or_a_named_error(query in soup(r"$states.input .a .b [0] [] .* .% ~>$string ~>$split(/é|/) ~>$pad(3) ~>$replace(/./,'$9$') & 1 'é' ( ) @$x ^(a) {a:b}")) {
        let query = format!("$states.input{query}");
        prop_assert!(is_named(jsonata(&query, &json(DATA))));
    }

    #[test]
    fn any_text_compiles_or_is_explained(text in soup("{ } [ ] \" \\ : :_ , -_ \n \r\n \t _ é \u{feff} ${ ${a} &a_ *a !T_ <<:_ --- | States StartAt 1e999")) {
        check_compiles_or_explains(&text);
    }

    #[test]
    fn any_part_of_a_definition_may_be_wrong(mut part in 1..50_i32, replacement in values()) {
        let definition = json(&DEFINITION.replace("${t}", "5"));
        check_compiles_or_explains(&replace_part(&definition, &mut part, &replacement).to_json());
    }

    #[test]
    fn a_definition_may_be_cut_anywhere(start in 0..DEFINITION.len(), length in 0..40_usize) {
        let (before, after) = (DEFINITION.floor_char_boundary(start), DEFINITION.floor_char_boundary(start + length));
        check_compiles_or_explains(&[&DEFINITION[..before], &DEFINITION[after..]].concat());
    }
}
