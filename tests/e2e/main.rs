//! End-to-end tests through the real binaries and real clients. Run them with `cargo test --workspace`, which
//! builds those binaries first.

#![allow(clippy::unwrap_used, reason = "a failed unwrap in a test helper fails the test")]

mod harness;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod swf;
#[cfg(unix)]
mod worker;
