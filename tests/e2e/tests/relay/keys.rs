//! Keys' models, rates and budgets, and what is charged to them.

use std::sync::Arc;

use tokio::sync::Notify;
use tolmach_mock::openai;

use crate::*;

/// A dollar for a thousand tokens of output, and nothing for input.
fn priced() -> Value {
    json!({"max_output_tokens": 4000, "prices": {"input": 0, "output": 1000}})
}

/// A server with the key `team`, which has these limits, and the keys `other` and `ops`, which have none.
async fn team(provider_type: &str, vendor: &MockVendor, limits: Value) -> Gateway {
    let entry = |models| merged(tolmach_tests::provider(provider_type), json!({"models": models}));
    let dear = json!({"prices": {"input": 1000, "output": 1000, "audio_input": 5000}});
    let config = json!({
        "providers": {"p": entry(json!({"m": priced(), "slow": priced(), "dear": dear})), "q": entry(json!({}))},
        "routes": {
            "r": {"providers": ["p/m"]},
            "mixed": {"providers": ["p/m"], "last_resort": "q/unpriced"},
            "race": {"providers": ["p/slow", "p/m"], "race_after": 0.01},
            "*-large": {"providers": ["q/large"]},
        },
    });
    let keys = [
        merged(json!({"name": "team", "key": "team"}), limits),
        json!({"name": "other", "key": "other"}),
        json!({"name": "ops", "key": "ops", "admin": true}),
    ];
    let server = serde_json::from_value(json!({"keys": keys})).unwrap();
    Gateway::configured(tolmach_tests::host(config, &vendor.url()).await, server)
}

fn as_key(key: &str, request: Builder) -> Builder {
    request.header("x-api-key", key)
}

async fn post(gateway: &Gateway, key: &str, path: &str, body: impl ToString) -> Response<String> {
    gateway.send(as_key(key, Request::post(path)), body.to_string()).await
}

async fn get(gateway: &Gateway, key: &str, path: &str) -> Response<String> {
    gateway.send(as_key(key, Request::get(path)), "").await
}

async fn chat(gateway: &Gateway, more: Value) -> Response<String> {
    post(gateway, "team", CHAT, merged(question(CHAT), more)).await
}

async fn usage(gateway: &Gateway, key: &str) -> Vec<Value> {
    parsed(&get(gateway, key, "/v1/usage").await)["usage"].as_array().unwrap().clone()
}

fn counted(reply: Reply, usage: Value) -> Reply {
    let last = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage});
    reply.data(last).data("[DONE]")
}

/// Each answer costs a dollar. The model `slow` ends its answer when it is told to.
fn billing() -> (MockVendor, Arc<Notify>) {
    let go_on = Arc::new(Notify::new());
    let signal = go_on.clone();
    let vendor = MockVendor::start(move |request| {
        if request.body.is_empty() {
            return Reply::json(200, json!({"data": [{"id": "m"}, {"id": "unpriced"}]}));
        }
        let reply = Reply::sse().data(openai::text("12345678"));
        let reply = if request.json()["model"] == "slow" { reply.wait_for(signal.clone()) } else { reply };
        counted(reply, json!({"prompt_tokens": 10, "completion_tokens": 1000}))
    });
    (vendor, go_on)
}

#[track_caller]
fn assert_refused(response: &Response<String>, status: u16, words: &str) {
    assert!(response.status() == status && response.body().contains(words), "{response:?}");
}

