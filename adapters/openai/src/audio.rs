//! `POST /audio/speech` and `POST /audio/transcriptions`.

use std::mem;

use serde::Deserialize;
use tolmach_sdk::{
    Config, Decoder, Error, Events, FinishReason, Frame, Framing, Job, JobRequest, Media, MediaSource, Result, Segment,
    Speech, SpeechRequest, Transcript, Transcription, TranscriptionRequest, Usage, VendorError,
    http::{Form, Response},
    json::{self, RawValue, Str},
    media, openai,
};

use crate::OpenAi;

impl Speech for OpenAi {
    fn speak(self, config: Config, request: SpeechRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("language", request.language.is_some())]);
        let body = config.json(&request, |body| {
            body.field("model", request.required_model()?)
                .field("input", &request.text)
                .field("voice", request.voice.as_deref().or(self.voice.as_deref()).unwrap_or("alloy"))
                .field("response_format", &request.format)
                .field("speed", request.speed)
                .field("instructions", &request.instructions);
            Ok(())
        })?;
        let media_type = media::type_of_format(request.format.as_deref().unwrap_or("mp3")).unwrap_or("audio/*");
        Ok(Job::audio(self.addressed(config.post("/audio/speech", body)), media_type))
    }
}

impl Transcription for OpenAi {
    fn transcribe(self, config: Config, mut request: TranscriptionRequest, out: &mut Events) -> Result<Job> {
        let audio = mem::replace(&mut request.audio, Media::new("", MediaSource::Bytes(Vec::new())));
        let model = request.required_model()?;
        // OpenAI's GPT models reject `verbose_json`, and only the one that tells speakers apart has segments.
        let name = model.rsplit('/').next().unwrap_or(model);
        let format = match name {
            _ if !request.timestamps => "json",
            _ if name.contains("diarize") => "diarized_json",
            _ if name.starts_with("gpt-") => "json",
            _ => "verbose_json",
        };
        if request.timestamps && format == "json" {
            out.warn("ignored-setting", format!("`{model}` gives no timed segments"));
        }
        let mut form = Form::default();
        form.text("model", Some(model))
            .text("response_format", Some(format))
            .text("timestamp_granularities[]", (format == "verbose_json").then_some("segment"))
            .text("chunking_strategy", name.contains("diarize").then_some("auto"))
            .text(
                if name.starts_with("gpt-transcribe") { "languages[]" } else { "language" },
                request.language.as_ref(),
            )
            .text("prompt", request.prompt.as_ref())
            .vendor_fields(&config, &request)?;
        let (file_name, media_type) = (audio.file_name(), audio.exact_type().to_owned());
        form.file("file", &file_name, &media_type, audio.into_bytes()?);
        Ok(Job::exchange(self.addressed(config.post("/audio/transcriptions", form.into())), Words::default()))
    }
}

/// A caller's own fields can ask for a stream, or for plain text or subtitles.
#[derive(Default)]
struct Words {
    plain: bool,
    streamed: bool,
}

#[derive(Deserialize)]
struct Heard<'a> {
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
    segments: Option<Vec<Timed>>,
    usage: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Language {
    code: String,
}

#[derive(Deserialize)]
struct Timed {
    start: f64,
    end: f64,
    text: String,
    #[serde(default, alias = "speaker_id", deserialize_with = "json::lenient")]
    speaker: Option<String>,
}

impl Decoder for Words {
    fn framing(&mut self, response: &Response) -> Framing {
        let media_type = response.header("content-type").unwrap_or_default();
        self.plain = ["text/plain", "text/vtt"].iter().any(|plain| media_type.starts_with(plain));
        if self.plain { Framing::Whole } else { Framing::SseOrJson }
    }

    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        if frame.data == "[DONE]" {
            return out.done();
        }
        let heard: Heard = frame.json()?;
        match &*heard.kind {
            "transcript.text.delta" => {
                self.streamed = true;
                out.text(&heard.delta.unwrap_or_default());
            }
            "transcript.text.done" => self.conclude(heard, out),
            _ => return VendorError::find(frame.data).map_or(Ok(()), |error| Err(error.into())),
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        if self.plain && !body.trim_start().starts_with('{') {
            out.text(body.trim());
            out.finish(FinishReason::Stop, None);
            return Ok(());
        }
        let heard: Heard = json::parse(body)?;
        let no_text = || -> Error { VendorError::or_bad_response(body, "the vendor's transcription has no text") };
        heard.text.as_ref().ok_or_else(no_text)?;
        self.conclude(heard, out);
        Ok(())
    }
}

impl Words {
    fn conclude(&self, heard: Heard, out: &mut Events) {
        out.start(heard.model.as_deref(), None);
        if !self.streamed {
            out.text(heard.text.unwrap_or_default().trim());
        }
        let listed = heard.languages.into_iter().flatten().next().map(|language| language.code);
        let language = heard.language.map(String::from).or(listed);
        let segment = |Timed { start, end, text, speaker }| Segment {
            start_seconds: start,
            end_seconds: end,
            text: text.trim().into(),
            speaker,
        };
        let segments: Vec<_> = heard.segments.into_iter().flatten().map(segment).collect();
        if language.is_some() || !segments.is_empty() {
            out.transcript(Transcript { language, segments, extra: Vec::new() });
        }
        out.usage(Usage { audio_seconds: heard.duration, ..Usage::default() });
        out.usage(heard.usage.map(openai::usage).unwrap_or_default());
        out.finish(FinishReason::Stop, None);
    }
}
