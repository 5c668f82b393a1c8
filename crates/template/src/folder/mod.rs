//! Reads a folder as one project: its CDK apps, its templates and its Terraform configurations.

mod merge;
mod templates;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_asl::document;

use self::templates::Documents;
use crate::cdk::assembly;
use crate::cloudformation::{self, Stack};
use crate::{CdkApp, FileKind, LoadError, LoadOptions, Project, Source, Synthesis, bare, foreign, terraform, tree};

const HOW_TO_SYNTHESIZE: &str =
    "run `cdk synth` there; `stepwell run`, `test`, `faults` and `serve` do so by themselves";

pub(crate) fn read(folder: &Path, options: &LoadOptions) -> Result<Project, LoadError> {
    if assembly::is_assembly(folder) {
        let mut project = Project::empty(folder, FileKind::Template);
        let stacks = assembly::stacks(folder, &mut project)?;
        merge::add(&mut project, cloudformation::read(stacks, options), Vec::new());
        return require_machine(project);
    }
    let files = tree::files(folder).ok_or_else(|| {
        let reason = format!("has more than {} files", tree::MAX_ENTRIES);
        no_project(folder, reason, "give stepwell the project's own folder, or its template")
    })?;
    read_files(folder, &files, options)
}

/// Reads the project that these files of `folder` make up.
pub(crate) fn read_files(folder: &Path, files: &[PathBuf], options: &LoadOptions) -> Result<Project, LoadError> {
    let mut project = Project::empty(folder, FileKind::Template);
    let apps = CdkApp::among(files, folder);
    let mut stacks = Vec::new();
    for app in &apps {
        stacks.extend(stacks_of(app, folder, apps.len() > 1, &mut project)?);
    }
    report_unreadable_apps(files, &mut project)?;
    let lone_output = folder.join("cdk.out");
    if apps.is_empty() && assembly::is_assembly(&lone_output) {
        stacks = assembly::stacks(&lone_output, &mut project)?;
    }
    let documents = Documents::read(files, &mut project);
    stacks.extend(templates::stacks(documents.templates, &stacks, folder));
    let parts = cloudformation::read(stacks, options);

    let mut configurations: Vec<PathBuf> =
        files.iter().filter(|file| tree::is_terraform(file)).map(|file| tree::folder_of(file).to_owned()).collect();
    configurations.dedup();
    merge::add(&mut project, parts, terraform::read(&configurations, folder, options));
    if !project.machines.is_empty() || !project.is_valid() {
        return Ok(project);
    }

    if let Some(app) = apps.iter().find(|app| app.newest_output().is_none()) {
        return Err(no_project(&app.settings(), "is a CDK app that has not been synthesized", HOW_TO_SYNTHESIZE));
    }
    if let Some(settings) = files.iter().find(|file| apps.is_empty() && CdkApp::is_settings(file))
        && project.files.is_empty()
        && documents.definitions.is_empty()
    {
        return Err(no_project(settings, "has no `app`", "add the command that runs the CDK app"));
    }
    if let Some(refusal) = files.iter().find_map(|file| foreign::project(file)) {
        return Err(refusal);
    }
    // Where nothing deploys the definitions, they are the project.
    if project.files.is_empty() {
        let definitions = documents.definitions.into_iter().map(|source| bare::read(source, options));
        merge::add(&mut project, Vec::new(), definitions.collect());
    }
    require_machine(project)
}

fn report_unreadable_apps(files: &[PathBuf], project: &mut Project) -> Result<(), LoadError> {
    for file in files.iter().filter(|file| CdkApp::is_settings(file)) {
        let settings = Arc::new(Source::read(file)?);
        if let Some(fault) = document::json_fault(&settings.text) {
            project.report(&settings, *fault);
        }
    }
    Ok(())
}

/// The stacks that an app has written. With `is_one_of_several`, their labels start with its folder.
fn stacks_of(
    app: &CdkApp,
    folder: &Path,
    is_one_of_several: bool,
    project: &mut Project,
) -> Result<Vec<Stack>, LoadError> {
    let settings = Arc::new(Source::read(app.settings())?);
    project.files.push(settings.path.clone());
    let warning = match app.synthesis() {
        Synthesis::Current => None,
        Synthesis::Missing => Some("This CDK app is not read, since it has not been synthesized"),
        Synthesis::Stale => Some("Files have changed since this CDK app was synthesized"),
    };
    if let Some(message) = warning {
        project.warn(&settings, message, 0..0, HOW_TO_SYNTHESIZE);
    }
    let Some(output) = app.newest_output() else { return Ok(Vec::new()) };
    let mut stacks = assembly::stacks(&output, project)?;
    let place = templates::relative(&app.folder, folder);
    if is_one_of_several && !place.is_empty() {
        for stack in &mut stacks {
            stack.label = format!("{place}/{}", stack.label);
        }
    }
    Ok(stacks)
}

/// A project without machines is kept only if its diagnostics may say why it has none.
fn require_machine(project: Project) -> Result<Project, LoadError> {
    if project.machines.is_empty() && project.diagnostics.is_empty() {
        let remedy =
            "stepwell looks for one in SAM and CloudFormation templates, CDK apps, Terraform files and definitions";
        return Err(no_project(&project.path, "holds no state machine", remedy));
    }
    Ok(project)
}

fn no_project(path: &Path, reason: impl Into<String>, remedy: &str) -> LoadError {
    LoadError::NoProject { path: path.to_owned(), reason: reason.into(), remedy: remedy.to_owned() }
}
