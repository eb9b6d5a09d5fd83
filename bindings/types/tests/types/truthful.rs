//! The schema describes what a host really writes, and what it really reads.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};
use tolmach::{Answer, CallOptions, Event, History, Host, Job, Provider, Request};
use tolmach_bindings::Packed;

/// A validator for one type. It also refuses fields that the schema doesn't name.
fn validator(name: &str) -> jsonschema::Validator {
    let mut schema = tolmach_types::schema();
    for definition in schema["definitions"].as_object_mut().unwrap().values_mut() {
        if definition["properties"].is_object() {
            definition["additionalProperties"] = false.into();
        }
    }
    schema["$ref"] = format!("#/definitions/{name}").into();
    jsonschema::validator_for(&schema).unwrap()
}

#[track_caller]
fn assert_are<T: Serialize>(name: &str, values: impl IntoIterator<Item = T>) {
    let validator = validator(name);
    for value in values.into_iter().map(|value| json!(value)) {
        validator.validate(&value).unwrap_or_else(|error| panic!("{value} is no {name}: {error}"));
    }
}

#[tokio::test]
async fn what_a_host_gives_satisfies_the_schema() {
    let reply = json!({"reasoning": "Hm.", "text": "Wait.", "tool_calls": [{"name": "f", "arguments": {"a": 1}}]});
    let config = json!({"providers": {
        "echo": {"models": {"echo": {"prices": {"input": 1, "output": 2}, "refuses": {"seed": "always"}}}},
        "caller": {"type": "echo", "options": {"replies": [reply]}},
        "busy": {"type": "echo", "max_retries": 0, "options": {"error": {"code": "rate-limit", "retry_after_ms": 90000}}},
    }});
    let host = Host::new(config.to_string().parse().unwrap()).await.unwrap();
    let messages = json!([{"role": "user", "content": "Hi there"}]);
    let audio = json!({"media_type": "audio/wav", "source": {"bytes": "AAEC"}});
    let jobs = [
        json!({"text": {"model": "caller", "messages": messages, "tools": [{"name": "f"}], "extra": {"nobody": {}}}}),
        json!({"text": {"model": "busy", "messages": messages}}),
        json!({"speech": {"model": "echo", "text": "Hi"}}),
        json!({"transcription": {"model": "echo", "audio": audio, "timestamps": true}}),
        json!({"image": {"model": "echo", "prompt": "A dot"}}),
        json!({"embedding": {"model": "echo", "inputs": ["a"]}}),
        json!({"rerank": {"model": "echo", "query": "a", "documents": ["a", "b"]}}),
    ];

    let mut events = Vec::new();
    let mut answers = Vec::new();
    for job in jobs {
        let mut call = host.call(serde_json::from_value::<Job>(job).unwrap(), CallOptions::default());
        let mut answer = Answer::default();
        while let Some(event) = call.next().await {
            answer.push(event.clone()).ok();
            events.push(event);
        }
        answers.push(answer);
    }

    let types: BTreeSet<_> = events.iter().map(|event| json!(event)["type"].to_string()).collect();
    assert!(types.len() >= 14, "only these came: {types:?}");
    assert_are("Event", &events);
    assert_are("ErrorDetails", events.iter().filter_map(|it| if let Event::Error(it) = it { Some(it) } else { None }));
    assert_are("History", [History::from(Vec::from_iter(answers.iter().map(|answer| answer.message.clone())))]);
    let gathered = |answer| serde_json::from_str::<Value>(&Packed::answer(answer).json).unwrap();
    assert_are("Answer", answers.into_iter().map(gathered));
    let echo = host.provider("echo").await.unwrap();
    assert_are("Model", echo.models(CallOptions::default()).await.unwrap());
    assert_are("TokenCount", [echo.count_tokens(Request::prompt("Hi"), CallOptions::default()).await.unwrap()]);
}

#[test]
fn the_schema_takes_the_requests_that_a_host_takes() {
    let custom = json!({"kind": "acme/tool", "data": [1]});
    let validator = validator("Request");
    for (request, is_valid) in [
        (json!({}), true),
        (json!({"messages": [{"role": "user", "content": "Hi"}], "top_k": 3, "logit_bias": {"1": -2}}), true),
        (json!({"messages": [{"role": "user", "parts": [{"body": {"text": "Hi"}, "cache": {}}]}]}), true),
        (json!({"tools": [{"name": "f"}, {"custom": custom, "cache": {}}], "tool_choice": {"name": "f"}}), true),
        (json!({"tool_choice": {"named": "f"}, "response_format": "json_object"}), true),
        (json!({"tool_choice": "none", "response_format": {"json_schema": {"name": "s", "schema": {}}}}), true),
        (json!({"max_tokens": 1}), false),
        (json!({"messages": [{"role": "user"}]}), false),
        (json!({"messages": [{"role": "user", "content": "Hi", "parts": []}]}), false),
        (json!({"messages": [{"role": "tool", "content": "Hi"}]}), false),
        (json!({"tools": [{}]}), false),
        (json!({"tools": [{"name": "f", "custom": custom}]}), false),
        (json!({"tool_choice": "any"}), false),
    ] {
        assert_eq!(validator.is_valid(&request), is_valid, "{request}");
        let read = serde_json::from_value::<Request>(request.clone());
        assert_eq!(read.is_ok(), is_valid, "{request}");
        assert!(read.into_iter().all(|read| validator.is_valid(&json!(read))), "{request}, written again");
    }
}
