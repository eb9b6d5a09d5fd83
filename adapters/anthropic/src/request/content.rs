//! Turns and their blocks.

use tolmach_sdk::{
    json::{Array, Base64, Object, Raw},
    *,
};

use crate::Anthropic;

/// How text that stands alone is written.
#[derive(Clone, Copy, PartialEq)]
pub enum TextForm {
    /// Every copy of the API reads this.
    String,
    Block,
}

pub fn conversation(
    body: &mut Object,
    system: &[Part],
    messages: &[Message],
    form: TextForm,
    config: &Config,
) -> Result<()> {
    if system.iter().any(|part| part.media().next().is_some()) {
        return Err(Error::unsupported("Anthropic takes only text in a system message"));
    }
    if !system.is_empty() {
        content(body, "system", system, form, config)?;
    }
    let mut turns = body.array("messages");
    for message in messages {
        let mut turn = turns.object();
        turn.merge_extra(&message.extra, config).field("role", message.role.name());
        content(&mut turn, "content", &message.parts, form, config)?;
    }
    Ok(())
}

fn content(owner: &mut Object, name: &str, parts: &[Part], form: TextForm, config: &Config) -> Result<()> {
    if let [Part { body: Body::Text(text), citations, extra, .. }] = parts
        && form == TextForm::String
        && citations.is_empty()
        && extra.is_empty()
    {
        owner.field(name, text);
        return Ok(());
    }
    let mut blocks = owner.array(name);
    parts.iter().try_for_each(|part| block(&mut blocks, part, config))
}

fn block(blocks: &mut Array, part: &Part, config: &Config) -> Result<()> {
    let mut block = blocks.object();
    block.merge_extra(&part.extra, config);
    match &part.body {
        Body::Text(text) => {
            block.field("type", "text").field("text", text).field("citations", part.own_citations(Anthropic::KIND));
        }
        Body::Reasoning(text) => {
            let replay = part.replay.as_deref().unwrap_or_default();
            match replay.strip_prefix(claude::REDACTED) {
                Some(data) => block.field("type", "redacted_thinking").field("data", data),
                None => block.field("type", "thinking").field("thinking", text).field("signature", replay),
            };
        }
        Body::Media(inner) => media(&mut block, inner, config)?,
        Body::ToolCall(call) => {
            block.field("type", "tool_use").field("id", &call.id).field("name", &call.name);
            block.field("input", call.arguments_object());
        }
        Body::ToolResult(result) => tool_result(&mut block, result, config)?,
        Body::Custom(custom) => _ = block.merge(&custom.data),
    }
    claude::cache_control(&mut block, part.cache);
    Ok(())
}

fn tool_result(block: &mut Object, result: &ToolResult, config: &Config) -> Result<()> {
    block.field("type", "tool_result").field("tool_use_id", &result.call_id);
    block.field("is_error", result.is_error.then_some(true));
    match result.output.as_slice() {
        // The vendor rejects an error with nothing in it.
        outputs if outputs.iter().all(ToolOutput::is_blank) => {
            block.field("content", result.is_error.then_some("error"));
        }
        [ToolOutput::Text(text)] => _ = block.field("content", text),
        outputs => {
            let mut content = block.array("content");
            for output in outputs.iter().filter(|output| !output.is_blank()) {
                match output {
                    ToolOutput::Text(text) => _ = content.object().field("type", "text").field("text", text),
                    ToolOutput::Media(inner) => media(&mut content.object(), inner, config)?,
                    ToolOutput::Custom(custom) => _ = content.item(Raw(&custom.data)),
                }
            }
        }
    }
    Ok(())
}

fn media(block: &mut Object, media: &Media, config: &Config) -> Result<()> {
    block.merge_extra(&media.extra, config);
    if media.family() == "image" {
        block.field("type", "image");
    } else {
        block.field("type", "document").field("title", &media.name);
    }
    let mut source = block.object("source");
    match (&media.source, media.essence()) {
        (MediaSource::Custom(custom), _) => source.merge(&custom.data),
        (MediaSource::Url(url), _) => source.field("type", "url").field("url", url),
        (
            MediaSource::Bytes(bytes),
            known @ ("image/jpeg" | "image/png" | "image/gif" | "image/webp" | "application/pdf"),
        ) => source.field("type", "base64").field("media_type", known).field("data", Base64(bytes)),
        (MediaSource::Bytes(_), other) => {
            let refusal = || format!("Anthropic reads JPEG, PNG, GIF, WebP, PDF and UTF-8 text, and not this {other}");
            let text =
                media.as_text().filter(|_| media.family() != "image").ok_or_else(|| Error::unsupported(refusal()))?;
            source.field("type", "text").field("media_type", "text/plain").field("data", text)
        }
    };
    Ok(())
}
