//! Dropped calls, and requests to cancel.

use stepwell_decider::{Either, join, race};

use crate::fixture::{CHILD, ECHO, NUMBER, WORK, seconds, start};

#[tokio::test(start_paused = true)]
async fn the_loser_of_a_race_is_cancelled() {
    let test = start(async |flow, _| {
        race(flow.activity(WORK, &1), flow.sleep(seconds(500))).await;
        race(flow.activity(WORK, &500), flow.sleep(seconds(1))).await;
        race(flow.child(CHILD, &50).id("loser"), flow.sleep(seconds(1))).await;
        flow.sleep(seconds(5)).await.map(|()| "done".into())
    })
    .await;
    assert_eq!(test.finish().await, "done");
    for kind in ["TimerCanceled", "ActivityTaskCanceled", "ChildWorkflowExecutionCanceled"] {
        assert_eq!(test.count(kind).await, 1, "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_loser_that_has_already_ended_or_was_never_sent_is_left_alone() {
    let test = start(async |flow, _| {
        race(flow.activity(WORK, &9), async {}).await;
        let first = race(flow.sleep(seconds(5)), flow.sleep(seconds(5))).await;
        flow.activity(ECHO, &matches!(first, Either::Left(_)).to_string()).await
    })
    .await;
    assert_eq!(test.finish().await, "true");
    assert_eq!((test.count("CancelTimerFailed").await, test.count("ActivityTaskScheduled").await), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_request_to_cancel_ends_every_wait_and_leaves_room_to_clean_up() {
    let test = start(async |flow, _| {
        let work = join(flow.activity(WORK, &500), flow.child(CHILD, &90));
        let waits = join(flow.sleep(seconds(500)), flow.signal(NUMBER));
        let ((activity, child), (timer, signal)) = join(work, waits).await;
        assert!(activity.is_err() && child.is_err() && timer.is_err() && flow.is_cancel_requested());
        flow.activity(WORK, &20).await?;
        signal.map(|n| n.to_string())
    })
    .await;
    for _ in 0..2 {
        test.swf.advance(seconds(10)).await.unwrap();
        test.run.cancel().await.unwrap();
    }
    assert_eq!(test.finish().await, "Swf.Cancelled: the workflow was asked to cancel");
    for kind in
        ["ActivityTaskCanceled", "ChildWorkflowExecutionCanceled", "ActivityTaskCompleted", "WorkflowExecutionCanceled"]
    {
        assert_eq!(test.count(kind).await, 1, "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_before_the_first_decision_schedules_nothing() {
    let test = start(async |flow, _| flow.activity(ECHO, &"never".into()).await).await;
    test.run.cancel().await.unwrap();
    assert!(test.finish().await.starts_with("Swf.Cancelled"));
    assert_eq!(test.count("ActivityTaskScheduled").await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_termination_reaches_the_starter_with_its_reason() {
    let test = start(async |flow, _| flow.child(CHILD, &90).await).await;
    test.swf.settle().await.unwrap();
    test.run.terminate("obsolete").await.unwrap();
    assert_eq!(test.finish().await, "Swf.Terminated: obsolete");
}

/// Signals and requests to cancel land at seeded moments; every history must finish and replay.
#[tokio::test(start_paused = true)]
async fn any_interleaving_replays() {
    for seed in 0..25 {
        let test = start(async |flow, _| {
            let mut log = Vec::new();
            for round in 1..5 {
                let work = join(flow.activity(WORK, &round), flow.child(CHILD, &(5 - round)));
                log.push(match race(work, race(flow.signal(NUMBER), flow.sleep(seconds(3)))).await {
                    Either::Left(_) => flow.activity(ECHO, &"work".into()).await,
                    Either::Right(_) => flow.sleep(seconds(1)).await.map(|()| "wait".into()),
                });
            }
            Ok(log.len().to_string())
        })
        .await;
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..4 {
            test.swf.advance(seconds(random.u64(..3))).await.unwrap();
            // Refused once the workflow has closed.
            _ = if random.u8(..4) == 0 { test.run.cancel().await } else { test.run.signal(NUMBER, &1).await };
        }
        assert_eq!(test.finish().await, "4", "seed {seed}");
    }
}
