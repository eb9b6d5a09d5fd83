use serde_json::{Value, json};
use tolmach_sdk::{
    Body, CacheHint, ErrorCode, Media, MediaSource, Message, Role, TextRequest, ToolCall, ToolOutput, ToolResult,
    testing::{Outcome, prompt},
};

use super::{Vendor, answer, stream};

fn send(options: Value, request: TextRequest) -> (Value, Outcome) {
    let vendor = Vendor::new([stream(json!([]))]).options(options);
    let outcome = vendor.generate(request);
    (if vendor.requests().is_empty() { Value::Null } else { vendor.sent() }, outcome)
}

fn conversation(messages: impl IntoIterator<Item = Message>) -> TextRequest {
    TextRequest { messages: messages.into_iter().collect(), ..prompt("") }
}

/// What goes back to the vendor of the answer that these deltas make.
fn replayed(deltas: Value) -> Value {
    send(json!({}), conversation([answer(stream(deltas)).message()])).0["messages"][0].take()
}

fn media(media_type: &str, bytes: &[u8]) -> Media {
    Media::new(media_type, MediaSource::Bytes(bytes.into()))
}

#[test]
fn only_what_the_caller_set_is_sent() {
    let (body, outcome) = send(json!({}), TextRequest { stream: false, ..prompt("Hi") });
    assert_eq!(body, json!({"model": "m", "messages": [{"role": "user", "content": "Hi"}]}));
    assert!(outcome.warnings().is_empty());
}

#[test]
fn reasoning_goes_back_in_the_form_in_which_it_came() {
    for field in ["reasoning_content", "reasoning"] {
        let back = replayed(json!([{field: "H"}, {field: "m"}, {"content": "So"}]));
        assert_eq!(back, json!({"role": "assistant", "content": "So", field: "Hm"}));
    }
    let part = |text, signature: Value| json!({"type": "thinking", "thinking": [{"type": "text", "text": text}], "signature": signature});
    let back = replayed(
        json!([{"content": [part("H", Value::Null)]}, {"content": [part("m", "s".into())]}, {"content": "So"}]),
    );
    assert_eq!(back["content"], json!([part("Hm", "s".into()), {"type": "text", "text": "So"}]));
}

#[test]
fn details_are_joined_and_keep_a_signature_that_comes_late() {
    let encrypted = json!({"type": "reasoning.encrypted", "data": "d", "id": "r", "index": 1});
    let back = replayed(json!([
        {"reasoning": "H", "reasoning_details": [{"type": "reasoning.text", "text": "H", "index": 0, "format": "f"}]},
        {"reasoning": "m", "reasoning_details": [{"type": "reasoning.text", "text": "m", "index": 0}]},
        {"content": "S"},
        {"reasoning_details": [{"type": "reasoning.text", "signature": "s", "index": 0}, encrypted]},
        {"content": "o"},
    ]));
    let signed = json!({"type": "reasoning.text", "text": "Hm", "index": 0, "format": "f", "signature": "s"});
    assert_eq!(
        back,
        json!({"role": "assistant", "content": "So", "reasoning": "Hm", "reasoning_details": [signed, encrypted]})
    );
}

#[test]
fn a_call_goes_back_as_it_came() {
    let function = json!({"name": "f", "arguments": "{\"broken"});
    let calls = json!([
        {"id": "a", "type": "function", "function": function, "extra_content": {"google": {"thought_signature": "s"}}},
        {"id": "long".repeat(20), "type": "function", "function": function},
        {"id": "c", "type": "custom", "custom": {"name": "shell", "input": "ls"}},
    ]);
    assert_eq!(
        replayed(json!([{"tool_calls": calls}])),
        json!({"role": "assistant", "content": null, "tool_calls": calls})
    );
}

#[test]
fn anothers_reasoning_is_left_out_with_a_warning() {
    let turn = |bodies: Vec<Body>| Message::new(Role::Assistant, bodies);
    let text = |text: &str| Body::Text(text.into());
    let turns = [turn(vec![Body::Reasoning("Hm".into())]), turn(vec![text("a"), text("b")]), turn(vec![text("c")])];
    let (body, outcome) = send(json!({}), conversation(turns));
    assert_eq!(body["messages"], json!([{"role": "assistant", "content": "ab\n\nc"}]));
    assert_eq!(outcome.warnings()[0].code, "dropped-history");
}

#[test]
fn results_follow_their_calls_and_their_pictures_follow_them() {
    let output = vec![ToolOutput::Text("Too dark.".into()), ToolOutput::Media(media("image/*", b"GIF8"))];
    let result = Body::ToolResult(ToolResult { call_id: "a".into(), name: "f".into(), output, is_error: true });
    let (body, _) = send(json!({}), conversation([Message::new(Role::User, [Body::Text("And?".into()), result])]));
    assert_eq!(body["messages"][0], json!({"role": "tool", "tool_call_id": "a", "content": "Error:\nToo dark."}));
    assert_eq!(body["messages"][1]["content"][1]["image_url"]["url"], "data:image/gif;base64,R0lGOA==");
    assert_eq!(body["messages"][2], json!({"role": "user", "content": "And?"}));
}

