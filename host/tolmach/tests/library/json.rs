//! The configuration through serde_json.

use std::{fs, path::Path, sync::Arc};

use serde_json::{Value, json};
use tolmach::{AdapterConfig, Config, ConfigFile, Digest, Environment, ProviderConfig, Secret};
use tolmach_mock::CANARY_KEY;

use crate::{key_of, read};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

/// Checks that both ways through JSON keep every setting, every key and the order of the names.
fn assert_round_trips(config: &Config) {
    let meaning = |config: &Config| {
        let keys: Vec<_> = config.providers.keys().map(|name| key_of(config, name)).collect();
        let adapters = Vec::from_iter(config.adapters.iter().map(|(name, it)| (name, it, &it.oci)));
        format!("{:?}", (&config.providers, keys, adapters, &config.routes, &config.ca_file, config.trust_proxy))
    };
    let text = serde_json::to_string(config).unwrap();
    assert_eq!(meaning(&serde_json::from_str(&text).unwrap()), meaning(config));
    assert_eq!(meaning(&serde_json::from_value(json!(config)).unwrap()), meaning(config));
    assert_eq!(meaning(&read(&json!(config).to_string(), &[]).unwrap()), meaning(config));
}

/// Every setting, each with a value that is not its default.
fn every_setting() -> Value {
    let grant = json!({
        "allow": {"text": ["POST /chat"], "models": [{"route": "GET https://meta.acme.example/models", "key": true}]},
        "auth": {"header": "x-key", "prefix": "Token "},
        "headers": ["x-team"],
        "files": {"words": "/data/words"},
        "limits": {
            "input_mib": 1, "fuel": 2, "memory_mib": 3, "requests": 4, "request_mib": 5, "response_mib": 6,
            "output_mib": 7, "concurrency": 8,
        },
        "timeouts": {"connect": 0.5, "first_token": 2.0, "idle": 3.0, "read": 4.0, "total": 5.0},
    });
    let mut adapter = json!({"path": "/acme.wasm", "oci": "registry.example/acme:1", "sha256": Digest::of(b"")});
    let mut provider = json!({
        "type": "acme", "base_url": "https://acme.example/v1?api-version=1", "api_key": CANARY_KEY,
        "api_key_file": "/key", "public_only": true, "default_model": "m", "default_models": {"speech": "s"},
        "defaults": {
            "max_output_tokens": 1, "temperature": 0.5, "top_p": 0.25, "stop": ["."], "seed": -1, "prefill": "A",
            "reasoning_effort": "low", "reasoning_budget": 2, "voice": "v", "dimensions": 3,
        },
        "models": {"m": {
            "context_tokens": 1, "max_output_tokens": 2, "capabilities": ["tools"],
            "prices": {"input": 1.0, "output": 2.0, "cache_read": 3.0, "cache_write": 4.0},
        }},
        "options": {"a": [1, null, "2"]}, "tokenizer": "p50k_base", "timeout": 1.5,
        "enabled": false, "priority": -1, "weight": 2.0, "max_retries": 7, "backoff": 1.0, "max_wait": 2.0,
        "account": "a", "local": true, "rank": 1,
        "breaker": {"failure_rate": 0.25, "min_failures": 1, "window": 2.0, "rest": 3.0, "long_rest": 4.0},
        "rate": {"requests_per_minute": 1, "tokens_per_minute": 2, "concurrent": 3, "queue": 4},
    });
    for (key, value) in grant.as_object().unwrap() {
        adapter[key] = value.clone();
        provider[key] = value.clone();
    }
    let route = json!({
        "strategy": "privacy_first", "providers": ["p"], "last_resort": "p/m", "race_after": 1.0,
        "escalate_to": ["p"], "escalate_media": true, "redact": ["x+"],
    });
    json!({
        "providers": {"p": provider}, "adapters": {"acme": adapter}, "routes": {"r": route},
        "ca_file": "/ca.pem", "trust_proxy": true,
    })
}

