//! Gemini and Claude on Vertex AI, with a token as the key.

use serde_json::{Value, json};
use tolmach::{CallOptions, Provider, Request};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply, Turn};
use tolmach_tests::host_with;

use crate::{GEMINI, Gateway, MESSAGES, WIRES, last_body, merged, parsed, question};

const PUBLISHERS: &str = "/v1/projects/my-project/locations/us-east5/publishers";

fn located() -> Value {
    json!({"options": {"project": "my-project", "location": "us-east5"}, "default_model": "m@20261001"})
}

#[tokio::test]
async fn every_dialect_reaches_both_publishers_and_their_own_is_relayed() {
    for (provider_type, wire, own_path, target) in [
        ("vertex", "gemini", GEMINI, "google/models/m@20261001:streamGenerateContent?alt=sse"),
        ("vertex-anthropic", "anthropic", MESSAGES, "anthropic/models/m@20261001:streamRawPredict"),
    ] {
        let vendor = MockVendor::start(move |_| Turn::text("Hei").on(wire));
        let gateway = Gateway::over(&[(provider_type, &vendor)], located()).await;
        for (_, path) in WIRES {
            let own = if path == own_path { json!({"novelty": 1}) } else { json!({}) };
            let response = gateway.post(path, merged(question(path), own.clone())).await;
            assert!(response.status() == 200 && response.body().contains("Hei"), "{path}: {response:?}");
            let request = vendor.received().pop().unwrap();
            assert_eq!(request.target, format!("{PUBLISHERS}/{target}"));
            assert_eq!(request.header("authorization").unwrap(), format!("Bearer {CANARY_KEY}"));
            assert_eq!(request.header("anthropic-version"), None);
            let body = request.json();
            assert_eq!((&body["novelty"], body.get("model")), (&own["novelty"], None));
            assert_eq!(body["anthropic_version"].as_str(), (wire == "anthropic").then_some("vertex-2023-10-16"));
        }
    }
}

#[tokio::test]
async fn claudes_tokens_are_counted_with_the_model_in_the_body() {
    let vendor = MockVendor::start(|_| Reply::json(200, json!({"input_tokens": 7})));
    let host = host_with("vertex-anthropic", &vendor.url(), located()).await;
    assert_eq!(host.count_tokens(Request::prompt("Hi"), CallOptions::default()).await.unwrap().tokens, 7);
    let gateway = Gateway::over(&[("vertex-anthropic", &vendor)], located()).await;
    let count = json!({"model": "r", "messages": [{"role": "user", "content": "Hi"}]});
    assert_eq!(parsed(&gateway.post("/v1/messages/count_tokens", count).await)["input_tokens"], 7);
    assert_eq!(vendor.received().len(), 2);
    for request in vendor.received() {
        assert_eq!(request.target, format!("{PUBLISHERS}/anthropic/models/count-tokens:rawPredict"));
        assert_eq!(request.json()["model"], "m@20261001");
    }
}

#[tokio::test]
async fn geminis_tokens_are_counted_in_the_flat_form() {
    let vendor = MockVendor::start(|_| Reply::json(200, json!({"totalTokens": 7})));
    let host = host_with("vertex", &vendor.url(), located()).await;
    assert_eq!(host.count_tokens(Request::prompt("Hi"), CallOptions::default()).await.unwrap().tokens, 7);
    let contents = &question(GEMINI)["contents"];
    assert_eq!((&last_body(&vendor)["contents"], last_body(&vendor).get("model")), (contents, None));

    let gateway = Gateway::over(&[("vertex", &vendor)], located()).await;
    let flat = json!({"contents": contents, "systemInstruction": {"parts": [{"text": "Be brief."}]}});
    let nested =
        json!({"generateContentRequest": merged(flat.clone(), json!({"model": "models/r", "toolConfig": {}}))});
    assert_eq!(parsed(&gateway.post("/v1beta/models/r:countTokens", nested).await)["totalTokens"], 7);
    assert_eq!(last_body(&vendor), flat);
}
