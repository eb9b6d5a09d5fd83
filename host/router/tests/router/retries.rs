//! When a call is tried again, where, and how soon.

use futures_util::StreamExt;
use tokio::time::{Instant, sleep};
use tolmach_core::{
    Attempt, CallOptions, CancellationToken, EmbeddingRequest, Error, ErrorCode, ErrorCode::*, Event, EventOrder,
    ImageRequest, Job, Media, Prices, Progress, Provider, Request, SpeechRequest, Tool, TranscriptionRequest, Warning,
    text_events,
};
use tolmach_router::RouteConfig;

use crate::fake::*;

#[tokio::test(start_paused = true)]
async fn each_code_is_retried_and_moved_as_the_table_says() {
    for &code in ErrorCode::ALL {
        let (there, elsewhere) = match code {
            Unavailable | Timeout | BadResponse | RateLimit | Overloaded => (true, true),
            InvalidRequest | ContentFilter | InvalidConfig | ProviderNotFound | Cancelled => (false, false),
            _ => (false, true),
        };
        let alone = ask(&fallback(&[&Fake::new("a").then(fails(code))])).await;
        assert_eq!(trail(&alone), format!("a:{code}{}", if there { " a:ok" } else { "" }));
        let paired = ask(&fallback(&[&Fake::new("a").then(fails(code)), &Fake::new("b")])).await;
        assert_eq!(trail(&paired), format!("a:{code}{}", if elsewhere { " b:ok" } else { "" }));
    }
}

#[tokio::test(start_paused = true)]
async fn every_job_falls_back_whole() {
    let jobs = [
        Job::Text(Request::prompt("Hi")),
        Job::Speech(SpeechRequest::new("Hi")),
        Job::Transcription(TranscriptionRequest::new(Media::bytes("audio/wav", "RIFF"))),
        Job::Image(ImageRequest::new("A cat")),
        Job::Embedding(EmbeddingRequest::new(["Hi"])),
    ];
    let a = Fake::new("a").always(fails(Timeout));
    let b = Fake::new("b").set(|s| s.max_retries = 0);
    let router = fallback(&[&a, &b]);
    for job in &jobs {
        assert_eq!(trail(&router.call(job.clone(), CallOptions::default()).answer().await), "a:timeout b:ok");
    }
    assert_eq!(b.jobs(), jobs);
}

#[tokio::test(start_paused = true)]
async fn backoff_doubles_up_to_a_cap_with_jitter() {
    let a = Fake::new("a").always(fails(Unavailable)).set(|s| s.max_retries = 7);
    let start = Instant::now();
    assert_eq!(ask(&fallback(&[&a])).await.unwrap_err().attempts.len(), 8);
    let pauses: Vec<_> = a.times(start).windows(2).map(|pair| pair[1] - pair[0]).collect();
    for (pause, most) in pauses.iter().zip([0.5, 1.0, 2.0, 4.0, 8.0, 8.0, 8.0]) {
        assert!((most / 2.0..most + 0.002).contains(pause), "{pauses:?}");
    }
    assert!(pauses[4] != pauses[5] || pauses[5] != pauses[6], "{pauses:?}");
}

