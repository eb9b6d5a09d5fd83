//! Requests that are fitted to their model, whether they are relayed or translated.

use serde_json::{Value, json};
use tolmach_mock::{MockVendor, Reply, Turn};

use crate::{CHAT, GEMINI, Gateway, MESSAGES, RESPONSES, last_body, merged, parsed, question, warnings};

fn with_facts(facts: Value) -> Value {
    json!({"models": {"m": facts}})
}

fn needs_responses() -> Value {
    let need = json!({"wire": "openai-responses", "when": ["tools_while_reasoning"]});
    with_facts(json!({"needs_wire": need, "efforts": ["none", "low"], "default_effort": "low"}))
}

/// A question with the tool `look`.
fn with_tool(path: &str) -> Value {
    let schema = json!({"type": "object"});
    let tool = match path {
        CHAT => json!({"type": "function", "function": {"name": "look", "parameters": schema}}),
        RESPONSES => json!({"type": "function", "name": "look", "parameters": schema}),
        MESSAGES => json!({"name": "look", "input_schema": schema}),
        _ => json!({"functionDeclarations": [{"name": "look"}]}),
    };
    merged(question(path), json!({"tools": [tool]}))
}

fn both_wires() -> MockVendor {
    MockVendor::start(|request| {
        let turn = Turn { reasoning: Some(("Hm.".into(), "sealed-thought".into())), ..Turn::default() };
        let wire = if request.json()["input"].is_null() { "openai" } else { "openai-responses" };
        turn.call("call_1", "look", json!({})).on(wire)
    })
}

#[tokio::test]
async fn the_type_openai_uses_responses_only_for_what_needs_it() {
    let vendor = both_wires();
    let gateway = Gateway::over(&[("openai", &vendor)], needs_responses()).await;
    for path in [CHAT, RESPONSES, MESSAGES, GEMINI] {
        let response = gateway.post(path, with_tool(path)).await;
        assert!(response.body().contains("\"look\""), "{response:?}");
        assert!(last_body(&vendor)["input"].is_array(), "{path}");
        gateway.post(path, question(path)).await;
        assert!(last_body(&vendor)["messages"].is_array(), "{path}");
    }
    let keys: Vec<_> = vendor.received().iter().map(|it| it.header("authorization").unwrap().to_owned()).collect();
    assert!(keys.iter().all(|key| *key == keys[0]));
}

#[tokio::test]
async fn a_chat_clients_tool_loop_keeps_its_reasoning_on_responses() {
    let vendor = both_wires();
    let gateway = Gateway::over(&[("openai", &vendor)], needs_responses()).await;
    let own = json!({"safety_identifier": "u1", "prompt_cache_key": "k", "verbosity": "low", "stream": false});
    let mut body = merged(with_tool(CHAT), own);
    let response = gateway.post(CHAT, &body).await;
    assert_eq!(warnings(&response), "");
    let turn = parsed(&response)["choices"][0]["message"].take();
    let result = json!({"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "Seen."});
    body["messages"].as_array_mut().unwrap().extend([turn, result]);
    gateway.post(CHAT, &body).await;
    let sent = last_body(&vendor);
    assert_eq!(sent["input"][1]["encrypted_content"], "sealed-thought", "{sent}");
    let kept = ["/safety_identifier", "/prompt_cache_key", "/text/verbosity"].map(|at| sent.pointer(at));
    assert_eq!(json!(kept), json!(["u1", "k", "low"]));
}

#[tokio::test]
async fn the_vendor_counts_the_tokens_of_a_request_that_needs_responses() {
    let vendor = MockVendor::start(|_| Reply::json(200, json!({"input_tokens": 4242})));
    let gateway = Gateway::over(&[("openai", &vendor)], needs_responses()).await;
    for (path, dialect) in [("/v1/responses/input_tokens", RESPONSES), ("/v1/messages/count_tokens", MESSAGES)] {
        let response = gateway.post(path, with_tool(dialect)).await;
        assert_eq!(parsed(&response)["input_tokens"], 4242, "{response:?}");
    }
}

#[tokio::test]
async fn a_grant_with_no_route_to_responses_keeps_the_request_on_chat() {
    let vendor = both_wires();
    let narrowed = merged(needs_responses(), json!({"allow": {"text": ["POST /chat/completions"]}}));
    let response = Gateway::over(&[("openai", &vendor)], narrowed).await.post(CHAT, with_tool(CHAT)).await;
    assert!(warnings(&response).contains("effort was set to `none`"), "{response:?}");
    assert_eq!(last_body(&vendor)["reasoning_effort"], "none");
}

#[tokio::test]
async fn an_answer_without_its_forced_call_is_an_error() {
    let vendor = MockVendor::start(|_| Turn::text("I would rather not.").on("anthropic"));
    let settings = merged(with_facts(json!({"refuses": {"forced_tool": "always"}})), json!({"max_retries": 0}));
    let gateway = Gateway::over(&[("anthropic", &vendor)], settings).await;
    let forced = json!({"tool_choice": {"type": "tool", "name": "look"}, "stream": false});
    let response = gateway.post(MESSAGES, merged(with_tool(MESSAGES), forced)).await;
    assert!(response.status() == 502 && response.body().contains("did not call the tool `look`"), "{response:?}");
    assert_eq!(last_body(&vendor)["tool_choice"], Value::Null);
}

fn refusal(name: &str) -> Reply {
    let message = format!("Unsupported parameter: '{name}' is not supported with this model.");
    Reply::json(400, json!({"error": {"type": "invalid_request_error", "message": message}}))
}

#[tokio::test]
async fn a_refused_value_is_mended_once_and_remembered() {
    for path in [CHAT, MESSAGES] {
        let vendor = MockVendor::start(|request| match request.json().get("temperature") {
            Some(_) => refusal("temperature"),
            None => Turn::text("Hello").on("openai"),
        });
        let gateway = Gateway::of("openai", &vendor).await;
        for (temperature, requests) in [(0.2, 2), (0.7, 3)] {
            let response = gateway.post(path, merged(question(path), json!({"temperature": temperature}))).await;
            assert!(response.status() == 200 && warnings(&response).contains("`temperature`"), "{response:?}");
            assert_eq!(vendor.received().len(), requests);
        }
    }
}

#[tokio::test]
async fn a_mend_that_does_not_help_is_not_remembered() {
    let vendor = MockVendor::start(|_| refusal("temperature"));
    let gateway = Gateway::of("openai", &vendor).await;
    for _ in 0..2 {
        assert_eq!(gateway.post(CHAT, merged(question(CHAT), json!({"temperature": 0.2}))).await.status(), 400);
    }
    let had_it: Vec<_> = vendor.received().iter().map(|it| it.json().get("temperature").is_some()).collect();
    assert_eq!(had_it, [true, false, true, false]);
}

#[tokio::test]
async fn refused_stop_sequences_still_end_the_answer() {
    let vendor = MockVendor::start(|request| match request.json().get("stop") {
        Some(_) => refusal("stop"),
        None => Turn { word_by_word: true, ..Turn::text("One two END three") }.on("openai"),
    });
    let gateway = Gateway::of("openai", &vendor).await;
    for requests in [2, 3] {
        let response = gateway.post(CHAT, merged(question(CHAT), json!({"stop": " END", "stream": false}))).await;
        assert_eq!(parsed(&response)["choices"][0]["message"]["content"], "One two", "{response:?}");
        assert_eq!(vendor.received().len(), requests);
    }
}
