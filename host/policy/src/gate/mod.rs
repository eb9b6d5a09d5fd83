//! The steps of a guarded request. Whoever drives them brings the network and the clock.

mod body;
mod fault;
mod hints;
mod relayed;
#[cfg(feature = "sigv4")]
mod sign;
mod steps;
mod submission;

pub use body::BodyFilter;
pub use fault::Fault;
pub(crate) use hints::retry_after;
#[cfg(feature = "sigv4")]
pub use sign::sign_v4;
pub use steps::{Cleared, Gate, Outgoing};
