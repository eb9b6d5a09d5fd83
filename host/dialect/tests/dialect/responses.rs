use serde_json::json;
use tolmach_core::{Body, Error, ErrorCode, FinishReason, Message, ResponseFormat, Role, ToolCall, ToolKind};
use tolmach_dialect::openai::responses;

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
        json!({"input": [{"type": "item_reference", "id": "msg_1"}]}),
    ] {
        assert!(refusal(responses, with(json!({"input": "Hi"}), fields)).contains("keeps no state"));
    }
    assert!(warnings(&read(responses, json!({"input": "Hi", "store": true})))[0].starts_with("`store` was ignored"));
}

#[test]
fn free_form_and_namespaced_tools_are_functions_to_other_wires() {
    let body = json!({"input": "Hi", "tools": [
        {"type": "custom", "name": "patch"},
        {"type": "namespace", "name": "files", "description": "", "tools": [{"type": "function", "name": "read"}]},
    ]});
    let native = read_for("openai-responses", responses, &body).unwrap();
    assert!(
        request(&native)
            .tools
            .iter()
            .all(|tool| matches!(&tool.kind, ToolKind::Custom(tool) if tool.kind == "openai-responses/tool"))
    );

    let foreign = read(responses, &body);
    assert_eq!(request(&foreign).texts().iter().filter(|text| ["patch", "files__read"].contains(text)).count(), 2);
    let parts = [call("patch", r#"{"input":"+a\n"}"#).into(), call("files__read", "{}").into()];
    let output = whole(foreign, events(&parts, FinishReason::ToolCalls))["output"].take();
    assert_eq!((&output[0]["type"], &output[0]["input"]), (&json!("custom_tool_call"), &json!("+a\n")));
    assert_eq!((&output[1]["namespace"], &output[1]["name"]), (&json!("files"), &json!("read")));
    assert_eq!(request(&read(responses, with(body, json!({"input": output})))).messages[0].parts, parts);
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
fn a_native_providers_own_fields_make_the_round_trip() {
    let extra = |fields: Value| [("acme".to_owned(), fields.into())].into();
    let parts = [
        Part { extra: extra(json!({"phase": "commentary"})), .."Wait".into() },
        Part { extra: extra(json!({"namespace": "files"})), ..call("read", "{}").into() },
    ];
    let native = |input| read_for("openai-responses", responses, json!({"input": input})).unwrap();
    let output = whole(native(json!("Hi")), events(&parts, FinishReason::ToolCalls))["output"].take();
    assert_eq!((&output[0]["phase"], &output[1]["namespace"]), (&json!("commentary"), &json!("files")));
    assert_eq!(request(&native(output)).messages[0].parts, parts);
}
