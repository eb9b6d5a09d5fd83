//! Compaction: the model writes a summary, and the client keeps it as an item that it does not read.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tolmach_core::{FinishReason, Message, Request, Result, ToolChoice};

use super::{
    OWN, input,
    output::{own_id, usage},
};
use crate::{
    Stamp,
    read::{self, Fields, Text, TextOr, invalid, object},
    reply::{Turn, unusable},
    write::{self, raw, record},
};

const INSTRUCTION: &str = "The conversation so far is about to be replaced by a summary. Write that summary now, and \
    call no tool. Say what was asked for, what has been done and found, what was decided and why, and what remains. \
    Keep the exact names, paths, numbers and errors that the rest of the work needs. Answer with the summary alone.";

const PREFACE: &str = "Earlier turns of this conversation were replaced by this summary. Go on from where it ends.";

/// What `encrypted_content` holds. Clients store it with their conversations, so only add to it.
#[derive(Serialize, Deserialize)]
struct Sealed {
    summary: String,
}

/// Whether items of this type stand for compacted turns. The last two are Codex's names.
pub fn is_item(kind: &str) -> bool {
    matches!(kind, "compaction" | "compaction_summary" | "context_compaction")
}

/// Makes a request ask for a summary. Its tools stay, since the vendor's cache and signatures cover them.
pub fn ask(request: &mut Request) {
    request.messages.push(Message::user(INSTRUCTION));
    request.tool_choice = (!request.tools.is_empty()).then_some(ToolChoice::None);
    request.response_format = None;
}

/// The answer as a `compaction` item. The client throws its history away for it, so part of a summary won't do.
pub fn item(turn: &Turn) -> Result<Box<RawValue>> {
    let summary = turn.answer.message.text();
    let finished = turn.answer.finish.reason == FinishReason::Stop && turn.answer.message.tool_calls().next().is_none();
    if !finished || summary.trim().is_empty() {
        return Err(unusable("the model did not finish a summary of the conversation"));
    }
    let mut sealed = OWN.to_owned();
    BASE64_URL_SAFE_NO_PAD.encode_string(write::to_vec(&Sealed { summary }), &mut sealed);
    Ok(raw(&record! { "type": "compaction", "id": item_id(turn), "encrypted_content": sealed }))
}

pub fn item_id(turn: &Turn) -> String {
    own_id("cmp_", turn.stamp, 0)
}

/// The user's message that the `encrypted_content` of an [`item`] stands for.
pub fn open(sealed: &str) -> Result<Box<RawValue>> {
    let bytes = sealed.strip_prefix(OWN).and_then(|encoded| BASE64_URL_SAFE_NO_PAD.decode(encoded).ok());
    let sealed = bytes.and_then(|bytes| serde_json::from_slice::<Sealed>(&bytes).ok());
    let Sealed { summary } = sealed.ok_or_else(|| invalid("the compaction's `encrypted_content` is damaged"))?;
    Ok(raw(&record! { "type": "message", "role": "user", "content": text_content(&format!("{PREFACE}\n\n{summary}")) }))
}

/// The items that outlast a compaction: what the user and the developer said, and the tools that they declared.
pub fn retained(body: &[u8], stamp: Stamp) -> Result<Vec<Box<RawValue>>> {
    object! { struct Body<'a> { input: TextOr<Vec<Fields<'a>>>, } }
    let message = |number, role: &str, content: &RawValue| {
        let id = own_id("msg_", stamp, number);
        raw(&record! { "type": "message", "id": id, "status": "completed", "role": role, "content": content })
    };
    let items = match read::body::<Body>(body)?.input {
        Some(TextOr::Text(text)) => return Ok(vec![message(0, "user", &text_content(&text))]),
        Some(TextOr::Other(items)) => items,
        None => Vec::new(),
    };
    let mut retained = Vec::new();
    for (number, mut item) in items.into_iter().enumerate() {
        match (&*input::kind(&item)?, item.peek::<Text>("role")?.as_deref()) {
            ("additional_tools", _) => retained.push(raw(&item)),
            ("message", Some(role @ ("user" | "developer" | "system"))) => {
                let content = match item.need::<TextOr<Vec<&RawValue>>>("content")? {
                    TextOr::Text(text) => text_content(&text),
                    TextOr::Other(pieces) => raw(&pieces),
                };
                retained.push(message(number, role, &content));
            }
            _ => {}
        }
    }
    Ok(retained)
}

/// Writes the answer of `POST /v1/responses/compact`.
pub fn write(turn: &mut Turn, retained: &[Box<RawValue>], out: &mut Vec<u8>) -> Result<()> {
    let item = item(turn)?;
    usage::warn_of_unknown(turn);
    let response = record! {
        "id": own_id("resp_", turn.stamp, 0),
        "object": "response.compaction",
        "created_at": turn.stamp.unix_seconds,
        "output": retained.iter().chain([&item]).collect::<Vec<_>>(),
        "usage"?: usage::counts(&turn.answer.usage),
        ..turn.notes(),
    };
    write::json(out, &response);
    Ok(())
}

fn text_content(text: &str) -> Box<RawValue> {
    raw(&[record! { "type": "input_text", "text": text }])
}
