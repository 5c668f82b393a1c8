//! Task lists, and the long polls that wait on them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::json;
use stepwell_asl::Timestamp;

use crate::domains::DomainKey;
use crate::execution::{EventId, Span};
use crate::paging::Paging;
use crate::pending::{Handle, Pending, Timeout, What};
use crate::request::{Request, TaskList, pruned};
use crate::service::Answer;
use crate::types::Kind;
use crate::{Fault, Reply, RequestId, Swf};

const MAX_POLLERS: usize = 1000;

type ListKey = (DomainKey, Kind, String);

#[derive(Debug, Default)]
pub(crate) struct TaskLists {
    lists: BTreeMap<ListKey, List>,
    /// The lists that have both a task and a poll.
    matched: BTreeSet<ListKey>,
    polls: HashMap<RequestId, Poll>,
    expiries: BTreeSet<(Timestamp, RequestId)>,
}

#[derive(Debug, Default)]
struct List {
    tasks: BTreeMap<(Reverse<i32>, u64), Handle>,
    polls: BTreeSet<(Timestamp, RequestId)>,
}

#[derive(Debug)]
struct Poll {
    list: ListKey,
    expires: Timestamp,
    dropped: bool,
    input: PollInput,
    paging: Paging,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PollInput {
    task_list: TaskList,
    identity: Option<String>,
    start_at_previous_started_event: Option<bool>,
}

/// The scheduled, started and previously started events of a decision task.
type DecisionEvents = (EventId, EventId, EventId);

impl TaskLists {
    pub(crate) fn track(&mut self, domain: &DomainKey, handle: Handle, pending: &Pending, present: bool) {
        let Some((kind, queued)) = pending.task_list() else { return };
        let place = (Reverse(queued.priority), queued.ticket);
        self.change(&(domain.clone(), kind, queued.task_list.clone()), |list| {
            if present {
                list.tasks.insert(place, handle)
            } else {
                list.tasks.remove(&place)
            };
        });
    }

    pub(crate) fn next_expiry(&self) -> Option<Timestamp> {
        self.expiries.first().map(|&(time, _)| time)
    }

    fn park(&mut self, id: RequestId, poll: Poll) {
        self.unpark(id);
        self.change(&poll.list, |list| _ = list.polls.insert((poll.expires, id)));
        self.expiries.insert((poll.expires, id));
        self.polls.insert(id, poll);
    }

    fn unpark(&mut self, id: RequestId) -> Option<Poll> {
        let poll = self.polls.remove(&id)?;
        self.change(&poll.list, |list| _ = list.polls.remove(&(poll.expires, id)));
        self.expiries.remove(&(poll.expires, id));
        Some(poll)
    }

    /// The most urgent task of some list, with the poll that has waited longest for it.
    fn next_match(&mut self) -> Option<(Handle, RequestId, Poll)> {
        let list = self.lists.get(self.matched.first()?)?;
        let (&handle, &(_, id)) = (list.tasks.values().next()?, list.polls.first()?);
        Some((handle, id, self.unpark(id)?))
    }

    fn change(&mut self, key: &ListKey, change: impl FnOnce(&mut List)) {
        let list = self.lists.entry(key.clone()).or_default();
        change(list);
        match (list.tasks.is_empty(), list.polls.is_empty()) {
            (false, false) => _ = self.matched.insert(key.clone()),
            (true, true) => _ = self.lists.remove(key),
            _ => _ = self.matched.remove(key),
        }
    }
}

impl Swf {
    /// Says that a poll's client has gone. The poll gets no reply, though with
    /// [`deliver_to_dropped_polls`](crate::Config::deliver_to_dropped_polls) it may still get a
    /// task, which is then lost until it times out.
    pub fn abandon(&mut self, id: RequestId) {
        if !self.config.deliver_to_dropped_polls {
            self.task_lists.unpark(id);
        } else if let Some(poll) = self.task_lists.polls.get_mut(&id) {
            poll.dropped = true;
        }
    }

    /// For a driver that polls on its own behalf: each unclaimed task, as the
    /// operation that claims it and its request.
    pub fn unclaimed(&self) -> Vec<(&'static str, serde_json::Value)> {
        let poll = |(domain, kind, name): &ListKey| {
            let operation = match kind {
                Kind::Activity => "PollForActivityTask",
                Kind::Workflow => "PollForDecisionTask",
            };
            let request = json!({ "domain": domain.name, "taskList": { "name": name } });
            (operation, request)
        };
        let lists = self.task_lists.lists.iter();
        lists.flat_map(|(key, list)| list.tasks.values().map(move |_| poll(key))).collect()
    }

