//! Builds the requests of an HTTP Task: its own, and the one for an OAuth token.
//!
//! A connection's values may be secrets, so no error quotes a header, a query or a body.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Request, Uri};
use stepwell_asl::{Object, Value};

use super::codec::encode;
use super::connections::{Additions, Login, OAuth};

/// Headers that AWS does not let a Task set.
#[rustfmt::skip]
const RESERVED_HEADERS: [&str; 32] = [
    "a-im", "accept-charset", "accept-datetime", "accept-encoding", "authorization", "cache-control", "connection",
    "content-encoding", "content-md5", "date", "expect", "forwarded", "from", "host", "http2-settings", "if-match",
    "if-modified-since", "if-none-match", "if-range", "if-unmodified-since", "max-forwards", "origin", "pragma",
    "proxy-authorization", "referer", "server", "te", "trailer", "transfer-encoding", "upgrade", "via", "warning",
];
const RESERVED_PREFIXES: [&str; 3] = ["x-forwarded-", "x-amz-", "x-amzn-"];

/// The request that a Task's parameters describe. Where a name is in `additions` too, that value wins.
pub(super) fn of_task(parameters: &Value, additions: &Additions) -> Result<Request<Bytes>, String> {
    let text = |name| parameters.get(name).and_then(Value::as_str).ok_or_else(|| format!("{name} must be a string"));
    let query = match parameters.get("QueryParameters") {
        Some(Value::String(query)) => query.to_string(),
        Some(Value::Null) | None => String::new(),
        Some(members) => form(members, "REPEAT"),
    };
    let body = task_body(parameters, &additions.body)?;
    let mut request = new_request(text("Method")?, text("ApiEndpoint")?, &query, &additions.query, body)?;
    let has_body = !request.body().is_empty();
    let headers = request.headers_mut();
    for (name, value) in parameters.get("Headers").and_then(Value::as_object).into_iter().flat_map(Object::iter) {
        let lower = name.to_ascii_lowercase();
        if RESERVED_HEADERS.contains(&lower.as_str())
            || RESERVED_PREFIXES.iter().any(|prefix| lower.starts_with(prefix))
        {
            return Err(format!("The header '{name}' cannot be set by an HTTP Task"));
        }
        for value in value.as_array().map_or(std::slice::from_ref(value), |values| values) {
            let (name, value) = header(name, &value.to_text())?;
            headers.append(name, value);
        }
    }
    if has_body {
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json; charset=UTF-8"));
    }
    set_headers(headers, &additions.headers)?;
    Ok(request)
}

/// The request for an access token, by the client credentials grant of RFC 6749.
pub(super) fn for_token(oauth: &OAuth) -> Result<Request<Bytes>, String> {
    let Additions { headers, query, body } = &oauth.additions;
    let (mut query, mut body) = (query.clone(), body.clone());
    if query.get("grant_type").is_none() && body.get("grant_type").is_none() {
        let part = if oauth.method == "GET" { &mut query } else { &mut body };
        *part = part.with("grant_type", "client_credentials");
    }
    let mut request = new_request(&oauth.method, &oauth.endpoint, "", &query, form(&body.into(), "REPEAT"))?;
    let request_headers = request.headers_mut();
    request_headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
    set_header(request_headers, AUTHORIZATION.as_str(), &basic_credentials(&oauth.client))?;
    set_headers(request_headers, headers)?;
    Ok(request)
}

pub(super) fn basic_credentials(login: &Login) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", login.user, login.password)))
}

/// Replaces every value of a header by one from a connection.
pub(super) fn set_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), String> {
    let (name, mut value) = header(name, value)?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}

fn set_headers(headers: &mut HeaderMap, additions: &Object) -> Result<(), String> {
    additions.iter().try_for_each(|(name, value)| set_header(headers, name, &value.to_text()))
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let parsed = name.parse().ok().zip(value.parse().ok());
    parsed.ok_or_else(|| format!("The header '{name}' is not valid HTTP"))
}

/// The fields of `added_query` take the place of any of the same name, in `query` or in `endpoint` itself.
fn new_request(
    method: &str,
    endpoint: &str,
    query: &str,
    added_query: &Object,
    body: String,
) -> Result<Request<Bytes>, String> {
    let without_fragment = endpoint.split('#').next().unwrap_or_default();
    let (base, own_query) = without_fragment.split_once('?').unwrap_or((without_fragment, ""));
    let added_names: Vec<String> = added_query.iter().map(|(name, _)| encode(name)).collect();
    let is_replaced = |field: &str| added_names.iter().any(|name| field.split('=').next() == Some(name));
    let mut fields: Vec<&str> = own_query.split('&').chain(query.split('&')).collect();
    fields.retain(|field| !is_replaced(field));
    let added = form(&added_query.clone().into(), "REPEAT");
    fields.push(&added);
    fields.retain(|field| !field.is_empty());
    let url = if fields.is_empty() { base.to_owned() } else { format!("{base}?{}", fields.join("&")) };
    let uri = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let uri = uri.ok_or_else(|| format!("'{base}' and its query are not a URL"))?;
    let request = Request::builder().method(method).uri(uri).body(body.into());
    request.map_err(|error| format!("The request is not valid HTTP: {error}"))
}

fn task_body(parameters: &Value, added: &Object) -> Result<String, String> {
    let given = parameters.get("RequestBody").cloned().unwrap_or_default();
    let body = match given {
        _ if added.is_empty() => given,
        Value::Null => added.clone().into(),
        Value::Object(own) => own.merged(added).into(),
        _ => return Err("The RequestBody must be an object, since the connection has body parameters".to_owned()),
    };
    let transform = |name| parameters.get("Transform")?.get(name);
    let is_form = transform("RequestBodyEncoding").and_then(Value::as_str) == Some("URL_ENCODED");
    Ok(match body {
        Value::Object(_) if is_form => {
            let array_format =
                transform("RequestEncodingOptions").and_then(|options| options.get("ArrayFormat")?.as_str());
            form(&body, array_format.unwrap_or("INDICES"))
        }
        Value::Null => String::new(),
        _ => body.to_text().to_string(),
    })
}

/// An object as `name=value&...`, with nested names in brackets.
fn form(members: &Value, array_format: &str) -> String {
    fn flatten(name: &str, value: &Value, array_format: &str, fields: &mut Vec<String>) {
        match (value, array_format) {
            (Value::Object(members), _) => members.iter().for_each(|(key, member)| {
                flatten(
                    &if name.is_empty() { key.to_string() } else { format!("{name}[{key}]") },
                    member,
                    array_format,
                    fields,
                );
            }),
            (Value::Array(items), "COMMAS") => {
                let texts: Vec<String> = items.iter().map(|item| item.to_text().to_string()).collect();
                flatten(name, &texts.join(",").into(), array_format, fields);
            }
            (Value::Array(items), _) => items.iter().enumerate().for_each(|(index, item)| {
                let suffix = match array_format {
                    "REPEAT" => String::new(),
                    "BRACKETS" => "[]".to_owned(),
                    _ => format!("[{index}]"),
                };
                flatten(&format!("{name}{suffix}"), item, array_format, fields);
            }),
            _ => fields.push(format!("{}={}", encode(name), encode(&value.to_text()))),
        }
    }
    let mut fields = Vec::new();
    flatten("", members, array_format, &mut fields);
    fields.join("&")
}
