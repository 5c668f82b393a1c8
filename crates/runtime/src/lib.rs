//! The one driver of stepwell's local services. It gives them time, storage and hands to do their Tasks with.

#[cfg(feature = "outside")]
pub mod child;
mod driver;
#[cfg(feature = "functions")]
pub mod functions;
pub mod invocation;
mod performer;
#[cfg(feature = "outside")]
mod remote;
#[cfg(feature = "outside")]
mod s3;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(feature = "swf")]
mod swf;

pub use driver::{Hooks, Runtime};
pub use performer::{ObjectStore, Performer, Work};
#[cfg(feature = "outside")]
pub use remote::{Endpoints, Forwarder};
#[cfg(feature = "sqlite")]
pub use sqlite::{SpillingStore, SqliteStore};
