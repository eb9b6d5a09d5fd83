use std::thread;

use tokio::runtime;
use tolmach_core::{Attempt, Done, ErrorCode, SandboxReport, Usage};
use tolmach_server::Breaker;

use crate::*;

#[tokio::test]
async fn metrics_count_every_attempt_under_bounded_labels() {
    let usage = Usage { input_tokens: Some(7), output_tokens: Some(2), ..Usage::default() };
    let sandbox = Some(SandboxReport { fuel: 900, denials: vec!["GET /keys".into()], ..SandboxReport::default() });
    let attempts = vec![
        Attempt { provider: "a\"".into(), code: Some(ErrorCode::Denied), sandbox, ..Attempt::default() },
        Attempt { provider: "p".into(), usage, ..Attempt::default() },
    ];
    let done = Event::Done(Box::new(Done { finish: FinishReason::Stop.into(), attempts }));
    let backend = answering(move |_, _| [&opening("Hi")[..], &[Event::block_end(0), done.clone()]].concat());
    let running = serve(backend.breakers(|| vec![Breaker { provider: "p".into(), state: "open" }]), json!({}));
    running.post(CHAT, hi(true)).await;
    running.post(CHAT, hi(false)).await;
    running.get("/chosen-by-a-client").await;

    let metrics = running.get("/metrics").await.into_body();
    for line in [
        r#"tolmach_requests_total{endpoint="/v1/chat/completions",status="200",outcome="ok"} 2"#,
        r#"tolmach_requests_total{endpoint="unknown",status="404",outcome="unknown_path"} 1"#,
        r#"tolmach_attempts_total{provider="a\"",outcome="denied"} 2"#,
        r#"tolmach_time_to_first_token_seconds_count{provider="p"} 2"#,
        r#"tolmach_tokens_total{provider="p",kind="input"} 14"#,
        r#"tolmach_fuel_total{provider="a\""} 1800"#,
        r#"tolmach_denials_total{provider="a\""} 2"#,
        r#"tolmach_breaker_state{provider="p",state="open"} 1"#,
        r#"tolmach_breaker_state{provider="p",state="closed"} 0"#,
    ] {
        assert!(metrics.lines().any(|other| other == line), "{line} is not in\n{metrics}");
    }
    assert!(!metrics.contains("chosen") && metrics.ends_with("# EOF\n"));
}

#[tokio::test]
async fn the_usage_of_a_dropped_call_is_counted() {
    let (backend, mut calls) = fed();
    let running = serve(backend, json!({}));
    let (feed, mut body) = running.open(&mut calls).await;
    let usage = Event::Usage(Box::new(Usage { input_tokens: Some(7), ..Usage::default() }));
    send(&feed, [usage, Event::Text { index: 0, text: "lo!".into() }]);
    until(&mut body, "lo!").await;
    drop(body);
    soon(feed.closed()).await;
    let metrics = running.get("/metrics").await.into_body();
    assert!(metrics.contains(r#"outcome="client_left"} 1"#) && metrics.contains(r#"kind="input"} 7"#), "{metrics}");
}

#[tokio::test]
async fn a_plain_request_id_is_kept_and_any_other_is_replaced() {
    let running = serve(saying("Hi"), json!({}));
    for (given, start) in [("lb-123", "lb-123"), ("a \"b\"", "req_")] {
        let response = running.ask(Request::post(CHAT).header("x-request-id", given), hi(false)).await;
        assert!(response.headers()["x-request-id"].to_str().unwrap().starts_with(start));
    }
}

#[tokio::test]
async fn a_reload_changes_new_requests_and_drops_no_stream() {
    let (backend, mut calls) = fed();
    let running = serve(backend, json!({}));
    let (feed, body) = running.open(&mut calls).await;
    running.server.reload(saying("Newer"), config(json!({"keys": [{"name": "ci", "key": "k"}]}))).unwrap();
    assert_eq!(running.post(CHAT, hi(false)).await.status(), 401);
    assert!(running.ask(Request::post(CHAT).header("x-api-key", "k"), hi(false)).await.body().contains("Newer"));
    finish(&feed);
    assert!(rest(body).await.contains("[DONE]"));
}

#[tokio::test]
async fn shutdown_closes_the_port_and_idle_connections_and_waits_for_streams() {
    let (backend, mut calls) = fed();
    let running = serve(backend, json!({"header_timeout": 3600}));
    let idle = running.raw("").await;
    let (feed, body) = running.open(&mut calls).await;
    running.server.drain();
    assert_eq!(
        (running.get("/readyz").await.status().as_u16(), running.get("/healthz").await.status().as_u16()),
        (503, 200)
    );

    running.stop.send(()).unwrap();
    until_closed(idle).await;
    assert!(!running.task.is_finished());
    finish(&feed);
    assert!(rest(body).await.contains("[DONE]"));
    soon(running.task).await.unwrap();
}

#[tokio::test]
async fn a_stream_that_outlasts_the_shutdown_is_cut_and_not_ended() {
    let (backend, mut calls) = fed();
    let running = serve(backend, json!({"shutdown_timeout": 0.05}));
    let (feed, body) = running.open(&mut calls).await;
    running.stop.send(()).unwrap();
    soon(running.task).await.unwrap();
    assert!(feed.is_closed() && soon(body.collect()).await.is_err());
}

#[tokio::test]
async fn connections_are_spread_over_the_runtimes_and_finish_at_shutdown() {
    let runtime_named = |name: &str| {
        let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let handle = runtime.handle().clone();
        thread::Builder::new().name(name.into()).spawn(move || runtime.block_on(std::future::pending::<()>())).unwrap();
        handle
    };
    let (calls, mut feeds) = mpsc::unbounded_channel();
    let backend = answering(move |_, _| {
        let (feed, mut events) = mpsc::unbounded_channel();
        send(&feed, opening(thread::current().name().unwrap()));
        calls.send(feed).unwrap();
        EventStream::new(stream::poll_fn(move |context| events.poll_recv(context)))
    });
    let running = serve_over(vec![runtime_named("left"), runtime_named("right")], backend, json!({}));
    let mut bodies = Vec::new();
    for thread in ["left", "right", "left", "right"] {
        let mut body = running.send(Request::post(CHAT), hi(true)).await.unwrap().into_body();
        until(&mut body, thread).await;
        bodies.push(body);
    }

    running.stop.send(()).unwrap();
    for body in bodies {
        finish(&feeds.recv().await.unwrap());
        assert!(rest(body).await.contains("[DONE]"));
    }
    soon(running.task).await.unwrap();
}
