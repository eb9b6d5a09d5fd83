//! A tool call that the vendor won't force, so it is asked for in words and checked.

use tolmach_core::{
    BlockKind, Error, ErrorCode, ErrorScope, Event, FinishReason, Message, Request, Result, Role, Tool, ToolChoice,
    ToolKind,
};

use super::Fitted;
use crate::printable;

/// The call that an answer owes its caller.
#[derive(Debug)]
pub struct OwedCall {
    /// Absent if any tool will do.
    name: Option<String>,
    /// Whether a tool that the vendor runs will do.
    takes_vendors: bool,
    is_made: bool,
}

pub fn ask_in_words(request: &mut Request, fitted: &mut Fitted) -> Result<()> {
    let name = if let Some(ToolChoice::Named(name)) = request.tool_choice.take() { Some(name) } else { None };
    let is_vendors = |tool: &Tool| !matches!(tool.kind, ToolKind::Function(_));
    let has_vendors = request.tools.iter().any(is_vendors);
    if let Some(name) = &name {
        request.tools.retain(|tool| matches!(&tool.kind, ToolKind::Function(function) if function.name == *name));
    }
    if request.tools.is_empty() {
        let code = if has_vendors { ErrorCode::Unsupported } else { ErrorCode::InvalidRequest };
        return Err(Error::new(code, "the model can't be forced to call a tool, and no such function is on offer"));
    }
    let tool = name.as_ref().map_or_else(|| "one of the tools".into(), |name| format!("the tool `{name}`"));
    // They go last, so that caches and signatures of all that came before still hold.
    let words = format!("Answer by calling {tool} now. Do not answer in text.");
    match request.messages.last_mut() {
        Some(last) if last.role == Role::User => last.parts.push(words.into()),
        _ => request.messages.push(Message::user(words)),
    }
    fitted.changed(format!("the model refuses a forced `tool_choice`, so it was asked in words to call {tool}"));
    fitted.owed.call = Some(OwedCall { takes_vendors: has_vendors && name.is_none(), name, is_made: false });
    Ok(())
}

impl OwedCall {
    pub fn observe(&mut self, event: &Event) {
        self.is_made |= match event {
            Event::BlockStart { kind: BlockKind::ToolCall { name, .. }, .. } => {
                self.name.as_ref().is_none_or(|owed| owed == name)
            }
            Event::BlockStart { kind: BlockKind::Custom(_), .. } => self.takes_vendors,
            _ => false,
        };
    }

    /// An answer that was cut short or refused says so itself.
    pub fn finish(&self, reason: FinishReason) -> Result<()> {
        if self.is_made || matches!(reason, FinishReason::Length | FinishReason::ContentFilter | FinishReason::Paused) {
            return Ok(());
        }
        let tool = self.name.as_ref().map_or_else(|| "a tool".into(), |name| format!("the tool `{name}`"));
        let message = format!("the model did not call {tool}, as `tool_choice` demands");
        let mut error = Error::new(ErrorCode::BadResponse, printable(&message));
        // A prompt can bring this about, so it says nothing of the model's health.
        error.scope = Some(ErrorScope::Call);
        Err(error)
    }
}
