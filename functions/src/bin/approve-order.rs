//! Answers the workflow's task token for orders that need no person, and logs it for the rest.

use std::io::Write;

use stepwell_functions::order::{ApprovalRequest, review_order};
use stepwell_task::{OrFail, TaskError, lambda};
use stepwell_worker::{Callback, load_aws_config};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda::Error> {
    let callback = Callback::new(&load_aws_config().await);
    lambda::run(move |request| approve(callback.clone(), request)).await
}

async fn approve(callback: Callback, request: ApprovalRequest) -> Result<(), TaskError> {
    let ApprovalRequest { order, token } = request;
    match review_order(&order) {
        Some(approval) => callback.succeed(&token, &approval).await.or_fail("CallbackFailed"),
        // A shop would send this to its reviewers: whoever has the token can approve the order.
        None => writeln!(std::io::stdout(), "order {:?} needs approval; its token is {token}", order.id)
            .or_fail("CallbackFailed"),
    }
}
