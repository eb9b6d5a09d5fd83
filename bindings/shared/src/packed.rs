//! JSON whose media travel beside it, as bytes and not as base64.

use std::mem;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use tolmach::{Answer, Body, Content, Event, Job, Media, MediaSource, Message, Request, ToolCall, ToolOutput, lenient};

use crate::{Failure, Result};

/// Followed by an attachment's number in eight digits, this stands where its base64 would. It is valid base64 itself.
pub const PLACEHOLDER: &str = "tolmach/attached";
const DIGITS: usize = 8;

/// JSON, and the bytes that its [placeholders](PLACEHOLDER) stand for.
#[derive(Clone, Debug, Default)]
pub struct Packed {
    /// The text.
    pub json: String,
    /// By number.
    pub attachments: Vec<Bytes>,
}

/// An answer, with what Rust's methods on it tell.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Answer", description = "Everything that a call gave."))]
pub struct Gathered {
    /// The visible text.
    pub text: String,
    /// The readable reasoning.
    pub reasoning: String,
    /// The tools that the model wants run.
    pub tool_calls: Vec<ToolCall>,
    /// Its images and sounds.
    pub media: Vec<Media>,
    /// The cost of every attempt in US dollars, if that of the one that answered is known.
    pub cost_usd: Option<f64>,
    /// All else.
    #[serde(flatten)]
    pub answer: Answer,
}

impl Packed {
    /// Adds an attachment, and gives the string to write in its place.
    pub fn attach(&mut self, bytes: Bytes) -> String {
        self.attachments.push(bytes);
        format!("{PLACEHOLDER}{:0DIGITS$}", self.attachments.len() - 1)
    }

    /// The attachment that this string stands for, if it is a placeholder.
    pub fn attachment(&self, placeholder: &str) -> Option<&Bytes> {
        self.attachments.get(number_in(placeholder)?)
    }

    /// Events as one array.
    pub fn events(mut events: Vec<Event>) -> Self {
        let mut packed = Self::default();
        for event in &mut events {
            if let Event::Bytes { bytes, .. } = event {
                packed.detach(bytes);
            }
        }
        packed.with(&events)
    }

    /// An answer, as [`Gathered`].
    pub fn answer(mut answer: Answer) -> Self {
        let mut packed = Self::default();
        packed.detach_all(std::slice::from_mut(&mut answer.message));
        packed.with(&Gathered {
            text: answer.text(),
            reasoning: answer.message.reasoning(),
            tool_calls: answer.message.tool_calls().cloned().collect(),
            media: answer.message.media().cloned().collect(),
            cost_usd: answer.cost_usd(),
            answer,
        })
    }

    pub(crate) fn messages(mut messages: Vec<Message>) -> Self {
        let mut packed = Self::default();
        packed.detach_all(&mut messages);
        packed.with(&messages)
    }

    pub(crate) fn into_job(self, kind: &str) -> Result<Job> {
        let mut job = match kind {
            "text" => return self.into_request().map(Job::Text),
            // The model's own names for its jobs choose the type, so a new job needs no line here.
            _ => read::<Job>(&format!("{{{}:{}}}", to_json(&kind), self.json), 1)?,
        };
        let media = job.contents_mut().into_iter().filter_map(|content| match content {
            Content::Media(media) => Some(media),
            _ => None,
        });
        self.restore(media)?;
        Ok(job)
    }

    pub(crate) fn into_request(self) -> Result<Request> {
        let mut request: Request = read(&self.json, 0)?;
        self.restore(media_in(&mut request.messages))?;
        Ok(request)
    }

    fn with(self, value: &impl Serialize) -> Self {
        Self { json: to_json(value), ..self }
    }

    fn detach_all(&mut self, messages: &mut [Message]) {
        media_in(messages).filter_map(bytes_of).for_each(|bytes| self.detach(bytes));
    }

    /// Leaves the bytes whose base64 is the placeholder.
    fn detach(&mut self, bytes: &mut Bytes) {
        let placeholder = self.attach(mem::take(bytes));
        *bytes = BASE64_STANDARD.decode(placeholder).unwrap_or_default().into();
    }

    fn restore<'a>(&self, media: impl Iterator<Item = &'a mut Media>) -> Result<()> {
        if self.attachments.is_empty() {
            return Ok(());
        }
        let mut is_used = vec![false; self.attachments.len()];
        for bytes in media.filter_map(bytes_of) {
            if let Some(number) = attachment_number(bytes).filter(|number| *number < is_used.len()) {
                *bytes = self.attachments[number].clone();
                is_used[number] = true;
            }
        }
        match is_used.contains(&false) {
            true => Err(Failure::invalid("bytes can only be the `source` of media; anywhere else, give text")),
            false => Ok(()),
        }
    }
}

fn attachment_number(bytes: &[u8]) -> Option<usize> {
    let has_its_length = bytes.len() * 4 == (PLACEHOLDER.len() + DIGITS) * 3;
    number_in(&has_its_length.then(|| BASE64_STANDARD.encode(bytes))?)
}

fn number_in(placeholder: &str) -> Option<usize> {
    let digits = placeholder.strip_prefix(PLACEHOLDER)?;
    (digits.len() == DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| digits.parse().ok())?
}

fn media_in(messages: &mut [Message]) -> impl Iterator<Item = &mut Media> {
    messages.iter_mut().flat_map(|message| &mut message.parts).flat_map(|part| {
        let (own, outputs) = match &mut part.body {
            Body::Media(media) => (Some(&mut **media), &mut [][..]),
            Body::ToolResult(result) => (None, &mut result.output[..]),
            _ => (None, &mut [][..]),
        };
        let in_outputs = outputs.iter_mut().filter_map(|output| match output {
            ToolOutput::Media(media) => Some(media),
            _ => None,
        });
        own.into_iter().chain(in_outputs)
    })
}

fn bytes_of(media: &mut Media) -> Option<&mut Bytes> {
    match &mut media.source {
        MediaSource::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the model's keys are all strings")
}

/// An error names the field, less the first `depth` steps of its path. The program never saw the text's columns.
pub(crate) fn read<T: DeserializeOwned>(json: &str, depth: usize) -> Result<T> {
    lenient::from_str(json).map_err(|error| {
        let cause = error.to_string();
        let cause =
            cause.strip_suffix(&format!(" at line {} column {}", error.line(), error.column())).unwrap_or(&cause);
        let json = lenient::well_formed_str(json);
        let again = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(&json));
        let path = again.err().map(|error| error.path().to_string()).unwrap_or_default();
        match path.splitn(depth + 1, '.').nth(depth).filter(|path| !matches!(*path, "" | ".")) {
            Some(path) => Failure::invalid(format_args!("{path}: {cause}")),
            None => Failure::invalid(cause),
        }
    })
}
