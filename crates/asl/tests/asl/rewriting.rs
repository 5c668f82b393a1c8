//! The checks and short cuts that are written into a JSONata expression change none of its results.

use jsonata_core::evaluator::{Context, Evaluator};
use jsonata_core::value::JValue;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use stepwell_asl::Value;

use crate::support::{json, jsonata};

const BINDINGS: &str = "$n := 1; $m := -1; $h := 0.5; $t := true; $list := [0, 1]; $grid := [[1, 2], [3], []];
    $o := {'a': [{'a': [5, 6], 'b': 1}, {'a': [[7], [8, 9]], 'b': 0}], 'b': {'a': 2, 'b': [3]}}";

/// In each, `A` and `B` stand for smaller expressions.
const SHAPES: &str = "A.B|A.a|A.b|A.a.b|A.*|A.**|A.(B)|A.[B]|A.[[B], $]|A.{'a': B}|A.($x := B; $x)|A.$grid|A.$o.a|\
    A[B]|A[]|A[0]|A[$n]|A[$m]|A[$h]|A[$t]|A[$list]|A[$none]|A[$o.b.a]|A.a[$n]|A.a[$m][$n]|A.b[$m].a|A.a[$n][]|\
    A@$x.B|A@$x.a|A@$x.$grid@$y.[$x, $y]|A#$i.B|A#$i.a[$i]|A.a.%|A.a.%.b|A.(a.b).%|A.a[%.b = 1]|\
    A^(b)|A^(>b).B|A{'k': B}|A@$x{'k': $x}|(A)|[A, B]|[[A]]|{'a': A, 'b': B}|$append(A, B)|$count(A)|\
    $map(A, function($v) { B })|(A ~> $map(function($v) { [$v, $o] }))|(A ~> $map(function($v) { $grid }))[$n]|\
    $reduce(A, function($p, $q) { [$p, B] })|$each($o, function($v) { A })|(A ? B : $o)|\
    ($f := function($v) { A }; $grid.$f($))|$map(A, function($v) { $o.a })[b = 1]|$reduce(A, $append)[0]|\
    [1, 2].($grid[$n].B)|($g := function($v) { $v ? B : $map($o, function($w) { $v }) }; $g(A))|A{'k': $grid[$n].$}|\
    $map(A, function($v, $i, $all) { [$i, $all] })[]|$map(A, function($v) { B })^($n)|$map(A, function($v) { $grid }){'k': $}|\
    ($k := function($v, $i) { [$i, B] }; $map(A, $k)[$n])|($k := function($p, $q) { [$p, $o] }; $reduce(A, $k, B)[0])|\
    $each($o, function($v, $w) { [$w, A] })[true]|A.$o.a[b = 1].a|A.$o.a^(b)|A.$o.a.(a)|A.$o.{'k': b}|A.$grid.([$, B])|A.$o.a{'k': b}|A.{'a': $o}^($n).a";

fn expressions() -> impl Strategy<Value = String> {
    let leaves = select(&["$o", "$o.a", "$o.a.a", "$grid", "$list", "$n", "$none", "[$o, $o]"][..]);
    leaves.prop_map(str::to_owned).prop_recursive(4, 16, 2, |inner| {
        (select(SHAPES.split('|').collect::<Vec<_>>()), inner.clone(), inner)
            .prop_map(|(shape, a, b)| shape.replace('A', &a).replace('B', &b))
    })
}

/// The library's own result, if there is one.
fn unchecked(source: &str) -> Option<Value> {
    let tree = jsonata_core::parser::parse(source).ok()?;
    let result = Evaluator::with_context(Context::new()).evaluate(&tree, &JValue::Undefined).ok()?;
    (!result.is_undefined()).then(|| result.to_json_string().ok().map(|text| json(&text)))?
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn results_are_the_librarys(expression in expressions()) {
        let source = format!("({BINDINGS}; {expression})");
        prop_assert_eq!(jsonata(&source, &Value::Null).ok(), unchecked(&source));
    }
}
