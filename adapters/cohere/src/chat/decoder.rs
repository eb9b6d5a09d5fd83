//! From an answer to events. A whole answer takes the steps that its stream would.

use std::collections::BTreeSet;

use tolmach_sdk::{json::RawValue, *};

use super::wire::{Call, Cited, Content, Delta, End, Logprobs, Source, StreamEvent, Whole};
use crate::usage;

/// Contents and calls are each numbered from 0, so a block's key has its kind too.
const TEXT: u32 = 0;
const THINKING: u32 = 1;
const CALL: u32 = 2;
const PLAN: Key = Key::Index(3, 0);

#[derive(Default)]
pub struct ChatDecoder {
    /// The latest block of each kind, for a citation that doesn't say which it is about.
    last_text: u32,
    last_thinking: u32,
    /// The open calls that have had no arguments.
    bare_calls: BTreeSet<u32>,
}

impl Decoder for ChatDecoder {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        if frame.data == "[DONE]" {
            return out.done();
        }
        let event: StreamEvent = frame.json()?;
        let index = event.index.unwrap_or(0);
        let delta = event.delta.map_or("{}", RawValue::get);
        match &*event.kind {
            "message-start" => out.start(None, event.id.as_deref()),
            "content-start" | "content-delta" | "tool-plan-delta" | "tool-call-start" | "tool-call-delta"
            | "citation-start" => {
                let Delta { message } = json::parse(delta)?;
                logprobs(event.logprobs, out);
                plan(message.tool_plan.as_deref(), out)?;
                message.content.map_or(Ok(()), |content| self.content(index, content, out))?;
                message.tool_calls.map_or(Ok(()), |call| self.call(index, call, out))?;
                message.citations.map_or(Ok(()), |citation| self.cite(citation, out))?;
            }
            // A text stays open for citations that follow it.
            "content-end" => out.close((THINKING, index)),
            "tool-call-end" => self.end_call(index, out)?,
            "message-end" => {
                end(json::parse(delta)?, out)?;
                out.done()?;
            }
            _ => VendorError::check(frame.data)?,
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        let Whole { id, message, finish_reason, usage, logprobs: tokens } = json::parse(body)?;
        out.start(None, id.as_deref());
        // An answer that failed gives no content, so that another provider can be tried.
        end(End { finish_reason: Some(finish_reason), error: None, usage }, out)?;
        logprobs(tokens.into_iter().flatten(), out);
        plan(message.tool_plan.as_deref(), out)?;
        for (index, content) in (0..).zip(message.content.into_iter().flatten()) {
            self.content(index, content, out)?;
        }
        for citation in message.citations.into_iter().flatten() {
            self.cite(citation, out)?;
        }
        for (index, call) in (0..).zip(message.tool_calls.into_iter().flatten()) {
            self.call(index, call, out)?;
            self.end_call(index, out)?;
        }
        Ok(())
    }
}

impl ChatDecoder {
    fn content(&mut self, index: u32, content: Content, out: &mut Events) -> Result<()> {
        if let Some(thinking) = content.thinking.filter(|thinking| !thinking.is_empty()) {
            self.last_thinking = index;
            out.ensure((THINKING, index), BlockKind::Reasoning);
            out.append((THINKING, index), &thinking)?;
        }
        if let Some(text) = content.text.filter(|text| !text.is_empty()) {
            self.last_text = index;
            out.ensure((TEXT, index), BlockKind::Text);
            out.append((TEXT, index), &text)?;
        }
        Ok(())
    }

    fn call(&mut self, index: u32, Call { id, function }: Call, out: &mut Events) -> Result<()> {
        if let Some(name) = function.name.filter(|_| !out.is_open((CALL, index))) {
            out.close(PLAN);
            out.close((TEXT, self.last_text));
            out.open((CALL, index), BlockKind::tool_call(id.as_deref(), &name));
            self.bare_calls.insert(index);
        }
        let arguments = function.arguments.unwrap_or_default();
        // A tool with no parameters may be called with `null`.
        if arguments.is_empty() || (&*arguments == "null" && self.bare_calls.contains(&index)) {
            return Ok(());
        }
        self.bare_calls.remove(&index);
        out.append((CALL, index), &arguments)
    }

    fn end_call(&mut self, index: u32, out: &mut Events) -> Result<()> {
        if self.bare_calls.remove(&index) {
            out.append((CALL, index), "{}")?;
        }
        out.close((CALL, index));
        Ok(())
    }

    /// Gives a block one citation for each source. A citation that no open block can carry is passed on as it came.
    fn cite(&self, raw: &RawValue, out: &mut Events) -> Result<()> {
        let cited: Cited = json::parse(raw.get())?;
        let block = |kind: u32, last: u32| {
            let named = cited.content_index.filter(|index| out.is_open((kind, *index)));
            Key::Index(kind, named.unwrap_or(last))
        };
        let key = match cited.kind.as_deref() {
            Some("PLAN") => PLAN,
            Some("THINKING_CONTENT") => block(THINKING, self.last_thinking),
            _ => block(TEXT, self.last_text),
        };
        let sources = cited.sources.unwrap_or_default();
        if sources.is_empty() || !out.is_open(key) {
            out.custom(Custom { kind: "cohere/citation".into(), data: raw.get().into() });
            return Ok(());
        }
        let span = cited.start.zip(cited.end).map(|(start, end)| Span { start, end });
        out.ending(key)?.citations.extend(sources.into_iter().map(|source| citation(source).with_span(span)));
        Ok(())
    }
}

fn citation(source: &RawValue) -> Citation {
    let document = json::parse::<Source>(source.get()).unwrap_or_default().document.unwrap_or_default();
    let extra = vec![("cohere/source".into(), source.get().into())];
    Citation { url: document.url, title: document.title, quote: None, extra }
}

/// A model that doesn't reason still says what it means to do with its tools.
fn plan(text: Option<&str>, out: &mut Events) -> Result<()> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(()) };
    out.ensure(PLAN, BlockKind::Reasoning);
    out.append(PLAN, text)
}

/// The vendor doesn't spell each token of a piece, so the piece counts as one.
fn logprobs(pieces: impl IntoIterator<Item = Logprobs>, out: &mut Events) {
    let token = |piece: Logprobs| {
        let logprob = piece.logprobs?.iter().sum();
        Some(Logprob { token: piece.text.unwrap_or_default(), logprob, ..Logprob::default() })
    };
    out.logprobs(&pieces.into_iter().filter_map(token).collect::<Vec<_>>());
}

fn end(End { finish_reason, error, usage }: End, out: &mut Events) -> Result<()> {
    if let Some(usage) = usage {
        usage::report(usage, out);
    }
    let error = error.filter(|error| !error.is_empty());
    let word = finish_reason.as_deref();
    let reason = match word {
        Some("TIMEOUT") => return Err(Error::new(ErrorCode::Timeout, "the vendor ran out of time for the answer")),
        _ if word == Some("ERROR") || error.is_some() => {
            let message = error.as_deref().unwrap_or("the vendor failed while it answered");
            return Err(VendorError::parse(&json::object(|body| _ = body.field("message", message))).into());
        }
        Some("COMPLETE" | "STOP_SEQUENCE") => FinishReason::Stop,
        Some("MAX_TOKENS") => FinishReason::Length,
        Some("TOOL_CALL") => FinishReason::ToolCalls,
        Some(_) => FinishReason::Other,
        None => return Err(Error::bad_response("the vendor did not say why its answer ended")),
    };
    out.finish(reason, word);
    Ok(())
}
