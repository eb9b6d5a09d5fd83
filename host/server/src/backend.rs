//! What a server serves.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    sync::Arc,
};

use tolmach_core::{MemoryBudget, Provider, Result};
use tolmach_dialect::openai::TokenDecoder;

/// The provider behind a [`Server`](crate::Server). It resolves the names of models, and does any routing itself.
#[derive(Clone)]
pub struct Backend {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) breakers: Arc<dyn Fn() -> Vec<Breaker> + Send + Sync>,
    pub(crate) token_decoder: Option<Arc<TokenDecoder>>,
    pub(crate) memory: MemoryBudget,
    pub(crate) providers: HashMap<String, ConfiguredProvider>,
}

/// What the configuration says of one provider, for the metrics and the traces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConfiguredProvider {
    /// Its `type`, which tells the vendor.
    pub provider_type: String,
    /// The models that are named for it. These always have a label of their own.
    pub models: BTreeSet<String>,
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
            providers: HashMap::new(),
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

    /// The same backend, with the providers that its attempts name.
    #[must_use]
    pub fn providers(self, providers: impl IntoIterator<Item = (String, ConfiguredProvider)>) -> Self {
        Self { providers: providers.into_iter().collect(), ..self }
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
