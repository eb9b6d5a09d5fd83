//! The words in which adapters and models say what they can do, and what a job needs of them.
//!
//! Each value of [`Sampling`](crate::Sampling) has one too.

use crate::{Job, Media, Request, ResponseFormat, ToolChoice, ToolOutput};

/// Gives the answer piece by piece.
pub const STREAMING: &str = "streaming";
/// Calls tools.
pub const TOOLS: &str = "tools";
/// Calls several tools in one turn.
pub const PARALLEL_TOOLS: &str = "parallel-tools";
/// Can be made to call a tool.
pub const TOOL_CHOICE: &str = "tool-choice";
/// Reads images.
pub const IMAGE_INPUT: &str = "image-input";
/// Hears audio in a chat.
pub const AUDIO_INPUT: &str = "audio-input";
/// Watches video.
pub const VIDEO_INPUT: &str = "video-input";
/// Reads documents, such as PDF.
pub const DOCUMENT_INPUT: &str = "document-input";
/// Answers with a JSON object.
pub const JSON_OBJECT: &str = "json-object";
/// Answers with JSON that fits a schema.
pub const JSON_SCHEMA: &str = "json-schema";
/// Reports its thinking, and takes an effort.
pub const REASONING: &str = "reasoning";
/// Continues an answer that the caller began.
pub const PREFILL: &str = "prefill";
/// Continues text with no chat template.
pub const RAW_PROMPT: &str = "raw-prompt";
/// Fills in the text between a raw prompt and a suffix.
pub const SUFFIX: &str = "suffix";
/// Gives the times of each word in a recording.
pub const WORD_TIMESTAMPS: &str = "word-timestamps";
/// Draws only where a mask allows.
pub const IMAGE_MASK: &str = "image-mask";
/// Obeys cache hints.
pub const CACHE_HINTS: &str = "cache-hints";
/// What stands before the name of an [endpoint](crate::Endpoint) that an adapter relays.
pub const RELAY: &str = "relay/";
/// What stands before the name of the subset of JSON Schema that a vendor takes, such as `openai`.
pub const SCHEMAS: &str = "schemas/";

impl Job {
    /// The capabilities without which the answer would mean something else. Tuning values need none.
    pub fn needs(&self) -> Vec<&'static str> {
        match self {
            Self::Text(request) => request.needs(),
            Self::Image(request) if request.mask.is_some() => vec![IMAGE_MASK],
            _ => Vec::new(),
        }
    }
}

impl Request {
    /// The capabilities without which the answer would mean something else. Tuning values need none.
    pub fn needs(&self) -> Vec<&'static str> {
        let settings = [
            (TOOLS, !self.tools.is_empty()),
            (TOOL_CHOICE, matches!(self.tool_choice, Some(ToolChoice::Required | ToolChoice::Named(_)))),
            (JSON_OBJECT, matches!(self.response_format, Some(ResponseFormat::JsonObject))),
            (JSON_SCHEMA, matches!(self.response_format, Some(ResponseFormat::JsonSchema(_)))),
            (PREFILL, self.prefill.is_some()),
            (SUFFIX, self.suffix.is_some()),
            (RAW_PROMPT, self.raw_prompt.is_some()),
        ];
        let mut needs: Vec<_> = settings.into_iter().filter_map(|(need, set)| set.then_some(need)).collect();
        for message in &self.messages {
            let outputs = message.tool_results().flat_map(|result| &result.output);
            let from_tools =
                outputs.filter_map(|output| if let ToolOutput::Media(media) = output { Some(media) } else { None });
            for need in message.media().chain(from_tools).map(to_read) {
                if !needs.contains(&need) {
                    needs.push(need);
                }
            }
        }
        needs
    }
}

fn to_read(media: &Media) -> &'static str {
    match media.media_type.split('/').next() {
        Some("image") => IMAGE_INPUT,
        Some("audio") => AUDIO_INPUT,
        Some("video") => VIDEO_INPUT,
        _ => DOCUMENT_INPUT,
    }
}
