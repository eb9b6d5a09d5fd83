//! Work that costs money is not repeated, cut short or left out of the accounts.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use serde_json::{Value, json};
use tolmach::{Abandoned, CallOptions, EmbeddingRequest, ErrorCode, Job, Provider, Request};
use tolmach_mock::{MockVendor, Reply, Turn, openai};
use tolmach_tests::{host, host_with};

use crate::gateway::{CHAT, Gateway, chat, entry, read_until};

/// A client of the first is relayed, and one of the second is translated for.
const WIRES: [&str; 2] = ["openai", "anthropic"];

fn streamed_chat(model: &str) -> Value {
    let mut body = chat(model);
    body["stream"] = true.into();
    body
}

#[tokio::test]
async fn g56_a_job_that_may_be_done_is_sent_once() {
    let vendor = MockVendor::start(|request| match request.json()["model"].as_str().unwrap_or_default() {
        "late" => Reply::silence(),
        "cut" => Reply::json(200, r#"{"data":[{"b64_json":"AAAA"#).cut(),
        "gateway" => Reply::status(504),
        "down" => Reply::status(503),
        _ => Reply::reset(),
    });
    let mut hasty = entry("openai");
    hasty["timeouts"] = json!({"first_token": 3});
    let providers =
        json!({"p": entry("openai"), "hasty": hasty, "other": entry("anthropic"), "queue": entry("ai-horde")});
    let gateway = Gateway::start(providers, &vendor).await;
    let cases = [
        ("/v1/images/generations", json!({"model": "p/cut", "prompt": "A fox"})),
        ("/v1/images/generations", json!({"model": "queue", "prompt": "A fox"})),
        ("/v1/audio/speech", json!({"model": "p", "input": "Hi", "voice": "v"})),
        (CHAT, chat("hasty/late")),
        (CHAT, chat("other/cut")),
        (CHAT, streamed_chat("queue")),
        (CHAT, chat("p/gateway")),
    ];
    for (path, body) in cases {
        vendor.forget();
        let response = gateway.ask(path, &body).await;
        assert!(response.contains("x-should-retry: false"), "{body}: {response}");
        assert_eq!(vendor.received().len(), 1, "{body}");
    }
    for body in [chat("p/down"), streamed_chat("p/cut")] {
        vendor.forget();
        gateway.ask(CHAT, &body).await;
        assert_eq!(vendor.received().len(), 3, "{body}");
    }
}

#[tokio::test]
async fn g57_a_split_request_waits_out_a_429_and_keeps_its_parts() {
    let requests = AtomicUsize::new(0);
    let vendor = MockVendor::start(move |request| {
        if requests.fetch_add(1, Ordering::Relaxed) % 2 == 1 {
            return openai::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after-ms", "20");
        }
        let number: f32 = request.json()["input"][0].as_str().unwrap().parse().unwrap();
        Reply::json(200, json!({"data": [{"embedding": [number]}], "usage": {"prompt_tokens": 10}}))
    });
    let mut provider = entry("openai");
    provider["options"] = json!({"embedding_batch": 1});
    let inputs = ["1", "2", "3", "4", "5"];
    let host = host(json!({"providers": {"p": provider}}), &vendor.url()).await;
    let answer = host.embed(EmbeddingRequest::new(inputs)).answer().await.unwrap();
    assert_eq!(answer.embeddings, [[1.0], [2.0], [3.0], [4.0], [5.0]]);
    assert_eq!((answer.usage.input_tokens, vendor.received().len()), (Some(50), 9));
    assert!(answer.attempts.iter().all(|attempt| attempt.usage.input_tokens == Some(10) && !attempt.estimated));

    let gateway = Gateway::start(json!({"p": provider}), &vendor).await;
    let response = gateway.ask("/v1/embeddings", &json!({"model": "p", "input": inputs})).await;
    let body: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).expect(&response);
    let numbers: Vec<_> =
        body["data"].as_array().expect(&response).iter().map(|it| it["embedding"][0].as_f64()).collect();
    assert_eq!(numbers, [1.0, 2.0, 3.0, 4.0, 5.0].map(Some));
    assert_eq!((&body["usage"]["prompt_tokens"], vendor.received().len()), (&json!(50), 19));
}

#[tokio::test]
async fn g58_a_model_with_tools_may_be_silent_as_long_as_one_that_reasons() {
    for wire in WIRES {
        let vendor = MockVendor::start(move |_| Turn::text("Let me write that.").unfinished_on(wire).stall());
        let mut provider = entry(wire);
        provider["timeouts"] = json!({"idle": 0.5, "first_token": 3});
        let gateway = Gateway::start(json!({"p": provider}), &vendor).await;
        let mut body = streamed_chat("p");
        assert!(gateway.ask(CHAT, &body).await.contains("the answer stalled for 500ms"));
        body["tools"] = json!([{"type": "function", "function": {"name": "write", "parameters": {"type": "object"}}}]);
        assert!(gateway.ask(CHAT, &body).await.contains("a model with tools was silent for 3s"));
    }
}

#[tokio::test]
async fn g59_a_cut_or_abandoned_call_is_in_the_log_and_the_metrics() {
    let text = "word".repeat(100);
    for wire in WIRES {
        let opening = || Turn::text(format!("{text}END!")).unfinished_on(wire);
        let vendor = MockVendor::replying([opening().cut(), opening().stall()]);
        let mut provider = entry(wire);
        provider["models"] = json!({"m": {"prices": {"input": 0, "output": 1_000_000}}});
        let mut gateway = Gateway::start(json!({"p": provider}), &vendor).await;
        gateway.ask(CHAT, &streamed_chat("p")).await;
        read_until(&mut gateway.send(CHAT, &streamed_chat("p")).await, "!").await;
        for outcome in ["unavailable", "client_left"] {
            let line = gateway.logged().await;
            assert_eq!((&line["outcome"], &line["estimated"]), (&json!(outcome), &json!(true)), "{line}");
            assert_eq!((&line["output_tokens"], &line["cost_usd"]), (&json!(101), &json!(101.0)), "{line}");
            assert!(line["input_tokens"].as_u64().unwrap() > 0);
        }
        let metrics = gateway.ask("/metrics", &Value::Null).await;
        assert!(metrics.contains(r#"tolmach_estimated_tokens_total{provider="p",kind="output"} 202"#), "{metrics}");
    }
}

#[tokio::test]
async fn g59_an_abandoned_call_is_in_the_attempts_and_the_rate_limit() {
    let vendor = MockVendor::start(|_| Reply::sse().data(openai::text(&"word".repeat(100))).stall());
    let host = host_with("openai", &vendor.url(), json!({"rate": {"tokens_per_minute": 100, "queue": 0}})).await;
    let abandoned = Abandoned::default();
    let options = CallOptions { abandoned: Some(abandoned.clone()), ..CallOptions::default() };
    let mut events = host.call(Job::Text(Request::prompt("Count on")), options);
    while !events.next().await.unwrap().is_content() {}
    drop(events);

    let [attempt] = &abandoned.take()[..] else { panic!("one attempt was made") };
    assert_eq!((attempt.code, attempt.estimated), (Some(ErrorCode::Cancelled), true));
    assert_eq!((attempt.usage.input_tokens, attempt.usage.output_tokens), (Some(2), Some(100)));
    let refused = host.generate(Request::prompt("Hi")).answer().await.unwrap_err();
    assert_eq!((refused.code, refused.retry_after), (ErrorCode::RateLimit, Some(Duration::from_secs(1))));
}
