//! The blocks of an answer. Text and reasoning have no start, and some models give both one index.

use std::collections::BTreeMap;

use tolmach_sdk::{
    json::{Raw, RawValue, Str},
    *,
};

use super::wire::{self, Piece};
use crate::{BLOCK, Bedrock};

/// The second half of a block's key.
const TEXT: u32 = 0;
const REASONING: u32 = 1;
const CALL: u32 = 2;
const IMAGE: u32 = 3;

/// What can go out only when its block stops.
#[derive(Default)]
pub struct Blocks(BTreeMap<u32, Held>);

enum Held {
    /// A call of the caller's that has had no arguments yet. The vendor may stream nothing for `{}`.
    BareCall,
    VendorCall {
        start: String,
        input: String,
    },
    VendorResult {
        start: String,
        content: Vec<Box<RawValue>>,
    },
    /// Each delta is base64 by itself, so the pieces join only as bytes.
    Redacted(Vec<u8>),
}

impl Blocks {
    pub fn whole(&mut self, raw: &RawValue, out: &mut Events) -> Result<()> {
        let piece: Piece = json::parse(raw.get())?;
        let is_text = piece.text.is_some() || piece.reasoning_content.is_some() || piece.citations_content.is_some();
        if let Some(call) = piece.tool_use.as_ref().filter(|call| !call.is_vendors()) {
            let kind = BlockKind::tool_call(call.tool_use_id.as_deref(), call.name.as_deref().unwrap_or_default());
            out.block(kind, call.input.map_or("{}", RawValue::get), None);
        } else if is_text || piece.image.is_some() {
            self.add(0, piece, out)?;
            self.stop(0, out)?;
        } else {
            keep(raw.get().into(), out);
        }
        Ok(())
    }

    pub fn add(&mut self, index: u32, piece: Piece, out: &mut Events) -> Result<()> {
        if let Some(reasoning) = piece.reasoning_content {
            self.reason(index, reasoning, out)?;
        }
        say(index, piece.text.as_deref().unwrap_or_default(), piece.citation, out)?;
        if let Some(cited) = piece.citations_content {
            say(index, &cited.content.into_iter().map(|words| words.text).collect::<String>(), cited.citations, out)?;
        }
        if let Some(call) = piece.tool_use {
            self.call(index, call, out)?;
        }
        if let Some(result) = piece.tool_result {
            if let Some(Held::VendorResult { content, .. }) = self.0.get_mut(&index) {
                content.extend(json::parse::<Vec<_>>(result.get())?);
            } else {
                self.0.insert(index, Held::VendorResult { start: result.get().into(), content: Vec::new() });
            }
        }
        if let Some(image) = piece.image {
            let media_type = image.format.and_then(|format| media::type_of_format(&format)).unwrap_or("image/*");
            out.ensure((index, IMAGE), BlockKind::media(media_type));
            let base64 = image.source.and_then(|source| source.bytes).unwrap_or_default();
            out.append_bytes((index, IMAGE), media::decode_base64(&base64)?)?;
        }
        Ok(())
    }

    pub fn stop(&mut self, index: u32, out: &mut Events) -> Result<()> {
        let block = |name, start: &str, field, value: &str| {
            json::object(|block| _ = block.object(name).merge(start).field(field, Raw(value)))
        };
        match self.0.remove(&index) {
            None => {}
            Some(Held::BareCall) => out.append((index, CALL), "{}")?,
            Some(Held::VendorCall { start, input }) => {
                keep(block("toolUse", &start, "input", json::parse(&input).map_or("{}", RawValue::get)), out);
            }
            Some(Held::VendorResult { start, content }) => {
                keep(block("toolResult", &start, "content", &json::to_string(content)), out);
            }
            Some(Held::Redacted(bytes)) => {
                out.ending((index, REASONING))?.replay =
                    Some([claude::REDACTED, &media::encode_base64(&bytes)].concat());
            }
        }
        [REASONING, TEXT, CALL, IMAGE].into_iter().for_each(|kind| out.close((index, kind)));
        Ok(())
    }

    pub fn stop_all(&mut self, out: &mut Events) -> Result<()> {
        while let Some(&index) = self.0.keys().next() {
            self.stop(index, out)?;
        }
        Ok(())
    }

    fn reason(&mut self, index: u32, reasoning: wire::Reasoning, out: &mut Events) -> Result<()> {
        if let Some(inner) = reasoning.reasoning_text {
            return self.reason(index, *inner, out);
        }
        let end = out.ensure((index, REASONING), BlockKind::Reasoning);
        if let Some(signature) = reasoning.signature.filter(|signature| !signature.is_empty()) {
            end.replay.get_or_insert_default().push_str(&signature);
        }
        if let Some(base64) = reasoning.redacted_content
            && let Held::Redacted(bytes) = self.0.entry(index).or_insert(Held::Redacted(Vec::new()))
        {
            bytes.extend(media::decode_base64(&base64)?);
        }
        out.append((index, REASONING), &reasoning.text.unwrap_or_default())
    }

    fn call(&mut self, index: u32, call: wire::ToolUse, out: &mut Events) -> Result<()> {
        if let Some(name) = call.name.as_deref() {
            self.stop(index, out)?;
            let id = call.tool_use_id.as_deref();
            if call.is_vendors() {
                let start = json::object(|it| {
                    it.field("toolUseId", id).field("name", name).field("type", call.kind.as_deref());
                });
                self.0.insert(index, Held::VendorCall { start, input: String::new() });
            } else {
                out.open((index, CALL), BlockKind::tool_call(id, name));
                self.0.insert(index, Held::BareCall);
            }
        }
        let more: Str = call.input.map_or(Ok(Str::default()), |input| json::parse(input.get()))?;
        match self.0.get_mut(&index) {
            _ if more.is_empty() => {}
            Some(Held::VendorCall { input, .. }) => input.push_str(&more),
            _ => {
                self.0.remove(&index);
                out.append((index, CALL), &more)?;
            }
        }
        Ok(())
    }
}

/// Some models send empty text before their reasoning, which must not start a block.
fn say<'a>(index: u32, text: &str, citations: impl IntoIterator<Item = &'a RawValue>, out: &mut Events) -> Result<()> {
    for raw in citations {
        out.ensure((index, TEXT), BlockKind::Text).citations.push(citation(raw));
    }
    if text.is_empty() {
        return Ok(());
    }
    out.ensure((index, TEXT), BlockKind::Text);
    out.append((index, TEXT), text)
}

fn keep(block: String, out: &mut Events) {
    out.block(BlockKind::Custom(Custom { kind: BLOCK.into(), data: block }), "", None);
}

fn citation(raw: &RawValue) -> Citation {
    let read: wire::Citation = json::parse(raw.get()).unwrap_or_default();
    let quote: String = read.source_content.into_iter().map(|words| words.text).collect();
    Citation {
        url: read.location.web.and_then(|web| web.url).or(read.source.filter(|source| source.contains("://"))),
        title: read.title,
        quote: Some(quote).filter(|quote| !quote.is_empty()),
        extra: vec![(Bedrock::KIND.into(), raw.get().into())],
    }
}
