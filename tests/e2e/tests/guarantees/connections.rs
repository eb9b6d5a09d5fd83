//! Pooling, TLS, HTTP/2, proxies and the joining of chunks.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{StreamExt, future::join_all};
use http::Version;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
    sync::Notify,
};
use tolmach::{ErrorCode, Event, Provider, Proxies, Request};
use tolmach_mock::{MockVendor, Reply, openai};
use tolmach_tests::host_of;

use crate::rig::{Rig, eventually, fetch, last_error, ok, soon, until_text, with_ping};

#[tokio::test]
async fn calls_share_one_connection() {
    let rig = Rig::new(ok).await;
    for _ in 0..5 {
        rig.still_works().await;
    }
    assert_eq!(rig.vendor.connections(), 1);
}

#[tokio::test]
async fn a_connection_is_kept_when_its_body_ends_after_the_answer() {
    let answered = Arc::new(Notify::new());
    let signal = answered.clone();
    let vendor = MockVendor::start(move |_| openai::streamed(&["hi"]).wait_for(signal.clone()));
    let host = host_of("openai", &vendor.url()).await;
    for _ in 0..3 {
        host.generate(Request::prompt("hi")).answer().await.unwrap();
        answered.notify_one();
        // On this one thread, the end of the body is written and read before a timer's turn comes twice.
        for _ in 0..3 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
    assert_eq!(vendor.connections(), 1);
}

#[tokio::test]
async fn a_connection_that_the_vendor_has_closed_is_replaced() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let front = listener.local_addr().unwrap();
    let closing = Arc::new(Notify::new());
    let rig =
        Rig::with(ok, |settings, _| settings.grant.base_url = Some(format!("http://{front}").parse().unwrap())).await;
    let back = rig.vendor.address();
    let close = closing.clone();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut vendor = TcpStream::connect(back).await.unwrap();
            tokio::select! {
                _ = copy_bidirectional(&mut client, &mut vendor) => {}
                () = close.notified() => {}
            }
        }
    });
    for _ in 0..3 {
        rig.still_works().await;
        closing.notify_one();
        soon(rig.vendor.all_closed()).await;
    }
    assert_eq!(rig.vendor.connections(), 3);
}

#[tokio::test]
async fn a_private_authority_is_trusted_on_request_and_http2_is_used() {
    let stalling = |_: &_| Reply::status(200).chunk("word").stall();
    let rig = Rig::around(MockVendor::start_tls(&["127.0.0.1"], with_ping(stalling)), Proxies::None, |_, _| {}).await;
    rig.still_works().await;
    let mut streams: Vec<_> = (0..100).map(|_| rig.start(fetch("POST /chat"))).collect();
    join_all(streams.iter_mut().map(|stream| until_text(stream, "word"))).await;
    assert_eq!((rig.vendor.connections(), rig.vendor.received()[0].version), (1, Version::HTTP_2));

    until_text(&mut rig.start(fetch("POST /chat")), "word").await;
    assert_eq!(rig.vendor.connections(), 2, "a full connection makes nobody wait");
    drop(streams);
    eventually(|| rig.provider.calls_running() == 0).await;
    rig.still_works().await;
}

#[tokio::test]
async fn dropping_a_stream_resets_it_on_http2() {
    let (guard, mut dropped) = tokio::sync::mpsc::channel::<()>(1);
    let held = futures_util::stream::once(async move { guard.closed().await }).map(|()| Bytes::new());
    let vendor = {
        let reply = std::sync::Mutex::new(Some(Reply::status(200).chunk("word").stream(held)));
        MockVendor::start_tls(&["127.0.0.1"], move |_| reply.lock().unwrap().take().unwrap())
    };
    let rig = Rig::around(vendor, Proxies::None, |_, _| {}).await;
    until_text(&mut rig.start(fetch("POST /chat")), "word").await;
    assert_eq!(soon(dropped.recv()).await, None, "the vendor has dropped its reply");
}

