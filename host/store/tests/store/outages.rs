//! Replicas whose Valkey is down, hangs, or comes back with less than it had.

use tolmach_mock::valkey::Fault;

use super::*;

#[tokio::test]
#[ignore = "needs Valkey"]
async fn while_it_is_down_each_replica_takes_its_share_and_spend_is_written_once_after() {
    let mut valkey = Valkey::start();
    let (stores, links) = replicas::<3>(&valkey).await;
    assert_eq!(spend(&stores[0], with_budget(100.0), 40).await, 40);
    catch_up(&stores).await;
    valkey.command("SAVE");
    valkey.kill();
    for store in &stores {
        assert_eq!(spend(store, with_budget(100.0), 50).await, 20);
        assert_eq!(spend(store, Call { key: "rate", ..with_rate(30) }, 50).await, 10);
        assert_eq!((store.health().is_up(), store.health().unwritten_usd), (false, 30.0));
    }
    valkey.restart();
    catch_up(&stores).await;
    assert_eq!(recorded(&location(&links[0])).await, 130.0);
    assert_eq!(refusal(&stores[1], with_budget(100.0)).await, Limit::Budget);
    assert_eq!(spend(&stores[2], Call { key: "rate", ..with_rate(35) }, 50).await, 5);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_server_starts_without_it() {
    let mut valkey = Valkey::start();
    let link = valkey.link();
    valkey.kill();
    let store = Store::open(&location(&link)).await.unwrap();
    assert_eq!(spend(&store, with_budget(3.0), 5).await, 3);
    assert!(!store.health().problem.unwrap().contains("canary"));
    valkey.restart();
    eventually(async || recorded(&location(&link)).await == 3.0).await;
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn writes_that_time_out_but_are_applied_inflate_no_counter() {
    let valkey = Valkey::start();
    let (stores, links) = replicas::<2>(&valkey).await;
    let [a, b] = &stores;
    let limits = Limits { requests_per_minute: Some(20), concurrent: Some(2), ..with_budget(20.0).limits };
    for round in 1..=3 {
        let permit = a.admit(call(limits)).await.unwrap();
        links[0].fail(Fault::LoseReplies);
        permit.settle([charge(1.0)]);
        // This call waits for the timeout. After it, none waits.
        assert_eq!(spend(a, call(limits), 1).await, 1);
        assert_eq!(futures_util::FutureExt::now_or_never(spend(a, call(limits), 1)), Some(1));
        assert!(recorded(&location(&links[1])).await > f64::from(3 * round - 3), "the write was applied");
        links[0].mend();
        catch_up(&stores).await;
        assert_eq!(recorded(&location(&links[1])).await, f64::from(3 * round));
    }
    let both_places = [b.admit(call(limits)).await.unwrap(), b.admit(call(limits)).await.unwrap()];
    both_places.into_iter().for_each(|permit| permit.settle([charge(1.0)]));
    assert_eq!(spend(b, call(limits), 20).await, 9);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_request_that_arrives_after_its_successor_changes_nothing() {
    let valkey = Valkey::start();
    let (stores, links) = replicas::<2>(&valkey).await;
    links[0].fail(Fault::Delay("ceiling"));
    assert_eq!(spend(&stores[0], with_places(1), 1).await, 1);
    catch_up(&stores).await;
    links[0].mend();
    let stats = || redis::Client::open(links[1].url())?.get_connection();
    let errors = || redis::cmd("INFO").arg("errorstats").query::<String>(&mut stats().unwrap()).unwrap();
    eventually(async || errors().contains("errorstat_LATE")).await;
    assert_eq!(spend(&stores[1], with_places(1), 1).await, 1);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn no_cap_is_passed_after_a_restart_from_an_old_snapshot_or_from_nothing() {
    for has_snapshot in [true, false] {
        let mut valkey = Valkey::start();
        let (stores, links) = replicas::<3>(&valkey).await;
        let rated = Call { key: "rate", ..with_rate(6) };
        spend(&stores[0], with_budget(30.0), 5).await;
        catch_up(&stores).await;
        if has_snapshot {
            valkey.command("SAVE");
        }
        assert_eq!(spend(&stores[2], with_budget(30.0), 50).await, 25);
        for store in &stores[..2] {
            assert_eq!(spend(store, rated, 3).await, 3);
        }
        catch_up(&stores).await;

        // The replica that spent most never comes back.
        links[2].fail(Fault::Cut);
        valkey.restart();
        let living = &stores[..2];
        let try_to_spend = async || {
            for store in living {
                assert_eq!(spend(store, with_budget(30.0), 1).await + spend(store, rated, 1).await, 0);
            }
        };
        eventually(async || {
            try_to_spend().await;
            living.iter().all(|store| store.health().is_up())
        })
        .await;
        try_to_spend().await;
        assert_eq!(recorded(&location(&links[0])).await, 36.0);
        let newcomer = Store::open(&location(&links[0])).await.unwrap();
        assert_eq!(refusal(&newcomer, with_budget(30.0)).await, Limit::Budget);
    }
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_snapshot_does_not_bring_back_a_call_that_has_ended() {
    let mut valkey = Valkey::start();
    let (stores, _links) = replicas::<2>(&valkey).await;
    let permit = stores[0].admit(with_places(1)).await.unwrap();
    valkey.command("SAVE");
    drop(permit);
    // By then the replica has forgotten the idle key.
    tokio::time::sleep(Duration::from_secs(1)).await;
    valkey.restart();
    catch_up(&stores).await;
    assert_eq!(spend(&stores[1], with_places(1), 1).await, 1);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn the_first_replica_to_return_does_not_spend_what_another_spent_in_the_outage() {
    let valkey = Valkey::start();
    let (stores, links) = replicas::<2>(&valkey).await;
    links.iter().for_each(|link| link.fail(Fault::Cut));
    for store in &stores {
        assert_eq!(spend(store, with_budget(20.0), 20).await, 10);
    }
    links[0].mend();
    eventually(async || stores[0].flush().await.is_ok()).await;
    assert_eq!(spend(&stores[0], with_budget(20.0), 20).await, 0);
    links[1].mend();
    catch_up(&stores).await;
    assert_eq!(spend(&stores[0], with_budget(25.0), 20).await, 5);
}
