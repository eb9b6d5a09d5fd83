//! `POST /v1/audio/transcriptions`.

use tolmach_core::{Job, Result, Segment, TranscriptionRequest, Word};

use super::{FormField, WIRE, form, token_counts};
use crate::{
    Call, Context,
    call::Target,
    read::{self, Fields, Text, TextOr, invalid, required},
    reply::{Form, Turn, Wire, unusable},
    write::{self, Entries, Record, raw, record},
};

const PLAIN: &str = "text/plain; charset=utf-8";

/// Reads a request to `POST /v1/audio/transcriptions`.
pub fn transcription(form: Vec<FormField>, context: &Context) -> Result<Call> {
    let (files, settings): (Vec<_>, Vec<_>) = form.into_iter().partition(|field| field.name == "file");
    let audio = form::audio(required(files.into_iter().next_back(), "file")?);
    let settings = form::as_json(&settings, &[])?;
    let mut fields: Fields = read::body(settings.get().as_bytes())?;

    let mut target = Target::new(context, WIRE, fields.take("model")?)?;
    let format = fields.take::<Text>("response_format")?;
    let streamed = fields.take::<Text>("stream")?.is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    let (form, timestamps) = match format.as_deref().unwrap_or("json") {
        "json" | "text" if streamed => (Form::stream(Events), false),
        _ if streamed => return Err(invalid("`stream` needs the `response_format` `json` or `text`")),
        "json" => (Form::json(brief), false),
        "verbose_json" | "diarized_json" => (Form::json(verbose), true),
        "text" => (Form::Whole(PLAIN, Box::new(plain)), false),
        "srt" => (Form::Whole(PLAIN, Box::new(|turn, out| subtitles(turn, &SUBRIP, out))), true),
        "vtt" => (Form::Whole(PLAIN, Box::new(|turn, out| subtitles(turn, &WEBVTT, out))), true),
        _ => return Err(invalid("`response_format` must be json, text, srt, vtt, verbose_json or diarized_json")),
    };
    let units =
        fields.take::<TextOr<Vec<String>>>("timestamp_granularities")?.map(TextOr::into_vec).unwrap_or_default();
    let is_verbose = matches!(format.as_deref(), Some("verbose_json" | "diarized_json"));
    let word_timestamps = is_verbose && units.iter().any(|unit| unit == "word");
    let is_given = |unit: &String| if unit == "word" { word_timestamps } else { unit == "segment" && timestamps };
    if !units.iter().all(is_given) {
        target.ignore("timestamp_granularities", "`verbose_json` has the times of each `word` and `segment`");
    }
    if fields.take_json("include")?.is_some() {
        target.ignore("include", "log probabilities are not supported");
    }
    let request = TranscriptionRequest {
        language: fields.take("language")?,
        prompt: fields.take("prompt")?,
        timestamps,
        word_timestamps,
        extra: target.forward(&mut fields)?,
        ..TranscriptionRequest::new(audio)
    };
    Ok(target.call(Job::Transcription(request), None, form))
}

fn summary(turn: &Turn) -> Record<impl Entries> {
    let usage = &turn.answer.usage;
    let tokens = token_counts(usage).map(|counts| raw(&record! { "type": "tokens", ..counts }));
    let duration = usage.audio_seconds.map(|seconds| raw(&record! { "type": "duration", "seconds": seconds }));
    record! { "text": turn.answer.text(), "usage"?: tokens.or(duration), ..turn.notes() }
}

fn brief(turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
    write::json(out, &summary(turn));
    Ok(())
}

fn verbose(turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
    let transcript = &turn.answer.transcript;
    let segments = transcript.segments.iter().enumerate().map(|(id, segment)| {
        let Segment { start_seconds, end_seconds, text, speaker } = segment;
        record! { "id": id, "start": start_seconds, "end": end_seconds, "text": text, "speaker"?: speaker.as_ref() }
    });
    let words = transcript.words.iter().map(|Word { start_seconds, end_seconds, text, speaker }| {
        record! { "word": text, "start": start_seconds, "end": end_seconds, "speaker"?: speaker.as_ref() }
    });
    let body = record! {
        "task": "transcribe",
        "language"?: transcript.language.as_ref(),
        "duration"?: turn.answer.usage.audio_seconds.or(transcript.segments.last().map(|last| last.end_seconds)),
        "segments": segments.collect::<Vec<_>>(),
        "words"?: write::any(words.collect::<Vec<_>>()),
        ..summary(turn),
    };
    write::json(out, &body);
    Ok(())
}

fn plain(turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice((turn.answer.text() + "\n").as_bytes());
    Ok(())
}

struct Subtitles {
    header: &'static str,
    decimal_mark: char,
    escapes: &'static [(char, &'static str)],
}

/// SubRip has no escapes: a player would show `&amp;` as it stands.
const SUBRIP: Subtitles = Subtitles { header: "", decimal_mark: ',', escapes: &[] };
const WEBVTT: Subtitles =
    Subtitles { header: "WEBVTT\n\n", decimal_mark: '.', escapes: &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")] };

fn subtitles(turn: &Turn, format: &Subtitles, out: &mut Vec<u8>) -> Result<()> {
    let mark = format.decimal_mark;
    let segments = &turn.answer.transcript.segments;
    if segments.is_empty() && !turn.answer.text().trim().is_empty() {
        return Err(unusable("the provider gave no times, which subtitles need"));
    }
    let time = |seconds: f64| {
        let ms = (seconds * 1000.0).round() as u64;
        format!("{:02}:{:02}:{:02}{mark}{:03}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
    };
    let mut text = format.header.to_owned();
    for (number, segment) in (1..).zip(segments) {
        // A blank line or an arrow in the words would start another cue.
        let words = segment.text.split_whitespace().collect::<Vec<_>>().join(" ").replace("-->", "→");
        let words = format.escapes.iter().fold(words, |words, (mark, escape)| words.replace(*mark, escape));
        text += &format!("{number}\n{} --> {}\n{words}\n\n", time(segment.start_seconds), time(segment.end_seconds));
    }
    out.extend_from_slice(text.as_bytes());
    Ok(())
}

struct Events;

impl Wire for Events {
    fn text(&mut self, _: usize, text: &str, out: &mut Vec<u8>) {
        write::data(out, &record! { "type": "transcript.text.delta", "delta": text });
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        write::data(out, &record! { "type": "transcript.text.done", ..summary(turn) });
        Ok(())
    }
}
