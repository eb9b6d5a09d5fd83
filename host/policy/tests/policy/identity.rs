//! Exchanges of a key for a token, clouds' own origins, and fixed headers.

use std::time::{Duration, UNIX_EPOCH};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use http::Response;
use proptest::prelude::*;
use serde_json::{Value, json};
use tolmach_core::{Error, ErrorCode};
use tolmach_policy::{Auth, BaseUrl, Cloud, FixedHeaders, Reach, Secret, Token, TokenExchange};
use url::form_urlencoded;

const NOW: u64 = 1_800_000_000;
const KEY: &str = "client:s3cr/t";

fn exchange(written: Value) -> Result<TokenExchange, String> {
    serde_json::from_value(written).map_err(|error| error.to_string())
}

fn at(url: &str) -> TokenExchange {
    exchange(json!({"url": url, "form": {"apikey": "{key}"}})).unwrap()
}

fn secret(text: &str) -> Secret {
    text.parse().unwrap()
}

fn read(status: u16, body: impl ToString) -> Result<Token, Error> {
    let response = Response::builder().status(status).header("retry-after", "7").body(Bytes::from(body.to_string()));
    Token::read(&response.unwrap(), &secret(KEY), UNIX_EPOCH + Duration::from_secs(NOW))
}

fn decoded(form: &[u8]) -> Vec<(String, String)> {
    form_urlencoded::parse(form).into_owned().collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_key_arrives_as_it_is(id in "[!-9;-~]{1,12}", password in r"([!-~]|\{uuid\}|a b){1,12}", random: u128) {
        let form = json!({"a&b": "{key}", "id": "{id}", "json": r#"{"s": "{secret}"}"#});
        let headers = json!({"authorization": "Basic {basic}", "x-key": "{key}", "rquid": "{uuid}"});
        let exchange = exchange(json!({"url": "https://id.example", "form": form, "headers": headers})).unwrap();
        let key = format!("{id}:{password}");
        let (request, body) = exchange.request(&secret(&key), random, false).unwrap();

        let expected = [("a&b", key.clone()), ("id", id.clone()), ("json", format!(r#"{{"s": "{password}"}}"#))];
        prop_assert_eq!(decoded(&body), expected.map(|(name, value)| (name.to_owned(), value)));
        prop_assert_eq!(&request.headers["x-key"], &key);
        let basic = STANDARD.decode(&request.headers["authorization"].as_bytes()[6..]).unwrap();
        let parts: Vec<_> = basic.split(|&byte| byte == b':').map(|part| decoded(part).remove(0).0).collect();
        prop_assert_eq!(parts, [id, password]);
        let uuid = request.headers["rquid"].to_str().unwrap();
        prop_assert_eq!(uuid.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
        prop_assert!(&uuid[14..15] == "4" && "89ab".contains(&uuid[19..20]), "{}", uuid);
    }
}

#[test]
fn an_exchange_is_stored_as_it_is_written() {
    let token = json!({"token": {"url": "https://id.example/o/token/?v=2", "form": {"apikey": "{key}", "b": "hush"}}});
    for written in [token, json!("google"), json!("entra")] {
        let auth: Auth = serde_json::from_value(written.clone()).unwrap();
        assert_eq!(json!(auth), written);
        assert!(!format!("{auth:?}").contains("hush"));
    }
    let (request, _) = at("https://id.example/o/token/?v=2").request(&secret(KEY), 0, false).unwrap();
    assert_eq!(request.permit.target, "/o/token/?v=2");
}

#[test]
fn a_wrong_exchange_says_why() {
    let url = "https://id.example";
    let form = json!({"apikey": "{key}"});
    for (written, why) in [
        (json!({"url": "id.example", "form": form}), "must start with https://"),
        (json!({"url": "https://{id}.example", "form": form}), "can't hold a placeholder"),
        (json!({"url": "https://a:b@id.example", "form": form}), "must not hold credentials"),
        (json!({"url": url, "form": {"apikey": "{api_key}"}}), "the placeholders are"),
        (json!({"url": url, "form": {"client_id": "{id}", "client_secret": "literal"}}), "must send the `api_key`"),
        (json!({"url": url, "form": form, "headers": {"host": "other.example"}}), "the host's to set"),
        (json!({"url": url, "form": form, "headers": {"a": "b\r\nc: d"}}), "is not valid"),
        (json!({"url": url, "from": form}), "unknown field `from`"),
    ] {
        let error = exchange(written).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
    let needs_parts = exchange(json!({"url": url, "form": {"client_secret": "{secret}"}})).unwrap();
    let error = needs_parts.request(&secret("one-part"), 0, false).err().unwrap();
    assert!(error.code == ErrorCode::Auth && error.message.contains("CLIENT_ID:CLIENT_SECRET"));
}

#[test]
fn the_key_reaches_a_token_server_under_the_rules_for_a_vendor() {
    let reach = |url, public_only| at(url).request(&secret(KEY), 0, public_only).map(|(sent, _)| sent.permit.reach);
    assert_eq!(reach("https://id.example", false), Ok(Reach::Any));
    assert_eq!(reach("https://id.example", true), Ok(Reach::Public));
    assert_eq!(reach("http://id.example", false), Ok(Reach::Private));
    assert_eq!(reach("http://id.example", true).unwrap_err().code, ErrorCode::Denied);
}

#[test]
fn every_form_of_a_lifetime_is_read() {
    for (end, seconds) in [
        (json!({"expires_in": 3600, "expiration": 1}), Some(3600)),
        (json!({"expires_in": "3599"}), Some(3599)),
        (json!({"expires_at": (NOW + 1800) * 1000}), Some(1800)),
        (json!({"expires_at": NOW + 60}), Some(60)),
        (json!({"expires_at": NOW - 60}), None),
        (json!({"expires_in": 0}), None),
        (json!({"expires_in": "NaN"}), None),
        (json!({}), None),
    ] {
        let mut answer = end.clone();
        answer["access_token"] = "token".into();
        let token = read(200, format!("\u{feff}{answer}\r\n")).unwrap();
        assert_eq!((token.secret.expose(), token.lifetime), ("token", seconds.map(Duration::from_secs)), "{end}");
    }
}

#[test]
fn a_refusal_has_its_kind_and_its_reason_and_no_key() {
    let basic = STANDARD.encode("client:s3cr%2Ft");
    for (status, body, code, words) in [
        (400, json!({"errorMessage": "API key could not be found"}), ErrorCode::Auth, "could not be found"),
        (
            401,
            json!({"error": "x", "error_description": format!("no s3cr/t, {basic}")}),
            ErrorCode::Auth,
            "no ***, ***",
        ),
        (401, json!({"error": "invalid_client\u{1b}[2J", "access_token": "t"}), ErrorCode::Auth, "invalid_client"),
        (429, json!({}), ErrorCode::RateLimit, "429"),
        (503, json!("<html>"), ErrorCode::Unavailable, "503"),
        (302, json!({}), ErrorCode::BadResponse, "redirects are not followed"),
        (200, json!({"token": "t"}), ErrorCode::BadResponse, "no `access_token`"),
        (200, json!({"access_token": "a\r\nb: c"}), ErrorCode::BadResponse, "`access_token`"),
    ] {
        let error = read(status, body).unwrap_err();
        assert!(error.code == code && error.message.contains(words), "{error}");
        assert!(!error.message.contains("s3cr") && !error.message.contains(char::is_control), "{error}");
    }
    assert_eq!(read(429, "").unwrap_err().retry_after, Some(Duration::from_secs(7)));
}

#[test]
fn a_cloud_owns_its_services_for_models_and_not_its_customers_names() {
    let cases = [
        (
            Cloud::Aws,
            "bedrock-runtime.eu-west-1.amazonaws.com bedrock.us-gov-west-1.amazonaws.com \
             bedrock-runtime-fips.us-east-1.amazonaws.com vpce-0a1.bedrock-runtime.us-east-1.vpce.amazonaws.com",
            "bedrock-runtime.s3.amazonaws.com bedrock-runtime.s3-us-west-2.amazonaws.com bedrock.compute-1.amazonaws.com \
             a1.execute-api.us-east-1.amazonaws.com vpce-0a1.vpce-svc-1.us-east-1.vpce.amazonaws.com",
        ),
        (
            Cloud::Entra,
            "mine.openai.azure.com mine.cognitiveservices.azure.com mine.services.ai.azure.com",
            "mine.westus.cloudapp.azure.com mine.azure-api.net openai.azure.com a.b.openai.azure.com",
        ),
        (
            Cloud::Google,
            "aiplatform.googleapis.com us-east5-aiplatform.googleapis.com aiplatform.eu.rep.googleapis.com",
            "storage.googleapis.com x-aiplatform.storage.googleapis.com mine.openai.azure.com",
        ),
    ];
    for (cloud, own, others) in cases {
        let owns = |url: String| cloud.owns(url.parse::<BaseUrl>().unwrap().origin());
        for host in own.split(' ') {
            assert!(owns(format!("https://{host}")), "{host}");
            let near = [format!("http://{host}"), format!("https://{host}:8443"), format!("https://{host}.example")];
            assert!(!near.into_iter().any(owns), "{host}");
        }
        for host in others.split(' ') {
            assert!(!owns(format!("https://{host}")), "{host}");
        }
    }
}

#[test]
fn fixed_headers_are_checked_and_their_values_are_not_shown() {
    let fixed = |written| serde_json::from_value::<FixedHeaders>(written).map_err(|error| error.to_string());
    let headers = fixed(json!({"X-Gateway": " hush\n"})).unwrap();
    assert_eq!(json!(headers), json!({"x-gateway": "hush"}));
    assert_eq!(format!("{headers:?}"), r#"{"x-gateway"}"#);
    for (written, why) in [
        (json!({"host": "hush"}), "the host's to set"),
        (json!({"content-length": "1"}), "the host's to set"),
        (json!({"a": "hush\r\nb: c"}), "one line of ASCII"),
        (json!({"a: hush": ""}), "the name of a header"),
        (json!({"a": "hush", "A": "hush"}), "twice"),
    ] {
        let error = fixed(written).unwrap_err();
        assert!(error.contains(why) && !error.contains("hush"), "{error}");
    }
}
