//! Rates, budgets and usage for tolmach's server: in a file for one machine, or in Valkey for replicas.
//!
//! ```
//! # use tolmach_store::{Call, Charge, Limit, Limits, Store, today};
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let store = Store::memory();
//! let call = Call { key: "search", limits: Limits { concurrent: Some(1), ..Limits::default() }, ..Call::default() };
//! let permit = store.admit(call).await.unwrap();
//! assert_eq!(store.admit(call).await.unwrap_err().limit, Limit::Concurrent);
//! permit.settle([Charge { model: "gpt/small", input_tokens: 12, usd: 0.25, ..Charge::default() }]);
//! assert_eq!(store.usage(today()..=today()).await?[0].usd, 0.25);
//! # Ok(()) }
//! ```
//!
//! Each process keeps its own counts in memory, and one thread exchanges them with the database. It writes totals and
//! never increments. So a write that is repeated changes nothing, and a database that has lost data can be filled again.

mod claim;
mod database;
mod error;
mod ledger;
mod limits;
mod loads;
mod location;
mod peers;
mod permit;
mod state;
mod store;
mod sync;
mod usage;

pub use error::StoreError;
pub use jiff::civil::Date;
pub use limits::{Budget, Call, Estimate, Limit, Limits, Period, Refusal, today};
pub use location::{Location, LocationError, ValkeyUrl};
pub use permit::Permit;
pub use store::{Health, Store, read_usage};
pub use usage::{Charge, UsageRow};
