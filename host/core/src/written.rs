//! The JSON forms that a derive alone can't read.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::value::RawValue;

use crate::{
    BlockKind, CacheHint, Custom, Event, Extra, ExtraOf, Function, Json, Message, Part, Role, Tool, ToolKind,
    media::base64_text,
};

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

/// The derive for `tag = "type"` buffers the fields, which a [`Json`] among them doesn't survive.
impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        event(&Json::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

fn event(json: &Json) -> serde_json::Result<Event> {
    let fields: BTreeMap<String, &RawValue> = json.parse()?;
    let field = |name| fields.get(name).copied().ok_or_else(|| serde_json::Error::missing_field(name));
    let index = || u32::deserialize(field("index")?);
    let string = |name| String::deserialize(field(name)?);
    Ok(match string("type")?.as_str() {
        "started" => Event::Started(json.parse()?),
        "accepted" => Event::Accepted { job_id: string("job_id")? },
        "progress" => Event::Progress(json.parse()?),
        "block_start" => Event::BlockStart { index: index()?, kind: BlockKind::deserialize(field("kind")?)? },
        "text" => Event::Text { index: index()?, text: string("text")? },
        "reasoning" => Event::Reasoning { index: index()?, text: string("text")? },
        "arguments" => Event::Arguments { index: index()?, text: string("text")? },
        "bytes" => Event::Bytes { index: index()?, bytes: base64_text::deserialize(field("bytes")?)? },
        "block_end" => Event::BlockEnd(json.parse()?),
        "transcript" => Event::Transcript(json.parse()?),
        "embedding" => Event::Embedding { values: Vec::deserialize(field("values")?)? },
        "ranking" => Event::Ranking { results: Vec::deserialize(field("results")?)? },
        "usage" => Event::Usage(json.parse()?),
        "logprobs" => Event::Logprobs { tokens: Vec::deserialize(field("tokens")?)? },
        "extra" => {
            Event::Extra { of: ExtraOf::deserialize(field("of")?)?, extra: Extra::deserialize(field("extra")?)? }
        }
        "warning" => Event::Warning(json.parse()?),
        "custom" => Event::Custom(json.parse()?),
        "relayed" => Event::Relayed(json.parse()?),
        "done" => Event::Done(json.parse()?),
        "error" => Event::Error(json.parse()?),
        other => return Err(Error::custom(format_args!("`{other}` is not a type of event"))),
    })
}
