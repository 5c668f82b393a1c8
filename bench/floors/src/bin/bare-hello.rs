//! The `hello` function on `lambda_runtime` alone.

use lambda_runtime::{Error, LambdaEvent, service_fn};

#[derive(serde::Deserialize)]
struct Greeting {
    who: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let hello = async |event: LambdaEvent<Greeting>| Ok::<_, Error>(format!("Hello, {}!", event.payload.who));
    lambda_runtime::run(service_fn(hello)).await
}
