//! Log probabilities, as each API writes them.

use serde::{Serialize, Serializer};
use tolmach_core::{Logprob, TopLogprob};

use crate::write::record;

/// A choice's `logprobs` in Chat Completions.
pub fn for_chat<'a>(tokens: impl IntoIterator<Item = &'a Logprob>) -> Option<impl Serialize> {
    let tokens = Vec::from_iter(tokens);
    (!tokens.is_empty()).then_some(record! { "content": tokens, "refusal": () })
}

/// A choice's `logprobs` in Completions. `offset` counts the characters before them, and moves past them.
pub fn for_completions<'a>(tokens: Vec<&'a Logprob>, offset: &mut usize) -> Option<impl Serialize + use<'a>> {
    let mut offsets = Vec::new();
    for token in &tokens {
        offsets.push(*offset);
        *offset += token.token.chars().count();
    }
    (!tokens.is_empty()).then(|| {
        record! {
            "tokens": Vec::from_iter(tokens.iter().map(|token| &token.token)),
            "token_logprobs": Vec::from_iter(tokens.iter().map(|token| token.logprob)),
            "top_logprobs": Vec::from_iter(tokens.iter().map(|token| ByToken(&token.top_logprobs))),
            "text_offset": offsets,
        }
    })
}

/// A text's `logprobs` in Responses, which requires the bytes.
pub fn for_responses(tokens: &[Logprob]) -> impl Serialize {
    fn bytes<'a>(bytes: Option<&'a [u8]>, token: &'a str) -> &'a [u8] {
        bytes.unwrap_or(token.as_bytes())
    }
    let mut list = Vec::new();
    for Logprob { token, logprob, bytes: own, top_logprobs } in tokens {
        let others = Vec::from_iter(top_logprobs.iter().map(|TopLogprob { token, logprob, bytes: own }| {
            record! { "token": token, "logprob": logprob, "bytes": bytes(own.as_deref(), token) }
        }));
        let bytes = bytes(own.as_deref(), token);
        list.push(record! { "token": token, "logprob": logprob, "bytes": bytes, "top_logprobs": others });
    }
    list
}

/// A candidate's `logprobsResult` in Gemini's API.
pub fn for_gemini<'a>(tokens: impl IntoIterator<Item = &'a Logprob>) -> Option<impl Serialize> {
    let candidate = |token: &'a String, logprob: f64| record! { "token": token, "logProbability": logprob };
    let mut chosen = Vec::new();
    let mut top = Vec::new();
    for Logprob { token, logprob, top_logprobs, .. } in tokens {
        chosen.push(candidate(token, *logprob));
        let others = Vec::from_iter(top_logprobs.iter().map(|other| candidate(&other.token, other.logprob)));
        top.push(record! { "candidates": others });
    }
    (!chosen.is_empty()).then_some(record! { "chosenCandidates": chosen, "topCandidates": top })
}

struct ByToken<'a>(&'a [TopLogprob]);

impl Serialize for ByToken<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|other| (&other.token, other.logprob)))
    }
}
