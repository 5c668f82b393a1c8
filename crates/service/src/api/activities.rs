//! Activities, and their long polls.

use stepwell_asl::{Arn, Value, object};
use stepwell_engine::epoch_seconds;

use super::request::Request;
use super::{configuration, paging, tags};
use crate::arn;
use crate::catalog::{Activities, Activity, Tags, default_encryption};
use crate::drive::{tasks, turns};
use crate::error::{Answer, ApiError};
use crate::state::ServiceState;
use crate::task_queues::Worker;

pub(super) fn create(service: &mut ServiceState, request: &Request<'_>) -> Answer {
    let name = request.required("name");
    arn::check_name(name)?;
    let encryption = configuration::encryption(request)?.unwrap_or_else(default_encryption);
    let activity = service.activities.add(Activity {
        arn: service.settings.arn(request.region, "activity", name),
        created: service.wall,
        tags: tags::merged(Tags::default(), request)?,
        encryption: encryption.clone(),
    });
    if with_key_arn(&activity.encryption, &activity.arn) != with_key_arn(&encryption, &activity.arn) {
        return Err(ApiError::about("ActivityAlreadyExists", &activity.arn));
    }
    Ok(object! { "activityArn" => &activity.arn, "creationDate" => epoch_seconds(activity.created) })
}

pub(super) fn describe(activities: &Activities, request: &Request<'_>) -> Answer {
    let activity = activities.get(activity_arn(request)?)?;
    Ok(description(activity, Some(with_key_arn(&activity.encryption, &activity.arn))))
}

pub(super) fn delete(service: &mut ServiceState, request: &Request<'_>) -> Answer {
    let arn = activity_arn(request)?;
    service.activities.remove(arn);
    while let Some(worker) = service.queues.take_worker(arn) {
        if let Some(caller) = worker.caller {
            service.outbox.reply(caller, Err(ApiError::about("ActivityDoesNotExist", arn)));
        }
    }
    Ok(object! {})
}

pub(super) fn list(service: &ServiceState, request: &Request<'_>) -> Answer {
    let page = paging::read::<String>(request, "activities")?;
    let prefix = service.settings.arn(request.region, "activity", "");
    let following = service.activities.after(page.after().map_or(&prefix, String::as_str));
    let in_region = following.take_while(|activity| activity.arn.starts_with(prefix.as_str()));
    Ok(paging::respond(&page, in_region.map(|activity| (activity.arn.to_string(), description(activity, None)))))
}

/// Hands out the activity's oldest task, or else holds the poll until one comes.
pub(super) fn get_task(service: &mut ServiceState, request: &Request<'_>) -> Answer<()> {
    let activity = service.activities.get(activity_arn(request)?)?.arn.clone();
    let name = request.text("workerName");
    while let Some(task) = service.queues.take_task(&activity) {
        // The task's time may have run out, and then the worker gets the next one.
        turns::catch_up(service, task.execution);
        let handed_out = turns::change(service, task.execution, |turn| {
            let call = turn.run.open_call(task.attempt)?;
            tasks::hand_out(turn, &call, Worker { caller: Some(request.caller), name: name.clone() });
            Some(())
        });
        if handed_out.flatten().is_some() {
            return Ok(());
        }
    }
    service.queues.add_poll(&activity, request.caller, name, service.wall)
}

fn activity_arn<'a>(request: &Request<'a>) -> Answer<&'a str> {
    let arn = request.required("activityArn");
    arn::check(arn, &["activity"])?;
    Ok(arn)
}

fn description(activity: &Activity, encryption: Option<Value>) -> Value {
    response! {
        "activityArn" => &activity.arn,
        "name" => activity.name(),
        "creationDate" => epoch_seconds(activity.created),
        "encryptionConfiguration" => encryption,
    }
}

/// An activity's encryption as AWS describes it, with an ARN in the place of a key's bare id.
fn with_key_arn(encryption: &Value, activity_arn: &str) -> Value {
    let key = encryption.get("kmsKeyId").and_then(Value::as_str);
    // Only KMS knows which key an alias stands for.
    let bare_id = key.filter(|key| !key.starts_with("arn:") && !key.starts_with("alias/"));
    let (Value::Object(members), Some(id), Some(activity)) = (encryption, bare_id, Arn::parse(activity_arn)) else {
        return encryption.clone();
    };
    let resource = format!("key/{id}");
    let key_arn = Arn { service: "kms", ..activity.with_resource(&resource) };
    members.with("kmsKeyId", key_arn.to_string()).into()
}
