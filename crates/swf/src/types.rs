//! Activity and workflow types, and how their defaults fill in a request.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use stepwell_asl::Timestamp;

use crate::domains::{DomainKey, StatusFilter, status};
use crate::paging::Paging;
use crate::request::{Request, TaskList, read};
use crate::service::{Answer, done};
use crate::storage::Record;
use crate::{Fault, Swf};

const MAX_TYPES: usize = 10_000;

/// Which family a type or a task list belongs to. Decision tasks belong to workflows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Kind {
    Activity,
    Workflow,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct TypeId {
    pub(crate) name: String,
    pub(crate) version: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Registration {
    description: Option<String>,
    created: Timestamp,
    deprecated: Option<Timestamp>,
    defaults: Map<String, Value>,
}

/// A setting's name, the name of its default, and the cause of failure when it has neither.
type Setting = (&'static str, &'static str, Option<&'static str>);

#[rustfmt::skip]
const ACTIVITY_SETTINGS: [Setting; 6] = [
    ("scheduleToCloseTimeout", "defaultTaskScheduleToCloseTimeout", Some("DEFAULT_SCHEDULE_TO_CLOSE_TIMEOUT_UNDEFINED")),
    ("taskList", "defaultTaskList", Some("DEFAULT_TASK_LIST_UNDEFINED")),
    ("scheduleToStartTimeout", "defaultTaskScheduleToStartTimeout", Some("DEFAULT_SCHEDULE_TO_START_TIMEOUT_UNDEFINED")),
    ("startToCloseTimeout", "defaultTaskStartToCloseTimeout", Some("DEFAULT_START_TO_CLOSE_TIMEOUT_UNDEFINED")),
    ("heartbeatTimeout", "defaultTaskHeartbeatTimeout", Some("DEFAULT_HEARTBEAT_TIMEOUT_UNDEFINED")),
    ("taskPriority", "defaultTaskPriority", None),
];

#[rustfmt::skip]
const WORKFLOW_SETTINGS: [Setting; 6] = [
    ("executionStartToCloseTimeout", "defaultExecutionStartToCloseTimeout", Some("DEFAULT_EXECUTION_START_TO_CLOSE_TIMEOUT_UNDEFINED")),
    ("taskStartToCloseTimeout", "defaultTaskStartToCloseTimeout", Some("DEFAULT_TASK_START_TO_CLOSE_TIMEOUT_UNDEFINED")),
    ("taskList", "defaultTaskList", Some("DEFAULT_TASK_LIST_UNDEFINED")),
    ("childPolicy", "defaultChildPolicy", Some("DEFAULT_CHILD_POLICY_UNDEFINED")),
    ("taskPriority", "defaultTaskPriority", None),
    ("lambdaRole", "defaultLambdaRole", None),
];

impl Kind {
    fn settings(self) -> [Setting; 6] {
        match self {
            Self::Activity => ACTIVITY_SETTINGS,
            Self::Workflow => WORKFLOW_SETTINGS,
        }
    }

    /// The member that names a type of this kind.
    fn member(self) -> &'static str {
        match self {
            Self::Activity => "activityType",
            Self::Workflow => "workflowType",
        }
    }

    fn describe(self, id: &TypeId) -> String {
        format!("{self:?}Type=[name={}, version={}]", id.name, id.version)
    }
}

/// Why a type cannot be used as asked. A call answers with a fault, and a decision with a cause.
pub(crate) enum Unusable {
    Unknown,
    Deprecated,
    Undefined { setting: &'static str, cause: &'static str },
}

impl Unusable {
    pub(crate) fn cause(&self, kind: Kind) -> &'static str {
        match (self, kind) {
            (Self::Unknown, Kind::Activity) => "ACTIVITY_TYPE_DOES_NOT_EXIST",
            (Self::Unknown, Kind::Workflow) => "WORKFLOW_TYPE_DOES_NOT_EXIST",
            (Self::Deprecated, Kind::Activity) => "ACTIVITY_TYPE_DEPRECATED",
            (Self::Deprecated, Kind::Workflow) => "WORKFLOW_TYPE_DEPRECATED",
            (Self::Undefined { cause, .. }, _) => cause,
        }
    }

    pub(crate) fn fault(&self, kind: Kind, id: &TypeId) -> Fault {
        match self {
            Self::Unknown => Fault::unknown(format_args!("type: {}", kind.describe(id))),
            Self::Deprecated => Fault::new("TypeDeprecatedFault", kind.describe(id)),
            Self::Undefined { setting, .. } => Fault::new("DefaultUndefinedFault", setting),
        }
    }
}

impl Registration {
    fn info(&self, kind: Kind, id: &TypeId) -> Value {
        json!({
            kind.member(): id,
            "status": status(self.deprecated.is_some()),
            "description": self.description,
            "creationDate": self.created.epoch_seconds(),
            "deprecationDate": self.deprecated.map(Timestamp::epoch_seconds),
        })
    }
}

