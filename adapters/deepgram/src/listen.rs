//! `POST /v1/listen`, whose body is the audio and whose settings are in the query.

use serde::Deserialize;
use tolmach_sdk::{
    Config, Error, Events, Job, JobRequest, Media, MediaSource, Result, Segment, Transcript, Transcription,
    TranscriptionRequest, Usage, Word,
    http::Payload,
    json::{self, RawValue},
};

use crate::Deepgram;

impl Transcription for Deepgram {
    fn transcribe(self, config: Config, request: TranscriptionRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("prompt", request.prompt.is_some())]);
        let query = query(&config, &request)?;
        let wants_words = request.word_timestamps();
        let http = config.post("/v1/listen", payload(request.audio)?);
        let http = query.iter().fold(http, |http, (name, value)| http.query(name, Some(value)));
        Ok(Job::whole(http, move |body: &str, out: &mut Events| decode(body, wants_words, out)))
    }
}

/// The caller's fields replace ours. A list repeats its name, and `null` only removes.
fn query(config: &Config, request: &TranscriptionRequest) -> Result<Vec<(String, String)>> {
    let given = config.vendor_fields(request)?;
    let is_given = |name: &str| given.iter().any(|(given, _)| &**given == name);
    if is_given("callback") {
        return Err(Error::unsupported("`callback` is not supported: a call waits for its transcript"));
    }
    // Left to itself, the vendor hears any audio as English and writes no punctuation.
    let detects = request.language.is_none() && !is_given("language");
    let as_multi = detects && !is_given("detect_language") && is_multilingual(request);
    let ours = [
        ("model", request.model.as_deref()),
        ("language", request.language.as_deref().or(as_multi.then_some("multi"))),
        ("detect_language", (detects && !as_multi).then_some("true")),
        ("smart_format", Some("true")),
        ("utterances", request.timestamps.then_some("true")),
    ];
    let ours = ours.into_iter().filter(|(name, _)| !is_given(name));
    let mut query: Vec<_> = ours.filter_map(|(name, value)| Some((name.into(), value?.into()))).collect();
    for (name, value) in &given {
        let values = json::parse::<Vec<&RawValue>>(value.get()).unwrap_or_else(|_| vec![value]);
        query.extend(values.into_iter().filter_map(json::plain).map(|value| (name.to_string(), value)));
    }
    Ok(query)
}

/// Whether the model knows more languages under `language=multi` than `detect_language` does.
fn is_multilingual(request: &TranscriptionRequest) -> bool {
    request.model_facts().switch("multilingual") == Some(true)
}

/// The vendor fetches a URL itself.
fn payload(audio: Media) -> Result<Payload> {
    if let MediaSource::Url(url) = &audio.source {
        return Ok(Payload::bytes("application/json", json::object(|body| _ = body.field("url", url)).into()));
    }
    // The vendor finds the format in the bytes. It only must not take them for JSON.
    let known = matches!(audio.family(), "audio" | "video") && !audio.exact_type().ends_with('*');
    let media_type = if known { audio.exact_type() } else { "application/octet-stream" };
    Ok(Payload::bytes(media_type.to_owned(), audio.into_bytes()?))
}

#[derive(Deserialize)]
struct ListenResponse {
    metadata: Option<Metadata>,
    results: Results,
}

#[derive(Default, Deserialize)]
struct Metadata {
    request_id: Option<String>,
    duration: Option<f64>,
}

#[derive(Deserialize)]
struct Results {
    channels: Vec<Channel>,
    utterances: Option<Vec<Utterance>>,
}

#[derive(Deserialize)]
struct Channel {
    /// The likeliest comes first.
    #[serde(default)]
    alternatives: Vec<Alternative>,
    detected_language: Option<String>,
}

#[derive(Deserialize)]
struct Alternative {
    transcript: String,
    /// Under `language=multi`. The most spoken comes first.
    languages: Option<Vec<String>>,
    /// They always come, and are read only if they are wanted.
    words: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct TimedWord {
    start: f64,
    end: f64,
    word: String,
    punctuated_word: Option<String>,
    speaker: Option<u32>,
}

#[derive(Deserialize)]
struct Utterance {
    start: f64,
    end: f64,
    transcript: String,
    speaker: Option<u32>,
}

fn decode(body: &str, wants_words: bool, out: &mut Events) -> Result<()> {
    let ListenResponse { metadata, results: Results { channels, utterances } } = json::parse(body)?;
    let metadata = metadata.unwrap_or_default();
    out.start(None, metadata.request_id.as_deref());
    let likeliest = channels.iter().filter_map(|channel| channel.alternatives.first());
    let texts: Vec<_> = likeliest.map(|alternative| &*alternative.transcript).filter(|text| !text.is_empty()).collect();
    out.text(&texts.join("\n\n"));

    let words = if wants_words { words(&channels)? } else { Vec::new() };
    let most_spoken = |alternatives: Vec<Alternative>| alternatives.into_iter().next()?.languages?.into_iter().next();
    let language = channels.into_iter().find_map(|it| it.detected_language.or_else(|| most_spoken(it.alternatives)));
    let segment = |utterance: Utterance| Segment {
        start_seconds: utterance.start,
        end_seconds: utterance.end,
        text: utterance.transcript,
        speaker: utterance.speaker.map(|number| number.to_string()),
    };
    let segments: Vec<_> = utterances.into_iter().flatten().map(segment).collect();
    if language.is_some() || !segments.is_empty() || !words.is_empty() {
        out.transcript(Transcript { language, segments, extra: Vec::new() }.with_words(&words));
    }
    out.usage(Usage { audio_seconds: metadata.duration, ..Usage::default() });
    Ok(())
}

/// Those of every channel, in the order in which they are said.
fn words(channels: &[Channel]) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    for listed in channels.iter().filter_map(|channel| channel.alternatives.first()?.words.as_ref()) {
        words.extend(json::parse::<Vec<TimedWord>>(listed.get())?.into_iter().map(|word| Word {
            start_seconds: word.start,
            end_seconds: word.end,
            text: word.punctuated_word.unwrap_or(word.word),
            speaker: word.speaker.map(|number| number.to_string()),
        }));
    }
    words.sort_by(|one, other| one.start_seconds.total_cmp(&other.start_seconds));
    Ok(words)
}
