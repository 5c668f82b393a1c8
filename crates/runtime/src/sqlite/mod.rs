//! The stores that use SQLite.

mod changes;
mod database;
mod events;
mod faults;
mod folder;
mod migration;
mod recent;
mod rows;
mod schema;
mod spill;
mod spilling;
mod store;
mod tables;

pub use self::spilling::SpillingStore;
pub use self::store::SqliteStore;
