use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tolmach_sdk::{
    Body, ErrorCode, FinishReason, MediaSource, TextRequest,
    testing::{Reply, prompt},
};

use super::{Vendor, answer, stream};

fn calls(fragments: &[Value]) -> Vec<String> {
    let outcome = answer(stream(fragments.iter().map(|fragment| json!({"tool_calls": [fragment]})).collect()));
    assert_eq!(outcome.end().unwrap().reason, FinishReason::ToolCalls);
    outcome.tool_calls().into_iter().map(|call| format!("{} {} {}", call.id, call.name, call.arguments)).collect()
}

fn fragment(index: impl Into<Value>, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    json!({"index": index.into(), "id": id, "function": {"name": name, "arguments": arguments.into()}})
}

#[test]
fn calls_are_told_apart_however_a_server_marks_them() {
    let ways = [
        ("interleaved", [fragment(0, "a", "f", "{"), fragment(1, "b", "g", "{}"), fragment(0, "", "", "}")]),
        ("no index", [fragment((), "a", "f", "{"), fragment((), "", "", "}"), fragment((), "b", "g", "{}")]),
        ("by id alone", [fragment((), "a", "f", "{"), fragment((), "b", "g", "{}"), fragment((), "a", "", "}")]),
        ("one index", [fragment(0, "a", "f", "{"), fragment(0, "", "", "}"), fragment(0, "b", "g", "{}")]),
        ("repeats", [fragment(0, "a", "f", "{"), fragment(0, "a", "f", "}"), fragment(1, "b", "g", "{}")]),
        ("new ids", [fragment(0, "a", "f", "{"), fragment(0, "x", "", "}"), fragment(1, "b", "g", "{}")]),
        ("late name", [fragment(3, "a", "", "{"), fragment(3, "", "f", "}"), fragment(7, "b", "g", json!({}))]),
    ];
    for (way, fragments) in ways {
        assert_eq!(calls(&fragments), ["a f {}", "b g {}"], "{way}");
    }
    assert_eq!(calls(&[fragment(0, "", "f", "{}"), fragment(0, "", "f", "{}")]), [" f {}", " f {}"]);
    assert_eq!(calls(&[fragment(0, "a", "f", "{}"), fragment(1, "a", "g", "{}")]), ["a f {}", " g {}"]);
    let nameless = answer(stream(json!([{"tool_calls": [fragment(0, "a", "", "{}")]}])));
    assert_eq!(nameless.end().unwrap_err().code, ErrorCode::BadResponse);
}

#[test]
fn a_whole_reply_is_read_from_its_message() {
    let message = json!({"content": "Hi", "reasoning": "Hm", "tool_calls": [fragment(0, "a", "f", "{}"), fragment(0, "b", "f", "")]});
    let outcome = answer(Reply::new(
        200,
        json!({"id": 7, "choices": [{"message": message, "delta": {"content": ""}}]}).to_string(),
    ));
    assert_eq!((&*outcome.text(), &*outcome.reasoning(), outcome.tool_calls().len()), ("Hi", "Hm", 2));
    for empty in ["{}", r#"{"choices":[]}"#, r#"{"choices":[{}]}"#] {
        assert_eq!(answer(Reply::new(200, empty)).end().unwrap_err().code, ErrorCode::BadResponse);
    }
}

