//! Output items as blocks, one for each.
//!
//! An item can come three times: in deltas, in `output_item.done` and in the finished response. Servers skip any of
//! these, so each adds only what the earlier ones left out.

use tolmach_sdk::{
    Adapter, BlockKind, Citation, Custom, Error, Events, Result, Span,
    json::{self, RawValue, Str},
    openai,
};

use super::wire::{Annotation, Call, Event, Head, Message, Reasoning};
use crate::{ITEM, Responses, replay::ItemReplay};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Message,
    Reasoning,
    Call,
    /// Such as a tool that the vendor runs.
    Other,
}

#[derive(Default)]
pub struct Items {
    /// Whether the model has refused.
    pub refused: bool,
    stored: bool,
    provider_type: String,
    open: Vec<Item>,
    /// How many items of each kind have begun.
    begun: [u32; 4],
    /// Whether reasoning has come that can be sent back.
    reasoned: bool,
}

struct Item {
    kind: Kind,
    id: String,
    index: Option<u32>,
    /// Its block's key.
    key: (u32, u32),
    has_text: bool,
    summary_index: Option<u32>,
}

impl Kind {
    fn of(head: &Head) -> Self {
        match &*head.kind {
            "message" => Self::Message,
            "reasoning" => Self::Reasoning,
            "function_call" => Self::Call,
            _ => Self::Other,
        }
    }
}

impl Items {
    pub fn new(stored: bool, provider_type: String) -> Self {
        Self { stored, provider_type, ..Self::default() }
    }

    pub fn added(&mut self, text: &str, index: Option<u32>, out: &mut Events) -> Result<()> {
        let head: Head = json::parse(text)?;
        let item = self.begin(Kind::of(&head), head.id.as_deref(), index);
        match item.kind {
            Kind::Message => {}
            // An open reasoning block tells the host that silence is thinking.
            Kind::Reasoning => {
                out.open(item.key, BlockKind::Reasoning);
            }
            Kind::Call => {
                let call: Call = json::parse(text)?;
                if let Some(name) = call.name.filter(|name| !name.is_empty()) {
                    out.open(item.key, BlockKind::tool_call(call.call_id.as_deref(), &name));
                }
            }
            Kind::Other => out.progress(None, Some(head.kind.into())),
        }
        self.open.push(item);
        Ok(())
    }

    pub fn delta(&mut self, kind: Kind, event: &Event, out: &mut Events) -> Result<()> {
        let text: Str = json::parse(event.delta.map_or("\"\"", RawValue::get))?;
        if text.is_empty() {
            return Ok(());
        }
        let id = event.item_id.as_deref();
        let index = event.output_index;
        let place = self.find(kind, id, index).unwrap_or_else(|| {
            let item = self.begin(kind, id, index);
            self.open.push(item);
            self.open.len() - 1
        });
        let item = &mut self.open[place];
        match kind {
            Kind::Message => _ = out.ensure(item.key, BlockKind::Text),
            Kind::Reasoning => _ = out.ensure(item.key, BlockKind::Reasoning),
            // A call with no name so far waits for its end, which has the arguments too.
            _ if !out.is_open(item.key) => return Ok(()),
            _ => {}
        }
        if item.has_text && item.summary_index != event.summary_index {
            out.append(item.key, "\n\n")?;
        }
        item.has_text = true;
        item.summary_index = event.summary_index;
        write_logprobs(event.logprobs, out);
        out.append(item.key, &text)
    }

    pub fn done(&mut self, text: &str, index: Option<u32>, out: &mut Events) -> Result<()> {
        let head: Head = json::parse(text)?;
        let kind = Kind::of(&head);
        let id = head.id.as_deref();
        let item = match self.find(kind, id, index) {
            Some(place) => self.open.remove(place),
            None => self.begin(kind, id, index),
        };
        self.end(&item, id, text, out)
    }

    /// Takes the finished response's items. Their ids and places may differ from the stream's, so they are matched by
    /// their order among their kind.
    pub fn settle(&mut self, output: &[&RawValue], out: &mut Events) -> Result<()> {
        if self.open.is_empty() && output.len() <= self.begun.iter().sum::<u32>() as usize {
            return Ok(());
        }
        let mut listed = [0; 4];
        for text in output.iter().map(|item| item.get()) {
            let head: Head = json::parse(text)?;
            let kind = Kind::of(&head);
            let id = head.id.as_deref();
            let ordinal = listed[kind as usize];
            listed[kind as usize] += 1;
            let item = match self.open.iter().position(|item| item.key == (kind as u32, ordinal)) {
                Some(place) => self.open.remove(place),
                None if ordinal < self.begun[kind as usize] => continue,
                None => self.begin(kind, id, None),
            };
            self.end(&item, id, text, out)?;
        }
        if self.open.iter().any(|item| item.kind == Kind::Call && !out.is_open(item.key)) {
            return Err(nameless());
        }
        Ok(())
    }

    fn begin(&mut self, kind: Kind, id: Option<&str>, index: Option<u32>) -> Item {
        let key = (kind as u32, self.begun[kind as usize]);
        self.begun[kind as usize] += 1;
        Item { kind, id: id.unwrap_or_default().into(), index, key, has_text: false, summary_index: None }
    }

