use serde_json::{Value, json};
use tolmach_core::{
    Body, Citation, Error, ErrorCode, Event, Finish, FinishReason, Media, Message, Part, ResponseFormat, Role,
    ToolCall, ToolChoice, ToolKind,
};
use tolmach_dialect::openai::{chat, completions};

use crate::*;

fn hi(fields: Value) -> Value {
    with(json!({"model": "p/m", "messages": [{"role": "user", "content": "Hi"}]}), fields)
}

fn call(id: &str, arguments: &str) -> ToolCall {
    ToolCall { id: id.into(), name: "look".into(), arguments: arguments.into() }
}

#[test]
fn settings_are_read_and_schemas_keep_their_order() {
    let body = r#"{"model":"p/m","messages":[{"role":"user","content":"Hi"}],"max_tokens":1,"max_completion_tokens":9,
        "temperature":0,"top_p":null,"stop":"END","seed":-3,"n":1,"logprobs":false,"reasoning_effort":"high",
        "tools":[{"type":"function","function":{"name":"look","parameters":{"z":1,"a":2},"strict":true}}],
        "tool_choice":{"type":"function","function":{"name":"look"}},"parallel_tool_calls":false,
        "response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{"z":1,"a":2}}},
        "prompt_cache_key":"talk-1"}"#;
    let read = read(chat, body);
    let got = request(&read);
    assert_eq!((got.model.as_deref(), got.max_output_tokens, got.seed), (Some("p/m"), Some(9), Some(-3)));
    assert_eq!(
        (got.temperature, got.top_p, got.stream, got.parallel_tool_calls),
        (Some(0.0), None, false, Some(false))
    );
    assert_eq!((&got.stop[..], got.reasoning_effort.as_deref()), (&["END".to_owned()][..], Some("high")));
    assert_eq!(got.tool_choice, Some(ToolChoice::Named("look".into())));
    let (ToolKind::Function(function), Some(ResponseFormat::JsonSchema(format))) =
        (&got.tools[0].kind, &got.response_format)
    else {
        panic!("{got:?}")
    };
    assert_eq!([function.parameters.as_str(), format.schema.as_str()], [r#"{"z":1,"a":2}"#; 2]);
    assert_eq!((read.session.as_deref(), named(&read)), (Some("talk-1"), vec!["prompt_cache_key"]));
}

#[test]
fn a_conversation_is_read_with_media_and_results() {
    let function = json!({"name": "look", "arguments": "{}"});
    let read = read(
        chat,
        json!({"messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [
                {"type": "text", "text": "See"},
                {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAEC", "detail": "auto"}},
                {"type": "image_url", "image_url": {"url": "https://example.com/a"}},
                {"type": "input_audio", "input_audio": {"data": "AA\nE=", "format": "mp3"}},
            ]},
            {"role": "assistant", "content": null, "refusal": null, "annotations": [],
             "tool_calls": [{"id": "a", "type": "function", "function": function}, {"id": "b", "function": function}]},
            {"role": "tool", "tool_call_id": "a", "name": "look", "content": "one"},
            {"role": "tool", "tool_call_id": "b", "name": "look", "content": [{"type": "text", "text": "two"}]},
        ]}),
    );
    let media = [
        Media::bytes("image/png", vec![0, 1, 2]),
        Media::url("image/*", "https://example.com/a"),
        Media::bytes("audio/mpeg", vec![0, 1]),
    ];
    let expected = [
        Message::system("Be brief."),
        Message::new(Role::User, [Part::from("See")].into_iter().chain(media.map(Part::from))),
        Message::new(Role::Assistant, [call("a", "{}"), call("b", "{}")]),
        Message::new(Role::User, [call("a", "").result("one"), call("b", "").result("two")]),
    ];
    assert_eq!((&request(&read).messages[..], warnings(&read)), (&expected[..], vec![]));
}

