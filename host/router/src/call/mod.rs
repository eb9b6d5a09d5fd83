//! One call, from its first attempt to its last event. Each file uses only those above it:
//!
//! - `upstream`: one place that the call may go, and how it has fared there.
//! - `plan`: the upstreams of a call, in order.
//! - `schedule`: which upstream is next, or what to wait for.
//! - `operation`: what the retry loop needs to know of a request and its response.
//! - `attempt`: one attempt, and what its outcome says of the provider's health.
//! - `retry`: the loop that makes attempts until one answers.
//! - `stream` and `query`: the loop as a job's events, and as a single value.
//! - `relay`: the plan of a request that is still in its client's dialect.

mod attempt;
mod operation;
mod plan;
mod query;
mod relay;
mod retry;
mod schedule;
mod stream;
mod upstream;

pub(crate) use plan::Plan;
pub(crate) use query::query;
pub(crate) use relay::relay;
pub(crate) use stream::{Work, stream};
