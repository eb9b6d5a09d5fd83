//! The server, and what it saw.

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use http::{HeaderMap, Method, Request, Response, Version};
use http_body_util::BodyExt;
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket},
    sync::watch,
    task::{JoinHandle, JoinSet},
};
use tokio_rustls::TlsAcceptor;

use crate::{Reply, reply::Body, tls};

/// A vendor on loopback that answers from a script. Dropping it closes its port and its connections.
pub struct MockVendor {
    address: SocketAddr,
    authority_pem: Option<String>,
    state: Arc<State>,
    server: JoinHandle<()>,
}

/// A request that arrived whole.
#[derive(Clone, Debug)]
pub struct Received {
    /// Its method.
    pub method: Method,
    /// Its path and query, or the whole URL if it was sent as to a proxy.
    pub target: String,
    /// Its HTTP version.
    pub version: Version,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Bytes,
}

struct State {
    script: Box<dyn Fn(&Received) -> Reply + Send + Sync>,
    received: Mutex<Vec<Received>>,
    connections: watch::Sender<Connections>,
}

#[derive(Default)]
struct Connections {
    accepted: usize,
    open: usize,
}

impl MockVendor {
    /// Serves plain HTTP.
    pub fn start(script: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen(Box::new(script), None)
    }

    /// Serves these replies in turn, and then status 500.
    pub fn replying(replies: impl IntoIterator<Item = Reply, IntoIter: Send + 'static>) -> Self {
        let replies = Mutex::new(replies.into_iter());
        Self::start(move |_| replies.lock().expect("no panic").next().unwrap_or_else(|| Reply::status(500)))
    }

    /// Serves HTTPS under these names, with HTTP/2 on offer. See [`authority_pem`](Self::authority_pem).
    pub fn start_tls(names: &[&str], script: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen(Box::new(script), Some(tls::acceptor(names).expect("a certificate")))
    }

    /// Its origin, such as `http://127.0.0.1:4321`.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.authority_pem.is_some() { "https" } else { "http" }, self.address)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The certificate to trust, if it serves HTTPS.
    pub fn authority_pem(&self) -> Option<&str> {
        self.authority_pem.as_deref()
    }

    /// The requests that have arrived whole.
    pub fn received(&self) -> Vec<Received> {
        self.state.received.lock().expect("no panic").clone()
    }

    /// Forgets the requests so far, so that a long run stays small.
    pub fn forget(&self) {
        self.state.received.lock().expect("no panic").clear();
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.state.connections.borrow().accepted
    }

    /// How many of them are open.
    pub fn open_connections(&self) -> usize {
        self.state.connections.borrow().open
    }

    /// Waits until it has had a connection and none is open.
    pub async fn all_closed(&self) {
        let mut connections = self.state.connections.subscribe();
        connections.wait_for(|now| now.accepted > 0 && now.open == 0).await.expect("the sender lives in self");
    }

    fn listen(script: Box<dyn Fn(&Received) -> Reply + Send + Sync>, tls: Option<(TlsAcceptor, String)>) -> Self {
        let socket = TcpSocket::new_v4().expect("a socket");
        socket.bind(([127, 0, 0, 1], 0).into()).expect("a free port");
        let listener = socket.listen(4096).expect("a listener");
        let address = listener.local_addr().expect("an address");
        let (acceptor, authority_pem) = tls.unzip();
        let state = Arc::new(State { script, received: Mutex::default(), connections: watch::Sender::default() });
        Self { address, authority_pem, server: tokio::spawn(accept(listener, acceptor, state.clone())), state }
    }
}

impl Drop for MockVendor {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Received {
    /// A header's value.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).expect("a JSON body")
    }
}

async fn accept(listener: TcpListener, acceptor: Option<TlsAcceptor>, state: Arc<State>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let acceptor = acceptor.clone();
        let state = state.clone();
        state.connections.send_modify(|now| {
            now.accepted += 1;
            now.open += 1;
        });
        connections.spawn(async move {
            socket.set_nodelay(true).ok();
            match acceptor {
                None => serve(socket, &state).await,
                Some(acceptor) => {
                    if let Ok(socket) = acceptor.accept(socket).await {
                        serve(socket, &state).await;
                    }
                }
            }
            state.connections.send_modify(|now| now.open -= 1);
        });
    }
}

async fn serve(socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, state: &Arc<State>) {
    let service = service_fn(|request| answer(request, state.clone()));
    // Broken connections are what many scripts are for.
    auto::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(socket), service).await.ok();
}

async fn answer(request: Request<Incoming>, state: Arc<State>) -> io::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let target = match head.uri.path_and_query() {
        Some(path) if head.version == Version::HTTP_2 => path.to_string(),
        _ => head.uri.to_string(),
    };
    let received = Received { method: head.method, target, version: head.version, headers: head.headers, body };
    let reply = (state.script)(&received);
    state.received.lock().expect("no panic").push(received);
    reply.play().await
}
