//! What one model, one caller or our own shortage can do to a provider's health.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpStream;
use tolmach::{Answer, ErrorCode, Host, Provider, Request, Result, router::BreakerState};
use tolmach_mock::{MockVendor, Reply, openai};
use tolmach_tests::{builder, config, host_of, host_with};

use crate::gateway::{CHAT, Gateway, chat, entry, limited, read_until, write};

/// More failures than open a breaker.
const MANY: usize = 12;

async fn ask(host: &Host, model: &str, prompt: &str) -> Result<Answer> {
    host.generate(Request::prompt(prompt).model(model)).answer().await
}

fn assert_healthy(host: &Host) {
    let status = host.router().status().remove(0);
    assert_eq!((status.breaker, status.wait, status.models), (BreakerState::Closed, None, Vec::new()));
}

fn by_model() -> MockVendor {
    MockVendor::start(|request| match request.json()["model"].as_str().unwrap() {
        "limited" => openai::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after", "2700"),
        "spent" => openai::error(429, "rate_limit_exceeded", "Limit reached on tokens per day."),
        "broken" => openai::error(500, "server_error", "It broke."),
        "slow" => Reply::sse().data(openai::text("Hel")).stall(),
        _ => openai::streamed(&["ok"]),
    })
}

#[tokio::test]
async fn g50_one_models_failures_leave_the_others_alone() {
    let vendor = by_model();
    let host = host_of("openai", &vendor.url()).await;
    for model in ["p/limited", "p/spent", "p/broken"] {
        for _ in 0..MANY {
            ask(&host, model, "Hi").await.unwrap_err();
        }
    }
    assert_eq!(ask(&host, "p", "Hi").await.unwrap().text(), "ok");
    let status = host.router().status().remove(0);
    assert_eq!((status.breaker, status.wait), (BreakerState::Closed, None));
    let models: Vec<_> = status.models.iter().map(|it| (&*it.name, it.breaker.as_str(), it.wait.is_some())).collect();
    assert_eq!(models, [("broken", "open", false), ("limited", "closed", true), ("spent", "open", false)]);
}

#[tokio::test]
async fn g50_also_when_relayed() {
    let vendor = by_model();
    let gateway = Gateway::start(json!({"p": entry("openai")}), &vendor).await;
    for (model, status) in [("p/limited", 429), ("p/limited", 429), ("p", 200)] {
        assert!(gateway.ask(CHAT, &chat(model)).await.starts_with(&format!("HTTP/1.1 {status}")));
    }
    assert_eq!(vendor.received().len(), 2);
}

#[tokio::test]
async fn g51_a_refusal_of_one_request_rests_nothing() {
    let refusals = [
        (403, "permission_error", "m requires moderation, and your input was flagged.", ErrorCode::Auth),
        (400, "invalid_request_error", "Unknown role 'invalid api key'.", ErrorCode::Auth),
        (400, "invalid_request_error", "Unknown role 'credit balance is too low'.", ErrorCode::Quota),
        (400, "invalid_request_error", "Unknown role 'model not found'.", ErrorCode::ModelNotFound),
        (402, "", "This request requires more credits, or fewer max_tokens.", ErrorCode::Quota),
        (404, "not_found_error", "No file 'model m' exists.", ErrorCode::ModelNotFound),
    ];
    let vendor = MockVendor::replying(refusals.map(|(status, code, message, _)| openai::error(status, code, message)));
    let host = host_of("openai", &vendor.url()).await;
    for (.., code) in refusals {
        assert_eq!(ask(&host, "p", "Hi").await.unwrap_err().code, code);
        assert_healthy(&host);
    }
}

#[tokio::test]
async fn g52_a_large_input_opens_no_breaker() {
    let vendor = MockVendor::start(|_| openai::error(500, "server_error", "It broke."));
    for (limits, code) in [(json!({}), ErrorCode::Unavailable), (json!({"memory_mib": 2}), ErrorCode::MemoryExceeded)] {
        let host = host_with("openai", &vendor.url(), json!({"limits": limits, "breaker": {"min_failures": 1}})).await;
        assert_eq!(ask(&host, "p", &"word ".repeat(400_000)).await.unwrap_err().code, code);
        assert_healthy(&host);
    }
}

#[tokio::test]
async fn g52_a_dead_pooled_connection_opens_no_breaker() {
    let whole = || Reply::json(200, json!({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]}));
    let vendor = MockVendor::replying([whole(), Reply::reset(), whole()]);
    let host = host_with("openai", &vendor.url(), json!({"max_retries": 1, "breaker": {"min_failures": 1}})).await;
    let ask = || host.generate(Request { stream: false, ..Request::prompt("Hi") }).answer();
    ask().await.unwrap();
    let attempts = ask().await.unwrap().attempts;
    assert!(attempts[0].message.as_ref().unwrap().starts_with("a pooled connection"), "{attempts:?}");
    assert_healthy(&host);
}

