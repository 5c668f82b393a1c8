//! The web console: its files, and the questions that it asks beyond AWS's API.

mod assets;
mod execution;
mod indent;
mod lists;
mod playground;
mod state;

use http::Request;
use hyper::body::Incoming;
use serde_json::Value as Json;
use stepwell_asl::Value;
use stepwell_runtime::Runtime;
use stepwell_service::ApiError;

pub(crate) use self::assets::file;
use self::indent::pretty;
use crate::{Response, wire};

/// Questions are `POST`ed below this path, so that the guard sees the page's origin.
pub(crate) const PREFIX: &str = "/console/";

type Answer<T = Json> = Result<T, ApiError>;

pub(crate) async fn answer(runtime: &Runtime, request: Request<Incoming>) -> Response {
    let (head, body) = request.into_parts();
    let question = head.uri.path().trim_start_matches(PREFIX);
    match wire::read(body).await {
        Ok(body) => wire::reply(dispatch(runtime, question, &body).await.map(|json| json.to_string())),
        Err((status, error)) => wire::refusal(status, &error),
    }
}

async fn dispatch(runtime: &Runtime, question: &str, body: &[u8]) -> Answer {
    let query = &Query(wire::parse(body)?);
    match question {
        "machines" => Ok(lists::machines(runtime)),
        "machine" => lists::machine(runtime, query),
        "activities" => Ok(lists::activities(runtime)),
        "executions" => Ok(lists::executions(runtime, query)),
        "workflows" => Ok(lists::workflows(runtime, query)),
        "workflow" => lists::workflow(runtime, query),
        "execution" => execution::overview(runtime, query),
        "event" => execution::event(runtime, query),
        "skip-waits" => execution::skip_waits(runtime, query),
        "visit" => state::visit(runtime, query),
        "test-state" => state::test(runtime, query).await,
        "play" => playground::play(query).await,
        _ => Err(ApiError::new("UnknownOperationException", format!("The console has no '{question}'"))),
    }
}

/// The members of a question. Those that are left out are empty.
struct Query(Value);

impl Query {
    fn text(&self, name: &str) -> &str {
        self.0.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// A number, or its digits.
    fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.0.get(name)?.to_text().parse().ok()
    }

    /// JSON that a user typed. It travels as text, since a browser would round its large integers.
    fn typed(&self, name: &str) -> Answer<Option<Value>> {
        let text = Some(self.text(name)).filter(|text| !text.trim().is_empty());
        let refuse = |error| ApiError::new("InvalidJson", format!("The {name} field is not JSON: {error}"));
        text.map(|text| Value::parse(text).map_err(refuse)).transpose()
    }
}

fn missing(what: &str, name: &str) -> ApiError {
    ApiError::new("NotFound", format!("This server has no {what} '{name}'. It may have expired or been deleted."))
}
