//! Names as vendors and gateways write them, and the facts that they get.

mod sources;

use std::sync::Arc;

use serde_json::{Value, json};
use tolmach_catalog::{Catalog, end_of_life_warning};
use tolmach_core::{ModelFacts, Profile, ReasoningMode, Refused, Setting};

/// The tests' own rows, so that a refresh of the bundled ones changes nothing here.
fn catalog() -> Catalog {
    let row =
        |price| json!({"context_tokens": 9, "prices": {"input": price, "output": 1}, "end_of_life": "2030-01-02"});
    let models = json!({
        "anthropic": {"claude-opus-7-1": row(1)},
        "bedrock": {"anthropic.claude-opus-7-1-v1:0": row(2), "us.anthropic.claude-opus-7-1-v1:0": row(3)},
        "gemini": {"gemini-9": row(4)},
        "together": {"Acme/Big": row(5)},
    });
    Catalog::parse(&json!({"date": "2030-01-01", "models": models}).to_string()).unwrap()
}

fn profile(provider_type: &str, base_model: Option<&str>) -> Profile {
    let kind = match provider_type {
        "anthropic" | "gemini" | "openai-responses" => provider_type,
        "bedrock" | "bedrock-iam" => "bedrock",
        _ => "openai",
    };
    catalog().attach(Profile { kind: kind.into(), ..Profile::named(provider_type) }, base_model)
}

fn facts(provider_type: &str, model: &str) -> Arc<ModelFacts> {
    profile(provider_type, None).facts(Some(model)).unwrap_or_default()
}

#[test]
fn limits_follow_the_model_and_prices_only_the_listing() {
    for (provider_type, model, price) in [
        ("anthropic", "claude-opus-7-1", Some(1.0)),
        ("anthropic", "claude-opus-7-1-20300101", Some(1.0)),
        ("bedrock", "anthropic.claude-opus-7-1-v1:0", Some(2.0)),
        ("bedrock-iam", "us.anthropic.claude-opus-7-1-v1:0", Some(3.0)),
        ("bedrock", "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-7-1-v1:0", Some(3.0)),
        ("bedrock", "eu.anthropic.claude-opus-7-1-v1:0", None),
        ("openrouter", "anthropic/claude-opus-7.1:beta", None),
        ("openai", "databricks-claude-opus-7-1", None),
        ("acme", "claude-opus-7-1@20300101", None),
        ("gemini", "models/gemini-9", Some(4.0)),
        ("together", "acme/BIG", Some(5.0)),
    ] {
        let facts = facts(provider_type, model);
        assert_eq!((facts.context_tokens, facts.prices.map(|it| it.input)), (Some(9), price), "{model}");
        assert_eq!(facts.end_of_life.is_some(), price.is_some(), "{model}");
    }
}

#[test]
fn a_base_model_stands_only_for_a_name_that_does_not_tell() {
    let profile = profile("bedrock", Some("us.anthropic.claude-opus-7-1-v1:0"));
    let family = |model| profile.facts(Some(model)).unwrap().family.clone().unwrap();
    assert_eq!(family("arn:aws:bedrock:us-east-1:1:application-inference-profile/a1"), "claude");
    assert_eq!(family("us.amazon.nova-pro-v1:0"), "nova");
}

#[test]
fn rules_hold_by_family_version_and_vendor() {
    let always_on = json!(["low", "medium", "high", "xhigh", "max"]);
    for (provider_type, model, at, expected) in [
        ("anthropic", "claude-3-5-haiku-20241022", "/reasoning", json!("none")),
        ("anthropic", "claude-sonnet-4-20250514", "/reasoning", json!("budget")),
        ("anthropic", "claude-sonnet-4-6", "/refuses/top_p", json!("with_temperature_or_reasoning")),
        ("anthropic", "claude-opus-5", "/refuses/forced_tool", json!("with_budget")),
        ("anthropic", "claude-sonnet-5-5", "/switches/thinking_off", json!("between_tools")),
        ("anthropic", "claude-sonnet-5-6", "/later_system", json!("before_answer")),
        ("anthropic", "claude-haiku-9", "/efforts", always_on.clone()),
        ("anthropic", "claude-haiku-9", "/prices", Value::Null),
        ("openrouter", "anthropic/claude-opus-5.6", "/later_system", json!("before_answer")),
        ("openai", "claude-opus-5-6", "/later_system", json!("nowhere")),
        ("openai", "gpt-4.1", "/reasoning", json!("none")),
        ("azure", "gpt-35-turbo", "/reasoning", json!("none")),
        ("openai", "ft:o4-mini:acme::1", "/refuses/temperature", json!("while_reasoning")),
        ("openai", "gpt-6.1-terra", "/efforts/0", json!("none")),
        ("openai", "gpt-9", "/efforts", always_on),
        ("openai", "gpt-9", "/needs_wire/when", json!(["tools_while_reasoning", "max_effort"])),
        ("openrouter", "openai/gpt-9", "/needs_wire", Value::Null),
        ("groq", "openai/gpt-oss-120b", "/family", json!("gpt-oss")),
        ("gemini", "gemini-3.8-flash", "/efforts", json!(["low", "medium", "high"])),
        ("gemini", "gemini-embedding-2", "/switches", json!({"purpose_in_text": true})),
        ("gemini", "gemini-embedding-001", "/switches", Value::Null),
        ("mistral", "mistral-small-latest", "/efforts", json!(["none", "high"])),
        ("deepseek", "deepseek-flash", "/supports/json-schema", json!(false)),
        ("bedrock", "us.xai.grok-4.6", "/switches/effort_field", json!("reasoning.effort")),
        ("bedrock", "moonshotai.kimi-k2.5", "/tool_result_media", json!([])),
        ("bedrock", "anthropic.claude-3-haiku-20240307-v1:0", "/supports/cache-hints", json!(false)),
    ] {
        let facts = json!(facts(provider_type, model));
        assert_eq!(facts.pointer(at).unwrap_or(&Value::Null), &expected, "{model} {at}");
    }
}

