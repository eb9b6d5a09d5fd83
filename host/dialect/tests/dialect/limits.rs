//! Bad input.

use fastrand::Rng;
use serde_json::{Value, json};
use tolmach_core::{ErrorCode, FinishReason};
use tolmach_dialect::{
    MAX_DEPTH, MAX_VALUES,
    openai::{chat, completions, embeddings, images, responses, speech},
};

use crate::*;

const USER: &str = r#""messages":[{"role":"user","content":"Hi"}]"#;

#[test]
fn an_error_names_its_cause() {
    for (body, cause) in [
        ("{", "the body is not JSON"),
        ("[]", "expected an object"),
        ("{}", "`messages` is required"),
        (r#"{"max_tokens":-1}"#, "max_tokens: invalid value: integer `-1`"),
        (r#"{"messages":[{"role":"user","content":7}]}"#, "messages: content: invalid type: integer `7`"),
        (r#"{"messages":[{"role":"user","content":""},{"role":"robot"}]}"#, "messages[1]: `robot` is not a role"),
        (
            r#"{"messages":[{"role":"user","content":[{"type":"image_url","image_url":"data:;base64,!"}]}]}"#,
            "not base64",
        ),
    ] {
        let refusal = refusal(chat, body);
        assert!(refusal.starts_with("invalid-request") && refusal.contains(cause), "{refusal}");
    }
    assert!(with_context("", |context| chat(b"\"\xff\"", context)).err().unwrap().message.contains("not UTF-8"));
}

#[test]
fn errors_and_warnings_stay_short_whatever_they_quote() {
    let long = "é".repeat(10_000);
    assert!(refusal(chat, json!({"seed": long})).len() < 400);
    let fields: String = (0..1000).map(|number| format!(r#","{number}{}":1"#, &long[..500])).collect();
    let call = read(chat, format!("{{{USER}{fields}}}"));
    assert!(warnings(&call).len() == 17 && warnings(&call).iter().all(|warning| warning.len() < 400));
}

#[test]
fn depth_is_bounded_wherever_json_is_passed_on() {
    let nested = |depth: usize| format!(r#"{}"]\"["{}"#, "[".repeat(depth), "]".repeat(depth));
    let tool = |depth| format!(r#"{{{USER},"tools":[{{"function":{{"name":"f","parameters":{}}}}}]}}"#, nested(depth));
    read(chat, tool(MAX_DEPTH));
    for body in [tool(MAX_DEPTH + 1), tool(100_000), format!(r#"{{{USER},"x":{}}}"#, nested(100_000))] {
        assert!(read_for("openai", chat, body).err().unwrap().message.contains("nests more than 64"));
    }
}

#[test]
fn a_body_of_countless_small_values_is_refused_before_it_is_read() {
    assert!(
        refusal(chat, format!(r#"{{"messages":[{}{{}}]}}"#, "{},".repeat(MAX_VALUES))).contains("more than 1000000")
    );
    read(chat, json!({"messages": [{"role": "user", "content": "[,".repeat(MAX_VALUES)}]}));
}

/// Replaces or removes one value somewhere in a tree.
pub fn damage(value: &mut Value, random: &mut Rng) {
    let children: Vec<&mut Value> = match value {
        _ if random.u8(..6) == 0 => Vec::new(),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(child) = random.choice(children) {
        return damage(child, random);
    }
    let others = [
        json!(null),
        json!(""),
        json!("é"),
        json!(-1),
        json!(1e300),
        json!([]),
        json!([[]]),
        json!({}),
        json!([{}]),
        json!(true),
    ];
    *value = random.choice(others).unwrap();
}

#[test]
fn no_damage_to_a_request_panics() {
    let text = json!({"type": "text", "text": "Hi", "cache_control": {"ttl": "5m"}});
    let call = json!({"id": "a__tolmach1_", "function": {"name": "f", "arguments": "{}"}});
    let schema = json!({"type": "json_schema", "name": "n", "schema": {}});
    let samples: [(Endpoint, Value); 7] = [
        (
            chat,
            json!({"tools": [{"function": {"name": "f"}}], "tool_choice": "auto", "response_format": schema,
            "messages": [
            {"role": "user", "content": [text, {"type": "file", "file": {"file_data": "data:a/b,c"}}]},
            {"role": "assistant", "tool_calls": [call], "reasoning_details": [{"data": "x"}]},
            {"role": "tool", "tool_call_id": "a", "content": [text]}]}),
        ),
        (
            messages,
            json!({"system": [text], "thinking": {"type": "adaptive"}, "output_config": {"format": schema},
            "messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [text]}]}]}),
        ),
        (
            responses,
            json!({"text": {"format": schema},
            "tools": [{"type": "custom", "name": "f", "format": {"definition": "x"}}],
            "input": [{"role": "user", "content": [text]}, {"type": "reasoning", "summary": [text]}]}),
        ),
        (completions, json!({"prompt": ["a"], "stop": ["b"], "stream_options": {"include_usage": true}})),
        (embeddings, json!({"input": ["a"], "encoding_format": "float"})),
        (speech, json!({"input": "a", "voice": {"id": "b"}})),
        (images, json!({"prompt": "a", "size": "1x1"})),
    ];
    let mut random = Rng::with_seed(7);
    for (endpoint, sample) in samples {
        read(endpoint, &sample);
        for _ in 0..500 {
            let mut body = with(sample.clone(), json!({"stream": random.bool()}));
            damage(&mut body, &mut random);
            match read_for("other", endpoint, &body) {
                Ok(mut call) => drop(call.reply.write(events(&["Hi".into()], FinishReason::Stop), &mut Vec::new())),
                Err(error) => assert!(matches!(error.code, ErrorCode::InvalidRequest | ErrorCode::Unsupported)),
            }
        }
    }
}
