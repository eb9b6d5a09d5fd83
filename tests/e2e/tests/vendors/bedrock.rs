//! Bedrock's wire, and AWS's variables.

use serde_json::json;
use tolmach::{ConfigFile, Environment};
use tolmach_mock::CANARY_KEY;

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
