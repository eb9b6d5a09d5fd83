//! What calls have used, as it is reported and as it is stored.

use std::{collections::BTreeMap, sync::Arc};

use jiff::civil::Date;
use serde::Serialize;

const NANOS_PER_USD: f64 = 1e9;
/// The largest whole number that Valkey's scripts hold exactly. It is nine million dollars.
const MAX_COUNT: i64 = 1 << 53;

/// What one attempt used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge<'a> {
    /// The provider and model, as `PROVIDER/MODEL`.
    pub model: &'a str,
    /// The input, with the part that was cached.
    pub input_tokens: u64,
    /// The part of the input that came from the vendor's cache.
    pub cached_tokens: u64,
    /// The output.
    pub output_tokens: u64,
    /// The cost.
    pub usd: f64,
}

/// What one key used of one model on one day.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct UsageRow {
    /// The day, in UTC.
    pub day: Date,
    /// The key's name.
    pub key: String,
    /// The provider and model. If a key uses very many in a day, the rest are `(other)`.
    pub model: String,
    /// How many charges there were.
    pub requests: u64,
    /// The input, with the part that was cached.
    pub input_tokens: u64,
    /// The part of the input that came from the vendor's cache.
    pub cached_tokens: u64,
    /// The output.
    pub output_tokens: u64,
    /// The cost.
    pub usd: f64,
}

/// Names one process's totals. Only that process adds to them, so of two copies the one with more requests is newer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RowId {
    pub day: Date,
    pub key: Arc<str>,
    pub model: Arc<str>,
    pub writer: Arc<str>,
}

/// Money is in billionths of a dollar, so that sums are exact in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Totals {
    pub requests: i64,
    pub input_tokens: i64,
    pub cached_tokens: i64,
    pub output_tokens: i64,
    pub nanos: i64,
}

pub(crate) type Row = (RowId, Totals);

impl Totals {
    pub fn of(charge: &Charge<'_>) -> Self {
        Self {
            requests: 1,
            input_tokens: count(charge.input_tokens),
            cached_tokens: count(charge.cached_tokens),
            output_tokens: count(charge.output_tokens),
            nanos: nanos(charge.usd),
        }
    }

    pub fn tokens(&self) -> i64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = |one: i64, other: i64| one.saturating_add(other).min(MAX_COUNT);
        Self {
            requests: sum(self.requests, other.requests),
            input_tokens: sum(self.input_tokens, other.input_tokens),
            cached_tokens: sum(self.cached_tokens, other.cached_tokens),
            output_tokens: sum(self.output_tokens, other.output_tokens),
            nanos: sum(self.nanos, other.nanos),
        }
    }
}

pub(crate) fn count(number: u64) -> i64 {
    number.min(MAX_COUNT as u64) as i64
}

/// A cost that is negative or not a number is nothing, so no report of an adapter can lower what was spent.
pub(crate) fn nanos(usd: f64) -> i64 {
    count((usd * NANOS_PER_USD).round() as u64)
}

pub(crate) fn usd(nanos: i64) -> f64 {
    nanos as f64 / NANOS_PER_USD
}

/// Adds up the writers' rows. Of several copies of a row, the newest counts.
pub(crate) fn summarise(rows: impl IntoIterator<Item = Row>) -> Vec<UsageRow> {
    let mut newest = BTreeMap::<RowId, Totals>::new();
    for (id, totals) in rows {
        let known = newest.entry(id).or_default();
        if totals.requests > known.requests {
            *known = totals;
        }
    }
    let mut sums = BTreeMap::<_, Totals>::new();
    for (id, totals) in newest {
        let sum = sums.entry((id.day, id.key, id.model)).or_default();
        *sum = sum.plus(totals);
    }
    let rows = sums.into_iter().map(|((day, key, model), sum)| UsageRow {
        day,
        key: key.to_string(),
        model: model.to_string(),
        requests: sum.requests as u64,
        input_tokens: sum.input_tokens as u64,
        cached_tokens: sum.cached_tokens as u64,
        output_tokens: sum.output_tokens as u64,
        usd: usd(sum.nanos),
    });
    rows.collect()
}
