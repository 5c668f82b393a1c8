//! The phases of a drain, and the signals that start one.

use std::io;

use tokio_util::sync::CancellationToken;

/// Each phase begins once and implies those before it.
#[derive(Clone)]
pub(crate) struct Phases {
    /// Start no new poll. Open polls run to their end, and so does what they bring.
    pub(crate) draining: CancellationToken,
    /// Stop the handlers and report their tasks as retryable.
    pub(crate) grace_over: CancellationToken,
}

impl Phases {
    pub(crate) fn new() -> Self {
        let grace_over = CancellationToken::new();
        Self { draining: grace_over.child_token(), grace_over }
    }
}

/// SIGTERM and SIGINT, or Ctrl-C on Windows.
pub(crate) struct Signals {
    #[cfg(unix)]
    streams: [tokio::signal::unix::Signal; 2],
    #[cfg(windows)]
    ctrl_c: tokio::signal::windows::CtrlC,
}

#[cfg(unix)]
impl Signals {
    pub(crate) fn install() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { streams: [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?] })
    }

    pub(crate) async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.streams;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
impl Signals {
    pub(crate) fn install() -> io::Result<Self> {
        Ok(Self { ctrl_c: tokio::signal::windows::ctrl_c()? })
    }

    pub(crate) async fn next(&mut self) {
        self.ctrl_c.recv().await;
    }
}
