//! A case recorded from a vendor on a real socket passes, and holds no key.

use std::fs;

use serde_json::json;
use tolmach_authoring::kit::{Case, Depth};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply, openai};
use tolmach_policy::Proxies;
use tolmach_sandbox::egress::{Network, NetworkOptions};

use crate::load;

async fn recorded(case: &str, reply: Reply) -> String {
    let vendor = MockVendor::replying([reply.header("x-account", "ann")]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new.yaml");
    fs::write(&path, format!("# Kept.\nbase_url: {}\n{case}", vendor.url())).unwrap();
    let network = Network::new(NetworkOptions { proxies: Proxies::None, ..NetworkOptions::default() }).unwrap();
    let adapter = load("openai").await;

    let text = tolmach_authoring::kit::record(&adapter, &path, CANARY_KEY.parse().ok(), &network).await.unwrap();
    assert_eq!(vendor.received()[0].header("authorization"), Some(&*format!("Bearer {CANARY_KEY}")));
    assert!(text.starts_with("# Kept.") && !text.contains(CANARY_KEY) && !text.contains("x-account"), "{text}");
    let report = tolmach_authoring::kit::check(&adapter, &Case::parse(&text, &path).unwrap(), Depth::Usual).await;
    assert!(report.checks[1].failures.is_empty(), "{text}\n{report}");

    fs::write(&path, &text).unwrap();
    assert!(
        tolmach_authoring::kit::record(&adapter, &path, None, &network)
            .await
            .unwrap_err()
            .message
            .contains("no `exchanges`")
    );
    text
}

#[tokio::test]
async fn a_stream_that_echoes_the_key() {
    let call = json!({"tool_calls": [{"index": 0, "function": {"name": "f", "arguments": "{}"}}]});
    let reply = Reply::sse().data(openai::text(&format!("Your key: {CANARY_KEY}"))).data(openai::delta(call));
    let text = recorded("request: { model: m, prompt: Hi }", openai::finish(reply, "tool_calls")).await;
    assert!(text.contains("Your key: ****"), "{text}");
}

#[tokio::test]
async fn a_binary_body() {
    let reply = Reply::status(200).header("content-type", "audio/mpeg").chunk(&b"ID3\0\xff\xfb"[..]);
    assert!(recorded("job: speech\nrequest: { model: m, text: Hi }", reply).await.contains("base64: SUQzAP/7"));
}

#[tokio::test]
async fn a_refusal() {
    let reply = openai::error(401, "invalid_api_key", &format!("Incorrect key {CANARY_KEY}"));
    assert!(recorded("request: { model: m, prompt: Hi }", reply).await.contains("error: auth"));
}
