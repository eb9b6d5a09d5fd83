//! The messages of a request.

use tolmach_core::{Body, Citation, Media, MediaSource, Message, Part, Result, Role, ToolCall};

use super::WIRE;
use crate::{
    call::Target,
    read::{Fields, Text, TextOr, cache_hint, media, object, required, tool_result, within},
    seal,
};

type Content<'a> = TextOr<Vec<Fields<'a>>>;

object! {
    pub struct Turn<'a> {
        role: Role,
        content: Content<'a>,
    }
}

pub fn messages(system: Option<Content>, turns: Vec<Turn>, target: &mut Target) -> Result<Vec<Message>> {
    let mut messages = Vec::with_capacity(turns.len() + 1);
    if let Some(system) = system {
        messages.push(Message::new(Role::System, parts(system, target)?));
    }
    for (number, turn) in turns.into_iter().enumerate() {
        messages.push(message(turn, target).map_err(|error| within("messages", number, error))?);
    }
    messages.retain(|message| message.role == Role::User || !message.parts.is_empty());
    Ok(messages)
}

/// Takes a last message of the assistant's as the start of the answer. One with more than plain text in it is a
/// paused turn that the client has sent back, and stays.
pub fn take_prefill(messages: &mut Vec<Message>) -> Option<String> {
    let is_plain = |part: &Part| matches!(part.body, Body::Text(_));
    messages.pop_if(|last| last.role == Role::Assistant && last.parts.iter().all(is_plain)).map(|last| last.text())
}

fn message(turn: Turn, target: &mut Target) -> Result<Message> {
    Ok(Message {
        role: required(turn.role, "role")?,
        parts: parts(required(turn.content, "content")?, target)?,
        extra: target.forward("messages[].", &turn.rest)?,
    })
}

fn parts(content: Content, target: &mut Target) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    match content {
        TextOr::Text(text) => parts.push(text.into()),
        TextOr::Other(blocks) => blocks.into_iter().try_for_each(|block| push(&mut parts, block, target))?,
    }
    parts.retain(|part| !seal::is_blank(part));
    Ok(parts)
}

fn push(parts: &mut Vec<Part>, mut block: Fields, target: &mut Target) -> Result<()> {
    match &*block.need::<Text>("type")? {
        "thinking" => {
            let signature = block.take::<Text>("signature")?;
            seal::restore(parts, block.need("thinking")?, signature.as_deref().unwrap_or_default());
        }
        "redacted_thinking" => seal::restore(parts, String::new(), &block.need::<Text>("data")?),
        "tool_use" => {
            let arguments = required(block.take_json("input")?, "input")?.into();
            let call = ToolCall { id: block.need("id")?, name: block.need("name")?, arguments };
            parts.push(finish(call.into(), block, target)?);
        }
        "tool_result" => {
            let call_id = block.need("tool_use_id")?;
            let is_error = block.take("is_error")?.unwrap_or(false);
            let content = block.take::<Content>("content")?;
            let content = content.map(|content| content.into_parts(|block| plain(block, target)));
            let result = tool_result(call_id, String::new(), is_error, content.transpose()?.unwrap_or_default())?;
            parts.push(finish(result, block, target)?);
        }
        _ => parts.push(plain(block, target)?),
    }
    Ok(())
}

/// Reads a block that may stand in a tool's result as well as in a message.
fn plain(mut block: Fields, target: &mut Target) -> Result<Part> {
    let part = match &*block.need::<Text>("type")? {
        "text" => {
            // Python's SDK adds it to what it got.
            block.skip(&["parsed_output"]);
            let citations = block.take::<Vec<Fields>>("citations")?.into_iter().flatten();
            let citations = citations.filter_map(|fields| citation(fields).transpose()).collect::<Result<_>>()?;
            Part { citations, ..block.need::<String>("text")?.into() }
        }
        "image" => source(block.need("source")?, "image/*", target)?.into(),
        "document" => {
            Media { name: block.take("title")?, ..source(block.need("source")?, "application/pdf", target)? }.into()
        }
        _ => return Ok(Body::Custom(target.custom("block", block.whole_json()?)).into()),
    };
    finish(part, block, target)
}

/// Anthropic takes back only its own citations. Those made from another vendor's have an empty index.
fn citation(fields: Fields) -> Result<Option<Citation>> {
    if fields.peek::<Text>("encrypted_index")?.as_deref() == Some("") {
        return Ok(None);
    }
    Ok(Some(Citation { extra: [(WIRE.into(), fields.whole_json()?)].into(), ..Citation::default() }))
}

fn source(mut source: Fields, assumed: &str, target: &Target) -> Result<Media> {
    Ok(match &*source.need::<Text>("type")? {
        "base64" => media::from_base64(&source.need::<Text>("media_type")?, &source.need::<Text>("data")?)?,
        "url" => media::from_url(&source.need::<Text>("url")?, assumed)?,
        "text" => Media::bytes("text/plain", source.need::<String>("data")?),
        // Such as a file that the vendor holds.
        _ => Media::new(assumed, MediaSource::Custom(target.custom("source", source.whole_json()?))),
    })
}

/// Adds what any block may have.
fn finish(part: Part, mut block: Fields, target: &mut Target) -> Result<Part> {
    let cache = cache_hint(block.take("cache_control")?)?.or(part.cache);
    Ok(Part { cache, extra: target.forward("messages[].content[].", &block)?, ..part })
}
