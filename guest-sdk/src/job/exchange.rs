//! One request and its response.

use std::mem;

use super::Job;
use crate::{
    BlockKind, Error, Events, FinishReason, Frame, Framing, MAX_FRAME_BYTES, Result, VendorError,
    framing::{BOM, Lines, Surrogates, too_large},
    http::{Io, Request, Response, into_text, join},
};

/// Turns a 2xx response into events, with no I/O.
///
/// When the vendor says why it has finished, call [`Events::finish`]. The job is then done at [`Events::done`] or at
/// the clean end of the body. A body that ends with no finish is `bad-response`.
pub trait Decoder: 'static {
    /// Chooses how the body is cut up.
    fn framing(&mut self, _response: &Response) -> Framing {
        Framing::SseOrJson
    }

    /// Decodes one event of a stream.
    fn frame(&mut self, frame: Frame, _out: &mut Events) -> Result<()> {
        Err(VendorError::or_bad_response(frame.data, "the vendor sent a stream where none was expected"))
    }

    /// Decodes a whole body. By default it is one frame with no name.
    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        self.frame(Frame { name: "", data: body }, out)
    }

    /// Decodes one read under [`Framing::Bytes`].
    fn bytes(&mut self, _bytes: Vec<u8>, _out: &mut Events) -> Result<()> {
        Err(Error::bad_response("the vendor sent bytes where none were expected"))
    }

    /// The body has ended cleanly. Gives the request for the rest of the answer, if the vendor asked for one. Its
    /// response comes to this decoder too.
    fn next_request(&mut self, _out: &mut Events) -> Result<Option<Request>> {
        Ok(None)
    }

    /// The last body has ended cleanly, and the job is not yet done.
    fn end(&mut self, _out: &mut Events) -> Result<()> {
        Ok(())
    }
}

impl Job {
    /// Sends one request, and passes its response to a decoder as it arrives.
    pub fn exchange(request: Request, mut decoder: impl Decoder) -> Self {
        let mut request = Some(request);
        let mut reading = None;
        // What has arrived while the framing is still in doubt.
        let mut opening = Vec::new();
        let mut lines = Lines::default();
        let mut surrogates = Surrogates::default();
        Self::task(move |io: &mut Io, out: &mut Events| {
            if let Some(request) = request.take() {
                let response = io.send(request)?;
                let framing = decoder.framing(&response);
                reading = Some((response, framing));
            }
            let Some((response, framing)) = &mut reading else { return out.done() };
            let mut sink = |frame: Frame| if out.has_ended() { Ok(()) } else { decoder.frame(frame, out) };
            match response.read()? {
                Some(mut bytes) => {
                    if *framing == Framing::SseOrJson {
                        let Some(found) = sniff(&mut opening, bytes)? else { return Ok(()) };
                        *framing = found;
                        bytes = mem::take(&mut opening);
                    }
                    match framing {
                        Framing::SseOrJson | Framing::Lines => {
                            return lines.push(bytes, &mut |frame| surrogates.push(frame, &mut sink));
                        }
                        Framing::Bytes => return decoder.bytes(bytes, out),
                        Framing::Whole => {
                            let body = into_text(join(bytes, response, MAX_FRAME_BYTES)?);
                            decoder.whole(body.trim_start_matches('\u{feff}'), out)?;
                        }
                    }
                }
                None => {
                    lines.end(&mut |frame| surrogates.push(frame, &mut sink))?;
                    surrogates.end(&mut sink)?;
                }
            }
            if !out.has_ended() {
                request = decoder.next_request(out)?;
                if request.is_some() {
                    reading = None;
                    lines = Lines::default();
                    return Ok(());
                }
                decoder.end(out)?;
            }
            out.done()
        })
    }

    /// Sends one request, and passes the whole of its response to `decode`, after which the job is done.
    pub fn whole(request: Request, decode: impl Fn(&str, &mut Events) -> Result<()> + 'static) -> Self {
        Self::exchange(request, Whole(decode))
    }

    /// Sends one request whose response is audio, and streams that as a media block. It has the response's media
    /// type, or else `media_type`. JSON or a page in its place is an error.
    pub fn audio(request: Request, media_type: &str) -> Self {
        Self::exchange(request, Audio(media_type.into()))
    }
}

/// Adds a read to the opening of a body, and tells JSON from events by the first character that is not blank.
fn sniff(opening: &mut Vec<u8>, bytes: Vec<u8>) -> Result<Option<Framing>> {
    let known_blank = if opening.len() < BOM.len() { 0 } else { opening.len() };
    if opening.is_empty() {
        *opening = bytes
    } else {
        opening.extend(bytes)
    }
    if opening.len() > MAX_FRAME_BYTES {
        return Err(too_large(MAX_FRAME_BYTES));
    }
    let mark = BOM.iter().zip(&*opening).take_while(|(expected, byte)| expected == byte).count();
    let first = opening[known_blank.max(mark)..].trim_ascii_start().first();
    Ok(first.map(|first| if matches!(first, b'{' | b'[') { Framing::Whole } else { Framing::Lines }))
}

struct Whole<F>(F);

impl<F: Fn(&str, &mut Events) -> Result<()> + 'static> Decoder for Whole<F> {
    fn framing(&mut self, _response: &Response) -> Framing {
        Framing::Whole
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        out.finish(FinishReason::Stop, None);
        self.0(body, out)
    }
}

/// Holds the media type.
struct Audio(String);

impl Decoder for Audio {
    fn framing(&mut self, response: &Response) -> Framing {
        match response.header("content-type") {
            Some(given) if given.starts_with("audio/") => self.0 = given,
            Some(given) if given.starts_with("text/") || given.contains("json") => return Framing::Whole,
            _ => {}
        }
        Framing::Bytes
    }

    fn whole(&mut self, body: &str, _out: &mut Events) -> Result<()> {
        Err(VendorError::or_bad_response(body, "the vendor sent text in place of audio"))
    }

    fn bytes(&mut self, bytes: Vec<u8>, out: &mut Events) -> Result<()> {
        if !out.is_open(0) {
            // Audio has no end mark but the clean end of its body.
            out.finish(FinishReason::Stop, None);
            out.open(0, BlockKind::media(&self.0));
        }
        out.append_bytes(0, bytes)
    }
}
