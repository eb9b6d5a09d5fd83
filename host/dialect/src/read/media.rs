//! Media as clients write it.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;
use tolmach_core::{Media, Result};

use super::invalid;

/// Reads a `data:` URL, or keeps another for the vendor to fetch. `assumed` stands in for an unknown media type.
pub fn from_url(url: &str, assumed: &str) -> Result<Media> {
    let Some(rest) = url.strip_prefix("data:") else { return Ok(Media::url(assumed, url)) };
    let (head, data) = rest.split_once(',').ok_or_else(|| invalid("a `data:` URL has no comma"))?;
    let media_type = head.split(';').next().filter(|given| !given.is_empty()).unwrap_or(assumed);
    if head.ends_with(";base64") {
        from_base64(media_type, data)
    } else {
        Ok(Media::bytes(media_type, percent_decode_str(data).collect::<Vec<u8>>()))
    }
}

pub fn from_base64(media_type: &str, data: &str) -> Result<Media> {
    let decode = |data: &str| BASE64_STANDARD_NO_PAD.decode(data.trim_end_matches('='));
    // The `base64` command wraps its lines, and vendors take that.
    let bytes =
        if data.contains('\n') { decode(&data.split_ascii_whitespace().collect::<String>()) } else { decode(data) };
    let bytes = bytes.map_err(|error| invalid(format_args!("the {media_type} data is not base64: {error}")))?;
    Ok(Media::bytes(media_type, bytes))
}

/// The media type of audio, from a format's name or a file's extension.
pub fn audio_type(format: &str) -> Option<&'static str> {
    Some(match format.to_ascii_lowercase().as_str() {
        "mp3" | "mpeg" | "mpga" => "audio/mpeg",
        "wav" => "audio/wav",
        "flac" => "audio/flac",
        "aac" => "audio/aac",
        "m4a" | "mp4" => "audio/mp4",
        "ogg" | "oga" | "opus" => "audio/ogg",
        "webm" => "audio/webm",
        _ => return None,
    })
}
