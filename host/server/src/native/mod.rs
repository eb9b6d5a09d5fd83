//! What only a host has: ports, TLS, the store, metrics and traces. `edge.rs` stands in for it in WebAssembly.

mod account;
mod connections;
mod listen;
mod metrics;
mod operator;
mod trace;
mod usage;
mod watch;

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use arc_swap::ArcSwapOption;
use opentelemetry::global::BoxedTracer;
use tolmach_store::Store;
pub use tolmach_store::{Date, Location, Period, today};

use self::metrics::Metrics;
pub use self::{
    account::Account,
    connections::Connection,
    listen::{Listener, TlsError, TlsFiles},
    operator::probe,
    usage::usage,
    watch::Watch,
};
use crate::{Backend, Server, ServerConfig, access, server::Generation};

/// What a server keeps through reloads, beside what it has at the edge too.
pub struct Platform {
    metrics: Metrics,
    store: Store,
    draining: AtomicBool,
    tracer: OnceLock<BoxedTracer>,
    /// What new connections get, once it listens with TLS.
    tls: ArcSwapOption<rustls::ServerConfig>,
    /// Where it listens. Its lock keeps a reload from slipping in as it starts to.
    addresses: Mutex<Vec<SocketAddr>>,
}

impl Platform {
    pub fn new(config: &ServerConfig) -> Self {
        if config.store.is_some() {
            tracing::warn!("`store` is not used: open it, and give it to `Server::with_store`");
        }
        Self::with_store(Store::memory())
    }

    fn with_store(store: Store) -> Self {
        Self {
            metrics: Metrics::new(),
            store,
            draining: AtomicBool::new(false),
            tracer: OnceLock::new(),
            tls: ArcSwapOption::empty(),
            addresses: Mutex::default(),
        }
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
    /// A server with a store that it keeps through reloads. [Flush](Store::flush) that when the server has stopped.
    pub fn with_store(backend: Backend, config: ServerConfig, store: Store) -> Self {
        Self::on(Platform::with_store(store), backend, config)
    }

    /// Opens a port, inside a Tokio runtime. An address other than loopback needs keys.
    pub fn listen(&self, address: SocketAddr) -> Result<Listener, ServeError> {
        let mut addresses = self.0.platform.addresses.lock().unwrap_or_else(PoisonError::into_inner);
        self.prepare(&[address], &self.0.current.load().config)?;
        let listener = Listener::bind(self.clone(), address).map_err(|error| ServeError::Listen(address, error))?;
        addresses.push(address);
        Ok(listener)
    }

    /// Serves new requests from this backend and configuration. Those under way finish as they began.
    pub fn reload(&self, backend: Backend, config: ServerConfig) -> Result<(), ServeError> {
        let addresses = self.0.platform.addresses.lock().unwrap_or_else(PoisonError::into_inner);
        if !addresses.is_empty() {
            if config.tls.is_some() != self.0.platform.tls.load().is_some() {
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
        self.0.platform.draining.store(true, Ordering::Relaxed);
    }

    /// Gives this OpenTelemetry tracer a span for each request and each attempt. Only the first tracer counts.
    ///
    /// The global propagator finds a request's parent in its headers.
    pub fn trace_with(&self, tracer: BoxedTracer) {
        self.0.platform.tracer.get_or_init(|| tracer);
    }

    /// Checks that a configuration may serve at these addresses, and then takes its certificate.
    fn prepare(&self, addresses: &[SocketAddr], config: &ServerConfig) -> Result<(), ServeError> {
        let exposed = addresses.iter().find(|address| !access::is_loopback(address.ip()));
        if let Some(address) = exposed.filter(|_| config.keys.is_empty()) {
            return Err(ServeError::KeysRequired(*address));
        }
        self.0.platform.tls.store(config.tls.as_ref().map(TlsFiles::load).transpose().map_err(ServeError::Tls)?);
        Ok(())
    }
}
