use tolmach::{Config, ConfigFile, Environment, ProblemKind};

use crate::{key_of, read};

const KEY: &[(&str, &str)] = &[("OPENAI_API_KEY", "implied\n")];

#[test]
fn with_no_file_a_vendors_key_is_enough() {
    let with = |environment| ConfigFile::absent().environment(environment).config();
    assert!(with(Environment::empty()).unwrap().providers.is_empty());
    let config = with(Environment::from_iter(KEY.iter().copied())).unwrap();
    assert_eq!(config.providers.keys().next().unwrap(), "openai");
    assert_eq!(key_of(&config, "openai"), Some("implied"));
    assert_eq!(config.providers["openai"].base_url.as_ref().unwrap().to_string(), "https://api.openai.com/v1");

    let damaged = with(Environment::from_iter([("OPENAI_API_KEY", "two\nlines")])).unwrap_err().to_string();
    assert!(damaged.contains("OPENAI_API_KEY: the key has a line break"), "{damaged}");
}

#[test]
fn an_implied_key_goes_only_to_the_vendors_own_origin() {
    for (base_url, gets_key) in [
        ("https://api.openai.com/other", true),
        ("https://API.openai.com:443/v1", true),
        ("http://api.openai.com/v1", false),
        ("https://api.openai.com:8443/v1", false),
        ("https://api.openai.com.acme.example/v1", false),
        ("http://localhost:8080/v1", false),
    ] {
        let config = read(&format!("providers: {{ openai: {{ base_url: '{base_url}' }} }}"), KEY).unwrap();
        assert_eq!(key_of(&config, "openai").is_some(), gets_key, "{base_url}");
    }
}

#[test]
fn an_adapter_that_takes_a_bundled_name_gets_no_implied_key() {
    let text =
        "providers: { openai: { base_url: 'https://api.openai.com/v1' } }\nadapters: { openai: { path: x.wasm } }";
    assert_eq!(key_of(&read(text, KEY).unwrap(), "openai"), None);
}

#[test]
fn a_missing_key_names_its_variable() {
    let error = read("providers:\n  gpt: { type: openai }", &[]).unwrap_err();
    assert_eq!(error.problems[0].kind, ProblemKind::MissingKey);
    assert_eq!(error.to_string(), "line 2: providers.gpt: it needs a key: set OPENAI_API_KEY, or give it an `api_key`");
}

#[test]
fn a_type_can_be_named_unless_the_name_means_something_else() {
    let names = |config: Config| config.providers.into_keys().collect::<Vec<_>>();
    let config =
        read("providers: { echo: { enabled: false }, p: { type: echo } }\nroutes: { 'openai/o*': {} }", KEY).unwrap();
    assert_eq!(names(config.clone().implying("openai/gpt-5")), ["echo", "p", "openai"]);
    assert_eq!(names(config.clone().implying("openai/o3").implying("acme")), ["echo", "p"]);
    assert!(!config.implying("echo").providers["echo"].routing.enabled);
}
