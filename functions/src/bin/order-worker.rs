//! Serves the example's activities: those whose names end in `pack` or `hello`.
//!
//! Their ARNs come from the arguments, or else from `STEPWELL_ACTIVITIES`, which `stepwell run
//! --worker` sets. On EC2, `LIFECYCLE_HOOK` names the Auto Scaling hook to complete after a drain.

use std::env;

use stepwell_functions::{hello, order};
use stepwell_worker::{Activity, Error, Handler, LogFormat, SdkConfig, Worker};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    stepwell_worker::init_logging(LogFormat::Text)?;
    let mut arns: Vec<String> = env::args().skip(1).collect();
    if arns.is_empty() {
        let listed = env::var("STEPWELL_ACTIVITIES").unwrap_or_default();
        arns.extend(listed.split_whitespace().map(str::to_owned));
    }
    if arns.is_empty() {
        return Err(Error::Setup("usage: order-worker ACTIVITY_ARN...".to_owned()));
    }
    let aws = stepwell_worker::load_aws_config().await;
    let mut worker = Worker::new().concurrency(8);
    for arn in arns {
        let handler = match arn.rsplit([':', '-']).next() {
            Some("pack") => Handler::new(order::pack_order),
            Some("hello") => Handler::new(hello),
            _ => return Err(Error::Setup(format!("this worker has no handler for {arn}"))),
        };
        worker = worker.serve(Activity::new(&aws, arn, handler));
    }
    match env::var("LIFECYCLE_HOOK") {
        Ok(hook) => run_on_ec2(worker, &aws, hook).await,
        Err(_) => worker.run().await,
    }
}

#[cfg(feature = "fleet")]
fn run_on_ec2(worker: Worker, aws: &SdkConfig, hook: String) -> impl Future<Output = Result<(), Error>> {
    worker.ec2(stepwell_worker::Ec2::new(aws).lifecycle_hook(hook)).run()
}

#[cfg(not(feature = "fleet"))]
fn run_on_ec2(_: Worker, _: &SdkConfig, _: String) -> impl Future<Output = Result<(), Error>> {
    let problem = "LIFECYCLE_HOOK needs a worker built with `--features fleet`";
    std::future::ready(Err(Error::Setup(problem.to_owned())))
}
