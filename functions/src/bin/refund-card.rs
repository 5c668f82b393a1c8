//! The `refund_card` handler as a Lambda function.

use stepwell_task::lambda;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda::Error> {
    lambda::run(stepwell_functions::order::refund_card).await
}
