//! A request that is passed as it is to a provider of the client's own wire, and translated for any other.
//!
//! - `skim` reads the few fields that the host decides on.
//! - `demands` finds what else it asks for, where a client has limits.
//! - `history` takes out what other providers' turns left in the conversation.
//! - `stored` finds what only one account holds.
//! - `reply` passes the vendor's answer on.

mod demands;
mod history;
pub(crate) mod json;
pub(crate) mod reply;
mod skim;
mod stored;

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use tolmach_core::{
    ClientRequest, Endpoint, Error, ErrorCode, Job, Profile, Recipient, Refusal, Relay, Result, Warning, WireRequest,
    namespace,
};

pub use self::demands::{Demands, OtherModel};
use self::skim::Skimmed;
use crate::{Api, Context, Received, Reply, reply::unusable};

/// A client's request, skimmed.
#[non_exhaustive]
pub struct RelayCall {
    /// What to give to the provider.
    pub relay: Relay,
    /// The conversation that it belongs to, if the body says.
    pub session: Option<String>,
    /// Turns the provider's events into the response, whether they are relayed or not.
    pub reply: Reply,
    source: Arc<Source>,
}

impl RelayCall {
    /// What the request asks for beside its own model. It takes another pass over the body.
    pub fn demands(&self) -> Result<Demands> {
        demands::of(&self.source.request)
    }
}

/// What the providers that are tried and the reply share.
pub(crate) struct Source {
    request: Skimmed,
    /// The reply that a translation gave. It is the same whichever provider that was for.
    translated_reply: Mutex<Option<Reply>>,
    was_relayed: AtomicBool,
}

impl Received {
    /// Reads what the host decides on, and no more.
    pub fn skim(self) -> Result<RelayCall> {
        let request = Skimmed::of(self)?;
        let model = request.model.clone();
        let session = request.field("prompt_cache_key").and_then(|key| serde_json::from_str(key).ok());
        let form = reply::undecided(request.received.api, request.is_stream);
        let stamp = request.received.stamp;
        let source =
            Arc::new(Source { request, translated_reply: Mutex::new(None), was_relayed: AtomicBool::new(false) });
        let reply = Reply::undecided(form, stamp, model.clone().unwrap_or_default(), source.clone());
        Ok(RelayCall { relay: Relay { model, request: source.clone() }, session, reply, source })
    }
}

impl Source {
    pub fn api(&self) -> Api {
        self.request.received.api
    }

    fn needs_translation(&self, provider_type: &str) -> bool {
        let Skimmed { extra_keys, received, .. } = &self.request;
        let has_own_fields = extra_keys.iter().any(|key| namespace(key) == provider_type);
        has_own_fields
            || match self.api() {
                // Vendors leave `<` in their cues, or lack WebVTT, so it is written here from their segments.
                Api::Transcriptions => self.request.field("response_format") == Some(r#""vtt""#),
                Api::Embeddings => self.request.field("purpose").is_some(),
                // An adapter knows a form by its files.
                Api::ImageEdits => !received.form.is_empty() && !received.form.iter().any(skim::is_file),
                _ => false,
            }
    }

    /// The reply for ordinary events. A relaying adapter may give those too, and then nothing has been translated yet.
    pub fn take_translated_reply(&self) -> Result<Reply> {
        let take = || self.translated_reply.lock().unwrap_or_else(PoisonError::into_inner).take();
        let afresh = || self.translate(&Arc::new(Profile::default())).ok().and_then(|_| take());
        take().or_else(afresh).ok_or_else(|| unusable("the provider did not answer in the form that was asked for"))
    }
}

impl ClientRequest for Source {
    fn endpoint(&self) -> &'static Endpoint {
        self.api().endpoint()
    }

    fn size(&self) -> u64 {
        let Received { body, form, .. } = &self.request.received;
        (body.len() + form.iter().map(|field| field.bytes.len()).sum::<usize>()) as u64
    }

    /// One for every four bytes, except in the stretches that begin with base64, which is media and not text.
    fn rough_tokens(&self) -> u64 {
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
        let is_media = |start: &[u8]| start.iter().all(is_base64) && start.iter().any(u8::is_ascii_uppercase);
        let text = self.request.received.body.chunks(1024).filter(|stretch| !stretch.get(..96).is_some_and(is_media));
        text.map(|stretch| stretch.len() as u64).sum::<u64>().div_ceil(4)
    }

    fn fields(&self) -> Vec<(&str, &str)> {
        self.request.fields().collect()
    }

    fn extra_keys(&self) -> &[String] {
        &self.request.extra_keys
    }

    fn stored_id(&self) -> Option<String> {
        stored::id(&self.request)
    }

    fn translate(&self, profile: &Arc<Profile>) -> Result<(Job, Vec<Warning>)> {
        let received = &self.request.received;
        let translation = received.translate(&Context { stamp: received.stamp, profile: &|_| Ok(profile.clone()) });
        let translation = translation.map_err(|mut error| {
            // What can't be read here may be right on its own wire, whose provider can then be tried again.
            if self.was_relayed.load(Ordering::Relaxed) {
                error.code = ErrorCode::Unsupported;
            }
            error
        })?;
        *self.translated_reply.lock().unwrap_or_else(PoisonError::into_inner) = translation.reply;
        Ok((translation.job, translation.warnings))
    }

    fn to_wire(&self, recipient: &Recipient) -> Result<Option<(WireRequest, Vec<Warning>)>> {
        if self.needs_translation(recipient.provider_type) {
            return Ok(None);
        }
        self.was_relayed.store(true, Ordering::Relaxed);
        let mut request = self.request.for_model(recipient.model);
        let mended = history::mend(self.api(), &mut request, recipient, self.request.received.items.as_ref())?;
        let Some(mut warnings) = mended else { return Ok(None) };
        if let (None, Some(model)) = (&self.request.model, recipient.model) {
            warnings.push(Warning::new("changed-setting", format!("the request names no model, so it got `{model}`")));
        }
        Ok(Some((request, warnings)))
    }

    fn refusal(&self, error: &Error) -> Option<Refusal> {
        if !matches!(error.http_status, Some(400 | 403 | 404 | 422)) {
            return None;
        }
        if stored::is_missing(error) && self.stored_id().is_some() {
            return Some(Refusal::NotStored);
        }
        if !error.refuses_signature() {
            return None;
        }
        // It is worth another request only if that would differ.
        let recipient =
            Recipient { provider_type: "", model: None, facts: None, is_issuer: &|_| false, refused_signatures: true };
        let (_, warnings) = self.to_wire(&recipient).ok()??;
        warnings.iter().any(|warning| warning.code == history::DROPPED).then_some(Refusal::Signature)
    }
}
