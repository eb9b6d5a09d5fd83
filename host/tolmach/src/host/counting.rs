//! Local token counts for providers that give none.

use std::sync::Arc;

use tolmach_core::{
    CallOptions, CancellationToken, Error, ErrorCode, EventStream, Job, JobKind, MemoryBudget, Model, Profile,
    Provider, Relay, Request, Reservation, Result, TokenCount, async_trait,
};

use crate::tokenizer::{Tokenizer, Tokenizers, pieces};

/// What a part of a message takes beyond its text.
const PART_BYTES: usize = 256;

pub(super) struct Counting {
    provider: Arc<dyn Provider>,
    tokenizers: Tokenizers,
    memory: MemoryBudget,
    /// The operator's choice, which wins over a guess from the model's name.
    chosen: Option<Arc<dyn Tokenizer>>,
    /// The provider's profile when it was made, and the same with the job `tokens`.
    profiles: Option<(Arc<Profile>, Arc<Profile>)>,
}

impl Counting {
    pub fn around(
        provider: Arc<dyn Provider>,
        tokenizers: &Tokenizers,
        chosen: Option<&str>,
        memory: &MemoryBudget,
    ) -> Arc<dyn Provider> {
        let profiles = provider.profile(None).ok().map(|own| (own.clone(), with_tokens(own)));
        let chosen = chosen.and_then(|name| tokenizers.get(name));
        Arc::new(Self { provider, tokenizers: tokenizers.clone(), memory: memory.clone(), chosen, profiles })
    }
}

fn with_tokens(mut profile: Arc<Profile>) -> Arc<Profile> {
    let reads_text = [JobKind::Text, JobKind::Embedding].iter().any(|job| profile.jobs.contains(job));
    if reads_text && !profile.jobs.contains(&JobKind::Tokens) {
        Arc::make_mut(&mut profile).jobs.push(JobKind::Tokens);
    }
    profile
}

/// The request, a router's copy of it, and the tokenizer's work on one piece.
fn counting_bytes(request: &Request) -> u64 {
    let parts: usize = request.messages.iter().map(|message| message.parts.len()).sum();
    let text = request.texts().iter().map(|text| text.len()).sum::<usize>();
    2 * (text + PART_BYTES * parts) as u64 + pieces::working_bytes(text)
}

#[async_trait]
impl Provider for Counting {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        // The router asks at every call, and an adapter's profile never changes, so it is not copied each time.
        Ok(match (self.provider.profile(model)?, &self.profiles) {
            (own, Some((first, extended))) if Arc::ptr_eq(&own, first) => extended.clone(),
            (own, _) => with_tokens(own),
        })
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        self.provider.call(job, options)
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        self.provider.relay(relay, options)
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        self.provider.models(options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        let profile = self.provider.profile(request.model.as_deref())?;
        // The wire that a model needs may count, though the provider's own doesn't.
        let has_other_wire = profile.facts(request.model.as_deref()).is_some_and(|facts| facts.needs_wire.is_some());
        if profile.jobs.contains(&JobKind::Tokens) || has_other_wire {
            match self.provider.count_tokens(request.clone(), options.clone()).await {
                // A server that speaks a vendor's protocol often lacks its route for counting.
                Err(error) if error.code == ErrorCode::Unsupported || matches!(error.http_status, Some(405 | 501)) => {}
                Err(error) if error.http_status == Some(404) && error.code != ErrorCode::ModelNotFound => {}
                counted => return counted,
            }
        }
        let model = request.model.as_deref().or(profile.default_model.as_deref());
        let tokenizer = self.chosen.clone().unwrap_or_else(|| self.tokenizers.for_model(model));
        let mut memory =
            Reservation::for_client(options.memory.clone().unwrap_or_else(|| self.memory.client_share("")));
        memory.grow(counting_bytes(&request))?;
        let unwanted = CancellationToken::new();
        let _cancel_on_drop = unwanted.clone().drop_guard();
        let counting = tokio::task::spawn_blocking(move || {
            let _memory = memory;
            pieces::until_cancelled(unwanted, || tokenizer.estimate(&request))
        });
        let count = options.unless_interrupted(counting).await?;
        count.unwrap_or_else(|_| Err(Error::new(ErrorCode::InvalidRequest, "the tokenizer failed on this text")))
    }
}
