//! End-to-end tests through the real binaries and real clients. Run them with `cargo test --workspace`, which
//! builds those binaries first.

mod harness;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod swf;
#[cfg(unix)]
mod worker;
