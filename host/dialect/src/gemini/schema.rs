//! From Google's subset of OpenAPI to JSON Schema.

use std::{
    collections::{BTreeMap, HashMap},
    fmt, mem,
};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Number, Value, json};
use tolmach_core::{Json, Result, lenient::range_in};

use super::proto::{Proto, camel_case};
use crate::{
    read::{Fields, invalid, keep},
    relay::json::values_of,
};

/// Google's integers of 64 bits, which its SDKs may write as strings.
const COUNTS: [&str; 6] = ["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"];

/// Takes the schema that is in one of two fields: as JSON Schema, or in Google's own form.
pub fn read(fields: &mut Fields, json_schema: &str, open_api: &str) -> Result<Option<Json>> {
    match (fields.json(json_schema)?, fields.json(open_api)?) {
        (Some(_), Some(_)) => Err(invalid(format_args!("give `{open_api}` or `{json_schema}`, not both"))),
        (None, Some(schema)) => {
            let mut schema: Schema = schema.parse().map_err(|error| invalid(format_args!("{open_api}: {error}")))?;
            schema.convert();
            keep(&schema).map(Some)
        }
        (schema, None) => Ok(schema.map(with_standard_types)),
    }
}

/// Google takes its own names for types in JSON Schema too, and Gemini CLI writes them there.
fn with_standard_types(schema: Json) -> Json {
    const NAMES: [&str; 7] = ["OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL"];
    let root_type = schema.parse::<Fields>().ok().and_then(|root| root.peek::<&str>("type").ok()?);
    if !root_type.is_some_and(|name| NAMES.contains(&name)) {
        return schema;
    }
    let mut text = schema.as_str().to_owned();
    for name in values_of::<&str>(schema.as_str(), "\"type\"").filter(|name| NAMES.contains(name)) {
        text[range_in(schema.as_str().as_bytes(), name.as_bytes())].make_ascii_lowercase();
    }
    text.try_into().unwrap_or(schema)
}

/// The keywords that hold schemas have fields, and the others are in `keywords`.
#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", expecting = "a schema")]
struct Schema {
    #[serde(flatten)]
    keywords: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Named>,
    #[serde(alias = "additional_properties", skip_serializing_if = "Option::is_none")]
    additional_properties: Option<Additional>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Box<Schema>>,
    #[serde(alias = "any_of", skip_serializing_if = "Option::is_none")]
    any_of: Option<Vec<Schema>>,
    #[serde(rename = "$defs", alias = "defs", skip_serializing_if = "Option::is_none")]
    definitions: Option<Named>,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "`additionalProperties` must be a boolean or a schema")]
enum Additional {
    Allowed(bool),
    Schema(Box<Schema>),
}

impl Schema {
    fn convert(&mut self) {
        self.children().for_each(Self::convert);
        self.keywords = mem::take(&mut self.keywords).into_iter().filter_map(keyword).collect();
        let is_numeric = self.keywords.get("type").is_some_and(|kind| kind == "integer" || kind == "number");
        if is_numeric && let Some(Value::Array(values)) = self.keywords.get_mut("enum") {
            values.iter_mut().for_each(unquote);
        }
        if let Some(Value::Array(order)) = self.keywords.remove("propertyOrdering")
            && let Some(Named(properties)) = &mut self.properties
        {
            let places: HashMap<&str, usize> = order.iter().filter_map(Value::as_str).zip(0..).collect();
            properties.sort_by_cached_key(|(name, _)| places.get(name.as_str()).copied().unwrap_or(usize::MAX));
        }
        if self.keywords.remove("nullable") == Some(Value::Bool(true)) {
            self.allow_null();
        }
    }

    fn children(&mut self) -> impl Iterator<Item = &mut Self> {
        let named = self.properties.iter_mut().chain(&mut self.definitions).flat_map(|named| &mut named.0);
        let additional = match &mut self.additional_properties {
            Some(Additional::Schema(schema)) => Some(&mut **schema),
            _ => None,
        };
        let unnamed = self.any_of.iter_mut().flatten().chain(self.items.as_deref_mut()).chain(additional);
        named.map(|(_, schema)| schema).chain(unnamed)
    }

    fn allow_null(&mut self) {
        if let Some(kind) = self.keywords.get_mut("type").filter(|kind| kind.is_string() && *kind != "null") {
            *kind = json!([kind.take(), "null"]);
        }
        if let Some(Value::Array(values)) = self.keywords.get_mut("enum") {
            values.push(Value::Null);
        }
        if self.any_of.is_none() {
            self.any_of = self.keywords.remove("$ref").map(|reference| vec![Self::of("$ref", reference)]);
        }
        if let Some(options) = &mut self.any_of {
            options.push(Self::of("type", "null".into()));
        }
    }

    fn of(keyword: &str, value: Value) -> Self {
        Self { keywords: BTreeMap::from([(keyword.into(), value)]), ..Self::default() }
    }
}

/// A keyword as JSON Schema has it, unless it says nothing there.
fn keyword((name, mut value): (String, Value)) -> Option<(String, Value)> {
    let name: String = camel_case(&name).collect();
    match (name.as_str(), value.as_str()) {
        ("default" | "const", _) => {}
        _ if value.is_null() => return None,
        ("type", Some("TYPE_UNSPECIFIED")) | ("format", Some("enum")) => return None,
        ("type", Some(kind)) => value = kind.to_ascii_lowercase().into(),
        ("example", _) => return Some(("examples".into(), json!([value]))),
        ("ref" | "$ref", Some(path)) => return Some(("$ref".into(), path.replacen("#/defs/", "#/$defs/", 1).into())),
        (name, _) if COUNTS.contains(&name) => unquote(&mut value),
        _ => {}
    }
    Some((name, value))
}

fn unquote(value: &mut Value) {
    if let Some(number) = value.as_str().and_then(|text| text.parse::<Number>().ok()) {
        *value = number.into();
    }
}

/// Schemas by name, in the client's order, which is the order that a model fills them in.
struct Named(Vec<(String, Schema)>);

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, schema)| (name, schema)))
    }
}

impl<'de> Deserialize<'de> for Named {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Named {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object of schemas")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
