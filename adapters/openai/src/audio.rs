//! `POST /audio/speech` and `POST /audio/transcriptions`.

use std::mem;

use serde::Deserialize;
use tolmach_sdk::{
    Config, Decoder, Events, FinishReason, Frame, Framing, Job, JobRequest, Media, MediaSource, Result, Segment,
    Speech, SpeechRequest, Transcript, Transcription, TranscriptionRequest, Usage, VendorError, Word,
    http::{Form, Response},
    json::{self, RawValue, Str},
    media, openai,
};

use crate::{OpenAi, relay::is_preset};

impl Speech for OpenAi {
    fn speak(self, config: Config, request: SpeechRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("language", request.language.is_some())]);
        let body = config.json(&request, |body| {
            let voice = request.voice.as_deref().or(self.voice.as_deref()).unwrap_or("alloy");
            if is_custom_voice(voice) && !is_preset(&config) && body.given("voice").is_none() {
                body.object("voice").field("id", voice);
            } else {
                body.field("voice", voice);
            }
            body.field("model", request.required_model()?)
                .field("input", &request.text)
                .field("response_format", &request.format)
                .field("speed", request.speed)
                .field("instructions", &request.instructions);
            Ok(())
        })?;
        let media_type = media::type_of_format(request.format.as_deref().unwrap_or("mp3")).unwrap_or("audio/*");
        Ok(Job::audio(self.addressed(config.post("/audio/speech", body)), media_type))
    }
}

/// Whether it is the id that OpenAI gives to a voice of the account's own.
fn is_custom_voice(voice: &str) -> bool {
    voice.strip_prefix("voice_").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl Transcription for OpenAi {
    fn transcribe(self, config: Config, mut request: TranscriptionRequest, out: &mut Events) -> Result<Job> {
        let audio = mem::replace(&mut request.audio, Media::new("", MediaSource::Bytes(Vec::new())));
        let model = request.required_model()?;
        let facts = request.model_facts();
        let timed = facts.switch::<String>("timestamps_format");
        let wants_words = request.word_timestamps();
        let format =
            if request.timestamps || wants_words { timed.as_deref().unwrap_or("verbose_json") } else { "json" };
        if request.timestamps && format == "json" {
            out.warn("ignored-setting", format!("`{model}` gives no timed segments"));
        }
        let is_verbose = format == "verbose_json";
        if wants_words && !is_verbose {
            out.warn("ignored-setting", format!("`word_timestamps` was left out: `{model}` gives no times of words"));
        }
        let language_field = facts.switch::<String>("language_field");
        let mut form = Form::default();
        form.text("model", Some(model))
            .text("response_format", Some(format))
            .text("timestamp_granularities[]", is_verbose.then_some("segment"))
            .text("timestamp_granularities[]", (is_verbose && wants_words).then_some("word"))
            .text("chunking_strategy", facts.switch::<String>("chunking_strategy"))
            .text(language_field.as_deref().unwrap_or("language"), request.language.as_ref())
            .text("prompt", request.prompt.as_ref())
            .vendor_fields(&config, &request)?;
        form.media("file", audio)?;
        let http = self.addressed(config.post("/audio/transcriptions", form.into()));
        Ok(Job::exchange(http, TranscriptDecoder::default()))
    }
}

/// A caller's own fields can ask for a stream, or for plain text or subtitles.
#[derive(Default)]
pub struct TranscriptDecoder {
    plain: bool,
    streamed: bool,
}

#[derive(Deserialize)]
struct TranscriptBody<'a> {
    #[serde(borrow, default, rename = "type")]
    kind: Str<'a>,
    delta: Option<Str<'a>>,
    text: Option<Str<'a>>,
    model: Option<Str<'a>>,
    language: Option<Str<'a>>,
    #[serde(default, deserialize_with = "json::lenient")]
    languages: Option<Vec<Language>>,
    #[serde(default, deserialize_with = "json::lenient")]
    duration: Option<f64>,
    segments: Option<Vec<TimedSegment>>,
    #[serde(default, deserialize_with = "json::lenient")]
    words: Option<Vec<TimedWord>>,
    usage: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Language {
    code: String,
}

#[derive(Deserialize)]
struct TimedSegment {
    start: f64,
    end: f64,
    text: String,
    #[serde(default, alias = "speaker_id", deserialize_with = "json::lenient")]
    speaker: Option<String>,
}

#[derive(Deserialize)]
struct TimedWord {
    start: f64,
    end: f64,
    word: String,
}

impl Decoder for TranscriptDecoder {
    fn framing(&mut self, response: &Response) -> Framing {
        let media_type = response.header("content-type").unwrap_or_default();
        self.plain = ["text/plain", "text/vtt"].iter().any(|plain| media_type.starts_with(plain));
        if self.plain { Framing::Whole } else { Framing::SseOrJson }
    }

    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        if frame.data == "[DONE]" {
            return out.done();
        }
        let transcript: TranscriptBody = frame.json()?;
        match &*transcript.kind {
            "transcript.text.delta" => {
                self.streamed = true;
                out.text(&transcript.delta.unwrap_or_default());
            }
            "transcript.text.done" => self.conclude(transcript, out),
            _ => return VendorError::check(frame.data),
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        if self.plain && !body.trim_start().starts_with('{') {
            out.text(body.trim());
            out.finish(FinishReason::Stop, None);
            return Ok(());
        }
        let transcript: TranscriptBody = json::parse(body)?;
        let no_text = || VendorError::or_bad_response(body, "the vendor's transcription has no text");
        transcript.text.as_ref().ok_or_else(no_text)?;
        self.conclude(transcript, out);
        Ok(())
    }
}

impl TranscriptDecoder {
    fn conclude(&self, transcript: TranscriptBody, out: &mut Events) {
        out.start(transcript.model.as_deref(), None);
        if !self.streamed {
            out.text(transcript.text.unwrap_or_default().trim());
        }
        let listed = transcript.languages.into_iter().flatten().next().map(|language| language.code);
        let language = transcript.language.map(String::from).or(listed);
        let segment = |TimedSegment { start, end, text, speaker }| Segment {
            start_seconds: start,
            end_seconds: end,
            text: text.trim().into(),
            speaker,
        };
        let segments: Vec<_> = transcript.segments.into_iter().flatten().map(segment).collect();
        let word = |TimedWord { start, end, word }| Word {
            start_seconds: start,
            end_seconds: end,
            text: word.trim().into(),
            speaker: None,
        };
        let words: Vec<_> = transcript.words.into_iter().flatten().map(word).collect();
        if language.is_some() || !segments.is_empty() || !words.is_empty() {
            out.transcript(Transcript { language, segments, extra: Vec::new() }.with_words(&words));
        }
        out.usage(Usage { audio_seconds: transcript.duration, ..Usage::default() });
        out.usage(transcript.usage.map(openai::usage).unwrap_or_default());
        out.finish(FinishReason::Stop, None);
    }
}
