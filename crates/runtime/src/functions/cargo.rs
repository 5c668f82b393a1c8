//! Builds a template's Rust functions for this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use stepwell_asl::Value;
use tokio::sync::OnceCell;

use crate::child::{self, Tethered};

/// A function's binary could not be had.
#[derive(Debug, Clone, thiserror::Error)]
#[error("cannot build the functions in {}: {problem}", folder.display())]
pub struct BuildError {
    folder: PathBuf,
    problem: String,
}

/// One run of cargo, for all the functions whose code is in one folder.
pub(super) struct Build {
    pub(super) folder: PathBuf,
    /// `None` among them stands for a function that does not say which binary it is.
    binaries: BTreeSet<Option<String>>,
    outcome: OnceCell<Outcome>,
}

#[derive(Default)]
struct Outcome {
    executables: BTreeMap<String, PathBuf>,
    problem: Option<String>,
    sources: Vec<PathBuf>,
}

impl Build {
    pub(super) fn new(folder: PathBuf, binaries: Vec<Option<String>>) -> Self {
        let folder = Path::new(".").join(folder).components().collect();
        Self { folder, binaries: binaries.into_iter().collect(), outcome: OnceCell::new() }
    }

    /// The path of `binary`, or of the only one.
    pub(super) async fn executable(&self, binary: Option<&str>) -> Result<PathBuf, BuildError> {
        let Outcome { executables, problem, .. } = self.outcome.get_or_init(|| self.run()).await;
        let found = match binary {
            None if executables.len() == 1 => executables.values().next(),
            binary => executables.get(binary.unwrap_or("bootstrap")),
        };
        found.filter(|_| problem.is_none()).cloned().ok_or_else(|| BuildError {
            folder: self.folder.clone(),
            problem: problem.clone().unwrap_or_else(|| {
                let names = executables.keys().cloned().collect::<Vec<_>>().join(", ");
                format!("name one of its binaries ({names}) in Metadata.BuildProperties.Binary")
            }),
        })
    }

    pub(super) fn sources(&self) -> &[PathBuf] {
        self.outcome.get().map_or(&[], |outcome| &outcome.sources)
    }

    async fn run(&self) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.sources.extend([self.folder.join("Cargo.toml"), self.folder.join("src")]);
        outcome.problem = self.call_cargo(&mut outcome).await.err().map(|it| it.to_string());
        outcome
    }

    async fn call_cargo(&self, outcome: &mut Outcome) -> std::io::Result<()> {
        if !self.folder.join("Cargo.toml").is_file() {
            return Err(std::io::Error::other("there is no Cargo.toml; check the CodeUri"));
        }
        let mut cargo = child::tool(r#"shift; exec cargo "$@""#);
        cargo.args(["build", "--message-format=json-render-diagnostics"]);
        for binary in &self.binaries {
            cargo.arg(binary.as_ref().map_or("--bins".to_owned(), |name| format!("--bin={name}")));
        }
        let mut cargo = Tethered::spawn(cargo.current_dir(&self.folder).stdout(Stdio::piped()))?;
        let mut messages = String::new();
        if let Some(stdout) = &mut cargo.child().stdout {
            tokio::io::AsyncReadExt::read_to_string(stdout, &mut messages).await?;
        }
        for message in messages.lines().filter_map(|line| Value::parse(line).ok()) {
            let name = message.get("target").and_then(|target| target.get("name")?.as_str());
            if let Some((name, path)) = name.zip(message.get("executable").and_then(Value::as_str)) {
                outcome.sources.extend(dependencies(Path::new(path)));
                outcome.executables.insert(name.to_owned(), path.into());
            }
        }
        match cargo.wait().await? {
            status if status.success() => Ok(()),
            status => Err(std::io::Error::other(format!("cargo failed ({status})"))),
        }
    }
}

/// The source files that cargo lists beside a binary, in the form of a Makefile rule.
fn dependencies(executable: &Path) -> Vec<PathBuf> {
    let rule = std::fs::read_to_string(executable.with_extension("d")).unwrap_or_default();
    let files = rule.split_once(": ").unwrap_or_default().1.replace("\\ ", "\0");
    files.split_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}
