//! Joins a character that a vendor has cut in two between frames.
//!
//! A server that slices UTF-16 can end one chunk's text with `\ud83d` and begin the next with `\ude00`.

use std::ops::Range;

use memchr::memchr_iter;

use super::Frame;
use crate::{
    Result,
    json::{ESCAPE_BYTES, escaped_unit},
};

/// Holds back a frame in which a string ends with a first half, until the next shows whether it has the second.
#[derive(Default)]
pub(crate) struct Surrogates(Option<Held>);

struct Held {
    name: String,
    data: String,
    half: Range<usize>,
}

impl Surrogates {
    #[inline]
    pub fn push(&mut self, frame: Frame, sink: &mut impl FnMut(Frame) -> Result<()>) -> Result<()> {
        match self.0.take() {
            None => self.pass(frame, sink),
            Some(held) => self.join(held, frame, sink),
        }
    }

    /// Takes the end of the body.
    pub fn end(&mut self, sink: &mut impl FnMut(Frame) -> Result<()>) -> Result<()> {
        self.0.take().map_or(Ok(()), |held| sink(Frame { name: &held.name, data: &held.data }))
    }

    fn pass(&mut self, frame: Frame, sink: &mut impl FnMut(Frame) -> Result<()>) -> Result<()> {
        let ends_string = |at: &usize| frame.data[at + ESCAPE_BYTES..].starts_with('"');
        let Some(at) = escapes(frame.data, 0xd800..0xdc00).find(ends_string) else { return sink(frame) };
        self.0 = Some(Held { name: frame.name.into(), data: frame.data.into(), half: at..at + ESCAPE_BYTES });
        Ok(())
    }

    #[cold]
    fn join(&mut self, mut held: Held, next: Frame, sink: &mut impl FnMut(Frame) -> Result<()>) -> Result<()> {
        let mut data = next.data.to_owned();
        if let Some(at) = escapes(next.data, 0xdc00..0xe000).find(|at| next.data[..*at].ends_with('"')) {
            data.insert_str(at, held.data.drain(held.half).as_str());
        }
        sink(Frame { name: &held.name, data: &held.data })?;
        self.pass(Frame { name: next.name, data: &data }, sink)
    }
}

/// Where the JSON has a `\u` escape for one of these code units.
fn escapes(json: &str, units: Range<u16>) -> impl Iterator<Item = usize> {
    let mut escaped = None;
    memchr_iter(b'\\', json.as_bytes()).filter(move |&at| {
        if escaped == Some(at) {
            return false;
        }
        escaped = Some(at + 1);
        escaped_unit(json, at).is_some_and(|unit| units.contains(&unit))
    })
}