#[test]
fn unknown_fields_reach_only_a_provider_of_this_wire() {
    let body = json!({"messages": [{"role": "user", "content": "Hi", "name": "ann"}], "mirostat": 4, "user": null});
    let native = read_for("openai", chat, &body).unwrap();
    assert_eq!(request(&native).extra["acme"].as_str(), r#"{"mirostat":4}"#);
    let nested = "`messages[].name` was ignored: it is not supported";
    assert_eq!(warnings(&native), [nested]);

    let foreign = read(chat, &body);
    assert!(request(&foreign).extra.is_empty() && request(&foreign).messages[0].extra.is_empty());
    assert_eq!(warnings(&foreign), [nested, "`mirostat` was ignored: the provider speaks another protocol"]);
    assert_eq!(whole(foreign, events(&[], FinishReason::Stop))["warnings"][1]["code"], "ignored-setting");
}

#[test]
fn what_no_provider_can_honour_is_never_silent() {
    assert!(refusal(chat, hi(json!({"n": 2}))).contains("`n` must be 1"));
    assert!(refusal(chat, hi(json!({"functions": []}))).contains("use `tools`"));
    assert!(refusal(chat, hi(json!({"modalities": ["text", "audio"]}))).contains("spoken answers"));
}

#[test]
fn a_whole_answer_has_text_reasoning_calls_and_usage() {
    let cited = Part {
        citations: vec![Citation { url: Some("https://example.com".into()), ..Citation::default() }],
        .."b".into()
    };
    let parts = [Body::Reasoning("Hm".into()).into(), "é".into(), cited, call("a", "").into()];
    let citation = json!({"url": "https://example.com", "title": "", "start_index": 1, "end_index": 2});
    let expected = json!({
        "id": "chatcmpl-000000000000000000000000000000ab", "object": "chat.completion", "created": 1000, "model": "m-1",
        "choices": [{"index": 0, "finish_reason": "tool_calls", "logprobs": null, "message": {
            "role": "assistant", "content": "éb", "refusal": null, "reasoning_content": "Hm",
            "reasoning_details": [
                {"type": "reasoning.encrypted", "data": "tolmach1_W10", "format": "tolmach-v1", "index": 0}],
            "annotations": [{"type": "url_citation", "url_citation": citation}],
            "tool_calls": [{"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}}]}}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15,
                  "prompt_tokens_details": {"cached_tokens": 4}},
    });
    assert_eq!(whole(read(chat, hi(json!({}))), events(&parts, FinishReason::ToolCalls)), expected);
}

#[test]
fn a_stream_numbers_its_calls_and_ends_with_usage_if_asked() {
    let answer = || events(&["\"".into(), call("a", "").into(), call("b", "1").into()], FinishReason::ToolCalls);
    let chunks = streamed(read(chat, hi(json!({"stream": true, "stream_options": {"include_usage": true}}))), answer());
    let function = json!({"name": "look", "arguments": ""});
    let start =
        |index, id| json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]});
    let more = |index, text| json!({"tool_calls": [{"index": index, "function": {"arguments": text}}]});
    let expected = [
        json!({"role": "assistant", "content": ""}),
        json!({"content": "\""}),
        start(0, "a"),
        more(0, "{}"),
        start(1, "b"),
        more(1, "1"),
        json!({}),
    ];
    assert_eq!(chunks[..7].iter().map(|chunk| chunk["choices"][0]["delta"].clone()).collect::<Vec<_>>(), expected);
    assert!(chunks[..8].iter().all(|chunk| chunk["object"] == "chat.completion.chunk" && chunk["model"] == "m-1"));
    assert_eq!(chunks[6]["choices"][0]["finish_reason"], "tool_calls");
    assert_eq!(
        (&chunks[7]["choices"], &chunks[7]["usage"]["total_tokens"], &chunks[8]),
        (&json!([]), &json!(15), &json!("[DONE]"))
    );

    assert!(!written(read(chat, hi(json!({"stream": true}))), answer()).contains("usage"));
}

#[test]
fn unknown_usage_is_left_out_and_an_odd_finish_is_told() {
    let finish = Finish { reason: FinishReason::Other, vendor: Some("RECITED".into()), ..Finish::default() };
    let answer = whole(read(chat, hi(json!({}))), vec![started(), Event::done(finish)]);
    assert_eq!(answer.get("usage"), None);
    assert!(answer["warnings"][0]["message"].as_str().unwrap().contains("`RECITED`"));
}

#[test]
fn an_error_is_given_back_before_content_and_is_an_event_after() {
    let error = Error::new(ErrorCode::BadResponse, "cut");
    let mut early = broken(error.clone());
    early.remove(2);
    let mut call = read(chat, hi(json!({"stream": true})));
    assert_eq!((call.reply.write(early, &mut Vec::new()), call.reply.is_ready()), (Err(error.clone()), false));

    let chunks = streamed(read(chat, hi(json!({"stream": true}))), broken(error));
    let expected = json!({"error": {"message": "cut", "type": "server_error", "param": null, "code": "bad_response"}});
    assert_eq!(chunks.last(), Some(&expected));
}

#[test]
fn completions_continue_a_raw_prompt() {
    let body = json!({"prompt": ["Once"], "echo": true, "max_tokens": 5});
    let call = read(completions, &body);
    assert_eq!((request(&call).raw_prompt.as_deref(), request(&call).messages.len()), (Some("Once"), 0));
    let answer = || events(&[" up".into()], FinishReason::Length);
    let choice = json!({"index": 0, "text": "Once up", "finish_reason": "length", "logprobs": null});
    assert_eq!(whole(call, answer())["choices"][0], choice);

    let chunks = streamed(read(completions, with(body, json!({"stream": true}))), answer());
    assert_eq!(chunks.iter().filter_map(|chunk| chunk["choices"][0]["text"].as_str()).collect::<String>(), "Once up");
    assert!(refusal(completions, json!({"prompt": ["a", "b"]})).contains("one text"));
}

#[test]
fn a_free_form_tool_is_called_in_its_own_shape() {
    let ask =
        || read_for("openai", chat, hi(json!({"tools": [{"type": "custom", "custom": {"name": "look"}}]}))).unwrap();
    let parts = [call("a", "ls -l").into()];
    let message = whole(ask(), events(&parts, FinishReason::ToolCalls))["choices"][0]["message"].take();
    assert_eq!(
        message["tool_calls"][0],
        json!({"id": "a", "type": "custom", "custom": {"name": "look", "input": "ls -l"}})
    );
    assert_eq!(request(&read(chat, json!({"messages": [message]}))).messages[0].parts, parts);
}

#[test]
fn a_nested_field_is_named_unless_it_only_repeats_an_answer() {
    let audio = json!({"type": "input_audio", "input_audio": {"data": "AAEC", "format": "wav", "rate": 8}});
    let function = json!({"name": "look", "arguments": "{}", "parsed_arguments": {}, "origin": 1});
    let read = read(
        chat,
        json!({"response_format": {"type": "json_schema", "json_schema": {"schema": {}}, "lax": true}, "messages": [
            {"role": "user", "content": [audio], "tool_call_id": "a"},
            {"role": "assistant", "annotations": [], "tool_calls": [{"id": "a", "index": 0, "function": function}],
             "reasoning_details": [{"type": "reasoning.text", "signature": "EqQB"}]},
        ]}),
    );
    let function = "messages[].tool_calls[].function.origin";
    let names = ["input_audio.rate", "messages[].tool_call_id", "reasoning_details", function, "response_format.lax"];
    assert_eq!(named(&read), names);
}

#[test]
fn a_tool_that_the_vendor_runs_is_left_out_unless_it_is_forced() {
    let body = |choice| hi(json!({"tools": [{"type": "browser_search"}], "tool_choice": choice}));
    let offered = read(chat, body("auto"));
    assert_eq!((request(&offered).tools.len(), &request(&offered).tool_choice), (0, &None));
    assert_eq!(named(&offered), ["browser_search"]);
    assert!(refusal(chat, body("required")).starts_with("unsupported"));
    assert_eq!(request(&read_for("openai", chat, body("required")).unwrap()).tools.len(), 1);
}
