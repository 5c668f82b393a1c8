//! The least that a durable endpoint can be: `hyper` alone, with one write to a file for each request that changes
//! something. It answers each request with that request's own body.

use std::error::Error;
use std::fs::File;
use std::io::Write;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

type Failure = Box<dyn Error + Send + Sync>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, port, path] = arguments.as_slice() else { return Err("usage: bare-server PORT FILE".into()) };
    let file = File::create(path)?;
    let listener = TcpListener::bind(("127.0.0.1", port.parse()?)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let service = service_fn(|request| respond(request, &file));
        http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?;
    }
}

async fn respond(request: Request<Incoming>, mut file: &File) -> Result<Response<Full<Bytes>>, Failure> {
    let only_reads = request.headers().get("x-amz-target").is_some_and(|it| it == "AWSStepFunctions.DescribeExecution");
    let body = request.into_body().collect().await?.to_bytes();
    if !only_reads {
        file.write_all(&body)?;
    }
    Ok(Response::new(Full::new(body)))
}
