//! The blocks of an answer.

use std::collections::BTreeMap;

use tolmach_sdk::{json::RawValue, *};

use super::wire::{self, BlockDelta};
use crate::{Anthropic, BLOCK};

pub struct Blocks {
    provider_type: String,
    /// A prefill that the first text may repeat.
    echo: Option<String>,
    /// The vendor's own blocks, and calls that are kept back. They go out whole when they stop.
    held: BTreeMap<u32, Held>,
    /// Calls that have had no arguments yet. The vendor streams nothing for `{}`.
    bare_calls: Vec<u32>,
    /// Calls that have begun to go out, and have not ended.
    open_calls: Vec<u32>,
    pub holds_calls: bool,
}

struct Held {
    block: String,
    input: String,
    is_call: bool,
}

impl Blocks {
    pub fn new(provider_type: String, echo: Option<String>) -> Self {
        Self {
            provider_type,
            echo,
            held: BTreeMap::new(),
            bare_calls: Vec::new(),
            open_calls: Vec::new(),
            holds_calls: false,
        }
    }

    pub fn start(&mut self, index: u32, raw: &RawValue, out: &mut Events) -> Result<()> {
        self.stop(index, out)?;
        let read = || json::parse::<wire::Block>(raw.get());
        match &*json::parse::<wire::Typed>(raw.get())?.kind {
            "text" => {
                let block = read()?;
                out.open(index, BlockKind::Text).citations =
                    block.citations.into_iter().flatten().map(citation).collect();
                let text = block.text.unwrap_or_default();
                out.append(index, self.echo.take().and_then(|echo| text.strip_prefix(&echo)).unwrap_or(&text))?;
            }
            "thinking" => {
                let block = read()?;
                out.open(index, BlockKind::Reasoning).replay = Some(block.signature.unwrap_or_default());
                out.append(index, &block.text.unwrap_or_default())?;
            }
            "redacted_thinking" => {
                out.open(index, BlockKind::Reasoning).replay = Some([claude::REDACTED, &read()?.data].concat());
            }
            "tool_use" if !self.holds_calls => self.start_call(index, read()?, out)?,
            kind => {
                self.held
                    .insert(index, Held { block: raw.get().into(), input: String::new(), is_call: kind == "tool_use" });
            }
        }
        Ok(())
    }

    pub fn delta(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        let BlockDelta { index, delta } = frame.json::<BlockDelta<wire::Delta>>()?;
        if let Some(held) = self.held.get_mut(&index) {
            return held.add(delta.partial_json.as_deref(), frame);
        }
        match delta.kind {
            "text_delta" => out.append(index, &delta.text.unwrap_or_default())?,
            "thinking_delta" => out.append(index, &delta.thinking.unwrap_or_default())?,
            "input_json_delta" => self.add_arguments(index, &delta.partial_json.unwrap_or_default(), out)?,
            "signature_delta" => {
                out.ending(index)?.replay.get_or_insert_default().push_str(&delta.signature.unwrap_or_default());
            }
            "citations_delta" => out.ending(index)?.citations.extend(delta.citation.map(citation)),
            _ => {}
        }
        Ok(())
    }

    pub fn stop(&mut self, index: u32, out: &mut Events) -> Result<()> {
        match self.held.remove(&index) {
            Some(held) if held.is_call => {
                self.start_call(index, json::parse(&held.block)?, out)?;
                self.add_arguments(index, &held.input, out)?;
            }
            Some(held) => out.block(BlockKind::Custom(Custom { kind: BLOCK.into(), data: held.finish() }), "", None),
            None => {}
        }
        self.open_calls.retain(|&call| call != index);
        if self.bare_calls.extract_if(.., |call| *call == index).count() > 0 {
            out.append(index, "{}")?;
        }
        out.close(index);
        Ok(())
    }

    /// Ends a block that the vendor has left out of its answer.
    pub fn abandon(&mut self, index: u32, out: &mut Events) -> Result<()> {
        if self.open_calls.contains(&index) {
            // It can't be taken back, and only a failure keeps the caller from running it.
            return Err(Error::bad_response("the vendor abandoned a tool call").vendor_code("incomplete"));
        }
        if self.held.remove(&index).is_some() {
            out.warn("vendor-notice", "the model abandoned a tool call, which was left out");
        } else if let Ok(end) = out.ending(index) {
            end.replay = None;
            out.close(index);
            out.warn("vendor-notice", "the model abandoned some text or reasoning, which had already been passed on");
        }
        Ok(())
    }

    pub fn stop_all(&mut self, out: &mut Events) -> Result<()> {
        let waiting: Vec<_> = self.held.keys().chain(&self.bare_calls).copied().collect();
        waiting.into_iter().try_for_each(|index| self.stop(index, out))
    }

    fn add_arguments(&mut self, index: u32, arguments: &str, out: &mut Events) -> Result<()> {
        self.bare_calls.retain(|&call| call != index || arguments.is_empty());
        out.append(index, arguments)
    }

    fn start_call(&mut self, index: u32, block: wire::Block, out: &mut Events) -> Result<()> {
        self.open_calls.push(index);
        let end = out.open(index, BlockKind::tool_call(block.id.as_deref(), &block.name));
        // A call that the vendor's code made has to say so when it goes back.
        let is_direct =
            |caller: &RawValue| json::parse(caller.get()).is_ok_and(|it: wire::Typed| &*it.kind == "direct");
        let caller = block.caller.filter(|caller| !is_direct(caller));
        if caller.is_some() || block.toolset_name.is_some() {
            let fields = json::object(|it| _ = it.field("caller", caller).field("toolset_name", block.toolset_name));
            end.extra.push((self.provider_type.clone(), fields));
        }
        match block.input.filter(|input| json::fields(input.get()).is_some_and(|fields| !fields.is_empty())) {
            Some(input) => out.append(index, input.get())?,
            None => self.bare_calls.push(index),
        }
        Ok(())
    }
}

impl Held {
    /// A delta is more of the block's input, or else some of its fields, as for a compaction.
    fn add(&mut self, input: Option<&str>, frame: Frame) -> Result<()> {
        match input {
            Some(input) => self.input.push_str(input),
            None => {
                let fields = json::retain(frame.json::<BlockDelta<&RawValue>>()?.delta.get(), |name| name != "type");
                self.block = json::object(|block| _ = block.merge(&fields).merge(&self.block));
            }
        }
        Ok(())
    }

    /// An input that was cut short is left out, since the block must stay JSON.
    fn finish(self) -> String {
        let Ok(input) = json::parse::<&RawValue>(&self.input) else { return self.block };
        let fields = json::fields(&self.block).unwrap_or_default();
        json::object(|block| {
            block.fields(fields.into_iter().filter(|(name, _)| &**name != "input"));
            block.field("input", input);
        })
    }
}

fn citation(raw: &RawValue) -> Citation {
    // The vendor rejects the `file_id` of its own citations.
    let extra = vec![(Anthropic::KIND.into(), json::retain(raw.get(), |name| name != "file_id"))];
    let read: wire::Citation = json::parse(raw.get()).unwrap_or_default();
    let url = read.url.or(read.source.filter(|source| source.contains("://")));
    Citation { url, title: read.title.or(read.document_title), quote: read.cited_text, extra }
}