#[test]
fn each_kind_of_media_has_its_part_or_is_refused_before_any_request() {
    let sent = |media| send(json!({}), conversation([Message::new(Role::User, [Body::Media(media)])]));
    let part = |media| sent(media).0["messages"][0]["content"][0].take();
    let detailed = Media { extra: vec![("openai".into(), r#"{"detail":"low"}"#.into())], ..media("image/png", b"a") };
    assert_eq!(part(detailed)["image_url"], json!({"url": "data:image/png;base64,YQ==", "detail": "low"}));
    assert_eq!(part(media("audio/mpeg", b"a"))["input_audio"], json!({"data": "YQ==", "format": "mp3"}));
    let file = json!({"filename": "file.pdf", "file_data": "data:application/pdf;base64,YQ=="});
    assert_eq!(part(media("application/pdf", b"a"))["file"], file);
    assert_eq!(part(media("text/csv", b"a,b")), json!({"type": "text", "text": "a,b"}));
    for media_type in ["application/pdf", "audio/wav"] {
        let (body, outcome) = sent(Media::new(media_type, MediaSource::Url("https://a.example".into())));
        assert_eq!((body, &outcome.end().unwrap_err().code), (Value::Null, &ErrorCode::Unsupported));
    }
}

#[test]
fn what_the_vendor_lacks_gives_a_warning() {
    let request = TextRequest { seed: Some(1), reasoning_budget: Some(9), ..prompt("Hi") };
    let (body, outcome) = send(json!({"ignore": ["seed", "stop"]}), request);
    assert_eq!(body.get("seed"), None);
    assert_eq!(outcome.warnings().iter().map(|it| &*it.code).collect::<Vec<_>>(), ["ignored-setting"; 2]);
}

#[test]
fn several_answers_are_refused_rather_than_mixed() {
    let request = TextRequest { extra: vec![("openai".into(), r#"{"n":2}"#.into())], ..prompt("Hi") };
    assert_eq!(send(json!({}), request).1.end().unwrap_err().code, ErrorCode::Unsupported);
}

#[test]
fn the_description_follows_the_options() {
    let options = json!({"prefill": "prefix", "prefill_path": "/beta", "lacks": ["tools"], "jobs": ["text"]});
    let description = Vendor::new([]).options(options).describe();
    let has = |capability: &str| description.capabilities.iter().any(|it| it == capability);
    assert!(has("prefill") && !has("tools"));
    assert_eq!(description.asks.routes, [("text".into(), vec!["POST /chat/completions".into(), "POST /beta".into()])]);
    let problems = Vendor::new([]).options(json!({"lacks": ["tool"], "body": 1})).validate();
    assert_eq!(problems.into_iter().flat_map(|it| it.setting).collect::<Vec<_>>(), ["options.lacks", "options.body"]);
}

#[test]
fn each_request_starts_with_the_one_before() {
    let hints = json!({"cache_hints": true});
    let strict = json!({"call_ids": "nine", "acknowledge_results": true, "reasoning_replay": "required"});
    for (facts, options) in [
        (json!({"later_system": "anywhere"}), &json!({})),
        (json!({"family": "claude", "later_system": "before_answer"}), &hints),
        (json!({}), &hints),
        (json!({}), &strict),
    ] {
        Vendor::new([]).options(options).facts(facts).assert_stable_prefix("m", "messages");
    }
}

#[test]
fn only_a_model_that_is_known_to_take_them_gets_several_system_messages() {
    let turns = [(Role::System, "A"), (Role::System, "B"), (Role::User, "Hi"), (Role::System, "C")];
    let request = conversation(turns.map(|(role, text)| Message::new(role, [Body::Text(text.into())])));
    let sent = |place: Option<&str>, options: Value| {
        let vendor = Vendor::new([]).options(options).facts(json!({"later_system": place}));
        vendor.generate(request.clone());
        vendor.sent()
    };
    let inline = json!(turns.map(|(role, text)| json!({"role": role.name(), "content": text})));
    assert_eq!(sent(Some("anywhere"), json!({}))["messages"], inline);
    assert_eq!(sent(Some("nowhere"), json!({"inline_system": true}))["messages"], inline);
    let as_text =
        json!([{"role": "system", "content": "A\n\nB"}, {"role": "user", "content": "Hi\n\n<system>\nC\n</system>"}]);
    assert_eq!(sent(None, json!({}))["messages"], as_text);
}

#[test]
fn a_hint_lands_on_a_call_or_a_result_but_not_on_an_empty_one() {
    let call = |id: &str| Body::ToolCall(ToolCall { id: id.into(), name: "f".into(), arguments: "{}".into() });
    let result = |id: &str, text: &str| {
        let output = vec![ToolOutput::Text(text.into())];
        Body::ToolResult(ToolResult { call_id: id.into(), name: "f".into(), output, is_error: false })
    };
    let calls = Message::new(Role::Assistant, [call("a"), call("b")]);
    let mut request = conversation([calls, Message::new(Role::User, [result("a", "Noon"), result("b", "")])]);
    for message in &mut request.messages {
        message.parts[1].cache = Some(CacheHint { ttl_seconds: None });
    }
    assert!(!send(json!({}), request.clone()).0.to_string().contains("cache_control"));
    let sent = send(json!({"cache_hints": true}), request).0["messages"].take();
    let mark = json!({"type": "ephemeral"});
    assert_eq!(sent[0]["tool_calls"][1]["cache_control"], mark);
    assert_eq!(sent[1]["content"], json!([{"type": "text", "text": "Noon", "cache_control": mark}]));
    assert_eq!(sent[2]["content"], "");
}

#[test]
fn a_think_section_is_reasoning_and_goes_back_in_its_tags() {
    let deltas = json!([{"content": "<thi"}, {"content": "nk>Hm.</think>"}, {"content": "\n\nSo."}]);
    let outcome = answer(stream(deltas.clone()));
    assert_eq!((&*outcome.reasoning(), &*outcome.text()), ("Hm.", "So."));
    assert_eq!(replayed(deltas.clone()), json!({"role": "assistant", "content": "<think>Hm.</think>\n\nSo."}));
    let plain = Vendor::new([stream(deltas)]).options(json!({"think_tags": false})).generate(prompt("Hi"));
    assert_eq!(plain.text(), "<think>Hm.</think>\n\nSo.");
}
