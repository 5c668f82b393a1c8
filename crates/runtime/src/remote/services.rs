//! The services that calls are forwarded to, and the names that Step Functions gives their errors.

use stepwell_engine::{Failure, Outcome};
use stepwell_service::Report;

/// One AWS service.
#[derive(Debug)]
pub(crate) struct Api {
    /// Its name in signatures and host names.
    pub(crate) name: &'static str,
    /// How `AWS_ENDPOINT_URL_<SERVICE>` spells it.
    pub(super) variable: &'static str,
    /// The prefix of errors through the SDK integration.
    sdk: &'static str,
    /// Through the optimized integration: the prefix, the name in causes, and the error for unmodelled codes.
    optimized: [&'static str; 3],
}

pub(crate) const LAMBDA: Api =
    Api { name: "lambda", variable: "LAMBDA", sdk: "Lambda", optimized: ["Lambda", "AWSLambda", "AWSLambda"] };
pub(crate) const DYNAMODB: Api = Api {
    name: "dynamodb",
    variable: "DYNAMODB",
    sdk: "DynamoDb",
    optimized: ["DynamoDB", "AmazonDynamoDBv2", "AmazonDynamoDB"],
};
pub(crate) const SQS: Api =
    Api { name: "sqs", variable: "SQS", sdk: "Sqs", optimized: ["SQS", "AmazonSQS", "AmazonSQS"] };
pub(crate) const SNS: Api =
    Api { name: "sns", variable: "SNS", sdk: "Sns", optimized: ["SNS", "AmazonSNS", "AmazonSNS"] };
pub(crate) const EVENTS: Api = Api {
    name: "events",
    variable: "EVENTBRIDGE",
    sdk: "EventBridge",
    optimized: ["EventBridge", "AmazonEventBridge", "AmazonEventBridge"],
};
pub(crate) const S3: Api = Api { name: "s3", variable: "S3", sdk: "S3", optimized: ["S3", "Amazon S3", "AmazonS3"] };

/// Codes that every service can answer with and none of these has in its API model.
const UNMODELLED: [&str; 12] = [
    "",
    "AccessDenied",
    "ExpiredToken",
    "InternalFailure",
    "InvalidClientTokenId",
    "InvalidSignature",
    "MissingParameter",
    "Serialization",
    "ServiceUnavailable",
    "SignatureDoesNotMatch",
    "UnrecognizedClient",
    "Validation",
];

/// S3 is the other way round: its model has only a few of its codes.
const S3_MODELLED: [&str; 8] = [
    "EncryptionTypeMismatch",
    "InvalidObjectState",
    "InvalidRequest",
    "InvalidWriteOffset",
    "NoSuchBucket",
    "NoSuchKey",
    "ObjectNotInActiveTierError",
    "TooManyParts",
];

impl Api {
    /// How a Task fails when the service refuses its call.
    pub(crate) fn refusal(&self, sdk: bool, status: u16, code: &str, message: &str, request_id: &str) -> Report {
        let stem = code.trim_end_matches("Exception");
        let modelled = match self.name {
            "s3" => S3_MODELLED.contains(&stem),
            "sqs" if stem == "InvalidParameterValue" => false,
            _ => !UNMODELLED.contains(&stem),
        };
        let [prefix, long_name, generic] = if sdk { [self.sdk; 3] } else { self.optimized };
        let cause = if sdk {
            format!("{message} (Service: {long_name}, Status Code: {status}, Request ID: {request_id})")
        } else {
            format!(
                "{message} (Service: {long_name}; Status Code: {status}; Error Code: {code}; Request ID: {request_id}; \
                 Proxy: null)"
            )
        };
        failure(format!("{prefix}.{}Exception", if modelled { stem } else { generic }), cause)
    }

    /// How a Task fails when its call gets no proper answer.
    pub(crate) fn broken(&self, sdk: bool, problem: impl std::fmt::Display) -> Report {
        let prefix = if sdk { self.sdk } else { self.optimized[0] };
        failure(format!("{prefix}.SdkClientException"), format!("Unable to execute HTTP request: {problem}"))
    }
}

pub(super) fn failure(error: impl Into<String>, cause: impl Into<String>) -> Report {
    Report::Ended(Outcome::Failed(Failure::new(error.into(), cause.into())))
}

/// The text of the first element of this name, at any depth below `node`.
pub(crate) fn xml_text<'a>(node: roxmltree::Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.descendants().find(|element| element.has_tag_name(name))?.text()
}
