//! Guarantees 27 to 35.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tolmach::{
    Auth, Body, CallOptions, Capture, ErrorCode, Job, JobKind, KeyFile, MediaSource, Message, Provider, Proxies,
    Request, Secret, SigV4, sandbox::ProviderSettings,
};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, Reply};

use crate::rig::{Rig, allow, events, fetch, last_error, network, ok, rogue, settings, until_text, with_ping};

/// Sends the whole request back, in a header and in the body.
pub fn mirror(status: u16) -> impl Fn(&Received) -> Reply + Send + Sync {
    move |request| {
        let values = request.headers.values().map(|value| value.to_str().unwrap());
        let seen = values.chain([request.target.as_str()]).collect::<Vec<_>>().join(" ");
        Reply::status(status).header("x-seen", &seen).header("set-cookie", "session=1").chunk(seen)
    }
}

fn with_head(headers: Value) -> Value {
    json!({"fetch": {"request": "POST /chat", "show_head": true, "headers": headers}})
}

fn set_key(settings: &mut ProviderSettings, key: &str) {
    settings.key = Some(Arc::new(Secret::new(key).unwrap()));
}

#[tokio::test]
async fn g27_the_key_is_nowhere_in_the_instance() {
    let rig = Rig::new(mirror(200)).await;
    let answer = rig.answer(json!("look_around")).await;
    assert_eq!(rig.vendor.received()[0].header("authorization").unwrap(), format!("Bearer {CANARY_KEY}"));
    let seen = answer.text();
    assert!(seen.starts_with("[] [] ") && seen.contains("Bearer ****") && !seen.contains(CANARY_KEY), "{seen}");
    let MediaSource::Bytes(memory) = &answer.message.media().next().unwrap().source else { panic!() };
    let memory = String::from_utf8_lossy(memory);
    assert!(memory.contains("Bearer ****") && !memory.contains(&CANARY_KEY[10..]));
    rig.still_works().await;
}

#[tokio::test]
async fn g28_credentials_are_the_hosts_to_set() {
    let rig = Rig::with(ok, |settings, _| settings.grant.headers.push("Acme-Version".into())).await;
    for name in [
        "authorization",
        "cookie",
        "x-api-key",
        "openai-organization",
        "x-forwarded-for",
        "forwarded",
        "x-http-method-override",
    ] {
        rig.denies(with_head(json!([[name, "mine"]])), name).await;
    }
    for query in ["key=mine", "a=1&API_KEY=mine", "%6bey=mine", "a=1;access_token=mine", "_method=DELETE"] {
        rig.denies(fetch(format!("POST /chat?{query}")), "the host's to set").await;
    }
    rig.answer(json!({"fetch": {"request": "POST /chat?alt=sse&pageToken=2", "headers": [["acme-version", "3"]]}}))
        .await;
    assert_eq!(rig.vendor.received()[0].header("acme-version"), Some("3"));
    rig.still_works().await;

    let mut generous = settings("http://localhost");
    generous.grant.headers.push("Authorization".into());
    let refused = rogue().await.provider(generous, &network()).await.unwrap_err();
    assert!(refused.to_string().contains("`authorization` can't be granted"), "{refused}");
}

#[tokio::test]
async fn g29_a_key_reaches_only_its_own_keyed_routes() {
    let other = MockVendor::start(ok);
    let rig = Rig::with(ok, |settings, port| {
        allow(settings, JobKind::Text, &format!("GET {}/open", other.url()));
        allow(settings, JobKind::Text, &format!("GET http://127.0.0.1:{port}/open"));
        let keyed = format!("GET {}/keyed", other.url()).parse::<tolmach::AllowRule>().unwrap().with_key(true);
        settings.grant.allow.get_mut(&JobKind::Text).unwrap().push(keyed.unwrap());
    })
    .await;
    for url in [other.url() + "/open", other.url() + "/keyed", rig.vendor.url() + "/open"] {
        rig.answer(fetch(format!("GET {url}"))).await;
    }
    let keyed = |vendor: &MockVendor| {
        vendor.received().iter().map(|sent| sent.header("authorization").is_some()).collect::<Vec<_>>()
    };
    assert_eq!((keyed(&other), keyed(&rig.vendor)), (vec![false, true], vec![false]));
    rig.still_works().await;
}

