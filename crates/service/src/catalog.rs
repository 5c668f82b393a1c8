//! What users create: machines, with their revisions, versions and aliases; and activities.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stepwell_asl::{CompileOptions, Compiled, Diagnostic, Program, Severity, Text, Timestamp, Value, compile, object};

use crate::arn::{self, Qualifier};
use crate::error::{Answer, ApiError};
use crate::{Service, TaskId};

pub(crate) type Tags = Vec<(Text, Text)>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub(crate) key: u64,
    pub(crate) arn: Text,
    pub(crate) name: Text,
    pub(crate) created: Timestamp,
    /// The key of its current revision.
    pub(crate) revision: u64,
    pub(crate) versions: BTreeMap<u32, Version>,
    /// Numbers of deleted versions are not used again.
    pub(crate) last_version: u32,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) tags: Tags,
    /// It goes once its open executions have closed.
    pub(crate) deleting: bool,
    #[serde(skip)]
    pub(crate) open_executions: usize,
}

/// Everything about a machine that an update can change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Configuration {
    pub(crate) definition: Text,
    pub(crate) express: bool,
    pub(crate) role_arn: Text,
    pub(crate) logging: Value,
    pub(crate) tracing: Value,
    pub(crate) encryption: Value,
}

/// A machine as it was at one time. Executions and versions keep theirs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Revision<P = Arc<Program>> {
    pub(crate) key: u64,
    pub(crate) machine_arn: Text,
    /// `revisionId`. The first revision has none.
    pub(crate) id: Option<Text>,
    pub(crate) time: Timestamp,
    pub(crate) configuration: Configuration,
    /// Not stored: it is compiled again from the definition.
    pub(crate) program: P,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Version {
    pub(crate) revision: u64,
    pub(crate) created: Timestamp,
    pub(crate) description: Option<Text>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub(crate) key: u64,
    pub(crate) name: Text,
    pub(crate) description: Option<Text>,
    /// Version numbers and their weights.
    pub(crate) routes: Vec<(u32, i64)>,
    pub(crate) created: Timestamp,
    pub(crate) updated: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Activity {
    pub(crate) arn: Text,
    pub(crate) name: Text,
    pub(crate) created: Timestamp,
    pub(crate) tags: Tags,
    pub(crate) encryption: Value,
    /// Tasks that no worker has taken, by their place in line.
    #[serde(skip)]
    pub(crate) queue: BTreeMap<u64, TaskId>,
    /// The numbers of its open polls.
    #[serde(skip)]
    pub(crate) polls: BTreeSet<u64>,
}

/// A machine to create or update from a program that has already been compiled, so it may have placeholders.
#[derive(Debug, Clone)]
pub struct Deployment {
    /// The machine's name.
    pub name: String,
    /// Its definition.
    pub program: Arc<Program>,
    /// Whether its type is `EXPRESS`.
    pub express: bool,
    /// Its `loggingConfiguration`, in the API's form.
    pub logging: Option<Value>,
}

impl Configuration {
    pub(crate) fn new(definition: Text, express: bool, role_arn: Text) -> Self {
        Self {
            definition,
            express,
            role_arn,
            logging: object! { "level" => "OFF", "includeExecutionData" => false },
            tracing: object! { "enabled" => false },
            encryption: default_encryption(),
        }
    }

    pub(crate) fn type_name(&self) -> &'static str {
        if self.express { "EXPRESS" } else { "STANDARD" }
    }

    pub(crate) fn compile(&self) -> Answer<Arc<Program>> {
        accept(compile(&self.definition, &wire_options(self.express)))
    }
}

impl<P> Revision<P> {
    pub(crate) fn with_program<Q>(&self, program: Q) -> Revision<Q> {
        let Self { key, machine_arn, id, time, configuration, .. } = self;
        let (machine_arn, id, configuration) = (machine_arn.clone(), id.clone(), configuration.clone());
        Revision { key: *key, machine_arn, id, time: *time, configuration, program }
    }

    pub(crate) fn machine_name(&self) -> &str {
        self.machine_arn.rsplit(':').next().unwrap_or_default()
    }
}

impl Machine {
    pub(crate) fn version_arn(&self, number: u32) -> Text {
        format!("{}:{number}", self.arn).into()
    }

    pub(crate) fn alias(&self, name: &str) -> Option<&Alias> {
        self.aliases.iter().find(|alias| alias.name == name)
    }
}

pub(crate) fn default_encryption() -> Value {
    object! { "type" => "AWS_OWNED_KEY" }
}

pub(crate) fn wire_options(express: bool) -> CompileOptions {
    CompileOptions { express, wire: true, ..CompileOptions::default() }
}

/// The program, or AWS's `InvalidDefinition`.
pub(crate) fn accept(compiled: Compiled) -> Answer<Arc<Program>> {
    let Compiled { program, diagnostics, .. } = compiled;
    program.map(Arc::new).ok_or_else(|| {
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        let described: Vec<String> = errors.map(Diagnostic::to_string).collect();
        ApiError::new("InvalidDefinition", format!("Invalid State Machine Definition: '{}'", described.join(", ")))
    })
}

