//! Providers whose key is exchanged for a token.

use serde_json::{Value, json};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, Reply, Turn};

use crate::{CHAT, Gateway, WIRES, question};

const TOKENS: [&str; 2] = ["first-Zq81LmVx0aPd73Kc", "second-Hh27RtYb5eWn94Js"];

fn issuer() -> MockVendor {
    MockVendor::replying(TOKENS.map(|token| Reply::json(200, json!({"access_token": token}))))
}

#[tokio::test]
async fn a_refused_token_is_renewed_whether_the_call_is_relayed_or_translated() {
    for (wire, _) in WIRES {
        for (_, path) in WIRES {
            let issuer = issuer();
            let vendor =
                MockVendor::replying([Reply::json(401, "{}"), Turn::text(format!("Not {}", TOKENS[0])).on(wire)]);
            let auth = json!({"token": {"url": issuer.url(), "form": {"apikey": "{key}"}}});
            let response =
                Gateway::over(&[(wire, &vendor)], json!({"auth": auth})).await.post(path, question(path)).await;
            assert!(response.status() == 200 && response.body().contains("****"), "{wire} {path}: {response:?}");
            assert!(!response.body().contains(TOKENS[0]));
            let [first, second] = &vendor.received()[..] else { panic!("{wire} {path}") };
            assert_eq!(second.header("authorization").unwrap(), format!("Bearer {}", TOKENS[1]));
            assert_eq!(first.body, second.body);
        }
    }
}

async fn token_request(mut exchange: Value, key: &str) -> Received {
    let issuer = issuer();
    exchange["url"] = issuer.url().into();
    let vendor = MockVendor::replying([Turn::text("Hi").on("openai")]);
    let gateway = Gateway::over(&[("openai", &vendor)], json!({"auth": {"token": exchange}, "api_key": key})).await;
    assert_eq!(gateway.post(CHAT, question(CHAT)).await.status(), 200);
    let request = issuer.received().remove(0);
    assert_eq!(request.header("content-type"), Some("application/x-www-form-urlencoded"));
    request
}

#[tokio::test]
async fn oauth_watsonx_and_gigachat_each_get_their_own_form() {
    let oauth = json!({"form": {"grant_type": "client_credentials", "client_id": "{id}", "client_secret": "{secret}"}});
    let expected = "client_id=sb%21b1%7Cai&client_secret=a%2Bb%3A%26%3D&grant_type=client_credentials";
    assert_eq!(token_request(oauth, "sb!b1|ai:a+b:&=").await.body, expected);

    let watsonx = json!({"form": {"grant_type": "urn:ibm:params:oauth:grant-type:apikey", "apikey": "{key}"}});
    let expected = format!("apikey={CANARY_KEY}&grant_type=urn%3Aibm%3Aparams%3Aoauth%3Agrant-type%3Aapikey");
    assert_eq!(token_request(watsonx, CANARY_KEY).await.body, expected);

    let gigachat =
        json!({"form": {"scope": "GIGACHAT_API_PERS"}, "headers": {"authorization": "Basic {key}", "RqUID": "{uuid}"}});
    let request = token_request(gigachat, "aWQ6c2VjcmV0+/==").await;
    assert_eq!(request.header("authorization"), Some("Basic aWQ6c2VjcmV0+/=="));
    assert_eq!((request.header("rquid").unwrap().len(), &*request.body), (36, &b"scope=GIGACHAT_API_PERS"[..]));
}
