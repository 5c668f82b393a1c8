//! What runs cost, at the list prices of us-east-1.

#![expect(clippy::cast_precision_loss, reason = "counts and sizes are far below 2^53")]

use stepwell_asl::{Program, Value};

use crate::history::History;

/// Dollars for one state transition of a Standard workflow.
pub const PER_TRANSITION: f64 = 0.000_025;
/// The transitions that an account has free each month.
pub const FREE_TRANSITIONS: f64 = 4000.0;
/// Dollars for one run of an Express workflow.
pub const PER_REQUEST: f64 = 0.000_001;
/// Dollars for a GB-second of Express, each from this many GB-hours a month on.
pub const PER_GB_SECOND: [(f64, f64); 3] = [(0.0, 0.000_016_67), (1000.0, 0.000_008_33), (5000.0, 0.000_004_56)];

const MEGABYTE: usize = 1024 * 1024;
const BASE_MEMORY: usize = 50 * MEGABYTE;

/// What one execution used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    /// The states that it entered.
    pub states: usize,
    /// The tries after each first.
    pub retries: usize,
    /// How long it ran.
    pub millis: u64,
    /// Its estimated memory, rounded up as Express bills it.
    pub megabytes: usize,
}

impl Usage {
    /// Reads it off a history.
    pub fn of(program: &Program, history: &History) -> Self {
        let attempts = || history.visits.iter().flat_map(|visit| &visit.attempts);
        let payload = history.events.iter().filter_map(|event| event.payload.as_ref()).map(Value::json_len).max();
        let width = attempts().map(|attempt| attempt.flows.len()).max().unwrap_or(0).max(1);
        let bytes = BASE_MEMORY + program.definition.len() + payload.unwrap_or(0) * width;
        let span = history.events.first().zip(history.events.last());
        Self {
            states: history.visits.len(),
            retries: history.visits.iter().map(|visit| visit.attempts.len().saturating_sub(1)).sum(),
            millis: span.map_or(0, |(first, last)| last.time.millis().abs_diff(first.time.millis())),
            megabytes: bytes.div_ceil(64 * MEGABYTE) * 64,
        }
    }

    /// Its transitions as Standard. AWS's worked examples count Start and End.
    pub fn transitions(&self) -> usize {
        self.states + self.retries + 2
    }

    /// Its duration, rounded up as Express bills it.
    pub fn billed_seconds(&self) -> f64 {
        self.millis.div_ceil(100).max(1) as f64 / 10.0
    }
}

/// Dollars a month, before the free tier, for `runs` times these Standard executions.
pub fn standard(executions: &[Usage], runs: u64) -> f64 {
    executions.iter().map(Usage::transitions).sum::<usize>() as f64 * runs as f64 * PER_TRANSITION
}

/// Dollars a month for `runs` times these Express executions.
pub fn express(executions: &[Usage], runs: u64) -> f64 {
    let each = executions.iter().map(|usage| usage.billed_seconds() * usage.megabytes as f64 / 1024.0);
    let mut gb_seconds = each.sum::<f64>() * runs as f64;
    let mut dollars = executions.len() as f64 * runs as f64 * PER_REQUEST;
    for (from_hours, rate) in PER_GB_SECOND.into_iter().rev() {
        let in_tier = (gb_seconds - from_hours * 3600.0).max(0.0);
        dollars += in_tier * rate;
        gb_seconds -= in_tier;
    }
    dollars
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn express_gets_cheaper_by_the_tier() {
        let hour = Usage { states: 1, retries: 0, millis: 3_600_000, megabytes: 1024 };
        let expected = 0.006 + 3600.0 * (1000.0 * 0.000_016_67 + 4000.0 * 0.000_008_33 + 1000.0 * 0.000_004_56);
        assert!((express(&[hour], 6000) - expected).abs() < 1e-6);
    }
}
