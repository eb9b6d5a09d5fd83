//! Conversations, to store and to take up again.

use tolmach::History;

use crate::{Failure, Packed, Result, packed::to_json};

/// An array of messages, in the form that every later version can read.
pub fn dump_history(messages: Packed) -> Result<String> {
    let request = Packed { json: format!(r#"{{"messages":{}}}"#, messages.json), ..messages };
    Ok(to_json(&History::from(request.into_request()?.messages)))
}

/// The array of messages in a stored history.
pub fn load_history(stored: &str) -> Result<Packed> {
    let history = serde_json::from_str::<History>(stored);
    let history = history.map_err(|error| Failure::invalid(format_args!("this is not a stored history: {error}")))?;
    Ok(Packed::messages(history.messages))
}
