//! `latency_sensitive`.

use tokio::time::Instant;
use tolmach_core::{CallOptions, ErrorCode, text_events};
use tolmach_router::{BreakerState, RouteConfig};

use crate::fake::*;

fn taking(name: &str, time: f64) -> Fake {
    Fake::new(name).always(answers_after(time))
}

#[tokio::test(start_paused = true)]
async fn content_before_the_threshold_means_no_race() {
    let whole = text_events("a", "ok");
    let a = Fake::new("a").then(vec![(1.9, whole[..3].to_vec()), (60.0, whole[3..].to_vec())]);
    let b = Fake::new("b");
    assert_eq!(trail(&ask(&by("latency_sensitive", &[&a, &b])).await), "a:ok");
    assert_eq!(b.calls(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_first_to_give_content_wins_and_the_loser_is_dropped_at_once() {
    let slow = Fake::new("slow").then(vec![(0.0, vec![usage(7, 0)]), (9.0, text_events("slow", "late"))]);
    let quick = taking("quick", 1.0);
    let spare = Fake::new("spare");
    let start = Instant::now();
    let mut events = call(&by("latency_sensitive", &[&slow, &quick, &spare]), CallOptions::default());
    events.next().await.unwrap();
    assert_eq!((slow.open_streams(), start.elapsed(), quick.times(start)), (0, seconds(3.0), vec![2.0]));

    let answer = events.answer().await;
    assert_eq!(trail(&answer), "slow:cancelled quick:ok");
    let answer = answer.unwrap();
    assert_eq!((answer.text(), answer.attempts[0].usage.input_tokens), ("ok".into(), Some(7)));
    assert_eq!((answer.usage.input_tokens, spare.calls()), (None, 0));
}

#[tokio::test(start_paused = true)]
async fn the_first_may_still_win() {
    let route = RouteConfig { race_after: Some(0.5), ..RouteConfig::default() };
    let router = routed(&[&taking("a", 1.0), &taking("b", 1.0)], route);
    assert_eq!(trail(&ask(&router).await), "b:cancelled a:ok");
}

#[tokio::test(start_paused = true)]
async fn a_rival_that_fails_makes_way_for_the_next() {
    let b = Fake::new("b").always(fails(ErrorCode::Unavailable));
    let router = by("latency_sensitive", &[&taking("a", 9.0), &b, &taking("c", 1.0)]);
    assert_eq!(trail(&ask(&router).await), "b:unavailable a:cancelled c:ok");
}

#[tokio::test(start_paused = true)]
async fn a_rivals_refusal_does_not_end_the_call() {
    let b = Fake::new("b").always(fails(ErrorCode::InvalidRequest));
    let router = by("latency_sensitive", &[&taking("a", 9.0), &b, &Fake::new("c")]);
    assert_eq!(trail(&ask(&router).await), "b:invalid-request a:ok");
}

#[tokio::test(start_paused = true)]
async fn losing_is_no_failure_and_a_lone_provider_never_races_itself() {
    let a = taking("a", 9.0);
    let router = by("latency_sensitive", &[&a, &Fake::new("b")]);
    for _ in 0..20 {
        assert_eq!(who(ask(&router).await), "b");
    }
    assert_eq!(router.status()[0].breaker, BreakerState::Closed);
    assert_eq!(trail(&ask(&by("latency_sensitive", &[&a])).await), "a:ok");
}
