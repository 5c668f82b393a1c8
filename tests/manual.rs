//! Compiles and runs the Rust examples of the pages that use several crates.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../docs/testing.md")]
mod testing {}
