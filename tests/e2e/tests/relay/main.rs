//! Clients in front of a provider of their own wire, through the server, real components and sockets.

mod cost;
mod exchange;
mod failures;
mod fitting;
mod history;
mod keys;
mod media;
mod models;
mod rerank;
mod stored;

use std::{future::pending, net::SocketAddr};

use bytes::Bytes;
use http::{Request, Response, request::Builder};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tolmach::server::{Server, ServerConfig};
use tolmach_mock::{MockVendor, Reply};

const CHAT: &str = "/v1/chat/completions";
const MESSAGES: &str = "/v1/messages";
const RESPONSES: &str = "/v1/responses";
const GEMINI: &str = "/v1beta/models/r:streamGenerateContent?alt=sse";

/// Each provider type that relays chat, and the path of its dialect.
const WIRES: [(&str, &str); 4] =
    [("openai", CHAT), ("openai-responses", RESPONSES), ("anthropic", MESSAGES), ("gemini", GEMINI)];

/// A server whose route `r` tries its providers `p0`, `p1`, … in order.
struct Gateway(SocketAddr);

impl Gateway {
    async fn of(provider_type: &str, vendor: &MockVendor) -> Self {
        Self::over(&[(provider_type, vendor)], json!({})).await
    }

    /// Each provider gets the further `settings`.
    async fn over(providers: &[(&str, &MockVendor)], settings: Value) -> Self {
        let names: Vec<_> = (0..providers.len()).map(|number| format!("p{number}")).collect();
        let mut config = json!({"routes": {"r": {"providers": names}}});
        for (name, (provider_type, vendor)) in names.iter().zip(providers) {
            let entry = merged(tolmach_tests::provider(provider_type), json!({"base_url": vendor.url()}));
            config["providers"][name] = merged(entry, settings.clone());
        }
        Self::serve(tolmach_tests::host(config, "").await)
    }

    fn serve(host: tolmach::Host) -> Self {
        Self::configured(host, ServerConfig::default())
    }

    fn configured(host: tolmach::Host, config: ServerConfig) -> Self {
        let listener = Server::new(host.into(), config).listen(([127, 0, 0, 1], 0).into()).unwrap();
        let address = listener.address();
        tokio::spawn(listener.run(pending()));
        Self(address)
    }

    async fn open(&self, request: Builder, body: impl Into<Bytes>) -> Response<Incoming> {
        let request = request.header("host", "localhost").body(Full::new(body.into())).unwrap();
        let socket = TokioIo::new(TcpStream::connect(self.0).await.unwrap());
        let (mut sender, connection) = http1::handshake(socket).await.unwrap();
        tokio::spawn(connection);
        sender.send_request(request).await.unwrap()
    }

    async fn send(&self, request: Builder, body: impl Into<Bytes>) -> Response<String> {
        let (head, body) = self.open(request, body).await.into_parts();
        let bytes = body.collect().await.unwrap().to_bytes();
        Response::from_parts(head, String::from_utf8_lossy(&bytes).into())
    }

    async fn post(&self, path: &str, body: impl ToString) -> Response<String> {
        self.send(Request::post(path), body.to_string()).await
    }
}

fn merged(mut object: Value, more: Value) -> Value {
    for (name, value) in more.as_object().unwrap() {
        object[name] = value.clone();
    }
    object
}

/// A streamed question for the route, in the dialect of a path.
fn question(path: &str) -> Value {
    let messages = json!([{"role": "user", "content": "Hi"}]);
    match path {
        CHAT => json!({"model": "r", "stream": true, "messages": messages}),
        MESSAGES => json!({"model": "r", "stream": true, "max_tokens": 2000, "messages": messages}),
        RESPONSES => json!({"model": "r", "stream": true, "input": messages}),
        _ => json!({"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}),
    }
}

fn events(stream: &str) -> Vec<Value> {
    let data = stream.lines().filter_map(|line| line.strip_prefix("data: ")).filter(|data| *data != "[DONE]");
    data.map(|data| serde_json::from_str(data).unwrap()).collect()
}

fn parsed(response: &Response<String>) -> Value {
    serde_json::from_str(response.body()).unwrap()
}

fn warnings(response: &Response<String>) -> String {
    let values = response.headers().get_all("x-tolmach-warning").iter();
    values.map(|value| value.to_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn last_body(vendor: &MockVendor) -> Value {
    vendor.received().last().expect("a request").json()
}

fn outage() -> Reply {
    Reply::json(503, json!({"error": {"type": "overloaded_error", "message": "Busy."}}))
}