#[test]
fn every_setting_is_written_as_it_was_read() {
    let config: Config = serde_json::from_value(every_setting()).unwrap();
    assert_eq!(json!(config), every_setting());
    assert_round_trips(&config);
    assert!(!format!("{config:?}").contains(CANARY_KEY));
    assert_round_trips(&Config::default().provider("echo", ProviderConfig::default()));
    let grant = json!(config.adapters["acme"].grant);
    assert_eq!(json!(serde_json::from_value::<tolmach::AdapterGrant>(grant.clone()).unwrap()), grant);
}

#[test]
fn every_example_in_the_manual_round_trips() {
    let names = "OPENAI_API_KEY ANTHROPIC_API_KEY GEMINI_API_KEY ACME_KEY EAST_KEY WEST_KEY OTHER_KEY TOLMACH_KEY";
    let environment = Environment::from_iter(names.split(' ').map(|name| (name, CANARY_KEY)));
    let folders = ["", "guides", "reference", "reference/adapters"];
    let pages = folders.map(|folder| fs::read_dir(Path::new(DOCS).join(folder)).unwrap());
    let pages = pages.into_iter().flatten().map(|page| page.unwrap().path());
    // The kit's examples are cases.
    let pages = pages.filter(|page| page.is_file() && !page.ends_with("conformance.md"));
    let mut count = 0;
    for page in pages.map(|page| fs::read_to_string(page).unwrap()) {
        for block in page.split("```yaml\n").skip(1).filter(|block| !block.starts_with("# LiteLLM")) {
            let example = block.split("```").next().unwrap().replace("9f2c…", &Digest::of(b"").to_string());
            let example = if example.starts_with(' ') { format!("providers:\n  p:\n{example}") } else { example };
            let config = ConfigFile::parse(&example).unwrap().environment(environment.clone()).config();
            let config = config.unwrap_or_else(|error| panic!("{error}\n{example}"));
            assert_round_trips(&config);
            count += 1;
        }
    }
    assert!(count >= 20, "{count}");
}

#[test]
fn names_keep_their_order_in_a_value() {
    let config =
        read("providers: { z: { type: echo }, a: { type: echo } }\nroutes: { 'y*': {}, '*y': {} }", &[]).unwrap();
    assert_eq!(json!(config)["order"], json!({"providers": ["z", "a"], "routes": ["y*", "*y"]}));
    assert_round_trips(&config);
}

#[cfg(feature = "local")]
#[test]
fn a_local_model_keeps_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tolmach.yaml");
    fs::write(&path, "providers: { local: { default_model: ./m.gguf } }").unwrap();
    let written = json!(ConfigFile::read(path).unwrap().config().unwrap());
    assert_eq!(written["providers"]["local"]["files"]["./m.gguf"], json!(folder.path().join("m.gguf")));
}

#[test]
fn serde_reads_no_variable_and_no_unknown_key() {
    let config: Config =
        serde_json::from_str(r#"{"providers": {"p": {"api_key": "${HOME}"}}, "server": {"a": 1}}"#).unwrap();
    assert_eq!(key_of(&config, "p"), Some("${HOME}"));
    for wrong in [json!({"providers": {"p": {"max_retry": 1}}}), json!({"adapters": {"a": {"alow": {}}}})] {
        assert!(serde_json::from_value::<Config>(wrong).unwrap_err().to_string().contains("unknown field"));
    }
}

#[test]
fn what_can_not_be_written_is_an_error() {
    let error = |config: Config| serde_json::to_string(&config).unwrap_err().to_string();
    let key_source = Some(Arc::new(Secret::new("key").unwrap()) as _);
    let provider = ProviderConfig { key_source, ..ProviderConfig::new("openai") };
    assert!(error(Config::default().provider("p", provider)).contains("`key_source`"));
    assert!(error(Config::default().adapter("a", AdapterConfig::bytes("\0asm"))).contains("`component`"));
    let draft = ConfigFile::parse("adapters: { a: { path: a.wasm, sha256: short } }").unwrap().draft();
    assert!(error(draft).contains("adapters.a.sha256"));
}
