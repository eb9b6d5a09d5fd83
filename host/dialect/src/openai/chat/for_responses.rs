//! Fields with no place in the data model that Responses has too, since the type `openai` serves Chat through it.

use std::collections::BTreeMap;

use tolmach_core::{Json, Result};

use crate::{
    call::Target,
    read::{Fields, keep},
    write::record,
};

const SHARED: [&str; 6] = ["metadata", "prompt_cache_retention", "safety_identifier", "service_tier", "store", "user"];

/// Takes those fields as an entry of `extra`, if the provider speaks Responses.
pub fn take(fields: &mut Fields, target: &Target) -> Result<Option<(String, Json)>> {
    if target.profile.kind != "openai-responses" {
        return Ok(None);
    }
    let mut shared = BTreeMap::new();
    for name in SHARED {
        shared.extend(fields.take_json(name)?.map(|value| (name, value)));
    }
    // It is left unread, since it names the session too.
    if let Some(key) = fields.peek::<String>("prompt_cache_key")? {
        shared.insert("prompt_cache_key", keep(&key)?);
    }
    if let Some(verbosity) = fields.take::<String>("verbosity")? {
        shared.insert("text", keep(&record! { "verbosity": &verbosity })?);
    }
    if shared.is_empty() { Ok(None) } else { Ok(Some((target.profile.provider_type.clone(), keep(&shared)?))) }
}
