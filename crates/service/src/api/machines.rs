//! Creating, describing, updating, deleting and validating state machines.

use std::collections::BTreeSet;
use std::ops::Bound;

use stepwell_asl::{Diagnostic, Object, Program, Value, compile, object};
use stepwell_engine::epoch_seconds;

use super::paging::Page;
use super::{Request, tags};
use crate::Service;
use crate::arn::{self, Qualifier};
use crate::catalog::{Configuration, Revision, Tags, wire_options};
use crate::error::{Answer, ApiError};

impl Service {
    pub(super) fn create_state_machine(&mut self, request: &Request<'_>) -> Answer {
        let name = request.required("name");
        arn::check_name(name)?;
        let publish = wants_version(request)?;
        let blank = Configuration::new("".into(), request.str("type") == Some("EXPRESS"), "".into());
        let configuration = configure(blank, request)?;
        let program = configuration.compile()?;
        let tags = tags::merged(Tags::new(), request)?;
        let arn = self.arn(request.region, "stateMachine", name);
        if self.machines.contains_key(&arn) {
            // A repeat is the same request whatever its role and tags.
            let machine = self.live_machine(&arn)?;
            let existing = &self.revision(machine.revision)?.configuration;
            let version = machine.versions.values().find(|version| version.revision == machine.revision);
            let same_version = version.is_some_and(|version| version.description == request.text("versionDescription"));
            if *existing != (Configuration { role_arn: existing.role_arn.clone(), ..configuration })
                || (publish && !same_version)
            {
                return Err(ApiError::about("StateMachineAlreadyExists", arn));
            }
        } else {
            self.add_machine(&arn, name, configuration, program, tags);
        }
        let version = publish.then(|| self.publish(&arn, request.text("versionDescription"))).transpose()?;
        let created = epoch_seconds(self.machine(&arn)?.created);
        Ok(
            response! { "stateMachineArn" => arn, "creationDate" => created, "stateMachineVersionArn" => version.map(|v| v.0) },
        )
    }

    pub(super) fn update_state_machine(&mut self, request: &Request<'_>) -> Answer {
        let arn = Self::unqualified(request.required("stateMachineArn"))?;
        let current = self.revision(self.live_machine(arn)?.revision)?;
        let changeable =
            ["definition", "roleArn", "loggingConfiguration", "tracingConfiguration", "encryptionConfiguration"];
        if changeable.iter().all(|name| request.get(name).is_none()) {
            let message = "Either the definition, the role ARN, the LoggingConfiguration, or the TracingConfiguration \
                           must be specified";
            return Err(ApiError::new("MissingRequiredParameter", message));
        }
        let publish = wants_version(request)?;
        let configuration = configure(current.configuration.clone(), request)?;
        let program =
            if request.get("definition").is_some() { configuration.compile()? } else { current.program.clone() };
        let revision_id = self.revise(arn, configuration, program)?;
        let version = publish.then(|| self.publish(arn, request.text("versionDescription"))).transpose()?;
        Ok(response! {
            "updateDate" => epoch_seconds(self.wall),
            "revisionId" => revision_id,
            "stateMachineVersionArn" => version.map(|v| v.0),
        })
    }

    pub(super) fn describe_state_machine(&mut self, request: &Request<'_>) -> Answer {
        let arn = request.required("stateMachineArn");
        let (base, qualifier) = arn::machine(arn)?;
        let missing = || ApiError::about("StateMachineDoesNotExist", arn);
        let machine = self.machines.get(base).ok_or_else(missing)?;
        let (version, label) = match qualifier {
            Qualifier::None => (None, None),
            Qualifier::Label(label) => (None, Some(label)),
            Qualifier::Version(number) => (Some(machine.versions.get(&number).ok_or_else(missing)?), None),
            Qualifier::Alias(_) => {
                return Err(ApiError::validation("DescribeStateMachine does not accept an alias ARN"));
            }
        };
        let revision = self.revision(version.map_or(machine.revision, |version| version.revision))?;
        Ok(describe_revision(
            &revision,
            request,
            [
                ("stateMachineArn", arn.into()),
                ("status", if machine.deleting { "DELETING" } else { "ACTIVE" }.into()),
                ("type", revision.configuration.type_name().into()),
                ("creationDate", epoch_seconds(version.map_or(machine.created, |version| version.created))),
                ("description", version.and_then(|version| version.description.clone()).into()),
                ("label", label.into()),
            ],
        ))
    }

    pub(super) fn describe_state_machine_for_execution(&mut self, request: &Request<'_>) -> Answer {
        let summary = self.standard_execution(request)?;
        let revision = self.revision(summary.revision)?;
        let machine_arn = &summary.identity.machine_arn;
        Ok(describe_revision(
            &revision,
            request,
            [
                ("stateMachineArn", machine_arn.clone().into()),
                ("updateDate", epoch_seconds(revision.time)),
                ("mapRunArn", summary.membership.as_ref().map(|membership| membership.map_run_arn.clone()).into()),
                ("label", machine_arn.split_once('/').map(|(_, label)| label).into()),
            ],
        ))
    }

    pub(super) fn delete_state_machine(&mut self, request: &Request<'_>) -> Answer {
        let arn = Self::unqualified(request.required("stateMachineArn"))?;
        if let Ok(machine) = self.machine_mut(arn) {
            machine.deleting = true;
            self.purge_if_deleted(arn);
        }
        Ok(object! {})
    }

