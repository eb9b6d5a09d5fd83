//! Whether a schema that Anthropic would enforce can be enforced by the provider.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use tolmach_core::Json;

use crate::call::Target;

/// What OpenAI's strict mode refuses.
const REFUSED: [&str; 10] = [
    "allOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "dependentRequired",
    "dependentSchemas",
    "patternProperties",
    "uniqueItems",
];

/// The value of `strict` for the schema at `place`. On OpenAI's wires, one that doesn't fit would fail the call.
pub fn enforce(schema: &Json, place: &str, target: &mut Target) -> Option<bool> {
    let is_openai = matches!(&*target.profile.kind, "openai" | "openai-responses");
    if !is_openai || schema.parse().is_ok_and(|root: Value| root["type"] == "object" && fits(&root)) {
        return Some(true);
    }
    let rule = "the provider enforces only closed objects whose properties are all required, with few other keywords";
    target.warn("changed-setting", format!("`{place}` was sent but is not enforced: {rule}"));
    None
}

fn fits(schema: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return false };
    let members = |name| schema[name].as_object().into_iter().flat_map(Map::values);
    let alternatives = schema["anyOf"].as_array().into_iter().flatten();
    let named = members("properties").chain(members("$defs")).chain(members("definitions"));
    !REFUSED.iter().any(|keyword| keywords.contains_key(*keyword))
        && (!is_object(schema) || is_closed(schema))
        && named.chain(alternatives).chain(keywords.get("items")).all(fits)
}

fn is_object(schema: &Value) -> bool {
    let kind = &schema["type"];
    kind == "object" || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "object"))
}

fn is_closed(schema: &Value) -> bool {
    let required: BTreeSet<_> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let mut properties = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    schema["additionalProperties"] == false && properties.all(|name| required.contains(name.as_str()))
}
