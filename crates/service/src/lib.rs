//! The rules of the Step Functions API, as a state machine without I/O.
//!
//! A [`Service`] holds machines, activities and open executions. Its driver passes in requests, the wall time
//! and reports on outside work, and takes out [`Output`]s. Whatever must outlive the process goes to a [`Store`].

/// Builds a response object. Null members are left out, as AWS leaves them out.
macro_rules! response {
    ($($name:expr => $value:expr),* $(,)?) => {
        $crate::without_nulls([$(($name, stepwell_asl::Value::from($value))),*])
    };
}

mod api;
mod arn;
mod binding;
mod catalog;
mod clock;
mod error;
mod logging;
mod mock_config;
mod overview;
mod persistence;
mod run;
mod service;
mod store;

pub use binding::{Binder, Binding, ItemChunk, ItemRequest, ObjectWrite, Report, TaskCall, TaskId, with_sdk_metadata};
pub use catalog::Deployment;
pub use clock::Clock;
pub use error::ApiError;
pub use mock_config::{MockConfig, MockConfigError};
pub use overview::{ActivityLoad, OpenTask};
pub use persistence::execution_of_record;
pub use service::{Output, Progress, RequestId, Service, Settings};
pub use store::{MemoryStore, Order, Status, Store, StoreError, Summary, decode, encode};

fn without_nulls(members: impl IntoIterator<Item = (&'static str, stepwell_asl::Value)>) -> stepwell_asl::Value {
    members.into_iter().filter(|(_, value)| !value.is_null()).collect::<stepwell_asl::Object>().into()
}
