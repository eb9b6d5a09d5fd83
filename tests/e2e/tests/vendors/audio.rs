//! ElevenLabs and Deepgram.

use std::{iter, sync::Arc};

use serde_json::json;
use tokio::sync::Notify;
use tolmach::{ErrorCode, Event, Media, Provider, Request, SpeechRequest, TranscriptionRequest};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply};
use tolmach_tests::host_of;

#[tokio::test]
async fn an_hour_of_speech_streams_as_it_arrives_under_default_limits() {
    const SECOND_OF_MP3: usize = 16_000;
    let go_on = Arc::new(Notify::new());
    let hour = iter::repeat_n(vec![0; SECOND_OF_MP3].into(), 3600);
    let reply = Reply::status(200).header("content-type", "audio/mpeg").chunk("ID3").wait_for(go_on.clone());
    let vendor = MockVendor::replying([reply.chunks(hour)]);
    let request = SpeechRequest { voice: Some("v1".into()), ..SpeechRequest::new("Hi") };
    let mut events = host_of("elevenlabs", &vendor.url()).await.speak(request);
    while !matches!(events.next().await.unwrap(), Event::Bytes { bytes, .. } if bytes == "ID3") {}
    go_on.notify_one();
    let mut length = 0;
    loop {
        match events.next().await.unwrap() {
            Event::Bytes { bytes, .. } => length += bytes.len(),
            Event::Done(_) => break,
            Event::Error(error) => panic!("{error}"),
            _ => {}
        }
    }
    assert_eq!(length, 3600 * SECOND_OF_MP3);
    let sent = &vendor.received()[0];
    assert_eq!(sent.target, "/v1/text-to-speech/v1/stream");
    assert_eq!(sent.header("xi-api-key"), Some(CANARY_KEY));
}

#[tokio::test]
async fn an_hour_of_audio_is_transcribed_under_default_limits() {
    const HOUR_AT_16_KHZ: usize = 3600 * 16_000 * 2;
    let words =
        vec![json!({"word": "hush", "start": 0.5, "end": 1.0, "confidence": 0.9, "punctuated_word": "Hush."}); 10];
    let utterances = vec![json!({"start": 0.5, "end": 1.0, "transcript": "Hush.", "words": words}); 1000];
    let channels = json!([{"alternatives": [{"transcript": "Hush. ".repeat(10_000)}]}]);
    let heard = json!({"metadata": {"duration": 3600}, "results": {"channels": channels, "utterances": utterances}});
    let vendor = MockVendor::replying([Reply::json(200, heard)]);
    let mut request = TranscriptionRequest::new(Media::bytes("audio/wav", vec![0; HOUR_AT_16_KHZ]));
    request.extra.insert("deepgram".into(), json!({"keyterm": ["a&b", "c"], "smart_format": null}).into());
    let answer = host_of("deepgram", &vendor.url()).await.transcribe(request).answer().await.unwrap();
    assert_eq!((answer.text().len(), answer.transcript.segments.len()), (60_000, 1000));
    assert_eq!(answer.usage.audio_seconds, Some(3600.0));

    let sent = &vendor.received()[0];
    assert_eq!(sent.body.len(), HOUR_AT_16_KHZ);
    assert!(sent.target.ends_with("&detect_language=true&keyterm=a%26b&keyterm=c"), "{}", sent.target);
    assert_eq!(sent.header("authorization"), Some(&*format!("Token {CANARY_KEY}")));
}

#[tokio::test]
async fn a_job_that_the_vendor_lacks_fails_before_any_request() {
    let vendor = MockVendor::replying([]);
    for provider_type in ["elevenlabs", "deepgram"] {
        let error = host_of(provider_type, &vendor.url()).await.generate(Request::prompt("Hi")).answer().await;
        assert_eq!(error.unwrap_err().code, ErrorCode::Unsupported);
    }
    assert_eq!(vendor.connections(), 0);
}
