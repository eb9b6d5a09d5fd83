use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message as Event};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tolmach_sdk::{
    testing::{Harness, Outcome, Reply, prompt},
    *,
};

use crate::Bedrock;

/// Headers of every other type come first, for the reader to step over.
fn frame(headers: &[(&'static str, &'static str)], payload: &str) -> Vec<u8> {
    use HeaderValue::*;
    let time = Timestamp(aws_smithy_types::DateTime::from_secs(1));
    let others = [Bool(true), Bool(false), Byte(1), Int16(1), Int32(1), Int64(1), ByteArray("a".into()), time, Uuid(1)];
    let texts = headers.iter().map(|&(name, value)| Header::new(name, String(value.into())));
    let headers = others.map(|value| Header::new("other", value)).into_iter().chain(texts).collect();
    let mut bytes = Vec::new();
    write_message_to(&Event::new_from_parts(headers, payload.to_owned()), &mut bytes).unwrap();
    bytes
}

/// Each block is its start, which may be `null`, and then its deltas.
fn stream(blocks: &[Value]) -> Vec<u8> {
    let event = |name, payload: Value| frame(&[(":event-type", name)], &payload.to_string());
    let mut frames = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let (start, deltas) = block.as_array().unwrap().split_first().unwrap();
        frames.push(event("contentBlockStart", json!({"contentBlockIndex": index, "start": start})));
        frames.extend(
            deltas.iter().map(|it| event("contentBlockDelta", json!({"contentBlockIndex": index, "delta": it}))),
        );
        frames.push(event("contentBlockStop", json!({"contentBlockIndex": index})));
    }
    frames.push(event("messageStop", json!({"stopReason": "end_turn"})));
    frames.concat()
}

fn read(bytes: Vec<u8>, size: usize) -> Outcome {
    Harness::<Bedrock>::new([Reply::new(200, bytes).in_reads_of(size)]).generate(prompt("Hi"))
}

fn claude(reasoning: &str) -> Value {
    let switches = json!({"tool_result_status": true});
    json!({"family": "claude", "reasoning": reasoning, "supports": {"cache-hints": true}, "switches": switches})
}

fn nova() -> Value {
    json!({"supports": {"cache-hints": true}, "switches": {"cache_only_text": true}})
}

fn send(facts: Value, request: TextRequest) -> Value {
    let vendor = Harness::<Bedrock>::new([]).facts(facts);
    vendor.generate(request);
    vendor.sent()
}

