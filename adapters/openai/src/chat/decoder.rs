//! From chunks, or one whole reply, to events.

use std::mem;

use serde::Deserialize;
use tolmach_sdk::{
    BlockKind, Citation, Custom, Decoder, Events, FinishReason, Frame, Key, Result, Span, VendorError,
    json::{self, RawValue, Str},
    media, openai,
};

use super::{
    calls::Calls,
    content::PART,
    envelope::Envelope,
    replay::{self, Field, Thinking},
    wire::{Annotation, Audio, Call, Choice, Chunk, Content, ContentPart, Delta, More, Source},
};
use crate::options::{Echoed, IdRule};

/// Tool calls count up from 0.
const AUDIO: u32 = u32::MAX;

#[derive(Default)]
pub struct ChatDecoder {
    envelope: Envelope,
    calls: Calls,
    /// The replay of the open reasoning block.
    thinking: Option<Thinking>,
    citations: Vec<Citation>,
    /// Whether the running text is not all of the vendor's message, so that its offsets don't hold.
    is_text_partial: bool,
    /// The sources of the whole answer, as the latest chunk had them.
    sources: String,
    /// A prefill that the vendor repeats, and how much of it has come.
    echo: Option<(String, usize)>,
    echoed: Echoed,
    whole: bool,
    streamed: bool,
    refused: bool,
    finish: Option<(FinishReason, String)>,
    stop_sequence: Option<String>,
}

impl Decoder for ChatDecoder {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        if frame.name == "error" {
            return Err(VendorError::parse(frame.data).into());
        }
        if frame.data.trim_ascii_end() == "[DONE]" {
            self.conclude(out.has_started().then_some(FinishReason::Other), out)?;
            return out.done();
        }
        let mut envelope = mem::take(&mut self.envelope);
        let decoded = match json::parse(if out.has_started() { envelope.strip(frame.data) } else { frame.data }) {
            Ok(mut chunk) => self.chunk(&mut chunk, frame.data, out),
            // An event of some gateway's own, such as a ping.
            Err(_) if !matches!(frame.name, "" | "message") && !frame.data.contains("\"choices\"") => Ok(()),
            Err(error) => Err(error),
        };
        self.envelope = envelope;
        decoded
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        let mut chunk: Chunk = json::parse(body)?;
        self.whole = true;
        let answered = chunk.choices.iter().flatten().any(|choice| choice.message.is_some());
        self.chunk(&mut chunk, body, out)?;
        self.conclude(answered.then_some(FinishReason::Stop), out)?;
        out.done()
    }

    fn end(&mut self, out: &mut Events) -> Result<()> {
        self.conclude(None, out)
    }
}

impl ChatDecoder {
    pub fn new(ids: IdRule, prefill: Option<String>, echoed: Echoed) -> Self {
        let echo = prefill.filter(|_| echoed != Echoed::Never).map(|prefill| (prefill, 0));
        Self { calls: Calls::new(ids), is_text_partial: echo.is_some(), echo, echoed, ..Self::default() }
    }

