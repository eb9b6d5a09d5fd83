//! `GET /v1/usage`: what a key has used, or for an `admin` key what all have.

use http::Uri;
use serde_json::json;
use tolmach_dialect::Failure;
use tolmach_store::{Date, today};

use crate::{admission::Caller, request};

/// The JSON body. It covers this month unless `from` and `to` say otherwise.
pub async fn usage(caller: Caller<'_>, uri: &Uri) -> Result<Vec<u8>, Failure> {
    let to = day(uri, "to")?.unwrap_or_else(today);
    let from = day(uri, "from")?.unwrap_or_else(|| to.first_of_month());
    if from > to {
        return Err(Failure::new(400, "invalid_request", "`from` is after `to`"));
    }
    let asked = request::parameter(uri, "key_name");
    let own = caller.key.filter(|key| !key.admin).map(|key| key.name.as_str());
    if own.zip(asked.as_deref()).is_some_and(|(own, asked)| own != asked) {
        return Err(Failure::new(403, "forbidden", "another key's usage needs a key with `admin: true`"));
    }
    let mut rows = caller.shared.platform.store.usage(from..=to).await.map_err(|error| {
        // The message names the operator's folders and hosts.
        tracing::warn!(%error, "can't read the usage");
        Failure::new(503, "unavailable", "the store can't be read")
    })?;
    rows.retain(|row| own.or(asked.as_deref()).is_none_or(|name| row.key == name));
    let budget = caller.key.and_then(|key| key.budget);
    Ok(json!({"from": from, "to": to, "budget": budget, "usage": rows}).to_string().into())
}

fn day(uri: &Uri, name: &str) -> Result<Option<Date>, Failure> {
    let wrong = |_| Failure::new(400, "invalid_request", format!("`{name}` must be a day, such as 2027-01-31"));
    request::parameter(uri, name).map(|text| text.parse().map_err(wrong)).transpose()
}
