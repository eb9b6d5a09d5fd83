//! Tools: their definitions, calls and results.

use serde::{Deserialize, Serialize};

use crate::{CacheHint, Custom, Extra, Json, Media};

/// Something that the model may call.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tool {
    /// Who runs it, and its definition.
    #[serde(flatten)]
    pub kind: ToolKind,
    /// Asks the vendor to cache the prompt up to here.
    pub cache: Option<CacheHint>,
    /// Vendors' own settings.
    pub extra: Extra,
}

/// Who runs a [`Tool`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolKind {
    /// The vendor. The kind is `ADAPTER-KIND/tool`, and the data is the definition on that vendor's wire.
    Custom(Custom),
    /// The caller.
    #[serde(untagged)]
    Function(Function),
}

/// A tool that the caller runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Function {
    /// What the model calls it.
    pub name: String,
    /// When and how to use it.
    pub description: Option<String>,
    /// A JSON Schema for the arguments.
    pub parameters: Json,
    /// Whether the vendor must enforce the schema.
    pub strict: Option<bool>,
}

impl Tool {
    /// A tool that the caller runs, with a JSON Schema for its arguments.
    pub fn function(name: impl Into<String>, description: impl Into<String>, parameters: impl Into<Json>) -> Self {
        let description = Some(description.into());
        ToolKind::Function(Function { name: name.into(), description, parameters: parameters.into(), strict: None })
            .into()
    }
}

impl From<ToolKind> for Tool {
    fn from(kind: ToolKind) -> Self {
        Self { kind, cache: None, extra: Extra::new() }
    }
}

/// Whether the model must call a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", schemars(transform = crate::schema::alias("named", "name")))]
#[non_exhaustive]
pub enum ToolChoice {
    /// It decides.
    Auto,
    /// It must not.
    None,
    /// It must call at least one.
    Required,
    /// It must call the tool of this name.
    #[serde(alias = "name")]
    Named(String),
    /// A vendor's own mode.
    Custom(Custom),
}

/// A tool that the model wants run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ToolCall {
    /// Pairs the call with its result.
    pub id: String,
    /// The tool.
    pub name: String,
    /// As the model wrote them: usually a JSON object, but possibly broken.
    pub arguments: String,
}

impl ToolCall {
    /// The result of this call.
    pub fn result(&self, text: impl Into<String>) -> ToolResult {
        let output = vec![ToolOutput::Text(text.into())];
        ToolResult { call_id: self.id.clone(), name: self.name.clone(), output, is_error: false }
    }

    /// A result that says why this call failed.
    pub fn failure(&self, text: impl Into<String>) -> ToolResult {
        ToolResult { is_error: true, ..self.result(text) }
    }
}

/// What a tool gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ToolResult {
    /// The id of the call.
    pub call_id: String,
    /// The tool. If it is empty, it is taken from the call.
    pub name: String,
    /// The result, in order.
    pub output: Vec<ToolOutput>,
    /// Whether the tool failed.
    pub is_error: bool,
}

/// A piece of a [`ToolResult`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolOutput {
    /// Text.
    Text(String),
    /// An image, a sound or a document.
    Media(Media),
    /// Something of one vendor's.
    Custom(Custom),
}
