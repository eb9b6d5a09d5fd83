//! What holds of both stores.

use std::{
    env, fs, io,
    process::{Command, Stdio},
};

use futures_util::FutureExt;
use tempfile::TempDir;
use tolmach_store::UsageRow;

use super::*;

enum Site {
    Folder(TempDir),
    Valkey(Valkey, Link),
}

impl Site {
    fn address(&self) -> String {
        match self {
            Self::Folder(folder) => folder.path().join("state").display().to_string(),
            Self::Valkey(_, link) => link.url(),
        }
    }

    fn location(&self) -> Location {
        self.address().parse().unwrap()
    }

    async fn open(&self) -> Store {
        Store::open(&self.location()).await.unwrap()
    }
}

macro_rules! for_both {
    ($($test:ident,)*) => {
        mod embedded {
            use super::*;
            $(#[tokio::test]
            async fn $test() {
                super::$test(&Site::Folder(TempDir::new().unwrap())).await;
            })*
        }
        mod valkey {
            use super::*;
            $(#[tokio::test]
            #[ignore = "needs Valkey"]
            async fn $test() {
                let valkey = Valkey::start();
                let link = valkey.link();
                super::$test(&Site::Valkey(valkey, link)).await;
            })*
        }
    };
}

for_both! {
    usage_is_kept_by_day_key_and_model,
    each_rate_refuses_by_name_and_a_refusal_costs_nothing,
    a_budget_counts_reservations_until_they_are_settled,
    a_call_may_reserve_more_than_has_to_fit,
    a_call_that_is_dropped_holds_nothing,
    spend_is_not_multiplied_by_the_number_of_servers,
    spend_outlasts_a_killed_process,
    data_that_is_lost_is_written_again,
    absurd_names_and_numbers_are_bounded,
    a_newer_format_is_refused_and_left_alone,
}

async fn usage_is_kept_by_day_key_and_model(site: &Site) {
    assert_eq!(read_usage(&site.location(), ANY_DAY).await.unwrap(), []);
    let store = site.open().await;
    let odd = "b \"é\"\0|\n'); --";
    for key in ["a", odd, "a"] {
        let permit = store.admit(Call { key, ..Call::default() }).await.unwrap();
        permit.settle([charge(0.1), Charge { model: odd, ..charge(0.2) }]);
    }
    let row = |key: &str, model: &str, calls: u64, usd| UsageRow {
        day: today(),
        key: key.into(),
        model: model.into(),
        requests: calls,
        input_tokens: 6 * calls,
        cached_tokens: 2 * calls,
        output_tokens: 4 * calls,
        usd,
    };
    let rows = [row("a", odd, 2, 0.4), row("a", "p/m", 2, 0.2), row(odd, odd, 1, 0.2), row(odd, "p/m", 1, 0.1)];
    assert_eq!(store.usage(ANY_DAY).await.unwrap(), rows);
    store.flush().await.unwrap();
    assert_eq!(store.health().unwritten_usd, 0.0);
    assert_eq!(read_usage(&site.location(), today()..=today()).await.unwrap(), rows);
    assert_eq!(store.usage(Date::ZERO..=today().yesterday().unwrap()).await.unwrap(), []);
}

async fn each_rate_refuses_by_name_and_a_refusal_costs_nothing(site: &Site) {
    let store = site.open().await;
    assert_eq!(spend(&store, with_rate(3), 10).await, 3);
    let refused = store.admit(with_rate(3)).await.unwrap_err();
    assert_eq!(refused.limit, Limit::Requests);
    assert!((1..=60).contains(&refused.retry_after.as_secs()));
    assert_eq!(spend(&store, with_rate(4), 10).await, 1);

    let tokens = Call { key: "tokens", ..call(Limits { tokens_per_minute: Some(25), ..Limits::default() }) };
    let large = store.admit(Call { estimate: Estimate { tokens: 99, usd: 0.0 }, ..tokens }).await.unwrap();
    assert_eq!(refusal(&store, tokens).await, Limit::Tokens);
    large.settle([charge(0.0)]);
    assert_eq!(spend(&store, tokens, 5).await, 1);

    let only = store.admit(with_places(1)).await.unwrap();
    assert_eq!(refusal(&store, with_places(1)).await, Limit::Concurrent);
    drop(only);
    assert_eq!(spend(&store, with_places(1), 5).await, 5);
}

async fn a_budget_counts_reservations_until_they_are_settled(site: &Site) {
    let store = site.open().await;
    let first = store.admit(with_budget(2.0)).await.unwrap();
    let second = store.admit(with_budget(2.0)).await.unwrap();
    assert_eq!(refusal(&store, with_budget(2.0)).await, Limit::Reserved);
    first.settle([charge(0.25)]);
    second.settle([charge(0.25), charge(0.5)]);
    assert_eq!(spend(&store, with_budget(2.0), 5).await, 1);
    assert_eq!(refusal(&store, with_budget(2.0)).await, Limit::Budget);
    assert_eq!(refusal(&store, Call { estimate: Estimate::default(), ..with_budget(2.0) }).await, Limit::Budget);

    let budget = Budget { usd: None, tokens: Some(65), per: Period::Day };
    let in_tokens = call(Limits { budget: Some(budget), ..Limits::default() });
    assert_eq!(spend(&store, in_tokens, 5).await, 2);
    assert!(store.admit(in_tokens).await.unwrap_err().retry_after <= Duration::from_secs(86_400));
}

