//! Conveniences on the contract's types, which are generated from the WIT.

mod description;
mod portable;
mod request;

pub use request::JobRequest;

use crate::{
    BlockKind, Body, Custom, Extra, Media, MediaStart, Message, Part, Role, ToolCall, ToolCallStart, ToolOutput,
    ToolResult, Usage, portable::keys,
};

impl Custom {
    /// The `NAME` of a kind `NAMESPACE/NAME`, if the namespace is this one.
    pub fn name_in(&self, namespace: &str) -> Option<&str> {
        self.kind.strip_prefix(namespace)?.strip_prefix('/')
    }
}

impl Role {
    /// `system`, `user` or `assistant`.
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}

impl Message {
    /// A turn of plain parts.
    pub fn new(role: Role, parts: impl IntoIterator<Item = Body>) -> Self {
        Self { role, parts: parts.into_iter().map(Part::from).collect(), extra: Extra::new() }
    }
}

impl From<Body> for Part {
    fn from(body: Body) -> Self {
        Self { body, citations: Vec::new(), replay: None, cache: None, extra: Extra::new() }
    }
}

impl Part {
    /// The text, if this is a text part.
    pub fn text(&self) -> Option<&str> {
        if let Body::Text(text) = &self.body { Some(text) } else { None }
    }

    /// The call, if this is a tool call.
    pub fn tool_call(&self) -> Option<&ToolCall> {
        if let Body::ToolCall(call) = &self.body { Some(call) } else { None }
    }

    /// The result, if this is a tool result.
    pub fn tool_result(&self) -> Option<&ToolResult> {
        if let Body::ToolResult(result) = &self.body { Some(result) } else { None }
    }
}

impl ToolResult {
    /// The outputs that are text.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.output.iter().filter_map(|output| if let ToolOutput::Text(text) = output { Some(&**text) } else { None })
    }

    /// Whether any output is text that is more than white space.
    pub fn has_text(&self) -> bool {
        self.texts().any(|text| !text.trim_start().is_empty())
    }

    /// What to put before the texts on a wire that has no error flag, unless they say it themselves.
    pub fn error_mark(&self) -> Option<&'static str> {
        let says_so = |text: &str| text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("error"));
        (self.is_error && !self.texts().next().is_some_and(says_so)).then_some("Error:")
    }

    /// The outputs that are media.
    pub fn media(&self) -> impl Iterator<Item = &Media> + Clone {
        self.output.iter().filter_map(|output| if let ToolOutput::Media(media) = output { Some(media) } else { None })
    }
}

impl Usage {
    /// The input counts of a vendor whose own count of the input leaves the cache out.
    pub fn beside_cache(
        uncached: Option<u64>,
        cache_read_tokens: Option<u64>,
        cache_write_tokens: Option<u64>,
    ) -> Self {
        let cached = cache_read_tokens.unwrap_or(0).saturating_add(cache_write_tokens.unwrap_or(0));
        let input_tokens = uncached.map(|tokens| tokens.saturating_add(cached));
        Self { input_tokens, cache_read_tokens, cache_write_tokens, ..Self::default() }
    }

    /// The same usage, with the part of the cache writes that is kept for an hour, which costs more.
    #[must_use]
    pub fn with_cache_write_1h_tokens(self, tokens: Option<u64>) -> Self {
        self.with_part(keys::CACHE_WRITE_1H_TOKENS, tokens)
    }

    /// The same usage, with the part of the uncached input that was audio, which may cost more.
    #[must_use]
    pub fn with_audio_input_tokens(self, tokens: Option<u64>) -> Self {
        self.with_part(keys::AUDIO_INPUT_TOKENS, tokens)
    }

    fn with_part(mut self, key: &str, tokens: Option<u64>) -> Self {
        self.extra.extend(tokens.filter(|&tokens| tokens > 0).map(|tokens| (key.into(), tokens.to_string())));
        self
    }
}

impl BlockKind {
    /// A tool call. An empty id counts as none, and the host makes one up.
    pub fn tool_call(id: Option<&str>, name: &str) -> Self {
        Self::ToolCall(ToolCallStart { id: id.filter(|id| !id.is_empty()).map(Into::into), name: name.into() })
    }

    /// Media whose bytes follow as deltas.
    pub fn media(media_type: &str) -> Self {
        Self::Media(MediaStart { media_type: media_type.into(), url: None })
    }
}
