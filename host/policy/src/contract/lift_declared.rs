//! What an adapter declares in its description's `extra`: the schema of its options, and its default models.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tolmach_core::{JobKind, Result};

use super::wit::common::Extra;
use crate::{is_unprintable, printable, violation};

const OPTIONS_SCHEMA: &str = "tolmach/options-schema";
const DEFAULT_MODELS: &str = "tolmach/default-models";

const MAX_DECLARED_BYTES: usize = 64 << 10;
const MAX_SCHEMA_DEPTH: usize = 32;
const MAX_MODEL_BYTES: usize = 256;

pub fn options_schema(extra: &Extra) -> Result<Option<Value>> {
    let Some(mut schema) = read::<Map<String, Value>>(extra, OPTIONS_SCHEMA)? else { return Ok(None) };
    let checked = check_root(&schema).and_then(|()| tidy_schema(&mut schema, 0));
    checked.map_err(|why| violation(format_args!("its `{OPTIONS_SCHEMA}` {why}")))?;
    Ok(Some(schema.into()))
}

/// Jobs that are not in `jobs` are left out: a later host may know more of them.
pub fn default_models(extra: &Extra, jobs: &[JobKind]) -> Result<BTreeMap<JobKind, String>> {
    let mut named = read::<BTreeMap<String, String>>(extra, DEFAULT_MODELS)?.unwrap_or_default();
    let mut models = BTreeMap::new();
    for job in jobs.iter().filter(|job| !matches!(job, JobKind::Models | JobKind::Tokens)) {
        let Some(model) = named.remove(job.as_str()) else { continue };
        if model.trim().is_empty() || model.len() > MAX_MODEL_BYTES || printable(&model) != model {
            let rule = format_args!("1 to {MAX_MODEL_BYTES} bytes of printable text");
            return Err(violation(format_args!("the model for `{job}` in its `{DEFAULT_MODELS}` is not {rule}")));
        }
        models.insert(*job, model);
    }
    Ok(models)
}

fn read<T: DeserializeOwned>(extra: &Extra, key: &str) -> Result<Option<T>> {
    let Some((_, json)) = extra.iter().find(|(name, _)| name == key) else { return Ok(None) };
    if json.len() > MAX_DECLARED_BYTES {
        return Err(violation(format_args!("its `{key}` is larger than {} KiB", MAX_DECLARED_BYTES >> 10)));
    }
    let unreadable = |error: serde_json::Error| printable(&error.to_string());
    serde_json::from_str(json).map(Some).map_err(|error| violation(format_args!("its `{key}`: {}", unreadable(error))))
}

/// The keywords that a form is built from.
fn check_root(schema: &Map<String, Value>) -> Result<(), &'static str> {
    let is_schema = |value: &Value| value.is_object() || value.is_boolean();
    if schema.get("type").is_some_and(|kind| kind != "object") {
        return Err("has another `type` than `object`");
    }
    if schema.get("properties").is_some_and(|all| !all.as_object().is_some_and(|all| all.values().all(is_schema))) {
        return Err("has `properties` that are not an object of schemas");
    }
    if schema.get("required").is_some_and(|all| !all.as_array().is_some_and(|all| all.iter().all(Value::is_string))) {
        return Err("has a `required` that is not a list of names");
    }
    Ok(())
}

/// Makes each title and description one printable line. Other text has a meaning, so it is only checked.
fn tidy_schema(schema: &mut Map<String, Value>, depth: usize) -> Result<(), &'static str> {
    for (keyword, rule) in schema {
        check_name(keyword)?;
        match (keyword.as_str(), rule) {
            ("title" | "description", Value::String(text)) => *text = printable(text),
            ("$ref" | "$dynamicRef", Value::String(target)) if !target.starts_with('#') => {
                return Err("refers to a schema outside itself");
            }
            ("default" | "const" | "enum" | "examples", data) => check_data(data, depth + 1)?,
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(named)) => {
                for (name, schema) in named {
                    check_name(name)?;
                    tidy(schema, depth + 2)?;
                }
            }
            (_, rule) => tidy(rule, depth + 1)?,
        }
    }
    Ok(())
}

fn tidy(value: &mut Value, depth: usize) -> Result<(), &'static str> {
    match value {
        Value::Object(schema) if depth <= MAX_SCHEMA_DEPTH => tidy_schema(schema, depth),
        Value::Array(items) if depth <= MAX_SCHEMA_DEPTH => items.iter_mut().try_for_each(|item| tidy(item, depth + 1)),
        _ => check_data(value, depth),
    }
}

fn check_data(value: &Value, depth: usize) -> Result<(), &'static str> {
    match value {
        _ if depth > MAX_SCHEMA_DEPTH => Err("is nested too deeply"),
        Value::String(text) if text.contains(is_unprintable) => Err("has a control character"),
        Value::Array(items) => items.iter().try_for_each(|item| check_data(item, depth + 1)),
        Value::Object(members) => members.iter().try_for_each(|(name, member)| {
            check_name(name)?;
            check_data(member, depth + 1)
        }),
        _ => Ok(()),
    }
}

fn check_name(name: &str) -> Result<(), &'static str> {
    if printable(name) == name { Ok(()) } else { Err("has a name that is too long or not printable") }
}
