//! Test workflows offline, from `cargo test`.

#[cfg(feature = "swf")]
pub mod swf;
