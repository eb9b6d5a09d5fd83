//! Who may use the machine's identity, and where it may go. No provider that has it is called here.

use serde_json::{Value, json};
use tolmach::{AdapterConfig, Config, ErrorCode, Host, ProviderConfig, Request, bundled::ADAPTERS};
use tolmach_mock::{MockVendor, Turn};
use tolmach_tests::{builder, config};

const NOT_ALLOWED: &str = "only for a provider that the operator configures";
const AZURE: &str = "https://mine.openai.azure.com/openai/v1";

fn settings(settings: Value) -> ProviderConfig {
    serde_json::from_value(settings).unwrap()
}

fn openai_with(auth: Value) -> AdapterConfig {
    let bundled = ADAPTERS.iter().find(|adapter| adapter.name == "openai").unwrap();
    let grant = json!({"allow": {"text": ["POST /chat/completions"]}, "auth": auth});
    AdapterConfig { grant: serde_json::from_value(grant).unwrap(), ..AdapterConfig::bytes(bundled.component) }
}

async fn host() -> Host {
    builder().build(Config::default()).await.unwrap()
}

async fn refusal(host: &Host, users: Value) -> String {
    let error = host.make_provider("ann", &settings(users)).await.err().unwrap();
    assert_eq!(error.code, ErrorCode::InvalidConfig);
    error.message.clone()
}

async fn problem(config: Config) -> String {
    builder().build(config).await.err().map(|error| error.to_string()).unwrap_or_default()
}

#[tokio::test]
async fn g105_a_users_settings_never_get_the_machines_identity() {
    let host = host().await;
    for kind in ["vertex", "vertex-anthropic"] {
        let vertex = json!({"type": kind, "options": {"project": "p"}});
        assert!(refusal(&host, vertex.clone()).await.contains(NOT_ALLOWED));
        host.make_trusted_provider("mine", &settings(vertex)).await.unwrap();
    }
    assert!(refusal(&host, json!({"type": "azure", "base_url": AZURE, "auth": "entra"})).await.contains("can't widen"));

    let vendor = MockVendor::start(|_| Turn::text("Hi").on("gemini"));
    let own_token = json!({"type": "vertex", "base_url": vendor.url(), "api_key": "anns-token"});
    let provider = host.make_provider("ann", &settings(own_token)).await.unwrap();
    provider.generate(Request::prompt("?")).answer().await.unwrap();
    assert_eq!(vendor.received()[0].header("authorization"), Some("Bearer anns-token"));
}

#[tokio::test]
async fn g105_nor_does_an_upload_or_an_adapter_whose_own_entry_names_it() {
    let host = host().await;
    let _registration = host.register_adapter("acme", openai_with(json!("entra"))).await.unwrap();
    let inherited = json!({"type": "acme", "base_url": AZURE});
    let own = json!({"type": "acme", "base_url": AZURE, "auth": "entra"});
    for provider in [&inherited, &own] {
        assert!(refusal(&host, provider.clone()).await.contains(NOT_ALLOWED));
        let trusted = host.make_trusted_provider("mine", &settings(provider.clone())).await;
        assert!(trusted.err().unwrap().message.contains(NOT_ALLOWED));
    }
    let installed = || Config::default().adapter("acme", openai_with(json!("entra")));
    assert!(problem(installed().provider("p", settings(inherited))).await.contains(NOT_ALLOWED));
    assert_eq!(problem(installed().provider("p", settings(own))).await, "");
}

#[tokio::test]
async fn g105_a_users_settings_can_neither_move_the_token_server_nor_add_headers() {
    let host = host().await;
    let exchange = |url: &str| json!({"token": {"url": url, "form": {"apikey": "{key}"}}});
    let _registration = host.register_adapter("acme", openai_with(exchange("https://id.acme.example"))).await.unwrap();
    for (key, value) in [("auth", exchange("https://ann.example")), ("fixed_headers", json!({"x-tenant": "other"}))] {
        let refusal = refusal(&host, json!({"type": "acme", "base_url": "https://acme.example", key: value})).await;
        assert!(refusal.contains(&format!("providers.ann.{key}")), "{refusal}");
    }
}

#[tokio::test]
async fn g106_the_identity_goes_only_to_the_clouds_own_origins_or_to_named_ones() {
    let of = async |provider: Value| problem(config(json!({"providers": {"p": provider}}), "")).await;
    let gateway = "https://gateway.example";
    let keyed = json!({"models": [{"route": "GET https://gateway.example/models", "key": true}]});
    assert_eq!(of(json!({"type": "azure", "auth": "entra", "base_url": AZURE})).await, "");
    for mut provider in [
        json!({"type": "azure", "auth": "entra", "base_url": gateway}),
        json!({"type": "azure", "auth": "entra", "base_url": AZURE, "allow": keyed}),
        json!({"type": "vertex", "base_url": gateway}),
    ] {
        let found = of(provider.clone()).await;
        assert!(found.contains("https://gateway.example is not") && found.contains("`identity_origins`"), "{found}");
        provider["identity_origins"] = json!([gateway]);
        assert_eq!(of(provider).await, "");
    }
    assert!(of(json!({"type": "azure", "auth": "google", "base_url": AZURE})).await.contains("not Google's own"));
    let located = json!({"type": "vertex", "options": {"project": "p", "location": "gateway.example/"}});
    assert!(of(located).await.contains("options.location"));
}
