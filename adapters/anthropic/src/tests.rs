use serde_json::{Value, json};
use tolmach_sdk::{
    testing::{Harness, Outcome, Reply, prompt},
    *,
};

use crate::Anthropic;

fn send(request: TextRequest) -> (Value, Outcome) {
    let vendor = Harness::<Anthropic>::new([Reply::new(200, r#"{"content":[],"stop_reason":"end_turn"}"#)]);
    let outcome = vendor.generate(request);
    (vendor.sent(), outcome)
}

/// Streams unnamed events, as some gateways do: each block as its start and its deltas.
fn answer(blocks: &[(Value, &[Value])]) -> Outcome {
    let mut events = vec![json!({"type": "message_start", "message": {}})];
    for (index, (block, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": "pause_turn", "container": {"id": "c1"}}}));
    events.push(json!({"type": "message_stop"}));
    Harness::<Anthropic>::new([Reply::sse(events)]).generate(prompt("Hi"))
}

fn after(turns: impl IntoIterator<Item = Message>) -> TextRequest {
    let mut request = prompt("Hi");
    request.messages.extend(turns);
    request
}

fn knowing(facts: Value, request: TextRequest) -> Value {
    let vendor = Harness::<Anthropic>::new([]).facts(facts);
    vendor.generate(request);
    vendor.sent()
}

fn text(role: Role, text: &str) -> Message {
    Message::new(role, [Body::Text(text.into())])
}

#[test]
fn only_what_is_set_or_required_is_sent() {
    let expected =
        json!({"model": "m", "max_tokens": 8192, "stream": true, "messages": [{"role": "user", "content": "Hi"}]});
    assert_eq!(send(prompt("Hi")).0, expected);
    assert_eq!(knowing(json!({"default_output_tokens": 4096}), prompt("Hi"))["max_tokens"], 4096);
    assert_eq!(send(TextRequest { reasoning_budget: Some(20_000), ..prompt("Hi") }).0["max_tokens"], 24_096);
}

#[test]
fn blocks_that_are_built_from_deltas_go_back_whole() {
    let call = json!({"type": "tool_use", "id": "t", "name": "now", "input": {"a": 1}, "caller": {"type": "code", "tool_id": "s"}});
    let outcome = answer(&[
        (json!({"type": "compaction", "content": null}), &[json!({"type": "compaction_delta", "content": "So far."})]),
        (
            json!({"type": "mcp_tool_use", "input": {}}),
            &[json!({"type": "input_json_delta", "partial_json": "{\"cut"})],
        ),
        (call.clone(), &[]),
    ]);
    let finish = outcome.end().unwrap();
    assert_eq!(finish.reason, FinishReason::Paused);
    assert_eq!(finish.extra, [("anthropic/container".into(), r#"{"id":"c1"}"#.into())]);
    let expected = json!([{"type": "compaction", "content": "So far."}, {"type": "mcp_tool_use", "input": {}}, call]);
    assert_eq!(send(after([outcome.message()])).0["messages"][1]["content"], expected);
}

#[test]
fn reasoning_with_no_signature_goes_back_to_a_copy_of_the_api_but_not_to_claude() {
    let turn =
        answer(&[(json!({"type": "thinking", "thinking": "Hm."}), &[]), (json!({"type": "text", "text": "A"}), &[])]);
    let sent = |facts| knowing(facts, after([turn.message()]))["messages"][1]["content"].take();
    assert_eq!(sent(json!({}))[0], json!({"type": "thinking", "thinking": "Hm.", "signature": ""}));
    assert_eq!(sent(json!({"family": "claude"})), json!([{"type": "text", "text": "A"}]));
}

#[test]
fn the_callers_own_thinking_stands_unless_the_history_rules_it_out() {
    let with = |thinking: Value, budget, request: TextRequest| {
        let extra = vec![("anthropic".into(), json!({"thinking": thinking, "top_k": 5}).to_string())];
        send(TextRequest { extra, reasoning_budget: budget, reasoning_effort: Some("low".into()), ..request }).0
    };
    let between = json!({"type": "between_tools"});
    let enabled = json!({"type": "enabled", "budget_tokens": 2000});
    assert_eq!(with(between.clone(), None, after([]))["thinking"], between);
    assert_eq!(with(enabled.clone(), Some(2000), after([]))["thinking"], enabled);

    let call = ToolCall { id: "a:1".into(), name: "now".into(), arguments: String::new() };
    let result = ToolResult { call_id: "a:1".into(), name: "now".into(), output: Vec::new(), is_error: true };
    let foreign = [
        Message::new(Role::Assistant, [Body::Reasoning("Hm.".into()), Body::Text("\n".into()), Body::ToolCall(call)]),
        Message::new(Role::User, [Body::ToolResult(result)]),
    ];
    let sent = with(enabled, Some(2000), after(foreign));
    assert_eq!((&sent["thinking"], &sent["top_k"]), (&Value::Null, &json!(5)));
    let id = &sent["messages"][1]["content"][0]["id"];
    assert!(id.as_str().unwrap().chars().all(char::is_alphanumeric));
    let result = json!([{"type": "tool_result", "tool_use_id": id, "is_error": true, "content": "error"}]);
    assert_eq!(sent["messages"][2]["content"], result);
}

#[test]
fn the_callers_own_way_to_stop_thinking_becomes_the_models() {
    let extra = vec![("anthropic".into(), r#"{"thinking":{"type":"disabled"}}"#.into())];
    let request = TextRequest { extra, reasoning_effort: Some("low".into()), ..prompt("Hi") };
    for off in ["disabled", "between_tools"] {
        let sent = knowing(json!({"switches": {"thinking_off": off}}), request.clone());
        assert_eq!([&sent["thinking"], &sent["output_config"]], [&json!({"type": off}), &json!({"effort": "low"})]);
    }
}

#[test]
fn a_later_system_message_stays_with_its_cache_mark() {
    let mut later = text(Role::System, "Later");
    later.parts[0].cache = Some(CacheHint { ttl_seconds: None });
    let marked = |text| json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}});
    let hi = json!({"type": "text", "text": "Hi"});
    let inline = json!([{"role": "user", "content": [hi]}, {"role": "system", "content": [marked("Later")]}]);
    let as_text = json!([{"role": "user", "content": [hi, marked("<system>\nLater\n</system>")]}]);
    for (place, option, expected) in [
        (Some("before_answer"), None, &inline),
        (Some("nowhere"), None, &as_text),
        (None, None, &as_text),
        (None, Some(true), &inline),
        (Some("before_answer"), Some(false), &as_text),
    ] {
        let vendor = Harness::<Anthropic>::new([])
            .options(json!({"inline_system": option}))
            .facts(json!({"later_system": place}));
        vendor.generate(after([later.clone()]));
        assert_eq!(&vendor.sent()["messages"], expected, "{place:?}");
    }
}

#[test]
fn each_request_starts_with_the_one_before() {
    for facts in [json!({"family": "claude", "later_system": "before_answer"}), json!({"family": "claude"}), json!({})]
    {
        Harness::<Anthropic>::new([]).facts(facts).assert_stable_prefix("m", "messages");
    }
}

#[test]
fn a_copy_of_the_api_may_think_in_tags() {
    let outcome = answer(&[(json!({"type": "text", "text": "<think>Hm.</think>\n\nSo."}), &[])]);
    assert_eq!((&*outcome.reasoning(), &*outcome.text()), ("Hm.", "So."));
    assert_eq!(send(after([outcome.message()])).0["messages"][1]["content"], "<think>Hm.</think>\n\nSo.");
}

#[test]
fn only_the_last_four_cache_hints_are_sent() {
    let hinted =
        |number: u8| Part { cache: Some(CacheHint { ttl_seconds: None }), ..Body::Text(number.to_string()).into() };
    let mut request = prompt("Hi");
    request.messages[0].parts = (0..6).map(hinted).collect();
    let (sent, outcome) = send(request);
    let blocks = sent["messages"][0]["content"].as_array().unwrap();
    let hints: Vec<_> = blocks.iter().map(|block| block.get("cache_control").is_some()).collect();
    assert_eq!((hints, outcome.warnings().len()), (vec![false, false, true, true, true, true], 1));
}

#[test]
fn a_text_document_is_sent_as_text_and_an_unknown_one_is_refused() {
    let with = |media_type| {
        let media = Media::new(media_type, MediaSource::Bytes(b"# Hi".to_vec()));
        TextRequest { messages: vec![Message::new(Role::User, [Body::Media(media)])], ..prompt("") }
    };
    let source = json!({"type": "text", "media_type": "text/plain", "data": "# Hi"});
    assert_eq!(send(with("text/markdown; charset=utf-8")).0["messages"][0]["content"][0]["source"], source);
    for other in ["application/zip", "image/svg+xml"] {
        let outcome = Harness::<Anthropic>::new([]).generate(with(other));
        assert_eq!(outcome.end().unwrap_err().code, ErrorCode::Unsupported);
    }
}

#[test]
fn a_header_from_the_request_must_be_a_plain_string() {
    for value in [r#""a\r\nx-other: 1""#, "[]"] {
        let vendor = Harness::<Anthropic>::new([]);
        let outcome =
            vendor.generate(TextRequest { extra: vec![("anthropic/beta".into(), value.into())], ..prompt("Hi") });
        assert_eq!((&outcome.end().unwrap_err().code, vendor.requests().len()), (&ErrorCode::InvalidRequest, 0));
    }
}