#[tokio::test]
async fn the_list_holds_for_every_way_to_name_a_model() {
    let (vendor, _) = billing();
    let gateway = team("openai", &vendor, json!({"models": ["r", "p/m*"]})).await;
    for more in [
        json!({"model": "q"}),
        json!({"model": "p/dear"}),
        json!({"model": "mixed"}),
        json!({"model": null}),
        json!({"model": "nowhere"}),
        json!({"model": "p/m-large"}),
        json!({"model": "p/m/../dear"}),
        json!({"models": ["m", "dear"]}),
        json!({"Fallbacks": [{"model": "dear"}]}),
        json!({"extra": {"openai": {"preset": "dear"}}}),
    ] {
        assert_refused(&chat(&gateway, more).await, 403, "model_not_allowed");
    }
    for path in [
        MESSAGES,
        "/v1/messages/count_tokens",
        RESPONSES,
        "/v1/embeddings",
        "/v1/audio/speech",
        "/v1/rerank",
        "/v1/images/edits",
    ] {
        assert_refused(&post(&gateway, "team", path, json!({"model": "q/m"})).await, 403, "may not use `q/m`");
    }
    let in_path = post(&gateway, "team", "/v1beta/models/q%2Fm:countTokens", json!({"model": "r"})).await;
    assert_refused(&in_path, 403, "PERMISSION_DENIED");
    for (model, other) in [("q/m", "prompt"), ("r", "models[]")] {
        let part = |name, value| format!("--b\r\ncontent-disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n");
        let form = part("model", model) + &part(other, "dear") + &part("file", "RIFF") + "--b--\r\n";
        let request =
            Request::post("/v1/audio/transcriptions").header("content-type", "multipart/form-data; boundary=b");
        assert_refused(&gateway.send(as_key("team", request), form).await, 403, "model_not_allowed");
    }
    for body in [r#"{"model": "r", "\u006dodel": "q"}"#, r#"{"model": "r", "MODEL": "q"}"#] {
        assert_eq!(post(&gateway, "team", CHAT, body).await.status(), 400);
    }
    assert!(vendor.received().is_empty());

    for more in [json!({}), json!({"model": "p"}), json!({"model": "p/m2", "models": ["m3"]})] {
        assert_eq!(chat(&gateway, more).await.status(), 200);
    }
    let listed = parsed(&get(&gateway, "team", "/v1/models").await);
    let ids: Vec<_> = listed["data"].as_array().unwrap().iter().map(|model| &model["id"]).collect();
    assert_eq!(ids, ["r", "p", "p/m"]);
    assert_eq!(get(&gateway, "team", "/v1/models/q/m").await.status(), 404);
    assert_eq!(get(&gateway, "other", "/v1/models/q/m").await.status(), 200);
}

#[tokio::test]
async fn a_request_that_names_no_model_is_judged_by_its_own_jobs_default() {
    let (vendor, _) = billing();
    let defaults = json!({"default_model": "cheap", "default_models": {"text": "dear", "embedding": "small"}});
    let config = json!({"providers": {"p": merged(tolmach_tests::provider("openai"), defaults)}});
    let server = json!({"keys": [{"name": "team", "key": "team", "models": ["p/cheap", "p/small"]}]});
    let host = tolmach_tests::host(config, &vendor.url()).await;
    let gateway = Gateway::configured(host, serde_json::from_value(server).unwrap());

    assert_refused(&chat(&gateway, json!({"model": "p"})).await, 403, "model_not_allowed");
    assert!(vendor.received().is_empty());
    post(&gateway, "team", "/v1/embeddings", json!({"model": "p", "input": "Hi"})).await;
    assert_eq!(vendor.received()[0].json()["model"], "small");
}

#[tokio::test]
async fn a_spent_budget_is_refused_so_that_no_sdk_tries_again() {
    let (vendor, _) = billing();
    let gateway = team("openai", &vendor, json!({"budget": {"usd": 2, "per": "month"}})).await;
    assert_refused(&chat(&gateway, json!({"max_tokens": 1000, "n": 3})).await, 429, "($3.000000)");
    assert_eq!(chat(&gateway, json!({"max_tokens": 1000})).await.status(), 200);
    assert_eq!(chat(&gateway, json!({})).await.status(), 200);
    for (path, status, words) in
        [(CHAT, 429, "insufficient_quota"), (MESSAGES, 402, "billing_error"), (GEMINI, 402, "RESOURCE_EXHAUSTED")]
    {
        let refusal = post(&gateway, "team", path, question(path)).await;
        assert_refused(&refusal, status, words);
        assert_refused(&refusal, status, "budget of $2 a month");
        assert_refused(&refusal, status, "-01 at 00:00 UTC");
        assert_eq!(refusal.headers()["x-should-retry"], "false");
        assert!(refusal.headers().contains_key("retry-after"));
    }
    assert_eq!(vendor.received().len(), 2);
    let count = json!({"model": "r", "messages": [{"role": "user", "content": "Hi"}]});
    assert_eq!(post(&gateway, "team", "/v1/messages/count_tokens", count).await.status(), 200);
    assert_eq!(post(&gateway, "other", CHAT, question(CHAT)).await.status(), 200);
}

