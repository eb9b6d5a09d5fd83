//! `tolmach edge build`. What it makes is run by `make test-edge`.

use std::fs;

use serde_json::json;
use tolmach_mock::CANARY_KEY;

use crate::{Desk, run};

fn bundled(name: &str) -> &'static [u8] {
    tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == name).unwrap().component
}

fn holds(whole: &[u8], part: impl AsRef<[u8]>) -> bool {
    whole.windows(part.as_ref().len()).any(|window| window == part.as_ref())
}

#[test]
fn a_provider_is_packed_with_its_settings_but_not_its_key() {
    let desk = Desk::offline();
    desk.run(&["edge", "build", "p", "-o", "p.wasm"]).ok();
    let packed = fs::read(desk.path("p.wasm")).unwrap();
    assert!(holds(&packed, desk.vendor.url()) && holds(&packed, r#""text":["POST /chat/completions"]"#));
    assert!(!holds(&packed, CANARY_KEY));
    assert!(!holds(&packed, r#""image":["POST"#));
}

#[test]
fn no_key_is_needed_to_build() {
    let desk = Desk::offline();
    run(&mut desk.bare(&["edge", "build", "anthropic", "-o", "a.wasm"])).ok();
    run(desk.command(&["edge", "build", "p", "-o", "p.wasm"]).env_remove("KEY")).ok();
    assert!(holds(&fs::read(desk.path("a.wasm")).unwrap(), "https://api.anthropic.com"));
}

#[test]
fn a_file_gets_only_what_it_is_granted() {
    let desk = Desk::offline();
    desk.write("openai.wasm", bundled("openai"));
    let build = ["edge", "build", "openai.wasm", "-o", "out.wasm"];
    desk.run(&build)
        .failed("--allow 'text=POST /chat/completions' --allow 'models=GET /models'")
        .failed("--auth 'bearer'");
    assert_eq!(desk.files(), ["openai.wasm"]);

    desk.run(&[&build[..], &["--allow", "text=POST /mine", "--auth", "header=x-mine"]].concat()).ok();
    let packed = fs::read(desk.path("out.wasm")).unwrap();
    assert!(holds(&packed, r#""base_url":null,"allow":{"text":["POST /mine"]}"#) && holds(&packed, "x-mine"));

    let entry = json!({"path": "openai.wasm", "allow": {"text": ["POST /filed"]}});
    desk.write("config.yaml", json!({"adapters": {"mine": entry}}).to_string());
    desk.run(&build).ok();
    assert!(holds(&fs::read(desk.path("out.wasm")).unwrap(), "POST /filed"));
}

#[test]
fn what_cannot_run_at_the_edge_is_refused_by_name() {
    let desk = Desk::offline();
    desk.write("junk.wasm", "junk");
    let providers = json!({
        "typo": {"type": "openai", "limts": {}},
        "option": {"type": "openai", "options": {"nonsense": 1}},
        "public": {"type": "openai", "public_only": true},
        "token": {"type": "openai", "auth": {"token": {"url": "https://id.example", "form": {"apikey": "{key}"}}}},
        "entra": {"type": "azure", "auth": "entra"},
    });
    desk.write("config.yaml", json!({"providers": providers}).to_string());
    for (adapter, cause) in [
        ("typo", "limts"),
        ("option", "nonsense"),
        ("public", "`public_only`"),
        ("token", "tokens can't be fetched at the edge"),
        ("entra", "tokens can't be fetched at the edge"),
        ("opnai", "no provider, adapter or bundled type `opnai`"),
        ("junk.wasm", "can't be loaded"),
        ("absent.wasm", "can't read absent.wasm"),
    ] {
        desk.run(&["edge", "build", adapter, "-o", "out.wasm"]).failed(cause);
    }
    desk.run(&["edge", "build", "deepgram", "--jobs", "text", "-o", "out.wasm"]).failed("does the job `text`");
    assert_eq!(desk.files(), ["junk.wasm"]);
}

#[test]
fn a_projects_own_files_are_not_replaced() {
    let desk = Desk::offline();
    desk.write("package.json", "mine");
    desk.run(&["edge", "build", "echo", "--js", "-o", "."]).failed("its own `package.json`");
    assert_eq!(desk.files(), ["package.json"]);
}
