//! Adapters and settings that users give to a running host.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use tolmach::{AdapterConfig, CallOptions, Config, ErrorCode, Host, Job, Provider, ProviderConfig, Request};
use tolmach_mock::{MockVendor, Reply, openai};
use tolmach_tests::{builder, cache_folder};

use crate::rig::{last_error, until_text};

fn upload(limits: Value) -> AdapterConfig {
    let bundled = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "openai").unwrap();
    let grant = json!({"allow": {"text": ["POST /chat/completions"]}, "limits": limits});
    AdapterConfig { grant: serde_json::from_value(grant).unwrap(), ..AdapterConfig::bytes(bundled.component) }
}

async fn host() -> Host {
    builder().build(Config::default()).await.unwrap()
}

fn stalling() -> MockVendor {
    MockVendor::start(|_| Reply::sse().data(openai::text("Hi")).stall())
}

async fn provider(host: &Host, kind: &str, vendor: &MockVendor) -> Arc<dyn Provider> {
    let settings = serde_json::from_value(json!({"type": kind, "base_url": vendor.url(), "default_model": "m"}));
    host.make_provider("ann", &settings.unwrap()).await.unwrap()
}

#[tokio::test]
async fn g60_an_adapters_concurrency_binds_its_providers_together() {
    let host = host().await;
    let vendor = stalling();
    let _registration = host.register_adapter("acme", upload(json!({"concurrency": 2}))).await.unwrap();
    let mut running = Vec::new();
    for _ in 0..2 {
        let mut call = provider(&host, "acme", &vendor).await.generate(Request::prompt("?"));
        until_text(&mut call, "Hi").await;
        running.push(call);
    }
    let third = provider(&host, "acme", &vendor).await;
    let deadline = Some(tokio::time::Instant::now() + Duration::from_millis(500));
    let waiting = third.call(Job::Text(Request::prompt("?")), CallOptions { deadline, ..CallOptions::default() });
    assert_eq!(last_error(waiting).await.code, ErrorCode::Timeout);
    assert_eq!(vendor.received().len(), 2);

    running.pop();
    until_text(&mut third.generate(Request::prompt("?")), "Hi").await;
}

#[tokio::test]
async fn g61_a_users_settings_narrow_the_grant_and_never_widen_it() {
    let host = host().await;
    let vendor = stalling();
    let _registration = host.register_adapter("acme", upload(json!({"requests": 2}))).await.unwrap();
    let settings = |kind: &str, mut settings: Value| -> ProviderConfig {
        settings["type"] = kind.into();
        settings["base_url"] = vendor.url().into();
        serde_json::from_value(settings).unwrap()
    };
    let wider = [
        ("allow.text", json!({"allow": {"text": ["POST /**"]}})),
        ("allow.image", json!({"allow": {"image": ["POST /chat/completions"]}})),
        ("headers", json!({"headers": ["x-tenant"]})),
        ("auth", json!({"auth": {"header": "x-tenant"}})),
        ("limits.requests", json!({"limits": {"requests": 1000}})),
        ("limits.memory_mib", json!({"limits": {"memory_mib": 4096}})),
        ("limits.concurrency", json!({"limits": {"concurrency": 100_000}})),
        ("timeouts.idle", json!({"timeout": 9000})),
    ];
    for (setting, asked) in wider {
        for kind in ["acme", "openai"] {
            let asked = settings(kind, asked.clone());
            let error = host.make_provider("ann", &asked).await.err().unwrap();
            assert!(error.message.contains(&format!("providers.ann.{setting}: ")), "{error}");
            assert!(host.make_trusted_provider("ann", &asked).await.is_ok());
        }
    }
    let narrower = host.make_provider("ann", &settings("acme", json!({"limits": {"requests": 0}}))).await.unwrap();
    assert_eq!(last_error(narrower.generate(Request::prompt("?").model("m"))).await.code, ErrorCode::Denied);
}

#[tokio::test]
async fn g62_an_upload_takes_a_types_name_only_if_that_is_asked_for() {
    let host = host().await;
    let vendor = stalling();
    let _registration = host.register_adapter("acme", upload(json!({}))).await.unwrap();
    for taken in ["anthropic", "groq", "acme"] {
        let error = host.register_adapter(taken, upload(json!({}))).await.err().unwrap();
        assert!(error.message.contains("already a type"), "{error}");
    }
    let _replacement = host.replace_adapter("anthropic", upload(json!({}))).await.unwrap();
    until_text(&mut provider(&host, "anthropic", &vendor).await.generate(Request::prompt("?")), "Hi").await;
}

#[tokio::test]
async fn g63_unregistering_stops_running_calls_and_later_ones() {
    let host = host().await;
    let vendor = stalling();
    let registration = host.register_adapter("acme", upload(json!({}))).await.unwrap();
    let provider = provider(&host, "acme", &vendor).await;
    let mut running = provider.generate(Request::prompt("?"));
    until_text(&mut running, "Hi").await;
    registration.unregister();
    assert_eq!(last_error(running).await.code, ErrorCode::ProviderNotFound);
    assert_eq!(last_error(provider.generate(Request::prompt("?"))).await.code, ErrorCode::ProviderNotFound);
    assert_eq!(vendor.received().len(), 1);
}

#[tokio::test]
async fn g64_compiling_with_no_bound_must_be_asked_for() {
    let plain = Host::builder().sandbox(|options| options.cache = Some(cache_folder()));
    let component = upload(json!({})).component.unwrap();
    assert_eq!(plain.load_adapter(component).await.unwrap_err(), tolmach::sandbox::LoadError::UnboundedCompile);
    let host = plain.clone().build(Config::default()).await.unwrap();
    let error = host.register_adapter("acme", upload(json!({}))).await.err().unwrap();
    assert!(error.message.contains("allow_unbounded_compile"), "{error}");

    let helper = tolmach::CompileHelper::new(tolmach_tests::program().get_program(), ["compile-adapter"]);
    let host = plain.sandbox(|options| options.compile_helper = Some(helper)).build(Config::default()).await.unwrap();
    assert!(host.register_adapter("acme", upload(json!({}))).await.is_ok());
}
