//! Everything that a file or a folder defines.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use stepwell_asl::{Diagnostic, Severity, did_you_mean};

use super::{Activity, Function, Machine, Resource, Route, UnfollowedRoute};
use crate::Source;

/// The machines of a definition, a template or a folder, and what they work with.
#[derive(Debug, Clone)]
pub struct Project {
    /// The file or folder that was read.
    pub path: PathBuf,
    /// What it was read as.
    pub kind: FileKind,
    /// The faults that are not those of a machine's definition. Each machine has its own as well.
    pub diagnostics: Vec<FileDiagnostic>,
    /// The state machines, in the order written.
    pub machines: Vec<Machine>,
    /// The Lambda functions.
    pub functions: Vec<Function>,
    /// The activities.
    pub activities: Vec<Activity>,
    /// The tables, queues and the like, in the order written.
    pub resources: Vec<Resource>,
    /// The ways by which messages, notifications and events reach their targets.
    pub routes: Vec<Route>,
    /// The routes of kinds that stepwell does not follow.
    pub unfollowed_routes: Vec<UnfollowedRoute>,
    /// Every file that was read or looked for. A change to any of them calls for loading again.
    pub files: Vec<PathBuf>,
}

/// What a path was read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Infrastructure as code: a template, or a project's folder.
    Template,
    /// The definition of one machine. So is any file that cannot be recognized as something else.
    Definition,
}

/// A diagnostic, and the file that it points into.
#[derive(Debug, Clone)]
pub struct FileDiagnostic {
    /// The file.
    pub source: Arc<Source>,
    /// The fault.
    pub diagnostic: Diagnostic,
}

/// No single machine was picked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SelectError {
    /// The file has no machine.
    #[error("{} defines no state machine", path.display())]
    NoMachine {
        /// The file.
        path: PathBuf,
    },
    /// Errors have kept any machine from being read.
    #[error("no state machine can be read from {} until its errors are fixed", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
    },
    /// The file has several machines, and none was asked for.
    #[error("{} has several state machines: {}", path.display(), ids.join(", "))]
    Ambiguous {
        /// The file.
        path: PathBuf,
        /// The logical ids of its machines.
        ids: Vec<String>,
    },
    /// The file lacks the machine that was asked for.
    #[error("{} has no state machine `{wanted}`; {}", path.display(), alternatives(wanted, ids))]
    NotFound {
        /// The file.
        path: PathBuf,
        /// What was asked for.
        wanted: String,
        /// The logical ids of its machines.
        ids: Vec<String>,
    },
}

fn alternatives(wanted: &str, ids: &[String]) -> String {
    did_you_mean(wanted, ids.iter().map(String::as_str)).unwrap_or_else(|| format!("it has {}", ids.join(", ")))
}

fn find<'a>(machines: &'a [Machine], wanted: &str) -> Option<&'a Machine> {
    let by_id = machines.iter().find(|machine| machine.id == wanted);
    by_id.or_else(|| machines.iter().find(|machine| machine.name == wanted)).or_else(|| {
        let mut matches = machines.iter().filter(|machine| has_part(&machine.id, wanted));
        matches.next().filter(|_| matches.next().is_none())
    })
}

/// Whether `part` is one or more whole parts of an id such as `Billing/Charge` or `aws_sfn_state_machine.flow["eu"]`.
fn has_part(id: &str, part: &str) -> bool {
    const SEPARATORS: [char; 5] = ['/', '.', '[', ']', '"'];
    let is_whole = |(start, _): (usize, &str)| {
        let (before, after) = (&id[..start], &id[start + part.len()..]);
        (before.is_empty() || before.ends_with(SEPARATORS)) && (after.is_empty() || after.starts_with(SEPARATORS))
    };
    !part.is_empty() && id.match_indices(part).any(is_whole)
}

impl Project {
    /// A project that has nothing in it.
    pub fn empty(path: impl Into<PathBuf>, kind: FileKind) -> Self {
        Self {
            path: path.into(),
            kind,
            diagnostics: Vec::new(),
            machines: Vec::new(),
            functions: Vec::new(),
            activities: Vec::new(),
            resources: Vec::new(),
            routes: Vec::new(),
            unfollowed_routes: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Adds a fault that points into `source`.
    pub fn report(&mut self, source: &Arc<Source>, diagnostic: Diagnostic) {
        self.diagnostics.push(FileDiagnostic { source: Arc::clone(source), diagnostic });
    }

    /// Adds a warning that something is not known, or is not read.
    pub(crate) fn warn(&mut self, source: &Arc<Source>, message: impl Into<String>, span: Range<usize>, hint: &str) {
        let fault = Diagnostic::error("NOT_RESOLVED", message, span).with_hint(hint.to_owned());
        self.report(source, Diagnostic { severity: Severity::Warning, ..fault });
    }

    /// Adds all that another part of the same project defines.
    pub(crate) fn extend(&mut self, part: Self) {
        self.diagnostics.extend(part.diagnostics);
        self.machines.extend(part.machines);
        self.functions.extend(part.functions);
        self.activities.extend(part.activities);
        self.resources.extend(part.resources);
        self.routes.extend(part.routes);
        self.unfollowed_routes.extend(part.unfollowed_routes);
        self.files.extend(part.files);
    }

    /// The machine with this id or name, or with `None` the only one. A part of an id will do, if no other id
    /// has it.
    ///
    /// A file that is neither a template nor a valid definition may be a template with a syntax error, so nobody knows
    /// which machines it has. Whatever is `wanted`, it gives the machine whose diagnostics say what is wrong with it.
    pub fn machine(&self, wanted: Option<&str>) -> Result<&Machine, SelectError> {
        let path = self.path.clone();
        let ids = || self.machines.iter().map(|machine| machine.id.clone()).collect();
        match (wanted, &self.machines[..]) {
            (_, []) if self.is_valid() => Err(SelectError::NoMachine { path }),
            (_, []) => Err(SelectError::Unreadable { path }),
            (None, [only]) => Ok(only),
            (None, _) => Err(SelectError::Ambiguous { path, ids: ids() }),
            (Some(_), [only]) if self.kind == FileKind::Definition && only.program.is_none() => Ok(only),
            (Some(wanted), machines) => {
                let found = find(machines, wanted);
                found.ok_or_else(|| SelectError::NotFound { path, wanted: wanted.to_owned(), ids: ids() })
            }
        }
    }

    /// The machines that cannot run, although a valid machine's definition names them by their ARN.
    pub fn invalid_dependencies(&self) -> impl Iterator<Item = &Machine> {
        let is_named = |arn: &str| {
            let mut programs = self.machines.iter().filter_map(|machine| machine.program.as_ref());
            programs.any(|program| program.definition.contains(arn))
        };
        self.machines.iter().filter(move |machine| machine.program.is_none() && is_named(&machine.arn))
    }

    /// The function with this id or name.
    pub fn function(&self, wanted: &str) -> Option<&Function> {
        let by_id = self.functions.iter().find(|function| function.id == wanted);
        by_id.or_else(|| self.functions.iter().find(|function| function.name == wanted))
    }

    /// The faults of the template and of every machine, each with the file that it points into.
    pub fn all_diagnostics(&self) -> impl Iterator<Item = (&Source, &Diagnostic)> {
        let own = self.diagnostics.iter().map(|fault| (&*fault.source, &fault.diagnostic));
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
