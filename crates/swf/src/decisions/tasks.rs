//! Decisions about activities, Lambda tasks, timers and markers.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Carried, Sequel, Turn};
use crate::Swf;
use crate::pending::{Activity, Class, Handle, Pending, Timeout, What};
use crate::request::{Seconds, TaskList, merged};
use crate::types::{Kind, TypeId};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ScheduleActivity {
    activity_type: TypeId,
    activity_id: String,
    input: Option<String>,
    control: Option<String>,
    task_list: Option<TaskList>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActivitySettings {
    task_list: TaskList,
    task_priority: Option<String>,
    schedule_to_start_timeout: Seconds,
    schedule_to_close_timeout: Seconds,
    start_to_close_timeout: Seconds,
    heartbeat_timeout: Seconds,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ActivityId {
    activity_id: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ScheduleLambda {
    id: String,
    name: String,
    input: Option<String>,
    control: Option<String>,
    start_to_close_timeout: Option<Seconds>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StartTimer {
    timer_id: String,
    control: Option<String>,
    start_to_fire_timeout: Seconds,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TimerId {
    timer_id: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Marker {
    marker_name: String,
    details: Option<String>,
}

impl Turn<'_> {
    /// Gives one of the two causes if `id` is taken or there are too many of its class.
    fn make_room(&self, class: Class, id: &str, [in_use, too_many]: [&'static str; 2]) -> Result<(), &'static str> {
        match self.find(class, id) {
            Some(_) => Err(in_use),
            None if self.is_at_limit(class) => Err(too_many),
            None => Ok(()),
        }
    }

    pub(super) fn schedule_activity(&mut self, asked: ScheduleActivity, overrides: &Value) -> Carried {
        let (kind, id) = (&asked.activity_type, &asked.activity_id);
        let failed = |cause| json!({ "activityType": kind, "activityId": id, "cause": cause });
        let domain = &self.swf.executions[&self.serial].domain;
        let settings: ActivitySettings = (self.swf.settings(domain, (Kind::Activity, kind), overrides))
            .map_err(|unusable| failed(unusable.cause(Kind::Activity)))?;
        let causes = ["ACTIVITY_ID_ALREADY_IN_USE", "OPEN_ACTIVITIES_LIMIT_EXCEEDED"];
        self.make_room(Class::Activity, id, causes).map_err(failed)?;

        let handle = self.record("ActivityTaskScheduled", merged(json!(asked), &settings));
        let activity = Activity {
            kind: asked.activity_type,
            input: asked.input,
            start_to_close: settings.start_to_close_timeout,
            heartbeat: settings.heartbeat_timeout,
            details: None,
            cancel_requested: None,
        };
        let (mut task, now) =
            (Pending::new(asked.activity_id, What::Activity(activity.into())), self.swf.time(self.serial));
        task.limit(Timeout::ScheduleToStart, &settings.schedule_to_start_timeout, now);
        task.limit(Timeout::ScheduleToClose, &settings.schedule_to_close_timeout, now);
        task.queued = Some(self.swf.queue_on(&settings.task_list, settings.task_priority.as_deref()));
        self.swf.put(handle, task);
        self.swf.execution_mut(self.serial).latest_activity = Some(now);
        Ok(())
    }

    fn take(&mut self, class: Class, id: &str) -> Option<(Handle, Pending)> {
        let handle = self.find(class, id)?;
        Some((handle, self.swf.take(handle)?))
    }

    pub(super) fn cancel_activity(&mut self, ActivityId { activity_id: id }: &ActivityId) -> Carried {
        let (handle, mut task) = (self.take(Class::Activity, id))
            .ok_or_else(|| json!({ "activityId": id, "cause": "ACTIVITY_ID_UNKNOWN" }))?;
        let requested = self.record("ActivityTaskCancelRequested", json!({ "activityId": id })).event;
        if let (What::Activity(activity), 1..) = (&mut task.what, task.started) {
            // Its worker finds out at the next heartbeat.
            activity.cancel_requested = Some(requested);
            self.swf.put(handle, task);
        } else {
            let attributes = json!({
                "scheduledEventId": handle.event,
                "startedEventId": 0,
                "latestCancelRequestedEventId": requested,
            });
            self.swf.announce(self.serial, "ActivityTaskCanceled", attributes);
        }
        Ok(())
    }

    pub(super) fn schedule_lambda(&mut self, mut asked: ScheduleLambda) -> Carried {
        (self.make_room(Class::Lambda, &asked.id, ["ID_ALREADY_IN_USE", "OPEN_LAMBDA_FUNCTIONS_LIMIT_EXCEEDED"]))
            .map_err(|cause| json!({ "id": asked.id, "name": asked.name, "cause": cause }))?;
        let timeout = asked.start_to_close_timeout.get_or_insert(Seconds("900".to_owned())).clone();
        let handle = self.record("LambdaFunctionScheduled", json!(asked));
        let what = What::Lambda { function: asked.name, input: asked.input };
        self.swf.put(handle, Pending::new(asked.id, what));
        self.sequels.push(Sequel::StartLambda(handle.event, timeout));
        Ok(())
    }

    pub(super) fn start_timer(&mut self, asked: StartTimer) -> Carried {
        (self.make_room(Class::Timer, &asked.timer_id, ["TIMER_ID_ALREADY_IN_USE", "OPEN_TIMERS_LIMIT_EXCEEDED"]))
            .map_err(|cause| json!({ "timerId": asked.timer_id, "cause": cause }))?;
        let handle = self.record("TimerStarted", json!(asked));
        let mut timer = Pending::new(asked.timer_id, What::Timer);
        timer.limit(Timeout::StartToClose, &asked.start_to_fire_timeout, self.swf.time(self.serial));
        self.swf.put(handle, timer);
        Ok(())
    }

    pub(super) fn cancel_timer(&mut self, TimerId { timer_id: id }: &TimerId) -> Carried {
        let (handle, _) =
            (self.take(Class::Timer, id)).ok_or_else(|| json!({ "timerId": id, "cause": "TIMER_ID_UNKNOWN" }))?;
        self.record("TimerCanceled", json!({ "timerId": id, "startedEventId": handle.event }));
        Ok(())
    }
}

impl Swf {
    pub(super) fn start_lambda(&mut self, handle: Handle, timeout: &Seconds) {
        let Some(mut task) = self.take(handle) else { return };
        let mut attributes = json!({ "scheduledEventId": handle.event });
        if self.executions[&handle.serial].settings.lambda_role.is_none() {
            attributes["cause"] = "ASSUME_ROLE_FAILED".into();
            attributes["message"] = "The workflow execution has no lambdaRole".into();
            self.announce(handle.serial, "StartLambdaFunctionFailed", attributes);
            return;
        }
        task.started = self.record(handle.serial, "LambdaFunctionStarted", attributes);
        task.limit(Timeout::StartToClose, timeout, self.time(handle.serial));
        self.invoke(handle, &task);
        self.put(handle, task);
    }
}
