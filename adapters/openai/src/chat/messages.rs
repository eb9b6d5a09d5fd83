//! The conversation, as this wire's messages.

use tolmach_sdk::{
    Body, Error, Events, Message, Part, Result, Role, TextRequest, ToolCall, ToolOutput, ToolResult, claude,
    json::{Array, Joined, Object, Raw},
};

use super::{
    Writer,
    content::{Item, PART, write_text_part},
    replay::{self, CallReplay, Field, Thinking},
};
use crate::options::{Prefill, ReasoningReplay};

impl Writer<'_> {
    pub(super) fn write_messages(&self, mut messages: Array, request: &TextRequest, out: &mut Events) -> Result<()> {
        for turn in request.messages.chunk_by(|one, next| one.role == next.role) {
            match turn[0].role {
                Role::Assistant => self.write_assistant(&mut messages, turn, out)?,
                role => self.write_speaker(&mut messages, role.name(), turn, out)?,
            }
        }
        if let Some(prefill) = &request.prefill {
            let style = self.options.prefill.ok_or_else(|| Error::unsupported("this vendor has no prefill"))?;
            let mut message = messages.object();
            message.field("role", "assistant").field("content", prefill);
            message.field("prefix", (style == Prefill::Prefix).then_some(true));
            message.field("partial", (style == Prefill::Partial).then_some(true));
        }
        Ok(())
    }

    /// Tool results go first, since they must follow their calls. They hold only text, so their media come next as the
    /// user's.
    fn write_speaker(&self, messages: &mut Array, role: &str, turn: &[Message], out: &mut Events) -> Result<()> {
        let results = parts(turn).filter_map(|part| Some((part.tool_result()?, part)));
        let has_results = results.clone().next().is_some();
        let mut attached = Vec::new();
        for (result, part) in results {
            self.write_result(&mut messages.object(), result, part);
            attached.extend(result.output.iter().filter_map(|output| match output {
                ToolOutput::Text(_) => None,
                ToolOutput::Media(media) => Some((Item::Media(media), None)),
                ToolOutput::Custom(custom) => Some((Item::Raw(&custom.data), None)),
            }));
        }
        let goes_on = || !attached.is_empty() || parts(turn).any(|part| Item::of(part).is_some());
        if self.options.acknowledge_results && has_results && goes_on() {
            messages.object().field("role", "assistant").field("content", "OK");
        }
        if !attached.is_empty() {
            attached.insert(0, (Item::Text("The tool results came with these attachments:"), None));
            self.write_content(messages.object().field("role", "user"), attached.into_iter())?;
        }
        for message in turn {
            let items = message.parts.iter().filter_map(|part| Some((Item::of(part)?, Some(part))));
            if items.clone().next().is_some() {
                let mut object = messages.object();
                self.write_content(object.merge_extra(&message.extra, self.config).field("role", role), items)?;
            }
        }
        if parts(turn).any(|part| matches!(part.body, Body::Reasoning(_) | Body::ToolCall(_))) {
            out.warn("dropped-history", "reasoning or a tool call in a turn that is not the assistant's was left out");
        }
        Ok(())
    }

    fn write_result(&self, message: &mut Object, result: &ToolResult, part: &Part) {
        let text = Joined(result.error_mark().into_iter().chain(result.texts()), "\n");
        message.field("role", "tool").field("tool_call_id", &result.call_id);
        if result.has_text() {
            self.write_text(message, text, part.cache);
        } else {
            message.field("content", text);
        }
    }

    /// Neighbouring messages become one, since nothing may stand between calls and their results.
    fn write_assistant(&self, messages: &mut Array, turn: &[Message], out: &mut Events) -> Result<()> {
        let calls = parts(turn).filter_map(|part| Some((part.tool_call()?, part)));
        let has_calls = calls.clone().next().is_some();
        let thinking = self.thinking(turn, has_calls, out);
        let own = parts(turn).filter_map(|part| match &part.body {
            Body::Custom(custom) if custom.kind == PART => Some(Raw(&custom.data)),
            _ => None,
        });
        for part in parts(turn) {
            match &part.body {
                Body::Media(_) => out.warn("dropped-history", "this wire can't send back media that a model made"),
                Body::ToolResult(_) => return Err(Error::invalid_request("a tool result must be in a user message")),
                Body::Custom(custom) if custom.kind != PART => {
                    out.warn("dropped-history", format!("this wire can't send back `{}`", custom.kind));
                }
                _ => {}
            }
        }
        let has_text = parts(turn).filter_map(Part::text).any(|text| !text.is_empty());
        let in_parts = thinking.field == Some(Field::Thinking) || own.clone().next().is_some();
        if !(has_text || has_calls || in_parts) {
            if parts(turn).any(|part| matches!(part.body, Body::Reasoning(_))) {
                out.warn("dropped-history", "reasoning that this vendor can't take back was left out");
            }
            return Ok(());
        }

        // The text blocks of one message are pieces of one text.
        let pieces = turn.iter().enumerate().flat_map(|(position, message)| {
            let gap = (position > 0 && message.parts.iter().any(|part| part.text().is_some())).then_some("\n\n");
            gap.into_iter().chain(message.parts.iter().filter_map(Part::text))
        });
        let text = Joined(pieces.skip_while(|&piece| turn.len() > 1 && piece == "\n\n"), "");
        let hint = parts(turn).filter(|part| part.text().is_some()).filter_map(|part| part.cache).last();
        let mut message = messages.object();
        for source in turn {
            message.merge_extra(&source.extra, self.config);
        }
        message.field("role", "assistant");
        if in_parts {
            let mut content = message.array("content");
            thinking.write_part(&mut content);
            if has_text {
                write_text_part(&mut content, text, hint);
            }
            for part in own {
                content.item(part);
            }
        } else if parts(turn).filter_map(Part::text).any(|text| !text.trim_start().is_empty()) {
            self.write_text(&mut message, text, hint);
        } else if has_text {
            message.field("content", text);
        } else {
            message.field("content", Raw("null"));
        }
        thinking.write_fields(&mut message);
        if has_calls {
            let mut list = message.array("tool_calls");
            calls.for_each(|(call, part)| write_call(list.object().merge_extra(&part.extra, self.config), call, part));
        }
        Ok(())
    }

    /// The reasoning of a turn that goes back to this vendor.
    fn thinking(&self, turn: &[Message], has_calls: bool, out: &mut Events) -> Thinking {
        let required = self.options.reasoning_replay == ReasoningReplay::Required && has_calls;
        let mut thinking = Thinking::default();
        for part in parts(turn) {
            let Body::Reasoning(text) = &part.body else { continue };
            match replay::read(part).filter(|_| self.options.reasoning_replay != ReasoningReplay::Never) {
                Some(replay) => thinking.add(text, replay),
                None if required => thinking.add(text, Thinking::default()),
                None => out.warn("dropped-history", "reasoning that this vendor can't take back was left out"),
            }
        }
        if required {
            thinking.require_text();
        }
        thinking
    }
}

fn parts(turn: &[Message]) -> impl Iterator<Item = &Part> + Clone {
    turn.iter().flat_map(|message| &message.parts)
}

fn write_call(item: &mut Object, call: &ToolCall, part: &Part) {
    let replay: CallReplay = replay::read(part).unwrap_or_default();
    item.field("id", &call.id).field("extra_content", replay.extra_content);
    if replay.custom {
        item.field("type", "custom").object("custom").field("name", &call.name).field("input", &call.arguments);
    } else {
        // Servers that apply a chat template parse the arguments, and fail on none.
        let arguments = if call.arguments.trim_ascii().is_empty() { "{}" } else { &call.arguments };
        item.field("type", "function").object("function").field("name", &call.name).field("arguments", arguments);
    }
    claude::cache_control(item, part.cache);
}
