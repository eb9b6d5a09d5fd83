//! Speech, transcription, images and embeddings.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::Notify;
use tolmach::{EmbeddingRequest, ErrorCode, Event, ImageRequest, Media, Provider, SpeechRequest, TranscriptionRequest};
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::host_of;

#[tokio::test]
async fn speech_streams_as_it_arrives_and_a_cut_is_an_error() {
    let go_on = Arc::new(Notify::new());
    let reply = Reply::status(200).header("content-type", "audio/mpeg").chunk("ID3").wait_for(go_on.clone()).cut();
    let vendor = MockVendor::replying([reply]);
    let mut events = host_of("openai", &vendor.url())
        .await
        .speak(SpeechRequest { model: Some("p/tts".into()), ..SpeechRequest::new("Hi") });
    while !matches!(events.next().await.unwrap(), Event::Bytes { bytes, .. } if bytes == "ID3") {}
    go_on.notify_one();
    assert_eq!(events.answer().await.unwrap_err().code, ErrorCode::Unavailable);
    assert_eq!(vendor.received()[0].json(), json!({"model": "tts", "input": "Hi", "voice": "alloy"}));
}

#[tokio::test]
async fn an_hour_of_audio_is_transcribed_under_default_limits() {
    const HOUR_AT_16_KHZ: usize = 3600 * 16_000 * 2;
    let heard =
        json!({"text": "Hush.", "language": "english", "segments": [{"start": 0, "end": 3600, "text": "Hush."}]});
    let vendor = MockVendor::replying([Reply::json(200, heard)]);
    let audio = Media::bytes("audio/wav", vec![0; HOUR_AT_16_KHZ]);
    let request =
        TranscriptionRequest { model: Some("p/whisper".into()), timestamps: true, ..TranscriptionRequest::new(audio) };
    let answer = host_of("openai", &vendor.url()).await.transcribe(request).answer().await.unwrap();
    assert_eq!((&*answer.text(), answer.transcript.segments.len()), ("Hush.", 1));
    let sent = &vendor.received()[0];
    assert!(sent.header("content-type").unwrap().starts_with("multipart/form-data; boundary="));
    assert!((HOUR_AT_16_KHZ..HOUR_AT_16_KHZ + 1000).contains(&sent.body.len()));
}

#[tokio::test]
async fn a_picture_is_generated_or_edited() {
    let vendor =
        MockVendor::start(|_| Reply::json(200, json!({"data": [{"b64_json": "AAE="}], "output_format": "webp"})));
    let host = host_of("openai", &vendor.url()).await;
    for inputs in [Vec::new(), vec![Media::bytes("image/png", "x")]] {
        let answer = host.image(ImageRequest { inputs, ..ImageRequest::new("An owl") }).answer().await.unwrap();
        assert!(answer.message.media().eq([&Media::bytes("image/webp", vec![0, 1])]));
    }
    let sent = vendor.received();
    assert!(sent[0].target.ends_with("/images/generations") && sent[1].target.ends_with("/images/edits"));
}

#[tokio::test]
async fn a_batch_past_the_vendors_limit_is_split_and_keeps_its_order() {
    // Each vector is its input's number, and they come back in reverse.
    let vendor = MockVendor::start(|request| {
        let inputs = request.json()["input"].as_array().unwrap().clone();
        let entry = |(index, input): (usize, &Value)| json!({"index": index, "embedding": [input.as_str().unwrap().parse::<u16>().unwrap()]});
        let data: Value = inputs.iter().enumerate().rev().map(entry).collect();
        Reply::json(200, json!({"data": data, "usage": {"prompt_tokens": inputs.len()}}))
    });
    for (preset, count, requests) in [("openai", 2049_u16, 2), ("qwen", 300, 30)] {
        vendor.forget();
        let request = EmbeddingRequest::new((0..count).map(|number| number.to_string()));
        let answer = host_of(preset, &vendor.url()).await.embed(request).answer().await.unwrap();
        assert!(answer.embeddings.concat().into_iter().eq((0..count).map(f32::from)));
        assert_eq!((vendor.received().len(), answer.usage.input_tokens), (requests, Some(count.into())));
    }
}

#[tokio::test]
async fn a_full_batch_of_long_vectors_fits_the_default_limits() {
    let entry = format!(r#"{{"embedding":"{}"}}"#, "AACAPwAAgD8AAIA/".repeat(1024));
    let vendor = MockVendor::replying([Reply::json(200, format!(r#"{{"data":[{}]}}"#, vec![entry; 2048].join(",")))]);
    let answer =
        host_of("openai", &vendor.url()).await.embed(EmbeddingRequest::new(["x"; 2048])).answer().await.unwrap();
    assert_eq!((answer.embeddings.len(), &answer.embeddings[2047]), (2048, &vec![1.0; 3072]));
}
