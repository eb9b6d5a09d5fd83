//! All that a run needs in order to go on. It is a stored format: add only fields with defaults.

mod file;
mod totals;

use std::path::PathBuf;

pub use file::{StateError, StateFile};
use serde::{Deserialize, Serialize};
use tolmach_core::{History, Message, ToolResult};
pub use totals::Totals;

const VERSION: u32 = 1;

/// All that a run needs in order to go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    version: u32,
    /// Names the run. It is also the session that keeps it with one provider.
    pub id: String,
    /// What was asked.
    pub task: String,
    /// The route or model that was chosen for this run, over the configuration's.
    pub model: Option<String>,
    /// The configuration file that it began with, so that a program can notice being resumed with another.
    pub config: Option<PathBuf>,
    /// The replies of the model so far.
    pub steps: u32,
    /// What it has consumed.
    pub totals: Totals,
    /// The final answer, once there is one.
    pub answer: Option<String>,
    /// How many phases have begun.
    pub(crate) phases_begun: usize,
    /// The steps of the current phase; absent between phases.
    pub(crate) phase_steps: Option<u32>,
    /// The unusable replies in a row.
    pub(crate) corrections: u32,
    /// Still set after a kill.
    pub(crate) running: bool,
    /// How far each call in the last message has come, until all have a result.
    pub(crate) calls: Vec<CallState>,
    /// Calls and results are kept as such even where the model sees them as text, so a run can change providers.
    pub(crate) history: History,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallState {
    Waiting,
    Running,
    Finished(ToolResult),
}

impl State {
    /// The state of a task that has not begun.
    pub fn new(task: impl Into<String>) -> Self {
        let task = task.into();
        Self {
            version: VERSION,
            id: format!("{:012x}", fastrand::u64(..1 << 48)),
            history: vec![Message::user(task.as_str())].into(),
            task,
            model: None,
            config: None,
            steps: 0,
            totals: Totals::default(),
            answer: None,
            phases_begun: 0,
            phase_steps: None,
            corrections: 0,
            running: false,
            calls: Vec::new(),
        }
    }

    /// The conversation so far.
    pub fn messages(&self) -> &[Message] {
        &self.history.messages
    }
}
