//! The `hello`, then `world` workflow against an SWF endpoint.
//!
//! Usage: `hello-world decider`, `hello-world worker`, or `hello-world start WHO`

use std::io::Write;
use std::time::Duration;

use stepwell_decider::{Client, Decider};
use stepwell_functions::hello_world::{HELLO, HELLO_WORLD, WORLD, domain, workflows, world};
use stepwell_functions::{Greeting, hello};
use stepwell_worker::{Heartbeat, LogFormat, Worker, init_logging, load_aws_config, swf::TaskList};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    init_logging(LogFormat::Text)?;
    let (aws, domain) = (load_aws_config().await, domain());
    let client = Client::new(&aws, domain.clone());
    let worker = Worker::new().concurrency(4).heartbeat(Heartbeat::Every(Duration::from_secs(1)));

    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["decider"] => {
            client.register().await?;
            let decider = Decider::new(&aws, domain.name(), domain.task_list(), workflows());
            worker.serve(decider).run().await?;
        }
        ["worker"] => {
            client.register().await?;
            let activities = TaskList::new(&aws, domain.name(), domain.task_list())
                .activity(HELLO.name, HELLO.version, hello)
                .activity(WORLD.name, WORLD.version, world);
            worker.serve(activities).run().await?;
        }
        ["start", who] => {
            client.register().await?;
            let id = format!("greeting-{}", std::process::id());
            let execution = client.start(HELLO_WORLD, &id, &Greeting { who: who.to_owned() }).await?;
            let message = execution.result().await?;
            writeln!(std::io::stdout(), "{message}")?;
        }
        _ => return Err("usage: hello-world decider | worker | start WHO".into()),
    }
    Ok(())
}
