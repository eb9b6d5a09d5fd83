//! The conversation, as this wire's contents.

use std::collections::BTreeMap;

use tolmach_sdk::{
    Body, Config, Message, ModelFacts, Part, Role, ToolOutput, ToolResult,
    json::{Array, Joined, Object, Raw},
};

use crate::wire::write_media;

/// What the vendor takes in place of a signature on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

/// The turns alternate, and each has its tool results first.
pub fn write_turns(mut contents: Array, turns: &[Message], facts: &ModelFacts, config: &Config) {
    let checks_signatures = facts.switch("thought_signatures") != Some(false);
    let mut previous: &[Part] = &[];
    for turn in turns {
        if turn.role == Role::Assistant {
            write_model(contents.object().merge_extra(&turn.extra, config), &turn.parts, checks_signatures, config);
        } else {
            write_user(&mut contents, turn, previous, config);
        }
        previous = &turn.parts;
    }
}

pub fn write_parts(mut list: Array, parts: &[Part], config: &Config) {
    parts.iter().for_each(|part| write_part(&mut list.object(), part, part.replay.as_deref(), config));
}

fn write_model(content: &mut Object, parts: &[Part], checks_signatures: bool, config: &Config) {
    let mut list = content.field("role", "model").array("parts");
    // Only the first call of a turn must be signed.
    let mut placeholder = checks_signatures.then_some(NO_SIGNATURE);
    for part in parts {
        let required = placeholder.take_if(|_| matches!(part.body, Body::ToolCall(_)));
        write_part(&mut list.object(), part, part.replay.as_deref().or(required), config);
    }
}

/// Results get a content of their own, with one part for each call. What came with them follows as the user's.
fn write_user(contents: &mut Array, turn: &Message, previous: &[Part], config: &Config) {
    let count = turn.parts.iter().take_while(|part| matches!(part.body, Body::ToolResult(_))).count();
    let (results, rest) = turn.parts.split_at(count);
    let results = in_order_of_calls(results, previous);
    if !results.is_empty() {
        let mut content = contents.object();
        let mut list = content.field("role", "user").array("parts");
        results.iter().for_each(|(part, _)| write_part(&mut list.object(), part, None, config));
    }
    let outputs = results.iter().flat_map(|(_, result)| &result.output);
    let mut attached = outputs.filter(|output| !matches!(output, ToolOutput::Text(_))).peekable();
    if attached.peek().is_none() && rest.is_empty() {
        return;
    }
    let mut content = contents.object();
    let mut list = content.merge_extra(&turn.extra, config).field("role", "user").array("parts");
    for output in attached {
        match output {
            ToolOutput::Media(media) => write_media(list.object().merge_extra(&media.extra, config), media),
            ToolOutput::Custom(custom) => _ = list.item(Raw(&custom.data)),
            ToolOutput::Text(_) => {}
        }
    }
    write_parts(list, rest, config);
}

/// Models that give no call ids match results to calls by their place.
fn in_order_of_calls<'a>(results: &'a [Part], previous: &[Part]) -> Vec<(&'a Part, &'a ToolResult)> {
    let id = |(place, part)| Some((Part::tool_call(part)?.id.as_str(), place));
    let places: BTreeMap<&str, usize> = previous.iter().enumerate().filter_map(id).collect();
    let mut results: Vec<_> = results.iter().filter_map(|part| Some((part, part.tool_result()?))).collect();
    results.sort_by_key(|(_, result)| places.get(&*result.call_id));
    results
}

fn write_part(object: &mut Object, part: &Part, signature: Option<&str>, config: &Config) {
    object.merge_extra(&part.extra, config);
    match &part.body {
        Body::Text(text) => _ = object.field("text", text),
        Body::Reasoning(text) => _ = object.field("text", text).field("thought", true),
        Body::Media(media) => write_media(object.merge_extra(&media.extra, config), media),
        Body::ToolCall(call) => {
            let mut function = object.object("functionCall");
            function.field("id", given(&call.id)).field("name", &call.name).field("args", call.arguments_object());
        }
        Body::ToolResult(result) => {
            let mut function = object.object("functionResponse");
            function.field("id", given(&result.call_id)).field("name", &result.name);
            let key = if result.is_error { "error" } else { "output" };
            function.object("response").field(key, Joined(result.texts(), "\n"));
        }
        Body::Custom(custom) => _ = object.merge(&custom.data),
    }
    object.field("thoughtSignature", signature);
}

fn given(id: &str) -> Option<&str> {
    Some(id).filter(|id| !id.is_empty())
}
