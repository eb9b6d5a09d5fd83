//! Ollama's wire.

use serde_json::json;
use tolmach::{EmbeddingRequest, Provider};
use tolmach_mock::{MockVendor, Reply, Turn};
use tolmach_tests::{host_of, program};

use crate::conversation::{second_request, signed_turn};

#[tokio::test]
async fn a_tool_conversation_sends_back_ids_and_reasoning() {
    let (_, sent) = second_request("ollama", signed_turn().on("ollama")).await;
    let call = |id, city| json!({"id": id, "function": {"name": "weather", "arguments": {"city": city}}});
    let result = |id| json!({"role": "tool", "content": "Rain", "tool_name": "weather", "tool_call_id": id});
    let calls = [call("id_1", "Oslo"), call("id-2", "Turku")];
    let expected = json!([
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": "Looking.", "thinking": "Two cities.\n", "tool_calls": calls},
        result("id_1"),
        result("id-2"),
    ]);
    assert_eq!(sent.json()["messages"], expected);
}

#[tokio::test]
async fn the_program_needs_no_configuration_and_keeps_the_clouds_key_to_itself() {
    let vendor = MockVendor::start(|request| match request.target.as_str() {
        "/api/tags" => Reply::json(200, json!({"models": [{"name": "nomic-embed-text"}, {"name": "talker"}]})),
        "/api/show" => Reply::json(200, json!({"capabilities": ["completion"]})),
        _ => Turn::text(request.json()["model"].as_str().unwrap()).on("ollama"),
    });
    let mut command = tokio::process::Command::from(program());
    command.env("OLLAMA_HOST", vendor.address().to_string()).env("OLLAMA_API_KEY", "for-the-cloud");
    let output =
        command.args(["chat", "-m", "ollama", "Hi"]).stdin(std::process::Stdio::null()).output().await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "talker", "{output:?}");
    assert!(vendor.received().iter().all(|request| request.header("authorization").is_none()));
}

#[tokio::test]
async fn thousands_of_vectors_are_split_and_keep_their_order() {
    let vendor = MockVendor::start(|request| {
        let rest = ",-0.015306081".repeat(767);
        let vector = |input: &serde_json::Value| format!("[{}{rest}]", input.as_str().unwrap());
        let vectors: Vec<_> = request.json()["input"].as_array().unwrap().iter().map(vector).collect();
        Reply::json(200, format!(r#"{{"embeddings":[{}],"prompt_eval_count":10}}"#, vectors.join(",")))
    });
    let request = EmbeddingRequest::new((0..2048).map(|number| number.to_string()));
    let answer = host_of("ollama", &vendor.url()).await.embed(request).answer().await.unwrap();
    assert!(answer.embeddings.iter().map(|vector| vector[0]).eq((0..2048).map(|number| number as f32)));
    assert_eq!((vendor.received().len(), answer.usage.input_tokens), (8, Some(80)));
}
