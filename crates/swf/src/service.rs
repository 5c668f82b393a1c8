//! The service as its driver sees it.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use serde_json::Value;
use stepwell_asl::{Random, Timestamp};

use crate::clock::Clocks;
use crate::domains::{Domain, DomainKey};
use crate::execution::{Execution, Serial};
use crate::polls::TaskLists;
use crate::request::{Request, pruned};
use crate::storage::{Counters, Record};
use crate::types::Kind;
use crate::visibility::Listing;
use crate::{Fault, Invocation};

/// The driver's name for a call. It must be unique among the calls not yet answered.
pub type RequestId = u64;

/// A call's answer: the JSON body, or the error.
pub type Reply = Result<String, Fault>;

/// What an operation answers, before absent members are dropped.
pub(crate) type Answer = Result<Value, Fault>;

/// How the service behaves.
#[derive(Debug, Clone)]
pub struct Config {
    /// The account in domains' ARNs.
    pub account: String,
    /// Seeds the run ids.
    pub seed: u64,
    /// Whether an execution tree's clock jumps to its next timer when no task is out.
    pub virtual_time: bool,
    /// How long an empty poll is held, in wall time.
    pub poll_duration: Duration,
    /// Whether an abandoned poll can still be given a task, as on AWS.
    pub deliver_to_dropped_polls: bool,
    /// Whether to keep track of changes for [`Swf::take_changes`].
    pub persistent: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            account: "123456789012".to_owned(),
            seed: 0,
            virtual_time: false,
            // Just inside boto3's read timeout.
            poll_duration: Duration::from_secs(59),
            deliver_to_dropped_polls: false,
            persistent: false,
        }
    }
}

/// The SWF service, for every region.
///
/// Feed it with [`call`](Self::call), [`abandon`](Self::abandon),
/// [`finish_invocation`](Self::finish_invocation) and [`advance`](Self::advance). After any
/// number of those, commit [`take_changes`](Self::take_changes), and only then drain
/// [`poll_reply`](Self::poll_reply) and [`poll_invocation`](Self::poll_invocation). Call `advance`
/// at [`next_deadline`](Self::next_deadline); calling it early is harmless. Every `now` is wall
/// time, and one that goes backwards is read as standing still.
#[derive(Debug)]
pub struct Swf {
    pub(crate) config: Config,
    pub(crate) now: Timestamp,
    pub(crate) counters: Counters,
    pub(crate) domains: BTreeMap<DomainKey, Domain>,
    pub(crate) executions: BTreeMap<Serial, Execution>,
    pub(crate) run_ids: HashMap<String, Serial>,
    pub(crate) clocks: Clocks,
    pub(crate) task_lists: TaskLists,
    /// When each closed execution's retention ends, in wall time.
    pub(crate) expiries: BTreeSet<(Timestamp, Serial)>,
    /// Executions with new events, which may call for a decision task.
    pub(crate) stirred: BTreeSet<Serial>,
    pub(crate) unsaved: BTreeSet<Record>,
    pub(crate) replies: VecDeque<(RequestId, Reply)>,
    pub(crate) invocations: VecDeque<Invocation>,
}

impl Swf {
    /// A service with no domains.
    pub fn new(config: Config) -> Self {
        Self {
            now: Timestamp::default(),
            counters: Counters::new(Random::from_seed(config.seed)),
            domains: BTreeMap::new(),
            executions: BTreeMap::new(),
            run_ids: HashMap::new(),
            clocks: Clocks::new(config.virtual_time),
            task_lists: TaskLists::default(),
            expiries: BTreeSet::new(),
            stirred: BTreeSet::new(),
            unsaved: BTreeSet::new(),
            replies: VecDeque::new(),
            invocations: VecDeque::new(),
            config,
        }
    }

    /// Performs `operation`, such as `RegisterDomain`. Its reply is ready at once, except that of
    /// a poll with nothing to claim.
    pub fn call(&mut self, id: RequestId, operation: &str, region: &str, body: &[u8], now: Timestamp) {
        self.advance(now);
        let request = Request::parse(operation, region, body);
        let reply = request.and_then(|request| match operation {
            "PollForActivityTask" => self.poll(id, Kind::Activity, &request),
            "PollForDecisionTask" => self.poll(id, Kind::Workflow, &request),
            "GetWorkflowExecutionHistory" => self.get_history(&request).map(Some),
            _ => self.operate(operation, &request).map(|answer| Some(pruned(answer).to_string())),
        });
        self.replies.extend(reply.transpose().map(|reply| (id, reply)));
        self.advance(now);
    }

