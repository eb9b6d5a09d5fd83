//! `adapter list` and `adapter remove`.

use serde_json::json;
use tolmach::Digest;
use tolmach_tests::Described;

use super::{config, desk};
use crate::Desk;

const ROUTED: &str = "adapters:
  acme: { path: acme.wasm }
providers:
  echo: {}
  acme: { api_key: sk-secret }
  second: { type: acme, local: true }
routes:
  chat:
    providers:
      - acme/large
      - echo # Stays.
      - second/*
  other: { providers: [echo], last_resort: second }
";

fn routed(more: &str) -> Desk {
    let desk = desk();
    desk.write("acme.wasm", Described::version("1").build());
    desk.write("config.yaml", format!("{ROUTED}{more}"));
    desk
}

#[test]
fn the_list_has_each_adapter_and_what_is_wrong_with_it() {
    let desk = desk();
    assert_eq!(desk.run(&["adapter", "list", "--json"]).ok().json(), json!([]));
    let component = Described { routes: vec!["GET /**"], ..Described::version("1.2\x1b[2J") }.build();
    desk.write("acme.wasm", &component);
    desk.run(&["adapter", "add", "acme.wasm", "--decline-unusual", "-y"]).ok();
    let absent = format!("adapters:\n  absent: {{ oci: registry.example/a, sha256: {} }}\n", Digest::of(b""));
    desk.write("config.yaml", config(&desk).replace("adapters:\n", &absent));

    let all = desk.run(&["adapter", "list", "--json"]).ok().json();
    assert!(all[0]["problem"].as_str().unwrap().contains("run `tolmach adapter add absent`"), "{all}");
    let expected = json!(["acme", Digest::of(&component), ["acme"], ["GET /**"], null]);
    assert_eq!(json!(["name", "sha256", "providers", "declined", "problem"].map(|key| &all[1][key])), expected);
    let table = desk.run(&["adapter", "list"]).ok();
    assert!(table.out.contains("acme    1.2\\u{1b}[2J  -") && table.err.contains("absent: "), "{table:?}");
}

#[test]
fn an_adapter_goes_with_its_providers_and_their_places_in_routes() {
    let desk = routed("");
    desk.run(&["adapter", "remove", "openai", "-y"]).failed("no adapter `openai`; it has acme");
    assert!(!desk.run(&["adapter", "remove", "acme"]).failed("add --yes").out.contains("sk-secret"));
    assert_eq!(config(&desk), ROUTED);
    desk.run(&["adapter", "remove", "acme", "-y"]).ok();
    let routes = "routes:\n  chat:\n    providers:\n      - echo # Stays.\n  other: { providers: [echo] }\n";
    assert_eq!(config(&desk), format!("adapters: {{}}\nproviders:\n  echo: {{}}\n{routes}"));
    assert_eq!(desk.run(&["chat", "-m", "chat", "Hi"]).ok().out.trim(), "Hi");
    assert!(desk.path("acme.wasm").exists());
}

#[test]
fn nothing_is_removed_that_a_route_or_the_agent_depends_on() {
    for (more, cause) in [
        ("  default: { providers: [acme, second/x] }\n", "serve routes.default;"),
        ("agent: { model: acme/large }\n", "serve agent.model;"),
        ("  private: { strategy: privacy_first }\n", "routes.private.providers: none of them has `local: true`"),
        ("  hidden: { providers: [echo, '${WHICH:-acme}'] }\n", "no provider is named `acme`"),
    ] {
        let desk = routed(more);
        desk.run(&["adapter", "remove", "acme", "-y"]).failed(cause);
        assert_eq!(config(&desk), format!("{ROUTED}{more}"));
    }
}
