use serde_json::{Value, json};
use tolmach_sdk::{
    EmbeddingRequest, ErrorCode, Event, ImageRequest, Media, MediaSource, SpeechRequest, TranscriptionRequest,
    testing::Reply,
};

use super::Vendor;

fn ok(body: Value) -> Reply {
    Reply::new(200, body.to_string())
}

fn form(vendor: &Vendor) -> String {
    String::from_utf8(vendor.requests()[0].payload.to_vec()).unwrap().replace("\r\n\r\n", "=")
}

fn recording(model: &str) -> TranscriptionRequest {
    let audio = Media::new("audio/mpeg", MediaSource::Bytes(b"sound".into()));
    let model = Some(model.into());
    let language = Some("nb".into());
    TranscriptionRequest { model, audio, language, prompt: None, timestamps: true, extra: Vec::new() }
}

fn texts(inputs: &[&str]) -> EmbeddingRequest {
    EmbeddingRequest { inputs: inputs.iter().map(|&input| input.into()).collect(), ..EmbeddingRequest::default() }
}

#[test]
fn speech_is_audio_or_an_error() {
    let request = SpeechRequest { model: Some("m".into()), format: Some("wav".into()), ..SpeechRequest::default() };
    let speak = |reply| Vendor::new([reply]).speak(request.clone());
    assert_eq!(
        speak(Reply::new(200, "abc").in_reads_of(1)).media(),
        [Media::new("audio/wav", MediaSource::Bytes(b"abc".into()))]
    );
    let refusal = ok(json!({"error": {"code": "insufficient_quota"}})).header("content-type", "application/json");
    let failures = [
        (refusal, ErrorCode::Quota),
        (Reply::new(200, ""), ErrorCode::BadResponse),
        (Reply::new(200, "a").broken(), ErrorCode::Unavailable),
    ];
    for (reply, code) in failures {
        assert_eq!(speak(reply).end().unwrap_err().code, code);
    }
}

#[test]
fn segments_are_asked_for_where_the_model_has_them() {
    let heard = json!({"text": " Hei", "language": "nb", "duration": 2.5, "segments": [{"start": 0, "end": 1.5, "text": " Hei"}]});
    let vendor = Vendor::new([ok(heard)]);
    let outcome = vendor.transcribe(recording("whisper-1"));
    for field in ["\"response_format\"=verbose_json", "\"language\"=nb", "filename=\"file.mp3\"", "audio/mpeg=sound"] {
        assert!(form(&vendor).contains(field), "{field}");
    }
    let Some(Event::Transcript(transcript)) = outcome.events().find(|it| matches!(it, Event::Transcript(_))) else {
        panic!()
    };
    assert_eq!((transcript.language.as_deref(), transcript.segments[0].end_seconds), (Some("nb"), 1.5));
    assert_eq!((&*outcome.text(), outcome.usage().audio_seconds), ("Hei", Some(2.5)));

    let events = [
        json!({"type": "transcript.text.delta", "delta": "Hei"}),
        json!({"type": "transcript.text.done", "text": "Hei"}),
    ];
    let facts = json!({"switches": {"timestamps_format": "json", "language_field": "languages[]"}});
    let vendor = Vendor::new([Reply::sse(events)]).facts(facts);
    let outcome = vendor.transcribe(recording("m"));
    assert!(form(&vendor).contains("\"response_format\"=json") && form(&vendor).contains("\"languages[]\"=nb"));
    assert_eq!((&*outcome.text(), outcome.warnings().len(), outcome.end().is_ok()), ("Hei", 1, true));
}

#[test]
fn pictures_come_as_bytes_or_urls_and_inputs_make_an_edit() {
    let pictures = ok(json!({"data": [{"b64_json": "R0lGOA=="}, {"url": "https://a.example"}]}));
    let vendor = Vendor::new([pictures]);
    let input = Media::new("image/png", MediaSource::Bytes(b"a".into()));
    let outcome = vendor.draw(ImageRequest { inputs: vec![input; 2], size: Some((3, 4)), ..ImageRequest::default() });
    let expected = [
        Media::new("image/gif", MediaSource::Bytes(b"GIF8".into())),
        Media::new("image/*", MediaSource::Url("https://a.example".into())),
    ];
    assert_eq!(outcome.media(), expected);
    assert!(vendor.requests()[0].url.ends_with("/images/edits") && form(&vendor).contains("\"size\"=3x4"));
    assert_eq!(form(&vendor).matches("name=\"image[]\"").count(), 2);
    let none = Vendor::new([ok(json!({"data": []}))]).draw(ImageRequest::default());
    assert_eq!(none.end().unwrap_err().code, ErrorCode::BadResponse);
}

#[test]
fn embeddings_are_split_ordered_and_summed() {
    let first = json!({"data": [{"index": 1, "embedding": [2.0]}, {"index": 0, "embedding": "AACAPw=="}], "usage": {"prompt_tokens": 2}});
    let second = json!({"data": [{"embedding": [3]}], "usage": {"prompt_tokens": 1}});
    let vendor = Vendor::new([ok(first), ok(second)]).options(json!({"embedding_batch": 2}));
    let outcome = vendor.embed(texts(&["a", "b", "c"]));
    assert_eq!((outcome.embeddings().concat(), outcome.usage().input_tokens), (vec![1.0, 2.0, 3.0], Some(3)));
    assert_eq!(vendor.sent()["input"], json!(["c"]));

    let one = ok(json!({"data": [{"embedding": [1]}]}));
    let vendor = Vendor::new([one.clone(), one]);
    let long = "x".repeat(200_000);
    let outcome = vendor.embed(texts(&[&long, &long]));
    assert_eq!((outcome.embeddings().len(), outcome.usage().input_tokens), (2, None));
}

#[test]
fn vectors_that_do_not_match_the_inputs_are_an_error() {
    let good = json!({"index": 0, "embedding": [1]});
    let others =
        [json!({"index": 0, "embedding": [1]}), json!({"index": 2, "embedding": [1]}), json!({"embedding": "AAA="})];
    for data in others.map(|other| json!([good, other])).into_iter().chain([json!([good])]) {
        let outcome = Vendor::new([ok(json!({"data": data}))]).embed(texts(&["a", "b"]));
        assert_eq!(outcome.end().unwrap_err().code, ErrorCode::BadResponse, "{data}");
    }
}
