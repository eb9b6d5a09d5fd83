//! What one run of an adapter is asked, from the caller's request to the contract's.

use tolmach_core::{Error, ErrorCode, Feature, Job, JobKind, Recipient, Relay, Request, Result, Warning, optional};

use crate::{
    Budget, EventChecker, Issuer, Lesson, Terms, fit_history, lower, unsupported,
    wit::{
        relay::RelayRequest,
        requests::{EmbeddingRequest, ImageRequest, SpeechRequest, TextRequest, TranscriptionRequest},
        rerank::RerankRequest,
    },
};

/// The kind of the custom event with which an adapter begins an answer on the client's own wire. A driver puts the
/// gate's own reading of the head in its place, so that an adapter can't write a client's cookies.
pub const RELAYED: &str = "tolmach/relayed";

/// What an adapter is given.
#[expect(clippy::large_enum_variant, reason = "it is boxed whole")]
pub enum Work {
    /// A job in the data model.
    Job(Job),
    /// A request on the adapter's own wire.
    Relay {
        /// The request.
        relay: Relay,
        /// Whether the vendor has refused its signatures, so that they must go.
        refused_signatures: bool,
    },
}

/// Work that has been fitted to its model.
#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Prepared {
    /// It is for the function of its kind in [`lower`].
    Job(Job),
    /// The gate must be told to [relay](crate::Gate::relay) before the adapter gets it.
    Relay(RelayRequest),
}

/// The same in the contract's types, for a driver that sends it on to where the adapter runs.
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, serde::Deserialize))]
#[expect(missing_docs, reason = "each is named for its interface")]
#[allow(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Lowered {
    Text(TextRequest),
    Speech(SpeechRequest),
    Transcription(TranscriptionRequest),
    Image(ImageRequest),
    Embedding(EmbeddingRequest),
    Rerank(RerankRequest),
    Relay(RelayRequest),
}

/// What work is fitted by.
pub struct Preparation<'a> {
    /// The provider's terms.
    pub terms: &'a Terms,
    /// Who may get a replay back.
    pub issuer: &'a Issuer<'a>,
    /// What is known or on trial about the model.
    pub lessons: &'a [Lesson],
    /// The terms' [defaults](crate::Defaults::to_json) as JSON, which is made once for all calls.
    pub defaults: &'a str,
    /// Whether the provider's grant lists a header.
    pub has_header: &'a dyn Fn(&str) -> bool,
}

impl Work {
    /// The job whose grant and limits it has.
    pub fn kind(&self) -> JobKind {
        match self {
            Self::Job(job) => job.kind(),
            Self::Relay { relay, .. } => relay.request.endpoint().job,
        }
    }

    /// Fills in the provider's defaults, refuses what it can't do, and sizes the budget.
    pub fn admit(&mut self, terms: &Terms) -> Result<Budget> {
        Feature::require_job(self.kind())?;
        match self {
            Self::Job(job) => terms.admit(job.kind(), job),
            Self::Relay { relay, .. } => terms.admit_relay(relay),
        }
    }

    /// The model that it asks for.
    pub fn model(&self) -> Option<&str> {
        match self {
            Self::Job(job) => job.model(),
            Self::Relay { relay, .. } => relay.model.as_deref(),
        }
    }

    /// A checker for its answer.
    pub fn checker(&self) -> EventChecker {
        match self {
            Self::Job(job) => EventChecker::new(job),
            Self::Relay { .. } => EventChecker::relayed(self.kind()),
        }
    }
}

impl Prepared {
    /// The argument of the adapter's function.
    pub fn lower(self) -> Result<Lowered> {
        match self {
            Self::Job(Job::Text(request)) => optional!(Text, lower::text(request))?.map(Lowered::Text),
            Self::Job(Job::Speech(request)) => lower::speech(request).map(Lowered::Speech),
            Self::Job(Job::Transcription(request)) => lower::transcription(request).map(Lowered::Transcription),
            Self::Job(Job::Image(request)) => lower::image(request).map(Lowered::Image),
            Self::Job(Job::Embedding(request)) => lower::embedding(request).map(Lowered::Embedding),
            Self::Job(Job::Rerank(request)) => lower::rerank(request).map(Lowered::Rerank),
            Self::Job(_) => Err(unsupported("job")),
            Self::Relay(request) => Ok(Lowered::Relay(request)),
        }
    }

    /// Whether the vendor is asked for a stream.
    pub fn asks_for_stream(&self) -> bool {
        match self {
            Self::Job(job) => matches!(job, Job::Text(request) if request.stream),
            Self::Relay(request) => request.stream,
        }
    }
}

impl Preparation<'_> {
    /// Fits work that has been admitted. The checker gets the warnings, and what the answer then owes.
    pub fn prepare(&self, work: Work, checker: &mut EventChecker) -> Result<Prepared> {
        let mut job = match work {
            Work::Job(job) => job,
            Work::Relay { relay, refused_signatures } => {
                return self.relay(relay, refused_signatures, checker).map(Prepared::Relay);
            }
        };
        checker.warn(self.terms.fit_other(&mut job));
        if let Job::Text(request) = &mut job {
            checker.fit_history(request, self.issuer);
            optional!(Text, checker.fit(request, self.terms, self.lessons))??;
        }
        Ok(Prepared::Job(job))
    }

    fn relay(&self, relay: Relay, refused_signatures: bool, checker: &mut EventChecker) -> Result<RelayRequest> {
        let terms = self.terms;
        let endpoint = relay.request.endpoint();
        let model = relay.model.as_deref();
        let known = terms.profile.facts(model);
        let recipient = Recipient {
            provider_type: &terms.profile.provider_type,
            model,
            facts: known.as_deref(),
            is_issuer: &|other| other == self.issuer.as_str(),
            refused_signatures,
        };
        let declined = || Error::new(ErrorCode::Unsupported, "the request can't be relayed as it is");
        let (mut request, warnings) = relay.request.to_wire(&recipient)?.ok_or_else(declined)?;
        let fitted = terms.fit_relayed(endpoint, model, &mut request, self.lessons)?;
        let defaults = fitted.defaults.map_or_else(|| self.defaults.into(), |defaults| defaults.to_json());
        checker.warn(warnings.into_iter().chain(fitted.warnings));
        checker.note_tools(&request);
        let ungranted = request.headers.extract_if(.., |(name, _)| !(self.has_header)(name));
        let warning = |(name, _)| format!("the header `{name}` was left out: the provider's `headers` don't list it");
        checker.warn(ungranted.map(|header| Warning::new("ignored-setting", warning(header))));
        let facts = terms.model_facts(model);
        let mut request = lower::relay(endpoint, relay.model, request, defaults)?;
        request.extra.extend(facts.map(|(key, facts)| (key, facts.into())));
        Ok(request)
    }
}

impl Terms {
    /// Fits a text that has been admitted, and is only to be counted.
    pub fn prepare_count(&self, mut request: Request, issuer: &Issuer, lessons: &[Lesson]) -> Result<TextRequest> {
        fit_history(&mut request, issuer);
        self.fit(&mut request, lessons)?;
        lower::text(request)
    }
}
