use std::time::Duration;

use tolmach_core::{Citation, Model, ModelFacts};
use tolmach_dialect::Dialect;

use super::*;

/// `tolmach1_W10` in base64.
const NO_MARKS: &str = "dG9sbWFjaDFfVzEw";

fn array(body: &[u8], context: &Context) -> Result<Call> {
    gemini::stream_generate_content(body, "p/m", Framing::Array, context)
}

fn turn() -> Vec<Event> {
    let calls = [tool_call("a", r#"{"x":1}"#), tool_call("b", "")].map(Part::from);
    events(&[&[Body::Reasoning("Hm".into()).into(), "Ok".into()], &calls[..]].concat(), FinishReason::ToolCalls)
}

fn calls() -> [Value; 2] {
    [
        json!({"functionCall": {"id": "a", "name": "f", "args": {"x": 1}}, "thoughtSignature": NO_MARKS}),
        json!({"functionCall": {"id": "b", "name": "f", "args": {}}}),
    ]
}

#[test]
fn a_whole_answer_has_its_thoughts_only_if_they_were_asked_for() {
    let [first, second] = calls();
    let parts = json!([{"text": "Hm", "thought": true}, {"text": "Ok"}, first, second]);
    let expected = json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}],
        "usageMetadata":
            {"promptTokenCount": 10, "cachedContentTokenCount": 4, "candidatesTokenCount": 5, "totalTokenCount": 15},
        "modelVersion": "m-1",
        "responseId": "000000000000000000000000000000ab",
    });
    assert_eq!(whole(read(generate, with_thoughts()), turn()), expected);
    assert_eq!(parts_of(&whole(read(generate, hi(json!({}))), turn()))[0], json!({"text": "Ok"}));
}

#[test]
fn a_stream_has_texts_as_they_come_and_calls_whole_in_either_framing() {
    let chunks = streamed(read(stream, with_thoughts()), turn());
    let thought = |text| json!([{"text": text, "thought": true}]);
    let expected = [thought("H"), thought("m"), json!([{"text": "O"}]), json!([{"text": "k"}]), json!(calls())];
    assert_eq!(chunks.iter().map(parts_of).cloned().collect::<Vec<_>>(), expected);
    assert!(chunks.iter().all(|chunk| chunk["modelVersion"] == "m-1"));
    assert_eq!(chunks[4]["candidates"][0]["finishReason"], "STOP");
    assert_eq!(whole(read(array, with_thoughts()), turn()), json!(chunks));
}

#[test]
fn every_end_has_a_reason_and_a_part() {
    let text = || Part::from("a");
    for (part, finish, reason, warning) in [
        (text(), FinishReason::Length, "MAX_TOKENS", None),
        (text(), FinishReason::ContentFilter, "SAFETY", None),
        (text(), FinishReason::Paused, "OTHER", Some("unusual-finish")),
        (tool_call("a", "[").into(), FinishReason::ToolCalls, "MALFORMED_FUNCTION_CALL", Some("dropped-output")),
        (tool_call("a", "").into(), FinishReason::Length, "MAX_TOKENS", Some("dropped-output")),
    ] {
        let last = streamed(read(stream, hi(json!({}))), events(&[part], finish)).pop().unwrap();
        assert_eq!(last["candidates"][0]["finishReason"], reason);
        assert_eq!(last["warnings"][0]["code"].as_str(), warning);
        assert_eq!(parts_of(&last), &json!([{"text": ""}]));
    }
}

#[test]
fn thoughts_are_counted_apart() {
    let usage = Usage { output_tokens: Some(5), reasoning_tokens: Some(3), ..Usage::default() };
    let events = vec![started(), Event::Usage(Box::new(usage)), Event::done(FinishReason::Stop)];
    let answer = whole(read(generate, hi(json!({}))), events);
    assert_eq!(answer["usageMetadata"], json!({"candidatesTokenCount": 2, "thoughtsTokenCount": 3}));
}

#[test]
fn a_source_spans_its_text_in_bytes() {
    let source = Citation { url: Some("https://a.example".into()), title: Some("A".into()), ..Citation::default() };
    let parts = ["é ".into(), Part { citations: vec![source], .."so".into() }];
    let answer = whole(read(generate, hi(json!({}))), events(&parts, FinishReason::Stop));
    let segment = json!({"partIndex": 0, "startIndex": 3, "endIndex": 5, "text": "so"});
    let expected = json!({
        "groundingChunks": [{"web": {"uri": "https://a.example", "title": "A"}}],
        "groundingSupports": [{"segment": segment, "groundingChunkIndices": [0]}],
    });
    assert_eq!(answer["candidates"][0]["groundingMetadata"], expected);
}

#[test]
fn an_error_has_googles_shape_wherever_it_comes() {
    let mut error = Error::new(ErrorCode::RateLimit, "slow down");
    error.retry_after = Some(Duration::from_millis(1500));
    let details = json!([
        {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "RATE_LIMIT_EXCEEDED", "domain": "tolmach"},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "2s"},
    ]);
    let expected =
        json!({"error": {"code": 429, "message": "slow down", "status": "RESOURCE_EXHAUSTED", "details": details}});
    let body = String::from_utf8(Dialect::Gemini.error_body(&Dialect::Gemini.failure(&error), "id")).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&body).unwrap(), expected);
    assert_eq!(whole(read(array, hi(json!({}))), broken(error.clone()))[1], expected);
    assert!(written(read(stream, hi(json!({}))), broken(error)).ends_with(&format!("data: {body}\n\n{body}\n")));
}

#[test]
fn pings_leave_an_array_whole() {
    let mut call = read(array, hi(json!({})));
    let mut out = Vec::new();
    for event in events(&["ab".into()], FinishReason::Stop) {
        call.reply.ping(&mut out);
        call.reply.write(vec![event], &mut out).unwrap();
    }
    assert_eq!(call.reply.content_type(), "application/json");
    assert_eq!(serde_json::from_slice::<Vec<Value>>(&out).unwrap().len(), 3);
}

#[test]
fn models_have_googles_names() {
    let facts = ModelFacts { context_tokens: Some(9), ..ModelFacts::default() };
    let models = [Model { id: "p/m".into(), facts, ..Model::default() }];
    let body = |id| serde_json::from_slice::<Value>(&Dialect::Gemini.models_body(&models, id).unwrap()).unwrap();
    assert_eq!((&body("p/m")["name"], &body("p/m")["inputTokenLimit"]), (&json!("models/p/m"), &json!(9)));
    assert_eq!(body(""), json!({"models": [body("p/m")]}));
}
