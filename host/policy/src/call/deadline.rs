//! How long a call may wait, and for what.

use std::time::Duration;

use tolmach_core::{BlockKind, Error, ErrorCode, Event, JobKind};

use crate::Waits;

/// What the call is waiting for, which decides how long it may.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallPhase {
    /// A short reply, whole.
    Reply,
    /// The first content. A vendor's pings don't put this off, but an adapter's progress does.
    FirstToken,
    /// More of the model's reasoning.
    Reasoning,
    /// More content.
    Content,
    /// The caller, who may take its time.
    Reader,
    /// More content from a model that may be writing a tool call, which many vendors send only when it is whole.
    ToolCall,
}

impl CallPhase {
    /// Every phase, in the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Reply, Self::FirstToken, Self::Reasoning, Self::Content, Self::Reader, Self::ToolCall];

    /// The phase in which a job starts.
    pub fn first(job: JobKind) -> Self {
        if matches!(job, JobKind::Models | JobKind::Tokens) { Self::Reply } else { Self::FirstToken }
    }

    /// The phase after an event, if that counts as a sign of life.
    #[inline]
    pub fn after(self, event: &Event) -> Option<Self> {
        match event {
            Event::Reasoning { .. } if event.is_content() => Some(Self::Reasoning),
            // A relayed answer is all bytes, and says by its blocks whether the model reasons.
            Event::Bytes { .. } if self == Self::Reasoning => Some(self),
            _ if event.is_content() => Some(Self::Content),
            Event::Accepted { .. } | Event::Progress(_) => Some(self),
            _ if self == Self::FirstToken => None,
            Event::BlockStart { kind: BlockKind::Reasoning, .. } => Some(Self::Reasoning),
            _ => Some(self),
        }
    }
}

/// The moment at which a call fails unless something happens first. Moments count from the call's start.
pub struct Deadline {
    /// When.
    pub at: Duration,
    limit: Duration,
    what: &'static str,
    setting: &'static str,
}

impl Deadline {
    /// That of a call which has been in a phase `since` one moment, and last `heard` from its vendor at another.
    pub fn next(waits: Waits, phase: CallPhase, since: Duration, heard: Duration) -> Self {
        let Waits { first_token, idle, read, total, .. } = waits;
        let heard = heard.max(since);
        let whole = (Duration::ZERO, total, "the call did not end within", "total");
        let current = match phase {
            CallPhase::Reply => (since, read, "the reply did not arrive within", "read"),
            CallPhase::FirstToken => (since, first_token, "no content arrived within", "first_token"),
            CallPhase::Reasoning => (heard, first_token, "the model reasoned in silence for", "first_token"),
            CallPhase::ToolCall => (heard, first_token, "a model with tools was silent for", "first_token"),
            CallPhase::Content => (heard, idle, "the answer stalled for", "idle"),
            CallPhase::Reader => whole,
        };
        let (from, limit, what, setting) = std::cmp::min_by_key(whole, current, |&(from, limit, ..)| from + limit);
        Self { at: from + limit, limit, what, setting }
    }

    /// The error of a call that has missed it.
    pub fn error(&self) -> Error {
        let Self { limit, what, setting, .. } = self;
        Error::new(ErrorCode::Timeout, format!("{what} {limit:?} (`timeouts.{setting}`)"))
    }
}
