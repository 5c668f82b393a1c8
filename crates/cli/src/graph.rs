//! `stepwell graph`.

use std::path::PathBuf;

use stepwell_analysis::graph::{self, Marks};
use stepwell_analysis::text::printable;

use crate::outcome::{Error, Status};
use crate::source::SourceArgs;
use crate::{output, replay};

/// Draw a workflow, and the path that an execution took
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  stepwell graph order.asl.json > order.svg
  stepwell graph template.yaml --machine Orders --format mermaid
  stepwell graph order.asl.json --history incident.json > incident.svg")]
pub(crate) struct Args {
    #[command(flatten)]
    source: SourceArgs,

    /// What to write to stdout
    #[arg(long, value_enum, default_value_t = Format::Svg)]
    format: Format,

    /// Colour the states by this output of `aws stepfunctions get-execution-history`
    #[arg(long, value_name = "F")]
    history: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A self-contained picture, light or dark as its viewer prefers
    Svg,
    /// A flowchart for Markdown
    Mermaid,
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    let program = args.source.load()?.program;
    let history = args.history.as_deref().map(replay::read_history).transpose()?;
    let mut visits = history.iter().flat_map(|history| &history.visits);
    if let Some(stray) = visits.find(|visit| program.find(&visit.state).is_none()) {
        output::warning(format_args!(
            "the history visits '{}', which this definition lacks; it is of another machine or version",
            printable(&stray.state)
        ));
    }
    let marks = history.map(|history| Marks::of(&program, &history));
    let draw = match args.format {
        Format::Svg => graph::svg,
        Format::Mermaid => graph::mermaid,
    };
    output::data(draw(&program, marks.as_ref())).map(|()| Status::Success)
}
