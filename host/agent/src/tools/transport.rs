//! The lines between rmcp and a server.
//!
//! rmcp holds JSON as a `Value`, which rounds long numbers and refuses a lone surrogate. So a call's arguments and a
//! structured result cross it as strings of JSON, and are packed and unpacked here.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream, duplex},
    process::{ChildStdin, ChildStdout},
};
use tolmach_core::lenient;

/// rmcp's own limit. It answers a longer line with an error, so such a line is passed on in pieces.
const MAX_RESULT_BYTES: u64 = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;

/// What rmcp reads from, and what it writes to.
pub(super) fn connect(stdout: ChildStdout, stdin: ChildStdin) -> (DuplexStream, DuplexStream) {
    let (reader, incoming) = duplex(BUFFER_BYTES);
    let (writer, outgoing) = duplex(BUFFER_BYTES);
    tokio::spawn(copy_lines(stdout, incoming, MAX_RESULT_BYTES, pack_result));
    tokio::spawn(copy_lines(outgoing, stdin, u64::MAX, unpack_arguments));
    (reader, writer)
}

/// The arguments to give to rmcp.
pub(super) fn pack_arguments(json: String) -> Map<String, Value> {
    Map::from_iter([("json".into(), json.into())])
}

/// The JSON text of the structured result that rmcp gives.
pub(super) fn unpack_result(packed: Value) -> String {
    if let Value::String(json) = packed { json } else { packed.to_string() }
}

async fn copy_lines(
    from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    max_bytes: u64,
    change: fn(&str) -> Option<String>,
) -> std::io::Result<()> {
    let mut from = BufReader::new(from);
    loop {
        let mut line = Vec::new();
        if (&mut from).take(max_bytes).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let line = String::from_utf8_lossy(&line);
        let line = lenient::well_formed_str(line.trim_start_matches('\u{feff}'));
        to.write_all(change(&line).map_or(line, Cow::Owned).as_bytes()).await?;
        to.flush().await?;
    }
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    params: Option<Payload<'a>>,
    #[serde(borrow)]
    result: Option<Payload<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    #[serde(borrow)]
    structured_content: Option<&'a RawValue>,
}

fn unpack_arguments(line: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Packed {
        json: String,
    }
    let packed = serde_json::from_str::<Message>(line).ok()?.params?.arguments?;
    Some(replace(line, packed, serde_json::from_str::<Packed>(packed.get()).ok()?.json))
}

fn pack_result(line: &str) -> Option<String> {
    let content = serde_json::from_str::<Message>(line).ok()?.result?.structured_content?;
    Some(replace(line, content, Value::from(content.get()).to_string()))
}

fn replace(line: &str, old: &RawValue, new: String) -> String {
    lenient::splice(line, [(lenient::range_in(line.as_bytes(), old.get().as_bytes()), new)])
}
