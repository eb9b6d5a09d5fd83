//! The configuration as JSON.

use serde_json::{from_str, from_value, json, to_string};
use tolmach_server::{ClientKey, ServerConfig};

/// `printf abc | sha256sum`
const DIGEST: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

#[test]
fn it_goes_through_json_both_ways() {
    let mut config: ServerConfig = from_value(json!({
        "keys": [{
            "name": "ci", "key": "abc", "models": [], "rate": {"concurrent": 1}, "budget": {"usd": 0.5, "per": "day"},
            "expires": "2027-06-30", "admin": true,
        }],
        "store": "state", "max_body_mib": 1, "max_requests": 2, "max_connections": 3,
        "header_timeout": 0.001, "body_timeout": 0.3, "ping_interval": 7, "shutdown_timeout": 86_400,
    }))
    .unwrap();
    assert_eq!(from_value::<ServerConfig>(json!(config)).unwrap(), config);
    assert_eq!(from_str::<ServerConfig>(&to_string(&config).unwrap()).unwrap(), config);

    config.checked_upstream = true;
    let refusal = from_value::<ServerConfig>(json!(config)).unwrap_err();
    assert!(refusal.to_string().contains("unknown field `checked_upstream`"), "{refusal}");
}

#[test]
fn a_key_is_written_as_its_digest_which_is_no_key() {
    let key = ClientKey::new("ci", "abc");
    assert_eq!(json!(key), json!({"name": "ci", "sha256": DIGEST}));
    assert_eq!(from_value::<ClientKey>(json!(key)).unwrap(), key);
    assert_ne!(ClientKey::new("ci", DIGEST), key);
    assert!(format!("{key:?}").starts_with(r#"ClientKey { name: "ci", digest: <hidden>,"#));

    for (wrong, words) in [
        (json!({"name": "ci"}), "either `key` or `sha256`"),
        (json!({"name": "ci", "key": "abc", "sha256": DIGEST}), "either `key` or `sha256`"),
        (json!({"name": "ci", "sha256": "abc"}), "64 hexadecimal digits"),
        (json!({"name": "ci", "key": "abc", "models": null}), "expected a sequence"),
        (json!({"name": "ci", "key": "abc", "budget": {"per": "day"}}), "`usd`, `tokens` or both"),
        (json!({"name": "ci", "key": "abc", "budget": {"usd": -1, "per": "day"}}), "from 0 to"),
        (json!({"name": "ci", "key": "abc", "expires": "2027-06-30T09:00"}), "must be a day"),
    ] {
        assert!(from_value::<ClientKey>(wrong).unwrap_err().to_string().contains(words), "{words}");
    }
}
