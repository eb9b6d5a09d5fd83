//! What a server serves.

use std::{fmt, sync::Arc};

use tolmach_core::{MemoryBudget, Provider, Result};
use tolmach_dialect::openai::TokenDecoder;

/// The provider behind a [`Server`](crate::Server). It resolves the names of models, and does any routing itself.
#[derive(Clone)]
pub struct Backend {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) breakers: Arc<dyn Fn() -> Vec<Breaker> + Send + Sync>,
    pub(crate) token_decoder: Option<Arc<TokenDecoder>>,
    pub(crate) memory: MemoryBudget,
}

/// The state of one provider's circuit breaker, for the metrics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breaker {
    /// The provider's name.
    pub provider: String,
    /// `closed`, `open` or `half-open`.
    pub state: &'static str,
}

impl Backend {
    /// A provider that has no breakers to report.
    pub fn new(provider: impl Provider + 'static) -> Self {
        Self {
            provider: Arc::new(provider),
            breakers: Arc::new(Vec::new),
            token_decoder: None,
            memory: MemoryBudget::default(),
        }
    }

    /// The same backend, with the budget that requests and responses draw on. By default it has 4 GiB of its own.
    #[must_use]
    pub fn memory(self, memory: MemoryBudget) -> Self {
        Self { memory, ..self }
    }

    /// The same backend, with a function that is asked for its breakers whenever the metrics are read.
    #[must_use]
    pub fn breakers(self, snapshot: impl Fn() -> Vec<Breaker> + Send + Sync + 'static) -> Self {
        Self { breakers: Arc::new(snapshot), ..self }
    }

    /// The same backend, with a function from a model's name and token ids to their text. With none, a provider that is
    /// translated for can't embed token ids.
    #[must_use]
    pub fn token_decoder(
        self,
        decode: impl Fn(Option<&str>, &[u32]) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self { token_decoder: Some(Arc::new(decode)), ..self }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Backend").finish_non_exhaustive()
    }
}
