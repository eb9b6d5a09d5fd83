//! The content of messages and of tools' results.

use serde::de::IgnoredAny;
use tolmach_core::{CacheHint, Media, Part, Result};

use crate::{
    call::Target,
    openai::settings,
    read::{Fields, Text, TextOr, cache_hint, media, unsupported},
};

/// How OpenAI's ciphertext starts: it is a Fernet token.
const CIPHERTEXT: &str = "gAAAAA";

pub fn parts(content: TextOr<Vec<Fields>>, target: &mut Target) -> Result<Vec<Part>> {
    content.into_parts(|mut piece| {
        let mut part: Part = match &*piece.need::<Text>("type")? {
            "input_text" | "output_text" | "text" => piece.need::<String>("text")?.into(),
            "refusal" => piece.need::<String>("refusal")?.into(),
            "input_image" => settings::image(&mut piece, "image_url", target)?.into(),
            "input_file" => settings::file(&mut piece, target)?.into(),
            "input_audio" => audio(&mut piece)?.into(),
            // Codex passes on one agent's words to another under this name, even if nobody encrypted them.
            "encrypted_content" if !is_ciphertext(&piece)? => piece.need::<String>("encrypted_content")?.into(),
            other => return Err(unsupported(format_args!("content of type `{other}` is not supported"))),
        };
        part.cache = cache_mark(&mut piece)?;
        // An SDK's copy of the text.
        piece.skip(&["parsed"]);
        for name in ["annotations", "logprobs"] {
            skip_if_empty(&mut piece, name)?;
        }
        target.discard("input[].content[].", &piece);
        Ok(part)
    })
}

/// Takes OpenAI's mark for the end of a prefix to cache, or Anthropic's, which clients have borrowed.
pub fn cache_mark(fields: &mut Fields) -> Result<Option<CacheHint>> {
    let breakpoint = fields.take("prompt_cache_breakpoint")?;
    cache_hint(fields.take("cache_control")?.or(breakpoint))
}

/// Takes the mark of an object that holds parts. It covers them all.
pub fn mark_last(parts: &mut [Part], fields: &mut Fields) -> Result<()> {
    if let Some(last) = parts.last_mut() {
        last.cache = last.cache.or(cache_mark(fields)?);
    }
    Ok(())
}

/// Nothing is lost with an empty list, so it needs no warning.
pub fn skip_if_empty(fields: &mut Fields, name: &str) -> Result<()> {
    if fields.peek::<Vec<IgnoredAny>>(name)?.is_some_and(|list| list.is_empty()) {
        fields.skip(&[name]);
    }
    Ok(())
}

pub fn has_ciphertext(item: &Fields) -> Result<bool> {
    let Some(TextOr::Other(pieces)) = item.peek::<TextOr<Vec<Fields>>>("content")? else { return Ok(false) };
    pieces.iter().try_fold(false, |found, piece| Ok(found || is_ciphertext(piece)?))
}

/// The picture of an `image_generation_call`.
pub fn picture(item: &mut Fields) -> Result<Part> {
    let media_type = format!("image/{}", item.take::<Text>("output_format")?.as_deref().unwrap_or("png"));
    Ok(media::from_base64(&media_type, &item.need::<Text>("result")?)?.into())
}

fn is_ciphertext(piece: &Fields) -> Result<bool> {
    Ok(piece.peek::<Text>("encrypted_content")?.is_some_and(|content| content.starts_with(CIPHERTEXT)))
}

fn audio(piece: &mut Fields) -> Result<Media> {
    let media_type = |fields: &mut Fields| {
        fields.take::<Text>("format").map(|format| format.as_deref().and_then(media::audio_type).unwrap_or("audio/*"))
    };
    if piece.has("file_id") {
        return Err(unsupported("audio that the vendor holds is not supported"));
    }
    match piece.take::<Fields>("input_audio")? {
        Some(mut inline) => media::from_base64(media_type(&mut inline)?, &inline.need::<Text>("data")?),
        None => media::from_url(&piece.need::<Text>("audio_url")?, media_type(piece)?),
    }
}
