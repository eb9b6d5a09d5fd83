//! A client's request in a vendor's own dialect, which is read into the data model only if a provider needs that.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Error, Job, JobKind, Media, Profile, Result, Warning, pair_tool_calls};

/// A request that a provider of the client's own wire gets as it is, and any other by translation.
#[derive(Clone)]
pub struct Relay {
    /// The model to ask for. It stands in place of the one that the client named.
    pub model: Option<String>,
    /// What the client sent.
    pub request: Arc<dyn ClientRequest>,
}

/// What a dialect knows of a request that it has only skimmed.
pub trait ClientRequest: Send + Sync {
    /// What it asks for.
    fn endpoint(&self) -> &'static Endpoint;

    /// The size of its body in bytes.
    fn size(&self) -> u64;

    /// A guess at its input tokens that costs far less than reading it.
    fn rough_tokens(&self) -> u64 {
        self.size().div_ceil(4)
    }

    /// The top-level fields of its body, each with its JSON text.
    fn fields(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    /// The keys of the [`Extra`](crate::Extra) in which it has vendors' own fields.
    fn extra_keys(&self) -> &[String] {
        &[]
    }

    /// The id of something that it refers to and that only one account holds, such as an earlier response or a file.
    fn stored_id(&self) -> Option<String>;

    /// Reads it as a job for a provider and its default model, and says what they won't get.
    fn translate(&self, profile: &Arc<Profile>) -> Result<(Job, Vec<Warning>)>;

    /// Prepares it for a provider of its own wire. `None` means that only translation can say it.
    fn to_wire(&self, recipient: &Recipient) -> Result<Option<(WireRequest, Vec<Warning>)>>;

    /// What a vendor's error says is wrong with the conversation, if that is its cause.
    fn refusal(&self, error: &Error) -> Option<Refusal>;
}

/// One operation of a vendor's API.
#[derive(Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// Such as `openai/chat-completions`. An adapter relays it if it has the capability `relay/NAME`.
    pub name: &'static str,
    /// The job whose grant and limits it has.
    pub job: JobKind,
    /// Every [capability](crate::capability) that a request to it can need.
    pub may_need: &'static [&'static str],
}

/// The provider that a request is relayed to.
pub struct Recipient<'a> {
    /// Its `type`.
    pub provider_type: &'a str,
    /// The vendor's name for the model.
    pub model: Option<&'a str>,
    /// What is known of that model.
    pub facts: Option<&'a crate::ModelFacts>,
    /// Says whether it is the [issuer](crate::Replay::issuer) of a replay.
    pub is_issuer: &'a dyn Fn(&str) -> bool,
    /// Whether it has refused the conversation's signatures, so that they must go.
    pub refused_signatures: bool,
}

/// A request as a relaying adapter gets it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WireRequest {
    /// Whether the client expects server-sent events.
    pub stream: bool,
    /// The client's headers that are part of the protocol.
    pub headers: Vec<(String, String)>,
    /// The body's fields in order, each with its JSON text. A form's are strings.
    pub fields: Vec<(String, String)>,
    /// A form's files.
    pub files: Vec<(String, Media)>,
}

/// What a vendor found wrong with a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It did not issue a signature, or not to this account.
    Signature,
    /// It doesn't hold what the request [refers to](ClientRequest::stored_id).
    NotStored,
}

/// The head of a vendor's response on the client's own wire.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RelayedHead {
    /// Its rate limits, its id and other headers of the protocol, by their lower-case names.
    pub headers: Vec<(String, String)>,
}

impl Relay {
    /// The job for a provider that doesn't relay the request, and what was lost on the way.
    pub fn translate(&self, profile: &Arc<Profile>) -> Result<(Job, Vec<Warning>)> {
        let mut profile = profile.clone();
        if self.model.is_some() && self.model != profile.default_model {
            Arc::make_mut(&mut profile).default_model.clone_from(&self.model);
        }
        let (mut job, mut warnings) = self.request.translate(&profile)?;
        job.model_mut().clone_from(&self.model);
        if let Job::Text(request) = &mut job {
            warnings.extend(pair_tool_calls(&mut request.messages));
        }
        Ok((job, warnings))
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let endpoint = self.request.endpoint().name;
        formatter.debug_struct("Relay").field("model", &self.model).field("endpoint", &endpoint).finish_non_exhaustive()
    }
}
