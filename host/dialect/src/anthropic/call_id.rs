//! Ids of calls. Anthropic refuses some that other vendors give, such as `functions.look:0`, when they come back.

use std::borrow::Cow;

use crate::seal::{self, Mark};

/// The id as it is if Anthropic allows it, and otherwise one that it does allow, with the real one in a seal.
pub fn encode(id: &str) -> Cow<'_, str> {
    let is_refused = |letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '_' | '-');
    if !id.contains(is_refused) {
        return id.into();
    }
    format!("{}__{}", id.replace(is_refused, "_"), seal::encode(&[Mark::Call(id.into(), None)])).into()
}

pub fn decode(id: String) -> String {
    match seal::from_id(&id).pop() {
        Some(Mark::Call(real, _)) => real.into_owned(),
        _ => id,
    }
}
