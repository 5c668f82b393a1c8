//! Works out which service a client's request is for, and puts the request into the form in which it is passed on.

use bytes::Bytes;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use http::request::Parts;
use percent_encoding::percent_decode_str;

use crate::backend::request;
use crate::remote::Outgoing;

/// Headers that belong to one connection or to the client's own signature. Without `accept-encoding`, the reply comes
/// in a form that can be read on its way back.
#[rustfmt::skip]
const NOT_PASSED_ON: [&str; 12] = [
    "accept-encoding", "authorization", "connection", "content-length", "expect", "host", "keep-alive", "te",
    "transfer-encoding", "upgrade", "x-amz-date", "x-amz-security-token",
];

/// The fields of a presigned URL's signature, in lower case.
#[rustfmt::skip]
const SIGNATURE_FIELDS: [&str; 10] = [
    "awsaccesskeyid", "expires", "signature", "x-amz-algorithm", "x-amz-credential", "x-amz-date", "x-amz-expires",
    "x-amz-security-token", "x-amz-signature", "x-amz-signedheaders",
];

/// How an unsigned request shows its service: by the prefix of its `X-Amz-Target`, or by its `Version`.
const UNSIGNED: [(&str, &str); 7] = [
    ("DynamoDB_20120810", "dynamodb"),
    ("AmazonSQS", "sqs"),
    ("AWSEvents", "events"),
    ("AmazonSSM", "ssm"),
    ("secretsmanager", "secretsmanager"),
    ("2012-11-05", "sqs"),
    ("2010-03-31", "sns"),
];

/// What a signature says: `KEY/DATE/REGION/SERVICE/aws4_request`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Credential {
    pub(super) key: String,
    pub(super) region: String,
    pub(super) service: String,
}

impl Credential {
    pub(super) fn of_headers(headers: &HeaderMap) -> Option<Self> {
        let signature = headers.get(AUTHORIZATION)?.to_str().ok()?;
        let (_, credential) = split_around(signature, "Credential=")?;
        Self::parse(credential)
    }

