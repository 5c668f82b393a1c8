//! The rules of the Step Functions API, as a state machine without I/O.
//!
//! A [`Service`] holds machines, activities and open executions. Its driver passes in requests, the wall time
//! and reports on outside work, and takes out [`Output`]s. Whatever must outlive the process goes to a [`Store`].
//!
//! The modules form layers, and each imports only those below it:
//!
//! 1. `service` is the driver's view.
//! 2. `api` has the operations.
//! 3. `drive` has the rules by which an execution moves, and by which executions affect one another.
//! 4. `state` lists the owners.
//! 5. `catalog`, `run`, `task_queues`, `outbox`, `sequence`, `storage` and `stubs` are the owners. Each keeps its own
//!    data private, and its own invariants true.

#[macro_use]
mod response;

mod api;
mod arn;
mod catalog;
mod description;
mod drive;
mod error;
mod logging;
mod mock_config;
mod outbox;
mod run;
mod sequence;
mod service;
mod settings;
mod sleep;
mod state;
mod storage;
mod store;
mod stubs;
mod task_queues;
mod work;

pub use error::ApiError;
pub use mock_config::{MockConfig, MockConfigError};
pub use outbox::{Output, Progress, RequestId};
pub use service::{ActivityLoad, Deployment, Lineage, MapChild, OpenTask, Service};
pub use settings::{Clock, Settings};
pub use storage::execution_of_record;
pub use store::{
    Input, Listing, MemoryStore, Order, Status, Store, StoreError, StoredExecution, Summary, decode, encode,
};
pub use stubs::{Serves, StubCounts};
pub use work::{
    Binder, Binding, ItemChunk, ItemRequest, ObjectWrite, Report, TaskCall, TaskId, Trace, with_sdk_metadata,
};
