//! The check of an answer against a schema that its vendor did not enforce in full.

mod pattern;
mod scalars;
mod validator;

use serde_json::Value;
use tolmach_core::{BlockKind, Error, ErrorCode, Event, FinishReason, Json, Result, Warning};

use self::validator::Validator;
use crate::printable;

/// Gathers an answer's text, to check it at the end.
#[derive(Debug)]
pub struct AnswerCheck {
    schema: Value,
    text: String,
    calls_tools: bool,
}

impl AnswerCheck {
    pub fn new(schema: &Json, prefill: Option<&str>) -> Result<Self> {
        let unreadable = |error| Error::new(ErrorCode::InvalidRequest, format!("the response schema: {error}"));
        let schema = schema.parse().map_err(unreadable)?;
        Ok(Self { schema, text: prefill.unwrap_or_default().into(), calls_tools: false })
    }

    /// Whether only objects fit, which are all that JSON mode gives.
    pub fn wants_object(&self) -> bool {
        self.schema.get("type").is_some_and(|kind| kind == "object")
    }

    pub fn observe(&mut self, event: &Event) {
        match event {
            Event::Text { text, .. } => self.text.push_str(text),
            Event::BlockStart { kind: BlockKind::ToolCall { .. }, .. } => self.calls_tools = true,
            // What stands before a tool that the vendor ran is not the answer.
            Event::BlockStart { kind: BlockKind::Custom(_), .. } if !self.text.trim_start().starts_with(['{', '[']) => {
                self.text.clear();
            }
            _ => {}
        }
    }

    /// Checks an answer that is final and whole. The warning names what could not be checked.
    pub fn finish(&self, reason: FinishReason) -> Result<Option<Warning>> {
        if self.calls_tools || !matches!(reason, FinishReason::Stop | FinishReason::Other) {
            return Ok(None);
        }
        let bad = |message: String| Error::new(ErrorCode::BadResponse, printable(&message));
        let answer: Value =
            serde_json::from_str(&self.text).map_err(|error| bad(format!("the answer is not JSON: {error}")))?;
        let mut validator = Validator::new(&self.schema, self.text.len());
        validator.validate(&answer).map_err(bad)?;
        let unchecked = Vec::from_iter(validator.unchecked).join("`, `");
        let message = format!("the answer could not be checked against the response schema's `{unchecked}`");
        Ok((!unchecked.is_empty()).then(|| Warning::new("ignored-setting", message)))
    }
}
