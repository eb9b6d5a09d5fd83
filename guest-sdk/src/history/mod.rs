//! Fitting a conversation, which other vendors may have written, to this one.

mod cache_hints;
mod call_ids;
mod fit;
mod system;
#[cfg(test)]
mod tests;
mod tool_names;

use std::{borrow::Cow, collections::BTreeMap, mem};

pub use call_ids::CallIds;
use serde::de::IgnoredAny;
pub use system::LaterSystem;
pub use tool_names::ToolNames;

use crate::{
    Body, Custom, Error, Events, Media, MediaSource, Part, ResponseFormat, Result, Role, TextRequest, ToolCall,
    ToolChoice, ToolKind, ToolOutput,
    json::{self, Raw},
};

impl TextRequest {
    /// Joins neighbouring messages of one role, for a vendor that wants turns to alternate. Tool results move to the
    /// front of their turn, where vendors look for them.
    pub fn merge_turns(&mut self) {
        self.messages.dedup_by(|next, turn| {
            let same = next.role == turn.role;
            if same {
                turn.parts.append(&mut next.parts);
                turn.extra.append(&mut next.extra);
            }
            same
        });
        for parts in self.messages.iter_mut().map(|message| &mut message.parts) {
            let is_result = |part: &Part| matches!(part.body, Body::ToolResult(_));
            if parts.iter().skip_while(|part| is_result(part)).any(is_result) {
                let (results, rest): (_, Vec<_>) = mem::take(parts).into_iter().partition(is_result);
                *parts = results;
                parts.extend(rest);
            }
        }
    }

    /// Removes the parts that `keep` refuses, and the messages that this leaves empty. The cache hint of such a part
    /// goes to the one before it.
    pub fn retain_parts(&mut self, mut keep: impl FnMut(Role, &mut Part) -> bool) {
        let mut kept = 0;
        // Each such hint, under the number of parts that stay before it.
        let mut hints = BTreeMap::new();
        self.messages.retain_mut(|message| {
            message.parts.retain_mut(|part| {
                let stays = keep(message.role, part);
                if stays {
                    kept += 1;
                } else if let Some(hint) = part.cache {
                    hints.insert(kept, hint);
                }
                stays
            });
            !message.parts.is_empty()
        });
        if !hints.is_empty() {
            for (part, number) in self.messages.iter_mut().flat_map(|message| &mut message.parts).zip(1_usize..) {
                part.cache = part.cache.or(hints.get(&number).copied());
            }
        }
    }

    /// What is done to a request before any adapter sees it.
    pub(crate) fn prepare(&mut self, kind: &str, out: &mut Events) -> Result<()> {
        if self.tools.is_empty() && matches!(self.tool_choice, Some(ToolChoice::Required | ToolChoice::Named(_))) {
            out.warn("ignored-setting", "no tools are on offer, so `tool_choice` was left out");
        }
        self.restore_think_tags();
        self.drop_foreign(kind, out)
    }

    /// Drops what another adapter left in the history, and refuses what only another adapter could do.
    fn drop_foreign(&mut self, kind: &str, out: &mut Events) -> Result<()> {
        let foreign = |custom: &&Custom| custom.name_in(kind).is_none();
        if let Some(custom) = self.custom_needs().find(foreign) {
            return Err(Error::unsupported(format!("the `{kind}` adapter has no `{}`", custom.kind)));
        }
        let mut keep = |custom: &Custom| {
            if foreign(&custom) {
                out.warn("dropped-history", format!("another adapter's `{}` was left out", custom.kind));
            }
            !foreign(&custom)
        };
        self.retain_parts(|_, part| match &mut part.body {
            Body::Custom(custom) => keep(custom),
            Body::ToolResult(result) => {
                result.output.retain(|output| !matches!(output, ToolOutput::Custom(custom) if !keep(custom)));
                true
            }
            _ => true,
        });
        Ok(())
    }

    /// The custom values without which the request would mean something else.
    fn custom_needs(&self) -> impl Iterator<Item = &Custom> {
        let tools = self.tools.iter().filter_map(|tool| match &tool.kind {
            ToolKind::Custom(custom) => Some(custom),
            ToolKind::Function(_) => None,
        });
        let choice = if let Some(ToolChoice::Custom(custom)) = &self.tool_choice { Some(custom) } else { None };
        let format = if let Some(ResponseFormat::Custom(custom)) = &self.response_format { Some(custom) } else { None };
        let media = self.messages.iter().flat_map(|message| &message.parts).flat_map(Part::media);
        let files =
            media.filter_map(|media| if let MediaSource::Custom(file) = &media.source { Some(file) } else { None });
        tools.chain(choice).chain(format).chain(files)
    }
}

impl Part {
    /// The media that it is, or that its tool result holds.
    pub fn media(&self) -> impl Iterator<Item = &Media> {
        let own = if let Body::Media(media) = &self.body { Some(media) } else { None };
        own.into_iter().chain(self.tool_result().into_iter().flat_map(|result| result.media()))
    }
}

impl ToolCall {
    /// The arguments, for a vendor that takes only an object. None are `{}`, and text that is not a JSON object is kept
    /// as `{"invalid_arguments": TEXT}`, so that the model sees what it wrote.
    pub fn arguments_object(&self) -> Raw<Cow<'_, str>> {
        let text = self.arguments.trim_ascii();
        Raw(if text.is_empty() {
            "{}".into()
        } else if text.starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok() {
            json::well_formed(text)
        } else {
            json::object(|object| _ = object.field("invalid_arguments", text)).into()
        })
    }
}
