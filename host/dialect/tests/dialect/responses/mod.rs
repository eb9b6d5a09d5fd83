mod compaction;
mod references;
mod tools;

use serde_json::json;
use tolmach_core::{
    Body, CacheHint, Error, ErrorCode, FinishReason, Message, ResponseFormat, Role, TokenCount, ToolCall,
};
use tolmach_dialect::openai::{input_tokens, input_tokens_body, responses};

use crate::*;

fn call(name: &str, arguments: &str) -> ToolCall {
    ToolCall { id: "c".into(), name: name.into(), arguments: arguments.into() }
}

#[test]
fn items_are_gathered_into_turns() {
    let read = read(
        responses,
        json!({
            "instructions": "Be brief.", "store": false, "include": ["reasoning.encrypted_content"],
            "reasoning": {"effort": "low", "summary": "auto"}, "text": {"format": {"type": "json_object"}},
            "input": [
                {"role": "user", "content": "Hi"},
                {"type": "message", "id": "m", "status": "completed", "role": "assistant",
                 "content": [{"type": "output_text", "text": "Wait", "annotations": []}]},
                {"type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"},
                {"type": "function_call_output", "call_id": "c", "output": "seen"},
            ],
        }),
    );
    let expected = [
        Message::system("Be brief."),
        Message::user("Hi"),
        Message::new(Role::Assistant, [Body::from("Wait"), call("look", "{}").into()]),
        Message::user(call("", "").result("seen")),
    ];
    let got = request(&read);
    assert_eq!((&got.messages[..], warnings(&read)), (&expected[..], vec![]));
    assert_eq!(
        (got.reasoning_effort.as_deref(), &got.response_format),
        (Some("low"), &Some(ResponseFormat::JsonObject))
    );
}

#[test]
fn whatever_needs_state_is_refused() {
    for fields in [
        json!({"previous_response_id": "resp_1"}),
        json!({"conversation": "conv_1"}),
        json!({"background": true}),
        json!({"prompt": {"id": "pmpt_1"}}),
        json!({"input": [{"id": "msg_1"}]}),
        json!({"input": [{"type": "item_reference", "id": "msg_1"}]}),
    ] {
        assert!(refusal(responses, with(json!({"input": "Hi"}), fields)).contains("keeps no state"));
    }
    assert!(warnings(&read(responses, json!({"input": "Hi", "store": true})))[0].starts_with("`store` was ignored"));
}

#[test]
fn a_stream_is_numbered_and_ends_with_the_whole_response() {
    let answer =
        || events(&[Body::Reasoning("?".into()).into(), "!".into(), call("look", "").into()], FinishReason::Length);
    let events = streamed(read(responses, json!({"input": "Hi", "stream": true})), answer());
    let expected = "created in_progress \
        output_item.added reasoning_summary_part.added reasoning_summary_text.delta reasoning_summary_text.done \
        reasoning_summary_part.done output_item.done \
        output_item.added content_part.added output_text.delta output_text.done content_part.done output_item.done \
        output_item.added function_call_arguments.delta function_call_arguments.done output_item.done incomplete";
    assert_eq!(types(&events).join(" ").replace("response.", ""), expected);
    assert!(events.iter().enumerate().all(|(number, event)| event["sequence_number"] == number));

    let response = whole(read(responses, json!({"input": "Hi"})), answer());
    assert_eq!(events.last().unwrap()["response"], response);
    assert_eq!(response["incomplete_details"]["reason"], "max_output_tokens");
    assert_eq!(response["usage"]["input_tokens_details"]["cached_tokens"], 4);
}

#[test]
fn a_late_error_comes_in_every_shape_that_clients_read() {
    let error = Error::new(ErrorCode::RateLimit, "slow down");
    let events = streamed(read(responses, json!({"input": "Hi", "stream": true})), broken(error));
    let [.., error, failed] = &events[..] else { panic!() };
    assert_eq!(
        [&error["code"], &error["error"]["code"], &failed["response"]["error"]["code"]],
        ["rate_limit_exceeded"; 3]
    );
}

#[test]
fn a_phase_makes_the_round_trip() {
    let parts = [Part { extra: [("acme".to_owned(), json!({"phase": "commentary"}).into())].into(), .."Wait".into() }];
    let output = whole(read(responses, json!({"input": "Hi"})), events(&parts, FinishReason::Stop))["output"].take();
    assert_eq!(output[0]["phase"], "commentary");
    let back = json!({"input": output});
    assert_eq!(request(&read_for("openai-responses", responses, &back).unwrap()).messages[0].parts, parts);
    assert!(warnings(&read(responses, back))[0].starts_with("`input[].phase` was ignored"));
}

#[test]
fn ids_that_are_made_up_say_so_and_are_short() {
    let parts = [Body::Reasoning("?".into()).into(), "!".into(), signed(call("look", "{}"), "s")];
    let response = whole(read(responses, json!({"input": "Hi"})), events(&parts, FinishReason::ToolCalls));
    let objects = response["output"].as_array().unwrap().iter().chain([&response]);
    let ids: Vec<_> = objects.map(|object| object["id"].as_str().unwrap()).collect();
    let prefixes: Vec<_> = ids.iter().map(|id| id.split_once("_tolmach1_").unwrap().0).collect();
    assert_eq!(prefixes, ["rs", "msg", "fc", "rs", "resp"]);
    assert!(ids.iter().all(|id| id.len() <= 64));
}

