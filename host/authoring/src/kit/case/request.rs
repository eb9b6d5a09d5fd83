//! What a case's caller asks.

use std::path::Path;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tolmach_core::{ImageRequest, Job, JobKind, Message, Relay, Request, TranscriptionRequest};

use super::message::{WrittenMedia, WrittenMessage, typed};

/// A call of any kind.
#[derive(Clone, Debug)]
pub enum Work {
    Job(Job),
    Relay(Relay),
    Models,
    Tokens(Request),
}

type Fields = Map<String, Value>;

impl Work {
    /// A case has its own short forms of messages and media. The rest is a request's usual form.
    pub fn read(job: JobKind, mut fields: Fields, folder: &Path) -> Result<Self, String> {
        Ok(match job {
            JobKind::Models => match fields.keys().next() {
                Some(key) => return Err(format!("unknown key `{key}`; the job `{job}` has none")),
                None => Self::Models,
            },
            JobKind::Tokens => Self::Tokens(text(fields, folder)?),
            JobKind::Text => Self::Job(Job::Text(text(fields, folder)?)),
            JobKind::Transcription => {
                let audio = take::<Option<WrittenMedia>>(&mut fields, "audio")?.ok_or("`audio` is missing")?;
                Self::Job(Job::Transcription(fill(TranscriptionRequest::new(audio.build(folder)?), fields)?))
            }
            JobKind::Image => {
                let inputs: Vec<WrittenMedia> = take(&mut fields, "inputs")?;
                let inputs = inputs.into_iter().map(|media| media.build(folder)).collect::<Result<_, _>>()?;
                let mask: Option<WrittenMedia> = take(&mut fields, "mask")?;
                let mask = mask.map(|media| media.build(folder)).transpose()?;
                Self::Job(Job::Image(ImageRequest { inputs, mask, ..fill(ImageRequest::default(), fields)? }))
            }
            _ => Self::Job(fill_at(Job::empty(job), &format!("/{job}"), fields)?),
        })
    }

    pub fn kind(&self) -> JobKind {
        match self {
            Self::Job(job) => job.kind(),
            Self::Relay(relay) => relay.request.endpoint().job,
            Self::Models => JobKind::Models,
            Self::Tokens(_) => JobKind::Tokens,
        }
    }
}

fn text(mut fields: Fields, folder: &Path) -> Result<Request, String> {
    let messages: Vec<WrittenMessage> = take(&mut fields, "messages")?;
    let mut messages = messages.into_iter().map(|message| message.build(folder)).collect::<Result<Vec<_>, _>>()?;
    messages.extend(take::<Option<String>>(&mut fields, "prompt")?.map(Message::user));
    Ok(Request { messages, ..fill(Request::default(), fields)? })
}

fn take<T: DeserializeOwned + Default>(fields: &mut Fields, key: &str) -> Result<T, String> {
    fields.remove(key).map_or_else(|| Ok(T::default()), typed).map_err(|why| format!("{key}: {why}"))
}

fn fill<T: Serialize + DeserializeOwned>(request: T, fields: Fields) -> Result<T, String> {
    fill_at(request, "", fields)
}

/// Sets the fields of the request at a JSON pointer one by one, so that an error can name its own.
fn fill_at<T: Serialize + DeserializeOwned>(holder: T, pointer: &str, fields: Fields) -> Result<T, String> {
    let mut whole = json!(holder);
    for (key, value) in fields {
        whole.pointer_mut(pointer).ok_or("this job can't be tested")?[&key] = value;
        T::deserialize(&whole).map_err(|why| format!("{key}: {why}"))?;
    }
    typed(whole)
}
