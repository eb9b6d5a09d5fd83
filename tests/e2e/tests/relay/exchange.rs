//! The vendor gets what the client sent, and the client what the vendor sent.

use std::sync::Arc;

use http::Request;
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tolmach::{FnProvider, Job, text_events};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply, Turn};

use crate::{CHAT, GEMINI, Gateway, MESSAGES, WIRES, events, last_body, merged, parsed, question, warnings};

/// A turn whose every event has a new field, and which has an event of a new kind.
fn tomorrows_events(wire: &str) -> String {
    let turn = Turn { reasoning: Some(("Hm.".into(), "c2ln".into())), ..Turn::text("Hello there") };
    let stream = String::from_utf8(turn.call("c1", "look", json!({})).chunks(wire).1.concat()).unwrap();
    let stream = stream.replace("data: {", r#"data: {"mood":[1e400,12345678901234567890123],"#);
    let (first, rest) = stream.split_once("\n\n").unwrap();
    format!("{first}\n\nevent: aside\ndata: {{\"type\":\"aside\"}}\n\n{rest}")
}

#[tokio::test]
async fn fields_and_events_that_a_vendor_invents_arrive_both_ways() {
    for (wire, path) in WIRES {
        let answer = tomorrows_events(wire);
        let vendor = MockVendor::replying([Reply::sse().chunk(answer.clone())]);
        let novelty = r#""novelty":{"b":1.0,"a":12345678901234567890123,"escaped":"\u00e9"}"#;
        let asked = question(path).to_string().replace(r#""role":"user""#, r#""role":"user","tone":null"#);
        let asked = asked.replacen('{', &format!("{{{novelty},"), 1);

        let response = Gateway::of(wire, &vendor).await.post(path, &asked).await;
        assert_eq!((response.body(), warnings(&response)), (&answer, String::new()), "{wire}");
        let sent = String::from_utf8(vendor.received()[0].body.to_vec()).unwrap();
        let sent = sent.replace(r#","stream_options":{"include_usage":true}"#, "");
        assert_eq!(sent, asked.replace(r#""model":"r""#, r#""model":"m""#), "{wire}");
    }
}

#[tokio::test]
async fn a_token_reaches_the_client_while_the_vendor_is_silent() {
    for (wire, path) in WIRES {
        let go_on = Arc::new(Notify::new());
        let (_, mut chunks) = Turn::text("Hello").chunks(wire);
        let end = chunks.pop().unwrap();
        let vendor = MockVendor::replying([Reply::sse().chunk(chunks.concat()).wait_for(go_on.clone()).chunk(end)]);
        let gateway = Gateway::of(wire, &vendor).await;

        let mut body = gateway.open(Request::post(path), question(path).to_string()).await.into_body();
        let mut seen = Vec::new();
        while !String::from_utf8_lossy(&seen).contains("Hello") {
            seen.extend(body.frame().await.unwrap().unwrap().into_data().unwrap());
        }
        drop(body);
        vendor.all_closed().await;
    }
}

#[tokio::test]
async fn usage_is_counted_and_only_a_client_that_asked_gets_its_chunk() {
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}});
    let finish = json!({"choices": [{"index": 0, "delta": {"content": "Hi"}, "finish_reason": "stop"}]});
    let expected = [finish.clone(), usage.clone()];
    let vendor = MockVendor::start(move |_| Reply::sse().data(&finish).data(&usage).data("[DONE]"));
    let gateway = Gateway::of("openai", &vendor).await;

    assert_eq!(events(gateway.post(CHAT, question(CHAT)).await.body()), expected[..1]);
    assert_eq!(last_body(&vendor)["stream_options"], json!({"include_usage": true}));
    let asking = merged(question(CHAT), json!({"stream_options": {"include_usage": true}}));
    assert_eq!(events(gateway.post(CHAT, asking).await.body()), expected);
    let metrics = gateway.send(Request::get("/metrics"), "").await;
    assert!(metrics.body().contains(r#"tolmach_tokens_total{provider="p0",kind="input"} 14"#), "{}", metrics.body());
}

#[tokio::test]
async fn only_the_protocols_headers_pass_and_the_key_is_scrubbed() {
    let reply = Turn::text(format!("It is {CANARY_KEY}.")).on("anthropic");
    let reply = reply.header("anthropic-ratelimit-tokens-remaining", "9").header("request-id", "req_vendor");
    let vendor = MockVendor::replying([reply.header("set-cookie", "a=b").header("anthropic-organization-id", "o")]);
    let request = Request::post(MESSAGES).header("anthropic-beta", "one").header("anthropic-beta", "two");
    let request = request.header("x-api-key", "the client's").header("cookie", "c=d").header("x-request-id", "mine");
    let response = Gateway::of("anthropic", &vendor).await.send(request, question(MESSAGES).to_string()).await;

    let sent = &vendor.received()[0];
    let sent = ["anthropic-beta", "x-api-key", "cookie", "x-request-id"].map(|name| sent.header(name));
    assert_eq!(sent, [Some("one,two"), Some(CANARY_KEY), None, None]);
    let names = ["anthropic-ratelimit-tokens-remaining", "request-id", "x-request-id", "set-cookie"];
    let got = names.map(|name| response.headers().get(name).map(|value| value.to_str().unwrap()));
    assert_eq!(got, [Some("9"), Some("req_vendor"), Some("mine"), None]);
    assert!(!response.headers().contains_key("anthropic-organization-id"));
    assert!(response.body().contains("It is ***") && !response.body().contains(CANARY_KEY), "{}", response.body());
}

#[tokio::test]
async fn the_grant_holds() {
    let vendor = MockVendor::start(|_| Turn::text("Hi").on("anthropic"));
    let narrow = json!({"allow": {"text": ["POST /elsewhere"]}});
    let response = Gateway::over(&[("anthropic", &vendor)], narrow).await.post(MESSAGES, question(MESSAGES)).await;
    assert_eq!((response.status().as_u16(), vendor.received().len()), (502, 0));

    // A stranger's adapter has only what the operator lists.
    let allow = json!({"text": ["POST /v1/messages"]});
    let file = tempfile::NamedTempFile::new().unwrap();
    let bundled = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "anthropic").unwrap();
    std::fs::write(&file, bundled.component).unwrap();
    let stranger = json!({"path": file.path(), "allow": allow, "headers": ["anthropic-version"]});
    let provider = json!({"type": "stranger", "base_url": vendor.url(), "default_model": "m"});
    let config = json!({"adapters": {"stranger": stranger}, "providers": {"r": provider}});
    let gateway = Gateway::serve(tolmach_tests::host(config, "").await);
    let request = Request::post(MESSAGES).header("anthropic-beta", "one");
    let response = gateway.send(request, question(MESSAGES).to_string()).await;
    assert_eq!(vendor.received()[0].header("anthropic-beta"), None);
    assert!(warnings(&response).contains("the header `anthropic-beta` was left out"));
}

#[tokio::test]
async fn the_vendor_can_read_no_other_model_than_the_host_did() {
    let vendor = MockVendor::start(|_| Turn::text("Hi").on("gemini"));
    let gateway = Gateway::over(&[("openai", &vendor)], json!({})).await;
    let bodies = [
        (r#"{"model":"r","messages":[],"model":"dear"}"#, "has `model` twice"),
        (r#"{"model":"r","messages":[],"mod\u0065l":"dear"}"#, "has `model` twice"),
        (r#"{"model":"r","messages":[],"MODEL":"dear"}"#, "must be written `model`"),
        (r#"{"model":"r","messages":[],"ſtream":true}"#, "must be written `stream`"),
        (r#"{"model":"r","messages":[],"messages":[]}"#, "has `messages` twice"),
    ];
    for (body, why) in bodies {
        let response = gateway.post(CHAT, body).await;
        assert!(response.status() == 400 && response.body().contains(why), "{body}: {response:?}");
    }
    assert!(vendor.received().is_empty());

    let gateway = Gateway::of("gemini", &vendor).await;
    gateway.post(GEMINI, merged(question(GEMINI), json!({"model": "models/dear"}))).await;
    assert_eq!(last_body(&vendor)["model"], "models/m");
    gateway.post("/v1beta/models/r:batchEmbedContents", json!({"requests": [{"model": "models/dear"}]})).await;
    let model = last_body(&vendor)["requests"][0]["model"].as_str().unwrap().to_owned();
    assert_eq!(vendor.received()[1].target, format!("/{model}:batchEmbedContents"));
}

#[tokio::test]
async fn a_vendor_that_ignores_stream_is_answered_for_in_the_form_that_was_asked() {
    let whole = json!({"choices": [{"message": {"role": "assistant", "content": "Hello"}, "finish_reason": "stop"}]});
    let vendor = MockVendor::replying([Reply::json(200, whole), Turn::text("Hello").on("openai")]);
    let gateway = Gateway::of("openai", &vendor).await;
    let chunks = events(gateway.post(CHAT, question(CHAT)).await.body());
    let text: String = chunks.iter().filter_map(|chunk| chunk["choices"][0]["delta"]["content"].as_str()).collect();
    assert_eq!(text, "Hello");
    let response = gateway.post(CHAT, merged(question(CHAT), json!({"stream": false}))).await;
    assert_eq!(parsed(&response)["choices"][0]["message"]["content"], "Hello");
}

#[tokio::test]
async fn a_count_is_the_vendors_own_or_else_an_estimate() {
    let counted = json!({"input_tokens": 12, "context_management": {"original_input_tokens": 40}});
    let vendor = MockVendor::replying([Reply::json(200, &counted), Reply::status(405), Reply::status(405)]);
    let gateway = Gateway::of("anthropic", &vendor).await;
    let count = async || parsed(&gateway.post("/v1/messages/count_tokens", question(MESSAGES)).await);
    assert_eq!(count().await, counted);
    assert_eq!(count().await["estimated"], true);

    let other_wire = MockVendor::replying([]);
    let gateway = Gateway::of("openai", &other_wire).await;
    let estimate = parsed(&gateway.post("/v1/responses/input_tokens", question(crate::RESPONSES)).await);
    assert_eq!((&estimate["estimated"], other_wire.received().len()), (&Value::Bool(true), 0));
}

#[tokio::test]
async fn an_embedders_provider_and_classifier_see_the_job() {
    let echo = FnProvider::new("own", |job, _| match job {
        Job::Text(request) => text_events("own", request.messages[0].text()),
        _ => unreachable!(),
    });
    let vendor = MockVendor::start(|_| Turn::text("From the vendor").on("openai"));
    let config = json!({
        "providers": {"far": tolmach_tests::provider("openai"), "own": {"rank": 1}},
        "routes": {"r": {"providers": ["far", "own"], "strategy": "capability_tier"}},
    });
    let near_only =
        |job: &Job| tolmach::router::Tier { rank: (job.rough_tokens() > 0).then_some(1), ..Default::default() };
    let builder = tolmach_tests::builder().provider("own", echo).router(|it| it.classifier(near_only));
    let gateway = Gateway::serve(builder.build(tolmach_tests::config(config, &vendor.url())).await.unwrap());

    assert!(gateway.post(CHAT, question(CHAT)).await.body().contains(r#""content":"Hi""#));
    let unreadable = gateway.post(CHAT, merged(question(CHAT), json!({"n": 2}))).await;
    assert_eq!((unreadable.status().as_u16(), vendor.received().len()), (400, 0));
}
