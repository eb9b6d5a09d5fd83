//! The server over real sockets, in front of scripted providers.

mod access;
mod calls;
mod config;
mod cors;
mod http2;
mod limits;
mod operations;
mod paths;
mod spend;
mod streams;
mod tls;

use std::{net::SocketAddr, time::Duration};

use bytes::Bytes;
use futures_util::stream;
use http::{Request, Response, request::Builder};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    runtime::Handle,
    sync::{mpsc, oneshot},
    task::JoinHandle,
};
use tolmach_core::{BlockKind, CallOptions, Event, EventStream, FinishReason, FnProvider, Job, Started, text_events};
use tolmach_server::{Backend, Listener, Server, ServerConfig};

const CHAT: &str = "/v1/chat/completions";
const MESSAGES: &str = "/v1/messages";

/// A server on a free port. Dropping it shuts the server down.
struct Running {
    server: Server,
    address: SocketAddr,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

/// Sends a call's events. It closes when the server drops the call.
type Feed = mpsc::UnboundedSender<Event>;

fn config(section: Value) -> ServerConfig {
    serde_json::from_value(section).unwrap()
}

fn answering<S: Into<EventStream>>(answer: impl Fn(Job, CallOptions) -> S + Send + Sync + 'static) -> Backend {
    Backend::new(FnProvider::new("p", answer))
}

fn saying(text: &'static str) -> Backend {
    answering(move |_, _| text_events("p", text))
}

/// A backend that hands each of its calls to the test.
fn fed() -> (Backend, mpsc::UnboundedReceiver<Feed>) {
    let (calls, received) = mpsc::unbounded_channel();
    let backend = answering(move |_, _| {
        let (feed, mut events) = mpsc::unbounded_channel();
        calls.send(feed).unwrap();
        EventStream::new(stream::poll_fn(move |context| events.poll_recv(context)))
    });
    (backend, received)
}

fn opening(text: &str) -> [Event; 3] {
    let started = Event::Started(Box::new(Started { provider: "p".into(), ..Started::default() }));
    [started, Event::BlockStart { index: 0, kind: BlockKind::Text }, Event::Text { index: 0, text: text.into() }]
}

fn send(feed: &Feed, events: impl IntoIterator<Item = Event>) {
    events.into_iter().for_each(|event| feed.send(event).unwrap());
}

fn finish(feed: &Feed) {
    send(feed, [Event::block_end(0), Event::done(FinishReason::Stop)]);
}

/// A body that both dialects take.
fn hi(stream: bool) -> String {
    json!({"model": "m", "messages": [{"role": "user", "content": "a secret prompt"}], "stream": stream}).to_string()
}

fn serve(backend: Backend, section: Value) -> Running {
    serve_over(Vec::new(), backend, section)
}

fn serve_over(runtimes: Vec<Handle>, backend: Backend, section: Value) -> Running {
    listen(Server::new(backend, config(section)), |listener| listener.spread_over(runtimes))
}

/// A server that keeps at most eight connections open.
fn serve_few(backend: Backend, section: Value) -> Running {
    listen(Server::new(backend, config(section)), |listener| listener.max_files(16))
}

fn listen(server: Server, adjust: impl FnOnce(Listener) -> Listener) -> Running {
    let listener = adjust(server.listen(([127, 0, 0, 1], 0).into()).unwrap());
    let address = listener.address();
    let (stop, stopped) = oneshot::channel();
    Running { server, address, stop, task: tokio::spawn(listener.run(async { stopped.await.unwrap_or(()) })) }
}

impl Running {
    /// Sends a request on a connection of its own, which closes when the response is dropped.
    fn send(&self, request: Builder, body: impl Into<Bytes>) -> JoinHandle<Response<Incoming>> {
        let address = self.address;
        let mut request = request.body(Full::new(body.into())).unwrap();
        request.headers_mut().entry("host").or_insert(address.to_string().parse().unwrap());
        tokio::spawn(soon(async move {
            let socket = TokioIo::new(TcpStream::connect(address).await.unwrap());
            let (mut sender, connection) = http1::handshake(socket).await.unwrap();
            tokio::spawn(connection);
            sender.send_request(request).await.unwrap()
        }))
    }

    async fn ask(&self, request: Builder, body: impl Into<Bytes>) -> Response<String> {
        let (head, body) = self.send(request, body).await.unwrap().into_parts();
        Response::from_parts(head, rest(body).await)
    }

    async fn post(&self, path: &str, body: impl ToString) -> Response<String> {
        self.ask(Request::post(path), body.to_string()).await
    }

    async fn get(&self, path: &str) -> Response<String> {
        self.ask(Request::get(path), "").await
    }

    /// Opens a stream that has sent `Hel` so far.
    async fn open(&self, calls: &mut mpsc::UnboundedReceiver<Feed>) -> (Feed, Incoming) {
        let response = self.send(Request::post(CHAT), hi(true));
        let feed = soon(calls.recv()).await.unwrap();
        send(&feed, opening("Hel"));
        let mut body = response.await.unwrap().into_body();
        until(&mut body, "Hel").await;
        (feed, body)
    }

    async fn raw(&self, bytes: &str) -> TcpStream {
        let mut socket = TcpStream::connect(self.address).await.unwrap();
        socket.write_all(bytes.as_bytes()).await.unwrap();
        socket
    }
}

/// Fails a test that would otherwise hang.
async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), work).await.expect("it took too long")
}

async fn rest(body: Incoming) -> String {
    String::from_utf8(soon(body.collect()).await.unwrap().to_bytes().into()).unwrap()
}

async fn until(body: &mut Incoming, wanted: &str) -> String {
    let mut text = String::new();
    while !text.contains(wanted) {
        let frame = soon(body.frame()).await.expect(&text).unwrap();
        text += str::from_utf8(frame.data_ref().unwrap()).unwrap();
    }
    text
}

async fn until_closed(mut socket: TcpStream) -> String {
    let mut bytes = Vec::new();
    // A server that closes with input unread resets the connection.
    soon(socket.read_to_end(&mut bytes)).await.ok();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn parsed(response: &Response<String>) -> Value {
    serde_json::from_str(response.body()).unwrap()
}
