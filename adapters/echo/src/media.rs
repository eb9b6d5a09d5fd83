//! Speech, transcription, images and embeddings.

use std::iter;

use tolmach_sdk::{
    Config, Embedding, EmbeddingRequest, Error, Events, Image, ImageRequest, Job, Result, Segment, Speech,
    SpeechRequest, Transcript, Transcription, TranscriptionRequest, Usage, media,
};

use crate::{
    Echo, count_words,
    script::{Step, words},
};

const SAMPLES_A_SECOND: u32 = 8000;
const WAV_HEAD_BYTES: usize = 44;
/// One grey pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";
const DIMENSIONS: u32 = 16;
const MAX_DIMENSIONS: u32 = 65_536;

/// The speech is a WAV file whose samples are the text's bytes, so transcribing it gives the text again.
impl Speech for Echo {
    fn speak(self, _: Config, request: SpeechRequest, out: &mut Events) -> Result<Job> {
        only_format("wav", request.format.as_deref(), out);
        let usage = Usage { input_tokens: Some(count_words(&request.text)), ..Usage::default() };
        let bytes = [&wav_head(request.text.len()), request.text.as_bytes()].concat();
        let audio = Step::Media { media_type: "audio/wav".into(), bytes };
        Ok(self.play(request.model, [audio, Step::Usage(usage), Step::STOP]))
    }
}

impl Transcription for Echo {
    fn transcribe(self, _: Config, request: TranscriptionRequest, _: &mut Events) -> Result<Job> {
        let media_type = request.audio.exact_type().to_owned();
        let bytes = request.audio.into_bytes()?;
        let own = bytes.strip_prefix(&*wav_head(bytes.len().saturating_sub(WAV_HEAD_BYTES)));
        let spoken = own.and_then(|samples| str::from_utf8(samples).ok());
        let text = spoken.map_or_else(|| format!("{} bytes of {media_type}", bytes.len()), Into::into);
        let seconds = own.unwrap_or(&bytes).len() as f64 / f64::from(SAMPLES_A_SECOND);
        let segment = Segment { start_seconds: 0.0, end_seconds: seconds, text: text.clone(), speaker: None };
        let transcript = Transcript {
            language: request.language.or_else(|| Some("en".into())),
            segments: request.timestamps.then_some(segment).into_iter().collect(),
            extra: Vec::new(),
        };
        let usage = Usage { audio_seconds: Some(seconds), ..Usage::default() };
        let rest = [Step::Transcript(transcript), Step::Usage(usage), Step::STOP];
        Ok(self.play(request.model, words(text, u64::MAX).0.map(Step::Text).chain(rest)))
    }
}

/// Each picture is the first input, or else one pixel.
impl Image for Echo {
    fn draw(self, _: Config, request: ImageRequest, out: &mut Events) -> Result<Job> {
        only_format("png", request.format.as_deref(), out);
        out.ignore([("size", request.size.is_some())]);
        let picture = match request.inputs.into_iter().next() {
            Some(input) => (input.exact_type().to_owned(), input.into_bytes()?),
            None => ("image/png".into(), media::decode_base64(PNG)?),
        };
        let usage = Usage { input_tokens: Some(count_words(&request.prompt)), ..Usage::default() };
        let pictures = iter::repeat_n(picture, request.count.unwrap_or(1) as usize);
        let steps = pictures.map(|(media_type, bytes)| Step::Media { media_type, bytes });
        Ok(self.play(request.model, steps.chain([Step::Usage(usage), Step::STOP])))
    }
}

impl Embedding for Echo {
    fn embed(self, _: Config, request: EmbeddingRequest, _: &mut Events) -> Result<Job> {
        let dimensions = request.dimensions.unwrap_or(DIMENSIONS);
        if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
            return Err(Error::invalid_request(format!("`dimensions` must be from 1 to {MAX_DIMENSIONS}")));
        }
        let tokens = request.inputs.iter().map(|input| count_words(input)).sum();
        let usage = Usage { input_tokens: Some(tokens), ..Usage::default() };
        let vectors = request.inputs.into_iter().map(move |input| Step::Vector(bag_of_words(&input, dimensions)));
        Ok(self.play(request.model, vectors.chain([Step::Usage(usage), Step::STOP])))
    }
}

fn only_format(own: &str, asked: Option<&str>, out: &mut Events) {
    if let Some(asked) = asked.filter(|&asked| asked != own) {
        out.warn("changed-setting", format!("echo has no `{asked}`, so it gives `{own}`"));
    }
}

/// For one channel of 8-bit samples.
fn wav_head(samples: usize) -> Vec<u8> {
    let size = samples as u32;
    let rate = SAMPLES_A_SECOND.to_le_bytes();
    let format = [&[16, 0, 0, 0, 1, 0, 1, 0][..], &rate, &rate, &[1, 0, 8, 0]].concat();
    [b"RIFF", &(size + 36).to_le_bytes()[..], b"WAVEfmt ", &format, b"data", &size.to_le_bytes()].concat()
}

/// A vector of length 1, so that texts with the same words are near each other. It is all zeros with no words.
fn bag_of_words(text: &str, dimensions: u32) -> Vec<f32> {
    let mut vector = vec![0f32; dimensions as usize];
    for word in text.split_whitespace() {
        // FNV-1a, which will never change under anyone's stored vectors.
        let hash = word.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        vector[((hash ^ (hash >> 16)) % dimensions) as usize] += 1.0;
    }
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
    vector.into_iter().map(|value| value / length).collect()
}