impl Swf {
    /// The settings among `overrides`, completed from the type's defaults.
    pub(crate) fn settings<T: DeserializeOwned>(
        &self,
        domain: &DomainKey,
        (kind, id): (Kind, &TypeId),
        overrides: &Value,
    ) -> Result<T, Unusable> {
        let registered = self.domains[domain].types.get(&(kind, id.clone())).ok_or(Unusable::Unknown)?;
        if registered.deprecated.is_some() {
            return Err(Unusable::Deprecated);
        }
        let mut settings = Map::new();
        for (setting, default, cause) in kind.settings() {
            let given = overrides.get(setting).filter(|value| !value.is_null());
            match (given.or(registered.defaults.get(default)), cause) {
                (Some(value), _) => drop(settings.insert(setting.to_owned(), value.clone())),
                (None, Some(cause)) => return Err(Unusable::Undefined { setting, cause }),
                (None, None) => {}
            }
        }
        // Every other setting is a string that has been checked already.
        T::deserialize(settings)
            .map_err(|_| Unusable::Undefined { setting: "taskList", cause: "DEFAULT_TASK_LIST_UNDEFINED" })
    }

    pub(crate) fn register_type(&mut self, kind: Kind, request: &Request<'_>) -> Answer {
        #[derive(Deserialize)]
        struct Input {
            description: Option<String>,
            #[serde(rename = "defaultTaskList")]
            _task_list: Option<TaskList>,
        }
        let (id, Input { description, .. }) = (request.read::<TypeId>()?, request.read()?);
        let (key, created) = (self.domain_in(request)?, self.now);
        let domain = self.domain_mut(&key);
        if domain.deprecated {
            return Err(Fault::unknown(format_args!("domain: {} is deprecated", key.name)));
        }
        if domain.types.contains_key(&(kind, id.clone())) {
            return Err(Fault::new("TypeAlreadyExistsFault", kind.describe(&id)));
        }
        if domain.types.len() >= MAX_TYPES {
            return Err(Fault::limit(format_args!("A domain can have at most {MAX_TYPES} types")));
        }
        let defaults = (kind.settings().into_iter())
            .map(|(_, default, _)| (default.to_owned(), request.body[default].clone()))
            .filter(|(_, value)| !value.is_null())
            .collect();
        let registration = Registration { description, created, deprecated: None, defaults };
        domain.types.insert((kind, id.clone()), registration);
        self.mark(Record::Type(key, kind, id));
        done()
    }

    fn type_in(&self, kind: Kind, request: &Request<'_>) -> Result<(DomainKey, TypeId, &Registration), Fault> {
        let id: TypeId = read(&request.body[kind.member()])
            .map_err(|fault| Fault::invalid(format_args!("{}: {}", kind.member(), fault.message)))?;
        let key = self.domain_in(request)?;
        match self.domains[&key].types.get(&(kind, id.clone())) {
            Some(registration) => Ok((key, id, registration)),
            None => Err(Unusable::Unknown.fault(kind, &id)),
        }
    }

    pub(crate) fn describe_type(&self, kind: Kind, request: &Request<'_>) -> Answer {
        let (_, id, registration) = self.type_in(kind, request)?;
        Ok(json!({ "typeInfo": registration.info(kind, &id), "configuration": registration.defaults }))
    }

    pub(crate) fn list_types(&self, kind: Kind, request: &Request<'_>) -> Answer {
        let (filter, name) = (request.read::<StatusFilter>()?, request.body["name"].as_str());
        let found = (self.domains[&self.domain_in(request)?].types.iter())
            .filter(|((its_kind, id), _)| *its_kind == kind && name.is_none_or(|name| name == id.name))
            .filter(|(_, registration)| filter.admits(registration.deprecated.is_some()))
            .map(|((_, id), registration)| (id.clone(), (id, registration)));
        let (page, token) = request.read::<Paging>()?.of_sorted(found)?;
        let infos: Value = page.iter().map(|(id, registration)| registration.info(kind, id)).collect();
        Ok(json!({ "typeInfos": infos, "nextPageToken": token }))
    }

    pub(crate) fn deprecate_type(&mut self, kind: Kind, request: &Request<'_>, deprecated: bool) -> Answer {
        let (key, id, registration) = self.type_in(kind, request)?;
        match (registration.deprecated.is_some(), deprecated) {
            (true, true) => Err(Unusable::Deprecated.fault(kind, &id)),
            (false, false) => Err(Fault::new("TypeAlreadyExistsFault", kind.describe(&id))),
            _ if self.domains[&key].deprecated => {
                Err(Fault::unknown(format_args!("domain: {} is deprecated", key.name)))
            }
            _ => {
                self.set_deprecated(&key, (kind, id), deprecated);
                done()
            }
        }
    }

    pub(crate) fn set_deprecated(&mut self, key: &DomainKey, kind_and_id: (Kind, TypeId), deprecated: bool) {
        let now = self.now;
        if let Some(registration) = self.domain_mut(key).types.get_mut(&kind_and_id) {
            registration.deprecated = deprecated.then(|| registration.deprecated.unwrap_or(now));
        }
        self.mark(Record::Type(key.clone(), kind_and_id.0, kind_and_id.1));
    }

    pub(crate) fn delete_type(&mut self, kind: Kind, request: &Request<'_>) -> Answer {
        let (key, id, registration) = self.type_in(kind, request)?;
        if registration.deprecated.is_none() {
            return Err(Fault::new("TypeNotDeprecatedFault", kind.describe(&id)));
        }
        self.domain_mut(&key).types.remove(&(kind, id.clone()));
        self.mark(Record::Type(key, kind, id));
        done()
    }
}
