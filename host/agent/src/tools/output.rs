//! Keeps a tool's output to a size that a model can take.

use tolmach_core::{Media, MediaSource, ToolOutput};

/// In base64 this is 4 MiB, under the smallest limit that a vendor sets on an image.
const MAX_MEDIA_BYTES: usize = 3 << 20;
const MAX_PIECES: usize = 256;

/// The start of the output, and a note of how much is missing.
pub(super) fn limit(output: Vec<ToolOutput>, max_text_bytes: usize) -> Vec<ToolOutput> {
    let mut text_room = max_text_bytes;
    let mut media_room = MAX_MEDIA_BYTES;
    let mut left_out = 0;
    let mut kept = Vec::new();
    for piece in output {
        if kept.len() == MAX_PIECES {
            text_room = 0;
            media_room = 0;
        }
        match piece {
            ToolOutput::Text(mut text) => {
                let end = text.floor_char_boundary(text_room);
                left_out += text.len() - end;
                text_room = text_room.saturating_sub(text.len());
                text.truncate(end);
                text.shrink_to_fit();
                kept.extend((end > 0).then_some(ToolOutput::Text(text)));
            }
            ToolOutput::Media(Media { source: MediaSource::Bytes(ref bytes), .. }) => {
                match media_room.checked_sub(bytes.len().max(1)) {
                    Some(room) => {
                        media_room = room;
                        kept.push(piece);
                    }
                    None => left_out += bytes.len(),
                }
            }
            other => kept.push(other),
        }
    }
    if left_out > 0 {
        kept.push(ToolOutput::Text(format!("\n[The output was too long: {left_out} bytes were left out.]")));
    } else if kept.is_empty() {
        // Some vendors refuse an empty result.
        kept.push(ToolOutput::Text("[No output.]".into()));
    }
    kept
}
