//! The settings that a body gives, and that a `configuration_update` item changes.

use tolmach_core::Result;

use super::Conversation;
use crate::{
    openai::settings::response_format,
    read::{Fields, Text},
};

impl Conversation<'_> {
    /// Takes `reasoning` and `text`. What they leave out stays as it is.
    pub fn configure(&mut self, fields: &mut Fields) -> Result<()> {
        if let Some(mut reasoning) = fields.take::<Fields>("reasoning")? {
            if let Some(effort) = reasoning.take("effort")? {
                self.request.reasoning_effort = Some(effort);
            }
            // Whatever reasoning the provider shows is given as the summary.
            if reasoning.peek::<Text>("summary")?.as_deref() == Some("auto") {
                reasoning.skip(&["summary"]);
            }
            self.target.discard("reasoning.", &reasoning);
        }
        if let Some(mut text) = fields.take::<Fields>("text")? {
            if let Some(format) = text.take("format")? {
                self.request.response_format = response_format(Some(format), self.target)?;
            }
            self.target.discard("text.", &text);
        }
        Ok(())
    }

    pub(super) fn update(&mut self, item: &mut Fields) -> Result<()> {
        self.configure(item)?;
        item.take("tools")?.map_or(Ok(()), |tools| self.toolbox.update(tools, self.target))
    }
}
