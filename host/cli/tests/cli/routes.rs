use serde_json::json;
use tolmach_mock::openai;

use crate::{Desk, run};

#[test]
fn chat_follows_a_route_and_tells_its_attempts() {
    let desk = Desk::new(|request| match request.json()["model"].as_str() {
        Some("up") => openai::streamed(&["Hello"]),
        _ => openai::error(503, "overloaded", "busy"),
    });
    let routes = json!({"gpt-5.*": {"providers": ["p/down", "p/up"]}, "lost": {"providers": ["p/a", "p/b"]}});
    desk.write(
        "config.yaml",
        json!({"providers": {"p": tolmach_tests::provider("openai")}, "routes": routes}).to_string(),
    );

    let answer = desk.run(&["chat", "-m", "gpt-5.1", "--json", "Hi"]).ok().json();
    let attempts =
        answer["attempts"].as_array().unwrap().iter().map(|attempt| json!([attempt["model"], attempt["code"]]));
    assert_eq!(
        json!([answer["text"], attempts.collect::<Vec<_>>()]),
        json!(["Hello", [["down", "unavailable"], ["up", null]]])
    );
    desk.run(&["chat", "-m", "lost", "Hi"])
        .failed("every provider failed: p/a (unavailable: busy); p/b (unavailable: busy)");
}

#[test]
fn every_configuration_in_the_manual_is_valid() {
    let examples = include_str!("../../../../docs/guides/routing.md").split("```yaml\n").skip(1);
    let examples: Vec<_> = examples.map(|rest| rest.split("```").next().unwrap()).collect();
    let usual_providers = examples[0].split("routes:").next().unwrap();
    let desk = Desk::offline();
    for example in &examples {
        desk.write(
            "config.yaml",
            [if example.starts_with("routes:") { usual_providers } else { "" }, example].concat(),
        );
        let keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "EAST_KEY", "WEST_KEY"]
            .map(|name| (name, tolmach_mock::CANARY_KEY));
        run(desk.command(&["check"]).envs(keys)).ok();
    }
}
