//! One answer under way. Each step is short, so that its events leave at once.

use serde_json::json;
use tolmach_sdk::{Custom, Events, FinishReason, Result, Task, Usage, http::Io};

use crate::{answer::Answer, llama::Llama, logprobs, math::BATCH, sampler::Sampler};

/// A long prompt gives a sign of life after this many tokens.
const PROGRESS_TOKENS: usize = 8 * BATCH;

pub struct Generation {
    pub model: Llama,
    pub sampler: Sampler,
    /// How many alternatives to give with each token's log probability, if that is wanted.
    pub logprobs: Option<u32>,
    pub answer: Answer,
    pub prompt: Vec<u32>,
    /// The most tokens to write.
    pub max_tokens: usize,
    pub written: Vec<u32>,
    /// Whether to end with an event that has the ids of the tokens.
    pub returns_tokens: bool,
}

impl Task for Generation {
    fn step(&mut self, _: &mut Io, out: &mut Events) -> Result<()> {
        let length = self.prompt.len();
        out.usage(self.usage());
        if self.max_tokens == 0 {
            return self.finish(out);
        }
        if let Some(&last) = self.written.last() {
            self.model.read(&[last]);
        } else {
            let read = self.model.position;
            let until = length.min(read + PROGRESS_TOKENS);
            self.model.read(&self.prompt[read..until]);
            if until < length {
                out.progress(Some(until as f64 / length as f64), Some("reading the prompt".into()));
                return Ok(());
            }
        }

        let token = self.choose(out)?;
        self.written.push(token);
        self.answer.push(token, out);
        out.usage(self.usage());
        if out.has_finished() || self.written.len() == self.max_tokens { self.finish(out) } else { Ok(()) }
    }
}

impl Generation {
    fn choose(&mut self, out: &mut Events) -> Result<u32> {
        let logits = self.model.logits();
        let Some(top) = self.logprobs else { return self.sampler.choose(logits) };
        let token = self.sampler.choose(logits.clone())?;
        let tokenizer = &self.answer.tokenizer;
        if !tokenizer.ends_turn(token) && tokenizer.control(token).is_none() {
            out.logprobs(&[logprobs::of(token, top as usize, &logits, tokenizer)]);
        }
        Ok(token)
    }

    fn usage(&self) -> Usage {
        let input_tokens = Some(self.prompt.len() as u64);
        let output_tokens = Some(self.written.len() as u64);
        Usage { input_tokens, output_tokens, ..Usage::default() }
    }

    fn finish(&mut self, out: &mut Events) -> Result<()> {
        self.answer.flush(out);
        if self.returns_tokens {
            let data = json!({ "prompt": self.prompt, "answer": self.written }).to_string();
            out.custom(Custom { kind: "local/tokens".into(), data });
        }
        if !out.has_finished() {
            out.finish(FinishReason::Length, None);
        }
        out.done()
    }
}
