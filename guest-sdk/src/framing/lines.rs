//! Server-sent events and bare JSON values, from reads that are cut anywhere.

use std::ops::Range;

use memchr::memchr2;

use super::{Frame, MAX_FRAME_BYTES, too_large};
use crate::{Result, json::lossy};

/// Frames borrow from the read that brought them, and each byte is searched once and moved at most twice.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    buffer: Vec<u8>,
    /// Where the next line starts.
    line: usize,
    /// How far the search for that line's end has come.
    searched: usize,
    /// The last line ended with a CR, so an LF may still belong to it.
    after_cr: bool,
    past_first_line: bool,
    name: String,
    /// The frame's data so far. Later lines are moved down to join it.
    data: Option<Range<usize>>,
    /// The open brackets of a bare JSON value.
    depth: usize,
    /// Bytes searched and moved.
    #[cfg(test)]
    pub work: usize,
}

impl Lines {
    /// Takes a read, and passes on each frame that it completes.
    pub fn push(&mut self, bytes: Vec<u8>, sink: &mut impl FnMut(Frame) -> Result<()>) -> Result<()> {
        if self.buffer.is_empty() {
            self.buffer = bytes;
        } else {
            self.count(bytes.len());
            self.buffer.extend(bytes);
        }
        while let Some(line) = self.next_line() {
            self.check_size(line.start, line.end)?;
            if self.read_line(line) {
                self.dispatch(sink)?;
            }
        }
        self.check_size(self.line, self.buffer.len())?;
        self.discard_used();
        Ok(())
    }

    /// Takes the clean end of the body, which also ends the last line and the last frame.
    pub fn end(&mut self, sink: &mut impl FnMut(Frame) -> Result<()>) -> Result<()> {
        self.push(vec![b'\n'], sink)?;
        self.dispatch(sink)
    }

    fn next_line(&mut self) -> Option<Range<usize>> {
        if self.after_cr {
            self.line += usize::from(*self.buffer.get(self.line)? == b'\n');
            self.searched = self.line;
            self.after_cr = false;
        }
        let rest = &self.buffer[self.searched..];
        // Every other line of a stream is blank, and needs no search.
        let found = if rest.first() == Some(&b'\n') { Some(0) } else { memchr2(b'\n', b'\r', rest) };
        let length = found.unwrap_or(rest.len());
        self.count(length);
        self.searched += length;
        found?;
        let line = self.line..self.searched;
        self.after_cr = self.buffer[line.end] == b'\r';
        self.line = line.end + 1;
        self.searched = line.end + 1;
        Some(line)
    }

    /// Says whether the line ends a frame.
    fn read_line(&mut self, mut line: Range<usize>) -> bool {
        if !self.past_first_line {
            self.past_first_line = true;
            line.start += if self.buffer[line.clone()].starts_with(BOM) { BOM.len() } else { 0 };
        }
        let text = &self.buffer[line.clone()];
        if self.depth > 0 || (self.data.is_none() && matches!(text, [b'{' | b'[', ..])) {
            self.depth = depth_after(self.depth, text);
            self.count(line.len());
            self.add_data(line);
            return self.depth == 0;
        }
        if let Some(value) = field(text, b"data") {
            self.add_data(line.end - value.len()..line.end);
        } else if let Some(value) = field(text, b"event") {
            self.name.clear();
            self.name.push_str(&lossy(value));
        }
        line.is_empty()
    }

    fn add_data(&mut self, value: Range<usize>) {
        let Some(data) = &mut self.data else {
            self.data = Some(value);
            return;
        };
        self.buffer[data.end] = b'\n';
        self.buffer.copy_within(value.clone(), data.end + 1);
        data.end += 1 + value.len();
        self.count(value.len());
    }

    fn dispatch(&mut self, sink: &mut impl FnMut(Frame) -> Result<()>) -> Result<()> {
        if let Some(data) = self.data.take().filter(|data| !self.buffer[data.clone()].trim_ascii().is_empty()) {
            sink(Frame { name: &self.name, data: &lossy(&self.buffer[data]) })?;
        }
        self.name.clear();
        Ok(())
    }

    fn frame_start(&self, line: usize) -> usize {
        self.data.as_ref().map_or(line, |data| data.start)
    }

    fn check_size(&self, line: usize, end: usize) -> Result<()> {
        if end - self.frame_start(line) > MAX_FRAME_BYTES { Err(too_large(MAX_FRAME_BYTES)) } else { Ok(()) }
    }

    /// Keeps only the unfinished frame, so that a waiting stream holds no buffer.
    fn discard_used(&mut self) {
        let used = self.frame_start(self.line);
        if used > 0 {
            self.buffer = self.buffer[used..].to_vec();
            self.count(self.buffer.len());
            self.line -= used;
            self.searched -= used;
            self.data = self.data.take().map(|data| data.start - used..data.end - used);
        }
    }

    fn count(&mut self, _bytes: usize) {
        #[cfg(test)]
        {
            self.work += _bytes;
        }
    }
}

pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();

/// The value of an SSE field, if the line is that field.
fn field<'a, const N: usize>(line: &'a [u8], name: &[u8; N]) -> Option<&'a [u8]> {
    match line.split_first_chunk().filter(|(start, _)| *start == name)?.1 {
        [b':', b' ', value @ ..] | [b':', value @ ..] | value @ [] => Some(value),
        _ => None,
    }
}

/// The open brackets after one more line. A JSON string never spans lines.
fn depth_after(mut depth: usize, mut line: &[u8]) -> usize {
    while let [byte, rest @ ..] = line {
        line = rest;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'"' => line = after_string(line),
            _ => {}
        }
    }
    depth
}

fn after_string(mut text: &[u8]) -> &[u8] {
    while let Some(at) = memchr2(b'"', b'\\', text) {
        if text[at] == b'"' {
            return &text[at + 1..];
        }
        text = text.get(at + 2..).unwrap_or_default();
    }
    &[]
}
