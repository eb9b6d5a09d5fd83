//! What an attempt is charged.

use tolmach_core::{Answer, Attempt, Destination, Usage};
use tolmach_store::Charge;

use super::estimate::Size;
use crate::admission::label;

/// What one attempt used, with estimates in place of what is not known.
pub struct Cost {
    model: String,
    usage: Usage,
    usd: f64,
}

impl Cost {
    /// Absent if the vendor refused the attempt, or never got it.
    pub fn of(attempt: &Attempt, size: &Size, destinations: &[Destination]) -> Option<Self> {
        if attempt.code.is_some() && attempt.usage == Usage::default() {
            return None;
        }
        let is_same = |to: &&Destination| to.provider == attempt.provider && to.model == attempt.model;
        let to = destinations.iter().find(is_same).or(destinations.first());
        let most = size.most_at(to);
        let priced = |usage: &Usage| to?.prices()?.cost(usage);
        // Only what has a price is guessed: speech and pictures have no count at most vendors.
        let usd = attempt.cost_usd.or_else(|| priced(&attempt.usage)).or_else(|| priced(&attempt.usage.or(most)));
        Some(Self {
            model: label(&attempt.provider, attempt.model.as_deref()),
            usage: Usage { input_tokens: attempt.usage.input_tokens.or(most.input_tokens), ..attempt.usage },
            usd: usd.unwrap_or(0.0),
        })
    }

    pub fn as_charge(&self) -> Charge<'_> {
        Charge {
            model: &self.model,
            input_tokens: self.usage.input_tokens.unwrap_or(0),
            cached_tokens: self.usage.cache_read_tokens.unwrap_or(0),
            output_tokens: self.usage.output_tokens.unwrap_or(0),
            usd: self.usd,
        }
    }
}

/// The attempt behind an answer that lists none, as that of a provider with no router doesn't.
pub fn unlisted_attempt(answer: &Answer) -> Option<Attempt> {
    if answer.provider.is_empty() && answer.message.parts.is_empty() && answer.usage == Usage::default() {
        return None;
    }
    let written = || Some((answer.text().len() as u64).div_ceil(4));
    Some(Attempt {
        provider: answer.provider.clone(),
        model: answer.model.clone(),
        usage: Usage { output_tokens: answer.usage.output_tokens.or_else(written), ..answer.usage },
        cost_usd: answer.usage.cost_usd,
        ..Attempt::default()
    })
}
