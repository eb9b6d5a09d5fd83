//! The one way out of tolmach's sandbox: checked, keyed and scrubbed HTTP.
//!
//! Each call has a [`GatedClient`], which takes its requests through the policy's [`Gate`](tolmach_policy::Gate) and
//! over the shared [`Network`].

mod body;
mod gated_client;
mod key;
mod network;
mod tokens;

pub use body::VendorBody;
pub use gated_client::GatedClient;
pub use key::{KeyFile, KeySource};
pub use network::{InvalidNetwork, Network, NetworkOptions, Resolver, StandIn};
pub(crate) use tokens::Tokens;
