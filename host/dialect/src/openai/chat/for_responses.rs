//! Fields with no place in the data model that Responses has too, since the type `openai` serves Chat through it.

use serde_json::value::RawValue;
use tolmach_core::Result;

use crate::{
    call::Target,
    read::Fields,
    write::{raw, record},
};

const SHARED: [&str; 7] =
    ["metadata", "prompt_cache_key", "prompt_cache_retention", "safety_identifier", "service_tier", "store", "user"];

/// Takes those fields, if the provider speaks Responses.
pub fn take(fields: &mut Fields, target: &Target) -> Result<Vec<(&'static str, Box<RawValue>)>> {
    let mut shared = Vec::new();
    if target.profile.kind != "openai-responses" {
        return Ok(shared);
    }
    for name in SHARED {
        shared.extend(fields.take(name)?.map(|value| (name, value)));
    }
    if let Some(verbosity) = fields.take::<String>("verbosity")? {
        shared.push(("text", raw(&record! { "verbosity": &verbosity })));
    }
    Ok(shared)
}
