//! What a message or a call carries for a later turn. A reasoning block's replay is simply its item.

use serde::Deserialize;
use tolmach_sdk::{Part, json};

/// What is known of the item that a part came from. Clients store this, so every field may be missing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ItemReplay {
    pub id: Option<String>,
    /// The vendor refuses the id of an item that followed reasoning, unless the reasoning is sent too.
    pub after_reasoning: bool,
    /// Whether a message was commentary or the final answer. Without it, a model takes its commentary for an answer.
    pub phase: Option<String>,
}

impl ItemReplay {
    /// The replay, unless there is nothing to carry.
    pub fn write(&self) -> Option<String> {
        self.id.as_ref().or(self.phase.as_ref())?;
        Some(json::object(|replay| {
            replay.field("id", &self.id).field("after_reasoning", self.after_reasoning).field("phase", &self.phase);
        }))
    }

    /// What to send with a part, given whether reasoning was sent before it in its turn.
    pub fn of(part: &Part, reasoning_sent: bool) -> Self {
        let mut item: Self = part.replay.as_deref().and_then(|replay| json::parse(replay).ok()).unwrap_or_default();
        if item.after_reasoning && !reasoning_sent {
            item.id = None;
        }
        item
    }
}
