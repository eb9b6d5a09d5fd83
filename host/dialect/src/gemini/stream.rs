//! An answer in chunks. Texts and thoughts go out as they come.
//!
//! Calls wait for the last chunk: each must be whole, and the first carries the seal of the whole turn.

use std::mem;

use serde::Serialize;
use tolmach_core::{Body, Error, Event, Logprob, Result};

use super::{reply, signature};
use crate::{
    Dialect, logprobs,
    reply::{Turn, Wire},
    write::{self, record},
};

/// All that comes before the part, in a chunk that has one. Log probabilities stand between the two.
const BEFORE_LOGPROBS: &[u8] = br#"{"candidates":[{"index":0,"#;
const BEFORE_PART: &[u8] = br#""content":{"role":"model","parts":["#;

/// How a stream's chunks are set apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// As server-sent events, for `alt=sse`.
    Events,
    /// As the items of one JSON array.
    Array,
}

pub struct Stream {
    framing: Framing,
    shows_thoughts: bool,
    /// What each of the provider's blocks is to the client.
    blocks: Vec<Shown>,
    after_part: Vec<u8>,
    has_chunks: bool,
    has_text: bool,
    /// The seal of the reasoning that opens the turn, until the first text takes it.
    first_seal: Option<String>,
    /// How many parts that seal covers.
    sealed: usize,
}

#[derive(Clone, Copy)]
enum Shown {
    Text,
    Thought,
    Withheld,
}

impl Stream {
    pub fn new(framing: Framing, shows_thoughts: bool) -> Self {
        Self {
            framing,
            shows_thoughts,
            blocks: Vec::new(),
            after_part: Vec::new(),
            has_chunks: false,
            has_text: false,
            first_seal: None,
            sealed: 0,
        }
    }

    fn seal_opening(&mut self, turn: &Turn) {
        let opening = turn.parts().iter().take_while(|part| matches!(part.body, Body::Reasoning(_)));
        self.sealed = opening.take_while(|part| part.replay.is_some()).count();
        self.first_seal = signature::close(&turn.parts()[..self.sealed]);
    }

    fn part(&mut self, part: &impl Serialize, tokens: &[Logprob], out: &mut Vec<u8>) {
        match self.framing {
            Framing::Events => out.extend_from_slice(b"data: "),
            Framing::Array => self.separate(out),
        }
        out.extend_from_slice(BEFORE_LOGPROBS);
        if let Some(logprobs) = logprobs::for_gemini(tokens) {
            out.extend_from_slice(br#""logprobsResult":"#);
            write::json(out, &logprobs);
            out.push(b',');
        }
        out.extend_from_slice(BEFORE_PART);
        write::json(out, part);
        out.extend_from_slice(&self.after_part);
    }

    fn last(&mut self, chunk: &impl Serialize, out: &mut Vec<u8>) {
        match self.framing {
            Framing::Events => write::data(out, chunk),
            Framing::Array => {
                self.separate(out);
                write::json(out, chunk);
                out.push(b']');
            }
        }
    }

    fn separate(&mut self, out: &mut Vec<u8>) {
        out.extend_from_slice(if mem::replace(&mut self.has_chunks, true) { b",\n" } else { b"[" });
    }
}

impl Wire for Stream {
    fn start(&mut self, turn: &Turn, index: usize, _: &[Event], _: &mut Vec<u8>) {
        // A ping may open the stream before the model is known, so this waits for the first block.
        if self.blocks.is_empty() {
            let identity = write::to_vec(&reply::identity(turn));
            let end: &[u8] = if self.framing == Framing::Events { b"\n\n" } else { b"" };
            self.after_part = [b"]}}],", &identity[1..], end].concat();
        }
        let shown = match turn.parts()[index].body {
            Body::Text(_) => Shown::Text,
            Body::Reasoning(_) if self.shows_thoughts => Shown::Thought,
            _ => Shown::Withheld,
        };
        if matches!(shown, Shown::Text) && !mem::replace(&mut self.has_text, true) {
            self.seal_opening(turn);
        }
        self.blocks.push(shown);
    }

    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {
        self.text_with_logprobs(index, text, &[], out);
    }

    fn text_with_logprobs(&mut self, index: usize, text: &str, tokens: &[Logprob], out: &mut Vec<u8>) {
        match self.blocks.get(index) {
            Some(Shown::Text) => {
                let seal = self.first_seal.take();
                self.part(&record! { "text": text, "thoughtSignature"?: seal }, tokens, out);
            }
            Some(Shown::Thought) => self.part(&record! { "text": text, "thought": true }, tokens, out),
            Some(Shown::Withheld) | None => {}
        }
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        let mut later = turn.parts().iter().skip(self.sealed);
        let is_sealed = self.first_seal.is_none() && later.all(|part| part.replay.is_none());
        self.last(&reply::last_chunk(turn, is_sealed), out);
        Ok(())
    }

    fn fail(&mut self, _: &Turn, error: &Error, out: &mut Vec<u8>) -> Result<()> {
        match self.framing {
            Framing::Events => Dialect::Gemini.write_error(error, out),
            Framing::Array => self.last(&record! { "error": Dialect::Gemini.failure(error).for_gemini() }, out),
        }
        Ok(())
    }

    fn ping(&self) -> Option<&'static [u8]> {
        Some(Dialect::Gemini.ping())
    }

    fn content_type<'a>(&self, _: &'a Turn) -> &'a str {
        match self.framing {
            Framing::Events => "text/event-stream",
            Framing::Array => "application/json",
        }
    }
}
