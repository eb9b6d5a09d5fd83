//! Cache marks: reading a client's, and adding them for a client that counts on caching with none.

use tolmach_core::{Body, CacheHint, Message, Part, Profile, Request, Result, Role, capability::CACHE_HINTS};

use crate::{
    call::Target,
    read::{CacheControl, Fields, cache_hint},
    seal,
};

/// Takes an object's mark, in Anthropic's spelling or in OpenAI's.
pub fn take_mark(fields: &mut Fields, target: &mut Target) -> Result<Option<CacheHint>> {
    let mut hint = None;
    for name in ["prompt_cache_breakpoint", "cache_control"] {
        let Some(mut mark) = fields.take::<CacheControl>(name)? else { continue };
        // Each has only one value.
        mark.rest.skip(&["type", "mode"]);
        target.discard(&format!("{name}."), &mark.rest);
        hint = cache_hint(Some(mark))?;
    }
    Ok(hint)
}

/// Puts a mark on the last of these parts that can carry one, unless that has its own.
pub fn mark_end<'a>(
    parts: impl IntoIterator<Item = &'a mut Part, IntoIter: DoubleEndedIterator>,
    hint: Option<CacheHint>,
) {
    if let Some(hint) = hint
        && let Some(part) = parts.into_iter().rfind(|part| can_carry_mark(part))
    {
        part.cache.get_or_insert(hint);
    }
}

/// Marks the end of a conversation, as a mark at the top of a request asks.
pub fn mark_conversation(messages: &mut [Message], hint: Option<CacheHint>) {
    mark_end(messages.iter_mut().flat_map(|message| &mut message.parts), hint);
}

/// Takes out empty texts. The part before one takes over its mark.
pub fn remove_blanks(parts: &mut Vec<Part>) {
    let mut hint = None;
    for part in parts.iter_mut().rev() {
        if can_carry_mark(part) {
            part.cache = part.cache.or(hint.take());
        } else {
            hint = hint.or(part.cache.take());
        }
    }
    parts.retain(|part| !seal::is_blank(part));
}

/// Fits a request's marks to its provider.
pub fn fit(request: &mut Request, target: &mut Target) {
    if marks(request).next().is_none() {
        if target.expects_caching && is_conversation(request) && needs_marks(&target.profile) {
            add_marks(request);
        }
    } else if target.profile.may(CACHE_HINTS, None) {
        order_lifetimes(request);
    } else {
        let message = "`cache_control` and `prompt_cache_breakpoint` were ignored: the provider takes no cache marks";
        target.warn("ignored-setting", message.into());
    }
}

fn can_carry_mark(part: &Part) -> bool {
    match &part.body {
        Body::Text(text) => !text.trim_start().is_empty(),
        Body::Reasoning(_) => false,
        _ => true,
    }
}

/// In the order of the prompt, where tools come first.
fn marks(request: &mut Request) -> impl DoubleEndedIterator<Item = &mut CacheHint> {
    let on_parts = request.messages.iter_mut().flat_map(|message| &mut message.parts).map(|part| &mut part.cache);
    request.tools.iter_mut().map(|tool| &mut tool.cache).chain(on_parts).flatten()
}

/// Writing to a cache costs extra, which pays only if another request follows.
fn is_conversation(request: &Request) -> bool {
    !request.tools.is_empty() || request.messages.iter().any(|message| message.role == Role::Assistant)
}

fn needs_marks(profile: &Profile) -> bool {
    if !profile.may(CACHE_HINTS, None) {
        return false;
    }
    if let Some(takes_marks) = profile.configured_facts(None).and_then(|facts| facts.can(CACHE_HINTS)) {
        return takes_marks;
    }
    // Bedrock declares the capability for all of its models, and only Claude both takes marks and needs them.
    if profile.kind == "bedrock" {
        let Some(facts) = profile.facts(None) else { return false };
        return facts.is_claude() && facts.can(CACHE_HINTS) == Some(true);
    }
    profile.capabilities.is_some()
}

/// Marks what conversations share, the end of the request before, and the end of this one. Claude looks only 20 blocks
/// back from a mark for what it has cached, and one turn of parallel calls can be longer.
fn add_marks(request: &mut Request) {
    let hint = Some(CacheHint::default());
    let messages = &mut request.messages[..];
    let instructions = messages.iter().take_while(|message| message.role == Role::System).count();
    if instructions > 0 {
        mark_conversation(&mut messages[..instructions], hint);
    } else if let Some(tool) = request.tools.last_mut() {
        tool.cache = hint;
    }
    let is_answer = |message: &Message| message.role == Role::Assistant;
    if let Some(answer) = messages.iter().rposition(is_answer)
        && let Some(question) = messages[..answer].iter().rposition(|message| !is_answer(message))
    {
        mark_conversation(&mut messages[..=question], hint);
    }
    mark_conversation(messages, hint);
}

/// Claude refuses a mark that outlives an earlier one. The later one keeps the earlier one's text that long anyway.
fn order_lifetimes(request: &mut Request) {
    let mut longest = None;
    for mark in marks(request).rev() {
        longest = longest.max(mark.ttl_seconds);
        mark.ttl_seconds = longest;
    }
}
