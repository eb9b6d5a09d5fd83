//! One call, from its first attempt to its last event. Each file uses only those above it:
//!
//! - `upstream`: one place that the call may go, and how it has fared there.
//! - `plan`: the upstreams of a call, in order.
//! - `schedule`: which upstream is next, or what to wait for.
//! - `operation`: what the retry loop needs to know of a request and its response.
//! - `meter`: what an attempt has consumed.
//! - `work`: a job as an operation.
//! - `attempt`: one attempt, and what its outcome says of the provider's health.
//! - `retry`: the loop that makes attempts until one answers.
//! - `resume`: the loop again, for the rest of a split embeddings request.
//! - `stream` and `query`: the loop as a job's events, and as a single value.
//! - `relay`: the plan of a request that is still in its client's dialect.

mod attempt;
mod meter;
mod operation;
mod plan;
mod query;
mod relay;
mod resume;
mod retry;
mod schedule;
mod stream;
mod upstream;
mod work;

pub(crate) use plan::Plan;
pub(crate) use query::query;
pub(crate) use relay::relay;
pub(crate) use stream::stream;
pub(crate) use work::Work;
