//! Cache marks: those that clients put, and those that are added for them.

use serde_json::{Value, json};
use tolmach_core::{FactsSource, ModelFacts};
use tolmach_dialect::openai::{chat, responses};

use crate::*;

fn provider(kind: &str, model: &str, capabilities: &[&str]) -> Profile {
    let capabilities = Some(capabilities.iter().map(|&name| name.into()).collect());
    Profile { kind: kind.into(), default_model: Some(model.into()), capabilities, ..Profile::named("p") }
}

fn claude() -> Profile {
    provider("anthropic", "claude-sonnet-4-6", &["cache-hints"])
}

fn read_with(profile: Profile, endpoint: Endpoint, body: &Value) -> Call {
    let profile = Arc::new(profile);
    let context = Context { stamp: Stamp { random: 0, unix_seconds: 0 }, profile: &|_| Ok(profile.clone()) };
    endpoint(body.to_string().as_bytes(), &context).unwrap()
}

/// A letter for each tool, and then for each message's parts: `x` with a mark, `H` with one for an hour.
fn marks(call: &Call) -> String {
    let letter = |hint: Option<tolmach_core::CacheHint>| match hint.map(|hint| hint.ttl_seconds) {
        None => '.',
        Some(Some(3600)) => 'H',
        Some(_) => 'x',
    };
    let mut groups = vec![request(call).tools.iter().map(|tool| letter(tool.cache)).collect::<String>()];
    groups.extend(request(call).messages.iter().map(|it| it.parts.iter().map(|part| letter(part.cache)).collect()));
    groups.join("|")
}

fn tool_loop() -> Value {
    let call = |id| json!({"id": id, "function": {"name": "look", "arguments": "{}"}});
    json!({"tools": [{"function": {"name": "look"}}], "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "text", "text": "there"}]},
        {"role": "assistant", "content": "Wait.", "tool_calls": [call("a"), call("b")]},
        {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "one"}]},
        {"role": "tool", "tool_call_id": "b", "content": "two"},
    ]})
}

#[test]
fn a_chat_clients_mark_counts_wherever_it_is() {
    for (place, expected) in [
        ("", ".|.|..|...|.x"),
        ("/tools/0", "x|.|..|...|.."),
        ("/tools/0/function", "x|.|..|...|.."),
        ("/messages/0", ".|x|..|...|.."),
        ("/messages/1", ".|.|.x|...|.."),
        ("/messages/1/content/0", ".|.|x.|...|.."),
        ("/messages/2", ".|.|..|..x|.."),
        ("/messages/2/tool_calls/0", ".|.|..|.x.|.."),
        ("/messages/3", ".|.|..|...|x."),
        ("/messages/3/content/0", ".|.|..|...|x."),
    ] {
        for (name, mark) in
            [("cache_control", json!({"type": "ephemeral"})), ("prompt_cache_breakpoint", json!({"mode": "explicit"}))]
        {
            let mut body = tool_loop();
            body.pointer_mut(place).unwrap()[name] = mark;
            let call = read_with(claude(), chat, &body);
            assert_eq!((&*marks(&call), warnings(&call)), (expected, vec![]), "{place}");
        }
    }
}

#[test]
fn a_mark_at_the_top_or_on_an_empty_text_goes_to_what_can_carry_it() {
    let text = |text| json!({"type": "text", "text": text});
    let empty = with(text(""), json!({"cache_control": {"type": "ephemeral"}}));
    let body = json!({"cache_control": {"type": "ephemeral"}, "messages": [
        {"role": "user", "content": [text("Hi"), empty]},
        {"role": "assistant", "content": [text("Yes"), {"type": "thinking", "thinking": "Hm"}]},
    ]});
    assert_eq!(marks(&read(messages, body)), "|x|x.");
}

#[test]
fn no_mark_outlives_an_earlier_one() {
    let mut body = tool_loop();
    for (number, ttl) in [(0, "5m"), (1, "1h"), (4, "5m")] {
        body["messages"][number]["cache_control"] = json!({"ttl": ttl});
    }
    assert_eq!(marks(&read_with(claude(), chat, &body)), ".|H|.H|...|.x");
}

#[test]
fn a_mark_that_the_provider_does_not_get_is_named() {
    let body = with(tool_loop(), json!({"cache_control": {"type": "ephemeral", "scope": "global"}}));
    let call = read_with(provider("gemini", "m", &[]), chat, &body);
    assert_eq!(named(&call), ["cache_control.scope", "cache_control"]);
}

#[test]
fn a_conversation_with_no_mark_gets_some() {
    let call = read_with(claude(), chat, &tool_loop());
    assert_eq!((&*marks(&call), warnings(&call)), (".|x|.x|...|.x", vec![]));

    let first = json!({"tools": [{"type": "function", "name": "look"}], "input": "Hi"});
    assert_eq!(marks(&read_with(claude(), responses, &first)), "x|x");
}

#[test]
fn none_is_added_where_it_is_not_expected_or_would_not_pay() {
    let turn = |role| json!({"role": role, "content": "Hi"});
    for (endpoint, body) in [
        (chat as Endpoint, json!({"messages": [turn("system"), turn("user")]})),
        (chat, with(tool_loop(), json!({"prompt_cache_options": {"mode": "explicit"}}))),
        (messages, json!({"messages": [turn("user"), turn("assistant"), turn("user")]})),
    ] {
        assert!(!marks(&read_with(claude(), endpoint, &body)).contains('x'), "{body}");
    }
}

#[test]
fn only_a_model_that_is_known_to_take_marks_gets_them() {
    let unknown = || provider("bedrock", "m", &["cache-hints"]);
    let bedrock = |family: &str, takes_marks| {
        let supports = [("cache-hints".into(), takes_marks)].into();
        let facts = Arc::new(ModelFacts { family: Some(family.into()), supports, ..ModelFacts::default() });
        Profile { catalog: FactsSource::new(move |_| Some(facts.clone())), ..unknown() }
    };
    let told = |profile: Profile, capabilities: &[&str]| {
        let capabilities = Some(capabilities.iter().map(|&name| name.into()).collect());
        let facts = ModelFacts { capabilities, ..ModelFacts::default() };
        Profile { models: [(profile.default_model.clone().unwrap(), facts)].into(), ..profile }
    };
    for (profile, is_marked) in [
        (bedrock("claude", true), true),
        (bedrock("claude", false), false),
        (bedrock("nova", true), false),
        (unknown(), false),
        (told(unknown(), &["cache-hints"]), true),
        (told(claude(), &["tools"]), false),
        (provider("gemini", "m", &[]), false),
        (Profile::named("unknown"), false),
    ] {
        let call = read_with(profile.clone(), chat, &tool_loop());
        assert_eq!((marks(&call).contains('x'), warnings(&call)), (is_marked, vec![]), "{profile:?}");
    }
}
