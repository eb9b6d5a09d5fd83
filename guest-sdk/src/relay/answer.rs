//! The vendor's answer on its way to a client of the same wire.

use std::mem;

use super::keep_vendor_error;
use crate::{
    BlockKind, Custom, Decoder, Error, Events, FinishReason, Frame, Framing, Job, Key, Result,
    http::{Io, Request, Response},
};

/// The block whose bytes are the client's body.
const BODY: u32 = 0;

const JSON: &str = "application/json";

/// Reads of a relayed answer what the host must know: its model and id, its usage, its errors and its end.
///
/// It reports them with [`Events::start`], [`Events::usage`] and [`Events::finish`], and writes no content.
pub trait Watcher: 'static {
    /// Looks at one event of a stream. If it fails, the client gets that error in place of the event.
    fn frame(&mut self, frame: Frame, status: &mut Status, out: &mut Events) -> Result<()>;

    /// Looks at a whole answer, which has finished unless this fails.
    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()>;

    /// The media type of a response that is not JSON or events, such as audio, if one is expected.
    fn other_media_type(&self, _response: &Response) -> Option<String> {
        None
    }

    /// A decoder for a vendor that streams when it wasn't asked to, or the reverse. The host then writes the answer
    /// in the form that the client expects. Without one, the client gets what came.
    fn translator(&self) -> Option<Box<dyn Decoder>> {
        None
    }
}

/// How far a stream has come, as its [`Watcher`] sees it.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Status {
    /// Some of the answer has come. Until then events are held back, so that the host can still fall back.
    pub has_content: bool,
    /// The model is reasoning, and may be silent for longer.
    pub is_reasoning: bool,
    /// This event is the last.
    pub is_complete: bool,
    /// This event is not for the client, who didn't ask for it.
    pub withhold: bool,
}

impl Job {
    /// Sends one request, and passes its response on to the client. `stream` says whether that expects events.
    pub fn relay(request: Request, stream: bool, watcher: impl Watcher) -> Self {
        let status = Status::default();
        let answer = Answer { watcher, stream, status, held: Vec::new(), other_type: None, translator: None };
        let mut exchange = Self::exchange(request, answer);
        Self::task(move |io: &mut Io, out: &mut Events| {
            io.is_relayed = true;
            exchange.step(io, out)
        })
    }
}

struct Answer<W> {
    watcher: W,
    stream: bool,
    status: Status,
    /// The events before the first content.
    held: Vec<u8>,
    other_type: Option<String>,
    translator: Option<Box<dyn Decoder>>,
}

impl<W: Watcher> Answer<W> {
    /// The decoder to use, if the response doesn't have the form that the client expects.
    fn translator(&mut self, is_stream: bool) -> Option<&mut Box<dyn Decoder>> {
        if is_stream != self.stream && self.translator.is_none() {
            self.translator = self.watcher.translator();
        }
        self.translator.as_mut()
    }

    fn pass(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        let was_held = !self.status.has_content;
        self.watcher.frame(frame, &mut self.status, out)?;
        self.status.has_content |= self.status.is_complete;
        if was_held && self.status.has_content {
            self.release(out)?;
        }
        if !mem::take(&mut self.status.withhold) {
            write_event(if self.status.has_content { out.bytes_mut(BODY)? } else { &mut self.held }, frame);
        }
        if self.status.has_content && self.status.is_reasoning != out.is_open(Key::Reasoning) {
            if self.status.is_reasoning {
                out.open(Key::Reasoning, BlockKind::Reasoning);
            } else {
                out.close(Key::Reasoning);
            }
        }
        if self.status.is_complete { out.done() } else { Ok(()) }
    }

    fn release(&mut self, out: &mut Events) -> Result<()> {
        begin("text/event-stream", out);
        out.append_bytes(BODY, mem::take(&mut self.held))
    }
}

impl<W: Watcher> Decoder for Answer<W> {
    fn framing(&mut self, response: &Response) -> Framing {
        self.other_type = self.watcher.other_media_type(response);
        if self.other_type.is_some() { Framing::Bytes } else { Framing::SseOrJson }
    }

    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        let passed = match self.translator(true) {
            Some(translator) => translator.frame(frame, out),
            None => self.pass(frame, out),
        };
        passed.map_err(|error| keep_vendor_error(error, frame.data))
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        let failed = |error: Error| keep_vendor_error(error, body);
        if let Some(translator) = self.translator(false) {
            return translator.whole(body, out).map_err(failed);
        }
        out.finish(FinishReason::Stop, None);
        self.watcher.whole(body, out).map_err(failed)?;
        begin(JSON, out);
        out.append_bytes(BODY, body.into())
    }

    fn bytes(&mut self, bytes: Vec<u8>, out: &mut Events) -> Result<()> {
        if let Some(media_type) = self.other_type.take() {
            // Such a body has no end mark but its clean end.
            out.finish(FinishReason::Stop, None);
            begin(&media_type, out);
        }
        out.append_bytes(BODY, bytes)
    }

    fn end(&mut self, out: &mut Events) -> Result<()> {
        match &mut self.translator {
            Some(translator) => translator.end(out),
            // Silence has an empty transcript.
            None if self.other_type.as_ref().is_some_and(|other| other.starts_with("text/")) => {
                self.bytes(Vec::new(), out)
            }
            None if out.has_finished() && !out.is_open(BODY) => self.release(out),
            None => Ok(()),
        }
    }
}

fn begin(media_type: &str, out: &mut Events) {
    out.custom(Custom { kind: "tolmach/relayed".into(), data: "null".into() });
    out.open(BODY, BlockKind::media(media_type));
}

/// Whatever line ends and comments the vendor used, the client gets the plain form.
fn write_event(body: &mut Vec<u8>, frame: Frame) {
    body.reserve(frame.name.len() + frame.data.len() + "event: \ndata: \n\n".len());
    if !frame.name.is_empty() {
        body.extend_from_slice(b"event: ");
        body.extend_from_slice(frame.name.as_bytes());
        body.push(b'\n');
    }
    body.extend_from_slice(b"data: ");
    let start = body.len();
    body.extend_from_slice(frame.data.as_bytes());
    // JSON has line breaks only between its tokens, and many clients read one line for each event.
    if memchr::memchr(b'\n', frame.data.as_bytes()).is_some() {
        body[start..].iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    }
    body.extend_from_slice(b"\n\n");
}
