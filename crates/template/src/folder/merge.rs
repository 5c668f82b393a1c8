//! Joins the parts of a folder, which may have been written without regard to one another.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use stepwell_asl::Severity;

use super::templates::mentions_machines;
use crate::Project;

/// Adds the parts that templates and other files define to `project`, so that each ARN names one thing.
pub(super) fn add(project: &mut Project, mut templates: Vec<Project>, others: Vec<Project>) {
    if templates.iter().chain(&others).any(|part| !part.machines.is_empty()) {
        templates.iter_mut().filter(|part| part.machines.is_empty()).for_each(tolerate_faults);
    }
    let mut parts = templates;
    parts.extend(others);
    parts.sort_by_key(|part| part.machines.is_empty());
    // The part that defines each machine and function.
    let mut owners = HashMap::<String, PathBuf>::new();
    let mut resources = HashSet::new();
    for mut part in parts {
        if part.machines.is_empty() {
            part.functions.retain(|function| !owners.contains_key(&function.arn));
        } else if let Some((arn, owner)) = arns(&part).find_map(|arn| owners.get_key_value(arn)) {
            // They cannot be deployed together, so they are alternatives, such as one workflow for SAM and Terraform.
            let message = format!("{} is left out, since {} defines {arn} too", part.path.display(), owner.display());
            project.warn(&part.machines[0].source, message, 0..0, "give stepwell the path of the one that you mean");
            continue;
        }
        owners.extend(arns(&part).map(|arn| (arn.clone(), part.path.clone())));
        part.resources.retain(|resource| resources.insert(resource.arn.clone()));
        project.extend(part);
    }
}

/// A template that has no machines must do no harm to those that have. But a fault may be why none was read from it.
fn tolerate_faults(template: &mut Project) {
    for fault in template.diagnostics.iter_mut().filter(|fault| !mentions_machines(&fault.source.text)) {
        fault.diagnostic.severity = Severity::Warning;
    }
}

fn arns(part: &Project) -> impl Iterator<Item = &String> {
    part.machines.iter().map(|machine| &machine.arn).chain(part.functions.iter().map(|function| &function.arn))
}
