//! Decisions, carried out and refused.

use aws_sdk_swf::types::{
    CancelTimerDecisionAttributes, CompleteWorkflowExecutionDecisionAttributes, Decision, DecisionType, EventType,
    RecordMarkerDecisionAttributes, RequestCancelActivityTaskDecisionAttributes,
    RequestCancelExternalWorkflowExecutionDecisionAttributes, SignalExternalWorkflowExecutionDecisionAttributes,
};

use super::fixture::{Swf, activity, activity_type, bare, child, decision, timer, workflow_type};

#[tokio::test]
async fn an_activity_that_cannot_be_scheduled_is_an_event_with_its_cause() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    let of_version = |version| activity("a", |a| a.activity_type(activity_type(version)));
    swf.decide("w", ["1", "1", "9", "bare"].map(of_version)).await;
    let failures = swf.events(&run, &EventType::ScheduleActivityTaskFailed).await;
    let causes =
        failures.into_iter().map(|e| e.schedule_activity_task_failed_event_attributes.unwrap().cause.to_string());
    assert_eq!(
        causes.collect::<Vec<_>>(),
        ["ACTIVITY_ID_ALREADY_IN_USE", "ACTIVITY_TYPE_DOES_NOT_EXIST", "DEFAULT_SCHEDULE_TO_CLOSE_TIMEOUT_UNDEFINED"]
    );
    assert_eq!(swf.story(&run, 8).await, "DecisionTaskScheduled");
}

#[tokio::test]
async fn a_queued_activity_is_cancelled_at_once_and_a_started_one_is_told() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    swf.decide("w", [activity("started", |a| a), activity("queued", |a| a), timer("t", "0")]).await;
    let beat = swf.client.record_activity_task_heartbeat().task_token(swf.claim().await.task_token);
    assert!(!beat.clone().send().await.unwrap().cancel_requested);

    let cancel = |id| {
        let attributes = RequestCancelActivityTaskDecisionAttributes::builder().activity_id(id);
        decision!(
            RequestCancelActivityTask,
            request_cancel_activity_task_decision_attributes,
            attributes.build().unwrap()
        )
    };
    swf.decide("w", ["started", "queued", "absent"].map(cancel)).await;
    assert_eq!(
        swf.story(&run, 12).await,
        "ActivityTaskCancelRequested ActivityTaskCancelRequested ActivityTaskCanceled \
         RequestCancelActivityTaskFailed DecisionTaskScheduled"
    );
    assert!(beat.send().await.unwrap().cancel_requested);
}

#[tokio::test]
async fn timers_start_and_are_cancelled_and_markers_are_recorded() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    let cancel = CancelTimerDecisionAttributes::builder().timer_id("t").build().unwrap();
    let cancel = decision!(CancelTimer, cancel_timer_decision_attributes, cancel);
    let marker = RecordMarkerDecisionAttributes::builder().marker_name("m").build().unwrap();
    let marker = decision!(RecordMarker, record_marker_decision_attributes, marker);
    swf.decide("w", vec![timer("t", "99"), timer("t", "1"), cancel.clone(), cancel, marker]).await;
    assert_eq!(
        swf.story(&run, 4).await,
        "TimerStarted StartTimerFailed TimerCanceled CancelTimerFailed MarkerRecorded DecisionTaskScheduled"
    );
}

