//! Sends a request on a pooled or a new connection.

use std::{fmt, sync::Arc, time::Duration};

use http::{HeaderValue, Request, Response, Uri, header};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::time::{Instant, timeout};
use tolmach_core::root_cause;
use tolmach_policy::{Denial, Fault, Outgoing, Permit, Proxies};

use super::{
    dial::Dialer,
    download::{Download, Source},
    options::{InvalidNetwork, NetworkOptions},
    pool::{Connection, Pool, PoolKey},
    proxy::Protocol,
    silence::Unanswered,
    tls::Tls,
    upload::{Upload, UploadBody},
};

/// A dead connection is reset within a round trip. One that breaks later was alive, and its vendor at work.
const STALE_WITHIN: Duration = Duration::from_secs(1);

/// A pool of connections to vendors, with TLS by rustls and HTTP/2 where it is offered. Clones share the pool.
#[derive(Clone)]
pub struct Network(Arc<Shared>);

struct Shared {
    dialer: Dialer,
    proxies: Matcher,
    trust_proxy: bool,
    pool: Arc<Pool>,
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
        let tls = Tls::new(options.extra_roots.as_deref())?;
        let dialer = Dialer { tls, resolver: options.resolver, stand_in: options.stand_in };
        Ok(Self(Arc::new(Shared { dialer, proxies, trust_proxy: options.trust_proxy, pool: Arc::default() })))
    }

    /// `note` is told of the request while it is unanswered on a pooled connection, and of `None` when it no longer is.
    pub(crate) async fn send(
        &self,
        outgoing: Outgoing,
        body: Upload,
        connect: Duration,
        note: impl Fn(Option<Unanswered>),
    ) -> Result<Response<Box<Download>>, Fault> {
        let Outgoing { permit, method, headers, .. } = outgoing;
        let scheme = if permit.origin.is_secure() { "https" } else { "http" };
        let url = Uri::builder().scheme(scheme).authority(permit.origin.authority().clone());
        let url = url.path_and_query(permit.target.as_str()).build().map_err(|_| Denial::Url)?;
        let proxy = match self.0.proxies.intercept(&url) {
            Some(proxy) if permit.takes_proxy(self.0.trust_proxy)? => Some(proxy),
            _ => None,
        };

        let mut request = Request::new(body.into_body());
        *request.method_mut() = method;
        *request.headers_mut() = headers;
        let key = PoolKey::new(&permit);
        loop {
            let pooled = self.0.pool.take(&key);
            let reused = pooled.is_some();
            note(reused.then(|| Unanswered { pool: self.0.pool.handle(&key), sent: Instant::now() }));
            let connection = match pooled {
                Some(connection) => connection,
                // Boxed, since the handshake's state would otherwise enlarge every request's future.
                None => Box::pin(self.connect(&key, &permit, proxy.as_ref(), connect)).await?,
            };
            let sent = Instant::now();
            let cause = match connection {
                Connection::Http1(mut connection) => {
                    let forwarder = proxy.as_ref().filter(|proxy| Protocol::of(proxy).forwards(&permit.origin));
                    address_for_http1(&mut request, &url, forwarder);
                    match connection.send(request).await {
                        Ok(response) => {
                            note(None);
                            let pool = self.0.pool.handle(&key);
                            return Ok(response.map(|body| Download::new(Source::Http1 { body, connection, pool })));
                        }
                        Err(mut error) => match error.take_message() {
                            // It had closed before it took the request, so another may send it.
                            Some(unsent) if reused => {
                                request = unsent;
                                continue;
                            }
                            _ => root_cause(&error.into_error()),
                        },
                    }
                }
                Connection::Http2(mut stream) => {
                    *request.uri_mut() = url.clone();
                    request.headers_mut().remove(header::HOST);
                    match stream.send(request).await {
                        Ok(response) => {
                            note(None);
                            return Ok(response.map(|body| Download::new(Source::Http2 { body, _stream: stream })));
                        }
                        Err(error) => root_cause(&error),
                    }
                }
            };
            if reused && sent.elapsed() < STALE_WITHIN {
                note(None);
                self.0.pool.close_idle(&key);
                return Err(Fault::Stale(cause));
            }
            return Err(Fault::Broken(cause));
        }
    }

    async fn connect(
        &self,
        key: &PoolKey,
        permit: &Permit,
        proxy: Option<&Intercept>,
        limit: Duration,
    ) -> Result<Connection, Fault> {
        let timed_out = |_| Fault::ConnectTimeout { origin: permit.origin.to_string(), limit };
        let connection = timeout(limit, self.0.dialer.connect(permit, proxy)).await.map_err(timed_out)??;
        if let Connection::Http2(shared) = &connection {
            self.0.pool.put(key.clone(), Connection::Http2(shared.clone()));
        }
        Ok(connection)
    }
}

fn address_for_http1(request: &mut Request<UploadBody>, url: &Uri, forwarder: Option<&Intercept>) {
    if let Some(host) = url.authority().and_then(|authority| HeaderValue::from_str(authority.as_str()).ok()) {
        request.headers_mut().insert(header::HOST, host);
    }
    match forwarder {
        Some(proxy) => {
            *request.uri_mut() = url.clone();
            request.headers_mut().extend(proxy.basic_auth().map(|auth| (header::PROXY_AUTHORIZATION, auth.clone())));
        }
        None => *request.uri_mut() = url.path_and_query().cloned().map(Uri::from).unwrap_or_default(),
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Network").finish_non_exhaustive()
    }
}