#[test]
fn every_way_to_fail_inside_a_200_is_an_error_that_keeps_the_text() {
    let endings = [
        (r#"data: {"error":{"code":429,"message":"No."},"choices":[]}"#, ErrorCode::RateLimit),
        (r#"data: {"choices":[{"error":{"code":402},"finish_reason":"error"}]}"#, ErrorCode::Quota),
        (r#"data: {"object":"error","message":"No.","code":400}"#, ErrorCode::InvalidRequest),
        (r#"data: {"choices":[{"finish_reason":"insufficient_system_resource"}]}"#, ErrorCode::Unavailable),
        (r#"data: {"choices":[{"finish_reason":"stop"}],"x_groq":{"error":"over capacity"}}"#, ErrorCode::Unavailable),
        ("event: error\ndata: it broke", ErrorCode::Unavailable),
        ("{\n\"error\": {\"code\": \"context_length_exceeded\"}\n}", ErrorCode::ContextLength),
        (r#"data: {"choices":[{"del"#, ErrorCode::BadResponse),
    ];
    for (ending, code) in endings {
        let text = json!({"choices": [{"delta": {"content": "So"}}]});
        let outcome = answer(Reply::new(200, format!("data: {text}\n\n{ending}\n\ndata: [DONE]\n\n")));
        assert_eq!((&*outcome.text(), &outcome.end().unwrap_err().code), ("So", &code), "{ending}");
    }
}

#[test]
fn done_alone_ends_an_answer_for_no_known_reason() {
    let text = r#"{"choices":[{"delta":{"content":"So"},"finish_reason":"null"}]}"#;
    assert_eq!(answer(Reply::sse([text, "[DONE]"])).end().unwrap().reason, FinishReason::Other);
    for events in [[text], ["[DONE]"]] {
        assert_eq!(answer(Reply::sse(events)).end().unwrap_err().code, ErrorCode::BadResponse);
    }
}

#[test]
fn citations_reach_the_text_once() {
    let note = json!({"type": "url_citation", "url_citation": {"url": "https://a.example", "title": "A"}});
    let annotated = answer(stream(json!([{"annotations": [note]}, {"reasoning": "Hm"}, {"content": "So"}])));
    let chunk = |finish: Value| json!({"citations": ["https://a.example"], "choices": [{"delta": {"content": "So"}, "finish_reason": finish}]});
    let repeated = answer(Reply::sse([chunk(Value::Null), chunk("stop".into())]));
    for outcome in [annotated, repeated] {
        let text = outcome.message().parts.pop().unwrap();
        assert!(text.text().unwrap().starts_with("So"));
        assert_eq!(text.citations.iter().map(|it| it.url.as_deref()).collect::<Vec<_>>(), [Some("https://a.example")]);
    }
}

#[test]
fn refusals_pictures_sound_and_unknown_parts_are_kept() {
    let outcome = answer(stream(json!([
        {"refusal": "No."},
        {"images": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAE="}}]},
        {"audio": {"data": "AgM="}},
        {"content": [{"type": "reference", "reference_ids": [1]}]},
    ])));
    assert_eq!((&*outcome.text(), outcome.end().unwrap().reason), ("No.", FinishReason::ContentFilter));
    let media: Vec<_> = outcome.media().into_iter().map(|media| (media.media_type, media.source)).collect();
    assert_eq!(
        media,
        [("image/png".into(), MediaSource::Bytes(vec![0, 1])), ("audio/pcm".into(), MediaSource::Bytes(vec![2, 3]))]
    );
    assert!(matches!(&outcome.message().parts[3].body, Body::Custom(part) if part.kind == "openai/part"));
}

#[test]
fn a_repeated_prefill_is_taken_out() {
    let text = |echoed: &str, reply| {
        let vendor = Vendor::new([reply]).options(json!({"prefill": "plain", "prefill_echoed": echoed}));
        vendor.generate(TextRequest { prefill: Some("1, 2".into()), ..prompt("Count") }).text()
    };
    let pieces = |pieces: [&str; 2]| stream(pieces.map(|piece| json!({"content": piece})).into());
    assert_eq!(text("always", pieces(["1,", " 2, 3"])), ", 3");
    assert_eq!(text("always", pieces(["1", "0"])), "10");
    assert_eq!(text("whole", pieces(["1, 2", "!"])), "1, 2!");
    assert_eq!(text("whole", Reply::new(200, r#"{"choices":[{"message":{"content":"1, 2, 3"}}]}"#)), ", 3");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn cuts_never_change_the_answer(pieces in proptest::collection::vec((0..3, "[a\"\n山🦉]{1,4}"), 1..9), size in 1..99usize) {
        let delta = |(kind, text): &(i32, String)| match kind {
            0 => json!({"content": text}),
            1 => json!({"reasoning_content": text}),
            _ => json!({"tool_calls": [fragment(0, "a", "f", &**text)]}),
        };
        let reply = stream(pieces.iter().map(delta).collect());
        let cut = answer(reply.clone().in_reads_of(size));
        let uncut = answer(reply.in_reads_of(usize::MAX));
        prop_assert_eq!((cut.message(), cut.end()), (uncut.message(), uncut.end()));
        prop_assert_eq!(cut.text(), pieces.iter().filter(|(kind, _)| *kind == 0).map(|(_, text)| &**text).collect::<String>());
    }
}
