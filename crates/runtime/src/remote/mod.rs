//! Calls to other services, through one signed HTTP client.

mod client;
pub(crate) mod http_task;
pub(crate) mod json_apis;
pub(crate) mod lambda;
pub(crate) mod services;
pub(crate) mod sns;

use std::collections::BTreeMap;
use std::path::PathBuf;

use stepwell_service::Report;

pub(crate) use self::client::{Client, Reply, Target, encode};
pub(crate) use self::services::{S3, xml_text};

/// Where Tasks may go. A service without an entry uses `AWS_ENDPOINT_URL_<SERVICE>`, then `AWS_ENDPOINT_URL`.
#[derive(Debug, Clone, Default)]
pub struct Endpoints {
    /// URLs by service: `lambda`, `dynamodb`, `sqs`, `sns`, `events` or `s3`.
    pub named: BTreeMap<String, String>,
    /// A folder that stands for S3, with a subfolder for each bucket.
    pub s3_folder: Option<PathBuf>,
    /// Whether real AWS, and HTTP Tasks to other hosts, are allowed.
    pub allow_remote: bool,
}

/// The result of a step that may end its Task early.
pub(crate) type Step<T = Report> = Result<T, Report>;
