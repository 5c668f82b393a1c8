//! `hello-worker` on the AWS SDK alone: eight loops that poll and answer, with no heartbeats, retries or drain.

use aws_sdk_sfn::Client;
use tokio::task::JoinSet;

type Error = Box<dyn std::error::Error + Send + Sync>;

async fn serve(client: Client, activity: String) -> Result<(), Error> {
    loop {
        let task = client.get_activity_task().activity_arn(&activity).send().await?;
        let Some((token, input)) = task.task_token.zip(task.input) else { continue };
        let input: serde_json::Value = serde_json::from_str(&input)?;
        let output = serde_json::to_string(&format!("Hello, {}!", input["who"].as_str().unwrap_or_default()))?;
        client.send_task_success().task_token(token).output(output).send().await?;
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let activity = std::env::args().nth(1).ok_or("usage: bare-worker ACTIVITY_ARN")?;
    let client = Client::new(&aws_config::load_defaults(aws_config::BehaviorVersion::latest()).await);
    let mut loops: JoinSet<_> = (0..8).map(|_| serve(client.clone(), activity.clone())).collect();
    loops.join_next().await.transpose()?.unwrap_or(Ok(()))
}
