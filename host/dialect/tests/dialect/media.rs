//! The endpoints for vectors, sounds and pictures.

use serde_json::json;
use tolmach_core::{BlockKind, Error, ErrorCode, FinishReason, Job, Segment, Transcript};
use tolmach_dialect::openai::{FormField, TokenDecoder, embeddings, embeddings_with, images, speech, transcription};

use crate::*;

fn media(media_type: &str) -> Vec<Event> {
    let start = Event::BlockStart { index: 0, kind: BlockKind::Media { media_type: media_type.into(), url: None } };
    let bytes = |bytes: &'static str| Event::Bytes { index: 0, bytes: bytes.into() };
    vec![started(), start, bytes("ab"), bytes("c"), Event::block_end(0), Event::done(FinishReason::Stop)]
}

fn transcribe(settings: &[(&str, &'static str)]) -> Result<Call> {
    let field = |&(name, value): &(&str, &'static str)| FormField {
        name: name.into(),
        bytes: value.into(),
        ..FormField::default()
    };
    let file = FormField { file_name: Some("talk.MP3".into()), ..field(&("file", "ID3")) };
    with_context("openai", |context| transcription(settings.iter().map(field).chain([file]).collect(), context))
}

#[test]
fn vectors_come_as_floats_or_base64() {
    let vectors =
        || vec![started(), Event::Embedding { values: vec![1.0, 0.1] }, usage(), Event::done(FinishReason::Stop)];
    let floats = whole(read(embeddings, json!({"input": "a"})), vectors());
    assert_eq!((&floats["data"][0]["embedding"], &floats["usage"]["prompt_tokens"]), (&json!([1.0, 0.1]), &json!(10)));
    let packed = whole(read(embeddings, json!({"input": ["a"], "encoding_format": "base64"})), vectors());
    assert_eq!(packed["data"][0]["embedding"], "AACAP83MzD0=");

    let short = read(embeddings, json!({"input": ["a", "b"]})).reply.write(vectors(), &mut Vec::new());
    assert_eq!(short.unwrap_err().code, ErrorCode::BadResponse);
    assert!(refusal(embeddings, json!({"input": [[1, 2]]})).contains("token ids"));
}

#[test]
fn speech_is_bytes_of_an_audio_type_or_events() {
    for (given, sent) in [("audio/mpeg", "audio/mpeg"), ("text/html", "application/octet-stream")] {
        let mut call = read(speech, json!({"input": "Hi"}));
        let mut out = Vec::new();
        call.reply.write(media(given), &mut out).unwrap();
        assert_eq!((call.reply.content_type(), &out[..], call.reply.can_ping()), (sent, &b"abc"[..], false));
    }
    let events = streamed(read(speech, json!({"input": "Hi", "stream_format": "sse"})), media("audio/mpeg"));
    assert_eq!(types(&events), ["speech.audio.delta", "speech.audio.delta", "speech.audio.done"]);

    let mut cut = media("audio/mpeg");
    cut[4] = Event::Error(Error::new(ErrorCode::Timeout, "late"));
    assert!(read(speech, json!({"input": "Hi"})).reply.write(cut, &mut Vec::new()).is_err());
}

#[test]
fn pictures_come_as_base64() {
    let call = read(images, json!({"prompt": "A cat", "size": "64x32", "quality": "auto", "n": 1}));
    assert!(
        matches!(&call.job, Job::Image(job) if (job.size, job.count, &job.quality) == (Some((64, 32)), Some(1), &None))
    );
    assert_eq!(
        whole(call, media("image/png")),
        json!({"created": 1000, "data": [{"b64_json": "YWJj"}], "output_format": "png"})
    );
    let events = streamed(read(images, json!({"prompt": "A cat", "stream": true})), media("image/png"));
    assert_eq!((types(&events), &events[0]["b64_json"]), (vec!["image_generation.completed"], &json!("YWJj")));
}

#[test]
fn a_transcription_comes_in_each_format() {
    let call = transcribe(&[("model", "p/w"), ("language", "en"), ("keywords[]", "a"), ("keywords[]", "b")]).unwrap();
    let Job::Transcription(job) = &call.job else { panic!() };
    assert_eq!((&*job.audio.media_type, job.language.as_deref(), job.timestamps), ("audio/mpeg", Some("en"), false));
    assert_eq!(job.extra["acme"].as_str(), r#"{"keywords":["a","b"]}"#);

    let segment = Segment { start_seconds: 0.5, end_seconds: 3661.25, text: " Hi\n\nall".into(), speaker: None };
    let mut heard = events(&["Hi".into()], FinishReason::Stop);
    heard.insert(
        1,
        Event::Transcript(Transcript { language: Some("en".into()), segments: vec![segment], words: Vec::new() }),
    );
    let format = |name| transcribe(&[("response_format", name)]).unwrap();
    assert_eq!(written(format("text"), heard.clone()), "Hi\n");
    assert_eq!(written(format("srt"), heard.clone()), "1\n00:00:00,500 --> 01:01:01,250\nHi all\n\n");
    assert_eq!(written(format("vtt"), heard.clone()), "WEBVTT\n\n1\n00:00:00.500 --> 01:01:01.250\nHi all\n\n");
    assert_eq!(whole(format("verbose_json"), heard.clone())["segments"][0]["end"], 3661.25);
    let events = streamed(transcribe(&[("stream", "true")]).unwrap(), heard);
    assert_eq!((&events[0]["delta"], &events[2]["text"]), (&json!("H"), &json!("Hi")));
}

#[test]
fn webvtt_is_escaped_and_subrip_is_not() {
    let segment = Segment { start_seconds: 0.0, end_seconds: 1.0, text: "a <b> R&D &lt;".into(), speaker: None };
    let mut heard = events(&["Hi".into()], FinishReason::Stop);
    heard.insert(1, Event::Transcript(Transcript { language: None, segments: vec![segment], words: Vec::new() }));
    let cues = |name| written(transcribe(&[("response_format", name)]).unwrap(), heard.clone());
    assert!(cues("vtt").ends_with("\na &lt;b&gt; R&amp;D &amp;lt;\n\n"));
    assert!(cues("srt").ends_with("\na <b> R&D &lt;\n\n"));
}

#[test]
fn token_ids_are_decoded_for_the_model_that_the_client_names() {
    let decoder: &TokenDecoder = &|model, ids| Ok(format!("{}{ids:?}", model.unwrap()));
    let ask = |input| {
        let body = json!({"model": "e", "input": input}).to_string();
        with_context("other", |context| embeddings_with(body.as_bytes(), Some(decoder), context))
    };
    for (input, texts) in [(json!([1, 2]), &["e[1, 2]"][..]), (json!([[1], [2]]), &["e[1]", "e[2]"])] {
        let call = ask(input).unwrap();
        assert!(matches!(&call.job, Job::Embedding(job) if job.inputs == texts));
        assert_eq!(named(&call), ["input"]);
    }
    for input in [json!([]), json!([1, "a"]), json!([-1]), json!(null)] {
        assert_eq!(ask(input).err().unwrap().code, ErrorCode::InvalidRequest);
    }
}
