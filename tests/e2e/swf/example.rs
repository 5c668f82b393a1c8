//! The `hello`, then `world` example through the real decider and worker, with crashes.

use std::time::Duration;

use aws_sdk_swf::types::TaskList;
use stepwell_decider::{Client, Execution};
use stepwell_functions::Greeting;
use stepwell_functions::hello_world::{HELLO_WORLD, domain, workflows};

use crate::harness::{Server, command, eventually};
use crate::programs::{Program, aws};

const EXAMPLE: &str = "examples/hello-world";
const MESSAGE: &str = "Hello, SWF! Welcome to the world.";

fn server() -> Server {
    Server::start(["--in-memory", "--poll-seconds", "1"])
}

fn example(server: &Server, role: &str) -> Program {
    Program::start(EXAMPLE, &server.url, &[role])
}

async fn start(server: &Server) -> Execution<String> {
    let client = Client::new(&aws(&server.url), domain());
    client.register().await.unwrap();
    client.start(HELLO_WORLD, "greeting", &Greeting { who: "SWF".into() }).await.unwrap()
}

async fn count(run: &Execution<String>, kind: &str) -> usize {
    run.history().await.unwrap().event_types().filter(|&other| other == kind).count()
}

async fn reach(run: &Execution<String>, kind: &str) {
    eventually(kind, async || (count(run, kind).await > 0).then_some(())).await;
}

async fn finishes(run: &Execution<String>) {
    let result = tokio::time::timeout(Duration::from_mins(2), run.result()).await;
    assert_eq!(result.unwrap().unwrap(), MESSAGE);
    workflows().replay(&run.history().await.unwrap()).unwrap();
}

#[tokio::test]
async fn the_example_runs_and_its_decider_and_worker_drain() {
    let server = server();
    let programs = ["decider", "worker"].map(|role| example(&server, role));
    let starter = command(EXAMPLE).args(["start", "SWF"]).env("AWS_ENDPOINT_URL", &server.url).output();
    assert_eq!(String::from_utf8(starter.unwrap().stdout).unwrap().trim_end(), MESSAGE);
    for program in programs {
        program.terminate();
        program.exits_cleanly().await;
    }
}

#[tokio::test]
async fn it_survives_the_death_of_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let serve = |port: &str| Server::start(["--data", folder.path().to_str().unwrap(), "--port", port]);
    let first = serve("0");
    let (_decider, run) = (example(&first, "decider"), start(&first).await);
    reach(&run, "ActivityTaskScheduled").await;
    let port = first.port();
    drop(first);

    let second = serve(&port);
    let _worker = example(&second, "worker");
    finishes(&run).await;
}

#[tokio::test]
async fn it_survives_the_death_of_a_worker_that_holds_its_task() {
    let server = server();
    let (_decider, run) = (example(&server, "decider"), start(&server).await);
    // The command ends when its worker has gone, so nothing outlives the test.
    let options = ["--swf-domain", "hello", "--task-list", "main", "--heartbeat", "1", "--"];
    let hang = ["sh", "-c", "while echo >&2; do sleep 0.1; done"];
    let doomed = Program::start("stepwell-worker", &server.url, &[&options[..], &hang].concat());
    reach(&run, "ActivityTaskStarted").await;
    drop(doomed);

    let _worker = example(&server, "worker");
    finishes(&run).await;
    assert!(count(&run, "ActivityTaskTimedOut").await > 0);
}

#[tokio::test]
async fn it_survives_the_death_of_a_decider_and_a_lost_decision_task() {
    let server = server();
    let (doomed, run) = (example(&server, "decider"), start(&server).await);
    reach(&run, "ActivityTaskScheduled").await;
    drop(doomed);

    // A decision is too quick to be interrupted on cue, so the test claims one and never answers.
    let _worker = example(&server, "worker");
    let poll = aws_sdk_swf::Client::new(&aws(&server.url)).poll_for_decision_task().domain("hello");
    let poll = poll.task_list(TaskList::builder().name("main").build().unwrap());
    let claim = async || poll.clone().send().await.unwrap().workflow_execution;
    eventually("a decision task", claim).await;

    let _decider = example(&server, "decider");
    finishes(&run).await;
    assert!(count(&run, "DecisionTaskTimedOut").await > 0);
}
