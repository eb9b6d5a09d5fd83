use std::{fmt::Debug, time::Duration};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tolmach_policy::{Allow, AllowRule, Auth, BaseUrl, Defaults, GrantSettings, Limits, Secret, SigV4, Timeouts};

/// Reads it in each of serde_json's three ways, writes it, and reads that. Returns what was written.
fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(json: &Value) -> Value {
    let text = json.to_string();
    let read: T = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(serde_json::from_str::<T>(&text).unwrap(), read);
    assert_eq!(serde_json::from_reader::<_, T>(text.as_bytes()).unwrap(), read);
    assert_eq!(serde_json::from_str::<T>(&serde_json::to_string(&read).unwrap()).unwrap(), read);
    serde_json::to_value(read).unwrap()
}

fn unchanged<T: Serialize + DeserializeOwned + PartialEq + Debug>(json: Value) {
    assert_eq!(round_trip::<T>(&json), json);
}

#[test]
fn a_grant_is_written_as_it_was_read() {
    let base_url = json!("https://acme.example/v1?api-version=7");
    let allow = json!({
        "text": ["POST /chat", {"route": "GET https://meta.acme.example/m", "key": true}],
        "image": ["GET https://*.cdn.example/**", {"route": "GET /open", "key": false}],
    });
    unchanged::<BaseUrl>(base_url.clone());
    unchanged::<AllowRule>(json!("POST /chat"));
    unchanged::<Allow>(allow.clone());
    unchanged::<SigV4>(json!({"service": "bedrock", "region": "eu-west-1"}));
    for auth in [
        json!("none"),
        json!("bearer"),
        json!({"header": "x-key"}),
        json!({"header": "x-key", "prefix": "Token "}),
        json!({"query": "key"}),
        json!({"sigv4": {"service": "s"}}),
    ] {
        unchanged::<Auth>(auth.clone());
        unchanged::<GrantSettings>(
            json!({"base_url": base_url, "allow": allow, "headers": ["x-beta"], "auth": auth, "public_only": true}),
        );
    }
    round_trip::<GrantSettings>(&json!({}));
}

#[test]
fn settings_survive_a_round_trip() {
    unchanged::<Timeouts>(json!({"connect": 0.1, "first_token": 2.5, "idle": 3.0, "read": 4.0, "total": 7200.0}));
    assert_eq!(round_trip::<Timeouts>(&json!({"idle": 3, "read": null})), json!({"idle": 3.0}));
    round_trip::<Limits>(&json!({"fuel": u64::MAX, "requests": 3}));
    round_trip::<Defaults>(&json!({"temperature": 0.7, "stop": ["x"], "seed": -1, "voice": "alloy"}));

    let endless = Timeouts { total: Some(Duration::MAX), ..Timeouts::default() };
    let read: Timeouts = serde_json::from_value(json!(endless)).unwrap();
    assert_eq!(read.waits().total, endless.waits().total);
}

#[test]
fn a_key_is_read_and_no_error_repeats_one() {
    assert_eq!(serde_json::from_value::<Secret>(json!(" sk-123\n")).unwrap().expose(), "sk-123");
    let errors = [
        serde_json::from_value::<Secret>(json!("sk-123\nx")).unwrap_err(),
        serde_json::from_value::<BaseUrl>(json!("https://a.example/?key=sk-123")).unwrap_err(),
        serde_json::from_value::<Auth>(json!("sk-123")).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| !error.to_string().contains("sk-123")), "{errors:?}");
}
