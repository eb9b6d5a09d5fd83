//! What requests and responses may take, through the server.

use std::{future::pending, iter, net::SocketAddr};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpStream, task::JoinSet};
use tolmach::{
    Event, EventStream, Finish, FnProvider, Host,
    server::{ClientKey, Server, ServerConfig},
};
use tolmach_mock::{MockVendor, Reply, openai};
use tolmach_tests::{builder, host};

use super::{BUDGET, MIB, all_is_given_back, config};
use crate::{
    gateway::{CHAT, read_until},
    rig::{eventually, soon},
};

/// Serves the keys `greedy` and `honest`.
fn serve(host: &Host) -> SocketAddr {
    let mut config = ServerConfig::default();
    config.keys = ["greedy", "honest"].map(|name| ClientKey::new(name, name)).into();
    let listener = Server::new(host.clone().into(), config).listen(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listener.address();
    tokio::spawn(listener.run(pending()));
    address
}

async fn post(address: SocketAddr, key: &str, path: &str, body: Value) -> Response<Incoming> {
    let request = Request::post(path).header("host", "localhost").header("x-api-key", key);
    let request = request.body(Full::new(Bytes::from(body.to_string()))).unwrap();
    let socket = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (mut sender, connection) = http1::handshake(socket).await.unwrap();
    tokio::spawn(connection);
    sender.send_request(request).await.unwrap()
}

async fn text(response: Response<Incoming>) -> String {
    String::from_utf8(response.into_body().collect().await.unwrap().to_bytes().into()).unwrap()
}

fn chat(model: &str, prompt: &str) -> Value {
    json!({"model": model, "stream": true, "max_tokens": 9, "messages": [{"role": "user", "content": prompt}]})
}

#[tokio::test]
async fn g71_one_keys_large_bodies_leave_room_for_another_key() {
    // The first is relayed to the provider, and the second is translated.
    for path in [CHAT, "/v1/messages"] {
        let vendor = MockVendor::start(|request| match request.body.len() {
            ..1000 => openai::streamed(&["Hello"]),
            _ => Reply::silence(),
        });
        let host = host(config(&["openai"]), &vendor.url()).await;
        let address = serve(&host);
        let mut requests = JoinSet::new();
        let refusal = loop {
            requests.spawn(post(address, "greedy", path, chat("openai", &"x".repeat(MIB as usize))));
            let sent = requests.len();
            assert!(sent < 16, "{path}: nothing is refused");
            tokio::select! {
                refusal = requests.join_next() => break refusal.unwrap().unwrap(),
                () = eventually(|| vendor.received().len() == sent) => {}
            }
        };
        assert!(requests.len() >= 3, "{path}: only {} fit", requests.len());
        assert_eq!(refusal.status(), 503);
        assert_eq!(refusal.headers()["retry-after"], "1");
        assert_eq!(refusal.headers()["x-should-retry"], "true");
        assert!(text(refusal).await.contains("\"overloaded\""));
        assert!(host.memory().take_peak() <= BUDGET);

        assert!(text(post(address, "honest", path, chat("openai", "Hi")).await).await.contains("Hello"), "{path}");
        drop(requests);
        all_is_given_back(&host).await;
    }
}

#[tokio::test]
async fn g72_a_stalled_upload_holds_only_what_it_has_sent() {
    let vendor = MockVendor::start(|_| Reply::silence());
    let host = host(config(&["openai"]), &vendor.url()).await;
    let address = serve(&host);
    let upload = async |declared: u64, sent: u64| {
        let mut socket = TcpStream::connect(address).await.unwrap();
        let head = format!("POST {CHAT} HTTP/1.1\r\nx-api-key: greedy\r\ncontent-length: {declared}\r\n\r\n");
        socket.write_all((head + &" ".repeat(sent as usize)).as_bytes()).await.unwrap();
        socket
    };
    let stalled = [upload(20 * MIB, 2 * MIB).await, upload(20 * MIB, 2 * MIB).await];
    eventually(|| host.memory().used() == 4 * MIB).await;

    // One that has no room is refused before it is sent.
    let refusal = soon(read_until(&mut upload(28 * MIB, 0).await, "overloaded")).await;
    assert!(refusal.starts_with("HTTP/1.1 503"), "{refusal}");
    drop(stalled);
    all_is_given_back(&host).await;
}

#[tokio::test]
async fn g74_a_relayed_stream_may_be_longer_than_the_budget() {
    let vendor = MockVendor::start(|_| {
        let event = Bytes::from(format!("data: {}\n\n", openai::text(&"x".repeat(32 << 10))));
        openai::finish(Reply::sse().chunks(iter::repeat_n(event, 192)), "stop")
    });
    let mut config = config(&["openai"]);
    config["memory_mib"] = 4.into();
    let host = host(config, &vendor.url()).await;
    let stream = text(post(serve(&host), "honest", CHAT, chat("openai", "Hi")).await).await;
    assert!(stream.len() > 6 << 20 && stream.ends_with("data: [DONE]\n\n"), "{}", &stream[stream.len() - 200..]);
    all_is_given_back(&host).await;
}

#[tokio::test]
async fn g75_a_whole_answer_that_does_not_fit_is_not_paid_for_again() {
    let vendor = MockVendor::start(|_| {
        let message = json!({"role": "assistant", "content": "x".repeat(2 << 20)});
        Reply::json(200, json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}))
    });
    let mut config = config(&["openai"]);
    config["memory_mib"] = 6.into();
    config["providers"]["openai"]["max_retries"] = 2.into();
    let host = host(config, &vendor.url()).await;
    let mut body = chat("openai", "Hi");
    body["stream"] = false.into();
    let refusal = post(serve(&host), "honest", CHAT, body).await;
    assert_eq!(refusal.status(), 503);
    assert_eq!(refusal.headers()["x-should-retry"], "false");
    assert_eq!(vendor.received().len(), 1);
}

#[tokio::test]
async fn g75_a_long_list_of_vectors_is_written_in_pieces() {
    const VECTORS: usize = 2100;
    let embedder = FnProvider::new("vectors", |_, _| {
        let vectors = (0..VECTORS).map(|number| Event::Embedding { values: vec![number as f32; 3072] });
        EventStream::from(vectors.chain([Event::done(Finish::default())]).collect::<Vec<_>>())
    });
    let config = tolmach_tests::config("{}", "");
    let host = builder().provider("vectors", embedder).build(config).await.unwrap();
    let body = json!({"model": "vectors", "input": vec!["a"; VECTORS], "encoding_format": "base64"});
    let response = post(serve(&host), "honest", "/v1/embeddings", body).await;
    // Nothing has been read, so the vectors are held and little else.
    assert!((24 * MIB..26 * MIB).contains(&host.memory().used()), "{:?}", host.memory());

    let list: Value = serde_json::from_str(&text(response).await).unwrap();
    assert_eq!(list["data"].as_array().unwrap().len(), VECTORS);
    assert_eq!(list["data"][VECTORS - 1]["index"], VECTORS - 1);
    assert!(list["data"][1]["embedding"].as_str().unwrap().starts_with("AACAPwAAgD8A"));
    assert_eq!(list["model"], "vectors");
    all_is_given_back(&host).await;
}