    /// Parks a poll. Only a request for a later page of history is answered here.
    pub(crate) fn poll(&mut self, id: RequestId, kind: Kind, request: &Request<'_>) -> Result<Option<String>, Fault> {
        let (input, paging) = (request.read::<PollInput>()?, request.read::<Paging>()?);
        let list = (self.domain_in(request)?, kind, input.task_list.name.clone());
        if let Some((events, span)) = paging.position()? {
            return self.decision_page(events, &span, &paging).map(Some);
        }
        if self.task_lists.lists.get(&list).is_some_and(|list| list.polls.len() >= MAX_POLLERS) {
            return Err(Fault::limit(format_args!("A task list can have at most {MAX_POLLERS} pollers")));
        }
        let expires = self.now.plus_millis(self.config.poll_duration.as_millis().try_into().unwrap_or(i64::MAX));
        self.task_lists.park(id, Poll { list, expires, dropped: false, input, paging });
        Ok(None)
    }

    /// Returns whether any task was handed out.
    pub(crate) fn hand_out_tasks(&mut self) -> bool {
        let mut any = false;
        while let Some((handle, id, poll)) = self.task_lists.next_match() {
            let Some(mut task) = self.take(handle) else { break };
            let kind = if poll.list.1 == Kind::Workflow { "DecisionTaskStarted" } else { "ActivityTaskStarted" };
            let attributes = json!({ "identity": poll.input.identity, "scheduledEventId": handle.event });
            task.started = self.record(handle.serial, kind, attributes);
            task.queued = None;
            task.deadlines.remove(&Timeout::ScheduleToStart);
            let reply = self.begin(handle, &mut task, &poll);
            self.put(handle, task);
            self.replies.extend((!poll.dropped).then_some((id, reply)));
            any = true;
        }
        any
    }

    /// Starts a claimed task's clocks and writes the poll's answer.
    fn begin(&self, handle: Handle, task: &mut Pending, poll: &Poll) -> Reply {
        let (now, execution) = (self.time(handle.serial), &self.executions[&handle.serial]);
        let What::Activity(activity) = &mut task.what else {
            task.limit(Timeout::StartToClose, &execution.settings.task_start_to_close_timeout, now);
            let previous = execution.deciding.previous_started;
            let only_new = poll.input.start_at_previous_started_event.unwrap_or_default();
            let first = if only_new { previous.max(1) } else { 1 };
            let span = Span { serial: handle.serial, first, last: task.started };
            return self.decision_page((handle.event, task.started, previous), &span, &poll.paging);
        };
        let answer = json!({
            "taskToken": self.token(handle),
            "activityId": task.id,
            "startedEventId": task.started,
            "workflowExecution": execution.run,
            "activityType": activity.kind,
            "input": activity.input.take(),
        });
        let (start_to_close, heartbeat) = (activity.start_to_close.clone(), activity.heartbeat.clone());
        task.limit(Timeout::StartToClose, &start_to_close, now);
        task.limit(Timeout::Heartbeat, &heartbeat, now);
        Ok(pruned(answer).to_string())
    }

    fn decision_page(&self, events: DecisionEvents, span: &Span, paging: &Paging) -> Reply {
        let execution = self.executions.get(&span.serial).ok_or_else(Paging::bad_token)?;
        let (scheduled, started, previous) = events;
        let head = json!({
            "taskToken": self.token(Handle { serial: span.serial, event: scheduled }),
            "startedEventId": started,
            "previousStartedEventId": previous,
            "workflowExecution": execution.run,
            "workflowType": execution.kind,
        });
        execution.page(head, span, events, paging)
    }

    pub(crate) fn end_empty_polls(&mut self) {
        while let Some(&(_, id)) = self.task_lists.expiries.first().filter(|(time, _)| *time <= self.now) {
            let Some(poll) = self.task_lists.unpark(id) else { break };
            let empty = match poll.list.1 {
                Kind::Activity => r#"{"taskToken":"","startedEventId":0}"#,
                Kind::Workflow => r#"{"taskToken":"","startedEventId":0,"previousStartedEventId":0}"#,
            };
            self.replies.extend((!poll.dropped).then(|| (id, Ok(empty.to_owned()))));
        }
    }

    pub(crate) fn count_pending(&self, kind: Kind, request: &Request<'_>) -> Answer {
        let name = request.read::<PollInput>()?.task_list.name;
        let list = self.task_lists.lists.get(&(self.domain_in(request)?, kind, name));
        Ok(json!({ "count": list.map_or(0, |list| list.tasks.len()), "truncated": false }))
    }
}
