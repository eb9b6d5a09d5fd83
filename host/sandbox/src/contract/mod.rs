//! The WIT contract, and the crossings between its types and the data model.

mod exports;
mod lift;
mod lift_base;
mod lower;

pub use exports::{Export, Exports, StreamedJob};
pub use lift::{Lifted, Lifter};
pub use lift_base::{lift_description, lift_problems};
pub use lower::lower_config;
use tolmach_core::{Error, ErrorCode};

/// The generated types, under one name.
pub mod wit {
    wasmtime::component::bindgen!({ world: "adapter", exports: { default: async } });

    pub use self::{
        exports::tolmach::adapter::{
            base::{Description, Problem},
            models::Model,
        },
        tolmach::adapter::{common::*, content, events, requests},
    };
}

/// The most characters of an adapter's message that anyone sees.
const LONGEST_MESSAGE: usize = 1000;

/// An adapter's text as one short line that can't drive a terminal, forge a log line or reorder what follows it.
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    let mut letters = text.chars();
    for letter in letters.by_ref().take(LONGEST_MESSAGE) {
        match letter {
            '\n' | '\r' | '\t' => line.push(' '),
            '\0'..' ' | '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                line.extend(letter.escape_default());
            }
            _ => line.push(letter),
        }
    }
    line.extend(letters.next().map(|_| '…'));
    line
}

pub fn violation(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::ContractViolation, format!("the adapter broke the contract: {what}"))
}
