//! Aliases, which route executions to one or two versions by weight.

use stepwell_asl::{Value, object};
use stepwell_engine::epoch_seconds;

use super::Request;
use super::paging::Page;
use crate::Service;
use crate::arn::{self, Qualifier};
use crate::catalog::{Alias, Machine};
use crate::error::{Answer, ApiError};

const MAX_ALIASES: usize = 100;

impl Service {
    pub(super) fn create_alias(&mut self, request: &Request<'_>) -> Answer {
        let (machine_arn, routes) = self.routes(request)?;
        let (name, description) = (request.required("name"), request.text("description"));
        let (key, now) = (self.next_key(), self.wall);
        let machine = self.machine_mut(machine_arn)?;
        let created = match machine.alias(name) {
            Some(alias) if alias.routes == routes && alias.description == description => alias.created,
            Some(_) => {
                return Err(ApiError::conflict(
                    "Failed to create alias because an alias with the same name and a different routing \
                     configuration already exists.",
                ));
            }
            None if machine.aliases.len() >= MAX_ALIASES => {
                let message = format!("A state machine can have at most {MAX_ALIASES} aliases. Delete one first.");
                return Err(ApiError::new("ServiceQuotaExceededException", message));
            }
            None => {
                machine.aliases.push(Alias { key, name: name.into(), description, routes, created: now, updated: now });
                now
            }
        };
        Ok(
            object! { "stateMachineAliasArn" => format!("{machine_arn}:{name}"), "creationDate" => epoch_seconds(created) },
        )
    }

    pub(super) fn describe_alias(&mut self, request: &Request<'_>) -> Answer {
        let (machine, alias) = self.alias(request)?;
        let route = |&(version, weight): &(u32, i64)| {
            object! { "stateMachineVersionArn" => machine.version_arn(version), "weight" => weight }
        };
        Ok(response! {
            "stateMachineAliasArn" => request.required("stateMachineAliasArn"),
            "name" => alias.name.clone(),
            "description" => alias.description.clone(),
            "routingConfiguration" => alias.routes.iter().map(route).collect::<Vec<_>>(),
            "creationDate" => epoch_seconds(alias.created),
            "updateDate" => epoch_seconds(alias.updated),
        })
    }

    pub(super) fn update_alias(&mut self, request: &Request<'_>) -> Answer {
        let (machine_arn, name) = alias_arn(request)?;
        self.alias(request)?;
        let routes = request.get("routingConfiguration").map(|_| self.routes(request)).transpose()?;
        match &routes {
            None if request.get("description").is_none() => {
                return Err(ApiError::validation(
                    "Either the description or the routing configuration must be specified",
                ));
            }
            Some((target, _)) if *target != machine_arn => {
                return Err(ApiError::validation(
                    "Routing configuration must contain versions of the alias's state machine",
                ));
            }
            _ => {}
        }
        let now = self.wall;
        if let Some(alias) = self.machine_mut(machine_arn)?.aliases.iter_mut().find(|alias| alias.name == name) {
            alias.description = request.text("description").or(alias.description.take());
            alias.routes = routes.map_or_else(|| alias.routes.clone(), |(_, routes)| routes);
            alias.updated = now;
        }
        Ok(object! { "updateDate" => epoch_seconds(now) })
    }

    pub(super) fn delete_alias(&mut self, request: &Request<'_>) -> Answer {
        let (machine_arn, name) = alias_arn(request)?;
        if let Ok(machine) = self.machine_mut(machine_arn) {
            machine.aliases.retain(|alias| alias.name != name);
        }
        Ok(object! {})
    }

    pub(super) fn list_aliases(&mut self, request: &Request<'_>) -> Answer {
        let page = Page::of(request, "stateMachineAliases")?;
        let (arn, qualifier) = arn::machine(request.required("stateMachineArn"))?;
        let wanted = |alias: &&Alias| match qualifier {
            Qualifier::Version(number) => alias.routes.iter().any(|(version, _)| *version == number),
            _ => true,
        };
        let aliases = self.machine(arn)?.aliases.iter().filter(|alias| Some(alias.key) > page.after).filter(wanted);
        Ok(page.respond(aliases.map(|alias| {
            let created = epoch_seconds(alias.created);
            (
                alias.key,
                object! { "stateMachineAliasArn" => format!("{arn}:{}", alias.name), "creationDate" => created },
            )
        })))
    }

    fn alias(&self, request: &Request<'_>) -> Answer<(&Machine, &Alias)> {
        let (arn, name) = alias_arn(request)?;
        self.machines
            .get(arn)
            .and_then(|machine| Some((machine, machine.alias(name)?)))
            .ok_or_else(ApiError::no_such_resource)
    }

    /// The machine that a request's routing configuration is about, and its versions and weights.
    fn routes<'a>(&self, request: &Request<'a>) -> Answer<(&'a str, Vec<(u32, i64)>)> {
        let entries = request.list("routingConfiguration");
        let arns: Vec<&str> =
            entries.iter().filter_map(|entry| entry.get("stateMachineVersionArn")?.as_str()).collect();
        let weights: Vec<i64> =
            entries.iter().filter_map(|entry| entry.get("weight").and_then(Value::as_i64)).collect();
        let refuse = |rule: &str| {
            ApiError::validation(format!("Routing configuration must {rule}. Received: [{}]", arns.join(", ")))
        };
        let version = |arn| match arn::machine(arn)? {
            (machine, Qualifier::Version(number)) => Ok((machine, number)),
            _ => Err(refuse("contain state machine version ARNs")),
        };
        let versions = arns.iter().copied().map(version).collect::<Answer<Vec<_>>>()?;
        match versions[..] {
            [first, second] if first == second => {
                return Err(refuse("contain distinct state machine version ARNs"));
            }
            [first, second] if first.0 != second.0 => {
                return Err(refuse("contain versions of one state machine"));
            }
            _ if weights.iter().sum::<i64>() != 100 => {
                return Err(ApiError::validation(format!(
                    "Sum of routing configuration weights must equal 100. Received: {weights:?}"
                )));
            }
            _ => {}
        }
        let machine_arn = versions.first().map_or("", |(machine, _)| machine);
        self.machines.get(machine_arn).ok_or_else(ApiError::no_such_resource)?;
        let machine = self.live_machine(machine_arn)?;
        if !versions.iter().all(|(_, number)| machine.versions.contains_key(number)) {
            return Err(ApiError::no_such_resource());
        }
        Ok((machine_arn, versions.iter().map(|(_, number)| *number).zip(weights).collect()))
    }
}

fn alias_arn<'a>(request: &Request<'a>) -> Answer<(&'a str, &'a str)> {
    match arn::machine(request.required("stateMachineAliasArn"))? {
        (machine, Qualifier::Alias(name)) => Ok((machine, name)),
        _ => Err(ApiError::validation("The ARN must be that of a state machine alias")),
    }
}