async fn a_call_may_reserve_more_than_has_to_fit(site: &Site) {
    let store = site.open().await;
    let open_ended = Call { reserve: Estimate { tokens: u64::MAX, usd: 1e30 }, ..with_budget(5.0) };
    let permit = store.admit(open_ended).await.unwrap();
    assert_eq!(refusal(&store, with_budget(5.0)).await, Limit::Reserved);
    permit.settle([charge(1.0)]);
    assert_eq!(spend(&store, open_ended, 9).await, 4);
}

async fn a_call_that_is_dropped_holds_nothing(site: &Site) {
    let store = site.open().await;
    let call = call(Limits { concurrent: Some(1), ..with_budget(1.0).limits });
    for _ in 0..20 {
        drop(store.admit(call).now_or_never());
    }
    catch_up(std::slice::from_ref(&store)).await;
    assert_eq!(spend(&store, call, 2).await, 1);
}

async fn spend_is_not_multiplied_by_the_number_of_servers(site: &Site) {
    let stores = futures_util::future::join_all([site.open(), site.open(), site.open()]).await;
    for _ in 0..10 {
        futures_util::future::join_all(stores.iter().map(|store| spend(store, with_budget(1000.0), 10))).await;
        catch_up(&stores).await;
    }
    assert_eq!(recorded(&site.location()).await, 300.0);
    for store in stores.iter().chain([&site.open().await]) {
        assert_eq!(store.usage(ANY_DAY).await.unwrap()[0].requests, 300);
        assert_eq!(refusal(store, with_budget(300.0)).await, Limit::Budget);
        assert!(store.admit(with_budget(301.0)).await.is_ok());
        store.flush().await.unwrap();
    }
}

/// The process that the next test kills. It never flushes, and waits until its parent has gone.
#[tokio::test]
#[ignore = "a part of another test"]
async fn spender() {
    let Ok(address) = env::var("SPEND_AT") else { return };
    let store = Store::open(&address.parse().unwrap()).await.unwrap();
    assert_eq!(spend(&store, with_budget(50.0), 50).await, 50);
    io::read_to_string(io::stdin()).unwrap();
}

async fn spend_outlasts_a_killed_process(site: &Site) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "both::spender"]).env("SPEND_AT", site.address());
    let mut spender = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    eventually(async || recorded(&site.location()).await == 50.0).await;
    spender.kill().unwrap();
    spender.wait().unwrap();
    assert_eq!(spend(&site.open().await, with_budget(52.0), 5).await, 2);
}

async fn data_that_is_lost_is_written_again(site: &Site) {
    let ended = site.open().await;
    // They take several exchanges.
    for key in 0..1200 {
        spend(&ended, Call { key: &key.to_string(), ..Call::default() }, 1).await;
    }
    spend(&ended, with_budget(5.0), 5).await;
    ended.flush().await.unwrap();
    drop(ended);

    let store = site.open().await;
    match site {
        Site::Folder(folder) => fs::rename(site.address(), folder.path().join("gone")).unwrap(),
        Site::Valkey(valkey, _) => assert_eq!(valkey.command("FLUSHALL"), "+OK"),
    }
    assert_eq!(refusal(&store, with_budget(5.0)).await, Limit::Budget);
    eventually(async || store.flush().await.is_ok()).await;
    assert_eq!(recorded(&site.location()).await, 1205.0);
    assert_eq!(refusal(&site.open().await, with_budget(5.0)).await, Limit::Budget);
}

async fn absurd_names_and_numbers_are_bounded(site: &Site) {
    let store = site.open().await;
    for number in 0..300 {
        let model = format!("{number:03}{}", "é".repeat(1000));
        store.admit(Call::default()).await.unwrap().settle([Charge { model: &model, ..charge(1.0) }]);
    }
    store.admit(Call::default()).await.unwrap().settle([charge(-5.0), charge(f64::NAN)]);
    store.flush().await.unwrap();
    let rows = read_usage(&site.location(), ANY_DAY).await.unwrap();
    assert_eq!((rows.len(), rows[0].model.as_str(), rows[0].usd), (257, "(other)", 44.0));
    assert!(rows.iter().all(|row| row.model.len() <= 256));

    let vast = Charge { input_tokens: u64::MAX, output_tokens: u64::MAX, ..charge(f64::INFINITY) };
    store.admit(with_rate(9)).await.unwrap().settle([vast; 2000]);
    assert_eq!(refusal(&store, with_budget(1e6)).await, Limit::Budget);
    assert_eq!(spend(&store, with_rate(9), 1).await, 1);
    store.flush().await.unwrap();
}

async fn a_newer_format_is_refused_and_left_alone(site: &Site) {
    let running = site.open().await;
    spend(&running, with_budget(9.0), 1).await;
    running.flush().await.unwrap();
    let set_format = |format: u32| match site {
        Site::Folder(_) => {
            let file = rusqlite::Connection::open(site.address() + "/usage.sqlite").unwrap();
            file.pragma_update(None, "user_version", format).unwrap();
        }
        Site::Valkey(valkey, _) => drop(valkey.command(&format!("HSET {{tolmach}}:state format {format}"))),
    };
    set_format(2);
    assert_eq!(spend(&running, with_budget(9.0), 1).await, 1);
    let errors = [
        running.flush().await.unwrap_err(),
        Store::open(&site.location()).await.unwrap_err(),
        read_usage(&site.location(), ANY_DAY).await.unwrap_err(),
    ];
    for error in errors {
        assert!(error.to_string().ends_with("it has format 2, which needs a newer tolmach"), "{error}");
    }
    assert_eq!(running.health().unwritten_usd, 1.0);
    set_format(1);
    eventually(async || recorded(&site.location()).await == 2.0).await;
}
