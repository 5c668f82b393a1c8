//! Every timeout, each set to a second.

use aws_sdk_swf::types::EventType;

use super::fixture::{Swf, activity, child, code, list, timer};
use crate::harness::{Server, eventually};

#[tokio::test]
async fn an_activity_has_four_timeouts() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    let activities = [
        activity("a", |a| a.start_to_close_timeout("1")),
        activity("b", |a| a.heartbeat_timeout("2")),
        activity("c", |a| a.task_list(list("nobody")).schedule_to_start_timeout("1")),
        activity("d", |a| a.task_list(list("nobody")).schedule_to_close_timeout("1")),
    ];
    swf.decide("w", activities).await;
    swf.claim().await;
    let beat = swf.client.record_activity_task_heartbeat().task_token(swf.claim().await.task_token);
    beat.clone().details("half").send().await.unwrap();

    let all_four = async || Some(swf.events(&run, &EventType::ActivityTaskTimedOut).await).filter(|all| all.len() == 4);
    let timeouts = eventually("four timeouts", all_four).await.into_iter().map(|event| {
        let timeout = event.activity_task_timed_out_event_attributes.unwrap();
        format!("{} {} {:?}", timeout.scheduled_event_id, timeout.timeout_type, timeout.details)
    });
    let mut timeouts: Vec<_> = timeouts.collect();
    timeouts.sort();
    assert_eq!(
        timeouts,
        [
            "5 START_TO_CLOSE None",
            r#"6 HEARTBEAT Some("half")"#,
            "7 SCHEDULE_TO_START None",
            "8 SCHEDULE_TO_CLOSE None"
        ]
    );
    assert_eq!(code(beat.send().await), "UnknownResourceFault");
}

#[tokio::test]
async fn a_decision_task_that_is_not_answered_is_scheduled_again() {
    let swf = Swf::start().await;
    let run = swf.launch(swf.starting("w").task_start_to_close_timeout("1")).await;
    let token = swf.polling("w").send().await.unwrap().task_token;
    swf.event(&run, EventType::DecisionTaskTimedOut).await;
    let late = swf.client.respond_decision_task_completed().task_token(token);
    assert_eq!(code(late.send().await), "UnknownResourceFault");
    assert_eq!(swf.polling("w").send().await.unwrap().started_event_id, 6);
}

#[tokio::test]
async fn a_temporary_task_list_that_nobody_polls_is_given_up() {
    let swf = Swf::start().await;
    let run = swf.run("w").await;
    let token = swf.polling("w").send().await.unwrap().task_token;
    let answer = swf.client.respond_decision_task_completed().task_token(token).decisions(timer("t", "0"));
    answer.task_list(list("sticky")).task_list_schedule_to_start_timeout("1").send().await.unwrap();

    let timeout = swf.event(&run, EventType::DecisionTaskTimedOut).await;
    assert_eq!(timeout.decision_task_timed_out_event_attributes.unwrap().timeout_type.as_str(), "SCHEDULE_TO_START");
    let scheduled = swf.events(&run, &EventType::DecisionTaskScheduled).await.into_iter();
    let lists = scheduled.map(|e| e.decision_task_scheduled_event_attributes.unwrap().task_list.unwrap().name);
    assert_eq!(lists.collect::<Vec<_>>(), ["w", "sticky", "w"]);
}

#[tokio::test]
async fn an_execution_times_out_and_its_parent_is_told() {
    let swf = Swf::start().await;
    let parent = swf.run("parent").await;
    swf.decide("parent", [child("brief", |c| c.execution_start_to_close_timeout("1"))]).await;
    let news = swf.event(&parent, EventType::ChildWorkflowExecutionTimedOut).await;
    let child = news.child_workflow_execution_timed_out_event_attributes.unwrap().workflow_execution.unwrap();
    assert_eq!(swf.story(&child, 2).await, "WorkflowExecutionTimedOut");
}

#[tokio::test]
async fn a_timer_takes_no_time_on_the_virtual_clock() {
    let swf = Swf::on(Server::virtual_time()).await;
    let run = swf.run("w").await;
    swf.decide("w", [timer("t", "500")]).await;
    let events = swf.polling("w").send().await.unwrap().events;
    assert_eq!(events[5].event_timestamp.secs() - events[4].event_timestamp.secs(), 500);
    assert_eq!(swf.story(&run, 5).await, "TimerFired DecisionTaskScheduled DecisionTaskStarted");
}
