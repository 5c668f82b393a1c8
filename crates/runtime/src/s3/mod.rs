//! S3, as an endpoint or as a local folder: for object Tasks, and for Distributed Maps.

mod csv;
mod endpoint;
mod folder;
mod formats;
mod reader;
mod unpack;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use stepwell_asl::limits::MAX_PAYLOAD_BYTES;
use stepwell_asl::{Object, Value, object};
use stepwell_engine::{Failure, Outcome};
use stepwell_service::Report;

pub(crate) use self::reader::{Readers, write_result};
use crate::Work;
use crate::remote::{Client, S3, Step, Target};

#[derive(Debug, Clone)]
pub(crate) enum Storage {
    Endpoint(Target),
    Folder(PathBuf),
}

/// A request's `Bucket` and `Key`, and all its parameters.
#[derive(Debug, Clone)]
struct Address {
    bucket: String,
    key: String,
    parameters: Value,
}

impl Address {
    fn of(parameters: Value) -> Self {
        let text = |name| parameters.get(name).and_then(Value::as_str).unwrap_or_default().to_owned();
        Self { bucket: text("Bucket"), key: text("Key"), parameters }
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.parameters.get(name)?.as_str()
    }
}

impl Storage {
    pub(crate) fn of(client: &Arc<Client>, region: &str) -> Option<Self> {
        let folder = client.endpoints.s3_folder.clone().map(Self::Folder);
        folder.or_else(|| client.target(&S3, true, region).map(Self::Endpoint))
    }

    /// What `HeadObject` says of an object, and its contents.
    async fn get(&self, address: &Address) -> Step<(Object, File)> {
        match self {
            Self::Endpoint(target) => endpoint::get(target, address).await,
            Self::Folder(root) => folder::get(root, address),
        }
    }

    async fn head(&self, address: &Address) -> Step<Object> {
        match self {
            Self::Endpoint(target) => endpoint::head(target, address).await,
            Self::Folder(root) => folder::get(root, address).map(|(described, _)| described),
        }
    }

    async fn put(&self, address: &Address, body: Vec<u8>) -> Step<Object> {
        match self {
            Self::Endpoint(target) => endpoint::put(target, address, body).await,
            Self::Folder(root) => folder::put(root, address, &body),
        }
    }

    async fn copy(&self, address: &Address) -> Step<Object> {
        match self {
            Self::Endpoint(target) => endpoint::copy(target, address).await,
            Self::Folder(root) => folder::copy(root, address),
        }
    }

    async fn delete(&self, address: &Address) -> Step<Object> {
        match self {
            Self::Endpoint(target) => endpoint::delete(target, address).await,
            Self::Folder(root) => folder::delete(root, address),
        }
    }

    /// One page, as `ListObjectsV2` gives it.
    async fn list(&self, address: &Address) -> Step<Object> {
        match self {
            Self::Endpoint(target) => endpoint::list(target, address).await,
            Self::Folder(root) => folder::list(root, address),
        }
    }
}

/// The `aws-sdk:s3` actions that are forwarded.
pub(crate) fn perform(storage: Storage, action: &str, parameters: Value) -> Option<Work<Step>> {
    let address = Address::of(parameters);
    let result: Work<Step<Object>> = match action {
        "getObject" => Box::pin(async move {
            let (described, file) = storage.get(&address).await?;
            let mut body = Vec::new();
            file.take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut body).map_err(|error| S3.broken(true, error))?;
            if body.len() > MAX_PAYLOAD_BYTES {
                return Err(Report::Ended(Outcome::Failed(Failure::too_large("aws-sdk:s3"))));
            }
            Ok(described.with("Body", &*String::from_utf8_lossy(&body)))
        }),
        // AWS stores the JSON text of `Body`, so a string keeps its quotes.
        "putObject" => Box::pin(async move {
            storage.put(&address, address.parameters.get("Body").map(Value::to_json).unwrap_or_default().into()).await
        }),
        "headObject" => Box::pin(async move { storage.head(&address).await }),
        "copyObject" => Box::pin(async move { storage.copy(&address).await }),
        "deleteObject" => Box::pin(async move { storage.delete(&address).await }),
        "listObjectsV2" => Box::pin(async move { storage.list(&address).await }),
        _ => return None,
    };
    Some(Box::pin(async move { Ok(Report::Response(result.await?.into())) }))
}

/// The members that are not null.
fn present(members: impl IntoIterator<Item = (&'static str, Value)>) -> Object {
    members.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// A page of a listing, from its objects, the prefixes that stand for groups of them, and the next page's token.
fn listing(address: &Address, contents: Vec<Value>, prefixes: Vec<&str>, next: Option<&str>) -> Object {
    let prefixes: Vec<Value> = prefixes.into_iter().map(|prefix| object! { "Prefix" => prefix }).collect();
    present([
        ("Name", address.bucket.as_str().into()),
        ("Prefix", address.option("Prefix").unwrap_or_default().into()),
        ("Delimiter", address.option("Delimiter").into()),
        ("KeyCount", (contents.len() + prefixes.len()).into()),
        ("MaxKeys", page_size(address).into()),
        ("IsTruncated", next.is_some().into()),
        ("NextContinuationToken", next.into()),
        ("Contents", Some(contents).filter(|all| !all.is_empty()).into()),
        ("CommonPrefixes", Some(prefixes).filter(|all| !all.is_empty()).into()),
    ])
}

fn page_size(address: &Address) -> usize {
    let asked = address.parameters.get("MaxKeys").and_then(Value::as_i64).and_then(|size| usize::try_from(size).ok());
    asked.unwrap_or(usize::MAX).min(1000)
}
