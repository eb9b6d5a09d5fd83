use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use futures_util::StreamExt;
use tolmach_core::{Error, ErrorCode};
use tower_service::Service;

use crate::*;

fn raw_post(body: &str) -> String {
    format!("POST {CHAT} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

#[tokio::test]
async fn each_token_is_sent_as_it_comes_and_a_late_error_is_an_event() {
    let (backend, mut calls) = fed();
    let running = serve(backend, json!({}));
    let (feed, mut body) = running.open(&mut calls).await;
    send(&feed, [Event::Text { index: 0, text: "lo".into() }]);
    until(&mut body, r#""content":"lo""#).await;
    drop(feed);
    let end = rest(body).await;
    assert!(end.starts_with(r#"data: {"error":"#) && !end.contains("[DONE]"), "{end}");
}

#[tokio::test]
async fn an_error_after_an_empty_opening_is_still_an_http_error() {
    let (backend, mut calls) = fed();
    let running = serve(backend, json!({}));
    let response = running.send(Request::post(MESSAGES), hi(true));
    let error = Event::Error(Error::new(ErrorCode::Unavailable, "busy"));
    send(&soon(calls.recv()).await.unwrap(), opening("").into_iter().chain([error]));
    let response = response.await.unwrap();
    assert_eq!(response.status(), 529);
    assert!(rest(response.into_body()).await.starts_with('{'));
}

#[tokio::test(start_paused = true)]
async fn silence_opens_the_stream_and_is_filled_with_pings() {
    for (path, first, ping) in [
        (CHAT, "data: {", ": ping\n\n"),
        (MESSAGES, "event: message_start", "event: ping\ndata: {\"type\":\"ping\"}\n\n"),
    ] {
        let (backend, mut calls) = fed();
        let request = Request::post(path).header("host", "localhost").body(hi(true)).unwrap();
        let began = tokio::time::Instant::now();
        let mut body = Server::new(backend, ServerConfig::default()).call(request).await.unwrap().into_body();
        let mut next = async || {
            let data = body.frame().await.unwrap().unwrap().into_data().unwrap();
            (began.elapsed().as_secs(), String::from_utf8(data.into()).unwrap())
        };
        // The opening event has to wait, since a relayed answer brings its own.
        assert_eq!(next().await, (15, ping.into()));
        assert_eq!(next().await, (30, ping.into()));

        let feed = calls.recv().await.unwrap();
        send(&feed, opening("Hel"));
        let mut text = String::new();
        while !text.contains("Hel") {
            text += &next().await.1;
        }
        assert!(text.starts_with(first), "{text}");
        assert_eq!(next().await, (60, ping.into()));
        send(&feed, [Event::Error(Error::new(ErrorCode::Timeout, "late"))]);
        assert!(next().await.1.contains(r#""message":"late""#));
    }
}

#[tokio::test]
async fn a_client_that_leaves_drops_the_call_at_any_stage() {
    let (backend, mut calls) = fed();
    // No ping can come to find the connection closed.
    let running = serve(backend, json!({"ping_interval": 3600}));
    for (stream, has_content) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut socket = running.raw(&raw_post(&hi(stream))).await;
        let feed = soon(calls.recv()).await.unwrap();
        if has_content {
            send(&feed, opening("Hel"));
        }
        if stream && has_content {
            soon(socket.read_u8()).await.unwrap();
        }
        drop(socket);
        soon(feed.closed()).await;
    }
    assert!(running.get("/metrics").await.body().contains("tolmach_requests_in_flight 0\n"));
}

#[tokio::test]
async fn a_client_that_does_not_read_stops_the_provider() {
    const TOKEN: usize = 16 << 10;
    let pulled = Arc::new(AtomicUsize::new(0));
    let counter = pulled.clone();
    let running = serve(
        answering(move |_, _| {
            let counter = counter.clone();
            let endless = stream::repeat_with(move || {
                assert!(counter.fetch_add(TOKEN, Ordering::Relaxed) < 64 << 20, "more than the sockets can hold");
                Event::Text { index: 0, text: "a".repeat(TOKEN) }
            });
            EventStream::new(stream::iter(opening("")).chain(endless))
        }),
        json!({}),
    );
    let mut socket = running.raw(&raw_post(&hi(true))).await;
    soon(socket.read_u8()).await.unwrap();
    // The server shares this thread, so it has had its turn by the time that it answers a probe.
    let mut stalled_at = 0;
    while std::mem::replace(&mut stalled_at, pulled.load(Ordering::Relaxed)) != stalled_at {
        running.get("/healthz").await;
    }
    soon(socket.read_exact(&mut vec![0; stalled_at + TOKEN])).await.unwrap();
    assert!(pulled.load(Ordering::Relaxed) > stalled_at);
}

#[tokio::test]
async fn audio_that_fails_midway_is_cut_and_not_ended() {
    let (backend, mut calls) = fed();
    let running = serve(backend, json!({}));
    let response = running.send(Request::post("/v1/audio/speech"), r#"{"input":"Hi"}"#);
    let feed = soon(calls.recv()).await.unwrap();
    let kind = BlockKind::Media { media_type: "audio/mpeg".into(), url: None };
    send(&feed, [Event::BlockStart { index: 0, kind }, Event::Bytes { index: 0, bytes: "ID3".into() }]);
    let (head, mut body) = response.await.unwrap().into_parts();
    assert_eq!(head.headers["content-type"], "audio/mpeg");
    until(&mut body, "ID3").await;
    drop(feed);
    assert!(soon(body.collect()).await.is_err());
}
