//! Which addresses may be dialled.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::LazyLock,
};

use ipnet::IpNet;

use super::{denial::Denial, origin::Origin};

/// Which addresses a request may go to. An adapter's never go to link-local ones, where clouds keep credentials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Public or private: the operator spelled out the origin.
    Any,
    /// Someone other than the operator chose the name.
    Public,
    /// The key would travel in the clear.
    Private,
    /// Private or link-local: the host itself asks for the machine's identity. No grant gives this.
    Metadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Public,
    Private,
    /// Neither on the internet nor known to stay on the operator's network, such as a tunnel's address.
    Special,
    Forbidden,
}

/// The first match wins. From IANA's special-purpose address registries, and the clouds' metadata addresses.
const RANGES: &[(&str, Class)] = &[
    ("169.254.0.0/16", Class::Forbidden),
    ("100.100.100.200/32", Class::Forbidden),
    ("168.63.129.16/32", Class::Forbidden),
    ("224.0.0.0/3", Class::Forbidden),
    ("0.0.0.0/8", Class::Private),
    ("10.0.0.0/8", Class::Private),
    ("100.64.0.0/10", Class::Private),
    ("127.0.0.0/8", Class::Private),
    ("172.16.0.0/12", Class::Private),
    ("192.168.0.0/16", Class::Private),
    ("192.0.0.0/24", Class::Special),
    ("192.0.2.0/24", Class::Special),
    ("192.88.99.0/24", Class::Special),
    ("198.18.0.0/15", Class::Special),
    ("198.51.100.0/24", Class::Special),
    ("203.0.113.0/24", Class::Special),
    ("0.0.0.0/0", Class::Public),
    ("fe80::/10", Class::Forbidden),
    ("fd00:ec2::/32", Class::Forbidden),
    ("ff00::/8", Class::Forbidden),
    ("::/127", Class::Private),
    ("fc00::/7", Class::Private),
    ("2001::/23", Class::Special),
    ("2001:db8::/32", Class::Special),
    ("3fff::/20", Class::Special),
    ("2000::/3", Class::Public),
];

static NETWORKS: LazyLock<Vec<(IpNet, Class)>> =
    LazyLock::new(|| RANGES.iter().filter_map(|&(range, class)| Some((range.parse().ok()?, class))).collect());

impl Reach {
    /// That of a granted request. `public` says that it must stay off private addresses, and `keyed` that it holds a secret.
    pub(crate) fn of(origin: &Origin, public: bool, keyed: bool) -> Result<Self, Denial> {
        match (public, keyed && !origin.is_secure()) {
            (true, true) => Err(Denial::KeyInTheClear),
            (true, false) => Ok(Self::Public),
            (false, true) => Ok(Self::Private),
            (false, false) => Ok(Self::Any),
        }
    }

    /// Checks an address at which `host` was found.
    pub fn check(self, host: &str, address: IpAddr) -> Result<(), Denial> {
        let rule = match (self, classify(address.to_canonical())) {
            (Self::Metadata, Class::Forbidden | Class::Private) => return Ok(()),
            (_, Class::Forbidden) => "link-local, metadata and multicast addresses are never dialled",
            (Self::Any, _) | (Self::Public, Class::Public) | (Self::Private, Class::Private) => return Ok(()),
            (Self::Public, _) => return Err(Denial::NotPublic(host.into())),
            (Self::Private | Self::Metadata, _) => "a key goes over plain HTTP only to a private address; use https",
        };
        Err(Denial::Address { host: host.into(), address, rule })
    }
}

fn classify(address: IpAddr) -> Class {
    if let IpAddr::V6(address) = address
        && let Some(inner) = tunnelled(address)
    {
        return match classify(inner.into()) {
            Class::Private => Class::Special,
            class => class,
        };
    }
    NETWORKS.iter().find(|(network, _)| network.contains(&address)).map_or(Class::Special, |&(_, class)| class)
}

/// The IPv4 address inside a NAT64, 6to4 or IPv4-compatible address.
fn tunnelled(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] | [0, 0, 0, 0, 0, 0, high @ (1..), low] => {
            Some((u32::from(high) << 16 | u32::from(low)).into())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_parses() {
        assert_eq!(NETWORKS.len(), RANGES.len());
    }
}