#[tokio::test]
async fn a_call_under_way_holds_what_it_may_cost() {
    for (limits, words) in [
        (json!({"budget": {"usd": 3, "per": "month"}}), "counting the calls under way"),
        (json!({"budget": {"tokens": 3000, "per": "month"}}), "3000 tokens a month"),
        (json!({"rate": {"concurrent": 1}}), "1 calls at once"),
    ] {
        let (vendor, go_on) = billing();
        let gateway = team("openai", &vendor, limits).await;
        let slow = merged(question(CHAT), json!({"model": "p/slow"})).to_string();
        let open = gateway.open(as_key("team", Request::post(CHAT)), slow).await;
        let refusal = chat(&gateway, json!({"max_tokens": 1000})).await;
        assert_refused(&refusal, 429, words);
        assert_eq!(refusal.headers()["x-should-retry"], "true");
        go_on.notify_one();
        open.into_body().collect().await.unwrap();
        assert_eq!(chat(&gateway, json!({"max_tokens": 1000})).await.status(), 200);
    }
}

#[tokio::test]
async fn a_rate_says_which_it_is_and_when_it_lifts() {
    let (vendor, _) = billing();
    for (rate, words) in [("requests_per_minute", "1 requests a minute"), ("tokens_per_minute", "1 tokens a minute")] {
        let gateway = team("openai", &vendor, json!({"rate": {rate: 1}})).await;
        assert_eq!(chat(&gateway, json!({})).await.status(), 200);
        let refusal = chat(&gateway, json!({})).await;
        assert_refused(&refusal, 429, words);
        assert!(refusal.headers().contains_key("retry-after"));
    }
}

#[tokio::test]
async fn a_budget_in_dollars_refuses_what_it_cannot_count() {
    let (vendor, _) = billing();
    let gateway = team("openai", &vendor, json!({"budget": {"usd": 100, "per": "day"}})).await;
    let line = r#"under `providers.q`, add `models: { \"unpriced\": { prices: { input: USD, output: USD } } }`"#;
    assert_refused(&chat(&gateway, json!({"model": "mixed"})).await, 403, line);
    assert_refused(&chat(&gateway, json!({"models": ["dear"]})).await, 403, "model_not_priced");
    assert_refused(&chat(&gateway, json!({"background": true})).await, 403, "`background`");
    assert!(vendor.received().is_empty());
    assert!(!get(&gateway, "team", "/v1/models").await.body().contains("unpriced"));
}

#[tokio::test]
async fn an_abandoned_stream_is_charged() {
    let (vendor, _) = billing();
    let gateway = team("openai", &vendor, json!({})).await;
    let slow = merged(question(CHAT), json!({"model": "p/slow"})).to_string();
    drop(gateway.open(as_key("team", Request::post(CHAT)), slow).await);
    let rows = loop {
        let rows = usage(&gateway, "team").await;
        if !rows.is_empty() {
            break rows;
        }
    };
    assert_eq!((&rows[0]["output_tokens"], &rows[0]["usd"]), (&json!(2), &json!(0.002)));
}

#[tokio::test]
async fn a_races_loser_and_an_answer_with_no_count_are_charged() {
    let vendor = MockVendor::start(|request| match request.json()["model"].as_str() {
        Some("slow") => Reply::sse().wait_for(Arc::default()),
        _ if request.json()["stream"] == true => openai::streamed(&["12345678"]),
        _ => Reply::json(200, json!({"choices": [{"message": {"content": "123456789012"}, "finish_reason": "stop"}]})),
    });
    let gateway = team("openai", &vendor, json!({})).await;
    assert_eq!(chat(&gateway, json!({"model": "race"})).await.status(), 200);
    assert_eq!(chat(&gateway, json!({"stream": false})).await.status(), 200);
    let rows = usage(&gateway, "team").await;
    assert_eq!((&rows[0]["model"], &rows[0]["usd"]), (&json!("p/m"), &json!(0.005)), "{rows:?}");
    assert_eq!(rows[1]["model"], "p/slow");
    assert!(rows.iter().all(|row| row["input_tokens"].as_u64() > Some(0)));
}

