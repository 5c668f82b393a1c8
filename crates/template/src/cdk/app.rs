//! A CDK app as its `cdk.json` describes it. Nothing here runs it.

use std::path::{Path, PathBuf};

use stepwell_asl::{Object, Value};

use super::assembly::MANIFEST;
use super::language::SETTINGS;
use crate::{Source, tree};

/// Where the CDK command line keeps the results of lookups.
const CACHED_CONTEXT: &str = "cdk.context.json";

/// Context that the CDK command line adds, and from which construct ids and assets are told.
const DEFAULT_CONTEXT: [&str; 2] = ["aws:cdk:enable-path-metadata", "aws:cdk:enable-asset-metadata"];

/// A CDK app.
#[derive(Debug, Clone, PartialEq)]
pub struct CdkApp {
    /// The folder that has its `cdk.json`, in which it runs.
    pub folder: PathBuf,
    /// The shell command that synthesizes it.
    pub command: String,
    /// The context that it is to be given.
    pub context: Object,
    /// Where it writes its templates and assets.
    pub output: PathBuf,
    /// The folder that was searched for it, any file of which it may read.
    project: PathBuf,
}

/// How an app's output stands to its sources.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Synthesis {
    /// It has no output.
    Missing,
    /// A file was written after the output was.
    Stale,
    /// The output is up to date.
    Current,
}

impl CdkApp {
    /// The apps that loading `path` would read: those in a folder, or the one that a `cdk.json` describes.
    pub fn find(path: &Path) -> Vec<Self> {
        if path.is_dir() {
            Self::among(&tree::files(path).unwrap_or_default(), path)
        } else {
            Self::among(&[path.to_owned()], tree::folder_of(path))
        }
    }

    pub(crate) fn among(files: &[PathBuf], project: &Path) -> Vec<Self> {
        files.iter().filter(|file| Self::is_settings(file)).filter_map(|file| Self::read(file, project)).collect()
    }

    pub(crate) fn is_settings(file: &Path) -> bool {
        file.ends_with(SETTINGS)
    }

    fn read(file: &Path, project: &Path) -> Option<Self> {
        let (settings, folder) = (Source::read_json(file)?, tree::folder_of(file));
        let text = |key| settings.get(key).and_then(Value::as_str);
        let app = text("app")?;
        let is_script = !app.contains(' ') && Path::new(app).extension().is_some_and(|extension| extension == "js");
        let app = if is_script { format!("node {app}") } else { app.to_owned() };

        let cached = Source::read_json(&folder.join(CACHED_CONTEXT));
        let mut context: Object = DEFAULT_CONTEXT.into_iter().map(|key| (key, Value::Bool(true))).collect();
        for layer in [cached.as_ref(), settings.get("context")].into_iter().flatten().filter_map(Value::as_object) {
            context = context.merged(layer);
        }
        Some(Self {
            command: text("build").map_or(app.clone(), |build| format!("({build}) && {app}")),
            context,
            output: file.with_file_name(text("output").unwrap_or("cdk.out")),
            folder: folder.to_owned(),
            project: project.to_owned(),
        })
    }

    /// The path of its `cdk.json`.
    pub fn settings(&self) -> PathBuf {
        self.file(SETTINGS)
    }

    /// Where it is synthesized if its assets cannot be bundled. Such output must never be deployed, so it is kept
    /// apart from the app's own.
    pub fn unbundled_output(&self) -> PathBuf {
        self.file(".stepwell/cdk.out")
    }

    /// Whether it must be synthesized before it is read.
    pub fn synthesis(&self) -> Synthesis {
        let Some(output) = self.newest_output() else { return Synthesis::Missing };
        match tree::modified(&output.join(MANIFEST)) {
            Some(time) if !self.has_changed_since(time) => Synthesis::Current,
            _ => Synthesis::Stale,
        }
    }

    /// Whether a file that it may read was written after `time`.
    pub fn has_changed_since(&self, time: std::time::SystemTime) -> bool {
        // An app often takes its functions and definitions from elsewhere in its repository.
        let folder = tree::real_path(&self.folder);
        let repository = folder.ancestors().find(|folder| folder.join(".git").exists());
        tree::has_changed_since(repository.unwrap_or(&self.project), time)
    }

    /// The folder of the assembly that was written last.
    pub(crate) fn newest_output(&self) -> Option<PathBuf> {
        let written = |output: PathBuf| Some((tree::modified(&output.join(MANIFEST))?, output));
        [self.output.clone(), self.unbundled_output()].into_iter().filter_map(written).max().map(|(_, output)| output)
    }

    fn file(&self, name: &str) -> PathBuf {
        if self.folder == Path::new(".") { name.into() } else { self.folder.join(name) }
    }
}
