//! `stepwell validate`, and the conventions that every command shares.

use std::fs;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use crate::harness::command;

const VALID: &str = "StartAt: A\nStates:\n  A: {Type: Succeed}\n";
const MISSPELT: &str = "StartAt: A\nStates:\n  A: {Type: Success}\n";

fn validate(contents: &[u8], options: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.asl"), contents).unwrap();
    let mut validate = command("stepwell");
    validate.current_dir(&folder).args(["validate", "m.asl"]).args(options).output().unwrap()
}

#[test]
fn the_exit_code_tells_a_bad_file_from_a_missing_one() {
    let utf16: Vec<u8> = format!("\u{feff}{VALID}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (contents, options, code) in [
        (VALID.as_bytes(), &[][..], 0),
        (&utf16, &[], 0),
        (MISSPELT.as_bytes(), &[], 1),
        (b"caf\xe9", &[], 1),
        (b"", &[], 1),
        (MISSPELT.as_bytes(), &["absent.json"], 2),
    ] {
        let output = validate(contents, options);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{output:?}");
    }
}

#[test]
fn a_fault_is_shown_with_its_line_and_a_hint_and_no_colour() {
    let shown = String::from_utf8(validate(MISSPELT.as_bytes(), &[]).stderr).unwrap();
    for part in ["m.asl:3:13", "A: {Type: Success}", "did you mean `Succeed`?"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(!shown.contains('\x1b'));
}

#[test]
fn json_gives_the_same_fault_to_tools() {
    let output = validate(MISSPELT.as_bytes(), &["--format", "json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let fault = &report["diagnostics"][0];
    let found = json!([report["result"], fault["file"], fault["line"], fault["column"]]);
    assert_eq!(found, json!(["FAIL", "m.asl", 3, 13]));
}

#[test]
fn a_closed_pipe_is_no_fault() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut completions = command("stepwell");
    let output = completions.args(["completions", "zsh"]).stdout(writer).stderr(Stdio::piped()).output();
    assert!(output.is_ok_and(|output| output.status.success() && output.stderr.is_empty()));
}