    pub(super) fn list_state_machines(&mut self, request: &Request<'_>) -> Answer {
        let page: Page<String> = Page::of(request, "stateMachines")?;
        let prefix = self.arn(request.region, "stateMachine", "");
        let from = page.after.as_deref().unwrap_or(&prefix);
        let machines = self.machines.range::<str, _>((Bound::Excluded(from), Bound::Unbounded));
        Ok(page.respond(machines.take_while(|(arn, _)| arn.starts_with(&*prefix)).map(|(arn, machine)| {
            let kind = self.revisions.get(&machine.revision).map(|revision| revision.configuration.type_name());
            let item = response! {
                "stateMachineArn" => arn.clone(),
                "name" => machine.name.clone(),
                "type" => kind,
                "creationDate" => epoch_seconds(machine.created),
            };
            (arn.to_string(), item)
        })))
    }
}

pub(super) fn validate_definition(request: &Request<'_>) -> Value {
    let compiled = compile(request.required("definition"), &wire_options(request.str("type") == Some("EXPRESS")));
    let with_warnings = request.str("severity") == Some("WARNING");
    let most =
        request.count("maxResults").filter(|most| *most > 0).map_or(100, |most| usize::try_from(most).unwrap_or(100));
    let mut wanted = compiled.diagnostics.iter().filter(|diagnostic| with_warnings || diagnostic.is_error());
    let describe = |diagnostic: &Diagnostic| {
        response! {
            "severity" => diagnostic.severity.as_str().to_uppercase(),
            "code" => diagnostic.code,
            "message" => diagnostic.message.as_str(),
            "location" => Some(diagnostic.location.as_str()).filter(|location| !location.is_empty()),
        }
    };
    object! {
        "result" => if compiled.program.is_some() { "OK" } else { "FAIL" },
        "diagnostics" => wanted.by_ref().take(most).map(describe).collect::<Vec<_>>(),
        "truncated" => wanted.next().is_some(),
    }
}

fn wants_version(request: &Request<'_>) -> Answer<bool> {
    match (request.flag("publish"), request.get("versionDescription")) {
        (Some(true), _) => Ok(true),
        (_, None) => Ok(false),
        (_, Some(_)) => Err(ApiError::validation("Version description can only be set when publish is true")),
    }
}

/// Applies the members that a create or update request has.
fn configure(mut configuration: Configuration, request: &Request<'_>) -> Answer<Configuration> {
    configuration.definition = request.text("definition").unwrap_or(configuration.definition);
    if let Some(role_arn) = request.text("roleArn") {
        arn::check_role(&role_arn)?;
        configuration.role_arn = role_arn;
    }
    if let Some(logging) = request.get("loggingConfiguration") {
        configuration.logging = logging_configuration(logging)?;
    }
    if let Some(tracing) = request.get("tracingConfiguration") {
        configuration.tracing =
            object! { "enabled" => tracing.get("enabled").and_then(Value::as_bool).unwrap_or(false) };
    }
    configuration.encryption = encryption_configuration(request)?.unwrap_or(configuration.encryption);
    Ok(configuration)
}

fn logging_configuration(given: &Value) -> Answer {
    let level = given.get("level").and_then(Value::as_str).unwrap_or("OFF");
    let destinations = given.get("destinations").and_then(Value::as_array);
    let count = destinations.map_or(0, |destinations| destinations.len());
    if count > 1 || (count == 0 && level != "OFF") {
        let message = "Invalid Logging Configuration: Must specify exactly one Log Destination.";
        return Err(ApiError::new("InvalidLoggingConfiguration", message));
    }
    Ok(response! {
        "level" => level,
        "includeExecutionData" => given.get("includeExecutionData").and_then(Value::as_bool).unwrap_or(false),
        "destinations" => destinations.cloned(),
    })
}

/// Keys are recorded and given back; nothing is encrypted.
pub(super) fn encryption_configuration(request: &Request<'_>) -> Answer<Option<Value>> {
    let Some(given) = request.get("encryptionConfiguration") else { return Ok(None) };
    let member = |name| given.get(name).filter(|value| !value.is_null()).cloned();
    let customer_key = given.get("type").and_then(Value::as_str) == Some("CUSTOMER_MANAGED_KMS_KEY");
    if customer_key != member("kmsKeyId").is_some() {
        let problem = "kmsKeyId must be set if and only if the type is CUSTOMER_MANAGED_KMS_KEY";
        return Err(ApiError::about("InvalidEncryptionConfiguration", problem));
    }
    let reuse = customer_key.then(|| member("kmsDataKeyReusePeriodSeconds").unwrap_or_else(|| 300_i64.into()));
    Ok(Some(
        response! { "type" => member("type"), "kmsKeyId" => member("kmsKeyId"), "kmsDataKeyReusePeriodSeconds" => reuse },
    ))
}

fn describe_revision(
    revision: &Revision,
    request: &Request<'_>,
    more: impl IntoIterator<Item = (&'static str, Value)>,
) -> Value {
    let configuration = &revision.configuration;
    let common = [
        ("name", revision.machine_name().into()),
        ("definition", if request.includes_data() { configuration.definition.clone().into() } else { "{}".into() }),
        ("roleArn", configuration.role_arn.clone().into()),
        ("loggingConfiguration", configuration.logging.clone()),
        ("tracingConfiguration", configuration.tracing.clone()),
        ("encryptionConfiguration", configuration.encryption.clone()),
        ("revisionId", revision.id.clone().into()),
        ("variableReferences", Some(variable_references(&revision.program)).filter(|all| !all.is_empty()).into()),
    ];
    crate::without_nulls(more.into_iter().chain(common))
}

/// The variables that each state reads.
fn variable_references(program: &Program) -> Object {
    let references = program.states().filter_map(|(_, state)| {
        let names: BTreeSet<&str> = state.expressions().into_iter().flat_map(|field| field.variables()).collect();
        (!names.is_empty()).then(|| (state.name.clone(), names.into_iter().map(Value::from).collect::<Vec<_>>().into()))
    });
    references.collect()
}
