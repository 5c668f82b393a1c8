//! Starting, reaching, finding and polling executions.

use aws_sdk_swf::primitives::DateTime;
use aws_sdk_swf::types::{
    ChildPolicy, CloseStatus, CloseStatusFilter, DecisionType, EventType, ExecutionTimeFilter, HistoryEvent, TagFilter,
    WorkflowExecutionFilter, WorkflowExecutionInfo, WorkflowTypeFilter,
};

use super::fixture::{Swf, activity, bare, child, code, list, timer, workflow_type};

#[tokio::test]
async fn a_start_takes_overrides_then_defaults_and_refuses_the_rest() {
    let swf = Swf::start().await;
    let run = swf.launch(swf.starting("w").task_start_to_close_timeout("NONE").tag_list("red")).await;
    let task = swf.polling("w").send().await.unwrap();
    let answer = swf.client.respond_decision_task_completed().task_token(task.task_token);
    let answer = answer.decisions(activity("a", |a| a)).decisions(timer("t", "99"));
    answer.execution_context("so far").send().await.unwrap();

    let described = swf.client.describe_workflow_execution().domain("d").execution(run).send().await.unwrap();
    assert_eq!(described.latest_execution_context(), Some("so far"));
    let (settings, open) = (described.execution_configuration.unwrap(), described.open_counts.unwrap());
    assert_eq!([settings.task_start_to_close_timeout, settings.execution_start_to_close_timeout], ["NONE", "600"]);
    assert_eq!([open.open_activity_tasks, open.open_timers, open.open_decision_tasks], [1, 1, 0]);
    assert_eq!(described.execution_info.unwrap().tag_list(), ["red"]);

    assert_eq!(code(swf.starting("w").send().await), "WorkflowExecutionAlreadyStartedFault");
    assert_eq!(code(swf.starting("x").workflow_type(workflow_type("bare")).send().await), "DefaultUndefinedFault");
    assert_eq!(code(swf.starting("x").workflow_type(workflow_type("9")).send().await), "UnknownResourceFault");
}

#[tokio::test]
async fn signals_and_requests_to_cancel_share_one_decision_task() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    let signal = swf.client.signal_workflow_execution().domain("d").workflow_id("w").signal_name("s");
    signal.clone().input("hi").send().await.unwrap();
    assert_eq!(code(signal.run_id("other").send().await), "UnknownResourceFault");
    swf.client.request_cancel_workflow_execution().domain("d").workflow_id("w").send().await.unwrap();

    assert_eq!(
        swf.story(&run, 1).await,
        "DecisionTaskScheduled WorkflowExecutionSignaled WorkflowExecutionCancelRequested"
    );
    let pending = swf.client.count_pending_decision_tasks().domain("d").task_list(list("w"));
    assert_eq!(pending.send().await.unwrap().count, 1);
}

#[tokio::test]
async fn a_termination_applies_the_child_policy() {
    let swf = Swf::start().await;
    for (policy, fate) in [
        (ChildPolicy::Terminate, "WorkflowExecutionTerminated"),
        (ChildPolicy::RequestCancel, "WorkflowExecutionCancelRequested DecisionTaskScheduled"),
        (ChildPolicy::Abandon, ""),
    ] {
        swf.run("parent").await;
        swf.decide("parent", [child(policy.as_str(), |c| c)]).await;
        let child = swf.decide(policy.as_str(), []).await;
        let terminate = swf.client.terminate_workflow_execution().domain("d").workflow_id("parent");
        terminate.child_policy(policy).send().await.unwrap();
        assert_eq!(swf.story(&child, 4).await, fate);
    }
}

#[tokio::test]
async fn activities_go_out_by_priority_and_end_in_three_ways() {
    let swf = Swf::start().await;
    let (client, run) = (&swf.client, swf.run("w").await);
    let ranked = |id, priority: &str| activity(id, |a| a.task_priority(priority).input(id));
    swf.decide("w", [ranked("low", "-1"), ranked("first", "5"), ranked("second", "5")]).await;
    let pending = client.count_pending_activity_tasks().domain("d").task_list(list("l"));
    assert_eq!(pending.send().await.unwrap().count, 3);

    let tasks = [swf.claim().await, swf.claim().await, swf.claim().await];
    assert_eq!(tasks.each_ref().map(|task| task.input().unwrap()), ["first", "second", "low"]);
    assert_eq!(swf.claim().await.task_token, "");
    let [first, second, low] = tasks.map(|task| task.task_token);
    let complete = client.respond_activity_task_completed().task_token(first).result("done");
    complete.clone().send().await.unwrap();
    assert_eq!(code(complete.send().await), "UnknownResourceFault");
    client.respond_activity_task_failed().task_token(second).reason("why").send().await.unwrap();
    client.respond_activity_task_canceled().task_token(low).send().await.unwrap();

    assert_eq!(
        swf.story(&run, 10).await,
        "ActivityTaskCompleted DecisionTaskScheduled ActivityTaskFailed ActivityTaskCanceled"
    );
    let failed = swf.event(&run, EventType::ActivityTaskFailed).await.activity_task_failed_event_attributes.unwrap();
    assert_eq!((failed.reason(), failed.scheduled_event_id, failed.started_event_id), (Some("why"), 7, 9));
}

