//! Publishing, listing and deleting versions.

use stepwell_asl::{Text, Timestamp, object};
use stepwell_engine::epoch_seconds;

use super::Request;
use super::paging::Page;
use crate::Service;
use crate::arn::{self, Qualifier};
use crate::catalog::Version;
use crate::error::{Answer, ApiError};

const MAX_VERSIONS: usize = 1000;

impl Service {
    /// The version of the current revision, which is published if it has none: its ARN and its date.
    pub(super) fn publish(&mut self, arn: &str, description: Option<Text>) -> Answer<(Text, Timestamp)> {
        let created = self.wall;
        let machine = self.machine_mut(arn)?;
        if let Some((number, version)) =
            machine.versions.iter().find(|(_, version)| version.revision == machine.revision)
        {
            return Ok((machine.version_arn(*number), version.created));
        }
        if machine.versions.len() >= MAX_VERSIONS {
            let message = format!("A state machine can have at most {MAX_VERSIONS} versions. Delete one first.");
            return Err(ApiError::new("ServiceQuotaExceededException", message));
        }
        machine.last_version += 1;
        machine.versions.insert(machine.last_version, Version { revision: machine.revision, created, description });
        Ok((machine.version_arn(machine.last_version), created))
    }

    pub(super) fn publish_version(&mut self, request: &Request<'_>) -> Answer {
        let arn = Self::unqualified(request.required("stateMachineArn"))?;
        let revision = self.revision(self.live_machine(arn)?.revision)?;
        let current = revision.id.as_deref().unwrap_or("INITIAL");
        if let Some(expected) = request.str("revisionId").filter(|expected| *expected != current) {
            return Err(ApiError::conflict(format!(
                "Failed to publish the State Machine version for revision {expected}. The current State Machine \
                 revision is {current}."
            )));
        }
        let (version_arn, created) = self.publish(arn, request.text("description"))?;
        Ok(object! { "creationDate" => epoch_seconds(created), "stateMachineVersionArn" => version_arn })
    }

    pub(super) fn delete_version(&mut self, request: &Request<'_>) -> Answer {
        let (arn, Qualifier::Version(number)) = arn::machine(request.required("stateMachineVersionArn"))? else {
            return Err(ApiError::validation("The ARN must be that of a state machine version"));
        };
        let Ok(machine) = self.machine_mut(arn) else { return Ok(object! {}) };
        let routing = machine.aliases.iter().filter(|alias| alias.routes.iter().any(|(version, _)| *version == number));
        let names: Vec<&str> = routing.map(|alias| alias.name.as_str()).collect();
        if !names.is_empty() {
            return Err(ApiError::conflict(format!(
                "Version to be deleted must not be referenced by an alias. Current list of aliases referencing this \
                 version: [{}]",
                names.join(", ")
            )));
        }
        machine.versions.remove(&number);
        Ok(object! {})
    }

    pub(super) fn list_versions(&mut self, request: &Request<'_>) -> Answer {
        let page = Page::of(request, "stateMachineVersions")?;
        let machine = self.machine(Self::unqualified(request.required("stateMachineArn"))?)?;
        Ok(page.respond(machine.versions.range(..page.after.unwrap_or(u32::MAX)).rev().map(|(&number, version)| {
            let created = epoch_seconds(version.created);
            (number, object! { "stateMachineVersionArn" => machine.version_arn(number), "creationDate" => created })
        })))
    }
}