#[tokio::test]
async fn other_executions_are_signalled_and_asked_to_cancel() {
    let swf = Swf::start().await;
    let (sender, receiver) = (swf.run("sender").await, swf.run("receiver").await);
    let signal = |id| {
        let attributes = SignalExternalWorkflowExecutionDecisionAttributes::builder().workflow_id(id);
        let attributes = attributes.signal_name("s").input("hi").build().unwrap();
        decision!(SignalExternalWorkflowExecution, signal_external_workflow_execution_decision_attributes, attributes)
    };
    let cancel = |id| {
        let attributes = RequestCancelExternalWorkflowExecutionDecisionAttributes::builder().workflow_id(id);
        decision!(
            RequestCancelExternalWorkflowExecution,
            request_cancel_external_workflow_execution_decision_attributes,
            attributes.build().unwrap()
        )
    };
    swf.decide("sender", [signal("receiver"), signal("absent"), cancel("receiver"), cancel("absent")]).await;
    assert_eq!(
        swf.story(&sender, 8).await,
        "ExternalWorkflowExecutionSignaled SignalExternalWorkflowExecutionFailed \
         ExternalWorkflowExecutionCancelRequested RequestCancelExternalWorkflowExecutionFailed \
         DecisionTaskScheduled"
    );
    assert_eq!(swf.story(&receiver, 2).await, "WorkflowExecutionSignaled WorkflowExecutionCancelRequested");
    let got = swf.history(&receiver).await.remove(2).workflow_execution_signaled_event_attributes.unwrap();
    assert_eq!((got.input(), got.external_workflow_execution()), (Some("hi"), Some(&sender)));
}

#[tokio::test]
async fn a_parent_hears_how_each_child_ends() {
    let swf = Swf::start().await;
    let parent = swf.run("parent").await;
    let unknown = child("z", |c| c.workflow_type(workflow_type("9")));
    let children = ["a", "b", "c", "d", "parent"].map(|id| child(id, |c| c));
    swf.decide("parent", [&children[..], &[unknown]].concat()).await;
    let refusals = swf.events(&parent, &EventType::StartChildWorkflowExecutionFailed).await;
    let causes = refusals
        .into_iter()
        .map(|e| e.start_child_workflow_execution_failed_event_attributes.unwrap().cause.to_string());
    assert_eq!(causes.collect::<Vec<_>>(), ["WORKFLOW_TYPE_DOES_NOT_EXIST", "WORKFLOW_ALREADY_RUNNING"]);

    // The next run takes its task list from the type, and keeps the parent.
    let first = swf.decide("a", [bare(DecisionType::ContinueAsNewWorkflowExecution)]).await;
    let result = CompleteWorkflowExecutionDecisionAttributes::builder().result("42").build();
    let next = swf
        .decide("l", [decision!(CompleteWorkflowExecution, complete_workflow_execution_decision_attributes, result)])
        .await;
    let started = swf.history(&next).await.remove(0).workflow_execution_started_event_attributes.unwrap();
    assert_eq!(started.continued_execution_run_id(), Some(first.run_id()));
    swf.decide("b", [bare(DecisionType::FailWorkflowExecution)]).await;
    swf.decide("c", [bare(DecisionType::CancelWorkflowExecution)]).await;
    swf.client.terminate_workflow_execution().domain("d").workflow_id("d").send().await.unwrap();

    assert_eq!(
        swf.story(&parent, 16).await,
        "ChildWorkflowExecutionCompleted ChildWorkflowExecutionFailed \
         ChildWorkflowExecutionCanceled ChildWorkflowExecutionTerminated"
    );
    let completed = swf.history(&parent).await.remove(16).child_workflow_execution_completed_event_attributes.unwrap();
    assert_eq!((completed.result(), completed.initiated_event_id), (Some("42"), 5));
}

#[tokio::test]
async fn no_decision_closes_an_execution_over_unseen_events() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    for kind in [
        DecisionType::CompleteWorkflowExecution,
        DecisionType::FailWorkflowExecution,
        DecisionType::CancelWorkflowExecution,
        DecisionType::ContinueAsNewWorkflowExecution,
    ] {
        let task = swf.polling("w").send().await.unwrap();
        swf.client.signal_workflow_execution().domain("d").workflow_id("w").signal_name("s").send().await.unwrap();
        swf.answer(&task.task_token, [bare(kind.clone())]).await;
        let expected = format!("WorkflowExecutionSignaled DecisionTaskCompleted {kind}Failed DecisionTaskScheduled");
        assert_eq!(swf.story(&run, task.events.len()).await, expected);
    }
}
