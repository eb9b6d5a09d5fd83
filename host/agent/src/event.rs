//! What a run reports while it works.

use std::fmt;

use tolmach_core::{Answer, Error, Event, ToolCall, ToolResult};

use crate::State;

/// One thing that happened in a run. Exactly one [`Stopped`](Self::Stopped) comes, and it comes last.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AgentEvent {
    /// The phase of this name begins.
    Phase(String),
    /// The step of this number begins, counting from 1.
    Step(u32),
    /// The model's reply as it arrives. What came before an error is discarded.
    Model(Event),
    /// The model's whole reply, with any action in text form as a tool call.
    Replied(Box<Answer>),
    /// A tool begins to run.
    ToolStarted(ToolCall),
    /// What the model is told of a call, whether or not the tool ran.
    ToolFinished(ToolResult),
    /// This tool was running when the run last stopped. It may have taken effect, and is not run again.
    ToolInterrupted(ToolCall),
    /// The reply could not be used, and the model is told this.
    Corrected(String),
    /// The reply broke off, so the step begins again.
    Restarted(Error),
    /// No usual provider could answer, so the step goes to the safe-mode route.
    SafeMode(Error),
    /// This many messages have made way for a summary.
    Summarised(usize),
    /// The run has stopped.
    Stopped(Box<Outcome>),
}

/// How a run stopped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Why.
    pub stop: Stop,
    /// Its steps, usage and cost, and all that is needed to go on.
    pub state: State,
}

/// Why a run stopped. Every run can be resumed; one that has answered gives its answer again.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stop {
    /// The model gave its final answer.
    Answered(String),
    /// It reached its limit on steps, or that of its last phase.
    StepLimit,
    /// It reached its limit on time, or the caller's deadline.
    TimeLimit,
    /// It reached its limit on tokens.
    TokenLimit,
    /// The caller cancelled it.
    Interrupted,
    /// Every provider is down, and so is the safe-mode route if there is one.
    Paused(Error),
    /// Waiting would not help: the request was refused, or the model's replies can't be used.
    Failed(Error),
    /// Its state could not be written, so no more could safely be done.
    Unsaved(String),
}

impl Stop {
    /// A stable word for programs, such as `step-limit`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Answered(_) => "answered",
            Self::StepLimit => "step-limit",
            Self::TimeLimit => "time-limit",
            Self::TokenLimit => "token-limit",
            Self::Interrupted => "interrupted",
            Self::Paused(_) => "paused",
            Self::Failed(_) => "failed",
            Self::Unsaved(_) => "unsaved",
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answered(_) => formatter.write_str("answered"),
            Self::StepLimit => formatter.write_str("stopped at the limit on steps"),
            Self::TimeLimit => formatter.write_str("stopped at the limit on time"),
            Self::TokenLimit => formatter.write_str("stopped at the limit on tokens"),
            Self::Interrupted => formatter.write_str("interrupted"),
            Self::Paused(error) => write!(formatter, "paused, since no provider can answer: {error}"),
            Self::Failed(error) => write!(formatter, "failed: {error}"),
            Self::Unsaved(why) => write!(formatter, "stopped, since its state can't be saved: {why}"),
        }
    }
}
