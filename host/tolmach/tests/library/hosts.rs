use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::json;
use tolmach::{
    AdapterConfig, Blocking, Config, Error, ErrorCode, FnProvider, KeySource, Provider, ProviderConfig, Request,
    Secret, async_trait, text_events,
};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply, openai};
use tolmach_tests::{builder, config, host, host_of, provider};

async fn ask(provider: &dyn Provider, model: &str) -> Result<String, ErrorCode> {
    let answer = provider.generate(Request::prompt("?").model(model)).answer().await;
    answer.map(|answer| answer.text()).map_err(|error| error.code)
}

fn greeter(name: &str, settings: &ProviderConfig) -> tolmach::Result<impl Provider + use<>> {
    let greeting = settings.options.get("greeting").and_then(|greeting| greeting.as_str()).map(String::from);
    let greeting = greeting.ok_or_else(|| Error::new(ErrorCode::InvalidConfig, "it needs a greeting"))?;
    Ok(FnProvider::new(name, move |_, _| text_events("greeter", greeting.clone())))
}

#[tokio::test]
async fn hosts_in_one_process_keep_apart() {
    let vendors = ["one", "two"].map(|text| MockVendor::start(move |_| openai::streamed(&[text])));
    let hosts = [host_of("openai", &vendors[0].url()).await, host_of("openai", &vendors[1].url()).await];
    assert_eq!(ask(&hosts[0], "p/big").await.unwrap(), "one");
    assert_eq!(ask(&hosts[1], "p").await.unwrap(), "two");
    assert_eq!(ask(&hosts[1], "q").await, Err(ErrorCode::ProviderNotFound));
    let request = &vendors[0].received()[0];
    assert_eq!(request.header("authorization").unwrap(), format!("Bearer {CANARY_KEY}"));
    assert_eq!(request.json()["model"], "big");
}

#[tokio::test]
async fn routes_can_name_closures_and_registered_kinds() {
    let text = "providers: { native: { type: greeter, options: { greeting: Hi } } }\nroutes: { r: { providers: [down, native] } }";
    let down = FnProvider::new("down", |_, _| Error::new(ErrorCode::Quota, "no money"));
    let builder = builder().kind("greeter", greeter).provider("down", down);
    assert_eq!(ask(&builder.clone().build(config(text, "")).await.unwrap(), "r").await.unwrap(), "Hi");
    let error = builder.build(config("providers:\n  greeter:", "")).await.unwrap_err();
    assert_eq!(error.to_string(), "line 2: providers.greeter: it needs a greeting");
}

#[tokio::test]
async fn a_kind_lasts_as_long_as_its_registration() {
    let host = builder().build(Config::default()).await.unwrap();
    let mut settings = ProviderConfig::new("greeter");
    settings.options.insert("greeting".into(), "Hi".into());
    let registration = host.register("greeter", greeter);
    let made = host.make_provider("p", &settings).await.unwrap();
    registration.unregister();
    assert_eq!(host.make_provider("p", &settings).await.err().unwrap().code, ErrorCode::ProviderNotFound);
    assert_eq!(ask(&*made, "m").await.unwrap(), "Hi");
}

struct Vault(AtomicUsize);

#[async_trait]
impl KeySource for Vault {
    async fn key(&self) -> tolmach::Result<Secret> {
        Ok(format!("key-{}", self.0.fetch_add(1, Ordering::Relaxed)).parse().unwrap())
    }
}

#[tokio::test]
async fn a_users_settings_are_taken_literally() {
    let vendor = MockVendor::start(|_| openai::streamed(&["Hi"]));
    let host = builder().build(Config::default()).await.unwrap();
    let settings = ProviderConfig {
        base_url: vendor.url().parse().ok(),
        default_model: Some("${HOME}".into()),
        key_source: Some(Arc::new(Vault(AtomicUsize::new(0)))),
        ..ProviderConfig::new("openai")
    };
    let provider = host.make_provider("ann", &settings).await.unwrap();
    for expected in ["Bearer key-0", "Bearer key-1"] {
        provider.generate(Request::prompt("?")).answer().await.unwrap();
        let request = vendor.received().pop().unwrap();
        assert_eq!((request.header("authorization").unwrap(), &request.json()["model"]), (expected, &json!("${HOME}")));
    }

    let wary = host.make_provider("ann", &ProviderConfig { public_only: true, ..settings.clone() }).await.unwrap();
    assert_eq!(ask(&*wary, "m").await, Err(ErrorCode::Denied));
    assert_eq!(vendor.received().len(), 2);
    let from_file = ProviderConfig { api_key_file: Some("Cargo.toml".into()), ..settings };
    assert_eq!(host.make_provider("ann", &from_file).await.err().unwrap().code, ErrorCode::InvalidConfig);
}

