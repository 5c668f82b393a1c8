//! The example task handlers. Each is a plain async function, so the same code runs on Lambda
//! (see `src/bin/`), in an activity worker and in offline tests.

mod hello;
#[cfg(feature = "swf")]
pub mod hello_world;
pub mod order;

pub use hello::{Greeting, hello};

#[cfg(doctest)]
#[doc = include_str!("../../docs/tutorial.md")]
struct Tutorial;
