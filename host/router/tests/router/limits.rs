//! Limits on requests, tokens and open calls, and the queue.

use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout};
use tolmach_core::{CallOptions, CancellationToken, ErrorCode, Job, Provider, Request, text_events};

use crate::fake::*;

fn one_at_a_time(name: &str, queue: u32) -> Fake {
    Fake::new(name).always(answers_after(10.0)).set(|s| {
        s.rate.concurrent = Some(1);
        s.rate.queue = queue;
    })
}

#[tokio::test(start_paused = true)]
async fn no_minute_holds_more_requests_than_the_limit() {
    let a = Fake::new("a").set(|s| s.rate.requests_per_minute = Some(2));
    let start = Instant::now();
    let router = fallback(&[&a]);
    ask(&router).await.unwrap();
    sleep(seconds(50.0)).await;
    assert!(join_all((0..4).map(|_| ask(&router))).await.iter().all(Result::is_ok));
    assert_eq!(a.times(start), [0.0, 50.0, 60.0, 110.0, 120.0]);
}

#[tokio::test(start_paused = true)]
async fn tokens_count_as_a_guess_and_then_as_they_were_used() {
    let using = |input, output| vec![(1.0, [vec![usage(input, output)], text_events("a", "ok")].concat())];
    let a = Fake::new("a").set(|s| s.rate.tokens_per_minute = Some(1000)).then(using(100, 0)).then(using(600, 300));
    let router = fallback(&[&a]);
    let start = Instant::now();
    let of_tokens = |tokens: usize| router.generate(Request::prompt("word".repeat(tokens))).answer();
    assert!(join_all([600, 600].map(of_tokens)).await.iter().all(Result::is_ok));
    of_tokens(50).await.unwrap();
    // A request that is over the limit by itself has a minute of its own.
    of_tokens(5000).await.unwrap();
    assert_eq!(a.times(start), [0.0, 1.0, 60.0, 120.0]);
}

#[tokio::test(start_paused = true)]
async fn the_queue_is_fair_and_bounded() {
    let a = one_at_a_time("a", 2);
    let start = Instant::now();
    let router = fallback(&[&a]);
    let results = join_all(["1", "2", "3", "4"].map(|text| router.generate(Request::prompt(text)).answer())).await;
    assert_eq!(a.jobs(), ["1", "2", "3"].map(|text| Job::Text(Request::prompt(text))));
    assert_eq!(a.times(start), [0.0, 10.0, 20.0]);
    let refused = results[3].as_ref().unwrap_err();
    assert_eq!(refused.to_string(), "rate-limit: a is at its limit, and its queue is full");
}

#[tokio::test(start_paused = true)]
async fn a_call_leaves_the_queue_when_it_is_late_cancelled_or_dropped() {
    let a = one_at_a_time("a", 1);
    let start = Instant::now();
    let router = fallback(&[&a]);
    let others = async {
        let late = CallOptions { deadline: Some(start + seconds(1.0)), ..CallOptions::default() };
        assert_eq!(call(&router, late).answer().await.unwrap_err().code, ErrorCode::Timeout);
        let token = CancellationToken::new();
        let queued = call(&router, CallOptions { cancel: Some(token.clone()), ..CallOptions::default() }).answer();
        let (cancelled, ()) = tokio::join!(biased; queued, async { token.cancel() });
        assert_eq!(cancelled.unwrap_err().code, ErrorCode::Cancelled);
        timeout(seconds(1.0), ask(&router)).await.unwrap_err();
        ask(&router).await.unwrap();
    };
    tokio::join!(biased; ask(&router), others).0.unwrap();
    assert_eq!(a.times(start), [0.0, 10.0]);
}

#[tokio::test(start_paused = true)]
async fn a_call_is_open_until_its_stream_ends_or_is_dropped() {
    let a = one_at_a_time("a", 0).then(is_cut());
    let router = fallback(&[&a]);
    let mut open = call(&router, CallOptions::default());
    open.next_batch().await.unwrap();
    assert_eq!(ask(&router).await.unwrap_err().code, ErrorCode::RateLimit);
    drop(open);
    ask(&router).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn calls_spill_over_and_then_take_whichever_frees_first() {
    let a = one_at_a_time("a", 9);
    let b = one_at_a_time("b", 9).always(answers_after(3.0));
    let router = fallback(&[&a, &b]);
    let start = Instant::now();
    join_all((0..4).map(|_| ask(&router))).await;
    assert_eq!((a.times(start), b.times(start)), (vec![0.0], vec![0.0, 3.0, 6.0]));
}

#[tokio::test(start_paused = true)]
async fn a_queued_call_obeys_a_wait_that_began_meanwhile() {
    let told = vec![(1.0, asks_to_wait(ErrorCode::RateLimit, 30.0).remove(0).1)];
    let a = one_at_a_time("a", 9).set(|s| s.max_retries = 0).then(told);
    let start = Instant::now();
    let router = fallback(&[&a]);
    join_all([ask(&router), ask(&router)]).await;
    assert_eq!(a.times(start), [0.0, 31.0]);
}

#[tokio::test(start_paused = true)]
async fn a_session_queues_for_its_own_provider() {
    let router = fallback(&[&one_at_a_time("a", 9), &Fake::new("b")]);
    let options = CallOptions { session: Some("s".into()), ..CallOptions::default() };
    let answers = join_all((0..3).map(|_| call(&router, options.clone()).answer())).await;
    assert_eq!(answers.into_iter().map(who).collect::<Vec<_>>(), ["a", "a", "a"]);
}
