//! The writer that keeps the contract's order of events.

mod blocks;
mod think;

use std::{collections::BTreeMap, mem};

pub use blocks::Key;

use self::think::ThinkFilter;
use crate::{
    Accepted, BlockEnd, Custom, Error, Event, Extra, Finish, FinishReason, Progress, Result, Started, Transcript,
    Usage, Vector, Warning,
    http::Request,
    json::{self, ToJson},
};

/// Where an adapter writes its events. It sends `started` first, numbers the blocks, ends those that are still open
/// at `done`, and lets nothing follow the terminal event.
///
/// The host gets what was written after each read from the vendor. Neighbouring deltas of one block are joined within
/// that batch, and nothing waits for a later one.
#[derive(Debug, Default)]
pub struct Events {
    batch: Vec<Event>,
    started: bool,
    ended: bool,
    blocks: u32,
    open: BTreeMap<Key, BlockEnd>,
    called_tools: bool,
    usage: Usage,
    usage_changed: bool,
    warned: Vec<String>,
    finish: Option<Finish>,
    /// The caller's name for each tool that the vendor knows by another.
    tool_names: BTreeMap<String, String>,
    think: Option<ThinkFilter>,
}

impl Events {
    /// Says which model answers, and the answer's id. Empty words count as none. Only the first call counts, and any
    /// content starts the answer too.
    pub fn start(&mut self, model: Option<&str>, id: Option<&str>) {
        if !mem::replace(&mut self.started, true) {
            self.push(Event::Started(Started { model: word(model), id: word(id), extra: Extra::new() }));
        }
    }

    /// Reports the totals so far. An absent count leaves the earlier one standing.
    pub fn usage(&mut self, new: Usage) {
        let old = &self.usage;
        let merged = Usage {
            input_tokens: new.input_tokens.or(old.input_tokens),
            output_tokens: new.output_tokens.or(old.output_tokens),
            cache_read_tokens: new.cache_read_tokens.or(old.cache_read_tokens),
            cache_write_tokens: new.cache_write_tokens.or(old.cache_write_tokens),
            reasoning_tokens: new.reasoning_tokens.or(old.reasoning_tokens),
            audio_seconds: new.audio_seconds.or(old.audio_seconds),
            cost_usd: new.cost_usd.or(old.cost_usd),
            extra: if new.extra.is_empty() { old.extra.clone() } else { new.extra },
        };
        self.usage_changed |= merged != self.usage;
        self.usage = merged;
    }

    /// The totals that have been reported.
    pub fn usage_so_far(&self) -> &Usage {
        &self.usage
    }

    /// Warns, once for each message. The usual codes are `ignored-setting`, `changed-setting` and `dropped-history`.
    pub fn warn(&mut self, code: &str, message: impl Into<String>) {
        /// More would bury the answer.
        const MAX_WARNINGS: usize = 32;
        let message = message.into();
        if self.warned.len() < MAX_WARNINGS && !self.warned.contains(&message) {
            self.warned.push(message.clone());
            self.push(Event::Warning(Warning { code: code.into(), message }));
        }
    }

