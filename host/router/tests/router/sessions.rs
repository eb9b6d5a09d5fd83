//! Sticky sessions.

use tokio::time::advance;
use tolmach_core::{Answer, CallOptions, ErrorCode, Result};
use tolmach_router::Router;

use crate::fake::*;

async fn in_session(router: &Router, key: impl ToString) -> Result<Answer> {
    call(router, CallOptions { session: Some(key.to_string()), ..CallOptions::default() }).answer().await
}

async fn homes(router: &Router) -> Vec<String> {
    let mut homes = Vec::new();
    for key in 0..600 {
        homes.push(who(in_session(router, key).await));
    }
    homes
}

#[tokio::test(start_paused = true)]
async fn replicas_agree_and_weights_hold() {
    let a = Fake::new("a").set(|s| s.weight = 4.0);
    let b = Fake::new("b");
    let c = Fake::new("c");
    let first = homes(&by("weighted", &[&a, &b, &c])).await;
    for strategy in ["weighted", "high_throughput", "cost_balanced"] {
        assert_eq!(homes(&by(strategy, &[&c, &b, &a])).await, first);
    }
    assert!((360..440).contains(&first.iter().filter(|home| *home == "a").count()));
    // Replicas of different releases must agree too.
    assert_eq!(first[..20].concat(), "abbbcaaaacaaaacaabaa");
}

#[tokio::test(start_paused = true)]
async fn a_reload_keeps_a_moved_session_while_its_route_has_the_target() {
    let a = Fake::new("a").then(fails(ErrorCode::Unavailable));
    let b = Fake::new("b");
    let c = Fake::new("c");
    let builder = builder(&[&a, &b, &c], &[]);
    let old = builder.clone().build().unwrap();
    assert_eq!(who(in_session(&old, "s").await), "b");
    let reloaded = builder.clone().build().unwrap();
    drop(old);
    assert_eq!(who(in_session(&reloaded, "s").await), "b");
    assert_eq!(who(in_session(&reloaded, "another").await), "a");

    let b = b.set(|settings| settings.enabled = false);
    let without_b = builder.routing(routing(&[&a, &b, &c], &[])).build().unwrap();
    assert_eq!(who(in_session(&without_b, "s").await), "a");
}

#[tokio::test(start_paused = true)]
async fn only_the_sessions_of_a_failed_provider_move_and_they_stay_for_an_hour() {
    let a = Fake::new("a");
    let b = Fake::new("b");
    let c = Fake::new("c");
    let router = by("weighted", &[&a, &b, &c]);
    let before = homes(&router).await;
    b.always(fails(ErrorCode::Unavailable));
    let after = homes(&router).await;
    assert!(before.iter().zip(&after).all(|(before, after)| (before == "b") == (before != after)));
    assert_eq!(after, homes(&by("weighted", &[&a, &c])).await);

    b.always(answers_after(0.0));
    advance(seconds(3599.0)).await;
    assert_eq!(homes(&router).await, after);
    advance(seconds(1.0)).await;
    assert_eq!(homes(&router).await, before);
}

#[tokio::test(start_paused = true)]
async fn a_failure_in_mid_answer_moves_that_session_alone() {
    let router = fallback(&[&Fake::new("a").then(is_cut()), &Fake::new("b")]);
    in_session(&router, "cut").await.unwrap_err();
    assert_eq!(trail(&in_session(&router, "cut").await), "b:ok");
    assert_eq!(trail(&in_session(&router, "other").await), "a:ok");
}

#[tokio::test(start_paused = true)]
async fn a_misfit_or_a_lost_race_moves_no_session() {
    for script in [fails(ErrorCode::Unsupported), answers_after(9.0)] {
        let router = by("latency_sensitive", &[&Fake::new("a").then(script), &Fake::new("b")]);
        assert_eq!(who(in_session(&router, "s").await), "b");
        assert_eq!(who(in_session(&router, "s").await), "a");
    }
}