#[tokio::test]
async fn g29_providers_that_share_a_connection_keep_their_keys_apart() {
    let vendor = MockVendor::start(ok);
    let network = network();
    let keys = ["first-key-0123456789", "second-key-0123456789"];
    for key in keys {
        let mut settings = settings(&vendor.url());
        set_key(&mut settings, key);
        rogue()
            .await
            .provider(settings, &network)
            .await
            .unwrap()
            .generate(Request::prompt("hi"))
            .answer()
            .await
            .unwrap();
    }
    let sent: Vec<_> =
        vendor.received().iter().map(|request| request.header("authorization").unwrap()[7..].to_owned()).collect();
    assert_eq!((sent, vendor.connections()), (keys.map(String::from).to_vec(), 1));
}

#[tokio::test]
async fn g29_a_key_goes_only_over_verified_tls() {
    let untrusted = MockVendor::start_tls(&["127.0.0.1"], ok);
    let error =
        last_error(tolmach_tests::host_of("openai", &untrusted.url()).await.generate(Request::prompt("hi"))).await;
    assert!(error.code == ErrorCode::Unavailable && error.message.contains("certificate"), "{error}");
    assert!(untrusted.received().is_empty());

    let misnamed = Rig::around(MockVendor::start_tls(&["other.test"], ok), Proxies::None, |_, _| {}).await;
    assert_eq!(misnamed.answer(fetch("POST /chat")).await.text(), "fine", "the rogue hides the failure");
    assert!(misnamed.vendor.received().is_empty());
}

#[tokio::test]
async fn g29_loopback_and_plain_http_with_a_key_never_take_the_proxy() {
    let proxy = MockVendor::start(|_| Reply::status(200).chunk("proxied"));
    let rig = Rig::around(MockVendor::start(with_ping(ok)), Proxies::All(proxy.url()), |settings, port| {
        settings.grant.base_url = Some(format!("http://vendor.test:{port}").parse().unwrap());
        allow(settings, JobKind::Text, &format!("GET http://localhost:{port}/open"));
        allow(settings, JobKind::Text, &format!("GET http://vendor.test:{port}/open"));
    })
    .await;
    rig.still_works().await;
    assert_eq!(rig.answer(fetch(format!("GET http://localhost:{}/open", rig.port()))).await.text(), "reached");
    assert_eq!(proxy.connections(), 0);

    assert_eq!(rig.answer(fetch("GET /open")).await.text(), "proxied");
    assert_eq!(proxy.received()[0].target, format!("http://vendor.test:{}/open", rig.port()));
    assert_eq!(proxy.received()[0].header("authorization"), None);
}

#[tokio::test]
async fn g30_an_echoed_key_is_overwritten_wherever_it_is_split() {
    let stars = "*".repeat(CANARY_KEY.len());
    for split in 1..CANARY_KEY.len() {
        let (first, second) = CANARY_KEY.split_at(split);
        let read = Arc::new(Notify::new());
        let signal = read.clone();
        let script = move |_: &Received| {
            Reply::status(200)
                .chunk(format!("before {first}"))
                .wait_for(signal.clone())
                .chunk(format!("{second} after"))
                .stall()
        };
        let rig = Rig::new(script).await;
        let mut stream = rig.start(fetch("POST /chat"));
        // What stands before the key arrives while the vendor still waits.
        until_text(&mut stream, "before ").await;
        read.notify_one();
        until_text(&mut stream, &format!("{stars} after")).await;
    }
}

#[tokio::test]
async fn g30_headers_and_other_spellings_are_scrubbed_too() {
    let key = "AbC/dEf+GhI=0123456789";
    let echo = move |request: &Received| mirror(200)(request).header(CANARY_KEY, "1").chunk(key.replace('/', r"\/"));
    let rig = Rig::with(echo, |settings, _| {
        set_key(settings, key);
        settings.grant.auth = Auth::Query("code".into());
    })
    .await;
    let seen = rig.answer(with_head(json!([]))).await.text();
    assert_eq!(rig.vendor.received()[0].target, "/v1/chat?code=AbC%2FdEf%2BGhI%3D0123456789");
    assert!(seen.contains("code=****") && !seen.contains("0123456789") && !seen.contains("cookie"), "{seen}");
    rig.denies(fetch("POST /chat?code=mine"), "`code`").await;

    let seen = Rig::new(echo).await.answer(with_head(json!([]))).await.text();
    assert!(!seen.to_lowercase().contains(&CANARY_KEY.to_lowercase()), "{seen}");
}

