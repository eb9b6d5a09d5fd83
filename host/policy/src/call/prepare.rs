//! What the adapter gets to see of a request.

use std::collections::HashMap;

use tolmach_core::{
    Body, Error, ErrorCode, Extra, Job, JobKind, Media, MediaSource, Profile, Request, Result, ToolOutput, Warning,
};

use crate::{Budget, Issuer, Terms};

/// What a part, or a text to embed, takes in the adapter beyond its own bytes.
const ITEM_BYTES: u64 = 256;

impl Terms {
    /// Fills in the provider's defaults, refuses what it can't do, and sizes the call's budget. `kind` is the job's own, or
    /// `tokens` for a text that is only to be counted.
    pub fn admit(&self, kind: JobKind, job: &mut Job) -> Result<Budget> {
        if job.model().is_none() {
            *job.model_mut() = self.default_models.get(&job.kind()).or(self.profile.default_model.as_ref()).cloned();
        }
        self.defaults.apply(job);
        self.profile.admit(kind, &job.needs(), job.model())?;
        check(job).map_err(|why| Error::new(ErrorCode::InvalidRequest, why))?;

        let input = input_bytes(job);
        self.limits.admit(kind, input)?;
        let texts = if let Job::Embedding(request) = job { request.inputs.len() as u64 } else { 0 };
        keep_own_extras(job, &self.profile);
        Ok(self.limits.budget(kind, input, texts))
    }
}

fn check(job: &Job) -> Result<(), &'static str> {
    let numbers = match job {
        Job::Text(request) if request.raw_prompt.is_some() && !request.messages.is_empty() => {
            return Err("a request has messages or a raw prompt, not both");
        }
        Job::Text(request) if request.raw_prompt.is_none() && request.messages.is_empty() => {
            return Err("the request has no messages");
        }
        Job::Embedding(request) if request.inputs.is_empty() => return Err("the request has no texts to embed"),
        Job::Text(request) => [request.temperature, request.top_p],
        Job::Speech(request) => [request.speed, None],
        Job::Transcription(_) | Job::Image(_) | Job::Embedding(_) => [None; 2],
        _ => return Err("this kind of job is not supported"),
    };
    if numbers.into_iter().flatten().all(f64::is_finite) { Ok(()) } else { Err("a setting is not a finite number") }
}

#[deny(clippy::wildcard_enum_match_arm)]
fn input_bytes(job: &Job) -> u64 {
    let text = |text: &str| text.len() as u64;
    let media = |media: &Media| match &media.source {
        MediaSource::Bytes(bytes) => bytes.len() as u64,
        MediaSource::Url(url) => text(url),
        MediaSource::Custom(custom) => text(custom.data.as_str()),
        _ => unreachable!("every source of media has a size"),
    };
    match job {
        Job::Text(request) => {
            let parts = request.messages.iter().flat_map(|message| &message.parts).map(|part| {
                let other = match &part.body {
                    Body::Media(inner) => media(inner),
                    Body::Custom(custom) => text(custom.data.as_str()),
                    Body::ToolResult(result) => {
                        let outputs = result.output.iter();
                        outputs.map(|output| if let ToolOutput::Media(inner) = output { media(inner) } else { 0 }).sum()
                    }
                    Body::Text(_) | Body::Reasoning(_) | Body::ToolCall(_) => 0,
                    _ => unreachable!("every kind of part has a size"),
                };
                ITEM_BYTES + other + part.replay.as_ref().map_or(0, |replay| text(&replay.data))
            });
            parts.chain(request.texts().into_iter().map(text)).sum()
        }
        Job::Speech(request) => text(&request.text),
        Job::Transcription(request) => media(&request.audio),
        Job::Image(request) => text(&request.prompt) + request.inputs.iter().map(media).sum::<u64>(),
        Job::Embedding(request) => request.inputs.iter().map(|input| ITEM_BYTES + text(input)).sum(),
        _ => unreachable!("`check` refuses other jobs"),
    }
}

/// Another vendor's settings must not reach this one. The caller keys them by type, and adapters by their kind.
fn keep_own_extras(job: &mut Job, profile: &Profile) {
    let provider_type = profile.provider_type.as_str();
    let kind = profile.kind.as_str();
    let keep = |extra: &mut Extra, namespaces: &[&str]| {
        extra.retain(|key, _| {
            key.split('/').next().is_some_and(|space| space == "tolmach" || namespaces.contains(&space))
        });
    };
    keep(job.extra_mut(), &[provider_type]);
    let keep = |extra: &mut Extra| keep(extra, &[provider_type, kind]);
    match job {
        Job::Text(request) => {
            request.tools.iter_mut().for_each(|tool| keep(&mut tool.extra));
            for message in &mut request.messages {
                keep(&mut message.extra);
                for part in &mut message.parts {
                    keep(&mut part.extra);
                    part.citations.iter_mut().for_each(|citation| keep(&mut citation.extra));
                    if let Body::Media(media) = &mut part.body {
                        keep(&mut media.extra);
                    }
                }
            }
        }
        Job::Transcription(request) => keep(&mut request.audio.extra),
        Job::Image(request) => request.inputs.iter_mut().for_each(|media| keep(&mut media.extra)),
        Job::Speech(_) | Job::Embedding(_) => {}
        _ => unreachable!("`check` refuses other jobs"),
    }
}

/// Takes out the replays of other issuers, and names each tool result after its call.
pub fn fit_history(request: &mut Request, issuer: &Issuer) -> Option<Warning> {
    name_results(request);
    let mut dropped = 0;
    request.messages.retain_mut(|message| {
        let had_parts = !message.parts.is_empty();
        message.parts.retain_mut(|part| {
            let foreign = part.replay.take_if(|replay| replay.issuer != issuer.as_str()).is_some();
            dropped += usize::from(foreign);
            // Such a part existed only to carry its replay.
            !(foreign && matches!(&part.body, Body::Reasoning(text) | Body::Text(text) if text.is_empty()))
        });
        !had_parts || !message.parts.is_empty()
    });
    let message =
        || format!("{dropped} signed or encrypted part(s) from another vendor, account or model were not sent");
    (dropped > 0).then(|| Warning::new("dropped-history", message()))
}

fn name_results(request: &mut Request) {
    let mut names = HashMap::new();
    for part in request.messages.iter_mut().flat_map(|message| &mut message.parts) {
        match &mut part.body {
            Body::ToolCall(call) => {
                names.insert(call.id.as_str(), call.name.as_str());
            }
            Body::ToolResult(result) if result.name.is_empty() => {
                result.name = names.get(result.call_id.as_str()).copied().unwrap_or_default().into();
            }
            _ => {}
        }
    }
}
