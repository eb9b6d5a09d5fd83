//! What may stand in a tool's result, and beside it.

use std::mem;

use tolmach_sdk::*;

use super::{family::Family, media::block_name};

/// Whether the model refuses a document or a video in a turn that has a tool's result.
fn refuses_files_beside_results(family: Family) -> bool {
    matches!(family, Family::Claude(_))
}

pub fn fit(request: &mut TextRequest, family: Family, out: &mut Events) {
    for mut turn in mem::take(&mut request.messages) {
        let Some(last_result) = turn.parts.iter().rposition(|part| matches!(part.body, Body::ToolResult(_))) else {
            request.messages.push(turn);
            continue;
        };
        move_audio_out(&mut turn, out);
        let is_file =
            |part: &Part| matches!(&part.body, Body::Media(it) if matches!(block_name(it), "document" | "video"));
        if !refuses_files_beside_results(family) || !turn.parts[last_result..].iter().any(is_file) {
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

/// A result has no block for audio, but its turn has.
fn move_audio_out(turn: &mut Message, out: &mut Events) {
    let mut moved = Vec::new();
    for part in &mut turn.parts {
        let Body::ToolResult(result) = &mut part.body else { continue };
        for output in &mut result.output {
            if matches!(output, ToolOutput::Media(media) if block_name(media) == "audio")
                && let ToolOutput::Media(audio) = mem::replace(output, ToolOutput::Text("(the audio follows)".into()))
            {
                out.warn("changed-history", "a tool's result can't hold audio here, so the audio follows it");
                moved.extend([Body::Text(format!("Audio from the tool call {}:", result.call_id)), Body::Media(audio)]);
            }
        }
    }
    turn.parts.extend(Message::new(Role::User, moved).parts);
}
