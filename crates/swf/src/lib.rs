//! Amazon SWF's API rules, as a state machine with no I/O, clock or threads of its own.
//!
//! ```
//! use stepwell_swf::{Config, Swf, Timestamp};
//!
//! let mut swf = Swf::new(Config::default());
//! let request = br#"{"name":"shop","workflowExecutionRetentionPeriodInDays":"7"}"#;
//! swf.call(1, "RegisterDomain", "us-east-1", request, Timestamp::from_millis(0));
//! assert_eq!(swf.poll_reply(), Some((1, Ok("{}".to_owned()))));
//! ```
//!
//! [`Swf`] states the contract with its driver. Inside, everything that an execution is waiting
//! for (a task, a timer, a child, its own timeout) is one kind of record, and the task lists,
//! deadlines and clocks are indexes over those records.

mod activities;
mod clock;
mod closing;
mod decisions;
mod domains;
mod execution;
mod fault;
mod inspect;
mod lambda;
mod paging;
mod pending;
mod polls;
mod request;
mod service;
mod starting;
mod storage;
mod timeouts;
mod types;
mod visibility;

pub use fault::Fault;
pub use inspect::{JoinedEvent, Summary};
pub use lambda::{Invocation, InvocationOutcome};
pub use service::{Config, Reply, RequestId, Swf};
pub use stepwell_asl::Timestamp;
pub use storage::{Change, RestoreError};
