//! End-to-end tests through the real binaries and real clients. Run them with `cargo test --workspace`, which
//! builds those binaries first.

#![allow(clippy::unwrap_used, reason = "a failed unwrap in a test helper fails the test")]

mod analysis;
mod api;
#[cfg(unix)]
mod blocked_logs;
mod commands;
mod connections;
mod declared_functions;
mod distributed_map;
mod forwarding;
#[cfg(unix)]
mod front_door;
#[cfg(unix)]
mod function_slots;
#[cfg(unix)]
mod functions;
mod harness;
#[cfg(target_os = "linux")]
mod huge_pages;
mod inspect;
mod library;
mod limits;
mod long_numbers;
mod manual;
mod new;
#[cfg(unix)]
mod open_files;
#[cfg(unix)]
mod orders;
#[cfg(unix)]
mod programs;
mod redrive;
#[cfg(unix)]
mod resumed_readers;
mod storage;
mod stubs;
#[cfg(unix)]
mod swf;
mod validate;
mod wire;
#[cfg(unix)]
mod worker;
