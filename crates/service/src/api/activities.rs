//! Activities, their long polls, and the three calls that answer a task token.

use std::ops::Bound;

use stepwell_asl::{Text, Timestamp, Value, object};
use stepwell_engine::{AttemptId, Failure, Outcome, TokenTarget, Work, epoch_seconds};

use super::machines::encryption_configuration;
use super::paging::Page;
use super::{Request, tags};
use crate::catalog::{Activity, Tags, default_encryption};
use crate::error::{Answer, ApiError};
use crate::run::{Link, Run};
use crate::service::Caller;
use crate::{RequestId, Service, TaskCall, arn};

/// AWS's quota on the open polls of one activity.
const MAX_POLLS: usize = 1000;

#[derive(Debug)]
pub(crate) struct Poll {
    caller: Caller,
    activity: Text,
    worker: Option<Text>,
    pub(crate) expires: Timestamp,
}

impl Service {
    /// The client of a request that has not been answered has hung up.
    pub fn abandon(&mut self, id: RequestId) {
        let number = self.polls.iter().find(|(_, poll)| poll.caller == Caller::Driver(id)).map(|(number, _)| *number);
        if let Some(number) = number.filter(|_| !self.settings.deliver_to_dropped_polls) {
            self.remove_poll(number);
        }
    }

    /// Answers every open poll as empty, as before a shutdown.
    pub fn release_polls(&mut self) {
        self.end_polls_while(|_| true);
    }

    pub(super) fn create_activity(&mut self, request: &Request<'_>) -> Answer {
        let name = request.required("name");
        arn::check_name(name)?;
        let encryption = encryption_configuration(request)?.unwrap_or_else(default_encryption);
        let (arn, tags) = (self.arn(request.region, "activity", name), tags::merged(Tags::new(), request)?);
        let activity = self.add_activity(arn.clone(), tags, encryption.clone());
        if activity.encryption != encryption {
            return Err(ApiError::about("ActivityAlreadyExists", arn));
        }
        Ok(object! { "activityArn" => arn, "creationDate" => epoch_seconds(activity.created) })
    }

    pub(super) fn describe_activity(&mut self, request: &Request<'_>) -> Answer {
        let activity = self.activity(request.required("activityArn"))?;
        Ok(describe(activity, Some(activity.encryption.clone())))
    }

    pub(super) fn delete_activity(&mut self, request: &Request<'_>) -> Answer {
        let arn = request.required("activityArn");
        arn::resource(arn, &["activity"])?;
        if let Some(activity) = self.activities.remove(arn) {
            for number in activity.polls {
                if let Some(poll) = self.remove_poll(number) {
                    self.reply(poll.caller, Err(ApiError::about("ActivityDoesNotExist", arn)));
                }
            }
            self.unsaved.resources.insert(activity.arn);
        }
        Ok(object! {})
    }

    pub(super) fn list_activities(&mut self, request: &Request<'_>) -> Answer {
        let page: Page<String> = Page::of(request, "activities")?;
        let prefix = self.arn(request.region, "activity", "");
        let from = page.after.as_deref().unwrap_or(&prefix);
        let activities = self.activities.range::<str, _>((Bound::Excluded(from), Bound::Unbounded));
        let in_region = activities.take_while(|(arn, _)| arn.starts_with(&*prefix));
        Ok(page.respond(in_region.map(|(arn, activity)| (arn.to_string(), describe(activity, None)))))
    }

    pub(super) fn get_activity_task(&mut self, request: &Request<'_>) -> Answer<()> {
        let activity = self.activity(request.required("activityArn"))?;
        if activity.polls.len() >= MAX_POLLS {
            let message = format!("The activity {} already has {MAX_POLLS} open polls", activity.arn);
            return Err(ApiError::new("ActivityWorkerLimitExceeded", message));
        }
        let (arn, hold) =
            (activity.arn.clone(), i64::try_from(self.settings.poll_time.as_millis()).unwrap_or(i64::MAX));
        let poll = Poll {
            caller: request.caller,
            activity: arn.clone(),
            worker: request.text("workerName"),
            expires: self.wall.plus_millis(hold),
        };
        let Some(activity) = self.activities.get_mut(&arn) else { return Ok(()) };
        if let Some((_, task)) = activity.queue.pop_first() {
            self.touch(task.execution, |service, run, now| {
                if let Some(call) = run.open_call(task.attempt) {
                    service.hand_out(run, &call, poll, now);
                }
            });
        } else {
            self.last_poll += 1;
            activity.polls.insert(self.last_poll);
            self.polls.insert(self.last_poll, poll);
        }
        Ok(())
    }

