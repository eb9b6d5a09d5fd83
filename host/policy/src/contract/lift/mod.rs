//! An adapter's output, checked and counted on its way into the data model.

mod portable;

use std::time::Duration;

use tolmach_core::{
    BlockEnd, BlockKind, Citation, Custom, Error, ErrorCode, Event, EventOrder, Extra, ExtraOf, Finish, FinishReason,
    Json, Model, ModelFacts, Profile, Progress, Replay, Result, Segment, Started, Transcript, Usage, Warning,
    capability, keys,
};

use super::wit::{common, content, events, models};
use crate::events::{Lifted, printable, violation};

/// What each event, string and list item is charged beyond its bytes, for the memory that it takes in the host.
const ITEM_BYTES: usize = 64;
/// Far above any real count, and far enough below `u64::MAX` that sums of them can't overflow.
const MAX_TOKENS: u64 = 1 << 40;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// Lifts one call's output.
pub struct Lifter {
    order: EventOrder,
    budget: u64,
    spent: u64,
    on_cancel: Option<Box<events::DeferredRequest>>,
}

impl Lifter {
    /// A lifter for at most this many bytes.
    pub fn new(budget: u64) -> Self {
        Self { order: EventOrder::default(), budget, spent: 0, on_cancel: None }
    }

    /// Lifts an event, and checks its order. Its provider and any replay's issuer are left for the checker to fill in.
    #[inline]
    pub fn event(&mut self, event: events::Event) -> Result<Lifted> {
        use events::Event as Guest;
        self.charge(0);
        let mut extra = None;
        let event = match event {
            Guest::TextDelta(delta) => {
                self.charge(delta.text.len());
                self.order.text_delta(delta.index, delta.text)
            }
            Guest::BytesDelta(delta) => {
                self.charge(delta.bytes.len());
                Event::Bytes { index: delta.index, bytes: delta.bytes.into() }
            }
            Guest::Started(started) => Event::Started(Box::new(Started {
                provider: String::new(),
                model: self.line_if(started.model),
                id: self.line_if(started.id),
                extra: self.extra(started.extra)?,
            })),
            Guest::Accepted(accepted) => {
                self.on_cancel = accepted.on_cancel.map(Box::new);
                extra = self.extra_event(ExtraOf::Accepted, accepted.extra)?;
                Event::Accepted { job_id: self.line(&accepted.job_id) }
            }
            Guest::Progress(progress) => {
                extra = self.extra_event(ExtraOf::Progress, progress.extra)?;
                let fraction = amount(progress.fraction).map(|fraction| fraction.min(1.0));
                Event::Progress(Progress { fraction, message: self.line_if(progress.message) })
            }
            Guest::BlockStart(start) => Event::BlockStart { index: start.index, kind: self.block_kind(start.kind)? },
            Guest::BlockEnd(end) => Event::BlockEnd(Box::new(BlockEnd {
                index: end.index,
                citations: end.citations.into_iter().map(|citation| self.citation(citation)).collect::<Result<_>>()?,
                replay: self.text_if(end.replay).map(|data| Replay { issuer: String::new(), data }),
                extra: self.extra(end.extra)?,
            })),
            Guest::Transcript(mut transcript) => {
                let words = self.words(&mut transcript.extra)?;
                extra = self.extra_event(ExtraOf::Transcript, transcript.extra)?;
                let segments = transcript.segments.into_iter().map(|segment| self.segment(segment)).collect();
                Event::Transcript(Transcript { language: self.line_if(transcript.language), segments, words })
            }
            Guest::Embedding(vector) if vector.values.iter().all(|value| value.is_finite()) => {
                self.charge(size_of_val(vector.values.as_slice()));
                extra = self.extra_event(ExtraOf::Embedding, vector.extra)?;
                Event::Embedding { values: vector.values }
            }
            Guest::Embedding(_) => return Err(violation("a vector holds something that is not a number")),
            Guest::Usage(mut counts) => {
                let usage = self.usage(&mut counts)?;
                extra = self.extra_event(ExtraOf::Usage, counts.extra)?;
                Event::Usage(Box::new(usage))
            }
            Guest::Warning(warning) => {
                Event::Warning(Warning::new(self.line(&warning.code), self.line(&warning.message)))
            }
            Guest::Custom(custom) if custom.kind == keys::LOGPROBS => self.logprobs(&custom.data)?,
            Guest::Custom(custom) if custom.kind == keys::RANKING => self.ranking(&custom.data)?,
            Guest::Custom(custom) => Event::Custom(self.custom(custom)?),
            Guest::Done(finish) => Event::done(self.finish(finish)?),
            Guest::Error(failure) => Event::Error(self.failure(failure)),
        };
        self.within_budget()?;
        self.order.check(&event).map_err(violation)?;
        Ok(Lifted { event, extra })
    }

