//! What `privacy_first` takes out of a job before it leaves the operator's machines.

// A new kind in the data model then fails the lint here, and not a call.
#![deny(clippy::wildcard_enum_match_arm)]

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use regex::{Captures, Regex};
use serde_json::Value;
use tolmach_core::{
    Body, Error, ErrorCode, Job, Json, Media, MediaSource, Part, Request, ResponseFormat, Result, ToolKind, ToolOutput,
};

use crate::RouteConfig;

/// What is always redacted, by the name of its placeholder. Word boundaries are ASCII, since many scripts use no spaces.
const BUILT_IN: [(&str, &str); 5] = [
    (
        "KEY",
        concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
            r"|(?-u:\b)(?:(?:sk|pk|rk|gsk|hf|gh[pousr]|github_pat|glpat|xai|xox[a-z])[-_]|AKIA|ASIA|AIza|eyJ)",
            r"[A-Za-z0-9_.-]{15,}[A-Za-z0-9_-]",
            r"|(?i:bearer) [A-Za-z0-9_.~+/=-]{16,}|://[^\s/:@]+:[^\s/@]+@",
        ),
    ),
    ("EMAIL", r"[\w.%+-]+@[\w-]+(?:\.[\w-]+)+"),
    ("IBAN", r"(?-u:\b)[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?(?-u:\b)"),
    ("IP", r"(?-u:\b)[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?-u:\b)"),
    // Nine digits or more: telephones, cards and social security numbers, but not dates.
    ("NUMBER", r"[+(]?[0-9](?:[ .()-]{0,2}[0-9]){8,}"),
];

/// Takes what must stay private out of a job. An error keeps the job from leaving at all.
///
/// A closure with the argument of [`redact`](Self::redact) is a redactor.
pub trait Redactor: Send + Sync {
    /// Changes the job in place. It runs at most once for each call.
    fn redact(&self, job: &mut Job) -> Result<()>;
}

impl<F: Fn(&mut Job) -> Result<()> + Send + Sync> Redactor for F {
    fn redact(&self, job: &mut Job) -> Result<()> {
        self(job)
    }
}

/// The built-in redactor. It drops what it can't read, such as vendors' own fields, and refuses media.
pub(crate) fn redactor(route: RouteConfig, custom: Option<Arc<dyn Redactor>>) -> impl Redactor {
    // Compiled at the first escalation, which most processes never make.
    let compiled = OnceLock::<Vec<_>>::new();
    move |job: &mut Job| {
        if let Some(redactor) = &custom {
            redactor.redact(job)?;
        }
        let patterns = compiled.get_or_init(|| {
            // The built-in ones go first, or a name inside an address would keep the rest of it from matching.
            let all = BUILT_IN.into_iter().chain(route.redact.iter().map(|pattern| ("PRIVATE", pattern.as_str())));
            all.map(|(name, pattern)| (name, Regex::new(pattern).expect("patterns are checked at load"))).collect()
        });
        let mut redaction = Redaction { patterns, numbers: HashMap::new(), saw_media: false, saw_unknown: false };
        redaction.job(job);
        if redaction.saw_unknown {
            return Err(Error::new(ErrorCode::Unsupported, "the request has a kind of content that can't be redacted"));
        }
        if redaction.saw_media && !route.escalate_media {
            let message = "media can't be redacted, and the route doesn't set `escalate_media`";
            return Err(Error::new(ErrorCode::Unsupported, message));
        }
        Ok(())
    }
}

/// The redaction of one job. Equal values get the same placeholder, so the model can still tell them apart.
struct Redaction<'a> {
    patterns: &'a [(&'static str, Regex)],
    numbers: HashMap<String, usize>,
    saw_media: bool,
    /// Whether the data model has a kind that is not handled here. The job must then not leave.
    saw_unknown: bool,
}