    /// The activity's oldest open poll.
    pub(crate) fn take_poll(&mut self, activity: &str) -> Option<Poll> {
        self.remove_poll(*self.activities.get(activity)?.polls.first()?)
    }

    pub(crate) fn hand_out(&mut self, run: &mut Run, call: &TaskCall, poll: Poll, now: Timestamp) {
        run.ties.set_link(call.id.attempt, Link::Token);
        run.engine.begin(now, call.id.attempt, poll.worker);
        self.reply(poll.caller, Ok(response! { "taskToken" => call.token.clone(), "input" => call.input.to_json() }));
    }

    pub(crate) fn expire_polls(&mut self) {
        let wall = self.wall;
        self.end_polls_while(|poll| poll.expires <= wall);
    }

    fn end_polls_while(&mut self, over: impl Fn(&Poll) -> bool) {
        while let Some((&number, _)) = self.polls.first_key_value().filter(|(_, poll)| over(poll)) {
            if let Some(poll) = self.remove_poll(number) {
                self.reply(poll.caller, Ok(object! {}));
            }
        }
    }

    fn remove_poll(&mut self, number: u64) -> Option<Poll> {
        let poll = self.polls.remove(&number)?;
        self.activities.get_mut(&poll.activity).map(|activity| activity.polls.remove(&number));
        Some(poll)
    }

    pub(super) fn send_task_success(&mut self, request: &Request<'_>) -> Answer {
        let output = super::starting::parse_payload(request.required("output"))
            .map_err(|problem| ApiError::about("InvalidOutput", problem))?;
        self.use_token(request, |run, attempt, now| run.engine.answer_token(now, attempt, Outcome::Succeeded(output)))
    }

    pub(super) fn send_task_failure(&mut self, request: &Request<'_>) -> Answer {
        let failure = Failure { error: request.text("error"), cause: request.text("cause") };
        self.use_token(request, |run, attempt, now| run.engine.answer_token(now, attempt, Outcome::Failed(failure)))
    }

    pub(super) fn send_task_heartbeat(&mut self, request: &Request<'_>) -> Answer {
        self.use_token(request, |run, attempt, now| run.engine.heartbeat(now, attempt))
    }

    fn use_token(&mut self, request: &Request<'_>, act: impl FnOnce(&mut Run, AttemptId, Timestamp) -> bool) -> Answer {
        let token = request.required("taskToken");
        let invalid = || ApiError::about("InvalidToken", "Invalid token");
        let TokenTarget { execution, attempt } = TokenTarget::of(token).ok_or_else(invalid)?;
        let accepted = self.touch(execution, |_, run, now| {
            match run.engine.call(attempt).map(|call| call.work) {
                Some(Work::Task { token: Some(issued), .. }) if issued == token => {
                    // The console can answer a task that no worker has taken.
                    if matches!(run.ties.link(attempt), Some(Link::Queued(_))) {
                        run.engine.begin(now, attempt, None);
                    }
                    Ok(act(run, attempt, now))
                }
                Some(_) => Err(invalid()),
                None => Ok(false),
            }
        });
        match accepted.transpose()? {
            Some(true) => Ok(object! {}),
            _ => Err(ApiError::about("TaskTimedOut", "Provided task does not exist anymore")),
        }
    }
}

fn describe(activity: &Activity, encryption: Option<Value>) -> Value {
    response! {
        "activityArn" => activity.arn.clone(),
        "name" => activity.name.clone(),
        "creationDate" => epoch_seconds(activity.created),
        "encryptionConfiguration" => encryption,
    }
}
