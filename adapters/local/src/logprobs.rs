//! The model's own probabilities, before any sampler has changed them.

use tolmach_sdk::{Logprob, TopLogprob};

use crate::{math, tokenizer::Tokenizer};

/// That of the chosen token, with the `top` likeliest.
pub fn of(chosen: u32, top: usize, logits: &[f32], tokenizer: &Tokenizer) -> Logprob {
    let best = math::max(logits);
    let log_total = f64::from(best) + logits.iter().map(|logit| f64::from((logit - best).exp())).sum::<f64>().ln();
    let describe = |token: u32| {
        let mut bytes = Vec::from(tokenizer.control(token).unwrap_or_default());
        tokenizer.decode(token, &mut bytes);
        let logprob = f64::from(logits[token as usize]) - log_total;
        TopLogprob { token: String::from_utf8_lossy(&bytes).into(), logprob, bytes: Some(bytes) }
    };
    let likelier = |one: &u32, other: &u32| logits[*other as usize].total_cmp(&logits[*one as usize]);
    let mut likeliest = Vec::from_iter(0..logits.len() as u32);
    if top < likeliest.len() {
        likeliest.select_nth_unstable_by(top, likelier);
        likeliest.truncate(top);
    }
    likeliest.sort_by(likelier);
    let TopLogprob { token, logprob, bytes } = describe(chosen);
    Logprob { token, logprob, bytes, top_logprobs: likeliest.into_iter().map(describe).collect() }
}
