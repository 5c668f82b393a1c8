//! Tests that need no AWS account.

use handlers::{Visitor, greet, shout};
use stepwell_template::{LoadOptions, Project};

#[tokio::test]
async fn a_visitor_is_greeted_loudly() {
    let greeting = greet(Visitor { name: "Ada".into() }).await.unwrap();
    assert_eq!(shout(greeting).await.unwrap(), "HELLO, ADA!");
}

#[tokio::test]
async fn a_blank_name_fails_as_the_catcher_expects() {
    let error = greet(Visitor { name: " ".into() }).await.unwrap_err();
    assert_eq!(error.name(), "Nameless");
}

#[test]
fn the_template_and_its_definition_are_valid() {
    let project = Project::load("template.yaml", &LoadOptions::default()).unwrap();
    for (file, fault) in project.all_diagnostics() {
        assert!(!fault.is_error(), "{}", file.render(fault, false));
    }
}
