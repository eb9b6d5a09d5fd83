//! The parts of a request's JSON form that are written more briefly than they are held.

use serde::{Deserialize, Deserializer, de::Error};

use crate::{CacheHint, Custom, Extra, Function, Json, Message, Part, Role, Tool, ToolKind};

/// The stored form of a message, or `content` in place of one part of text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenMessage {
    role: Role,
    content: Option<String>,
    parts: Option<Vec<Part>>,
    #[serde(default)]
    extra: Extra,
}

pub(crate) fn messages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Message>, D::Error> {
    let message = |WrittenMessage { role, content, parts, extra }| match (content, parts) {
        (Some(text), None) => Ok(Message { role, parts: vec![text.into()], extra }),
        (None, Some(parts)) => Ok(Message { role, parts, extra }),
        _ => Err(D::Error::custom("a message has either `content` or `parts`")),
    };
    Vec::deserialize(deserializer)?.into_iter().map(message).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenTool {
    name: Option<String>,
    description: Option<String>,
    parameters: Option<Json>,
    strict: Option<bool>,
    custom: Option<Custom>,
    cache: Option<CacheHint>,
    extra: Extra,
}

/// A function's fields, or `custom`, beside `cache` and `extra`. Without `parameters`, a function takes any object.
impl<'de> Deserialize<'de> for Tool {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let WrittenTool { name, description, parameters, strict, custom, cache, extra } =
            WrittenTool::deserialize(deserializer)?;
        let kind = match (name, parameters, custom) {
            (Some(name), parameters, None) => {
                let parameters = parameters.unwrap_or_else(|| serde_json::json!({"type": "object"}).into());
                ToolKind::Function(Function { name, description, parameters, strict })
            }
            (None, None, Some(custom)) => ToolKind::Custom(custom),
            _ => return Err(D::Error::custom("a tool has either a `name` or `custom`")),
        };
        Ok(Self { kind, cache, extra })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{Request, ResponseFormat, Schema, Tool, ToolChoice};

    #[test]
    fn a_request_is_read_from_json() {
        let read = |value: serde_json::Value| serde_json::from_str::<Request>(&value.to_string());
        assert_eq!(read(json!({"messages": [{"role": "user", "content": "Hi"}]})).unwrap(), Request::prompt("Hi"));

        let schema = Schema { name: "s".into(), description: None, schema: json!({}).into(), strict: None };
        let expected = Request {
            tools: vec![Tool::function("f", "d", json!({"type": "object"}))],
            tool_choice: Some(ToolChoice::Named("f".into())),
            response_format: Some(ResponseFormat::JsonSchema(schema)),
            stream: false,
            ..Request::default()
        };
        for choice in [json!({"name": "f"}), json!({"named": "f"})] {
            let written = json!({
                "tools": [{"name": "f", "description": "d"}], "tool_choice": choice, "stream": false,
                "response_format": {"json_schema": {"name": "s", "schema": {}}},
            });
            assert_eq!(read(written).unwrap(), expected);
        }
        for (wrong, words) in [
            (json!({"max_tokens": 1}), "unknown field `max_tokens`"),
            (json!({"messages": [{"role": "user"}]}), "either `content` or `parts`"),
            (json!({"tools": [{}]}), "either a `name` or `custom`"),
        ] {
            assert!(read(wrong).unwrap_err().to_string().contains(words), "{words}");
        }
    }
}
