//! Guarantees 18 to 26.

use std::{iter::repeat, time::Duration};

use bytes::Bytes;
use serde_json::json;
use tokio::{net::TcpListener, time::sleep};
use tolmach::{
    CallOptions, CancellationToken, ErrorCode, Job, JobKind, Provider, Proxies, Request, Timeouts,
    sandbox::egress::GatedClient,
};
use tolmach_mock::{MockVendor, Received, Reply};
use tolmach_policy::{Allowance, Fault, Gate, Grant};

use crate::{
    heap::{self, MIB},
    rig::{
        MOMENT, Rig, allow, events, eventually, fetch, last_error, network, ok, settings, soon, until_text, with_ping,
    },
};

#[tokio::test]
async fn g18_an_ungranted_origin_is_denied_before_any_look_up() {
    let rig = Rig::new(ok).await;
    let elsewhere = MockVendor::start(ok);
    let port = rig.port();
    for url in [
        format!("http://other.test:{port}/v1/chat"),
        format!("https://127.0.0.1:{port}/v1/chat"),
        elsewhere.url() + "/v1/chat",
    ] {
        rig.denies(fetch(format!("POST {url}")), &format!(r#"add "POST {url}" to the adapter's `allow.text`"#)).await;
    }
    rig.denies(fetch(format!("POST ftp://127.0.0.1:{port}/v1/chat")), "not a plain http or https URL").await;
    assert_eq!((rig.names.asked().len(), rig.vendor.connections(), elsewhere.connections()), (0, 0, 0));
    rig.still_works().await;
}

#[tokio::test]
async fn g19_a_disguised_authority_gets_nowhere() {
    let rig = Rig::with(ok, |settings, port| {
        settings.grant.base_url = Some(format!("http://vendor.test:{port}").parse().unwrap());
        allow(settings, JobKind::Text, &format!("POST http://127.0.0.1:{port}/chat"));
    })
    .await;
    let port = rig.port();
    let disguises = [
        "vendor.test@other.test",
        "other.test@vendor.test",
        "vendor.test.other.test",
        "xvendor.test",
        "vendor.test.",
        "2130706433",
        "0x7f.1",
        "127.000.000.001",
        "[::ffff:127.0.0.1]",
    ];
    for host in disguises {
        rig.denies(fetch(format!("POST http://{host}:{port}/chat")), "").await;
    }
    assert!(rig.names.asked().is_empty());

    rig.answer(fetch(format!("POST http://VENDOR.Test:{port}/chat"))).await;
    assert_eq!(rig.vendor.received()[0].header("host").unwrap(), format!("vendor.test:{port}"));
    rig.still_works().await;
}

#[tokio::test]
async fn g20_a_wildcard_grant_reaches_no_private_address() {
    let rig = Rig::with(ok, |settings, port| {
        allow(settings, JobKind::Text, &format!("GET http://*.cdn.test:{port}/**"));
        allow(settings, JobKind::Text, &format!("GET http://spelled.test:{port}/**"));
        allow(settings, JobKind::Text, &format!("PUT http://spelled.test:{port}/**"));
        allow(settings, JobKind::Text, &format!("POST http://*:{port}/**"));
    })
    .await;
    let port = rig.port();
    for target in ["GET http://a.cdn.test", "GET http://mapped.cdn.test", "POST http://127.0.0.1"] {
        rig.denies(fetch(format!("{target}:{port}/file")), "only public addresses").await;
    }
    assert_eq!(rig.vendor.connections(), 0);

    assert_eq!(rig.answer(fetch(format!("GET http://spelled.test:{port}/file"))).await.text(), "reached");
    assert_eq!(
        rig.names.asked(),
        ["a.cdn.test", "mapped.cdn.test", "spelled.test"],
        "one look-up serves check and dial"
    );
    // The pool has a connection to this origin now, but not one that a wildcard may use.
    rig.denies(fetch(format!("POST http://spelled.test:{port}/file")), "only public addresses").await;
    rig.still_works().await;
}

#[tokio::test]
async fn g20_an_embedder_can_demand_public_addresses() {
    let vendor = MockVendor::start_tls(&["127.0.0.1"], ok);
    let rig = Rig::around(vendor, Proxies::None, |settings, _| settings.grant.public_only = true).await;
    rig.denies(fetch("POST /chat"), "only public addresses").await;
    assert_eq!(rig.vendor.connections(), 0);
}

#[tokio::test]
async fn g20_what_needs_the_address_check_is_refused_through_a_proxy() {
    let proxy = MockVendor::start(ok);
    let rig = Rig::around(MockVendor::start(with_ping(ok)), Proxies::All(proxy.url()), |settings, port| {
        allow(settings, JobKind::Text, &format!("GET http://*.cdn.test:{port}/**"));
    })
    .await;
    rig.denies(fetch(format!("GET http://a.cdn.test:{}/file", rig.port())), "trust_proxy").await;
    assert_eq!(proxy.connections(), 0);
    rig.still_works().await;
}

#[tokio::test]
async fn g21_grants_hold_for_each_method_path_and_job() {
    let rig = Rig::with(ok, |settings, _| {
        allow(settings, JobKind::Text, "GET /jobs/{id}");
        allow(settings, JobKind::Models, "GET /models");
        settings.options = Some(json!({"models": {"request": "POST /chat"}}).into());
    })
    .await;
    let outside_base = format!("POST http://127.0.0.1:{}/v1x/chat", rig.port());
    for request in [
        "GET /chat",
        "POST /keys",
        "POST /chat/",
        "POST /Chat",
        "GET /jobs/1/key",
        "GET /jobs/",
        "GET /models",
        &outside_base,
    ] {
        rig.denies(fetch(request), "is not granted").await;
    }
    let listing = rig.provider.models(CallOptions::default()).await.unwrap_err();
    assert!(listing.code == ErrorCode::Denied && listing.message.contains("allow.models"), "{listing}");
    assert_eq!(rig.vendor.connections(), 0);
    rig.still_works().await;
}

#[tokio::test]
async fn g22_no_path_leaves_its_template() {
    let rig = Rig::with(ok, |settings, _| {
        allow(settings, JobKind::Text, "POST /models/{model}:generate");
        allow(settings, JobKind::Text, "GET /files/**");
    })
    .await;
    for path in [
        "../keys",
        "%2e%2e/keys",
        ".%2E/keys",
        "a%2f..%2f..%2fkeys",
        "..%5ckeys",
        r"..\keys",
        "%252e%252e/keys",
        "..;/keys",
        "a%00",
    ] {
        rig.denies(fetch(format!("GET /files/{path}")), "dot segment").await;
    }
    rig.denies(fetch("POST /models/keys;x:generate"), "is not granted").await;
    for model in ["llama3:8b", "org%2Fname", "arn%3Aaws%3Abedrock%3Aprofile%2Fus.claude-v1:0"] {
        rig.answer(fetch(format!("POST /models/{model}:generate"))).await;
        assert_eq!(rig.vendor.received().pop().unwrap().target, format!("/v1/models/{model}:generate"));
    }
    rig.still_works().await;
}

#[tokio::test]
async fn g23_redirects_are_not_followed() {
    let elsewhere = MockVendor::start(ok);
    let location = elsewhere.url();
    let rig = Rig::new(move |_| Reply::status(307).header("location", &location)).await;
    assert!(rig.answer(json!({"fetch": {"request": "POST /chat", "show_head": true}})).await.text().starts_with("307"));
    assert_eq!((rig.vendor.received().len(), elsewhere.connections()), (1, 0));
    rig.still_works().await;
}

#[tokio::test]
async fn g24_requests_and_their_bytes_are_capped() {
    let rig = Rig::new(ok).await;
    let (_, heap) = heap::measure(rig.denies(json!("upload_forever"), "32 MiB (`limits.request_mib`)")).await;
    assert!(heap.peak < 100 * MIB, "{heap:?}");
    rig.fails(json!({"fetch_forever": {"request": "POST /chat"}}), ErrorCode::Denied, "limits.requests").await;
    assert_eq!(rig.vendor.received().len(), 8);
    rig.still_works().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn g24_a_cancelled_upload_never_arrives() {
    let rig = Rig::new(ok).await;
    // With a connection at hand, nothing would delay a request that took the teardown for the end of its body.
    rig.still_works().await;
    for _ in 0..200 {
        until_text(&mut rig.start(json!("upload_half")), "half is sent").await;
    }
    eventually(|| rig.provider.calls_running() == 0).await;
    rig.still_works().await;
    assert!(rig.vendor.received().iter().all(|request| request.body == "ping"));
}

/// Teardown usually stops the upload's task before it sees the end of its body. This is the race that it loses.
#[tokio::test]
async fn g24_a_body_that_ends_after_its_call_is_not_sent() {
    let vendor = MockVendor::start(ok);
    let grant = Grant::new(settings(&vendor.url()).grant).unwrap();
    let allowance = Allowance { requests: 1, request_bytes: 1 << 20, response_bytes: 1 << 20 };
    let mut gate = Gate::new(grant.into());
    gate.open(JobKind::Text, allowance);
    let client = GatedClient::new(network(), gate, Timeouts::default().waits(), None);
    let (head, body) = http::Request::post(vendor.url() + "/chat").body("half".to_owned()).unwrap().into_parts();
    let cleared = client.check(head).unwrap();
    client.close(false);
    assert_eq!(client.send(cleared, body).await.err(), Some(Fault::Abandoned));
    assert_eq!(vendor.connections(), 0);
}

fn drip(reply: Reply) -> Reply {
    (0..10_000).fold(reply, |reply, _| reply.pause(Duration::from_millis(20)).chunk("."))
}

#[tokio::test]
async fn g25_the_hosts_deadlines_beat_a_vendor_that_stalls_or_drips() {
    type Case = (fn(&Received) -> Reply, fn(&mut tolmach::Timeouts) -> &mut Option<Duration>, &'static str);
    let cases: [Case; 4] = [
        (|_| Reply::silence(), |timeouts| &mut timeouts.first_token, "timeouts.first_token"),
        (|_| Reply::status(200).chunk("word").stall(), |timeouts| &mut timeouts.idle, "timeouts.idle"),
        (|_| drip(Reply::status(200)), |timeouts| &mut timeouts.total, "timeouts.total"),
        (|_| drip(Reply::status(500)), |timeouts| &mut timeouts.first_token, "timeouts.first_token"),
    ];
    // The rogue asks for the longest timeouts that there are.
    let runs = cases.map(async |(script, timeout, setting)| {
        let rig = Rig::with(script, |settings, _| *timeout(&mut settings.timeouts) = MOMENT).await;
        rig.fails(fetch("POST /chat"), ErrorCode::Timeout, setting).await;
        soon(rig.vendor.all_closed()).await;
        rig.still_works().await;
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn g25_a_stalled_handshake_or_error_body_times_out() {
    let mute = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let stalled = MockVendor::start(|_| Reply::status(500).chunk("{").stall());
    for (url, setting) in
        [(format!("https://{}", mute.local_addr().unwrap()), "timeouts.connect"), (stalled.url(), "timeouts.read")]
    {
        let settings = json!({"timeouts": {"connect": 1.5, "read": 1.5}});
        let host = tolmach_tests::host_with("openai", &url, settings).await;
        let error = last_error(host.generate(Request::prompt("hi"))).await;
        assert!(error.code == ErrorCode::Timeout && error.message.contains(setting), "{error}");
    }
}

#[tokio::test]
async fn g25_a_response_that_never_ends_is_cut() {
    let endless = |_: &Received| Reply::status(200).chunks(repeat(Bytes::from(vec![b'x'; 1 << 16])));
    let rig = Rig::with(endless, |settings, _| settings.limits.response_mib = Some(4)).await;
    rig.fails(fetch("POST /chat"), ErrorCode::BadResponse, "4 MiB (`limits.response_mib`)").await;
    soon(rig.vendor.all_closed()).await;
    rig.still_works().await;
}

fn one_word(_: &Received) -> Reply {
    Reply::status(200).chunk("word").stall()
}

#[tokio::test]
async fn g26_dropping_the_stream_closes_the_connection_and_frees_the_slot() {
    let rig = Rig::new(one_word).await;
    let mut stream = rig.start(fetch("POST /chat"));
    until_text(&mut stream, "word").await;
    // Lets the adapter go back to waiting for its vendor, where it can't notice anything itself.
    sleep(Duration::from_millis(50)).await;
    drop(stream);
    soon(rig.vendor.all_closed()).await;
    rig.still_works().await;
}

#[tokio::test]
async fn g26_a_deadline_or_a_token_does_so_though_nobody_polls() {
    let flood = |_: &Received| Reply::status(200).chunks(repeat(Bytes::from("word")));
    let rig = Rig::with(flood, |settings, _| settings.timeouts.total = MOMENT).await;
    let unread = rig.start(fetch("POST /chat"));
    soon(rig.vendor.all_closed()).await;
    rig.still_works().await;
    assert_eq!(last_error(unread).await.code, ErrorCode::Timeout);

    let rig = Rig::new(one_word).await;
    let token = CancellationToken::new();
    let options = CallOptions { cancel: Some(token.clone()), ..CallOptions::default() };
    let unread = rig.provider.call(Job::Text(Request::prompt("hi")), options);
    eventually(|| rig.vendor.received().len() == 1).await;
    token.cancel();
    soon(rig.vendor.all_closed()).await;
    rig.still_works().await;
    assert_eq!(last_error(unread).await.code, ErrorCode::Cancelled);
}

#[tokio::test]
async fn a_cancelled_call_keeps_its_usage_and_cancels_its_job_within_the_grant() {
    let rig = Rig::with(ok, |settings, _| allow(settings, JobKind::Text, "DELETE /jobs/{id}")).await;
    let accepted = |path| format!("accepted {}/v1{path}", rig.vendor.url());
    rig.denies(events(&[&[&accepted("/keys/1")]]), "DELETE /keys/1").await;
    rig.answer(events(&[&[&accepted("/jobs/finished"), "started", "done"]])).await;

    let token = CancellationToken::new();
    let trick = events(&[&[&accepted("/jobs/7"), "usage 5", "started", "start 0", "delta 0"]]);
    let options = CallOptions { cancel: Some(token.clone()), ..CallOptions::default() };
    let mut stream = rig.provider.call(Job::Text(Request::prompt(trick.to_string())), options);
    until_text(&mut stream, "word").await;
    token.cancel();
    assert_eq!(last_error(stream).await.attempts[0].usage.input_tokens, Some(5));
    let [cancelled] = rig.vendor.received().try_into().unwrap();
    assert_eq!((cancelled.method.as_str(), cancelled.target.as_str()), ("DELETE", "/v1/jobs/7"));
    assert!(cancelled.header("authorization").is_some());
}
