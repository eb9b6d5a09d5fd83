//! What a call asks of the store, and why it may be refused.

use std::time::Duration;

use jiff::{Timestamp, civil::Date, tz::Offset};
use serde::{Deserialize, Serialize};

/// A call that is about to begin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Call<'a> {
    /// The name of the client's key.
    pub key: &'a str,
    /// The model as the client named it. Its providers' shared limits are asked for in the same round trip.
    pub model: Option<&'a str>,
    /// The key's limits. They come with each call, so a reload changes them and keeps the counts.
    pub limits: Limits,
    /// What the call counts as until it is settled.
    pub estimate: Estimate,
    /// What it reserves of the budget, if that is more than the estimate. Only the estimate has to fit.
    pub reserve: Estimate,
}

/// A key's limits. There are none by default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// The most calls that begin in any minute.
    pub requests_per_minute: Option<u32>,
    /// The most tokens in any minute. A call that is over it by itself goes alone, rather than never.
    pub tokens_per_minute: Option<u64>,
    /// The most calls at once.
    pub concurrent: Option<u32>,
    /// The most that may be spent.
    pub budget: Option<Budget>,
}

/// A call is admitted if its estimate fits beside what is spent and what other calls have reserved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// In dollars.
    pub usd: Option<f64>,
    /// In tokens, input and output together.
    pub tokens: Option<u64>,
    /// When it begins afresh.
    pub per: Period,
}

/// A calendar day or month, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    /// From midnight.
    Day,
    /// From midnight on the first.
    Month,
}

/// What a call is expected to use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// Input and output together.
    pub tokens: u64,
    /// Their cost.
    pub usd: f64,
}

/// Why a call may not begin. It has been charged nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The limit that it met.
    pub limit: Limit,
    /// How long until that lifts. It is a guess if that depends on calls under way.
    pub retry_after: Duration,
}

/// One of a key's [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Requests a minute.
    Requests,
    /// Tokens a minute.
    Tokens,
    /// Calls at once.
    Concurrent,
    /// Too little of the budget is left for the estimate.
    Budget,
    /// Enough of the budget is left, but it is reserved: for calls under way, or for replicas that can't be reached.
    Reserved,
}

/// The day in UTC, by which usage is kept.
pub fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}

impl Period {
    /// The first day of the period that `day` is in.
    pub(crate) fn start(self, day: Date) -> Date {
        match self {
            Self::Day => day,
            Self::Month => day.first_of_month(),
        }
    }

    /// How long the period that `day` is in has to go.
    pub(crate) fn time_left(self, day: Date, now: Timestamp) -> Duration {
        let last_day = match self {
            Self::Day => day,
            Self::Month => day.last_of_month(),
        };
        let end = last_day.tomorrow().unwrap_or(last_day).at(0, 0, 0, 0);
        Offset::UTC.to_datetime(now).duration_until(end).try_into().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_period_ends_at_midnight_in_utc() {
        let now = "2028-02-28T23:00:00Z".parse().unwrap();
        assert_eq!(Period::Day.time_left(date(2028, 2, 28), now), Duration::from_secs(3600));
        assert_eq!(Period::Month.time_left(date(2028, 2, 28), now), Duration::from_secs(25 * 3600));
        assert_eq!(Period::Day.time_left(date(2028, 2, 26), now), Duration::ZERO);
    }
}
