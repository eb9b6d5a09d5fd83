//! Bedrock's wire, and AWS's variables.

use std::{net::SocketAddr, sync::Arc};

use serde_json::json;
use tokio::{
    io::{DuplexStream, copy_bidirectional, duplex},
    net::TcpStream,
};
use tolmach::{CallOptions, ConfigFile, Environment, NetworkOptions, Proxies, sandbox::egress::StandIn};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply};
use tolmach_policy::Origin;
use tolmach_tests::{builder, config};

use crate::conversation::{second_request, signed_turn};

#[tokio::test]
async fn a_tool_conversation_sends_back_ids_and_signatures() {
    let (_, sent) = second_request("bedrock", signed_turn().on("bedrock")).await;
    let call = |id, city| json!({"toolUse": {"toolUseId": id, "name": "weather", "input": {"city": city}}});
    let result = |id| json!({"toolResult": {"toolUseId": id, "content": [{"text": "Rain"}]}});
    let expected = json!([
        {"role": "user", "content": [{"text": "Weather?"}]},
        {"role": "assistant", "content": [
            {"reasoningContent": {"reasoningText": {"text": "Two cities.\n", "signature": "c2+/bg=="}}},
            {"text": "Looking."},
            call("id_1", "Oslo"),
            call("id-2", "Turku"),
        ]},
        {"role": "user", "content": [result("id_1"), result("id-2")]},
    ]);
    assert_eq!(sent.json()["messages"], expected);
    assert_eq!(sent.header("authorization"), Some(&*format!("Bearer {CANARY_KEY}")));
}

#[test]
fn the_usual_variables_give_the_region_and_the_key() {
    let credentials = [("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "secret")];
    for (more, region, key) in [
        (&[][..], "us-east-1", "id:secret"),
        (&[("AWS_DEFAULT_REGION", "eu-west-1"), ("AWS_SESSION_TOKEN", "token")], "eu-west-1", "id:secret:token"),
        (&[("AWS_DEFAULT_REGION", "eu-west-1"), ("AWS_REGION", "eu-north-1")], "eu-north-1", "id:secret"),
    ] {
        let environment = Environment::from_iter(credentials.iter().chain(more).copied());
        let config = ConfigFile::absent().environment(environment).config().unwrap();
        assert!(config.providers.is_empty(), "an account's credentials alone must not send it prompts");
        let provider = &config.implying("bedrock-iam/m").providers["bedrock-iam"];
        assert_eq!(
            provider.base_url.as_ref().unwrap().to_string(),
            format!("https://bedrock-runtime.{region}.amazonaws.com")
        );
        assert_eq!(provider.api_key.as_ref().unwrap().expose(), key);
    }
}

/// Leads every origin to the mock.
struct ToMock(SocketAddr);

impl StandIn for ToMock {
    fn connect(&self, _: &Origin) -> DuplexStream {
        let (near, mut far) = duplex(1 << 16);
        let mock = self.0;
        tokio::spawn(async move { copy_bidirectional(&mut far, &mut TcpStream::connect(mock).await?).await });
        near
    }
}

#[tokio::test]
async fn models_are_listed_by_the_regions_other_service_with_a_signature_for_that_region() {
    let vendor = MockVendor::start(|_| Reply::json(200, json!({"modelSummaries": [{"modelId": "acme.one"}]})));
    let stand_in = Some(Arc::new(ToMock(vendor.address())) as _);
    let network = NetworkOptions { stand_in, proxies: Proxies::None, ..NetworkOptions::default() };
    let text = "providers: { p: { type: bedrock-iam, base_url: '${URL}', api_key: 'id:${KEY}' } }";
    let config = config(text, "https://bedrock-runtime.eu-north-1.aws.example");
    let provider = builder().network(network).build(config).await.unwrap().provider("p").await.unwrap();
    assert_eq!(provider.models(CallOptions::default()).await.unwrap()[0].id, "acme.one");
    let received = vendor.received();
    assert_eq!(received.len(), 2);
    for request in received {
        assert_eq!(request.header("host"), Some("bedrock.eu-north-1.aws.example"));
        assert!(request.header("authorization").unwrap().contains("/eu-north-1/bedrock/aws4_request"));
    }
}
