//! The blocks that may stand in a tool's result as well as in a message.

use tolmach_core::{Body, Citation, Media, MediaSource, Part, Result};

use super::WIRE;
use crate::{
    cache,
    call::Target,
    read::{Fields, Text, TextOr, brief, invalid, media},
    seal,
};

pub fn parts(content: TextOr<Vec<Fields>>, target: &mut Target) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    match content {
        TextOr::Text(text) => parts.push(text.into()),
        TextOr::Other(blocks) => blocks.into_iter().try_for_each(|block| push(block, &mut parts, target))?,
    }
    Ok(parts)
}

pub fn push(mut block: Fields, parts: &mut Vec<Part>, target: &mut Target) -> Result<()> {
    match &*block.need::<Text>("type")? {
        "text" => parts.push(text(&mut block, target)?),
        "image" => parts.push(source(block.need("source")?, "image/*", target)?.into()),
        "document" => document(&mut block, parts, target)?,
        "tool_reference" => parts.push(tool_is_available(&block.need::<Text>("tool_name")?)),
        _ if target.is_native() => {
            parts.push(Body::Custom(target.custom("block", block.whole_json()?)).into());
            return Ok(());
        }
        "search_result" => {
            parts.push(format!("{} ({})\n", &*block.need::<Text>("title")?, &*block.need::<Text>("source")?).into());
            passages(block.need("content")?, parts, target)?;
        }
        // It stands for the turns that it sums up.
        "compaction" if block.has("content") => parts.push(block.need::<String>("content")?.into()),
        other => {
            let message = format!("a `{}` block was left out: the provider speaks another protocol", brief(other));
            target.warn("dropped-history", message);
            return mark(&mut block, parts, target);
        }
    }
    finish(block, parts, target)
}

/// Deals with what any block may have, once its parts are in.
pub fn finish(mut block: Fields, parts: &mut [Part], target: &mut Target) -> Result<()> {
    mark(&mut block, parts, target)?;
    target.discard("messages[].content[].", &block);
    Ok(())
}

/// What a model reads where Claude would be shown a tool's definition.
pub fn tool_is_available(name: &str) -> Part {
    format!("The tool `{name}` is available.").into()
}

fn mark(block: &mut Fields, parts: &mut [Part], target: &mut Target) -> Result<()> {
    let hint = cache::take_mark(block, target)?;
    if let Some(last) = parts.last_mut() {
        last.cache = hint.or(last.cache);
    }
    Ok(())
}

fn text(block: &mut Fields, target: &mut Target) -> Result<Part> {
    // Python's SDK adds it to what it got.
    block.skip(&["parsed_output"]);
    let mut part = Part::from(block.need::<String>("text")?);
    for citation in block.take::<Vec<Fields>>("citations")?.into_iter().flatten() {
        // Anthropic takes back only its own, and other vendors take none.
        let is_made_up = matches!(citation.peek::<Text>("encrypted_index")?.as_deref(), Some("" | seal::UNSIGNED));
        if target.is_native() && !is_made_up {
            let extra = [(WIRE.into(), citation.whole_json()?)].into();
            part.citations.push(Citation { extra, ..Citation::default() });
        } else if !is_made_up {
            target.ignore("messages[].content[].citations", "the provider speaks another protocol");
        }
    }
    Ok(part)
}

fn document(block: &mut Fields, parts: &mut Vec<Part>, target: &mut Target) -> Result<()> {
    let mut fields: Fields = block.need("source")?;
    let title = block.take::<String>("title")?;
    if target.is_native() || !fields.has("content") {
        parts.push(Media { name: title, ..source(fields, "application/pdf", target)? }.into());
        return Ok(());
    }
    parts.extend(title.map(|title| format!("{title}\n").into()));
    passages(fields.need("content")?, parts, target)
}

/// Reads the content of a document or a search result, which can't hold another.
fn passages(content: TextOr<Vec<Fields>>, parts: &mut Vec<Part>, target: &mut Target) -> Result<()> {
    if let TextOr::Other(blocks) = &content {
        for block in blocks {
            if !matches!(block.peek::<Text>("type")?.as_deref(), Some("text" | "image")) {
                return Err(invalid("a document or a search result can hold only `text` and `image` blocks"));
            }
        }
    }
    parts.extend(self::parts(content, target)?);
    Ok(())
}

fn source(mut source: Fields, assumed: &str, target: &mut Target) -> Result<Media> {
    let media = match &*source.need::<Text>("type")? {
        "base64" => media::from_base64(&source.need::<Text>("media_type")?, &source.need::<Text>("data")?)?,
        "url" => media::from_url(&source.need::<Text>("url")?, assumed)?,
        "text" => {
            // It can only be `text/plain`.
            source.skip(&["media_type"]);
            Media::bytes("text/plain", source.need::<String>("data")?)
        }
        // Such as a file that the vendor holds.
        _ => return Ok(Media::new(assumed, MediaSource::Custom(target.custom("source", source.whole_json()?)))),
    };
    target.discard("messages[].content[].source.", &source);
    Ok(media)
}