#[tokio::test]
async fn histories_come_in_pages_in_either_order() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    swf.decide("w", [timer("t", "0")]).await;
    let ids = |events: Vec<HistoryEvent>| events.iter().map(|event| event.event_id).collect::<Vec<_>>();

    let first = swf.polling("w").maximum_page_size(4).start_at_previous_started_event(true).send().await.unwrap();
    swf.client.signal_workflow_execution().domain("d").workflow_id("w").signal_name("s").send().await.unwrap();
    let second = swf.polling("w").set_next_page_token(first.next_page_token).send().await.unwrap();
    assert_eq!((&second.task_token, second.previous_started_event_id), (&first.task_token, 3));
    assert_eq!((ids(first.events), ids(second.events)), (vec![3, 4, 5, 6], vec![7, 8]));

    let history = swf.client.get_workflow_execution_history().domain("d").execution(run).maximum_page_size(2);
    let all = |reverse| history.clone().reverse_order(reverse).into_paginator().items().send().try_collect();
    assert_eq!(ids(all(false).await.unwrap()), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(ids(all(true).await.unwrap()), [9, 8, 7, 6, 5, 4, 3, 2, 1]);
    assert_eq!(code(history.next_page_token("stale").send().await), "ValidationException");
}

#[tokio::test]
async fn executions_are_listed_and_counted_by_each_filter() {
    let swf = Swf::start().await;
    for id in ["a", "b", "c", "x", "y"] {
        swf.launch(swf.starting(id).tag_list(id)).await;
    }
    swf.decide("y", [bare(DecisionType::CompleteWorkflowExecution)]).await;
    swf.decide("x", [bare(DecisionType::FailWorkflowExecution)]).await;
    let since = |seconds| ExecutionTimeFilter::builder().oldest_date(DateTime::from_secs(seconds)).build().unwrap();
    let tag = TagFilter::builder().tag("b").build().unwrap();
    let ids = |infos: Vec<WorkflowExecutionInfo>| {
        infos.into_iter().map(|info| info.execution.unwrap().workflow_id).collect::<String>()
    };

    let open = swf.client.list_open_workflow_executions().domain("d").start_time_filter(since(0));
    let id = WorkflowExecutionFilter::builder().workflow_id("a").build().unwrap();
    let kind = WorkflowTypeFilter::builder().name("job").version("bare").build().unwrap();
    for (request, expected) in [
        (open.clone(), "cba"),
        (open.clone().reverse_order(true), "abc"),
        (open.clone().tag_filter(tag.clone()), "b"),
        (open.clone().execution_filter(id.clone()), "a"),
        (open.clone().type_filter(kind), ""),
        (open.clone().start_time_filter(since(9_000_000_000)), ""),
    ] {
        let pages = request.maximum_page_size(2).into_paginator().items().send();
        assert_eq!(ids(pages.try_collect().await.unwrap()), expected);
    }
    assert_eq!(code(open.tag_filter(tag).execution_filter(id).send().await), "ValidationException");

    let closed = swf.client.list_closed_workflow_executions().domain("d");
    let failed = CloseStatusFilter::builder().status(CloseStatus::Failed).build().unwrap();
    assert_eq!(ids(closed.clone().start_time_filter(since(0)).send().await.unwrap().execution_infos), "yx");
    assert_eq!(code(closed.send().await), "ValidationException");
    let count = swf.client.count_closed_workflow_executions().domain("d").close_time_filter(since(0));
    assert_eq!(count.close_status_filter(failed).send().await.unwrap().count, 1);
    let count = swf.client.count_open_workflow_executions().domain("d").start_time_filter(since(0));
    assert_eq!(count.send().await.unwrap().count, 3);
}
