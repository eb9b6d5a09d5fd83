//! What the catalogue does for a host that says nothing of its models.

use std::fs;

use serde_json::{Value, json};
use tolmach::{CallOptions, ErrorCode, Host, Provider, Request, SpeechRequest};
use tolmach_mock::{MockVendor, Reply, openai};
use tolmach_tests::{builder, config, host, provider};

/// Two models, `small` and `large`, at providers of the same names.
async fn with_catalog(vendor: &MockVendor) -> Host {
    let small = json!({"context_tokens": 10, "prices": {"input": 1, "output": 2}, "end_of_life": "2020-01-02", "successor": "large"});
    let large = json!({"context_tokens": 1000, "prices": {"input": 10, "output": 20}});
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("catalog.json");
    let catalog = json!({"date": "2030-01-01", "models": {"openai": {"small": small, "large": large}}});
    fs::write(&path, catalog.to_string()).unwrap();
    let serving = |model: &str| {
        let mut provider = provider("openai");
        provider["default_model"] = model.into();
        provider
    };
    let providers = json!({"large": serving("large"), "small": serving("small")});
    let routes = json!({"cheap": {"providers": ["large", "small"], "strategy": "cost_balanced"}});
    host(json!({"catalog": path, "providers": providers, "routes": routes}), &vendor.url()).await
}

fn answering() -> MockVendor {
    let choice = json!({"message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"});
    let answer = json!({"choices": [choice], "usage": {"prompt_tokens": 1_000_000, "completion_tokens": 2_000_000}});
    MockVendor::start(move |_| Reply::json(200, answer.clone()))
}

fn models_asked(vendor: &MockVendor) -> Vec<Value> {
    vendor.received().iter().map(|request| request.json()["model"].clone()).collect()
}

fn prompt(text: &str, model: &str) -> Request {
    Request { stream: false, ..Request::prompt(text).model(model) }
}

#[tokio::test]
async fn an_answer_has_its_cost_and_a_retired_model_a_warning() {
    let vendor = answering();
    let host = with_catalog(&vendor).await;
    let answer = host.generate(prompt("?", "small")).answer().await.unwrap();
    assert_eq!(answer.attempts[0].cost_usd, Some(5.0));
    assert_eq!(answer.warnings[0].message, "`small` reached its end of life on 2020-01-02; its successor is `large`");
    let answer = host.generate(prompt("?", "small/unlisted")).answer().await.unwrap();
    assert_eq!((answer.attempts[0].cost_usd, answer.warnings), (None, vec![]));
}

#[tokio::test]
async fn prices_and_sizes_order_a_route_but_refuse_nothing() {
    let vendor = answering();
    let host = with_catalog(&vendor).await;
    let long = "word ".repeat(100);
    for (text, model) in [("?", "cheap"), (&long, "cheap"), (&long, "small")] {
        host.generate(prompt(text, model)).answer().await.unwrap();
    }
    assert_eq!(models_asked(&vendor), ["small", "large", "small"]);
}

#[tokio::test]
async fn a_list_has_only_the_vendors_models_with_the_catalogues_facts() {
    let vendor = MockVendor::start(|_| Reply::json(200, json!({"data": [{"id": "large", "context_length": 7}]})));
    let provider = with_catalog(&vendor).await.provider("small").await.unwrap();
    let models = provider.models(CallOptions::default()).await.unwrap();
    let facts: Vec<_> = models.iter().map(|it| (it.facts.context_tokens, it.facts.prices.unwrap().input)).collect();
    assert_eq!(facts, [(Some(7), 10.0)]);
}

#[tokio::test]
async fn a_job_with_no_lasting_default_asks_for_a_name() {
    let vendor = MockVendor::start(|_| openai::streamed(&[]));
    let request = SpeechRequest { text: "Hi".into(), ..SpeechRequest::default() };
    let mut settings = provider("openai");
    settings["default_model"] = Value::Null;
    let host = host(json!({"providers": {"p": settings}}), &vendor.url()).await;
    let error = host.speak(request).answer().await.unwrap_err();
    assert!(error.code == ErrorCode::InvalidRequest && error.message.contains("ask for p/MODEL"), "{error}");
    assert!(vendor.received().is_empty());
}

#[tokio::test]
async fn a_missing_file_and_a_wrong_day_are_reported() {
    let text = "catalog: /no/such.json\nproviders:\n  echo: { models: { m: { end_of_life: soon } } }";
    let error = builder().build(config(text, "")).await.unwrap_err().to_string();
    assert!(
        error.contains("catalog: /no/such.json") && error.contains("models.m.end_of_life: `soon` is not a day"),
        "{error}"
    );
}
