//! The grant's answer to a request that it allows.

use super::{address::Reach, denial::Denial, origin::Origin};

/// Where an allowed request goes. The origin is the grant's spelling, never the adapter's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permit {
    /// Whom to call.
    pub origin: Origin,
    /// The path and query.
    pub target: String,
    /// Whether it gets the key.
    pub keyed: bool,
    /// Which addresses may be dialled for it.
    pub reach: Reach,
}

impl Permit {
    /// Whether it goes through a proxy that the environment names for it. `trusted` says that the proxy itself keeps
    /// requests from private addresses.
    pub fn takes_proxy(&self, trusted: bool) -> Result<bool, Denial> {
        match self.reach {
            _ if self.origin.is_loopback() => Ok(false),
            Reach::Private | Reach::Metadata => Ok(false),
            Reach::Public if !trusted => Err(Denial::Proxy(self.origin.host().into())),
            Reach::Public | Reach::Any => match self.origin.host().parse() {
                Ok(address) => self.reach.check(self.origin.host(), address).map(|()| true),
                Err(_) => Ok(true),
            },
        }
    }

    /// Checks it for a runtime that looks names up itself, where a rule about addresses can be kept only by refusing
    /// the names that need it.
    pub fn check_without_lookup(&self) -> Result<(), Denial> {
        let host = self.origin.host();
        match (host.parse(), self.reach) {
            (Ok(address), reach) => reach.check(host, address),
            (Err(_), Reach::Any) => Ok(()),
            (Err(_), Reach::Private) if self.origin.is_loopback() => Ok(()),
            (Err(_), Reach::Private) => Err(Denial::KeyInTheClear),
            (Err(_), Reach::Public | Reach::Metadata) => Err(Denial::Unchecked(host.into())),
        }
    }
}
