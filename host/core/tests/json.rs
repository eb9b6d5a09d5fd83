//! The data model as JSON.

use std::fmt::Debug;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, from_str, from_value, json, to_string};
use tolmach_core::{
    Answer, ErrorCode, Event, Job, Model, ModelFacts, Request, ResponseFormat, Schema, Tool, ToolChoice,
};

/// Reads a value, and checks that it comes back equal through a text and through a tree.
fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(written: &Value) -> T {
    let value: T = from_value(written.clone()).unwrap();
    assert_eq!(from_value::<T>(json!(value)).unwrap(), value);
    assert_eq!(from_str::<T>(&to_string(&value).unwrap()).unwrap(), value);
    value
}

#[test]
fn a_request_is_read_from_json() {
    let read = |value: serde_json::Value| serde_json::from_str::<Request>(&value.to_string());
    assert_eq!(read(json!({"messages": [{"role": "user", "content": "Hi"}]})).unwrap(), Request::prompt("Hi"));

    let schema = Schema { name: "s".into(), description: None, schema: json!({}).into(), strict: None };
    let expected = Request {
        tools: vec![Tool::function("f", "d", json!({"type": "object"}))],
        tool_choice: Some(ToolChoice::Named("f".into())),
        response_format: Some(ResponseFormat::JsonSchema(schema)),
        stream: false,
        ..Request::default()
    };
    for choice in [json!({"name": "f"}), json!({"named": "f"})] {
        let written = json!({
            "tools": [{"name": "f", "description": "d"}], "tool_choice": choice, "stream": false,
            "response_format": {"json_schema": {"name": "s", "schema": {}}},
        });
        assert_eq!(read(written).unwrap(), expected);
    }
    for (wrong, words) in [
        (json!({"max_tokens": 1}), "unknown field `max_tokens`"),
        (json!({"messages": [{"role": "user"}]}), "either `content` or `parts`"),
        (json!({"tools": [{}]}), "either a `name` or `custom`"),
    ] {
        assert!(read(wrong).unwrap_err().to_string().contains(words), "{words}");
    }
}

#[test]
fn facts_go_through_json_both_ways() {
    let prices = json!({"input": 1.25, "output": 10, "cache_read": 0.125});
    round_trip::<ModelFacts>(&json!({}));
    round_trip::<ModelFacts>(
        &json!({"context_tokens": 9, "max_output_tokens": 3, "capabilities": [], "prices": prices}),
    );
    round_trip::<Model>(&json!({"id": "m", "prices": prices, "extra": {"acme": {"a": 1}}}));
}

#[test]
fn every_job_goes_through_json_both_ways() {
    let custom = json!({"kind": "acme/tool", "data": {"a": 1}});
    let media = json!({"media_type": "audio/wav", "source": {"bytes": "AAEC"}});
    for job in [
        json!({"text": {
            "messages": [{"role": "user", "content": "Hi"}], "tool_choice": {"name": "f"}, "extra": {"acme": {"a": 1}},
            "tools": [{"name": "f", "strict": true, "cache": {}}, {"custom": custom}], "response_format": "json_object",
        }}),
        json!({"speech": {"text": "Hi", "speed": 1.5}}),
        json!({"transcription": {"audio": media}}),
        json!({"image": {"prompt": "A cat", "size": [64, 32], "inputs": [media]}}),
        json!({"embedding": {"inputs": ["a"], "dimensions": 2}}),
    ] {
        round_trip::<Job>(&job);
    }
}

#[test]
fn every_event_is_written_as_it_was_read() {
    let extra = json!({"acme": {"a": [1]}});
    let usage = json!({
        "input_tokens": 3, "output_tokens": null, "cache_read_tokens": null, "cache_write_tokens": null,
        "reasoning_tokens": null, "audio_seconds": null, "cost_usd": 0.5,
    });
    let attempts = json!([{
        "provider": "p", "model": null, "code": "rate-limit", "elapsed_ms": 12, "usage": usage, "cost_usd": null,
        "sandbox": {"fuel": 1, "peak_memory": 2, "requests": 3, "denials": []},
    }]);
    let mut answer = Answer::default();
    for written in [
        json!({"type": "started", "provider": "p", "model": "m", "id": null, "extra": extra}),
        json!({"type": "accepted", "job_id": "j"}),
        json!({"type": "progress", "fraction": 0.5, "message": null}),
        json!({"type": "block_start", "index": 0, "kind": "text"}),
        json!({"type": "block_start", "index": 1, "kind": {"custom": {"kind": "acme/x", "data": {"a": 1}}}}),
        json!({"type": "text", "index": 0, "text": "a"}),
        json!({"type": "reasoning", "index": 2, "text": "b"}),
        json!({"type": "arguments", "index": 3, "text": "{"}),
        json!({"type": "bytes", "index": 4, "bytes": "AAEC"}),
        json!({"type": "block_end", "index": 0, "replay": {"issuer": "ab", "data": "sig"}}),
        json!({"type": "transcript", "language": "en", "segments": [{"start_seconds": 0.0, "end_seconds": 1.0, "text": "a"}]}),
        json!({"type": "embedding", "values": [0.25]}),
        json!(Event::Usage(from_value(usage).unwrap())),
        json!({"type": "warning", "code": "ignored-setting", "message": "seed"}),
        json!({"type": "custom", "kind": "acme/x", "data": {"type": "inner"}}),
        json!({"type": "done", "finish": {"reason": "tool-calls", "vendor": null}, "attempts": attempts}),
        json!({"type": "error", "code": "auth", "message": "no"}),
        json!({"type": "error", "code": "quota", "message": "no", "retry_after_ms": 1500, "attempts": attempts, "extra": extra}),
    ] {
        let event = round_trip::<Event>(&written);
        assert_eq!(json!(event), written);
        answer.push(event).ok();
    }
    assert_eq!(round_trip::<Answer>(&json!(answer)), answer);
    assert!(ErrorCode::ALL.iter().all(|code| round_trip::<ErrorCode>(&json!(code.as_str())) == *code));
}

#[test]
fn an_event_keeps_the_order_of_a_vendors_keys() {
    let text = r#"{"type":"custom","kind":"acme/x","data":{"z":1,"a":2}}"#;
    assert_eq!(to_string(&from_str::<Event>(text).unwrap()).unwrap(), text);
}