    // The wire types are large, so they are read in place. What a token doesn't need is kept out of line, which lets
    // the rest run from registers.
    fn chunk(&mut self, chunk: &mut Chunk, text: &str, out: &mut Events) -> Result<()> {
        if !chunk.has_only_choices() || chunk.choices.is_none() {
            self.besides_choices(chunk, text, out)?;
        }
        // Azure's first chunk has no choices, and no model either.
        for choice in chunk.choices.as_deref_mut().unwrap_or_default() {
            if !out.has_started() {
                start(chunk.model, chunk.id, out);
            }
            self.choice(choice, out)?;
        }
        match chunk.x_groq.as_ref().and_then(|groq| groq.error.as_deref()).filter(|message| !message.is_empty()) {
            Some(message) => Err(VendorError { message: Some(message.into()), ..VendorError::default() }.into()),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn besides_choices(&mut self, chunk: &Chunk, text: &str, out: &mut Events) -> Result<()> {
        if let Some(usage) = chunk.usage.or_else(|| chunk.x_groq.as_ref()?.usage) {
            out.usage(openai::usage(usage));
        }
        if chunk.error.is_some_and(has_content) || chunk.choices.is_none() {
            VendorError::check(text)?;
        }
        if let Some(sources) = chunk.search_results.filter(|it| has_content(it)).or(chunk.citations) {
            sources.get().clone_into(&mut self.sources);
        }
        Ok(())
    }

    fn choice(&mut self, choice: &mut Choice, out: &mut Events) -> Result<()> {
        let finish = choice.finish_reason.as_deref().filter(|word| !matches!(*word, "" | "null"));
        if let Some(logprobs) = choice.logprobs {
            out.logprobs(&openai::logprobs(logprobs));
        }
        // Perplexity sends both: an empty delta in a whole reply, and the message so far in each chunk.
        if let Some(delta) = choice.delta.as_mut().filter(|_| !self.whole || choice.message.is_none()) {
            self.streamed = true;
            self.delta(delta, false, out)?;
        }
        if let Some(message) = &mut choice.message
            && (!self.streamed || (finish.is_some() && !out.has_blocks()))
        {
            self.delta(message, true, out)?;
        }
        if let Some(usage) = choice.usage {
            out.usage(openai::usage(usage));
        }
        if let Some(error) = choice.error.filter(|error| has_content(error)) {
            return Err(VendorError::parse(&format!("{{\"error\":{error}}}")).into());
        }
        if let Some(word) = finish {
            self.finish = Some((openai::finish_reason(word)?, word.into()));
            self.stop_sequence = choice.stop_reason.and_then(parse_lenient);
        }
        Ok(())
    }

    fn delta(&mut self, delta: &mut Delta, whole: bool, out: &mut Events) -> Result<()> {
        if let Some(more) = &mut delta.more {
            self.before_content(more, out);
        }
        match &delta.content {
            Some(Content::Text(text)) => self.say(text, out),
            Some(Content::Parts(parts)) => parts.iter().try_for_each(|part| self.part(part, out))?,
            None => {}
        }
        delta.more.take().map_or(Ok(()), |more| self.after_content(*more, whole, out))
    }

    #[inline(never)]
    fn before_content(&mut self, more: &mut More, out: &mut Events) {
        // A gateway sends the same words in up to three fields.
        let fields = [(Field::ReasoningContent, &more.reasoning_content), (Field::Reasoning, &more.reasoning)];
        let said =
            fields.into_iter().find_map(|(field, text)| Some((field, text.as_deref().filter(|it| !it.is_empty())?)));
        if let Some((field, text)) = said {
            self.think(text, out).field = Some(field);
        }
        for detail in more.reasoning_details.take().unwrap_or_default() {
            self.think(if said.is_some() { "" } else { detail.readable() }, out).add_detail(detail);
        }
        if let Some(annotations) = more.annotations.and_then(parse_lenient::<Vec<Annotation>>) {
            for source in annotations.into_iter().filter_map(|annotation| annotation.url_citation) {
                let offsets = source.start_index.zip(source.end_index).filter(|_| !self.is_text_partial);
                self.citations.push(cite(source).with_span(offsets.map(|(start, end)| Span { start, end })));
            }
        }
    }

    #[inline(never)]
    fn after_content(&mut self, more: More, whole: bool, out: &mut Events) -> Result<()> {
        self.refuse(more.refusal, out);
        for url in more.images.into_iter().flatten().filter_map(|image| image.image_url?.url) {
            self.settle(out).media_url("image/*", &url)?;
        }
        if let Some(audio) = more.audio {
            self.audio(audio, out)?;
        }
        // Groq announces a tool that it runs, and sends it again with its output.
        for tool in more.executed_tools.into_iter().flatten().filter(|tool| tool.get().contains("\"output\"")) {
            self.custom("openai/executed-tool", tool, out);
        }
        let listed = more.tool_calls.unwrap_or_default();
        let legacy = more.function_call.filter(|_| listed.is_empty());
        for call in listed.into_iter().chain(legacy.map(|it| Call { function: Some(it), ..Call::default() })) {
            self.settle(out);
            self.calls.add(call, whole, out)?;
        }
        if let Some(extra) = more.extra_content.filter(|extra| extra.get().contains("signature")) {
            self.think("", out).extra_content = Some(extra.to_owned());
        }
        Ok(())
    }

    #[inline(never)]
    fn part(&mut self, raw: &RawValue, out: &mut Events) -> Result<()> {
        let part: ContentPart = parse_lenient(raw).unwrap_or_default();
        match part {
            _ if matches!(&*part.kind, "text" | "output_text") => self.say(&part.text.unwrap_or_default(), out),
            _ if &*part.kind == "refusal" => self.refuse(part.refusal, out),
            ContentPart { image_url: Some(Source { url: Some(url), .. }), .. } => {
                self.settle(out).media_url("image/*", &url)?;
            }
            ContentPart { thinking: Some(content), signature, .. } => {
                let text_of = |part| Some(parse_lenient::<ContentPart>(part)?.text?.0);
                let text: String = match content {
                    Content::Text(text) => text.into(),
                    Content::Parts(parts) => parts.into_iter().filter_map(text_of).collect(),
                };
                let thinking = self.think(&text, out);
                thinking.field = Some(Field::Thinking);
                thinking.signature = signature.map(Into::into).or(thinking.signature.take());
            }
            _ => self.custom(PART, raw, out),
        }
        Ok(())
    }

    fn audio(&mut self, audio: Audio, out: &mut Events) -> Result<()> {
        if let Some(data) = audio.data.filter(|data| !data.is_empty()) {
            let bytes = media::decode_base64(&data)?;
            if !out.is_open(AUDIO) {
                self.settle(out).open(AUDIO, BlockKind::media(media::sniff(&bytes).unwrap_or("audio/pcm")));
            }
            out.append_bytes(AUDIO, bytes)?;
        }
        self.say(&audio.transcript.unwrap_or_default(), out);
        Ok(())
    }

    fn custom(&mut self, kind: &str, data: &RawValue, out: &mut Events) {
        self.settle(out).block(BlockKind::Custom(Custom { kind: kind.into(), data: data.get().into() }), "", None);
    }

    fn think(&mut self, text: &str, out: &mut Events) -> &mut Thinking {
        if self.thinking.is_none() {
            self.settle(out).open(Key::Reasoning, BlockKind::Reasoning);
        }
        out.reasoning(text);
        self.thinking.get_or_insert_default()
    }

    fn refuse(&mut self, refusal: Option<Str>, out: &mut Events) {
        if let Some(refusal) = refusal.filter(|refusal| !refusal.is_empty()) {
            self.refused = true;
            self.say(&refusal, out);
        }
    }

    fn say(&mut self, text: &str, out: &mut Events) {
        if text.is_empty() {
            return;
        }
        if self.thinking.is_some() {
            self.settle(out);
        }
        let Some((prefill, seen)) = self.echo.take().filter(|_| self.whole || self.echoed == Echoed::Always) else {
            return out.text(text);
        };
        if let Some(beyond) = text.strip_prefix(&prefill[seen..]) {
            out.text(beyond);
        } else if prefill[seen..].starts_with(text) {
            self.echo = Some((prefill, seen + text.len()));
        } else {
            // It was no echo after all.
            out.text(&prefill[..seen]);
            out.text(text);
        }
    }

    /// Gives the running block what its end must carry, before another block ends it.
    fn settle<'e>(&mut self, out: &'e mut Events) -> &'e mut Events {
        self.is_text_partial |= out.is_open(Key::Text);
        if let Some(thinking) = self.thinking.take() {
            out.ensure(Key::Reasoning, BlockKind::Reasoning).replay = replay::write(&thinking);
            out.close(Key::Reasoning);
        } else if !self.citations.is_empty() && out.is_open(Key::Text) {
            out.ensure(Key::Text, BlockKind::Text).citations.append(&mut self.citations);
        }
        out
    }

