//! Reading clients' JSON straight into typed values.

mod fields;
mod limits;
pub mod media;
pub mod mend;
mod text;

use std::{borrow::Cow, fmt::Display};

pub use fields::Fields;
pub(crate) use fields::object;
pub use limits::{MAX_DEPTH, MAX_VALUES, keep};
use serde::Deserialize;
pub use text::{Text, TextOr};
use tolmach_core::{Body, CacheHint, Error, ErrorCode, Function, Part, Result, ToolOutput, ToolResult};

/// Reads a request's body.
pub fn body<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| invalid("the body is not UTF-8"))?;
    // Every value takes a byte at least, so a shorter body is spared the extra pass.
    if text.len() > MAX_VALUES {
        limits::check(text)?;
    }
    serde_json::from_str(text).map_err(|error| {
        if error.is_data() { invalid(error) } else { invalid(format_args!("the body is not JSON: {error}")) }
    })
}

/// Reads the JSON text of the field of this name.
pub fn value<'a, T: Deserialize<'a>>(name: &str, text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| unreadable(name, &error))
}

pub fn unreadable(name: &str, error: &serde_json::Error) -> Error {
    // The position counts from the start of the field, which would mislead.
    let position = format!(" at line {} column {}", error.line(), error.column());
    invalid(format_args!("{name}: {}", error.to_string().trim_end_matches(&position)))
}

pub fn invalid(message: impl Display) -> Error {
    Error::new(ErrorCode::InvalidRequest, brief(&message.to_string()))
}

pub fn unsupported(message: impl Display) -> Error {
    Error::new(ErrorCode::Unsupported, brief(&message.to_string()))
}

pub fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| invalid(format_args!("`{name}` is required")))
}

pub fn non_empty<T>(list: Vec<T>, name: &str) -> Result<Vec<T>> {
    if list.is_empty() { Err(invalid(format_args!("`{name}` is empty"))) } else { Ok(list) }
}

/// Bounds a name that will be repeated, such as in each chunk of a stream.
pub fn check_name_length(text: &str, name: &str) -> Result<()> {
    const MAX_BYTES: usize = 1024;
    if text.len() <= MAX_BYTES { Ok(()) } else { Err(invalid(format_args!("`{name}` is over {MAX_BYTES} bytes"))) }
}

/// Says which item of a list an error is about.
pub fn within(list: &str, number: usize, mut error: Error) -> Error {
    error.message = format!("{list}[{number}]: {}", error.message);
    error
}

/// Shortens a text that may quote a client's input, which has any length.
pub fn brief(text: &str) -> Cow<'_, str> {
    const KEPT_BYTES: usize = 150;
    if text.len() <= 2 * KEPT_BYTES {
        return text.into();
    }
    let head = text.floor_char_boundary(KEPT_BYTES);
    let tail = text.ceil_char_boundary(text.len() - KEPT_BYTES);
    format!("{}…{}", &text[..head], &text[tail..]).into()
}

/// Reads a function's definition, whose schema is in the field `schema_field`. With none, it takes no arguments.
pub fn function(fields: &mut Fields, schema_field: &str) -> Result<Function> {
    let no_parameters = || serde_json::json!({"type": "object", "properties": {}}).into();
    Ok(Function {
        name: fields.need("name")?,
        description: fields.take("description")?,
        parameters: fields.take_json(schema_field)?.unwrap_or_else(no_parameters),
        strict: fields.take("strict")?,
    })
}

/// A tool's result, with content that was read as a message's. A cache hint on any of it covers the whole.
pub fn tool_result(call_id: String, name: String, is_error: bool, content: Vec<Part>) -> Result<Part> {
    let cache = content.iter().find_map(|part| part.cache);
    let output = content.into_iter().map(|part| match part.body {
        Body::Text(text) => Ok(ToolOutput::Text(text)),
        Body::Media(media) => Ok(ToolOutput::Media(*media)),
        Body::Custom(custom) => Ok(ToolOutput::Custom(custom)),
        _ => Err(unsupported("a tool's result can't hold this kind of content")),
    });
    Ok(Part { cache, ..ToolResult { call_id, name, output: output.collect::<Result<_>>()?, is_error }.into() })
}

object! {
    pub struct CacheControl<'a> {
        ttl: Text<'a>,
    }
}

/// Reads Anthropic's `cache_control`, or OpenAI's `prompt_cache_breakpoint`.
pub fn cache_hint(control: Option<CacheControl>) -> Result<Option<CacheHint>> {
    let Some(control) = control else { return Ok(None) };
    let seconds = |ttl: Text| {
        let of = |unit, length: u32| ttl.strip_suffix(unit)?.parse::<u32>().ok()?.checked_mul(length);
        of('m', 60).or_else(|| of('h', 3600)).ok_or_else(|| invalid("a cache mark's `ttl` must be like `5m` or `1h`"))
    };
    Ok(Some(CacheHint { ttl_seconds: control.ttl.map(seconds).transpose()? }))
}