    /// That of the headers, or of a presigned URL.
    pub(super) fn of(head: &Parts) -> Option<Self> {
        Self::of_headers(&head.headers).or_else(|| {
            let encoded = head.uri.query()?.split('&').find_map(|field| field.strip_prefix("X-Amz-Credential="))?;
            Self::parse(&percent_decode_str(encoded).decode_utf8_lossy())
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let is_name = |name: &&str| {
            (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let scope = split_around(text, "/aws4_request").map_or(text, |(scope, _)| scope);
        let mut parts = scope.rsplitn(4, '/');
        let service = parts.next().filter(is_name)?.to_owned();
        let region = parts.next().filter(is_name)?.to_owned();
        Some(Self { key: parts.nth(1).unwrap_or_default().to_owned(), region, service })
    }
}

/// Does what `split_once` does, without preparing a search, which on a header takes longer than the search itself.
fn split_around<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let first_letter = word.chars().next()?;
    text.match_indices(first_letter).find_map(|(at, _)| Some((&text[..at], text[at..].strip_prefix(word)?)))
}

/// The request as the backend gets it, but for the signature.
pub(super) fn outgoing(head: &Parts, body: Bytes) -> Outgoing {
    let path = head.uri.path().to_owned();
    let mut request = Outgoing { method: head.method.clone(), path, body: body.into(), ..Outgoing::default() };
    if let Some(query) = head.uri.query() {
        let name = |field: &str| field.split('=').next().unwrap_or_default().to_ascii_lowercase();
        let is_presigned = query.split('&').any(|field| name(field).ends_with("signature"));
        let is_kept = |field: &&str| !is_presigned || !SIGNATURE_FIELDS.contains(&name(field).as_str());
        let kept = query.split('&').filter(is_kept).collect::<Vec<_>>().join("&");
        if !kept.is_empty() {
            request.path.extend(["?", &kept]);
        }
    }
    for (name, value) in head.headers.iter().filter(|(name, _)| !NOT_PASSED_ON.contains(&name.as_str())) {
        request.add_header(name.as_str(), String::from_utf8_lossy(value.as_bytes()));
    }
    request
}

pub(super) fn host(head: &Parts) -> &str {
    head.headers.get("host").and_then(|host| host.to_str().ok()).unwrap_or_default()
}

/// The service of a request that has no signature of version 4.
pub(super) fn unsigned_service(head: &Parts, request: &Outgoing) -> Option<&'static str> {
    let is_old_presigned = head.uri.query().is_some_and(|query| query.contains("AWSAccessKeyId="));
    let mark = match request.header("x-amz-target") {
        Some(target) => target.split('.').next().map(str::to_owned),
        None => request::form(request).remove("Version"),
    };
    if let Some(mark) = mark {
        UNSIGNED.iter().find(|(known, _)| *known == mark).map(|(_, service)| *service)
    } else if request.path.starts_with("/2015-03-31/functions/") {
        Some("lambda")
    } else {
        (is_old_presigned || s3_label(host(head)).is_some()).then_some("s3")
    }
}

/// Where `s3` or `s3-REGION` starts in one of S3's own host names.
fn s3_label(host: &str) -> Option<usize> {
    let (labels, _) = host.split_once(".amazonaws.")?;
    let labels = format!(".{labels}.");
    labels.rfind(".s3.").or_else(|| labels.rfind(".s3-"))
}

/// Moves a bucket that the host names into the path, where every emulator looks for it.
pub(super) fn use_path_style(host: &str, request: &mut Outgoing) {
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    let bucket = match s3_label(name) {
        Some(start) => &name[..start.saturating_sub(1)],
        None => name.strip_suffix(".localhost").unwrap_or_default(),
    };
    if !bucket.is_empty() && bucket.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)) {
        request.path = format!("/{bucket}{}", request.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn head(uri: &str, headers: &[(&str, &str)]) -> Parts {
        let request =
            headers.iter().fold(http::Request::get(uri), |request, (name, value)| request.header(*name, *value));
        request.body(()).unwrap().into_parts().0
    }

    #[test]
    fn a_signature_names_its_service_and_is_not_passed_on() {
        let expected = Credential { key: "K".into(), region: "eu-west-1".into(), service: "s3".into() };
        let signed = head("/b/k?tagging", &[("authorization", "AWS4 Credential=K/1/eu-west-1/s3/aws4_request, S=x")]);
        let presigned =
            head("/b/k?X-Amz-Credential=K%2F1%2Feu-west-1%2Fs3%2Faws4_request&tagging&X-Amz-Signature=0", &[]);
        for head in [signed, presigned] {
            assert_eq!(Credential::of(&head), Some(expected.clone()));
            let request = outgoing(&head, Bytes::new());
            assert_eq!((request.path.as_str(), request.headers.len()), ("/b/k?tagging", 0));
        }
    }

    #[test]
    fn an_unsigned_request_shows_its_service_in_other_ways() {
        let service = |uri, headers| {
            let head = head(uri, headers);
            unsigned_service(&head, &outgoing(&head, Bytes::new()))
        };
        assert_eq!(service("/", &[("x-amz-target", "AmazonSQS.SendMessage")]), Some("sqs"));
        assert_eq!(service("/?Action=Publish&Version=2010-03-31", &[]), Some("sns"));
        assert_eq!(service("/b/k?AWSAccessKeyId=K&Signature=0", &[]), Some("s3"));
        assert_eq!(service("/k", &[("host", "b.s3.amazonaws.com")]), Some("s3"));
        assert_eq!(service("/", &[("x-amz-target", "Other.Call")]), None);
        assert_eq!(service("/favicon.ico", &[]), None);
    }

    #[test]
    fn a_bucket_moves_from_the_host_to_the_path() {
        for (host, path) in [
            ("b.s3.amazonaws.com", "/b/k"),
            ("a.s3.b.s3.dualstack.eu-west-1.amazonaws.com:443", "/a.s3.b/k"),
            ("b.s3-eu-west-1.amazonaws.com", "/b/k"),
            ("b.localhost:8083", "/b/k"),
            ("s3.eu-west-1.amazonaws.com", "/k"),
            ("127.0.0.1:8083", "/k"),
        ] {
            let mut request = Outgoing { path: "/k".to_owned(), ..Outgoing::default() };
            use_path_style(host, &mut request);
            assert_eq!(request.path, path, "{host}");
        }
    }
}
