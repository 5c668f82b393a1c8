//! Finds the templates among a folder's files, and tells which of them are deployed as stacks of their own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_asl::document::{self, Node};
use stepwell_asl::{Diagnostic, Severity};

use crate::cloudformation::{Stack, Template};
use crate::name::name_from_id;
use crate::tree::{real_path, without_dot};
use crate::{Project, Source, bare};

const EXTENSIONS: [&str; 5] = ["asl", "json", "template", "yaml", "yml"];

/// The templates and the bare definitions among a folder's files.
#[derive(Default)]
pub(super) struct Documents {
    pub(super) templates: Vec<Template>,
    pub(super) definitions: Vec<Arc<Source>>,
}

impl Documents {
    /// What looks like a template but cannot be read is reported to `project`.
    pub(super) fn read(files: &[PathBuf], project: &mut Project) -> Self {
        let mut documents = Self::default();
        for file in files.iter().filter(|file| EXTENSIONS.iter().any(|it| file.extension() == Some(it.as_ref()))) {
            match Source::read(file) {
                Ok(source) => documents.add(Arc::new(source), project),
                Err(error) if is_named_template(file) => {
                    let source = Arc::new(Source { path: file.clone(), text: String::new() });
                    project.warn(&source, error.to_string(), 0..0, "the project is read without it");
                }
                // Other files that are too long, or are not text, are data.
                Err(_) => {}
            }
        }
        documents
    }

    fn add(&mut self, source: Arc<Source>, project: &mut Project) {
        let text = &source.text;
        let may_be_template = text.contains("Resources") && text.contains("AWS::");
        let may_be_definition = text.contains("StartAt") && text.contains("States");
        if !may_be_template && !may_be_definition {
            return;
        }
        match document::read(text) {
            Ok(root) if Template::is_one(&root) => self.templates.push(Template { source, root }),
            Ok(root) if bare::is_definition(&root) => self.definitions.push(source),
            Err(fault) if may_be_template && has_resources_section(text) => {
                let severity = if mentions_machines(text) { Severity::Error } else { Severity::Warning };
                project.files.push(source.path.clone());
                project.report(&source, Diagnostic { severity, ..*fault });
            }
            Err(_) if may_be_definition => self.definitions.push(source),
            Ok(_) | Err(_) => {}
        }
    }
}

pub(super) fn mentions_machines(text: &str) -> bool {
    text.contains("::StateMachine")
}

/// Whether a text that does not parse has a `Resources` section, and not only the word.
fn has_resources_section(text: &str) -> bool {
    let opens_section = |line: &str| line.starts_with("Resources:") || line.contains("\"Resources\"");
    text.lines().any(opens_section) && text.contains("Properties")
}

fn is_named_template(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().contains("template"))
}

/// A stack for each template that is neither nested in another nor a copy. `synthesized` are the folder's CDK stacks.
pub(super) fn stacks(mut templates: Vec<Template>, synthesized: &[Stack], folder: &Path) -> Vec<Stack> {
    let nested = nested_paths(&templates);
    templates.retain(|template| !nested.contains(&real_path(&template.source.path)));
    drop_copies(&mut templates, synthesized);
    // The first keeps the stack name that it has when it is read by itself.
    templates.sort_by_key(|template| !mentions_machines(&template.source.text));
    let mut stacks: Vec<Stack> = Vec::new();
    let mut labels = HashSet::new();
    for template in templates {
        let path = &template.source.path;
        let has_usual_name = path.file_stem() == Some("template".as_ref());
        let short = relative(&if has_usual_name { path.with_file_name("") } else { path.with_extension("") }, folder);
        let label = if labels.insert(short.clone()) { short } else { relative(path, folder) };
        let mut stack = Stack::new(template);
        if !stacks.is_empty() {
            stack.name = name_from_id(&format!("{}-{}", stack.name, if label.is_empty() { "main" } else { &label }));
        }
        stack.label = label;
        stacks.push(stack);
    }
    stacks
}

/// `path` within `folder`, with slashes.
pub(super) fn relative(path: &Path, folder: &Path) -> String {
    let parts = path.strip_prefix(without_dot(folder)).unwrap_or(path).iter().filter(|part| *part != ".");
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// The real paths of the templates that another one nests. Of templates that nest each other, the first is not listed.
fn nested_paths(templates: &[Template]) -> HashSet<PathBuf> {
    let children: HashMap<PathBuf, Vec<PathBuf>> =
        templates.iter().map(|template| (real_path(&template.source.path), children_of(template))).collect();
    let mut nested = HashSet::new();
    for template in templates {
        let top = real_path(&template.source.path);
        let mut pending = if nested.contains(&top) { Vec::new() } else { vec![&top] };
        while let Some(parent) = pending.pop() {
            for child in children.get(parent).into_iter().flatten() {
                if *child != top && nested.insert(child.clone()) {
                    pending.push(child);
                }
            }
        }
    }
    nested
}

fn children_of(template: &Template) -> Vec<PathBuf> {
    let mut children = Vec::new();
    let mut pending: Vec<&Node> = template.resources().iter().map(|resource| &resource.value).collect();
    while let Some(node) = pending.pop() {
        // A loop's last item holds more resources.
        let body = node.as_items().and_then(|parts| parts.last()?.as_members());
        pending.extend(body.unwrap_or_default().iter().map(|resource| &resource.value));

        let key = match node.get("Type").and_then(Node::as_text).map_or("", |kind| kind) {
            "AWS::CloudFormation::Stack" => "TemplateURL",
            "AWS::Serverless::Application" => "Location",
            _ => continue,
        };
        let location = node.get("Properties").and_then(|properties| properties.get(key)?.as_text());
        children.extend(location.map(|location| real_path(&template.source.beside(location))));
    }
    children
}

/// Drops what `sam package` or `cdk synth` wrote beside its source, and what a CDK app includes.
fn drop_copies(templates: &mut Vec<Template>, synthesized: &[Stack]) {
    let sources: HashSet<BTreeSet<String>> = templates.iter().filter(|it| !is_packaged(it)).map(logical_ids).collect();
    let synthesized: Vec<BTreeSet<String>> = synthesized.iter().map(|stack| logical_ids(&stack.template)).collect();
    templates.retain(|template| {
        let ids = logical_ids(template);
        let is_copy = is_packaged(template) && sources.contains(&ids);
        !is_copy && !synthesized.iter().any(|stack| ids.is_subset(stack))
    });
}

/// Whether a template takes code or a definition from S3, as a packaged one does.
fn is_packaged(template: &Template) -> bool {
    let is_in_s3 = |location: &Node| {
        let is_url = location.as_text().is_some_and(|url| url.starts_with("s3://") || url.starts_with("https://"));
        is_url || location.get("Key").or(location.get("S3Key")).is_some()
    };
    let properties = template.resources().iter().filter_map(|resource| resource.value.get("Properties"));
    let keys = ["Code", "CodeUri", "DefinitionS3Location", "DefinitionUri", "Location", "TemplateURL"];
    properties.flat_map(|properties| keys.iter().filter_map(|key| properties.get(key))).any(is_in_s3)
}

fn logical_ids(template: &Template) -> BTreeSet<String> {
    template.resources().iter().map(|resource| resource.key.to_string()).filter(|id| id != "CDKMetadata").collect()
}
