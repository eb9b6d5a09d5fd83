//! What an embedder can change about the network.

use std::{io, net::IpAddr, sync::Arc};

use tokio::io::DuplexStream;
use tolmach_core::async_trait;
use tolmach_policy::{Origin, Proxies};

/// How to reach vendors.
#[derive(Clone, Default)]
pub struct NetworkOptions {
    /// Certificates in PEM to trust besides the system's roots.
    pub extra_roots: Option<Vec<u8>>,
    /// The proxies to use; by default those of the usual variables.
    pub proxies: Proxies,
    /// Lets requests whose address must be public go through a proxy, which then has to see to that itself.
    pub trust_proxy: bool,
    /// Looks up names in place of the system.
    pub resolver: Option<Arc<dyn Resolver>>,
    /// Answers every request in place of the network.
    pub stand_in: Option<Arc<dyn StandIn>>,
}

/// Looks up names.
#[async_trait]
pub trait Resolver: Send + Sync {
    /// The addresses of a name, best first.
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>>;
}

/// Plays every vendor, for tests. Grants, keys and scrubbing work as ever, but no name is looked up and no socket opened.
pub trait StandIn: Send + Sync {
    /// A connection on which it speaks plain HTTP/1.1 as this origin.
    fn connect(&self, origin: &Origin) -> DuplexStream;
}

/// What is wrong with [`NetworkOptions`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidNetwork(pub(super) String);
