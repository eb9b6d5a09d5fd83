//! Media types, as the first bytes show them.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use memchr::memmem;
use serde::Deserialize;
use tolmach_core::{Body, Content, Job, Media, MediaSource, Part, ToolOutput, lenient::range_in};

/// Enough base64 for every signature.
const OPENING_CHARS: usize = 16;

/// Gives each file of a job the type that its bytes show.
pub fn label_media(job: &mut Job) {
    for content in job.contents_mut() {
        match content {
            Content::Conversation(request) => {
                request.messages.iter_mut().flat_map(|message| &mut message.parts).for_each(label_part);
            }
            Content::Media(media) => label(media),
            _ => {}
        }
    }
}

fn label_part(part: &mut Part) {
    match &mut part.body {
        Body::Media(media) => label(media),
        Body::ToolResult(result) => result.output.iter_mut().for_each(label_output),
        _ => {}
    }
}

fn label_output(output: &mut ToolOutput) {
    if let ToolOutput::Media(media) = output {
        label(media);
    }
}

fn label(media: &mut Media) {
    if let MediaSource::Bytes(bytes) = &media.source
        && let Some(shown) = correction(&media.media_type, bytes)
    {
        media.media_type = shown.into();
    }
}

/// The type that the bytes show, if the label is not a name for it.
fn correction(label: &str, bytes: &[u8]) -> Option<&'static str> {
    // Text and raw samples can start with any letters.
    let is_free_form = ["text/", "audio/pcm", "audio/l16", "audio/L16"].iter().any(|start| label.starts_with(start));
    let names: &[&str] = match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => &["image/png"],
        _ if is_free_form => return None,
        [0xFF, 0xD8, 0xFF, ..] => &["image/jpeg"],
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => &["image/gif"],
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => &["image/webp"],
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => &["audio/wav"],
        [_, _, _, _, b'f', b't', b'y', b'p', b'h', b'e', b'i', b'c', ..] => &["image/heic", "image/heif"],
        [_, _, _, _, b'f', b't', b'y', b'p', b'a', b'v', b'i', b'f', ..] => &["image/avif"],
        [_, _, _, _, b'f', b't', b'y', b'p', b'M', b'4', b'A', ..] => &["audio/mp4", "audio/m4a", "audio/x-m4a"],
        [b'I', b'D', b'3', 2..=4, ..] => &["audio/mpeg", "audio/mp3", "audio/aac", "audio/flac"],
        [0xFF, 0xFB | 0xFA | 0xF3 | 0xF2 | 0xE3, ..] => &["audio/mpeg", "audio/mp3"],
        [b'O', b'g', b'g', b'S', 0, ..] => &["audio/ogg", "audio/opus", "video/ogg"],
        [b'f', b'L', b'a', b'C', ..] => &["audio/flac"],
        [b'%', b'P', b'D', b'F', b'-', ..] => &["application/pdf"],
        _ => return None,
    };
    let essence = label.split(';').next()?;
    names.first().copied().filter(|_| !names.contains(&essence))
}

/// The wrong labels of pictures in the `messages` of Anthropic's wire, each with the right one.
pub fn mislabelled_sources(messages: &str) -> Vec<(Range<usize>, String)> {
    #[derive(Deserialize)]
    struct Source<'a> {
        media_type: &'a str,
        data: &'a str,
    }
    const KEY: &str = "\"source\"";
    let mend = |at: usize| {
        let value = messages.get(at + KEY.len()..)?.trim_start().strip_prefix(':')?.trim_start();
        // A picture's source is flat, so no text is read twice.
        let end = memchr::memchr2(b'{', b'}', value.strip_prefix('{')?.as_bytes())? + 1;
        let source: Source = serde_json::from_str(value.get(..=end)?).ok()?;
        let opening = BASE64_STANDARD.decode(source.data.get(..OPENING_CHARS)?).ok()?;
        let shown = correction(source.media_type, &opening)?;
        let place = range_in(messages.as_bytes(), source.media_type.as_bytes());
        let are_pictures = shown.starts_with("image/") && source.media_type.starts_with("image/");
        are_pictures.then(|| (place, shown.into()))
    };
    memmem::find_iter(messages.as_bytes(), KEY).filter_map(mend).collect()
}
