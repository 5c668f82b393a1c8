//! What a workflow can do.

use stepwell_decider::{
    ActivityOptions, ActivityType, Either, Retry, Signal, WorkflowOptions, join, join_all, race, try_join_all,
};
use stepwell_functions::hello_world::{self as example, HELLO, HELLO_WORLD, WORLD};
use stepwell_functions::{Greeting, hello};
use stepwell_test::swf::Simulation;

use crate::fixture::{CHILD, ECHO, MAIN, NUMBER, WORK, domain, seconds, start};

#[tokio::test]
async fn the_example_says_hello_and_then_world() {
    let simulation = Simulation::new(example::workflows()).activity(HELLO, hello);
    let swf = simulation.activity(WORLD, example::world).start(example::domain()).await.unwrap();
    let run = swf.start(HELLO_WORLD, "first", &Greeting { who: "SWF".into() }).await.unwrap();
    assert_eq!(run.result().await.unwrap(), "Hello, SWF! Welcome to the world.");
}

#[tokio::test(start_paused = true)]
async fn retries_back_off_and_keep_the_handlers_error() {
    let test = start(async |flow, _| {
        let retry = Retry::attempts(4).delays(seconds(10), seconds(30));
        flow.activity(WORK, &13).retry(Retry::attempts(9).only(&["Other"])).await.unwrap_err();
        flow.activity(WORK, &13).retry(retry).await.map(|n| n.to_string())
    })
    .await;
    assert_eq!(test.finish().await, "Unlucky: thirteen");
    assert_eq!((test.count("ActivityTaskFailed").await, test.swf.elapsed()), (5, seconds(60)));
}

#[tokio::test(start_paused = true)]
async fn failures_of_every_kind_have_names() {
    let test = start(async |flow, _| {
        let errors = [
            flow.activity(WORK, &99).options(ActivityOptions::new().start_to_close(seconds(5))).await.err(),
            flow.activity(ActivityType::<(), ()>::new("absent", "1"), &()).retry(Retry::attempts(3)).await.err(),
            flow.activity(ECHO, &"x".repeat(40_000)).await.err(),
            flow.lambda::<u64>("work", &13).await.err(),
            flow.lambda::<u64>("work", &99).timeout(seconds(1)).await.err(),
            flow.child(CHILD, &1).id("main").await.err(),
            flow.child(CHILD, &9).options(WorkflowOptions::new().execution_timeout(seconds(2))).await.err(),
            flow.send_signal("nobody", NUMBER, &1).await.err(),
            flow.request_cancel("nobody").await.err(),
        ];
        Ok(errors.map(|error| error.unwrap().to_string()).join("\n"))
    })
    .await;
    let expected = [
        "Swf.TimedOut: START_TO_CLOSE",
        "Swf.Refused: ACTIVITY_TYPE_DOES_NOT_EXIST",
        "Swf.PayloadTooLarge: the payload is 40000 characters; the limit is 32768",
        "Unlucky: thirteen",
        "Swf.TimedOut: START_TO_CLOSE",
        "Swf.Refused: WORKFLOW_ALREADY_RUNNING",
        "Swf.TimedOut: START_TO_CLOSE",
        "Swf.Refused: UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION",
        "Swf.Refused: UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION",
    ];
    assert_eq!(test.finish().await, expected.join("\n"));
}

