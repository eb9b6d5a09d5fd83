//! AWS's binary event stream, from reads that are cut anywhere.
//!
//! A frame is its length, the length of its headers and a checksum of those two, then the headers, the payload, and a
//! checksum of it all. `aws-smithy-eventstream` would add 16 crates to the build, so it only writes the tests' frames.

use tolmach_sdk::{Error, Frame, Result, VendorError};

const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;
// The format's own limits.
const MAX_HEADER_BYTES: usize = 128 << 10;
const MAX_PAYLOAD_BYTES: usize = 24 << 20;

/// Takes a read, and passes on each event that it completes. An exception is the error. `buffer` keeps the start of a
/// frame for the next read.
pub fn push(buffer: &mut Vec<u8>, bytes: Vec<u8>, mut sink: impl FnMut(Frame) -> Result<()>) -> Result<()> {
    if buffer.is_empty() {
        *buffer = bytes
    } else {
        buffer.extend(bytes)
    }
    let mut rest = buffer.as_slice();
    while let Some((headers, payload)) = take_frame(&mut rest)? {
        let headers = text_headers(headers).ok_or_else(|| broken("a header can't be read"))?;
        let header = |wanted| headers.iter().find(|(name, _)| *name == wanted).map(|&(_, value)| value);
        let data = &String::from_utf8_lossy(payload);
        if let Some(name) = header(":event-type") {
            sink(Frame { name, data })?;
        } else if let Some(code) = header(":exception-type").or_else(|| header(":error-code")) {
            let mut error = VendorError::parse(data).code(code);
            error.message = error.message.or_else(|| header(":error-message").map(Into::into));
            return Err(error.into());
        }
    }
    if rest.len() < buffer.len() {
        *buffer = rest.to_vec();
    }
    Ok(())
}

/// The headers and the payload of the first frame, if all of it has come.
fn take_frame<'a>(bytes: &mut &'a [u8]) -> Result<Option<(&'a [u8], &'a [u8])>> {
    let Some(prelude) = bytes.get(..PRELUDE_BYTES) else { return Ok(None) };
    let lengths = checked(prelude)?.as_chunks().0;
    let frame_bytes = u32::from_be_bytes(lengths[0]) as usize;
    let header_bytes = u32::from_be_bytes(lengths[1]) as usize;
    let payload_bytes = frame_bytes.checked_sub(header_bytes.saturating_add(PRELUDE_BYTES + CHECKSUM_BYTES));
    if header_bytes > MAX_HEADER_BYTES || payload_bytes.is_none_or(|bytes| bytes > MAX_PAYLOAD_BYTES) {
        return Err(broken("a frame has an impossible length"));
    }
    let Some(frame) = bytes.split_off(..frame_bytes) else { return Ok(None) };
    Ok(Some(checked(frame)?[PRELUDE_BYTES..].split_at(header_bytes)))
}

/// The bytes without the checksum that ends them.
fn checked(bytes: &[u8]) -> Result<&[u8]> {
    let (content, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if crc32fast::hash(content).to_be_bytes() == checksum { Ok(content) } else { Err(broken("a checksum is wrong")) }
}

/// The names and values of the headers that are text.
fn text_headers(mut bytes: &[u8]) -> Option<Vec<(&str, &str)>> {
    const TEXT: u8 = 7;
    let mut headers = Vec::new();
    while let Some(&name_bytes) = bytes.split_off_first() {
        let name = str::from_utf8(bytes.split_off(..usize::from(name_bytes))?).ok()?;
        let kind = *bytes.split_off_first()?;
        // The types are true, false, four sizes of integer, bytes, text, a time and a UUID.
        let value_bytes = match kind {
            6 | TEXT => u16::from_be_bytes(bytes.split_off(..2)?.try_into().ok()?).into(),
            _ => *[0, 0, 1, 2, 4, 8, 0, 0, 8, 16].get(usize::from(kind))?,
        };
        let value = bytes.split_off(..value_bytes)?;
        if kind == TEXT {
            headers.push((name, str::from_utf8(value).ok()?));
        }
    }
    Some(headers)
}

fn broken(cause: &str) -> Error {
    Error::bad_response(format!("the vendor's event stream is broken: {cause}"))
}
