//! `stepwell policy`.

use stepwell_analysis::policy::Policy;
use stepwell_analysis::text::printable;

use crate::outcome::{Error, Status};
use crate::output;
use crate::source::SourceArgs;

/// Print the least-privilege IAM policy for a machine's role
#[derive(Debug, clap::Args)]
#[command(after_help = "\
What cannot be derived from the definition is named on stderr.

Examples:
  stepwell policy template.yaml --machine Orders
  stepwell policy order.asl.json --logging --region eu-west-1 --account 111122223333")]
pub(crate) struct Args {
    #[command(flatten)]
    source: SourceArgs,

    /// Add the rights for CloudWatch Logs, even if no template turns logging on
    #[arg(long)]
    logging: bool,

    /// The region in ARNs that the definition does not spell out
    #[arg(long, default_value = "us-east-1")]
    region: String,

    /// The account in such ARNs
    #[arg(long, default_value = "123456789012")]
    account: String,
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    let mut source = args.source.clone();
    source.load.home = Some((args.region.clone(), args.account.clone()));
    let loaded = source.load()?;
    let level = loaded.machine.logging.as_ref().and_then(|logging| logging.get("level")?.as_str());
    let logs = args.logging || level.is_some_and(|level| level != "OFF");
    let policy = Policy::derive(&loaded.program, &loaded.machine.arn, logs);
    policy.gaps.iter().for_each(|gap| output::warning(printable(gap)));
    if policy.is_empty() && policy.gaps.is_empty() {
        output::note("this machine needs no rights; IAM refuses an empty policy, so attach none");
    }
    output::data(serde_json::to_string_pretty(&policy.to_json())?).map(|()| Status::Success)
}
