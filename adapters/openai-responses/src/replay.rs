//! What a message or a call carries for a later turn. A reasoning block's replay is simply its item.

use serde::Deserialize;
use tolmach_sdk::{Part, json};

/// The vendor's id for the item that a part came from.
#[derive(Deserialize)]
pub struct ItemId {
    id: String,
    /// The vendor refuses the id of an item that followed reasoning, unless the reasoning is sent too.
    after_reasoning: bool,
}

impl ItemId {
    pub fn replay(id: &str, after_reasoning: bool) -> String {
        json::object(|replay| _ = replay.field("id", id).field("after_reasoning", after_reasoning))
    }

    /// The id to send with a part, given whether reasoning was sent before it in its turn.
    pub fn of(part: &Part, reasoning_sent: bool) -> Option<String> {
        let item: Self = json::parse(part.replay.as_deref()?).ok()?;
        (reasoning_sent || !item.after_reasoning).then_some(item.id)
    }
}
