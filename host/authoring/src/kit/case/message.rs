//! A case's short forms of messages and media.

use std::path::{Path, PathBuf};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tolmach_core::{
    Body, CacheHint, Citation, Custom, Extra, Media, MediaSource, Message, Part, Replay, Role, ToolCall, ToolOutput,
    ToolResult,
};

use crate::kit::vendor::framing::text_or_json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenMessage {
    system: Option<Value>,
    user: Option<Value>,
    assistant: Option<Value>,
    #[serde(default)]
    extra: Extra,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenPart {
    text: Option<String>,
    media: Option<WrittenMedia>,
    reasoning: Option<String>,
    tool_call: Option<WrittenCall>,
    tool_result: Option<WrittenResult>,
    custom: Option<Custom>,
    citations: Vec<Citation>,
    replay: Option<Value>,
    cache: Option<CacheHint>,
    extra: Extra,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCall {
    id: String,
    name: String,
    arguments: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenResult {
    call_id: String,
    #[serde(default)]
    name: String,
    output: Value,
    #[serde(default)]
    is_error: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenMedia {
    #[serde(rename = "type")]
    media_type: String,
    text: Option<String>,
    base64: Option<String>,
    file: Option<PathBuf>,
    url: Option<String>,
    custom: Option<Custom>,
    name: Option<String>,
    #[serde(default)]
    extra: Extra,
}

impl WrittenMessage {
    pub fn build(self, folder: &Path) -> Result<Message, String> {
        let roles = [(Role::System, self.system), (Role::User, self.user), (Role::Assistant, self.assistant)];
        let said = roles.into_iter().filter_map(|(role, said)| Some((role, said?)));
        let (role, said) = only(said, "a message has one of `system`, `user` and `assistant`")?;
        Ok(Message { role, parts: parts(said, folder)?, extra: self.extra })
    }
}

/// One part or a list of them, each a text or a mapping.
fn parts(written: Value, folder: &Path) -> Result<Vec<Part>, String> {
    match written {
        Value::Array(items) => {
            Ok(items.into_iter().map(|item| parts(item, folder)).collect::<Result<Vec<_>, _>>()?.concat())
        }
        Value::Object(_) => Ok(vec![typed::<WrittenPart>(written)?.build(folder)?]),
        text => Ok(vec![text_or_json(&text).into()]),
    }
}

impl WrittenPart {
    fn build(self, folder: &Path) -> Result<Part, String> {
        let call =
            |WrittenCall { id, name, arguments }| ToolCall { id, name, arguments: text_or_json(&arguments) }.into();
        let bodies = [
            self.text.map(Body::Text),
            self.media.map(|media| media.build(folder)).transpose()?.map(Body::from),
            self.reasoning.map(Body::Reasoning),
            self.tool_call.map(call),
            self.tool_result.map(|result| result.build(folder)).transpose()?.map(Body::from),
            self.custom.map(Body::Custom),
        ];
        let rule = "a part has one of `text`, `media`, `reasoning`, `tool_call`, `tool_result` and `custom`";
        // The issuer is known only once there is a provider.
        let replay = self.replay.map(|data| Replay { issuer: String::new(), data: text_or_json(&data) });
        let body = only(bodies.into_iter().flatten(), rule)?;
        Ok(Part { body, citations: self.citations, replay, cache: self.cache, extra: self.extra })
    }
}

impl WrittenResult {
    fn build(self, folder: &Path) -> Result<ToolResult, String> {
        let output = parts(self.output, folder)?.into_iter().map(|part| match part.body {
            Body::Text(text) => Ok(ToolOutput::Text(text)),
            Body::Media(media) => Ok(ToolOutput::Media(*media)),
            Body::Custom(custom) => Ok(ToolOutput::Custom(custom)),
            _ => Err("a tool's output is text, `media` or `custom`"),
        });
        let output = output.collect::<Result<_, _>>()?;
        Ok(ToolResult { call_id: self.call_id, name: self.name, output, is_error: self.is_error })
    }
}

impl WrittenMedia {
    pub fn build(self, folder: &Path) -> Result<Media, String> {
        let bytes = super::bytes(self.text, self.base64, self.file, folder).into_iter();
        let elsewhere = self.url.map(MediaSource::Url).into_iter().chain(self.custom.map(MediaSource::Custom));
        let sources = bytes.map(|bytes| bytes.map(|bytes| MediaSource::Bytes(bytes.into()))).chain(elsewhere.map(Ok));
        let source = only(sources, "media have one of `base64`, `text`, `file`, `url` and `custom`")??;
        Ok(Media { media_type: self.media_type, source, name: self.name, extra: self.extra })
    }
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| error.to_string())
}

fn only<T>(mut items: impl Iterator<Item = T>, rule: &str) -> Result<T, String> {
    items.next().filter(|_| items.next().is_none()).ok_or_else(|| rule.into())
}
