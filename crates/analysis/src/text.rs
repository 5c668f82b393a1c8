//! Times and users' text as reports show them.

const MOST_CHARS: usize = 400;

/// Milliseconds in the largest units that suit them.
pub fn duration(millis: i64) -> String {
    match millis / 1000 {
        ..60 => format!("{}.{:03}s", millis / 1000, millis % 1000),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d{:02}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// Users' text on one line, cut short and unable to steer a terminal.
pub fn printable(text: &str) -> String {
    let shown =
        text.chars().take(MOST_CHARS).map(|letter| if letter.is_control() { ' ' } else { letter });
    shown.chain(text.chars().nth(MOST_CHARS).map(|_| '…')).collect()
}
