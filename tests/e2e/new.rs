//! `stepwell new`. Building what it writes takes minutes, so `.ci/checks/new-project` does that.

use std::fs;

use crate::harness::{command, repository};

#[test]
fn a_new_project_is_valid_and_points_where_it_was_told() {
    let parent = tempfile::tempdir().unwrap();
    let project = parent.path().join("1st Try");
    let url = r#"file:///a "quoted" ${name}"#;
    assert!(command("stepwell").arg("new").arg(&project).args(["--git", url]).output().unwrap().status.success());
    let manifest = fs::read_to_string(project.join("Cargo.toml")).unwrap();
    assert!(manifest.contains(r#"name = "workflow-1st-try""#), "{manifest}");
    assert!(manifest.contains(r#"git = "file:///a \"quoted\" ${name}""#), "{manifest}");
    let validated = command("stepwell").current_dir(&project).args(["validate", "template.yaml"]).output();
    assert_eq!(String::from_utf8(validated.unwrap().stderr).unwrap(), "template.yaml: valid\n");
}

#[test]
fn a_refusal_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("template.yaml"), "mine").unwrap();
    for arguments in [&["new", "."][..], &["new", "fresh", "--path", "."]] {
        let output = command("stepwell").current_dir(&folder).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
    assert_eq!(fs::read_to_string(folder.path().join("template.yaml")).unwrap(), "mine");
}

#[test]
fn depending_on_cargos_cache_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("cache/crates/task")).unwrap();
    fs::write(folder.path().join("cache/.cargo-ok"), "").unwrap();
    let output = command("stepwell").current_dir(&folder).args(["new", "fresh", "--path", "cache"]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("--git URL"));
}

/// `cargo lambda build --release`, which builds the workers too, fills the gap with `abort`.
#[test]
fn release_builds_survive_a_handlers_panic() {
    for manifest in ["Cargo.toml", "crates/cli/scaffold/Cargo.toml.in"] {
        let text = fs::read_to_string(repository(manifest)).unwrap();
        assert!(text.split_once("[profile.release]").unwrap().1.contains("\npanic = \"unwind\""), "{manifest}");
    }
}
