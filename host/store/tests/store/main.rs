//! The stores. Tests that need Valkey are ignored unless `make test-replicas` runs them.
#![cfg(unix)]

mod both;
mod embedded;
mod outages;
mod routers;
mod valkey;

use std::time::{Duration, Instant};

use tolmach_mock::valkey::{Link, Valkey};
use tolmach_store::{Budget, Call, Charge, Date, Estimate, Limit, Limits, Location, Period, Store, read_usage, today};

const ANY_DAY: std::ops::RangeInclusive<Date> = Date::ZERO..=Date::MAX;

fn location(link: &Link) -> Location {
    link.url().parse().unwrap()
}

/// Replicas that know of each other, each with a link of its own.
async fn replicas<const N: usize>(valkey: &Valkey) -> ([Store; N], [Link; N]) {
    let links = [(); N].map(|()| valkey.link());
    let mut stores = Vec::new();
    for link in &links {
        stores.push(Store::open(&location(link)).await.unwrap());
    }
    catch_up(&stores).await;
    (stores.try_into().unwrap(), links)
}

/// Returns when each store is up, and knows all that the others have settled.
async fn catch_up(stores: &[Store]) {
    for store in stores.iter().chain(stores) {
        eventually(async || store.flush().await.is_ok() && store.health().is_up()).await;
    }
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came to hold");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// A call of the key `k` that is expected to cost a dollar and ten tokens.
fn call(limits: Limits) -> Call<'static> {
    Call { key: "k", limits, estimate: Estimate { tokens: 10, usd: 1.0 }, ..Call::default() }
}

fn with_budget(usd: f64) -> Call<'static> {
    call(Limits { budget: Some(Budget { usd: Some(usd), tokens: None, per: Period::Month }), ..Limits::default() })
}

fn with_rate(requests: u32) -> Call<'static> {
    call(Limits { requests_per_minute: Some(requests), ..Limits::default() })
}

fn with_places(places: u32) -> Call<'static> {
    call(Limits { concurrent: Some(places), ..Limits::default() })
}

fn charge(usd: f64) -> Charge<'static> {
    Charge { model: "p/m", input_tokens: 6, cached_tokens: 2, output_tokens: 4, usd }
}

/// Makes this call so many times, for a dollar each, and counts those that are admitted.
async fn spend(store: &Store, call: Call<'_>, times: usize) -> usize {
    let mut admitted = 0;
    for _ in 0..times {
        if let Ok(permit) = store.admit(call).await {
            permit.settle([charge(1.0)]);
            admitted += 1;
        }
    }
    admitted
}

async fn refusal(store: &Store, call: Call<'_>) -> Limit {
    store.admit(call).await.unwrap_err().limit
}

/// The dollars in the database.
async fn recorded(location: &Location) -> f64 {
    read_usage(location, ANY_DAY).await.unwrap().iter().map(|row| row.usd).sum()
}
