//! JSON values.

use std::collections::HashSet;

use stepwell_asl::limits::MAX_DEPTH;
use stepwell_asl::{Object, Value};

use crate::support::json;

#[test]
fn integers_of_64_bits_stay_exact() {
    let text = "[9007199254740993,-9223372036854775808,18446744073709551615,0.1]";
    assert_eq!(json(text).to_json(), text);
    assert_ne!(json("9007199254740993"), json("9007199254740992.0"));
}

#[test]
fn equal_values_hash_alike_whatever_their_order_or_form() {
    let forms = [json(r#"{"a": 1, "b": [0]}"#), json(r#"{"b": [-0.0], "a": 1.0}"#)];
    assert_eq!(forms.into_iter().collect::<HashSet<_>>().len(), 1);
}

#[test]
fn a_repeated_key_keeps_its_first_place_and_last_value() {
    assert_eq!(json(r#"{"a": 1, "b": 2, "a": 3}"#).to_json(), r#"{"a":3,"b":2}"#);
    let wide: Object = (0..200).map(|index| ((index % 100).to_string(), Value::from(index))).collect();
    assert_eq!((wide.len(), wide.get("7")), (100, Some(&Value::from(107))));
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(json(&nested(MAX_DEPTH)).depth(), MAX_DEPTH);
    assert!(Value::parse(&nested(200_000)).unwrap_err().to_string().contains("levels deep"));
}

#[test]
fn with_and_without_share_the_other_members() {
    let value = json(r#"{"big": [1], "n": 1}"#);
    let before = value.as_object().unwrap();
    let address = |object: &Object| object.get("big").unwrap().as_array().unwrap().address();
    assert_eq!(address(&before.with("n", 2)), address(before));
    assert_eq!(Value::from(before.with("m", 2).without("n")).to_json(), r#"{"big":[1],"m":2}"#);
}
