//! A conversation moves between its own vendor and others, with its signatures.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use tolmach::{Provider, Request};
use tolmach_mock::{MockVendor, Reply, Turn};

use crate::{CHAT, GEMINI, Gateway, MESSAGES, RESPONSES, WIRES, last_body, merged, outage, parsed, question, warnings};

fn signed_call(signature: &str) -> Turn {
    Turn { reasoning: Some(("Hm.".into(), signature.into())), ..Turn::default() }.call("c1", "look", json!({}))
}

/// The next request of a client that got a whole answer with the call `c1`.
fn next_request(path: &str, answer: &Value) -> Value {
    let mut request = question(path);
    let (list, more) = match path {
        CHAT => {
            let message = &answer["choices"][0]["message"];
            let result = json!({"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "Seen."});
            ("messages", vec![message.clone(), result])
        }
        MESSAGES => {
            let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1"}]});
            ("messages", vec![json!({"role": "assistant", "content": answer["content"]}), result])
        }
        RESPONSES => {
            let result = json!({"type": "function_call_output", "call_id": "c1", "output": "Seen."});
            ("input", answer["output"].as_array().unwrap().iter().cloned().chain([result]).collect())
        }
        _ => {
            let result = json!({"role": "user", "parts": [{"functionResponse": {"name": "look", "response": {}}}]});
            ("contents", vec![answer["candidates"][0]["content"].clone(), result])
        }
    };
    request[list].as_array_mut().unwrap().extend(more);
    request
}

async fn whole_answer(gateway: &Gateway, path: &str) -> Value {
    if path == GEMINI {
        return parsed(&gateway.post("/v1beta/models/r:generateContent", question(path)).await);
    }
    parsed(&gateway.post(path, merged(question(path), json!({"stream": false}))).await)
}

#[tokio::test]
async fn another_wires_turn_is_cleaned_for_the_own_vendor_and_stays_signed_for_its_issuer() {
    for (wire, path) in WIRES {
        let other_wire = if wire == "anthropic" { "openai-responses" } else { "anthropic" };
        let own = MockVendor::replying([outage(), Turn::text("Hello").on(wire), outage()]);
        let other = MockVendor::start(move |_| signed_call("OTHERS_SIGNATURE").on(other_wire));
        let gateway = Gateway::over(&[(wire, &own), (other_wire, &other)], json!({})).await;
        let next = next_request(path, &whole_answer(&gateway, path).await);

        let response = gateway.post(path, &next).await;
        assert!(response.body().contains("Hello") && warnings(&response).contains("dropped-history"), "{response:?}");
        let sent = last_body(&own).to_string();
        assert!(
            sent.contains("look") && ["tolmach1_", "dG9sbWFjaDFf", "Hm."].iter().all(|it| !sent.contains(it)),
            "{sent}"
        );
        assert_eq!(wire == "gemini", sent.contains("skip_thought_signature_validator"), "{sent}");

        gateway.post(path, &next).await;
        assert!(last_body(&other).to_string().contains("OTHERS_SIGNATURE"), "{wire}: {}", last_body(&other));
    }
}

/// A seal as a released server gave it to its client, for the replay of the first part of a vendor's turn.
async fn stored_seal(wire: &'static str, vendor: &MockVendor) -> String {
    let host = tolmach_tests::host_of(wire, &vendor.url()).await;
    let answer = host.generate(Request::prompt("Hi")).answer().await.unwrap();
    let replay = answer.message.parts[0].replay.as_ref().unwrap();
    let marks = json!([{"reasoning": ["", {"issuer": replay.issuer, "data": replay.data}]}]);
    format!("tolmach1_{}", BASE64_URL_SAFE_NO_PAD.encode(marks.to_string()))
}

#[tokio::test]
async fn a_stored_seal_opens_into_the_vendors_own_signature() {
    let vendor = MockVendor::start(|_| signed_call("OWN_SIGNATURE").on("anthropic"));
    let call = json!({"type": "tool_use", "id": "c1", "name": "look", "input": {}, "novelty": 1});
    let thinking = |signature: &str| json!({"type": "thinking", "thinking": "Hm.", "signature": signature});
    let next = |signature: &str| next_request(MESSAGES, &json!({"content": [thinking(signature), call]}));
    let seal = stored_seal("anthropic", &vendor).await;
    let response = Gateway::of("anthropic", &vendor).await.post(MESSAGES, next(&seal)).await;
    assert_eq!((&last_body(&vendor)["messages"], &*warnings(&response)), (&next("OWN_SIGNATURE")["messages"], ""));

    let vendor = MockVendor::start(|_| signed_call("OWN_SIGNATURE").on("openai-responses"));
    let seal = stored_seal("openai-responses", &vendor).await;
    let item = json!({"type": "reasoning", "id": "rs_made_up", "summary": [], "encrypted_content": seal});
    let next = next_request(RESPONSES, &json!({"output": [item]}));
    Gateway::of("openai-responses", &vendor).await.post(RESPONSES, next).await;
    let item = &last_body(&vendor)["input"][1];
    assert_eq!([&item["id"], &item["encrypted_content"]], ["rs_1", "OWN_SIGNATURE"]);
}

#[tokio::test]
async fn a_signature_that_the_vendor_refuses_is_left_out_of_a_second_request() {
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "FOREIGN"});
    let call = json!({"type": "tool_use", "id": "c1", "name": "look", "input": {}});
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "FOREIGN"});
    let item = json!({"type": "function_call", "id": "fc_FOREIGN", "call_id": "c1", "name": "look", "arguments": "{}"});
    let part = json!({"functionCall": {"name": "look", "args": {}}, "thoughtSignature": "FOREIGN"});
    let content = json!({"role": "model", "parts": [part]});
    let cases = [
        ("anthropic", MESSAGES, json!({"content": [thinking, call]}), "Invalid `signature` in `thinking` block"),
        ("openai-responses", RESPONSES, json!({"output": [reasoning, item]}), "The encrypted content is not valid."),
        ("gemini", GEMINI, json!({"candidates": [{"content": content}]}), "Corrupted thought signature."),
    ];
    for (wire, path, answer, words) in cases {
        let vendor = MockVendor::start(move |request| match request.json().to_string().contains("FOREIGN") {
            true => Reply::json(400, json!({"error": {"message": words}})),
            false => Turn::text("Hello").on(wire),
        });
        let response = Gateway::of(wire, &vendor).await.post(path, next_request(path, &answer)).await;
        assert!(response.body().contains("Hello") && warnings(&response).contains("refused"), "{response:?}");
        assert!(vendor.received().len() == 2 && last_body(&vendor).to_string().contains("look"), "{wire}");
    }
}

#[tokio::test]
async fn an_error_about_a_signature_is_final_where_there_is_none() {
    let vendor = MockVendor::start(|_| Reply::json(400, json!({"error": {"message": "Bad function signature."}})));
    let response = Gateway::of("anthropic", &vendor).await.post(MESSAGES, question(MESSAGES)).await;
    assert_eq!((response.status().as_u16(), vendor.received().len()), (400, 1));
}

#[tokio::test]
async fn a_budget_is_turned_off_in_a_tool_loop_that_another_model_began() {
    let vendor = MockVendor::start(|_| Turn::text("Hello").on("anthropic"));
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "tolmach1_W10"});
    let call = json!({"type": "tool_use", "id": "c1", "name": "look", "input": {}});
    let next = next_request(MESSAGES, &json!({"content": [thinking, call]}));
    let next = merged(next, json!({"thinking": {"type": "enabled", "budget_tokens": 1024}}));
    let response = Gateway::of("anthropic", &vendor).await.post(MESSAGES, next).await;
    assert!(last_body(&vendor).get("thinking").is_none() && warnings(&response).contains("reasoning is off"));
}