    /// Some servers give no indexes, some give all items the same one, and some change the ids as they go.
    fn find(&self, kind: Kind, id: Option<&str>, index: Option<u32>) -> Option<usize> {
        let last = |fits: &dyn Fn(&Item) -> bool| self.open.iter().rposition(|item| item.kind == kind && fits(item));
        let same_id = |item: &Item| Some(&*item.id) == id;
        last(&|item| same_id(item) && item.index == index)
            .or_else(|| last(&same_id))
            .or_else(|| last(&|item| index.is_none() || item.index.is_none() || item.index == index))
    }

    fn end(&mut self, item: &Item, id: Option<&str>, text: &str, out: &mut Events) -> Result<()> {
        match item.kind {
            Kind::Message => self.end_message(item, id, json::parse(text)?, out)?,
            Kind::Reasoning => self.end_reasoning(item, text, out)?,
            Kind::Call => self.end_call(item, id, json::parse(text)?, out)?,
            Kind::Other => out.block(BlockKind::Custom(Custom { kind: ITEM.into(), data: text.into() }), "", None),
        }
        out.close(item.key);
        Ok(())
    }

    fn end_message(&mut self, item: &Item, id: Option<&str>, message: Message, out: &mut Events) -> Result<()> {
        let mut citations = Vec::new();
        let mut before = 0;
        for piece in message.content.into_iter().flatten() {
            self.refused |= piece.refusal.as_ref().is_some_and(|refusal| !refusal.is_empty());
            citations.extend(piece.annotations.into_iter().flatten().map(|it| citation(it, before)));
            let said = piece.text.as_deref().or(piece.refusal.as_deref()).unwrap_or_default();
            before = Span::all_of(said).after(before).end;
            let mut texts = [piece.text, piece.refusal].into_iter().flatten();
            if let Some(text) = texts.find(|text| !item.has_text && !text.is_empty()) {
                out.ensure(item.key, BlockKind::Text);
                write_logprobs(piece.logprobs, out);
                out.append(item.key, &text)?;
            }
        }
        if let Ok(end) = out.ending(item.key) {
            let id = id.filter(|_| self.reasoned || !citations.is_empty()).map(Into::into);
            let phase = message.phase.and_then(|phase| json::parse(phase.get()).ok());
            end.replay = ItemReplay { id, after_reasoning: self.reasoned, phase }.write();
            end.citations = citations;
            end.extra.extend(self.extra("phase", message.phase));
        }
        Ok(())
    }

    fn end_reasoning(&mut self, item: &Item, text: &str, out: &mut Events) -> Result<()> {
        let reasoning: Reasoning = json::parse(text)?;
        let summary = reasoning.summary.unwrap_or_default();
        let content = reasoning.content.unwrap_or_default();
        let end = out.ensure(item.key, BlockKind::Reasoning);
        // Otherwise the item is only an id, which the vendor has not kept.
        if self.stored || reasoning.encrypted_content.is_some() || !content.is_empty() {
            // OpenAI refuses a `status` on reasoning that is sent back, and requires a `summary`.
            end.replay = Some(json::object(|replay| {
                replay.merge(r#"{"status":null}"#).merge(text).merge(r#"{"summary":[]}"#);
            }));
            self.reasoned = true;
        }
        if item.has_text {
            return Ok(());
        }
        let texts: Vec<_> = content.iter().chain(&summary).filter_map(|piece| piece.text.as_deref()).collect();
        out.append(item.key, &texts.join("\n\n"))
    }

    fn end_call(&self, item: &Item, id: Option<&str>, call: Call, out: &mut Events) -> Result<()> {
        if !out.is_open(item.key) {
            out.open(item.key, BlockKind::tool_call(call.call_id.as_deref(), &call.name.ok_or_else(nameless)?));
        }
        let end = out.ending(item.key)?;
        let id = id.filter(|_| self.reasoned).map(Into::into);
        end.replay = ItemReplay { id, after_reasoning: true, phase: None }.write();
        end.extra.extend(self.extra("namespace", call.namespace));
        if item.has_text { Ok(()) } else { out.append(item.key, &call.arguments.unwrap_or_default()) }
    }

    /// A field of an item that any account and model can take back, in the form that requests merge in.
    fn extra(&self, name: &str, value: Option<&RawValue>) -> Option<(String, String)> {
        value.map(|value| (self.provider_type.clone(), json::object(|fields| _ = fields.field(name, value))))
    }
}

fn write_logprobs(logprobs: Option<&RawValue>, out: &mut Events) {
    // Every delta has the list, asked for or not.
    if let Some(logprobs) = logprobs.filter(|list| list.get() != "[]") {
        out.logprobs(&openai::logprobs(logprobs));
    }
}

/// `before` counts the characters of the message's earlier pieces.
fn citation(annotation: &RawValue, before: u32) -> Citation {
    let Annotation { url, title, filename, start_index, end_index } = json::parse(annotation.get()).unwrap_or_default();
    let extra = vec![(Responses::KIND.into(), annotation.get().into())];
    let span = start_index.zip(end_index).map(|(start, end)| Span { start, end }.after(before));
    Citation { url, title: title.or(filename), quote: None, extra }.with_span(span)
}

fn nameless() -> Error {
    Error::bad_response("the vendor sent a tool call with no name")
}
