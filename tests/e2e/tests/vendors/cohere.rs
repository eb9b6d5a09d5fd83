//! Cohere's wire.

use serde_json::json;
use tolmach::{EmbeddingRequest, Provider, Request, RerankRequest, Tool};
use tolmach_mock::{MockVendor, Reply, Turn};
use tolmach_tests::host_of;

#[tokio::test]
async fn a_tool_whose_name_the_vendor_refuses_is_called_by_the_callers_name() {
    let vendor = MockVendor::start(|request| {
        let name = request.json()["tools"][0]["function"]["name"].as_str().unwrap().to_owned();
        assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'), "{name}");
        Turn::default().call("c1", &name, json!({})).on("cohere")
    });
    let tools = vec![Tool::function("get-time", "Tells it.", json!({"type": "object"}))];
    let request = Request { tools, ..Request::prompt("Time?") };
    let answer = host_of("cohere", &vendor.url()).await.generate(request).answer().await.unwrap();
    assert_eq!(answer.message.tool_calls().next().unwrap().name, "get-time");
}

#[tokio::test]
async fn vectors_are_asked_for_96_at_a_time_and_keep_their_order() {
    let vendor = MockVendor::start(|request| {
        let vector = |text: &serde_json::Value| [text.as_str().unwrap().parse::<f32>().unwrap()];
        let vectors: Vec<_> = request.json()["texts"].as_array().unwrap().iter().map(vector).collect();
        Reply::json(200, json!({"embeddings": {"float": vectors}, "meta": {"billed_units": {"input_tokens": 10}}}))
    });
    let request = EmbeddingRequest::new((0..200).map(|number| number.to_string()));
    let answer = host_of("cohere", &vendor.url()).await.embed(request).answer().await.unwrap();
    assert!(answer.embeddings.iter().map(|vector| vector[0]).eq((0..200).map(|number| number as f32)));
    assert_eq!((vendor.received().len(), answer.usage.input_tokens), (3, Some(30)));
}

#[tokio::test]
async fn a_ranking_costs_its_searches_or_its_tokens() {
    let billed = [
        ("p/rerank-v4.0-pro", json!({"search_units": 4}), 0.01),
        ("p/rerank-v5.0-pro", json!({"input_tokens": 2_000_000}), 0.1),
    ];
    for (model, units, cost) in billed {
        let answer = json!({"results": [{"index": 0, "relevance_score": 0.5}], "meta": {"billed_units": units}});
        let vendor = MockVendor::replying([Reply::json(200, answer)]);
        let request = RerankRequest { model: Some(model.into()), ..RerankRequest::new("rain", ["Rain"]) };
        let answer = host_of("cohere", &vendor.url()).await.rerank(request).answer().await.unwrap();
        assert_eq!(answer.cost_usd(), Some(cost), "{model}");
    }
}
