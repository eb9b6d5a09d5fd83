//! A call's arguments, with every number as the model wrote it.

use std::collections::HashMap;

use serde_json::{Map, Value, value::RawValue};
use tolmach_core::lenient;

pub(super) struct Arguments {
    /// For checking against the schema. Its long numbers are rounded.
    pub value: Value,
    /// For the tool: one line, in which each key comes once.
    pub json: String,
}

impl Arguments {
    pub fn read(text: &str) -> serde_json::Result<Self> {
        let text = lenient::well_formed_str(text);
        let value = Value::Object(serde_json::from_str::<Map<_, _>>(&text)?);
        let json = exact(&value, serde_json::from_str(&text)?)?;
        Ok(Self { value, json })
    }
}

/// Writes `value` with the numbers of the text that it was read from.
fn exact(value: &Value, written: &RawValue) -> serde_json::Result<String> {
    Ok(match value {
        Value::Number(_) => written.get().into(),
        Value::Array(items) => {
            let written: Vec<&RawValue> = serde_json::from_str(written.get())?;
            let items = items.iter().zip(written).map(|(item, written)| exact(item, written));
            format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(","))
        }
        Value::Object(fields) => {
            let written: HashMap<String, &RawValue> = serde_json::from_str(written.get())?;
            let field =
                |(key, item): (&String, _)| Ok(format!("{}:{}", Value::from(&**key), exact(item, written[key])?));
            format!("{{{}}}", fields.iter().map(field).collect::<serde_json::Result<Vec<_>>>()?.join(","))
        }
        other => other.to_string(),
    })
}
