use std::sync::Arc;

use tolmach_core::{Attempt, Error, ErrorCode, MediaSource, Model, Profile, Provider, Result, Warning, async_trait};
use tower_service::Service;

use crate::*;

fn failing(error: Error) -> Running {
    serve(answering(move |_, _| error.clone()), json!({}))
}

#[tokio::test]
async fn each_error_has_its_dialects_status_and_shape() {
    for (code, openai, anthropic) in [
        (ErrorCode::InvalidRequest, (400, "invalid_request"), (400, "invalid_request_error")),
        (ErrorCode::ContextLength, (400, "context_length_exceeded"), (400, "invalid_request_error")),
        (ErrorCode::Auth, (401, "provider_auth_failed"), (401, "authentication_error")),
        (ErrorCode::ProviderNotFound, (404, "model_not_found"), (404, "not_found_error")),
        (ErrorCode::Quota, (429, "insufficient_quota"), (402, "billing_error")),
        (ErrorCode::RateLimit, (429, "rate_limit_exceeded"), (429, "rate_limit_error")),
        (ErrorCode::Unavailable, (503, "unavailable"), (529, "overloaded_error")),
        (ErrorCode::Timeout, (504, "timeout"), (504, "timeout_error")),
        (ErrorCode::Denied, (502, "adapter_failed"), (502, "api_error")),
    ] {
        let running = failing(Error::new(code, "no"));
        for stream in [false, true] {
            let chat = running.post(CHAT, hi(stream)).await;
            let messages = running.post(MESSAGES, hi(stream)).await;
            assert_eq!((chat.status().as_u16(), parsed(&chat)["error"]["code"].as_str().unwrap()), openai);
            assert_eq!((messages.status().as_u16(), parsed(&messages)["error"]["type"].as_str().unwrap()), anthropic);
            assert_eq!(parsed(&messages)["request_id"], messages.headers()["request-id"].to_str().unwrap());
        }
    }
}

#[tokio::test]
async fn clients_retry_only_where_that_adds_something() {
    let limited = Error::new(ErrorCode::RateLimit, "no").with_retry_after(Duration::from_millis(1500));
    let response = failing(limited).post(CHAT, hi(false)).await;
    let headers = ["retry-after", "retry-after-ms", "x-should-retry"].map(|name| &response.headers()[name]);
    assert_eq!(headers, ["2", "1500", "true"]);

    for (code, attempts, expected) in
        [(ErrorCode::Unavailable, 1, "true"), (ErrorCode::Unavailable, 3, "false"), (ErrorCode::Quota, 1, "false")]
    {
        let mut error = Error::new(code, "no");
        error.attempts = vec![Attempt::default(); attempts];
        assert_eq!(failing(error).post(CHAT, hi(false)).await.headers()["x-should-retry"], expected);
    }
}

#[tokio::test]
async fn a_header_or_the_cache_key_names_the_session() {
    let running = serve(answering(|_, options| text_events("p", options.session.unwrap_or_default())), json!({}));
    let body = json!({"messages": [{"role": "user", "content": "Hi"}], "prompt_cache_key": "in-body"}).to_string();
    for (request, expected) in
        [(Request::post(CHAT), "in-body"), (Request::post(CHAT).header("X-Session-Id", "s1"), "s1")]
    {
        assert_eq!(parsed(&running.ask(request, body.clone()).await)["choices"][0]["message"]["content"], expected);
    }
}

#[tokio::test]
async fn warnings_in_headers_stay_text() {
    let warning = Event::Warning(Warning::new("odd", "é\r\nset-cookie: a"));
    let running = serve(answering(move |_, _| [vec![warning.clone()], text_events("p", "Hi")].concat()), json!({}));
    let response = running.post(CHAT, hi(false)).await;
    assert_eq!(response.headers()["x-tolmach-warning"], "odd: ???set-cookie: a");
    assert_eq!(
        (response.headers().get("set-cookie"), &response.headers()["x-tolmach-provider"]),
        (None, &"p".parse().unwrap())
    );
}

#[tokio::test]
async fn an_upload_reaches_the_provider_whole() {
    let running = serve(
        answering(|job, _| {
            let Job::Transcription(job) = job else { panic!() };
            assert_eq!(job.audio.source, MediaSource::Bytes("RIFF\r\n--".into()));
            text_events("p", job.audio.media_type)
        }),
        json!({}),
    );
    let post = || Request::post("/v1/audio/transcriptions").header("content-type", "multipart/form-data; boundary=B");
    let part = "--B\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.wav\"\r\n\r\nRIFF\r\n--";
    assert_eq!(running.ask(post(), format!("{part}\r\n--B--\r\n")).await.body(), r#"{"text":"audio/wav"}"#);
    assert!(running.ask(post(), part).await.body().contains("cut short"));
}

struct Listing;

#[async_trait]
impl Provider for Listing {
    fn profile(&self, _: Option<&str>) -> Result<Arc<Profile>> {
        Ok(Arc::new(Profile::named("p")))
    }

    fn call(&self, _: Job, _: CallOptions) -> EventStream {
        text_events("p", "Hi").into()
    }

    async fn models(&self, _: CallOptions) -> Result<Vec<Model>> {
        Ok(vec![Model { id: "p/m".into(), ..Model::default() }])
    }
}

#[tokio::test]
async fn models_are_listed_in_the_askers_dialect() {
    let running = serve(Backend::new(Listing), json!({}));
    assert_eq!(parsed(&running.get("/v1/models").await)["data"][0]["owned_by"], "p");
    let anthropic = running.ask(Request::get("/v1/models?limit=5").header("anthropic-version", "2023-06-01"), "").await;
    assert_eq!(parsed(&anthropic)["last_id"], "p/m");
    for google in [Request::get("/v1beta/models"), Request::get("/v1/models").header("x-goog-api-key", "k")] {
        assert_eq!(parsed(&running.ask(google, "").await)["models"][0]["name"], "models/p/m");
    }
    assert_eq!(parsed(&running.get("/v1beta/models/p/m").await)["name"], "models/p/m");
    assert_eq!(parsed(&running.get("/models/p/m").await)["id"], "p/m");
    for (path, status) in
        [("/v1/models/p%2Fm", 200), ("/v1/models/p/m", 200), ("/v1/models/q", 404), ("/v2", 404), (CHAT, 405)]
    {
        assert_eq!(running.get(path).await.status(), status, "{path}");
    }
}

#[tokio::test]
async fn tokens_are_guessed_where_nothing_counts_them() {
    let counted = serve(saying("Hi"), json!({})).post("/v1/messages/count_tokens", hi(false)).await;
    assert_eq!(parsed(&counted), json!({"input_tokens": 4, "estimated": true}));
}

#[tokio::test]
async fn it_can_be_mounted_behind_checks_of_ones_own() {
    let request = || Request::post(CHAT).header("host", "app.example").body(hi(true)).unwrap();
    let mut config = ServerConfig::default();
    assert_eq!(Server::new(saying("Hello"), config.clone()).call(request()).await.unwrap().status(), 403);
    config.checked_upstream = true;
    let body = Server::new(saying("Hello"), config).call(request()).await.unwrap().into_body();
    assert!(body.collect().await.unwrap().to_bytes().ends_with(b"data: [DONE]\n\n"));
}