#[tokio::test]
async fn g52_a_pooled_connection_that_falls_silent_is_blamed_once() {
    let whole = || Reply::json(200, json!({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]}));
    let vendor = MockVendor::replying([whole(), Reply::silence(), whole(), Reply::silence()]);
    let breaker = json!({"min_failures": 1, "failure_rate": 0.001});
    let settings = json!({"max_retries": 0, "timeouts": {"first_token": 2}, "breaker": breaker});
    let host = host_with("openai", &vendor.url(), settings).await;
    let ask = || host.generate(Request { stream: false, ..Request::prompt("Hi") }).answer();
    let pooled_and_silent = async || {
        ask().await.unwrap();
        assert_eq!(ask().await.unwrap_err().code, ErrorCode::Timeout);
    };
    pooled_and_silent().await;
    assert_healthy(&host);
    pooled_and_silent().await;
    assert_eq!(host.router().status()[0].breaker, BreakerState::Open);
}

#[tokio::test]
async fn g53_our_lack_of_files_opens_no_breaker() {
    const FILES: usize = 64;
    let vendor = by_model();
    let mut provider = entry("openai");
    provider["max_retries"] = 0.into();
    provider["breaker"] = json!({"min_failures": 1, "failure_rate": 0.001});
    let gateway = Gateway::run(limited(&format!("-n {FILES}")), json!({"p": provider}), &vendor).await;

    // Each stream holds two files, and each idle connection one, until a call finds none left.
    let mut slow = chat("p/slow");
    slow["stream"] = true.into();
    let mut sockets = Vec::new();
    for _ in 0..FILES / 2 {
        let mut socket = TcpStream::connect(&gateway.address).await.unwrap();
        write(&mut socket, "/healthz", &Value::Null, "keep-alive").await;
        read_until(&mut socket, "ok\n").await;
        sockets.push(socket);
    }
    for socket in &mut sockets {
        write(socket, CHAT, &slow, "keep-alive").await;
        if read_until(socket, "}").await.contains("this process can't open another connection") {
            write(socket, "/metrics", &Value::Null, "keep-alive").await;
            assert!(read_until(socket, "# EOF").await.contains(r#"breaker_state{provider="p",state="closed"} 1"#));
            return;
        }
    }
    panic!("the files never ran out");
}

#[tokio::test]
async fn g54_evidence_about_the_provider_holds_for_every_model() {
    for (status, code) in [(401, "invalid_api_key"), (400, "API_KEY_INVALID"), (429, "insufficient_quota")] {
        let vendor = MockVendor::replying([openai::error(status, code, "No.")]);
        let host = host_of("openai", &vendor.url()).await;
        ask(&host, "p/other", "Hi").await.unwrap_err();
        assert_eq!(host.router().status()[0].breaker, BreakerState::Open, "{code}");
    }

    // A port that is ours, and on which nothing listens.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let host = host_of("openai", &format!("http://{}", closed.local_addr().unwrap())).await;
    for model in 0..MANY {
        ask(&host, &format!("p/{model}"), "Hi").await.unwrap_err();
    }
    assert_eq!(host.router().status()[0].breaker, BreakerState::Open);
}

#[tokio::test]
async fn g55_a_reload_keeps_waits_breakers_and_counts() {
    let vendor = by_model();
    let builder = builder();
    let load = async |key: &str| {
        let mut provider = tolmach_tests::provider("openai");
        provider["api_key"] = key.into();
        provider["rate"] = json!({"concurrent": 1, "queue": 0});
        builder.clone().build(config(json!({"providers": {"p": provider}}), &vendor.url())).await.unwrap()
    };
    let before = load("one key").await;
    for model in ["p/broken"; MANY].into_iter().chain(["p/limited"]) {
        ask(&before, model, "Hi").await.unwrap_err();
    }
    let mut open = before.generate(Request::prompt("Hi").model("p/slow"));
    open.next().await.unwrap();

    let after = load("one key").await;
    drop(before);
    let models = after.router().status().remove(0).models;
    assert_ne!(models[0].breaker, BreakerState::Closed);
    assert!(models[1].wait.unwrap() > Duration::from_secs(2000));
    assert_eq!(ask(&after, "p", "Hi").await.unwrap_err().message, "p is at its limit, and its queue is full");
    assert_healthy(&load("another key").await);
    drop(open);
    ask(&after, "p", "Hi").await.unwrap();
}
