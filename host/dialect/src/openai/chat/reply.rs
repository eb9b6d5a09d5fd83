//! The answer, whole or in chunks.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use tolmach_core::{Body, Event, Logprob, Media, MediaSource, Part, Result};

use super::signed;
use crate::{
    logprobs,
    openai::{
        self, call_arguments,
        chunks::{Chunks, Envelope, finish_reason},
    },
    reply::{Turn, Wire},
    write::{Entries, Record, any, record},
};

const WHOLE: Envelope = Envelope { id_prefix: "chatcmpl-", object: "chat.completion" };
const CHUNK: Envelope = Envelope { object: "chat.completion.chunk", ..WHOLE };

/// The names of the tools that take one text and not JSON.
pub type FreeForm = BTreeSet<String>;

pub fn whole(turn: &mut Turn, free_form: &FreeForm, out: &mut Vec<u8>) -> Result<()> {
    turn.leave_out(is_shown);
    let finish_reason = finish_reason(turn);
    let parts = turn.parts();
    let calls = parts.iter().enumerate().filter_map(|(index, part)| {
        let Body::ToolCall(call) = &part.body else { return None };
        let is_free = free_form.contains(&call.name);
        let text = if is_free { &call.arguments } else { call_arguments(&call.arguments) };
        let id = signed::call_id(&call.id, &parts[..=index], &[]);
        Some(record! { "id": id, ..invocation(is_free, Some(&call.name), text) })
    });
    let calls = any(calls.collect::<Vec<_>>());
    let logprobs = logprobs::for_chat(turn.logprobs());
    let text = turn.answer.text();
    let reasoning = turn.answer.message.reasoning();
    let message = record! {
        "role": "assistant",
        "content": Some(&text).filter(|text| !text.is_empty() || calls.is_none()),
        "refusal": (),
        "reasoning_content"?: Some(&reasoning).filter(|text| !text.is_empty()),
        "tool_calls"?: calls,
        ..known_last(parts, false),
    };
    WHOLE.whole(turn, record! { "message": message, "finish_reason": finish_reason, "logprobs": logprobs }, out);
    Ok(())
}

pub struct Stream {
    chunks: Chunks,
    blocks: Vec<Block>,
    calls: usize,
    free_form: FreeForm,
    has_reasoned: bool,
}

#[derive(Clone, Copy)]
enum Block {
    Text,
    /// Reasoning that has had no text yet.
    NewReasoning,
    Reasoning,
    Call {
        number: usize,
        is_free: bool,
    },
    Other,
}

impl Stream {
    pub fn new(include_usage: bool, free_form: FreeForm) -> Self {
        Self { chunks: Chunks::new(CHUNK, include_usage), blocks: Vec::new(), calls: 0, free_form, has_reasoned: false }
    }

