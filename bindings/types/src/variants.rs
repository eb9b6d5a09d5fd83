//! Gives each variant of an enum a definition of its own, such as `TextEvent`. A generator would only number them.

use std::mem;

use serde_json::{Map, Value, json};

use crate::DEFINITIONS;

pub fn name_all(definitions: &mut Map<String, Value>) {
    let originals = definitions.clone();
    let mut named = Map::new();
    for (enum_name, definition) in definitions.iter_mut() {
        let Some(Value::Array(variants)) = definition.get_mut("oneOf") else { continue };
        for variant in variants {
            let Some(tag) = tag_of(variant).map(str::to_owned) else { continue };
            let name = pascal_case(&tag) + enum_name;
            assert!(!originals.contains_key(&name), "two types are named {name}");
            let mut variant = mem::replace(variant, reference(&name));
            inline_fields(&mut variant, &originals);
            if let Some(fields) = variant["properties"].get_mut(&tag).filter(|held| held["properties"].is_object()) {
                let name = format!("{name}Fields");
                named.insert(name.clone(), mem::replace(fields, reference(&name)));
            }
            named.insert(name, variant);
        }
    }
    definitions.extend(named);
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("{DEFINITIONS}{name}")})
}

/// The value of an internal tag, or the key of an external one.
fn tag_of(variant: &Value) -> Option<&str> {
    let key = variant["required"][0].as_str()?;
    Some(variant["properties"][key]["const"].as_str().unwrap_or(key))
}

fn pascal_case(tag: &str) -> String {
    tag.split(['_', '-']).map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// Copies in the fields of the struct that an internally tagged variant holds.
fn inline_fields(variant: &mut Value, definitions: &Map<String, Value>) {
    let Some(reference) = variant.as_object_mut().and_then(|variant| variant.shift_remove("$ref")) else { return };
    let name = reference.as_str().and_then(|path| path.strip_prefix(DEFINITIONS)).expect("a reference is a path");
    let held = &definitions[name];
    if let (Value::Object(fields), Value::Object(more)) = (&mut variant["properties"], &held["properties"]) {
        fields.extend(more.clone());
    }
    if let (Value::Array(required), Value::Array(more)) = (&mut variant["required"], &held["required"]) {
        required.extend(more.clone());
    }
}