#[tokio::test(start_paused = true)]
async fn joined_calls_run_together() {
    let test = start(async |flow, _| {
        let tasks = join(flow.activity(WORK, &200), flow.lambda::<u64>("work", &200));
        Ok(format!("{:?}", join(tasks, flow.child(CHILD, &150)).await))
    })
    .await;
    assert_eq!(test.finish().await, r#"((Ok(200), Ok(200)), Ok("slept 50"))"#);
    assert!(test.swf.elapsed() <= seconds(200));
}

#[tokio::test(start_paused = true)]
async fn the_order_in_the_history_decides_a_race_within_one_decision() {
    const OTHER: Signal<u64> = Signal::new("other");
    let test = start(async |flow, _| match race(flow.signal(NUMBER), flow.signal(OTHER)).await {
        Either::Left(_) => Ok("left".into()),
        Either::Right(n) => Ok(format!("right {}, then {}", n?, flow.signal(NUMBER).await?)),
    })
    .await;
    test.run.signal(OTHER, &2).await.unwrap();
    test.run.signal(NUMBER, &1).await.unwrap();
    assert_eq!(test.finish().await, "right 2, then 1");
}

#[tokio::test(start_paused = true)]
async fn a_bad_signal_is_an_error_that_the_workflow_can_pass_over() {
    let test = start(async |flow, _| {
        let bad = flow.signal(NUMBER).await.unwrap_err();
        Ok(format!("{} {}", bad.name(), flow.signal(NUMBER).await?))
    })
    .await;
    let stuck = test.run.result().await.unwrap_err();
    assert_eq!(stuck.to_string(), "nothing more can happen: main is waiting for a signal");
    test.run.signal(Signal::text("number"), &"seven".into()).await.unwrap();
    test.run.signal(NUMBER, &7).await.unwrap();
    assert_eq!(test.finish().await, "Task.InvalidInput 7");
}

#[tokio::test(start_paused = true)]
async fn continuing_as_new_carries_signals_along() {
    let test = start(async |flow, total| {
        if total > 0 {
            return Ok(total.to_string());
        }
        let first = flow.signal(NUMBER).await?;
        let rest: u64 = flow.take_signals(NUMBER).into_iter().flatten().sum();
        flow.continue_as_new(MAIN, &(first + rest), WorkflowOptions::new()).await
    })
    .await;
    for number in [1, 10, 100] {
        test.run.signal(NUMBER, &number).await.unwrap();
    }
    assert_eq!(test.finish().await, "111");
}

#[tokio::test(start_paused = true)]
async fn continuing_as_an_unknown_version_fails_instead_of_looping() {
    let test = start(async |flow, _| {
        let next = stepwell_decider::WorkflowType::new("main", "2");
        flow.continue_as_new(next, &0, WorkflowOptions::new()).await
    })
    .await;
    assert_eq!(test.finish().await, "Swf.Refused: WORKFLOW_TYPE_DOES_NOT_EXIST");
}

#[tokio::test(start_paused = true)]
async fn a_started_child_can_be_signalled_and_outlives_its_handle() {
    let test = start(async |flow, depth| {
        if depth > 0 {
            return Ok(flow.signal(NUMBER).await?.to_string());
        }
        drop(flow.child(CHILD, &50).id("loose").start().await?);
        let child = flow.child(MAIN, &1).start().await?;
        flow.send_signal(child.workflow_id(), NUMBER, &42).await?;
        child.result().await
    })
    .await;
    assert_eq!(test.finish().await, "42");
    let loose = test.swf.find(CHILD, "loose").await.unwrap().unwrap();
    assert_eq!(loose.result().await.unwrap(), "slept 50");
}

#[tokio::test(start_paused = true)]
async fn a_remembered_value_and_the_clock_are_the_same_in_every_replay() {
    let test = start(async |flow, _| {
        let (began, secret) = (flow.now(), flow.remember("secret", || fastrand::u64(..))?);
        let echoed = flow.activity(ECHO, &secret.to_string()).await?;
        flow.sleep(std::time::Duration::from_millis(1500)).await?;
        Ok(format!("{} {:?}", echoed == secret.to_string(), flow.now().duration_since(began)))
    })
    .await;
    assert_eq!(test.finish().await, "true Ok(2s)");
}

#[tokio::test(start_paused = true)]
async fn a_wide_fan_out_keeps_within_the_limits_on_decisions_and_open_activities() {
    let test = start(async |flow, _| {
        let results = try_join_all((0..1100).map(|_| flow.activity(WORK, &0))).await?;
        Ok(results.len().to_string())
    })
    .await;
    assert_eq!(test.finish().await, "1100");
    assert_eq!(test.count("ScheduleActivityTaskFailed").await, 0);
    assert_eq!(test.count("TimerFired").await, 11);
}

#[tokio::test(start_paused = true)]
async fn large_inputs_are_spread_over_answers_that_swf_accepts() {
    let test = start(async |flow, _| {
        let text = "é".repeat(32_768);
        let echoes = join_all((0..20).map(|_| flow.activity(ECHO, &text))).await;
        Ok(echoes.into_iter().flatten().filter(|echo| *echo == text).count().to_string())
    })
    .await;
    assert_eq!(test.finish().await, "20");
}

#[tokio::test]
async fn registering_again_is_harmless_but_a_changed_default_is_named() {
    let test = start(async |_, _| Ok(String::new())).await;
    test.swf.register().await.unwrap();
    let again = test.swf.start(MAIN, "main", &0).await.unwrap_err();
    assert_eq!(again.code(), Some("WorkflowExecutionAlreadyStartedFault"));

    let changed = domain().activity(WORK, ActivityOptions::new().heartbeat(seconds(5)));
    let error = Simulation::new(example::workflows()).start(changed).await.unwrap_err();
    assert!(error.to_string().contains(r#"defaultTaskHeartbeatTimeout "60", not "5""#), "{error}");
}

#[tokio::test]
async fn a_missing_handler_is_a_set_up_error() {
    let swf = Simulation::new(example::workflows()).start(example::domain()).await.unwrap();
    let run = swf.start(HELLO_WORLD, "first", &Greeting { who: "SWF".into() }).await.unwrap();
    assert!(run.result().await.unwrap_err().to_string().contains("the activity hello 1"));
}
