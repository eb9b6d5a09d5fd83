//! Images, documents, video and sound.

use tolmach_sdk::{
    json::{Base64, Object, Raw},
    *,
};

use super::Converse;

/// The media types whose format the SDK doesn't know, or knows by another name.
const FORMATS: [(&str, &str); 16] = [
    ("application/msword", "doc"),
    ("application/vnd.ms-excel", "xls"),
    ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"),
    ("audio/opus", "opus"),
    ("audio/x-matroska", "mka"),
    ("text/csv", "csv"),
    ("text/html", "html"),
    ("text/markdown", "md"),
    ("text/plain", "txt"),
    ("video/3gpp", "three_gp"),
    ("video/mpeg", "mpeg"),
    ("video/quicktime", "mov"),
    ("video/x-flv", "flv"),
    ("video/x-matroska", "mkv"),
    ("video/x-ms-wmv", "wmv"),
];

/// Within the vendor's 200 characters, with room for a number.
const MAX_NAME_BYTES: usize = 180;

pub fn block_name(media: &Media) -> &str {
    Some(media.family()).filter(|family| matches!(*family, "image" | "audio" | "video")).unwrap_or("document")
}

impl Converse {
    pub(super) fn media(&self, block: &mut Object, media: &Media, extra: &Extra) -> Result<()> {
        let name = block_name(media);
        let format = FORMATS.iter().find(|(known, _)| *known == media.essence()).map(|&(_, format)| format);
        let format = format
            .or_else(|| media::format_of_type(media.essence()))
            .or_else(|| media.as_text().filter(|_| name == "document").map(|_| "txt"))
            .ok_or_else(|| Error::unsupported(format!("Bedrock doesn't read {}", media.essence())))?;
        let mut inner = block.object(name);
        inner.merge_extra(extra, &self.config).merge_extra(&media.extra, &self.config).field("format", format);
        if name == "document" {
            self.documents.update(|count| count + 1);
            inner.field("name", document_name(media.name.as_deref().unwrap_or("document"), self.documents.get()));
        }
        match &media.source {
            MediaSource::Bytes(bytes) => _ = inner.object("source").field("bytes", Base64(bytes)),
            MediaSource::Url(uri) if uri.starts_with("s3://") => {
                inner.object("source").object("s3Location").field("uri", uri);
            }
            MediaSource::Url(_) => return Err(Error::unsupported("Bedrock takes media as bytes or from an s3:// URL")),
            MediaSource::Custom(custom) => _ = inner.field("source", Raw(&custom.data)),
        }
        Ok(())
    }
}

/// A name may hold letters, digits, hyphens, brackets and single spaces, and no two may be the same.
fn document_name(given: &str, number: u32) -> String {
    let words = given.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-()[]".contains(letter));
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    name.truncate(MAX_NAME_BYTES);
    format!("{} ({number})", name.trim_end()).trim_start().into()
}
