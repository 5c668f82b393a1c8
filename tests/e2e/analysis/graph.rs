use std::fs;

use serde_json::{Map, Value, json};

use super::{machine, stepwell, yaml};
use crate::harness::command;

const MARKUP: &str = "<b>\"&注文</b>";

fn caught_workflow() -> String {
    machine(&yaml(&format!(
        "Try:
  Type: Parallel
  Branches: [{{StartAt: Boom, States: {{Boom: {{Type: Fail, Error: Boom, Cause: '{MARKUP}'}}}}}}]
  Catch: [{{ErrorEquals: [Boom], Next: '{MARKUP}'}}]
  Next: Unused
Unused: {{Type: Succeed}}
'{MARKUP}': {{Type: Succeed}}"
    )))
}

#[test]
fn a_history_colours_every_picture_and_markup_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.json"), caught_workflow()).unwrap();
    let run = |line: &str| {
        let output = command("stepwell").current_dir(&folder).args(line.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    run("run m.json --history h.json --report run.html");
    let report = fs::read_to_string(folder.path().join("run.html")).unwrap();
    for picture in [run("graph m.json --history h.json"), report] {
        for title in
            ["Try: caught", "Boom: failed", "Unused: unvisited", "&lt;b&gt;&quot;&amp;注文&lt;/b&gt;: succeeded"]
        {
            assert!(picture.contains(&format!("<title>{title}</title>")), "{title}\n{picture}");
        }
        assert!(picture.contains("edge catch taken") && !picture.contains("<b>"));
    }
    let chart = run("graph m.json --history h.json --format mermaid");
    assert!(chart.contains("subgraph s0[\"Try (Parallel)\"]") && chart.contains("s0 -.->|\"Boom\"|"), "{chart}");
    assert!(chart.contains("class s0 caught") && !chart.contains("<b>"));
}

#[test]
fn the_coverage_report_shows_what_was_missed() {
    let folder = tempfile::tempdir().unwrap();
    let scenarios = stepwell(&["test", "--starter", "m.json"], &[("m.json", &caught_workflow())]).out;
    fs::write(folder.path().join("m.json"), caught_workflow()).unwrap();
    fs::write(folder.path().join("m.scenarios.yaml"), scenarios).unwrap();
    let output = command("stepwell").current_dir(&folder).args(["test", "--report", "c.html"]).output();
    let report = fs::read_to_string(folder.path().join("c.html")).unwrap_or_else(|_| panic!("{output:?}"));
    for part in ["missed</mark> Unused", "covered</mark> Try: Catch 1", "Unused: unvisited"] {
        assert!(report.contains(part), "{part}\n{report}");
    }
}

/// The left, top and width of each state of a picture that has no nested flows.
fn boxes(svg: &str) -> Vec<[f64; 3]> {
    let number = |text: &str| text.split([' ', ')', '"']).next().unwrap().parse::<f64>().unwrap();
    let read = |line: &str| {
        let corner = line.split_once("translate(").unwrap().1;
        let middle = line.split_once("class=\"name\" x=\"").unwrap().1;
        [number(corner), number(corner.split_once(' ').unwrap().1), 2.0 * number(middle)]
    };
    svg.lines().filter(|line| line.contains("data-state")).map(read).collect()
}

#[test]
fn no_states_overlap_however_they_are_joined() {
    let mut random = fastrand::Rng::with_seed(7);
    for count in (2..30).chain([500]) {
        let name = |index: usize| format!("{}{index}", "s".repeat(index % 20));
        let mut states = Map::new();
        for index in 0..count {
            let rule = |_| json!({"Variable": "$.a", "IsNull": true, "Next": name(random.usize(..=count))});
            let rules: Vec<Value> = (0..=index % 3).map(rule).collect();
            states.insert(name(index), json!({"Type": "Choice", "Choices": rules, "Default": name(index + 1)}));
        }
        states.insert(name(count), json!({"Type": "Succeed"}));
        let definition = json!({"StartAt": name(0), "States": states}).to_string();
        let boxes = boxes(&stepwell(&["graph", "m.json"], &[("m.json", &definition)]).out);
        assert_eq!(boxes.len(), count + 1);
        for (index, [left, top, width]) in boxes.iter().enumerate() {
            let is_clear = |[x, y, w]: &[f64; 3]| (y - top).abs() > 46.0 || x + w < *left || left + width < *x;
            assert!(*left >= 0.0 && boxes[..index].iter().all(is_clear), "{definition}");
        }
    }
}

#[test]
fn no_states_overlap_in_a_wide_fan() {
    let rules: Vec<_> = (0..9).map(|n| json!({"Variable": "$.a", "NumericEquals": n, "Next": n.to_string()})).collect();
    let mut states = json!({"Pick": {"Type": "Choice", "Choices": rules}});
    (0..9).for_each(|n| states[n.to_string()] = json!({"Type": "Succeed"}));
    let definition = json!({"StartAt": "Pick", "States": states}).to_string();
    let mut row = boxes(&stepwell(&["graph", "m.json"], &[("m.json", &definition)]).out).split_off(1);
    row.sort_by(|one, other| one[0].total_cmp(&other[0]));
    assert!(row.len() == 9 && row.windows(2).all(|pair| pair[0][0] + pair[0][2] < pair[1][0]));
}