    /// Warns of each setting that is set though the vendor lacks it, as in `ignore([("seed", seed.is_some())])`.
    pub fn ignore<'a>(&mut self, settings: impl IntoIterator<Item = (&'a str, bool)>) {
        for (setting, _) in settings.into_iter().filter(|&(_, set)| set) {
            self.warn("ignored-setting", format!("this vendor has no `{setting}`, so it was left out"));
        }
    }

    /// Says that the vendor has taken on a job, which ends retries. The host sends `on_cancel`, with no body, if it
    /// ends the call early.
    pub fn accepted(&mut self, job_id: &str, on_cancel: Option<Request>) {
        let on_cancel = on_cancel.map(Into::into);
        self.push(Event::Accepted(Accepted { job_id: job_id.into(), on_cancel, extra: Extra::new() }));
    }

    /// Gives a sign of life from a long job. The fraction runs from 0 to 1.
    pub fn progress(&mut self, fraction: Option<f64>, message: Option<String>) {
        self.push(Event::Progress(Progress { fraction, message, extra: Extra::new() }));
    }

    /// Gives a transcription's language and segments.
    pub fn transcript(&mut self, transcript: Transcript) {
        self.start(None, None);
        self.push(Event::Transcript(transcript));
    }

    /// Gives the next input's vector.
    pub fn embedding(&mut self, values: Vec<f32>) {
        self.start(None, None);
        self.push(Event::Embedding(Vector { values, extra: Extra::new() }));
    }

    /// Passes on an event that the contract has no name for. It is no part of the answer's message.
    pub fn custom(&mut self, custom: Custom) {
        self.push(Event::Custom(custom));
    }

    /// Adds a vendor's own value, under a key `KIND/NAME`, to what was just written by [`Self::start`],
    /// [`Self::accepted`], [`Self::progress`] or [`Self::embedding`]. Other records have an `extra` to fill.
    pub fn extra(&mut self, key: &str, value: impl ToJson) {
        if let Some(
            Event::Started(Started { extra, .. })
            | Event::Accepted(Accepted { extra, .. })
            | Event::Progress(Progress { extra, .. })
            | Event::Embedding(Vector { extra, .. }),
        ) = self.batch.last_mut()
        {
            extra.push((key.into(), json::to_string(value)));
        }
    }

    /// Notes that the vendor has finished, and its own word for why. More may follow, such as usage. At `done`,
    /// `Stop` becomes `ToolCalls` if a tool was called.
    pub fn finish(&mut self, reason: FinishReason, vendor: Option<&str>) -> &mut Finish {
        self.finish.insert(Finish { reason, vendor: word(vendor), stop_sequence: None, extra: Extra::new() })
    }

    /// Ends the answer.
    ///
    /// # Errors
    /// `bad-response` if [`Self::finish`] has not been called: the answer was cut short.
    pub fn done(&mut self) -> Result<()> {
        if self.ended {
            return Ok(());
        }
        let cut_short = || Error::bad_response("the response ended before the vendor said that it had finished");
        let mut finish = self.finish.take().ok_or_else(cut_short)?;
        if self.called_tools && finish.reason == FinishReason::Stop {
            finish.reason = FinishReason::ToolCalls;
        }
        self.start(None, None);
        self.close_all();
        self.end(Event::Done(finish));
        Ok(())
    }

    /// Whether `started` has been written.
    pub fn has_started(&self) -> bool {
        self.started
    }

    /// Whether any block has started.
    pub fn has_blocks(&self) -> bool {
        self.blocks > 0
    }

    /// Whether [`Self::finish`] has been called.
    pub fn has_finished(&self) -> bool {
        self.finish.is_some()
    }

    /// Whether the terminal event has been written.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Takes what has been written since the last time.
    pub fn take(&mut self) -> Vec<Event> {
        self.flush_usage();
        let batch = mem::take(&mut self.batch);
        let Some(filter) = &mut self.think else { return batch };
        let batch = filter.apply(batch);
        self.think.take_if(|filter| filter.is_idle());
        batch
    }

    pub(crate) fn restore_tool_names(&mut self, names: BTreeMap<String, String>) {
        self.tool_names = names;
    }

    pub(crate) fn fail(&mut self, error: Error) {
        self.end(Event::Error(error.into()));
    }

    fn end(&mut self, terminal: Event) {
        self.flush_usage();
        self.push(terminal);
        self.ended = true;
    }

    /// Usage goes last in its batch: some vendors send it with every token, and it would keep the deltas apart.
    fn flush_usage(&mut self) {
        if mem::take(&mut self.usage_changed) {
            self.push(Event::Usage(self.usage.clone()));
        }
    }

    fn push(&mut self, event: Event) {
        if !self.ended {
            self.batch.push(event);
        }
    }
}

fn word(text: Option<&str>) -> Option<String> {
    text.filter(|text| !text.is_empty()).map(Into::into)
}
