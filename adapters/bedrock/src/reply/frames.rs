//! AWS's binary event stream, from reads that are cut anywhere.

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use tolmach_sdk::{Error, Frame, Result, VendorError};

pub struct Frames {
    decoder: MessageFrameDecoder,
    /// What the decoder has not taken yet. It takes a frame's prelude early, and the rest only when all has come.
    buffer: Vec<u8>,
    in_frame: bool,
}

impl Frames {
    pub fn new() -> Self {
        Self { decoder: MessageFrameDecoder::new_with_size_limits(), buffer: Vec::new(), in_frame: false }
    }

    /// Takes a read, and passes on each event that it completes. An exception is the error.
    pub fn push(&mut self, bytes: Vec<u8>, mut sink: impl FnMut(Frame) -> Result<()>) -> Result<()> {
        if self.buffer.is_empty() {
            self.buffer = bytes
        } else {
            self.buffer.extend(bytes)
        }
        let mut rest = self.buffer.as_slice();
        while !rest.is_empty() {
            let broken = |error| Error::bad_response(format!("the vendor's event stream is broken: {error}"));
            self.in_frame = true;
            let DecodedFrame::Complete(message) = self.decoder.decode_frame(&mut rest).map_err(broken)? else { break };
            self.in_frame = false;
            let header = |name| {
                let header = message.headers().iter().find(|header| header.name().as_str() == name)?;
                Some(header.value().as_string().ok()?.as_str())
            };
            let data = &String::from_utf8_lossy(message.payload());
            if let Some(name) = header(":event-type") {
                sink(Frame { name, data })?;
            } else if let Some(code) = header(":exception-type").or_else(|| header(":error-code")) {
                let mut error = VendorError::parse(data).code(code);
                error.message = error.message.or_else(|| header(":error-message").map(Into::into));
                return Err(error.into());
            }
        }
        if rest.len() < self.buffer.len() {
            self.buffer = rest.to_vec();
        }
        Ok(())
    }

    pub fn end(&self) -> Result<()> {
        if self.in_frame { Err(Error::bad_response("the response ended inside an event")) } else { Ok(()) }
    }
}
