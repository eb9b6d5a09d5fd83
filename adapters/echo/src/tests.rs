use std::time::Duration;

use serde_json::{Value, json};
use tolmach_sdk::{
    testing::{Harness, prompt},
    *,
};

fn echo(options: Value) -> Harness<crate::Echo> {
    Harness::new([]).options(options)
}

#[test]
fn it_says_the_last_message_again_word_by_word() {
    let echo = echo(json!({"wait_ms": 100, "delay_ms": 1}));
    let outcome = echo.generate(prompt(" one  two\nthree "));
    let delta = |event: &Event| if let Event::TextDelta(delta) = event { Some(delta.text.clone()) } else { None };
    assert_eq!(outcome.events().filter_map(delta).collect::<Vec<_>>(), [" one  ", "two\n", "three "]);
    assert_eq!((outcome.usage().input_tokens, outcome.usage().output_tokens), (Some(3), Some(3)));
    assert_eq!(echo.slept(), Duration::from_millis(103));
}

#[test]
fn limits_and_stop_sequences_apply() {
    let echo = echo(json!({"usage": false}));
    let limited = echo.generate(TextRequest { max_output_tokens: Some(2), ..prompt("a b c") });
    assert_eq!(
        (&*limited.text(), limited.end().unwrap().reason, limited.usage()),
        ("a b ", FinishReason::Length, Usage::default())
    );
    let stopped = echo.generate(TextRequest { stop: vec!["c".into(), " b".into()], ..prompt("a b c") });
    assert_eq!((&*stopped.text(), stopped.end().unwrap().stop_sequence.as_deref()), ("a", Some(" b")));
}

#[test]
fn a_script_goes_by_turn_and_then_echoes_the_tool() {
    let replies = json!([{"reasoning": "Look it up.", "tool_calls": [{"name": "f", "arguments": {"a": 1}}]}]);
    let mut request = prompt("Hi");
    let first = echo(json!({"replies": replies})).generate(request.clone());
    let call = first.tool_calls().remove(0);
    assert_eq!((&*first.reasoning(), &*call.arguments), ("Look it up.", r#"{"a":1}"#));
    assert_eq!(first.end().unwrap().reason, FinishReason::ToolCalls);
    let result =
        ToolResult { call_id: call.id, name: call.name, output: vec![ToolOutput::Text("42".into())], is_error: false };
    request.messages.extend([first.message(), Message::new(Role::User, [Body::ToolResult(result)])]);
    assert_eq!(echo(json!({"replies": replies})).generate(request.clone()).text(), "42");
    assert_eq!(echo(json!({"replies": replies, "repeat": true})).generate(request).tool_calls()[0].id, "call_1_0");
}

#[test]
fn errors_come_before_or_after_content() {
    let fault = json!({"code": "rate-limit", "retry_after_ms": 5});
    let before = echo(json!({"error": fault})).generate(prompt("Hi"));
    assert_eq!((before.events().count(), before.end().unwrap_err().retry_after_ms), (1, Some(5)));
    assert_eq!(echo(json!({"error": fault})).list_models().unwrap_err().code, ErrorCode::RateLimit);
    let after = echo(json!({"replies": [{"text": "So", "error": fault}]})).generate(prompt("Hi"));
    assert_eq!((&*after.text(), &after.end().unwrap_err().code), ("So", &ErrorCode::RateLimit));
    assert_eq!(echo(json!({"error": {"code": "oops"}, "replies": [{"txt": ""}]})).validate().len(), 2);
}

#[test]
fn it_hears_what_it_spoke() {
    let echo = echo(json!({}));
    let audio =
        echo.speak(SpeechRequest { text: "God morgen, Åse".into(), ..SpeechRequest::default() }).media().remove(0);
    assert_eq!(media::sniff(&audio.clone().into_bytes().unwrap()), Some("audio/wav"));
    let request =
        TranscriptionRequest { model: None, audio, language: None, prompt: None, timestamps: true, extra: Vec::new() };
    assert_eq!(echo.transcribe(request).text(), "God morgen, Åse");
}

#[test]
fn it_draws_embeds_and_counts() {
    let echo = echo(json!({}));
    let pictures = echo.draw(ImageRequest { count: Some(2), ..ImageRequest::default() }).media();
    let types: Vec<_> = pictures.into_iter().map(|picture| media::sniff(&picture.into_bytes().unwrap())).collect();
    assert_eq!(types, [Some("image/png"); 2]);
    let inputs = ["red fox", "fox red", "blue whale"].map(String::from).into();
    let outcome = echo.embed(EmbeddingRequest { inputs, dimensions: Some(64), ..EmbeddingRequest::default() });
    let vectors = outcome.embeddings();
    assert!(vectors[0].len() == 64 && vectors[0] == vectors[1] && vectors[0] != vectors[2]);
    assert_eq!(echo.count_tokens(prompt("a b c")).unwrap(), 3);
}
