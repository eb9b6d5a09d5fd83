//! Breakers and long rests.

use futures_util::future::join_all;
use tokio::time::{Instant, advance};
use tolmach_core::{CallOptions, ErrorCode::*};
use tolmach_router::{BreakerState, RouteConfig, Router};

use crate::fake::*;

async fn ask_times(router: &Router, times: usize) {
    for _ in 0..times {
        ask(router).await.ok();
    }
}

fn state(router: &Router) -> BreakerState {
    router.status()[0].breaker
}

async fn tripped() -> (Fake, Router) {
    let a = Fake::new("a").always(fails(Unavailable));
    let router = builder(&[&a, &Fake::new("b")], &[("other", RouteConfig::new("fallback", ["a/m", "b"]))]);
    let router = router.build().unwrap();
    ask_times(&router, 15).await;
    assert_eq!((a.calls(), state(&router)), (10, BreakerState::Open));
    (a, router)
}

#[tokio::test(start_paused = true)]
async fn it_rests_on_every_route_and_then_lets_one_probe_through() {
    let (a, router) = tripped().await;
    advance(seconds(29.9)).await;
    assert_eq!(trail(&ask_for(&router, "other").await), "b:ok");

    advance(seconds(0.1)).await;
    assert_eq!(state(&router), BreakerState::HalfOpen);
    a.always(answers_after(1.0));
    let answers = join_all((0..3).map(|_| ask(&router))).await;
    assert_eq!(answers.into_iter().map(who).collect::<Vec<_>>(), ["a", "b", "b"]);
    assert_eq!((state(&router), who(ask(&router).await)), (BreakerState::Closed, "a".into()));
}

#[tokio::test(start_paused = true)]
async fn a_failed_probe_starts_another_rest() {
    let (a, router) = tripped().await;
    for probes in 1..=2 {
        advance(seconds(30.0)).await;
        ask_times(&router, 3).await;
        assert_eq!((a.calls(), state(&router)), (10 + probes, BreakerState::Open));
    }
}

#[tokio::test(start_paused = true)]
async fn an_abandoned_probe_makes_way_for_another() {
    let (a, router) = tripped().await;
    advance(seconds(30.0)).await;
    a.then(answers_after(99.0)).always(answers_after(0.0));
    tokio::time::timeout(seconds(1.0), ask(&router)).await.unwrap_err();
    assert_eq!(who(ask(&router).await), "a");
}

#[tokio::test(start_paused = true)]
async fn a_call_with_no_other_choice_probes_once_a_second() {
    let (a, router) = tripped().await;
    let error = ask_for(&router, "a").await.unwrap_err();
    assert_eq!((error.code, error.retry_after, a.calls()), (Unavailable, Some(seconds(1.0)), 10));
    a.always(answers_after(0.0));
    advance(seconds(1.0)).await;
    assert_eq!(trail(&ask_for(&router, "a").await), "a:ok");
}

#[tokio::test(start_paused = true)]
async fn it_opens_on_a_rate_within_the_window() {
    let a = Fake::new("a");
    let router = fallback(&[&a, &Fake::new("b")]);
    for _ in 0..30 {
        a.then(fails(Timeout));
        ask_times(&router, 3).await;
    }
    assert_eq!(state(&router), BreakerState::Closed, "a third is under the rate");

    a.always(fails(AdapterCrashed));
    for _ in 0..3 {
        advance(seconds(60.0)).await;
        ask_times(&router, 9).await;
    }
    assert_eq!(state(&router), BreakerState::Closed, "old failures are forgotten");
    ask_times(&router, 1).await;
    assert_eq!(state(&router), BreakerState::Open, "and so are old answers");
}

#[tokio::test(start_paused = true)]
async fn quick_failures_are_weighed_against_answers_still_on_their_way() {
    let a = Fake::new("a");
    (0..100).for_each(|call| drop(a.then(if call % 4 == 0 { fails(Unavailable) } else { answers_after(5.0) })));
    let router = fallback(&[&a, &Fake::new("b")]);
    join_all((0..100).map(|_| ask(&router))).await;
    assert_eq!((a.calls(), state(&router)), (100, BreakerState::Closed));
}

#[tokio::test(start_paused = true)]
async fn failures_in_mid_answer_count() {
    let router = fallback(&[&Fake::new("a").always(is_cut()), &Fake::new("b")]);
    ask_times(&router, 10).await;
    assert_eq!(trail(&ask(&router).await), "b:ok");
}

#[tokio::test(start_paused = true)]
async fn the_callers_mistakes_count_neither_way() {
    let a = Fake::new("a");
    let router = fallback(&[&a, &Fake::new("b")]);
    for code in [InvalidRequest, ContentFilter, ContextLength, Unsupported, Cancelled] {
        a.always(fails(code));
        ask_times(&router, 20).await;
    }
    a.always(vec![(0.01, fails(Timeout).remove(0).1)]);
    for _ in 0..20 {
        let hurried = CallOptions { deadline: Some(Instant::now() + seconds(0.01)), ..CallOptions::default() };
        assert_eq!(trail(&call(&router, hurried).answer().await), "a:timeout");
    }
    assert_eq!(state(&router), BreakerState::Closed);
    ask_times(&router, 10).await;
    assert_eq!(state(&router), BreakerState::Open);
}

#[tokio::test(start_paused = true)]
async fn a_bad_key_or_an_empty_purse_means_a_long_rest() {
    for code in [Auth, Quota] {
        let router = fallback(&[&Fake::new("a").then(fails(code)), &Fake::new("b")]);
        ask_times(&router, 1).await;
        advance(seconds(299.0)).await;
        assert_eq!((trail(&ask(&router).await), state(&router)), ("b:ok".into(), BreakerState::Open));
        advance(seconds(1.0)).await;
        assert_eq!(trail(&ask(&router).await), "a:ok");
    }
}

#[tokio::test(start_paused = true)]
async fn a_missing_model_rests_alone() {
    let router =
        routed(&[&Fake::new("a").then(fails(ModelNotFound))], RouteConfig::new("fallback", ["a/old", "a/new"]));
    assert_eq!(trail(&ask(&router).await), "a:model-not-found a:ok");
    let attempts = ask(&router).await.unwrap().attempts;
    assert_eq!((attempts.len(), attempts[0].model.as_deref()), (1, Some("new")));
    assert_eq!(state(&router), BreakerState::Closed);
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_names_is_bounded_and_displaces_no_breaker_or_long_wait() {
    let (a, router) = tripped().await;
    a.then(asks_to_wait(RateLimit, 3000.0)).always(asks_to_wait(RateLimit, 100.0));
    for name in 0..3000 {
        ask_for(&router, &format!("a/{name}{}", "x".repeat(name))).await.unwrap_err();
    }
    let models = router.status().remove(0).models;
    assert_eq!((state(&router), models.len(), models[0].wait), (BreakerState::Open, 513, Some(seconds(3000.0))));
    assert!(models.iter().all(|model| model.name.len() <= 512));
}

#[tokio::test(start_paused = true)]
async fn one_failure_never_locks_out_a_lone_provider() {
    for &code in tolmach_core::ErrorCode::ALL {
        let router = fallback(&[&Fake::new("a").set(|s| s.max_retries = 0).then(fails(code))]);
        let start = Instant::now();
        assert_eq!(ask(&router).await.unwrap_err().code, code);
        assert_eq!((trail(&ask(&router).await), state(&router)), ("a:ok".into(), BreakerState::Closed));
        assert!(start.elapsed() < seconds(1.0));
    }
}
