//! The activity worker. `stepwell run --worker` sets its variable; elsewhere, you do.

use stepwell_worker::{Activity, Error, LogFormat, Worker};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    stepwell_worker::init_logging(LogFormat::Text)?;
    let arn = std::env::var("STEPWELL_ACTIVITIES")
        .map_err(|_| Error::Setup("set STEPWELL_ACTIVITIES to the activity's ARN".to_owned()))?;
    let aws = stepwell_worker::load_aws_config().await;
    let shout = Activity::new(&aws, arn, handlers::shout);
    Worker::new().concurrency(8).serve(shout).run().await
}
