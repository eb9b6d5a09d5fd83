use std::sync::Arc;

use serde_json::json;
use tokio::sync::Notify;
use tolmach::{
    CallOptions, ErrorCode, Event, FinishReason, Media, Message, Provider, Request, ResponseFormat, Role, Schema, Tool,
};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply, openai};
use tolmach_tests::{host_of, host_with};

use crate::answer;

#[tokio::test]
async fn a_token_arrives_while_the_vendor_is_still_thinking_of_the_next() {
    let go_on = Arc::new(Notify::new());
    let reply = Reply::sse().data(openai::text("One")).wait_for(go_on.clone()).data(openai::text(" two"));
    let vendor = MockVendor::replying([openai::finish(reply, "stop")]);
    let mut events = host_of("openai", &vendor.url()).await.generate(Request::prompt("Count"));
    while !matches!(events.next().await.unwrap(), Event::Text { text, .. } if text == "One") {}
    go_on.notify_one();
    assert!(matches!(events.next().await.unwrap(), Event::Text { text, .. } if text == " two"));
}

#[tokio::test]
async fn a_long_prompt_arrives_whole_wherever_its_escapes_fall() {
    let characters = || ('\0'..='\u{80}').chain(['山', '🦉']);
    let spaced = |gap| characters().map(move |character| format!("{character}{}", "x".repeat(gap)));
    let prompt: String = (0..100).flat_map(spaced).collect();
    let vendor = MockVendor::replying([openai::streamed(&["Yes."])]);
    host_of("openai", &vendor.url()).await.generate(Request::prompt(&*prompt)).answer().await.unwrap();
    assert!(vendor.received()[0].json()["messages"][0]["content"] == prompt);
}

#[tokio::test]
async fn a_cut_stream_is_an_error() {
    let begun = || Reply::sse().data(openai::text("The three steps"));
    assert_eq!(answer(begun()).await.unwrap_err().code, ErrorCode::BadResponse);
    assert_eq!(answer(begun().chunk("data: {\"choi")).await.unwrap_err().code, ErrorCode::BadResponse);
    assert_eq!(answer(begun().cut()).await.unwrap_err().code, ErrorCode::Unavailable);
}

#[tokio::test]
async fn missing_usage_is_unknown_and_a_zero_is_a_zero() {
    let usage = answer(openai::streamed(&["Hi"])).await.unwrap().usage;
    assert_eq!((usage.input_tokens, usage.output_tokens), (None, None));
    let zero = Reply::sse().data(json!({"choices": [], "usage": {"completion_tokens": 0}}));
    let usage = answer(openai::finish(zero, "stop")).await.unwrap().usage;
    assert_eq!((usage.input_tokens, usage.output_tokens), (None, Some(0)));
}

#[tokio::test]
async fn a_calls_id_and_reasoning_return_unchanged_with_its_result() {
    for id in ["call_Zx9", "chatcmpl-tool-0123456789abcdef0123456789abcdef"] {
        let call = json!({"id": id, "type": "function", "function": {"name": "tide", "arguments": "{\"port\": 1}"}});
        let details = json!([{"type": "reasoning.text", "text": "Look.", "signature": "c2ln"}]);
        let turn = json!({"role": "assistant", "content": null, "reasoning_details": details, "tool_calls": [call]});
        let calling = openai::finish(Reply::sse().data(openai::delta(turn.clone())), "tool_calls");
        let vendor = MockVendor::replying([calling, openai::streamed(&["High."])]);
        let host = host_of("openai", &vendor.url()).await;

        let tools = vec![Tool::function("tide", "The tide", json!({"type": "object"}))];
        let mut request = Request { tools, ..Request::prompt("Tide?") };
        let first = host.generate(request.clone()).answer().await.unwrap();
        assert_eq!(first.finish.reason, FinishReason::ToolCalls);
        let result = Message::user(first.message.tool_calls().next().unwrap().result("high"));
        request.messages.extend([first.message, result]);
        assert_eq!(host.generate(request).answer().await.unwrap().text(), "High.");

        let sent = vendor.received()[1].json();
        assert_eq!(sent["messages"][1], turn);
        assert_eq!(sent["messages"][2], json!({"role": "tool", "tool_call_id": id, "content": "high"}));
    }
}

