//! Limits as plain numbers, so that this process and Valkey's script judge a call by one rule: it is admitted if no
//! measure of what is in use is above its ceiling.

use std::{
    fmt,
    ops::{Index, IndexMut},
    sync::Arc,
};

use jiff::civil::Date;
use serde::Serialize;

use crate::{
    Call, Period,
    usage::{count, nanos},
};

/// The most that one call adds to a measure, so that sums can't overflow. It is 17,000 dollars.
pub(crate) const MAX_AMOUNT: i64 = 1 << 44;

/// Whose limits they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Key(Arc<str>),
    Provider(Arc<str>),
}

/// In the order in which they are checked, the longest to lift first. `exchange.lua` has the same order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measure {
    BudgetNanos,
    BudgetTokens,
    MinuteRequests,
    MinuteTokens,
    Open,
}

/// A number for each [`Measure`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Load([i64; 5]);

/// One key's budget in one day or month.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Account {
    pub key: Arc<str>,
    pub period: Period,
    pub start: Date,
}

/// What one call asks of one scope.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub scope: Scope,
    pub amount: Load,
    pub ceiling: Load,
    /// Whose spend counts as in use too.
    pub account: Option<Account>,
}

impl Measure {
    pub const ALL: [Self; 5] =
        [Self::BudgetNanos, Self::BudgetTokens, Self::MinuteRequests, Self::MinuteTokens, Self::Open];
    pub const BUDGET: [Self; 2] = [Self::BudgetNanos, Self::BudgetTokens];
}

impl Load {
    const UNLIMITED: Self = Self([i64::MAX; 5]);
}

impl Account {
    pub fn new(key: &Arc<str>, period: Period, day: Date) -> Self {
        Self { key: key.clone(), period, start: period.start(day) }
    }
}

impl Claim {
    pub fn new(scope: Scope, &Call { limits, estimate, reserve, .. }: &Call<'_>) -> Self {
        let tokens = count(estimate.tokens);
        let cost = nanos(estimate.usd);
        let mut amount = Load::default();
        amount[Measure::BudgetNanos] = cost.max(nanos(reserve.usd)).min(MAX_AMOUNT);
        amount[Measure::BudgetTokens] = tokens.max(count(reserve.tokens)).min(MAX_AMOUNT);
        amount[Measure::Open] = 1;
        if limits.requests_per_minute.is_some() || limits.tokens_per_minute.is_some() {
            amount[Measure::MinuteRequests] = 1;
            amount[Measure::MinuteTokens] = tokens.min(MAX_AMOUNT);
        }

        // A limit that is used up admits nothing, not even a call that is expected to be free.
        let room = |limit: Option<i64>, needed: i64| limit.map_or(i64::MAX, |limit| limit - needed.max(1));
        let mut ceiling = Load::UNLIMITED;
        ceiling[Measure::BudgetNanos] = room(limits.budget.and_then(|budget| budget.usd).map(nanos), cost);
        ceiling[Measure::BudgetTokens] = room(limits.budget.and_then(|budget| budget.tokens).map(count), tokens);
        ceiling[Measure::MinuteRequests] = room(limits.requests_per_minute.map(i64::from), 1);
        ceiling[Measure::MinuteTokens] = room(limits.tokens_per_minute.map(count), tokens).max(0);
        ceiling[Measure::Open] = room(limits.concurrent.map(i64::from), 1);

        let account = match (&scope, limits.budget) {
            (Scope::Key(key), Some(budget)) => Some(Account::new(key, budget.per, crate::today())),
            _ => None,
        };
        Self { scope, amount, ceiling, account }
    }

    pub fn is_limited(&self) -> bool {
        self.ceiling != Load::UNLIMITED
    }
}

impl Index<Measure> for Load {
    type Output = i64;

    fn index(&self, measure: Measure) -> &i64 {
        &self.0[measure as usize]
    }
}

impl IndexMut<Measure> for Load {
    fn index_mut(&mut self, measure: Measure) -> &mut i64 {
        &mut self.0[measure as usize]
    }
}

/// Its name in Valkey, which is part of the format.
impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(name) => write!(formatter, "key {name}"),
            Self::Provider(name) => write!(formatter, "provider {name}"),
        }
    }
}

/// Its name in Valkey, which is part of the format.
impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.period {
            Period::Day => write!(formatter, "day {} {}", self.start, self.key),
            Period::Month => write!(formatter, "month {} {}", self.start, self.key),
        }
    }
}