    /// Notes the finish, now that no more can come. `fallback` stands in if the vendor gave no reason.
    fn conclude(&mut self, fallback: Option<FinishReason>, out: &mut Events) -> Result<()> {
        let fallback = fallback.map(|reason| if self.calls.is_empty() { reason } else { FinishReason::ToolCalls });
        let Some((reason, word)) = self.finish.take().or(fallback.map(|reason| (reason, String::new()))) else {
            return Ok(());
        };
        self.calls.check()?;
        let sources = serde_json::from_str::<Vec<&RawValue>>(&self.sources).unwrap_or_default();
        let bare = |source| Some(Source { url: Some(parse_lenient(source)?), ..Source::default() });
        self.citations
            .extend(sources.into_iter().filter_map(|source| bare(source).or_else(|| parse_lenient(source))).map(cite));
        self.settle(out);
        if !self.citations.is_empty() {
            out.ensure(Key::Text, BlockKind::Text).citations.append(&mut self.citations);
        }
        let reason = if self.refused { FinishReason::ContentFilter } else { reason };
        out.finish(reason, Some(&word)).stop_sequence = self.stop_sequence.take();
        Ok(())
    }
}

#[inline(never)]
fn start(model: Option<&RawValue>, id: Option<&RawValue>, out: &mut Events) {
    let [model, id] = [model, id].map(|raw| raw.and_then(parse_lenient::<Str>));
    out.start(model.as_deref(), id.as_deref());
}

/// Reads a detail that must not fail the answer.
fn parse_lenient<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

fn has_content(value: &RawValue) -> bool {
    !matches!(value.get(), "{}" | "[]" | "\"\"" | "false")
}

fn cite(source: Source) -> Citation {
    let [url, title, quote] = [source.url, source.title, source.content].map(|text| text.map(String::from));
    Citation { url, title, quote, extra: Vec::new() }
}
