//! Gemini, where seals are the signatures of parts, and a body may name the model again.

use super::Mending;
use crate::{gemini::signature, relay::json::Object, write::raw};

/// What the vendor takes in place of a signature on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

/// The vendor takes each name in two spellings.
const SIGNATURE: [&str; 2] = ["thoughtSignature", "thought_signature"];
const CALL: [&str; 2] = ["functionCall", "function_call"];
const COUNTED: [&str; 2] = ["generateContentRequest", "generate_content_request"];

pub fn mend(mending: &mut Mending) {
    name_model(mending);
    mending.needs_translation = COUNTED.iter().any(|name| mending.is_due(name, &[signature::NEEDLE]));
    if mending.is_due("contents", &[signature::NEEDLE]) {
        mending.edit_list("contents", |mending, contents| {
            // The SDKs keep each chunk of a stream as a content, so a run of the model's contents is one turn.
            let turns = contents.chunk_by_mut(|one, next| one.is("role", "model") == next.is("role", "model"));
            turns.filter(|run| run[0].is("role", "model")).for_each(|run| turn(mending, run));
            contents.retain(|content| content.get::<[(); 0]>("parts").is_none());
        });
    }
}

/// Wherever the body names a model, it is the one that the host chose.
pub fn name_model(mending: &mut Mending) {
    let Some(model) = mending.recipient.model else { return };
    let resource = format!("models/{}", model.strip_prefix("models/").unwrap_or(model));
    let name = |request: &mut Object| {
        request.remove("model");
        request.set("model", &resource);
    };
    mending.edit("model", |_, _| Some(raw(&resource).get().into()));
    mending.edit_list("requests", |_, requests| requests.iter_mut().for_each(name));
    for field in COUNTED.into_iter().chain(["requests"]) {
        mending.edit(field, |_, text| {
            let mut request = serde_json::from_str(text).ok()?;
            name(&mut request);
            Some(Box::<str>::from(raw(&request)).into())
        });
    }
}

fn turn(mending: &mut Mending, contents: &mut [Object]) {
    let parts: Vec<Object> = contents.iter().filter_map(|content| content.get::<Vec<_>>("parts")).flatten().collect();
    let signatures = parts.iter().flat_map(|part| SIGNATURE.map(|name| part.text(name))).flatten();
    let seals: Vec<_> = signatures.filter_map(|text| signature::open(&text)).collect();
    if seals.is_empty() && !mending.recipient.refused_signatures {
        return;
    }
    mending.needs_translation |= seals.iter().flatten().any(|mark| mending.own(mark).is_some());
    mending.dropped += 1;
    for content in contents {
        content.edit_list("parts", |parts| {
            parts.retain(|part| part.get("thought") != Some(true) && !part.is("text", ""));
            for part in parts.iter_mut() {
                for name in SIGNATURE {
                    part.remove(name);
                }
            }
            if let Some(first_call) = parts.iter_mut().find(|part| CALL.iter().any(|name| part.has(name))) {
                first_call.set(SIGNATURE[0], &NO_SIGNATURE);
            }
        });
    }
}
