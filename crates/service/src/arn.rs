//! Names and ARNs of Step Functions resources.

use crate::error::{Answer, ApiError};

/// Refuses a name that AWS does not allow for a machine, an execution or an activity.
pub(crate) fn check_name(name: &str) -> Answer<()> {
    let forbidden = |letter: char| {
        letter.is_whitespace()
            || letter.is_control()
            || "<>{}[]?*\"#%\\^|~`$&,;:/\u{fffe}\u{ffff}\u{10ffff}".contains(letter)
    };
    if name.contains(forbidden) { Err(ApiError::about("InvalidName", name)) } else { Ok(()) }
}

/// What follows the resource type in the ARN of a resource of one of these `kinds`.
pub(crate) fn resource<'a>(arn: &'a str, kinds: &[&str]) -> Answer<&'a str> {
    let invalid = |problem: &str, part: &str| Err(ApiError::about("InvalidArn", format!("{problem}: {part}")));
    if !arn.starts_with("arn:") {
        return invalid("Invalid ARN prefix", arn);
    }
    let mut parts = arn.splitn(7, ':').skip(2);
    let (service, kind, rest) = (parts.next(), parts.nth(2), parts.next());
    match (service, kind, rest) {
        (Some(service), ..) if service != "states" => invalid("Service not valid in this context", service),
        (_, Some(kind), Some(_)) if !kinds.contains(&kind) => invalid("Resource type not valid in this context", kind),
        (_, _, Some(rest)) if !rest.is_empty() => Ok(rest),
        _ => invalid("Invalid ARN format", arn),
    }
}

/// What follows a machine's name in an ARN.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Qualifier<'a> {
    None,
    Version(u32),
    Alias(&'a str),
    /// The label of a Distributed Map.
    Label(&'a str),
}

/// Splits a machine's ARN into its unqualified part and its qualifier.
pub(crate) fn machine(arn: &str) -> Answer<(&str, Qualifier<'_>)> {
    let rest = resource(arn, &["stateMachine"])?;
    let Some(position) = rest.find([':', '/']) else { return Ok((arn, Qualifier::None)) };
    let (base, suffix) = arn.split_at(arn.len() - rest.len() + position);
    let qualifier = match suffix.split_at(1) {
        ("/", label) => Qualifier::Label(label),
        (_, name) => name.parse().map_or(Qualifier::Alias(name), Qualifier::Version),
    };
    Ok((base, qualifier))
}

/// The ARN of a resource of this kind and name.
pub(crate) fn of(region: &str, account: &str, kind: &str, name: &str) -> String {
    let partition = match region {
        _ if region.starts_with("cn-") => "aws-cn",
        _ if region.starts_with("us-gov-") => "aws-us-gov",
        _ => "aws",
    };
    format!("arn:{partition}:states:{region}:{account}:{kind}:{name}")
}

/// Refuses what is not the ARN of an IAM role.
pub(crate) fn check_role(arn: &str) -> Answer<()> {
    let parts: Vec<&str> = arn.splitn(6, ':').collect();
    let problem = match parts[..] {
        ["arn", _, "iam", _, _, role] if role.starts_with("role/") => return Ok(()),
        ["arn", ..] => "Resource type not valid in this context",
        _ => "Invalid ARN prefix",
    };
    Err(ApiError::about("InvalidArn", format!("{problem}: {arn}")))
}