impl Redaction<'_> {
    fn job(&mut self, job: &mut Job) {
        job.extra_mut().clear();
        match job {
            Job::Text(request) => self.request(request),
            Job::Speech(request) => self.texts([&mut request.text].into_iter().chain(&mut request.instructions)),
            Job::Embedding(request) => self.texts(&mut request.inputs),
            Job::Transcription(request) => {
                self.texts(&mut request.prompt);
                self.media(&mut request.audio);
            }
            Job::Image(request) => {
                self.text(&mut request.prompt);
                request.inputs.iter_mut().for_each(|media| self.media(media));
            }
            _ => self.saw_unknown = true,
        }
    }

    fn request(&mut self, request: &mut Request) {
        for message in &mut request.messages {
            message.extra.clear();
            message.parts.retain_mut(|part| self.part(part));
        }
        request.messages.retain(|message| !message.parts.is_empty());
        self.texts(request.raw_prompt.iter_mut().chain(&mut request.prefill).chain(&mut request.stop));
        for tool in &mut request.tools {
            tool.extra.clear();
            match &mut tool.kind {
                ToolKind::Function(function) => {
                    self.texts(&mut function.description);
                    self.json(&mut function.parameters);
                }
                ToolKind::Custom(custom) => self.json(&mut custom.data),
                _ => self.saw_unknown = true,
            }
        }
        let Some(format) = &mut request.response_format else { return };
        match format {
            ResponseFormat::JsonObject => {}
            ResponseFormat::JsonSchema(schema) => {
                self.texts(&mut schema.description);
                self.json(&mut schema.schema);
            }
            ResponseFormat::Custom(custom) => self.json(&mut custom.data),
            _ => self.saw_unknown = true,
        }
    }

    /// Says whether the part may stay.
    fn part(&mut self, part: &mut Part) -> bool {
        part.citations.clear();
        part.replay = None;
        part.extra.clear();
        match &mut part.body {
            Body::Text(text) => self.text(text),
            Body::Media(media) => self.media(media),
            Body::ToolCall(call) => match call.arguments.parse() {
                Ok(mut arguments) => {
                    self.json(&mut arguments);
                    call.arguments = arguments.into();
                }
                Err(_) => self.text(&mut call.arguments),
            },
            Body::ToolResult(result) => result.output.retain_mut(|output| {
                match output {
                    ToolOutput::Text(text) => self.text(text),
                    ToolOutput::Media(media) => self.media(media),
                    ToolOutput::Custom(_) => return false,
                    _ => self.saw_unknown = true,
                }
                true
            }),
            Body::Reasoning(_) | Body::Custom(_) => return false,
            _ => self.saw_unknown = true,
        }
        true
    }

    fn media(&mut self, media: &mut Media) {
        self.saw_media = true;
        self.texts(&mut media.name);
        media.extra.clear();
        match &mut media.source {
            MediaSource::Bytes(_) | MediaSource::Url(_) => {}
            MediaSource::Custom(custom) => self.json(&mut custom.data),
            _ => self.saw_unknown = true,
        }
    }

    /// Works on the decoded strings, since escapes would hide matches and a bare placeholder is not JSON.
    fn json(&mut self, json: &mut Json) {
        let Ok(original) = json.parse::<Value>() else {
            *json = Value::Null.into();
            return;
        };
        let redacted = self.value(original.clone());
        if redacted != original {
            *json = redacted.into();
        }
    }

    fn value(&mut self, value: Value) -> Value {
        match value {
            Value::String(text) => self.redacted(text).into(),
            Value::Number(number) => match self.redacted(number.to_string()) {
                text if text == number.to_string() => number.into(),
                text => text.into(),
            },
            Value::Array(items) => items.into_iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, item)| (self.redacted(key), self.value(item))).collect()
            }
            Value::Null | Value::Bool(_) => value,
        }
    }

    fn texts<'t>(&mut self, texts: impl IntoIterator<Item = &'t mut String>) {
        texts.into_iter().for_each(|text| self.text(text));
    }

    fn text(&mut self, text: &mut String) {
        *text = self.redacted(std::mem::take(text));
    }

    fn redacted(&mut self, text: String) -> String {
        self.patterns.iter().fold(text, |text, (name, pattern)| {
            let placeholder = |found: &Captures<'_>| {
                let next = self.numbers.len() + 1;
                format!("[{name}_{}]", self.numbers.entry(found[0].to_owned()).or_insert(next))
            };
            pattern.replace_all(&text, placeholder).into_owned()
        })
    }
}
