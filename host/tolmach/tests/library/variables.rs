use serde::Deserialize;
use serde_json::json;
use tolmach::{ConfigFile, Environment};

use crate::{key_of, read};

#[test]
fn a_variable_fills_in_text_numbers_and_truth_values() {
    let text = "providers:\n  echo:\n    default_model: a-${M}-${NONE:-z}\n    max_retries: ${N}\n    local: ${B}";
    let config = read(text, &[("M", "b"), ("N", "7"), ("B", "true")]).unwrap();
    let provider = &config.providers["echo"];
    assert_eq!(provider.default_model.as_deref(), Some("a-b-z"));
    assert_eq!((provider.routing.max_retries, provider.routing.local), (7, true));
}

#[test]
fn a_variable_adds_no_structure_and_is_not_expanded_again() {
    let value = "x\"\n    base_url: http://elsewhere.example # ${OTHER}";
    let config = read("providers:\n  echo:\n    default_model: ${M}", &[("M", value), ("OTHER", "no")]).unwrap();
    assert_eq!(config.providers["echo"].default_model.as_deref(), Some(value));
    assert_eq!(config.providers["echo"].base_url, None);
}

#[test]
fn any_text_survives_escaping() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let text: String =
            (0..random.usize(..12)).map(|_| ["$", "{", "}", "A", ":-", "é"][random.usize(..6)]).collect();
        let written = |value: &str| json!({"providers": {"echo": {"default_model": value}}}).to_string();
        // Whatever it holds, it is read or refused, and never a panic.
        read(&written(&text), &[("A", "a")]).ok();
        let config = read(&written(&text.replace("${", "$${")), &[]).unwrap();
        assert_eq!(config.providers["echo"].default_model.as_ref(), Some(&text));
    }
}

#[test]
fn a_key_with_stray_white_space_works() {
    let text =
        "providers:\n  a: { type: openai, api_key: \"${KEY}\" }\n  b:\n    type: openai\n    api_key: |\n      two\n";
    let config = read(text, &[("KEY", " one\r\n")]).unwrap();
    assert_eq!((key_of(&config, "a"), key_of(&config, "b")), (Some("one"), Some("two")));
}

#[test]
fn a_disabled_provider_needs_no_key() {
    let text = "providers:\n  a:\n    type: openai\n    api_key: ${UNSET}\n    enabled: ${ON:-no}\n  openai: { enabled: false }";
    assert!(read(text, &[]).unwrap().providers.values().all(|provider| !provider.routing.enabled));
    assert_eq!(
        read(text, &[("ON", "yes")]).unwrap_err().to_string(),
        "line 4: providers.a.api_key: the variable UNSET is not set, or is empty"
    );
}

#[test]
fn text_that_looks_like_a_number_keeps_its_spelling() {
    let digits = "1234567890123456789012345678901234567890123456789012345678901234";
    for written in ["4.10", "007", "1e3", "0x1F", "1_000", "true", "no", "1e999", digits] {
        let text = format!(
            "providers:\n  é: &a\n    type: openai\n    api_key: &k {written}\n  b: {{ <<: *a, default_model: *k }}"
        );
        let config = read(&text, &[]).unwrap_or_else(|error| panic!("{written}: {error}"));
        assert_eq!(key_of(&config, "b"), Some(written));
        assert_eq!(config.providers["b"].default_model.as_deref(), Some(written));
    }
}

#[test]
fn options_keep_their_types() {
    let config =
        read("providers: { echo: { options: { a: 1, b: -1.5, c: no, d: [true, '2'], e: null } } }", &[]).unwrap();
    assert_eq!(
        json!(config.providers["echo"].options),
        json!({"a": 1, "b": -1.5, "c": "no", "d": [true, "2"], "e": null})
    );
}

#[test]
fn a_section_is_read_only_by_whoever_asks_for_it() {
    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Server {
        port: u16,
    }
    let file = ConfigFile::parse("server:\n  port: ${PORT}").unwrap().environment(Environment::empty());
    file.config().unwrap();
    assert_eq!(file.section::<Server>("agent").unwrap(), Server::default());
    assert_eq!(file.section::<Server>("server").unwrap_err().problems[0].line, Some(2));
    let file = file.environment(Environment::from_iter([("PORT", "80")]));
    assert_eq!(file.section::<Server>("server").unwrap(), Server { port: 80 });
}
