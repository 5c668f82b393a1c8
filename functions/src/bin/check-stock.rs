//! The `check_stock` handler as a Lambda function.

use stepwell_task::lambda;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda::Error> {
    lambda::run(stepwell_functions::order::check_stock).await
}
