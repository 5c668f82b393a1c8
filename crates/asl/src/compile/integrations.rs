//! The optimized service integrations: their actions, patterns and parameters.

use std::sync::LazyLock;

use crate::suggest::question;
use crate::{Integration, Pattern, nearest};

/// One line of the table.
pub(super) struct Action {
    /// `service:action`.
    name: &'static str,
    /// The suffixes that it may have.
    suffixes: Vec<&'static str>,
    pub(super) required: Vec<&'static str>,
    /// `None` where the full list is not known.
    pub(super) optional: Option<Vec<&'static str>>,
}

static ACTIONS: LazyLock<Vec<Action>> = LazyLock::new(|| {
    let lines = include_str!("integrations.txt").lines().filter(|line| !line.starts_with('#'));
    let action = |line: &'static str| {
        let mut columns = line.split('|').map(|column| column.split_whitespace().collect::<Vec<_>>());
        let (name, suffixes, required, optional) = (columns.next()?, columns.next()?, columns.next()?, columns.next()?);
        Some(Action {
            name: name.first()?,
            suffixes,
            required,
            optional: Some(optional).filter(|names| *names != ["*"]),
        })
    };
    lines.filter_map(action).collect()
});

/// The optimized action, or `None` for an SDK integration. If AWS has no such thing, the error is a hint.
///
/// AWS adds SDK integrations every few weeks, so only their form is checked.
pub(super) fn find(integration: &Integration) -> Result<Option<&'static Action>, Option<String>> {
    let Integration { sdk, service, action, pattern } = integration;
    if *sdk {
        let is_word =
            |text: &str| text.starts_with(char::is_lowercase) && text.chars().all(|next| next.is_ascii_alphanumeric());
        return match pattern {
            Pattern::Sync | Pattern::SyncJson => Err(Some("SDK integrations have no .sync pattern".to_owned())),
            _ if is_word(service) && is_word(action) => Ok(None),
            _ => Err(Some("write the service in lower case without hyphens, and the action in camelCase".to_owned())),
        };
    }
    let name = format!("{service}:{action}");
    let Some(known) = ACTIONS.iter().find(|known| known.name == name) else {
        let slip = nearest(&name, ACTIONS.iter().map(|known| known.name))
            .filter(|known| strsim::osa_distance(known, &name) <= 3);
        return Err(slip
            .map(question)
            .or_else(|| Some(format!("there is no such optimized integration; try `aws-sdk:{name}`"))));
    };
    if *pattern != Pattern::RequestResponse && !known.suffixes.contains(&pattern.suffix()) {
        return Err(Some(format!("`{name}` has no {} pattern", pattern.suffix())));
    }
    Ok(Some(known))
}
