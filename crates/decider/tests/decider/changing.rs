//! Code that changes, or misbehaves, under an open execution.

use stepwell_decider::{ActivityType, Flow, Workflows, join, try_join_all};

use crate::fixture::{ECHO, MAIN, NUMBER, Outcome, WORK, code, seconds, start};

async fn original(flow: Flow, _: u64) -> Outcome {
    flow.activity(WORK, &0).await?;
    Ok(flow.signal(NUMBER).await?.to_string())
}

#[tokio::test(start_paused = true)]
async fn bad_code_costs_a_decision_task_and_a_rollback_heals_it() {
    let another_call = code(async |flow, _| flow.activity(ECHO, &String::new()).await);
    let another_type = code(async |flow, _| flow.activity(ActivityType::new("work", "1"), &0).await);
    let another_version = code(async |flow, _| flow.activity(ActivityType::new("work", "2"), &0).await);
    let extra_call = code(async |flow, n| flow.remember("extra", || ()).and(original(flow, n).await));
    for (bad, complaint) in [
        (
            another_call,
            "event 5: the history has ScheduleActivityTask `work-1` (version 1) where the code decides ScheduleActivityTask `echo-1` (version 1)",
        ),
        (another_version, "the code decides ScheduleActivityTask `work-1` (version 2)"),
        (another_type, "event 7: the result of `work-1` does not fit the code's type"),
        (extra_call, "decided RecordMarker `extra-1`, which the history lacks"),
        (code(async |_, _| Ok(String::new())), "the code decides CompleteWorkflowExecution"),
        (code(async |_, _| panic!("oops")), "the workflow panicked: oops"),
        (code(async |_, _| std::future::pending().await), "did not come from its Flow"),
        (Workflows::new(), "no workflow is defined for the type main 1"),
    ] {
        let test = start(original).await;
        test.swf.settle().await.unwrap();
        test.swf.deploy(bad).await;
        test.run.signal(NUMBER, &7).await.unwrap();
        let error = test.run.result().await.unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");

        test.swf.deploy(code(original)).await;
        assert_eq!(test.finish().await, "7");
        assert_eq!((test.count("DecisionTaskTimedOut").await, test.swf.elapsed()), (1, seconds(30)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_patch_applies_only_to_executions_that_had_not_passed_it() {
    let test = start(original).await;
    test.swf.settle().await.unwrap();
    let patched = code(async |flow, n| {
        let prefix = if flow.patched("greet") { flow.activity(ECHO, &"new ".into()).await? } else { String::new() };
        Ok(prefix + &original(flow, n).await?)
    });
    test.swf.deploy(patched).await;
    let newer = test.swf.start(MAIN, "newer", &0).await.unwrap();
    for (run, expected) in [(&test.run, "7"), (&newer, "new 7")] {
        run.signal(NUMBER, &7).await.unwrap();
        assert_eq!(run.result().await.unwrap(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_patch_applies_behind_more_decisions_than_one_answer_holds() {
    let test = start(async |flow, _| {
        // `try_join_all` starts its calls in order only while they are few.
        let tens = (0..15).map(|_| try_join_all((0..10).map(|_| flow.activity(WORK, &0))));
        let (done, is_patched) = join(try_join_all(tens), async { flow.patched("late") }).await;
        done.map(|_| is_patched.to_string())
    })
    .await;
    assert_eq!(test.finish().await, "true");
}
