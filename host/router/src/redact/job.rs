//! Every place in a job that can hold something private.

// A new kind in the data model then fails the lint here, and not a call.
#![deny(clippy::wildcard_enum_match_arm)]

use tolmach_core::{Body, Content, Job, Json, Media, MediaSource, Part, Request, ResponseFormat, ToolKind, ToolOutput};

use super::Placeholders;

/// A longer number is no token of any vocabulary, and may be someone's.
const MAX_TOKEN_ID_DIGITS: usize = 7;

/// The redaction of one job.
pub(super) struct JobRedaction<'a> {
    pub placeholders: Placeholders<'a>,
    pub saw_media: bool,
    /// Whether the data model has a kind that is not handled here. The job must then not leave.
    pub saw_unknown: bool,
}

impl JobRedaction<'_> {
    pub fn job(&mut self, job: &mut Job) {
        job.extra_mut().clear();
        for content in job.contents_mut() {
            match content {
                Content::Conversation(request) => self.request(request),
                Content::Text(text) => self.text(text),
                Content::Texts(texts) => self.texts(texts),
                Content::Media(media) => self.media(media),
                Content::Setting(_) => {}
                _ => self.saw_unknown = true,
            }
        }
    }

    fn request(&mut self, request: &mut Request) {
        for message in &mut request.messages {
            message.extra.clear();
            message.parts.retain_mut(|part| self.part(part));
        }
        request.messages.retain(|message| !message.parts.is_empty());
        self.texts(request.raw_prompt.iter_mut().chain(&mut request.prefill).chain(&mut request.stop));
        self.texts(&mut request.suffix);
        // Some servers take a text in place of a token's id.
        if let Some(bias) = &mut request.logit_bias {
            bias.0.retain(|id, _| id.len() <= MAX_TOKEN_ID_DIGITS && id.parse::<u32>().is_ok());
        }
        for tool in &mut request.tools {
            tool.extra.clear();
            match &mut tool.kind {
                ToolKind::Function(function) => {
                    self.texts(&mut function.description);
                    self.json(&mut function.parameters);
                }
                ToolKind::Custom(custom) => self.json(&mut custom.data),
                _ => self.saw_unknown = true,
            }
        }
        let Some(format) = &mut request.response_format else { return };
        match format {
            ResponseFormat::JsonObject => {}
            ResponseFormat::JsonSchema(schema) => {
                self.texts(&mut schema.description);
                self.json(&mut schema.schema);
            }
            ResponseFormat::Custom(custom) => self.json(&mut custom.data),
            _ => self.saw_unknown = true,
        }
    }

    /// Says whether the part may stay.
    fn part(&mut self, part: &mut Part) -> bool {
        part.citations.clear();
        part.replay = None;
        part.extra.clear();
        match &mut part.body {
            Body::Text(text) => self.text(text),
            Body::Media(media) => self.media(media),
            Body::ToolCall(call) => match call.arguments.parse() {
                Ok(mut arguments) => {
                    self.json(&mut arguments);
                    call.arguments = arguments.into();
                }
                Err(_) => self.text(&mut call.arguments),
            },
            Body::ToolResult(result) => result.output.retain_mut(|output| {
                match output {
                    ToolOutput::Text(text) => self.text(text),
                    ToolOutput::Media(media) => self.media(media),
                    ToolOutput::Custom(_) => return false,
                    _ => self.saw_unknown = true,
                }
                true
            }),
            Body::Reasoning(_) | Body::Custom(_) => return false,
            _ => self.saw_unknown = true,
        }
        true
    }

    fn media(&mut self, media: &mut Media) {
        self.saw_media = true;
        self.texts(&mut media.name);
        media.extra.clear();
        match &mut media.source {
            MediaSource::Bytes(_) | MediaSource::Url(_) => {}
            MediaSource::Custom(custom) => self.json(&mut custom.data),
            _ => self.saw_unknown = true,
        }
    }

    fn json(&mut self, json: &mut Json) {
        *json = self.placeholders.json(json);
    }

    fn texts<'t>(&mut self, texts: impl IntoIterator<Item = &'t mut String>) {
        texts.into_iter().for_each(|text| self.text(text));
    }

    fn text(&mut self, text: &mut String) {
        *text = self.placeholders.text(text);
    }
}
