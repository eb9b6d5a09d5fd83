use serde_json::{Value, json};
use tolmach_core::{
    Body, CacheHint, Citation, Custom, Error, ErrorCode, FinishReason, Media, Message, Part, Role, ToolCall,
    ToolChoice, ToolKind, ToolOutput, ToolResult,
};
use tolmach_dialect::{Dialect, anthropic};

use crate::*;

fn hi(fields: Value) -> Value {
    with(json!({"model": "p", "max_tokens": 2048, "messages": [{"role": "user", "content": "Hi"}]}), fields)
}

fn look(arguments: &str) -> ToolCall {
    ToolCall { id: "t".into(), name: "look".into(), arguments: arguments.into() }
}

fn search() -> Custom {
    Custom { kind: "anthropic/block".into(), data: "{\"id\":\"s\",\n\"type\":\"server_tool_use\"}".parse().unwrap() }
}

#[test]
fn a_conversation_is_read_with_cache_hints_and_a_prefill() {
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAEC"}});
    let read = read(
        messages,
        hi(json!({
            "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}],
            "tools": [{"name": "look", "input_schema": {}}, {"type": "web_search_20250305", "name": "web_search"}],
            "tool_choice": {"type": "any", "disable_parallel_tool_use": true},
            "messages": [
                {"role": "assistant", "content": [
                    {"type": "text", "text": ""},
                    {"type": "tool_use", "id": "t", "name": "look", "input": {"a": 1}, "caller": null}]},
                {"role": "user", "content": [
                    {"type": "tool_result", "tool_use_id": "t", "is_error": true, "content": [image]}]},
                {"role": "assistant", "content": "It is"},
            ],
        })),
    );
    let got = request(&read);
    let output = vec![ToolOutput::Media(Media::bytes("image/png", vec![0, 1, 2]))];
    let expected = [
        Message::system(Part { cache: Some(CacheHint { ttl_seconds: Some(3600) }), .."Be brief.".into() }),
        Message::assistant(look(r#"{"a":1}"#)),
        Message::user(ToolResult { call_id: "t".into(), name: String::new(), output, is_error: true }),
    ];
    assert_eq!((&got.messages[..], got.prefill.as_deref()), (&expected[..], Some("It is")));
    assert_eq!((&got.tool_choice, got.parallel_tool_calls), (&Some(ToolChoice::Required), Some(false)));
    let ToolKind::Custom(tool) = &got.tools[1].kind else { panic!("{got:?}") };
    assert!(tool.kind == "anthropic/tool" && tool.data.as_str().contains("web_search_2025"));
    assert_eq!(warnings(&read), [""; 0]);
}

#[test]
fn a_paused_turn_goes_back_as_a_message() {
    let content = json!([{"id": "s", "type": "server_tool_use"}]);
    let read = read(messages, hi(json!({"messages": [{"role": "assistant", "content": content}]})));
    let Message { role: Role::Assistant, parts, .. } = &request(&read).messages[0] else { panic!() };
    assert!(matches!(&parts[0].body, Body::Custom(block) if block.data.parse::<Value>().unwrap() == content[0]));
    assert_eq!(request(&read).prefill, None);
}

#[test]
fn thinking_reaches_every_wire_and_its_own_exactly() {
    let body = hi(json!({"thinking": {"type": "enabled", "budget_tokens": 1024}, "output_config": {"effort": "low"}}));
    let foreign = read(messages, &body);
    let native = read_for("anthropic", messages, &body).unwrap();
    for call in [&foreign, &native] {
        assert_eq!(
            (request(call).reasoning_budget, request(call).reasoning_effort.as_deref()),
            (Some(1024), Some("low"))
        );
    }
    assert!(request(&foreign).extra.is_empty() && warnings(&foreign).is_empty());
    assert_eq!(request(&native).extra["acme"].parse::<Value>().unwrap(), json!({"thinking": body["thinking"]}));
}

#[test]
fn version_and_betas_go_under_the_providers_type() {
    let keys = |wire| {
        let headers = anthropic::Headers { version: Some("2026-10-21".into()), beta: Some("a,b".into()) };
        let call =
            with_context(wire, |context| anthropic::messages(hi(json!({})).to_string().as_bytes(), headers, context));
        format!("{:?}", request(&call.unwrap()).extra)
    };
    assert_eq!(keys("anthropic"), r#"{"acme/beta": "a,b", "acme/version": "2026-10-21"}"#);
    assert_eq!(keys("openai"), r#"{"anthropic/beta": "a,b", "anthropic/version": "2026-10-21"}"#);
}

#[test]
fn a_whole_answer_counts_the_cache_apart_and_tells_of_broken_arguments() {
    let parts = ["Hi".into(), Body::Custom(search()).into(), look(r#"{"a":1}"#).into(), look("{\"a").into()];
    let answer = whole(read(messages, hi(json!({}))), events(&parts, FinishReason::ToolCalls));
    let tool_use = |input| json!({"type": "tool_use", "id": "t", "name": "look", "input": input});
    let content = json!([
        {"type": "text", "text": "Hi"},
        {"type": "server_tool_use", "id": "s"},
        tool_use(json!({"a": 1})),
        tool_use(json!({})),
    ]);
    assert_eq!((&answer["content"], &answer["stop_reason"]), (&content, &json!("tool_use")));
    assert_eq!(answer["usage"], json!({"input_tokens": 6, "output_tokens": 5, "cache_read_input_tokens": 4}));
    assert_eq!(answer["warnings"][0]["code"], "dropped-output");
}

#[test]
fn a_stream_has_named_events_in_order() {
    let parts = [signed(Body::Reasoning("?".into()), "sig"), Body::Custom(search()).into()];
    let events = streamed(read(messages, hi(json!({"stream": true}))), events(&parts, FinishReason::Paused));
    let start = "content_block_start";
    let delta = "content_block_delta";
    let stop = "content_block_stop";
    assert_eq!(
        types(&events),
        ["message_start", start, delta, delta, stop, start, stop, "message_delta", "message_stop"]
    );
    assert_eq!(events[2], json!({"type": delta, "index": 0, "delta": {"type": "thinking_delta", "thinking": "?"}}));
    assert_eq!(
        (&events[7]["delta"]["stop_reason"], &events[7]["usage"]["output_tokens"]),
        (&json!("pause_turn"), &json!(5))
    );
}

#[test]
fn a_late_error_is_the_last_event() {
    let events =
        streamed(read(messages, hi(json!({"stream": true}))), broken(Error::new(ErrorCode::Unavailable, "busy")));
    assert_eq!(events.last().unwrap()["error"]["type"], "overloaded_error");
}

#[test]
fn a_long_prompt_reads_as_agents_expect() {
    for message in ["maximum context length is 8", "prompt is too long: 9 tokens > 8 maximum"] {
        let failure = Dialect::Anthropic.failure(&Error::new(ErrorCode::ContextLength, message));
        assert_eq!((failure.status, failure.message.matches("prompt is too long").count()), (400, 1));
    }
}

#[test]
fn only_anthropics_own_citations_go_back_to_it() {
    let own = Citation {
        extra: [("anthropic".into(), json!({"type": "page_location"}).into())].into(),
        ..Citation::default()
    };
    let other = Citation { url: Some("https://example.com".into()), ..Citation::default() };
    let parts = [Part { citations: vec![own.clone(), other], .."Yes".into() }, look("{}").into()];
    let content = whole(read(messages, hi(json!({}))), events(&parts, FinishReason::ToolCalls))["content"].take();
    assert_eq!(content[0]["citations"][1]["url"], "https://example.com");
    let back = read(messages, json!({"messages": [{"role": "assistant", "content": content}]}));
    assert_eq!(request(&back).messages[0].parts[0].citations, [own]);
}
