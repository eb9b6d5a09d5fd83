//! A body's `extra`, in which a client of any dialect gives vendors' own fields by provider type.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use tolmach_core::{Extra, Result, namespace};

use crate::read::{Fields, Text, invalid, keep};

pub const FIELD: &str = "extra";

const MAX_KEYS: usize = 64;

/// The host chooses the model and checks the client's right to it, and it must know the answer's form.
const RESERVED: [&str; 5] = ["model", "model_id", "modelId", "models", "stream"];

/// Reads the field's JSON text. In any other form than an object for each type, it is some vendor's field of this name.
pub fn read(json: &str) -> Result<Option<Extra>> {
    let Ok(given) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) else { return Ok(None) };
    if given.iter().any(|(key, value)| !key.contains('/') && !value.get().starts_with('{')) {
        return Ok(None);
    }
    if given.len() > MAX_KEYS {
        return Err(invalid(format_args!("`extra` has more than {MAX_KEYS} keys")));
    }
    let mut extra = Extra::new();
    for (key, value) in given {
        check(&key, value)?;
        extra.insert(key, keep(value)?);
    }
    Ok(Some(extra))
}

/// Takes the field out of a body.
pub fn take(body: &mut Fields) -> Result<Extra> {
    let Some(json) = body.peek::<&RawValue>(FIELD)? else { return Ok(Extra::new()) };
    let Some(extra) = read(json.get())? else { return Ok(Extra::new()) };
    body.skip(&[FIELD]);
    Ok(extra)
}

/// Adds fields for one type of provider. Those that it has already stay.
pub fn fill<'a>(
    extra: &mut Extra,
    provider_type: &str,
    fields: impl IntoIterator<Item = (&'a str, &'a RawValue)>,
) -> Result<()> {
    let mut all: BTreeMap<String, &RawValue> = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
    if all.is_empty() {
        return Ok(());
    }
    let given = extra.remove(provider_type);
    if let Some(given) = &given {
        all.extend(given.parse::<BTreeMap<String, &RawValue>>().map_err(invalid)?);
    }
    extra.insert(provider_type.into(), keep(&all)?);
    Ok(())
}

fn check(key: &str, value: &RawValue) -> Result<()> {
    if namespace(key) == "tolmach" {
        return Err(invalid(format_args!("`extra.{key}` is not for clients: use the setting's own field")));
    }
    if key.contains('/') {
        return Ok(());
    }
    let fields: Fields = crate::read::value(FIELD, value.get())?;
    // Go's JSON reader, and so Ollama, takes a name in any case.
    let is_reserved = |name: &Text| RESERVED.iter().any(|reserved| name.to_uppercase().eq_ignore_ascii_case(reserved));
    match fields.into_pairs().map(|(name, _)| name).find(is_reserved) {
        Some(name) => Err(invalid(format_args!("`extra.{key}` can't set `{}`: only the request itself can", &*name))),
        None => Ok(()),
    }
}
