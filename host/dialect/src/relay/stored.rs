//! What a request refers to that only one account holds, and a vendor's ways to say that it is not there.

use tolmach_core::{Error, ErrorCode};

use super::{
    json::{Object, contains, values_of},
    skim::Skimmed,
};
use crate::{
    openai::item_kind,
    read::{Fields, Text},
    seal,
};

/// Fields of a body that hold an id, or an object with one.
const FIELDS: [&str; 6] =
    ["previous_response_id", "conversation", "prompt", "container", "cachedContent", "cached_content"];

/// Keys at any depth, and how a vendor's id begins there. A tool's arguments may have keys of the same names.
const FILES: [(&str, &[&str]); 3] = [
    ("\"file_id\"", &["file-", "file_", "cfile_", "assistant-"]),
    ("\"fileUri\"", &["https://generativelanguage.googleapis.com/", "files/"]),
    ("\"file_uri\"", &["https://generativelanguage.googleapis.com/", "files/"]),
];

/// The id of one such thing. It is that of an earlier answer if there is one, since a router remembers who gave those.
pub fn id(request: &Skimmed) -> Option<String> {
    let named = FIELDS.into_iter().find_map(|name| {
        let value = request.field(name)?;
        // A prompt that is a string is the caller's own words.
        let plain = serde_json::from_str(value).ok().filter(|_| name != "prompt");
        plain.or_else(|| serde_json::from_str::<Object>(value).ok()?.get("id"))
    });
    named.or_else(|| reference(request.field("input")?)).or_else(|| request.values().find_map(file))
}

fn reference(input: &str) -> Option<String> {
    // A reference may leave its type out, but not its id.
    let items: Vec<Fields> = contains(input, "\"id\"").then(|| serde_json::from_str(input).ok())??;
    let references = items.iter().rev().filter(|item| item_kind(item).is_ok_and(|kind| kind == "item_reference"));
    references.filter_map(|item| item.peek::<String>("id").ok()?).find(|id| !id.contains(seal::PREFIX))
}

fn file(value: &str) -> Option<String> {
    let held = FILES.into_iter().find_map(|(key, starts)| {
        values_of::<Text>(value, key).find(|id| starts.iter().any(|start| id.starts_with(start)))
    });
    held.map(|id| id.0.into()).or_else(|| contains(value, "\"vector_store_ids\"").then(|| "vector-store".into()))
}

/// Whether an error says that something other than the model is not there. Gemini says so with a 403.
pub fn is_missing(error: &Error) -> bool {
    let message = error.message.to_ascii_lowercase();
    matches!(error.code, ErrorCode::InvalidRequest | ErrorCode::ModelNotFound | ErrorCode::Auth)
        && ["not found", "not exist", "no such", "could not find"].iter().any(|words| message.contains(words))
        && !message.contains("model")
        && !message.contains("deployment")
        && error.http_status != Some(401)
}
