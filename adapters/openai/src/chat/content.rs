//! The `content` of a message in a request.

use tolmach_sdk::{
    Body, CacheHint, Error, Media, MediaSource, Part, Result, claude,
    json::{Array, Base64, Joined, Object, Raw, ToJson},
    media,
    openai::write_url,
};

use super::Writer;
use crate::options::Documents;

/// The kind of a custom part whose data is a content part, as the wire has it.
pub const PART: &str = "openai/part";

/// One content part.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Text(&'a str),
    Media(&'a Media),
    Raw(&'a str),
}

impl<'a> Item<'a> {
    pub fn of(part: &'a Part) -> Option<Self> {
        match &part.body {
            Body::Text(text) => Some(Self::Text(text)),
            Body::Media(media) => Some(Self::Media(media)),
            Body::Custom(custom) => Some(Self::Raw(&custom.data)),
            Body::Reasoning(_) | Body::ToolCall(_) | Body::ToolResult(_) => None,
        }
    }
}

impl Writer<'_> {
    /// Text alone goes as one string, which every server takes. Each item comes with its part, if it has one.
    pub(super) fn write_content<'a>(
        &self,
        message: &mut Object,
        items: impl Iterator<Item = (Item<'a>, Option<&'a Part>)> + Clone,
    ) -> Result<()> {
        let plain = items.clone().map(|(item, source)| match item {
            Item::Text(text) if source.is_none_or(|part| part.extra.is_empty()) => Some(text),
            _ => None,
        });
        let is_blank = |text: &str| text.trim_start().is_empty();
        if plain.clone().all(|text| text.is_some_and(|text| !self.text_in_parts || is_blank(text))) {
            message.field("content", Joined(plain.flatten(), "\n\n"));
            return Ok(());
        }
        let mut content = message.array("content");
        for (item, source) in items {
            match item {
                Item::Raw(part) => _ = content.item(Raw(part)),
                // Claude refuses a part that is blank.
                Item::Text(text) if self.text_in_parts && is_blank(text) => {}
                Item::Text(text) => _ = self.start_part(&mut content, source).field("type", "text").field("text", text),
                Item::Media(media) => self.write_media(&mut self.start_part(&mut content, source), media)?,
            }
        }
        Ok(())
    }

    /// Writes a content that is one text, which isn't blank.
    pub(super) fn write_text(&self, message: &mut Object, text: impl ToJson, hint: Option<CacheHint>) {
        if self.text_in_parts {
            write_text_part(&mut message.array("content"), text, hint);
        } else {
            message.field("content", text);
        }
    }

    fn start_part<'c>(&self, content: &'c mut Array, source: Option<&Part>) -> Object<'c> {
        let mut object = content.object();
        if let Some(part) = source {
            claude::cache_control(object.merge_extra(&part.extra, self.config), part.cache);
        }
        object
    }

    fn write_media(&self, part: &mut Object, media: &Media) -> Result<()> {
        let media_type = media.exact_type();
        match (media.family(), &media.source) {
            (_, MediaSource::Custom(file)) => _ = part.field("type", "file").field("file", Raw(&file.data)),
            (family @ ("image" | "video"), _) => {
                let kind = if family == "image" { "image_url" } else { "video_url" };
                write_url(part.field("type", kind).object(kind).merge_extra(&media.extra, self.config), "url", media);
            }
            ("audio", MediaSource::Bytes(bytes)) => {
                let unknown = || Error::unsupported(format!("this wire has no audio format for `{media_type}`"));
                let format = media::format_of_type(media_type).ok_or_else(unknown)?;
                part.field("type", "input_audio")
                    .object("input_audio")
                    .field("data", Base64(bytes))
                    .field("format", format);
            }
            ("audio", _) => return Err(Error::unsupported("this vendor takes audio only as bytes")),
            // The `file` part is for PDF alone.
            (_, MediaSource::Bytes(bytes))
                if is_text(media_type)
                    && let Ok(text) = str::from_utf8(bytes) =>
            {
                let name = media.name.as_deref();
                part.field("type", "text").field("text", Joined(name.into_iter().chain([text]), ":\n\n"));
            }
            _ if self.options.documents == Documents::DocumentUrl => {
                part.field("type", "document_url").field("document_name", &media.name);
                write_url(part, "document_url", media);
            }
            (_, MediaSource::Url(url)) if self.options.documents == Documents::File && !url.starts_with("data:") => {
                return Err(Error::unsupported("this vendor takes documents only as bytes"));
            }
            _ => {
                let mut file = part.field("type", "file").object("file");
                write_url(file.field("filename", media.file_name()), "file_data", media);
            }
        }
        Ok(())
    }
}

pub fn write_text_part(content: &mut Array, text: impl ToJson, hint: Option<CacheHint>) {
    claude::cache_control(content.object().field("type", "text").field("text", text), hint);
}

fn is_text(media_type: &str) -> bool {
    media_type.starts_with("text/") || media_type == "application/json"
}
