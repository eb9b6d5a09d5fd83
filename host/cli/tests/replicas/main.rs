//! Three servers and a Valkey, through a crash of each. The bounds are those of `docs/guides/replicas.md`.
#![cfg(unix)]

mod cluster;
mod vendor;

use std::{
    collections::BTreeMap,
    iter,
    sync::atomic::Ordering::SeqCst,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tokio::{join, task::block_in_place, time::sleep};
use tolmach_mock::valkey::Valkey;

use self::{
    cluster::{CLIENTS, Cluster, SERVERS},
    vendor::{INPUT_PRICE, Item, MAX_COST, OUTPUT_PRICE, Vendor},
};

/// In millionths of a dollar. The first runs out between the snapshot and the crashes, the second while Valkey is down.
const EARLY_BUDGET: u64 = 30_000;
const LATE_BUDGET: u64 = 80_000;
const REQUESTS_PER_MINUTE: usize = 60;
const PLACES: usize = 2;
/// The vendor sees a call some time after it was admitted, so its minute is taken to be shorter.
const MINUTE: Duration = Duration::from_secs(50);
const VICTIM: usize = 0;

/// The key and model of each call, and how many of every twenty. `scarce` is limited by its provider.
const MIX: [(&str, &str, usize); 6] =
    [("free", "p", 9), ("early", "p", 4), ("late", "p", 4), ("slow", "p", 1), ("narrow", "p", 1), ("scarce", "q", 1)];

fn config(vendor: &str, store: &str) -> Value {
    let mut open = tolmach_tests::provider("openai");
    open["base_url"] = json!(vendor);
    open["models"] = json!({"m": {"prices": {"input": INPUT_PRICE, "output": OUTPUT_PRICE}}});
    let mut limited = open.clone();
    limited["rate"] = json!({"requests_per_minute": REQUESTS_PER_MINUTE, "queue": 0});
    let budget = |micros: u64| json!({"budget": {"usd": micros as f64 / 1e6, "per": "month"}});
    let keys = MIX.map(|(name, ..)| {
        let mut key = match name {
            "early" => budget(EARLY_BUDGET),
            "late" => budget(LATE_BUDGET),
            "slow" => json!({"rate": {"requests_per_minute": REQUESTS_PER_MINUTE}}),
            "narrow" => json!({"rate": {"concurrent": PLACES}}),
            _ => json!({}),
        };
        key["name"] = json!(name);
        key["key"] = json!(format!("secret-of-{name}"));
        key
    });
    json!({"providers": {"p": open, "q": limited}, "server": {"store": store, "keys": keys}})
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Valkey"]
async fn spend_is_exact_and_limits_hold_while_a_server_is_killed_and_valkey_is_restarted() {
    let mut valkey = Valkey::start_tls();
    let link = valkey.link();
    let vendor = Vendor::start();
    let mix = MIX.iter().flat_map(|&(key, model, times)| iter::repeat_n((key, model), times)).collect();
    let cluster = Cluster::start(&config(&vendor.url(), &link.url()), &valkey.authority_file(), mix);
    let billed = async |calls| eventually(async || vendor.calls() >= calls).await;
    let stores_up = async || eventually(async || !cluster.stores_up().await.contains(&false)).await;
    stores_up().await;
    let start = Instant::now();

    cluster.call_until(&vendor, 1500).await;
    expect_recorded(&cluster, &vendor, &[]).await;
    assert_eq!(valkey.command("SAVE"), "+OK");

    // The server is killed when every client has a call in flight, so that it is known which calls those are.
    vendor.books().hold_from = Some(4000);
    let kill = async {
        eventually(async || vendor.books().held.len() == CLIENTS).await;
        let in_flight: Vec<_> = vendor.books().held.iter().map(|(item, _)| item.clone()).collect();
        expect_recorded(&cluster, &vendor, &in_flight).await;
        // A machine that stalls for a second makes an outage of its own.
        if !cluster.logs().contains("limits are local") {
            check_exact_limits(&vendor.books().bill, &in_flight);
        }
        cluster.kill(VICTIM);
        vendor.release();
        Vec::from_iter(in_flight.into_iter().filter(|item| item.server == VICTIM))
    };
    let ((), lost) = join!(cluster.call_until(&vendor, 4500), kill);

    let crash = async {
        billed(5000).await;
        valkey.kill();
    };
    join!(cluster.call_until(&vendor, 6000), crash);
    cluster.call_until(&vendor, 7000).await;
    assert_eq!(cluster.stores_up().await, [false, false]);

    let restart = async {
        billed(7300).await;
        block_in_place(|| valkey.restart());
    };
    join!(cluster.call_until(&vendor, 8500), restart);
    stores_up().await;
    cluster.call_until(&vendor, 10_000).await;

    expect_recorded(&cluster, &vendor, &lost).await;
    let bill = vendor.books().bill.clone();
    check_bounds(&bill, &lost);
    let logs = cluster.logs();
    assert!(logs.contains("has lost data") && !logs.contains("canary"));
    println!(
        "{} calls in {:.0?}, {} billed and {} lost with the server; millionths of a dollar: {:?}",
        cluster.sent.load(SeqCst),
        start.elapsed(),
        bill.len(),
        lost.len(),
        by_key(&bill, &[]),
    );
}

/// While Valkey is up, no limit is passed at all.
fn check_exact_limits(bill: &[Item], in_flight: &[Item]) {
    assert!(by_key(bill, &[])["early"] <= EARLY_BUDGET);
    assert!(in_flight.iter().filter(|item| item.key == "narrow").count() <= PLACES);
    for key in ["slow", "scarce"] {
        assert!(busiest_minute(bill, key) <= REQUESTS_PER_MINUTE, "{key}");
    }
}

fn check_bounds(bill: &[Item], lost: &[Item]) {
    // A client calls each other server at most once between two calls of one, which bounds what that has not heard of.
    let slack = ((SERVERS * CLIENTS + SERVERS) as u64) * MAX_COST;
    let spent = by_key(bill, lost);
    for (key, budget) in [("early", EARLY_BUDGET), ("late", LATE_BUDGET)] {
        assert!((budget - slack..=budget + slack).contains(&spent[key]), "{key} spent {} of {budget}", spent[key]);
    }
    for key in ["slow", "scarce"] {
        let most = busiest_minute(bill, key);
        assert!((1..=2 * REQUESTS_PER_MINUTE).contains(&most), "{key} made {most} calls in a minute");
    }
}

/// Waits until the store has the vendor's bill to the last millionth of a dollar, but for some calls.
async fn expect_recorded(cluster: &Cluster, vendor: &Vendor, missing: &[Item]) {
    let expected = by_key(&vendor.books().bill, missing);
    let start = Instant::now();
    loop {
        let recorded = cluster.recorded().await;
        if recorded == expected || start.elapsed() > Duration::from_secs(60) {
            return assert_eq!(recorded, expected);
        }
        sleep(Duration::from_millis(100)).await;
    }
}

fn by_key(bill: &[Item], without: &[Item]) -> BTreeMap<String, u64> {
    let sum = |items: &[Item], key: &str| items.iter().filter(|it| it.key == key).map(|it| it.micros).sum::<u64>();
    MIX.iter().map(|&(key, ..)| (key.to_owned(), sum(bill, key) - sum(without, key))).collect()
}

fn busiest_minute(bill: &[Item], key: &str) -> usize {
    let times: Vec<_> = bill.iter().filter(|item| item.key == key).map(|item| item.time).collect();
    let from = |first: usize| times[first..].partition_point(|&time| time < times[first] + MINUTE);
    (0..times.len()).map(from).max().unwrap_or(0)
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < Duration::from_secs(600), "it never came to hold");
        sleep(Duration::from_millis(10)).await;
    }
}
