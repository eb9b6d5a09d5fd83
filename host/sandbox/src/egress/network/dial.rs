//! Opens connections, to checked addresses only.

use std::{io, net::IpAddr, sync::Arc};

use hyper_util::client::proxy::matcher::Intercept;
use tokio::net::{TcpSocket, lookup_host};
use tolmach_core::root_cause;
use tolmach_policy::{Denial, Fault, Origin, Permit};

use super::{
    http1::Http1,
    http2::Http2,
    options::{Resolver, StandIn},
    pool::Connection,
    proxy::{Protocol, tunnel},
    socket::{Socket, lacks_files, race},
    tls::Tls,
};

pub struct Dialer {
    pub tls: Tls,
    pub resolver: Option<Arc<dyn Resolver>>,
    pub stand_in: Option<Arc<dyn StandIn>>,
}

impl Dialer {
    pub async fn connect(&self, permit: &Permit, proxy: Option<&Intercept>) -> Result<Connection, Fault> {
        let origin = &permit.origin;
        if let Some(stand_in) = &self.stand_in {
            return Ok(Connection::Http1(Http1::open(Box::new(stand_in.connect(origin))).await?));
        }
        let failed = |error: io::Error| connect_fault(origin.to_string(), &error);
        let socket = match proxy {
            Some(proxy) => {
                let takes_names = Protocol::of(proxy).takes_names();
                let address = if takes_names { None } else { self.address_for_proxy(permit).await? };
                let socket = self.through(proxy, origin, address).await;
                socket.map_err(|error| connect_fault(format!("{origin} through the proxy"), &error))?
            }
            None => {
                let found = self.resolve(origin.host()).await.map_err(failed)?;
                race(allowed(permit, found)?, origin.port()).await.map_err(failed)?
            }
        };
        let (socket, http2) = match origin.is_secure() {
            true => self.tls.connect(origin.host(), socket, true).await.map_err(failed)?,
            false => (socket, false),
        };
        Ok(match http2 {
            true => Connection::Http2(Http2::open(socket).await?),
            false => Connection::Http1(Http1::open(socket).await?),
        })
    }

    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        match (host.parse(), &self.resolver) {
            (Ok(address), _) => Ok(vec![address]),
            (Err(_), Some(resolver)) => resolver.resolve(host).await,
            (Err(_), None) => Ok(lookup_host((host, 0)).await?.map(|address| address.ip()).collect()),
        }
    }

    /// The address to give a proxy that looks no names up. Many such have no IPv6.
    async fn address_for_proxy(&self, permit: &Permit) -> Result<Option<IpAddr>, Fault> {
        let found = self.resolve(permit.origin.host()).await;
        let found = found.map_err(|error| connect_fault(permit.origin.to_string(), &error))?;
        Ok(allowed(permit, found)?.into_iter().min_by_key(IpAddr::is_ipv6))
    }

    async fn through(
        &self,
        proxy: &Intercept,
        origin: &Origin,
        address: Option<IpAddr>,
    ) -> io::Result<Box<dyn Socket>> {
        let protocol = Protocol::of(proxy);
        let host = proxy.uri().host().unwrap_or_default().trim_matches(['[', ']']);
        let port = proxy.uri().port_u16().unwrap_or(protocol.default_port());
        let mut socket = race(self.resolve(host).await?, port).await?;
        if let Protocol::Http { is_secure: true } = protocol {
            socket = self.tls.connect(host, socket, false).await?.0;
        }
        if protocol.forwards(origin) { Ok(socket) } else { tunnel(proxy, socket, origin, address).await }
    }
}

/// Tells this process's lack of files, ports or memory from a vendor that can't be reached.
fn connect_fault(origin: String, error: &io::Error) -> Fault {
    if lacks_files(error) || matches!(error.kind(), io::ErrorKind::OutOfMemory | io::ErrorKind::AddrNotAvailable) {
        return Fault::Shortage(root_cause(error));
    }
    // A resolver that can't open its files says only that the name is unknown.
    match TcpSocket::new_v4() {
        Err(shortage) if lacks_files(&shortage) => Fault::Shortage(shortage.to_string()),
        _ => Fault::Connect { origin, cause: root_cause(error) },
    }
}

/// The addresses that may be dialled, or why the first may not if there are none.
fn allowed(permit: &Permit, mut found: Vec<IpAddr>) -> Result<Vec<IpAddr>, Denial> {
    let check = |address| permit.reach.check(permit.origin.host(), address);
    let first = found.first().copied();
    found.retain(|&address| check(address).is_ok());
    if found.is_empty() {
        first.map(check).transpose()?;
    }
    Ok(found)
}
