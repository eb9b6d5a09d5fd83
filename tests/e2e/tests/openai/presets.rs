//! What each preset changes on the wire.

use serde_json::{Value, json};
use tolmach::{
    Answer, CacheHint, ErrorCode, Message, Part, Provider, Request, Result, SpeechRequest, Tool, ToolCall, ToolChoice,
};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, openai};
use tolmach_tests::host_of;

async fn send(preset: &str, request: Request) -> (Option<Received>, Result<Answer>) {
    let vendor = MockVendor::replying([openai::streamed(&["Once", " upon"])]);
    let answer = host_of(preset, &vendor.url()).await.generate(request).answer().await;
    (vendor.received().pop(), answer)
}

async fn body(preset: &str, request: Request) -> Value {
    let (sent, answer) = send(preset, request).await;
    answer.unwrap_or_else(|error| panic!("{preset}: {error}"));
    sent.unwrap().json()
}

#[tokio::test]
async fn each_names_the_limit_the_seed_and_the_reasoning_in_its_own_way() {
    let usage = json!({"include_usage": true});
    let newer = json!({"max_completion_tokens": 9, "seed": 1, "reasoning_effort": "medium"});
    let older = json!({"max_tokens": 9, "seed": 1, "reasoning_effort": "medium"});
    let presets = [
        ("openai", true, newer.clone()),
        ("azure", true, newer.clone()),
        ("vllm", true, newer.clone()),
        ("cerebras", false, newer.clone()),
        ("groq", false, newer),
        ("llamacpp", true, older.clone()),
        ("lmstudio", true, older.clone()),
        ("xai", true, older.clone()),
        ("together", false, older),
        (
            "deepseek",
            true,
            json!({"max_tokens": 9, "seed": 1, "thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        ),
        ("mistral", false, json!({"max_tokens": 9, "random_seed": 1, "reasoning_effort": "medium"})),
        ("openrouter", false, json!({"max_tokens": 9, "seed": 1, "reasoning": {"effort": "medium"}})),
        ("qwen", true, json!({"max_tokens": 9, "seed": 1, "enable_thinking": true})),
    ];
    for (preset, asks_for_usage, expected) in presets {
        let tuned = Request {
            max_output_tokens: Some(9),
            seed: Some(1),
            reasoning_effort: Some("medium".into()),
            ..Request::prompt("Hi")
        };
        let mut sent = body(preset, tuned).await;
        let fields = sent.as_object_mut().unwrap();
        assert_eq!(fields.remove("stream_options"), asks_for_usage.then(|| usage.clone()), "{preset}");
        fields.retain(|name, _| !["model", "messages", "stream"].contains(&name.as_str()));
        assert_eq!(sent, expected, "{preset}");
    }
}

#[tokio::test]
async fn a_prefill_is_marked_in_the_vendors_way_or_refused() {
    let request = || Request { prefill: Some("Once".into()), ..Request::prompt("A tale") };
    let marks = [
        ("deepseek", "/messages/1/prefix", json!(true)),
        ("mistral", "/messages/1/prefix", json!(true)),
        ("qwen", "/messages/1/partial", json!(true)),
        ("vllm", "/continue_final_message", json!(true)),
        ("llamacpp", "/messages/1", json!({"role": "assistant", "content": "Once"})),
    ];
    for (preset, place, mark) in marks {
        let (sent, answer) = send(preset, request()).await;
        let sent = sent.unwrap();
        assert_eq!(sent.json().pointer(place), Some(&mark), "{preset}");
        assert_eq!(sent.target.contains("/beta/"), preset == "deepseek");
        assert_eq!(answer.unwrap().text(), if preset == "mistral" { " upon" } else { "Once upon" });
    }
    let (sent, answer) = send("openai", request()).await;
    assert!(sent.is_none() && answer.unwrap_err().code == ErrorCode::Unsupported);
}

#[tokio::test]
async fn another_vendors_tool_turn_is_made_acceptable() {
    let call = ToolCall { id: format!("toolu_{}", "x".repeat(40)), name: "f".into(), arguments: String::new() };
    let request =
        Request::new([Message::user("Hi"), Message::assistant(call.clone()), Message::user(call.result("ok"))]);
    for (preset, length) in [("openai", 9), ("mistral", 9), ("deepseek", 46)] {
        let messages = body(preset, request.clone()).await["messages"].take();
        let id = messages[1]["tool_calls"][0]["id"].as_str().unwrap();
        assert_eq!((id.len(), Some(id)), (length, messages[2]["tool_call_id"].as_str()), "{preset}");
        assert_eq!(messages[1].get("reasoning_content").is_some(), preset == "deepseek");
    }
}

#[tokio::test]
async fn mistral_never_hears_the_user_straight_after_a_tool() {
    let call = ToolCall { id: "a".into(), name: "f".into(), arguments: String::new() };
    let request =
        Request::new([Message::assistant(call.clone()), Message::user(call.result("ok")), Message::user("And?")]);
    for (preset, expected) in [("openai", "assistant tool user"), ("mistral", "assistant tool assistant user")] {
        let sent = body(preset, request.clone()).await;
        let roles = sent["messages"].as_array().unwrap().iter().map(|message| message["role"].as_str().unwrap());
        assert_eq!(roles.collect::<Vec<_>>().join(" "), expected);
    }
}

#[tokio::test]
async fn a_named_tool_is_sent_alone_where_names_are_ignored() {
    let tools = ["a", "b"].map(|name| Tool::function(name, "A tool", json!({"type": "object"}))).into();
    let request = Request { tools, tool_choice: Some(ToolChoice::Named("b".into())), ..Request::prompt("Hi") };
    assert_eq!(body("openai", request.clone()).await["tool_choice"]["function"]["name"], "b");
    let sent = body("llamacpp", request).await;
    assert!(
        sent["tool_choice"] == "required" && sent["tools"][0]["function"]["name"] == "b" && sent["tools"][1].is_null()
    );
}

#[tokio::test]
async fn cache_hints_go_only_where_they_are_known() {
    let part = Part { cache: Some(CacheHint { ttl_seconds: Some(3600) }), .."Hi".into() };
    let request = Request::new([Message::user(part)]);
    assert_eq!(body("openai", request.clone()).await["messages"][0]["content"], "Hi");
    let hinted = json!([{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]);
    assert_eq!(body("openrouter", request).await["messages"][0]["content"], hinted);
}

#[tokio::test]
async fn azure_takes_its_key_in_its_own_header() {
    let sent = send("azure", Request::prompt("Hi")).await.0.unwrap();
    assert_eq!((sent.header("api-key"), sent.header("authorization")), (Some(CANARY_KEY), None));
}

#[tokio::test]
async fn a_job_that_the_vendor_lacks_is_refused_before_any_request() {
    let vendor = MockVendor::replying([]);
    let error = host_of("deepseek", &vendor.url()).await.speak(SpeechRequest::new("Hi")).answer().await.unwrap_err();
    assert_eq!((error.code, vendor.connections()), (ErrorCode::Unsupported, 0));
}
