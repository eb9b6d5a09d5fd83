//! What may stand in a tool's result, and beside it.

use std::mem;

use tolmach_sdk::*;

use super::media::block_name;

pub fn fit(request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) {
    for mut turn in mem::take(&mut request.messages) {
        let Some(last_result) = turn.parts.iter().rposition(|part| matches!(part.body, Body::ToolResult(_))) else {
            request.messages.push(turn);
            continue;
        };
        move_media_out(&mut turn, facts, out);
        let is_file =
            |part: &Part| matches!(&part.body, Body::Media(it) if matches!(block_name(it), "document" | "video"));
        // Claude refuses a document or a video in a turn that has a tool's result.
        if !facts.is_claude() || !turn.parts[last_result..].iter().any(is_file) {
            request.messages.push(turn);
            continue;
        }
        out.warn(
            "changed-history",
            "a file can't stand beside a tool's result here, so a turn with only a full stop parts them",
        );
        let rest = Message { parts: turn.parts.split_off(last_result + 1), ..Message::new(Role::User, []) };
        // Bedrock joins neighbouring turns of one role.
        request.messages.extend([turn, Message::new(Role::Assistant, [Body::Text(".".into())]), rest]);
    }
}

/// Whether a result may hold this kind of block. It has none for audio.
fn may_hold(facts: &ModelFacts, block: &str) -> bool {
    block != "audio" && facts.tool_result_media.as_ref().is_none_or(|kinds| kinds.iter().any(|kind| kind == block))
}

/// What a result can't hold, its turn can.
fn move_media_out(turn: &mut Message, facts: &ModelFacts, out: &mut Events) {
    let mut moved = Vec::new();
    for part in &mut turn.parts {
        let Body::ToolResult(result) = &mut part.body else { continue };
        for output in &mut result.output {
            let kind = match output {
                ToolOutput::Media(media) if !may_hold(facts, block_name(media)) => block_name(media).to_owned(),
                _ => continue,
            };
            if let ToolOutput::Media(media) = mem::replace(output, ToolOutput::Text(format!("(the {kind} follows)"))) {
                out.warn("changed-history", format!("a tool's result can't hold the {kind} here, so that follows it"));
                moved.push(Body::Text(format!("The {kind} from the tool call {}:", result.call_id)));
                moved.push(Body::Media(media));
            }
        }
    }
    turn.parts.extend(Message::new(Role::User, moved).parts);
}
