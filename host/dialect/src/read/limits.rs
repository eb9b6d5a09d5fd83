//! Bounds on the shape of JSON.

use memchr::memchr2;
use serde::Serialize;
use tolmach_core::{Json, Result};

use super::invalid;

/// How deeply a schema, or any other value that is passed on unread, may nest.
pub const MAX_DEPTH: usize = 64;

/// The most JSON values in one body. Each takes far more memory once read than the few bytes that it can be written in.
pub const MAX_VALUES: usize = 1_000_000;

/// Copies a value to pass it on unread.
pub fn keep(value: &(impl Serialize + ?Sized)) -> Result<Json> {
    let json = Json::of(&value).map_err(invalid)?;
    check(json.as_str())?;
    Ok(json)
}

pub fn check(text: &str) -> Result<()> {
    let mut depth = 0_usize;
    let mut values = 0_usize;
    let mut bytes = text.as_bytes().iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => {
                while bytes.nth(memchr2(b'"', b'\\', bytes.as_slice()).unwrap_or(usize::MAX)) == Some(&b'\\') {
                    bytes.next();
                }
            }
            b'{' | b'[' => {
                depth += 1;
                values += 1;
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => continue,
        }
        if depth > MAX_DEPTH {
            return Err(invalid(format_args!("the JSON nests more than {MAX_DEPTH} levels deep")));
        }
        if values > MAX_VALUES {
            return Err(invalid(format_args!("the JSON has more than {MAX_VALUES} values")));
        }
    }
    Ok(())
}
