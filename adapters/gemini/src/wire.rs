//! What chat and images share: a `GenerateContentResponse`, and media in a request.

use serde::Deserialize;
use tolmach_sdk::{
    Error, ErrorCode, FinishReason, Media, MediaSource, Result, Usage, VendorError,
    json::{self, Base64, Object, Raw, RawValue, Str},
    media,
};

/// A whole answer, or one event of a stream.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chunk<'a> {
    #[serde(borrow)]
    candidates: Option<Vec<Candidate<'a>>>,
    prompt_feedback: Option<Feedback>,
    usage_metadata: Option<Counts>,
    error: Option<&'a RawValue>,
    pub model_version: Option<Str<'a>>,
    pub response_id: Option<Str<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
    block_reason_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub prompt_token_count: Option<u64>,
    tool_use_prompt_token_count: Option<u64>,
    cached_content_token_count: Option<u64>,
    candidates_token_count: Option<u64>,
    thoughts_token_count: Option<u64>,
    total_token_count: Option<u64>,
    #[serde(default, deserialize_with = "json::lenient")]
    prompt_tokens_details: Option<Vec<ModalityCount>>,
    #[serde(default, deserialize_with = "json::lenient")]
    cache_tokens_details: Option<Vec<ModalityCount>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModalityCount {
    modality: String,
    token_count: u64,
}

impl Counts {
    fn uncached_audio(&self) -> Option<u64> {
        let audio = |details: &Option<Vec<ModalityCount>>| {
            details.iter().flatten().find(|count| count.modality == "AUDIO").map(|count| count.token_count)
        };
        Some(audio(&self.prompt_tokens_details)?.saturating_sub(audio(&self.cache_tokens_details).unwrap_or(0)))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate<'a> {
    index: Option<u32>,
    #[serde(borrow)]
    content: Option<Content<'a>>,
    finish_reason: Option<Str<'a>>,
    finish_message: Option<Str<'a>>,
    pub continuation_token: Option<String>,
    pub grounding_metadata: Option<&'a RawValue>,
    pub citation_metadata: Option<&'a RawValue>,
    pub logprobs_result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Content<'a> {
    /// As text, since the kinds that the contract has no name for are kept as they came.
    #[serde(borrow)]
    parts: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part<'a> {
    #[serde(borrow)]
    pub text: Option<Str<'a>>,
    pub function_call: Option<FunctionCall<'a>>,
    pub inline_data: Option<Blob<'a>>,
    pub thought: Option<bool>,
    pub thought_signature: Option<String>,
}

#[derive(Deserialize)]
pub struct FunctionCall<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub name: Str<'a>,
    pub args: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Blob<'a> {
    #[serde(borrow)]
    pub mime_type: Str<'a>,
    pub data: Str<'a>,
}

impl<'a> Chunk<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let chunk: Self = json::parse(text)?;
        if chunk.error.is_some() { Err(VendorError::parse(text).into()) } else { Ok(chunk) }
    }

    pub fn usage(&self) -> Usage {
        let Some(counts) = &self.usage_metadata else { return Usage::default() };
        let sum = |counts: [Option<u64>; 2]| counts.into_iter().flatten().reduce(u64::saturating_add);
        let input_tokens = sum([counts.prompt_token_count, counts.tool_use_prompt_token_count]);
        // Counts of 0 are left out, which the total shows.
        let rest = || counts.total_token_count?.checked_sub(input_tokens?);
        Usage {
            input_tokens,
            output_tokens: sum([counts.candidates_token_count, counts.thoughts_token_count]).or_else(rest),
            cache_read_tokens: counts.cached_content_token_count,
            reasoning_tokens: counts.thoughts_token_count,
            ..Usage::default().with_audio_input_tokens(counts.uncached_audio())
        }
    }

    /// What it holds of the first answer. A blocked prompt is an error.
    pub fn candidate(self) -> Result<Option<Candidate<'a>>> {
        if let Some(Feedback { block_reason: Some(reason), block_reason_message }) = self.prompt_feedback {
            let message = block_reason_message.unwrap_or_else(|| format!("the vendor blocked the prompt ({reason})"));
            return Err(Error::new(ErrorCode::ContentFilter, message).vendor_code(&reason));
        }
        Ok(self.candidates.into_iter().flatten().find(|candidate| candidate.index.unwrap_or(0) == 0))
    }
}

impl<'a> Candidate<'a> {
    pub fn parts(&self) -> impl Iterator<Item = &'a str> {
        self.content.iter().flat_map(|content| content.parts.iter().flatten()).map(|part| part.get())
    }

    /// Why it ended, with the vendor's word, if it has. Some of those words are failures.
    pub fn finish(&self) -> Result<Option<(FinishReason, &str)>> {
        let word = self.finish_reason.as_deref().unwrap_or_default();
        let failed = |code| Err(self.error(code, word));
        let reason = match word {
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(None),
            "STOP" => FinishReason::Stop,
            "MAX_TOKENS" => FinishReason::Length,
            "CONTINUATION" => FinishReason::Paused,
            "MALFORMED_FUNCTION_CALL"
            | "MALFORMED_RESPONSE"
            | "UNEXPECTED_TOOL_CALL"
            | "TOO_MANY_TOOL_CALLS"
            | "NO_IMAGE" => return failed(ErrorCode::BadResponse),
            "MISSING_THOUGHT_SIGNATURE" => return failed(ErrorCode::InvalidRequest),
            "PUP_LIMITED_DISABLED" => return failed(ErrorCode::Auth),
            "OTHER" => return failed(ErrorCode::Unavailable),
            "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "ESCALATION"
            | "MODEL_ARMOR" => FinishReason::ContentFilter,
            _ if word.starts_with("IMAGE_") => FinishReason::ContentFilter,
            _ => FinishReason::Other,
        };
        Ok(Some((reason, word)))
    }

    /// The failure of an answer that ended with this word.
    pub fn error(&self, code: ErrorCode, word: &str) -> Error {
        let detail = self.finish_message.as_deref().map(|message| format!(": {message:.300}")).unwrap_or_default();
        Error::new(code, format!("the model stopped with {word}{detail}")).vendor_code(word)
    }
}

/// Fills a part of a request. The vendor fetches a URL itself.
pub fn write_media(part: &mut Object, media: &Media) {
    let media_type = media.essence();
    match &media.source {
        MediaSource::Bytes(bytes) => {
            part.object("inlineData").field("mimeType", media_type).field("data", Base64(bytes));
        }
        MediaSource::Url(url) => {
            let extension = || url.split(['?', '#']).next()?.rsplit('.').next();
            let known =
                if media_type.ends_with("/*") { extension().and_then(media::type_of_format) } else { Some(media_type) };
            part.object("fileData").field("mimeType", known).field("fileUri", url);
        }
        MediaSource::Custom(file) => _ = part.field("fileData", Raw(&file.data)),
    }
}
