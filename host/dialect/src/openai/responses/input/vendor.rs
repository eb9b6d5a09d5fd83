//! Items that only the dialect's own vendor understands, as its turns leave in a history.

use tolmach_core::{Body, Result, Role};

use super::Conversation;
use crate::{
    openai::responses::{compaction, stateless},
    read::{Fields, brief, unsupported},
};

/// Beside calls, the records of what the vendor did by itself. The model's next words say what came of it.
const RECORDS: [&str; 10] = [
    "clock_call_output",
    "mcp_approval_request",
    "mcp_approval_response",
    "mcp_list_tools",
    "program",
    "program_output",
    "reasoning_deadline",
    "tool_search_output",
    "video_metadata_call_output",
    "video_read_call_output",
];

impl Conversation<'_> {
    pub(super) fn vendor_item(&mut self, kind: &str, item: &Fields, is_last: bool) -> Result<()> {
        if kind == "item_reference" {
            return Err(stateless(kind));
        }
        let answers_the_model = kind.ends_with("_output") || kind.ends_with("_response");
        if self.target.is_native() {
            let custom = self.target.custom("item", item.whole_json()?);
            self.turn(if answers_the_model { Role::User } else { Role::Assistant }).push(Body::Custom(custom).into());
            return Ok(());
        }
        let is_compaction = compaction::is_item(kind);
        if kind == "agent_message" || (is_compaction && item.has("encrypted_content")) {
            return Err(unsupported(format_args!("only the vendor that encrypted this `{kind}` item can read it")));
        }
        let is_record = is_compaction || kind.ends_with("_call") || RECORDS.contains(&kind);
        // With the last item gone, the model would answer something else.
        if !is_record || (is_last && answers_the_model) {
            return Err(unsupported(format_args!("this provider takes no item of type `{kind}`")));
        }
        let message = format!("an item of type `{}` was left out: the provider speaks another protocol", brief(kind));
        self.target.warn("dropped-history", message);
        Ok(())
    }
}
