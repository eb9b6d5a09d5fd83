//! Models that their vendor has shut down.

use jiff::{Timestamp, civil::Date, tz::Offset};
use tolmach_core::{ModelFacts, Warning};

/// The day in UTC.
pub fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}

/// The day on which a model ends, if that is known.
pub fn end_of_life(facts: &ModelFacts) -> Result<Option<Date>, String> {
    let read = |text: &String| text.parse().map_err(|_| format!("`{text:.40}` is not a day such as 2027-01-14"));
    facts.end_of_life.as_ref().map(read).transpose()
}

/// The warning for a model whose end has come. A vendor may serve it still, so it is never refused.
pub fn end_of_life_warning(model: &str, facts: &ModelFacts, today: impl FnOnce() -> Date) -> Option<Warning> {
    let end = end_of_life(facts).ok()?.filter(|&end| end <= today())?;
    let advice = facts.successor.as_ref().map(|name| format!("; its successor is `{name}`")).unwrap_or_default();
    Some(Warning::new("retired-model", format!("`{model}` reached its end of life on {end}{advice}")))
}