#[tokio::test]
async fn audio_and_an_hours_cache_are_charged_at_their_own_prices() {
    let chat_usage =
        json!({"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"audio_tokens": 500}});
    let message_usage = json!({
        "input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 2000,
        "cache_creation": {"ephemeral_1h_input_tokens": 1000},
    });
    let gemini_usage = json!({
        "promptTokenCount": 1000, "totalTokenCount": 1000,
        "promptTokensDetails": [{"modality": "TEXT", "tokenCount": 500}, {"modality": "AUDIO", "tokenCount": 500}],
    });
    let converse_usage = json!({
        "inputTokens": 0, "outputTokens": 0, "cacheWriteInputTokens": 2000,
        "cacheDetails": [{"inputTokens": 1000, "ttl": "1h"}, {"inputTokens": 1000, "ttl": "5m"}],
    });
    let output = json!({"message": {"content": [{"text": "Hi"}]}});
    let candidate = json!({"content": {"parts": [{"text": "Hi"}]}, "finishReason": "STOP"});
    for (provider_type, answer) in [
        ("openai", json!({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], "usage": chat_usage})),
        (
            "anthropic",
            json!({"content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn", "usage": message_usage}),
        ),
        ("bedrock", json!({"output": output, "stopReason": "end_turn", "usage": converse_usage})),
        ("gemini", json!({"candidates": [candidate], "usageMetadata": gemini_usage})),
    ] {
        let vendor = MockVendor::start(move |_| Reply::json(200, answer.clone()));
        let gateway = team(provider_type, &vendor, json!({})).await;
        for path in [CHAT, MESSAGES] {
            let body = merged(question(path), json!({"model": "p/dear", "stream": false}));
            assert_eq!(post(&gateway, "team", path, body).await.status(), 200);
        }
        assert_eq!(usage(&gateway, "team").await[0]["usd"], 6.0, "{provider_type}");
    }
}

#[tokio::test]
async fn others_usage_and_the_metrics_need_a_key_that_is_marked() {
    let (vendor, _) = billing();
    let gateway = team("openai", &vendor, json!({})).await;
    for key in ["team", "other"] {
        post(&gateway, key, CHAT, question(CHAT)).await;
    }
    let names = |rows: Vec<Value>| rows.iter().map(|row| row["key"].clone()).collect::<Vec<_>>();
    assert_eq!(names(usage(&gateway, "team").await), ["team"]);
    assert_eq!(names(usage(&gateway, "ops").await), ["other", "team"]);
    for path in ["/metrics", "/v1/usage?key_name=other"] {
        assert_refused(&get(&gateway, "team", path).await, 403, "admin: true");
        assert_eq!(get(&gateway, "ops", path).await.status(), 200);
    }
    assert_refused(&get(&gateway, "ops", "/v1/usage?from=soon").await, 400, "must be a day");
}

#[tokio::test]
async fn a_key_works_until_its_last_day() {
    let (vendor, _) = billing();
    let expired = team("openai", &vendor, json!({"expires": "2020-06-30"})).await;
    assert_refused(&chat(&expired, json!({})).await, 401, "expired at the end of 2020-06-30");
    let valid = team("openai", &vendor, json!({"expires": "9999-06-30"})).await;
    assert_eq!(chat(&valid, json!({})).await.status(), 200);
}

#[tokio::test]
async fn what_the_vendor_stores_for_one_key_is_refused_to_another() {
    let answer = json!({"id": "resp_1", "status": "completed", "output": [{"type": "reasoning", "id": "rs_1"}]});
    let vendor = MockVendor::start(move |_| Reply::json(200, answer.clone()));
    let gateway = team("openai-responses", &vendor, json!({})).await;
    let first = json!({"model": "r", "input": "Hi", "store": true});
    assert_eq!(post(&gateway, "team", RESPONSES, &first).await.status(), 200);
    for more in
        [json!({"previous_response_id": "resp_1"}), json!({"input": [{"type": "item_reference", "id": "rs_1"}]})]
    {
        let next = merged(first.clone(), more);
        assert_refused(&post(&gateway, "other", RESPONSES, &next).await, 404, "not found");
        assert_eq!(post(&gateway, "team", RESPONSES, &next).await.status(), 200);
    }
}
