//! What holds for HTTP/1.1, on many streams of one connection.

use h2::{
    RecvStream, SendStream,
    client::{ResponseFuture, SendRequest},
};
use tokio::time;
use tolmach_core::MemoryBudget;

use crate::{tls::Identity, *};

/// One connection to a server of its own.
struct Multiplexed {
    running: Running,
    sender: SendRequest<Bytes>,
    connection: JoinHandle<Result<(), h2::Error>>,
}

impl Multiplexed {
    async fn to(backend: Backend, section: Value) -> Self {
        Self::with_window(65_535, backend, section).await
    }

    /// The client takes this much of each response before it has to be read.
    async fn with_window(bytes: u32, backend: Backend, section: Value) -> Self {
        let identity = Identity::new();
        Self::connect(serve(backend, identity.with(section)), &identity, bytes).await
    }

    async fn connect(running: Running, identity: &Identity, window_bytes: u32) -> Self {
        let socket = identity.connect(&running, &["h2"]).await.unwrap();
        let mut builder = h2::client::Builder::new();
        builder.initial_window_size(window_bytes).initial_connection_window_size(16 << 20);
        let (sender, connection) = builder.handshake(socket).await.unwrap();
        Self { running, sender, connection: tokio::spawn(connection) }
    }

    /// Sends a request's head.
    async fn begin(&self, request: Builder) -> (ResponseFuture, SendStream<Bytes>) {
        let uri = format!("https://localhost{}", request.uri_ref().unwrap());
        let mut sender = soon(self.sender.clone().ready()).await.unwrap();
        sender.send_request(request.uri(uri).body(()).unwrap(), false).unwrap()
    }

    async fn send(&self, request: Builder, body: impl Into<Bytes>) -> ResponseFuture {
        let (response, mut upload) = self.begin(request).await;
        upload.send_data(body.into(), true).unwrap();
        response
    }

    async fn ask(&self, request: Builder, body: impl Into<Bytes>) -> Response<String> {
        whole(self.send(request, body).await).await
    }

    /// Opens a stream whose call has sent `Hel` so far.
    async fn open(&self, calls: &mut mpsc::UnboundedReceiver<Feed>) -> (Feed, RecvStream) {
        let response = self.send(Request::post(CHAT), hi(true)).await;
        let feed = soon(calls.recv()).await.unwrap();
        send(&feed, opening("Hel"));
        (feed, soon(response).await.unwrap().into_body())
    }
}

async fn whole(response: ResponseFuture) -> Response<String> {
    let (head, body) = soon(response).await.unwrap().into_parts();
    Response::from_parts(head, read(body).await.unwrap())
}

async fn read(mut body: RecvStream) -> Result<String, h2::Error> {
    let mut bytes = Vec::new();
    while let Some(data) = soon(body.data()).await.transpose()? {
        body.flow_control().release_capacity(data.len())?;
        bytes.extend(data);
    }
    Ok(String::from_utf8(bytes).unwrap())
}

async fn finished(feed: &Feed, body: RecvStream) {
    finish(feed);
    assert!(read(body).await.unwrap().ends_with("[DONE]\n\n"));
}

/// Moves the clock on by a minute, and lets everything run.
async fn skip_a_minute() {
    time::pause();
    time::advance(Duration::from_secs(60)).await;
    time::resume();
    tokio::task::yield_now().await;
}

#[tokio::test]
async fn bodies_larger_than_every_window_pass_both_ways() {
    let text = &*"é".repeat(1 << 19).leak();
    let client = Multiplexed::to(saying(text), json!({})).await;
    let response = client.ask(Request::post(CHAT), hi(false) + &" ".repeat(5 << 20)).await;
    assert_eq!(parsed(&response)["choices"][0]["message"]["content"], text);
    assert_eq!(response.headers()["content-length"], response.body().len().to_string());
    assert!(response.headers().contains_key("date"));
    let head = client.ask(Request::head("/healthz"), "").await;
    assert_eq!((head.status().as_u16(), &**head.body()), (200, ""));
}

#[tokio::test]
async fn a_refusal_ends_only_its_own_stream() {
    let (backend, mut calls) = fed();
    let client = Multiplexed::to(backend, json!({"max_body_mib": 1})).await;
    let (feed, body) = client.open(&mut calls).await;
    let (declared, _upload) = client.begin(Request::post(CHAT).header("content-length", 1 << 30)).await;
    assert_eq!(whole(declared).await.status(), 413);
    assert_eq!(client.ask(Request::post(CHAT), " ".repeat(4 << 20)).await.status(), 413);
    assert_eq!(client.ask(Request::post(CHAT).header("x", "a".repeat(33 << 10)), "").await.status(), 431);
    assert_eq!(client.ask(Request::post(CHAT).header("origin", "https://a.example"), "").await.status(), 403);
    finished(&feed, body).await;
}

