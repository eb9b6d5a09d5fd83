//! What a case's caller asks.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tolmach_core::{
    EmbeddingRequest, ImageRequest, Job, JobKind, Message, Request, SpeechRequest, TranscriptionRequest,
};

use super::message::{WrittenMedia, WrittenMessage, typed};

/// A call of any kind.
#[derive(Clone, Debug)]
pub enum Work {
    Job(Job),
    Models,
    Tokens(Request),
}

/// The fields of a request, which are taken one by one so that an error can name its own.
struct Fields {
    left: Map<String, Value>,
    known: Vec<&'static str>,
}

/// A struct whose listed fields come from the keys of the same names.
macro_rules! taking {
    ($fields:ident => $kind:ident { $($name:ident),* $(; $($other:ident: $value:expr),*)? }) => {
        $kind { $($name: $fields.take(stringify!($name))?,)* $($($other: $value),*)? }
    };
}

impl Work {
    pub fn read(job: JobKind, fields: Map<String, Value>, folder: &Path) -> Result<Self, String> {
        let mut fields = Fields { left: fields, known: Vec::new() };
        let work = match job {
            JobKind::Models => Self::Models,
            JobKind::Tokens => Self::Tokens(text(&mut fields, folder)?),
            JobKind::Text => Self::Job(Job::Text(text(&mut fields, folder)?)),
            JobKind::Speech => Self::Job(Job::Speech(
                taking!(fields => SpeechRequest { model, text, voice, format, speed, language, instructions, extra }),
            )),
            JobKind::Transcription => {
                let audio = fields.take::<Option<WrittenMedia>>("audio")?.ok_or("`audio` is missing")?.build(folder)?;
                Self::Job(Job::Transcription(
                    taking!(fields => TranscriptionRequest { model, language, prompt, timestamps, extra; audio: audio }),
                ))
            }
            JobKind::Image => {
                let inputs = fields.take::<Vec<WrittenMedia>>("inputs")?.into_iter().map(|media| media.build(folder));
                Self::Job(Job::Image(taking!(fields => ImageRequest {
                    model, prompt, count, size, quality, format, seed, extra; inputs: inputs.collect::<Result<_, _>>()?
                })))
            }
            JobKind::Embedding => Self::Job(Job::Embedding(
                taking!(fields => EmbeddingRequest { model, inputs, dimensions, purpose, extra }),
            )),
            _ => return Err(format!("the job `{job}` can't be tested")),
        };
        match (fields.left.keys().next(), fields.known.join(", ")) {
            (Some(key), known) if known.is_empty() => Err(format!("unknown key `{key}`; the job `{job}` has none")),
            (Some(key), known) => Err(format!("unknown key `{key}`; the job `{job}` has {known}")),
            (None, _) => Ok(work),
        }
    }

    pub fn kind(&self) -> JobKind {
        match self {
            Self::Job(job) => job.kind(),
            Self::Models => JobKind::Models,
            Self::Tokens(_) => JobKind::Tokens,
        }
    }
}

impl Fields {
    fn take<T: DeserializeOwned + Default>(&mut self, key: &'static str) -> Result<T, String> {
        self.known.push(key);
        self.left.remove(key).map_or_else(|| Ok(T::default()), typed).map_err(|why| format!("{key}: {why}"))
    }
}

/// A case has its own short forms of messages. The rest is a request's usual form.
fn text(fields: &mut Fields, folder: &Path) -> Result<Request, String> {
    let messages = fields.take::<Vec<WrittenMessage>>("messages")?.into_iter().map(|message| message.build(folder));
    let prompt = fields.take::<Option<String>>("prompt")?.map(|prompt| Ok(Message::user(prompt)));
    let rest = std::mem::take(&mut fields.left);
    for (key, value) in &rest {
        typed::<Request>(json!({key: value})).map_err(|why| format!("{key}: {why}"))?;
    }
    Ok(Request { messages: messages.chain(prompt).collect::<Result<_, _>>()?, ..typed(rest.into())? })
}
