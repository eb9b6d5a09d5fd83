//! Days, for ends of life.

use std::{
    fmt,
    str::FromStr,
    time::{SystemTime, UNIX_EPOCH},
};

use serde::Deserialize;
use tolmach_core::{ModelFacts, Warning};

use crate::pattern;

const SECONDS_IN_A_DAY: u64 = 86_400;

/// A day in UTC, written as `2027-01-14`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Date {
    days_since_1970: u32,
}

impl Date {
    /// The day of a moment.
    pub fn of(time: SystemTime) -> Self {
        let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        Self { days_since_1970: (seconds / SECONDS_IN_A_DAY) as u32 }
    }

    /// The day so many days later.
    #[must_use]
    pub fn plus_days(self, days: u32) -> Self {
        Self { days_since_1970: self.days_since_1970.saturating_add(days) }
    }
}

/// The warning for a model whose end has come. A vendor may serve it still, so it is never refused.
pub fn end_of_life_warning(model: &str, facts: &ModelFacts, today: impl FnOnce() -> Date) -> Option<Warning> {
    let end = facts.end_of_life.as_ref()?;
    if end.parse::<Date>().ok()? > today() {
        return None;
    }
    let advice = facts.successor.as_ref().map(|name| format!("; its successor is `{name}`")).unwrap_or_default();
    Some(Warning::new("retired-model", format!("`{model}` reached its end of life on {end}{advice}")))
}

fn month_lengths(year: u32) -> [u32; 12] {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    [31, 28 + u32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

fn days_before(year: u32) -> u32 {
    let leap_days = |year: u32| year / 4 - year / 100 + year / 400;
    (year - 1970) * 365 + leap_days(year - 1) - leap_days(1969)
}

impl FromStr for Date {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let text = Some(text).filter(|text| pattern::matches("####-##-##", text))?;
            let year = text[..4].parse().ok().filter(|&year| year >= 1970)?;
            let month = text[5..7].parse::<usize>().ok()?.checked_sub(1)?;
            let day = text[8..].parse::<u32>().ok()?.checked_sub(1)?;
            let months = month_lengths(year);
            (day < *months.get(month)?).then(|| days_before(year) + months[..month].iter().sum::<u32>() + day)
        };
        let days_since_1970 = read().ok_or_else(|| format!("`{text:.40}` is not a day such as 2027-01-14"))?;
        Ok(Self { days_since_1970 })
    }
}

impl TryFrom<String> for Date {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut year = 1970 + self.days_since_1970 / 365;
        while days_before(year) > self.days_since_1970 {
            year -= 1;
        }
        let mut day = self.days_since_1970 - days_before(year);
        let mut month = 0;
        while day >= month_lengths(year)[month] {
            day -= month_lengths(year)[month];
            month += 1;
        }
        write!(formatter, "{year}-{:02}-{:02}", month + 1, day + 1)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn every_day_is_read_as_it_is_written() {
        assert_eq!(Date::of(UNIX_EPOCH + Duration::from_secs(1_709_251_199)).to_string(), "2024-02-29");
        for days_since_1970 in 0..60_000 {
            let date = Date { days_since_1970 };
            assert_eq!(date.to_string().parse(), Ok(date));
        }
        for wrong in ["2027-02-29", "2027-13-01", "2027-00-01", "2027-01-00", "1969-12-31", "2027-1-4", "soon", "ééééé"]
        {
            assert!(wrong.parse::<Date>().is_err(), "{wrong}");
        }
    }
}
