//! Serves an activity with the handler that the `hello` Lambda function runs.
//!
//! Usage: `hello-worker ACTIVITY_ARN`

use stepwell_functions::hello;
use stepwell_worker::{Activity, Error, LogFormat, Worker, init_logging, load_aws_config};

#[tokio::main]
async fn main() -> Result<(), Error> {
    init_logging(LogFormat::Text)?;
    let usage = || Error::Setup("usage: hello-worker ACTIVITY_ARN".to_owned());
    let arn = std::env::args().nth(1).ok_or_else(usage)?;
    let aws = load_aws_config().await;
    Worker::new().concurrency(8).serve(Activity::new(&aws, arn, hello)).run().await
}
