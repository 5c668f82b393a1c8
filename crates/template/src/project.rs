//! What a file defines.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use stepwell_asl::limits::MAX_NAME_CHARS;
use stepwell_asl::{Diagnostic, Program, Value, did_you_mean, document};

use crate::{Function, Source};

/// How a file is read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadOptions {
    /// Values for `${NAME}` placeholders and template parameters. They win over the file's own.
    pub substitutions: BTreeMap<String, String>,
    /// Whether every machine is Express, whatever the file says.
    pub express: bool,
    /// The account in ARNs.
    pub account: String,
    /// The region in ARNs.
    pub region: String,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            substitutions: BTreeMap::new(),
            express: false,
            account: "123456789012".to_owned(),
            region: "us-east-1".to_owned(),
        }
    }
}

impl LoadOptions {
    pub(crate) fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:{}:{}:{resource}", self.region, self.account)
    }
}

/// The machines, functions and activities of one definition or template.
#[derive(Debug, Clone)]
pub struct Project {
    /// The file itself.
    pub source: Arc<Source>,
    /// Faults of the template, which point into `source`. Each machine has its own as well.
    pub diagnostics: Vec<Diagnostic>,
    /// The state machines, in the order written.
    pub machines: Vec<Machine>,
    /// The Lambda functions.
    pub functions: Vec<Function>,
    /// The activities.
    pub activities: Vec<Activity>,
    /// Every file that was read or looked for. A change to any of them calls for loading again.
    pub files: Vec<PathBuf>,
}

/// A state machine.
#[derive(Debug, Clone)]
pub struct Machine {
    /// Its logical id, or for a bare definition its name.
    pub id: String,
    /// The name that the template gives it, else its logical id or its file's stem.
    pub name: String,
    /// Its ARN in the local account.
    pub arn: String,
    /// Whether it is Express.
    pub express: bool,
    /// Its `loggingConfiguration`, as the API takes it.
    pub logging: Option<Value>,
    /// The compiled definition. Without one, a diagnostic here or in the project says why.
    pub program: Option<Arc<Program>>,
    /// The faults of its definition, which point into `source`.
    pub diagnostics: Vec<Diagnostic>,
    /// The file that holds its definition.
    pub source: Arc<Source>,
}

/// An activity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Activity {
    /// Its logical id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// Its ARN in the local account.
    pub arn: String,
}

/// No single machine was picked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} {problem}", path.display())]
pub struct SelectError {
    path: PathBuf,
    problem: String,
}

impl Project {
    /// The machine with this logical id or name, or with `None` the only one.
    pub fn machine(&self, wanted: Option<&str>) -> Result<&Machine, SelectError> {
        let machines = || self.machines.iter();
        let ids = || machines().map(|machine| machine.id.as_str());
        let listed = || ids().collect::<Vec<_>>().join(", ");
        let problem = match (wanted, &self.machines[..]) {
            (_, []) => "defines no state machine".to_owned(),
            (None, [only]) => return Ok(only),
            (None, _) => format!("has several state machines: {}", listed()),
            (Some(wanted), _) => {
                let by_id = machines().find(|machine| machine.id == wanted);
                if let Some(found) = by_id.or_else(|| machines().find(|one| one.name == wanted)) {
                    return Ok(found);
                }
                let advice = did_you_mean(wanted, ids()).unwrap_or_else(|| format!("it has {}", listed()));
                format!("has no state machine `{wanted}`; {advice}")
            }
        };
        Err(SelectError { path: self.source.path.clone(), problem })
    }

    /// The function with this logical id or name.
    pub fn function(&self, wanted: &str) -> Option<&Function> {
        let by_id = self.functions.iter().find(|function| function.id == wanted);
        by_id.or_else(|| self.functions.iter().find(|function| function.name == wanted))
    }

    /// The faults of the template and of every machine, each with the file that it points into.
    pub fn all_diagnostics(&self) -> impl Iterator<Item = (&Source, &Diagnostic)> {
        let own = self.diagnostics.iter().map(|diagnostic| (&*self.source, diagnostic));
        own.chain(
            self.machines
                .iter()
                .flat_map(|machine| machine.diagnostics.iter().map(|diagnostic| (&*machine.source, diagnostic))),
        )
    }

    /// Whether nothing was found that AWS would refuse.
    pub fn is_valid(&self) -> bool {
        !self.all_diagnostics().any(|(_, diagnostic)| diagnostic.is_error())
    }
}

/// `text` as a name that Step Functions and Lambda accept. A placeholder stands for its own name.
pub(crate) fn legal_name(text: &str) -> String {
    let text = document::substitute(text, |name| Some(name.to_owned()));
    let legal = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
    let letters = text.chars().map(|letter| if legal(letter) { letter } else { '-' });
    let name: String = letters.take(MAX_NAME_CHARS).collect();
    if name.is_empty() { "StateMachine".to_owned() } else { name }
}
