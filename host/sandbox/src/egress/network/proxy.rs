//! Asks a proxy to pass a connection on to an origin.

use std::{
    future::{Ready, ready},
    io,
    net::{IpAddr, SocketAddr},
    task::{Context, Poll},
};

use http::Uri;
use hyper_util::{
    client::{
        legacy::connect::proxy::{SocksV4, SocksV5, Tunnel},
        proxy::matcher::Intercept,
    },
    rt::TokioIo,
};
use tolmach_policy::Origin;
use tower_service::Service;

use super::socket::Socket;

/// What a proxy speaks, by its URL's scheme.
#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Http { is_secure: bool },
    Socks4 { takes_names: bool },
    Socks5 { takes_names: bool },
}

impl Protocol {
    /// As in curl, only `socks4a` and `socks5h` leave it to a SOCKS proxy to look names up.
    pub fn of(proxy: &Intercept) -> Self {
        match proxy.uri().scheme_str() {
            Some(scheme @ ("socks4" | "socks4a")) => Self::Socks4 { takes_names: scheme == "socks4a" },
            Some(scheme @ ("socks5" | "socks5h")) => Self::Socks5 { takes_names: scheme == "socks5h" },
            scheme => Self::Http { is_secure: scheme == Some("https") },
        }
    }

    pub fn default_port(self) -> u16 {
        match self {
            Self::Http { is_secure: true } => 443,
            Self::Http { is_secure: false } => 80,
            Self::Socks4 { .. } | Self::Socks5 { .. } => 1080,
        }
    }

    pub fn takes_names(self) -> bool {
        match self {
            Self::Http { .. } => true,
            Self::Socks4 { takes_names } | Self::Socks5 { takes_names } => takes_names,
        }
    }

    /// Whether requests are addressed to the proxy itself, and not sent through a tunnel.
    pub fn forwards(self, origin: &Origin) -> bool {
        matches!(self, Self::Http { .. }) && !origin.is_secure()
    }
}

/// Turns a connection to a proxy into one to an origin: at this address, or else at its name.
pub async fn tunnel(
    proxy: &Intercept,
    socket: Box<dyn Socket>,
    origin: &Origin,
    address: Option<IpAddr>,
) -> io::Result<Box<dyn Socket>> {
    let by_address = address.map(|address| format!("tcp://{}", SocketAddr::new(address, origin.port())));
    let destination: Uri = by_address.unwrap_or_else(|| origin.to_string()).parse().map_err(io::Error::other)?;
    let uri = proxy.uri().clone();
    let opened = Opened(Some(socket));
    let tunnelled = match Protocol::of(proxy) {
        Protocol::Http { .. } => {
            let mut tunnel = Tunnel::new(uri, opened);
            if let Some(auth) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(auth.clone());
            }
            tunnel.call(destination).await.map_err(io::Error::other)?
        }
        Protocol::Socks4 { .. } => SocksV4::new(uri, opened).call(destination).await.map_err(io::Error::other)?,
        Protocol::Socks5 { .. } => {
            let mut tunnel = SocksV5::new(uri, opened);
            if let Some((user, password)) = proxy.raw_auth() {
                tunnel = tunnel.with_auth(user.into(), password.into());
            }
            tunnel.call(destination).await.map_err(io::Error::other)?
        }
    };
    Ok(tunnelled.into_inner())
}

/// Hands a tunnel a socket that is open already.
struct Opened(Option<Box<dyn Socket>>);

impl Service<Uri> for Opened {
    type Response = TokioIo<Box<dyn Socket>>;
    type Error = io::Error;
    type Future = Ready<io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        ready(self.0.take().map(TokioIo::new).ok_or_else(|| io::ErrorKind::NotConnected.into()))
    }
}
