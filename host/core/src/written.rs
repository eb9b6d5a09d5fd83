//! The JSON forms that a derive alone can't read.

use bytes::Bytes;
use serde::{Deserialize, Deserializer, de::Error};

use crate::{
    BlockEnd, BlockKind, CacheHint, Custom, Done, Event, Extra, Function, Json, Message, Part, Progress, Role, Started,
    Tool, ToolKind, Transcript, Usage, Warning, media::base64_text,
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

/// An event with its type as the one key of an object around it.
#[derive(Deserialize)]
#[serde(remote = "Event", rename_all = "snake_case")]
enum WrappedEvent {
    Started(Box<Started>),
    Accepted {
        job_id: String,
    },
    Progress(Progress),
    BlockStart {
        index: u32,
        kind: BlockKind,
    },
    Text {
        index: u32,
        text: String,
    },
    Reasoning {
        index: u32,
        text: String,
    },
    Arguments {
        index: u32,
        text: String,
    },
    Bytes {
        index: u32,
        #[serde(with = "base64_text")]
        bytes: Bytes,
    },
    BlockEnd(Box<BlockEnd>),
    Transcript(Transcript),
    Embedding {
        values: Vec<f32>,
    },
    Usage(Box<Usage>),
    Warning(Warning),
    Custom(Custom),
    Done(Box<Done>),
    Error(crate::Error),
}

/// The derive for `tag = "type"` buffers the fields, which a [`Json`] among them doesn't survive.
impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Tagged {
            r#type: Json,
        }
        let event = Json::deserialize(deserializer)?;
        let tagged: Tagged = event.parse().map_err(D::Error::custom)?;
        let wrapped = format!("{{{}:{}}}", tagged.r#type.as_str(), event.as_str());
        WrappedEvent::deserialize(&mut serde_json::Deserializer::from_str(&wrapped)).map_err(D::Error::custom)
    }
}
