//! What came of a call, in the words of a case's `expect`.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};
use tolmach_core::{Answer, Attempt, Body, Error, ErrorCode, Event, Media, MediaSource, Model, Part};

use super::vendor::framing::{EVENTS, UNKNOWN};

/// What came of a call.
#[derive(Default)]
pub struct Outcome {
    pub events: Vec<Event>,
    pub answer: Answer,
    pub models: Vec<Model>,
    pub tokens: Option<u64>,
    pub error: Option<Error>,
}

impl Outcome {
    pub fn push(&mut self, event: Event) {
        self.events.push(event.clone());
        self.error = self.answer.push(event).err();
    }

    pub fn code(&self) -> Option<ErrorCode> {
        self.error.as_ref().map(|error| error.code)
    }

    pub fn has_content(&self) -> bool {
        self.events.iter().any(Event::is_content)
    }

    /// The body that a client of the vendor's own wire got.
    pub fn relayed(&self) -> Option<&Media> {
        let is_relayed = self.events.iter().any(|event| matches!(event, Event::Relayed(_)));
        self.answer.message.media().next().filter(|_| is_relayed)
    }

    pub fn failure(&self) -> Option<String> {
        Some(format!("the call failed with {}", self.error.as_ref()?))
    }

    /// What the adapter printed.
    pub fn output(&self) -> String {
        output(self.error.as_ref().map_or(&self.answer.attempts, |error| &error.attempts))
    }

    /// A failure, and under it what the adapter printed.
    pub fn with_output(&self, failure: String) -> String {
        failure + &quoted(&self.output())
    }

    /// Everything, without the keys that would be empty.
    pub fn view(&self) -> Value {
        let Answer { message, transcript, embeddings, finish, usage, warnings, model, id, .. } = &self.answer;
        // That one comes with the date, and says nothing of the adapter.
        let codes = warnings.iter().map(|warning| &warning.code).filter(|code| *code != "retired-model");
        let job_id = self.events.iter().find_map(|event| match event {
            Event::Accepted { job_id } => Some(job_id),
            _ => None,
        });
        let mut view = json!({
            "text": message.text(),
            "reasoning": message.reasoning(),
            "tool_calls": message.tool_calls().collect::<Vec<_>>(),
            "media": message.media().map(media).collect::<Vec<_>>(),
            "parts": message.parts.iter().map(part).collect::<Vec<_>>(),
            "finish": matches!(self.events.last(), Some(Event::Done(_))).then_some(finish),
            "usage": usage,
            "warnings": Vec::from_iter(codes),
            "model": model,
            "id": id,
            "job_id": job_id,
            "language": transcript.language,
            "segments": transcript.segments,
            "words": transcript.words,
            "logprobs": self.answer.logprobs,
            "custom": self.answer.custom,
            "extra": self.answer.vendors_own().extra,
            "embeddings": embeddings,
            "ranking": self.answer.ranking,
            "models": self.models,
            "tokens": self.tokens,
            "error": self.error,
        });
        if let Some(body) = self.relayed() {
            view["relayed"] = relayed(body);
            view["media"].take();
            view["parts"].take();
        }
        if let Value::Object(fields) = &mut view {
            fields.retain(|_, value| !is_empty(value));
        }
        view
    }

    /// The answer itself. An adapter that goes on without some of the vendor's bytes may lack the rest, such as usage.
    pub fn content(&self) -> Value {
        let view = self.view();
        let mut content = Map::from_iter(
            ["parts", "relayed", "segments", "embeddings", "ranking", "tokens"]
                .map(|key| (key.into(), view[key].clone())),
        );
        content.insert("finish".into(), view["finish"]["reason"].clone());
        content.insert("models".into(), self.models.iter().map(|model| model.id.as_str()).collect());
        content.into()
    }
}

pub fn output(attempts: &[Attempt]) -> String {
    attempts.iter().flat_map(|attempt| &attempt.sandbox).map(|report| report.output.as_str()).collect()
}

/// Each line of an adapter's output after a line break and a mark, so that it can't pass for the kit's own.
pub fn quoted(output: &str) -> String {
    output.trim().lines().flat_map(|line| ["\n| ", line]).collect()
}

pub fn is_empty(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// A body's JSON, that of each event in it, or else its bytes. The kit's own events are left out.
fn relayed(body: &Media) -> Value {
    let view = media(body);
    let Some(text) = view["text"].as_str() else { return view };
    if body.media_type != EVENTS {
        return serde_json::from_str(text).unwrap_or(view);
    }
    let events = text.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
    events.filter(|event| event["type"] != UNKNOWN).collect()
}

fn part(part: &Part) -> Value {
    let mut view = match &part.body {
        Body::Media(inner) => json!({"media": media(inner)}),
        other => json!(other),
    };
    view["replay"] = json!(part.replay.as_ref().map(|replay| &replay.data));
    view["citations"] = json!(Some(&part.citations).filter(|citations| !citations.is_empty()));
    view["extra"] = json!(Some(&part.extra).filter(|extra| !extra.is_empty()));
    view
}

fn media(media: &Media) -> Value {
    match &media.source {
        MediaSource::Bytes(bytes) => {
            json!({"type": media.media_type, "base64": BASE64_STANDARD.encode(bytes), "text": str::from_utf8(bytes).ok()})
        }
        MediaSource::Url(url) => json!({"type": media.media_type, "url": url}),
        MediaSource::Custom(custom) => json!({"type": media.media_type, "custom": custom}),
        other => json!({"type": media.media_type, "source": other}),
    }
}