#[test]
fn nothing_is_known_of_a_strange_name_or_of_the_users_own_server() {
    let long = format!("gpt-5{}", "a".repeat(3000));
    let strange = ["", "m", "Qwen3-27B-Claude-4.6-Distilled", "gpt-2", "olmo-3", &long].map(|model| ("openai", model));
    for (provider_type, model) in strange.into_iter().chain([("ollama", "gpt-4o"), ("vllm", "claude-opus-5")]) {
        assert_eq!(profile(provider_type, None).facts(Some(model)), None, "{model}");
    }
}

#[test]
fn the_operator_wins_fact_by_fact_and_only_the_operator_refuses() {
    let own = serde_json::from_value(json!({"context_tokens": 5, "refuses": {"temperature": "never"}})).unwrap();
    let profile = Profile { models: [("claude-opus-7-1".into(), own)].into(), ..profile("anthropic", None) };
    let facts = profile.facts(Some("claude-opus-7-1")).unwrap();
    assert_eq!((facts.context_tokens, facts.reasoning), (Some(5), Some(ReasoningMode::Adaptive)));
    assert_eq!([Setting::Temperature, Setting::TopP].map(|it| facts.refused(it)), [Refused::Never, Refused::Always]);
    assert!(facts.can("prefill") == Some(false) && profile.may("prefill", Some("claude-opus-7-1")));
    assert_eq!(profile.with_configured_models(Vec::new()).len(), 1);
}

#[test]
fn the_warning_begins_on_the_last_day() {
    let facts =
        ModelFacts { end_of_life: Some("2030-01-02".into()), successor: Some("b".into()), ..ModelFacts::default() };
    let on = |day: &str| end_of_life_warning("a", &facts, || day.parse().unwrap()).map(|warning| warning.message);
    assert_eq!(on("2030-01-01"), None);
    assert_eq!(on("2030-01-02").unwrap(), "`a` reached its end of life on 2030-01-02; its successor is `b`");
}

#[test]
fn a_mistake_in_a_file_is_named() {
    for (text, cause) in [
        (r#"{"models": {}}"#, "missing field `date`"),
        (r#"{"date": "2030-01-01", "models": {"a": {"m": {"context": 1}}}}"#, "models.a: m: unknown field `context`"),
        (r#"{"date": "2030-01-01", "models": {"a": {"m": {"end_of_life": "soon"}}}}"#, "`soon` is not a day"),
        (r#"{"date": "2030-01-01", "rules": [{"from": "v5", "facts": {}, "source": ""}]}"#, "`v5` is not a version"),
    ] {
        let error = Catalog::parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_file_may_have_a_byte_order_mark() {
    assert_eq!(Catalog::parse("\u{feff}{\"date\": \"2030-01-01\"}").unwrap().date().to_string(), "2030-01-01");
}

#[test]
fn the_bundled_files_are_sound_and_small() {
    let files = [include_str!("../../data/models.json"), include_str!("../../data/rules.json")];
    files.iter().for_each(|text| _ = Catalog::parse(text).unwrap());
    assert!(files.concat().len() < 400_000);
}

#[test]
fn an_excerpt_gives_its_providers_the_facts_that_the_whole_does() {
    let bundled: Value = serde_json::from_str(include_str!("../../data/models.json")).unwrap();
    let tables = bundled["models"].as_object().unwrap().values();
    let names = tables.flat_map(|table| table.as_object().unwrap().keys().step_by(5).map(String::as_str));
    let names: Vec<_> = names.chain(["claude-opus-7-1", "us.anthropic.claude-opus-7-1-v1:0", "acme/big"]).collect();
    for provider_type in ["openai", "openai-responses", "anthropic", "bedrock-iam", "together", "ollama", "unknown"] {
        let whole = profile(provider_type, None);
        let excerpt = catalog().excerpt(&[(provider_type, &whole.kind)]);
        assert!(excerpt.len() < bundled.to_string().len() * 2 / 3, "{provider_type}: {}", excerpt.len());
        let part = Catalog::from_excerpt(&excerpt).unwrap().attach(whole.clone(), None);
        for name in &names {
            assert_eq!(part.facts(Some(name)), whole.facts(Some(name)), "{provider_type}/{name}");
        }
    }
}
