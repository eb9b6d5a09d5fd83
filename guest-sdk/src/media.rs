//! Base64, data URLs and media types.

use base64_simd::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use crate::{Error, Media, MediaSource, Result};

/// Formats as requests name them, which are also file extensions, with their media types. The first match counts.
const FORMATS: &[(&str, &str)] = &[
    ("mp3", "audio/mpeg"),
    ("mp3", "audio/mp3"),
    ("wav", "audio/wav"),
    ("wav", "audio/x-wav"),
    ("wav", "audio/wave"),
    ("wav", "audio/vnd.wave"),
    ("ogg", "audio/ogg"),
    ("opus", "audio/ogg"),
    ("ogg", "audio/opus"),
    ("aac", "audio/aac"),
    ("flac", "audio/flac"),
    ("flac", "audio/x-flac"),
    ("m4a", "audio/mp4"),
    ("m4a", "audio/m4a"),
    ("m4a", "audio/x-m4a"),
    ("webm", "audio/webm"),
    ("pcm", "audio/pcm"),
    ("mp4", "video/mp4"),
    ("webm", "video/webm"),
    ("png", "image/png"),
    ("jpeg", "image/jpeg"),
    ("jpg", "image/jpeg"),
    ("webp", "image/webp"),
    ("gif", "image/gif"),
    ("pdf", "application/pdf"),
];

/// Standard base64, with padding. In a request, [`json::Base64`](crate::json::Base64) saves a copy.
pub fn encode_base64(bytes: &[u8]) -> String {
    STANDARD.encode_to_string(bytes)
}

/// Decodes a vendor's base64, in either alphabet, padded or not.
pub fn decode_base64(text: &str) -> Result<Vec<u8>> {
    let text = text.trim_end_matches('=');
    let bytes = STANDARD_NO_PAD.decode_to_vec(text).or_else(|_| URL_SAFE_NO_PAD.decode_to_vec(text));
    bytes.map_err(|_| Error::bad_response("the vendor's base64 is broken"))
}

/// The media type and the base64 of a `data:` URL.
pub fn split_data_url(url: &str) -> Option<(&str, &str)> {
    let (head, base64) = url.strip_prefix("data:")?.split_once(',')?;
    Some((head.strip_suffix(";base64")?, base64))
}

/// The media type of a format such as `mp3`.
pub fn type_of_format(format: &str) -> Option<&'static str> {
    FORMATS.iter().find(|(name, _)| *name == format).map(|&(_, media_type)| media_type)
}

/// The format, and file extension, of a media type such as `audio/mpeg`.
pub fn format_of_type(media_type: &str) -> Option<&'static str> {
    let essence = media_type.split(';').next()?.trim();
    FORMATS.iter().find(|(_, known)| known.eq_ignore_ascii_case(essence)).map(|&(format, _)| format)
}

/// The media type that the first bytes of a picture, a sound or a PDF show.
pub fn sniff(bytes: &[u8]) -> Option<&'static str> {
    type_of_format(match bytes {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xFF, 0xD8, 0xFF, ..] => "jpeg",
        [b'G', b'I', b'F', b'8', ..] => "gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => "wav",
        [b'I', b'D', b'3', ..] | [0xFF, 0xFB | 0xFA | 0xF3 | 0xF2 | 0xE3, ..] => "mp3",
        [b'O', b'g', b'g', b'S', ..] => "ogg",
        [b'f', b'L', b'a', b'C', ..] => "flac",
        [_, _, _, _, b'f', b't', b'y', b'p', b'M', b'4', b'A', ..] => "m4a",
        [b'%', b'P', b'D', b'F', ..] => "pdf",
        _ => return None,
    })
}

impl Media {
    /// Media with no name.
    pub fn new(media_type: &str, source: MediaSource) -> Self {
        Self { media_type: media_type.into(), source, name: None, extra: Vec::new() }
    }

    /// What stands before the slash of the media type, such as `image`.
    pub fn family(&self) -> &str {
        self.media_type.split('/').next().unwrap_or_default()
    }

    /// The media type, read from the bytes where the caller gave only a family such as `image/*`.
    pub fn exact_type(&self) -> &str {
        match &self.source {
            MediaSource::Bytes(bytes) if self.media_type.ends_with("/*") => sniff(bytes).unwrap_or(&self.media_type),
            _ => &self.media_type,
        }
    }

    /// A name for an upload. Vendors go by its extension, so it has the media type's where that is known.
    pub fn file_name(&self) -> String {
        let name = self.name.as_deref().unwrap_or("file");
        match format_of_type(self.exact_type()) {
            Some(format) => format!("{}.{format}", name.rsplit_once('.').map_or(name, |(stem, _)| stem)),
            None => name.into(),
        }
    }

    /// The bytes, for a vendor that takes no URL.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        match self.source {
            MediaSource::Bytes(bytes) => Ok(bytes),
            _ => Err(Error::unsupported(format!("this vendor takes {} only as bytes", self.media_type))),
        }
    }
}
