//! A client's request for vectors, speech, a transcript or pictures.

use tolmach_sdk::{
    Config, Decoder, Events, FinishReason, Frame, Job, RelayRequest, Result, Usage, VendorError,
    http::Response,
    json::{RawValue, Str},
    media, openai,
    relay::{Document, JsonKey, Status, Watcher, decline},
};

use super::is_preset;
use crate::{OpenAi, audio::TranscriptDecoder, embedding::LIMIT, options::ImageSize};

/// More vectors than this, written as decimals, may be too long for one piece.
const MAX_DECIMAL_VECTORS: usize = 512;

impl OpenAi {
    pub(super) fn relay_embeddings(&self, config: &Config, mut request: RelayRequest, out: &mut Events) -> Result<Job> {
        let inputs: Vec<&RawValue> = request.get("input").unwrap_or_default();
        let are_texts = inputs.first().is_none_or(|first| first.get().starts_with('"'));
        let is_one_list = inputs.first().is_some_and(|first| !first.get().starts_with(['"', '[']));
        let count = if is_one_list { 1 } else { inputs.len() };
        let bytes = inputs.iter().map(|input| input.get().len()).sum::<usize>();
        let as_base64 = request.get("encoding_format") == Some("base64");
        if !are_texts && is_preset(config) {
            return Err(decline("token ids are those of OpenAI's tokenizer"));
        }
        if as_base64 && self.embedding_floats {
            return Err(decline("this vendor has no base64"));
        }
        if count > self.embedding_batch.map_or(LIMIT.inputs, Into::into)
            || (count > 1 && are_texts && bytes > LIMIT.bytes)
            || (count > MAX_DECIMAL_VECTORS && !as_base64)
        {
            return Err(decline("it takes several requests"));
        }
        let dimensions = self.dimensions_field.as_deref().unwrap_or("dimensions");
        request.rename("dimensions", dimensions, out);
        request.fill(dimensions, request.defaults().dimensions);
        let http = self.relayed(config, "/embeddings", request.take_json(), &mut request);
        Ok(Job::relay(http, false, Document("\"embedding\"")))
    }

    pub(super) fn relay_speech(&self, config: &Config, mut request: RelayRequest) -> Job {
        request.fill("voice", request.defaults().voice.as_deref().or(self.voice.as_deref()).unwrap_or("alloy"));
        let format = request.get::<Str>("response_format");
        let usual = media::type_of_format(format.as_deref().unwrap_or("mp3")).unwrap_or("audio/*");
        let http = self.relayed(config, "/audio/speech", request.take_json(), &mut request);
        Job::relay(http, request.stream, Media::Speech { usual })
    }

    pub(super) fn relay_transcription(
        &self,
        config: &Config,
        mut request: RelayRequest,
        out: &mut Events,
    ) -> Result<Job> {
        if let Some(field) = request.model_facts().switch::<String>("language_field") {
            request.rename("language", &field, out);
        }
        let is_plain = matches!(request.get("response_format"), Some("text" | "srt" | "vtt")) && !request.stream;
        // Many servers of this wire have no subtitles, which translation makes from the times.
        if is_plain && is_preset(config) {
            return Err(decline("this vendor may not have the format"));
        }
        let http = self.relayed(config, "/audio/transcriptions", request.take_form()?, &mut request);
        Ok(Job::relay(http, request.stream, Media::Transcript { is_plain }))
    }

    pub(super) fn relay_images(&self, config: &Config, mut request: RelayRequest, out: &mut Events) -> Job {
        if self.image_size != ImageSize::Size {
            if let Some(size) = request.get::<Str>("size").and_then(|size| sides(&size)) {
                request.remove("size");
                request.fill_from(&self.image_size.fields(size, out));
            }
            request.leave_out("size", "this vendor has none, and it is not a width and a height", out);
        }
        let http = self.relayed(config, "/images/generations", request.take_json(), &mut request);
        Job::relay(http, request.stream, Media::Pictures)
    }

    pub(super) fn relay_edits(&self, config: &Config, mut request: RelayRequest) -> Result<Job> {
        if self.json_edits {
            return Err(decline("this vendor has its own form of an edit"));
        }
        let body = if request.files.is_empty() { request.take_json() } else { request.take_form()? };
        let http = self.relayed(config, "/images/edits", body, &mut request);
        Ok(Job::relay(http, request.stream, Media::Pictures))
    }
}

fn sides(size: &str) -> Option<(u32, u32)> {
    let (width, height) = size.split_once('x')?;
    Some((width.parse().ok()?, height.parse().ok()?))
}

enum Media {
    /// `usual` is the media type of the format that was asked for.
    Speech {
        usual: &'static str,
    },
    /// `is_plain` says that text or subtitles were asked for.
    Transcript {
        is_plain: bool,
    },
    Pictures,
}

impl Watcher for Media {
    fn frame(&mut self, frame: Frame, status: &mut Status, out: &mut Events) -> Result<()> {
        if frame.data == "[DONE]" {
            return Ok(());
        }
        let kind = JsonKey::new("\"type\"").values::<Str>(frame.data).find(|kind| kind.contains('.'));
        let Some(kind) = kind else { return VendorError::check(frame.data) };
        status.has_content = true;
        // Each of several pictures has an event that completes it, so only the body's end is the answer's.
        if kind.ends_with(".completed") || kind.ends_with(".done") {
            let usage = JsonKey::new("\"usage\"").values::<&RawValue>(frame.data).last();
            out.usage(usage.map(openai::usage).unwrap_or_default());
            out.finish(FinishReason::Stop, None);
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        match self {
            Self::Speech { .. } => Err(VendorError::or_bad_response(body, "the vendor sent text in place of audio")),
            Self::Pictures => Document("\"data\"").whole(body, out),
            Self::Transcript { .. } => {
                let audio_seconds = JsonKey::new("\"duration\"").values(body).next();
                out.usage(Usage { audio_seconds, ..Usage::default() });
                Document("\"text\"").whole(body, out)
            }
        }
    }

    fn other_media_type(&self, response: &Response) -> Option<String> {
        let given = || response.header("content-type").unwrap_or_default();
        match self {
            Self::Speech { usual } => match given() {
                audio if audio.starts_with("audio/") => Some(audio),
                text if text.starts_with("text/") || text.contains("json") => None,
                _ => Some((*usual).into()),
            },
            Self::Transcript { is_plain: true } => {
                let given = given();
                (!given.contains("json") && !given.contains("html")).then(|| "text/plain".into())
            }
            Self::Transcript { is_plain: false } | Self::Pictures => None,
        }
    }

    fn translator(&self) -> Option<Box<dyn Decoder>> {
        matches!(self, Self::Transcript { .. }).then(|| Box::new(TranscriptDecoder::default()) as _)
    }
}
