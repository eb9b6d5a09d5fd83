//! Says which of a key's limits refused a call, and when it lifts.

use tolmach_dialect::{Dialect, Failure};
use tolmach_store::{Budget, Call, Limit, Period, Refusal, today};

pub fn failure(refusal: &Refusal, call: &Call<'_>, dialect: Dialect) -> Failure {
    let limits = &call.limits;
    let budget = || limits.budget.as_ref().map(described).unwrap_or_default();
    let reached = match refusal.limit {
        Limit::Requests => format!("its limit of {} requests a minute", limits.requests_per_minute.unwrap_or(0)),
        Limit::Tokens => format!("its limit of {} tokens a minute", limits.tokens_per_minute.unwrap_or(0)),
        Limit::Concurrent => format!("its limit of {} calls at once", limits.concurrent.unwrap_or(0)),
        Limit::Reserved => format!("its budget of {}, counting the calls under way", budget()),
        Limit::Budget => return spent(refusal, call, &budget(), dialect),
    };
    let seconds = refusal.retry_after.as_millis().div_ceil(1000);
    let message = format!("this key is at {reached}; try again in {seconds} s");
    Failure::new(429, "rate_limit_exceeded", message).retry_after(refusal.retry_after)
}

fn spent(refusal: &Refusal, call: &Call<'_>, budget: &str, dialect: Dialect) -> Failure {
    let last_day = match call.limits.budget.map(|budget| budget.per) {
        Some(Period::Month) => today().last_of_month(),
        _ => today(),
    };
    let renewal = last_day.tomorrow().unwrap_or(last_day);
    let cost = if call.estimate.usd > 0.0 { format!(" (${:.6})", call.estimate.usd) } else { String::new() };
    let message = format!(
        "this key's budget of {budget} has too little left for a call of about {} tokens{cost}; it renews on {renewal} \
         at 00:00 UTC",
        call.estimate.tokens
    );
    // OpenAI's clients know this 429 by its code. Google's retry any 429, whatever the headers say.
    let status = if dialect == Dialect::OpenAi { 429 } else { 402 };
    let mut failure = Failure::new(status, "insufficient_quota", message);
    failure.retry_after = Some(refusal.retry_after);
    failure
}

fn described(budget: &Budget) -> String {
    let amounts = [budget.usd.map(|usd| format!("${usd}")), budget.tokens.map(|tokens| format!("{tokens} tokens"))];
    let period = match budget.per {
        Period::Day => "day",
        Period::Month => "month",
    };
    format!("{} a {period}", amounts.into_iter().flatten().collect::<Vec<_>>().join(" and "))
}
