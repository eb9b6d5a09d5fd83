//! Schemas for the JSON forms that a derive alone can't describe. The module `written` reads them.

#![expect(dead_code, reason = "these types are only described")]

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::{CacheHint, Custom, Extra, Json, Message, Role, Tool};

/// Bytes. JSON holds them as base64.
#[derive(JsonSchema)]
#[schemars(rename = "Bytes", extend("format" = "byte"))]
pub(crate) struct Base64(String);

/// A turn as a request takes it.
#[derive(JsonSchema)]
#[serde(untagged)]
pub(crate) enum RequestMessage {
    Parts(Message),
    Text(TextMessage),
}

/// A turn that is one text.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TextMessage {
    /// Who speaks.
    role: Role,
    /// What is said.
    content: String,
    /// Vendors' own settings.
    #[serde(default)]
    extra: Extra,
}

/// Something that the model may call.
#[derive(JsonSchema)]
#[serde(untagged)]
enum AnyTool {
    Function(FunctionTool),
    Custom(CustomTool),
}

/// A tool that the caller runs.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct FunctionTool {
    /// What the model calls it.
    name: String,
    /// When and how to use it.
    description: Option<String>,
    /// A JSON Schema for the arguments; any object if absent.
    parameters: Option<Json>,
    /// Whether the vendor must enforce the schema.
    strict: Option<bool>,
    #[serde(flatten)]
    common: ToolSettings,
}

/// A tool that the vendor runs.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct CustomTool {
    /// The kind is `ADAPTER-KIND/tool`, and the data is the definition on that vendor's wire.
    custom: Custom,
    #[serde(flatten)]
    common: ToolSettings,
}

#[derive(JsonSchema)]
struct ToolSettings {
    /// Asks the vendor to cache the prompt up to here.
    cache: Option<CacheHint>,
    /// Vendors' own settings.
    #[serde(default)]
    extra: Extra,
}

impl JsonSchema for Tool {
    fn schema_name() -> Cow<'static, str> {
        "Tool".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        AnyTool::json_schema(generator)
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!(true)
    }
}

/// Lists an enum's variant again under its serde alias, which the derive leaves out.
pub(crate) fn alias(name: &'static str, alias: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| {
        let Some(Value::Array(variants)) = schema.get_mut("oneOf") else { return };
        let Some(mut copy) = variants.iter().find(|variant| variant["required"][0] == name).cloned() else { return };
        copy["required"][0] = alias.into();
        copy["properties"] = Value::from_iter([(alias, copy["properties"][name].take())]);
        variants.push(copy);
    }
}
