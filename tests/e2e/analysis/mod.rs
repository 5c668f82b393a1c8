//! What the command line reads off definitions: warnings, policies, prices and pictures.

mod cost;
mod graph;
mod policy;
mod warnings;

use std::fs;

use serde_json::{Value, json};

use crate::harness::command;

/// What a command gave.
#[derive(Debug)]
struct Said {
    code: i32,
    out: String,
    err: String,
}

/// A definition that starts at its first state.
fn machine(states: &Value) -> String {
    json!({"StartAt": states.as_object().unwrap().keys().next(), "States": states}).to_string()
}

fn yaml(text: &str) -> Value {
    serde_json::from_str(&stepwell_asl::document::read(text).unwrap().to_value().to_json()).unwrap()
}

/// Runs `stepwell` in a new folder that holds `files`.
fn stepwell(arguments: &[&str], files: &[(&str, &str)]) -> Said {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let output = command("stepwell").current_dir(&folder).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Said { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}
