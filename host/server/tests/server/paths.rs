use crate::*;

const CONTENTS: &str = r#"{"contents": [{"parts": [{"text": "Hi there"}]}]}"#;

/// A backend that answers with the name of the model that it was asked for.
fn naming() -> Backend {
    answering(|job, _| text_events("p", job.model().unwrap_or_default()))
}

#[tokio::test]
async fn the_version_may_be_left_out() {
    let running = serve(saying("Hello"), json!({}));
    assert_eq!(
        parsed(&running.post("/chat/completions", hi(false)).await)["choices"][0]["message"]["content"],
        "Hello"
    );
    assert_eq!(parsed(&running.post("/messages", hi(false)).await)["content"][0]["text"], "Hello");
    for path in ["/v1/healthz", "/v1/v1/models", "/v1beta/chat/completions", "/modelsx", "/v1"] {
        assert_eq!(running.get(path).await.status(), 404, "{path}");
    }
}

#[tokio::test]
async fn a_model_in_a_path_may_hold_slashes_and_colons() {
    let running = serve(naming(), json!({}));
    for (path, model) in [
        ("/v1beta/models/m:generateContent", "m"),
        ("/v1/models/p/llama3:8b:generateContent", "p/llama3:8b"),
        ("/v1alpha/models/p%2Fm%3AgenerateContent", "p/m"),
        ("/models/p/models/m:countTokens:generateContent?x=y", "p/models/m:countTokens"),
    ] {
        let answer = parsed(&running.post(path, CONTENTS).await);
        assert_eq!(answer["candidates"][0]["content"]["parts"][0]["text"], model, "{path}");
    }
    let metrics = running.get("/metrics").await.into_body();
    assert!(metrics.contains(r#"{endpoint="/v1beta/models/{model}:generateContent",status="200",outcome="ok"} 4"#));
    assert!(!metrics.contains("llama3"));
}

#[tokio::test]
async fn each_of_geminis_methods_has_its_form() {
    let running = serve(naming(), json!({}));
    for (method, status, content_type, start) in [
        ("streamGenerateContent?alt=sse", 200, "text/event-stream", r#"data: {"candidates""#),
        ("streamGenerateContent?%24alt=sse", 200, "text/event-stream", r#"data: {"candidates""#),
        ("streamGenerateContent", 200, "application/json", r#"[{"candidates""#),
        ("countTokens", 200, "application/json", r#"{"totalTokens":2,"estimated":true}"#),
        ("embedContent", 400, "application/json", r#"{"error":{"code":400,"message":"`content` is required""#),
        ("batchEmbedContents", 400, "application/json", r#"{"error":{"code":400,"message":"`requests` is empty""#),
        ("predict", 404, "application/json", r#"{"error":{"code":404"#),
    ] {
        let response = running.post(&format!("/v1beta/models/m:{method}"), CONTENTS).await;
        assert_eq!(response.status(), status, "{method}");
        assert_eq!(response.headers()["content-type"], content_type);
        assert!(response.body().starts_with(start), "{}", response.body());
    }
}

#[tokio::test]
async fn googles_clients_send_their_key_in_a_header_or_the_query() {
    const GENERATE: &str = "/v1beta/models/m:generateContent";
    let running = serve(naming(), json!({"keys": [{"name": "ci", "key": "right+key="}]}));
    let in_header = running.ask(Request::post(GENERATE).header("x-goog-api-key", "right+key="), CONTENTS).await;
    assert_eq!(in_header.status(), 200);
    for query in ["key=right+key=", "alt=json&key=right%2Bkey%3D"] {
        assert_eq!(running.post(&format!("{GENERATE}?{query}"), CONTENTS).await.status(), 200);
    }
    let refused = running.post(&format!("{GENERATE}?key=wrong-key"), CONTENTS).await;
    assert_eq!(parsed(&refused)["error"]["status"], "UNAUTHENTICATED");
    assert!(!refused.body().contains("wrong-key"));
    assert_eq!(running.post(&format!("{CHAT}?key=right+key="), hi(false)).await.status(), 401);
}

#[tokio::test]
async fn only_a_websocket_upgrade_is_refused() {
    let running = serve(saying("Hello"), json!({}));
    let upgrade = |request: Builder, protocol| request.header("connection", "upgrade").header("upgrade", protocol);
    let refused = running.ask(upgrade(Request::get("/v1/responses"), "WebSocket"), "").await;
    assert_eq!(refused.status(), 426);
    assert_eq!(parsed(&refused)["error"]["code"], "websocket_unsupported");
    assert_eq!(running.ask(upgrade(Request::post(CHAT), "h2c"), hi(false)).await.status(), 200);
}
