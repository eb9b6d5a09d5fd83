//! Routers that share providers' rates, vendors' waits and sessions through Valkey.

use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use futures_util::{StreamExt, future::join_all, stream};
use tolmach_core::{
    CallOptions, Error, ErrorCode, Event, EventStream, FnProvider, Job, Provider, Request, Result, text_events,
};
use tolmach_router::{ProviderRouting, RateConfig, RouteConfig, Router, Routing};

use super::*;

/// A replica whose default route has the providers `a` and `b`, with the same limits.
struct Replica {
    store: Store,
    router: Router,
}

impl Replica {
    fn new(store: &Store, rate: RateConfig, route: RouteConfig, a: &Arc<dyn Provider>) -> Self {
        let settings = ProviderRouting { rate, max_retries: 0, ..ProviderRouting::default() };
        let providers = vec![("a".into(), settings.clone()), ("b".into(), settings)];
        let builder = Router::builder(Routing { providers, routes: vec![("default".into(), route)] });
        let builder = builder.provider("a", a.clone()).provider("b", provider(answer)).identity("a", "private");
        Self { store: store.clone(), router: builder.peers(store.peers()).build().unwrap() }
    }

    /// Makes a call as the server does, and says which provider answered.
    async fn ask(&self, model: &str, session: Option<&str>) -> Result<String> {
        let mut permit = self.store.admit(Call { model: Some(model), ..with_budget(1e6) }).await.unwrap();
        let permits = permit.take_provider_permits().map(|permits| permits as _);
        let options = CallOptions { permits, session: session.map(Into::into), ..CallOptions::default() };
        let answer = self.router.call(Job::Text(Request::prompt("Hi").model(model)), options).answer().await;
        permit.settle([charge(1.0)]);
        Ok(answer?.attempts.pop().unwrap().provider)
    }
}

fn provider(call: impl Fn() -> EventStream + Send + Sync + 'static) -> Arc<dyn Provider> {
    Arc::new(FnProvider::new("p", move |_, _| call()))
}

fn events() -> Vec<Event> {
    text_events("m", "Hello")
}

fn answer() -> EventStream {
    events().into()
}

/// A provider that fails so once, and then answers.
fn failing_once(error: Error) -> Arc<dyn Provider> {
    let has_failed = AtomicBool::new(false);
    provider(move || if has_failed.swap(true, SeqCst) { answer() } else { error.clone().into() })
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_providers_rate_is_shared_and_its_fallback_is_charged_only_for_what_it_gets() {
    let valkey = Valkey::start();
    let (stores, links) = replicas::<3>(&valkey).await;
    let rate = RateConfig { requests_per_minute: Some(5), queue: 0, ..RateConfig::default() };
    let all = stores.each_ref().map(|store| Replica::new(store, rate, RouteConfig::default(), &provider(answer)));
    let mut answers = String::new();
    for replica in all.iter().cycle().take(12) {
        answers += &replica.ask("default", None).await.unwrap_or("-".into());
        catch_up(&stores).await;
    }
    assert_eq!(answers, "aaaaabbbbb--");
    assert_eq!(links[0].count("private"), 0);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn queues_at_three_replicas_share_a_providers_places() {
    let valkey = Valkey::start();
    let (stores, _links) = replicas::<3>(&valkey).await;
    let (open, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let a = provider(move || {
        let open = open.clone();
        seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        EventStream::from_batches(stream::once(async move {
            tokio::time::sleep(Duration::from_millis(20)).await;
            open.fetch_sub(1, SeqCst);
            events()
        }))
    });
    let rate = RateConfig { concurrent: Some(2), ..RateConfig::default() };
    let all = stores.each_ref().map(|store| Replica::new(store, rate, RouteConfig::default(), &a));
    let answers = join_all(all.iter().cycle().take(30).map(|replica| replica.ask("a", None))).await;
    assert!(answers.iter().all(Result::is_ok));
    assert_eq!(most.load(SeqCst), 2);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_call_waits_for_one_round_trip_and_its_tokens_for_none() {
    let valkey = Valkey::start();
    let ([store], [link]) = replicas(&valkey).await;
    let long = provider(|| {
        let mut events = events();
        let text = events.iter().position(|event| matches!(event, Event::Text { .. })).unwrap();
        events.splice(text..text, vec![events[text].clone(); 500]);
        EventStream::from_batches(stream::iter(events).map(|event| vec![event]))
    });
    let rate =
        RateConfig { requests_per_minute: Some(99), tokens_per_minute: Some(9999), concurrent: Some(9), queue: 9 };
    let route = RouteConfig { strategy: "weighted".into(), ..RouteConfig::default() };
    let replica = Replica::new(&store, rate, route, &long);
    let (start, before) = (Instant::now(), link.count("EVALSHA"));
    for number in 0..40 {
        replica.ask("default", Some(&number.to_string())).await.unwrap();
    }
    assert_eq!(link.count(r#""calls":[["#), 40);
    // Nothing waits for the others: one that gives back permits, one that settles, and four a second.
    assert!(link.count("EVALSHA") - before <= 3 * 40 + 2 + start.elapsed().as_millis() as usize / 250);
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_provider_with_shared_limits_can_still_join_a_race() {
    let valkey = Valkey::start();
    let ([store], _links) = replicas(&valkey).await;
    let silent = provider(|| EventStream::from_batches(stream::once(pending())));
    let rate = RateConfig { concurrent: Some(1), ..RateConfig::default() };
    let route = RouteConfig { race_after: Some(0.01), ..RouteConfig::default() };
    assert_eq!(Replica::new(&store, rate, route, &silent).ask("default", None).await.unwrap(), "b");
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_vendors_wait_reaches_the_other_replicas_and_one_that_starts_later() {
    let valkey = Valkey::start();
    let (stores, _links) = replicas::<3>(&valkey).await;
    let a = failing_once(Error::new(ErrorCode::RateLimit, "slow down").with_retry_after(Duration::from_secs(600)));
    let start = |store| Replica::new(store, RateConfig::default(), RouteConfig::default(), &a);
    let (first, second) = (start(&stores[0]), start(&stores[1]));
    assert_eq!(first.ask("default", None).await.unwrap(), "b");
    stores[0].flush().await.unwrap();
    assert_eq!(second.ask("default", None).await.unwrap(), "b");

    catch_up(&stores).await;
    let error = start(&stores[2]).ask("a", None).await.unwrap_err();
    assert!((500..=600).contains(&error.retry_after.unwrap().as_secs()));
}

#[tokio::test]
#[ignore = "needs Valkey"]
async fn a_session_that_has_moved_stays_moved_at_every_replica() {
    let valkey = Valkey::start();
    let (stores, _links) = replicas::<2>(&valkey).await;
    let a = failing_once(Error::new(ErrorCode::Unavailable, "down"));
    let [first, second] =
        stores.each_ref().map(|it| Replica::new(it, RateConfig::default(), RouteConfig::default(), &a));
    assert_eq!(first.ask("default", Some("moved")).await.unwrap(), "b");
    stores[0].flush().await.unwrap();
    assert_eq!(second.ask("default", Some("moved")).await.unwrap(), "b");
    assert_eq!(second.ask("default", Some("another")).await.unwrap(), "a");
}
