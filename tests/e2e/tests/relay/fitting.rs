//! The few changes that a relayed request gets.

use serde_json::{Value, json};
use tolmach_mock::{MockVendor, Turn};

use crate::{CHAT, GEMINI, Gateway, MESSAGES, RESPONSES, events, last_body, merged, question, warnings};

/// What the vendor got, and the warnings.
async fn sent(provider_type: &str, wire: &'static str, path: &str, settings: Value, more: Value) -> (Value, String) {
    let vendor = MockVendor::start(move |_| Turn::text("Hello").on(wire));
    let gateway = Gateway::over(&[(provider_type, &vendor)], settings).await;
    let response = gateway.post(path, merged(question(path), more)).await;
    assert_eq!(response.status(), 200, "{response:?}");
    let in_stream = events(response.body()).iter().filter(|event| event.to_string().contains("\"warnings\"")).count();
    assert_eq!(in_stream, usize::from(!warnings(&response).is_empty()), "{response:?}");
    (last_body(&vendor), warnings(&response))
}

#[tokio::test]
async fn the_operators_defaults_fill_only_what_the_client_left_out() {
    let defaults = json!({"defaults": {"temperature": 0.5, "top_p": 0.25, "max_output_tokens": 99}});
    let wires = [
        ("openai", CHAT, json!({"top_p": 1}), ["/temperature", "/top_p", "/max_completion_tokens"]),
        ("openai-responses", RESPONSES, json!({"top_p": 1}), ["/temperature", "/top_p", "/max_output_tokens"]),
        ("anthropic", MESSAGES, json!({"top_p": 1, "max_tokens": null}), ["/temperature", "/top_p", "/max_tokens"]),
        (
            "gemini",
            GEMINI,
            json!({"generation_config": {"top_p": 1}}),
            ["/generation_config/temperature", "/generation_config/top_p", "/generation_config/maxOutputTokens"],
        ),
    ];
    for (wire, path, own, places) in wires {
        let (body, warnings) = sent(wire, wire, path, defaults.clone(), own).await;
        assert_eq!((json!(places.map(|at| body.pointer(at))), &*warnings), (json!([0.5, 1, 99]), ""), "{body}");
        assert!(!body.to_string().contains("0.25"), "{body}");
    }
}

#[tokio::test]
async fn a_preset_gets_its_own_names_with_a_warning() {
    let own = json!({"max_completion_tokens": 9, "seed": 1, "novelty": 1, "stream_options": {"include_usage": true}});
    let (body, warnings) = sent("mistral", "openai", CHAT, json!({}), own).await;
    let expected = json!({"model": "m", "max_tokens": 9, "random_seed": 1, "novelty": 1});
    assert_eq!(body, merged(question(CHAT), expected));
    assert!(warnings.contains("`seed` was sent as `random_seed`"), "{warnings}");
}

#[tokio::test]
async fn a_history_that_a_preset_would_refuse_is_mended_by_translation() {
    let call = json!({"id": "call_far_too_long", "type": "function", "function": {"name": "look", "arguments": "{}"}});
    let history = json!({"novelty": 1, "messages": [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_far_too_long", "content": "Seen."},
    ]});
    let (body, _) = sent("mistral", "openai", CHAT, json!({}), history.clone()).await;
    assert_eq!((body["messages"][2]["tool_call_id"].as_str().unwrap().len(), &body["novelty"]), (9, &json!(1)));
    let (body, _) = sent("deepseek", "openai", CHAT, json!({}), history).await;
    assert_eq!(body["messages"][1]["reasoning_content"], " ");
}

#[tokio::test]
async fn the_billing_line_goes_only_to_claude() {
    let line = json!({"type": "text", "text": "x-anthropic-billing-header: cc_version=2.1; cch=1a;"});
    let prompt = json!({"type": "text", "text": "Be brief."});
    for (model, expected) in [("claude-sonnet-5-6", json!([line, prompt])), ("glm-5", json!([prompt]))] {
        let system = json!({"system": [line, prompt]});
        let (body, _) = sent("anthropic", "anthropic", MESSAGES, json!({"default_model": model}), system).await;
        assert_eq!(body["system"], expected);
    }
}
