//! A ready-made `tracing` subscriber.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::{Layer, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::Error;

/// How log lines are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum LogFormat {
    /// For people.
    Text,
    /// One JSON object a line.
    Json,
}

/// Sends `tracing` events to stderr, filtered by `RUST_LOG` (default `info`).
///
/// The AWS SDK is held at `warn` whatever `RUST_LOG` says, because its lower levels print whole
/// requests, task tokens included.
pub fn init_logging(format: LogFormat) -> Result<(), Error> {
    let wanted = std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty());
    let wanted: Targets = (wanted.as_deref().unwrap_or("info").parse())
        .map_err(|error| Error::Setup(format!("cannot read RUST_LOG: {error}")))?;
    let discreet = filter_fn(|e| !e.target().starts_with("aws_") || *e.level() <= LevelFilter::WARN)
        .with_max_level_hint(LevelFilter::TRACE);
    let lines = fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    (tracing_subscriber::registry().with(lines).with(discreet).with(wanted).try_init())
        .map_err(|error| Error::Setup(format!("cannot set up logging: {error}")))
}