#[tokio::test]
async fn https_is_tunnelled_through_the_proxy() {
    let vendor = MockVendor::start_tls(&["vendor.test"], with_ping(ok));
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = vendor.address();
    let url = format!("http://user:word@{}", proxy.local_addr().unwrap());
    let tunnel = tokio::spawn(async move {
        let mut client = BufReader::new(proxy.accept().await.unwrap().0);
        let mut head = String::new();
        while client.read_line(&mut head).await.unwrap() > 2 {}
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        let mut vendor = TcpStream::connect(address).await.unwrap();
        tokio::spawn(async move { copy_bidirectional(&mut client, &mut vendor).await });
        head.to_lowercase()
    });
    let base_url = format!("https://vendor.test:{}", address.port()).parse().unwrap();
    let rig = Rig::around(vendor, Proxies::All(url), |settings, _| settings.grant.base_url = Some(base_url)).await;
    rig.still_works().await;
    let head = soon(tunnel).await.unwrap();
    assert!(
        head.starts_with(&format!("connect vendor.test:{} ", address.port()))
            && head.contains("proxy-authorization: basic")
    );
    assert!(!head.contains("canary") && rig.names.asked().is_empty(), "{head}");
}

#[tokio::test]
async fn a_socks_proxy_gets_the_password_and_the_name_or_its_address() {
    for (scheme, destination) in [("socks5h", &b"\x03\x0bvendor.test"[..]), ("socks5", &[1, 127, 0, 0, 1])] {
        let vendor = MockVendor::start_tls(&["vendor.test"], with_ping(ok));
        let address = vendor.address();
        let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("{scheme}://ann:p%40ss@{}", proxy.local_addr().unwrap());
        let script = [
            (b"\x05\x01\x02".to_vec(), &b"\x05\x02"[..]),
            (b"\x01\x03ann\x04p@ss".to_vec(), b"\x01\x00"),
            ([b"\x05\x01\x00", destination, &address.port().to_be_bytes()].concat(), &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
        ];
        let tunnel = tokio::spawn(async move {
            let mut client = proxy.accept().await.unwrap().0;
            for (expected, reply) in script {
                let mut said = vec![0; expected.len()];
                client.read_exact(&mut said).await.unwrap();
                assert_eq!(said, expected);
                client.write_all(reply).await.unwrap();
            }
            let mut vendor = TcpStream::connect(address).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut vendor).await });
        });
        let base_url = format!("https://vendor.test:{}", address.port()).parse().unwrap();
        let rig = Rig::around(vendor, Proxies::All(url), |settings, _| settings.grant.base_url = Some(base_url)).await;
        rig.still_works().await;
        soon(tunnel).await.unwrap();
        assert_eq!(rig.names.asked().is_empty(), scheme == "socks5h");
    }
}

#[tokio::test]
async fn chunks_that_have_arrived_are_joined() {
    let rig = Rig::new(|_| Reply::status(200).chunks(vec![Bytes::from("word "); 1000])).await;
    let events: Vec<_> = rig.start(fetch("POST /chat")).collect().await;
    let reads: Vec<_> = events
        .iter()
        .filter_map(|event| if let Event::Text { text, .. } = event { Some(text.as_str()) } else { None })
        .collect();
    assert!(reads.len() < 100, "{}", reads.len());
    assert_eq!(reads.concat(), "word ".repeat(1000));
}

#[tokio::test]
async fn the_host_explains_what_the_adapter_cannot_know() {
    let vendor = MockVendor::replying([
        Reply::sse().data(openai::text("hi")).cut(),
        openai::error(429, "rate_limit_exceeded", "Slow down")
            .header("retry-after", "7")
            .header("x-request-id", "req-1"),
    ]);
    let host = host_of("openai", &vendor.url()).await;
    let cut = last_error(host.generate(Request::prompt("hi"))).await;
    assert!(cut.code == ErrorCode::Unavailable && cut.message.contains("the connection to the vendor broke"), "{cut}");
    let limited = last_error(host.generate(Request::prompt("hi"))).await;
    let hints = (limited.http_status, limited.retry_after, limited.request_id.as_deref());
    assert_eq!(hints, (Some(429), Some(Duration::from_secs(7)), Some("req-1")));
}
