//! What an adapter declares of its options and its models.
#![expect(dead_code, reason = "the options are only described")]

use std::{collections::BTreeMap, num::NonZeroU32};

use serde::Deserialize;
use serde_json::{Value, json};
use tolmach_sdk::{Description, Options, json::RawValue};

#[derive(Deserialize, Options)]
#[serde(rename_all = "camelCase")]
struct Acme {
    /// The "account". It is on
    /// each invoice.
    account_id: String,
    #[serde(default)]
    region: Region,
    #[serde(default = "usual_tags", rename = "labels")]
    tags: Vec<String>,
    /// Whether to stream.
    #[option(default = true)]
    stream: Option<bool>,
    polling: Option<Polling>,
    #[serde(default)]
    weights: BTreeMap<String, Weight>,
    #[option(schema = r#"{"type": "object"}"#)]
    body: Option<Box<RawValue>>,
    #[serde(skip)]
    cache: (),
}

fn usual_tags() -> Vec<String> {
    vec!["a".into()]
}

#[derive(Default, Deserialize, Options)]
#[serde(rename_all = "kebab-case")]
enum Region {
    UsEast,
    #[default]
    EuNorth,
}

#[derive(Deserialize, Options)]
struct Weight(f64);

#[derive(Deserialize, Options)]
#[serde(default)]
struct Polling {
    wait_ms: u32,
    tries: Option<NonZeroU32>,
}

impl Default for Polling {
    fn default() -> Self {
        Self { wait_ms: 500, tries: None }
    }
}

fn declared(description: Description, key: &str) -> Value {
    let [(name, json)] = &description.extra[..] else { panic!("{:?}", description.extra) };
    assert_eq!(name, key);
    serde_json::from_str(json).unwrap()
}

#[test]
fn the_schema_says_what_serde_reads() {
    let polling = json!({
        "wait_ms": {"type": "integer", "minimum": 0, "default": 500},
        "tries": {"type": "integer", "minimum": 1},
    });
    let properties = json!({
        "accountId": {"type": "string", "title": "The \"account\"", "description": "It is on each invoice."},
        "region": {"type": "string", "enum": ["us-east", "eu-north"], "default": "eu-north"},
        "labels": {"type": "array", "items": {"type": "string"}, "default": ["a"]},
        "stream": {"type": "boolean", "title": "Whether to stream", "default": true},
        "polling": {"type": "object", "properties": polling},
        "weights": {"type": "object", "additionalProperties": {"type": "number"}},
        "body": {"type": "object"},
    });
    assert_eq!(
        declared(Description::new("1").options::<Acme>(), "tolmach/options-schema"),
        json!({"type": "object", "required": ["accountId"], "properties": properties, "additionalProperties": false})
    );
}

#[test]
fn each_job_has_its_default_model() {
    let description = Description::new("1").default_models([("text", "large"), ("embedding", "small")]);
    assert_eq!(declared(description, "tolmach/default-models"), json!({"text": "large", "embedding": "small"}));
}
