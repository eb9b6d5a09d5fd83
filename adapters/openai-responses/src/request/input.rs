//! The conversation, as this wire's flat list of items.

use tolmach_sdk::{
    Adapter, Body, CacheHint, Config, Error, Events, Media, MediaSource, Message, Part, Result, Role, ToolOutput,
    ToolResult,
    json::{self, Array, Joined, Object, Raw},
    openai,
};

use crate::{Responses, replay::ItemReplay};

pub fn write(mut input: Array, messages: &[Message], config: &Config, out: &mut Events) -> Result<()> {
    let has_hints = messages.iter().flat_map(|message| &message.parts).any(|part| part.cache.is_some());
    messages.iter().try_for_each(|message| match message.role {
        Role::Assistant => write_answer(&mut input, message, config, out),
        Role::User | Role::System => write_speaker(&mut input, message, has_hints, config),
    })
}

/// Results go first, since they answer the turn before.
fn write_speaker(input: &mut Array, message: &Message, has_hints: bool, config: &Config) -> Result<()> {
    for part in &message.parts {
        match &part.body {
            Body::ToolResult(result) => {
                let mut item = input.object();
                write_result(item.merge_extra(&part.extra, config), result, part.cache, has_hints, config)?;
            }
            Body::Custom(item) => _ = input.item(Raw(&item.data)),
            Body::Text(_) | Body::Media(_) => {}
            Body::Reasoning(_) | Body::ToolCall(_) => {
                return Err(Error::invalid_request("reasoning and tool calls must be in an assistant message"));
            }
        }
    }
    let mut said = message.parts.iter().filter(|part| matches!(part.body, Body::Text(_) | Body::Media(_))).peekable();
    if said.peek().is_none() {
        return Ok(());
    }
    let mut item = input.object();
    item.merge_extra(&message.extra, config).field("type", "message").field("role", message.role.name());
    let mut content = item.array("content");
    said.try_for_each(|part| {
        let mut object = content.object();
        write_breakpoint(object.merge_extra(&part.extra, config), part.cache);
        if let Body::Media(media) = &part.body {
            return write_media(&mut object, media, config);
        }
        object.field("type", "input_text").field("text", part.text());
        Ok(())
    })
}

/// Only a list can carry a hint, and a result must not change its form when a hint moves on.
fn write_result(
    item: &mut Object,
    result: &ToolResult,
    hint: Option<CacheHint>,
    has_hints: bool,
    config: &Config,
) -> Result<()> {
    item.field("type", "function_call_output").field("call_id", &result.call_id);
    if result.output.iter().all(|output| matches!(output, ToolOutput::Text(_))) {
        let text = Joined(result.error_mark().into_iter().chain(result.texts()), "\n");
        if has_hints && result.has_text() {
            write_breakpoint(item.array("output").object().field("type", "input_text").field("text", text), hint);
        } else {
            item.field("output", text);
        }
        return Ok(());
    }
    let mut list = item.array("output");
    let mark = result.error_mark().map(|mark| ToolOutput::Text(mark.into()));
    let mut outputs = mark.iter().chain(&result.output).peekable();
    while let Some(output) = outputs.next() {
        let mut object = list.object();
        match output {
            ToolOutput::Text(text) => _ = object.field("type", "input_text").field("text", text),
            ToolOutput::Media(media) => write_media(&mut object, media, config)?,
            ToolOutput::Custom(custom) => _ = object.merge(&custom.data),
        }
        write_breakpoint(&mut object, hint.filter(|_| outputs.peek().is_none()));
    }
    Ok(())
}

fn write_breakpoint(part: &mut Object, hint: Option<CacheHint>) {
    if hint.is_some() {
        part.object("prompt_cache_breakpoint").field("mode", "explicit");
    }
}

fn write_media(part: &mut Object, media: &Media, config: &Config) -> Result<()> {
    part.merge_extra(&media.extra, config);
    if let Some(text) = media.as_text() {
        let text = Joined(media.name.as_deref().into_iter().chain([text]), ":\n\n");
        part.field("type", "input_text").field("text", text);
        return Ok(());
    }
    if let MediaSource::Custom(file) = &media.source {
        part.merge(&file.data);
    }
    let uploaded = matches!(media.source, MediaSource::Bytes(_));
    let url_field = match media.family() {
        family @ ("audio" | "video") => return Err(Error::unsupported(format!("this wire takes no {family}"))),
        "image" => {
            part.field("type", "input_image").field("detail", "auto");
            "image_url"
        }
        _ => {
            part.field("type", "input_file").field("filename", uploaded.then(|| media.file_name()));
            if uploaded { "file_data" } else { "file_url" }
        }
    };
    openai::write_url(part, url_field, media);
    Ok(())
}

fn write_answer(input: &mut Array, message: &Message, config: &Config, out: &mut Events) -> Result<()> {
    // The vendor refuses reasoning that led to nothing, as when the output limit cut it off.
    let led_on = message.parts.iter().any(|part| match &part.body {
        Body::Text(text) => !text.is_empty(),
        body => matches!(body, Body::ToolCall(_) | Body::Custom(_)),
    });
    let mut reasoning_sent = false;
    for part in &message.parts {
        match &part.body {
            // A replay may have been through a client's hands, so it is checked.
            Body::Reasoning(text) => match part.replay.as_ref().filter(|item| led_on && json::fields(item).is_some()) {
                Some(item) => {
                    input.object().merge(item);
                    reasoning_sent = true;
                }
                None if text.is_empty() => {}
                None => out.warn("dropped-history", "reasoning that this vendor can't take back was left out"),
            },
            Body::Text(text) if text.is_empty() => {}
            Body::Text(text) => {
                let mut item = input.object();
                item.merge_extra(&part.extra, config).merge_extra(&message.extra, config);
                write_said(&mut item, text, part, ItemReplay::of(part, reasoning_sent));
            }
            Body::ToolCall(call) => {
                let arguments = if call.arguments.trim_ascii().is_empty() { "{}" } else { &call.arguments };
                input
                    .object()
                    .merge_extra(&part.extra, config)
                    .field("type", "function_call")
                    .field("id", ItemReplay::of(part, reasoning_sent).id)
                    .field("call_id", &call.id)
                    .field("name", &call.name)
                    .field("arguments", arguments);
            }
            Body::Custom(item) => _ = input.item(Raw(&item.data)),
            Body::Media(_) => out.warn("dropped-history", "this wire can't send back media that a model made"),
            Body::ToolResult(_) => return Err(Error::invalid_request("a tool result must be in a user message")),
        }
    }
    Ok(())
}

/// Only the vendor's own message, which has an id, can hold annotations.
fn write_said(item: &mut Object, text: &str, part: &Part, replay: ItemReplay) {
    item.field("type", "message").field("role", "assistant").field("phase", replay.phase);
    if replay.id.is_none() {
        item.field("content", text);
        return;
    }
    let mut content = item.field("id", replay.id).field("status", "completed").array("content");
    let mut output = content.object();
    let mut annotations = output.field("type", "output_text").field("text", text).array("annotations");
    for annotation in part.own_citations(Responses::KIND) {
        annotations.item(annotation);
    }
}
