//! What activity workers say about their tasks.

use serde_json::json;

use crate::Swf;
use crate::pending::{Class, Timeout, What};
use crate::request::Request;
use crate::service::{Answer, done};

impl Swf {
    pub(crate) fn record_heartbeat(&mut self, request: &Request<'_>) -> Answer {
        let (handle, mut task) = self.redeem_in(request, Class::Activity)?;
        let mut cancel_requested = false;
        if let What::Activity(activity) = &mut task.what {
            activity.details = request.body["details"].as_str().map(str::to_owned);
            cancel_requested = activity.cancel_requested.is_some();
            let interval = activity.heartbeat.clone();
            task.limit(Timeout::Heartbeat, &interval, self.time(handle.serial));
        }
        self.put(handle, task);
        Ok(json!({ "cancelRequested": cancel_requested }))
    }

    /// Closes an activity with an `event` that repeats the request's `members`.
    pub(crate) fn end_activity(&mut self, request: &Request<'_>, event: &str, members: &[&str]) -> Answer {
        let (handle, task) = self.redeem_in(request, Class::Activity)?;
        let mut attributes = json!({ "scheduledEventId": handle.event, "startedEventId": task.started });
        for &member in members {
            attributes[member] = request.body[member].clone();
        }
        if let (What::Activity(activity), "ActivityTaskCanceled") = (task.what, event) {
            attributes["latestCancelRequestedEventId"] = json!(activity.cancel_requested);
        }
        self.announce(handle.serial, event, attributes);
        done()
    }
}