#[tokio::test(start_paused = true)]
async fn only_the_answering_attempt_is_seen_but_progress_passes() {
    let mut doomed = text_events("a", "")[..3].to_vec();
    doomed.extend([Event::Warning(Warning::new("ignored-setting", "seed")), Event::Progress(Progress::default())]);
    let a = Fake::new("a").then([vec![(0.0, doomed), (1.0, vec![usage(9, 0)])], fails(BadResponse)].concat());
    let events: Vec<_> = call(&fallback(&[&a, &Fake::new("b")]), CallOptions::default()).collect().await;

    let mut order = EventOrder::default();
    events.iter().for_each(|event| order.check(event).unwrap());
    let [Event::Progress(_), answer @ .., Event::Done(done)] = &events[..] else { panic!("{events:?}") };
    assert_eq!(answer, &text_events("fake", "ok")[..4]);
    assert_eq!((done.attempts[0].usage.input_tokens, done.attempts[0].elapsed), (Some(9), seconds(1.0)));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_retried_after_content_or_an_accepted_job() {
    let accepted = [vec![(0.0, vec![Event::Accepted { job_id: "7".into() }])], fails(Unavailable)].concat();
    let in_one_batch = vec![(0.0, is_cut().into_iter().flat_map(|(_, batch)| batch).collect())];
    for script in [is_cut(), in_one_batch, accepted] {
        let a = Fake::new("a").then(script);
        let b = Fake::new("b");
        assert_eq!(trail(&ask(&fallback(&[&a, &b])).await), "a:unavailable");
        assert_eq!((a.calls(), b.calls()), (1, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_held_back_is_bounded() {
    let flood = vec![(0.0, vec![Event::Warning(Warning::new("noise", "")); 1000]), (3600.0, text_events("a", "ok"))];
    let start = Instant::now();
    let batch = call(&fallback(&[&Fake::new("a").then(flood)]), CallOptions::default()).next_batch().await.unwrap();
    assert_eq!((batch.len(), start.elapsed()), (1000, seconds(0.0)));
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_obeyed_on_any_passing_failure() {
    for code in [RateLimit, Unavailable] {
        let a = Fake::new("a").then(asks_to_wait(code, 20.0));
        let start = Instant::now();
        let router = fallback(&[&a]);
        let (first, second) = tokio::join!(ask(&router), ask(&router));
        assert!(first.is_ok() && second.is_ok());
        assert_eq!(a.times(start), [0.0, 20.0, 20.0]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_account_shares_its_wait_while_traffic_goes_elsewhere() {
    let of_account = |name| Fake::new(name).set(|s| s.account = Some("one".into()));
    let a = of_account("a").then(asks_to_wait(RateLimit, 20.0));
    let twin = of_account("twin");
    let other = Fake::new("other");
    let router = fallback(&[&a, &twin, &other]);
    let start = Instant::now();
    assert_eq!(trail(&ask(&router).await), "a:rate-limit other:ok");
    assert_eq!(trail(&ask(&router).await), "other:ok");
    assert_eq!((start.elapsed(), router.status()[1].wait), (seconds(0.0), Some(seconds(20.0))));

    ask_for(&router, "twin").await.unwrap();
    assert_eq!(twin.times(start), [20.0]);
    assert_eq!(trail(&ask(&router).await), "a:ok");
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_is_too_long_is_handed_to_the_caller() {
    let a = Fake::new("a").then(asks_to_wait(RateLimit, 600.0));
    let start = Instant::now();
    let router = fallback(&[&a]);
    for _ in 0..2 {
        let error = ask(&router).await.unwrap_err();
        assert_eq!((error.code, error.retry_after), (RateLimit, Some(seconds(600.0))));
    }
    let b = Fake::new("b").then(asks_to_wait(RateLimit, 10.0));
    let hurried = CallOptions { deadline: Some(start + seconds(5.0)), ..CallOptions::default() };
    assert_eq!(call(&fallback(&[&b]), hurried).answer().await.unwrap_err().code, RateLimit);
    assert_eq!((a.calls(), start.elapsed()), (1, seconds(0.0)));
}

#[tokio::test(start_paused = true)]
async fn an_absurd_wait_lasts_an_hour() {
    let endless = Error::new(RateLimit, "never").with_retry_after(std::time::Duration::MAX);
    let router = fallback(&[&Fake::new("a").then(vec![(0.0, vec![Event::Error(endless)])])]);
    ask(&router).await.unwrap_err();
    assert_eq!(router.status()[0].wait, Some(seconds(3600.0)));
}

#[tokio::test(start_paused = true)]
async fn cancellation_and_deadlines_end_a_call_and_keep_its_usage() {
    let stalls = vec![(0.0, vec![usage(12, 0)]), (999.0, text_events("a", "late"))];
    for (script, code) in [(stalls.clone(), Cancelled), (stalls, Timeout), (asks_to_wait(RateLimit, 9.0), Cancelled)] {
        let a = Fake::new("a").then(script.clone());
        let b = Fake::new("b");
        let token = CancellationToken::new();
        let options = match code {
            Timeout => CallOptions { deadline: Some(Instant::now() + seconds(1.0)), ..CallOptions::default() },
            _ => CallOptions { cancel: Some(token.clone()), ..CallOptions::default() },
        };
        let router = if script.len() == 2 { fallback(&[&a, &b]) } else { fallback(&[&a]) };
        let cancel = async {
            sleep(seconds(1.0)).await;
            token.cancel();
        };
        let (events, ()) = tokio::join!(call(&router, options).collect::<Vec<_>>(), cancel);
        let Some(Event::Error(error)) = events.last() else { panic!("{events:?}") };
        assert_eq!((error.code, error.attempts.len(), a.open_streams(), b.calls()), (code, 1, 0, 0));
        assert_eq!(events.contains(&usage(12, 0)), script.len() == 2);
    }
}

#[tokio::test(start_paused = true)]
async fn dropping_the_stream_drops_the_providers() {
    let a = Fake::new("a").then(is_cut());
    let mut events = call(&fallback(&[&a]), CallOptions::default());
    events.next_batch().await.unwrap();
    assert_eq!(a.open_streams(), 1);
    drop(events);
    assert_eq!(a.open_streams(), 0);
}

#[tokio::test(start_paused = true)]
async fn when_all_fail_the_error_says_why_each_did() {
    let blind = Fake::new("blind").facts(|facts| facts.capabilities = Some(Vec::new()));
    let a = Fake::new("a").always(fails(Auth));
    let b = Fake::new("b").always(fails(Timeout));
    let request = Request { tools: vec![Tool::function("t", "", serde_json::json!({}))], ..Request::prompt("Hi") };
    let result = fallback(&[&blind, &a, &b]).generate(request).answer().await;
    assert_eq!(trail(&result), "blind:unsupported a:auth b:timeout b:timeout b:timeout");
    assert_eq!(
        result.unwrap_err().to_string(),
        "timeout: every provider failed: blind (unsupported: blind does not have the capability `tools`); \
         a (auth: scripted auth); b (timeout: scripted timeout)"
    );
}

#[tokio::test(start_paused = true)]
async fn the_cost_covers_every_attempt_and_a_providers_own_account_is_kept() {
    let mut error = Error::new(Timeout, "slow");
    let own = Attempt { provider: "a".into(), code: Some(Timeout), cost_usd: Some(0.25), ..Attempt::default() };
    error.attempts.push(own.clone());
    let a = Fake::new("a").then(vec![(0.0, vec![Event::Error(error)])]);
    let whole = text_events("b", "ok");
    let b = Fake::new("b")
        .facts(|facts| facts.prices = Some(Prices { input: 1.0, output: 2.0, ..Prices::default() }))
        .then(vec![(0.0, whole[..4].to_vec()), (1.0, vec![usage(1_000_000, 500_000)]), (0.0, whole[4..].to_vec())]);
    let answer = ask(&fallback(&[&a, &b])).await.unwrap();
    assert_eq!((&answer.attempts[0], answer.attempts[1].model.as_deref()), (&own, Some("m")));
    assert_eq!(answer.cost_usd(), Some(2.25));
}

#[tokio::test(start_paused = true)]
async fn a_prompt_goes_only_where_it_may_fit() {
    let sized = |name, tokens| Fake::new(name).facts(|facts| facts.context_tokens = Some(tokens));
    let tiny = sized("tiny", 10);
    let small = sized("small", 1000);
    let same = sized("same", 1000);
    let large = sized("large", 2000);
    let router = fallback(&[&tiny, &small, &same, &large]);
    let of_tokens = |tokens: usize| router.generate(Request::prompt("word".repeat(tokens))).answer();

    assert_eq!(trail(&of_tokens(100).await), "small:ok");
    assert_eq!(trail(&of_tokens(1100).await), "large:ok");
    // The guess may be too high, so a near miss is for the vendor to refuse.
    assert_eq!(trail(&of_tokens(2100).await), "large:ok");
    small.then(fails(ContextLength));
    assert_eq!(trail(&of_tokens(900).await), "small:context-length large:ok");
    assert_eq!((of_tokens(9000).await.unwrap_err().code, large.calls()), (ContextLength, 3));
}

#[tokio::test(start_paused = true)]
async fn the_last_resort_answers_only_when_the_others_cannot() {
    let a = Fake::new("a").then(fails(Timeout));
    let weak = Fake::new("weak");
    let route = RouteConfig { last_resort: Some("weak/mini".into()), ..RouteConfig::new("fallback", ["a"]) };
    let router = routed(&[&a, &weak], route);
    assert_eq!(trail(&ask(&router).await), "a:timeout a:ok");

    a.always(fails(Timeout));
    let answer = ask(&router).await;
    assert_eq!(trail(&answer), "a:timeout a:timeout a:timeout weak:ok");
    assert_eq!(answer.unwrap().warnings, [Warning::new("last-resort", "weak/mini answers as the last resort")]);

    a.always(asks_to_wait(RateLimit, 30.0));
    assert_eq!(trail(&ask(&router).await), "a:rate-limit weak:ok");
}
