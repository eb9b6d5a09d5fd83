//! A call from JavaScript. Its request is JSON, and so is each batch of its answer.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use tolmach_core::{
    Answer, Attempt, CallOptions, Error, ErrorCode, Event, EventStream, Finish, Job, JobKind, Message, Provider,
    Request, Result, Usage, optional,
};

use crate::{port, settings::misread};

#[derive(Deserialize)]
pub struct Call<'a> {
    name: JobKind,
    #[serde(borrow)]
    request: &'a RawValue,
    session: Option<String>,
}

pub enum Work {
    Models,
    Tokens(Request),
    Streamed(Job),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Shown<'a> {
    /// It also holds the whole answer, ready to be sent back in the next turn.
    Done { finish: &'a Finish, usage: &'a Usage, message: &'a Message, attempts: &'a [Attempt] },
    #[serde(untagged)]
    Event(&'a Event),
}

impl Call<'_> {
    pub fn read(self) -> Result<(Work, CallOptions)> {
        let json = self.request.get();
        let work = match self.name {
            JobKind::Models => Work::Models,
            JobKind::Tokens => Work::Tokens(optional!(Text, parse(json))??),
            JobKind::Text => Work::Streamed(Job::Text(optional!(Text, parse(json))??)),
            JobKind::Speech => Work::Streamed(Job::Speech(optional!(Speech, parse(json))??)),
            JobKind::Transcription => Work::Streamed(Job::Transcription(optional!(Transcription, parse(json))??)),
            JobKind::Image => Work::Streamed(Job::Image(optional!(Image, parse(json))??)),
            JobKind::Embedding => Work::Streamed(Job::Embedding(optional!(Embedding, parse(json))??)),
            JobKind::Rerank => Work::Streamed(Job::Rerank(optional!(Rerank, parse(json))??)),
            _ => return Err(tolmach_policy::unsupported("job")),
        };
        Ok((work, CallOptions { session: self.session, ..CallOptions::default() }))
    }
}

pub async fn answer(provider: &dyn Provider, work: Result<(Work, CallOptions)>) {
    let whole = match work {
        Ok((Work::Streamed(job), options)) => return stream(provider.call(job, options)).await,
        Ok((Work::Models, options)) => provider.models(options).await.map(|models| json(&models)),
        Ok((Work::Tokens(request), options)) => provider.count_tokens(request, options).await.map(|it| json(&[it])),
        Err(error) => Err(error),
    };
    whole.map_or_else(fail, port::write_last);
}

pub fn fail(error: Error) {
    port::write_last(json(&[Shown::Event(&Event::Error(error))]));
}

async fn stream(mut events: EventStream) {
    let mut answer = Answer::default();
    while let Some(batch) = events.next_batch().await {
        let is_last = batch.last().is_some_and(Event::is_terminal);
        let mut out = Vec::new();
        for event in batch {
            out.push(if out.is_empty() { b'[' } else { b',' });
            show(event, &mut answer, &mut out);
        }
        out.push(b']');
        if is_last {
            return port::write_last(out);
        }
        port::write(out).await;
    }
}

fn show(event: Event, answer: &mut Answer, out: &mut Vec<u8>) {
    let mut write =
        |shown: Shown<'_>| serde_json::to_writer(&mut *out, &shown).expect("the data model always serialises");
    if !matches!(event, Event::Done(_)) {
        write(Shown::Event(&event));
        answer.push(event).ok();
        return;
    }
    answer.push(event).ok();
    let Answer { finish, usage, message, attempts, .. } = answer;
    write(Shown::Done { finish, usage, message, attempts });
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| misread(ErrorCode::InvalidRequest, &error))
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("the data model always serialises")
}