impl Service {
    /// Creates a machine, or updates the one of this name, and returns its ARN.
    pub fn deploy(&mut self, deployment: Deployment, wall: Timestamp) -> Result<Text, ApiError> {
        let Deployment { name, program, express, logging } = deployment;
        self.wall = wall;
        arn::check_name(&name)?;
        let arn = self.arn(&self.settings.region, "stateMachine", &name);
        let mut configuration = Configuration::new(program.definition.clone(), express, self.default_role());
        configuration.logging = logging.unwrap_or(configuration.logging);
        if self.machines.contains_key(&arn) {
            self.revise(&arn, configuration, program)?;
        } else {
            self.add_machine(&arn, &name, configuration, program, Tags::new());
        }
        Ok(arn)
    }

    /// Creates the activity with this ARN, unless it exists.
    pub fn deploy_activity(&mut self, arn: &str, wall: Timestamp) {
        self.wall = wall;
        self.add_activity(arn.into(), Tags::new(), default_encryption());
    }

    pub(crate) fn arn(&self, region: &str, kind: &str, name: &str) -> Text {
        arn::of(region, &self.settings.account, kind, name).into()
    }

    fn default_role(&self) -> Text {
        format!("arn:aws:iam::{}:role/stepwell", self.settings.account).into()
    }

    pub(crate) fn add_machine(
        &mut self,
        arn: &Text,
        name: &str,
        configuration: Configuration,
        program: Arc<Program>,
        tags: Tags,
    ) {
        let machine = Machine {
            key: self.next_key(),
            arn: arn.clone(),
            name: name.into(),
            created: self.wall,
            revision: self.add_revision(arn, None, configuration, program).key,
            versions: BTreeMap::new(),
            last_version: 0,
            aliases: Vec::new(),
            tags,
            deleting: false,
            open_executions: 0,
        };
        self.machines.insert(arn.clone(), machine);
        self.unsaved.resources.insert(arn.clone());
    }

    /// Gives a machine a new revision, unless nothing would change. Returns the current revision's id.
    pub(crate) fn revise(
        &mut self,
        arn: &str,
        configuration: Configuration,
        program: Arc<Program>,
    ) -> Answer<Option<Text>> {
        let current = self.revision(self.live_machine(arn)?.revision)?;
        if current.configuration == configuration {
            return Ok(current.id.clone());
        }
        let id = Text::from(self.random.uuid());
        let key = self.add_revision(&current.machine_arn, Some(id.clone()), configuration, program).key;
        self.machine_mut(arn)?.revision = key;
        Ok(Some(id))
    }

    fn add_revision(
        &mut self,
        arn: &Text,
        id: Option<Text>,
        configuration: Configuration,
        program: Arc<Program>,
    ) -> Arc<Revision> {
        let key = self.next_key();
        let revision =
            Arc::new(Revision { key, machine_arn: arn.clone(), id, time: self.wall, configuration, program });
        self.save_revision(&revision);
        self.revisions.insert(key, Arc::clone(&revision));
        revision
    }

    pub(crate) fn add_activity(&mut self, arn: Text, tags: Tags, encryption: Value) -> &Activity {
        self.unsaved.resources.insert(arn.clone());
        self.activities.entry(arn.clone()).or_insert_with(|| Activity {
            name: arn.rsplit(':').next().unwrap_or_default().into(),
            arn,
            created: self.wall,
            tags,
            encryption,
            queue: BTreeMap::new(),
            polls: BTreeSet::new(),
        })
    }

    pub(crate) fn machine(&self, arn: &str) -> Answer<&Machine> {
        self.machines.get(arn).ok_or_else(|| ApiError::about("StateMachineDoesNotExist", arn))
    }

    /// A machine that is not being deleted.
    pub(crate) fn live_machine(&self, arn: &str) -> Answer<&Machine> {
        let machine = self.machine(arn)?;
        if machine.deleting { Err(ApiError::about("StateMachineDeleting", arn)) } else { Ok(machine) }
    }

    /// A machine to change; it is saved at the next commit.
    pub(crate) fn machine_mut(&mut self, arn: &str) -> Answer<&mut Machine> {
        let machine = self.machines.get_mut(arn).ok_or_else(|| ApiError::about("StateMachineDoesNotExist", arn))?;
        self.unsaved.resources.insert(machine.arn.clone());
        Ok(machine)
    }

    /// The ARN of a machine itself, where a version's or an alias's will not do.
    pub(crate) fn unqualified(arn: &str) -> Answer<&str> {
        match arn::machine(arn)? {
            (arn, Qualifier::None) => Ok(arn),
            _ => Err(ApiError::validation(format!("The state machine ARN must not be qualified: '{arn}'"))),
        }
    }

    pub(crate) fn revision(&self, key: u64) -> Answer<Arc<Revision>> {
        self.revisions.get(&key).cloned().ok_or_else(ApiError::no_such_resource)
    }

    pub(crate) fn activity(&self, arn: &str) -> Answer<&Activity> {
        arn::resource(arn, &["activity"])?;
        self.activities.get(arn).ok_or_else(|| ApiError::about("ActivityDoesNotExist", arn))
    }
}
