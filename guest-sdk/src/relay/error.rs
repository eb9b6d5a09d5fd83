//! What a client of the vendor's own wire gets to see of the vendor's error.

use serde_json::Value;

use crate::{Error, error::tree, json};

const KEPT: [&str; 4] = ["type", "code", "param", "status"];
const MAX_WORD_BYTES: usize = 200;

/// Adds the vendor's own words for the error that a body or an event holds. The rest of it stays behind.
pub(crate) fn keep_vendor_error(mut error: Error, body: &str) -> Error {
    let Some(root) = tree(body) else { return error };
    let nested = [&root["error"], &root["response"]["error"]];
    let inner = nested.into_iter().find(|inner| inner.is_object()).unwrap_or(&root);
    let is_word = |value: &Value| match value {
        Value::String(text) => text.len() <= MAX_WORD_BYTES && text != "error",
        other => other.is_number(),
    };
    let words = json::object(|object| {
        for name in KEPT.into_iter().filter(|&name| is_word(&inner[name])) {
            object.field(name, json::Serde(&inner[name]));
        }
    });
    // An answer that failed has a type and a status of its own, which are no error's.
    if !std::ptr::eq(inner, &root) || root.get("message").is_some() {
        error.extra.push(("tolmach/vendor-error".into(), words));
    }
    error
}
