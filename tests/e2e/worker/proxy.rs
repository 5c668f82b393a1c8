//! A loopback proxy that spoils some requests, by a seeded choice.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};

type Answer = Result<Response<Full<Bytes>>, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Throttle,
    ServerError,
    Reset,
    /// The request takes effect, but its answer never comes.
    LostAnswer,
    Outage,
}

struct Weather {
    random: fastrand::Rng,
    is_down: bool,
    faults: [usize; 5],
}

#[derive(Clone)]
pub(super) struct Proxy {
    pub(super) url: String,
    upstream: String,
    weather: Arc<Mutex<Weather>>,
}

impl Proxy {
    pub(super) async fn start(upstream_url: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let weather = Weather { random: fastrand::Rng::with_seed(1), is_down: false, faults: [0; 5] };
        let proxy = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            upstream: upstream_url.trim_start_matches("http://").to_owned(),
            weather: Arc::new(Mutex::new(weather)),
        };
        let relay = proxy.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                // So that dropping the connection resets it.
                stream.set_zero_linger().unwrap();
                let relay = relay.clone();
                let service = service_fn(move |request| relay.clone().relay(request));
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
                );
            }
        });
        proxy
    }

    pub(super) async fn outage(&self, length: Duration) {
        self.weather.lock().unwrap().is_down = true;
        tokio::time::sleep(length).await;
        self.weather.lock().unwrap().is_down = false;
    }

    /// How often each kind of fault was injected.
    pub(super) fn faults(&self) -> [usize; 5] {
        self.weather.lock().unwrap().faults
    }

    fn choose(&self, is_poll: bool) -> Option<Fault> {
        let mut weather = self.weather.lock().unwrap();
        let fault = match weather.random.u8(..12) {
            _ if weather.is_down => Fault::Outage,
            0 => Fault::Throttle,
            1 => Fault::ServerError,
            2 => Fault::Reset,
            // No worker can recover a task whose token it never received.
            3 if !is_poll => Fault::LostAnswer,
            _ => return None,
        };
        weather.faults[fault as usize] += 1;
        Some(fault)
    }

    async fn relay(self, request: Request<Incoming>) -> Answer {
        let refuse = |status: u16, body: &'static str| Ok(Response::builder().status(status).body(body.into())?);
        let (head, body) = request.into_parts();
        let body = Full::new(body.collect().await?.to_bytes());
        let fault = self.choose(head.headers["x-amz-target"] == "AWSStepFunctions.GetActivityTask");
        match fault {
            Some(Fault::Throttle) => return refuse(400, r#"{"__type":"ThrottlingException"}"#),
            Some(Fault::ServerError) => return refuse(503, "<html>Service Unavailable</html>"),
            Some(Fault::Reset | Fault::Outage) => return Err("reset".into()),
            Some(Fault::LostAnswer) | None => {}
        }
        let stream = TokioIo::new(TcpStream::connect(&self.upstream).await?);
        let (mut upstream, connection) = hyper::client::conn::http1::handshake(stream).await?;
        tokio::spawn(connection);
        let (head, body) = upstream.send_request(Request::from_parts(head, body)).await?.into_parts();
        let answer = Response::from_parts(head, body.collect().await?.to_bytes().into());
        if fault == Some(Fault::LostAnswer) { Err("reset".into()) } else { Ok(answer) }
    }
}
