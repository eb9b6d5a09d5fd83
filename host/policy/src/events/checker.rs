//! The loop over an adapter's batches.

use std::mem;

use tolmach_core::{
    BlockKind, Done, Error, Event, Job, JobKind, Request, Result, ToolChoice, Usage, Warning, WireRequest,
};

use super::{due::Due, text::violation};
use crate::{
    Terms,
    call::{CallPhase, Issuer, fit_history},
    fit::{Lesson, Owed},
};

const MAX_BATCH_EVENTS: usize = 65_536;
/// An adapter may give an empty batch for each of a vendor's pings, but not without end.
const MAX_EMPTY_BATCHES: u32 = 10_000;
/// The fields of a relayed request that give the model tools, or refer to something stored that may.
const TOOL_FIELDS: [&str; 6] =
    ["tools", "functions", "mcp_servers", "web_search_options", "cachedContent", "cached_content"];

/// Checks the batches of one answer, and gathers the events that the caller is to get.
#[derive(Debug)]
pub struct EventChecker {
    phase: CallPhase,
    /// How many in a row.
    empty_batches: u32,
    due: Due,
    is_relayed: bool,
    owed: Option<Box<Owed>>,
    /// No event says that a tool call is coming, so one may be at any time.
    may_call_tools: bool,
    usage: Usage,
    checked: Vec<Event>,
}

/// One of an adapter's events in the data model.
#[derive(Debug)]
pub struct Lifted {
    /// The event.
    pub event: Event,
    /// The [`Event::Extra`] that follows it.
    pub extra: Option<Event>,
}

impl From<Event> for Lifted {
    fn from(event: Event) -> Self {
        Self { event, extra: None }
    }
}

/// What a batch that keeps the contract means for its call.
#[derive(Debug)]
pub enum BatchOutcome {
    /// The answer goes on, and the deadline stands.
    Idle,
    /// The answer goes on, and the deadline of this phase starts afresh.
    Advanced(CallPhase),
    /// The adapter has ended the answer.
    Done(Box<Done>),
    /// The adapter has reported an error.
    Failed(Error),
}

impl EventChecker {
    /// A checker for the answer to this job.
    pub fn new(job: &Job) -> Self {
        let may_call_tools = matches!(job, Job::Text(request)
            if !request.tools.is_empty() && !matches!(request.tool_choice, Some(ToolChoice::None)));
        Self { due: Due::of(job), may_call_tools, is_relayed: false, ..Self::relayed(job.kind()) }
    }

    /// A checker for an answer on the client's own wire.
    pub fn relayed(job: JobKind) -> Self {
        Self {
            phase: CallPhase::first(job),
            empty_batches: 0,
            due: Due::default(),
            is_relayed: true,
            owed: None,
            may_call_tools: false,
            usage: Usage::default(),
            checked: Vec::new(),
        }
    }

    /// Takes note of whether a relayed request has tools.
    pub fn note_tools(&mut self, request: &WireRequest) {
        let is_set = |json: &str| json != "null" && !json.trim_matches(['[', ']', ' ', '\n']).is_empty();
        self.may_call_tools = request.fields.iter().any(|(name, json)| TOOL_FIELDS.contains(&&**name) && is_set(json));
    }

    /// Adds the host's own warnings to the answer.
    pub fn warn(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        self.checked.extend(warnings.into_iter().map(Event::Warning));
    }

    /// Applies [`fit_history`]. Its warning becomes the answer's first event.
    pub fn fit_history(&mut self, request: &mut Request, issuer: &Issuer) {
        self.warn(fit_history(request, issuer));
    }

    /// Applies [`Terms::fit`], and holds the answer to what the vendor was not asked to enforce.
    pub fn fit(&mut self, request: &mut Request, terms: &Terms, lessons: &[Lesson]) -> Result<()> {
        let fitted = terms.fit(request, lessons)?;
        self.warn(fitted.warnings);
        self.owed = fitted.owed.boxed();
        Ok(())
    }

    /// Checks one batch, whose events are lifted as they are asked for. A terminal event is returned and not gathered.
    /// After a violation, the events before it can still be taken.
    #[inline]
    pub fn check(
        &mut self,
        batch: impl ExactSizeIterator<Item = Result<impl Into<Lifted>>>,
        issuer: &Issuer,
    ) -> Result<BatchOutcome> {
        self.count_batch(batch.len())?;
        self.checked.reserve_exact(batch.len());
        let mut advanced = false;
        let mut terminal = None;
        for lifted in batch {
            let Lifted { mut event, extra } = lifted?.into();
            issuer.complete(&mut event, &mut self.usage);
            self.due.check(&event)?;
            // Before the last batch, a relayed answer ends no block but that of its reasoning.
            if self.is_relayed && self.phase == CallPhase::Reasoning && matches!(event, Event::BlockEnd(_)) {
                self.phase = CallPhase::Content;
            }
            self.may_call_tools |=
                matches!(event, Event::BlockStart { kind: BlockKind::ToolCall { .. } | BlockKind::Custom(_), .. });
            if let Some(phase) = self.phase.after(&event) {
                self.phase = phase;
                advanced = true;
            }
            if let Some(owed) = &mut self.owed {
                owed.push(event, &mut self.checked);
                let Some(last) = self.checked.pop_if(|last| last.is_terminal()) else {
                    self.checked.extend(extra);
                    continue;
                };
                event = last;
            }
            match event {
                Event::Done(done) => terminal = Some(self.finish(done)),
                Event::Error(error) => terminal = Some(BatchOutcome::Failed(error)),
                event => self.checked.push(event),
            }
            self.checked.extend(extra);
        }
        Ok(match terminal {
            Some(outcome) => outcome,
            None if advanced => BatchOutcome::Advanced(self.phase()),
            None => BatchOutcome::Idle,
        })
    }

    /// The events that have passed since they were last taken. There may be none.
    pub fn take_events(&mut self) -> Vec<Event> {
        mem::take(&mut self.checked)
    }

    /// What the call is waiting for.
    pub fn phase(&self) -> CallPhase {
        if self.phase == CallPhase::Content && self.may_call_tools { CallPhase::ToolCall } else { self.phase }
    }

    /// The usage so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(&mut self, done: Box<Done>) -> BatchOutcome {
        match self.owed.take().map_or(Ok(Vec::new()), |owed| owed.finish(done.finish.reason)) {
            Ok(warnings) => {
                self.warn(warnings);
                BatchOutcome::Done(done)
            }
            Err(error) => BatchOutcome::Failed(error),
        }
    }

    #[inline]
    fn count_batch(&mut self, events: usize) -> Result<()> {
        self.empty_batches = if events == 0 { self.empty_batches + 1 } else { 0 };
        if self.empty_batches > MAX_EMPTY_BATCHES {
            return Err(violation("it keeps giving no events"));
        }
        if events > MAX_BATCH_EVENTS {
            return Err(violation(format_args!("it gave more than {MAX_BATCH_EVENTS} events at once")));
        }
        Ok(())
    }
}
