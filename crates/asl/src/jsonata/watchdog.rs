//! Stops an evaluation that is filling the memory, since the library keeps no count of its own.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use jsonata_core::evaluator::CancelToken;

/// Memory fills at a few megabytes a millisecond.
const INTERVAL: Duration = Duration::from_millis(5);

/// Runs `work`, and cancels its token once the process has grown by more than `limit` bytes.
///
/// Where the system gives no thread or no figure, the work runs unwatched.
pub(super) fn watching<T>(limit: usize, work: impl FnOnce(&CancelToken) -> T) -> T {
    let resident = || memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
    let (token, ceiling) = (&CancelToken::new(), resident().saturating_add(limit));
    thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if resident() > ceiling {
                    return token.cancel();
                }
            }
        });
        work(token)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn work_is_cancelled_when_memory_grows_and_not_before() {
        let held = watching(64 * MIB, |token| {
            let mut held = Vec::new();
            while !token.is_cancelled() && held.len() < 2000 {
                held.push(vec![1_u8; MIB]);
            }
            held.len()
        });
        assert!((16..2000).contains(&held), "{held} MiB");
    }
}
