//! The HTTP client that all calls share. It follows no redirects and decodes nothing.

mod dial;
mod download;
mod http1;
mod http2;
mod pool;
mod stand_in;
mod tls;

use std::{fmt, io, net::IpAddr, sync::Arc, time::Duration};

pub(crate) use download::Download;
use http::{HeaderMap, HeaderValue, Method, Request, Response, Uri, header};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
pub use stand_in::StandIn;
use tokio::time::timeout;
use tolmach_core::async_trait;
use tolmach_policy::{Denial, Permit, Proxies};

use self::{
    dial::Dialer,
    pool::{Connection, Pool, PoolKey},
};
use crate::egress::{
    Fault,
    upload::{Sending, Upload},
};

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

/// What is wrong with [`NetworkOptions`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidNetwork(String);

/// A pool of connections to vendors, with TLS by rustls and HTTP/2 where it is offered. Clones share the pool.
#[derive(Clone)]
pub struct Network(Arc<Shared>);

struct Shared {
    dialer: Dialer,
    proxies: Matcher,
    trust_proxy: bool,
    pool: Arc<Pool>,
}

/// A request that is ready to go, key and all.
pub(crate) struct Outgoing {
    pub permit: Permit,
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Upload,
}

/// Why a connection did not answer.
enum Unanswered {
    /// It had closed before it took the request, so another may send it.
    Stale(Box<Request<Sending>>, Fault),
    Failed(Fault),
}

impl Network {
    /// A pool with no connections yet. The system's roots are read when the first one needs them.
    pub fn new(options: NetworkOptions) -> Result<Self, InvalidNetwork> {
        let proxies = match options.proxies {
            Proxies::Environment => Matcher::from_env(),
            Proxies::None => Matcher::builder().build_lossy(),
            Proxies::All(url) => Matcher::builder()
                .all(url)
                .build_strict()
                .map_err(|_| InvalidNetwork("the proxy's URL is not valid".into()))?,
        };
        let tls = tls::Tls::new(options.extra_roots.as_deref())?;
        let dialer = Dialer { tls, resolver: options.resolver, stand_in: options.stand_in };
        Ok(Self(Arc::new(Shared { dialer, proxies, trust_proxy: options.trust_proxy, pool: Arc::default() })))
    }

    pub(crate) async fn send(&self, outgoing: Outgoing, connect: Duration) -> Result<Response<Box<Download>>, Fault> {
        let Outgoing { permit, method, headers, body } = outgoing;
        let scheme = if permit.origin.is_secure() { "https" } else { "http" };
        let url = Uri::builder().scheme(scheme).authority(permit.origin.authority().clone());
        let url = url.path_and_query(permit.target.as_str()).build().map_err(|_| Denial::Url)?;
        let proxy = match self.0.proxies.intercept(&url) {
            Some(proxy) if permit.takes_proxy(self.0.trust_proxy)? => Some(proxy),
            _ => None,
        };

        let mut request = Request::new(body.into_body());
        (*request.method_mut(), *request.headers_mut()) = (method, headers);
        let key = PoolKey::new(&permit);
        loop {
            let pooled = self.0.pool.take(&key);
            let reused = pooled.is_some();
            let connection = match pooled {
                Some(connection) => connection,
                // Boxed, since the handshake's state would otherwise enlarge every request's future.
                None => Box::pin(self.connect(&key, &permit, proxy.as_ref(), connect)).await?,
            };
            let answered = match connection {
                Connection::Http1(connection) => {
                    address_for_http1(&mut request, &url, proxy.as_ref());
                    connection.send(request, self.0.pool.returner(&key)).await
                }
                Connection::Http2(connection) => {
                    *request.uri_mut() = url.clone();
                    request.headers_mut().remove(header::HOST);
                    connection.send(request).await
                }
            };
            match answered {
                Ok(response) => return Ok(response),
                Err(Unanswered::Stale(unsent, _)) if reused => request = *unsent,
                Err(Unanswered::Stale(_, fault) | Unanswered::Failed(fault)) => return Err(fault),
            }
        }
    }

    async fn connect(
        &self,
        key: &PoolKey,
        permit: &Permit,
        proxy: Option<&Intercept>,
        limit: Duration,
    ) -> Result<Connection, Fault> {
        let late = |_| Fault::ConnectTimeout { origin: permit.origin.to_string(), limit };
        let connection = timeout(limit, self.0.dialer.connect(permit, proxy)).await.map_err(late)??;
        if let Connection::Http2(shared) = &connection {
            self.0.pool.put(key.clone(), Connection::Http2(shared.clone()));
        }
        Ok(connection)
    }
}

fn address_for_http1(request: &mut Request<Sending>, url: &Uri, proxy: Option<&Intercept>) {
    if let Some(host) = url.authority().and_then(|authority| HeaderValue::from_str(authority.as_str()).ok()) {
        request.headers_mut().insert(header::HOST, host);
    }
    // HTTPS goes through a tunnel, so only plain HTTP is addressed to the proxy itself.
    match proxy.filter(|_| url.scheme_str() == Some("http")) {
        Some(proxy) => {
            *request.uri_mut() = url.clone();
            request.headers_mut().extend(proxy.basic_auth().map(|auth| (header::PROXY_AUTHORIZATION, auth.clone())));
        }
        None => *request.uri_mut() = url.path_and_query().cloned().map(Uri::from).unwrap_or_default(),
    }
}

impl From<hyper::client::conn::TrySendError<Request<Sending>>> for Unanswered {
    fn from(mut error: hyper::client::conn::TrySendError<Request<Sending>>) -> Self {
        match (error.take_message(), Fault::broken(error.into_error())) {
            (Some(unsent), fault) => Self::Stale(Box::new(unsent), fault),
            (None, fault) => Self::Failed(fault),
        }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Network").finish_non_exhaustive()
    }
}
