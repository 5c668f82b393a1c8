//! JSONPath and `ResultPath`.

use stepwell_asl::limits::MAX_DEPTH;
use stepwell_asl::{Path, Value, object};

use crate::support::{assert_errors, assert_values, json, jsonpath, with_state};

const SHOP: &str = r#"{"max": 5, "a-b": 1, "x:y": 2, "d e": 3, "p.q": 4, "é": 5, "n": [0, 1, 2, 3], "stock": [
    {"id": "k", "qty": 2, "tags": ["new"]}, {"id": "L", "qty": 5}, {"id": "m", "qty": "9", "tags": []}]}"#;

#[test]
fn a_definite_path_gives_the_value() {
    assert_values(
        jsonpath,
        SHOP,
        &[
            ("$.a-b", "1"),
            ("$.x:y", "2"),
            ("$.['d e']", "3"),
            (r#"$["d e"]"#, "3"),
            (r"$.p\.q", "4"),
            (r"$['\u00e9']", "5"),
            (" $.n[-1] ", "3"),
            ("$.n.[0]", "0"),
            ("$['a-b', 'none', 'max']", r#"{"a-b": 1, "max": 5}"#),
            ("$user.name", r#""Ida""#),
            ("$$.Execution.Name", r#""run""#),
        ],
    );
}

#[test]
fn any_other_path_gives_an_array() {
    assert_values(
        jsonpath,
        SHOP,
        &[
            ("$.n[1:3]", "[1, 2]"),
            ("$.n[-2:]", "[2, 3]"),
            ("$.n[-9:9:2]", "[0, 1, 2, 3]"),
            ("$.n[3:1]", "[]"),
            ("$.n[2,0]", "[2, 0]"),
            ("$.stock[*].tags[*]", r#"["new"]"#),
            ("$..qty", r#"[2, 5, "9"]"#),
            ("$.none[*].id", "[]"),
            ("$.stock[:1].['id', 'qty']", r#"[{"id": "k", "qty": 2}]"#),
            ("$..[?(@.qty == 2)].id", r#"["k"]"#),
        ],
    );
}

#[test]
fn filters_compare_as_jayway_does() {
    let ids = |filter: &str, input: &Value| jsonpath(&format!("$.stock[?({filter})].id"), input);
    assert_values(
        ids,
        SHOP,
        &[
            ("@.qty == 9", r#"["m"]"#),
            ("@.qty === 9", "[]"),
            ("@.qty>2", r#"["L"]"#),
            ("@.qty == $.max", r#"["L"]"#),
            ("@.qty <= $limit", r#"["k"]"#),
            ("@.tags", r#"["k", "m"]"#),
            ("!@.tags", r#"["L"]"#),
            ("@.id==k", r#"["k"]"#),
            ("@.id in ['k', 'm'] && !(@.qty == 2) || @.id == 'L'", r#"["L", "m"]"#),
            ("@.id nin ['k']", r#"["L", "m"]"#),
            ("@.id =~ /[kl]/i", r#"["k", "L"]"#),
            ("@.tags empty true", r#"["m"]"#),
            ("@.tags contains 'new'", r#"["k"]"#),
        ],
    );
}

#[test]
fn malformed_paths_are_refused() {
    let nested = format!("${}", "[?(@".repeat(50_000));
    for path in
        ["", "a", "$.", "$..", "$...a", "$.a b", "$[", "$[a]", "$['a]", "$[?(@.a ==)]", "$1", "$.a[0]b", &nested]
    {
        assert!(Path::parse(path).is_err(), "{path}");
    }
}

#[test]
fn a_miss_is_told_in_the_words_of_its_field() {
    assert_errors(
        jsonpath,
        "{}",
        &[("$.a", "'$.a' specified for the field 'v.$' could not be found in the input '{}'")],
    );
    let input_path = |path: &str, input: &Value| {
        let state = object! { "Type" => "Succeed", "InputPath" => path };
        with_state(&state, input, |state, scope| state.input_path.as_ref().unwrap().evaluate(scope))
    };
    assert_errors(
        input_path,
        r#"{"a": []}"#,
        &[
            ("$.b", "States.Runtime: Invalid path '$.b' : No results for path: $['b']"),
            ("$.b.c", "Missing property in path $['b']"),
            ("$.a[0]", "No results for path: $['a'][0]"),
        ],
    );
}

#[test]
fn a_path_that_multiplies_its_matches_is_stopped() {
    let deep = json(&("[".repeat(500) + &"]".repeat(500)));
    for path in ["$..*..*..*..*..*", "States.ArrayLength($..*..*..*..*..*)"] {
        assert!(jsonpath(path, &deep).unwrap_err().contains("too many values"), "{path}");
    }
}

#[test]
fn a_filter_is_stopped_by_the_comparisons_that_it_really_makes() {
    let numbers = |each: fn(i64) -> i64| (0..9000).map(|n| Value::from(each(n))).collect::<Vec<_>>();
    let data = object! { "n" => numbers(|n| n), "zeros" => numbers(|_| 0), "text" => "1".repeat(99_000) };
    assert!(jsonpath("$.n[?(@ == $.text)]", &data).unwrap_err().contains("too many"));
    assert_eq!(jsonpath("$.zeros[?(@ in $.n)]", &data), Ok(numbers(|_| 0).into()));
    assert!(jsonpath("$.n[?($.n == $.n)]", &data).unwrap_err().contains("too many"));
}

fn place(path: &str, input: &Value) -> Result<Value, String> {
    let state = object! { "Type" => "Pass", "ResultPath" => Some(path).filter(|path| *path != "null"), "End" => true };
    with_state(&state, input, |state, _| state.result_path.apply(input, input.clone()))
}

#[test]
fn a_result_is_placed_in_the_input() {
    assert_values(
        place,
        r#"{"a": [0]}"#,
        &[
            ("null", r#"{"a": [0]}"#),
            ("$.b.c", r#"{"a": [0], "b": {"c": {"a": [0]}}}"#),
            ("$.a[0]", r#"{"a": [{"a": [0]}]}"#),
        ],
    );
    assert_errors(
        place,
        r#"{"a": [0]}"#,
        &[
            ("$.a.b", r#"States.ReferencePathConflict: Unable to apply step "b" to input [0]"#),
            ("$.a[1]", "States.ReferencePathConflict"),
            ("$.a[*]", "not a Reference Path"),
            ("$$.a", "not a Reference Path"),
        ],
    );
}

#[test]
fn data_cannot_be_wrapped_past_the_depth_limit() {
    let deep = (1..MAX_DEPTH).fold(object! {}, |inner, _| object! { "a" => inner });
    assert!(place("$.b", &deep).unwrap_err().contains("levels deep"));
    assert!(jsonpath("$", &deep).unwrap_err().contains("levels deep"));
}
