//! Embeddings, speech, transcriptions and pictures.

use http::Request;
use serde_json::json;
use tolmach_mock::{MockVendor, Reply};

use crate::{Gateway, last_body, merged, parsed, warnings};

#[tokio::test]
async fn documents_pass_as_they_are() {
    let vectors = r#"{"data":[{"embedding":[0.12345678901234567]}], "usage":{"prompt_tokens":3},"novelty":1}"#;
    let pictures = r#"{"data":[{"url":"https://example.com/a.png","revised_prompt":"A red dot"}]}"#;
    let cases = [
        ("/v1/embeddings", json!({"model": "p0/e", "input": [[9906, 1917]], "novelty": 1}), vectors),
        ("/v1/images/generations", json!({"model": "p0/e", "prompt": "A dot", "response_format": "url"}), pictures),
    ];
    for (path, request, answer) in cases {
        let vendor = MockVendor::replying([Reply::json(200, answer), Reply::json(200, &answer[..answer.len() - 3])]);
        let gateway = Gateway::of("openai", &vendor).await;
        assert_eq!(gateway.post(path, &request).await.body(), answer);
        assert_eq!(last_body(&vendor), merged(request.clone(), json!({"model": "e"})));
        assert_eq!(gateway.post(path, &request).await.status(), 502);
    }
}

#[tokio::test]
async fn a_server_with_another_tokenizer_gets_text_and_a_long_list_is_split() {
    let vendor = MockVendor::start(|request| {
        let count = request.json()["input"].as_array().unwrap().len();
        Reply::json(200, json!({"data": vec![json!({"embedding": [0.5]}); count]}))
    });
    let gateway = Gateway::of("qwen", &vendor).await;
    let response = gateway.post("/v1/embeddings", json!({"model": "r", "input": [[9906, 1917]]})).await;
    assert_eq!(last_body(&vendor)["input"], json!(["Hello world"]));
    assert!(!warnings(&response).is_empty());
    let response = gateway.post("/v1/embeddings", json!({"model": "r", "input": vec!["a"; 25]})).await;
    assert_eq!((parsed(&response)["data"].as_array().unwrap().len(), vendor.received().len()), (25, 4));
}

#[tokio::test]
async fn speech_is_audio_and_never_a_page() {
    let typed = |media_type, body| Reply::status(200).header("content-type", media_type).chunk(body);
    let vendor = MockVendor::replying([typed("audio/wav", "RIFF"), typed("text/html", "<script>")]);
    let gateway = Gateway::of("openai", &vendor).await;
    let request = json!({"model": "r", "input": "Hi", "voice": {"id": "voice_1"}});
    let response = gateway.post("/v1/audio/speech", &request).await;
    assert_eq!((&**response.body(), &last_body(&vendor)["voice"]), ("RIFF", &request["voice"]));
    assert_eq!(response.headers()["content-type"], "audio/wav");
    assert_eq!(gateway.post("/v1/audio/speech", &request).await.status(), 502);
}

#[tokio::test]
async fn a_form_keeps_its_lists_and_names_one_model() {
    let words = r#"{"text":"Hi","words":[{"word":"Hi","start":0.0,"end":0.25}]}"#;
    let subtitles = Reply::status(200).header("content-type", "text/plain").chunk("1\n00:00:00,000 --> 00:00:01,000\n");
    let vendor = MockVendor::replying([Reply::json(200, words), subtitles]);
    let gateway = Gateway::of("openai", &vendor).await;
    let send = async |fields: &[(&str, &str)]| {
        let part = |(name, value): &(&str, &str)| {
            let file = if *name == "file" { "; filename=\"a.wav\"" } else { "" };
            format!("--b\r\nContent-Disposition: form-data; name=\"{name}\"{file}\r\n\r\n{value}\r\n")
        };
        let form: String = [("model", "p0/w"), ("file", "RIFF")].iter().chain(fields).map(part).collect();
        let request =
            Request::post("/v1/audio/transcriptions").header("content-type", "multipart/form-data; boundary=b");
        gateway.send(request, form + "--b--\r\n").await
    };

    let list = [("timestamp_granularities[]", "word"), ("timestamp_granularities[]", "segment")];
    assert_eq!(send(&list).await.body(), words);
    let sent = String::from_utf8(vendor.received()[0].body.to_vec()).unwrap();
    let parts = ["\"model\"\r\n\r\nw\r\n", "[]\"\r\n\r\nword\r\n", "[]\"\r\n\r\nsegment\r\n", "\r\n\r\nRIFF\r\n"];
    assert!(parts.iter().all(|part| sent.contains(part)), "{sent}");
    assert_eq!(send(&[("response_format", "srt")]).await.body(), "1\n00:00:00,000 --> 00:00:01,000\n");
    assert_eq!(send(&[("model", "dear")]).await.status(), 400);
}