#[test]
fn a_later_developers_message_stays_in_its_place_with_its_cache_mark() {
    let note = json!({"type": "input_text", "text": "Note", "prompt_cache_breakpoint": {"mode": "explicit"}});
    let input = json!([
        {"role": "user", "content": "Hi", "cache_control": {"type": "ephemeral", "ttl": "1h"}},
        {"role": "developer", "content": [note]},
    ]);
    let read = read(responses, json!({"input": input}));
    let marked = |text: &str, ttl_seconds| Part { cache: Some(CacheHint { ttl_seconds }), ..text.into() };
    assert_eq!(
        request(&read).messages,
        [Message::user(marked("Hi", Some(3600))), Message::system(marked("Note", None))]
    );
    assert_eq!(warnings(&read), [""; 0]);
}

#[test]
fn the_vendors_own_items_are_dropped_unless_the_meaning_goes_with_them() {
    let before_a_question = |item| json!({"input": [item, {"role": "user", "content": "Hi"}]});
    for (item, named) in [
        (json!({"type": "web_search_call", "id": "ws_1"}), "`web_search_call`"),
        (json!({"type": "tool_search_call", "execution": "server", "arguments": {}}), "`tool_search_call`"),
        (json!({"type": "reasoning", "summary": [], "encrypted_content": "gAAAAAB"}), "`encrypted_content`"),
    ] {
        let read = read(responses, before_a_question(item));
        assert_eq!(request(&read).messages, [Message::user("Hi")]);
        assert!(warnings(&read)[0].contains(named));
    }
    let secret = json!({"type": "encrypted_content", "encrypted_content": "gAAAAAB"});
    for item in [
        json!({"type": "compaction", "encrypted_content": "gAAAAAB"}),
        json!({"type": "agent_message", "content": [secret]}),
        json!({"type": "computer_call_output"}),
        json!({"type": "invented_tomorrow"}),
    ] {
        let body = before_a_question(item);
        assert!(refusal(responses, &body).starts_with("unsupported"));
        let native = read_for("openai-responses", responses, &body).unwrap();
        assert!(matches!(request(&native).messages[0].parts[0].body, Body::Custom(_)));
    }
    let approval = json!({"input": [{"role": "user", "content": "Hi"}, {"type": "mcp_approval_response"}]});
    assert!(refusal(responses, approval).starts_with("unsupported"));
}

#[test]
fn another_agents_plain_words_are_the_users() {
    let content =
        json!([{"type": "input_text", "text": "Task: "}, {"type": "encrypted_content", "encrypted_content": "count"}]);
    let read = read(responses, json!({"input": [{"type": "agent_message", "author": "/root", "content": content}]}));
    assert_eq!(request(&read).messages, [Message::new(Role::User, ["Task: ", "count"])]);
}

#[test]
fn every_nested_field_that_is_lost_is_named() {
    let read = read(
        responses,
        json!({
            "reasoning": {"context": "all_turns"}, "text": {"verbosity": "low"},
            "tools": [{"type": "function", "name": "look", "output_schema": {}}],
            "input": [{"role": "assistant", "x": 1, "content": [{"type": "output_text", "text": "!", "annotations": [{}]}]}],
        }),
    );
    let named: Vec<_> = warnings(&read).iter().map(|warning| warning.split('`').nth(1).unwrap()).collect();
    assert_eq!(
        named,
        ["reasoning.context", "text.verbosity", "tools[].output_schema", "input[].content[].annotations", "input[].x"]
    );
}

#[test]
fn a_zero_for_an_unknown_count_is_named() {
    let warned = |part: Part, cache_read_tokens| {
        let mut events = events(&[part], FinishReason::Stop);
        for event in &mut events {
            if let Event::Usage(usage) = event {
                usage.cache_read_tokens = cache_read_tokens;
            }
        }
        let response = whole(read(responses, json!({"input": "Hi"})), events);
        response["warnings"][0]["message"].as_str().map(|message| message.split_once(": ").unwrap().1.to_owned())
    };
    assert_eq!(warned("!".into(), Some(0)), None);
    assert_eq!(warned("!".into(), None).unwrap(), "`cached_tokens`, `cache_write_tokens`");
    assert_eq!(warned(Body::Reasoning("?".into()).into(), Some(0)).unwrap(), "`reasoning_tokens`");
}

#[test]
fn input_tokens_counts_what_would_be_sent() {
    let body = json!({"model": "p/m", "input": "Hi", "truncation": "auto"}).to_string();
    let (request, warnings) = with_context("other", |context| input_tokens(body.as_bytes(), context)).unwrap();
    assert_eq!(request.model.as_deref(), Some("p/m"));
    assert_eq!(request.messages, [Message::user("Hi")]);
    let answer = input_tokens_body(TokenCount { tokens: 3, estimated: true }, &warnings);
    assert_eq!(
        serde_json::from_slice::<Value>(&answer).unwrap(),
        json!({"object": "response.input_tokens", "input_tokens": 3, "estimated": true, "warnings": warnings})
    );
    assert_eq!(warnings.len(), 1);
}