    /// How many bytes it has lifted.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// The request that came with an `accepted` event, which is to be sent if the host ends the call.
    pub fn take_on_cancel(&mut self) -> Option<Box<events::DeferredRequest>> {
        self.on_cancel.take()
    }

    /// Lifts an item of a model list. The operator's facts win over the vendor's, and those over the catalogue's.
    pub fn model(&mut self, model: models::Model, profile: &Profile) -> Result<Model> {
        let id = self.line(&model.id);
        let known = profile.catalog.facts(&id).as_deref().cloned().unwrap_or_default();
        let mut facts = ModelFacts {
            context_tokens: count(model.context_tokens),
            max_output_tokens: count(model.max_output_tokens),
            capabilities: model.capabilities.map(|words| words.iter().map(|word| self.line(word)).collect()),
            ..ModelFacts::default()
        };
        // No vendor's list tells of prefill, so an adapter can only give what its wire has.
        if let (Some(listed), Some(false)) = (&mut facts.capabilities, known.can(capability::PREFILL)) {
            listed.retain(|word| word != capability::PREFILL);
        }
        let facts = profile.models.get(&id).cloned().unwrap_or_default().or(facts).or(known);
        let model = Model { id, name: self.line_if(model.name), facts, extra: self.extra(model.extra)? };
        self.within_budget()?;
        Ok(model)
    }

    /// Lifts a count of tokens.
    pub fn tokens(tokens: u64) -> u64 {
        tokens.min(MAX_TOKENS)
    }

    /// Lifts an error. One that breaks the contract becomes a violation.
    pub fn failure(&mut self, failure: common::Failure) -> Error {
        use common::ErrorCode as Guest;
        let code = match &failure.code {
            Guest::Unavailable => ErrorCode::Unavailable,
            Guest::Timeout => ErrorCode::Timeout,
            Guest::BadResponse => ErrorCode::BadResponse,
            Guest::RateLimit => ErrorCode::RateLimit,
            Guest::Auth => ErrorCode::Auth,
            Guest::Quota => ErrorCode::Quota,
            Guest::ModelNotFound => ErrorCode::ModelNotFound,
            Guest::ContextLength => ErrorCode::ContextLength,
            Guest::Unsupported => ErrorCode::Unsupported,
            Guest::InvalidRequest => ErrorCode::InvalidRequest,
            Guest::ContentFilter => ErrorCode::ContentFilter,
            Guest::InvalidConfig => ErrorCode::InvalidConfig,
            Guest::Custom(name) => match ErrorCode::from_name(name) {
                // The contract does not reserve this word, and vendors use it.
                None | Some(ErrorCode::Overloaded) => ErrorCode::BadResponse,
                Some(code) => return violation(format_args!("it gave `{code}` as a custom code")),
            },
        };
        let mut error = Error::new(code, self.line(&failure.message));
        error.http_status = failure.http_status.filter(|status| (100..600).contains(status));
        error.vendor_code = self.line_if(failure.vendor_code);
        error.request_id = self.line_if(failure.request_id);
        error.retry_after = failure.retry_after_ms.map(|wait| Duration::from_millis(wait).min(MAX_RETRY_AFTER));
        match self.extra(failure.extra) {
            Ok(extra) => error.extra = extra,
            Err(broken) => return broken,
        }
        error
    }

    /// Takes the counts that have a field out of `extra`.
    fn usage(&mut self, usage: &mut events::Usage) -> Result<Usage> {
        Ok(Usage {
            input_tokens: count(usage.input_tokens),
            output_tokens: count(usage.output_tokens),
            cache_read_tokens: count(usage.cache_read_tokens),
            cache_write_tokens: count(usage.cache_write_tokens),
            cache_write_1h_tokens: self.take_count(&mut usage.extra, keys::CACHE_WRITE_1H_TOKENS)?,
            audio_input_tokens: self.take_count(&mut usage.extra, keys::AUDIO_INPUT_TOKENS)?,
            reasoning_tokens: count(usage.reasoning_tokens),
            audio_seconds: amount(usage.audio_seconds),
            search_units: self.take_count(&mut usage.extra, keys::SEARCH_UNITS)?,
            cost_usd: amount(usage.cost_usd),
        })
    }

