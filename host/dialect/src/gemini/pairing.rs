//! Pairs calls with their results. Other wires do that by ids, which this one doesn't require.

use std::collections::{HashMap, HashSet, VecDeque};

use tolmach_core::{Body, Message, Result, Role};

use crate::read::invalid;

/// Gives every call an id, and every result that of its call.
pub fn pair(messages: &mut [Message]) -> Result<()> {
    let mut calls = Calls::default();
    let mut turns = 0;
    for message in messages {
        if message.role == Role::Assistant {
            turns += 1;
            calls = Calls::of(message, turns);
        } else {
            calls.answer(message)?;
        }
    }
    Ok(())
}

/// The calls of the model's latest turn.
#[derive(Default)]
struct Calls {
    by_name: HashMap<String, VecDeque<String>>,
    ids: HashSet<String>,
    answered: HashSet<String>,
}

impl Calls {
    /// An id is made of the call's place, so that it is the same in every later request.
    fn of(turn: &mut Message, turn_number: usize) -> Self {
        let mut calls = Self::default();
        for (place, part) in turn.parts.iter_mut().enumerate() {
            let Body::ToolCall(call) = &mut part.body else { continue };
            if call.id.is_empty() {
                call.id = format!("call_{turn_number}_{place}");
            }
            calls.ids.insert(call.id.clone());
            calls.by_name.entry(call.name.clone()).or_default().push_back(call.id.clone());
        }
        calls
    }

    /// A result that names no call's id answers the first open call of its function.
    fn answer(&mut self, message: &mut Message) -> Result<()> {
        self.answered.extend(message.tool_results().map(|result| result.call_id.clone()));
        for part in &mut message.parts {
            let Body::ToolResult(result) = &mut part.body else { continue };
            if self.ids.contains(&result.call_id) {
                continue;
            }
            match self.take_open(&result.name) {
                Some(id) => result.call_id = id,
                // The provider judges an id that is not of the latest turn.
                None if !result.call_id.is_empty() => {}
                None => {
                    let name = &result.name;
                    return Err(invalid(format_args!(
                        "a `functionResponse` of `{name}` follows no call that it answers"
                    )));
                }
            }
        }
        Ok(())
    }

    fn take_open(&mut self, name: &str) -> Option<String> {
        let ids = self.by_name.get_mut(name)?;
        std::iter::from_fn(|| ids.pop_front()).find(|id| !self.answered.contains(id))
    }
}