#[tokio::test]
async fn each_stream_takes_a_place_and_stalled_uploads_leave_some_for_other_keys() {
    let keys = ["a", "b"].map(|name| json!({"name": name, "key": name}));
    let client = Multiplexed::to(saying("Hi"), json!({"keys": keys, "max_requests": 16})).await;
    let with_key = |key| Request::post(CHAT).header("x-api-key", key);
    let mut stalled = Vec::new();
    for _ in 0..15 {
        let (response, mut upload) = client.begin(with_key("a")).await;
        upload.send_data(" ".repeat(200 << 10).into(), false).unwrap();
        stalled.push((response, upload));
    }
    soon(async { while !client.ask(with_key("a"), "{").await.body().contains("has its share") {} }).await;
    assert_eq!(client.ask(with_key("b"), hi(false) + &" ".repeat(3 << 20)).await.status(), 200);

    for _ in 0..3 {
        skip_a_minute().await;
    }
    for (response, _upload) in stalled {
        assert_eq!(whole(response).await.status(), 408);
    }
}

#[tokio::test]
async fn a_reset_or_a_closed_connection_drops_the_call() {
    let (backend, mut calls) = fed();
    let client = Multiplexed::to(backend, json!({})).await;
    let (kept, _body) = client.open(&mut calls).await;

    let unanswered = client.send(Request::post(CHAT), hi(false)).await;
    let feed = soon(calls.recv()).await.unwrap();
    drop(unanswered);
    soon(feed.closed()).await;

    let (feed, body) = client.open(&mut calls).await;
    drop(body);
    soon(feed.closed()).await;

    assert!(!kept.is_closed());
    client.connection.abort();
    soon(kept.closed()).await;
}

#[tokio::test]
async fn a_stream_that_is_not_read_holds_up_no_other_and_is_reset_in_the_end() {
    let (backend, mut calls) = fed();
    let client = Multiplexed::to(backend, json!({})).await;
    let (stalled, unread) = client.open(&mut calls).await;
    send(&stalled, [Event::Text { index: 0, text: "a".repeat(1 << 20) }]);
    let (quick, body) = client.open(&mut calls).await;
    finished(&quick, body).await;

    let (patient, body) = client.open(&mut calls).await;
    let mut minutes = 0;
    while !stalled.is_closed() {
        skip_a_minute().await;
        minutes += 1;
        assert!(minutes < 100);
    }
    assert!(minutes >= 5 && read(unread).await.is_err());
    finished(&patient, body).await;
}

#[tokio::test]
async fn small_answers_that_are_not_read_draw_on_the_budget() {
    let memory = MemoryBudget::new(64 << 20);
    let backend = saying("a".repeat(50_000).leak()).memory(memory.clone());
    let client = Multiplexed::with_window(1024, backend, json!({})).await;
    let mut unread = Vec::new();
    for _ in 0..20 {
        unread.push(soon(client.send(Request::post(CHAT), hi(false)).await).await.unwrap());
    }
    assert!(memory.used() >= 20 * 50_000, "{}", memory.used());
    drop(unread);
    soon(async {
        while memory.used() > 0 {
            client.ask(Request::get("/healthz"), "").await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_connection_is_idle_only_when_all_its_streams_have_ended() {
    let (backend, mut calls) = fed();
    let identity = Identity::new();
    let client = Multiplexed::connect(serve_few(backend, identity.with(json!({}))), &identity, 65_535).await;
    let (first, first_body) = client.open(&mut calls).await;
    let (second, second_body) = client.open(&mut calls).await;
    finished(&first, first_body).await;
    let mut newer = Vec::new();
    for _ in 0..20 {
        let mut socket = identity.connect(&client.running, &[]).await.unwrap();
        socket.write_all(b"GET /v1/models HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
        soon(socket.read_u8()).await.unwrap();
        newer.push(socket);
    }
    skip_a_minute().await;
    finished(&second, second_body).await;
    skip_a_minute().await;
    soon(client.connection).await.unwrap().unwrap();
}

#[tokio::test]
async fn shutdown_lets_streams_finish_and_sends_new_requests_elsewhere() {
    let (backend, mut calls) = fed();
    let client = Multiplexed::to(backend, json!({})).await;
    let (feed, body) = client.open(&mut calls).await;
    let Multiplexed { running, sender, .. } = client;
    running.stop.send(()).unwrap();
    let probe = async || {
        let request = Request::get("https://localhost/readyz").body(()).unwrap();
        sender.clone().ready().await?.send_request(request, true)?.0.await
    };
    soon(async { while probe().await.is_ok() {} }).await;
    assert!(!running.task.is_finished());
    send(&feed, [Event::Text { index: 0, text: "a".repeat(1 << 20) }]);
    finished(&feed, body).await;
    soon(running.task).await.unwrap();
}

#[tokio::test]
async fn a_stream_that_outlasts_the_shutdown_is_cut_and_its_call_dropped() {
    let (backend, mut calls) = fed();
    let client = Multiplexed::to(backend, json!({"shutdown_timeout": 0.05})).await;
    let (feed, body) = client.open(&mut calls).await;
    client.running.stop.send(()).unwrap();
    soon(client.running.task).await.unwrap();
    assert!(feed.is_closed() && read(body).await.is_err());
}
