//! Makes a derived schema plain enough for generators, and its comments fit for other languages.

use std::sync::LazyLock;

use regex::Regex;
use schemars::{
    Schema,
    transform::{RecursiveTransform, ReplacePrefixItems, Transform},
};
use serde_json::Value;

/// Rust's examples, with the blank line before them.
static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\n\n```.*?```").unwrap());
/// A link to a Rust item, with or without its path.
static LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[(`[^`]+`)\](?:\([\w:]+\))?|\[([\w ]+)\]\([\w:]+\)").unwrap());

pub fn tidy(definition: &mut Value) {
    let Ok(schema) = <&mut Schema>::try_from(definition) else { return };
    ReplacePrefixItems::default().transform(schema);
    RecursiveTransform(drop_annotations).transform(schema);
    RecursiveTransform(drop_rustdoc).transform(schema);
    join_constants(schema);
}

/// Neither language has types such as `uint32`, and a default is in the field's comment.
fn drop_annotations(schema: &mut Schema) {
    if schema.get("type").is_none_or(|kind| kind != "string") {
        schema.remove("format");
    }
    for keyword in ["default", "minimum", "maximum"] {
        schema.remove(keyword);
    }
}

fn drop_rustdoc(schema: &mut Schema) {
    if let Some(Value::String(comment)) = schema.get_mut("description") {
        *comment = LINK.replace_all(&EXAMPLE.replace_all(comment, ""), "$1$2").into_owned();
    }
}

/// Turns the variants of an enum that are only words into one list, and moves their comments to the enum's.
fn join_constants(schema: &mut Schema) {
    let Some(Value::Array(variants)) = schema.get_mut("oneOf") else { return };
    let constants: Vec<Value> = variants.extract_if(.., |variant| variant["const"].is_string()).collect();
    if constants.is_empty() {
        return;
    }
    let words: Value = constants.iter().map(|constant| constant["const"].clone()).collect();
    if variants.is_empty() {
        schema.remove("oneOf");
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), words);
    } else {
        variants.insert(0, serde_json::json!({"type": "string", "enum": words}));
    }

    let Some(Value::String(comment)) = schema.get_mut("description") else { return };
    comment.push('\n');
    for constant in &constants {
        if let (Some(word), Some(meaning)) = (constant["const"].as_str(), constant["description"].as_str()) {
            comment.push_str(&format!("\n- `{word}`: {}", meaning.replace('\n', " ")));
        }
    }
}
