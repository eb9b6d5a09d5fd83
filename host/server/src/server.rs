//! The server as a value that can be shared, mounted and reloaded.

use std::{
    collections::HashMap,
    convert::Infallible,
    fmt,
    sync::Arc,
    task::{Context, Poll},
};

use arc_swap::ArcSwap;
use futures_util::future::BoxFuture;
use http::{Request, Response};
use tolmach_dialect::openai::ItemStore;

use crate::{
    Backend, ClientKey, ResponseBody, ServerConfig, admission::Owners, handle, key::KeyDigest, memory::Shares,
    places::Places, platform::Platform,
};

/// The memory for the items that Responses clients refer to by id.
const ITEM_STORE_BYTES: usize = 64 << 20;

/// Serves a [`Backend`] over HTTP. Clones share everything.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub current: ArcSwap<Generation>,
    pub places: Places,
    pub items: ItemStore,
    pub owners: Arc<Owners>,
    pub platform: Platform,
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
    pub fn new(backend: Backend, config: ServerConfig) -> Self {
        // Of two entries for one key, the first counts.
        let key_positions = config.keys.iter().enumerate().rev().map(|(at, key)| (key.digest.clone(), at)).collect();
        Self { shares: Shares::new(&backend.memory, &config.keys), key_positions, backend, config }
    }

    pub fn key(&self, digest: &KeyDigest) -> Option<&ClientKey> {
        self.config.keys.get(*self.key_positions.get(digest)?)
    }
}

impl Server {
    /// A server that is not yet listening. It keeps usage and budgets in memory, so they end with it.
    pub fn new(backend: Backend, config: ServerConfig) -> Self {
        let platform = Platform::new(&config);
        Self::on(platform, backend, config)
    }

    pub(crate) fn on(platform: Platform, backend: Backend, config: ServerConfig) -> Self {
        Self(Arc::new(Shared {
            current: ArcSwap::from_pointee(Generation::new(backend, config)),
            places: Places::default(),
            items: ItemStore::new(ITEM_STORE_BYTES),
            owners: Arc::default(),
            platform,
        }))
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
