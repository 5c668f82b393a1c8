//! What can be read off definitions and histories, without I/O.

pub mod coverage;
pub mod difference;
pub mod history;
pub mod replay;
pub mod text;
