//! The Step Functions service on its real stores, turned by hand under a made-up wall clock.

#![allow(clippy::unwrap_used, reason = "a failed unwrap in a test helper fails the test")]

mod crashes;
mod damage;
mod desk;
mod memory;
mod messages;
mod migration;
mod outcomes;
mod refusals;
mod sleepers;
mod stores;
mod tested_states;
mod time;
mod visits;
