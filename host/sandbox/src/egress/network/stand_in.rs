//! A vendor inside the process.

use tokio::io::DuplexStream;
use tolmach_policy::Origin;

/// Plays every vendor, for tests. Grants, keys and scrubbing work as ever, but no name is looked up and no socket opened.
pub trait StandIn: Send + Sync {
    /// A connection on which it speaks plain HTTP/1.1 as this origin.
    fn connect(&self, origin: &Origin) -> DuplexStream;
}