    fn call(&self, call: impl Serialize, out: &mut Vec<u8>) {
        self.chunks.delta(r#""delta":{"tool_calls":["#, &call, "]}", out);
    }

    fn reasoning(&self, text: &str, out: &mut Vec<u8>) {
        self.chunks.delta(r#""delta":{"reasoning_content":"#, text, "}", out);
    }
}

impl Wire for Stream {
    fn open(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        self.chunks.prepare(turn);
        self.chunks.delta(r#""delta":"#, &record! { "role": "assistant", "content": "" }, "", out);
    }

    fn start(&mut self, turn: &Turn, index: usize, upcoming: &[Event], out: &mut Vec<u8>) {
        self.chunks.prepare(turn);
        let block = match &turn.parts()[index].body {
            Body::Text(_) => Block::Text,
            Body::Reasoning(_) => Block::NewReasoning,
            Body::ToolCall(call) => {
                let id = signed::call_id(&call.id, turn.parts(), upcoming);
                let is_free = self.free_form.contains(&call.name);
                self.call(record! { "index": self.calls, "id": id, ..invocation(is_free, Some(&call.name), "") }, out);
                self.calls += 1;
                Block::Call { number: self.calls - 1, is_free }
            }
            _ => Block::Other,
        };
        self.blocks.push(block);
    }

    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {
        match self.blocks.get(index) {
            Some(Block::Text) => self.chunks.delta(r#""delta":{"content":"#, text, "}", out),
            Some(Block::Reasoning) => self.reasoning(text, out),
            Some(Block::NewReasoning) => {
                let gap = if self.has_reasoned { "\n\n" } else { "" };
                self.reasoning(&format!("{gap}{text}"), out);
                self.blocks[index] = Block::Reasoning;
                self.has_reasoned = true;
            }
            Some(Block::Call { number, is_free }) => {
                self.call(record! { "index": number, ..invocation(*is_free, None, text) }, out);
            }
            Some(Block::Other) | None => {}
        }
    }

    fn text_with_logprobs(&mut self, _: usize, text: &str, tokens: &[Logprob], out: &mut Vec<u8>) {
        let choice = record! { "delta": record! { "content": text }, "logprobs": logprobs::for_chat(tokens) };
        self.chunks.choice(choice, out);
    }

    fn end(&mut self, turn: &mut Turn, index: usize, out: &mut Vec<u8>) {
        if let Some(Part { body: Body::ToolCall(call), .. }) = turn.parts().get(index)
            && call.arguments.is_empty()
            && !self.free_form.contains(&call.name)
        {
            self.text(index, call_arguments(""), out);
        }
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        turn.leave_out(is_shown);
        let finish_reason = finish_reason(turn);
        let choice = record! { "delta": known_last(turn.parts(), true), "finish_reason": finish_reason, "logprobs"?: logprobs::for_chat(&turn.answer.logprobs) };
        self.chunks.finish(turn, choice, out);
        Ok(())
    }
}

/// A call, or with no name a further piece of one.
fn invocation<'a>(is_free: bool, name: Option<&'a String>, text: &'a str) -> Record<impl Entries> {
    record! {
        "type"?: name.map(|_| if is_free { "custom" } else { "function" }),
        "function"?: (!is_free).then_some(record! { "name"?: name, "arguments": text }),
        "custom"?: is_free.then_some(record! { "name"?: name, "input": text }),
    }
}

/// The fields of a message that are sent once, when it is complete. SDKs join pieces of a list in different ways.
fn known_last(parts: &[Part], streamed: bool) -> Record<impl Entries> {
    // Python's SDK wants an index on each item of a list in a chunk.
    let place = move |index: usize| streamed.then_some(index);
    let details = signed::details(parts)
        .map(|seal| [record! { "type": "reasoning.encrypted", "data": seal, "format": "tolmach-v1", "index": 0 }]);
    let images = parts.iter().filter_map(image_url).enumerate().map(|(index, url)| {
        record! { "type": "image_url", "image_url": record! { "url": url }, "index"?: place(index) }
    });
    let annotations = openai::url_citations(parts).into_iter().enumerate().map(|(index, citation)| {
        record! { "type": "url_citation", "url_citation": citation, "index"?: place(index) }
    });
    record! {
        "reasoning_details"?: details,
        "images"?: any(images.collect::<Vec<_>>()),
        "annotations"?: any(annotations.collect::<Vec<_>>()),
    }
}

fn image_url(part: &Part) -> Option<String> {
    let Media { media_type, source, .. } = image(part)?;
    match source {
        MediaSource::Bytes(bytes) => Some(format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))),
        MediaSource::Url(url) => Some(url.clone()),
        _ => None,
    }
}

fn image(part: &Part) -> Option<&Media> {
    let Body::Media(media) = &part.body else { return None };
    (media.media_type.starts_with("image/") && openai::has_bytes_or_url(media)).then_some(media)
}

fn is_shown(part: &Part) -> bool {
    matches!(part.body, Body::Text(_) | Body::Reasoning(_) | Body::ToolCall(_)) || image(part).is_some()
}
