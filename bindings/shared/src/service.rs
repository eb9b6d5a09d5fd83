//! The server's own service, with no socket in front of it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Request};
use http_body::Body as _;
use http_body_util::{BodyExt, Full};
use tokio::sync::{Mutex, OnceCell, mpsc::Sender};
use tolmach::{
    ConfigFile, ErrorCode,
    server::{
        Backend, ResponseBody, Server, ServerConfig,
        store::{Location, Store},
    },
};
use tower_service::Service as _;

use crate::{
    Failure, Local, Result, Task,
    feed::Feed,
    process::{PerProcess, Process},
};

/// The base URL to give an SDK. No such name can exist, so one that passes its transport by reaches nobody.
pub const BASE_URL: &str = "http://tolmach.invalid";

/// Hosts that name the same store share it.
static STORES: PerProcess<Mutex<Vec<(Location, Store)>>> = PerProcess::new();

/// It starts at its first request, so a program that makes none never reads the section `server`.
pub(crate) struct Service {
    backend: Backend,
    file: Option<ConfigFile>,
    server: OnceCell<Server>,
}

/// A response whose head has come.
pub struct Response {
    /// Its status.
    pub status: u16,
    /// Its headers.
    pub headers: HeaderMap,
    /// The start of its body.
    pub first: Bytes,
    /// What gives the rest, if there is more.
    pub rest: Option<Body>,
}

/// The rest of a response. Clones share it, and dropping the last one closes the vendor's connection.
#[derive(Clone)]
pub struct Body(Arc<Local<Chunks>>);

struct Chunks {
    feed: Feed<Result<Bytes>>,
    is_closed: AtomicBool,
}

pub(crate) fn request(
    method: &str,
    url: &str,
    headers: Vec<(String, Bytes)>,
    body: Bytes,
) -> Result<Request<Full<Bytes>>> {
    let mut request = Request::builder().method(method).uri(url);
    for (name, value) in headers {
        let invalid = |_| Failure::invalid(format_args!("the header `{}` has no valid value", name.escape_debug()));
        request = request.header(&name, HeaderValue::from_maybe_shared(value).map_err(invalid)?);
    }
    request.body(Full::new(body)).map_err(|error| Failure::invalid(format_args!("this is not valid HTTP: {error}")))
}

impl Service {
    pub fn new(backend: Backend, file: Option<ConfigFile>) -> Self {
        Self { backend, file, server: OnceCell::new() }
    }

    pub async fn respond(&self, request: Request<Full<Bytes>>) -> Result<Response> {
        let mut server = self.server.get_or_try_init(|| Box::pin(self.start())).await?.clone();
        let Ok(response) = server.call(request).await;
        let (head, mut body) = response.into_parts();
        let first = next_chunk(&mut body).await.transpose()?.unwrap_or_default();
        let rest = (!body.is_end_stream()).then(|| Body::start(body)).transpose()?;
        Ok(Response { status: head.status.as_u16(), headers: head.headers, first, rest })
    }

    async fn start(&self) -> Result<Server> {
        let mut config = ServerConfig::default();
        let mut store = Store::memory();
        if let Some(file) = &self.file {
            config = file.section("server")?;
            store = match config.store.clone() {
                Some(Location::Folder(folder)) => open_store(Location::Folder(file.resolve(&folder))).await?,
                Some(location) => open_store(location).await?,
                None => store,
            };
        }
        // Only this process can reach it.
        config.checked_upstream = true;
        Ok(Server::with_store(self.backend.clone(), config, store))
    }
}

async fn open_store(location: Location) -> Result<Store> {
    let mut stores = STORES.get_or_init(Mutex::default).lock().await;
    if let Some((_, store)) = stores.iter().find(|(known, _)| *known == location) {
        return Ok(store.clone());
    }
    // The store has a thread of its own, and SQLite's locks are not inherited though it believes so.
    Process::current().gate.forbid_children("had opened `server.store`");
    let store = Store::open(&location).await;
    let store = store.map_err(|error| Failure::new(ErrorCode::InvalidConfig, format!("server.store: {error}")))?;
    stores.push((location, store.clone()));
    Ok(store)
}

/// Writes the latest usage to each store that a configuration has named. Call it before the process exits.
pub fn flush() -> Task<()> {
    let stores = STORES.get_or_init(Mutex::default);
    if stores.try_lock().is_ok_and(|stores| stores.is_empty()) {
        return Task::waiting(async { Ok(()) });
    }
    Task::spawn(async {
        let failure = |error| Failure::new(ErrorCode::Unavailable, format!("the latest usage was not saved: {error}"));
        for (_, store) in stores.lock().await.iter() {
            store.flush().await.map_err(failure)?;
        }
        Ok(())
    })
}

impl Body {
    fn start(body: ResponseBody) -> Result<Self> {
        let feed = Feed::start(|sender| forward(body, sender))?;
        Ok(Self(Arc::new(Local::new(Chunks { feed, is_closed: AtomicBool::new(false) }))))
    }

    /// The bytes that have come, and at least one; nothing at the end.
    pub fn next_chunk(&self) -> Task<Option<Bytes>> {
        let body = self.clone();
        Task::waiting(async move {
            let chunks = body.0.get()?;
            let chunk = chunks.feed.next().await;
            // A body that was cut short must not pass for a whole one.
            if chunks.is_closed.load(Ordering::Acquire) {
                return Err(Failure::new(ErrorCode::Cancelled, "the response was closed"));
            }
            chunk.transpose()
        })
    }

    /// Closes the vendor's connection. Reading then fails as `cancelled`.
    pub fn close(&self) {
        if let Ok(chunks) = self.0.get() {
            chunks.is_closed.store(true, Ordering::Release);
            chunks.feed.stop();
        }
    }
}

async fn forward(mut body: ResponseBody, reader: Sender<Result<Bytes>>) {
    while let Some(chunk) = next_chunk(&mut body).await {
        let has_failed = chunk.is_err();
        if reader.send(chunk).await.is_err() || has_failed {
            return;
        }
    }
}

async fn next_chunk(body: &mut ResponseBody) -> Option<Result<Bytes>> {
    loop {
        match body.frame().await?.map(|frame| frame.into_data().unwrap_or_default()) {
            Ok(chunk) if chunk.is_empty() => {}
            chunk => return Some(chunk.map_err(Into::into)),
        }
    }
}
