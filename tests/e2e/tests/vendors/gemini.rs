//! Gemini's wire.

use serde_json::{Value, json};
use tolmach::{EmbeddingRequest, Message, Provider, Request};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply, Turn};
use tolmach_tests::host_of;

use crate::conversation::second_request;

#[tokio::test]
async fn a_tool_conversation_sends_back_ids_and_signatures_on_their_own_parts() {
    let parts = json!([
        {"text": "Two cities.", "thought": true},
        {"executableCode": {"language": "PYTHON", "code": "1"}, "thoughtSignature": "Y29kZQ=="},
        {"text": "Looking.", "thoughtSignature": "dGV4dA=="},
        {"functionCall": {"id": "a:1", "name": "weather", "args": {"city": "Oslo"}}, "thoughtSignature": "c2+/bg=="},
        {"functionCall": {"id": "a:2", "name": "weather", "args": {"city": "Turku"}}},
    ]);
    let parts = parts.as_array().unwrap();
    let chunk = |parts: &[Value], finish: Option<&str>| json!({"candidates": [{"content": {"parts": parts}, "finishReason": finish}]});
    let streamed = parts.chunks(1).fold(Reply::sse(), |reply, part| reply.data(chunk(part, None)));
    for first in [streamed.data(chunk(&[], Some("STOP"))), Reply::json(200, chunk(parts, Some("STOP")))] {
        let (turn, sent) = second_request("gemini", first).await;
        assert_eq!(turn.reasoning(), "Two cities.");
        let result = |id| json!({"functionResponse": {"id": id, "name": "weather", "response": {"output": "Rain"}}});
        let expected = json!([
            {"role": "user", "parts": [{"text": "Weather?"}]},
            {"role": "model", "parts": parts[1..]},
            {"role": "user", "parts": [result("a:1"), result("a:2")]},
        ]);
        assert_eq!(sent.json()["contents"], expected);
        assert_eq!(sent.target, "/models/m:streamGenerateContent?alt=sse");
        assert_eq!(sent.header("x-goog-api-key"), Some(CANARY_KEY));
    }
}

#[tokio::test]
async fn another_model_gets_the_placeholder_and_not_the_signature() {
    let first = Turn { reasoning: Some(("Hm.".into(), "c2ln".into())), ..Turn::default() }.call("c", "now", json!({}));
    let vendor = MockVendor::replying([first.on("gemini"), Turn::text("Noon.").on("gemini")]);
    let host = host_of("gemini", &vendor.url()).await;
    let answer = host.generate(Request::prompt("Time?")).answer().await.unwrap().message;
    let result = Message::user(answer.tool_calls().next().unwrap().result("12"));
    host.generate(Request::new([Message::user("Time?"), answer, result]).model("p/other")).answer().await.unwrap();
    let call = &vendor.received()[1].json()["contents"][1]["parts"][0];
    assert_eq!(call["thoughtSignature"], "skip_thought_signature_validator");
}

#[tokio::test]
async fn thousands_of_long_vectors_are_split_and_keep_their_order_under_default_limits() {
    // Each vector begins with its input's number.
    let vendor = MockVendor::start(|request| {
        let rest = ",-0.015306081".repeat(3071);
        let vector = |entry: &Value| {
            format!(r#"{{"values":[{}{rest}]}}"#, entry["content"]["parts"][0]["text"].as_str().unwrap())
        };
        let vectors: Vec<_> = request.json()["requests"].as_array().unwrap().iter().map(vector).collect();
        Reply::json(200, format!(r#"{{"embeddings":[{}]}}"#, vectors.join(",")))
    });
    let request = EmbeddingRequest::new((0..2048).map(|number| number.to_string()));
    let vectors = host_of("gemini", &vendor.url()).await.embed(request).answer().await.unwrap().embeddings;
    assert!(
        vectors.iter().map(|vector| (vector[0], vector.len())).eq((0..2048u16).map(|number| (number.into(), 3072)))
    );
    assert_eq!(vendor.received().len(), 21);
}
