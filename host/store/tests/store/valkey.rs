//! Replicas that share a Valkey which is up.

use futures_util::future::join_all;
use tolmach_mock::valkey::Fault;

use super::*;

#[tokio::test]
#[ignore = "needs Valkey"]
async fn calls_that_come_at_once_to_three_replicas_share_each_limit_exactly() {
    let valkey = Valkey::start();
    let (stores, _links) = replicas::<3>(&valkey).await;
    let tokens = call(Limits { tokens_per_minute: Some(200), ..Limits::default() });
    for (key, call) in [("a", with_rate(20)), ("b", tokens), ("c", with_places(20)), ("d", with_budget(20.0))] {
        let calls = stores.iter().cycle().take(300).map(|store| store.admit(Call { key, ..call }));
        assert_eq!(join_all(calls).await.iter().flatten().count(), 20, "{call:?}");
    }
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn one_replica_may_use_a_whole_limit_and_frees_it_for_the_others() {
    let valkey = Valkey::start();
    let (stores, _links) = replicas::<2>(&valkey).await;
    let [a, b] = &stores;
    assert_eq!(spend(a, with_rate(10), 20).await, 10);
    assert_eq!(refusal(b, with_rate(10)).await, Limit::Requests);
    let permit = a.admit(with_places(1)).await.unwrap();
    assert_eq!(refusal(b, with_places(1)).await, Limit::Concurrent);
    drop(permit);
    catch_up(&stores).await;
    assert_eq!(spend(b, with_places(1), 1).await, 1);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_dead_replicas_reservation_expires_and_a_long_calls_does_not() {
    let valkey = Valkey::start();
    let ([slow, dead, other], links) = replicas(&valkey).await;
    let _long = slow.admit(with_budget(2.0)).await.unwrap();
    let _lost = dead.admit(with_budget(2.0)).await.unwrap();
    links[1].fail(Fault::Cut);
    assert_eq!(refusal(&other, with_budget(2.0)).await, Limit::Reserved);
    eventually(async || spend(&other, with_budget(2.0), 1).await == 1).await;
    assert_eq!(refusal(&other, with_budget(2.0)).await, Limit::Reserved);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_wrong_or_missing_password_and_an_unknown_certificate_are_refused_at_the_start() {
    let (plain, secure) = (Valkey::start(), Valkey::start_tls());
    let (plain_link, secure_link) = (plain.link(), secure.link());
    let url = plain_link.url();
    let cases = [
        (url.replace("xQ@", "xR@"), "refuses the user or the password"),
        (format!("redis://{}", url.rsplit('@').next().unwrap()), "needs a password"),
        (secure_link.url(), "certificate"),
    ];
    for (url, cause) in cases {
        let error = Store::open(&url.parse().unwrap()).await.unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains(cause) && !shown.contains("canary"), "{shown}");
    }
}
