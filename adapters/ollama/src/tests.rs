use serde_json::{Value, json};
use tolmach_sdk::{
    testing::{Harness, Reply, prompt},
    *,
};

use crate::Ollama;

fn ok(body: Value) -> Reply {
    Reply::new(200, body.to_string())
}

fn answer() -> Reply {
    ok(json!({"message": {"content": "Hi."}, "done": true}))
}

fn refusal(message: &str) -> Reply {
    Reply::new(400, json!({"error": message}).to_string())
}

fn with_tool(request: TextRequest) -> TextRequest {
    let function = Function { name: "now".into(), description: None, parameters: "{}".into(), strict: None };
    TextRequest {
        tools: vec![Tool { kind: ToolKind::Function(function), cache: None, extra: Extra::new() }],
        ..request
    }
}

#[test]
fn the_newest_local_model_that_fits_is_picked() {
    let tags = json!({"models": [
        {"name": "big:cloud", "remote_host": "https://ollama.com"},
        {"name": "minilm", "details": {"family": "bert"}},
        {"name": "painter", "capabilities": ["image"]},
        {"name": "plain"},
        {"name": "handy"},
    ]});
    let shown = |capabilities: &[&str]| ok(json!({"capabilities": capabilities}));
    let unnamed = TextRequest { model: None, ..prompt("Hi") };
    let vendor = Harness::<Ollama>::new([ok(tags.clone()), shown(&["completion"]), answer()]);
    assert_eq!((vendor.generate(unnamed.clone()).text(), &vendor.sent()["model"]), ("Hi.".into(), &json!("plain")));
    let vendor = Harness::<Ollama>::new([ok(tags), shown(&["completion"]), shown(&["completion", "tools"]), answer()]);
    assert_eq!((vendor.generate(with_tool(unnamed)).text(), &vendor.sent()["model"]), ("Hi.".into(), &json!("handy")));
}

#[test]
fn with_no_model_installed_the_error_says_what_to_do() {
    let outcome =
        Harness::<Ollama>::new([ok(json!({"models": null}))]).generate(TextRequest { model: None, ..prompt("Hi") });
    let error = outcome.end().unwrap_err();
    assert!(error.code == ErrorCode::ModelNotFound && error.message.contains("ollama pull"), "{error:?}");
}

#[test]
fn an_effort_that_the_model_refuses_is_a_warning() {
    let level = || refusal("think value \"low\" is not supported for this model");
    let request = TextRequest { reasoning_effort: Some("low".into()), ..prompt("Hi") };
    for (first, think) in [(level(), json!(true)), (refusal("\"m\" does not support thinking"), Value::Null)] {
        let vendor = Harness::<Ollama>::new([first, answer()]);
        let outcome = vendor.generate(request.clone());
        assert_eq!((&*outcome.text(), outcome.warnings().len(), &vendor.sent()["think"]), ("Hi.", 1, &think));
    }
    let vendor = Harness::<Ollama>::new([level(), level(), level()]);
    assert_eq!(vendor.generate(request).end().unwrap_err().code, ErrorCode::InvalidRequest);
    assert_eq!(vendor.requests().len(), 2);
}

#[test]
fn tools_are_left_out_when_forbidden_and_unsupported_when_refused() {
    let vendor = Harness::<Ollama>::new([refusal("m does not support tools"), answer()]);
    assert_eq!(vendor.generate(with_tool(prompt("Hi"))).end().unwrap_err().code, ErrorCode::Unsupported);
    vendor.generate(with_tool(TextRequest { tool_choice: Some(ToolChoice::None), ..prompt("Hi") }));
    assert_eq!(vendor.sent().get("tools"), None);
}

#[test]
fn a_base_url_that_goes_too_far_is_named() {
    let outcome = Harness::<Ollama>::new([Reply::new(404, "404 page not found")]).generate(prompt("Hi"));
    assert!(outcome.end().unwrap_err().message.contains("`base_url`"));
}

#[test]
fn each_request_starts_with_the_one_before() {
    Harness::<Ollama>::new([]).assert_stable_prefix("m", "messages");
}

#[test]
fn a_think_section_is_reasoning() {
    let reply = ok(json!({"message": {"content": "<think>Hm.</think>So."}, "done": true}));
    let outcome = Harness::<Ollama>::new([reply]).generate(prompt("Hi"));
    assert_eq!((&*outcome.reasoning(), &*outcome.text()), ("Hm.", "So."));
}