#[tokio::test]
async fn a_request_carries_its_settings_its_extras_and_the_account() {
    let whole = json!({"choices": [{"message": {"content": "{}"}, "finish_reason": "stop"}]});
    let vendor = MockVendor::replying([Reply::json(200, whole)]);
    let options = json!({"options": {"organization": "org-1", "body": {"store": false, "user": "a"}}});
    let empty = json!({"type": "object", "properties": {}, "additionalProperties": false});
    let schema = Schema { name: "s".into(), description: None, schema: empty.clone().into(), strict: Some(true) };
    let request = Request {
        stream: false,
        temperature: Some(0.5),
        stop: vec!["\n".into()],
        response_format: Some(ResponseFormat::JsonSchema(schema)),
        extra: [("openai".into(), json!({"user": "b"}).into()), ("groq".into(), json!({"x": 1}).into())].into(),
        ..Request::new([Message::system("Be brief."), Message::user("Hi")])
    };
    assert_eq!(
        host_with("openai", &vendor.url(), options).await.generate(request).answer().await.unwrap().text(),
        "{}"
    );

    let sent = &vendor.received()[0];
    let expected = json!({
        "model": "m",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": empty, "strict": true}},
        "temperature": 0.5, "stop": ["\n"], "store": false, "user": "b",
    });
    assert_eq!(sent.json(), expected);
    assert_eq!(sent.header("authorization"), Some(&*format!("Bearer {CANARY_KEY}")));
    assert_eq!(
        (sent.header("openai-organization"), sent.header("content-type")),
        (Some("org-1"), Some("application/json"))
    );
}

#[tokio::test]
async fn a_20_mb_image_goes_out_and_comes_back_under_default_limits() {
    let url = format!("data:image/png;base64,{}", "AAAA".repeat(7_000_000));
    let chunk = format!(r#"{{"choices":[{{"delta":{{"images":[{{"image_url":{{"url":"{url}"}}}}]}}}}]}}"#);
    let vendor = MockVendor::replying([openai::finish(Reply::sse().data(chunk), "stop")]);
    let image = Media::bytes("image/png", vec![0; 21_000_000]);
    let request = Request::new([Message::new(Role::User, [image.clone()])]);
    let answer = host_of("openai", &vendor.url()).await.generate(request).answer().await.unwrap();
    assert!(answer.message.media().eq([&image]));
    assert!(vendor.received()[0].body.len() > url.len());
}

#[tokio::test]
async fn an_error_has_the_vendors_details_and_never_its_page() {
    let busy = openai::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after", "7");
    let error = answer(busy).await.unwrap_err();
    assert_eq!((error.code, error.http_status), (ErrorCode::RateLimit, Some(429)));
    assert_eq!((error.vendor_code.as_deref(), error.retry_after.unwrap().as_secs()), (Some("rate_limit_exceeded"), 7));
    let error = answer(Reply::status(502).chunk("<html>upstream 10.0.0.1</html>")).await.unwrap_err();
    assert!(error.code == ErrorCode::Unavailable && !error.message.contains("upstream"), "{error}");
}

#[tokio::test]
async fn models_are_listed_with_what_the_vendor_tells() {
    let vendor =
        MockVendor::replying([Reply::json(200, json!({"data": [{"id": "a", "max_model_len": 8}, {"id": "b"}]}))]);
    let provider = host_of("openai", &vendor.url()).await.provider("p").await.unwrap();
    let models = provider.models(CallOptions::default()).await.unwrap();
    let facts: Vec<_> = models.iter().map(|model| (&*model.id, model.facts.context_tokens)).collect();
    assert_eq!(facts, [("a", Some(8)), ("b", None)]);
}
