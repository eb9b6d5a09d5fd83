//! A candidate's `logprobsResult`.

use serde::Deserialize;
use tolmach_sdk::{
    Logprob, TopLogprob,
    json::{self, RawValue},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Columns {
    chosen_candidates: Vec<Token>,
    top_candidates: Vec<Alternatives>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Alternatives {
    candidates: Vec<Token>,
}

/// The vendor leaves out a value of 0, as that of a certain token is.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Token {
    token: String,
    log_probability: f64,
}

/// A result of an unknown shape gives none, rather than fail the answer.
pub fn read(result: &RawValue) -> Vec<Logprob> {
    let Columns { chosen_candidates, top_candidates } = json::parse(result.get()).unwrap_or_default();
    let mut alternatives = top_candidates.into_iter();
    let alternative = |it: Token| TopLogprob { token: it.token, logprob: it.log_probability, bytes: None };
    let chosen = |it: Token| {
        let top_logprobs = alternatives.next().unwrap_or_default().candidates.into_iter().map(alternative).collect();
        Logprob { token: it.token, logprob: it.log_probability, bytes: None, top_logprobs }
    };
    chosen_candidates.into_iter().map(chosen).collect()
}