#[tokio::test]
async fn an_adapter_added_at_run_time_is_pinned_and_has_only_its_grant() {
    let vendor = MockVendor::start(|_| openai::streamed(&["Hi"]));
    let host = builder().build(Config::default()).await.unwrap();
    let component = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "openai").unwrap().component;
    let pinned = AdapterConfig { sha256: "0".repeat(64).parse().ok(), ..AdapterConfig::bytes(component) };
    assert_eq!(host.register_adapter("acme", pinned).await.err().unwrap().code, ErrorCode::InvalidConfig);

    let _registration = host.register_adapter("acme", AdapterConfig::bytes(component)).await.unwrap();
    let settings = ProviderConfig { base_url: vendor.url().parse().ok(), ..ProviderConfig::new("acme") };
    assert_eq!(ask(&*host.make_provider("p", &settings).await.unwrap(), "m").await, Err(ErrorCode::Denied));
    assert!(vendor.received().is_empty());
}

#[tokio::test]
async fn a_lazy_host_loads_only_what_a_call_reaches() {
    let vendor = MockVendor::start(|_| openai::streamed(&["Hi"]));
    let text = json!({"providers": {"p": provider("openai"), "q": {"type": "acme"}}, "adapters": {"acme": {"path": "/no/such.wasm"}}});
    let host = builder().lazy().build(config(text, &vendor.url())).await.unwrap();
    assert_eq!(host.generate(Request::prompt("?")).answer().await.unwrap().text(), "Hi");
    assert_eq!(ask(&host, "q").await, Err(ErrorCode::InvalidConfig));
}

#[tokio::test]
async fn timeout_sets_the_idle_deadline_unless_timeouts_does() {
    let vendor = MockVendor::start(|_| Reply::sse().data(openai::text("Hi")).stall());
    let text = "providers:
      short: { type: openai, base_url: '${URL}', timeout: 0.5, timeouts: { connect: 60 } }
      long: { type: openai, base_url: '${URL}', timeout: 3000, timeouts: { idle: 0.1 } }";
    let host = host(text, &vendor.url()).await;
    for name in ["short/m", "long/m"] {
        let answer = tokio::time::timeout(std::time::Duration::from_secs(45), ask(&host, name)).await;
        assert_eq!(answer.unwrap(), Err(ErrorCode::Timeout));
    }
}

#[test]
fn the_blocking_form_needs_no_runtime() {
    let vendor = tolmach_tests::vendor_on_a_thread(|_| openai::streamed(&["a", "b"]));
    let host =
        Blocking::new(builder().build(config(json!({"providers": {"p": provider("openai")}}), &vendor.url()))).unwrap();
    assert_eq!(host.generate(Request::prompt("?")).answer().unwrap().text(), "ab");
}

#[tokio::test]
async fn a_providers_settings_win_over_its_adapters() {
    let vendor = MockVendor::start(|_| openai::streamed(&["Hi"]));
    let text = "
      providers:
        plain: { type: acme, base_url: '${URL}', api_key: one }
        own: { type: acme, base_url: '${URL}', api_key: two, auth: bearer, limits: { requests: 1 } }
        mixed: { type: acme, base_url: '${URL}', api_key: three, limits: { requests: 1 } }
      adapters:
        acme: { allow: { text: [POST /chat/completions] }, auth: { query: token }, limits: { requests: 0 } }";
    let mut config = config(text, &vendor.url());
    let bundled = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "openai").unwrap();
    config.adapters["acme"].component = Some(bundled.component.into());
    let host = builder().build(config).await.unwrap();
    assert_eq!(ask(&host, "plain/m").await, Err(ErrorCode::Denied));
    assert_eq!([ask(&host, "own/m").await.unwrap(), ask(&host, "mixed/m").await.unwrap()], ["Hi", "Hi"]);
    let received = vendor.received();
    assert_eq!(received[0].header("authorization"), Some("Bearer two"));
    assert_eq!(received[1].target, "/chat/completions?token=three");
}
