//! From the vendor's answer, whole or streamed, to events.

mod blocks;
mod frames;
mod wire;

use tolmach_sdk::{http::Response, *};

use self::{blocks::Blocks, frames::Frames};

pub struct Reply {
    streamed: bool,
    frames: Frames,
    blocks: Blocks,
}

impl Reply {
    pub fn new(streamed: bool) -> Self {
        Self { streamed, frames: Frames::new(), blocks: Blocks::default() }
    }
}

impl Decoder for Reply {
    fn framing(&mut self, response: &Response) -> Framing {
        match response.header("content-type") {
            Some(given) if given.contains("eventstream") => Framing::Bytes,
            Some(given) if given.contains("json") || given.starts_with("text/") => Framing::Whole,
            _ if self.streamed => Framing::Bytes,
            _ => Framing::Whole,
        }
    }

    fn bytes(&mut self, bytes: Vec<u8>, out: &mut Events) -> Result<()> {
        self.frames.push(bytes, |frame| event(frame, &mut self.blocks, out))
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        let mut summary: wire::Summary = json::parse(body)?;
        if summary.stop_reason.is_none() {
            return Err(VendorError::or_bad_response(body, "the vendor's answer has no `stopReason`"));
        }
        for block in summary.output.take().and_then(|output| output.message).into_iter().flat_map(|it| it.content) {
            self.blocks.whole(block, out)?;
        }
        summarise(summary, out)
    }

    fn end(&mut self, _: &mut Events) -> Result<()> {
        self.frames.end()
    }
}

fn event(frame: Frame, blocks: &mut Blocks, out: &mut Events) -> Result<()> {
    match frame.name {
        "contentBlockDelta" | "contentBlockStart" => {
            let event: wire::BlockEvent = frame.json()?;
            event.delta.map_or(Ok(()), |piece| blocks.add(event.content_block_index, piece, out))
        }
        "contentBlockStop" => blocks.stop(frame.json::<wire::BlockEvent>()?.content_block_index, out),
        "messageStart" => {
            out.start(None, None);
            Ok(())
        }
        "messageStop" => {
            blocks.stop_all(out)?;
            summarise(frame.json()?, out)
        }
        "metadata" => {
            summarise(frame.json()?, out)?;
            if out.has_finished() { out.done() } else { Ok(()) }
        }
        name if name.ends_with("Exception") => Err(VendorError::parse(frame.data).code(name).into()),
        _ => Ok(()),
    }
}

fn summarise(summary: wire::Summary, out: &mut Events) -> Result<()> {
    if let Some(counts) = summary.usage {
        let input =
            Usage::beside_cache(counts.input_tokens, counts.cache_read_input_tokens, counts.cache_write_input_tokens);
        let input = input.with_cache_write_1h_tokens(counts.written_for_an_hour());
        out.usage(Usage { output_tokens: counts.output_tokens, ..input });
    }
    if let Some(word) = summary.stop_reason.as_deref() {
        let reason = match word {
            "content_filtered" => FinishReason::ContentFilter,
            _ if word.starts_with("malformed_") => {
                return Err(Error::bad_response(format!("the model stopped with {word}")).vendor_code(word));
            }
            _ => openai::finish_reason(word)?,
        };
        out.finish(reason, Some(word));
    }
    Ok(())
}