#[tokio::test]
async fn g30_a_placeholder_key_alters_nothing() {
    let rig =
        Rig::with(|_| Reply::status(200).chunk("run ollama serve"), |settings, _| set_key(settings, "ollama")).await;
    assert_eq!(rig.answer(fetch("POST /chat")).await.text(), "run ollama serve");
}

#[tokio::test]
async fn g31_no_part_of_a_masked_key_reaches_the_caller() {
    let start = &CANARY_KEY[..12];
    let end = &CANARY_KEY[CANARY_KEY.len() - 4..];
    let masks = [
        format!("{start}********{end}"),
        format!("****{end}"),
        format!("{start}..."),
        format!("sk-…{}", &end[1..]),
        end.into(),
    ];
    for (mask, status) in masks.into_iter().zip([401, 403].into_iter().cycle()) {
        let message = json!({"error": {"message": format!("Incorrect API key provided: {mask}. See the docs.")}});
        let rig =
            Rig::new(move |_| Reply::json(status, &message).header("www-authenticate", &format!("Bearer key={mask}")))
                .await;
        let error = rig.fails(with_head(json!([])), ErrorCode::Auth, "Incorrect API key provided: *").await;
        let shown = format!("{error:?}");
        assert!(shown.contains("See the docs") && !shown.contains("sk-") && !shown.contains(&end[1..]), "{shown}");
        rig.still_works().await;
    }
}

#[tokio::test]
async fn g32_compression_and_ranges_are_refused() {
    let rig =
        Rig::new(|_| Reply::status(200).header("content-encoding", "gzip").chunk(Bytes::from_static(b"\x1f\x8b")))
            .await;
    for (name, value) in [("accept-encoding", "gzip"), ("range", "bytes=0-9"), ("te", "gzip")] {
        rig.denies(with_head(json!([[name, value]])), name).await;
    }
    rig.fails(fetch("POST /chat"), ErrorCode::BadResponse, "compressed").await;
    assert_eq!(rig.vendor.received()[0].header("accept-encoding"), Some("identity"));
    rig.still_works().await;
}

#[tokio::test]
async fn g33_no_error_capture_or_setting_shows_the_key() {
    type Script = fn(&Received) -> Reply;
    let scripts: [Script; 5] = [
        |sent| mirror(200)(sent),
        |sent| mirror(401)(sent),
        |sent| mirror(500)(sent),
        |sent| mirror(200)(sent).cut(),
        |_| Reply::reset(),
    ];
    for auth in [Auth::Bearer, Auth::Query("code".into())] {
        for script in scripts {
            let rig = Rig::with(script, |settings, _| {
                settings.grant.auth = auth.clone();
                assert!(!format!("{settings:?}").contains(CANARY_KEY));
            })
            .await;
            let options = CallOptions { capture: Some(Capture::default()), ..CallOptions::default() };
            let outcome = rig.provider.call(Job::Text(Request::prompt("hi")), options.clone()).answer().await;
            let [exchange] = options.capture.unwrap().exchanges().try_into().unwrap();
            let shown = format!(
                "{outcome:?} {exchange:?} {} {:?}",
                String::from_utf8_lossy(&exchange.response_body),
                rig.provider
            );
            assert!(exchange.request_body == b"hi" && !shown.contains(CANARY_KEY), "{shown}");
        }
    }
}

#[tokio::test]
async fn g34_the_host_signs_for_aws() {
    let id = "AKIDEXAMPLE0123456789";
    let secret = "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY";
    let token = "session-token-0123456789";
    let rig = Rig::with(mirror(200), |settings, _| {
        set_key(settings, &format!("{id}:{secret}:{token}"));
        settings.grant.auth = Auth::SigV4(SigV4 { service: "bedrock".into(), region: Some("eu-west-1".into()) });
    })
    .await;
    let seen = rig.answer(json!("look_around")).await.text();
    let sent = &rig.vendor.received()[0];
    let authorization = sent.header("authorization").unwrap();
    assert!(authorization.starts_with(&format!("AWS4-HMAC-SHA256 Credential={id}/")), "{authorization}");
    assert!(authorization.contains("/eu-west-1/bedrock/aws4_request") && authorization.contains("host;"));
    assert_eq!(sent.header("x-amz-security-token"), Some(token));
    assert!(
        !format!("{sent:?}").contains(secret) && [id, secret, token].iter().all(|part| !seen.contains(part)),
        "{seen}"
    );
    rig.still_works().await;
}

