//! Responses, where seals are the encrypted content of reasoning items, and made-up ids hold the seals' prefix.

use serde_json::value::RawValue;
use tolmach_core::Result;

use super::Mending;
use crate::{
    openai::{ItemStore, References, item_kind},
    read::Fields,
    relay::json::Object,
    seal::{self, Mark},
    write::raw,
};

pub fn mend(mending: &mut Mending, store: Option<&ItemStore>) -> Result<()> {
    if !mending.is_due("input", &[seal::PREFIX]) {
        return Ok(());
    }
    let mut references = References::new(store);
    let mut outcome = Ok(());
    mending.edit("input", |mending, input| {
        let items: Vec<Fields> = serde_json::from_str(input).ok()?;
        let mut mended = Vec::with_capacity(items.len());
        outcome = items.iter().try_for_each(|fields| {
            let whole = references.expand(fields, &item_kind(fields)?)?.unwrap_or_else(|| raw(fields));
            item(mending, &whole, &mut mended);
            Ok(())
        });
        Some(Box::<str>::from(raw(&mended)).into())
    });
    outcome
}

fn item(mending: &mut Mending, whole: &RawValue, mended: &mut Vec<Box<RawValue>>) {
    let Ok(mut item) = serde_json::from_str::<Object>(whole.get()) else { return };
    let is_ours = |name| item.text(name).is_some_and(|text| text.contains(seal::PREFIX));
    let is_refused = mending.recipient.refused_signatures;
    if !item.is("type", "reasoning") {
        // The vendor refuses the id of an item that followed reasoning, unless the reasoning is sent too.
        let is_answer = item.is("role", "assistant") || item.has("call_id");
        if is_ours("id") || (is_refused && is_answer) {
            item.remove("id");
        }
        return mended.push(raw(&item));
    }
    if !is_ours("id") && !is_ours("encrypted_content") && !is_refused {
        return mended.push(whole.to_owned());
    }
    let mark = item.text("encrypted_content").and_then(|content| seal::open(&content).pop());
    // An adapter of this wire keeps a reasoning item whole in its replay, and the vendor's id for any other item.
    let replay = mark.as_ref().and_then(|mark| serde_json::from_str::<Object>(&mending.own(mark)?.data).ok());
    match (&mark, replay) {
        (Some(Mark::Reasoning(..)), Some(original)) => mended.push(raw(&original)),
        (Some(Mark::Text(..)), Some(kept)) => restore(mended, &kept, |item| item.is("role", "assistant")),
        (Some(Mark::Call(id, _)), Some(kept)) => restore(mended, &kept, |item| item.is("call_id", id)),
        _ => mending.dropped += 1,
    }
}

/// Gives the item before a seal what the vendor had said of it.
fn restore(mended: &mut [Box<RawValue>], kept: &Object, is_sealed: impl Fn(&Object) -> bool) {
    let Some(last) = mended.last_mut() else { return };
    let Some(mut item) = serde_json::from_str::<Object>(last.get()).ok().filter(is_sealed) else { return };
    for name in ["id", "phase"] {
        if let Some(value) = kept.get::<&RawValue>(name) {
            item.set(name, &value);
        }
    }
    *last = raw(&item);
}
