//! The errors that calls are answered with.

use std::fmt::Display;

/// An error answer. On the wire each has HTTP status 400.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Fault {
    /// The name that SDKs match, such as `UnknownResourceFault`.
    pub code: &'static str,
    /// What was wrong.
    pub message: String,
}

impl Fault {
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new("ValidationException", message)
    }

    pub(crate) fn unknown(what: impl Display) -> Self {
        Self::new("UnknownResourceFault", format_args!("Unknown {what}"))
    }

    pub(crate) fn limit(message: impl Display) -> Self {
        Self::new("LimitExceededFault", message)
    }

    /// The response body.
    pub fn to_json(&self) -> String {
        let namespace = match self.code {
            "ValidationException" => "com.amazon.coral.validate",
            code if code.ends_with("Fault") => "com.amazonaws.swf.base.model",
            _ => "com.amazon.coral.service",
        };
        let kind = format!("{namespace}#{}", self.code);
        serde_json::json!({ "__type": kind, "message": self.message }).to_string()
    }
}
