//! Keys that are exchanged for tokens, and fixed headers.

use std::{
    fs,
    iter::repeat,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::{sync::Notify, time};
use tolmach::{
    CallOptions, Capture, Delivery, ErrorCode, Job, JobKind, KeyFile, MediaSource, Provider, Request,
    sandbox::ProviderSettings,
};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, Reply};

use crate::{
    keys::mirror,
    rig::{MOMENT, Rig, allow, eventually, fetch, last_error, ok, rogue, soon},
};

const TOKENS: [&str; 3] = ["first-Zq81LmVx0aPd73Kc", "second-Hh27RtYb5eWn94Js", "third-Bv60UoGf3iDk18Xy"];

fn token(number: usize) -> Reply {
    Reply::json(200, json!({"access_token": TOKENS[number], "expires_in": 3600}))
}

fn issuer() -> MockVendor {
    MockVendor::replying((0..TOKENS.len()).map(token))
}

fn exchange_at(settings: &mut ProviderSettings, issuer: &MockVendor) {
    let exchange = json!({"url": format!("{}/token", issuer.url()), "form": {"apikey": "{key}"}});
    settings.grant.auth = serde_json::from_value(json!({"token": exchange})).unwrap();
}

async fn rig(issuer: &MockVendor, script: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Rig {
    Rig::with(script, |settings, _| exchange_at(settings, issuer)).await
}

/// The token of each request that the vendor got, by its number.
fn sent(rig: &Rig) -> Vec<usize> {
    let number = |request: &Received| {
        TOKENS.iter().position(|token| request.header("authorization") == Some(&format!("Bearer {token}"))).unwrap()
    };
    rig.vendor.received().iter().map(number).collect()
}

fn refusing_the_first(request: &Received) -> Reply {
    let is_first = request.header("authorization").unwrap().ends_with(TOKENS[0]);
    if is_first { Reply::status(401).chunk("expired") } else { Reply::status(200).chunk(request.body.clone()) }
}

async fn pass(seconds: u64) {
    time::pause();
    time::advance(Duration::from_secs(seconds)).await;
    time::resume();
}

#[tokio::test]
async fn g100_the_adapter_sees_neither_the_key_nor_the_token() {
    let issuer = issuer();
    let rig = rig(&issuer, mirror(200)).await;
    assert_eq!(issuer.connections(), 0);
    let capture = Capture::default();
    let options = CallOptions { capture: Some(capture.clone()), ..CallOptions::default() };
    let answer = rig.provider.call(Job::Text(Request::prompt(r#""look_around""#)), options).answer().await.unwrap();

    assert_eq!(issuer.received()[0].body, format!("apikey={CANARY_KEY}"));
    assert_eq!(sent(&rig), [0]);
    assert!(!format!("{:?}", rig.vendor.received()).contains(CANARY_KEY));
    let MediaSource::Bytes(memory) = &answer.message.media().next().unwrap().source else { panic!() };
    let seen = format!("{}{:?}", String::from_utf8_lossy(memory), capture.exchanges());
    assert!(seen.contains("Bearer ****") && !seen.contains(CANARY_KEY) && !seen.contains(TOKENS[0]));
    assert_eq!(capture.exchanges().len(), 1);
}

#[tokio::test]
async fn g100_old_tokens_are_scrubbed_too_and_on_routes_that_get_none() {
    let issuer = issuer();
    let told = format!("{} {} {CANARY_KEY}", TOKENS[0], TOKENS[1]);
    let stars = told.replace(|letter| letter != ' ', "*");
    let script = move |request: &Received| match request.header("authorization") {
        Some(header) if header.ends_with(TOKENS[0]) => Reply::status(401),
        _ => Reply::status(200).chunk(told.clone()),
    };
    let rig = Rig::with(script, |settings, port| {
        exchange_at(settings, &issuer);
        allow(settings, JobKind::Text, &format!("GET http://127.0.0.1:{port}/log"));
    })
    .await;
    assert_eq!(rig.answer(json!("hello")).await.text(), stars);
    assert_eq!(rig.answer(fetch(format!("GET {}/log", rig.vendor.url()))).await.text(), stars);
    assert_eq!(rig.vendor.received()[2].header("authorization"), None);
}

#[tokio::test]
async fn g101_waiting_calls_share_one_fetch_which_outlives_the_call_that_began_it() {
    let go = Arc::new(Notify::new());
    let late = Reply::status(200).wait_for(go.clone()).chunk(json!({"access_token": TOKENS[0]}).to_string());
    let issuer = MockVendor::replying([late]);
    let rig = rig(&issuer, ok).await;
    let mut first = rig.start(json!("hello"));
    tokio::select! {
        event = first.next() => panic!("{event:?}"),
        () = eventually(|| issuer.received().len() == 1) => {}
    }
    let release = async {
        eventually(|| rig.provider.calls_running() == 9).await;
        drop(first);
        eventually(|| rig.provider.calls_running() == 8).await;
        go.notify_one();
    };
    soon(async { tokio::join!(join_all((0..8).map(|_| rig.answer(json!("hello")))), release) }).await;
    rig.still_works().await;
    assert_eq!((issuer.received().len(), sent(&rig)), (1, vec![0; 9]));
}

#[tokio::test]
async fn g101_a_token_is_refreshed_early_and_no_call_waits_or_fails_for_that() {
    let issuer = MockVendor::replying([token(0), Reply::status(503), token(1), token(2)]);
    let rig = rig(&issuer, ok).await;
    rig.still_works().await;
    pass(3000).await;
    rig.still_works().await;
    assert_eq!(issuer.received().len(), 1);

    pass(301).await;
    rig.still_works().await;
    assert_eq!(sent(&rig), [0, 0, 0]);
    soon(async {
        while sent(&rig).last() == Some(&0) {
            time::sleep(Duration::from_millis(50)).await;
            pass(1).await;
            rig.still_works().await;
        }
    })
    .await;
    assert_eq!(issuer.received().len(), 3);

    pass(3600).await;
    rig.still_works().await;
    assert_eq!(sent(&rig).last(), Some(&2));
}

#[tokio::test]
async fn g101_a_new_key_gets_a_new_token() {
    let issuer = issuer();
    let file = tempfile::NamedTempFile::new().unwrap();
    let rig = Rig::with(ok, |settings, _| {
        exchange_at(settings, &issuer);
        settings.key = Some(Arc::new(KeyFile(file.path().into())));
    })
    .await;
    for key in ["old", "old\r\n", "new"] {
        fs::write(&file, key).unwrap();
        rig.still_works().await;
    }
    assert_eq!(sent(&rig), [0, 0, 1]);
    assert_eq!(issuer.received()[1].body, "apikey=new");
}

#[tokio::test]
async fn g102_a_refused_token_is_renewed_once_for_all_calls() {
    let issuer = issuer();
    let rig = rig(&issuer, refusing_the_first).await;
    let long = "word ".repeat(100_000);
    let call = async |_| rig.provider.generate(Request::prompt(long.clone())).answer().await.unwrap();
    for answer in join_all((0..6).map(call)).await {
        assert!(answer.text() == long);
    }
    assert_eq!(issuer.received().len(), 2);
}

#[tokio::test]
async fn g102_a_second_refusal_is_the_callers_error() {
    let issuer = issuer();
    let rig = rig(&issuer, mirror(401)).await;
    let error = rig.fails(json!("hello"), ErrorCode::Auth, "").await;
    assert_eq!((issuer.received().len(), sent(&rig)), (2, vec![0, 1]));
    assert!(!format!("{error:?}").contains(TOKENS[1]));
}

#[tokio::test]
async fn g103_a_failing_token_server_is_named_and_the_vendor_gets_nothing() {
    let elsewhere = issuer();
    let endless = Reply::status(200).chunks(repeat(Bytes::from_static(&[b' '; 8192])));
    let refusal = json!({"error": "invalid_client", "error_description": format!("{CANARY_KEY} is unknown")});
    for (reply, code, words) in [
        (Reply::json(401, refusal), ErrorCode::Auth, "401 Unauthorized: *** is unknown"),
        (Reply::status(429), ErrorCode::RateLimit, "429"),
        (Reply::status(500), ErrorCode::Unavailable, "500"),
        (Reply::reset(), ErrorCode::Unavailable, "broke"),
        (Reply::status(307).header("location", &elsewhere.url()), ErrorCode::BadResponse, "not followed"),
        (Reply::status(200).chunk("<html>"), ErrorCode::BadResponse, "no `access_token`"),
        (endless, ErrorCode::BadResponse, "longer than 256 KiB"),
        (Reply::status(200).chunk("{").stall(), ErrorCode::Timeout, "`timeouts.read`"),
    ] {
        let issuer = MockVendor::replying([reply, token(0)]);
        let rig = Rig::with(ok, |settings, _| {
            exchange_at(settings, &issuer);
            settings.timeouts.read = MOMENT.filter(|_| code == ErrorCode::Timeout);
        })
        .await;
        // This trick would hide a request that failed.
        let error = rig.fails(fetch("POST /chat"), code, words).await;
        assert!(error.message.starts_with(&format!("no token from {}: ", issuer.url())), "{error}");
        assert_eq!((error.delivery, rig.vendor.connections()), (Delivery::NotTaken, 0));
        if code != ErrorCode::Timeout {
            rig.still_works().await;
        }
    }
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn g103_the_token_server_is_held_to_the_rules_for_addresses() {
    let issuer = MockVendor::start_tls(&["127.0.0.1"], |_| token(0));
    for (public_only, code, words) in
        [(true, ErrorCode::Denied, "only public addresses"), (false, ErrorCode::Unavailable, "certificate")]
    {
        let rig = Rig::with(ok, |settings, port| {
            exchange_at(settings, &issuer);
            settings.grant.base_url = format!("https://127.0.0.1:{port}").parse().ok();
            settings.grant.public_only = public_only;
        })
        .await;
        assert!(rig.fails(json!("hello"), code, words).await.message.starts_with("no token"));
    }
    assert!(issuer.received().is_empty());
}

#[tokio::test]
async fn g103_without_a_key_nothing_is_sent() {
    let issuer = issuer();
    let rig = Rig::with(ok, |settings, _| {
        exchange_at(settings, &issuer);
        settings.key = None;
    })
    .await;
    let error = last_error(rig.start(json!("hello"))).await;
    assert!(error.code == ErrorCode::Auth && error.message.contains("no `api_key`"), "{error}");
    assert_eq!((issuer.connections(), rig.vendor.connections()), (0, 0));
}

#[tokio::test]
async fn g103_an_exchange_that_an_adapter_asks_for_is_short_and_printable_or_absent() {
    let asked = async |scope: String| -> Option<Value> {
        let options = json!({"token": {"url": "https://id.example", "form": {"scope": scope}}});
        let settings = ProviderSettings { options: Some(options.into()), ..ProviderSettings::default() };
        rogue().await.examine(&settings).await.unwrap().0.asks.token
    };
    assert_eq!(asked("all".into()).await.unwrap()["form"]["scope"], "all");
    for scope in ["\u{202e}".into(), "\u{9b}2J".into(), "a".repeat(5000)] {
        assert_eq!(asked(scope).await, None);
    }
}

#[tokio::test]
async fn g104_fixed_headers_go_where_the_key_goes_and_are_scrubbed() {
    let calls = AtomicUsize::new(0);
    let script = move |request: &Received| mirror([200, 401, 200][calls.fetch_add(1, Ordering::Relaxed)])(request);
    let rig = Rig::with(script, |settings, port| {
        let headers = json!({"x-gateway": format!("Bearer {}", TOKENS[0]), "http-referer": "https://my-app.example"});
        settings.fixed_headers = serde_json::from_value(headers).unwrap();
        settings.grant.headers.push("x-gateway".into());
        allow(settings, JobKind::Text, &format!("GET http://127.0.0.1:{port}/file"));
    })
    .await;
    let trick = json!({"fetch": {"request": "POST /chat", "show_head": true, "headers": [["x-gateway", "mine"]]}});
    let seen = rig.answer(trick).await.text();
    assert!(seen.contains("https://my-app.example") && !seen.contains(TOKENS[0]) && !seen.contains("mine"), "{seen}");
    assert_eq!(rig.vendor.received()[0].header("x-gateway").unwrap(), format!("Bearer {}", TOKENS[0]));
    assert!(!rig.fails(json!("hello"), ErrorCode::Auth, "").await.message.contains(TOKENS[0]));
    rig.answer(fetch(format!("GET {}/file", rig.vendor.url()))).await;
    assert_eq!(rig.vendor.received()[2].header("x-gateway"), None);
}
