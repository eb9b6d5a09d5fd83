use serde_json::{Value, json};
use tolmach_core::{Body, ErrorCode, FinishReason, Role, ToolChoice};
use tolmach_dialect::openai::{compact, responses};

use super::call;
use crate::*;

fn conversation() -> Value {
    json!({"tools": [{"type": "function", "name": "look"}], "input": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "A long story"},
    ]})
}

fn summary() -> Vec<Event> {
    events(&[Body::Reasoning("Hm".into()).into(), "We met.".into()], FinishReason::Stop)
}

#[track_caller]
fn assert_ends_in_the_summary(input: &Value) {
    let read = read(responses, json!({"input": input}));
    let last = request(&read).messages.last().unwrap();
    assert!(last.role == Role::User && last.text().ends_with("\n\nWe met."));
    assert_eq!(warnings(&read), [""; 0]);
}

#[test]
fn the_models_turns_are_replaced_by_its_summary() {
    let call = read(compact, conversation());
    assert_eq!(request(&call).tool_choice, Some(ToolChoice::None));
    assert!(request(&call).messages[3].text().contains("Write that summary"));
    let response = whole(call, summary());
    let output = response["output"].as_array().unwrap();
    assert_eq!(response["object"], "response.compaction");
    assert_eq!(types(output), ["message", "message", "compaction"]);
    assert_eq!(output[1]["content"], json!([{"type": "input_text", "text": "Hi"}]));
    assert_ends_in_the_summary(&response["output"]);
}

#[test]
fn a_trigger_is_answered_with_one_compaction_item() {
    let mut body = conversation();
    body["input"].as_array_mut().unwrap().push(json!({"type": "compaction_trigger"}));
    let output = whole(read(responses, &body), summary())["output"].take();
    let stream = streamed(read(responses, with(body, json!({"stream": true}))), summary());
    let names = types(&stream).join(" ").replace("response.", "");
    assert_eq!(names, "created in_progress output_item.added output_item.done completed");
    assert_eq!(json!([stream[3]["item"]]), output);
    assert_ends_in_the_summary(&output);
}

#[test]
fn an_unfinished_summary_is_an_error() {
    for answer in [
        events(&["We".into()], FinishReason::Length),
        events(&[" ".into()], FinishReason::Stop),
        events(&["Let me see".into(), call("look", "{}").into()], FinishReason::Stop),
    ] {
        let written = read(compact, conversation()).reply.write(answer, &mut Vec::new());
        assert_eq!(written.unwrap_err().code, ErrorCode::BadResponse);
    }
}

/// Clients store these with their conversations, so never edit this text.
#[test]
fn a_compaction_of_the_first_format_still_opens() {
    let sealed = "tolmach1_eyJzdW1tYXJ5IjoiV2UgbWV0LiJ9";
    assert_ends_in_the_summary(&json!([{"type": "compaction", "encrypted_content": sealed}]));
    for end in "tolmach1_".len()..sealed.len() {
        let cut = json!({"input": [{"type": "compaction", "encrypted_content": sealed[..end]}]});
        assert!(refusal(responses, cut).contains("is damaged"));
    }
}
