//! Guarantees 83 to 85: what clients share in the server.

use std::sync::Arc;

use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpStream, sync::Notify};
use tolmach_mock::{MockVendor, Reply, openai};
use tolmach_tests::program;

use crate::{
    gateway::{CHAT, Gateway, chat, entry, limited, read_until, write},
    rig::soon,
};

/// Streams a word, and the rest when it is told to. The model `quick` doesn't wait.
fn vendor() -> (MockVendor, Arc<Notify>) {
    let go_on = Arc::new(Notify::new());
    let signal = go_on.clone();
    let vendor = MockVendor::start(move |request| match request.json()["model"].as_str() {
        Some("quick") => openai::streamed(&["Hello"]),
        _ => openai::finish(Reply::sse().data(openai::text("Hello")).wait_for(signal.clone()), "stop"),
    });
    (vendor, go_on)
}

fn streamed(model: &str) -> Value {
    let mut body = chat(model);
    body["stream"] = true.into();
    body
}

/// Sends a request with this key, but for its last `withheld` bytes.
pub async fn send_as(gateway: &Gateway, key: &str, body: &Value, withheld: usize) -> TcpStream {
    let body = body.to_string();
    let head = format!("host: localhost\r\nauthorization: Bearer {key}\r\ncontent-length: {}", body.len());
    let request = format!("POST {CHAT} HTTP/1.1\r\n{head}\r\n\r\n{}", &body[..body.len() - withheld]);
    let mut socket = TcpStream::connect(&gateway.address).await.unwrap();
    socket.write_all(request.as_bytes()).await.unwrap();
    socket
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn g83_the_server_holds_many_streams_where_address_space_is_short() {
    let (vendor, _) = vendor();
    // 64 GiB, which is room for 15 memories of the usual kind.
    let gateway = Gateway::run(limited("-v 67108864"), json!({"p": entry("openai")}), &vendor).await;
    let mut streams = Vec::new();
    for _ in 0..100 {
        let mut socket = gateway.send(CHAT, &streamed("p")).await;
        soon(read_until(&mut socket, "Hello")).await;
        streams.push(socket);
    }
    assert!(gateway.ask(CHAT, &streamed("p/quick")).await.contains("[DONE]"));
}

#[tokio::test]
async fn g84_one_keys_stalled_uploads_or_calls_leave_places_for_others() {
    for (limit, withheld) in [("max_requests", 1), ("max_requests", 0), ("max_connections", 1)] {
        let (vendor, _) = vendor();
        let keys = ["a", "b", "c"].map(|name| json!({"name": name, "key": name, "admin": true}));
        let config = json!({"providers": {"p": entry("openai")}, "server": {"keys": keys, limit: 64}});
        let gateway = Gateway::configured(program(), config, &vendor).await;
        let mut floods = Vec::new();
        for (key, share) in [("a", 60), ("b", 2)] {
            let mut flood = FuturesUnordered::new();
            for _ in 0..70 {
                let mut socket = send_as(&gateway, key, &streamed("p"), withheld).await;
                flood.push(async move { read_until(&mut socket, "this key has its share").await });
            }
            for _ in share..70 {
                assert!(soon(flood.next()).await.unwrap().starts_with("HTTP/1.1 503"));
            }
            floods.push(flood);
        }
        let mut metrics = TcpStream::connect(&gateway.address).await.unwrap();
        metrics.write_all(b"GET /metrics HTTP/1.1\r\nhost: localhost\r\nx-api-key: c\r\n\r\n").await.unwrap();
        assert!(read_until(&mut metrics, "# EOF").await.contains("requests_in_flight 62\n"));
        soon(read_until(&mut send_as(&gateway, "c", &streamed("p/quick"), 0).await, "[DONE]")).await;
        assert!(gateway.ask("/readyz", &Value::Null).await.starts_with("HTTP/1.1 200"));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn g84_one_key_cannot_fill_the_slots_of_an_adapter_that_others_use() {
    let (vendor, _) = vendor();
    let keys = ["a", "b"].map(|name| json!({"name": name, "key": name}));
    let config = json!({"providers": {"p": entry("openai")}, "server": {"keys": keys}});
    // 8 GiB, in which an adapter has about a hundred slots.
    let gateway = Gateway::configured(limited("-v 8388608"), config, &vendor).await;
    let mut streams = Vec::new();
    loop {
        let mut socket = send_as(&gateway, "a", &streamed("p"), 0).await;
        if soon(read_until(&mut socket, "}")).await.contains("this key has its share") {
            break;
        }
        streams.push(socket);
    }
    assert_eq!(streams.len(), 91);
    soon(read_until(&mut send_as(&gateway, "b", &streamed("p/quick"), 0).await, "[DONE]")).await;
}

#[tokio::test]
async fn g85_connections_that_ask_for_nothing_give_way() {
    for (command, max_connections) in [(program(), 4), (limited("-n 128"), 16_384)] {
        let (vendor, go_on) = vendor();
        let server = json!({"max_connections": max_connections, "header_timeout": 3600});
        let config = json!({"providers": {"p": entry("openai")}, "server": server});
        let gateway = Gateway::configured(command, config, &vendor).await;
        let mut kept_alive = TcpStream::connect(&gateway.address).await.unwrap();
        write(&mut kept_alive, CHAT, &streamed("p/quick"), "keep-alive").await;
        read_until(&mut kept_alive, "[DONE]").await;
        let mut stream = gateway.send(CHAT, &streamed("p")).await;
        read_until(&mut stream, "Hello").await;

        let mut silent = Vec::new();
        for _ in 0..550 {
            silent.push(TcpStream::connect(&gateway.address).await.unwrap());
        }
        assert!(soon(gateway.ask("/healthz", &Value::Null)).await.starts_with("HTTP/1.1 200"));
        assert!(soon(gateway.ask(CHAT, &streamed("p/quick"))).await.contains("[DONE]"));
        write(&mut kept_alive, CHAT, &streamed("p/quick"), "close").await;
        read_until(&mut kept_alive, "[DONE]").await;
        go_on.notify_one();
        read_until(&mut stream, "[DONE]").await;
    }
}
