//! Adapters that ask for a token in exchange for the key.

use std::{fs, path::Path};

use serde_json::json;
use tolmach_authoring::kit::{Case, Depth, asked_settings, check};
use tolmach_sandbox::{Asks, AuthAsk};
use tolmach_tests::{builder, rogue_component};

const REFUSED: &str = r#"
options: { modest: true, token: { url: "https://id.example/token", form: { apikey: "{key}" } } }
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /chat
    reply: { status: 401, json: { error: expired } }
expect: { error: auth }
"#;

async fn failures(case: &str) -> String {
    let adapter = builder().load_adapter(fs::read(rogue_component()).unwrap()).await.unwrap();
    let report = check(&adapter, &Case::parse(case, Path::new("case.yaml")).unwrap(), Depth::Usual).await;
    report.checks[1].failures.join("\n")
}

#[tokio::test]
async fn a_case_lists_only_the_vendors_exchanges_and_a_wrong_ask_fails_it() {
    assert_eq!(failures(REFUSED).await, "");
    assert!(failures(&REFUSED.replace("{key}", "{kye}")).await.contains("the placeholders are"));
}

#[test]
fn an_exchange_can_be_asked_for_and_the_machines_identity_cannot() {
    let asking = |scheme: &str| {
        let auth = Some(AuthAsk { scheme: scheme.into(), name: None, prefix: None });
        Asks { auth, ..Asks::default() }
    };
    let exchange = json!({"url": "https://id.example", "form": {"apikey": "{key}"}});
    let asks = Asks { token: Some(exchange.clone()), ..asking("token") };
    assert_eq!(json!(asked_settings(&asks).unwrap().grant.auth), json!({"token": exchange}));
    for (scheme, why) in [("token", "`tolmach/token`"), ("google", "only the operator"), ("entra", "only the operator")]
    {
        assert!(asked_settings(&asking(scheme)).unwrap_err().contains(why), "{scheme}");
    }
}
