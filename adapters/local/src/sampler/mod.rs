//! Chooses the next token: biases and penalties, then temperature, min-p, top-k and top-p.

mod settings;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, RandomState},
};

use tolmach_sdk::{Error, LogitBias, Result};

pub use self::settings::Settings;
use crate::{gguf::damaged, math};

/// Tokens that are this much less likely than the best would together not come up once in a million draws.
const NEGLIGIBLE: f32 = 1e-12;
/// Far more than bans or forces a token, and still a finite `f32`.
const MAX_BIAS: f64 = 1e4;

pub struct Sampler {
    settings: Settings,
    random: fastrand::Rng,
    /// The prompt, and the answer so far.
    history: Vec<u32>,
    /// How often each token is in the answer.
    counts: BTreeMap<u32, u32>,
    biases: Vec<(usize, f32)>,
}

impl Sampler {
    pub fn new(settings: Settings, seed: Option<i64>, prompt: &[u32]) -> Self {
        // `Rng::new` would seed from the clock, which starts anew in every instance.
        let seed = seed.map_or_else(|| RandomState::new().hash_one(()), i64::cast_unsigned);
        Self {
            settings,
            random: fastrand::Rng::with_seed(seed),
            history: prompt.into(),
            counts: BTreeMap::new(),
            biases: Vec::new(),
        }
    }

    pub fn biased(mut self, bias: &LogitBias, vocabulary: usize) -> Result<Self> {
        for (id, bias) in &bias.0 {
            let unknown = || Error::invalid_request(format!("`logit_bias` takes tokens' ids below {vocabulary}"));
            let token = id.parse().ok().filter(|token| *token < vocabulary).ok_or_else(unknown)?;
            self.biases.push((token, bias.clamp(-MAX_BIAS, MAX_BIAS) as f32));
        }
        Ok(self)
    }

    pub fn choose(&mut self, mut logits: Vec<f32>) -> Result<u32> {
        for &(token, bias) in &self.biases {
            logits[token] += bias;
        }
        self.penalise(&mut logits);
        let best = math::max(&logits);
        let likeliest = logits.iter().position(|&logit| logit == best && logit.is_finite());
        let likeliest = likeliest.ok_or_else(|| damaged("its weights give no numbers"))? as u32;
        let token = if self.settings.temperature > 0.0 { self.draw(&logits, best) } else { None }.unwrap_or(likeliest);
        self.history.push(token);
        *self.counts.entry(token).or_default() += 1;
        Ok(token)
    }

    fn penalise(&self, logits: &mut [f32]) {
        let Settings { repeat_penalty, repeat_last_n, presence_penalty, frequency_penalty, .. } = self.settings;
        for &token in self.history.iter().rev().take(repeat_last_n).collect::<BTreeSet<_>>() {
            let logit = &mut logits[token as usize];
            *logit = if *logit > 0.0 { *logit / repeat_penalty } else { *logit * repeat_penalty };
        }
        for (&token, &count) in &self.counts {
            logits[token as usize] -= presence_penalty + frequency_penalty * count as f32;
        }
    }

    fn draw(&mut self, logits: &[f32], best: f32) -> Option<u32> {
        let Settings { temperature, top_k, top_p, min_p, .. } = self.settings;
        let min_logit = best + temperature * min_p.max(NEGLIGIBLE).ln();
        let likely = (0..).zip(logits).filter(|&(_, &logit)| logit >= min_logit);
        let mut candidates: Vec<(u32, f64)> =
            likely.map(|(token, logit)| (token, ((logit - best) / temperature).exp().into())).collect();
        if top_k > 0 || top_p < 1.0 {
            candidates.sort_by(|one, other| other.1.total_cmp(&one.1));
        }
        if top_k > 0 {
            candidates.truncate(top_k);
        }
        if top_p < 1.0 {
            candidates.truncate(reach(&candidates, top_p.into())? + 1);
        }
        Some(candidates[reach(&candidates, self.random.f64())?].0)
    }
}

/// The first candidate with which this share of the whole weight is reached.
fn reach(candidates: &[(u32, f64)], share: f64) -> Option<usize> {
    let wanted = share * candidates.iter().map(|(_, weight)| weight).sum::<f64>();
    let mut sum = 0.0;
    candidates.iter().position(|(_, weight)| {
        sum += weight;
        sum >= wanted
    })
}