fn with_tool(request: TextRequest) -> TextRequest {
    let kind =
        ToolKind::Custom(Custom { kind: "bedrock/tool".into(), data: r#"{"systemTool":{"name":"web"}}"#.into() });
    TextRequest {
        tools: vec![Tool { kind, cache: Some(CacheHint { ttl_seconds: None }), extra: Extra::new() }],
        ..request
    }
}

fn tool_history() -> TextRequest {
    let call = ToolCall { id: "a".into(), name: "now".into(), arguments: "{}".into() };
    let output = vec![ToolOutput::Text("No clock".into())];
    let result = ToolResult { call_id: "a".into(), name: "now".into(), output, is_error: true };
    let messages = vec![
        Message::new(Role::Assistant, [Body::ToolCall(call)]),
        Message::new(Role::User, [Body::ToolResult(result)]),
    ];
    TextRequest { messages, ..prompt("") }
}

#[test]
fn the_vendors_own_blocks_go_back_whole() {
    let source = json!({"location": {"web": {"url": "https://example.com/"}}, "sourceContent": [{"text": "Rain"}]});
    let blocks = [
        json!([null, {"reasoningContent": {"redactedContent": "YQ=="}}, {"reasoningContent": {"redactedContent": "Yg=="}}]),
        json!([{"toolUse": {"toolUseId": "s", "name": "web", "type": "server_tool_use"}}, {"toolUse": {"input": "{\"q\""}}, {"toolUse": {"input": ":1}"}}]),
        json!([{"toolResult": {"toolUseId": "s", "status": "success"}}, {"toolResult": [{"text": "a"}]}, {"toolResult": [{"json": {}}]}]),
        json!([null, {"citation": source}, {"text": "It rains."}]),
    ];
    let expected = json!([
        {"reasoningContent": {"redactedContent": "YWI="}},
        {"toolUse": {"toolUseId": "s", "name": "web", "type": "server_tool_use", "input": {"q": 1}}},
        {"toolResult": {"toolUseId": "s", "status": "success", "content": [{"text": "a"}, {"json": {}}]}},
        {"citationsContent": {"citations": [source], "content": [{"text": "It rains."}]}},
    ]);
    let whole = json!({"output": {"message": {"content": expected}}, "stopReason": "end_turn"}).to_string();
    let whole = Harness::<Bedrock>::new([Reply::new(200, whole).header("content-type", "application/json")]);
    for outcome in [read(stream(&blocks), 50), whole.generate(prompt("Hi"))] {
        assert!(outcome.tool_calls().is_empty());
        let cited = outcome.message().parts[3].citations.remove(0);
        assert_eq!((cited.url.as_deref(), cited.quote.as_deref()), (Some("https://example.com/"), Some("Rain")));
        let mut request = prompt("Hi");
        request.messages.push(outcome.message());
        assert_eq!(send(claude("budget"), with_tool(request.clone()))["messages"][1]["content"], expected);
        assert_eq!(send(claude("budget"), request)["messages"][1]["content"], json!([expected[0], expected[3]]));
    }
}

#[test]
fn with_no_tools_on_offer_their_history_is_text() {
    let sent = send(claude("budget"), with_tool(TextRequest { tool_choice: Some(ToolChoice::None), ..tool_history() }));
    let expected = json!({"messages": [
        {"role": "user", "content": [{"text": "."}]},
        {"role": "assistant", "content": [{"text": "\n[Called the tool now with {}]"}]},
        {"role": "user", "content": [{"text": "[The tool now failed: No clock]"}]},
    ]});
    assert_eq!(sent, expected);
}

#[test]
fn a_model_gets_only_the_fields_that_it_has() {
    let request = with_tool(tool_history());
    let sent = send(json!({}), request.clone());
    assert_eq!(sent["toolConfig"], json!({"tools": [{"systemTool": {"name": "web"}}]}));
    let result = json!({"toolUseId": "a", "content": [{"text": "Error:"}, {"text": "No clock"}]});
    assert_eq!(sent["messages"][2]["content"][0]["toolResult"], result);
    assert_eq!(sent.get("additionalModelRequestFields"), None);
    let sent = send(claude("budget"), request);
    assert_eq!(sent["toolConfig"]["tools"][1], json!({"cachePoint": {"type": "default"}}));
    assert_eq!(sent["messages"][2]["content"][0]["toolResult"]["status"], "error");
}

#[test]
fn a_cache_point_goes_only_where_the_model_takes_one() {
    let mut request = with_tool(tool_history());
    let notes = Body::Media(Media::new("text/plain", MediaSource::Bytes(b"1".into())));
    request.messages.insert(0, Message::new(Role::User, [Body::Text("Hi".into())]));
    request.messages[2].parts.push(Part { cache: Some(CacheHint { ttl_seconds: Some(3600) }), ..notes.into() });
    let points = |facts: Value| {
        let vendor = Harness::<Bedrock>::new([]).facts(facts);
        let outcome = vendor.generate(request.clone());
        let sent = vendor.sent();
        let places = ["/toolConfig/tools/1", "/messages/0/content/1", "/messages/2/content/1"];
        let found = places.map(|place| sent.pointer(&format!("{place}/cachePoint")).cloned());
        assert_eq!(sent.to_string().matches("cachePoint").count(), found.iter().flatten().count());
        (json!(found), outcome.warnings().len())
    };
    let short = json!({"type": "default"});
    let long = json!({"type": "default", "ttl": "1h"});
    let for_an_hour = json!({"supports": {"cache-hints": true}, "switches": {"hour_cache": true}});
    assert_eq!(points(for_an_hour), (json!([long, null, long]), 0));
    assert_eq!(points(json!({"supports": {"cache-hints": true}})), (json!([short, null, short]), 0));
    assert_eq!(points(nova()), (json!([null, short, null]), 0));
    assert_eq!(points(json!({"supports": {"cache-hints": false}})), (json!([null, null, null]), 0));
    assert_eq!(points(json!({})), (json!([null, null, null]), 1));
}

#[test]
fn each_request_starts_with_the_one_before() {
    for facts in [claude("adaptive"), nova()] {
        Harness::<Bedrock>::new([]).facts(facts).assert_stable_prefix("m", "messages");
    }
}

#[test]
fn an_effort_goes_in_the_field_of_the_models_maker() {
    let sent = |field: Option<&str>| {
        let request = TextRequest { reasoning_effort: Some("low".into()), ..prompt("Hi") };
        let sent = send(json!({"switches": {"effort_field": field}}), request);
        json!([sent["additionalModelRequestFields"], sent["outputConfig"]])
    };
    assert_eq!(sent(Some("reasoning_config")), json!([{"reasoning_config": "low"}, null]));
    assert_eq!(sent(Some("reasoning.effort")), json!([{"reasoning": {"effort": "low"}}, null]));
    assert_eq!(sent(None), json!([null, {"effort": "low"}]));
}

#[test]
fn a_picture_leaves_a_result_that_may_not_hold_it() {
    let mut request = with_tool(tool_history());
    let Body::ToolResult(result) = &mut request.messages[1].parts[0].body else { panic!() };
    result.output = vec![ToolOutput::Media(Media::new("image/png", MediaSource::Bytes(b"x".into())))];
    result.is_error = false;
    let picture = json!({"image": {"format": "png", "source": {"bytes": "eA=="}}});
    let turn = |kinds| send(json!({"tool_result_media": kinds}), request.clone())["messages"][2]["content"].take();
    assert_eq!(turn(json!(["image"])), json!([{"toolResult": {"toolUseId": "a", "content": [picture]}}]));
    let result = json!({"toolResult": {"toolUseId": "a", "content": [{"text": "(the image follows)"}]}});
    assert_eq!(turn(json!([])), json!([result, {"text": "The image from the tool call a:"}, picture]));
}

#[test]
fn documents_get_names_of_their_own_and_some_words() {
    let document =
        Media { name: Some("résumé.json".into()), ..Media::new("application/json", MediaSource::Bytes(b"1".into())) };
    let messages = vec![Message::new(Role::User, [Body::Media(document.clone()), Body::Media(document)])];
    let sent = |name| json!({"document": {"format": "txt", "name": name, "source": {"bytes": "MQ=="}}});
    let expected = json!([sent("r sum json (1)"), sent("r sum json (2)"), {"text": "The document is attached."}]);
    assert_eq!(send(claude("budget"), TextRequest { messages, ..prompt("") })["messages"][0]["content"], expected);
}

#[test]
fn an_error_in_a_frames_headers_is_classified() {
    let outcome = read(frame(&[(":error-code", "ThrottlingException"), (":error-message", "Slow down.")], ""), 9);
    let error = outcome.end().unwrap_err();
    assert_eq!((&error.code, &*error.message), (&ErrorCode::RateLimit, "Slow down."));
}

#[test]
fn a_frame_of_an_impossible_length_is_refused_at_once() {
    for lengths in [[15, 0], [20, 5], [u32::MAX, 0], [u32::MAX, u32::MAX], [1 << 20, 1 << 18]] {
        let mut prelude = lengths.map(u32::to_be_bytes).concat();
        prelude.extend(crc32fast::hash(&prelude).to_be_bytes());
        assert!(read(prelude, 12).end().unwrap_err().message.contains("event stream is broken"), "{lengths:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn reads_of_any_size_give_the_text_and_any_damage_is_an_error(
        texts in prop::collection::vec(".{0,20}", 0..5),
        size in 1..300usize,
        place: prop::sample::Index,
        flip in 1..=255u8,
    ) {
        let mut bytes = stream(&texts.iter().map(|text| json!([null, {"text": text}])).collect::<Vec<_>>());
        let outcome = read(bytes.clone(), size);
        prop_assert_eq!((outcome.text(), outcome.end().is_ok()), (texts.concat(), true));
        let cut = bytes[..place.index(bytes.len())].to_vec();
        *place.get_mut(&mut bytes) ^= flip;
        for damaged in [cut, bytes] {
            prop_assert_eq!(read(damaged, size).end().unwrap_err().code.clone(), ErrorCode::BadResponse);
        }
    }
}

#[test]
fn audio_leaves_a_result_and_a_document_gets_its_own_turn() {
    let media = |media_type| Media::new(media_type, MediaSource::Bytes(b"x".into()));
    let call = ToolCall { id: "a".into(), name: "record".into(), arguments: "{}".into() };
    let output = vec![ToolOutput::Media(media("audio/wav"))];
    let result = ToolResult { call_id: "a".into(), name: "record".into(), output, is_error: false };
    let mut request = with_tool(prompt("Hi"));
    request.messages.push(Message::new(Role::Assistant, [Body::ToolCall(call)]));
    request.messages.push(Message::new(Role::User, [Body::ToolResult(result), Body::Media(media("application/pdf"))]));
    let turns = &send(claude("adaptive"), request)["messages"];
    let result = json!({"toolResult": {"toolUseId": "a", "content": [{"text": "(the audio follows)"}]}});
    assert_eq!(turns[2]["content"], json!([result]));
    assert_eq!(turns[3], json!({"role": "assistant", "content": [{"text": "."}]}));
    assert_eq!(turns[4]["content"][0]["document"]["format"], "pdf");
    assert_eq!(turns[4]["content"][2]["audio"]["format"], "wav");
}

#[test]
fn adaptive_thinking_names_no_effort() {
    let request = TextRequest { extra: vec![("bedrock/thinking".into(), r#""adaptive""#.into())], ..prompt("Hi") };
    let sent = send(claude("adaptive"), request);
    assert_eq!(sent["additionalModelRequestFields"]["thinking"], json!({"type": "adaptive"}));
    assert_eq!(sent["outputConfig"], Value::Null);
}
