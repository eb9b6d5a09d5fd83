//! The one way out of tolmach's sandbox: checked, keyed and scrubbed HTTP.
//!
//! Each call has a [`Gate`]. It asks the policy first, then adds the key, sends the request over the shared
//! [`Network`], and scrubs what comes back.

mod body;
mod fault;
mod gate;
mod hints;
mod key;
mod ledger;
mod network;
#[cfg(feature = "sigv4")]
mod sign;
mod upload;

pub use body::VendorBody;
pub use fault::Fault;
pub use gate::{Allowance, Cleared, Gate};
pub use key::{KeyFile, KeySource};
pub use network::{InvalidNetwork, Network, NetworkOptions, Resolver, StandIn};