    fn block_kind(&mut self, kind: events::BlockKind) -> Result<BlockKind> {
        Ok(match kind {
            events::BlockKind::Text => BlockKind::Text,
            events::BlockKind::Reasoning => BlockKind::Reasoning,
            events::BlockKind::ToolCall(call) => BlockKind::ToolCall {
                id: self.text_if(call.id).filter(|id| !id.is_empty()).unwrap_or_else(unique_call_id),
                name: self.line(&call.name),
            },
            events::BlockKind::Media(media) => {
                BlockKind::Media { media_type: self.line(&media.media_type), url: self.text_if(media.url) }
            }
            events::BlockKind::Custom(custom) => BlockKind::Custom(self.custom(custom)?),
        })
    }

    fn citation(&mut self, citation: content::Citation) -> Result<Citation> {
        self.charge(ITEM_BYTES);
        let mut extra = self.extra(citation.extra)?;
        Ok(Citation {
            url: self.text_if(citation.url),
            title: self.text_if(citation.title),
            quote: self.text_if(citation.quote),
            span: self.span(&mut extra)?,
            extra,
        })
    }

    fn segment(&mut self, segment: events::Segment) -> Segment {
        self.charge(segment.text.len());
        let start_seconds = amount(Some(segment.start_seconds)).unwrap_or(0.0);
        let end_seconds = amount(Some(segment.end_seconds)).unwrap_or(0.0);
        Segment { start_seconds, end_seconds, text: segment.text, speaker: self.line_if(segment.speaker) }
    }

    fn finish(&mut self, finish: events::Finish) -> Result<Finish> {
        let reason = match finish.reason {
            events::FinishReason::Stop => FinishReason::Stop,
            events::FinishReason::Length => FinishReason::Length,
            events::FinishReason::ToolCalls => FinishReason::ToolCalls,
            events::FinishReason::ContentFilter => FinishReason::ContentFilter,
            events::FinishReason::Paused => FinishReason::Paused,
            events::FinishReason::Other => FinishReason::Other,
        };
        let vendor = self.line_if(finish.vendor);
        let stop_sequence = self.text_if(finish.stop_sequence);
        Ok(Finish { reason, vendor, stop_sequence, extra: self.extra(finish.extra)? })
    }

    fn custom(&mut self, custom: common::Custom) -> Result<Custom> {
        Ok(Custom { kind: self.line(&custom.kind), data: self.json(custom.data)? })
    }

    fn extra(&mut self, extra: common::Extra) -> Result<Extra> {
        extra.into_iter().map(|(key, value)| Ok((self.line(&key), self.json(value)?))).collect()
    }

    fn json(&mut self, text: String) -> Result<Json> {
        self.charge(text.len());
        one_line(text)
    }

    fn line(&mut self, text: &str) -> String {
        let line = printable(text);
        self.charge(line.len());
        line
    }

    fn line_if(&mut self, text: Option<String>) -> Option<String> {
        text.map(|text| self.line(&text))
    }

    fn text_if(&mut self, text: Option<String>) -> Option<String> {
        text.inspect(|text| self.charge(text.len()))
    }

    fn charge(&mut self, bytes: usize) {
        self.spent += (bytes + ITEM_BYTES) as u64;
    }

    fn within_budget(&self) -> Result<()> {
        if self.spent <= self.budget {
            return Ok(());
        }
        Err(violation(format_args!("it gave more than {} MiB (`limits.output_mib`)", self.budget >> 20)))
    }
}

/// Callers print one event to a line. Valid JSON has line breaks only between its tokens, so it can do without them.
fn one_line(text: String) -> Result<Json> {
    let mut json = Json::try_from(text);
    if let Ok(valid) = &json
        && memchr::memchr2(b'\n', b'\r', valid.as_str().as_bytes()).is_some()
    {
        json = valid.as_str().replace(['\n', '\r'], "").try_into();
    }
    json.map_err(|_| violation("a `json` value is not JSON"))
}

fn count(tokens: Option<u64>) -> Option<u64> {
    tokens.map(Lifter::tokens)
}

/// What is negative or not a number is unknown.
fn amount(value: Option<f64>) -> Option<f64> {
    value.filter(|value| *value >= 0.0).map(|value| value.min(MAX_TOKENS as f64))
}

fn unique_call_id() -> String {
    "call_".chars().chain(std::iter::repeat_with(fastrand::alphanumeric).take(24)).collect()
}
