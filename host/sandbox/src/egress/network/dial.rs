//! Opens connections, to checked addresses only.

use std::{
    future::ready,
    io,
    net::IpAddr,
    sync::Arc,
    task::{Context, Poll},
};

use http::Uri;
use hyper_util::{
    client::{legacy::connect::proxy::Tunnel, proxy::matcher::Intercept},
    rt::TokioIo,
};
use tokio::net::{TcpSocket, lookup_host};
use tolmach_core::root_cause;
use tolmach_policy::{Denial, Fault, Origin, Permit};
use tower_service::Service;

use super::{
    http1::Http1,
    http2::Http2,
    options::{Resolver, StandIn},
    pool::Connection,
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
            Some(proxy) => self
                .through(proxy, origin)
                .await
                .map_err(|error| connect_fault(format!("{origin} through the proxy"), &error))?,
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

    async fn through(&self, proxy: &Intercept, origin: &Origin) -> io::Result<Box<dyn Socket>> {
        let secure = match proxy.uri().scheme_str() {
            Some("https") => true,
            Some("http") => false,
            _ => return Err(io::Error::other("only http and https proxies are supported")),
        };
        let host = proxy.uri().host().unwrap_or_default().trim_matches(['[', ']']);
        let port = proxy.uri().port_u16().unwrap_or(if secure { 443 } else { 80 });
        let mut socket = race(self.resolve(host).await?, port).await?;
        if secure {
            socket = self.tls.connect(host, socket, false).await?.0;
        }
        if !origin.is_secure() {
            return Ok(socket);
        }
        let mut tunnel = Tunnel::new(proxy.uri().clone(), Opened(Some(socket)));
        if let Some(auth) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(auth.clone());
        }
        let destination = origin.to_string().parse().map_err(io::Error::other)?;
        Ok(tunnel.call(destination).await.map_err(io::Error::other)?.into_inner())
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

/// Hands [`Tunnel`] a socket that is open already.
struct Opened(Option<Box<dyn Socket>>);

impl Service<Uri> for Opened {
    type Response = TokioIo<Box<dyn Socket>>;
    type Error = io::Error;
    type Future = std::future::Ready<io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        ready(self.0.take().map(TokioIo::new).ok_or_else(|| io::ErrorKind::NotConnected.into()))
    }
}
