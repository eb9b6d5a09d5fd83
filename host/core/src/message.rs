//! The turns of a conversation.

use serde::{Deserialize, Serialize};

use crate::{Custom, Extra, Media, Span, ToolCall, ToolOutput, ToolResult};

/// Who speaks. Tool results come from the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Instructions from the application.
    System,
    /// The person, or the results of tools.
    User,
    /// The model.
    Assistant,
}

/// One turn of a conversation. Store turns in a [`History`](crate::History), which records the format's version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What is said, in order.
    pub parts: Vec<Part>,
    /// Vendors' own settings.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

impl Message {
    /// A message of any parts.
    pub fn new(role: Role, parts: impl IntoIterator<Item = impl Into<Part>>) -> Self {
        Self { role, parts: parts.into_iter().map(Into::into).collect(), extra: Extra::new() }
    }

    /// Instructions for the model.
    pub fn system(part: impl Into<Part>) -> Self {
        Self::new(Role::System, [part])
    }

    /// A user's text, media or tool result.
    pub fn user(part: impl Into<Part>) -> Self {
        Self::new(Role::User, [part])
    }

    /// Something that the model said.
    pub fn assistant(part: impl Into<Part>) -> Self {
        Self::new(Role::Assistant, [part])
    }

    /// Its text parts, joined.
    pub fn text(&self) -> String {
        self.bodies().filter_map(|body| if let Body::Text(text) = body { Some(text.as_str()) } else { None }).collect()
    }

    /// Its readable reasoning, with a blank line between parts.
    pub fn reasoning(&self) -> String {
        let parts = self.bodies().filter_map(|body| match body {
            Body::Reasoning(text) if !text.is_empty() => Some(text.as_str()),
            _ => None,
        });
        parts.collect::<Vec<_>>().join("\n\n")
    }

    /// The tools that it asks the caller to run.
    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.bodies().filter_map(|body| if let Body::ToolCall(call) = body { Some(call) } else { None })
    }

    /// The results that it returns.
    pub fn tool_results(&self) -> impl Iterator<Item = &ToolResult> {
        self.bodies().filter_map(|body| if let Body::ToolResult(result) = body { Some(result) } else { None })
    }

    /// Its images, sounds and documents.
    pub fn media(&self) -> impl Iterator<Item = &Media> {
        self.bodies().filter_map(|body| if let Body::Media(media) = body { Some(&**media) } else { None })
    }

    fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.parts.iter().map(|part| &part.body)
    }
}

/// A piece of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Part {
    /// What it holds.
    pub body: Body,
    /// The sources behind it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub citations: Vec<Citation>,
    /// What the vendor wants back with it in later turns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    /// Asks the vendor to cache the prompt up to here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache: Option<CacheHint>,
    /// Vendors' own settings.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

/// What a [`Part`] holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Body {
    /// Text.
    Text(String),
    /// An image, a sound or a document.
    Media(Box<Media>),
    /// The readable part of the model's thinking. It may be empty when the part has a replay.
    Reasoning(String),
    /// A tool that the model wants run.
    ToolCall(ToolCall),
    /// What a tool gave.
    ToolResult(ToolResult),
    /// Something of one vendor's, such as a tool that it ran itself.
    Custom(Custom),
}

impl<T: Into<Body>> From<T> for Part {
    fn from(body: T) -> Self {
        Self { body: body.into(), citations: Vec::new(), replay: None, cache: None, extra: Extra::new() }
    }
}

impl From<String> for Body {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Body {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Media> for Body {
    fn from(media: Media) -> Self {
        Self::Media(Box::new(media))
    }
}

impl From<ToolCall> for Body {
    fn from(call: ToolCall) -> Self {
        Self::ToolCall(call)
    }
}

impl From<ToolResult> for Body {
    fn from(result: ToolResult) -> Self {
        Self::ToolResult(result)
    }
}

impl From<ToolOutput> for Body {
    fn from(output: ToolOutput) -> Self {
        match output {
            ToolOutput::Text(text) => Self::Text(text),
            ToolOutput::Media(media) => media.into(),
            ToolOutput::Custom(custom) => Self::Custom(custom),
        }
    }
}

/// A signature, encrypted reasoning or the like. It is sent back only to its issuer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Replay {
    /// A digest of the adapter, origin, account and model, in hexadecimal.
    pub issuer: String,
    /// Only the issuing adapter can read it.
    pub data: String,
}

/// Asks the vendor to cache the prompt up to and including what carries the hint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CacheHint {
    /// How long to keep it; the vendor's default if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ttl_seconds: Option<u32>,
}

/// A source behind a piece of text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Citation {
    /// Its address.
    pub url: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// The words that were taken from it.
    pub quote: Option<String>,
    /// The stretch of the part's text that it supports; all of it if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// What else the vendor said.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

/// The citations of some parts, each with the stretch that it supports of their joined text.
pub fn citations_in(parts: &[Part]) -> Vec<(&Citation, Span)> {
    let cited = parts.iter().rposition(|part| !part.citations.is_empty()).map_or(0, |last| last + 1);
    let mut citations = Vec::new();
    let mut before = 0;
    for part in &parts[..cited] {
        let length = if let Body::Text(text) = &part.body { Span::all_of(text).end } else { 0 };
        for citation in &part.citations {
            let span = citation.span.filter(|span| span.start <= span.end && span.end <= length);
            citations.push((citation, span.unwrap_or(Span { start: 0, end: length }).after(before)));
        }
        before = before.saturating_add(length);
    }
    citations
}
