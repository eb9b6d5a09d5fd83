//! What the adapter gets to see of a request.

use std::collections::HashMap;

use tolmach_core::{Body, Endpoint, Error, ErrorCode, Job, JobKind, Json, Relay, Request, Result, Warning, capability};

use super::input::filter_and_measure;
use crate::{Budget, Issuer, Terms, fit::label_media};

/// The key of the `extra` value in which an adapter gets its model's facts.
const MODEL_FACTS: &str = "tolmach/model";

impl Terms {
    /// Fills in the provider's defaults, refuses what it can't do, and sizes the call's budget. `kind` is the job's own, or
    /// `tokens` for a text that is only to be counted.
    pub fn admit(&self, kind: JobKind, job: &mut Job) -> Result<Budget> {
        if job.model().is_none() {
            *job.model_mut() = self.default_model(job.kind())?;
        }
        self.defaults.apply(job);
        label_media(job);
        self.profile.admit(kind, &job.needs(), job.model())?;
        job.check()?;

        // Only the host speaks for the model.
        job.extra_mut().remove(MODEL_FACTS);
        let input = filter_and_measure(job, &self.profile)?;
        self.limits.admit(kind, input)?;
        let facts = self.model_facts(job.model());
        job.extra_mut().extend(facts);
        let texts = if let Job::Embedding(request) = job { request.inputs.len() as u64 } else { 0 };
        Ok(self.limits.budget(kind, input, texts))
    }

    /// Whether the provider takes an endpoint's requests as they are. Only translation can add a default prefill.
    pub fn relays(&self, endpoint: &Endpoint) -> bool {
        let mut declared = self.profile.capabilities.iter().flatten();
        declared.any(|word| word.strip_prefix(capability::RELAY) == Some(endpoint.name))
            && self.profile.jobs.contains(&endpoint.job)
            && self.defaults.prefill.is_none()
    }

    /// As [`admit`](Self::admit), for a request that the provider [relays](Self::relays).
    pub fn admit_relay(&self, relay: &mut Relay) -> Result<Budget> {
        let kind = relay.request.endpoint().job;
        if relay.model.is_none() {
            relay.model = self.default_model(if kind == JobKind::Tokens { JobKind::Text } else { kind })?;
        }
        let input = relay.request.size();
        self.limits.admit(kind, input)?;
        Ok(self.limits.budget(kind, input, 0))
    }

    /// The `extra` value that tells an adapter what is known of its model, if anything is.
    pub fn model_facts(&self, model: Option<&str>) -> Option<(String, Json)> {
        Some((MODEL_FACTS.into(), Json::of(&self.profile.facts(model)?).ok()?))
    }

    fn default_model(&self, kind: JobKind) -> Result<Option<String>> {
        if self.profile.default_models.get(&kind).is_some_and(String::is_empty) {
            let name = &self.profile.name;
            let message = format!(
                "{name} has no default model for `{kind}`: ask for {name}/MODEL, or set `default_models.{kind}`"
            );
            return Err(Error::new(ErrorCode::InvalidRequest, message));
        }
        Ok(self.profile.default_model_for(kind).map(Into::into))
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
