//! The metrics by key and model.

use tolmach_core::{Attempt, Done, ErrorCode, Usage};
use tolmach_server::{
    ConfiguredProvider,
    store::{Location, Store},
};

use crate::*;

/// Answers to any name. Those with `priced` in them cost a quarter, and those with `retried` fail once first.
fn lenient() -> Backend {
    let backend = answering(|job, _| {
        let model = job.model().unwrap();
        let usage = Usage { input_tokens: Some(7), ..Usage::default() };
        let cost_usd = model.contains("priced").then_some(0.25);
        let answer = Attempt { provider: "p".into(), model: Some(model.into()), usage, cost_usd, ..Attempt::default() };
        let failure = Attempt { model: Some("refused".into()), code: Some(ErrorCode::Timeout), ..answer.clone() };
        let attempts = model.contains("retried").then_some(failure).into_iter().chain([answer]).collect();
        let done = Event::Done(Box::new(Done { finish: FinishReason::Stop.into(), attempts }));
        [&opening("Hi")[..], &[Event::block_end(0), done]].concat()
    });
    let models = ["configured".into()].into();
    backend.providers([("p".into(), ConfiguredProvider { provider_type: "openai".into(), models })])
}

fn two_keys() -> Running {
    serve(lenient(), json!({"keys": [{"name": "a", "key": "a", "admin": true}, {"name": "b", "key": "b"}]}))
}

async fn call(running: &Running, key: &str, model: &str) -> Response<String> {
    let body = json!({"model": model, "messages": [{"role": "user", "content": "Hi"}]});
    running.ask(Request::post(CHAT).header("x-api-key", key), body.to_string()).await
}

async fn metrics(running: &Running) -> String {
    running.ask(Request::get("/metrics").header("x-api-key", "a"), "").await.into_body()
}

#[tokio::test]
async fn a_failed_attempt_counts_toward_the_cost_and_gets_no_label() {
    let running = two_keys();
    assert_eq!(call(&running, "a", "priced-retried").await.headers()["x-tolmach-cost-usd"], "0.5");
    assert!(!call(&running, "b", "free").await.headers().contains_key("x-tolmach-cost-usd"));
    let metrics = metrics(&running).await;
    for line in [
        r#"tolmach_cost_usd_total{key="a",provider="p",model="priced-retried"} 0.25"#,
        r#"tolmach_cost_usd_total{key="a",provider="p",model="other"} 0.25"#,
        r#"tolmach_key_tokens_total{key="b",provider="p",model="free",kind="input"} 7"#,
        r#"tolmach_key_requests_total{key="b",outcome="ok"} 1"#,
    ] {
        assert!(metrics.lines().any(|other| other == line), "{line} is not in\n{metrics}");
    }
    assert!(!metrics.contains(r#"tolmach_cost_usd_total{key="b""#));
}

#[tokio::test]
async fn a_metric_says_whether_the_store_is_up() {
    assert!(metrics(&two_keys()).await.contains("\ntolmach_store_up 1\n"));
    let file = tempfile::NamedTempFile::new().unwrap();
    let store = Store::open(&Location::Folder(file.path().join("store"))).await.unwrap();
    let running = listen(Server::with_store(lenient(), ServerConfig::default(), store), |listener| listener);
    assert!(metrics(&running).await.contains("\ntolmach_store_up 0\n"));
}

#[tokio::test]
async fn made_up_names_neither_grow_the_metrics_nor_crowd_out_real_ones() {
    let running = two_keys();
    call(&running, "a", "a private sentence").await;
    for number in 0..50 {
        call(&running, "a", &format!("made-up-{number}")).await;
    }
    for (key, model) in [("a", "configured"), ("a", "priced"), ("b", "its-own")] {
        call(&running, key, model).await;
        assert!(metrics(&running).await.contains(&format!(r#"{{key="{key}",provider="p",model="{model}","#)));
    }
    let metrics = metrics(&running).await;
    assert_eq!(metrics.matches("made-up").count(), 32);
    assert!(metrics.contains(&format!(r#"model="other",kind="input"}} {}"#, 7 * 19)) && !metrics.contains("private"));
}
