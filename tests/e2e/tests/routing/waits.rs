//! Waits and races, as vendors see them.

use std::time::{Duration, SystemTime};

use serde_json::json;
use tolmach::{ErrorCode, Provider, Request};
use tolmach_mock::{MockVendor, Reply, Turn};
use tolmach_tests::{host, provider};

#[tokio::test]
async fn each_form_of_retry_after_holds_back_every_provider_with_that_key() {
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3000));
    let limited = || Reply::json(429, json!({"error": {"message": "slow down"}}));
    let details = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3000s"}]);
    let forms = [
        ("openai", limited().header("retry-after", "3000")),
        ("openai", limited().header("retry-after", "2999.5")),
        ("openai", limited().header("retry-after-ms", "3000000")),
        ("anthropic", limited().header("retry-after", &date)),
        ("anthropic", Reply::status(529).header("retry-after", "3000")),
        (
            "gemini",
            Reply::json(429, json!({"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details}})),
        ),
    ];
    for (wire, reply) in forms {
        let vendor = MockVendor::replying([reply, Turn::text("ok").on(wire)]);
        let mut other = provider(wire);
        other["api_key"] = "another-account's-key".into();
        let host =
            host(json!({"providers": {"a": provider(wire), "b": provider(wire), "c": other}}), &vendor.url()).await;

        let answer = host.generate(Request::prompt("Hi")).answer().await.unwrap();
        assert_eq!(answer.attempts.iter().map(|attempt| attempt.provider.as_str()).collect::<Vec<_>>(), ["a", "c"]);
        let error = host.generate(Request::prompt("Hi").model("b")).answer().await.unwrap_err();
        assert_eq!((error.code, vendor.received().len()), (ErrorCode::RateLimit, 2));
        assert!((2400..=3000).contains(&error.retry_after.unwrap().as_secs()), "{error:?}");
    }
}

#[tokio::test]
async fn the_loser_of_a_race_has_its_connection_closed() {
    let (asked, mut was_asked) = tokio::sync::watch::channel(false);
    let slow = MockVendor::start(move |_| {
        asked.send_replace(true);
        Reply::sse().stall()
    });
    let go = std::sync::Arc::new(tokio::sync::Notify::new());
    let content = tolmach_mock::openai::text("ok");
    let quick =
        MockVendor::replying([tolmach_mock::openai::finish(Reply::sse().wait_for(go.clone()).data(content), "stop")]);
    let mut rival = provider("openai");
    rival["base_url"] = quick.url().into();
    let route = json!({"strategy": "latency_sensitive", "providers": ["slow", "quick"], "race_after": 0.01});
    let config = json!({"providers": {"slow": provider("openai"), "quick": rival}, "routes": {"default": route}});
    let host = host(config, &slow.url()).await;

    let release = async {
        was_asked.changed().await.unwrap();
        go.notify_one();
    };
    let (answer, ()) = tokio::join!(host.generate(Request::prompt("Hi")).answer(), release);
    assert_eq!(
        answer.unwrap().attempts.iter().map(|it| it.code).collect::<Vec<_>>(),
        [Some(ErrorCode::Cancelled), None]
    );
    tokio::time::timeout(Duration::from_secs(60), slow.all_closed()).await.unwrap();
}
