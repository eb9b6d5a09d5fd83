//! The parts of an answer as items.

use std::slice;

use serde::Serialize;
use serde_json::value::RawValue;
use tolmach_core::{Body, Logprob, MediaSource, Part, ToolCall};

use super::{Output, own_id};
use crate::{
    logprobs,
    openai::{
        call_arguments,
        responses::{WIRE, tools::Form},
        url_citations,
    },
    read::Fields,
    reply::Turn,
    seal,
    write::{self, Base64, NONE, raw, record},
};

/// The kind of a part that is one of this dialect's items already, such as a tool that the vendor ran.
const ITEM: &str = "openai-responses/item";

pub struct Item {
    pub id: String,
    pub json: Box<RawValue>,
}

impl Output {
    /// A part as an item: at its start, or `complete`.
    pub(super) fn item(&self, turn: &Turn, index: usize, complete: bool) -> Option<Item> {
        let part = turn.parts().get(index).filter(|part| is_shown(part))?;
        let prefix = match &part.body {
            Body::ToolCall(call) => return Some(self.call(call, |prefix| own_id(prefix, turn.stamp, index), complete)),
            Body::Reasoning(_) => "rs_",
            Body::Media(_) => "ig_",
            _ => "msg_",
        };
        let id = own_id(prefix, turn.stamp, index);
        let head = |kind| record! { "type": kind, "id": &id, "status": status(complete) };
        let json = match &part.body {
            Body::Text(text) => {
                let content = Vec::from_iter(complete.then(|| output_text(part, text, turn.logprobs_of(index))));
                raw(&record! { ..head("message"), "role": "assistant", "content": content, "phase"?: phase(part) })
            }
            Body::Reasoning(text) => {
                let summary = Vec::from_iter((!text.is_empty()).then(|| summary_text(text)));
                let seal = complete.then(|| seal::of_part(part)).flatten();
                raw(&record! { ..head("reasoning"), "summary": summary, "encrypted_content"?: seal })
            }
            Body::Media(media) => {
                let MediaSource::Bytes(bytes) = &media.source else { return None };
                let format = media.media_type.strip_prefix("image/");
                raw(&record! {
                    ..head("image_generation_call"),
                    "result": complete.then_some(Base64(bytes)),
                    "output_format"?: format.filter(|format| matches!(*format, "png" | "jpeg" | "webp" | "gif")),
                })
            }
            Body::Custom(custom) => raw(&custom.data),
            _ => return None,
        };
        Some(Item { id, json })
    }

    /// How the client declared the tool of a call.
    pub(super) fn form(&self, call: &ToolCall) -> Form {
        self.names.alias(&call.name).map_or(Form::Function, |alias| alias.form)
    }

    fn call(&self, call: &ToolCall, id: impl Fn(&str) -> String, complete: bool) -> Item {
        let arguments = if complete { call_arguments(&call.arguments) } else { "" };
        let declared = self.form(call);
        let (form, arguments) = match declared.write_arguments(arguments) {
            Some(fitting) => (declared, fitting),
            // The client can refuse this, where it could not even read a malformed item.
            None => (Form::Function, raw(&arguments)),
        };
        let id = id(form.id_prefix());
        let head = record! { "type": form.call_type(), "id": &id, "status": status(complete), "call_id": &call.id };
        let alias = self.names.alias(&call.name);
        let names = record! {
            "name": alias.map_or(&call.name, |alias| &alias.name),
            "namespace"?: alias.and_then(|alias| alias.namespace.as_ref()),
        };
        let json = match form {
            Form::Function => {
                let encrypted = self.names.expects_encryption(&call.name).then_some(NONE);
                raw(&record! { ..head, ..names, "arguments": arguments, "encrypted_function_args"?: encrypted })
            }
            Form::Text => raw(&record! { ..head, ..names, "input": arguments }),
            Form::Search => raw(&record! { ..head, "execution": "client", "arguments": arguments }),
            Form::Shell | Form::LocalShell => raw(&record! { ..head, "action": arguments }),
            Form::Patch => raw(&record! { ..head, "operation": arguments }),
        };
        Item { id, json }
    }
}

/// Carries the replay of a text or a call, which have no field for one.
pub fn seal_item(turn: &Turn, index: usize) -> Option<Item> {
    let seal = seal::beside(turn.parts().get(index)?)?;
    let id = own_id("rs_", turn.stamp, index);
    let json = raw(&record! { "type": "reasoning", "id": &id, "summary": NONE, "encrypted_content": seal });
    Some(Item { id, json })
}

pub fn output_text<'a>(part: &'a Part, text: &'a str, tokens: &'a [Logprob]) -> impl Serialize {
    let own = write::any(part.citations.iter().filter_map(|citation| citation.extra.get(WIRE)).map(raw).collect());
    let annotations: Vec<_> = own.unwrap_or_else(|| {
        let citations = url_citations(slice::from_ref(part)).into_iter();
        citations.map(|citation| raw(&record! { "type": "url_citation", ..citation })).collect()
    });
    record! { "type": "output_text", "text": text, "annotations": annotations, "logprobs": logprobs::for_responses(tokens) }
}

pub fn summary_text(text: &str) -> impl Serialize {
    record! { "type": "summary_text", "text": text }
}

pub fn is_shown(part: &Part) -> bool {
    match &part.body {
        Body::Text(_) | Body::Reasoning(_) | Body::ToolCall(_) => true,
        Body::Media(media) => media.media_type.starts_with("image/") && matches!(media.source, MediaSource::Bytes(_)),
        Body::Custom(custom) => custom.kind == ITEM,
        _ => false,
    }
}

fn status(complete: bool) -> &'static str {
    if complete { "completed" } else { "in_progress" }
}

/// Whether a text is commentary or the final answer, if its provider said.
fn phase(part: &Part) -> Option<String> {
    part.extra.values().find_map(|fields| fields.parse::<Fields>().ok()?.peek("phase").ok()?)
}
