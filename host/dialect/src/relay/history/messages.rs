//! Messages, where seals are the signatures of thinking blocks.

use tolmach_core::{ModelFacts, Warning};

use super::{DROPPED, Mending};
use crate::{
    billing,
    relay::json::{Object, contains},
    seal::{self, Mark},
    write::raw,
};

/// What stands before redacted reasoning in the replay of an adapter of this wire.
const REDACTED: &str = "redacted:";

/// A citation that was made from another vendor's has this field, empty or with a seal.
const CITATION_INDEX: &str = "encrypted_index";

pub fn mend(mending: &mut Mending) {
    if !mending.recipient.facts.is_some_and(ModelFacts::is_claude) {
        remove_billing_line(mending);
    }
    if !mending.is_due("messages", &[seal::PREFIX, CITATION_INDEX]) {
        return;
    }
    let mut is_unsigned_loop = false;
    mending.edit_list("messages", |mending, messages| {
        messages.retain_mut(|message| !message.is("role", "assistant") || turn(mending, message));
        is_unsigned_loop = in_unsigned_tool_loop(messages);
    });
    let thinking = mending.field("thinking").and_then(|text| serde_json::from_str::<Object>(text).ok());
    if is_unsigned_loop && thinking.is_some_and(|thinking| thinking.is("type", "enabled")) {
        mending.remove("thinking");
        // The vendor refuses to clear thinking that is off.
        if mending.field("context_management").is_some_and(|edits| contains(edits, "clear_thinking")) {
            mending.remove("context_management");
        }
        let message = "reasoning is off for this request: the tool calls under way began without this model's own";
        mending.warnings.push(Warning::new(DROPPED, message));
    }
}

/// Says whether anything is left of the message.
fn turn(mending: &mut Mending, message: &mut Object) -> bool {
    let mut is_emptied = false;
    message.edit_list("content", |blocks| {
        let had_blocks = !blocks.is_empty();
        blocks.retain_mut(|it| block(mending, it));
        is_emptied = had_blocks && blocks.is_empty();
    });
    !is_emptied
}

/// Says whether the block stays.
fn block(mending: &mut Mending, block: &mut Object) -> bool {
    let field = if block.is("type", "thinking") {
        "signature"
    } else if block.is("type", "redacted_thinking") {
        "data"
    } else {
        let is_made_up =
            |citation: &Object| citation.is(CITATION_INDEX, "") || citation.is(CITATION_INDEX, seal::UNSIGNED);
        block.edit_list("citations", |citations| citations.retain(|citation| !is_made_up(citation)));
        return true;
    };
    let signature: String = block.get(field).unwrap_or_default();
    if !signature.starts_with(seal::PREFIX) && !mending.recipient.refused_signatures {
        return true;
    }
    let mark = seal::open(&signature).pop().filter(|mark| matches!(mark, Mark::Reasoning(..)));
    let Some(replay) = mark.as_ref().and_then(|mark| mending.own(mark)) else {
        mending.dropped += 1;
        return false;
    };
    // Reasoning that came in tags goes back in them.
    mending.needs_translation |= replay.data.starts_with("tolmach:");
    match replay.data.strip_prefix(REDACTED) {
        Some(data) => {
            block.remove("thinking");
            block.remove("signature");
            block.set("type", &"redacted_thinking");
            block.set("data", &data);
        }
        None => block.set("signature", &replay.data),
    }
    true
}

/// Whether the request returns tool results to a turn that did not open with thinking.
fn in_unsigned_tool_loop(messages: &[Object]) -> bool {
    let mut opens_with_thinking = None;
    for message in messages.iter().rev().filter(|message| !message.is("role", "system")) {
        let blocks: Vec<Object> = message.get("content").unwrap_or_default();
        if message.is("role", "assistant") {
            let is_thinking = |first: &Object| first.is("type", "thinking") || first.is("type", "redacted_thinking");
            opens_with_thinking = Some(blocks.first().is_some_and(is_thinking));
        } else if !blocks.iter().any(|block| block.is("type", "tool_result")) {
            break;
        }
    }
    opens_with_thinking == Some(false)
}

/// Other servers speak this wire too, and the line would defeat their caches.
fn remove_billing_line(mending: &mut Mending) {
    if !mending.field("system").is_some_and(|system| contains(system, billing::NAME)) {
        return;
    }
    let without_line = |mut text: String| {
        text.drain(billing::find_line(&text)?);
        Some(text)
    };
    mending.edit("system", |_, system| Some(raw(&without_line(serde_json::from_str(system).ok()?)?).get().into()));
    mending.edit_list("system", |_, blocks| {
        blocks.retain_mut(|block| {
            let Some(text) = block.get("text").and_then(without_line) else { return true };
            block.set("text", &text);
            !text.trim_start().is_empty()
        });
    });
    let message = "the billing line of the system prompt was left out: only Anthropic reads it";
    mending.warnings.push(Warning::new("ignored-setting", message));
}
