//! The Lambda function.

use stepwell_task::lambda;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda::Error> {
    lambda::run(handlers::greet).await
}
