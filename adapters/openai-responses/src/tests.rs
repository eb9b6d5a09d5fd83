use serde_json::{Value, json};
use tolmach_sdk::{
    testing::{Harness, Reply, prompt},
    *,
};

use crate::Responses;

fn send(facts: Value, options: Value, request: TextRequest) -> Value {
    let vendor = Harness::<Responses>::new([]).options(options).facts(facts);
    vendor.generate(request);
    vendor.sent()
}

fn conversation(messages: impl IntoIterator<Item = Message>) -> TextRequest {
    TextRequest { messages: messages.into_iter().collect(), ..prompt("") }
}

fn text(role: Role, text: &str) -> Message {
    Message::new(role, [Body::Text(text.into())])
}

#[test]
fn each_request_starts_with_the_one_before() {
    for facts in [json!({"later_system": "anywhere", "supports": {"cache-hints": true}}), json!({})] {
        Harness::<Responses>::new([]).facts(facts).assert_stable_prefix("m", "input");
    }
}

#[test]
fn a_phase_goes_back_with_only_the_replay() {
    let item = json!({"type": "message", "id": "msg_1", "phase": "commentary", "content": [{"text": "Wait."}]});
    let reply = Reply::new(200, json!({"status": "completed", "output": [item]}).to_string());
    let mut turn = Harness::<Responses>::new([reply]).generate(prompt("Hi")).message();
    turn.parts[0].extra.clear();
    let expected = json!([{"type": "message", "role": "assistant", "phase": "commentary", "content": "Wait."}]);
    assert_eq!(send(json!({}), json!({}), conversation([turn]))["input"], expected);
}

#[test]
fn a_stored_replay_with_no_phase_is_read() {
    let mut turn = text(Role::Assistant, "So.");
    turn.parts[0].replay = Some(r#"{"id":"msg_1","after_reasoning":false}"#.into());
    let item = &send(json!({}), json!({}), conversation([turn]))["input"][0];
    assert_eq!((&item["id"], item.get("phase")), (&json!("msg_1"), None));
}

#[test]
fn the_system_prompt_is_input_unless_the_vendor_keeps_the_input() {
    let request = conversation([text(Role::System, "Be brief."), text(Role::User, "Hi")]);
    let sent = send(json!({}), json!({}), request.clone());
    assert_eq!((sent.get("instructions"), &sent["input"][0]["role"]), (None, &json!("system")));
    let extra = vec![("openai-responses".into(), r#"{"previous_response_id":"resp_1"}"#.into())];
    let sent = send(json!({}), json!({}), TextRequest { extra, ..request });
    assert_eq!((&sent["instructions"], &sent["input"][0]["role"]), (&json!("Be brief."), &json!("user")));
}

#[test]
fn a_hint_is_a_breakpoint_on_input_for_the_models_that_take_one() {
    let output = vec![ToolOutput::Text("Noon".into())];
    let result = Body::ToolResult(ToolResult { call_id: "a".into(), name: "f".into(), output, is_error: false });
    let mut request =
        conversation([text(Role::User, "Hi"), text(Role::Assistant, "Wait."), Message::new(Role::User, [result])]);
    request.cache_hints().skip(1).for_each(|hint| *hint = Some(CacheHint { ttl_seconds: None }));
    let marked = |text| json!([{"type": "input_text", "text": text, "prompt_cache_breakpoint": {"mode": "explicit"}}]);
    let takes = |family, hints| json!({"family": family, "supports": {"cache-hints": hints}});
    for (facts, options) in [(takes("gpt", true), json!({})), (takes("gpt", false), json!({"cache_hints": true}))] {
        let input = &send(facts, options, request.clone())["input"];
        assert_eq!([&input[0]["content"], &input[1]["content"]], [&marked("Hi"), &json!("Wait.")]);
        assert_eq!(input[2]["output"], marked("Noon"));
    }
    let dated = json!({"api_version": "2025-04-01-preview"});
    for (facts, options) in [(json!({}), json!({})), (takes("claude", true), json!({})), (takes("gpt", true), dated)] {
        assert!(!send(facts.clone(), options, request.clone()).to_string().contains("breakpoint"), "{facts}");
    }
}
