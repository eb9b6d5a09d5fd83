//! The server as a value that can be shared, mounted and reloaded.

use std::{
    collections::HashMap,
    convert::Infallible,
    fmt, io,
    net::SocketAddr,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll},
};

use arc_swap::{ArcSwap, ArcSwapOption};
use futures_util::future::BoxFuture;
use http::{Request, Response};
use opentelemetry::global::BoxedTracer;
use tolmach_dialect::openai::ItemStore;
use tolmach_store::Store;

use crate::{
    Backend, ClientKey, Listener, ResponseBody, ServerConfig, TlsError, TlsFiles, access, admission::Owners, handle,
    key::KeyDigest, memory::Shares, metrics::Metrics, places::Places,
};

/// The memory for the items that Responses clients refer to by id.
const ITEM_STORE_BYTES: usize = 64 << 20;

/// Serves a [`Backend`] over HTTP. Clones share everything.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub current: ArcSwap<Generation>,
    pub metrics: Metrics,
    pub places: Places,
    pub items: ItemStore,
    pub owners: Arc<Owners>,
    pub store: Store,
    pub draining: AtomicBool,
    pub tracer: OnceLock<BoxedTracer>,
    /// What new connections get, once it listens with TLS.
    pub tls: ArcSwapOption<rustls::ServerConfig>,
    /// Where it listens. Its lock keeps a reload from slipping in as it starts to.
    addresses: Mutex<Vec<SocketAddr>>,
}

/// What a reload replaces. A request keeps the one that it began with.
pub(crate) struct Generation {
    pub backend: Backend,
    pub config: ServerConfig,
    pub shares: Shares,
    /// Where each key is in the configuration.
    key_positions: HashMap<KeyDigest, usize>,
}

impl Generation {
    fn new(backend: Backend, config: ServerConfig) -> Self {
        // Of two entries for one key, the first counts.
        let key_positions = config.keys.iter().enumerate().rev().map(|(at, key)| (key.digest.clone(), at)).collect();
        Self { shares: Shares::new(&backend.memory, &config.keys), key_positions, backend, config }
    }

    pub fn key(&self, digest: &KeyDigest) -> Option<&ClientKey> {
        self.config.keys.get(*self.key_positions.get(digest)?)
    }
}

/// Why a server can't listen, or can't take a new configuration.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// Anyone who reached the address could spend on the providers' accounts.
    #[error("other machines can reach {0}, so `server.keys` must be set to serve there")]
    KeysRequired(SocketAddr),
    /// The system refused the address.
    #[error("can't listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    /// The certificate or its key can't be used.
    #[error("{setting}: {0}", setting = .0.setting)]
    Tls(TlsError),
    /// Its clients would all fail, or send their keys in the clear.
    #[error("`server.tls` can be added or removed only by a restart")]
    TlsSwitched,
}

impl Server {
    /// A server that is not yet listening. It keeps usage and budgets in memory, so they end with it.
    pub fn new(backend: Backend, config: ServerConfig) -> Self {
        if config.store.is_some() {
            tracing::warn!("`store` is not used: open it, and give it to `Server::with_store`");
        }
        Self::with_store(backend, config, Store::memory())
    }

    /// The same, with a store that it keeps through reloads. [Flush](Store::flush) that when the server has stopped.
    pub fn with_store(backend: Backend, config: ServerConfig, store: Store) -> Self {
        Self(Arc::new(Shared {
            current: ArcSwap::from_pointee(Generation::new(backend, config)),
            metrics: Metrics::new(),
            places: Places::default(),
            items: ItemStore::new(ITEM_STORE_BYTES),
            owners: Arc::default(),
            store,
            draining: AtomicBool::new(false),
            tracer: OnceLock::new(),
            tls: ArcSwapOption::empty(),
            addresses: Mutex::default(),
        }))
    }

    /// Opens a port, inside a Tokio runtime. An address other than loopback needs keys.
    pub fn listen(&self, address: SocketAddr) -> Result<Listener, ServeError> {
        let mut addresses = self.0.addresses.lock().unwrap_or_else(PoisonError::into_inner);
        self.prepare(&[address], &self.0.current.load().config)?;
        let listener = Listener::bind(self.clone(), address).map_err(|error| ServeError::Listen(address, error))?;
        addresses.push(address);
        Ok(listener)
    }

    /// Serves new requests from this backend and configuration. Those under way finish as they began.
    pub fn reload(&self, backend: Backend, config: ServerConfig) -> Result<(), ServeError> {
        let addresses = self.0.addresses.lock().unwrap_or_else(PoisonError::into_inner);
        if !addresses.is_empty() {
            if config.tls.is_some() != self.0.tls.load().is_some() {
                return Err(ServeError::TlsSwitched);
            }
            self.prepare(&addresses, &config)?;
        }
        if config.store != self.0.current.load().config.store {
            tracing::warn!("`server.store` has changed, but the old store is used until the server restarts");
        }
        self.0.current.store(Arc::new(Generation::new(backend, config)));
        Ok(())
    }

    /// Makes `/readyz` fail from now on, so that load balancers send their requests elsewhere.
    pub fn drain(&self) {
        self.0.draining.store(true, Ordering::Relaxed);
    }

    /// Gives this OpenTelemetry tracer a span for each request and each attempt. Only the first tracer counts.
    ///
    /// The global propagator finds a request's parent in its headers.
    pub fn trace_with(&self, tracer: BoxedTracer) {
        self.0.tracer.get_or_init(|| tracer);
    }

    /// Checks that a configuration may serve at these addresses, and then takes its certificate.
    fn prepare(&self, addresses: &[SocketAddr], config: &ServerConfig) -> Result<(), ServeError> {
        let exposed = addresses.iter().find(|address| !access::is_loopback(address.ip()));
        if let Some(address) = exposed.filter(|_| config.keys.is_empty()) {
            return Err(ServeError::KeysRequired(*address));
        }
        self.0.tls.store(config.tls.as_ref().map(TlsFiles::load).transpose().map_err(ServeError::Tls)?);
        Ok(())
    }
}

impl<B> tower_service::Service<Request<B>> for Server
where
    B: http_body::Body<Data: Send> + Send + 'static,
{
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    /// Always ready: overload is answered with a 503, not with a wait.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Box::pin(handle::respond(self.0.clone(), request, None))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("config", &self.0.current.load().config).finish_non_exhaustive()
    }
}
