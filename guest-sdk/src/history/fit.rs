//! Small repairs that several vendors need, each with the warning that goes with it.

use std::{borrow::Cow, mem};

use crate::{
    Body, Events, Function, Media, MediaSource, Message, Part, ResponseFormat, Role, TextRequest, ToolCall, ToolOutput,
    json::{self, Raw},
};

impl TextRequest {
    /// Drops what a vendor with signed reasoning rejects in a history: reasoning with no replay, text that is only
    /// white space, and media in the assistant's turns.
    pub fn drop_unsendable(&mut self, out: &mut Events) {
        self.retain_parts(|role, part| {
            let what = match &part.body {
                Body::Text(text) => return !text.trim_start().is_empty(),
                Body::Reasoning(_) if part.replay.is_none() => "reasoning that this model did not sign",
                Body::Media(_) if role == Role::Assistant => "media in the assistant's turns",
                _ => return true,
            };
            out.warn("dropped-history", format!("{what} was left out"));
            false
        });
    }

    /// Makes the prefill the last turn, less the white space at its end, which vendors reject there.
    pub fn prefill_as_turn(&mut self, out: &mut Events) {
        let Some(prefill) = self.prefill.take() else { return };
        let kept = prefill.trim_end();
        if kept.len() < prefill.len() {
            out.warn("changed-setting", "the white space at the end of the prefill was left out");
        }
        if !kept.is_empty() {
            self.messages.push(Message::new(Role::Assistant, [Body::Text(kept.into())]));
        }
    }

    /// Retells tool calls and their results as text, for a vendor that would not take them as they are.
    pub fn tools_as_text(&mut self, out: &mut Events) {
        let is_tool = |part: &Part| matches!(part.body, Body::ToolCall(_) | Body::ToolResult(_));
        for message in self.messages.iter_mut().filter(|message| message.parts.iter().any(is_tool)) {
            out.warn("changed-history", "no tools are on offer, so earlier calls and their results were sent as text");
            for part in mem::take(&mut message.parts) {
                let told = |text| Part { cache: part.cache, ..Body::Text(text).into() };
                match part.body {
                    Body::ToolCall(ToolCall { name, arguments, .. }) => {
                        message.parts.push(told(format!("\n[Called the tool {name} with {arguments}]")));
                    }
                    Body::ToolResult(result) => {
                        let outcome = if result.is_error { "failed" } else { "answered" };
                        let text = result.texts().collect::<Vec<_>>().join("\n");
                        message.parts.push(told(format!("[The tool {} {outcome}: {text}]", result.name)));
                        for output in result.output {
                            let ToolOutput::Media(media) = output else { continue };
                            message.parts.push(Body::Media(media).into());
                        }
                    }
                    _ => message.parts.push(part),
                }
            }
        }
    }

    /// Warns of the description of a response's schema, for a vendor that has no place for one.
    pub fn ignore_schema_description(&self, out: &mut Events) {
        if let Some(ResponseFormat::JsonSchema(schema)) = &self.response_format {
            out.ignore([("response_format.description", schema.description.as_ref().is_some_and(|it| !it.is_empty()))]);
        }
    }

    /// The text of a field that the caller gave for this provider type's request body.
    pub fn vendor_field(&self, provider_type: &str, name: &str) -> Option<&str> {
        let (_, object) = self.extra.iter().find(|(key, _)| key == provider_type)?;
        json::fields(object)?.into_iter().find(|(key, _)| &**key == name).map(|(_, value)| value.get())
    }

    /// Keeps only some of the fields that the caller gave for this provider type's request body.
    pub fn retain_vendor_fields(&mut self, provider_type: &str, keep: impl Fn(&str) -> bool) {
        for (_, object) in self.extra.iter_mut().filter(|(key, _)| key == provider_type) {
            *object = json::retain(object, &keep);
        }
    }
}

impl Part {
    /// The vendor's own JSON of each citation that the adapter of this kind made. Only those can go back, since they
    /// point into what that vendor has seen.
    pub fn own_citations(&self, kind: &str) -> Vec<Raw<&str>> {
        let extras = self.citations.iter().flat_map(|citation| &citation.extra);
        extras.filter(|(key, _)| key == kind).map(|(_, json)| Raw(json.as_str())).collect()
    }
}

impl ToolOutput {
    /// Whether it is text with nothing but white space, which some vendors reject.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim_start().is_empty())
    }
}

impl Function {
    /// The parameters, for a vendor that wants `"type": "object"` even where there are none.
    pub fn object_schema(&self) -> Raw<Cow<'_, str>> {
        // Reading every schema would cost an agent's request a pass over its largest part.
        Raw(if self.parameters.contains(r#""object""#) {
            self.parameters.as_str().into()
        } else {
            json::object(|schema| _ = schema.merge(&self.parameters).field("type", "object")).into()
        })
    }
}

impl Media {
    /// The content of a document that is text, such as Markdown or JSON.
    pub fn as_text(&self) -> Option<&str> {
        let MediaSource::Bytes(bytes) = &self.source else { return None };
        let subtype = self.essence().rsplit(['/', '+']).next()?;
        let is_text = self.family() == "text" || matches!(subtype, "json" | "xml" | "yaml" | "toml" | "javascript");
        is_text.then(|| str::from_utf8(bytes).ok())?
    }

    /// The [exact type](Self::exact_type) with no parameters.
    pub fn essence(&self) -> &str {
        self.exact_type().split(';').next().unwrap_or_default().trim()
    }
}