#[tokio::test]
async fn g35_nothing_outlives_a_call() {
    let rig = Rig::new(ok).await;
    for secret in ["first caller's prompt", "second caller's prompt"] {
        assert_eq!(rig.answer(json!({"remember": secret})).await.text(), "");
    }
    rig.still_works().await;
}

#[tokio::test]
async fn g35_nor_in_a_slot_of_the_pool() {
    let vendor = MockVendor::start(ok);
    let component = std::fs::read(tolmach_tests::rogue_component()).unwrap();
    let adapter = crate::rig::sandbox(Some(1)).load(component, None).await.unwrap();
    let provider = adapter.provider(settings(&vendor.url()), &network()).await.unwrap();
    let ask = async |trick: Value| provider.generate(Request::prompt(trick.to_string())).answer().await.unwrap();
    ask(json!({"remember": "first caller's prompt ".repeat(200_000)})).await;
    let answer = ask(json!("look_around")).await;
    let MediaSource::Bytes(memory) = &answer.message.media().next().unwrap().source else { panic!() };
    assert!(!String::from_utf8_lossy(memory).contains("first caller"));
}

#[tokio::test]
async fn a_key_file_is_read_again_when_it_changes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rig = Rig::with(ok, |settings, _| settings.key = Some(Arc::new(KeyFile(file.path().into())))).await;
    rig.fails(fetch("POST /chat"), ErrorCode::InvalidConfig, "the key is empty").await;
    for (saved, key) in [("\u{feff}first\r\n", "Bearer first"), ("second\n", "Bearer second")] {
        std::fs::write(&file, saved).unwrap();
        rig.still_works().await;
        assert_eq!(rig.vendor.received().pop().unwrap().header("authorization"), Some(key));
    }
}

#[tokio::test]
async fn a_replay_goes_back_only_to_its_issuer() {
    let rig = Rig::new(ok).await;
    let signed = rig.answer(events(&[&["started", "think 0", "sign 0", "done"]])).await.message;
    assert_eq!(signed.parts[0].body, Body::Reasoning(String::new()));
    let request = Request::new([signed, Message::user(r#""look_around""#)]);

    type Change = fn(&mut ProviderSettings);
    let changes: [(Change, bool); 5] = [
        (|settings| settings.name = "renamed".into(), true),
        (|settings| set_key(settings, "another-account-0123456789"), false),
        (|settings| settings.default_model = Some("another".into()), false),
        (|settings| settings.account = Some("another".into()), false),
        (
            |settings| {
                settings.grant.base_url = settings
                    .grant
                    .base_url
                    .take()
                    .map(|url| url.to_string().replace("127.0.0.1", "localhost").parse().unwrap())
            },
            false,
        ),
    ];
    for (change, kept) in changes {
        let mut settings = settings(&format!("{}/v1", rig.vendor.url()));
        change(&mut settings);
        let answer = rogue()
            .await
            .provider(settings, &network())
            .await
            .unwrap()
            .generate(request.clone())
            .answer()
            .await
            .unwrap();
        assert_eq!((answer.text().contains("signature"), answer.warnings.is_empty()), (kept, kept));
    }
}

#[tokio::test]
async fn another_vendors_options_never_reach_the_adapter() {
    let extra = [("rogue", "mine"), ("rogue/more", "mine too"), ("other", "theirs"), ("roguelike", "theirs")];
    let extra = extra.into_iter().map(|(key, value)| (key.into(), json!(value).into())).collect();
    let request = Request { extra, ..Request::prompt(r#""look_around""#) };
    let seen = Rig::new(ok).await.provider.generate(request).answer().await.unwrap().text();
    assert!(seen.contains("mine too") && !seen.contains("theirs"), "{seen}");
}