    /// The next answer to send.
    pub fn poll_reply(&mut self) -> Option<(RequestId, Reply)> {
        self.replies.pop_front()
    }

    /// When [`advance`](Self::advance) next has something to do.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let retention = self.expiries.first().map(|&(time, _)| time);
        [self.clocks.next_wake(), self.task_lists.next_expiry(), retention].into_iter().flatten().min()
    }

    /// Fires the timers and timeouts that are due, and answers the polls that can be answered.
    pub fn advance(&mut self, now: Timestamp) {
        self.now = self.now.max(now);
        loop {
            self.schedule_decisions();
            let Some((clock, due)) = self.clocks.next_due(self.now) else {
                // Last, so that a decider is shown everything that happened at one instant.
                if self.hand_out_tasks() {
                    continue;
                }
                break;
            };
            self.mark(Record::Clock(clock));
            self.expire(due);
        }
        self.end_empty_polls();
        self.forget_expired();
    }

    fn operate(&mut self, operation: &str, request: &Request<'_>) -> Answer {
        use Kind::{Activity, Workflow};
        match operation {
            "RegisterDomain" => self.register_domain(request),
            "DescribeDomain" => self.describe_domain(request),
            "ListDomains" => self.list_domains(request),
            "DeprecateDomain" => self.deprecate_domain(request, true),
            "UndeprecateDomain" => self.deprecate_domain(request, false),
            "TagResource" => self.tag_domain(request),
            "UntagResource" => self.untag_domain(request),
            "ListTagsForResource" => self.list_tags(request),

            "RegisterActivityType" => self.register_type(Activity, request),
            "RegisterWorkflowType" => self.register_type(Workflow, request),
            "DescribeActivityType" => self.describe_type(Activity, request),
            "DescribeWorkflowType" => self.describe_type(Workflow, request),
            "ListActivityTypes" => self.list_types(Activity, request),
            "ListWorkflowTypes" => self.list_types(Workflow, request),
            "DeprecateActivityType" => self.deprecate_type(Activity, request, true),
            "DeprecateWorkflowType" => self.deprecate_type(Workflow, request, true),
            "UndeprecateActivityType" => self.deprecate_type(Activity, request, false),
            "UndeprecateWorkflowType" => self.deprecate_type(Workflow, request, false),
            "DeleteActivityType" => self.delete_type(Activity, request),
            "DeleteWorkflowType" => self.delete_type(Workflow, request),

            "StartWorkflowExecution" => self.start_execution(request),
            "SignalWorkflowExecution" => self.signal_execution(request),
            "RequestCancelWorkflowExecution" => self.request_cancel_execution(request),
            "TerminateWorkflowExecution" => self.terminate_execution(request),
            "RespondDecisionTaskCompleted" => self.complete_decision(request),

            "RecordActivityTaskHeartbeat" => self.record_heartbeat(request),
            "RespondActivityTaskCompleted" => self.end_activity(request, "ActivityTaskCompleted", &["result"]),
            "RespondActivityTaskFailed" => self.end_activity(request, "ActivityTaskFailed", &["reason", "details"]),
            "RespondActivityTaskCanceled" => self.end_activity(request, "ActivityTaskCanceled", &["details"]),

            "DescribeWorkflowExecution" => self.describe_execution(request),
            "ListOpenWorkflowExecutions" => self.list_executions(Listing::Open, request),
            "ListClosedWorkflowExecutions" => self.list_executions(Listing::Closed, request),
            "CountOpenWorkflowExecutions" => self.count_executions(Listing::Open, request),
            "CountClosedWorkflowExecutions" => self.count_executions(Listing::Closed, request),
            "CountPendingActivityTasks" => self.count_pending(Activity, request),
            "CountPendingDecisionTasks" => self.count_pending(Workflow, request),
            _ => Err(Fault::new("UnknownOperationException", format_args!("SWF has no operation {operation}"))),
        }
    }
}

/// The answer of an operation that returns nothing.
#[expect(clippy::unnecessary_wraps, reason = "it ends functions that can fail")]
pub(crate) fn done() -> Answer {
    Ok(serde_json::json!({}))
}
