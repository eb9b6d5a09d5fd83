//! What a run has consumed.

use std::fmt;

use serde::{Deserialize, Serialize};
use tolmach_core::{Attempt, ErrorCode, Usage};

/// What a run has consumed, failed attempts and summaries included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    /// The input tokens that are known.
    pub input_tokens: u64,
    /// The output tokens that are known.
    pub output_tokens: u64,
    /// Whether a count was unknown, so that the real numbers may be higher.
    pub tokens_partial: bool,
    /// A guess at the tokens of replies that came with no count. The limit on tokens takes it into account.
    pub guessed_tokens: u64,
    /// The costs that are known, in US dollars; absent if none is.
    pub cost_usd: Option<f64>,
    /// Whether a cost was unknown.
    pub cost_partial: bool,
}

impl Totals {
    pub(crate) fn add_attempt(&mut self, attempt: &Attempt) {
        use ErrorCode::*;
        let refused = matches!(
            attempt.code,
            Some(RateLimit | Auth | Quota | ModelNotFound | ContextLength | Unsupported | InvalidRequest)
        );
        if !(refused && attempt.usage == Usage::default()) {
            self.add(&attempt.usage, attempt.cost_usd);
            // The counts of a reply that broke off are only those that had been reported by then.
            self.tokens_partial |= attempt.code.is_some();
            self.cost_partial |= attempt.code.is_some();
        }
    }

    pub(crate) fn add(&mut self, usage: &Usage, cost_usd: Option<f64>) {
        self.input_tokens = self.input_tokens.saturating_add(usage.input_tokens.unwrap_or(0));
        self.output_tokens = self.output_tokens.saturating_add(usage.output_tokens.unwrap_or(0));
        self.tokens_partial |= usage.total_tokens().is_none();
        match cost_usd {
            Some(cost) => *self.cost_usd.get_or_insert(0.0) += cost,
            None => self.cost_partial = true,
        }
    }

    pub(crate) fn tokens_spent(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens).saturating_add(self.guessed_tokens)
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = |partial| if partial { " (partial)" } else { "" };
        let Self { input_tokens, output_tokens, .. } = self;
        write!(formatter, "{input_tokens} input and {output_tokens} output tokens{}, ", mark(self.tokens_partial))?;
        match self.cost_usd {
            Some(cost) => write!(formatter, "${cost:.4}{}", mark(self.cost_partial)),
            None => formatter.write_str("cost unknown"),
        }
    }
}
