//! A key's rates and budget, as the configuration gives them.

use std::num::{NonZeroU32, NonZeroU64};

use serde::{Deserialize, Serialize};

use crate::platform::Period;

/// How fast a key may call. An absent limit is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KeyRate {
    /// The most requests in a minute.
    pub requests_per_minute: Option<NonZeroU32>,
    /// The most tokens in a minute, input and output together.
    pub tokens_per_minute: Option<NonZeroU64>,
    /// The most calls at once.
    pub concurrent: Option<NonZeroU32>,
}

impl KeyRate {
    pub(crate) fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }
}

/// What a key may spend in a day or a month of UTC.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyBudget {
    /// In US dollars. With this set, the key can use only models that have a price.
    pub usd: Option<f64>,
    /// In tokens, input and output together.
    pub tokens: Option<u64>,
    /// When it starts afresh.
    pub per: Period,
}

impl KeyBudget {
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        match self.usd {
            None if self.tokens.is_none() => Err("a budget has `usd`, `tokens` or both"),
            Some(usd) if !(0.0..=1e9).contains(&usd) => Err("a budget's `usd` must be from 0 to 1000000000"),
            _ => Ok(()),
        }
    }
}
